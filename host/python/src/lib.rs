//! `lbsda._native`: converts between Python's objects and those of the `host` library.
//!
//! The functions in `../package/lbsda` pass their keywords as one dictionary, with data in the forms of [`input::Input`].

mod board;
mod classical;
mod counts;
mod error;
mod estimators;
mod input;
mod keywords;
mod output;
mod quantum;
mod result;
mod threads;
mod tracker;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `lbsda` command, and returns its exit status.
#[pyfunction]
fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| host::cli::commands::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::board::{Board, CountsTable};
    #[pymodule_export]
    use super::classical::{kelly, permanent, solve, unmix};
    #[pymodule_export]
    use super::estimators::{Online, Tracker};
    #[pymodule_export]
    use super::output::{CountsFile, OutputFile};
    #[pymodule_export]
    use super::quantum::{fit_circuits, homodyne, process, simulate, tomo};
    #[pymodule_export]
    use super::result::AnalysisResult;
    #[pymodule_export]
    use super::run_command;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
