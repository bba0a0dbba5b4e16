//! The unbiased linear estimate around a fit, and its covariance.
//!
//! Positivity biases the maximum-likelihood estimate near a pure state. One step of weighted least
//! squares from it, without that constraint, is free of the bias, and its errors are Gaussian.

use super::newton::{Form, System};
use crate::domain::min_scratch_len;
use crate::linalg::slices::dot;
use crate::problem::{NewtonView, Weighting};
use crate::{Domain, Error, Real};

/// An eigenvalue counts towards the rank if its square exceeds this multiple of its variance. One that
/// only the barrier keeps above zero stays below the barrier parameter.
const MIN_SIGNIFICANCE: f64 = 0.05;

pub(crate) struct LinearFit<'a, D: Domain> {
    system: System<'a, D>,
    frame: &'a D::Frame,
    /// The weighted sum of the residuals, in the frame.
    score: D::Point,
    /// Pearson's χ² of the fit.
    pub chi_squared: D::Real,
    /// The number of outcomes that were measured.
    pub measured_count: usize,
    /// The rank of the fit.
    pub rank: usize,
}

impl<'a, T: Real, D: Domain<Real = T>> LinearFit<'a, D> {
    /// Around the source of `frame`. Each outcome's variance is its mean plus `variance_floor`.
    #[inline(never)]
    pub fn new(
        problem: &NewtonView<D>,
        scratch: &'a mut [T],
        frame: &'a D::Frame,
        variance_floor: T,
    ) -> Result<Self, Error> {
        if scratch.len() < min_scratch_len(problem.domain.unknowns()) {
            return Err(Error::BufferTooSmall);
        }
        let mut system = System { domain: problem.domain, form: Form::Full, scratch };
        let (sums, curvatures) =
            system.factor(problem, frame, Weighting::FittedVariance(variance_floor), T::ZERO)?;
        Ok(Self {
            system,
            frame,
            score: sums.negative_gradient,
            chi_squared: sums.chi_squared,
            measured_count: sums.measured_count,
            rank: curvatures
                .iter()
                .filter(|&&curvature| curvature > T::of(MIN_SIGNIFICANCE))
                .count(),
        })
    }

    /// How much larger tr(`observable` X) is for the linear estimate than for the fit, and its variance.
    #[inline(never)]
    pub fn compute_shift_and_variance(&mut self, mut observable: D::Point) -> [T; 2] {
        self.system.domain.transform_in_place(self.frame, &mut observable);
        let weights = self.system.solve(&observable);
        [dot(&weights, &self.score), dot(&weights, &observable).at_least(T::ZERO)]
    }
}
