//! Builds the programs of `firmware-example` with cargo.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use indicatif::ProgressBar;

use crate::{Board, Error, Result};

/// A firmware program for QEMU.
pub struct Image {
    pub board: Board,
    pub elf: Vec<u8>,
}

/// A program's memory use, in bytes.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Footprint {
    pub flash: u32,
    pub statics: u32,
    pub stack: u32,
}

impl Footprint {
    /// Parses the last log line, which `board::exit` writes.
    pub fn from_log(log: &[String]) -> Option<Self> {
        let mut numbers =
            log.last()?.strip_prefix("flash ")?.split(' ').filter_map(|word| word.parse().ok());
        Some(Self { flash: numbers.next()?, statics: numbers.next()?, stack: numbers.next()? })
    }
}

/// The firmware workspace: `$LBSDA_FIRMWARE`, or the one in the checkout that this crate was built
/// from.
pub fn find_workspace() -> Result<PathBuf> {
    let default_path = || {
        let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
        checkout.unwrap_or(Path::new("")).join("firmware-example")
    };
    let workspace = std::env::var_os("LBSDA_FIRMWARE").map_or_else(default_path, PathBuf::from);
    if !workspace.join("instrument/Cargo.toml").is_file() {
        return Err(Error::MissingWorkspace(workspace));
    }
    Ok(std::path::absolute(workspace)?)
}

/// The version of the Rust compiler that `workspace` pins.
pub fn read_toolchain(workspace: &Path) -> Result<String> {
    let path = workspace.join("rust-toolchain");
    let version = fs::read_to_string(&path).map_err(|cause| Error::Read(path, cause))?;
    Ok(version.trim().to_owned())
}

/// A cargo command for a release build in `workspace` with its pinned compiler. Environment variables
/// that configure host builds are removed.
pub fn cargo(subcommand: &str, workspace: &Path, target: &str) -> Result<Command> {
    let mut cargo = Command::new("cargo");
    // A parent cargo process sets this variable, which takes priority over the toolchain file.
    cargo.env("RUSTUP_TOOLCHAIN", read_toolchain(workspace)?);
    cargo.current_dir(workspace).args([subcommand, "--release", "--quiet", "--target", target]);
    for (name, _) in std::env::vars_os() {
        let is_for_host = |name: &str| {
            name.ends_with("RUSTFLAGS")
                || name.starts_with("CARGO_PROFILE_")
                || name == "CARGO_INCREMENTAL"
        };
        if name.to_str().is_some_and(is_for_host) {
            cargo.env_remove(name);
        }
    }
    cargo.env("CARGO_TARGET_DIR", workspace.join("target")).stdin(Stdio::null());
    Ok(cargo)
}

/// A build of one program.
#[derive(Clone, Copy, Default)]
pub struct Build<'a> {
    pub package: &'a str,
    /// The binary's name, if it differs from the package's.
    pub binary: Option<&'a str>,
    /// Features of the package, separated by commas.
    pub features: &'a str,
    /// Rust source that the program includes through `$LBSDA_TABLE`.
    pub table: Option<&'a str>,
}

impl<'a> Build<'a> {
    pub fn package(package: &'a str) -> Self {
        Self { package, ..Self::default() }
    }

    /// Builds the program, unless it is up to date.
    ///
    /// `$LBSDA_OPT_LEVEL` replaces the workspace's `opt-level`, to measure a build for size.
    pub fn image(self, board: Board) -> Result<Image> {
        let workspace = find_workspace()?;
        let target = workspace.join("target");
        // Builds for different boards and tables write the same output file, so a lock serialises
        // them.
        let lock = fs::create_dir_all(&target)
            .and_then(|()| File::create(target.join("lbsda.lock")))
            .map_err(|cause| Error::ReadOnlyWorkspace(workspace.clone(), cause))?;
        lock.lock()?;

        let binary = self.binary.unwrap_or(self.package);
        let mut cargo = cargo("build", &workspace, board.target())?;
        cargo.args(["--package", self.package, "--bin", binary]);
        cargo.args(["--features", board.features(), "--features", self.features]);
        if let Some(level) = std::env::var_os("LBSDA_OPT_LEVEL") {
            cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", level);
        }
        if board == Board::Microbit {
            cargo.args(["--config", ".cargo/microbit.toml"]);
        }
        if let Some(source) = self.table {
            let path = target.join("table.rs");
            if fs::read_to_string(&path).ok().as_deref() != Some(source) {
                fs::write(&path, source)?;
            }
            cargo.env("LBSDA_TABLE", path);
        }

        let spinner =
            ProgressBar::new_spinner().with_message(format!("building {binary} for {board}"));
        spinner.enable_steady_tick(Duration::from_millis(100));
        let output = cargo.output();
        spinner.finish_and_clear();
        let output = output.map_err(Error::MissingCargo)?;
        if !output.status.success() {
            let (binary, stderr) = (binary.into(), String::from_utf8_lossy(&output.stderr));
            let is_toolchain_missing = stderr.contains("target may not be installed")
                || stderr.contains("is not installed");
            return Err(if is_toolchain_missing {
                let version = read_toolchain(&workspace)?;
                Error::MissingToolchain { version, target: board.target() }
            } else if stderr.contains("will not fit in region") {
                Error::OutOfMemory { binary, board }
            } else {
                Error::BuildFailed { binary, board, stderr: stderr.into() }
            });
        }
        Ok(Image {
            board,
            elf: fs::read(target.join(board.target()).join("release").join(binary))?,
        })
    }
}
