//! Removes the rows that are not periods: totals, footers and further tables.

use super::dates;
use super::layout::{Layout, find_date_part, parse_numbers};
use crate::error::{Message, Result, message};
use crate::table::{Row, Table, format_list, matches_synonym, quote_text};

/// The labels of summary rows, in addition to those that every table may have.
const STATISTIC_LABELS: &[&str] = &["product", "median", "min", "max", "std", "stdev"];
/// Allows for terms that were rounded after summing. A real period does not match this by chance.
const SUM_TOLERANCE: f64 = 1e-3;

/// Removes the rows labelled `Total` and so on, unless the first column holds tickers such as SUM.
pub(super) fn remove_summary_rows(table: &mut Table) -> Result<()> {
    let (row, width) = (table.row(0), table.columns().column_count());
    let is_date =
        |column| dates::is_date(row.text(column)) || dates::is_compact_date(row.text(column));
    let starts_with_symbol = !row.is_number(0) && !is_date(0) && (1..width).any(is_date);
    if starts_with_symbol { Ok(()) } else { table.remove_summary_rows() }
}

/// Returns the rows between the header and a footer or a second table.
pub(super) fn select_first_table<'a>(
    table: &'a Table,
    warnings: &mut Vec<Message>,
) -> Vec<Row<'a>> {
    let (columns, width) = (table.columns(), table.columns().column_count());
    let mut rows: Vec<_> = table.rows().collect();
    let has_values = |row: &Row| (0..width).any(|column| row.is_number(column));
    // Under a header of two rows, pandas writes the name of the index in a third: `Date,,,`.
    if rows.len() > 1 && !has_values(&rows[0]) && find_date_part(rows[0].text(0)).is_some() {
        rows.remove(0);
    }
    let is_header = |row: &Row| {
        columns.names().is_some_and(|names| {
            names.iter().enumerate().all(|(column, name)| row.text(column) == name)
        })
    };
    let starts_section = |&index: &usize| {
        let row = rows[index];
        row.line_number() > rows[index - 1].line_number() + 1
            && !has_values(&row)
            && !dates::is_date(row.text(0))
    };
    if let Some(end) = (1..rows.len()).find(starts_section) {
        let next = rows[end..].iter().find(|row| has_values(row) || is_header(row));
        if next.is_none_or(is_header) {
            let (file, line) = (columns.file(), rows[end].line_number());
            let section = if next.is_some() { "another table" } else { "a footer" };
            warnings.push(message!("{file} has {section} from row {line} on, which is not used"));
            rows.truncate(end);
        }
    }
    rows
}

/// Removes labelled statistics, and an undated first or last row that is the sum of the others.
/// Rejects any other undated row among dated ones.
pub(super) fn remove_totals(
    rows: &mut Vec<Row>,
    layout: &Layout,
    warnings: &mut Vec<Message>,
) -> Result<()> {
    let date_column = layout.date_columns.first().copied();
    let is_dated = |row: &Row| {
        date_column.is_some_and(|it| row.text(it).contains(|c: char| c.is_ascii_digit()))
    };
    let is_statistic = |row: &mut Row| {
        layout.symbol_column != Some(0)
            && row.text(0).starts_with(char::is_alphabetic)
            && matches_synonym(row.text(0), STATISTIC_LABELS)
    };
    let mut removed: Vec<_> = rows.extract_if(1.., is_statistic).collect();
    let last = rows.len() - 1;
    let is_total = |index: usize, others: &[Row]| {
        !is_dated(&rows[index]) && is_sum(rows[index], others, layout)
    };
    if is_total(last, &rows[..last]) {
        removed.extend(rows.pop());
    } else if is_total(0, &rows[1..]) {
        removed.push(rows.remove(0));
    }
    if !removed.is_empty() {
        let lines = format_list(removed.iter().map(|row| row.line_number().to_string()));
        warnings
            .push(message!("{}: row {lines} summarises the others, and is not used", layout.file));
    }
    match (rows.iter().find(|row| !is_dated(row)), date_column) {
        (Some(row), Some(column)) if rows.iter().any(is_dated) => {
            Err(row.cell_error(column, format!("{} is not a date", quote_text(row.text(column)))))
        }
        _ => Ok(()),
    }
}

/// True if `row` has the sum of the `others` for every asset. Fewer than four terms match by chance.
fn is_sum(row: Row, others: &[Row], layout: &Layout) -> bool {
    others.len() >= 2
        && others.len() * layout.value_columns.len() >= 4
        && layout.value_columns.iter().all(|column| {
            let terms = parse_numbers(others, column.index);
            let sum: f64 = terms.iter().sum();
            let is_close = |value: f64| (value - sum).abs() < SUM_TOLERANCE * sum.abs();
            !terms.contains(&sum) && row.parse_real(column.index).is_ok_and(is_close)
        })
}
