//! The marker on the first line of every report, export and simulation.
//!
//! A marked file can be regenerated, so it is replaced without `--force`. Measured counts never have it.

/// The text that all markers share.
pub const PREFIX: &str = "Written by `lbsda";

/// For a report or a plot.
pub const REPORT: &str = "Written by `lbsda`, which may replace this file.";

/// For simulated data.
pub const SIMULATION: &str = "Written by `lbsda`: simulated data and not a measurement.";

/// A simulated CSV table, with the marker as a comment above it.
pub fn mark_simulated_csv(csv: &str) -> String {
    format!("# {SIMULATION}\n{csv}")
}

/// The text of a non-empty JSON object of simulated data, with the marker as its first member.
pub fn mark_simulated_json(object: &str) -> String {
    object.replacen('{', &format!(r#"{{"comment": "{SIMULATION}","#), 1)
}

/// HTML, SVG or Markdown, with the marker as a comment above it.
pub fn mark_markup(markup: &str) -> String {
    format!("<!-- {REPORT} -->\n{markup}")
}
