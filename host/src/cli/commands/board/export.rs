//! `lbsda export`.

use std::path::PathBuf;

use super::setup::SetupOptions;
use crate::cli::commands::options::OverwriteOptions;
use crate::cli::output::{self, CommandStatus};
use crate::device::{c_table, rust_table};
use crate::error::{Context, Result};

/// Write settings or a response matrix as a Rust module or a C header, whose table is stored in flash
#[derive(clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "Examples:
  lbsda export counts.csv --output src/table.rs
  lbsda export --response response.csv --output table.h"
)]
pub struct Export {
    /// Write to this file, not to standard output. A name that ends in .h gives C
    #[arg(long, short, value_name = "FILE.rs|FILE.h")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overwrite: OverwriteOptions,
    #[command(flatten)]
    setup: SetupOptions,
}

impl Export {
    pub fn run(self) -> Result<CommandStatus> {
        let file = self.overwrite.check(self.output.as_deref(), &self.setup.input_paths())?;
        let model_source = self.setup.read_source()?.context("FILE or --response is required")?;
        let calibration = model_source.into_calibration()?;
        calibration.collect_warnings()?.iter().for_each(output::warn);
        let source = match self.output.as_deref().and_then(c_table::derive_prefix) {
            Some(prefix) => c_table::render_header(&calibration, &prefix)?,
            None => rust_table::render_module(&calibration)?,
        };
        match file {
            Some(mut file) => file.write(&source)?,
            None => output::print(source.trim_end())?,
        }
        Ok(CommandStatus::Done)
    }
}
