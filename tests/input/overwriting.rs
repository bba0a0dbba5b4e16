//! When an output file may replace an existing one.

use std::fs;

use crate::cli;
use crate::lab::*;

/// Calls `check` with each command that writes a regenerable file, up to the output path.
fn for_each_writer(check: impl Fn(&TestDirectory, &[&str])) {
    let directory = TestDirectory::new();
    let counts = directory.write_file("counts.csv", JAMES);
    check(&directory, &["tomo", &counts, "--report"]);
    check(&directory, &["export", &counts, "--output"]);
    check(&directory, &["simulate", "phi+", "--output"]);
    check(&directory, &["simulate", "phi+", "--format", "pauli", "--output"]);
    check(&directory, &["simulate", "vacuum", "--format", "homodyne", "--counts", "9", "--output"]);
}

#[test]
fn unmarked_file_is_preserved() {
    let unmarked =
        [JAMES, "<!DOCTYPE html><p>thesis", r#"{"XX": {"00": 1}}"#, "phase,quadrature\n0,1\n"];
    for_each_writer(|directory, command| {
        for contents in unmarked {
            let path = directory.write_file("output", contents);
            assert!(cli::run_expecting_error(command.iter().chain([&&*path])).contains("--force"));
            assert_eq!(fs::read_to_string(path).unwrap(), contents);
        }
    });
}

#[test]
fn marked_file_is_replaced() {
    for_each_writer(|directory, command| {
        let path = directory.write_file("output", "");
        let run = || assert!(cli::lbsda(command.iter().chain([&&*path])).status.success());
        run();
        fs::write(&path, fs::read_to_string(&path).unwrap() + "stale").unwrap();
        run();
        assert!(!fs::read_to_string(&path).unwrap().ends_with("stale"), "{command:?}");
    });
}

#[test]
fn force_replaces_unmarked_file() {
    for_each_writer(|directory, command| {
        let path = directory.write_file("output", JAMES);
        assert!(cli::lbsda(command.iter().chain(&[&*path, "--force"])).status.success());
        assert_ne!(fs::read_to_string(path).unwrap(), JAMES);
    });
}

#[test]
fn force_preserves_input() {
    let directory = TestDirectory::new();
    let counts = directory.write_file("counts.csv", JAMES);
    assert!(
        cli::run_expecting_error(["tomo", &counts, "--report", &counts, "--force"])
            .contains("an input")
    );
}

#[test]
fn force_preserves_read_only_file() {
    let directory = TestDirectory::new();
    let path = directory.write_file("a.csv", JAMES);
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert!(
        cli::run_expecting_error(["simulate", "phi+", "--output", &path, "--force"])
            .contains("read-only")
    );
}

#[test]
fn output_path_is_checked_before_input_is_read() {
    let directory = TestDirectory::new();
    let (input, output) = (directory.path("missing.csv"), directory.path("typo/output"));
    let commands: [&[&str]; 7] = [
        &["tomo", &input, "--report"],
        &["process", &input, "--report"],
        &["homodyne", &input, "--max-photons", "3", "--report"],
        &["unmix", &input, "--response", &input, "--report"],
        &["export", &input, "--output"],
        &["count", &input, "--output"],
        &["monitor", &input, "--output"],
    ];
    for command in commands {
        let message = cli::run_expecting_error(command.iter().chain([&&*output]));
        assert!(message.contains(&format!("cannot write {output}")), "{message}");
    }
}

#[test]
fn simulations_are_marked() {
    for arguments in ["phi+", "phi+ --format pauli", "vacuum --format homodyne --counts 9"] {
        let output = cli::lbsda(["simulate"].into_iter().chain(arguments.split(' ')));
        assert!(
            String::from_utf8(output.stdout).unwrap().lines().next().unwrap().contains("simulated"),
            "{arguments}"
        );
    }
}

#[cfg(unix)]
#[test]
fn control_characters_in_file_names_are_escaped() {
    let directory = TestDirectory::new();
    let path = directory.write_file("a\x1b[31m\u{9b}\nb.csv", JAMES);
    let commands: [&[&str]; 4] =
        [&["tomo", &path], &["tomo", &path, "--json"], &["solve", &path], &["solve", "a", &path]];
    for command in commands {
        let output = cli::lbsda(command);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains("b.csv") && !text.contains(['\x1b', '\u{9b}']), "{text:?}");
    }
}
