//! The traits through which a fit reads a problem.

use super::view::{FitView, NewtonView};
use crate::{Domain, Error, Real};

/// The result of a first-order pass, per count. With pᵢ the expected fraction of the counts,
/// R is Σ wᵢAᵢ / pᵢ.
#[derive(Clone)]
pub struct Evaluation<D: Domain> {
    /// R − H. At the optimum it has no positive eigenvalue.
    pub negative_gradient: D::Point,
    /// The maximum number of roundings of a term in that sum.
    pub rounding_depth: usize,
    /// The sum of the absolute values of those terms' traces. It is 0 on the simplex.
    pub absolute_trace: D::Real,
    /// Σ wᵢ (tr Aᵢ / pᵢ)². An error δ in the point changes the loss by about this × ‖δ‖²/2, beyond
    /// the first order. It is 0 on the simplex, where every probability keeps its relative accuracy.
    pub sensitivity: D::Real,
    /// With a background, the curvature of the loss along the point itself.
    pub radial_curvature: D::Real,
}

/// Estimated work, in multiply-adds.
#[derive(Clone, Copy)]
pub struct Cost {
    /// Of one first-order pass.
    pub pass: usize,
    /// Of writing one row of a Hessian.
    pub per_row: usize,
    /// Whether the table is applied all at once, so that the block length has no effect.
    pub is_whole: bool,
}

/// A [`Problem`](crate::Problem) without its type parameters. This is all that a [`Fit`](crate::Fit) sees of one.
///
/// The trait is sealed. For a measurement of your own, implement [`Table`](crate::traits::Table) or
/// [`Transform`](crate::traits::Transform). The [`fit`](crate::fit) module has an example.
pub trait Likelihood<D: Domain>: Passes<D> {
    /// The domain.
    fn domain(&self) -> D;
    /// The number of events.
    fn total(&self) -> D::Real;
    /// The mean loss per count at a point. With a background the point's trace is the signal's
    /// fraction of the counts, and the loss includes that trace less 1.
    fn loss(&self, point: &D::Point) -> Result<D::Real, Error>;

    /// The number of outcomes with counts.
    fn observed(&self) -> usize {
        self.count_observed()
    }

    /// Whether known counts are added to the predictions.
    fn has_background(&self) -> bool;

    /// R = Σ wᵢAᵢ / tr(Aᵢρ) at a point: the negative gradient of the logarithms in the loss.
    fn ratio(&self, point: &D::Point) -> Result<D::Point, Error> {
        // Nothing is certified here, so the whole pass is one plain sum.
        let mut ratio = self.evaluate(point, None, usize::MAX)?.negative_gradient;
        self.domain().add_identity(&mut ratio, D::Real::ONE);
        Ok(ratio)
    }
}

/// The part of [`Likelihood`] that has no name outside this crate, which seals that trait.
pub trait Passes<D: Domain> {
    fn newton_view(&self) -> NewtonView<'_, D>;
    fn data(&self) -> FitView<'_, D>;
    fn count_observed(&self) -> usize;
    /// A first-order pass at `point`, whose factor is `frame` if that is known. Sums are plain within
    /// `block_len` outcomes, and compensated between blocks.
    fn evaluate(
        &self,
        point: &D::Point,
        frame: Option<&D::Frame>,
        block_len: usize,
    ) -> Result<Evaluation<D>, Error>;
}

/// The smallest eigenvalue that a point is given, relative to its trace. It exceeds the rounding error
/// of forming the point and of computing a probability from it.
#[inline(always)]
pub(crate) fn min_relative_eigenvalue<D: Domain>(domain: D) -> D::Real {
    D::Real::EPSILON * D::Real::of_usize(domain.dim() + 2)
}
