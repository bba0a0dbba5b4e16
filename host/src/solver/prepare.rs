//! Validates a problem, and converts it to the form that core solves fastest and most accurately.

use lbsda_core::domain::{Density, SimplexOf};
use lbsda_core::operator::{Dense, Ket, Pauli, Row};
use lbsda_core::traits::Operator;
use nalgebra::Complex;

use super::masks::MaskStorage;
use super::outcomes::{OutcomeSelection, OutcomeSelector};
use crate::error::{Context, Result, bail, ensure};
use crate::linalg::Dyn;
use crate::model::problem::{DomainKind, Operators, Problem};

/// The operators in the layout of core's flat tables.
#[derive(Clone, Debug)]
pub(super) enum Layout<T> {
    Rows(Vec<T>),
    Masks(MaskStorage<T>),
    RealKets(Vec<T>),
    RealMatrices(Vec<T>),
    Kets(Vec<Complex<T>>),
    Matrices(Vec<Complex<T>>),
    Paulis(Vec<Pauli>),
}

/// A checked problem in which each operator is scaled by a power of two to about 1. That changes
/// no solution, and lets f32 hold entries of any magnitude.
#[derive(Clone, Debug)]
pub struct Prepared<T> {
    pub domain: DomainKind,
    pub dim: usize,
    pub(super) layout: Layout<T>,
    pub counts: Vec<T>,
    /// Scaled like the operators. Empty if there is none.
    pub background: Vec<T>,
    /// Whether these are all outcomes of a balanced measurement, for `Problem::on`.
    pub is_balanced: bool,
    /// The mean loss of the problem as given, minus that of this one.
    pub(super) loss_offset: f64,
}

impl<T> Prepared<T> {
    /// True if the operators are stored as kets.
    pub fn has_kets(&self) -> bool {
        matches!(self.layout, Layout::Kets(_) | Layout::RealKets(_))
    }
}

impl Prepared<f64> {
    pub fn new(problem: &Problem, selection: OutcomeSelection) -> Result<Self> {
        let Problem { domain, dim, ref operators, .. } = *problem;
        ensure!(dim > 0, "the dimension is 0");
        let mut outcomes = OutcomeSelector::new(problem, selection)?;
        let (simplex, hermitian) =
            (SimplexOf::<f64, _>::new(Dyn(dim)), Density::<Complex<f64>, _>::new(Dyn(dim)));
        let layout = match (domain, operators) {
            (DomainKind::Simplex, Operators::Rows(rows)) => {
                let rows = outcomes.select(rows, dim, 1, |row| Row(row).check(simplex))?;
                outcomes.reduce_to_masks(&rows, dim).map_or(Layout::Rows(rows), Layout::Masks)
            }
            (DomainKind::Simplex, _) | (_, Operators::Rows(_)) => {
                bail!(
                    "the simplex takes rows of numbers, and the other domains take kets, matrices or Pauli strings"
                )
            }
            (_, Operators::Kets(kets)) => {
                Layout::Kets(outcomes.select(kets, dim, 2, |ket| Ket(ket).check(hermitian))?)
            }
            (_, Operators::Matrices(matrices)) => {
                let matrices = outcomes
                    .select(matrices, dim * dim, 1, |matrix| Dense(matrix).check(hermitian))?;
                factor_rank_one(&matrices, dim).map_or(Layout::Matrices(matrices), Layout::Kets)
            }
            (_, Operators::Paulis(paulis)) => Layout::Paulis(outcomes.select_paulis(paulis)?),
        };
        let layout = if domain == DomainKind::Symmetric { layout.into_real(dim)? } else { layout };
        let OutcomeSelector { counts, background, loss_offset, .. } = outcomes;
        Ok(Self {
            domain,
            dim,
            layout,
            counts,
            background,
            is_balanced: selection == OutcomeSelection::Balanced,
            loss_offset,
        })
    }

    /// The same problem in f32.
    pub fn to_f32(&self) -> Prepared<f32> {
        let real = |values: &[f64]| values.iter().map(|&value| value as f32).collect();
        let complex = |values: &[Complex<f64>]| {
            values.iter().map(|z| Complex::new(z.re as f32, z.im as f32)).collect()
        };
        let layout = match &self.layout {
            Layout::Rows(values) => Layout::Rows(real(values)),
            Layout::Masks(masks) => Layout::Rows(masks.rows().map(|entry| entry as f32).collect()),
            Layout::RealKets(values) => Layout::RealKets(real(values)),
            Layout::RealMatrices(values) => Layout::RealMatrices(real(values)),
            Layout::Kets(values) => Layout::Kets(complex(values)),
            Layout::Matrices(values) => Layout::Matrices(complex(values)),
            Layout::Paulis(paulis) => Layout::Paulis(paulis.clone()),
        };
        let Self { domain, dim, is_balanced, loss_offset, .. } = *self;
        Prepared {
            domain,
            dim,
            layout,
            counts: real(&self.counts),
            background: real(&self.background),
            is_balanced,
            loss_offset,
        }
    }
}

impl Layout<f64> {
    fn into_real(self, dim: usize) -> Result<Self> {
        let real = |values: Vec<Complex<f64>>| {
            let parts = values.iter().map(|value| (value.im == 0.0).then_some(value.re));
            parts
                .collect::<Option<_>>()
                .context("an operator is complex: use the domain \"hermitian\"")
        };
        Ok(match self {
            Self::Kets(kets) => Self::RealKets(real(kets)?),
            Self::Matrices(matrices) => Self::RealMatrices(real(matrices)?),
            Self::Paulis(paulis) => {
                let domain = Density::<f64, _>::new(Dyn(dim));
                let is_real = |pauli: &Pauli| pauli.check(domain).is_ok();
                ensure!(
                    paulis.iter().all(is_real),
                    "a Pauli string with an odd number of Y is complex: use the domain \"hermitian\""
                );
                Self::Paulis(paulis)
            }
            real => real,
        })
    }
}

/// The kets of matrices that all have rank one. A step on a ket costs O(d²) less.
fn factor_rank_one(matrices: &[Complex<f64>], dim: usize) -> Option<Vec<Complex<f64>>> {
    let mut kets = Vec::new();
    for matrix in matrices.chunks_exact(dim * dim) {
        let diagonal = |j: usize| matrix[j * dim + j].re;
        let pivot = (0..dim).max_by(|&j, &k| diagonal(j).total_cmp(&diagonal(k)))?;
        let sqrt_pivot = diagonal(pivot).max(f64::MIN_POSITIVE).sqrt();
        let ket: Vec<_> =
            matrix[pivot * dim..][..dim].iter().map(|entry| entry / sqrt_pivot).collect();
        let tolerance = 8.0 * f64::EPSILON * diagonal(pivot);
        let is_equal = |(index, entry): (usize, &Complex<f64>)| {
            (entry - ket[index % dim] * ket[index / dim].conj()).l1_norm() <= tolerance
        };
        if !matrix.iter().enumerate().all(is_equal) {
            return None;
        }
        kets.extend(ket);
    }
    Some(kets)
}
