//! Properties that linking the firmware proves.

use std::process::Output;

use host::device::Board;
use host::device::firmware::{Build, cargo, find_workspace};

const TARGETS: [&str; 3] =
    ["thumbv6m-none-eabi", "thumbv7em-none-eabihf", "thumbv8m.main-none-eabihf"];

fn build(target: &str, arguments: &[&str]) -> Output {
    let mut command = cargo("build", &find_workspace().unwrap(), target).unwrap();
    command.arg("--locked").args(arguments).output().unwrap()
}

#[test]
#[ignore = "needs the Cortex-M targets"]
fn estimators_cannot_panic() {
    for target in TARGETS {
        let proof = build(target, &["--package", "no-panic", "--bin", "proof"]);
        assert!(proof.status.success(), "{target}: {}", String::from_utf8_lossy(&proof.stderr));
    }
}

#[test]
#[ignore = "needs the Cortex-M targets"]
fn panicking_control_fails_to_link() {
    for target in TARGETS {
        let control =
            build(target, &["--package", "no-panic", "--bin", "control", "--features", "control"]);
        let message = String::from_utf8_lossy(&control.stderr);
        assert!(!control.status.success());
        assert!(
            message.contains("undefined symbol: this_program_can_panic"),
            "{target}: {message}"
        );
    }
}

fn contains_symbol(elf: &[u8], symbol: &str) -> bool {
    elf.windows(symbol.len()).any(|window| window == symbol.as_bytes())
}

/// Rust links `alloc` only with a global allocator, whose entry points would be in the symbol table.
#[test]
#[ignore = "needs the Cortex-M targets"]
fn no_firmware_has_an_allocator() {
    let has_allocator = |elf: &[u8]| {
        ["__rust_alloc", "5alloc7raw_vec", "malloc"]
            .iter()
            .any(|symbol| contains_symbol(elf, symbol))
    };
    assert!(has_allocator(&std::fs::read(env!("CARGO_BIN_EXE_lbsda")).unwrap()));
    let on_every_board = ["two-photon", "instrument"]
        .into_iter()
        .flat_map(|package| Board::ALL.map(|board| (package, board)));
    for (package, board) in
        on_every_board.chain(["tuned", "textbook"].map(|package| (package, Board::default())))
    {
        assert!(
            !has_allocator(&Build::package(package).image(board).unwrap().elf),
            "{package} {board}"
        );
    }
}

#[test]
#[ignore = "needs the Cortex-M targets"]
fn hardware_builds_use_rtt_instead_of_semihosting() {
    for (package, board) in [("two-photon", Board::Netduino), ("instrument", Board::Microbit)] {
        let emulated = Build::package(package).image(board).unwrap().elf;
        assert!(
            contains_symbol(&emulated, "semihosting") && !contains_symbol(&emulated, "_SEGGER_RTT")
        );
        let features = &format!("board/{board}");
        let hardware = Build { features, ..Build::package(package) }.image(board).unwrap().elf;
        assert!(
            contains_symbol(&hardware, "_SEGGER_RTT") && !contains_symbol(&hardware, "semihosting"),
            "{board}"
        );
    }
}
