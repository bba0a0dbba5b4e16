//! `--device`, `monitor`, `export` and `emulate`, as a user runs them.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use host::device::Board;
use host::device::firmware::{Build, Footprint, find_workspace};
use host::device::qemu::{Options, Qemu};
use serde_json::Value;
use tempfile::TempDir;

use crate::cli::{lbsda, run_expecting_error, run_json};
use crate::problems::{build_response, spectrum};

pub fn james() -> String {
    find_workspace().unwrap().join("src/james.csv").display().to_string()
}

pub fn write(directory: &TempDir, name: &str, contents: impl AsRef<[u8]>) -> String {
    let path: PathBuf = directory.path().join(name);
    std::fs::write(&path, contents).unwrap();
    path.display().to_string()
}

fn run_for_stdout<const N: usize>(arguments: [&str; N]) -> String {
    let output = lbsda(arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn rejects_invalid_device() {
    for (device, expected) in [
        ("qemu:pico", "mps2-an386, netduinoplus2, microbit"),
        ("microbit", "write qemu:microbit"),
        ("/no/such/port", "qemu:BOARD or a port"),
    ] {
        let message = run_expecting_error(["tomo", &james(), "--device", device]);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn emulate_rejects_non_elf_file() {
    assert!(run_expecting_error(["emulate", &james()]).contains("not an ELF file"));
}

#[test]
fn process_help_omits_unsupported_options() {
    let help = run_for_stdout(["process", "--help"]);
    assert!(help.contains("--gap") && !help.contains("--device") && !help.contains("--precision"));
}

#[test]
fn missing_firmware_error_is_one_line() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lbsda"));
    let output = command
        .args(["tomo", &james(), "--device", "qemu"])
        .env("LBSDA_FIRMWARE", "/nowhere")
        .output()
        .unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), message.lines().count()), (Some(2), 1), "{message}");
    assert!(message.contains("set LBSDA_FIRMWARE"), "{message}");
}

#[test]
fn export_escapes_names() {
    let directory = TempDir::new().unwrap();
    let input = write(&directory, "response.csv", "\"a\"\"]; fn x(){} //\",b\\\n3,0\n1,2\n");
    let source = run_for_stdout(["export", "--response", &input]);
    assert!(source.contains(r#""a\"]; fn x(){} //", "b\\","#), "{source}");
    assert!(source.contains("matrix([[3.0, 0.0]]), matrix([[1.0, 2.0]])"), "{source}");
}

#[test]
fn export_rejects_input_as_output() {
    let directory = TempDir::new().unwrap();
    let input = write(&directory, "response.csv", "a,b\n3,0\n1,2\n");
    let message = run_expecting_error(["export", "--response", &input, "--output", &input]);
    assert!(message.contains("is an input"), "{message}");
}

#[test]
fn export_suggests_response_option() {
    let directory = TempDir::new().unwrap();
    let input = write(&directory, "response.csv", "a,b\n3,0\n1,2\n");
    assert!(run_expecting_error(["export", &input]).contains("--response"));
}

#[test]
fn export_rejects_f32_overflow() {
    let directory = TempDir::new().unwrap();
    let input = write(&directory, "response.csv", "a,b\n3e40,0\n1,2\n");
    assert!(run_expecting_error(["export", "--response", &input]).contains("range of f32"));
}

#[test]
fn export_warns_of_incomplete_settings() {
    let directory = TempDir::new().unwrap();
    let input = write(&directory, "counts.csv", "setting,counts\nH,9\nV,1\nD,5\nA,5\n");
    let warnings = String::from_utf8(lbsda(["export", &input]).stderr).unwrap();
    assert!(warnings.contains("settings do not determine the estimate"), "{warnings}");
}

#[test]
#[ignore = "needs QEMU"]
fn microbit_fits_1024_channels() {
    let directory = TempDir::new().unwrap();
    let row = |row: &[f64]| {
        row.iter()
            .zip(1..)
            .map(|(entry, k)| (entry * f64::from(k)).to_string())
            .collect::<Vec<_>>()
            .join(",")
    };
    let rows: Vec<_> = build_response(1024, 5).chunks(5).map(row).collect();
    let input = write(&directory, "response.csv", format!("a,b,c,d,e\n{}\n", rows.join("\n")));
    let counts: Vec<_> = spectrum(1024, 5, None).counts.iter().map(|&count| count as u32).collect();
    let source = run_for_stdout(["export", "--response", &input])
        + &format!("pub static COUNTS: [u32; 1024] = {counts:?};");

    let build = Build { binary: Some("fit"), table: Some(&source), ..Build::package("fit") };
    let log = Qemu::start(&build.image(Board::Microbit).unwrap(), Options::default())
        .unwrap()
        .log(Duration::from_secs(120))
        .unwrap();
    let Footprint { statics, stack, .. } = Footprint::from_log(&log).unwrap();
    assert!(statics > 4096 && statics + stack < 8192, "{log:?}");
    let fractions: Vec<f64> =
        serde_json::from_str(log.iter().find_map(|line| line.strip_prefix("diagonal ")).unwrap())
            .unwrap();
    assert_eq!(fractions.len(), 5);
    // Column k is k times as large, and gives k times the counts.
    assert!(fractions.iter().all(|fraction| (fraction - 0.2).abs() < 2e-3), "{fractions:?}");
}

#[cfg(unix)]
#[test]
#[ignore = "needs QEMU"]
fn serial_port_result_matches_host() {
    use serialport::{SerialPort, TTYPort};
    use std::io::{Read, Write};

    // The test relays between a pseudo-terminal and QEMU's UART, as a USB adapter would.
    let (mut uart, _qemu) =
        host::device::instrument::connect::start_emulator(Board::Netduino).unwrap();
    let (mut master, slave) = TTYPort::pair().unwrap();
    master.set_timeout(Duration::from_millis(2)).unwrap();
    uart.set_read_timeout(Some(Duration::from_millis(2))).unwrap();
    let tomo =
        |option: &str, value: &str| run_json(["tomo", &james(), "--target", "phi+", option, value]);
    let name = slave.name().unwrap();
    let port_results = std::thread::scope(|scope| {
        let runs = scope.spawn(|| [tomo("--device", &name), tomo("--device", &name)]);
        let mut bytes = [0; 256];
        while !runs.is_finished() {
            let length = master.read(&mut bytes).unwrap_or(0);
            uart.write_all(&bytes[..length]).unwrap();
            let length = uart.read(&mut bytes).unwrap_or(0);
            master.write_all(&bytes[..length]).unwrap();
        }
        runs.join().unwrap()
    });
    let remove_costs = |mut result: Value| {
        result.as_object_mut().unwrap().retain(|key, _| key != "seconds" && key != "instructions");
        result
    };
    let on_host = remove_costs(tomo("--precision", "f32"));
    assert!(port_results[0].get("instructions").is_none());
    for result in port_results.into_iter().chain([tomo("--device", "qemu")]) {
        assert_eq!(remove_costs(result), on_host);
    }
}

#[test]
#[ignore = "needs QEMU"]
fn emulate_reports_timeout() {
    assert!(emulate_instrument(["--timeout", "1"]).contains("did not finish"));
}

#[test]
#[ignore = "needs QEMU"]
fn emulate_reports_fault() {
    // Its stack is outside the micro:bit's memory, and QEMU aborts.
    assert!(emulate_instrument(["--board", "microbit"]).contains("failed under QEMU"));
}

/// Emulates the MPS2's instrument program, which never exits, and returns the error message.
fn emulate_instrument([option, value]: [&str; 2]) -> String {
    let directory = TempDir::new().unwrap();
    let image = Build::package("instrument").image(Board::Mps2).unwrap();
    run_expecting_error(["emulate", &write(&directory, "firmware", image.elf), option, value])
}

#[test]
#[ignore = "needs QEMU"]
fn benchmark_reports_stack_overflow() {
    let directory = TempDir::new().unwrap();
    let kets: Vec<Vec<_>> = (0..8).map(|j| (0..8).map(|k| u8::from(j >= k)).collect()).collect();
    let problem =
        write(&directory, "large.json", format!(r#"{{"domain": "hermitian", "kets": {kets:?}}}"#));
    let message =
        run_expecting_error(["bench", "device", "--board", "microbit", "--problem", &problem]);
    assert!(message.contains("more RAM than microbit"), "{message}");
}
