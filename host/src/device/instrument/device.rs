//! Parses and formats device names.

use std::fmt;
use std::str::FromStr;

use clap::ValueEnum;
use lbsda_emulate::Board;

/// Where the instrument program runs: `qemu`, `qemu:BOARD` or the name of a serial port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Device {
    Qemu(Board),
    Port(String),
}

impl FromStr for Device {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let list_boards = || Board::ALL.map(|board| board.to_string()).join(", ");
        match text.strip_prefix("qemu:") {
            Some(name) => Board::from_str(name, true)
                .map(Self::Qemu)
                .map_err(|_| format!("unknown board {name:?}: the boards are {}", list_boards())),
            None if text == "qemu" => Ok(Self::Qemu(Board::default())),
            None if Board::from_str(text, true).is_ok() => {
                Err(format!("write qemu:{text} to emulate that board, or name its serial port"))
            }
            None => Ok(Self::Port(text.to_owned())),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Qemu(board) => write!(f, "qemu:{board}"),
            Self::Port(name) => f.write_str(name),
        }
    }
}
