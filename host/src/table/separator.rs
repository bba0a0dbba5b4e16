//! Detects the cell separator of a text table.

use super::number::{has_digit, is_missing_value, is_number};
use super::quoting::quote_text;
use crate::error::{Result, ensure};

/// The separator of a single-column table: ASCII's unit separator, which text does not contain.
const NO_SEPARATOR: u8 = 0x1f;

/// Returns the text after the comment mark, if a row that starts with `first_cell` is a comment.
pub(super) fn strip_comment_mark(first_cell: &str) -> Option<&str> {
    let text = ["#", "%", "//", "```"].iter().find_map(|mark| first_cell.strip_prefix(mark))?;
    (!is_missing_value(first_cell)).then_some(text.trim_start())
}

/// Returns the separator of the table that starts with `sample`. A space means any run of spaces.
pub(super) fn detect(sample: &str) -> Result<u8> {
    let is_row = |line: &&str| !line.is_empty() && strip_comment_mark(line).is_none();
    let lines: Vec<_> = sample.lines().map(str::trim).filter(is_row).collect();
    let declared = lines.first().and_then(|line| line.trim_matches('"').strip_prefix("sep="));
    if let Some(&[separator]) = declared.map(str::as_bytes) {
        return Ok(separator);
    }
    let mut rows: Vec<_> = lines.iter().filter(|line| has_digit(line)).collect();
    if rows.is_empty() {
        rows = lines.iter().collect();
    }
    // Titles may contain any character, so only the second half of the sample is used.
    let rows: Vec<_> = rows[rows.len() / 2..].iter().map(|line| mask_quoted_text(line)).collect();
    let is_in_most_rows = |separator: char| {
        2 * rows.iter().filter(|row| row.contains(separator)).count() >= rows.len().max(1)
    };
    // Below `price,date`, the row `9,3 May 2024` does not start with the number 9,3.
    let is_comma_header =
        |line: &&str| !has_digit(line) && !line.contains(' ') && line.contains(',');
    let is_space_separated = || {
        rows.iter().all(|row| are_commas_in_numbers(row, ' ')) && !lines.iter().any(is_comma_header)
    };
    Ok(if is_in_most_rows(';') && !has_semicolon_lists(&lines, &rows) {
        b';'
    } else if is_in_most_rows('\t') && !rows.iter().all(|row| row.contains(",\t")) {
        b'\t'
    } else if is_in_most_rows(' ') && is_space_separated() {
        b' '
    } else if is_in_most_rows(',') && !is_single_column_with_commas(sample, &lines)? {
        b','
    } else {
        NO_SEPARATOR
    })
}

/// Replaces each quoted section of `line` by one letter.
fn mask_quoted_text(line: &str) -> String {
    line.split('"').step_by(2).collect::<Vec<_>>().join("q")
}

fn are_commas_in_numbers(row: &str, separator: char) -> bool {
    row.split(separator).all(|cell| !cell.contains(',') || is_number(cell) && !cell.ends_with(','))
}

/// Whether the semicolons are inside the cells of a comma-separated table, as in `HH,207,69;73;65`.
/// The header then has none, and has as many commas as every row.
fn has_semicolon_lists(lines: &[&str], rows: &[String]) -> bool {
    let Some(header) = lines.iter().take_while(|line| !line.contains(';')).last() else {
        return false;
    };
    let comma_count = mask_quoted_text(header).matches(',').count();
    rows.iter()
        .all(|row| row.matches(',').count() == comma_count && !are_commas_in_numbers(row, ';'))
}

/// Whether lines such as `12,5` are one number each, and not two.
fn is_single_column_with_commas(sample: &str, lines: &[&str]) -> Result<bool> {
    let start = lines.iter().position(|line| is_number(line)).unwrap_or(lines.len());
    let (titles, rows) = lines.split_at(start);
    let header = titles.last();
    let is_one_number = |row: &&str| is_number(row) && !row.ends_with(',');
    if rows.is_empty() || !rows.iter().all(is_one_number) || header.is_some_and(|h| h.contains(','))
    {
        return Ok(false);
    }
    let halves: Vec<_> = rows.iter().map(|row| row.split_once(',').unwrap_or((row, ""))).collect();
    let is_zero_padded =
        |digits: &str| digits.len() > 1 && digits.starts_with('0') && !digits.contains('.');
    if halves.iter().any(|(_, fraction)| is_zero_padded(fraction)) {
        return Ok(true);
    }
    let integers = halves.iter().map(|(integer, _)| integer.parse::<f64>().ok());
    if integers.is_sorted_by(|a, b| a < b) {
        // The first of two columns is a channel number.
        return Ok(false);
    }
    if halves.iter().any(|(_, fraction)| fraction.is_empty()) {
        return Ok(true);
    }
    let Some(name) = header.filter(|header| !header.contains(' ')) else { return Ok(false) };
    let line_below_name = sample.lines().map(str::trim).skip_while(|line| line != name).nth(1);
    ensure!(
        line_below_name == Some(rows[0]),
        "{} is ambiguous: it may be one number or two; put a name for each column directly above it",
        quote_text(rows[0])
    );
    Ok(true)
}
