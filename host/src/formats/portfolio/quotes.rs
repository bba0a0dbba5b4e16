//! The values of a table by period and asset, in chronological order.

use super::content::Content;
use super::dates::{self, RowOrder};
use super::layout::{Layout, ValueColumn};
use crate::error::{Context, Error, Message, Result, ensure, message};
use crate::table::limits::{self, MAX_COLUMNS, MAX_FILE_BYTES};
use crate::table::{Row, is_missing_value, quote_text};

/// The limit on periods × assets in a long table. If the assets share few dates, that product is far
/// larger than the file.
const MAX_LONG_TABLE_VALUES: usize = 16_000_000;
const CURRENCY_SIGNS: [char; 5] = ['$', '€', '£', '¥', '₹'];
const NO_ROW: u32 = u32::MAX;

pub(super) struct Quotes<'a> {
    pub layout: &'a Layout,
    pub names: Vec<String>,
    /// Row-major, with a row for each period. NaN is a missing value.
    pub values: Vec<f64>,
    rows: &'a [Row<'a>],
    /// Indices into `rows`, with `series_count` for each period.
    row_indices: Vec<u32>,
    /// The number of assets in a long table, and otherwise 1.
    series_count: usize,
}

impl<'a> Quotes<'a> {
    pub fn new(
        rows: &'a [Row],
        layout: &'a Layout,
        content: Content,
        row_order: Option<RowOrder>,
        notes: &mut Vec<Message>,
    ) -> Result<Self> {
        let mut names: Vec<_> =
            layout.value_columns.iter().map(|column| column.name.clone()).collect();
        let (mut series, mut series_count) = (vec![0; rows.len()], 1);
        if let Some(column) = layout.symbol_column {
            series = dates::index_by_appearance(rows.iter().map(|row| row.text(column)));
            names.clear();
            for (row, &asset) in rows.iter().zip(&series) {
                names.extend((asset == names.len()).then(|| row.text(column).into()));
            }
            series_count = names.len();
        }
        let periods = index_periods(rows, &series, layout, content, row_order, notes)?;
        let period_count = periods.iter().max().map_or(0, |last| last + 1);
        let max_values =
            if layout.symbol_column.is_some() { MAX_LONG_TABLE_VALUES } else { MAX_FILE_BYTES };
        limits::check_count(names.len(), MAX_COLUMNS, "assets")
            .and(limits::check_count(
                period_count * names.len(),
                max_values,
                "pairs of a date and an asset",
            ))
            .context(layout.file.clone())?;

        let mut row_indices = vec![NO_ROW; period_count * series_count];
        for (index, (period, asset)) in periods.iter().zip(&series).enumerate() {
            let earlier =
                std::mem::replace(&mut row_indices[period * series_count + asset], index as u32);
            if let Some(earlier) = rows.get(earlier as usize) {
                let advice = match layout.symbol_column {
                    Some(_) => Message::default(),
                    None => message!(
                        "; if the rows are of different assets, add {OPT_COLUMN} symbol=NAME"
                    ),
                };
                let cause =
                    message!("the date repeats that of row {}{advice}", earlier.line_number());
                return Err(rows[index].cell_error(layout.date_columns[0], cause));
            }
        }
        let mut quotes =
            Self { layout, names, values: Vec::new(), rows, row_indices, series_count };
        for indices in quotes.row_indices.chunks(series_count) {
            for &index in indices {
                for column in &layout.value_columns {
                    let value = rows
                        .get(index as usize)
                        .map_or(Ok(f64::NAN), |&row| parse_value(row, column.index))?;
                    quotes.values.push(if content.is_missing_code(value) {
                        f64::NAN
                    } else {
                        value
                    });
                }
            }
        }
        Ok(quotes)
    }

    /// Returns the row and the column of `values[index]`. A long table may have no such row.
    pub fn locate(&self, index: usize) -> (Option<Row<'a>>, &'a ValueColumn) {
        let columns = &self.layout.value_columns;
        let row = self.rows.get(self.row_indices[index / columns.len()] as usize);
        (row.copied(), &columns[index % columns.len()])
    }

    fn get_first_row(&self, period: usize) -> Row<'a> {
        let indices = self.row_indices[period * self.series_count..][..self.series_count].iter();
        self.rows[indices.min().map_or(0, |&index| index as usize)]
    }

    /// Returns an error at the cell of `values[index]`.
    pub fn cell_error(&self, index: usize, cause: impl std::fmt::Display) -> Error {
        let (row, column) = self.locate(index);
        row.unwrap_or_else(|| self.get_first_row(index / self.names.len()))
            .cell_error(column.index, cause)
    }

    /// Removes the periods that have a missing value. Without `shared_dates`, they must have no
    /// value at all, and be a holiday among prices or else at either end of the table.
    pub fn remove_incomplete_periods(
        &mut self,
        content: Content,
        shared_dates: bool,
        notes: &mut Vec<Message>,
    ) -> Result<()> {
        let (width, stride) = (self.names.len(), self.series_count);
        let (period_count, mut kept_count) = (self.values.len() / width, 0);
        for period in 0..period_count {
            let values = &self.values[period * width..][..width];
            let Some(asset) = values.iter().position(|value| value.is_nan()) else {
                self.values.copy_within(period * width..(period + 1) * width, kept_count * width);
                self.row_indices
                    .copy_within(period * stride..(period + 1) * stride, kept_count * stride);
                kept_count += 1;
                continue;
            };
            let is_skippable = values.iter().all(|value| value.is_nan())
                && (content == Content::Prices || kept_count == 0 || period + 1 == period_count);
            if !shared_dates && !is_skippable {
                let (row, column) = self.locate(period * width + asset);
                let cause = match row.map(|row| row.text(column.index)) {
                    Some("") => "the cell is empty".into(),
                    Some(text) => format!("{} is a missing value", quote_text(text)),
                    None => format!("{} has no row for this date", quote_text(&self.names[asset])),
                };
                let cause = message!(
                    "{cause}; {OPT_SHARED_DATES} keeps only the dates that all assets have"
                );
                return Err(self.cell_error(period * width + asset, cause));
            }
        }
        ensure!(
            kept_count > 0,
            "{}: there is no date on which all assets have a value",
            self.layout.file
        );
        notes.extend((kept_count < period_count).then(|| {
            message!(
                "{} of {period_count} dates have a missing value, and are not used",
                period_count - kept_count
            )
        }));
        self.values.truncate(kept_count * width);
        self.row_indices.truncate(kept_count * stride);
        Ok(())
    }

    /// Returns a note such as `prices of 3 assets, from 2024-01-02 to 2024-12-31`.
    pub fn describe(&self, content: Content) -> String {
        let count = self.names.len();
        let [first, last] = [0, self.values.len() / count - 1]
            .map(|period| self.layout.format_date(self.get_first_row(period)));
        let span = if first.is_empty() { first } else { format!(", from {first} to {last}") };
        format!("{} of {count} asset{}{span}", content.name(), if count == 1 { "" } else { "s" })
    }
}

/// Returns the period of each row. Only prices need a chronological order, because a product of
/// relatives is the same in any.
fn index_periods(
    rows: &[Row],
    series: &[usize],
    layout: &Layout,
    content: Content,
    row_order: Option<RowOrder>,
    notes: &mut Vec<Message>,
) -> Result<Vec<usize>> {
    let (file, has_dates) = (&layout.file, !layout.date_columns.is_empty());
    let labels = || rows.iter().map(|&row| layout.format_date(row)).collect::<Vec<_>>();
    if content == Content::Prices && has_dates && row_order.is_none() {
        let labels = labels();
        let periods = dates::index_by_date(&labels, series).with_context(|| {
            message!(
                "{file}: the order of the dates, such as {}, cannot be determined: add \
                 {OPT_ROW_ORDER} oldest-first or {OPT_ROW_ORDER} newest-first, or write them as 2024-12-31",
                quote_text(&labels[0])
            )
        })?;
        let is_reordered = layout.symbol_column.is_none() && !periods.is_sorted();
        notes.extend(is_reordered.then(|| "the rows are sorted by date".into()));
        return Ok(periods);
    }
    let mut periods: Vec<_> = (0..rows.len()).collect();
    if layout.symbol_column.is_some() {
        ensure!(
            has_dates,
            "{file} is a long table, with a row for each date and asset, but no column holds \
             dates: select it with {OPT_COLUMN} date=NAME"
        );
        periods = dates::index_by_appearance(labels().iter().map(String::as_str));
    }
    if row_order == Some(RowOrder::NewestFirst) {
        let last = periods.iter().copied().max().unwrap_or(0);
        periods.iter_mut().for_each(|period| *period = last - *period);
    }
    if content == Content::Prices && row_order.is_none() {
        notes.push(message!(
            "there are no dates, so the first row is the oldest; {OPT_ROW_ORDER} changes that"
        ));
    }
    Ok(periods)
}

/// Parses a number with an optional currency sign. A missing value gives NaN.
fn parse_value(row: Row, column: usize) -> Result<f64> {
    row.parse_real(column).or_else(|error| match row.text(column) {
        text if ["", "-", "."].contains(&text) || is_missing_value(text) => Ok(f64::NAN),
        text if text.contains(CURRENCY_SIGNS) => {
            row.parse_text(column, text.trim_matches(CURRENCY_SIGNS).trim())
        }
        _ => Err(error),
    })
}
