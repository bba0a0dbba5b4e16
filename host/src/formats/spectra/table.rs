//! A spectrum as a table: a column of counts, and optionally an axis.

use super::axis::{self, Axis, MIN_AXIS_ROWS};
use super::{SpectrumFile, metadata};
use crate::error::{Message, Result, bail, ensure};
use crate::model::spectra::{Spectrum, ValueKind};
use crate::table::limits::{MAX_CHANNELS, TableLimits};
use crate::table::{ColumnChoices, Dimension, Roles, Table, Unit};

const COUNT_NAMES: &[&str] = &["count", "cts", "data", "photons", "impulse", "coups", "cuentas"];
const RATE_NAMES: &[&str] =
    &["rates", "count rate", "cps", "cpm", "zählrate", "taux", "taux de comptage", "tasa"];

impl SpectrumFile {
    pub const TABLE_LIMITS: TableLimits = TableLimits::rows(MAX_CHANNELS);

    pub fn from_table(mut table: Table, choices: &ColumnChoices) -> Result<Self> {
        let mut roles = axis::assign_roles(&mut table, choices)?;
        let times = metadata::read_times(&table, &mut roles)?;
        let (axis, column) = select_columns(&table, &mut roles)?;
        let (value_kind, factor) = read_value_unit(&roles, column)?;
        let counts = table.rows().map(|row| match value_kind {
            None => Ok(row.parse_count(column)? * factor),
            _ => Ok(row.parse_non_negative(column)? * factor),
        });
        let counts: Vec<_> = counts.collect::<Result<_>>()?;
        let (columns, file) = (table.columns(), table.columns().file());
        let is_single_column = columns.column_count() == 1;
        let is_axis = columns.is_named(0, &["channel", "energy", "time", "wavelength"])
            && counts.is_sorted_by(|a, b| a < b);
        ensure!(
            !(is_single_column && is_axis),
            "{file} has an axis, but no column named \"counts\""
        );

        let (spectrum, unparsed_calibration) = axis.into_spectrum(&table, counts);
        let (live_time, real_time) = (times.live_time, times.real_time);
        let spectrum = Spectrum { value_kind, live_time, real_time, ..spectrum };
        let notes = [Some(roles.describe_columns()), roles.describe_unused_columns()];
        Ok(Self {
            notes: notes
                .into_iter()
                .flatten()
                .filter(|_| !is_single_column)
                .map(Message::from)
                .collect(),
            warnings: columns.warnings(),
            unparsed_time: times.unparsed_line,
            unparsed_calibration,
            ..Self::new("table", spectrum.into_validated(file)?, 0)
        })
    }
}

/// Returns the axis and the column of counts.
fn select_columns(table: &Table, roles: &mut Roles) -> Result<(Axis, usize)> {
    // A single column of counts may be named after a detector channel.
    if table.columns().column_count() == 1 {
        return Ok((Axis::default(), 0));
    }
    let mut axis = Axis::from_table(table, roles)?;
    let mut named = roles.selected_columns("rate").first().copied();
    for (role, names) in [("counts", COUNT_NAMES), ("rate", RATE_NAMES)] {
        if named.is_none() {
            named = roles.find(role, names)?;
        }
    }
    // `component=N` refers to the response, but also matches column N of this table.
    let mut others: Vec<_> =
        roles.unassigned_columns().chain(roles.selected_columns("component")).collect();
    others.retain(|&column| !table.is_text_column(column));
    others.sort_unstable();
    let is_ascending = |column| {
        let values = axis::parse_column(table, column).unwrap_or_default();
        values.len() >= MIN_AXIS_ROWS && values.is_sorted_by(|a, b| a < b)
    };
    let (unnamed_axis, column) = match (named, others.as_slice()) {
        (Some(column), &[first, ..])
            if axis.is_absent() && first < column && is_ascending(first) =>
        {
            (Some(first), column)
        }
        (Some(column), _) | (None, &[column]) => (None, column),
        (None, &[first, second]) if axis.is_absent() => (Some(first), second),
        _ => bail!(
            "{}: no column is named \"counts\"; select one by name or number with \
             {OPT_COLUMN} counts=NAME",
            table.columns().file()
        ),
    };
    if let Some(first) = unnamed_axis {
        axis.read_unnamed(table, first)?;
        roles.assign(first, "axis");
    }
    roles.assign(column, "counts");
    Ok((axis, column))
}

/// Returns the kind of values that the name and unit of `column` state, and the factor to counts or
/// to counts per second.
fn read_value_unit(roles: &Roles, column: usize) -> Result<(Option<ValueKind>, f64)> {
    use Dimension::{Arbitrary, Count, Fraction, Rate};
    let (columns, name) = (roles.columns(), roles.columns().name(column));
    let unit = roles.unit(column, &[Count, Rate, Arbitrary, Fraction])?;
    let unit = unit.or_else(|| Unit::parse(&name).filter(|unit| unit.dimension == Rate));
    let name = name.to_lowercase();
    let is_rate = roles.selected_columns("rate").contains(&column)
        || columns.is_named(column, RATE_NAMES)
        || name.split(|c: char| !c.is_alphabetic()).any(|word| word == "rate");
    Ok(match unit {
        Some(Unit { dimension: Rate, scale }) => (Some(ValueKind::Rates), scale),
        Some(Unit { dimension: Count, scale }) => (None, scale),
        Some(_) => (Some(ValueKind::Arbitrary), 1.0),
        None if is_rate => (Some(ValueKind::Rates), 1.0),
        None => (name.contains("norm").then_some(ValueKind::Arbitrary), 1.0),
    })
}
