//! The random draws that all simulations share.

use nalgebra::Complex;
use rand_core::Rng;
use rand_distr::{Distribution, StandardNormal, StandardUniform};

use crate::linalg::folded::Ket;
use crate::statistics::sampling::draw_poisson;

/// A uniform draw from [0, 1).
pub fn draw_uniform(rng: &mut impl Rng) -> f64 {
    StandardUniform.sample(rng)
}

/// A vector whose real parts, and imaginary parts if `is_complex`, are standard normal.
pub(super) fn draw_gaussian(dim: usize, is_complex: bool, rng: &mut impl Rng) -> Ket {
    let mut normal = || StandardNormal.sample(rng);
    Ket::from_fn(dim, |_, _| Complex::new(normal(), if is_complex { normal() } else { 0.0 }))
}

/// A uniformly distributed pure state.
pub fn draw_ket(dim: usize, is_complex: bool, rng: &mut impl Rng) -> Ket {
    draw_gaussian(dim, is_complex, rng).normalize()
}

/// Poisson counts in proportion to `weights`, with an expected total of `events`.
pub(super) fn draw_weighted_counts(weights: &[f64], events: f64, rng: &mut impl Rng) -> Vec<f64> {
    let total: f64 = weights.iter().sum();
    let draw =
        |weight: &f64| draw_poisson(events * weight / total, rng).expect("events is below 1e19");
    weights.iter().map(draw).collect()
}
