//! The columns of a table, and typed access to its rows.

use std::fmt::Display;

use nalgebra::Complex;

use super::cells::{Cell, Line};
use super::decimal_mark::ColumnNotations;
use super::heading::Heading;
use super::names::{matches_synonym, split_unit, strip_brackets};
use super::number::{Notation, NumberError, is_formula, is_number, strip_percent_sign};
use super::quoting::{format_list, quote_text};
use super::skipped::SkippedCells;
use crate::error::{Error, Location, Message, Result, bail, message};

/// The metadata of a table. Column indices are zero-based.
#[derive(Clone, Debug)]
pub struct Columns {
    file: String,
    pub(super) names: Option<Vec<String>>,
    column_count: usize,
    /// The unit row below the header; empty if there is none.
    pub(super) units: Vec<String>,
    pub(super) headings: Vec<Heading>,
    pub(super) notations: ColumnNotations,
    pub(super) skipped: SkippedCells,
}

impl Columns {
    pub(super) fn new(
        file: &str,
        names: Option<Vec<String>>,
        column_count: usize,
        default_notation: Notation,
    ) -> Self {
        Self {
            file: file.into(),
            names,
            column_count,
            units: Vec::new(),
            headings: Vec::new(),
            notations: ColumnNotations::new(default_notation, column_count),
            skipped: SkippedCells::default(),
        }
    }

    pub fn file(&self) -> &str {
        &self.file
    }

    pub fn column_count(&self) -> usize {
        self.column_count
    }

    /// The cells of the header, if there is one.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// The titles, comments and `key, value` rows above the header, in order.
    pub fn headings_above(&self) -> &[Heading] {
        &self.headings
    }

    /// Warnings about the cells beside and below the table, and the removed summary rows.
    pub fn warnings(&self) -> Vec<Message> {
        self.skipped.warnings(self.column_count)
    }

    /// The column's unit as the file spells it: in its name, or else in the unit row.
    pub fn unit_text(&self, column: usize) -> Option<&str> {
        let name = self.header_name(column);
        let in_unit_row = self.units.get(column).filter(|&cell| Some(cell.as_str()) != name);
        let in_name = name.and_then(|name| split_unit(name).1);
        in_name.or(in_unit_row.map(|cell| strip_brackets(cell))).filter(|text| !text.is_empty())
    }

    /// Whether the column's name is in `synonyms`, ignoring case, spaces, punctuation and a unit.
    pub fn is_named(&self, column: usize, synonyms: &[&str]) -> bool {
        self.header_name(column).is_some_and(|name| matches_synonym(name, synonyms))
    }

    /// Returns the column whose name is in `synonyms`. Two such columns are an error.
    pub fn find(&self, synonyms: &[&str]) -> Result<Option<usize>> {
        let mut matches = (0..self.column_count).filter(|&column| self.is_named(column, synonyms));
        match (matches.next(), matches.next()) {
            (Some(first), Some(second)) => {
                let (first, second) = (self.label(first), self.label(second));
                bail!("{}: {first} and {second} mean the same: remove one", self.file)
            }
            (first, _) => Ok(first),
        }
    }

    pub(super) fn describe_header(&self) -> String {
        self.names().map_or("there is no header".into(), |names| {
            format!("the header has {}", format_list(names.iter().map(|name| quote_text(name))))
        })
    }

    /// The column's name for results, or its label if it has none.
    pub fn name(&self, column: usize) -> String {
        self.header_name(column).map_or_else(|| self.label(column), String::from)
    }

    pub(super) fn header_name(&self, column: usize) -> Option<&str> {
        self.names()?.get(column).map(String::as_str).filter(|name| !name.is_empty())
    }

    /// The column's one-based number and its name, for messages.
    pub fn label(&self, column: usize) -> String {
        match self.header_name(column) {
            Some(name) => format!("column {} ({})", column + 1, quote_text(name)),
            None => format!("column {}", column + 1),
        }
    }
}

/// A data row. Its errors name the file, the row, the column and the cause.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(super) columns: &'a Columns,
    pub(super) line: Line<'a>,
}

impl<'a> Row<'a> {
    /// The row's one-based line number in the file.
    pub fn line_number(self) -> u64 {
        self.line.number
    }

    /// The cell without surrounding spaces and quotes; empty if the row is too short.
    pub fn text(self, column: usize) -> &'a str {
        self.line.text(column)
    }

    /// The typed cell. Text that is a real number or a percentage is returned as one.
    pub fn cell(self, column: usize) -> Cell<'a> {
        match self.line.cell(column) {
            Cell::Text(text) => match self.notation(column).parse_real(text) {
                Ok(fraction) if strip_percent_sign(text).is_some() => Cell::Percent(fraction),
                Ok(number) => Cell::Number(number),
                Err(_) => Cell::Text(text),
            },
            cell => cell,
        }
    }

    pub fn is_number(self, column: usize) -> bool {
        is_number(self.text(column))
    }

    /// Whether the cell has a percent sign or format, which parsing has already applied.
    pub fn is_percent(self, column: usize) -> bool {
        self.text(column).ends_with('%')
    }

    /// Parses a finite number. A percentage gives its fraction.
    #[inline(always)]
    pub fn parse_real(self, column: usize) -> Result<f64> {
        match self.parse_plain(column) {
            Some(value) => Ok(value),
            None => self.parse_text(column, self.text(column)),
        }
    }

    /// Parses `text`, a part of the cell, with the column's decimal mark.
    #[inline(never)]
    pub fn parse_text(self, column: usize, text: &str) -> Result<f64> {
        self.notation(column).parse_real(text).map_err(|cause| self.number_error(column, cause))
    }

    #[inline(always)]
    pub fn parse_non_negative(self, column: usize) -> Result<f64> {
        self.ensure_non_negative(column, self.parse_real(column)?)
    }

    /// Parses a number of events. In a comma-separated file, `"34,749"` is an integer unless
    /// another cell has a decimal comma.
    #[inline(always)]
    pub fn parse_count(self, column: usize) -> Result<f64> {
        let result = match (self.parse_plain(column), self.notation(column)) {
            _ if self.line.raw_text(column).ends_with('%') => {
                Err(NumberError::Invalid("is a percentage, not a count"))
            }
            (Some(value), _) => Ok(value),
            (_, Notation::LikelyPoint) => Notation::Point.parse_real(self.text(column)),
            (_, notation) => notation.parse_real(self.text(column)),
        };
        self.ensure_non_negative(column, result.map_err(|cause| self.number_error(column, cause))?)
    }

    pub fn parse_complex(self, column: usize) -> Result<Complex<f64>> {
        match self.parse_plain(column) {
            Some(value) => Ok(value.into()),
            None => (self.notation(column).parse_cell(self.text(column)))
                .map_err(|cause| self.number_error(column, cause)),
        }
    }

    /// Returns an error about one cell of this row.
    #[cold]
    pub fn cell_error(self, column: usize, cause: impl Display) -> Error {
        let (file, column) = (self.columns.file.clone(), self.columns.label(column));
        let location = Location { file, line: self.line_number(), column };
        Error::invalid_input(cause).with_location(location)
    }

    #[inline(always)]
    fn notation(self, column: usize) -> Notation {
        self.columns.notations.get(column)
    }

    #[inline(always)]
    fn parse_plain(self, column: usize) -> Option<f64> {
        let parse = || self.notation(column).parse_plain(self.line.raw_text(column));
        self.line.stored_number(column).or_else(parse)
    }

    /// Also converts −0 to 0.
    #[inline(always)]
    fn ensure_non_negative(self, column: usize, value: f64) -> Result<f64> {
        match value < 0.0 {
            true => Err(self.cell_error(column, format!("{} is negative", self.text(column)))),
            false => Ok(value.abs()),
        }
    }

    #[cold]
    fn number_error(self, column: usize, cause: NumberError) -> Error {
        let message = match self.text(column) {
            "" => "the cell is empty".into(),
            text if is_formula(text) => message!(
                "the formula {} has no calculated result: recalculate the file in a spreadsheet \
                 program, and save it",
                quote_text(text)
            ),
            text => message!("{} {cause}", quote_text(text)),
        };
        self.cell_error(column, message)
    }
}
