//! The summary, the report and `simulate`.

use std::process::{Command, Output, Stdio};

use crate::cli;
use crate::lab::*;

#[test]
fn summary_lists_quantities_and_conventions() {
    let output = cli::lbsda([
        "tomo",
        &TestDirectory::new().write_file("james.csv", JAMES),
        "--target",
        "phi+",
    ]);
    let text = String::from_utf8(output.stdout).unwrap();
    for words in ["0.5037", "0.9597", "0.9321", "0.9209", "CHSH", "negativity", "(H + iV)/√2"] {
        assert!(text.contains(words), "{words} is not in: {text}");
    }
}

#[test]
fn warnings_go_to_stderr() {
    let output = cli::lbsda(["tomo", &TestDirectory::new().write_file("james.csv", JAMES)]);
    let [text, warnings] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(warnings.contains("poor fit") && !text.contains("warning"));
}

/// The report of a file whose name and labels contain markup.
fn render_report() -> String {
    let directory = TestDirectory::new();
    let file = crate::kwiat::json_file(|_, _| serde_json::json!({"counts": [0, 0, 25]}));
    let counts = directory.write_file(
        "a&b.json",
        file.to_string().replace("\"H\"", "\"<i>H\"").replacen("25", "99", 1),
    );
    let report = directory.path("report.html");
    cli::run_json(["tomo", &counts, "--report", &report]);
    std::fs::read_to_string(&report).unwrap()
}

#[test]
fn report_is_self_contained() {
    let page = render_report();
    assert_eq!(page.matches("<svg").count(), 3);
    assert!(["src=", "href=", "NaN"].iter().all(|banned| !page.contains(banned)));
}

#[test]
fn report_escapes_names() {
    let page = render_report();
    assert!(page.contains("a&amp;b.json") && page.contains("&lt;i&gt;H") && !page.contains("<i>"));
}

#[test]
fn report_does_not_overwrite_input() {
    let directory = TestDirectory::new();
    let counts = directory.write_file("james.csv", JAMES);
    assert!(cli::run_expecting_error(["tomo", &counts, "--report", &counts]).contains("input"));
}

#[test]
fn homodyne_report_shows_wigner_function() {
    let directory = TestDirectory::new();
    let report = directory.path("report.html");
    run(
        "homodyne",
        simulate("fock:1 --format homodyne --counts 2000"),
        &["--max-photons", "3", "--report", &report],
    );
    assert!(std::fs::read_to_string(report).unwrap().contains("Its least value is -0.3"));
}

#[test]
fn simulated_counts_have_shot_noise() {
    let state = noisy(&pure(&ket("DRV")), 0.1);
    let file = simulate("DRV --noise 0.1 --counts 100000 --drift 0.3 --dark-rate 50");
    let squares = file.lines().skip(1).map(|row| {
        let cells: Vec<&str> = row.split(',').collect();
        let [counts, intensity, background] =
            [1, 2, 3].map(|index| cells[index].parse::<f64>().unwrap());
        let mean = 1e5 * intensity * probability(&state, &ket(cells[0])) + background;
        (counts - mean).powi(2) / mean
    });
    assert_near(squares.sum(), 216.0, 3.0 * 432f64.sqrt());
    assert_near(trace_distance(&estimate(&tomo(file, &[])), &state), 0.0, 0.01);
}

#[test]
fn corrects_simulated_readout_error() {
    let file = simulate("psi- --format pauli --counts 100000 --readout-error 0.02:0.08");
    let fidelity = |options: &[&str]| {
        number(&tomo(&file, &[&["--target", "psi-"], options].concat())["fidelity"])
    };
    assert!(fidelity(&[]) < 0.9 && fidelity(&["--readout-error", "0.02:0.08"]) > 0.99);
}

fn run_with_streams(
    arguments: &[&str],
    input: impl Into<Stdio>,
    output: impl Into<Stdio>,
) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lbsda"));
    command.args(arguments).stdin(input).stdout(output).output().unwrap()
}

#[test]
fn closed_pipe_still_writes_report() {
    let directory = TestDirectory::new();
    let (counts, report) =
        (directory.write_file("h.csv", "H,9\nV,1\nD,5\nR,5\n"), directory.path("r.html"));
    let (_, closed) = std::io::pipe().unwrap();
    let output = run_with_streams(&["tomo", &counts, "--report", &report], Stdio::null(), closed);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    assert!(std::fs::read_to_string(report).unwrap().ends_with("</html>"));
}

#[cfg(target_os = "linux")]
#[test]
fn report_does_not_overwrite_stdin_file() {
    let directory = TestDirectory::new();
    let counts = directory.write_file("james.csv", JAMES);
    let input = std::fs::File::open(&counts).unwrap();
    let output = run_with_streams(&["tomo", "-", "--report", &counts], input, Stdio::piped());
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(std::fs::read_to_string(counts).unwrap(), JAMES);
}
