//! The columns that give each row's counts, counting time, gain and background.

use lbsda_core::quantum::accidentals;

use super::indexed::{assign_indexed, split_words};
use super::unassigned::check_unassigned;
use crate::error::{Message, Result, bail, ensure, message};
use crate::formats::tomography::{Apparatus, NANOSECOND, notes};
use crate::model::experiment::Outcome;
use crate::table::Dimension::{self, Arbitrary, Count, Fraction, Power, Rate, Time};
use crate::table::{Roles, Row, Table, Unit, quote_text};

// Synonyms match regardless of case, spaces and punctuation.
#[rustfmt::skip]
const COUNTS: &[&str] = &[
    "count", "coincidences", "coincidence", "coincidence counts", "coincidence count", "coinc",
    "coincs", "cc", "koinzidenzen",
];
pub const COUNT_RATES: &[&str] = &["rate", "count rate", "coincidence rate", "cps"];
#[rustfmt::skip]
pub const SECONDS: &[&str] = &[
    "seconds", "duration", "integration time", "integration", "int time", "exposure",
    "exposure time", "acquisition time", "acq time", "counting time", "count time",
    "measurement time", "measuring time", "dwell time", "live time", "messzeit",
];
#[rustfmt::skip]
const BACKGROUNDS: [(&str, &[&str]); 3] = [
    ("background", &["background counts", "background rate", "bg", "bkg"]),
    ("accidentals", &[
        "accidental", "accidental counts", "accidental coincidences", "accidental rate",
        "accidentals rate",
    ]),
    ("dark", &["darks", "dark counts", "dark count", "dark rate", "dark count rate"]),
];
const GAINS: [(&str, &[&str], &[Dimension]); 2] = [
    ("efficiency", &[], &[Fraction, Arbitrary]),
    ("intensity", &["power", "pump power"], &[Power, Rate, Fraction, Arbitrary]),
];

/// A column of events, or of events per second.
#[derive(Clone, Copy)]
struct EventColumn {
    column: usize,
    scale: f64,
    is_rate: bool,
}

impl EventColumn {
    fn new(roles: &Roles, column: usize) -> Result<Self> {
        let words = split_words(&roles.columns().name(column));
        let is_rate = words.iter().any(|word| ["rate", "rates", "cps"].contains(&word.as_str()));
        Ok(match roles.unit(column, &[Count, Rate])? {
            Some(Unit { dimension, scale }) => Self { column, scale, is_rate: dimension == Rate },
            None => Self { column, scale: 1.0, is_rate },
        })
    }

    fn read_events(self, row: Row, seconds: f64) -> Result<f64> {
        Ok(row.parse_count(self.column)? * self.scale * if self.is_rate { seconds } else { 1.0 })
    }
}

enum CountingTime {
    Column { column: usize, seconds_per_unit: f64 },
    Seconds(f64),
    Unknown,
}

pub struct Conditions {
    /// `None` for a counter's table of settings, which has no counts yet.
    counts: Option<EventColumn>,
    time: CountingTime,
    /// Each gain's column and the scale of its unit.
    gains: Vec<(usize, f64)>,
    backgrounds: Vec<EventColumn>,
    /// Each photon's singles, if they give the accidentals.
    singles: Vec<EventColumn>,
    window_seconds: f64,
    /// Whether the background includes accidentals, from their own column or from the singles.
    pub has_accidentals: bool,
    pub notes: Vec<Message>,
}

/// Finds the column of counts, or else of their rate.
pub fn find_counts(roles: &mut Roles) -> Result<Option<usize>> {
    match roles.find("counts", COUNTS)? {
        None => roles.find("counts", COUNT_RATES),
        column => Ok(column),
    }
}

impl Conditions {
    pub fn find(
        table: &Table,
        roles: &mut Roles,
        counts: Option<usize>,
        photon_count: usize,
        apparatus: &Apparatus,
    ) -> Result<Self> {
        let mut notes = Vec::new();
        let mut conditions = Self {
            counts: counts.map(|column| EventColumn::new(roles, column)).transpose()?,
            time: find_counting_time(table, roles, apparatus, &mut notes)?,
            gains: Vec::new(),
            backgrounds: Vec::new(),
            singles: Vec::new(),
            window_seconds: apparatus.window.unwrap_or(0.0) * NANOSECOND,
            has_accidentals: false,
            notes,
        };
        if let Some(EventColumn { column, is_rate: false, scale: 1.0 }) = conditions.counts
            && table.rows().any(|row| row.parse_count(column).is_ok_and(|n| n.fract() != 0.0))
        {
            conditions.notes.push(notes::fractional_counts(column));
        }
        for (role, synonyms, dimensions) in GAINS {
            if let Some(column) = roles.find(role, synonyms)? {
                let unit =
                    roles.unit(column, dimensions)?.filter(|unit| unit.dimension == Fraction);
                conditions.gains.push((column, unit.map_or(1.0, |unit| unit.scale)));
            }
        }
        conditions.find_backgrounds(table, roles, apparatus)?;
        conditions.find_singles(roles, photon_count, apparatus)?;
        conditions.check_time(table, roles, apparatus)?;
        Ok(conditions)
    }

    fn find_backgrounds(
        &mut self,
        table: &Table,
        roles: &mut Roles,
        apparatus: &Apparatus,
    ) -> Result<()> {
        for (role, synonyms) in BACKGROUNDS {
            let Some(column) = roles.find(role, synonyms)? else { continue };
            let is_zero = |row: Row| row.parse_real(column).is_ok_and(|value| value == 0.0);
            ensure!(
                role == "accidentals" || apparatus.dark_rate.is_none() || table.rows().all(is_zero),
                "{}: {} and {OPT_DARK_RATE} would count the dark counts twice. Omit \
                 {OPT_DARK_RATE}, or give {OPT_COLUMN} ignore={2}; if the column excludes dark \
                 counts, give {OPT_COLUMN} accidentals={2}",
                table.columns().file(),
                table.columns().label(column),
                column + 1
            );
            self.backgrounds.push(EventColumn::new(roles, column)?);
            self.has_accidentals |= role == "accidentals";
            self.notes.push(message!(
                "The column of {role} is allowed for, as expected counts that are not from the state."
            ));
        }
        Ok(())
    }

    fn find_singles(
        &mut self,
        roles: &mut Roles,
        photon_count: usize,
        apparatus: &Apparatus,
    ) -> Result<()> {
        let columns = assign_indexed(roles, &["singles", "single"])?;
        let file = roles.columns().file();
        if self.has_accidentals && !columns.is_empty() {
            self.notes.push("The singles were not used.".into());
        } else {
            let windows = apparatus.window.as_slice();
            self.notes.extend(notes::accidentals(photon_count, !columns.is_empty(), windows, true));
        }
        if apparatus.window.is_none() || self.counts.is_none() {
            return Ok(());
        }
        ensure!(
            !self.has_accidentals,
            "{file} has a column of accidentals, which {OPT_WINDOW} would count twice: omit \
             {OPT_WINDOW}, or give {OPT_COLUMN} ignore=NAME"
        );
        ensure!(
            columns.len() == photon_count,
            "{file}: {OPT_WINDOW} needs a column for each photon's singles: singles1, singles2, \
             ...; {OPT_COLUMN} singles1=NAME says which they are"
        );
        if photon_count > 1 {
            self.singles =
                columns.iter().map(|&c| EventColumn::new(roles, c)).collect::<Result<_>>()?;
            self.has_accidentals = true;
        }
        Ok(())
    }

    /// Rejects unassigned columns that may matter, and rates without a counting time.
    fn check_time(&mut self, table: &Table, roles: &Roles, apparatus: &Apparatus) -> Result<()> {
        let is_unknown = matches!(self.time, CountingTime::Unknown);
        let mut event_columns = self.counts.iter().chain(&self.backgrounds).chain(&self.singles);
        // A table without counts needs no time for its rates.
        let rate = event_columns.find(|events| events.is_rate && self.counts.is_some());
        let has_rate_option = !self.singles.is_empty() || apparatus.dark_rate.is_some();
        let needs_time = is_unknown && (has_rate_option || rate.is_some());
        check_unassigned(table, roles, needs_time, true)?;
        if let Some(rate) = rate.filter(|_| is_unknown) {
            bail!(
                "{}: {} is a rate, but the counting time is unknown: give \
                 {OPT_INTEGRATION_TIME} SECONDS, or {OPT_COLUMN} seconds=NAME",
                table.columns().file(),
                table.columns().label(rate.column)
            );
        }
        self.notes.extend(needs_time.then(notes::default_time));
        Ok(())
    }

    /// Sets the counts, time, gain and background of `outcome`.
    pub fn read(&self, row: Row, outcome: &mut Outcome) -> Result<()> {
        let seconds = match self.time {
            CountingTime::Column { column, seconds_per_unit } => {
                row.parse_non_negative(column)? * seconds_per_unit
            }
            CountingTime::Seconds(seconds) => seconds,
            CountingTime::Unknown => 1.0,
        };
        let read_events = |column: &EventColumn| column.read_events(row, seconds);
        let read_gain = |&(column, scale): &(usize, f64)| {
            Ok(row.parse_non_negative(column)? * if row.is_percent(column) { 1.0 } else { scale })
        };
        outcome.seconds = seconds;
        outcome.counts = self.counts.as_ref().map_or(Ok(0.0), read_events)?;
        outcome.gain = self.gains.iter().map(read_gain).product::<Result<_>>()?;
        outcome.background = self.backgrounds.iter().map(read_events).sum::<Result<_>>()?;
        if !self.singles.is_empty() {
            let singles = self.singles.iter().map(read_events).collect::<Result<Vec<_>>>()?;
            outcome.background += accidentals(singles, self.window_seconds, seconds);
        }
        Ok(())
    }
}

/// Takes the time from a column, or else from the option, or else from a line above the header.
fn find_counting_time(
    table: &Table,
    roles: &mut Roles,
    apparatus: &Apparatus,
    notes: &mut Vec<Message>,
) -> Result<CountingTime> {
    let (columns, file) = (table.columns(), table.columns().file());
    let mut column = roles.find("seconds", SECONDS)?;
    let is_time = |&c: &usize| columns.is_named(c, &["time"]) && table.row(0).is_number(c);
    let time_column = roles.unassigned_columns().find(is_time);
    if let Some(time_column) = time_column.filter(|_| column.is_none()) {
        // `time` may name a duration or a timestamp. Three durations may ascend by chance.
        let times = table.rows().map(|row| row.parse_real(time_column).ok());
        if table.rows().len() > 3 && times.is_sorted_by(|a, b| a < b) {
            ensure!(
                apparatus.integration_time.is_some(),
                "{file}: {} rises from row to row, like a clock; give {OPT_COLUMN} seconds={1} if \
                 it is each row's counting time, or else {OPT_COLUMN} ignore={1}",
                columns.label(time_column),
                time_column + 1
            );
            roles.assign(time_column, "timestamp");
        } else {
            column = roles.find("seconds", &["time"])?;
        }
    }
    if let Some(column) = column {
        ensure!(
            apparatus.integration_time.is_none(),
            "{file}: {} contains the times: omit {OPT_INTEGRATION_TIME}, or give {OPT_COLUMN} ignore={}",
            columns.label(column),
            column + 1
        );
        let seconds_per_unit = roles.unit(column, &[Time])?.map_or(1.0, |unit| unit.scale);
        return Ok(CountingTime::Column { column, seconds_per_unit });
    }
    if let Some(seconds) = apparatus.integration_time {
        return Ok(CountingTime::Seconds(seconds));
    }
    for heading in columns.headings_above() {
        let find_time = || heading.find_value(&["time"]).filter(|stated| stated.unit.is_some());
        let Some(stated) = heading.find_value(SECONDS).or_else(find_time) else { continue };
        let unit = Unit::parse(stated.unit.as_deref().unwrap_or("s"));
        let seconds = stated.value.zip(unit.filter(|unit| unit.dimension == Time));
        let (line, seconds) = (heading.line, seconds.map(|(value, unit)| value * unit.scale));
        if let Some(seconds) = seconds.filter(|&seconds| seconds > 0.0 && seconds.is_finite()) {
            notes.push(message!("Each row was taken as {seconds} s long, from line {line}."));
            return Ok(CountingTime::Seconds(seconds));
        }
        ensure!(
            apparatus.window.is_none() && apparatus.dark_rate.is_none(),
            "{file}, line {line}: cannot parse the time in {}: give {OPT_INTEGRATION_TIME} SECONDS",
            quote_text(&heading.text())
        );
    }
    Ok(CountingTime::Unknown)
}
