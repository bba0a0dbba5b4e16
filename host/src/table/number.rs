//! Parses real and complex numbers with a decimal point or a decimal comma.

use nalgebra::Complex;

use crate::error::OptionId;

/// Thousands separators other than the point and the comma.
const GROUP_SEPARATORS: [char; 4] = [' ', '\u{a0}', '\u{202f}', '\''];
const MISSING_VALUES: [&str; 11] =
    ["nan", "nat", "na", "n/a", "null", "none", "inf", "infinity", "#n/a", "#nv", "?"];

/// A column's decimal mark. It affects only ambiguous cells, such as `1,234` and `1.234`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Notation {
    Point,
    Comma,
    /// Undetermined, but points do not group thousands, as in a comma-separated file.
    LikelyPoint,
    Unknown,
}

/// Why a cell is not a number. In a message, it follows the quoted cell.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum NumberError {
    #[error("{0}")]
    Invalid(&'static str),
    #[error(
        "is ambiguous: the mark may be decimal or may group thousands; save the file without digit \
         grouping, or give {option} point or {option} comma",
        option = OptionId::Decimal
    )]
    AmbiguousMark,
}

impl Notation {
    pub fn is_determined(self) -> bool {
        matches!(self, Self::Point | Self::Comma)
    }

    /// Returns the notation of `cell`, if it is valid in only one.
    pub fn detect(cell: &str) -> Option<Self> {
        let last_mark = char::from(cell.bytes().rfind(|byte| matches!(byte, b'.' | b','))?);
        let cell = strip_percent_sign(cell).unwrap_or(cell);
        match (Self::Point.parse_complex(cell), Self::Comma.parse_complex(cell)) {
            (Ok(point), Ok(comma)) if point == comma => {
                let groups_thousands = parse_with_mark(cell, last_mark).is_none()
                    && parse_with_mark(cell, opposite_mark(last_mark)).is_some();
                Some(if (last_mark == '.') != groups_thousands { Self::Point } else { Self::Comma })
            }
            _ => None,
        }
    }

    /// The fast path, for a cell in Rust's own float syntax.
    #[inline]
    pub fn parse_plain(self, cell: &str) -> Option<f64> {
        let is_unambiguous = matches!(self, Self::Point | Self::LikelyPoint) || !cell.contains('.');
        if is_unambiguous { parse_finite(cell) } else { None }
    }

    /// Parses a real number, a percentage, or a complex number whose imaginary part is 0.
    pub fn parse_real(self, cell: &str) -> Result<f64, NumberError> {
        let value = self.parse_cell(cell)?;
        if value.im == 0.0 {
            Ok(value.re)
        } else {
            Err(NumberError::Invalid("is not a real number"))
        }
    }

    /// Parses a complex number or a percentage.
    pub fn parse_cell(self, cell: &str) -> Result<Complex<f64>, NumberError> {
        match strip_percent_sign(cell) {
            Some(percentage) => Ok(self.parse_complex(percentage)? / 100.0),
            None => self.parse_complex(cell),
        }
    }

    fn parse_complex(self, cell: &str) -> Result<Complex<f64>, NumberError> {
        let cell = cell.replace('\u{2212}', "-");
        let parenthesized = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let text = parenthesized.unwrap_or(&cell).trim();
        if let Some(reordered) = move_imaginary_unit_to_end(text) {
            return self.parse_complex(&reordered);
        }
        let imaginary_units = ["i", "j", "I", "J", "im"];
        let Some(text) = imaginary_units.iter().find_map(|unit| text.strip_suffix(unit)) else {
            return match (self.parse_component(text)?, parenthesized) {
                (_, Some(_)) => Err(NumberError::Invalid(
                    "is in brackets: write a negative number with a minus sign",
                )),
                (value, None) => Ok(value.into()),
            };
        };
        let text = text.trim_end_matches([' ', '*']);
        let signs = text.rmatch_indices(['+', '-']).map(|(index, _)| index);
        let mut component_starts = signs.filter(|&index| !text[..index].ends_with(['e', 'E', '+']));
        let (re, im) = text.split_at(component_starts.next().unwrap_or(0));
        let re = if re.is_empty() { 0.0 } else { self.parse_component(re.trim_end())? };
        let im = im.strip_prefix('+').unwrap_or(im).trim_start();
        let (sign, im) = im.strip_prefix('-').map_or((1.0, im), |rest| (-1.0, rest.trim_start()));
        Ok(Complex::new(re, sign * if im.is_empty() { 1.0 } else { self.parse_component(im)? }))
    }

    fn parse_component(self, text: &str) -> Result<f64, NumberError> {
        if let Some(value) = self.parse_plain(text) {
            return Ok(value);
        }
        match (parse_with_mark(text, '.'), parse_with_mark(text, ',')) {
            (Some(point), Some(comma)) if point != comma => match self {
                Self::Point => Ok(point),
                Self::Comma => Ok(comma),
                _ => Err(NumberError::AmbiguousMark),
            },
            (Some(value), _) | (_, Some(value)) => Ok(value),
            _ if text.parse::<f64>().is_ok() => Err(NumberError::Invalid("is not a finite number")),
            _ => Err(NumberError::Invalid("is not a number")),
        }
    }
}

pub(super) fn strip_percent_sign(cell: &str) -> Option<&str> {
    cell.strip_suffix('%').map(str::trim_end)
}

/// Converts `0.5+i0.7` and `i*0.7` to `0.5+0.7i` and `0.7i`.
fn move_imaginary_unit_to_end(text: &str) -> Option<String> {
    let (before, after) = text.split_once(['i', 'j'])?;
    let magnitude = after.trim_start_matches('*');
    let starts_component = before.is_empty() || before.trim_end().ends_with(['+', '-']);
    let is_magnitude = magnitude.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && !magnitude.contains(['i', 'j']);
    (starts_component && is_magnitude).then(|| format!("{before}{magnitude}i"))
}

/// Parses a number with a decimal point, such as `2.5`, `1+0i`, `0.7j` or `(1-2j)`.
pub fn parse_complex(text: &str) -> Option<Complex<f64>> {
    if text.contains(',') { None } else { Notation::Point.parse_complex(text.trim()).ok() }
}

/// Whether `cell` is a number in some notation. `i`, `j` and `i1` count as names.
pub(super) fn is_number(cell: &str) -> bool {
    let is_name = || !has_digit(cell) || cell.starts_with(['i', 'j']) && !cell.contains(['.', ',']);
    parse_finite(cell).is_some() || !is_name() && Notation::Point.parse_cell(cell).is_ok()
}

pub(super) fn has_digit(text: &str) -> bool {
    text.contains(char::is_numeric)
}

/// Whether `cell` is a placeholder for a missing number, such as `NaN` or `#DIV/0!`.
pub fn is_missing_value(cell: &str) -> bool {
    let unsigned = cell.trim_start_matches(['-', '+']);
    let is_spreadsheet_error = cell.starts_with('#')
        && !cell.contains(|c: char| c == ' ' || c.is_lowercase())
        && cell.ends_with(['!', '?']);
    is_spreadsheet_error || MISSING_VALUES.iter().any(|value| unsigned.eq_ignore_ascii_case(value))
}

/// Whether `cell` is a spreadsheet formula, as opposed to a line such as `=== Run 2 ===`.
pub(super) fn is_formula(cell: &str) -> bool {
    cell.strip_prefix('=').is_some_and(|formula| !formula.starts_with(['=', ' ']))
}

/// Whether `cell` is a number, or occupies the position of one.
pub(super) fn is_value(cell: &str) -> bool {
    is_number(cell) || is_missing_value(cell) || is_formula(cell)
}

#[inline]
fn parse_finite(text: &str) -> Option<f64> {
    fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite())
}

fn opposite_mark(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

/// Parses `text` with `mark` as the decimal mark. The opposite mark or a space may group thousands.
fn parse_with_mark(text: &str, mark: char) -> Option<f64> {
    let is_separator = |c: char| c == opposite_mark(mark) || GROUP_SEPARATORS.contains(&c);
    let (integer, fraction) = text.split_once(mark).unwrap_or((text, ""));
    if let Some((first, rest)) = integer.trim_start_matches(['+', '-']).split_once(is_separator) {
        let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let is_grouped = (1..=3).contains(&first.len())
            && is_digits(first)
            && !first.starts_with('0')
            && rest.split(is_separator).all(|group| group.len() == 3 && is_digits(group));
        if !is_grouped {
            return None;
        }
    }
    if fraction.contains(is_separator) {
        return None;
    }
    let ungrouped = text.chars().filter(|&c| !is_separator(c));
    parse_finite(&ungrouped.map(|c| if c == mark { '.' } else { c }).collect::<String>())
}
