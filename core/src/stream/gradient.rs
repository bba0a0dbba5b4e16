//! The gradient g = −A / tr(Aρ) of one event or of a batch, and how it enters G.

use super::state::DualAveraging;
use super::theta::Solver;
use crate::linalg::slices::add_scaled;
use crate::{Domain, Error, Operator, Real, Shape};

/// The moments of a gradient g that a step needs after g has been added to G.
#[derive(Clone, Copy)]
pub(super) struct Gradient<T> {
    /// −tr(YgY) / tr Y: the first-order increase of tr Y, divided by tr² Y.
    pub overlap: T,
    /// The paper's local norm, min over α of tr((ρ(g + αI))²).
    pub local_norm: T,
    /// Whether g is that of one event whose operator has rank one.
    pub is_rank_one: bool,
}

impl<T: Real> Gradient<T> {
    /// The moments of `factor` × g.
    #[inline(always)]
    pub fn scaled(self, factor: T) -> Self {
        let (overlap, local_norm) = (self.overlap * factor, self.local_norm * factor * factor);
        Self { overlap, local_norm, is_rank_one: false }
    }
}

impl<T: Real, D: Domain<Real = T>> DualAveraging<D> {
    /// Adds the gradient of one observation directly to G. Returns `None` and changes nothing if the
    /// operator has no closed form for its moments, is invalid, or is the first observation.
    #[inline(always)]
    pub fn add_single(&mut self, operator: &impl Operator<D>) -> Option<Gradient<T>> {
        let [probability, first, second] = operator.moments(self.domain, &self.y)?;
        if !probability.is_moderate() {
            return None;
        }
        let (inverse, square) = (T::ONE / probability, probability * probability);
        let g = self.gradient_from_moments(first * inverse, second / square);
        operator.add_to(self.domain, inverse * self.resolvent.trace, &mut self.minus_g.low);
        // tr(YAYA) = tr²(YA) only at rank one.
        Some(Gradient { is_rank_one: !D::DIAGONAL && second.to_raw() == square.to_raw(), ..g })
    }

    /// Computes the local norm from `overlap` and `square` = tr(ρgρg).
    #[inline(always)]
    fn gradient_from_moments(&self, overlap: T, square: T) -> Gradient<T> {
        let local_norm = square - overlap * overlap / self.resolvent.square;
        Gradient { overlap, local_norm, is_rank_one: false }
    }

    /// Adds a validated observation to the batch.
    #[inline]
    pub fn add_to_batch(&mut self, operator: &impl Operator<D>) -> Result<(), Error> {
        let domain = self.domain;
        if !self.is_started() {
            inverse_probability(operator.probability(domain, &self.initial_y()))?;
            self.start();
        }
        domain.shape().kernel(
            #[inline(always)]
            || {
                let weight = inverse_probability(operator.probability(domain, &self.y))?;
                operator.add_to(domain, weight, &mut self.batch);
                Ok(())
            },
        )
    }

    /// The sum of the batch's gradients.
    #[inline(never)] // Its temporaries must not add to the step's stack frame.
    pub fn batch_gradient(&self) -> Gradient<T> {
        let [overlap, square] = self.domain.shape().kernel(
            #[inline(always)]
            || self.domain.moments(&self.y, &self.batch),
        );
        let g = self.gradient_from_moments(overlap, square);
        Gradient { local_norm: g.local_norm.at_least(T::ZERO), ..g }
    }

    /// Adds −`weight` times the batch to G, clears the batch, and runs parts 2 and 3 of the step. A
    /// `weight` of tr Y adds the unscaled gradients.
    #[inline(never)] // One copy serves both estimators.
    pub fn step_on_batch(
        &mut self,
        (weight, g): (T, Gradient<T>),
        inverse_eta: T,
        solver: Solver,
        weight_in_mean: T,
    ) {
        self.domain.shape().kernel(
            #[inline(always)]
            || {
                add_scaled(&mut self.minus_g.low, weight, &self.batch);
                self.batch.fill(T::ZERO);
                self.update_iterate(Gradient { is_rank_one: false, ..g }, inverse_eta, solver);
                self.update_mean(weight_in_mean);
            },
        );
    }
}

#[inline(always)]
pub(super) fn inverse_probability<T: Real>(probability: T) -> Result<T, Error> {
    if !probability.is_finite() {
        Err(Error::NotFinite)
    } else if probability < T::MIN_POSITIVE / T::EPSILON {
        Err(Error::ZeroProbability)
    } else {
        Ok(T::ONE / probability)
    }
}
