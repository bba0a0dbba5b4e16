//! A table with a row for each outcome: its setting, its counts and its counting conditions.

mod analysers;
pub mod conditions;
pub mod indexed;
pub mod json;
mod settings;
pub mod unassigned;

use self::conditions::{Conditions, find_counts};
use self::indexed::find_indexed;
pub use self::settings::{SettingColumns, has_setting_names};
use self::unassigned::format_ignore_options;
use super::Apparatus;
use super::letters::{Kets, is_letter_column, is_letters, parse_letters};
use super::pauli::table::{OUTCOME_NAMES, is_basis_column};
use crate::error::{Context, Result, bail, ensure, message};
use crate::model::experiment::{Experiment, Outcome, Sampling, normalize_ket};
use crate::table::{Roles, Row, Table, quote_text};

/// The roles that `--column` may assign.
#[rustfmt::skip]
pub const ROLES: &[&str] = &[
    "counts", "settingN", "qwpN", "hwpN", "polariserN", "ketN", "reN", "imN", "seconds",
    "efficiency", "intensity", "background", "accidentals", "dark", "singlesN", "basis", "outcome",
    "inputs",
];

/// A letter contradicts a ket if their squared overlap is below this. Calibrated angles stay well
/// above it, and two different letters have at most 1/2.
const MIN_OVERLAP: f64 = 0.8;

pub fn read(table: &Table, mut roles: Roles, apparatus: &Apparatus) -> Result<Experiment> {
    let (columns, first_row) = (table.columns(), table.row(0));
    let Layout { settings, labels, counts, inputs } = Layout::find(table, &mut roles)?;
    let dims: Vec<_> = settings.read(first_row, apparatus)?.1.iter().map(Vec::len).collect();
    let conditions = Conditions::find(table, &mut roles, counts, dims.len(), apparatus)?;
    ensure!(
        inputs.is_none() || !conditions.has_accidentals,
        "{}: a counter measures the accidentals of its inputs itself, so the table's would count \
         twice: give {OPT_COLUMN} ignore=NAME for the inputs, or for the accidentals or singles",
        columns.file()
    );
    reject_partial_settings(table, &roles, &settings)?;
    let letter_groups = find_letter_groups(table, &roles, &settings, &labels);

    let setting_column = settings.columns()[0];
    let mut experiment = Experiment::new(dims, Sampling::Poisson)
        .map_err(|cause| first_row.cell_error(setting_column, cause))?;
    for row in table.rows() {
        let (default_label, kets) = settings.read(row, apparatus)?;
        let ids =
            experiment.add_kets(&kets).map_err(|cause| row.cell_error(setting_column, cause))?;
        for group in &letter_groups {
            check_letters(row, group, &kets, &settings, apparatus)?;
        }
        let label: String = labels.iter().map(|&column| row.text(column)).collect();
        let mut outcome =
            Outcome::new(if label.is_empty() { default_label } else { label }, &ids, 0.0);
        conditions.read(row, &mut outcome)?;
        if let Some(column) = inputs {
            outcome.inputs =
                parse_inputs(row.text(column)).map_err(|e| row.cell_error(column, e))?;
        }
        experiment.push(outcome)?;
    }
    experiment.notes.push(roles.describe_columns().into());
    experiment.notes.extend(conditions.notes);
    experiment.warnings.extend(roles.unused_warning());
    Ok(experiment)
}

struct Layout {
    settings: SettingColumns,
    /// Columns that only label the outcome, because angles or amplitudes give the setting.
    labels: Vec<usize>,
    counts: Option<usize>,
    inputs: Option<usize>,
}

impl Layout {
    fn find(table: &Table, roles: &mut Roles) -> Result<Self> {
        let columns = table.columns();
        if columns.names().is_none() && columns.column_count() == 2 && roles.choices().count() == 0
        {
            roles.assign(0, "setting");
            roles.assign(1, "counts");
            let settings = SettingColumns::Text(vec![0]);
            return Ok(Self { settings, labels: Vec::new(), counts: Some(1), inputs: None });
        }
        reject_process(table, roles)?;
        // If letters name the outcome, a column with its Pauli basis is redundant.
        if roles.unassigned_columns().any(|column| is_letter_column(table, column)) {
            let bases: Vec<_> =
                roles.unassigned_columns().filter(|&c| is_basis_column(table, c)).collect();
            bases.into_iter().for_each(|column| roles.assign(column, "label"));
        }
        let inputs = roles.find("inputs", &[])?;
        let counts = match find_counts(roles)? {
            None if inputs.is_none() => Some(roles.require("counts", &[])?),
            column => column,
        };
        let settings = SettingColumns::find(table, roles)?;
        let named = find_indexed(roles, settings::LETTERS).unwrap_or_default().into_values();
        let labels: Vec<_> = named.filter(|column| !settings.columns().contains(column)).collect();
        labels.iter().for_each(|&column| roles.assign(column, "label"));
        Ok(Self { settings, labels, counts, inputs })
    }
}

/// Counts of several prepared states must not be summed, nor the input read as another photon.
fn reject_process(table: &Table, roles: &Roles) -> Result<()> {
    let columns = table.columns();
    let names = ["input", "input state", "prepared", "preparation", "prep"];
    let is_input = |&column: &usize| columns.is_named(column, &names) && table.is_varying(column);
    let Some(column) = roles.unassigned_columns().find(is_input) else { return Ok(()) };
    bail!(
        "{}: {} names several prepared states, but `tomo` estimates one: use `lbsda process`, keep \
         one state's rows, or give {OPT_COLUMN} ignore={}",
        columns.file(),
        columns.label(column),
        column + 1
    )
}

/// Rejects an unassigned column that names another photon's setting, or the detector that fired.
/// Rows that differ only in that column would be read as repeats.
fn reject_partial_settings(table: &Table, roles: &Roles, settings: &SettingColumns) -> Result<()> {
    let (columns, used, first_row) = (table.columns(), settings.columns(), table.row(0));
    let has_inferred_letters = settings.are_letters(first_row)
        && is_letter_column(table, used[0])
        && !roles.choices().any(|(column, _)| used.contains(&column));
    let is_duplicate = |column| table.rows().all(|row| row.text(column) == row.text(used[0]));
    let repeats_first_setting = |row: Row| used.iter().all(|&c| row.text(c) == first_row.text(c));
    let is_part_of_setting = |&column: &usize| {
        let is_outcome = columns.is_named(column, OUTCOME_NAMES)
            || columns.is_named(column, &["port", "detector"]);
        has_inferred_letters && is_letter_column(table, column) && !is_duplicate(column)
            || is_outcome
                && table.is_varying(column)
                && table.rows().skip(1).any(repeats_first_setting)
    };
    let column = roles.unassigned_columns().find(is_part_of_setting);
    let Some(column) = column.or(roles.selected_columns("outcome").pop()) else { return Ok(()) };
    bail!(
        "{}: {} seems to be part of each row's setting. Say which columns contain the letters of \
         the projection, as in {OPT_COLUMN} setting1=NAME {OPT_COLUMN} setting2=NAME, or give \
         {OPT_COLUMN} ignore={}",
        columns.file(),
        columns.label(column),
        column + 1
    )
}

/// Returns the groups of columns whose letters may restate a numeric setting: the labels, the other
/// columns of letters together, and each of those alone.
fn find_letter_groups(
    table: &Table,
    roles: &Roles,
    settings: &SettingColumns,
    labels: &[usize],
) -> Vec<Vec<usize>> {
    if settings.are_letters(table.row(0)) {
        return Vec::new();
    }
    let others: Vec<_> =
        roles.unassigned_columns().filter(|&c| is_letter_column(table, c)).collect();
    let mut groups = vec![labels.to_vec(), others.clone()];
    groups.extend(others.iter().map(|&column| vec![column]));
    groups.retain(|group| !group.is_empty());
    groups.dedup();
    groups
}

/// Rejects a row whose letters in `columns` name other states than `kets`.
fn check_letters(
    row: Row,
    columns: &[usize],
    kets: &Kets,
    settings: &SettingColumns,
    apparatus: &Apparatus,
) -> Result<()> {
    let letters: String = columns.iter().map(|&column| row.text(column)).collect();
    if !is_letters(&letters) {
        return Ok(());
    }
    // Amplitudes do not depend on the convention for R and L, so there either one is accepted.
    let allows_conjugate = !matches!(settings, SettingColumns::Analysers(_));
    let contradicts =
        |(named, ket): (&Vec<_>, &Vec<_>)| match (normalize_ket(named), normalize_ket(ket)) {
            (Ok(named), Ok(ket)) if ket.len() == 2 => {
                named.dotc(&ket).norm_sqr() < MIN_OVERLAP
                    && !(allows_conjugate && named.dot(&ket).norm_sqr() >= MIN_OVERLAP)
            }
            _ => false,
        };
    let named = parse_letters(&letters, apparatus)?;
    if named.len() != kets.len() || !named.iter().zip(kets).any(contradicts) {
        return Ok(());
    }
    let options = columns.iter().zip(1..).map(|(column, photon)| match columns.len() {
        1 => message!("{OPT_COLUMN} setting={}", column + 1),
        _ => message!("{OPT_COLUMN} setting{photon}={}", column + 1),
    });
    let use_letters =
        options.reduce(|list, option| message!("{list} {option}")).context("no columns")?;
    let cause = message!(
        "the letters {} disagree with the angles or amplitudes. Check the conventions, or use the \
         letters with {use_letters}, or the numbers with {}",
        quote_text(&letters),
        format_ignore_options(columns)
    );
    Err(row.cell_error(columns[0], cause))
}

/// Parses a cell such as `0+4` to a bit mask of counter inputs.
fn parse_inputs(cell: &str) -> Result<u8> {
    let mut numbers = cell.split(['+', '&', ' ']).filter(|number| !number.is_empty());
    let mask = numbers.try_fold(0u8, |mask, number| {
        let bit = 1u8.checked_shl(number.parse().ok()?)?;
        (mask & bit == 0).then_some(mask | bit)
    });
    mask.filter(|&mask| mask != 0).with_context(|| {
        format!("{} is not a list of different inputs from 0 to 7, such as 0+4", quote_text(cell))
    })
}
