//! The columns that give each row's setting: letters, angles or ket amplitudes.

use std::collections::BTreeMap;

use nalgebra::Complex;

use super::analysers::{self, Analyser};
use super::indexed::{assign_indexed, find_indexed};
use crate::error::{Context, Result, ensure};
use crate::formats::tomography::Apparatus;
use crate::formats::tomography::letters::{Kets, is_letter_column, parse_letters};
use crate::table::{Roles, Row, Table, parse_complex, quote_text};

pub const LETTERS: &[&str] =
    &["setting", "settings", "label", "basis", "bases", "projection", "measurement"];
const AMPLITUDES: &[&str] = &["ket", "amplitude", "amp", "psi"];
const REAL_PARTS: &[&str] = &["re", "real"];
const IMAGINARY_PARTS: &[&str] = &["im", "imag"];

/// The column of an amplitude, and that of its imaginary part if it is separate.
type AmplitudeColumns = (usize, Option<usize>);

pub enum SettingColumns {
    /// Cells with letters such as `HV`, or with a list of amplitudes such as `1 0 1i`.
    Text(Vec<usize>),
    /// One for each photon.
    Analysers(Vec<Analyser>),
    /// The amplitudes of each party.
    Amplitudes(Vec<Vec<AmplitudeColumns>>),
}

/// Whether any column has the name of a setting column.
pub fn has_setting_names(roles: &Roles) -> bool {
    let mut stems = [LETTERS, AMPLITUDES, REAL_PARTS].into_iter().chain(analysers::STEMS);
    stems.any(|stems| !find_indexed(roles, stems).is_ok_and(|columns| columns.is_empty()))
}

impl SettingColumns {
    /// The user's choice takes precedence, then angles or amplitudes, then letters.
    pub fn find(table: &Table, roles: &mut Roles) -> Result<Self> {
        let is_chosen = |stem: &str| roles.choices().any(|(_, role)| role.starts_with(stem));
        let numeric_roles = ["qwp", "hwp", "polariser", "ket", "re", "im"];
        let prefers_letters = is_chosen("setting") && !numeric_roles.into_iter().any(is_chosen);
        if !prefers_letters && let Some(settings) = Self::find_numeric(table, roles)? {
            return Ok(settings);
        }
        let mut columns = assign_indexed(roles, LETTERS)?;
        if columns.is_empty() {
            // Cells such as HV are settings under any column name.
            columns.extend(roles.unassigned_columns().filter(|&c| is_letter_column(table, c)));
            columns.iter().for_each(|&column| roles.assign(column, "setting"));
        }
        if columns.is_empty() {
            columns.push(roles.require("setting", &[])?);
        }
        Ok(Self::Text(columns))
    }

    fn find_numeric(table: &Table, roles: &mut Roles) -> Result<Option<Self>> {
        let analysers = Analyser::find_all(table, roles)?;
        if !analysers.is_empty() {
            return Ok(Some(Self::Analysers(analysers)));
        }
        let parties = find_amplitudes(roles)?;
        if parties.iter().any(|party| party.len() > 1)
            && !is_amplitude_list(table.row(0).text(parties[0][0].0))
        {
            let settings = Self::Amplitudes(parties);
            settings.columns().into_iter().for_each(|column| roles.assign(column, "amplitude"));
            return Ok(Some(settings));
        }
        let lists = assign_indexed(roles, &["ket", "amplitudes"])?;
        Ok((!lists.is_empty()).then_some(Self::Text(lists)))
    }

    pub fn columns(&self) -> Vec<usize> {
        match self {
            Self::Text(columns) => columns.clone(),
            Self::Analysers(analysers) => analysers.iter().flat_map(Analyser::columns).collect(),
            Self::Amplitudes(parties) => {
                parties.iter().flatten().flat_map(|&(re, im)| [Some(re), im]).flatten().collect()
            }
        }
    }

    /// Whether the settings are letters, as opposed to numbers.
    pub fn are_letters(&self, row: Row) -> bool {
        matches!(self, Self::Text(columns) if !is_amplitude_list(row.text(columns[0])))
    }

    /// Returns a label for the row's outcome, and its kets.
    pub fn read(&self, row: Row, apparatus: &Apparatus) -> Result<(String, Kets)> {
        let kets = match self {
            Self::Text(columns) => {
                let parse = |&column: &usize| {
                    parse_cell(row.text(column), apparatus).map_err(|e| row.cell_error(column, e))
                };
                columns.iter().map(parse).collect::<Result<Vec<_>>>()?.concat()
            }
            Self::Analysers(analysers) => analysers
                .iter()
                .map(|analyser| analyser.read_ket(row, apparatus))
                .collect::<Result<_>>()?,
            Self::Amplitudes(parties) => {
                let parse = |&(re, im): &AmplitudeColumns| match im {
                    Some(im) => Ok(Complex::new(row.parse_real(re)?, row.parse_real(im)?)),
                    None => row.parse_complex(re),
                };
                parties
                    .iter()
                    .map(|party| party.iter().map(parse).collect())
                    .collect::<Result<_>>()?
            }
        };
        let label = match self {
            Self::Text(columns) if self.are_letters(row) => {
                columns.iter().map(|&column| row.text(column)).collect()
            }
            _ => format!("row {}", row.line_number()),
        };
        Ok((label, kets))
    }
}

fn split_list(cell: &str) -> impl Iterator<Item = &str> {
    let items = cell.trim_start_matches('[').trim_end_matches(']');
    items.split([' ', ',', ';']).filter(|item| !item.is_empty())
}

fn is_amplitude_list(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit()) && split_list(cell).count() > 1
}

fn parse_cell(cell: &str, apparatus: &Apparatus) -> Result<Kets> {
    if is_amplitude_list(cell) {
        let ket: Option<Vec<_>> = split_list(cell).map(parse_complex).collect();
        let error = || format!("{} is not a list of amplitudes", quote_text(cell));
        return Ok(vec![ket.with_context(error)?]);
    }
    let kets = parse_letters(cell, apparatus)?;
    ensure!(!kets.is_empty(), "the cell is empty");
    Ok(kets)
}

/// The last index in a name selects the amplitude, and the preceding ones select the party.
fn find_amplitudes(roles: &Roles) -> Result<Vec<Vec<AmplitudeColumns>>> {
    let (real, imaginary) =
        (find_indexed(roles, REAL_PARTS)?, find_indexed(roles, IMAGINARY_PARTS)?);
    ensure!(
        real.keys().eq(imaginary.keys()),
        "{}: each amplitude needs a real and an imaginary column, such as re0 and im0",
        roles.columns().file()
    );
    let columns = if real.is_empty() { find_indexed(roles, AMPLITUDES)? } else { real };
    let mut parties = BTreeMap::<&[u32], Vec<_>>::new();
    for (indices, &column) in &columns {
        let party = indices.split_last().map_or(&[][..], |(_, party)| party);
        parties.entry(party).or_default().push((column, imaginary.get(indices).copied()));
    }
    Ok(parties.into_values().collect())
}
