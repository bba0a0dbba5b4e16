//! The errors of building firmware and of running it under QEMU.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use crate::Board;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("cannot read {0}: {1}")]
    Read(PathBuf, io::Error),
    #[error(
        "no firmware in {0}: clone the lbsda repository and set LBSDA_FIRMWARE to its firmware-example directory"
    )]
    MissingWorkspace(PathBuf),
    #[error(
        "cannot build in {0}: set LBSDA_FIRMWARE to a writable checkout's firmware-example: {1}"
    )]
    ReadOnlyWorkspace(PathBuf, io::Error),
    #[error("cannot run cargo to build the firmware: install Rust with rustup: {0}")]
    MissingCargo(io::Error),
    #[error(
        "the firmware needs Rust {version} with the target {target}: run `rustup toolchain install {version} --target {target}`"
    )]
    MissingToolchain { version: String, target: &'static str },
    #[error("{binary} needs more memory than {board} has")]
    OutOfMemory { binary: String, board: Board },
    #[error("cannot build {binary} for {board}:\n{stderr}")]
    BuildFailed { binary: String, board: Board, stderr: String },
    #[error("the firmware is not an ELF file that logs through defmt: {0}")]
    InvalidImage(String),
    #[error(
        "cannot run qemu-system-arm: install QEMU (on Debian, `sudo apt-get install qemu-system-arm`): {0}"
    )]
    MissingQemu(io::Error),
    #[error("the firmware's log is not valid defmt")]
    MalformedLog,
    #[error("the firmware did not finish within the timeout of {0:?}")]
    Timeout(Duration),
    /// `stderr` is QEMU's, after a line break if it is not empty.
    #[error("the firmware failed under QEMU ({status}){stderr}")]
    FirmwareFailed { status: ExitStatus, stderr: String },
    #[error("{error}; last log line: {line}")]
    WithLastLine { error: Box<Error>, line: String },
}

impl Error {
    /// Whether the processor entered the lockup state, as it does when the stack overflows the RAM.
    pub fn is_lockup(&self) -> bool {
        match self {
            Self::FirmwareFailed { stderr, .. } => stderr.contains("Lockup"),
            Self::WithLastLine { error, .. } => error.is_lockup(),
            _ => false,
        }
    }
}
