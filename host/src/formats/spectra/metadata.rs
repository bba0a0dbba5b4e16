//! The measurement times and the calibration that a table states outside its data.

use super::axis::PHYSICAL_AXES;
use super::text::parse_duration;
use crate::error::Result;
use crate::model::spectra::Quantity;
use crate::table::{Dimension, Heading, Roles, StatedValue, Table, Unit, matches_synonym};

const LIVE_TIME_NAMES: &[&str] =
    &["live time", "live", "elapsed live time", "total live time", "lt"];
#[rustfmt::skip]
const REAL_TIME_NAMES: &[&str] = &[
    "real time", "real", "elapsed real time", "rt", "true time", "clock time", "elapsed time",
    "total time", "measurement time", "measuring time", "measure time", "meas time",
    "acquisition time", "acq time", "accumulation time", "collection time", "counting time",
    "count time", "integration time", "exposure time", "exposure", "run time", "duration",
    "total seconds",
];
const DEAD_TIME_NAMES: &[&str] = &["dead time", "dt"];
/// An unknown name that contains one of these may be a measurement time, and is reported.
#[rustfmt::skip]
const TIME_WORDS: &[&str] = &[
    "time", "zeit", "dauer", "tijd", "temps", "durée", "tiempo", "tempo", "czas", "время", "时间", "時間",
];
/// These rule out a measurement time, as in `start time`.
#[rustfmt::skip]
const OTHER_TIME_WORDS: &[&str] = &[
    "start", "stop", "end time", "stamp", "dead", "peak", "shap", "rise", "zone", "bin", "range", "uhr",
];
#[rustfmt::skip]
const CHANNEL_WIDTH_NAMES: &[&str] = &[
    "time calibration", "channel width", "bin width", "bin size", "time step", "time per channel",
    "time per bin", "energy per channel",
];
/// Lines with these names affect the calibration, but do not determine it.
#[rustfmt::skip]
const OTHER_CALIBRATION_NAMES: &[&str] = &[
    "calibration", "energy calibration", "calibration coefficients", "energy offset",
    "time resolution", "time range",
];

/// In seconds.
#[derive(Default)]
pub(super) struct StatedTimes {
    pub live_time: Option<f64>,
    pub real_time: Option<f64>,
    /// A line that may state a measurement time, but could not be parsed.
    pub unparsed_line: Option<String>,
}

/// Assigns the columns that hold a time, so it must run before the axis is read.
pub(super) fn read_times(table: &Table, roles: &mut Roles) -> Result<StatedTimes> {
    let mut times = StatedTimes {
        live_time: read_time_column(table, roles, "live time", LIVE_TIME_NAMES)?,
        real_time: read_time_column(table, roles, "real time", REAL_TIME_NAMES)?,
        unparsed_line: None,
    };
    let (mut unknown_line, mut dead_time) = (None, None);
    for entry in split_entries(table) {
        let time = match () {
            _ if entry.is_named(LIVE_TIME_NAMES) => &mut times.live_time,
            _ if entry.is_named(REAL_TIME_NAMES) => &mut times.real_time,
            _ => {
                dead_time = dead_time.or(entry
                    .convert(Dimension::Fraction)
                    .filter(|&fraction| fraction < 1.0 && entry.is_named(DEAD_TIME_NAMES)));
                unknown_line = unknown_line.or(entry.may_be_duration().then_some(entry.text));
                continue;
            }
        };
        match entry.parse_seconds() {
            Some(seconds) if time.is_none_or(|earlier| earlier == seconds) => *time = Some(seconds),
            // The value may be on the next line.
            None if entry.stated.is_none() => unknown_line = Some(entry.text),
            _ => times.unparsed_line = Some(entry.text),
        }
    }
    if times.live_time.or(times.real_time).is_none() {
        times.unparsed_line = times.unparsed_line.or(unknown_line);
    }
    let corrected = times.real_time.zip(dead_time).map(|(real, fraction)| real * (1.0 - fraction));
    Ok(StatedTimes { live_time: times.live_time.or(corrected), ..times })
}

/// Reads a column that has one time, in its first row or in every row.
fn read_time_column(
    table: &Table,
    roles: &mut Roles,
    role: &str,
    names: &[&str],
) -> Result<Option<f64>> {
    let first_row = table.row(0);
    let holds_time = |&column: &usize| {
        let is_constant = |text: &str| text.is_empty() || text == first_row.text(column);
        table.columns().is_named(column, names)
            && first_row.is_number(column)
            && table.rows().all(|row| is_constant(row.text(column)))
    };
    let Some(column) = roles.unassigned_columns().find(holds_time) else { return Ok(None) };
    roles.assign(column, role);
    let scale = roles.unit(column, &[Dimension::Time])?.map_or(1.0, |unit| unit.scale);
    Ok(Some(first_row.parse_non_negative(column)? * scale))
}

/// Returns the channel width that is stated above the header, as in `Time calibration: 0.05 ns/ch`,
/// and the calibration lines that could not be parsed.
pub(super) fn read_calibration(table: &Table) -> (Option<(Quantity, f64)>, Option<String>) {
    let (mut width, mut unparsed_lines) = (None, Vec::new());
    for entry in split_entries(table).filter(|entry| entry.stated.is_some()) {
        match entry.parse_channel_width() {
            Some(parsed) if width.is_none_or(|earlier| earlier == parsed) => width = Some(parsed),
            None if !entry.is_named(&[CHANNEL_WIDTH_NAMES, OTHER_CALIBRATION_NAMES].concat()) => {}
            _ => unparsed_lines.push(entry.text),
        }
    }
    (width, (!unparsed_lines.is_empty()).then(|| unparsed_lines.join("; ")))
}

/// One `name: value` pair above the header.
struct Entry {
    text: String,
    /// The text before the first digit.
    name: String,
    stated: Option<StatedValue>,
}

/// Splits a line such as `Live time: 100 s, Real time: 104 s` wherever a name follows a value.
fn split_entries(table: &Table) -> impl Iterator<Item = Entry> {
    table.columns().headings_above().iter().flat_map(|heading| {
        let (mut groups, mut has_value) = (Vec::<Vec<String>>::new(), true);
        let fields = heading.cells.iter().flat_map(|cell| cell.split([';', '\t']));
        for field in fields.flat_map(|field| field.split(", ")).map(str::trim) {
            let is_name = field.starts_with(char::is_alphabetic) && Unit::parse(field).is_none();
            match groups.last_mut() {
                Some(cells) if !(has_value && is_name) => cells.push(field.into()),
                _ => {
                    groups.push(vec![field.into()]);
                    has_value = false;
                }
            }
            has_value |= field.contains(|c: char| c.is_ascii_digit());
        }
        groups.into_iter().map(|cells| Entry::new(&Heading { line: heading.line, cells }))
    })
}

impl Entry {
    fn new(heading: &Heading) -> Self {
        let text = heading.text();
        let name = text.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
        let name = name.trim_end_matches([' ', ':', '=', ',']).to_owned();
        Self { stated: heading.find_value(&[&name]), name, text }
    }

    fn is_named(&self, names: &[&str]) -> bool {
        matches_synonym(&self.name, names)
    }

    fn unit_text(&self) -> Option<&str> {
        self.stated.as_ref()?.unit.as_deref()
    }

    /// Returns the value in the base unit of `dimension`, if its unit has that dimension.
    fn convert(&self, dimension: Dimension) -> Option<f64> {
        let unit = Unit::parse(self.unit_text()?).filter(|unit| unit.dimension == dimension)?;
        Some(self.stated.as_ref()?.value? * unit.scale)
    }

    /// A number without a unit is in seconds.
    fn parse_seconds(&self) -> Option<f64> {
        let number = match self.unit_text() {
            Some(_) => self.convert(Dimension::Time),
            None => self.stated.as_ref()?.value,
        };
        number.or_else(|| {
            parse_duration(self.text[self.name.len()..].trim_start_matches([' ', ':', '=']))
        })
    }

    /// True for a value of at least 1 s under an unknown name. Shorter times are settings of the
    /// electronics, and `Time: 12:30:00` is a time of day.
    fn may_be_duration(&self) -> bool {
        let name = self.name.to_lowercase();
        let contains = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let is_time_name = contains(TIME_WORDS) && !contains(OTHER_TIME_WORDS);
        let is_time_of_day = self.is_named(TIME_WORDS) && self.text.matches(':').count() > 1;
        (is_time_name || self.unit_text().is_some())
            && !is_time_of_day
            && self.parse_seconds().is_some_and(|seconds| seconds >= 1.0)
    }

    /// Accepts any name with a unit per channel, and a width's name with a plain unit.
    fn parse_channel_width(&self) -> Option<(Quantity, f64)> {
        let strip_per_channel = |text: &'_ str| {
            let (unit, divisor) = text.split_once('/').or_else(|| text.split_once(" per "))?;
            let is_channel =
                matches_synonym(divisor, &["ch", "chan", "chn", "channel", "bin", "pixel"]);
            Unit::parse(unit).filter(|_| is_channel)
        };
        let plain_unit = self.unit_text().filter(|_| self.is_named(CHANNEL_WIDTH_NAMES));
        let unit = strip_per_channel(self.unit_text().unwrap_or(&self.name))
            .or_else(|| Unit::parse(plain_unit?))?;
        let axis = PHYSICAL_AXES.iter().find(|axis| axis.dimension == unit.dimension)?;
        let width = self.stated.as_ref()?.value? * unit.scale * axis.factor;
        (width > 0.0 && width.is_finite()).then_some((axis.quantity, width))
    }
}
