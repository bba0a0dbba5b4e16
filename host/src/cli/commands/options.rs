//! The options and the output that all solving commands share.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::values::positive;
use crate::cli::output::{self, CommandStatus, OutputFile};
use crate::device::instrument::Device;
use crate::error::Result;
use crate::render::Summary;
use crate::solver::{Precision, Settings};

#[derive(clap::Args, Clone, Debug)]
pub struct SolveOptions {
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    /// Stop when the log-likelihood is provably this close to its maximum; 0.5 is one standard error [default: 0.1, or less where the printed digits need it]
    #[arg(long, value_name = "NATS", value_parser = positive)]
    pub gap: Option<f64>,
    /// The random seed
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// The floating-point precision on the host; a board always uses f32
    #[arg(long, value_parser = precision_parser(), ignore_case = true, default_value = "f64")]
    pub precision: Precision,
    /// Solve on a board: qemu, qemu:BOARD, or a serial port
    #[arg(long, value_name = "DEVICE")]
    pub device: Option<Device>,
}

/// The option of every command that writes a file.
#[derive(clap::Args, Clone, Copy, Debug)]
pub struct OverwriteOptions {
    /// Replace an existing file, even if it is not a report, export or simulation of lbsda
    #[arg(long)]
    force: bool,
}

impl OverwriteOptions {
    /// Validates the output path, if there is one. Call this before the work starts.
    pub fn check(self, path: Option<&Path>, inputs: &[&Path]) -> Result<Option<OutputFile>> {
        path.map(|path| self.check_path(path, inputs)).transpose()
    }

    pub fn check_path(self, path: &Path, inputs: &[&Path]) -> Result<OutputFile> {
        OutputFile::new(path, self.force, inputs)
    }
}

fn precision_parser() -> impl TypedValueParser<Value = Precision> {
    let parse_name = |name: String| {
        if name.eq_ignore_ascii_case("f32") { Precision::F32 } else { Precision::F64 }
    };
    PossibleValuesParser::new(["f64", "f32"]).map(parse_name)
}

impl SolveOptions {
    /// The solver settings for a certified fit.
    pub fn settings(&self) -> Settings {
        Settings {
            precision: self.precision,
            device: self.device.clone().map(Into::into),
            observer: super::progress::observer(),
            ..Settings::default()
        }
        .with_gap(self.gap)
    }

    /// Prints the warnings, and then the result.
    pub fn print(&self, summary: &impl Summary) -> Result<CommandStatus> {
        summary.solution().warnings.iter().for_each(output::warn);
        self.print_result(summary).map(|()| CommandStatus::from_summary(summary))
    }

    pub fn print_result(&self, summary: &impl Summary) -> Result<()> {
        if self.json { output::print_json(&summary.json()) } else { output::print(summary) }
    }
}
