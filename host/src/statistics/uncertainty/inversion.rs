//! The state by linear inversion, and draws of its error.

use nalgebra::DVector;
use rand_core::Rng;
use rand_distr::{Distribution, StandardNormal};

use crate::linalg::folded::{Matrix, Vector};
use crate::statistics::intervals::IntervalEstimator;

pub fn draw_normal(len: usize, rng: &mut impl Rng) -> Vector {
    DVector::from_fn(len, |_, _| StandardNormal.sample(rng))
}

/// The unbiased X: the state times the brightness.
pub fn invert_counts(estimator: &IntervalEstimator) -> Matrix {
    let input = estimator.input;
    let signal =
        input.counts.iter().zip(input.background).map(|(count, background)| count - background);
    estimator.invert(&Vector::from_iterator(input.counts.len(), signal))
}

/// The error of the state X/tr X, to first order, if each count has normal noise of the variance
/// nᵢ + `floor`.
pub fn draw_error(
    estimator: &IntervalEstimator,
    source: &Matrix,
    floor: f64,
    rng: &mut impl Rng,
) -> Matrix {
    let input = estimator.input;
    let mut noise = draw_normal(input.counts.len(), rng) * input.inflation;
    noise.iter_mut().zip(input.counts).for_each(|(noise, n)| *noise *= (n + floor).sqrt());
    let (error, brightness) = (estimator.invert(&noise), source.trace().re);
    (&error - source.scale(error.trace().re / brightness)).unscale(brightness)
}
