//! Settings that are written as polarisation letters, such as `HV`.

use nalgebra::Complex;

use super::Apparatus;
use crate::error::{Context, Result};
use crate::model::experiment::MAX_QUBITS;
use crate::table::{Table, quote_text};

/// The amplitudes of each party's ket.
pub type Kets = Vec<Vec<Complex<f64>>>;

fn strip_punctuation(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|&c| !" ,|>⟩_".contains(c))
}

/// Parses a setting such as `HV` or `|H>|V>`.
pub fn parse_letters(text: &str, apparatus: &Apparatus) -> Result<Kets> {
    let to_ket = |letter| Some(apparatus.polarization(letter)?.ket().as_slice().to_vec());
    // This many letters are enough to exceed the limit on qubits.
    let kets: Option<Kets> = strip_punctuation(text).take(4 * MAX_QUBITS).map(to_ket).collect();
    kets.with_context(|| {
        format!("{} is not made of the letters H, V, D, A, R and L", quote_text(text))
    })
}

pub fn is_letters(text: &str) -> bool {
    let (mut letters, apparatus) = (strip_punctuation(text).peekable(), Apparatus::default());
    letters.peek().is_some() && letters.all(|letter| apparatus.polarization(letter).is_some())
}

/// Whether every cell of `column` is a setting, and they vary. `AM` and `PM` alone do not count.
pub fn is_letter_column(table: &Table, column: usize) -> bool {
    let cells = || table.rows().map(|row| row.text(column));
    cells().all(is_letters)
        && table.is_varying(column)
        && cells().any(|cell| cell.contains(|c| "HVDRLhvdrl".contains(c)))
}
