//! Standard deviations, and how often the warning of a poor fit is a false alarm.

use serde_json::Value;

use crate::lab::*;

/// The results for `runs` simulations that differ in their seeds.
fn run_simulations(simulation: &str, runs: usize, options: &[&str]) -> Vec<Value> {
    let run = |index: usize| {
        let seed = index.to_string();
        tomo(
            simulate(&format!("{simulation} --seed {seed}")),
            &[options, &["--seed", &seed]].concat(),
        )
    };
    (0..runs).map(run).collect()
}

/// The fraction of the results within `sigmas` standard deviations of `truth`.
fn compute_coverage(results: &[Value], key: &str, truth: f64, sigmas: f64) -> f64 {
    let covers = |result: &&Value| {
        let error = number(result["errors"].pointer(key).unwrap());
        (number(result.pointer(key).unwrap()) - truth).abs() <= sigmas * error
    };
    results.iter().filter(covers).count() as f64 / results.len() as f64
}

#[test]
fn james_counts_match_reference_errors() {
    let result = tomo(JAMES, &["--errors", "--target", "phi+"]);
    assert_near(number(&result["errors"]["fidelity"]), 0.0024, 0.0004);
    assert_near(number(&result["errors"]["purity"]), 0.005, 0.001);
    assert_near(number(&result["errors"]["concurrence"]), 0.005, 0.001);
}

#[test]
fn poor_fit_inflates_interval() {
    let result = tomo(JAMES, &["--target", "phi+"]);

    assert!(number(&result["intervals"]["fidelity"][0]) < 0.93, "{result}");
}

#[test]
fn seed_determines_errors() {
    let errors = |seed| tomo(JAMES, &["--resamples", "50", "--seed", seed])["errors"].clone();
    assert_eq!(errors("1"), errors("1"));
    assert_ne!(errors("1"), errors("2"));
}

#[test]
fn errors_cover_full_rank_state() {
    let truths =
        [("/fidelity", 0.85), ("/purity", 0.73), ("/concurrence", 0.7), ("/estimate/re/0/3", 0.4)];
    for format in ["csv", "pauli"] {
        let simulation = format!("phi+ --noise 0.2 --counts 10000 --format {format}");
        let results = run_simulations(&simulation, 150, &["--target", "phi+", "--resamples", "60"]);
        for (key, truth) in truths {
            // Three standard deviations of a frequency in 150 trials.
            assert_near(compute_coverage(&results, key, truth, 1.0), 0.68, 0.115);
            assert_near(compute_coverage(&results, key, truth, 2.0), 0.95, 0.055);
        }
    }
}

#[test]
fn poor_fit_false_alarms_are_rare() {
    let simulations = [
        "phi+ --counts 1000",
        "random --counts 5",
        "random --noise 0.3 --counts 10000 --minimal",
        "w --qubits 3 --format pauli --counts 10",
        "ghz --qubits 4 --format pauli --counts 3 --noise 0.4",
    ];
    for simulation in simulations {
        let alarms = run_simulations(simulation, 60, &[])
            .iter()
            .filter(|result| has_warning(result, "poor fit"))
            .count();
        assert!(alarms <= 1, "{alarms} alarms for {simulation}");
    }
}
