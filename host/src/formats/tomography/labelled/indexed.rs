//! Columns with an index in their name, such as `hwp1` and `hwp2`.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::table::{Roles, split_unit};

/// Words that a name may contain in addition to its stem and its indices.
const OPTIONAL_WORDS: &[&str] =
    &["angle", "position", "pos", "rate", "count", "counts", "photon", "qubit"];

/// Column numbers by the indices in their names.
pub type IndexedColumns = BTreeMap<Vec<u32>, usize>;

/// Finds the columns whose names have one of `stems`, of which the first is the role. `hwp2`,
/// `HWP 2 (deg)`, `hwp_b` and `Bob HWP` all have the stem `hwp` and the index 2. A role that the
/// user chose replaces the column's name, and takes precedence over other columns.
pub fn find_indexed(roles: &Roles, stems: &[&str]) -> Result<IndexedColumns> {
    let parse = |(column, name)| Some((parse_indices(name, stems)?, column));
    let chosen: Vec<_> = roles.choices().filter_map(parse).collect();
    let names = roles.columns().names().unwrap_or_default();
    let named = (roles.unassigned_columns())
        .filter_map(|column| parse((column, split_unit(names.get(column)?).0)));
    // A name without an index, such as `setting`, covers all parties.
    let is_available = |(indices, _): &(Vec<u32>, usize)| {
        chosen.iter().all(|(taken, _)| taken != indices && !taken.is_empty() && !indices.is_empty())
    };
    let mut columns = IndexedColumns::new();
    for (indices, column) in chosen.iter().cloned().chain(named.filter(is_available)) {
        let suffix = indices.iter().map(u32::to_string).collect::<Vec<_>>().join("_");
        if let Some(other) = columns.insert(indices, column) {
            return Err(roles.ambiguous_column_error(
                &format!("{}{suffix}", stems[0]),
                other,
                column,
            ));
        }
    }
    Ok(columns)
}

/// Assigns their role to the columns that [`find_indexed`] finds, and returns them in index order.
pub fn assign_indexed(roles: &mut Roles, stems: &[&str]) -> Result<Vec<usize>> {
    let columns: Vec<_> = find_indexed(roles, stems)?.into_values().collect();
    for (&column, number) in columns.iter().zip(1..) {
        let suffix = if columns.len() > 1 { format!("{number}") } else { String::new() };
        roles.assign(column, &format!("{}{suffix}", stems[0]));
    }
    Ok(columns)
}

fn parse_indices(name: &str, stems: &[&str]) -> Option<Vec<u32>> {
    let mut words = split_words(name);
    words.remove(words.iter().position(|word| stems.contains(&word.as_str()))?);
    words.retain(|word| !OPTIONAL_WORDS.contains(&word.as_str()));
    let parse_index = |word: &String| match word.as_bytes() {
        [letter @ b'a'..=b'f'] => Some(u32::from(letter - b'a') + 1),
        b"ket" | b"psi" | b"amp" => Some(0),
        b"alice" => Some(1),
        b"bob" => Some(2),
        _ => word.parse().ok(),
    };
    words.iter().map(parse_index).collect()
}

/// Splits `name` into lowercase runs of letters and runs of digits, also at camelCase boundaries.
pub fn split_words(name: &str) -> Vec<String> {
    let chars: Vec<char> = name.chars().collect();
    let class = |c: &char| (c.is_alphabetic(), c.is_ascii_digit());
    let runs =
        chars.chunk_by(|a, b| class(a) == class(b) && !(a.is_lowercase() && b.is_uppercase()));
    let words = runs.filter(|run| run[0].is_alphanumeric());
    words.map(|run| run.iter().flat_map(|c| c.to_lowercase()).collect()).collect()
}
