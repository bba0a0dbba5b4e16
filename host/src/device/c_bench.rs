//! Measures the C library on a board. Its baseline is the same work through the Rust API.

use super::Board;
use super::bench::{BenchmarkResult, parse_log, run_firmware};
use super::c_program::{self, Compiler};
use super::firmware::{Build, Footprint, find_workspace};
use crate::error::Result;

/// All use the James apparatus. The last is a whole program, whose memory is measured too.
pub const NAMES: [&str; 7] =
    ["c/fit", "c/refit", "c/step", "c/push", "c/push-counts", "c/record", "c/two-photon"];

pub fn measure_library(
    board: Board,
    is_selected: impl Fn(&str) -> bool,
    with_baseline: bool,
) -> Result<Vec<BenchmarkResult>> {
    let [calls @ .., whole_program] = NAMES;
    let (source, build_name) = (find_workspace()?.join("c/bench"), format!("bench-{board}"));
    let mut results = Vec::new();
    for (target, names) in [("instructions", &calls[..]), ("two_photon", &[whole_program])] {
        if !names.iter().any(|name| is_selected(name)) {
            continue;
        }
        let mut baselines = Vec::new();
        if with_baseline && names == calls {
            let build = Build { binary: Some("twin"), ..Build::package("fit") };
            baselines = run_firmware(build, board, None)?.0;
        }
        let definition = format!("BOARD={board}");
        let program =
            c_program::build(&source, &build_name, &[&definition], target, Compiler::Pinned)?;
        let log = c_program::run(&program, &board.to_string())?;
        // The C programs log the bits of each result.
        for entry in parse_log(&log, |bits| bits.parse().ok().map(f32::from_bits))? {
            let baseline = baselines.iter().find(|baseline| baseline.name == entry.name);
            entry.check_baseline(baseline, |_| 0.0)?;
            let footprint = Footprint::from_log(&log);
            results.push(BenchmarkResult { footprint, ..entry.to_result(board, baseline) });
        }
    }
    results.retain(|result| is_selected(&result.name));
    Ok(results)
}
