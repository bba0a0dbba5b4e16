//! Cells that are not part of the data: a calculation beside the table, summary rows and a legend.

use std::ops::RangeInclusive;

use super::cells::Line;
use super::names::matches_exactly;
use super::number::is_value;
use crate::error::{Message, message};

const SUMMARY_LABELS: &[&str] = &[
    "total",
    "totals",
    "subtotal",
    "grand total",
    "sum",
    "Σ",
    "mean",
    "average",
    "avg",
    "summe",
    "gesamt",
    "mittelwert",
];

/// The line numbers of what was skipped.
#[derive(Clone, Debug, Default)]
pub(super) struct SkippedCells {
    pub side_cells: LineSet,
    pub summary_rows: LineSet,
    pub legend: LineSet,
}

impl SkippedCells {
    pub fn warnings(&self, column_count: usize) -> Vec<Message> {
        let side_cells = self.side_cells.describe().map(|rows| {
            message!("not used: the cells beyond the table's {column_count} columns, in {rows}")
        });
        let summary_rows = self.summary_rows.describe();
        let legend = self.legend.describe();
        [
            side_cells,
            summary_rows.map(|rows| message!("not used: the totals or means in {rows}")),
            legend.map(|rows| message!("not used: the text below the table, in {rows}")),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

/// The count and the range of ascending line numbers, in constant memory.
#[derive(Clone, Debug, Default)]
pub(super) struct LineSet(Option<(u64, RangeInclusive<u64>)>);

impl LineSet {
    pub fn insert(&mut self, number: u64) {
        let (count, first) = self.0.take().map_or((0, number), |(n, range)| (n, *range.start()));
        self.0 = Some((count + 1, first..=number));
    }

    fn describe(&self) -> Option<String> {
        let (count, range) = self.0.as_ref()?;
        let (first, last) = (range.start(), range.end());
        Some(match count {
            1 => format!("row {first}"),
            2 => format!("rows {first} and {last}"),
            _ => format!("{count} rows from row {first} to {last}"),
        })
    }
}

/// Whether the first non-empty cell is a label such as `Total`.
pub(super) fn is_summary_row(line: Line) -> bool {
    let label = (0..line.len()).map(|column| line.text(column)).find(|text| !text.is_empty());
    // Testing the first character keeps numeric rows fast.
    label.is_some_and(|label| {
        label.starts_with(char::is_alphabetic) && matches_exactly(label, SUMMARY_LABELS)
    })
}

/// Whether a numeric column contains a number, even a malformed or missing one.
pub(super) fn has_values(line: Line, numeric_columns: &[usize]) -> bool {
    let mut cells = numeric_columns.iter().map(|&column| line.text(column));
    cells.any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()) || is_value(cell))
}

/// Whether a row without values has text, and is not merely a label whose values are missing.
pub(super) fn is_prose(line: Line, numeric_columns: &[usize]) -> bool {
    line.texts().any(|cell| cell.contains([' ', '=']) && cell.contains(char::is_alphabetic))
        || numeric_columns.iter().any(|&column| line.text(column).contains(char::is_alphabetic))
}
