//! A problem without its type, so that a program has one copy of the solver for each domain.

use super::likelihood::{Cost, Passes};
use super::linearization::Linearize;
use crate::Domain;

/// What Newton's method needs of a problem.
pub struct NewtonView<'a, D: Domain> {
    pub domain: D,
    /// The number of events, N.
    pub total: D::Real,
    pub outcome_count: usize,
    /// Whether the table lists every outcome, so that H is the sum of its operators. Otherwise H is I.
    pub is_exhaustive: bool,
    /// Whether the counts are small and fractional, and so are likely to be frequencies.
    pub has_frequencies: bool,
    /// Whether the operators are kets, whose probabilities are computed from the source's factor.
    pub has_kets: bool,
    pub passes: &'a dyn Linearize<D>,
}

/// What a [`Fit`](crate::Fit) needs of a problem, whose H is I. A program that only uses
/// [`NewtonView`] does not link these passes.
pub struct FitView<'a, D: Domain> {
    pub base: NewtonView<'a, D>,
    pub has_background: bool,
    pub cost: Cost,
    pub passes: &'a dyn Passes<D>,
}
