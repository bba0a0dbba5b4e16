//! `lbsda bench`.

mod host;
mod paper;

use std::path::Path;

use super::board::bench::BenchDevice;
use crate::cli::output::CommandStatus;
use crate::error::{Context, Result};

/// Measure speed on an emulated board, on this machine, or on the paper's experiments
#[derive(clap::Subcommand)]
#[command(after_help = "Examples:
  lbsda bench device step/hermitian
  lbsda bench host hermitian-kets-4/
  lbsda bench paper poisson")]
pub enum Bench {
    Device(BenchDevice),
    Host(host::BenchHost),
    Paper(paper::BenchPaper),
}

impl Bench {
    pub fn run(self) -> Result<CommandStatus> {
        match self {
            Self::Device(command) => command.run(),
            Self::Host(command) => command.run(),
            Self::Paper(command) => command.run(),
        }
    }
}

fn create_directory(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path)
        .with_context(|| format!("cannot create the directory {}", path.display()))
}
