//! Assigns a role to each column, by the user's choice or by its name.

use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::columns::Columns;
use super::decimal_mark::DecimalMark;
use super::names::{matches_exactly, matches_synonym, split_unit};
use super::quoting::{format_list, quote_text};
use super::units::{Dimension, Unit};
use crate::error::{Context, Error, Message, Result, bail, ensure, format_error, message};

const IGNORE: &str = "ignore";

/// `ROLE=NAME`, where the name may be a column's number, and the role may have a unit: `dark(Hz)=5`.
#[derive(Clone, Debug)]
pub struct ColumnChoice {
    role: String,
    unit: Option<String>,
    name: String,
    /// Whether this column was found in any table. Clones share the flag.
    is_matched: Arc<AtomicBool>,
}

impl FromStr for ColumnChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (role, name) = text.split_once('=').unwrap_or((text, ""));
        Self::new(role, name)
    }
}

impl ColumnChoice {
    /// `role` may include a unit, as in `dark(Hz)`.
    pub fn new(role: &str, name: &str) -> Result<Self> {
        let ((role, unit), name) = (split_unit(role), name.trim());
        ensure!(
            !role.is_empty() && !name.is_empty(),
            "expected ROLE=NAME, such as counts=C4 or ignore=notes"
        );
        let (role, unit) = (role.to_lowercase(), unit.map(String::from));
        Ok(Self { role, unit, name: name.into(), is_matched: Arc::default() })
    }

    /// The columns with exactly this name; failing that, with a similar name; failing that, with
    /// this number.
    fn find_columns(&self, columns: &Columns) -> Vec<usize> {
        let name = self.name.as_str();
        let predicates: [&dyn Fn(&str) -> bool; 3] = [
            &|candidate| candidate == name,
            &|candidate| matches_exactly(candidate, &[name]),
            &|candidate| matches_synonym(candidate, &[name]),
        ];
        let filter_columns = |predicate: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..columns.column_count())
                .filter(|&column| columns.header_name(column).is_some_and(predicate))
                .collect()
        };
        let number =
            name.parse().ok().filter(|number| (1..=columns.column_count()).contains(number));
        let named = predicates.into_iter().map(filter_columns).find(|matches| !matches.is_empty());
        named.unwrap_or_else(|| number.map(|number: usize| number - 1).into_iter().collect())
    }

    fn format_option(&self) -> Message {
        message!("{OPT_COLUMN} {}={}", self.role, self.name)
    }
}

/// The `--column` and `--decimal` options of a command.
#[derive(Clone, Debug, Default)]
pub struct ColumnChoices {
    pub columns: Vec<ColumnChoice>,
    pub decimal: Option<DecimalMark>,
}

impl ColumnChoices {
    /// Returns the choices that name a column of this table, for a command whose tables differ.
    pub fn filter_for_table(&self, columns: &Columns) -> Self {
        let present = self.columns.iter().filter(|choice| !choice.find_columns(columns).is_empty());
        Self { columns: present.cloned().collect(), decimal: self.decimal }
    }

    /// Removes the choice `role=keyword`, where `keyword` names no column. Returns its unit.
    pub fn remove(&mut self, role: &str, keyword: &str) -> Option<Option<String>> {
        let index =
            self.columns.iter().position(|choice| choice.role == role && choice.name == keyword)?;
        let choice = self.columns.remove(index);
        choice.is_matched.store(true, Ordering::Relaxed);
        Some(choice.unit)
    }

    /// Rejects a choice that matched no column of any table. Call it after all files are read.
    pub fn check_all_matched(&self) -> Result<()> {
        match self.columns.iter().find(|choice| !choice.is_matched.load(Ordering::Relaxed)) {
            Some(choice) => bail!("{}: no table has such a column", choice.format_option()),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug)]
struct Assignment {
    role: String,
    /// The user's unit, which overrides the file's.
    unit: Option<String>,
    is_chosen: bool,
}

/// The role of each column of one table. A column has at most one.
#[derive(Clone, Debug)]
pub struct Roles {
    columns: Columns,
    assignments: Vec<Option<Assignment>>,
    /// Whether the user accepts that the columns without a role are not used.
    pub ignores_other_columns: bool,
}

impl Roles {
    pub(super) fn new(
        columns: &mut Columns,
        choices: &ColumnChoices,
        known: &[&str],
    ) -> Result<Self> {
        if let Some(mark) = choices.decimal {
            columns.notations.set_default(mark.into());
        }
        let (file, mut assignments) =
            (columns.file(), vec![None::<Assignment>; columns.column_count()]);
        for choice in &choices.columns {
            let (role, option) = (&choice.role, choice.format_option());
            let stem = role.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
            let is_role = |known: &&str| known == role || known.strip_suffix('N') == Some(stem);
            let all = || known.iter().chain([&IGNORE]);
            ensure!(
                all().any(is_role),
                "{option}: the roles are {}",
                format_list(all().map(|role| role.to_string()))
            );
            let matches = choice.find_columns(columns);
            ensure!(
                !matches.is_empty(),
                "{file}: {option} names no column; {}",
                columns.describe_header()
            );
            ensure!(
                matches.len() == 1 || role == IGNORE,
                "{file}: {option} matches {}: give the column number instead of the name",
                format_list(matches.iter().map(|&column| columns.label(column)))
            );
            choice.is_matched.store(true, Ordering::Relaxed);
            for column in matches {
                let chosen =
                    Assignment { role: role.clone(), unit: choice.unit.clone(), is_chosen: true };
                if let Some(other) =
                    assignments[column].replace(chosen).filter(|other| other.role != *role)
                {
                    bail!(
                        "{file}: {} cannot be both {} and {role}",
                        columns.label(column),
                        other.role
                    );
                }
            }
        }
        Ok(Self { columns: columns.clone(), assignments, ignores_other_columns: false })
    }

    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// The columns to which the user gave a role, with that role.
    pub fn choices(&self) -> impl Iterator<Item = (usize, &str)> {
        let assignments = self
            .assignments
            .iter()
            .enumerate()
            .filter_map(|(column, assignment)| Some((column, assignment.as_ref()?)));
        assignments
            .filter(|(_, assignment)| assignment.is_chosen)
            .map(|(column, assignment)| (column, assignment.role.as_str()))
    }

    /// The columns to which the user gave this role.
    pub fn selected_columns(&self, role: &str) -> Vec<usize> {
        self.choices().filter(|&(_, given)| given == role).map(|(column, _)| column).collect()
    }

    /// The columns that have no role yet, and are not ignored.
    pub fn unassigned_columns(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.assignments.len()).filter(|&column| self.assignments[column].is_none())
    }

    /// Records that a column is read in this role.
    pub fn assign(&mut self, column: usize, role: &str) {
        self.assignments[column].get_or_insert_with(|| Assignment {
            role: role.into(),
            unit: None,
            is_chosen: false,
        });
    }

    /// Assigns `role` to the column that the user chose, or else to the unassigned column named `role`
    /// or one of `synonyms`. Two such columns are an error.
    pub fn find(&mut self, role: &str, synonyms: &[&str]) -> Result<Option<usize>> {
        let mut matches = self.selected_columns(role);
        if matches.is_empty() {
            let names = [&[role], synonyms].concat();
            matches.extend(
                self.unassigned_columns().filter(|&column| self.columns.is_named(column, &names)),
            );
        }
        if let [first, second, ..] = matches[..] {
            return Err(self.ambiguous_column_error(role, first, second));
        }
        Ok(matches.pop().inspect(|&column| self.assign(column, role)))
    }

    /// As [`find`](Self::find), for a required column.
    pub fn require(&mut self, role: &str, synonyms: &[&str]) -> Result<usize> {
        self.find(role, synonyms)?.with_context(|| {
            let (file, header) = (self.columns.file(), self.columns.describe_header());
            message!("{file}: no column is named {role:?}; {header}. Say which it is with {OPT_COLUMN} {role}=NAME")
        })
    }

    /// The error for two columns that match one role.
    pub fn ambiguous_column_error(&self, role: &str, first: usize, second: usize) -> Error {
        let [first, second] = [first, second].map(|column| self.columns.label(column));
        format_error!(
            "{}: {first} and {second} could both be {role}: choose one with {OPT_COLUMN} {role}=NAME",
            self.columns.file()
        )
    }

    /// The unit of a column, if it has one. It must be known, and have an `allowed` dimension.
    pub fn unit(&self, column: usize, allowed: &[Dimension]) -> Result<Option<Unit>> {
        // A dash in a unit row means no unit.
        let Some(text) = self.unit_text(column).filter(|text| !["-", "–", "1"].contains(text))
        else {
            // The name may be a unit itself, such as `cps` or `ms`.
            let name = self.columns.header_name(column).filter(|name| name.len() > 1);
            let is_physical = |unit: &Unit| unit.dimension != Dimension::Count;
            let unit = name.and_then(Unit::parse).filter(is_physical);
            return Ok(unit.filter(|unit| allowed.contains(&unit.dimension)));
        };
        let unit = Unit::parse(text);
        if unit.is_some_and(|unit| allowed.contains(&unit.dimension)) {
            return Ok(unit);
        }
        let role = self.assignments[column].as_ref().map_or("ROLE", |assignment| &assignment.role);
        let examples: Vec<_> =
            allowed.iter().flat_map(|dimension| dimension.examples()).copied().collect();
        bail!(
            "{}, {}: the unit {} {}; give one such as {} with {OPT_COLUMN} '{role}({})={}'",
            self.columns.file(),
            self.columns.label(column),
            quote_text(text),
            if unit.is_some() { "does not fit this column" } else { "is unknown" },
            examples.join(", "),
            examples.first().unwrap_or(&"-"),
            column + 1
        )
    }

    /// The unit as the user, or else the file, spells it.
    pub fn unit_text(&self, column: usize) -> Option<&str> {
        let chosen =
            self.assignments[column].as_ref().and_then(|assignment| assignment.unit.as_deref());
        chosen.or_else(|| self.columns.unit_text(column))
    }

    /// A sentence for the summary, such as `Columns read: setting, "C4" as counts, dark in Hz.`
    pub fn describe_columns(&self) -> String {
        let describe = |(column, assignment): (usize, &Option<Assignment>)| {
            let role = &assignment.as_ref().filter(|assignment| assignment.role != IGNORE)?.role;
            let is_scaled = |unit: Unit| unit.dimension != Dimension::Count || unit.scale != 1.0;
            let unit =
                self.unit_text(column).filter(|text| Unit::parse(text).is_some_and(is_scaled));
            let unit = unit.map(|unit| format!(" in {unit}")).unwrap_or_default();
            Some(match self.columns.is_named(column, &[role]) {
                true => format!("{role}{unit}"),
                false => format!("{} as {role}{unit}", self.short_label(column)),
            })
        };
        let list = format_list(self.assignments.iter().enumerate().filter_map(describe));
        format!("Columns read: {}.", list.trim_end_matches('.'))
    }

    /// A sentence that names the unassigned columns, if there are any.
    pub fn describe_unused_columns(&self) -> Option<String> {
        let unused = format_list(self.unassigned_columns().map(|column| self.short_label(column)));
        (!unused.is_empty()).then(|| format!("Columns not used: {unused}."))
    }

    /// As [`describe_unused_columns`](Self::describe_unused_columns), in the form of a warning.
    pub fn unused_warning(&self) -> Option<Message> {
        let unused =
            format_list(self.unassigned_columns().map(|column| self.columns.label(column)));
        (!unused.is_empty()).then(|| message!("not used: {unused}"))
    }

    fn short_label(&self, column: usize) -> String {
        self.columns.header_name(column).map_or_else(|| self.columns.label(column), quote_text)
    }
}
