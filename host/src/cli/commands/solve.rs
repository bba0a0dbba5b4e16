//! `lbsda solve`.

use std::path::PathBuf;

use clap::value_parser;

use super::options::SolveOptions;
use crate::analysis::problem::{MethodName, Options, solve};
use crate::cli::files;
use crate::cli::output::CommandStatus;
use crate::error::{Context, Result};

/// Minimise the log loss of a problem file, with its operators as given
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  lbsda solve problem.json --method lb-sda --batch 4 --steps 10000 --json"
)]
#[command(mut_arg("gap", |gap| gap.help(
    "Stop when the log-likelihood is provably this close to its maximum [default: 0.1]"
)))]
pub struct Solve {
    /// The problem, as JSON; - reads standard input
    #[arg(value_name = "PROBLEM.json")]
    file: PathBuf,
    /// certified: the optimum, with a proven gap; lb-sda: the published algorithm, exactly;
    /// stream: the best streaming estimator
    #[arg(long, default_value = "certified")]
    method: MethodName,
    /// Events per step of lb-sda [default: the file's, or 1]
    #[arg(long, value_name = "B", value_parser = value_parser!(u32).range(1..))]
    batch: Option<u32>,
    /// Stream T × B events [default: 100000, or all the file's indices]
    #[arg(long, value_name = "T")]
    steps: Option<u64>,
    /// For stream: halve the weight of old events after this many, to follow a drifting source
    #[arg(long, value_name = "EVENTS", value_parser = value_parser!(u32).range(1..))]
    half_life: Option<u32>,
    /// Solve N times, and report the median time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    repeat: u32,
    #[command(flatten)]
    options: SolveOptions,
}

impl Solve {
    pub fn run(self) -> Result<CommandStatus> {
        let Self { method, batch, steps, half_life, repeat, .. } = self;
        let mut settings = self.options.settings();
        settings.repeat = repeat;
        let options =
            Options { method, batch, steps, half_life, seed: self.options.seed, settings };
        let result = solve(files::read_problem(&self.file)?, &options);
        self.options.print(&result.with_context(|| files::file_name(&self.file))?)
    }
}
