//! The fit and the stream on public measurements with known optima.

use host::model::problem::Problem;
use host::solver::{Precision, Settings, solve};
use lbsda_core::Status;
use serde_json::Value;

use crate::data::{data_path, read_json};
use crate::oracle::{distance, matrix_from_json};

fn read(name: &str) -> (Problem, Value) {
    let expected = read_json(&data_path(&format!("{name}/expected.json")));
    (
        host::cli::files::read_problem(&data_path(&format!("{name}/problem.json")))
            .unwrap()
            .problem,
        expected,
    )
}

#[test]
#[ignore = "needs the public data sets"]
fn gap_bounds_distance_to_reference() {
    let small = [
        "james-2001",
        "kwiat-one-detector",
        "kwiat-two-detectors",
        "spdc-36",
        "simulated-1-qubit",
        "simulated-3-qubit",
    ];
    let classical = ["gamma-co60-cs137", "tcspc-atto550", "nyse", "tacks"];
    let large = ["simulated-4-qubit", "paper-6-qubit"];
    for name in [&small[..], &classical, &large].concat() {
        let (problem, expected) = read(name);
        let total: f64 = problem.counts.iter().sum();
        for (precision, gap) in
            [(Precision::F64, 0.1), (Precision::F32, 0.1), (Precision::F32, 1e-9)]
        {
            let solution =
                solve(&problem, &Settings { precision, gap, ..Settings::default() }).unwrap();
            let shortfall = (solution.objective - expected["objective"].as_f64().unwrap()) * total;
            assert!(
                (-0.01..=solution.gap).contains(&shortfall),
                "{name}: {shortfall} behind, gap {}",
                solution.gap
            );
            let reachable = precision == Precision::F64 || (gap == 0.1 && name != "paper-6-qubit");
            assert_eq!(
                solution.status,
                Some(if reachable { Status::Certified } else { Status::RoundingFloor }),
                "{name}"
            );
        }
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn estimates_match_reference() {
    for name in ["gamma-co60-cs137", "simulated-1-qubit", "simulated-3-qubit", "simulated-4-qubit"]
    {
        let (problem, expected) = read(name);
        let estimate = solve(&problem, &Settings::default()).unwrap().estimate.matrix();
        assert!(distance(&estimate, &matrix_from_json(&expected["estimate"])) < 1e-3, "{name}");
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn stream_converges_on_gamma_events() {
    let (problem, _) = read("gamma-co60-cs137");
    assert!(crate::stream::excess_ratio("gamma", |_| problem.clone()) < 12.0);
}
