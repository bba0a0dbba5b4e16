//! Collects the cells of a sheet into rows.

use std::collections::{BTreeMap, HashMap};

use calamine::{Data, ExcelDateTime};

use crate::error::{Result, ensure};
use crate::table::cells::{Cell, Cells};
use crate::table::document::check_size;
use crate::table::limits::{self, MAX_COLUMNS, MAX_SHEET_CELLS};

/// A zero-based row and column.
pub(super) type Position = (u32, u32);

/// The non-empty rows of one sheet of a workbook.
#[derive(Clone)]
pub struct Sheet {
    cells: Cells,
    /// The number of empty columns to the left of all cells.
    left_margin: usize,
    pub(super) has_numbers: bool,
}

impl Sheet {
    fn new() -> Self {
        Self { cells: Cells::new(), left_margin: usize::MAX, has_numbers: false }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.cells.row_count() == 0
    }

    /// Appends the row at `index` to `target`. Returns false if there is no such row.
    pub(in crate::table) fn copy_row(&self, index: usize, target: &mut Cells) -> bool {
        let line = (index < self.cells.row_count()).then(|| self.cells.line(index));
        line.inspect(|line| {
            target.push_row(line.number, (self.left_margin..line.len()).map(|i| line.cell(i)));
        })
        .is_some()
    }
}

/// A value, and whether it has a percent format.
type FormattedValue = (Data, bool);

/// Builds the sheets of one workbook in turn. The size limits apply to their total.
pub(super) struct SheetBuilder {
    sheet: Sheet,
    byte_limit: usize,
    byte_count: usize,
    cell_count: usize,
    last_position: Option<Position>,
    /// The cells of the current row, by column.
    row: BTreeMap<u32, FormattedValue>,
    /// The last row of each merged range, by its top left cell.
    merged_ranges: HashMap<Position, u32>,
    /// The last row and the value of the latest merged range in each column.
    merged_values: BTreeMap<u32, (u32, FormattedValue)>,
}

impl SheetBuilder {
    pub fn new(byte_limit: usize) -> Self {
        Self {
            sheet: Sheet::new(),
            byte_limit,
            byte_count: 0,
            cell_count: 0,
            last_position: None,
            row: BTreeMap::new(),
            merged_ranges: HashMap::new(),
            merged_values: BTreeMap::new(),
        }
    }

    /// Takes the top left cell and the last row of each range. Its value is repeated downwards,
    /// but not to the right, where it would turn a title into a header.
    pub fn set_merged_ranges(&mut self, ranges: impl Iterator<Item = (Position, u32)>) {
        self.merged_ranges = ranges.collect();
    }

    /// Adds a cell. Cells must arrive in row-major order.
    pub fn push(&mut self, position: Position, value: Data, is_percent: bool) -> Result<()> {
        let value = match value {
            Data::Empty => return Ok(()),
            Data::String(text) if text.is_empty() => return Ok(()),
            Data::Int(integer) => Data::Float(integer as f64),
            Data::Float(_) | Data::DateTimeIso(_) => value,
            Data::DateTime(time) => Data::DateTimeIso(format_iso_8601(time)),
            other => Data::String(other.to_string().replace(char::is_control, " ")),
        };
        let (row, column) = position;
        let is_in_order = self.last_position < Some(position);
        ensure!(is_in_order, "the workbook is damaged: its cells are out of order");
        limits::check_count(column as usize + 1, MAX_COLUMNS, "columns")?;
        if self.last_position.is_some_and(|(last_row, _)| last_row < row) {
            self.finish_row()?;
        }
        self.last_position = Some(position);
        self.add_bytes(&value)?;
        self.sheet.has_numbers |= matches!(value, Data::Float(_));
        if let Some(&last_row) = self.merged_ranges.get(&position) {
            self.merged_values.insert(column, (last_row, (value.clone(), is_percent)));
        }
        self.row.insert(column, (value, is_percent));
        Ok(())
    }

    /// Returns the current sheet, and starts the next.
    pub fn finish(&mut self) -> Result<Sheet> {
        self.finish_row()?;
        self.last_position = None;
        self.merged_values.clear();
        Ok(std::mem::replace(&mut self.sheet, Sheet::new()))
    }

    fn finish_row(&mut self) -> Result<()> {
        let Some((row_index, _)) = self.last_position else { return Ok(()) };
        let mut row = std::mem::take(&mut self.row);
        for (column, (last_row, value)) in std::mem::take(&mut self.merged_values) {
            if row_index <= last_row {
                self.add_bytes(&value.0)?;
                row.entry(column).or_insert_with(|| value.clone());
                self.merged_values.insert(column, (last_row, value));
            }
        }
        let first_column = row.keys().next().map_or(0, |&column| column as usize);
        let column_count = row.keys().next_back().map_or(0, |column| column + 1);
        self.cell_count += column_count as usize;
        limits::check_count(self.cell_count, MAX_SHEET_CELLS, "cells")?;
        self.sheet.left_margin = self.sheet.left_margin.min(first_column);
        let cells = (0..column_count).map(|column| match row.get(&column) {
            Some(&(Data::Float(fraction), true)) => Cell::Percent(fraction),
            Some(&(Data::Float(number), false)) => Cell::Number(number),
            Some((Data::DateTimeIso(text), _)) => Cell::Date(text),
            Some((Data::String(text), _)) => Cell::Text(text),
            _ => Cell::Empty,
        });
        self.sheet.cells.push_row(u64::from(row_index) + 1, cells);
        Ok(())
    }

    /// Shared strings and merged ranges let a small file repeat a long text.
    fn add_bytes(&mut self, value: &Data) -> Result<()> {
        if let Data::String(text) | Data::DateTimeIso(text) = value {
            self.byte_count += text.len();
        }
        check_size("the text of the cells", self.byte_count as u64, self.byte_limit)
    }
}

fn format_iso_8601(time: ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
        let seconds = (time.as_f64() * 86_400e3).round() / 1e3;
        let (hours, minutes) = ((seconds / 3600.0).floor(), (seconds / 60.0).floor() % 60.0);
        return format!("{hours:02}:{minutes:02}:{:02}", seconds % 60.0);
    }
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match (hour, minute, second) {
        (0, 0, 0) => date,
        _ => format!("{date}T{hour:02}:{minute:02}:{second:02}"),
    }
}
