//! Reads homodyne events one at a time.

use std::f64::consts::FRAC_1_SQRT_2;
use std::io::BufRead;

use crate::error::{Context, Message, Result, bail, ensure, message};
use crate::model::homodyne::Event;
use crate::table::{
    ColumnChoices, Dimension, Roles, Row, RowStream, Unit, matches_synonym, parse_complex,
    quote_text,
};

const PHASE: &[&str] = &["phases", "theta", "θ", "phi", "φ", "angle", "lo phase", "phase lo"];
const QUADRATURE: &[&str] = &["quadratures", "quad", "x", "x theta", "q", "value", "sample"];
/// In these units, the vacuum has variance 1.
const SHOT_NOISE_UNITS: &[&str] = &["snu", "shot noise units"];
/// No state of up to 63 photons extends this far, and amplitudes underflow soon beyond it.
const MAX_QUADRATURE: f64 = 20.0;
/// Phases without a unit are radians only below this. In degrees, they would span too small a range
/// for tomography.
const MAX_UNITLESS_PHASE: f64 = 30.0;
const SCALING_ADVICE: &str = "scale the quadratures so that the vacuum has variance 1/2";

/// A table of phases and quadratures, of any length.
pub struct EventReader<'a> {
    rows: RowStream<'a>,
    layout: Layout,
    notes: Vec<Message>,
}

enum Layout {
    /// A row for each event.
    Long { phase: usize, radians_per_unit: Option<f64>, quadrature: usize, quadrature_scale: f64 },
    /// A column of quadratures for each phase, with that phase in radians.
    Wide(Vec<(usize, f64)>),
}

impl<'a> EventReader<'a> {
    /// Reads from `source`. Messages refer to it as `file`.
    pub fn new(file: &str, source: impl BufRead + 'a, choices: &ColumnChoices) -> Result<Self> {
        Self::from_rows(RowStream::new(file, source)?, choices)
    }

    pub fn from_rows(mut rows: RowStream<'a>, choices: &ColumnChoices) -> Result<Self> {
        rows.skip_summary_rows();
        let mut choices = choices.clone();
        let header_unit = choices.remove("phase", "header");
        if header_unit.is_some() {
            rows.use_first_row_as_header();
        }
        let mut roles = rows.assign_roles(&choices, &["phase", "quadrature"])?;
        let mut notes = Vec::new();
        let layout = match parse_header_phases(&roles, header_unit.clone().flatten().as_deref()) {
            Ok(phases) if header_unit.is_some() || phases.len() > 1 => {
                notes.push(message!(
                    "Read as a column of quadratures for each of {} phases.",
                    phases.len()
                ));
                Layout::Wide(phases)
            }
            Err(error) if header_unit.is_some() => return Err(error),
            _ => find_long_layout(&mut roles, &mut notes)?,
        };
        Ok(Self { rows, layout, notes })
    }

    /// For the summary: which columns are read, and in which units.
    pub fn notes(&self) -> &[Message] {
        &self.notes
    }

    /// Calls `on_event` with every event. Returns warnings about the cells that were skipped.
    pub fn for_each(
        mut self,
        mut on_event: impl FnMut(Event) -> Result<()>,
    ) -> Result<Vec<Message>> {
        while let Some(row) = self.rows.next_row()? {
            match self.layout {
                Layout::Long { phase, radians_per_unit, quadrature, quadrature_scale } => {
                    let phase = parse_phase(row, phase, radians_per_unit)?;
                    on_event(Event {
                        phase,
                        quadrature: parse_quadrature(row, quadrature, quadrature_scale)?,
                    })?;
                }
                // Columns may differ in length.
                Layout::Wide(ref phases) => {
                    for &(column, phase) in phases.iter().filter(|(c, _)| !row.text(*c).is_empty())
                    {
                        on_event(Event { phase, quadrature: parse_quadrature(row, column, 1.0)? })?;
                    }
                }
            }
        }
        Ok(self.rows.columns().warnings())
    }
}

#[inline]
fn parse_phase(row: Row, column: usize, radians_per_unit: Option<f64>) -> Result<f64> {
    let phase = row.parse_real(column)?;
    if radians_per_unit.is_none() && phase.abs() >= MAX_UNITLESS_PHASE {
        let cause = message!(
            "the phases look like degrees, but have no unit. Name their column \"phase (deg)\" or \
             \"phase (rad)\", or give {OPT_COLUMN} 'phase(deg)={0}' or {OPT_COLUMN} 'phase(rad)={0}'",
            column + 1
        );
        return Err(row.cell_error(column, cause));
    }
    Ok(phase * radians_per_unit.unwrap_or(1.0))
}

#[inline]
fn parse_quadrature(row: Row, column: usize, scale: f64) -> Result<f64> {
    let quadrature = row.parse_real(column)? * scale;
    if quadrature.abs() > MAX_QUADRATURE {
        return Err(
            row.cell_error(column, format!("{} is too large: {SCALING_ADVICE}", row.text(column)))
        );
    }
    Ok(quadrature)
}

/// Parses column names such as `20°` or `x_20`. `unit` overrides the unit in the names.
fn parse_header_phases(roles: &Roles, unit: Option<&str>) -> Result<Vec<(usize, f64)>> {
    let columns = roles.columns();
    let parse_name = |column: usize| {
        let name = &columns.names()?[column];
        let rest = name.trim_start_matches(|c: char| c.is_alphabetic() || " _=".contains(c));
        let unit_start = rest.find(|c: char| !c.is_ascii_digit() && !"+-.,".contains(c));
        let (number, own_unit) = rest.split_at(unit_start.unwrap_or(rest.len()));
        let unit =
            Unit::parse(unit.unwrap_or(own_unit)).filter(|u| u.dimension == Dimension::Angle)?;
        Some((column, parse_complex(&number.replace(',', "."))?.re * unit.scale))
    };
    let parse_column = |column| {
        parse_name(column).with_context(|| {
            message!(
                "{}: {} is not a phase with a unit. Give the unit as in {OPT_COLUMN} \
                 'phase(deg)=header', and omit other columns with {OPT_COLUMN} ignore=NAME",
                columns.file(),
                quote_text(&columns.name(column))
            )
        })
    };
    roles.unassigned_columns().map(parse_column).collect()
}

fn find_long_layout(roles: &mut Roles, notes: &mut Vec<Message>) -> Result<Layout> {
    let (mut phase, mut quadrature) =
        (roles.find("phase", PHASE)?, roles.find("quadrature", QUADRATURE)?);
    let mut unassigned: Vec<_> = roles.unassigned_columns().collect();
    ensure!(
        phase.is_some() || unassigned.len() <= 2,
        "{}: no column is named \"phase\". If each row is one event, give {OPT_COLUMN} phase=NAME \
         and {OPT_COLUMN} quadrature=NAME. If the first row contains the phases and each column the \
         quadratures at one phase, give {OPT_COLUMN} 'phase(deg)=header' or 'phase(rad)=header'",
        roles.columns().file()
    );
    // If only one column remains for a role, it has that role. Without a header, the phase is first.
    if unassigned.len() == usize::from(phase.is_none()) + usize::from(quadrature.is_none()) {
        quadrature = quadrature.or_else(|| unassigned.pop());
        let is_phase = |&column: &usize| {
            let unit = roles.unit(column, &[Dimension::Angle]);
            roles.columns().names().is_none() || unit.is_ok_and(|unit| unit.is_some())
        };
        phase = phase.or(unassigned.pop().filter(is_phase));
    }
    let phase = phase.map_or_else(|| roles.require("phase", &[]), Ok)?;
    roles.assign(phase, "phase");
    let quadrature = quadrature.map_or_else(|| roles.require("quadrature", &[]), Ok)?;
    roles.assign(quadrature, "quadrature");

    let radians_per_unit = roles.unit(phase, &[Dimension::Angle])?.map(|unit| unit.scale);
    notes.push(roles.describe_columns().into());
    notes.extend(roles.describe_unused_columns().map(Message::from));
    if radians_per_unit.is_none() {
        notes.push("The phases have no unit, and were taken as radians.".into());
    }
    let quadrature_scale = match roles.unit_text(quadrature) {
        Some(unit) if matches_synonym(unit, SHOT_NOISE_UNITS) => {
            notes.push("Shot-noise units were scaled from vacuum variance 1 to 1/2.".into());
            FRAC_1_SQRT_2
        }
        Some(unit) if matches_synonym(unit, &["V", "mV", "µV", "uV", "volt", "volts"]) => bail!(
            "{}, {}: these are volts; {SCALING_ADVICE}, and give {OPT_COLUMN} 'quadrature(a.u.)={}'",
            roles.columns().file(),
            roles.columns().label(quadrature),
            quadrature + 1
        ),
        _ => roles.unit(quadrature, &[Dimension::Arbitrary]).map(|_| 1.0)?,
    };
    Ok(Layout::Long { phase, radians_per_unit, quadrature, quadrature_scale })
}
