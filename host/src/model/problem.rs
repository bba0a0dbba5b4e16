//! A log-loss problem at run-time dimensions.

use lbsda_core::operator::Pauli;
use nalgebra::Complex;

/// The set over which the loss is minimised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DomainKind {
    Simplex,
    Symmetric,
    Hermitian,
}

/// The operators of all outcomes, one after another.
#[derive(Clone, Debug)]
pub enum Operators {
    /// `dim` non-negative numbers each, on the simplex.
    Rows(Vec<f64>),
    /// `dim` amplitudes each: the operator is vv*.
    Kets(Vec<Complex<f64>>),
    /// A positive semidefinite `dim` × `dim` matrix each, column by column as in core.
    Matrices(Vec<Complex<f64>>),
    /// The projectors (I ± P)/2 of Pauli strings P.
    Paulis(Vec<Pauli>),
}

/// Takes Hermitian matrices from the order of files, row by row, to that of [`Operators`], or back.
pub fn transpose_hermitian(mut matrices: Vec<Complex<f64>>) -> Vec<Complex<f64>> {
    // Unlike a negation, this writes no −0.
    matrices.iter_mut().for_each(|entry| entry.im = 0.0 - entry.im);
    matrices
}

/// Minimise −Σ countᵢ log tr(Aᵢρ).
#[derive(Clone, Debug)]
pub struct Problem {
    pub domain: DomainKind,
    pub dim: usize,
    pub operators: Operators,
    pub counts: Vec<f64>,
    /// Known expected counts per outcome. The operators must then sum to the identity.
    pub background: Option<Vec<f64>>,
}

impl Problem {
    /// A problem on the simplex, without a background.
    pub fn from_rows(dim: usize, rows: Vec<f64>, counts: Vec<f64>) -> Self {
        let (domain, operators) = (DomainKind::Simplex, Operators::Rows(rows));
        Self { domain, dim, operators, counts, background: None }
    }

    /// The trace of each operator.
    pub fn traces(&self) -> Vec<f64> {
        let dim = self.dim;
        match &self.operators {
            Operators::Rows(rows) => rows.chunks(dim).map(|row| row.iter().sum()).collect(),
            Operators::Kets(kets) => {
                kets.chunks(dim).map(|ket| ket.iter().map(Complex::norm_sqr).sum()).collect()
            }
            Operators::Matrices(matrices) => {
                let trace = |matrix: &[Complex<f64>]| {
                    matrix.iter().step_by(dim + 1).map(|entry| entry.re).sum()
                };
                matrices.chunks(dim * dim).map(trace).collect()
            }
            Operators::Paulis(paulis) => vec![dim as f64 / 2.0; paulis.len()],
        }
    }
}
