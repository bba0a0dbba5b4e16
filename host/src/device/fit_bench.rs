//! Measures a certified fit on a board, with the problem's table in flash.

use super::bench::{BenchmarkResult, LogEntry, run_firmware};
use super::firmware::{Build, Footprint};
use super::{Board, Calibration, rust_table};
use crate::error::{Result, ensure, format_error};
use crate::model::problem::Problem;
use crate::solver::{OutcomeSelection, Prepared, is_balanced};

/// The largest tracker that fits the micro:bit's 16 kB of RAM.
const MAX_MICROBIT_TRACKER_OUTCOMES: usize = 256;

/// A balanced problem is a measurement. Any other is fitted as given, and cannot be tracked.
pub fn measure_problem(
    name: &str,
    problem: Problem,
    board: Board,
    with_baseline: bool,
) -> Result<Vec<BenchmarkResult>> {
    // Validates on the host, whose errors name the row.
    Prepared::new(&problem, OutcomeSelection::All)?;
    let is_measurement = is_balanced(&problem);
    ensure!(
        is_measurement || problem.background.is_none(),
        "with a background, the operators must sum to the identity"
    );
    let calibration = Calibration::from_problem(problem);
    if is_measurement {
        return measure_calibration(name, &calibration, board, with_baseline);
    }
    let bench = FitBenchmark { name, source: rust_table::render_module(&calibration)?, board };
    Ok(vec![bench.measure_fit("as-given", with_baseline)?])
}

/// Measures the cold fit against RρR or EM, a tracker's update after 1% more counts, and the
/// tracker's most expensive step.
pub fn measure_calibration(
    name: &str,
    calibration: &Calibration,
    board: Board,
    with_baseline: bool,
) -> Result<Vec<BenchmarkResult>> {
    let bench = FitBenchmark { name, source: rust_table::render_module(calibration)?, board };
    // The baselines need operators that sum to the identity, and no background.
    let has_baseline = calibration.dark_rates.is_empty() && is_balanced(&calibration.problem);
    let mut results = vec![bench.measure_fit("", with_baseline && has_baseline)?];
    if board != Board::Microbit || calibration.seconds.len() <= MAX_MICROBIT_TRACKER_OUTCOMES {
        let (entries, _) = bench.run_binary("track", "")?;
        results.extend(entries.iter().map(|entry| bench.build_result(entry, None)));
    }
    Ok(results)
}

struct FitBenchmark<'a> {
    name: &'a str,
    source: String,
    board: Board,
}

impl FitBenchmark<'_> {
    fn run_binary(
        &self,
        binary: &str,
        features: &str,
    ) -> Result<(Vec<LogEntry>, Option<Footprint>)> {
        let build =
            Build { package: "fit", binary: Some(binary), table: Some(&self.source), features };
        run_firmware(build, self.board, None)
    }

    fn measure_fit(&self, features: &str, with_baseline: bool) -> Result<BenchmarkResult> {
        let (mut entries, footprint) = self.run_binary("fit", features)?;
        let entry =
            entries.pop().ok_or_else(|| format_error!(Device: "the firmware logged no fit"))?;
        // The baseline logs nothing if it exceeds its instruction budget before it reaches the gap.
        let baseline =
            if with_baseline { self.run_binary("baseline", features)?.0.pop() } else { None };
        entry.check_baseline(baseline.as_ref(), |magnitude| 1e-3 * magnitude.max(1.0))?;
        Ok(BenchmarkResult { footprint, ..self.build_result(&entry, baseline.as_ref()) })
    }

    fn build_result(&self, entry: &LogEntry, baseline: Option<&LogEntry>) -> BenchmarkResult {
        let name = format!("{}/{}", entry.name, self.name);
        BenchmarkResult { name, ..entry.to_result(self.board, baseline) }
    }
}
