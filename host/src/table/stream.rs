//! Reads a table one row at a time.

use std::io::BufRead;

use super::cells::{Cells, Line};
use super::columns::{Columns, Row};
use super::document::Input;
use super::heading::Heading;
use super::in_memory::Table;
use super::limits::MAX_FILE_BYTES;
use super::number::Notation;
use super::preamble::Preamble;
use super::records::{RecordReader, SAMPLE_BYTES, SAMPLE_ROWS};
use super::roles::{ColumnChoices, Roles};
use super::separator::strip_comment_mark;
use super::skipped::{has_values, is_prose, is_summary_row};
use super::workbook::Sheet;
use crate::error::{Result, ensure};

/// Bounds the memory for the comments above the header.
const MAX_COMMENT_BYTES: usize = 256 << 10;

pub(super) enum RowSource<'a> {
    Text(Box<RecordReader<'a>>),
    Sheet { sheet: Sheet, next_index: usize },
    Exhausted,
}

impl<'a> RowSource<'a> {
    pub fn new(file: &str, input: Input<'a>) -> Result<Self> {
        Ok(match input {
            Input::Text(source) => Self::Text(Box::new(RecordReader::new(file, source)?)),
            Input::Sheet(sheet) => Self::Sheet { sheet, next_index: 0 },
        })
    }

    fn separator(&self) -> Option<u8> {
        if let Self::Text(records) = self { Some(records.separator) } else { None }
    }

    /// Appends the next row that is neither empty nor a comment, and passes comments to
    /// `on_comment`. Returns false at the end of the input.
    fn read_into(&mut self, cells: &mut Cells, mut on_comment: impl FnMut(Line)) -> Result<bool> {
        let index = cells.row_count();
        loop {
            let has_row = match self {
                Self::Text(records) => records.read_into(cells)?,
                Self::Sheet { sheet, next_index } => {
                    *next_index += 1;
                    sheet.copy_row(*next_index - 1, cells)
                }
                Self::Exhausted => false,
            };
            if !has_row {
                *self = Self::Exhausted;
                return Ok(false);
            }
            let line = cells.line(index);
            if strip_comment_mark(line.text(0)).is_some() {
                on_comment(line);
            } else if line.width() > 0 {
                return Ok(true);
            }
            cells.pop_row();
        }
    }
}

/// Reads a text table of any length in constant memory.
pub struct RowStream<'a> {
    source: RowSource<'a>,
    columns: Columns,
    /// The current batch of data rows.
    cells: Cells,
    next_index: usize,
    numeric_columns: Vec<usize>,
    /// The line number of the last row of the previous batch.
    previous_line_number: Option<u64>,
    skips_summary_rows: bool,
}

impl<'a> RowStream<'a> {
    /// Reads from `source`. Messages refer to it as `file`.
    pub fn new(file: &str, source: impl BufRead + 'a) -> Result<Self> {
        let source = RowSource::new(file, Input::open(file, source, MAX_FILE_BYTES)?)?;
        let mut stream = Self::read_sample(file, source)?;
        stream.complete_batch()?;
        Ok(stream)
    }

    /// Detects the layout. The first batch is then the data rows of the sample, not yet validated.
    pub(super) fn read_sample(file: &str, mut source: RowSource<'a>) -> Result<Self> {
        let (separator, mut cells) = (source.separator(), Cells::new());
        let (mut comments, mut comment_bytes) = (Vec::new(), 0);
        let mut save_comment = |line: Line| {
            comment_bytes += line.texts().map(|cell| cell.len() + 1).sum::<usize>();
            comments.extend((comment_bytes <= MAX_COMMENT_BYTES).then(|| Heading::from_line(line)));
        };
        while cells.row_count() < SAMPLE_ROWS
            && cells.byte_count() + cells.cell_count() < SAMPLE_BYTES
            && source.read_into(&mut cells, &mut save_comment)?
        {}
        let lines: Vec<_> = cells.lines().collect();
        ensure!(!lines.is_empty(), "{file} has no rows of data");
        let Preamble { header, units, first_data_row, shape } = Preamble::detect(&lines);
        ensure!(first_data_row < lines.len(), "{file} has no rows of data");

        // The table ends at a column that is empty in the header too. Cells may follow it.
        let table_lines = &lines[header.unwrap_or(first_data_row)..];
        let is_empty_column = |column| table_lines.iter().all(|line| line.text(column).is_empty());
        let to_strings = |line: Line| line.texts().map(String::from).collect::<Vec<_>>();
        // A sentence above a table is a title, even if spaces split it into cells.
        let is_title = |line: &Line| separator == Some(b' ') && line.width() != shape.width;
        let header = header.map(|index| lines[index]).filter(|line| !is_title(line));
        let mut first_line_number = header.unwrap_or(lines[first_data_row]).number;
        let mut names = header.map(to_strings);
        comments.retain(|comment| comment.line < first_line_number);
        if names.is_none() && first_data_row == 0 {
            // NumPy and gnuplot write the header as a comment, directly above the data.
            let is_header = |comment: &mut Heading| {
                comment.line + 1 == first_line_number
                    && comment.cells.len() == shape.width
                    && !comment.text().contains([':', '='])
            };
            names = comments.pop_if(is_header).map(|comment| comment.cells);
            first_line_number -= u64::from(names.is_some());
        }
        let mut column_count = names.as_ref().map_or(shape.width, Vec::len);
        if let Some(names) = names.as_mut().filter(|_| shape.width > 0) {
            column_count = (shape.width..column_count)
                .find(|&column| is_empty_column(column))
                .unwrap_or(column_count);
            names.truncate(column_count);
        }

        let default_notation =
            if separator == Some(b',') { Notation::LikelyPoint } else { Notation::Unknown };
        let mut columns = Columns::new(file, names, column_count, default_notation);
        columns.units = units.map(|index| to_strings(lines[index])).unwrap_or_default();
        let titles = lines.iter().take_while(|line| line.number < first_line_number);
        comments.extend(titles.map(|&line| Heading::from_line(line)));
        comments.sort_by_key(|heading| heading.line);
        columns.headings = comments;
        if let Some(header) = header.filter(|header| header.width() > column_count) {
            columns.skipped.side_cells.insert(header.number);
        }
        cells.remove_rows(0..first_data_row);
        Ok(Self {
            source,
            numeric_columns: shape.numeric_columns,
            ..Self::from_parts(columns, cells)
        })
    }

    fn from_parts(columns: Columns, cells: Cells) -> Self {
        Self {
            source: RowSource::Exhausted,
            columns,
            cells,
            next_index: 0,
            numeric_columns: Vec::new(),
            previous_line_number: None,
            skips_summary_rows: false,
        }
    }

    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// See [`Table::assign_roles`].
    pub fn assign_roles(&mut self, choices: &ColumnChoices, known: &[&str]) -> Result<Roles> {
        Roles::new(&mut self.columns, choices, known)
    }

    /// Makes [`next_row`](Self::next_row) skip rows with a label such as `Total`.
    pub fn skip_summary_rows(&mut self) {
        self.skips_summary_rows = true;
    }

    /// Makes the first row the header, if none was detected. Call it before reading any row.
    pub fn use_first_row_as_header(&mut self) {
        if let Some(line) = self.cells.lines().next().filter(|_| self.columns.names.is_none()) {
            let names = (0..self.columns.column_count()).map(|column| line.text(column).into());
            (self.columns.names, self.next_index) = (Some(names.collect()), 1);
        }
    }

    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        loop {
            if self.next_index == self.cells.row_count() {
                self.cells.clear();
                self.next_index = 0;
                if !self.source.read_into(&mut self.cells, |_| ())? {
                    return Ok(None);
                }
                self.complete_batch()?;
                continue;
            }
            self.next_index += 1;
            let line = self.cells.line(self.next_index - 1);
            if !(self.skips_summary_rows && is_summary_row(line)) {
                break;
            }
            self.columns.skipped.summary_rows.insert(line.number);
        }
        Ok(Some(Row { columns: &self.columns, line: self.cells.line(self.next_index - 1) }))
    }

    /// Reads the rest of the input, which has about `byte_count` bytes, into the first batch.
    pub(super) fn read_to_end(mut self, byte_count: usize) -> Result<(Columns, Cells)> {
        self.cells.reserve(byte_count);
        while self.source.read_into(&mut self.cells, |_| ())? {}
        self.complete_batch()?;
        Ok((self.columns, self.cells))
    }

    /// Removes a legend and the cells beside the table, validates the row lengths, and updates the
    /// decimal marks.
    fn complete_batch(&mut self) -> Result<()> {
        // Rows without values are a legend only if no data follow them, so read ahead.
        while self
            .cells
            .lines()
            .next_back()
            .is_some_and(|line| !has_values(line, &self.numeric_columns))
            && self.cells.row_count() < 2 * SAMPLE_ROWS
            && self.source.read_into(&mut self.cells, |_| ())?
        {}
        if matches!(self.source, RowSource::Exhausted) {
            self.remove_legend();
        }
        self.previous_line_number = self.cells.lines().next_back().map(|line| line.number);
        let (columns, mut has_side_cells) = (&mut self.columns, false);
        let column_count = columns.column_count();
        for line in self.cells.lines() {
            columns.notations.update(line);
            if line.len() <= column_count || line.width() <= column_count {
                continue;
            }
            if !line.text(column_count).is_empty() {
                let width = line.width();
                let cause =
                    format!("the row has {width} cells, but the table has {column_count} columns");
                return Err(Row { columns, line }.cell_error(width - 1, cause));
            }
            columns.skipped.side_cells.insert(line.number);
            has_side_cells = true;
        }
        if has_side_cells {
            self.cells.truncate_columns(column_count);
            self.cells.retain(|line| line.width() > 0);
        }
        Ok(())
    }

    /// Removes the last rows, if they follow an empty row and have text but no values.
    fn remove_legend(&mut self) {
        let (cells, numeric_columns) = (&self.cells, &self.numeric_columns);
        let last_data_row = cells.lines().rposition(|line| has_values(line, numeric_columns));
        let follows_empty_row = |&index: &usize| {
            let previous = index.checked_sub(1).map(|index| cells.line(index).number);
            let previous = previous.or(self.previous_line_number);
            previous.is_some_and(|number| number + 1 < cells.line(index).number)
        };
        let end = cells.row_count();
        let start = (last_data_row.map_or(0, |index| index + 1)..end).find(follows_empty_row);
        if let Some(start) = start.filter(|_| !numeric_columns.is_empty())
            && cells.lines().skip(start).any(|line| is_prose(line, numeric_columns))
        {
            cells
                .lines()
                .skip(start)
                .for_each(|line| self.columns.skipped.legend.insert(line.number));
            self.cells.remove_rows(start..end);
        }
    }
}

impl From<Table> for RowStream<'_> {
    fn from(table: Table) -> Self {
        Self::from_parts(table.columns, table.cells)
    }
}
