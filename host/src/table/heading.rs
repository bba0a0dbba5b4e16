//! The lines above a table's header, and the values that they state.

use super::cells::Line;
use super::names::{matches_synonym, split_unit};
use super::number::Notation;
use super::separator::strip_comment_mark;

/// A title, a comment or a `key, value` row above the header.
#[derive(Clone, Debug)]
pub struct Heading {
    /// The one-based line number.
    pub line: u64,
    /// The line as the table's separator splits it, without a comment mark.
    pub cells: Vec<String>,
}

/// A named value in a [`Heading`].
#[derive(Clone, Debug, PartialEq)]
pub struct StatedValue {
    /// `None` if it is not one unsigned number, such as `00:10:00` or the ambiguous `1,200`.
    pub value: Option<f64>,
    /// As the file spells it, in the name or after the number.
    pub unit: Option<String>,
}

impl Heading {
    pub(super) fn from_line(line: Line) -> Self {
        let mut cells: Vec<_> = line.texts().collect();
        if let Some(text) = strip_comment_mark(cells[0]) {
            cells[0] = text;
            cells.retain(|cell| !cell.is_empty());
        }
        Self { line: line.number, cells: cells.into_iter().map(String::from).collect() }
    }

    /// The cells, joined by spaces.
    pub fn text(&self) -> String {
        self.cells.join(" ").trim().to_owned()
    }

    /// Returns the value whose name is in `synonyms`, from `Time: 10 s`, `time [s],10` or
    /// `time = 10`.
    pub fn find_value(&self, synonyms: &[&str]) -> Option<StatedValue> {
        let text = self.text();
        let mut bracket_depth = 0;
        let is_value_start = |c: char| {
            bracket_depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
            bracket_depth == 0 && c.is_ascii_digit()
        };
        let (name, rest) = text.split_at(text.find(is_value_start)?);
        let name = name.trim_end_matches([' ', '\t', ':', '=', ',', ';']);
        if !matches_synonym(name, synonyms) {
            return None;
        }
        // In `.5` and `-5`, the number starts before its first digit.
        let is_truncated = name.ends_with(['.', '-']);
        let is_number_char = |c: char| c.is_ascii_digit() || ".,:+-eE ".contains(c);
        let number = &rest[..rest.find(|c| !is_number_char(c)).unwrap_or(rest.len())];
        let number = number.trim_end_matches(|c: char| !c.is_ascii_digit());
        let suffix = rest[number.len()..].trim_matches([' ', '.', ',', ';', '(', ')', '[', ']']);
        let unit = Some(suffix).filter(|unit| !unit.is_empty()).or(split_unit(name).1);
        let value = Notation::LikelyPoint.parse_real(number).ok().filter(|_| !is_truncated);
        Some(StatedValue { value, unit: unit.map(String::from) })
    }
}
