//! The interval of the fidelity to a mixed target σ, which is not linear in the state.
//!
//! The fidelity is concave, so noise lowers it, unless the noise is in eigenvalues that are really
//! zero. The interval is that of its tangent, extended by an estimate of each of those biases.

use std::f64::consts::FRAC_PI_2;

use rand_core::Rng;

use super::inversion::draw_error;
use crate::linalg::folded::{Matrix, Vector, congruence, outer_square, product};
use crate::linalg::{Eigendecomposition, compute_simplex_shift};
use crate::statistics::intervals::{
    Interval, IntervalEstimator, Objective, Weighting, pull_back_gradient,
};

/// A factor on the estimated bias, which comes from few draws and from a projection instead of a
/// refit. It is the smallest that reaches the coverage on the grid of tests/tomography/coverage.rs.
const BIAS_MARGIN: f64 = 1.2;
/// Eigenvalues below this many times ‖E‖/√k may be noise. Wigner's edge is 2, but the fit is less
/// noisy than linear inversion; at 1.2, one qubit fell short of its coverage.
const NOISE_EDGE: f64 = 1.6;
/// Up to this dimension, the region around the fit is cheap enough to tighten the lower limit.
const MAX_REGION_DIM: usize = 4;
/// Its radius in nats: three standard deviations, as the data choose the worst direction.
const RADIUS: f64 = 4.5;

/// The fidelity to σ = SS†, which is (tr √(S†ρS))².
struct Fidelity {
    root: Matrix,
}

impl Fidelity {
    fn new(target: &Matrix) -> Self {
        let spectrum = Eigendecomposition::from_hermitian(target);
        let dim = target.nrows();
        let rank = spectrum.values.iter().filter(|&&value| value > 1e-14).count().max(1);
        Self { root: spectrum.factor(|value| value).columns(dim - rank, rank).into_owned() }
    }

    fn evaluate(&self, state: &Matrix) -> f64 {
        sum_of_roots(&Eigendecomposition::from_hermitian(&congruence(&self.root, state)))
            .powi(2)
            .min(1.0)
    }

    /// G such that tr(Gρ) touches the fidelity at `state`, within its support.
    fn tangent(&self, state: &Matrix) -> Matrix {
        let overlap = Eigendecomposition::from_hermitian(&congruence(&self.root, state));
        let inverse =
            overlap.factor(|value| if value > 1e-15 { value.sqrt().recip() } else { 0.0 });
        outer_square(&product(&self.root, &inverse)).scale(sum_of_roots(&overlap))
    }
}

impl Objective for Fidelity {
    fn value(&self, factor: &Matrix) -> f64 {
        self.evaluate(&outer_square(factor))
    }

    fn gradient(&self, factor: &Matrix) -> Vector {
        pull_back_gradient(&self.tangent(&outer_square(factor)), factor)
    }
}

fn sum_of_roots(spectrum: &Eigendecomposition) -> f64 {
    spectrum.values.iter().map(|value| value.max(0.0).sqrt()).sum()
}

pub fn compute_interval(
    estimator: &IntervalEstimator,
    state: &Matrix,
    target: &Matrix,
    rng: &mut impl Rng,
) -> Interval {
    let fidelity = Fidelity::new(target);
    let is_complete = estimator.input.is_complete;
    let limits = is_complete
        .then(|| compute_tangent_limits(estimator, state, target, &fidelity, rng))
        .flatten();
    let limits = limits.unwrap_or_else(|| estimator.compute_extremes(&fidelity, [0.0, 1.0], 1));
    Interval {
        limits,
        unbiased: None,
        is_undetermined: estimator.is_undetermined(&fidelity, [0.0, 1.0], limits),
    }
}

fn compute_tangent_limits(
    estimator: &IntervalEstimator,
    state: &Matrix,
    target: &Matrix,
    fidelity: &Fidelity,
    rng: &mut impl Rng,
) -> Option<[f64; 2]> {
    let dim = state.nrows();
    // One draw in high dimensions is as good as many in low ones.
    let draws = (16 / dim).max(1);
    let errors: Vec<Matrix> =
        (0..draws).map(|_| draw_error(estimator, estimator.input.fitted, 0.0, rng)).collect();
    let mean = |f: &dyn Fn(&Matrix) -> f64| errors.iter().map(f).sum::<f64>() / draws as f64;

    // The bias is largest at the state nearest to σ that the noise allows.
    let towards_target = |fraction: f64| state + (target - state).scale(fraction);
    let fraction = (mean(&|error| error.norm()) / (target - state).norm()).min(1.0);
    let nearest = towards_target(fraction);
    let antithetic_sum = |error: &Matrix| {
        [&nearest + error, &nearest - error]
            .iter()
            .map(|perturbed| fidelity.evaluate(&project_on_states(perturbed)))
            .sum::<f64>()
    };
    let bias = (fidelity.evaluate(&nearest) - 0.5 * mean(&antithetic_sum)).max(0.0);

    // At the fit itself the tangent would be vertical wherever an eigenvalue is zero.
    let pilot = towards_target(0.25 * fraction);
    let tangent = estimator.estimate(&fidelity.tangent(&pilot), Weighting::Best)?;
    let fitted = fidelity.evaluate(state);
    let high = fitted.max(tangent.value) + tangent.half_widths[1] + BIAS_MARGIN * bias;

    // Near 1 the fidelity is quadratic in the error, but the angle arccos √F is linear.
    let angle = |fidelity: f64| fidelity.sqrt().acos();
    let typical = mean(&|error| error.norm()) / (dim * dim) as f64;
    let angle_error = (tangent.half_widths[0]
        / (2.0 * angle(fidelity.evaluate(&pilot))).sin().max(typical))
    .max(typical);
    let mut low = (angle(fitted) + angle_error).min(FRAC_PI_2).cos().powi(2);
    if dim <= MAX_REGION_DIM && 1.0 - low > 4.0 * (1.0 - fitted) {
        low = low.max(estimator.limit(fidelity, RADIUS, [0.0, 1.0], 0));
    }
    if let Some(resolved) = remove_noise_eigenvalues(state, &errors) {
        let tangent = estimator.estimate(&fidelity.tangent(&resolved), Weighting::Best)?;
        low = low.min(fidelity.evaluate(&resolved) - tangent.half_widths[0]);
    }
    (!low.is_nan() && !high.is_nan()).then_some([low.max(0.0), high.min(1.0)])
}

/// The state without the eigenvalues that noise explains, or `None` if those are zero already.
///
/// On a null space of dimension k, an error E makes eigenvalues of up to 2‖E‖/√k (Wigner).
fn remove_noise_eigenvalues(state: &Matrix, errors: &[Matrix]) -> Option<Matrix> {
    let spectrum = Eigendecomposition::from_hermitian(state);
    let rotated: Vec<Matrix> =
        errors.iter().map(|error| congruence(&spectrum.vectors, error)).collect();
    let noise = |k: usize| {
        let squares: f64 =
            rotated.iter().map(|error| error.view((0, 0), (k, k)).norm_squared()).sum();
        NOISE_EDGE * (squares / (k * errors.len()) as f64).sqrt()
    };
    let null = (1..state.nrows()).rev().find(|&k| spectrum.values[k - 1] < noise(k))?;
    let kept = spectrum.factor(|value| value).remove_columns(0, null);
    (spectrum.values[null - 1] > 1e-10).then(|| outer_square(&kept.normalize()))
}

/// The state nearest to a Hermitian matrix: its eigenvalues are shifted equally, and clamped at zero.
fn project_on_states(matrix: &Matrix) -> Matrix {
    let spectrum = Eigendecomposition::from_hermitian(matrix);
    let shift = compute_simplex_shift(spectrum.values.iter().rev());
    outer_square(&spectrum.factor(|value| value - shift))
}
