//! Determines whether a column's decimal mark is the point or the comma.

use std::str::FromStr;

use super::cells::Line;
use super::number::Notation;

/// The user's choice for cells such as `1,234`, in columns where no cell is unambiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl FromStr for DecimalMark {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err("expected point or comma"),
        }
    }
}

/// An unambiguous cell, such as `0,5` or `1.234.567`, determines the notation of its column. A
/// column without one uses the notation of the file's first unambiguous cell.
#[derive(Clone, Debug)]
pub(super) struct ColumnNotations {
    notations: Vec<Notation>,
    /// The columns without an unambiguous cell so far, in ascending order.
    undetermined: Vec<usize>,
    default: Notation,
}

impl ColumnNotations {
    pub fn new(default: Notation, column_count: usize) -> Self {
        let undetermined = (0..column_count).collect();
        Self { notations: vec![default; column_count], undetermined, default }
    }

    #[inline]
    pub fn get(&self, column: usize) -> Notation {
        self.notations.get(column).copied().unwrap_or(self.default)
    }

    pub fn update(&mut self, line: Line) {
        let mut first = None;
        // Stopping at the end of the row keeps short rows under a long header cheap.
        let end = self.undetermined.partition_point(|&column| column < line.len());
        let determine = |&mut column: &mut usize| {
            if line.stored_number(column).is_some() {
                return false;
            }
            let notation = Notation::detect(line.text(column));
            first = first.or(notation);
            notation.map(|notation| self.notations[column] = notation).is_some()
        };
        self.undetermined.extract_if(..end, determine).for_each(drop);
        if let Some(notation) = first.filter(|_| !self.default.is_determined()) {
            self.set_default(notation);
        }
    }

    pub fn set_default(&mut self, notation: Notation) {
        self.default = notation;
        self.undetermined.iter().for_each(|&column| self.notations[column] = notation);
    }
}

impl From<DecimalMark> for Notation {
    fn from(mark: DecimalMark) -> Self {
        match mark {
            DecimalMark::Point => Self::Point,
            DecimalMark::Comma => Self::Comma,
        }
    }
}
