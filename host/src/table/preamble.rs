//! Locates the header, the unit row and the first data row.
//!
//! Skipping a malformed first data row as a title would change the result without an error. So a
//! row that may be data is treated as data, and parsing its invalid cell fails.

use super::cells::Line;
use super::names::strip_brackets;
use super::number::{has_digit, is_missing_value, is_number, is_value};
use super::units::{Dimension, Unit};

/// The layout of a table. Rows are indices into the sample.
pub(super) struct Preamble {
    pub header: Option<usize>,
    pub units: Option<usize>,
    pub first_data_row: usize,
    pub shape: DataShape,
}

impl Preamble {
    /// `lines` are the first rows of a table, without empty rows and comments.
    pub fn detect(lines: &[Line]) -> Self {
        let shape = DataShape::from_sample(lines);
        if shape.numeric_columns.is_empty() {
            return Self { header: Some(0), units: None, first_data_row: 1, shape };
        }
        let start = shape.skip_metadata(lines);
        let is_data = |&index: &usize| shape.is_data(lines[index]);
        let mut first_data_row = (start..lines.len()).find(is_data).unwrap_or(lines.len());
        if let [line, next, ..] = lines[first_data_row..]
            && (shape.is_numeric_header(line) || shape.is_percentage_header(line, next))
        {
            let header = Some(first_data_row);
            return Self { header, units: None, first_data_row: first_data_row + 1, shape };
        }
        while first_data_row > start && shape.is_malformed_data(lines, first_data_row - 1) {
            first_data_row -= 1;
        }
        let previous = first_data_row.checked_sub(1);
        let units = previous.filter(|&index| {
            index > 0 && shape.is_header(lines[index - 1]) && shape.is_unit_row(lines, index)
        });
        let header = units.map(|index| index - 1).or(previous.filter(|&index| {
            shape.is_header(lines[index]) || shape.is_numeric_header(lines[index])
        }));
        Self { header, units, first_data_row, shape }
    }
}

/// Whether the line at `index` directly follows the previous one, with no empty row or comment.
fn is_adjacent(lines: &[Line], index: usize) -> bool {
    index > 0 && lines[index - 1].number + 1 == lines[index].number
}

/// The shape of a typical data row.
pub(super) struct DataShape {
    /// The median number of cells.
    pub width: usize,
    /// The columns in which at least half of the cells are numbers.
    pub numeric_columns: Vec<usize>,
    starts_with_date: bool,
}

impl DataShape {
    fn from_sample(lines: &[Line]) -> Self {
        let rows: Vec<_> = lines.iter().filter(|line| line.texts().any(is_number)).collect();
        let rows = &rows[rows.len() / 2..];
        let mut widths: Vec<_> = rows.iter().map(|line| line.width()).collect();
        widths.sort_unstable();
        let width = widths.get(widths.len() / 2).copied().unwrap_or(0);
        let is_numeric = |&column: &usize| {
            2 * rows.iter().filter(|line| is_number(line.text(column))).count() >= rows.len()
        };
        let is_date = |cell: &str| cell.bytes().filter(u8::is_ascii_digit).count() >= 4;
        let starts_with_date = rows.iter().all(|line| is_date(line.text(0)));
        Self { width, numeric_columns: (0..width).filter(is_numeric).collect(), starts_with_date }
    }

    /// Returns the index after an initial block of `key, value` rows, which may resemble data. An
    /// empty row and a header follow such a block.
    fn skip_metadata(&self, lines: &[Line]) -> usize {
        let first_header = lines.iter().position(|&line| self.is_header(line));
        let has_data_above = |index: usize| {
            self.numeric_columns[0] == 0 && lines[..index].iter().any(|&line| self.is_data(line))
        };
        first_header
            .filter(|&index| index < lines.len().div_ceil(2) && !is_adjacent(lines, index))
            .filter(|&index| !has_data_above(index))
            .unwrap_or(0)
    }

    /// The cells of `line` in the numeric columns.
    fn numeric_cells<'a>(&self, line: Line<'a>) -> impl Iterator<Item = &'a str> {
        self.numeric_columns.iter().map(move |&column| line.text(column))
    }

    fn is_data(&self, line: Line) -> bool {
        self.numeric_cells(line).all(is_number)
    }

    fn is_header(&self, line: Line) -> bool {
        let name_count =
            self.numeric_cells(line).filter(|cell| !cell.is_empty() && !is_value(cell)).count();
        // pandas leaves its index column unnamed.
        let has_unnamed_index = self.numeric_columns[0] == 0 && line.text(0).is_empty();
        2 * (name_count + usize::from(has_unnamed_index)) > self.numeric_columns.len()
    }

    /// Whether `line` is a header whose names are numbers, such as energies or stock codes, after a
    /// first cell that cannot be data.
    fn is_numeric_header(&self, line: Line) -> bool {
        let first = line.text(0);
        let is_zero_based_index =
            || line.texts().skip(1).zip(0..).all(|(cell, index)| cell.parse() == Ok(index));
        let numbers = || line.texts().skip(1).flat_map(str::parse::<f64>);
        let are_labels =
            numbers().all(|number| number.fract() == 0.0) || numbers().is_sorted_by(|a, b| a < b);
        let is_name = first.len() > 2 && !has_digit(first) && !is_missing_value(first);
        line.width() == self.width
            && self.width > 1
            && (self.numeric_columns[0] == 0 || self.starts_with_date)
            && (is_name && are_labels || first.is_empty() && is_zero_based_index())
    }

    /// Whether `line` has names such as `5%` and `10%`, above a row without percentages.
    fn is_percentage_header(&self, line: Line, next: Line) -> bool {
        self.numeric_cells(line).all(|cell| cell.ends_with('%'))
            && !self.numeric_cells(next).any(|cell| cell.ends_with('%'))
    }

    /// A unit row may contain an unknown unit, which is rejected if its column is used. However,
    /// `channel, counts` is a header, and `H, -` is malformed data.
    fn is_unit_row(&self, lines: &[Line], index: usize) -> bool {
        let line = lines[index];
        // A name that is merged over both rows appears in both.
        let text = |column| match line.text(column) {
            name if name == lines[index - 1].text(column) => "",
            text => text,
        };
        let dimension = |cell: &str| Unit::parse(cell).map(|unit| unit.dimension);
        let is_bracketed = |cell: &str| strip_brackets(cell) != cell;
        let is_unit =
            |cell: &str| cell.is_empty() || is_bracketed(cell) || dimension(cell).is_some();
        let cannot_be_name = |cell: &str| is_bracketed(cell) || cell.starts_with("a.u");
        let is_physical_unit = |cell: &str| dimension(cell).is_some_and(|d| d != Dimension::Count);
        let starts_blank = text(0) == "-" || text(0).is_empty() && self.numeric_columns[0] > 0;
        let unit_count = (0..self.width).filter(|&column| is_unit(text(column))).count();
        !line.texts().any(is_number)
            && (2 * unit_count > self.width && self.numeric_cells(line).any(is_physical_unit)
                || self.numeric_cells(line).any(cannot_be_name)
                || unit_count == self.width && starts_blank)
    }

    fn is_malformed_data(&self, lines: &[Line], index: usize) -> bool {
        let line = lines[index];
        if !(is_adjacent(lines, index) && self.is_header(lines[index - 1])) {
            let has_values = self.numeric_cells(line).any(is_value);
            let is_sentence = line.width() > self.width && !is_number(line.text(0));
            let is_header = self.is_header(line) || self.is_numeric_header(line);
            let is_date_only =
                self.starts_with_date && is_adjacent(lines, index) && has_digit(line.text(0));
            // Below a header of two rows, pandas writes the name of the index alone: `Date,,,`.
            let is_index_name = self.starts_with_date
                && (line.width(), line.len()) == (1, self.width)
                && self.width > 1
                && index > 1
                && lines[index - 2..index].iter().all(|&line| self.is_header(line));
            return (has_values || is_date_only || is_index_name) && !is_sentence && !is_header;
        }
        // The upper of two text rows is usually a title or names column groups. With only one
        // numeric column, however, a single invalid cell makes a data row resemble a header.
        let previous = lines[index - 1];
        let is_second_header = self.is_header(line)
            && match (self.numeric_columns.len(), self.width) {
                (1, 1) => !has_digit(line.text(0)) || previous.text(0).contains(' '),
                (1, _) => previous.width() > self.width,
                _ => true,
            };
        !is_second_header && !self.is_unit_row(lines, index)
    }
}
