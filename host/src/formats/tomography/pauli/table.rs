//! Pauli counts as a table: a row for each basis and outcome, or a column for each outcome.

use super::bits::{Bits, is_decimal};
use super::{BIT_ORDER_NOTE, BasisCounts, is_basis};
use crate::error::{Result, bail, ensure, message};
use crate::formats::tomography::labelled::conditions::{COUNT_RATES, find_counts};
use crate::formats::tomography::labelled::unassigned::check_unassigned;
use crate::formats::tomography::letters::is_letter_column;
use crate::model::experiment::Experiment;
use crate::table::{Dimension, Roles, Row, Table, quote_text};

pub const OUTCOME_NAMES: &[&str] = &["outcome", "outcomes", "bits", "bitstring", "result"];

/// Returns the column of Pauli bases, unless letters such as `HV` name the outcomes.
pub fn find_basis_column(table: &Table, roles: &Roles) -> Option<usize> {
    let is_setting = |role: &str| role == "basis" || role.starts_with("setting");
    let chosen = roles.choices().filter(|(_, role)| is_setting(role)).map(|(column, _)| column);
    let mut candidates: Vec<_> = chosen.collect();
    if candidates.is_empty() && !roles.unassigned_columns().any(|c| is_letter_column(table, c)) {
        candidates.extend(roles.unassigned_columns());
    }
    candidates.into_iter().find(|&column| is_basis_column(table, column))
}

pub fn is_basis_column(table: &Table, column: usize) -> bool {
    // The first row may be a header of bit strings, which is indistinguishable from numbers.
    is_basis(table.row(usize::from(table.rows().len() > 1)).text(column))
}

pub fn read(table: &Table, mut roles: Roles, basis: usize) -> Result<Experiment> {
    let (file, label) = (table.columns().file(), |column| table.columns().label(column));
    let is_unsupported = |&(column, role): &(usize, &str)| {
        column != basis && !["outcome", "counts", "ignore"].contains(&role)
    };
    if let Some((column, role)) = roles.choices().find(is_unsupported) {
        bail!("{file}: counts in Pauli bases have no {role}, so {} cannot be used", label(column));
    }
    roles.assign(basis, "basis");
    let (mut bases, mut bits) = (BasisCounts::default(), Bits::default());
    let mut add = |row: Row, key_column, key: &str, counts_column, are_keys_decimal: bool| {
        let name = row.text(basis);
        let index = (bases.get_index(Vec::new(), name))
            .map_err(|cause| row.cell_error(basis, message!("{}: {cause}", quote_text(name))))?;
        let width = if are_keys_decimal { 0 } else { bases.counts[index].0.len() };
        let result = bases.add(
            index,
            &normalize_key(key, width),
            row.parse_count(counts_column)?,
            &mut bits,
        );
        result.map_err(|cause| row.cell_error(key_column, message!("{}: {cause}", quote_text(key))))
    };
    if let Some((outcomes, header_row_count)) = find_outcome_columns(table, &roles) {
        outcomes.iter().for_each(|&(column, _)| roles.assign(column, "counts"));
        let are_decimal = outcomes.iter().any(|(_, key)| is_decimal(key));
        for row in table.rows().skip(header_row_count) {
            outcomes
                .iter()
                .try_for_each(|&(column, key)| add(row, column, key, column, are_decimal))?;
        }
    } else {
        let counts = find_counts(&mut roles)?.map_or_else(|| roles.require("counts", &[]), Ok)?;
        let outcome = roles.find("outcome", OUTCOME_NAMES)?;
        let outcome = outcome.map_or_else(|| roles.require("outcome", &["state", "key"]), Ok)?;
        let is_rate = table.columns().is_named(counts, COUNT_RATES);
        let unit = roles.unit(counts, &[Dimension::Count])?;
        let are_shots = unit.map_or(!is_rate, |unit| unit.scale == 1.0);
        ensure!(are_shots, "{file}: {} must contain numbers of shots", label(counts));
        let are_decimal = table.rows().any(|row| is_decimal(&normalize_key(row.text(outcome), 0)));
        table
            .rows()
            .try_for_each(|row| add(row, outcome, row.text(outcome), counts, are_decimal))?;
    }
    check_unassigned(table, &roles, false, false)?;
    let mut experiment = bases.into_experiment()?;
    experiment.notes.extend([roles.describe_columns().into(), BIT_ORDER_NOTE.into()]);
    experiment.warnings.extend(roles.unused_warning());
    Ok(experiment)
}

/// Returns the columns that are named by outcomes, such as `01` or `n_01`, with their keys. Also
/// returns the number of rows to skip: 1 if the table reader took that header for data.
fn find_outcome_columns<'a>(
    table: &'a Table,
    roles: &Roles,
) -> Option<(Vec<(usize, &'a str)>, usize)> {
    let (first_row, names) = (table.row(0), table.columns().names());
    let has_basis = (0..table.columns().column_count()).any(|c| is_basis(first_row.text(c)));
    if names.is_none() && has_basis {
        return None;
    }
    let parse_key = |column: usize| {
        let name = names.map_or(first_row.text(column), |names| &names[column]);
        let key = name.trim_start_matches(|c: char| c.is_alphabetic() || " _|".contains(c));
        let key = key.trim_end_matches(['>', '⟩']);
        let is_key = key.chars().all(|c| "01+-".contains(c)) || is_decimal(name);
        (!key.is_empty() && is_key).then_some((column, key))
    };
    let outcomes: Vec<_> = roles.unassigned_columns().filter_map(parse_key).collect();
    (outcomes.len() >= 2).then_some((outcomes, usize::from(names.is_none())))
}

/// Converts signs to bits, and pads to `width` what a spreadsheet saved as `1`, `1.0` or `1E+00` for `001`.
fn normalize_key(cell: &str, width: usize) -> String {
    let key = cell.trim_matches(['\'', '|', '>', '⟩']);
    let float = key.contains(['.', 'e', 'E']).then(|| key.parse::<f64>().ok()).flatten();
    let key = &float.map_or_else(|| key.to_owned(), |number| number.to_string());
    if key.bytes().all(|sign| matches!(sign, b'+' | b'-')) {
        key.replace('+', "0").replace('-', "1")
    } else if key.bytes().all(|bit| matches!(bit, b'0' | b'1')) {
        format!("{key:0>width$}")
    } else {
        key.into()
    }
}
