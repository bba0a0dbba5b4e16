//! `lbsda bench device`.

use std::path::{Path, PathBuf};

use crate::cli::files::{self, file_name};
use crate::cli::output::{CommandStatus, print, print_json, warn};
use crate::device::bench::{self, BenchmarkResult};
use crate::device::firmware::Footprint;
use crate::device::live::ModelSource;
use crate::device::{Board, c_bench, c_program, fit_bench};
use crate::error::{Context, Result, ensure};

/// Count instructions on an emulated board, beside textbook baselines
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lbsda bench device
  lbsda bench device step/hermitian --board microbit
  lbsda bench device --problem problem.json")]
pub struct BenchDevice {
    /// Run only the benchmarks whose names contain this
    #[arg(value_parser = parse_filter, conflicts_with = "problems")]
    filter: Option<String>,
    /// The board to emulate
    #[arg(long, value_enum, default_value_t)]
    board: Board,
    /// Measure only the fits of these problem files, beside RρR or EM
    #[arg(long = "problem", value_name = "PROBLEM.json", num_args = 1..)]
    problems: Vec<PathBuf>,
    /// Skip the baselines, which take most of the time
    #[arg(long)]
    no_baseline: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// The filter is passed to the firmware as one command-line argument.
fn parse_filter(text: &str) -> Result<String> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "/-_.".contains(letter);
    ensure!(
        text.len() <= 100 && text.chars().all(is_allowed),
        "expected at most 100 characters of A-Z, a-z, 0-9 and /-_."
    );
    Ok(text.to_owned())
}

impl BenchDevice {
    pub fn run(self) -> Result<CommandStatus> {
        let results =
            if self.problems.is_empty() { self.measure_built_in()? } else { self.measure_files()? };
        ensure!(!results.is_empty(), "no benchmark for {} matches the filter", self.board);
        if self.json {
            print_json(&results)?;
        } else {
            print(format_args!("Instructions (not cycles) on QEMU's {}\n", self.board))?;
            print(format_args!("{:<28}{:>12}{:>13}{:>9}", "name", "lbsda", "baseline", "ratio"))?;
            results.iter().map(format_row).try_for_each(print)?;
        }
        Ok(CommandStatus::Done)
    }

    fn measure_built_in(&self) -> Result<Vec<BenchmarkResult>> {
        let filter = self.filter.as_deref();
        let mut results = bench::measure_kernels(self.board, filter, !self.no_baseline)?;
        let is_selected = |name: &str| name.contains(filter.unwrap_or_default());
        if is_selected("refit/james-2001") || is_selected("worst/advance/james-2001") {
            let james = ModelSource::james()?.into_calibration()?;
            let fits = fit_bench::measure_calibration(
                "james-2001",
                &james,
                self.board,
                !self.no_baseline,
            )?;
            results.extend(fits.into_iter().filter(|fit| is_selected(&fit.name)));
        }
        if c_bench::NAMES.into_iter().any(is_selected) {
            match c_program::check_tools() {
                Ok(()) => results.extend(c_bench::measure_library(
                    self.board,
                    is_selected,
                    !self.no_baseline,
                )?),
                Err(error) => warn(format_args!("the C library's benchmarks are skipped: {error}")),
            }
        }
        Ok(results)
    }

    fn measure_files(&self) -> Result<Vec<BenchmarkResult>> {
        let mut results = Vec::new();
        for path in &self.problems {
            let problem = files::read_problem(path)?.problem;
            let fits = fit_bench::measure_problem(
                &derive_benchmark_name(path),
                problem,
                self.board,
                !self.no_baseline,
            );
            results.extend(fits.with_context(|| file_name(path))?);
        }
        Ok(results)
    }
}

/// The file's stem, or the directory's name for a file called `problem.json`.
fn derive_benchmark_name(path: &Path) -> String {
    let directory =
        path.parent().and_then(Path::file_name).filter(|_| path.ends_with("problem.json"));
    directory.or(path.file_stem()).unwrap_or_default().to_string_lossy().into_owned()
}

fn format_row(
    BenchmarkResult { name, instructions, baseline, footprint, .. }: &BenchmarkResult,
) -> String {
    let comparison = baseline.map_or_else(String::new, |baseline| {
        format!("{baseline:>13}{:>8.1}×", baseline as f64 / *instructions as f64)
    });
    let memory = footprint.map_or_else(String::new, |Footprint { flash, statics, stack }| {
        format!("   bytes: {flash} flash, {statics} statics, {stack} stack")
    });
    format!("{name:<28}{instructions:>12}{comparison:<22}{memory}").trim_end().to_owned()
}
