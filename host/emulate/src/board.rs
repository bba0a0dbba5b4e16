//! The supported boards and their build settings.

use std::fmt;

use clap::ValueEnum;

/// A board that QEMU emulates and that the firmware supports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Board {
    /// Cortex-M4F with 4 MB of RAM
    #[default]
    #[value(name = "mps2-an386")]
    Mps2,
    /// STM32F405: Cortex-M4F with 128 kB of RAM
    #[value(name = "netduinoplus2")]
    Netduino,
    /// nRF51: Cortex-M0 with 16 kB of RAM and no FPU
    Microbit,
}

impl Board {
    pub const ALL: [Self; 3] = [Self::Mps2, Self::Netduino, Self::Microbit];

    /// The Rust target.
    pub fn target(self) -> &'static str {
        match self {
            Self::Mps2 | Self::Netduino => "thumbv7em-none-eabihf",
            Self::Microbit => "thumbv6m-none-eabi",
        }
    }

    /// The cargo features that select the board's build for QEMU.
    pub fn features(self) -> &'static str {
        match self {
            Self::Mps2 => "",
            Self::Netduino => "board/netduinoplus2-qemu",
            Self::Microbit => "board/microbit-qemu",
        }
    }

    /// The index of the QEMU serial port that the firmware uses.
    pub(crate) fn serial_index(self) -> usize {
        usize::from(self == Self::Netduino)
    }
}

/// The name that both QEMU and the command line use.
impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
