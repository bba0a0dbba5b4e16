//! Inputs and helpers that several test modules share.

use host::error::Result;
use host::formats::tomography::{Apparatus, TomographyFile};
use host::model::experiment::Experiment;
use host::table::Table;
use host::table::limits::TableLimits;

use crate::lab::Matrix;

/// The exact counts of [`qubit_state`], whose Bloch vector is (0.8, 0, 0.4).
pub const COUNTS: [(&str, f64); 6] =
    [("H", 700.0), ("V", 300.0), ("D", 900.0), ("A", 100.0), ("R", 500.0), ("L", 500.0)];

pub fn qubit_state() -> Matrix {
    Matrix::from_row_slice(2, 2, &[0.7, 0.4, 0.4, 0.3].map(Into::into))
}

/// Formats a table of [`COUNTS`]. `format_row` receives the index, the letter and the count.
pub fn qubit_table(header: &str, format_row: impl Fn(usize, &str, f64) -> String) -> String {
    let rows = COUNTS.iter().enumerate().map(|(i, &(letter, n))| format_row(i, letter, n) + "\n");
    format!("{header}\n{}", rows.collect::<String>())
}

/// Formats a table whose rows are the letter, the count and then `suffix`.
pub fn qubit_table_with(header: &str, suffix: &str) -> String {
    qubit_table(header, |_, letter, count| format!("{letter},{count}{suffix}"))
}

pub fn parse_experiment(text: &str, apparatus: &Apparatus) -> Experiment {
    TomographyFile::new("t".into(), text.into()).parse(apparatus).unwrap()
}

#[track_caller]
pub fn assert_has_note(experiment: &Experiment, text: &str) {
    assert!(experiment.notes.iter().any(|note| note.contains(text)), "{:?}", experiment.notes);
}

pub fn parse_table(text: &str) -> Result<Table> {
    Table::parse("t.csv", text, TableLimits::ANY)
}

/// Parses the last `column_count` columns of every row.
pub fn parse_last_columns(table: &Table, column_count: usize) -> Result<Vec<f64>> {
    let end = table.columns().column_count();
    let columns = end.saturating_sub(column_count)..end;
    table.rows().flat_map(|row| columns.clone().map(move |column| row.parse_real(column))).collect()
}

pub fn parse_values(text: &str, column_count: usize) -> Result<Vec<f64>> {
    parse_last_columns(&parse_table(text)?, column_count)
}

#[track_caller]
pub fn assert_error_contains<T>(result: Result<T>, text: &str) {
    let message = result.map(drop).expect_err(text).to_string();
    assert!(message.contains(text), "{text:?} is not in: {message}");
}
