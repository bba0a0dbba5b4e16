//! Intervals, undetermined quantities, the goodness of fit and the bias correction.

use serde_json::{Value, json};

use crate::cli;
use crate::lab::*;

fn get_interval(result: &Value, key: &str) -> [f64; 2] {
    [0, 1].map(|side| number(&result["intervals"][key][side]))
}

/// The summary, with each run of spaces and line breaks as one space.
fn run_summary(contents: &str, options: &[&str]) -> String {
    let directory = TestDirectory::new();
    let output =
        cli::lbsda(["tomo", &directory.write_file("counts", contents)].iter().chain(options));
    String::from_utf8(output.stdout).unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn populations_leave_entanglement_undetermined() {
    let counts = "setting,counts\nHH,900000\nHV,0\nVH,0\nVV,100000\n";
    let result = tomo(counts, &["--target", "phi+", "--resamples", "10"]);
    // The coherence can be anything up to √(0.9 × 0.1).
    let [low, high] = get_interval(&result, "fidelity");
    assert!((0.197..0.2).contains(&low) && (0.8..0.803).contains(&high), "{low} to {high}");
    for key in ["fidelity", "purity", "concurrence", "chsh"] {
        assert_eq!([result.get(key), result["errors"].get(key)], [Some(&Value::Null); 2], "{key}");
    }
    // With nothing in HV and VH, positivity fixes the two smallest eigenvalues at 0.
    let eigenvalues = &result["eigenvalues"];
    assert!(eigenvalues[0].is_null() && eigenvalues[1].is_null(), "{eigenvalues}");
    assert_near(number(&eigenvalues[2]), 0.0, 1e-6);
    assert!(run_summary(counts, &["--target", "phi+"]).contains("concurrence undetermined"));
}

#[test]
fn populations_determine_product_fidelity() {
    let counts = "setting,counts\nHH,900000\nHV,0\nVH,0\nVV,100000\n";

    assert_near(number(&tomo(counts, &["--target", "HH"])["fidelity"]), 0.9, 1e-6);
}

#[test]
fn positivity_determines_bell_state() {
    let counts = json!({"XX": {"00": 5000, "11": 5000}, "ZZ": {"00": 5000, "11": 5000}});
    let result = tomo(counts.to_string(), &["--target", "phi+", "--resamples", "10"]);
    for key in ["fidelity", "purity", "concurrence"] {
        assert_near(number(&result[key]), 1.0, 1e-4);
        assert!(get_interval(&result, key)[0] > 0.998, "{result}");
    }
}

#[test]
fn unmeasured_bloch_component_is_undetermined() {
    let result = tomo("setting,counts\nH,8000\nV,2000\nD,5000\nA,5000\n", &["--resamples", "10"]);
    assert!(result["bloch"][1].is_null() && result["purity"].is_null(), "{result}");
    assert_near(number(&result["bloch"][2]), 0.6, 1e-4);
    assert_near(number(&result["intervals"]["bloch"][1][1]), 0.8, 0.02);
}

#[test]
fn interval_matches_clopper_pearson() {
    let counts = "setting,counts\nH,9000\nV,1000\nD,5000\nR,5000\n";
    let [low, high] = get_interval(&tomo(counts, &["--target", "H"]), "fidelity");
    // Clopper and Pearson's limits for 9,000 of 10,000.
    assert_near(low, 0.89395, 1e-4);
    assert_near(high, 0.90581, 1e-4);
}

#[test]
fn zero_count_allows_mean_of_three() {
    let counts = "setting,counts\nH,100000\nV,0\nD,50000\nA,50000\nR,50000\nL,50000\n";
    let [low, high] = get_interval(&tomo(counts, &["--target", "H"]), "fidelity");
    assert_near((1.0 - low) * 1e5, 3.0, 0.15);
    assert_eq!(high, 1.0);
}

#[test]
fn summary_corrects_biased_fidelity() {
    let counts = simulate("ghz --qubits 6 --format pauli --counts 10 --noise 0.4");
    let result = tomo(&counts, &["--target", "ghz"]);
    let ([low, high], unbiased) =
        (get_interval(&result, "fidelity"), &result["unbiased"]["fidelity"]);
    assert!(number(&result["fidelity"]) < low && low < 0.606 && 0.606 < high, "{low} to {high}");
    assert_eq!(result["warnings"], json!([]));
    let text = run_summary(&counts, &["--target", "ghz"]);
    assert!(text.contains(&format!("fidelity {:.4}, with", number(unbiased))), "{text}");
    assert!(text.contains("corrected for bias"));
}

#[test]
fn summary_reports_poor_fit() {
    let text = run_summary(JAMES, &["--target", "phi+"]);
    assert!(text.contains("poor fit") && text.contains("intervals are widened"), "{text}");
    assert!(text.find("fidelity") < text.find("Re ρ") && !text.contains("certified"));
}

#[test]
fn summary_reports_low_redundancy() {
    let minimal = simulate("phi+ --noise 0.2 --counts 1e6 --minimal");
    assert!(run_summary(&minimal, &[]).contains("too little redundancy"));
}

#[test]
fn summary_reports_agreement() {
    let full = simulate("phi+ --noise 0.2 --counts 1e6 --readout-error 0.02");
    let text = run_summary(&full, &["--readout-error", "0.02"]);
    assert!(text.contains("agree") && text.to_lowercase().contains("readout"), "{text}");
}

#[test]
fn ket_and_matrix_targets_give_same_interval() {
    let (directory, counts) = (TestDirectory::new(), simulate("phi+ --noise 0.1"));
    let matrix = directory.write_file("bell.csv", "0.5,0,0,0.5\n0,0,0,0\n0,0,0,0\n0.5,0,0,0.5\n");
    let [named, read] = ["phi+", &matrix]
        .map(|target| get_interval(&tomo(&counts, &["--target", target]), "fidelity"));
    assert_near(named[0], read[0], 1e-9);
    assert_near(named[1], read[1], 1e-9);
}

#[test]
fn loose_gap_keeps_poor_fit_warning() {
    for gap in ["0.5", "2", "20"] {
        let result = tomo(JAMES, &["--target", "phi+", "--gap", gap]);
        let [low, high] = get_interval(&result, "fidelity");
        assert!(has_warning(&result, "poor fit") && low < 0.95 && high > 0.97, "{result}");
    }
}
