//! Parses period labels and orders them.

use std::collections::HashMap;
use std::str::FromStr;

use jiff::civil::Date;
use jiff::fmt::strtime::BrokenDownTime;

use crate::error::{Error, Result, bail};

/// Formats of a date whose fields are joined by `-`. `%j` also matches a month, week or quarter.
#[rustfmt::skip]
const DATE_FORMATS: &[&str] = &[
    "%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%Y%m%d", "%d%m%Y", "%m%d%Y", "%Y-%m-%d-%H",
    "%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d", "%Y-%j", "%j-%Y", "%b-%Y", "%Y-%b",
    "%y-%m-%d", "%d-%m-%y", "%m-%d-%y", "%d-%b-%y", "%b-%d-%y", "%b-%y",
    "%d-%b", "%b-%d", "%d-%m", "%m-%d", "%b", "",
];
const TIME_FORMATS: &[&str] = &["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
/// Words that do not affect the order: ordinal suffixes, and the names of parts of a year.
#[rustfmt::skip]
const IGNORED_WORDS: &[&str] = &[
    "t", "st", "nd", "rd", "th", "of", "q", "quarter", "m", "month", "w", "week", "年", "月", "日",
];
/// The year of a date that has none. It is a leap year, so that 29 February is valid.
const DEFAULT_YEAR: i16 = 2000;
const NANOSECONDS_PER_DAY: i128 = 86_400_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RowOrder {
    OldestFirst,
    NewestFirst,
}

impl FromStr for RowOrder {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "oldest-first" => Ok(Self::OldestFirst),
            "newest-first" => Ok(Self::NewestFirst),
            _ => bail!("expected oldest-first or newest-first"),
        }
    }
}

/// True if `text` is a date, a month or a time of day, and not a number.
pub(super) fn is_date(text: &str) -> bool {
    !text.is_empty() && parse_number(text).is_none() && find_formats(text).next().is_some()
}

/// True if `text` is a date with a year.
pub(super) fn has_year(text: &str) -> bool {
    find_formats(text).any(|format| format.contains(['Y', 'y']))
}

/// True if `text` is a date such as `20240131`, between 1800 and 2100.
pub(super) fn is_compact_date(text: &str) -> bool {
    text.len() == 8
        && Date::strptime("%Y%m%d", text).is_ok_and(|date| (1800..=2100).contains(&date.year()))
}

/// Numbers the distinct `labels` in the order of their first appearance, and returns each one's index.
pub(super) fn index_by_appearance<'a>(labels: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let mut indices = HashMap::new();
    let index = |label| {
        let next = indices.len();
        *indices.entry(label).or_insert(next)
    };
    labels.map(index).collect()
}

/// Returns the chronological index of each label, or `None` if the order is ambiguous. `series` has
/// the asset of each row.
///
/// Dates with a four-digit year and one possible order are sorted. Other labels must be monotonic
/// within each series, in the same direction under every format that makes them so.
pub(super) fn index_by_date(labels: &[String], series: &[usize]) -> Option<Vec<usize>> {
    let parsed: Option<Vec<_>> = labels.iter().map(|label| Label::parse(label)).collect();
    let parsed =
        parsed.filter(|all| all.iter().all(|label| label.zone == all[0].zone)).unwrap_or_default();
    let interpret = |format: &&'static str| {
        let keys =
            parsed.iter().map(|label| label.compute_key(format)).collect::<Option<Vec<_>>>()?;
        (!keys.is_empty()).then(|| (compute_ranks(&keys), format.contains('Y')))
    };
    let mut candidates: Vec<_> = DATE_FORMATS.iter().filter_map(interpret).collect();
    let has_full_years = !candidates.is_empty() && candidates.iter().all(|&(_, is_full)| is_full);
    // Unix times, spreadsheet day numbers and counters such as `day 7` are ordered as numbers.
    let prefix = &labels[0][..labels[0].find(|c: char| !c.is_alphabetic()).unwrap_or(0)];
    let to_key = |label: &String| Some((parse_number(label.strip_prefix(prefix)?)? * 1e9) as i128);
    let numbers = labels.iter().map(to_key).collect::<Option<Vec<_>>>();
    candidates.extend(numbers.map(|keys| (compute_ranks(&keys), false)));

    let mut candidates: Vec<_> = candidates.into_iter().map(|(ranks, _)| ranks).collect();
    candidates.dedup();
    if has_full_years && candidates.len() == 1 {
        return candidates.pop();
    }
    candidates.retain(|ranks| find_directions(ranks, series) != [true; 2]);
    let directions = find_directions(candidates.first()?, series);
    // Two descending labels such as `Dec 31` and `Jan 2` may span the end of a year.
    let may_wrap = directions[1] && !has_full_years && candidates[0].iter().all(|&rank| rank < 2);
    let agree = candidates.iter().all(|ranks| find_directions(ranks, series) == directions);
    candidates.into_iter().next().filter(|_| agree && !may_wrap)
}

/// Returns the index of each key among the sorted distinct keys.
fn compute_ranks(keys: &[i128]) -> Vec<usize> {
    let mut sorted = keys.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    keys.iter().map(|key| sorted.partition_point(|other| other < key)).collect()
}

/// Returns whether any series has an ascending step, and whether any has a descending one.
fn find_directions(ranks: &[usize], series: &[usize]) -> [bool; 2] {
    let (mut previous_ranks, mut directions) = (HashMap::new(), [false; 2]);
    for (rank, asset) in ranks.iter().zip(series) {
        if let Some(previous) = previous_ranks.insert(asset, rank).filter(|&it| it != rank) {
            directions[usize::from(rank < previous)] = true;
        }
    }
    directions
}

fn parse_number(text: &str) -> Option<f64> {
    text.trim().replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

fn find_formats(text: &str) -> impl Iterator<Item = &'static &'static str> {
    let label = Label::parse(text);
    DATE_FORMATS
        .iter()
        .filter(move |format| label.as_ref().is_some_and(|it| it.compute_key(format).is_some()))
}

/// A period label whose time of day is parsed, and whose date format is not yet known.
struct Label {
    /// The date's fields, joined by `-`, with month names abbreviated.
    date: String,
    /// The time of day in nanoseconds, in UTC if an offset is stated.
    time: i128,
    /// The text after the time, unless it is an offset. Times with different zones are not ordered.
    zone: Option<String>,
}

impl Label {
    fn parse(text: &str) -> Option<Self> {
        let Some(colon) = text.find(':') else {
            let date = normalise_date(text);
            return (!date.is_empty()).then(|| Self { date, time: 0, zone: Some(String::new()) });
        };
        let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
        let clock = &text[date.len()..];
        let (fields, length) = TIME_FORMATS
            .iter()
            .find_map(|format| BrokenDownTime::parse_prefix(format, clock).ok())?;
        let time = fields.to_time().ok()?.duration_since(jiff::civil::Time::midnight()).as_nanos();
        let zone = clock.get(length..)?.trim();
        let offset = parse_offset(zone);
        Some(Self {
            date: normalise_date(date),
            time: time - 1_000_000_000 * i128::from(offset.unwrap_or(0)),
            zone: offset.is_none().then(|| zone.into()),
        })
    }

    /// Returns the nanoseconds since the start of the year 0, if the date has this `format`.
    fn compute_key(&self, format: &str) -> Option<i128> {
        let fields = BrokenDownTime::parse(format, &self.date).ok()?;
        let year = Some(fields.year().unwrap_or(DEFAULT_YEAR)).filter(|&year| year >= 1000)?;
        let date = Date::new(year, fields.month().unwrap_or(1), fields.day().unwrap_or(1)).ok()?;
        let hours = 24 * i128::from(fields.day_of_year().unwrap_or(0))
            + i128::from(fields.hour().unwrap_or(0));
        Some(
            date.duration_since(Date::ZERO).as_nanos()
                + hours * NANOSECONDS_PER_DAY / 24
                + self.time,
        )
    }
}

/// Returns the seconds of `Z`, `UTC`, `+01:00`, `-0500`, `GMT+01` and so on.
fn parse_offset(zone: &str) -> Option<i32> {
    let offset = ["Z", "UTC", "GMT"].iter().find_map(|name| zone.strip_prefix(name));
    if offset == Some("") {
        return Some(0);
    }
    let parse = |format| BrokenDownTime::parse(format, offset.unwrap_or(zone)).ok()?.offset();
    ["%:::z", "%z"].into_iter().find_map(parse).map(|offset| offset.seconds())
}

/// Converts `Tuesday, January 2nd 2024` to `jan-2-2024`.
fn normalise_date(text: &str) -> String {
    let characters: Vec<_> = text.to_lowercase().chars().collect();
    let class = |c: &char| (c.is_ascii_digit(), c.is_alphabetic());
    let words = characters
        .chunk_by(|a, b| class(a) == class(b))
        .filter(|word| !word.iter().all(|&c| c.is_whitespace() || "-/.,_'".contains(c)));
    let normalise = |word: &[char]| {
        let word = String::from_iter(word);
        let matches = |format| {
            !word.starts_with(|c: char| c.is_ascii_digit())
                && BrokenDownTime::parse(format, &word).is_ok()
        };
        match () {
            _ if IGNORED_WORDS.contains(&&*word) || matches("%a") || matches("%A") => None,
            _ if matches("%B") || word == "sept" => Some(word[..3].to_owned()),
            _ => Some(word),
        }
    };
    words.filter_map(normalise).collect::<Vec<_>>().join("-")
}
