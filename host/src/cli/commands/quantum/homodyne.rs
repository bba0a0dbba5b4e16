//! `lbsda homodyne`.

use std::path::PathBuf;

use clap::value_parser;
use lbsda_core::quantum::Loss;

use super::results::{ResultOptions, write_report};
use crate::analysis::homodyne::{Options, analyse_table};
use crate::cli::commands::columns::ColumnOptions;
use crate::cli::commands::values::loss;
use crate::cli::files;
use crate::cli::output::{self, CommandStatus};
use crate::error::Result;
use crate::formats::homodyne::EventReader;
use crate::model::experiment::MAX_LEVELS;
use crate::model::homodyne::HomodyneDetector;
use crate::model::target::Target;
use crate::render::state::html::page;

const EXAMPLES: &str = "\
Examples:
  lbsda homodyne events.csv --max-photons 6 --efficiency 0.8 --target fock:1 --report light.html
  acquire | lbsda homodyne - --max-photons 6 --stream --every 100000 --json";

/// Estimate the state of one mode of light from quadratures
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Homodyne {
    /// Two columns: the phase in radians, and the quadrature with vacuum variance 1/2; - reads
    /// standard input
    #[arg(value_name = "FILE", required_unless_present = "stream")]
    file: Option<PathBuf>,
    /// The largest photon number in the estimate
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(..MAX_LEVELS as i64))]
    max_photons: u8,
    /// The fraction of the light that is detected; the estimate is of the light before that loss
    #[arg(long, value_name = "E", default_value = "1", value_parser = loss)]
    efficiency: Loss<f64>,
    /// Give the fidelity to vacuum, fock:N, coherent:α, cat:α, odd-cat:α, squeezed:r, or a file's state
    #[arg(long, value_name = "STATE")]
    target: Option<String>,
    /// Fit a fine histogram of the events, which takes any number of events in constant memory
    #[arg(long, conflicts_with_all = ["resamples", "device", "precision"])]
    stream: bool,
    /// Also print the estimate after each block of this many events
    #[arg(long, value_name = "EVENTS", requires = "stream", value_parser = value_parser!(u64).range(1..))]
    every: Option<u64>,
    #[command(flatten)]
    results: ResultOptions,
    #[command(flatten)]
    columns: ColumnOptions,
}

impl Homodyne {
    pub fn run(self) -> Result<CommandStatus> {
        let (file, target) = (self.file.unwrap_or_else(|| "-".into()), self.target.as_deref());
        let report = self.results.check_report([&file], target)?;
        let read_target = |name: &str| files::read_target(name, Target::from_optical_name);
        let analysis_options = self.results.build_options(target, read_target, false)?;
        let detector =
            HomodyneDetector { dim: usize::from(self.max_photons) + 1, loss: self.efficiency };
        let options = Options { detector, stream: self.stream, every: self.every };
        let name = files::file_name(&file);
        let reader = EventReader::new(&name, files::open_stream(&file)?, &self.columns.choices())?;
        let (solve, mut latest) = (&self.results.solve, Vec::new());
        analyse_table(&name, reader, options, &analysis_options, |analysis| {
            latest = vec![analysis];
            if self.every.is_some() { solve.print_result(&latest[0]) } else { Ok(()) }
        })?;
        let status = if self.every.is_some() {
            latest[0].solution.warnings.iter().for_each(output::warn);
            Ok(CommandStatus::from_summary(&latest[0]))
        } else {
            solve.print(&latest[0])
        };
        write_report(status, report, || page(&latest))
    }
}
