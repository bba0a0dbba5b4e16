//! Lines, numbers and durations in the vendors' text formats.

use jiff::{Span, SpanTotal};

use crate::error::{Context, Result, bail};
use crate::table::limits::{self, MAX_CHANNELS};
use crate::table::{Dimension, Unit, quote_text};

/// The non-empty lines, trimmed, each with its line number.
pub(super) fn split_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}

/// No vendor format groups digits, so a comma is a decimal mark.
pub(super) fn parse_number(text: &str) -> Result<f64> {
    let text = text.trim();
    let value = text.parse().or_else(|_| text.replace(',', ".").parse()).ok();
    value
        .filter(|value: &f64| value.is_finite())
        .with_context(|| format!("{} is not a number", quote_text(text)))
}

/// Parses the whitespace-separated numbers in numbered `lines`.
pub(super) fn parse_lines<'a>(
    lines: impl IntoIterator<Item = (usize, &'a str)>,
) -> Result<Vec<f64>> {
    let mut numbers = Vec::new();
    for (line_number, line) in lines {
        append_numbers(line.split_whitespace(), &mut numbers)
            .with_context(|| format!("line {line_number}"))?;
    }
    Ok(numbers)
}

/// Parses a list of numbers with the separators of [`split_list`].
pub(super) fn parse_list(list: &str) -> Result<Vec<f64>> {
    let mut numbers = Vec::new();
    append_numbers(split_list(list), &mut numbers)?;
    Ok(numbers)
}

/// Splits at whitespace and at commas. The commas are decimal marks instead if whitespace separates
/// several words and each is one number, as in `0,5 2,25`.
pub(super) fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let is_one_number =
        |word: &str| word.trim_matches(',') == word && word.matches(['.', ',']).nth(1).is_none();
    let has_decimal_commas =
        list.split_whitespace().nth(1).is_some() && list.split_whitespace().all(is_one_number);
    list.split(move |c: char| c.is_whitespace() || c == ',' && !has_decimal_commas)
        .filter(|word| !word.is_empty())
}

/// The limit allows for two header values before the channels.
fn append_numbers<'a>(words: impl Iterator<Item = &'a str>, numbers: &mut Vec<f64>) -> Result<()> {
    for word in words {
        numbers.push(parse_number(word)?);
        limits::check_count(numbers.len().saturating_sub(2), MAX_CHANNELS, "channels")?;
    }
    Ok(())
}

/// Returns the factor from `unit` to keV. The vendor formats default to keV.
pub(super) fn parse_energy_unit(unit: &str) -> Result<f64> {
    match Unit::parse(unit) {
        _ if unit.is_empty() => Ok(1.0),
        Some(Unit { dimension: Dimension::Energy, scale }) => Ok(scale),
        _ => bail!("{} is not a unit of energy", quote_text(unit)),
    }
}

/// Returns the seconds of a duration such as `PT1H5M30.2S`, `01:05:30` or `1h 5m`.
pub(super) fn parse_duration(text: &str) -> Option<f64> {
    // ISO 8601 allows any number of fraction digits, but `jiff` at most nine.
    let (whole, fraction) = text.split_at(text.find('.').map_or(text.len(), |index| index + 1));
    let digit_count = fraction.bytes().take_while(u8::is_ascii_digit).count();
    let text = [whole, &fraction[..digit_count.min(9)], &fraction[digit_count..]].concat();
    let span: Span = text.parse().ok()?;
    span.total(SpanTotal::from(jiff::Unit::Second).days_are_24_hours()).ok()
}
