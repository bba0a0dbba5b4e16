//! `lbsda monitor`, with QEMU's simulated detector.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::cli::{run_expecting_error, run_json};
use crate::commands::{james, write};

/// Runs a command with `--json`, asserts success, and returns its lines.
pub fn run_json_lines(arguments: &[&str], stdin: &str) -> Vec<Value> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lbsda"));
    command.args(arguments).arg("--json").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

fn run_monitor(arguments: &[&str], stdin: &str) -> Vec<Value> {
    run_json_lines(&[&["monitor", "--interval", "0.05"], arguments].concat(), stdin)
}

/// Asserts that an update is certified, and that its interval contains `fidelity` and is narrower
/// than `width`.
pub fn assert_interval_contains(update: &Value, fidelity: f64, width: f64) {
    let [low, high] = [0, 1].map(|end| update["intervals"]["fidelity"][end].as_f64().unwrap());
    assert!(low <= fidelity && fidelity <= high && high - low < width, "{update}");
    assert_eq!(update["status"], "certified");
}

#[test]
#[ignore = "needs QEMU"]
fn every_board_reaches_certified_fit() {
    for device in ["qemu", "qemu:netduinoplus2", "qemu:microbit"] {
        let options = ["--target", "phi+", "--events", "20000", "--device", device];
        let updates = run_monitor(&[&[&james()[..]], &options[..]].concat(), "");
        let [first, .., tracked, fitted] = &updates[..] else { panic!("{updates:?}") };
        assert!(first["events"].as_u64().unwrap() < 20_000 && tracked["rate"].is_number());
        assert!(tracked.get("gap").is_none() && fitted["gap"].as_f64().unwrap() <= 0.1001);
        for update in [tracked, fitted] {
            assert_eq!((&update["events"], &update["dropped"]), (&20_000.into(), &0.into()));
            assert_interval_contains(update, 0.96, 0.25);
        }
    }
}

#[test]
fn built_in_counts_match_firmware_example() {
    let in_example = std::fs::read_to_string(james()).unwrap();
    assert_eq!(in_example, include_str!("../../host/src/device/live/james.csv"));
}

/// A qubit of fidelity 0.9 to H, at 10,000 a second, with unequal detectors, times and dark counts.
const UNEQUAL_DETECTORS: &str = "setting,counts,seconds,efficiency,dark
H,11000,1,1,2000
V,6000,2,0.5,5000
D,8400,3,0.4,2400
R,4100,1,0.8,100
";

#[test]
fn output_without_device_is_rejected() {
    let directory = TempDir::new().unwrap();
    let message = run_expecting_error(["monitor", "--output", &write(&directory, "saved.csv", "")]);
    assert!(message.contains("would save simulated counts"), "{message}");
}

/// Monitors the table under QEMU with these further options.
fn monitor_unequal_detectors(options: &[&str]) -> Vec<Value> {
    let directory = TempDir::new().unwrap();
    let table = write(&directory, "table.csv", UNEQUAL_DETECTORS);
    run_monitor(&[&[&table, "--target", "H", "--device", "qemu"], options].concat(), "")
}

#[test]
#[ignore = "needs QEMU"]
fn fit_models_background_and_efficiencies() {
    assert_interval_contains(&monitor_unequal_detectors(&[]).pop().unwrap(), 0.9, 0.03);
}

#[test]
#[ignore = "needs QEMU"]
fn half_life_applies_only_before_final_fit() {
    let updates = monitor_unequal_detectors(&["--half-life", "3000"]);
    let [.., decayed, fitted] = &updates[..] else { panic!("{updates:?}") };
    let width = |update: &Value| {
        let ends = &update["intervals"]["fidelity"];
        ends[1].as_f64().unwrap() - ends[0].as_f64().unwrap()
    };
    // A half-life of 3,000 events is as precise as 2 × 3,000 / ln 2 = 8,700 at full weight, and the file has 29,500.
    assert!((1.5..2.2).contains(&(width(decayed) / width(fitted))), "{decayed} {fitted}");
}

#[test]
#[ignore = "needs QEMU"]
fn saved_counts_reproduce_fidelity() {
    let directory = TempDir::new().unwrap();
    let saved = write(&directory, "saved.csv", "");
    let fitted =
        monitor_unequal_detectors(&["--half-life", "3000", "--output", &saved]).pop().unwrap();
    let on_host = run_json(["tomo", &saved, "--target", "H"])["fidelity"].as_f64().unwrap();
    assert!((on_host - fitted["fidelity"].as_f64().unwrap()).abs() < 0.002, "{on_host} {fitted}");
}

#[test]
#[ignore = "needs QEMU"]
fn stdin_selects_settings() {
    let directory = TempDir::new().unwrap();
    let rows = "H,0,900\nV,1,100\nD,0,500\nA,1,500\nR,0,500\nL,1,500\n";
    let table = write(&directory, "table.csv", format!("setting,inputs,counts\n{rows}"));
    let options = [&table, "--target", "H", "--device", "qemu"];
    let updates = run_monitor(&options, "H 2\npause\nd 0.3\nnonsense\n3 0.5\n");
    assert!(updates[0]["waiting"].is_string() && updates[0].get("estimate").is_none());
    // Which events fall into each setting depends on this machine's timing, so this allows 5σ.
    let last = updates.last().unwrap();
    let fidelity = last["fidelity"].as_f64().unwrap();
    assert!((fidelity - 0.9).abs() < 0.02, "{last}");
    assert_interval_contains(last, fidelity, 0.03);
}

#[test]
#[ignore = "needs QEMU"]
fn amplitudes_use_response_units() {
    let directory = TempDir::new().unwrap();
    let response =
        write(&directory, "response.csv", "a,b\n8e-30,1e-28\n2e-30,3e-28\n0,6e-28\n0,0\n");
    let last = run_monitor(&["--response", &response, "--events", "10000"], "").pop().unwrap();
    for (component, amplitude) in [(0, 5e32), (1, 5e30)] {
        let actual = last["components"][component]["amplitude"].as_f64().unwrap();
        assert!((actual / amplitude - 1.0).abs() < 0.05, "{last}");
        assert!((last["estimate"][component].as_f64().unwrap() - 0.5).abs() < 0.025, "{last}");
    }
}

#[test]
#[ignore = "needs QEMU"]
fn reports_incomplete_settings() {
    assert!(monitor_expecting_error("H,900\nV,100\nD,500\n").contains("do not determine"));
}

#[test]
#[ignore = "needs QEMU"]
fn reports_dead_detector() {
    let message = monitor_expecting_error("H,900\nV,100\nD,500\nA,500\nR,500\nL,0\n");
    assert!(message.contains("has none"), "{message}");
}

fn monitor_expecting_error(rows: &str) -> String {
    let directory = TempDir::new().unwrap();
    let table = write(&directory, "table.csv", format!("setting,counts\n{rows}"));
    run_expecting_error(["monitor", &table, "--interval", "0.05"])
}

/// Sends Ctrl-C once `should_interrupt` accepts an update, and returns the last line. Asserts that
/// no temporary file is left.
#[cfg(unix)]
pub fn run_until_interrupted(
    arguments: &[&str],
    should_interrupt: impl Fn(&Value) -> bool,
) -> Value {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::CommandExt;

    let temporary = TempDir::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_lbsda"));
    command.args(arguments).arg("--json").env("TMPDIR", temporary.path());
    let mut child = command.stdout(Stdio::piped()).process_group(0).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut updates = lines.map(|line| line.unwrap().parse::<Value>().unwrap());
    assert!(updates.any(|update| should_interrupt(&update)));
    // A terminal signals the whole group, which here is the child's own.
    let signal = format!("kill -s INT -- -{}", child.id());
    assert!(Command::new("sh").args(["-c", &signal]).status().unwrap().success());
    let last = updates.last().unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
    last
}

#[cfg(unix)]
#[test]
#[ignore = "needs QEMU"]
fn ctrl_c_prints_final_fit() {
    let is_enough = |update: &Value| update["events"].as_u64() > Some(2000);
    let last =
        run_until_interrupted(&["monitor", "--seconds", "600", "--interval", "0.05"], is_enough);
    assert!(last["gap"].is_number() && is_enough(&last), "{last}");
}
