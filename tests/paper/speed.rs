//! `lbsda bench host`.

use host::bench::speed::{Generated, format_problem, workloads};
use host::solver::{self, Settings};

use crate::cli;

#[test]
fn filters_select_benchmarks() {
    let results = cli::run_json(["bench", "host", "hermitian-kets-4/", "f32"]);
    let results = results.as_array().unwrap();
    let names: Vec<_> = results.iter().map(|result| result["name"].as_str().unwrap()).collect();
    let methods = ["fit", "lb-sda-1", "lb-sda-4", "stream"];
    assert_eq!(names, methods.map(|method| format!("hermitian-kets-4/{method}/f32")));
    assert!(results.iter().all(|result| result["seconds"].as_f64() > Some(0.0)));
    assert_eq!(results[0]["status"], "certified");
}

#[test]
fn rejects_unmatched_filter() {
    assert!(cli::run_expecting_error(["bench", "host", "no-such-thing"]).contains("no benchmark"));
}

#[test]
fn written_problem_reproduces_benchmark() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().to_str().unwrap();
    let timed =
        cli::run_json(["bench", "host", "simplex-rows-8/fit/f64", "--write-problems", path]);
    let solved = cli::run_json(["solve", &format!("{path}/simplex-rows-8.json")]);
    assert_eq!(solved["gap"], timed[0]["gap"]);
}

#[test]
fn problem_files_round_trip() {
    let small: Vec<_> =
        workloads().into_iter().filter(|workload| workload.name.ends_with("-2")).collect();
    assert_eq!(small.len(), 6);
    for workload in small {
        let Ok(Generated::Listed(problem)) = workload.generate(7) else { panic!("not listed") };
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format_problem(&problem).unwrap()).unwrap();
        let read = host::cli::files::read_problem(file.path()).unwrap().problem;
        let estimate = |problem| solver::solve(problem, &Settings::default()).unwrap().estimate;
        assert_eq!(estimate(&read), estimate(&problem), "{}", workload.name);
    }
}
