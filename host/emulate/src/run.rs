//! The options that `lbsda-emulate` and `lbsda emulate` share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::firmware::{Build, Image};
use crate::qemu::{Options, Qemu};
use crate::{Board, Error};

/// The size limit of an ELF file, including debug information.
const MAX_ELF_BYTES: u64 = 150 << 20;

#[derive(clap::Args)]
pub struct Run {
    /// An ELF file that logs through defmt-semihosting [default: the two-photon example]
    firmware: Option<PathBuf>,
    /// The board to emulate
    #[arg(long, value_enum, default_value_t)]
    board: Board,
    /// Fail if the firmware has not exited after this time
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    timeout: u32,
    /// Connect the UART to this, in the syntax of QEMU's -serial, such as tcp::4444,server
    #[arg(long, value_name = "BACKEND")]
    serial: Option<String>,
}

impl Run {
    /// Runs the firmware until it exits, and calls `on_line` with each line of its log.
    pub fn stream_log<E: From<Error>>(
        self,
        on_line: impl FnMut(String) -> Result<(), E>,
    ) -> Result<(), E> {
        let image = match &self.firmware {
            Some(path) => Image { board: self.board, elf: read_elf(path)? },
            None => Build::package("two-photon").image(self.board)?,
        };
        let options = Options { argument: None, serial: self.serial.as_deref() };
        Qemu::start(&image, options)?.stream_log(Duration::from_secs(self.timeout.into()), on_line)
    }
}

fn read_elf(path: &Path) -> Result<Vec<u8>, Error> {
    let read_error = |cause| Error::Read(path.into(), cause);
    let metadata = path.metadata().map_err(read_error)?;
    if !metadata.is_file() || metadata.len() > MAX_ELF_BYTES {
        let reason =
            format!("{} is not a regular file of at most {MAX_ELF_BYTES} bytes", path.display());
        return Err(Error::InvalidImage(reason));
    }
    std::fs::read(path).map_err(read_error)
}
