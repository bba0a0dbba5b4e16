//! Assigns the columns of a table to dates, symbols and assets.

use std::collections::HashSet;

use super::content::Content;
use super::fields::{self, Field, ParsedHeader, may_be_ticker};
use super::{dates, validation};
use crate::error::{Message, Result, ensure};
use crate::table::{Dimension, Roles, Row, Table, Unit, format_list, matches_synonym};

/// The names of the date, the year, the month, the week, the day and the time, in this order.
#[rustfmt::skip]
const DATE_PART_NAMES: [&[&str]; 6] = [
    &["date", "dates", "datetime", "timestamp", "unix", "epoch", "dt", "datum", "fecha", "data", "дата", "日期", "日付"],
    &["year", "jahr", "année", "año"],
    &["quarter", "month", "monat", "mois", "mes"],
    &["week", "woche", "period", "periode"],
    &["day", "tag", "jour", "día"],
    &["time", "hour", "zeit", "uhrzeit", "heure", "hora"],
];
const INDEX_NAMES: &[&str] = &["index", "n", "no", "nr", "row", "t", "unnamed 0"];
#[rustfmt::skip]
const SYMBOL_NAMES: &[&str] = &[
    "symbol", "ticker", "tic", "code", "ts code", "stock code", "permno", "gvkey", "isin", "wkn",
    "cusip", "id", "asset", "stock", "security", "instrument", "name", "company", "代码", "股票代码",
];
/// The rows that are parsed to recognise a column of dates.
const SAMPLE_ROWS: usize = 32;

pub(super) struct Layout {
    pub file: String,
    /// The columns whose cells, joined in this order, label a period.
    pub date_columns: Vec<usize>,
    /// The column that names the asset of each row in a long table, which has one value column.
    pub symbol_column: Option<usize>,
    pub value_columns: Vec<ValueColumn>,
    /// True if every value column is named as a price.
    pub has_price_names: bool,
}

pub(super) struct ValueColumn {
    pub name: String,
    pub index: usize,
    /// True if the header states the unit `%`.
    pub has_percent_unit: bool,
}

impl Layout {
    pub fn new(
        table: &Table,
        mut roles: Roles,
        rows: &[Row],
        content: Content,
        notes: &mut Vec<Message>,
    ) -> Result<Self> {
        let (columns, file) = (table.columns(), table.columns().file());
        // `roles` also marks redundant date columns, which the notes list as unused.
        let mut used_roles = roles.clone();
        let date_columns = assign_dates(&mut roles, rows);
        let symbol_column = assign_symbol(&mut roles, rows, &date_columns);
        let selected = [roles.selected_columns("price"), roles.selected_columns("asset")].concat();
        let mut assets: Vec<_> =
            selected.iter().map(|&column| ParsedHeader::without_field(columns, column)).collect();
        if selected.is_empty() {
            let is_blank = |column: usize| rows.iter().all(|row| row.text(column).is_empty());
            let candidates =
                roles.unassigned_columns().filter(|&it| !table.is_text_column(it) && !is_blank(it));
            let headers = fields::parse_headers(columns, &candidates.collect::<Vec<_>>());
            assets = fields::select_assets(headers, matches!(content, Content::Returns(_)), file)?;
            remove_total_column(&mut assets, rows);
            validation::check_assets(&assets, rows, content, !date_columns.is_empty(), file)?;
        }
        ensure!(!assets.is_empty(), "{file} has no numeric column for an asset");
        ensure!(
            symbol_column.is_none() || assets.len() == 1,
            "{file} is a long table, with a row for each date and asset: select the values among {} \
             with {OPT_COLUMN} asset=NAME",
            format_list(assets.iter().map(|asset| columns.label(asset.column)))
        );
        let used = assets
            .iter()
            .map(|asset| asset.column)
            .chain(date_columns.clone())
            .chain(symbol_column);
        used.for_each(|column| used_roles.assign(column, "used"));

        let named_values = assets.iter().filter(|it| it.field.is_some() || symbol_column.is_some());
        let named_values: Vec<_> = named_values.map(|asset| asset.column).collect();
        let uses = [
            ("periods", &date_columns[..]),
            ("symbols", symbol_column.as_slice()),
            ("values", &named_values),
        ];
        let uses = uses.iter().filter(|(_, list)| !list.is_empty()).map(|(role, list)| {
            format!("{role} from {}", format_list(list.iter().map(|&column| columns.label(column))))
        });
        let uses = Some(uses.collect::<Vec<_>>().join("; ")).filter(|note| !note.is_empty());
        notes.extend(
            uses.into_iter().chain(used_roles.describe_unused_columns()).map(Message::from),
        );

        let has_price_names = !roles.selected_columns("price").is_empty()
            || assets.iter().all(|asset| asset.field.is_some_and(Field::is_price));
        let to_value_column = |ParsedHeader { name, column, .. }| {
            let unit = roles.unit_text(column).and_then(Unit::parse);
            let has_percent_unit = unit.is_some_and(|unit| unit.dimension == Dimension::Fraction);
            ValueColumn { name, index: column, has_percent_unit }
        };
        let value_columns = assets.into_iter().map(to_value_column).collect();
        Ok(Self { file: file.into(), date_columns, symbol_column, value_columns, has_price_names })
    }

    pub fn format_date(&self, row: Row) -> String {
        self.date_columns.iter().map(|&column| row.text(column)).collect::<Vec<_>>().join(" ")
    }
}

/// Returns the index into `DATE_PART_NAMES`. A name may also end in a word such as `date` or `time`.
pub(super) fn find_date_part(name: &str) -> Option<usize> {
    let last_word = name.rsplit([' ', '_', '.', '-']).next().unwrap_or(name);
    let is_suffix =
        |part: usize| [0, 5].contains(&part) && matches_synonym(last_word, DATE_PART_NAMES[part]);
    (0..DATE_PART_NAMES.len())
        .find(|&part| matches_synonym(name, DATE_PART_NAMES[part]) || is_suffix(part))
}

/// Assigns all columns that label the periods, and returns those that define their order.
fn assign_dates(roles: &mut Roles, rows: &[Row]) -> Vec<usize> {
    let (columns, mut selected) = (roles.columns().clone(), roles.selected_columns("date"));
    if columns.column_count() == 1 {
        return selected;
    }
    let sample = &rows[..rows.len().min(SAMPLE_ROWS)];
    let most_cells = |column, test: fn(&str) -> bool| {
        2 * sample.iter().filter(|row| test(row.text(column))).count() > sample.len()
    };
    let part = |column| find_date_part(&columns.name(column));
    let has_year_column = roles.unassigned_columns().any(|column| part(column) == Some(1));
    let is_label = |&column: &usize| {
        let name = columns.name(column);
        // A name alone does not remove an asset: DAY and TIME are also tickers.
        let is_named = part(column).is_some() && {
            let values = parse_numbers(rows, column);
            let is_ticker = may_be_ticker(&name) && !has_year_column && name != "DATE";
            values.is_empty()
                || !is_ticker
                    && (are_integers(&values) || column == 0 || columns.is_named(column, &["date"]))
        };
        is_named || most_cells(column, dates::is_date)
    };
    let mut labels: Vec<_> = roles.unassigned_columns().filter(is_label).collect();
    if labels.is_empty() && selected.is_empty() {
        let is_compact = |&column: &usize| {
            rows.iter()
                .all(|row| dates::is_compact_date(row.text(column)) || !row.is_number(column))
        };
        labels.extend(
            roles
                .unassigned_columns()
                .filter(|&it| most_cells(it, dates::is_compact_date))
                .find(is_compact),
        );
    }
    labels.sort_by_key(|&column| part(column).unwrap_or(usize::MAX));

    let is_counter = || parse_numbers(rows, 0).is_sorted_by(|a, b| (b - a).abs() == 1.0);
    let has_index = roles.unassigned_columns().next() == Some(0)
        && (columns.names().is_some_and(|names| names[0].is_empty())
            || columns.is_named(0, INDEX_NAMES)
                && rows.len() > 1
                && rows[0].is_number(0)
                && is_counter());
    if selected.is_empty() {
        let is_clock = |column: &usize| most_cells(*column, |text| text.contains(':'));
        selected =
            match labels.iter().find(|&&it| part(it) == Some(0) || most_cells(it, dates::has_year))
            {
                Some(date) if is_clock(date) => vec![*date],
                Some(date) => {
                    [*date].into_iter().chain(labels.iter().copied().find(is_clock)).collect()
                }
                None if labels.is_empty() && has_index => vec![0],
                None => labels.clone(),
            };
    }
    labels
        .into_iter()
        .chain(selected.clone())
        .chain(has_index.then_some(0))
        .for_each(|it| roles.assign(it, "date"));
    selected
}

/// Assigns the column of a long table that names the asset of each row.
fn assign_symbol(roles: &mut Roles, rows: &[Row], date_columns: &[usize]) -> Option<usize> {
    if let Some(&column) = roles.selected_columns("symbol").first() {
        return Some(column);
    }
    let count_distinct = |columns: &[usize]| {
        let cells = |row: &Row| {
            columns.iter().map(|&column| row.text(column).to_owned()).collect::<Vec<_>>()
        };
        rows.iter().map(cells).collect::<HashSet<_>>().len()
    };
    let is_named = |column| roles.columns().is_named(column, SYMBOL_NAMES);
    let is_text =
        |column| rows.iter().all(|row| !row.is_number(column) && !row.text(column).is_empty());
    let dates_repeat = !date_columns.is_empty() && count_distinct(date_columns) < rows.len();
    let is_symbol = |&column: &usize| match (is_named(column), is_text(column)) {
        (true, true) => dates_repeat || count_distinct(&[column]) < rows.len(),
        // A numeric identifier, such as CRSP's PERMNO.
        (true, false) => {
            are_integers(&parse_numbers(rows, column))
                && (dates_repeat
                    || rows[0].text(column).len() > 4 && count_distinct(&[column]) == 1)
        }
        (false, true) => {
            dates_repeat && count_distinct(&[date_columns, &[column]].concat()) == rows.len()
        }
        (false, false) => false,
    };
    let column = roles.unassigned_columns().filter(is_symbol).min_by_key(|&it| !is_named(it))?;
    roles.assign(column, "symbol");
    Some(column)
}

/// Removes a column that is named as a total, if it is the sum of the others in every row.
fn remove_total_column(assets: &mut Vec<ParsedHeader>, rows: &[Row]) {
    let is_named =
        |it: &ParsedHeader| matches_synonym(&it.name, &["total", "sum", "summe", "gesamt"]);
    let Some(index) = assets.iter().position(is_named) else { return };
    let is_sum = |row: &Row| {
        let sum: f64 = assets.iter().flat_map(|asset| row.parse_real(asset.column)).sum();
        let total = row.parse_real(assets[index].column).ok();
        total.is_none_or(|total| (sum - 2.0 * total).abs() <= 2e-3 * total.abs())
    };
    if assets.len() > 2 && rows.iter().all(is_sum) {
        assets.remove(index);
    }
}

/// Returns the numbers in `column`, without its other cells.
pub(super) fn parse_numbers(rows: &[Row], column: usize) -> Vec<f64> {
    rows.iter().filter(|row| row.is_number(column)).flat_map(|row| row.parse_real(column)).collect()
}

pub(super) fn are_integers(values: &[f64]) -> bool {
    values.iter().all(|value| value.fract() == 0.0)
}
