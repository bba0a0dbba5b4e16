//! Runs the benchmark firmware, and pairs each instruction count with its baseline.

use std::time::Duration;

use serde::Serialize;

use super::Board;
use super::firmware::{Build, Footprint};
use super::qemu::{Options, Qemu};
use crate::error::{Result, ensure, format_error, ok};

const TIMEOUT: Duration = Duration::from_secs(600);

/// A benchmark's instructions per call.
#[derive(Clone, Debug, Serialize)]
pub struct BenchmarkResult {
    pub name: String,
    pub board: String,
    pub instructions: u64,
    pub baseline: Option<u64>,
    /// The memory of a program that runs only this benchmark.
    #[serde(flatten)]
    pub footprint: Option<Footprint>,
}

/// One `bench NAME INSTRUCTIONS RESULT` line of a program's log.
pub(super) struct LogEntry {
    pub name: String,
    pub instructions: u64,
    /// One number of the benchmark's result, for comparison with the baseline's.
    pub result: f32,
}

impl LogEntry {
    pub fn to_result(&self, board: Board, baseline: Option<&Self>) -> BenchmarkResult {
        BenchmarkResult {
            name: self.name.clone(),
            board: board.to_string(),
            instructions: self.instructions,
            baseline: baseline.map(|baseline| baseline.instructions),
            footprint: None,
        }
    }

    /// Checks that the result is within `tolerance` of the baseline's, if there is one.
    pub fn check_baseline(&self, baseline: Option<&Self>, tolerance: fn(f32) -> f32) -> Result<()> {
        let (Self { name, result, .. }, Some(baseline)) = (self, baseline) else { return Ok(()) };
        ensure!(
            (result - baseline.result).abs() <= tolerance(baseline.result.abs()),
            Device: "{name} gives {result}, but its baseline gives {}",
            baseline.result
        );
        Ok(())
    }
}

pub(super) fn parse_log(
    log: &[String],
    parse_result: fn(&str) -> Option<f32>,
) -> Result<Vec<LogEntry>> {
    let parse_line = |line: &str| {
        let [name, instructions, result] = line.split(' ').collect::<Vec<_>>().try_into().ok()?;
        let (instructions, result) = (instructions.parse().ok()?, parse_result(result)?);
        Some(LogEntry { name: name.into(), instructions, result })
    };
    let lines = log.iter().filter_map(|line| line.strip_prefix("bench "));
    let malformed = |line: &str| format_error!(Device: "malformed log line {line:?}");
    lines.map(|line| parse_line(line).ok_or_else(|| malformed(line))).collect()
}

/// Builds a program, and runs those of its benchmarks whose names contain `filter`.
pub(super) fn run_firmware(
    build: Build,
    board: Board,
    filter: Option<&str>,
) -> Result<(Vec<LogEntry>, Option<Footprint>)> {
    let mut qemu = Qemu::start(&build.image(board)?, Options { argument: filter, serial: None })?;
    // The linker checks only the statics. A stack overflow locks the processor up.
    let log = qemu.log(TIMEOUT).map_err(|error| match error.is_lockup() {
        true => format_error!(Device: "the benchmark needs more RAM than {board} has"),
        false => error.into(),
    })?;
    Ok((parse_log(&log, |text| text.parse().ok())?, Footprint::from_log(&log)))
}

/// Measures the steps, the eigensolver and the cost per photon, and their textbook baselines.
pub fn measure_kernels(
    board: Board,
    filter: Option<&str>,
    with_baseline: bool,
) -> Result<Vec<BenchmarkResult>> {
    let run_package = |package| ok(run_firmware(Build::package(package), board, filter)?.0);
    let (tuned, textbook) = rayon::join(
        || run_package("tuned"),
        || if with_baseline { run_package("textbook") } else { Ok(Vec::new()) },
    );
    let (tuned, textbook) = (tuned?, textbook?);
    let compare = |entry: &LogEntry| {
        let baseline = textbook.iter().find(|baseline| baseline.name == entry.name);
        entry.check_baseline(baseline, |magnitude| 1e-3 * magnitude)?;
        Ok(entry.to_result(board, baseline))
    };
    tuned.iter().map(compare).collect()
}
