//! The options and the output that `tomo`, `process` and `homodyne` share.

use std::path::{Path, PathBuf};

use clap::value_parser;

use crate::analysis::state::AnalysisOptions;
use crate::cli::commands::options::{OverwriteOptions, SolveOptions};
use crate::cli::output::{self, CommandStatus, OutputFile};
use crate::error::{Context, Result};
use crate::model::target::Target;
use crate::render::Summary;

#[derive(clap::Args)]
pub struct ResultOptions {
    /// Give intervals for all quantities, and standard deviations for the elements of the matrix
    #[arg(long)]
    errors: bool,
    /// The number of resamples for those standard deviations; implies --errors [default: 20 to 1000, by the problem]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..=1_000_000))]
    resamples: Option<u32>,
    /// Write an HTML report with plots of the estimate and of the fit
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    overwrite: OverwriteOptions,
    #[command(flatten)]
    pub solve: SolveOptions,
}

impl ResultOptions {
    /// Validates `--report` against the input files. Call this before the work starts.
    pub fn check_report<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
        target: Option<&'a str>,
    ) -> Result<Option<OutputFile>> {
        let inputs = inputs.into_iter().map(PathBuf::as_path).chain(target.map(Path::new));
        self.overwrite.check(self.report.as_deref(), &inputs.collect::<Vec<_>>())
    }

    pub fn build_options(
        &self,
        target: Option<&str>,
        read_target: impl FnOnce(&str) -> Result<Target>,
        swap_circular: bool,
    ) -> Result<AnalysisOptions> {
        let target = target.map(|name| read_target(name).map(|target| (name.to_owned(), target)));
        let resamples = self.resamples.map(|count| count as usize);
        let with_errors = self.errors || resamples.is_some();
        Ok(AnalysisOptions {
            settings: self.solve.settings(),
            target: target.transpose().context("--target")?,
            all_intervals: with_errors,
            errors: with_errors.then_some(resamples),
            seed: self.solve.seed,
            swap_circular,
        })
    }

    /// Prints one result as it is. Several are printed as a list, with a name before each warning.
    pub fn print_all<S: Summary>(
        &self,
        summaries: &[S],
        get_name: impl Fn(&S) -> &str,
    ) -> Result<CommandStatus> {
        if let [summary] = summaries {
            return self.solve.print(summary);
        }
        for summary in summaries {
            let warn = |warning| output::warn(format_args!("{}: {warning}", get_name(summary)));
            summary.solution().warnings.iter().for_each(warn);
        }
        if self.solve.json {
            output::print_json(&summaries.iter().map(S::json).collect::<Vec<_>>())?;
        } else {
            output::print(summaries.iter().map(S::to_string).collect::<Vec<_>>().join("\n\n"))?;
        }
        Ok(summaries.iter().map(CommandStatus::from_summary).fold(CommandStatus::Done, Ord::max))
    }
}

/// Writes the report if one was requested, even if printing has failed.
pub fn write_report(
    print_result: Result<CommandStatus>,
    report: Option<OutputFile>,
    render_page: impl FnOnce() -> Result<String>,
) -> Result<CommandStatus> {
    let write_result = report.map_or(Ok(()), |mut file| file.write(&render_page()?));
    output::combine_results(print_result, write_result)
}
