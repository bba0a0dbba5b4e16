//! The literals and comments that the Rust and the C export share.

use super::calibration::narrow_to_f32;
use crate::error::Result;

pub const OPERATORS_COMMENT: &str = "The operator of each outcome, in the order of the file.";
pub const EFFICIENCIES_COMMENT: &str = "The efficiency of each outcome, relative to the highest.";
pub const DARK_RATES_COMMENT: &str =
    "Counts per second without the source, the file's accidentals included.";
pub const COUNTS_COMMENT: &str = "The counts in the file.";
pub const NAMES_COMMENT: &str = "The name of each component.";
pub const LABELS_COMMENT: &str = "The name of each outcome.";

/// An `f32` literal for each value, without a suffix.
pub fn format_floats(values: &[f64]) -> Result<Vec<String>> {
    Ok(narrow_to_f32(values)?.iter().map(|value| format!("{value:?}")).collect())
}

/// An integer literal for each count, or `None` if one is not a `u32`.
pub fn format_integers(counts: &[f64]) -> Option<Vec<String>> {
    let format =
        |&count: &f64| (f64::from(count as u32) == count).then(|| (count as u32).to_string());
    counts.iter().map(format).collect()
}

/// The body of an array literal, indented and wrapped at 100 columns.
pub fn wrap_items(items: &[String]) -> String {
    let max_width = items.iter().map(String::len).max().unwrap_or(0);
    let lines = items.chunks((96 / (max_width + 2)).max(1));
    lines.map(|line| format!("    {},\n", line.join(", "))).collect()
}
