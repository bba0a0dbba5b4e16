//! How `count --output` saves measured counts.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::cli;
use crate::pico::emulator::Pico;

const TABLE: &str = "setting,inputs\nH,0\nV,1\n";

#[test]
#[ignore = "needs Node.js"]
fn count_saves_while_running() {
    let pico = Pico::start(json!({ "jumper": 0 }));
    let (table, output) = (pico.write_file("table.csv", TABLE), pico.path("counts.csv"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_lbsda"));
    command.args(["count", &table, "--device", &pico.port, "--test-pulses", "--output", &output]);
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(120);
    while !fs::exists(&output).unwrap() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(50));
    }
    let exit_status = child.try_wait().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(exit_status, None);
    assert!(cli::run_json(["tomo", &output])["counts"].as_f64().unwrap() > 0.0);
}

#[test]
#[ignore = "needs Node.js"]
fn measured_counts_have_no_marker() {
    let pico = Pico::start(json!({ "jumper": 0 }));
    let (table, output) = (pico.write_file("table.csv", TABLE), pico.path("counts.csv"));
    let arguments =
        ["count", &table, "--device", &pico.port, "--seconds", "0.01", "--output", &output];
    cli::run_json(arguments);
    let saved = fs::read_to_string(&output).unwrap();
    assert!(saved.starts_with("setting,counts,"), "{saved}");
    assert!(cli::run_expecting_error(arguments).contains("--force"));
}
