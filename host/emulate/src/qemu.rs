//! Runs a firmware image under QEMU, and decodes its defmt log.

use std::fs::{self, File};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use defmt_decoder::{DecodeError, Table};
use tempfile::TempDir;
use wait_timeout::ChildExt;

use crate::firmware::Image;
use crate::log::LogReader;
use crate::{Error, Result};

const PROGRAM: &str = "qemu-system-arm";

/// How to start QEMU.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// The program's command-line argument, which it reads through semihosting.
    pub argument: Option<&'a str>,
    /// The backend of the board's UART, in the syntax of QEMU's `-serial`.
    pub serial: Option<&'a str>,
}

/// A running QEMU. Dropping it kills the process.
pub struct Qemu {
    child: Child,
    table: Table,
    directory: TempDir,
}

impl Qemu {
    pub fn start(image: &Image, options: Options) -> Result<Self> {
        Self::spawn(Command::new(PROGRAM), image, options)
    }

    /// Starts a QEMU that Ctrl-C does not reach, for a caller that handles Ctrl-C and then drops it.
    pub fn start_in_new_process_group(image: &Image, options: Options) -> Result<Self> {
        let mut qemu = Command::new(PROGRAM);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut qemu, 0);
        #[cfg(windows)]
        {
            const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
            std::os::windows::process::CommandExt::creation_flags(
                &mut qemu,
                CREATE_NEW_PROCESS_GROUP,
            );
        }
        Self::spawn(qemu, image, options)
    }

    fn spawn(mut qemu: Command, image: &Image, options: Options) -> Result<Self> {
        let table = Table::parse(&image.elf)
            .map_err(|cause| Error::InvalidImage(format!("{cause:#}")))?
            .ok_or_else(|| Error::InvalidImage("no defmt table; link it with -Tdefmt.x".into()))?;
        let directory = TempDir::new()?;
        fs::write(directory.path().join("firmware"), &image.elf)?;

        qemu.current_dir(directory.path()).args(["-machine", &image.board.to_string()]);
        qemu.args(["-kernel", "firmware", "-display", "none", "-monitor", "none"]);
        // The firmware's instruction counter relies on this shift.
        qemu.args(["-icount", "shift=7", "-semihosting-config", "enable=on,target=native"]);
        if let Some(argument) = options.argument {
            qemu.args(["-append", argument]);
        }
        qemu.args(["-serial", "null"].repeat(image.board.serial_index()));
        qemu.args(["-serial", options.serial.unwrap_or("null")]);
        qemu.stdin(Stdio::null());
        qemu.stdout(File::create(directory.path().join("log"))?);
        qemu.stderr(File::create(directory.path().join("errors"))?);
        kill_on_thread_exit(&mut qemu);
        let child = qemu.spawn().map_err(Error::MissingQemu)?;
        Ok(Self { child, table, directory })
    }

    /// Calls `on_line` with each line of the log as it appears, until the firmware exits.
    ///
    /// Fails if that takes longer than `timeout`, or if the exit status is not a success.
    pub fn stream_log<E: From<Error>>(
        &mut self,
        timeout: Duration,
        mut on_line: impl FnMut(String) -> Result<(), E>,
    ) -> Result<(), E> {
        let started = Instant::now();
        let file = File::open(self.directory.path().join("log")).map_err(Error::Io)?;
        let mut log = LogReader::new(file, cfg!(windows));
        let mut decoder = self.table.new_stream_decoder();
        loop {
            let exit = self.child.wait_timeout(Duration::from_millis(20)).map_err(Error::Io)?;
            decoder.received(&log.read_available().map_err(Error::Io)?);
            loop {
                match decoder.decode() {
                    Ok(frame) => on_line(frame.display(false).to_string())?,
                    Err(DecodeError::UnexpectedEof) => break,
                    Err(DecodeError::Malformed) => return Err(Error::MalformedLog.into()),
                }
            }
            if let Some(status) = exit {
                return Ok(self.check_exit_status(status)?);
            }
            if started.elapsed() >= timeout {
                return Err(Error::Timeout(timeout).into());
            }
        }
    }

    /// Collects the log until the firmware exits. An error includes the last log line.
    pub fn log(&mut self, timeout: Duration) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        let result = self.stream_log(timeout, |line| {
            lines.push(line);
            Ok(())
        });
        match (result, lines.last()) {
            (Ok(()), _) => Ok(lines),
            (Err(error), Some(line)) => {
                Err(Error::WithLastLine { error: Box::new(error), line: line.clone() })
            }
            (Err(error), None) => Err(error),
        }
    }

    /// The error with which QEMU has exited, if any.
    pub fn poll_failure(&mut self) -> Option<Error> {
        self.child.wait_timeout(Duration::from_millis(50)).ok()??;
        self.log(Duration::ZERO).err()
    }

    fn check_exit_status(&self, status: ExitStatus) -> Result<()> {
        if status.success() {
            return Ok(());
        }
        let stderr = fs::read_to_string(self.directory.path().join("errors")).unwrap_or_default();
        Err(Error::FirmwareFailed { status, stderr: format!("\n{stderr}").trim_end().into() })
    }
}

impl Drop for Qemu {
    fn drop(&mut self) {
        // Both fail only if the process has already exited.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Makes the kernel kill QEMU when this thread exits. `Drop` does not run if this process is killed.
#[cfg(target_os = "linux")]
fn kill_on_thread_exit(command: &mut Command) {
    // SAFETY: prctl is a bare system call, which is safe between fork and exec.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
}

#[cfg(not(target_os = "linux"))]
fn kill_on_thread_exit(_: &mut Command) {}
