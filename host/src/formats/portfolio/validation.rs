//! Rejects columns that would be read as assets but may be something else.
//!
//! These checks never change how a table is read. They are skipped if the user selects the assets.

use super::content::Content;
use super::dates;
use super::fields::{Field, ParsedHeader};
use super::layout::{are_integers, parse_numbers};
use crate::error::{Result, bail, ensure};
use crate::table::{Row, format_list, quote_text};

/// Unix times, spreadsheet day numbers since 1954, `202401` and `240131` all exceed this.
const MIN_NUMERIC_DATE: f64 = 2e4;
/// A volume's mean |ln(xₜ₊₁/xₜ)| exceeds this. A price's seldom does.
const MIN_VOLUME_CHANGE: f64 = 0.25;
/// Smaller integers may be the prices of a worked example.
const MIN_VOLUME: f64 = 2000.0;
/// In a wider table, some four assets would match the open, high, low and close by chance.
const MAX_QUOTE_COLUMNS: usize = 12;

pub(super) fn check_assets(
    assets: &[ParsedHeader],
    rows: &[Row],
    content: Content,
    has_dates: bool,
    file: &str,
) -> Result<()> {
    if let Content::Returns(_) = content {
        assets.iter().try_for_each(|asset| check_return_name(&asset.name, file))?;
    }
    if assets.len() < 2 {
        return Ok(());
    }
    ensure!(
        !assets.iter().all(|asset| dates::is_date(&asset.name) && dates::has_year(&asset.name)),
        "{file}: the columns are dates, such as {}: transpose the table",
        quote_text(&assets[0].name)
    );
    let has_bare_price = assets.iter().any(|asset| asset.bare_field().is_some_and(Field::is_price));
    let are_prices = content == Content::Prices || has_bare_price;
    if are_prices && assets.len() <= MAX_QUOTE_COLUMNS {
        check_quotes(assets, rows, file)?;
    }
    for asset in assets {
        let is_volume_name =
            asset.field == Some(Field::Volume) && asset.name.to_lowercase().contains("volume");
        // Testing one cell first keeps the other columns from being parsed twice.
        let may_be_integers = asset.field.is_none()
            && rows[0].parse_real(asset.column).is_ok_and(|x| x.fract() == 0.0);
        let values = if may_be_integers { parse_numbers(rows, asset.column) } else { Vec::new() };
        let are_integers = values.len() > 1 && are_integers(&values);
        let (name, number) = (quote_text(&asset.name), asset.column + 1);
        let role = if has_dates { "ignore" } else { "date" };
        ensure!(
            !(are_integers && may_be_dates(&values, asset.column, has_dates)),
            "{file}: {name} may hold dates or row numbers: if so, add {OPT_COLUMN} {role}={number}; \
             otherwise select each asset with {OPT_COLUMN} asset=NAME"
        );
        ensure!(
            !(is_volume_name
                || are_integers && are_prices && may_be_volume(&values, has_bare_price)),
            "{file}: {name} may be a volume: if so, add {OPT_COLUMN} ignore={number}; \
             otherwise select each asset with {OPT_COLUMN} asset=NAME"
        );
    }
    Ok(())
}

/// Logarithmic returns and basis points would be misread as simple returns.
fn check_return_name(name: &str, file: &str) -> Result<()> {
    // In capitals these words are tickers.
    let words =
        name.split(|c: char| !c.is_alphabetic()).filter(|&word| word != word.to_uppercase());
    for word in words {
        let unit = match word.to_lowercase().as_str() {
            "log" | "logret" | "ln" => "logarithms",
            "bp" | "bps" | "basis" => "basis points",
            _ => continue,
        };
        bail!("{file}: {} is in {unit}: save simple returns or prices", quote_text(name));
    }
    Ok(())
}

fn may_be_dates(integers: &[f64], column: usize, has_dates: bool) -> bool {
    let min = integers.iter().copied().fold(f64::INFINITY, f64::min);
    let is_period_number = column == 0 && integers.len() > 4 || (1800.0..2100.0).contains(&min);
    let is_counter = integers.is_sorted_by(|a, b| (b - a).abs() == 1.0)
        && (integers.len() > 2 && min <= 1.0 || !has_dates && is_period_number);
    // Beside a column of dates, only `20240131` and Unix times are large enough to be suspect.
    (integers.is_sorted_by(|a, b| a < b) || integers.is_sorted_by(|a, b| a > b))
        && (is_counter || min >= if has_dates { 1e7 } else { MIN_NUMERIC_DATE })
}

fn may_be_volume(integers: &[f64], has_bare_price: bool) -> bool {
    let changes =
        || integers.windows(2).map(|pair| (pair[1] / pair[0]).ln().abs()).filter(|x| x.is_finite());
    changes().sum::<f64>() > MIN_VOLUME_CHANGE * changes().count() as f64
        && (has_bare_price || integers.iter().any(|&value| value > MIN_VOLUME))
}

/// Rejects four adjacent columns of which the inner two always enclose the outer two, which cross.
fn check_quotes(assets: &[ParsedHeader], rows: &[Row], file: &str) -> Result<()> {
    for four in assets.array_windows::<4>() {
        let parse = |row: &Row| {
            four.each_ref().map(|asset| row.parse_real(asset.column).unwrap_or(f64::NAN))
        };
        let quotes = rows.iter().map(parse).filter(|values| !values.iter().any(|x| x.is_nan()));
        let encloses =
            |[open, high, low, close]: [f64; 4]| low <= open.min(close) && open.max(close) <= high;
        ensure!(
            !(quotes.clone().all(encloses)
                && quotes.clone().any(|x| x[0] < x[3])
                && quotes.clone().any(|x| x[0] > x[3])),
            "{file}: {} may be the open, high, low and close of one asset: select the close with \
             {OPT_COLUMN} price=NAME, or each asset with {OPT_COLUMN} asset=NAME",
            format_list(four.iter().map(|asset| quote_text(&asset.name)))
        );
    }
    Ok(())
}
