//! Cell storage, without an allocation per cell.

use std::fmt::Write;
use std::ops::Range;

use csv::StringRecord;

/// A typed cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Empty,
    Number(f64),
    /// The fraction: 0.03 for `3%`.
    Percent(f64),
    /// A date, a time or both, in ISO 8601.
    Date(&'a str),
    Text(&'a str),
}

/// The type of a cell from a workbook or an array, with its value if it is numeric.
#[derive(Clone, Copy, Debug)]
enum StoredValue {
    Number(f64),
    Percent(f64),
    Date,
    Text,
}

/// Rows of cells. Every cell has text, for use as a label and in messages.
#[derive(Clone, Debug)]
pub(super) struct Cells {
    text: String,
    /// Cell `i` is `text[offsets[i]..offsets[i + 1]]`.
    offsets: Vec<u32>,
    /// One entry per cell, or none for a text file.
    values: Vec<StoredValue>,
    /// The line number and the cell indices of each row.
    rows: Vec<(u64, Range<u32>)>,
}

/// One row of [`Cells`].
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// One-based, as an editor or a spreadsheet shows it.
    pub number: u64,
    text: &'a str,
    offsets: &'a [u32],
    values: &'a [StoredValue],
}

impl Cells {
    pub fn new() -> Self {
        Self { text: String::new(), offsets: vec![0], values: Vec::new(), rows: Vec::new() }
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn cell_count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn byte_count(&self) -> usize {
        self.text.len()
    }

    /// Reserves memory for a file of `byte_count` bytes, to avoid repeated reallocation.
    pub fn reserve(&mut self, byte_count: usize) {
        self.text.reserve(byte_count);
        self.offsets.reserve(byte_count / 4);
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.offsets.truncate(1);
        self.values.clear();
        self.rows.clear();
    }

    /// Appends a row of a text file. Runs of spaces produce empty fields, which are not cells.
    pub fn push_record(&mut self, line_number: u64, record: &StringRecord, keep_empty: bool) {
        let (start, mut end) = (self.cell_count() as u32, self.text.len());
        self.text.push_str(record.as_slice());
        for field in record.as_byte_record() {
            end += field.len();
            if keep_empty || !field.is_empty() {
                // The file size limit keeps offsets far below 2³².
                self.offsets.push(end as u32);
            }
        }
        self.rows.push((line_number, start..self.cell_count() as u32));
    }

    /// Appends a row of typed cells.
    pub fn push_row<'a>(&mut self, line_number: u64, cells: impl IntoIterator<Item = Cell<'a>>) {
        let start = self.cell_count() as u32;
        for cell in cells {
            let (value, text) = match cell {
                Cell::Empty => (StoredValue::Text, ""),
                Cell::Text(text) => (StoredValue::Text, text),
                Cell::Date(text) => (StoredValue::Date, text),
                Cell::Percent(fraction) if fraction.is_finite() => {
                    self.write_number((fraction * 1e14).round() / 1e12);
                    (StoredValue::Percent(fraction), "%")
                }
                Cell::Number(number) | Cell::Percent(number) => {
                    self.write_number(number);
                    let is_finite = number.is_finite();
                    (if is_finite { StoredValue::Number(number) } else { StoredValue::Text }, "")
                }
            };
            self.text.push_str(text);
            self.offsets.push(self.text.len() as u32);
            self.values.push(value);
        }
        self.rows.push((line_number, start..self.cell_count() as u32));
    }

    fn write_number(&mut self, number: f64) {
        // Writing to a `String` cannot fail.
        _ = match number == 0.0 || (1e-5..1e16).contains(&number.abs()) {
            true => write!(self.text, "{number}"),
            false => write!(self.text, "{number:e}"),
        };
    }

    /// Keeps the rows for which `predicate` is true.
    pub fn retain(&mut self, mut predicate: impl FnMut(Line) -> bool) {
        let mut rows = std::mem::take(&mut self.rows);
        rows.retain(|row| predicate(self.view(row)));
        self.rows = rows;
    }

    /// Removes the row that was appended last, and frees its storage.
    pub fn pop_row(&mut self) {
        if let Some((_, cells)) = self.rows.pop() {
            let start = cells.start as usize;
            self.text.truncate(self.offsets[start] as usize);
            self.offsets.truncate(start + 1);
            self.values.truncate(start);
        }
    }

    pub fn remove_rows(&mut self, indices: Range<usize>) {
        self.rows.drain(indices);
    }

    /// Removes the cells from `column_count` on, in every row.
    pub fn truncate_columns(&mut self, column_count: usize) {
        for (_, cells) in &mut self.rows {
            cells.end = cells.end.min(cells.start + column_count as u32);
        }
    }

    #[inline]
    pub fn line(&self, index: usize) -> Line<'_> {
        self.view(&self.rows[index])
    }

    pub fn lines(&self) -> impl DoubleEndedIterator<Item = Line<'_>> + ExactSizeIterator + Clone {
        self.rows.iter().map(|row| self.view(row))
    }

    #[inline]
    fn view(&self, (number, cells): &(u64, Range<u32>)) -> Line<'_> {
        let (start, end) = (cells.start as usize, cells.end as usize);
        let values = self.values.get(start..end).unwrap_or_default();
        Line { number: *number, text: &self.text, offsets: &self.offsets[start..=end], values }
    }
}

impl<'a> Line<'a> {
    /// The untrimmed text of a cell; empty beyond the end of the row.
    #[inline]
    pub fn raw_text(self, column: usize) -> &'a str {
        match self.offsets.get(column..column + 2) {
            Some(&[start, end]) => &self.text[start as usize..end as usize],
            _ => "",
        }
    }

    pub fn text(self, column: usize) -> &'a str {
        trim_field(self.raw_text(column))
    }

    pub fn texts(self) -> impl Iterator<Item = &'a str> {
        (0..self.width()).map(move |column| self.text(column))
    }

    /// The cell as stored. Cells of text files are [`Cell::Text`] or [`Cell::Empty`].
    pub fn cell(self, column: usize) -> Cell<'a> {
        match (self.values.get(column), self.text(column)) {
            (Some(&StoredValue::Number(number)), _) => Cell::Number(number),
            (Some(&StoredValue::Percent(fraction)), _) => Cell::Percent(fraction),
            (Some(StoredValue::Date), text) => Cell::Date(text),
            (_, "") => Cell::Empty,
            (_, text) => Cell::Text(text),
        }
    }

    /// The value of a cell that was stored as a number.
    #[inline]
    pub fn stored_number(self, column: usize) -> Option<f64> {
        match *self.values.get(column)? {
            StoredValue::Number(number) | StoredValue::Percent(number) => Some(number),
            StoredValue::Date | StoredValue::Text => None,
        }
    }

    /// The number of cells, including trailing empty ones.
    pub fn len(self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of cells, excluding trailing empty ones.
    pub fn width(self) -> usize {
        let last = (0..self.len()).rfind(|&column| !self.text(column).is_empty());
        last.map_or(0, |column| column + 1)
    }
}

/// Removes whitespace, and the quotes that the CSV parser keeps if a space precedes them.
#[inline]
fn trim_field(field: &str) -> &str {
    let is_content = |byte: &u8| (b'#'..=b'~').contains(byte);
    if field.as_bytes().first().is_some_and(is_content)
        && field.as_bytes().last().is_some_and(is_content)
    {
        return field;
    }
    let field = field.trim();
    field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(field, str::trim)
}
