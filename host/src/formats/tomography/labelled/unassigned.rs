//! Rejects columns without a role that could change the result.

use super::indexed::split_words;
use crate::error::{Message, Result, bail, message};
use crate::table::{ColumnChoices, Dimension, Roles, Table, format_list};

/// Words in the names of columns that never correct the counts, or that repeat the setting.
const INFORMATIONAL_WORDS: &str = "error err uncertainty unc sigma std sd index idx id row unnamed \
    timestamp elapsed date temperature remark remarks comment comments note notes shots probability \
    singles single qwp hwp polariser polarizer ket re im";
/// Prefixes of the words that name a background. Unlike a gain, it matters even if it is constant.
const BACKGROUND_PREFIXES: &str =
    "dark backgr bg bkg acc noise dcr dunkel untergrund bruit fond 暗";

/// As [`Table::assign_roles`], but also accepts `ignore=others`, which disables [`check_unassigned`].
pub fn assign_roles(table: &mut Table, choices: &ColumnChoices, known: &[&str]) -> Result<Roles> {
    let mut choices = choices.clone();
    let ignores_other_columns = choices.remove("ignore", "others").is_some();
    let mut roles = table.assign_roles(&choices, known)?;
    roles.ignores_other_columns = ignores_other_columns;
    Ok(roles)
}

/// Rejects the unassigned numeric columns that vary, and the constant ones that are named as a
/// background, or have a time unit while `needs_time` is true. `allows_corrections` is false for
/// a format that has no roles for them.
pub fn check_unassigned(
    table: &Table,
    roles: &Roles,
    needs_time: bool,
    allows_corrections: bool,
) -> Result<()> {
    let may_affect_result = |&column: &usize| {
        let cells = || table.rows().map(|row| row.text(column));
        let words = split_words(&table.columns().name(column));
        let has_word = |list: &str| list.split(' ').any(|known| words.iter().any(|w| w == known));
        // `00:00:10` is a duration, unlike other times of day.
        let is_numeric =
            table.rows().any(|row| row.is_number(column)) || cells().all(|c| c.starts_with("00:0"));
        if !is_numeric || has_word(INFORMATIONAL_WORDS) || is_row_index(table, column) {
            return false;
        }
        let is_background = (BACKGROUND_PREFIXES.split(' '))
            .any(|prefix| words.iter().any(|word| word.starts_with(prefix)));
        if is_background {
            return table.rows().any(|row| row.parse_real(column).is_ok_and(|value| value != 0.0));
        }
        let is_time = has_word("time duration")
            || roles.unit(column, &[Dimension::Time]).is_ok_and(|unit| unit.is_some());
        let is_singles = has_word("a b") && has_word("rate counts");
        table.is_varying(column) && !is_singles || needs_time && is_time && !has_word("window")
    };
    let columns: Vec<_> = roles.unassigned_columns().filter(may_affect_result).collect();
    let Some(first) = columns.first().filter(|_| !roles.ignores_other_columns) else {
        return Ok(());
    };
    let remedy = match allows_corrections {
        true => message!(
            "Assign a role, such as {OPT_COLUMN} seconds={0}, efficiency={0}, intensity={0} or background={0}",
            first + 1
        ),
        false => {
            "Counts in Pauli bases take no corrections: name each outcome by letters such as HV"
                .into()
        }
    };
    bail!(
        "{}: no role is known for {}, which may change the result. {remedy}, or give {OPT_COLUMN} ignore={}",
        table.columns().file(),
        format_list(columns.iter().map(|&column| table.columns().label(column))),
        if columns.len() == 1 { (first + 1).to_string() } else { "others".into() }
    )
}

/// Whether the column counts the rows, from 0 or 1. Three durations could do so by chance.
fn is_row_index(table: &Table, column: usize) -> bool {
    let counts_from = |start: u32| {
        table.rows().zip(start..).all(|(row, index)| row.text(column).parse() == Ok(index))
    };
    counts_from(0) || table.rows().len() > 3 && counts_from(1)
}

/// Formats `--column ignore=N` for each of `columns`.
pub fn format_ignore_options(columns: &[usize]) -> Message {
    let options = columns.iter().map(|column| message!("{OPT_COLUMN} ignore={}", column + 1));
    options.reduce(|list, option| message!("{list} {option}")).unwrap_or_else(|| "".into())
}
