//! Standard output, standard error and output files.
//!
//! Commands print through these functions, because `println!` panics on a closed pipe.

mod counts;
mod file;

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::LazyLock;

use indicatif::{ProgressBar, ProgressStyle};

pub use self::counts::CountsFile;
pub use self::file::OutputFile;
use crate::error::Result;
use crate::render::Summary;
use crate::render::text::escape_controls_in_lines;

/// The progress line. It is suspended while anything is printed.
pub static PROGRESS_LINE: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::hidden);

/// The result of a command whose input was valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommandStatus {
    Done,
    GapNotReached,
}

impl CommandStatus {
    pub fn from_summary(summary: &impl Summary) -> Self {
        if summary.is_converged() { Self::Done } else { Self::GapNotReached }
    }
}

/// Prints a result, and a line break after it.
pub fn print(text: impl Display) -> Result<()> {
    let text = escape_controls_in_lines(&text.to_string());
    Ok(PROGRESS_LINE.suspend(|| writeln!(io::stdout().lock(), "{text}"))?)
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string(value)?)
}

pub fn warn(text: impl Display) {
    print_diagnostic("warning", text);
}

/// Prints a warning or an error.
pub fn print_diagnostic(kind: &str, text: impl Display) {
    let text = escape_controls_in_lines(&text.to_string());
    // A closed standard error must not prevent the result from being printed.
    let _ = PROGRESS_LINE.suspend(|| writeln!(io::stderr(), "{kind}: {text}"));
}

/// A progress bar on standard error, drawn only on a terminal.
pub fn create_progress_bar(steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {eta} {msg}");
    ProgressBar::new(steps).with_style(style.expect("the template is valid"))
}

/// Joins the results of printing and of writing a file. A failed write takes priority over a
/// broken pipe, which counts as success.
pub fn combine_results<T>(print_result: Result<T>, write_result: Result<()>) -> Result<T> {
    write_result.and(print_result)
}
