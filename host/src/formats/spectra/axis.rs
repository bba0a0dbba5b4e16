//! The channel numbers and the calibration of a table's rows.

use super::metadata;
use crate::error::{Result, message};
use crate::model::spectra::{AxisScale, Convention, Quantity, Spectrum};
use crate::table::{ColumnChoices, Dimension, Roles, Table, Unit};

/// The column roles in the tables of one unmixing.
const ROLES: &[&str] =
    &["counts", "rate", "component", "channel", "energy", "time", "wavelength", "axis"];
#[rustfmt::skip]
const CHANNEL_NAMES: &[&str] = &[
    "channels", "chan", "chn", "ch", "channel no", "channel number", "ch no", "bin", "bins", "index",
    "adc", "adc channel", "pixel", "kanal", "canal", "canale", "канал",
];
#[rustfmt::skip]
const OTHER_AXIS_NAMES: &[&str] = &[
    "wavenumber", "raman shift", "frequency", "mass", "m/z", "angle", "2theta", "position",
    "pulse height", "wellenzahl", "frequenz",
];
/// In a shorter table, a column of data is often monotonic by chance.
pub(super) const MIN_AXIS_ROWS: usize = 5;

/// A quantity that is converted to one unit, so that files in different units can be paired.
pub(super) struct PhysicalAxis {
    role: &'static str,
    names: &'static [&'static str],
    pub quantity: Quantity,
    pub dimension: Dimension,
    /// From the base unit of `dimension` to the unit of `quantity`.
    pub factor: f64,
}

pub(super) const PHYSICAL_AXES: [PhysicalAxis; 3] = [
    PhysicalAxis {
        role: "energy",
        names: &["energies", "energie", "énergie", "energia", "energía", "энергия"],
        quantity: Quantity::Energy,
        dimension: Dimension::Energy,
        factor: 1.0,
    },
    PhysicalAxis {
        role: "time",
        names: &["delay", "zeit", "temps", "tiempo", "tempo", "время"],
        quantity: Quantity::Time,
        dimension: Dimension::Time,
        factor: 1e9,
    },
    PhysicalAxis {
        role: "wavelength",
        names: &["wavelengths", "lambda", "λ", "wl", "wellenlänge", "longueur d'onde"],
        quantity: Quantity::Wavelength,
        dimension: Dimension::Length,
        factor: 1.0,
    },
];

/// Removes the totals rows, and applies those of the user's `choices` that match this table.
pub(super) fn assign_roles(table: &mut Table, choices: &ColumnChoices) -> Result<Roles> {
    table.remove_summary_rows()?;
    table.assign_roles(&choices.filter_for_table(table.columns()), ROLES)
}

/// The axis of a table, in row order.
#[derive(Default)]
pub(super) struct Axis {
    /// The lowest channel number, if the rows are numbered.
    first_channel: Option<usize>,
    is_descending: bool,
    edges: Option<Vec<f64>>,
    scale: AxisScale,
}

impl Axis {
    /// Reads and assigns every column whose name or unit makes it an axis.
    pub fn from_table(table: &Table, roles: &mut Roles) -> Result<Self> {
        let mut axis = Self::default();
        for physical in &PHYSICAL_AXES {
            let named = roles.find(physical.role, physical.names)?;
            let column = named.or_else(|| find_by_unit(table, roles, physical.dimension));
            if let Some(column) = column.filter(|&column| !is_blank(table, column)) {
                roles.assign(column, physical.role);
                axis.read_physical(table, roles, column, physical)?;
            }
        }
        for (role, names) in [("channel", CHANNEL_NAMES), ("axis", OTHER_AXIS_NAMES)] {
            if let Some(column) = roles.find(role, names)? {
                axis.read_unitless(table, column, role == "channel")?;
            }
        }
        // pandas leaves its index column unnamed.
        let has_index = table.columns().names().is_some_and(|names| names[0].is_empty());
        if has_index && roles.unassigned_columns().next() == Some(0) {
            roles.assign(0, "axis");
            if axis.is_absent() {
                axis.read_unnamed(table, 0)?;
            }
        }
        Ok(axis)
    }

    pub fn is_absent(&self) -> bool {
        self.first_channel.is_none() && self.edges.is_none()
    }

    /// Reads a column that is the axis only by its position. It must ascend, because a descending
    /// one could be the counts of a decay.
    pub fn read_unnamed(&mut self, table: &Table, column: usize) -> Result<()> {
        let values = parse_column(table, column)?;
        if let Some(index) = values.windows(2).position(|pair| pair[0] >= pair[1]) {
            let cause = message!(
                "an unnamed axis must increase from row to row; assign the columns with \
                 {OPT_COLUMN} counts=NAME and {OPT_COLUMN} channel=NAME"
            );
            return Err(table.row(index + 1).cell_error(column, cause));
        }
        self.read_unitless(table, column, false)
    }

    /// Returns the spectrum of `counts`, which are in row order, with ascending channel numbers.
    /// The second value holds the calibration lines that could not be parsed.
    pub fn into_spectrum(self, table: &Table, counts: Vec<f64>) -> (Spectrum, Option<String>) {
        let mut spectrum = Spectrum {
            source: table.columns().file().into(),
            counts,
            first_channel: self.first_channel.unwrap_or(0),
            is_numbered: self.first_channel.is_some(),
            is_reversed: self.is_descending,
            edges: self.edges,
            scale: self.scale,
            ..Spectrum::default()
        };
        if spectrum.is_reversed {
            spectrum.reverse();
        }
        if spectrum.edges.is_some() && spectrum.scale.quantity != Quantity::Other {
            return (spectrum, None);
        }
        let (width, unparsed_lines) = metadata::read_calibration(table);
        if let Some((quantity, width)) = width {
            // Channels are numbered from 0 or from 1.
            let origin = f64::from(spectrum.first_channel == 1);
            let positions = spectrum.edges.take().filter(|_| !spectrum.is_numbered);
            spectrum.scale =
                AxisScale { quantity, lacks_unit: false, convention: Convention::WidthOnly };
            match positions {
                Some(edges) => {
                    spectrum.edges = Some(edges.iter().map(|edge| edge * width).collect())
                }
                None => spectrum.calibrate(|channel| (channel - origin) * width),
            }
        }
        (spectrum, unparsed_lines)
    }

    fn read_physical(
        &mut self,
        table: &Table,
        roles: &mut Roles,
        column: usize,
        physical: &PhysicalAxis,
    ) -> Result<()> {
        let unit = roles.unit(column, &[physical.dimension, Dimension::Count])?;
        let unit = unit.or_else(|| Unit::parse(&table.columns().name(column)));
        if unit.is_some_and(|unit| unit.dimension == Dimension::Count) {
            return self.read_unitless(table, column, true);
        }
        let mut values = parse_monotonic_column(table, column)?;
        if self.edges.is_some() {
            return Ok(());
        }
        self.set_positions(physical.quantity, unit.is_none(), &values);
        let upper_edges = roles
            .unassigned_columns()
            .find_map(|other| Some((other, match_upper_edges(table, other, &values)?)));
        if let Some((other, last_edge)) = upper_edges {
            roles.assign(other, "upper edge");
            values.push(last_edge);
            self.edges = Some(values);
        }
        let factor = unit.map_or(1.0, |unit| unit.scale * physical.factor);
        self.edges.iter_mut().flatten().for_each(|edge| *edge *= factor);
        Ok(())
    }

    /// Consecutive integers are channel numbers. Other values are positions on an unknown scale.
    fn read_unitless(&mut self, table: &Table, column: usize, is_channel: bool) -> Result<()> {
        let values = parse_monotonic_column(table, column)?;
        let (first, last) = (values[0], values[values.len() - 1]);
        let step = if first > last { -1.0 } else { 1.0 };
        let is_consecutive = || values.windows(2).map(|pair| pair[1] - pair[0] == step);
        let are_channels = (is_channel || step > 0.0)
            && values.iter().all(|x| x.fract() == 0.0 && (0.0..1e9).contains(x))
            && 2 * is_consecutive().filter(|&is| is).count() >= values.len() - 1;
        if are_channels && self.first_channel.is_none() {
            if let Some(index) = is_consecutive().position(|is| !is) {
                let cause = format!("channel {} is missing", values[index] + step);
                return Err(table.row(index + 1).cell_error(column, cause));
            }
            (self.first_channel, self.is_descending) =
                (Some(first.min(last) as usize), first > last);
        }
        // Under an unknown name, 400, 401, … may also be wavelengths.
        if self.edges.is_none() && (!are_channels || !is_channel && first.min(last) > 1.0) {
            self.set_positions(Quantity::Other, true, &values);
        }
        Ok(())
    }

    fn set_positions(&mut self, quantity: Quantity, lacks_unit: bool, positions: &[f64]) {
        self.edges = compute_edges(quantity, positions);
        self.scale = AxisScale { quantity, lacks_unit, convention: Convention::Unstated };
    }
}

/// Returns the last value of `column`, if each of its other values is the next lower edge.
fn match_upper_edges(table: &Table, column: usize, lower_edges: &[f64]) -> Option<f64> {
    let [first, second, .., last] = *lower_edges else { return None };
    let mut values = table.rows().map(|row| row.parse_real(column).ok());
    let matches = lower_edges[1..].iter().all(|&edge| values.next() == Some(Some(edge)));
    values.next()?.filter(|&last_edge| matches && first < second && last_edge > last)
}

/// Returns the boundaries of two or more channels. A time is the start of its channel, as in the
/// exports of photon-timing programs. Any other position is the centre.
pub(super) fn compute_edges(quantity: Quantity, positions: &[f64]) -> Option<Vec<f64>> {
    let ([first, second], [previous, last]) = (positions.first_chunk()?, positions.last_chunk()?);
    let (before, after) = (2.0 * first - second, 2.0 * last - previous);
    let extended = [&[before], positions, &[after]].concat();
    Some(match quantity {
        Quantity::Time if first < second => extended[1..].to_vec(),
        Quantity::Time => extended[..=positions.len()].to_vec(),
        _ => extended.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect(),
    })
}

/// True if `values` have a constant non-zero step, within 0.1%.
pub(super) fn is_evenly_spaced(values: &[f64]) -> bool {
    let [first, second, ..] = *values else { return false };
    let step = second - first;
    values.windows(2).all(|pair| (pair[1] - pair[0] - step).abs() < 1e-3 * step.abs())
}

/// Finds a monotonic column such as `E (keV)` or `nm`. A component such as `tau 2 (ns)` has a digit
/// in its name, or is a decay.
fn find_by_unit(table: &Table, roles: &Roles, dimension: Dimension) -> Option<usize> {
    roles.unassigned_columns().find(|&column| {
        let name = table.columns().name(column);
        let unit = Unit::parse(roles.unit_text(column).unwrap_or(&name));
        let is_axis = |values: Vec<f64>| {
            values.is_sorted() || dimension != Dimension::Time || is_evenly_spaced(&values)
        };
        unit.is_some_and(|unit| unit.dimension == dimension)
            && name.chars().count() > 1
            && (column == 0 || !name.contains(|c: char| c.is_ascii_digit()))
            && parse_monotonic_column(table, column).is_ok_and(is_axis)
    })
}

/// An uncalibrated spectrometer leaves its energy column empty, or fills it with zeros.
fn is_blank(table: &Table, column: usize) -> bool {
    table
        .rows()
        .all(|row| row.text(column).is_empty() || row.parse_real(column).is_ok_and(|x| x == 0.0))
}

pub(super) fn parse_column(table: &Table, column: usize) -> Result<Vec<f64>> {
    table.rows().map(|row| row.parse_real(column)).collect()
}

fn parse_monotonic_column(table: &Table, column: usize) -> Result<Vec<f64>> {
    let values = parse_column(table, column)?;
    let sign = if values.first() > values.last() { -1.0 } else { 1.0 };
    if let Some(index) = values.windows(2).position(|pair| sign * (pair[1] - pair[0]) <= 0.0) {
        let cause = message!(
            "an axis must be strictly monotonic; sort the rows, or assign another role with \
             {OPT_COLUMN}"
        );
        return Err(table.row(index + 1).cell_error(column, cause));
    }
    Ok(values)
}
