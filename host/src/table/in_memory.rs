//! A table that is held in memory.

use super::cells::{Cell, Cells};
use super::columns::{Columns, Row};
use super::document::{Document, Input, check_size};
use super::heading::Heading;
use super::limits::{self, MAX_FILE_BYTES, TableLimits};
use super::number::{Notation, has_digit, is_missing_value};
use super::records::SAMPLE_ROWS;
use super::roles::{ColumnChoices, Roles};
use super::skipped::is_summary_row;
use super::stream::{RowSource, RowStream};
use crate::error::{Context, Result, ensure};

/// Above this size, lines are counted before parsing, so that too many rows are rejected quickly.
const LARGE_FILE_BYTES: usize = 4 << 20;
/// Bounds the text of typed cells. A number takes up to 24 bytes, more than it may in a file.
const MAX_TEXT_BYTES: usize = 8 * MAX_FILE_BYTES;

/// Bounds the memory that repeating a label takes.
const MAX_LABEL_BYTES: usize = 40;

/// A table with at least one data row, without its titles, comments and empty rows.
#[derive(Clone, Debug)]
pub struct Table {
    pub(super) columns: Columns,
    pub(super) cells: Cells,
    filled_columns: Vec<usize>,
}

impl Table {
    /// Parses `text`. Messages refer to it as `file`.
    pub fn parse(file: &str, text: &str, limits: TableLimits) -> Result<Self> {
        if text.len() > LARGE_FILE_BYTES {
            // Up to `SAMPLE_ROWS` of the lines may be titles.
            let mut lines = text.lines().filter(|line| !line.is_empty());
            ensure!(
                lines.nth(limits.rows + SAMPLE_ROWS).is_none(),
                LimitExceeded: "{file} has more rows than the limit of {}",
                limits.rows
            );
        }
        Self::read(file, Input::open(file, text.as_bytes(), MAX_FILE_BYTES)?, text.len(), limits)
    }

    pub fn from_document(file: &str, document: Document, limits: TableLimits) -> Result<Self> {
        match document {
            Document::Text(text) => Self::parse(file, &text, limits),
            Document::Sheet(sheet) => Self::read(file, Input::Sheet(sheet), 0, limits),
        }
    }

    /// Builds a table from data rows, without layout detection. Rows are numbered from 1.
    pub fn from_cells<'a>(
        name: &str,
        column_names: Option<Vec<String>>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = Cell<'a>>>,
        limits: TableLimits,
    ) -> Result<Self> {
        let mut cells = Cells::new();
        for (row, line_number) in rows.into_iter().zip(1..) {
            ensure!(
                cells.row_count() < limits.rows,
                LimitExceeded: "{name} has more rows than the limit of {}",
                limits.rows
            );
            cells.push_row(line_number, row);
            check_size(name, cells.byte_count() as u64, MAX_TEXT_BYTES)?;
        }
        ensure!(cells.row_count() > 0, "{name} has no rows of data");
        let column_count = column_names.as_ref().map_or(cells.line(0).len(), Vec::len);
        limits::check_count(column_count, limits.columns, "columns").context(name.to_owned())?;
        let mut columns = Columns::new(name, column_names, column_count, Notation::LikelyPoint);
        for line in cells.lines() {
            ensure!(
                line.len() == column_count,
                "{name}, row {}: the row has {} cells, but the table has {column_count} columns",
                line.number,
                line.len()
            );
            columns.notations.update(line);
        }
        Ok(Self { columns, cells, filled_columns: Vec::new() })
    }

    /// Sets the rows above the header, such as the upper levels of a data frame's column names.
    pub fn with_headings(mut self, rows: Vec<Vec<String>>) -> Self {
        self.columns.headings =
            rows.into_iter().zip(1..).map(|(cells, line)| Heading { line, cells }).collect();
        self
    }

    fn read(file: &str, input: Input, byte_count: usize, limits: TableLimits) -> Result<Self> {
        let stream = RowStream::read_sample(file, RowSource::new(file, input)?)?;
        limits::check_count(stream.columns().column_count(), limits.columns, "columns")
            .context(file.to_owned())?;
        let (columns, cells) = stream.read_to_end(byte_count)?;
        ensure!(cells.row_count() > 0, "{file} has no rows of data");
        limits::check_count(cells.row_count(), limits.rows, "rows").context(file.to_owned())?;
        Ok(Self { columns, cells, filled_columns: Vec::new() })
    }

    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// Removes the rows with a label such as `Total`, and adds them to [`Columns::warnings`].
    pub fn remove_summary_rows(&mut self) -> Result<()> {
        self.cells.retain(|line| {
            let is_summary = is_summary_row(line);
            if is_summary {
                self.columns.skipped.summary_rows.insert(line.number);
            }
            !is_summary
        });
        ensure!(self.cells.row_count() > 0, "{} has no rows of data", self.columns.file());
        Ok(())
    }

    /// Fills each column in which a label appears only in the first row of its group, as in a pivot
    /// table. Every group must have at least two rows, so that a lone missing cell stays an error.
    pub fn fill_group_labels(&mut self, is_label: impl Fn(&str) -> bool) {
        let cells = &self.cells;
        let has_group_labels = |&column: &usize| {
            let text = |index| {
                if index < cells.row_count() { cells.line(index).text(column) } else { "end" }
            };
            let mut starts = (0..cells.row_count()).filter(|&index| !text(index).is_empty());
            !text(0).is_empty()
                && starts.clone().nth(1).is_some()
                && starts.all(|index| {
                    text(index + 1).is_empty()
                        && text(index).len() <= MAX_LABEL_BYTES
                        && is_label(text(index))
                })
        };
        self.filled_columns = (0..cells.line(0).len()).filter(has_group_labels).collect();
        if self.filled_columns.is_empty() {
            return;
        }
        let (mut filled, mut labels) = (Cells::new(), vec![Cell::Empty; cells.line(0).len()]);
        for line in cells.lines() {
            for &column in self.filled_columns.iter().take_while(|&&column| column < line.len()) {
                if !line.text(column).is_empty() {
                    labels[column] = line.cell(column);
                }
            }
            let row = (0..line.len()).map(|column| match line.cell(column) {
                Cell::Empty => labels.get(column).copied().unwrap_or(Cell::Empty),
                cell => cell,
            });
            filled.push_row(line.number, row);
        }
        self.cells = filled;
    }

    /// The columns that [`fill_group_labels`](Self::fill_group_labels) has filled.
    pub fn filled_columns(&self) -> &[usize] {
        &self.filled_columns
    }

    /// Whether any cell of `column` differs from the first.
    pub fn is_varying(&self, column: usize) -> bool {
        let first = self.row(0).text(column);
        self.rows().any(|row| row.text(column) != first)
    }

    /// Applies the user's `choices`, whose roles must be in `known`. A role in `known` that ends in
    /// `N`, such as `singlesN`, also allows `singles`, `singles1` and so on.
    pub fn assign_roles(&mut self, choices: &ColumnChoices, known: &[&str]) -> Result<Roles> {
        Roles::new(&mut self.columns, choices, known)
    }

    /// The data row at the zero-based `index`.
    pub fn row(&self, index: usize) -> Row<'_> {
        Row { columns: &self.columns, line: self.cells.line(index) }
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.cells.lines().map(|line| Row { columns: &self.columns, line })
    }

    /// Whether `column` contains words, and no cell that could be a malformed number.
    pub fn is_text_column(&self, column: usize) -> bool {
        let cells = || self.rows().map(|row| row.text(column));
        cells().all(|cell| !has_digit(cell) && !is_missing_value(cell))
            && cells().any(|cell| cell.contains(char::is_alphabetic))
    }

    /// Parses the cells of `columns`, in row-major order.
    pub fn parse_non_negative_rows(&self, columns: &[usize]) -> Result<Vec<f64>> {
        // With short rows, rows × columns can far exceed the number of stored cells.
        let capacity = (self.cells.row_count() * columns.len()).min(self.cells.cell_count());
        let mut values = Vec::with_capacity(capacity);
        for row in self.rows() {
            for &column in columns {
                values.push(row.parse_non_negative(column)?);
            }
        }
        Ok(values)
    }
}
