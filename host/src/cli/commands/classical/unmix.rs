//! `lbsda unmix`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::sources::SourceOptions;
use crate::analysis::spectra::{self, Options};
use crate::cli::commands::options::{OverwriteOptions, SolveOptions};
use crate::cli::commands::values::between;
use crate::cli::files;
use crate::cli::output::{self, CommandStatus};
use crate::error::Result;
use crate::model::spectra::Prior;

/// Find how much of each component a spectrum holds, with errors and detection decisions
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lbsda unmix sample.xml --template Co60.xml Cs137.xml --background room.xml --report fit.html
  lbsda unmix decay.csv --response lifetimes.csv --channels 120:2000 --prior flat")]
pub struct Unmix {
    #[command(flatten)]
    sources: SourceOptions,
    /// Fit only these channels of COUNTS, both ends included
    #[arg(long, value_name = "FIRST:LAST", value_parser = parse_channel_range)]
    channels: Option<RangeInclusive<usize>>,
    /// The probability that an absent component is reported as detected
    #[arg(long, value_name = "P", default_value_t = Options::default().false_alarm, value_parser = between(1e-15, 0.25))]
    false_alarm: f64,
    /// Also fit the gain of COUNTS (within 10%) and its offset
    #[arg(long)]
    fit_gain: bool,
    /// Unfold: start from these amplitudes, and stop at the noise level
    #[arg(long, value_name = "flat|FILE", conflicts_with = "templates")]
    prior: Option<PathBuf>,
    /// Draw the spectrum, the components and the residuals
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    overwrite: OverwriteOptions,
    #[command(flatten)]
    options: SolveOptions,
}

fn parse_channel_range(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let parse_bound = |text: &str, default: usize| {
        if text.is_empty() { Some(default) } else { text.parse().ok() }
    };
    let range = text
        .split_once([':', '-'])
        .and_then(|(a, b)| Some(parse_bound(a, 0)?..=parse_bound(b, usize::MAX)?));
    range.filter(|window| !window.is_empty()).ok_or("expected two channel numbers, such as 20:900")
}

impl Unmix {
    pub fn run(self) -> Result<CommandStatus> {
        let inputs: Vec<_> = self.sources.paths().chain(self.prior.as_deref()).collect();
        let report = self.overwrite.check(self.report.as_deref(), &inputs)?;
        let setup = self.sources.read()?;
        let read_prior = |path: &PathBuf| match path.as_os_str() == "flat" {
            true => Ok(Prior::Flat),
            false => Prior::from_table(files::read_table(path, Prior::TABLE_LIMITS)?),
        };
        let options = Options {
            channels: self.channels,
            false_alarm: self.false_alarm,
            fit_gain: self.fit_gain,
            prior: self.prior.as_ref().map(read_prior).transpose()?,
            solver: self.options.settings(),
        };
        let unmixing = spectra::unmix(&setup, &options)?;
        let written = report
            .map_or(Ok(()), |mut file| file.write(&crate::render::spectra::html::page(&unmixing)?));
        output::combine_results(self.options.print(&unmixing), written)
    }
}
