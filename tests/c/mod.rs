//! The C library, called from C: under QEMU, and on the host under the sanitisers.

mod export;
mod reference;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use host::device::c_program::{self, Compiler};

use crate::cli::run_json;

fn get_repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Runs `command`, asserts that it succeeds, and returns the lines of its standard output.
fn run_and_read_lines(command: &mut Command) -> Vec<String> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{text}{}", String::from_utf8_lossy(&output.stderr));
    text.lines().map(String::from).collect()
}

fn build(name: &str, settings: &[&str], compiler: Compiler) -> PathBuf {
    c_program::build(
        &get_repository_root().join("tests/c"),
        &format!("test-{name}"),
        settings,
        "calls",
        compiler,
    )
    .unwrap()
}

fn get_archive_path(program: &Path) -> PathBuf {
    program.with_file_name("libcalls_lbsda.a")
}

fn assert_matches_rust(lines: &[String]) {
    let expected = reference::lines();
    lines.iter().zip(&expected).for_each(|(line, expected)| assert_eq!(line, expected));
    assert_eq!(lines.len(), expected.len());
}

/// The library needs no symbol, so it has no heap and cannot reach `abort`, which its panic handler
/// calls. It has no writable data, and defines only the header's functions.
fn assert_self_contained(program: &Path, nm: &str) {
    let header =
        std::fs::read_to_string(get_repository_root().join("core/c/include/lbsda.h")).unwrap();
    let declarations = header.lines().filter(|line| line.starts_with(char::is_alphabetic));
    let names = declarations.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next());
    let declared = names.map(|name| format!("{name} T"));
    let symbols =
        run_and_read_lines(Command::new(nm).arg("--portability").arg(get_archive_path(program)));
    let visible = symbols.iter().filter_map(|line| {
        let (name, kind) = line.split_once(' ').map(|(name, rest)| (name, &rest[..1]))?;
        (!"trn".contains(kind)).then(|| format!("{name} {kind}"))
    });
    assert_eq!(visible.collect::<BTreeSet<_>>(), declared.collect());
}

fn check_on_board(board: &str, float_abi: &str, build_type: &str) {
    let settings = [
        &format!("BOARD={board}")[..],
        &format!("FLOAT_ABI={float_abi}"),
        &format!("CMAKE_BUILD_TYPE={build_type}"),
    ];
    let program = build(&format!("{board}-{float_abi}-{build_type}"), &settings, Compiler::Pinned);
    assert_matches_rust(&c_program::run(&program, board).unwrap());
    assert_self_contained(&program, "arm-none-eabi-nm");
}

static SANITISED: LazyLock<PathBuf> =
    LazyLock::new(|| build("host", &["CMAKE_BUILD_TYPE=MinSizeRel"], Compiler::Default));

#[test]
#[ignore = "needs CMake and GCC"]
fn c_suite_passes_on_host_with_sanitisers() {
    assert_matches_rust(&run_and_read_lines(&mut Command::new(&*SANITISED)));
    let undefined_symbols = run_and_read_lines(
        Command::new("nm").arg("--undefined-only").arg(get_archive_path(&SANITISED)),
    );
    assert!(
        undefined_symbols.iter().any(|line| line.contains("__asan_report_store")),
        "{undefined_symbols:?}"
    );
}

#[test]
#[ignore = "needs QEMU and arm-none-eabi-gcc"]
fn c_suite_passes_on_cortex_m4() {
    check_on_board("mps2-an386", "hard", "Release");
}

#[test]
#[ignore = "needs QEMU and arm-none-eabi-gcc"]
fn c_suite_passes_on_cortex_m0_built_for_size() {
    check_on_board("microbit", "soft", "MinSizeRel");
}

#[test]
#[ignore = "needs QEMU, arm-none-eabi-gcc, and Rust's thumbv7em and thumbv8m.main targets in both ABIs"]
fn long_c_suite_passes_on_other_arm_abis() {
    check_on_board("mps2-an505", "hard", "Release");
    check_on_board("mps2-an505", "softfp", "Release");
    check_on_board("mps2-an386", "softfp", "MinSizeRel");
}

#[test]
#[ignore = "needs qemu-user and gcc-riscv64-unknown-elf"]
fn long_c_suite_passes_on_risc_v() {
    for (isa, abi) in [("rv32imc", "ilp32"), ("rv32imafc", "ilp32f")] {
        let settings = [
            "CMAKE_SYSTEM_NAME=Generic",
            "CMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
            "CMAKE_C_COMPILER=riscv64-unknown-elf-gcc",
            &format!("CMAKE_C_FLAGS=-march={isa} -mabi={abi} -ffreestanding -O2"),
        ];
        let program = build(isa, &settings, Compiler::Pinned);
        assert_matches_rust(&run_and_read_lines(Command::new("qemu-riscv32").arg(&program)));
        assert_self_contained(&program, "riscv64-unknown-elf-nm");
    }
}

/// Compiles a program for the host as strictly as the manual promises, and runs it.
fn compile_and_run(source: &Path, compiler: &str, standard: &str) -> Vec<String> {
    let (mut compile, program) = (Command::new(compiler), source.with_extension(""));
    compile.args([
        standard,
        "-Wall",
        "-Wextra",
        "-Werror",
        "-pedantic",
        "-fsanitize=address",
        "-I",
    ]);
    compile
        .arg(get_repository_root().join("core/c/include"))
        .arg(source)
        .arg(get_archive_path(&SANITISED));
    run_and_read_lines(compile.arg("-o").arg(&program));
    run_and_read_lines(&mut Command::new(program))
}

#[test]
#[ignore = "needs CMake and GCC"]
fn documented_programs_match_their_output() {
    let manual = std::fs::read_to_string(get_repository_root().join("docs/c.md")).unwrap();
    let block = |kind: &str| manual.split_once(kind).unwrap().1.split_once("```").unwrap().0;
    let directory = tempfile::tempdir().unwrap();
    let source = directory.path().join("main.c");
    std::fs::write(&source, block("```c\n")).unwrap();
    assert_eq!(compile_and_run(&source, "gcc", "-std=c99"), [block("```text\n").trim_end()]);

    let readme = std::fs::read_to_string(get_repository_root().join("README.md")).unwrap();
    std::fs::write(&source, readme.split_once("```c\n").unwrap().1.split_once("```").unwrap().0)
        .unwrap();
    assert_eq!(compile_and_run(&source, "gcc", "-std=c99"), ["0.90, from 0.87 to 0.93"]);
}

#[test]
#[ignore = "needs QEMU and arm-none-eabi-gcc"]
fn example_output_matches_manual() {
    let printed =
        run_and_read_lines(&mut Command::new(get_repository_root().join("firmware-example/c/run")));
    assert!(printed[2].contains("fidelity 0.959"), "{printed:?}");
    let manual = std::fs::read_to_string(get_repository_root().join("docs/c.md")).unwrap();
    assert!(manual.contains(&printed.join("\n")), "{printed:?}");

    // It calls no stream, recorder or decision, and saves nothing.
    let program =
        get_repository_root().join("firmware-example/target/c/example-mps2-an386/example");
    let symbols = run_and_read_lines(Command::new("arm-none-eabi-nm").arg(program)).join("\n");
    assert!(symbols.contains("Tracker"));
    for unused in ["Averaging", "lbsda_recorder", "poisson", "saved", "lbsda_tracker_fidelity"] {
        assert!(!symbols.contains(unused), "{unused}");
    }
}

#[test]
#[ignore = "needs QEMU and arm-none-eabi-gcc"]
fn c_overhead_is_within_budget() {
    let rows = run_json(["bench", "device", "c/"]);
    assert_eq!(rows.as_array().unwrap().len(), host::device::c_bench::NAMES.len());
    for row in rows.as_array().unwrap() {
        let number = |key: &str| row[key].as_f64().unwrap();
        match row["name"].as_str().unwrap() {
            "c/two-photon" => assert!(number("flash") <= 40.0 * 1024.0, "{row}"),
            // The overhead of the call and its checks is constant.
            "c/record" => assert!(number("instructions") <= number("baseline") + 14.0, "{row}"),
            _ => assert!(number("instructions") <= 1.15 * number("baseline"), "{row}"),
        }
    }
}

#[test]
#[ignore = "needs QEMU and arm-none-eabi-gcc"]
fn long_typical_programs_fit_documented_memory() {
    let manual = std::fs::read_to_string(get_repository_root().join("docs/c.md")).unwrap();
    let parse_sizes = |row: &str| -> Vec<u32> {
        row.split('|').filter_map(|cell| cell.trim().replace(',', "").parse().ok()).collect()
    };
    let script = get_repository_root().join("firmware-example/c/bench/footprint");
    let table = run_and_read_lines(&mut Command::new(script));
    assert_eq!(table.len(), 2 + 6, "{table:?}");
    for row in &table[2..] {
        let program = row.split('|').nth(1).unwrap();
        let documented = manual.lines().find(|line| line.starts_with(&format!("|{program}|")));
        let (measured, documented) = (parse_sizes(row), parse_sizes(documented.unwrap()));
        assert_eq!(measured.len(), 3, "{row}");
        // The manual's figures are rounded up to 100 bytes, and another GCC may add a little.
        for (&measured, &documented) in measured.iter().zip(&documented) {
            assert!(measured <= documented + documented / 50, "{row} exceeds {documented}");
        }
    }
}
