//! Matches column names, and extracts their units.

use super::units::{Dimension, Unit};

/// The full-width brackets come from Chinese and Japanese keyboards.
const BRACKETS: [(char, char); 4] = [('(', ')'), ('[', ']'), ('（', '）'), ('［', '］')];
/// After these words, `/ s` is a time unit, as in `t / s`. After other words, it makes a rate.
const TIME_NAMES: &[&str] = &[
    "t", "time", "livetime", "realtime", "duration", "exposure", "delay", "window", "zeit", "tau",
];
/// Bounds the work for a long name.
const MAX_UNIT_POSITIONS: usize = 8;

/// Splits a name into the quantity and its unit, if it has one.
///
/// Trailing brackets contain a unit, known or not, unless they identify a detector, as `(A)` does.
/// Without brackets, the unit must be known: `time_ms`, `E / keV`, `counts/s`, `angle in deg`.
pub fn split_unit(name: &str) -> (&str, Option<&str>) {
    let name = name.trim();
    match split_brackets(name) {
        Some((stem, bracketed)) if is_detector_tag(bracketed) => {
            let unit = split_brackets(stem).map(|(_, unit)| unit);
            return (name, unit.filter(|unit| !is_detector_tag(unit)));
        }
        Some((stem, unit)) => return (stem, Some(unit)),
        None => {}
    }
    let is_unit = |text: &str| {
        let is_physical =
            |unit: Unit| !matches!(unit.dimension, Dimension::Count | Dimension::Arbitrary);
        // A single letter other than `s` names a port or a polarisation.
        let is_letter = text.len() == 1 && !matches!(text, "s" | "%");
        !is_letter && Unit::parse(text).is_some_and(is_physical)
    };
    let positions = name.match_indices([' ', '_', '/', ',', '°', '%']).map(|(index, _)| index);
    // The longest unit is tried first, so that `counts/s` is a rate and not a time.
    for index in positions.filter(|&index| index > 0).take(MAX_UNIT_POSITIONS) {
        let (stem, rest) = (name[..index].trim_end_matches([' ', ',']), name[index..].trim_start());
        let is_time = matches_exactly(stem.rsplit([' ', '_']).next().unwrap_or(stem), TIME_NAMES);
        let is_rate = rest.starts_with('/') && !is_time && is_unit(rest);
        let unit = if is_rate { rest } else { rest.trim_start_matches([' ', '_', '/', ',']) };
        if is_unit(unit) {
            return (stem, Some(unit));
        }
    }
    (name, None)
}

/// Splits `name` into the text before its trailing brackets and the text inside them.
fn split_brackets(name: &str) -> Option<(&str, &str)> {
    let &(open, close) = BRACKETS.iter().find(|&&(_, close)| name.ends_with(close))?;
    // Brackets may be nested, as in `dark (s^(-1))`.
    let mut depth = 0;
    let start = name.rfind(|c: char| {
        depth += i32::from(c == close) - i32::from(c == open);
        depth == 0
    })?;
    let bracketed = &name[start + open.len_utf8()..name.len() - close.len_utf8()];
    Some((name[..start].trim_end(), bracketed.trim()))
}

/// Matches `A`, `AB`, `2` and `1&2`.
fn is_detector_tag(text: &str) -> bool {
    text.len() <= 3 && text.chars().all(|c| matches!(c, 'A'..='D' | '0'..='9' | '&' | '+' | ','))
}

pub(super) fn strip_brackets(cell: &str) -> &str {
    split_brackets(cell).filter(|(stem, _)| stem.is_empty()).map_or(cell, |(_, inside)| inside)
}

/// Whether `name` is in `synonyms`, ignoring case, spaces, punctuation and a unit.
pub fn matches_synonym(name: &str, synonyms: &[&str]) -> bool {
    let stem = split_unit(name).0;
    let untagged = stem.strip_suffix([')', ']']).and_then(|_| stem.split(['(', '[']).next());
    [name, stem].into_iter().chain(untagged).any(|name| matches_exactly(name, synonyms))
}

/// As [`matches_synonym`], but a unit counts as part of the name.
pub(super) fn matches_exactly(name: &str, synonyms: &[&str]) -> bool {
    normalize(name).next().is_some()
        && synonyms.iter().any(|synonym| normalize(synonym).eq(normalize(name)))
}

fn normalize(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}
