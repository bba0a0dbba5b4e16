//! The commands for firmware and boards.

pub mod bench;
mod count;
mod emulate;
mod export;
mod interrupt;
mod monitor;
mod session;
mod setup;

use crate::cli::output::CommandStatus;
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    Count(count::Count),
    Monitor(monitor::Monitor),
    Export(export::Export),
    Emulate(emulate::Emulate),
}

impl Command {
    pub fn run(self) -> Result<CommandStatus> {
        match self {
            Self::Count(command) => command.run(),
            Self::Monitor(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Emulate(command) => command.run(),
        }
    }
}
