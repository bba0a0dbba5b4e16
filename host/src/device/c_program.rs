//! Builds C programs with CMake, and runs them under QEMU.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use super::firmware::{find_workspace, read_toolchain};
use crate::error::{Context, Result, ensure};

const TIMEOUT: Duration = Duration::from_secs(600);

/// Checks that the tools to build C for a board are installed.
pub fn check_tools() -> Result<()> {
    for tool in ["cmake", "arm-none-eabi-gcc"] {
        let output = Command::new(tool).arg("--version").output();
        ensure!(output.is_ok(), "{tool} is missing (`firmware-example/setup --c` installs it)");
    }
    Ok(())
}

/// Which Rust compiler builds the library.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compiler {
    /// The version that the firmware workspace pins.
    Pinned,
    /// The version that the environment selects, as in a user's own project.
    Default,
}

/// Builds one target of the CMake project in `source`, and returns the program's path. `name` is
/// the build directory's, and must differ between projects and between `definitions`.
pub fn build(
    source: &Path,
    name: &str,
    definitions: &[&str],
    target: &str,
    compiler: Compiler,
) -> Result<PathBuf> {
    let build_root = find_workspace()?.join("target/c");
    fs::create_dir_all(&build_root)
        .with_context(|| format!("cannot build in {}", build_root.display()))?;
    let (output, lock) =
        (build_root.join(name), File::create(build_root.join(format!("{name}.lock")))?);
    lock.lock()?;
    let mut configure = Command::new("cmake");
    configure.arg("-S").arg(source).arg("-B").arg(&output);
    configure.arg(format!("-DLBSDA_CARGO_DIR={}", build_root.join("cargo").display()));
    configure.args(definitions.iter().map(|setting| format!("-D{setting}")));
    let mut build = Command::new("cmake");
    build.arg("--build").arg(&output).args(["--target", target]);
    for mut step in [configure, build] {
        if compiler == Compiler::Pinned {
            step.env("RUSTUP_TOOLCHAIN", read_toolchain(&find_workspace()?)?);
        }
        // These are meant for the host's compiler.
        let result =
            step.env_remove("CFLAGS").env_remove("LDFLAGS").output().context("cannot run cmake")?;
        ensure!(
            result.status.success(),
            "cannot build {target}:\n{}",
            String::from_utf8_lossy(&result.stderr)
        );
    }
    Ok(output.join(target))
}

/// Runs a program on QEMU's `machine`, and returns its semihosting output. It must exit with
/// success.
pub fn run(program: &Path, machine: &str) -> Result<Vec<String>> {
    let directory = tempfile::tempdir()?;
    let mut qemu = Command::new("qemu-system-arm");
    qemu.current_dir(&directory).args(["-machine", machine, "-kernel"]).arg(program);
    qemu.args(["-display", "none", "-monitor", "none", "-serial", "null"]);
    // The harness's instruction counter relies on this shift.
    qemu.args(["-icount", "shift=7", "-chardev", "file,id=log,path=log"]);
    qemu.args(["-semihosting-config", "enable=on,chardev=log"]).stdin(Stdio::null());
    let mut child = qemu.spawn().context("cannot run qemu-system-arm")?;
    let exit = child.wait_timeout(TIMEOUT)?;
    if exit.is_none() {
        child.kill()?;
        child.wait()?;
    }
    let log = fs::read_to_string(directory.path().join("log")).unwrap_or_default();
    ensure!(
        exit.is_some_and(|exit| exit.success()),
        "{} failed under QEMU:\n{log}",
        program.display()
    );
    Ok(log.lines().map(String::from).collect())
}
