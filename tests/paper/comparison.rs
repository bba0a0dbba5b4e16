//! `lbsda run_bench paper`.

use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::cli;

fn run_bench(options: &str) -> (Vec<Value>, TempDir) {
    let directory = tempdir().unwrap();
    let start = ["bench", "paper", "--output", directory.path().to_str().unwrap()];
    let results = cli::run_json(start.into_iter().chain(options.split(' ')));
    (results.as_array().unwrap().clone(), directory)
}

/// One value of each checkpoint of a method.
fn get_series(results: &Value, method: &str, key: &str) -> Vec<f64> {
    let run = results["runs"].as_array().unwrap().iter().find(|run| run["method"] == method);
    let checkpoints = run.unwrap()["checkpoints"].as_array().unwrap();
    checkpoints.iter().map(|checkpoint| checkpoint[key].as_f64().unwrap()).collect()
}

#[test]
fn every_method_reduces_error() {
    let (experiments, _) = run_bench("--small --passes 40");
    assert_eq!(experiments.len(), 4);
    for results in &experiments {
        let name = results["experiment"].as_str().unwrap();
        let multiplicative = if name == "poisson" { &["em", "osem"][..] } else { &["r-rho-r"] };
        let methods =
            [&["lb-sda-1", "lb-sda-d", "stream", "certified", "gradient"], multiplicative].concat();
        for method in &methods {
            let [errors, passes] = ["error", "passes"].map(|key| get_series(results, method, key));
            assert!(errors[errors.len() - 1] < errors[0], "{name}, {method}: {errors:?}");
            assert!(
                passes.contains(&1.0) && passes.is_sorted() && passes[passes.len() - 1] <= 40.0
            );
        }
        assert!(get_series(results, "certified", "error").pop().unwrap() <= 0.1);
    }
}

#[test]
fn table_and_plot_list_every_method() {
    let (experiments, directory) = run_bench("--small --passes 1");
    for results in &experiments {
        let (name, methods) =
            (results["experiment"].as_str().unwrap(), results["runs"].as_array().unwrap());
        let read = |extension| {
            std::fs::read_to_string(directory.path().join(name).with_extension(extension)).unwrap()
        };
        assert_eq!(
            read("md").lines().filter(|line| line.starts_with('|')).count(),
            methods.len() + 2
        );
        assert_eq!(read("svg").matches("<circle").count(), 4 * methods.len());
    }
}

#[test]
fn merging_preserves_iterates() {
    let (experiments, _) =
        run_bench("merged unmerged --small --passes 8 --method r-rho-r,gradient,stream");
    assert!(experiments[0]["rows"].as_u64() < Some(128) && experiments[1]["rows"] == 6400);
    for method in ["r-rho-r", "gradient", "stream"] {
        let [merged, unmerged] = [0, 1].map(|case| get_series(&experiments[case], method, "error"));
        assert_eq!(merged.len(), unmerged.len());
        assert!(merged.iter().zip(unmerged).all(|(a, b)| (a - b).abs() < 1e-6), "{method}");
    }
}

#[test]
fn seed_determines_results() {
    let errors = |seed| {
        let (experiments, _) =
            run_bench(&format!("poisson --small --passes 1 --method lb-sda-1 --seed {seed}"));
        get_series(&experiments[0], "lb-sda-1", "error")
    };
    assert_eq!(errors(1), errors(1));
    assert_ne!(errors(1), errors(2));
}

#[test]
fn full_size_problems_fit_in_memory() {
    let (experiments, _) =
        run_bench("merged unmerged poisson --passes 1 --method certified,stream");
    let get_value = |case: usize, key: &str| experiments[case][key].as_f64().unwrap();
    assert_eq!(
        [get_value(1, "dim"), get_value(1, "events"), get_value(2, "dim")],
        [64.0, 409_600.0, 256.0]
    );
    assert!((get_value(0, "quality_of_optimum") - 0.9).abs() < 0.02);
    assert!(
        (get_value(2, "rows") / 1e6 - 0.06).abs() < 0.005,
        "about 94% of the rows have no counts"
    );
    if cfg!(target_os = "linux") {
        assert!(get_value(1, "peak_memory") < 100e6 && get_value(2, "peak_memory") < 300e6);
    }
}

#[test]
fn rejects_invalid_options() {
    assert!(
        cli::run_expecting_error(["bench", "paper", "merged", "--method", "em"])
            .contains("only for poisson")
    );
    assert!(cli::run_expecting_error(["bench", "paper", "--passes", "0"]).contains("above 0"));
    let file = tempfile::NamedTempFile::new().unwrap();
    let message =
        cli::run_expecting_error(["bench", "paper", "--output", file.path().to_str().unwrap()]);
    assert!(message.contains("cannot create the directory"));
}
