//! The command line: one module per command.

mod bench;
mod board;
mod classical;
pub mod columns;
mod options;
mod progress;
mod quantum;
mod solve;
mod values;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write, stderr, stdin};

use clap::Parser;

use super::output::{self, CommandStatus};
use crate::error::{ErrorKind, Result};
use crate::render::text::escape_controls_in_lines;

/// Maximum-likelihood estimates from photon counts, with a certificate.
#[derive(Parser)]
#[command(name = "lbsda", version)]
pub enum Command {
    Tomo(quantum::tomo::Tomo),
    Process(quantum::process::Process),
    Homodyne(quantum::homodyne::Homodyne),
    Simulate(quantum::simulate::Simulate),
    Unmix(Box<classical::unmix::Unmix>),
    Kelly(classical::kelly::Kelly),
    Permanent(classical::permanent::Permanent),
    Solve(solve::Solve),
    #[command(flatten)]
    Board(board::Command),
    #[command(subcommand)]
    Bench(bench::Bench),
}

/// Runs a command line, whose first argument is the program's name, and returns the exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments: Vec<_> = arguments.into_iter().collect();
    let reads_terminal = arguments.iter().any(|argument| argument == "-") && stdin().is_terminal();
    let command = match Command::try_parse_from(arguments) {
        Ok(command) => command,
        Err(error) if error.use_stderr() => {
            // The message can quote a file name.
            let _ = write!(stderr(), "{}", escape_controls_in_lines(&error.render().to_string()));
            return 2;
        }
        Err(help) => help.exit(),
    };
    let has_own_progress = matches!(command, Command::Board(_) | Command::Bench(_));
    let result = match stderr().is_terminal() && !reads_terminal && !has_own_progress {
        true => progress::run_with_progress(|| command.run()),
        false => command.run(),
    };
    match result {
        Ok(CommandStatus::Done) => 0,
        Err(error) if matches!(error.kind(), ErrorKind::Io(io::ErrorKind::BrokenPipe, _)) => 0,
        Ok(CommandStatus::GapNotReached) => 1,
        Err(error) => {
            output::print_diagnostic("error", error);
            2
        }
    }
}

impl Command {
    pub fn run(self) -> Result<CommandStatus> {
        match self {
            Self::Tomo(command) => command.run(),
            Self::Process(command) => command.run(),
            Self::Homodyne(command) => command.run(),
            Self::Simulate(command) => command.run(),
            Self::Unmix(command) => command.run(),
            Self::Kelly(command) => command.run(),
            Self::Permanent(command) => command.run(),
            Self::Solve(command) => command.run(),
            Self::Board(command) => command.run(),
            Self::Bench(command) => command.run(),
        }
    }
}
