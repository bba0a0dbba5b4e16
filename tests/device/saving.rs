//! How `monitor --output` saves counts. `tests/pico/saving.rs` covers `count`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::cli::{run_expecting_error, run_json};

const MONITOR: [&str; 4] = ["monitor", "--device", "qemu", "--output"];

fn spawn_monitor(output: &Path, options: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lbsda"));
    command.args(MONITOR).arg(output).args(options);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn earlier_run_is_preserved() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("counts.csv");
    fs::write(&path, "setting,counts\nH,1\n").unwrap();
    assert!(
        run_expecting_error(MONITOR.iter().chain([&path.to_str().unwrap()])).contains("--force")
    );
}

#[test]
fn forced_run_that_fails_preserves_earlier_run() {
    let directory = TempDir::new().unwrap();
    let (path, port) = (directory.path().join("counts.csv"), directory.path().join("no-port"));
    fs::write(&path, "earlier").unwrap();
    let [path, port] = [&path, &port].map(|path| path.to_str().unwrap());
    assert!(
        run_expecting_error(["monitor", "--device", port, "--output", path, "--force"])
            .contains(port)
    );
    assert_eq!(fs::read_to_string(path).unwrap(), "earlier");
}

#[test]
#[ignore = "needs QEMU"]
fn killed_run_leaves_readable_counts() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("counts.csv");
    let mut child = spawn_monitor(&path, &["--seconds", "3000", "--interval", "3000"]);
    // The timeout includes the firmware's build.
    let deadline = Instant::now() + Duration::from_secs(1200);
    while !path.exists() && Instant::now() < deadline && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(50));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(run_json(["tomo", path.to_str().unwrap()])["counts"].as_f64().unwrap() > 100.0);
}

#[test]
#[ignore = "needs QEMU"]
fn counts_that_cannot_be_saved_are_printed() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("counts.csv");
    let mut child = spawn_monitor(&path, &["--seconds", "3", "--interval", "0.05"]);
    let mut updates = BufReader::new(child.stdout.take().unwrap()).lines();
    updates.next().unwrap().unwrap();
    fs::rename(directory.path(), directory.path().with_extension("moved")).unwrap();
    updates.for_each(drop);
    let output = child.wait_with_output().unwrap();
    fs::remove_dir_all(directory.path().with_extension("moved")).unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert!(message.contains("\nsetting,counts,seconds") && message.contains("\nHH,"), "{message}");
}
