//! Intervals for the eigenvalues, and for their functions purity and entropy.

use rand_core::Rng;

use super::inversion::{draw_error, invert_counts};
use crate::linalg::Eigendecomposition;
use crate::linalg::folded::{Matrix, Vector, outer_square};
use crate::statistics::intervals::{
    Interval, IntervalEstimator, LinearEstimate, Objective, Weighting, Z, pull_back_gradient,
};

/// The number of draws of the error. Their mean square then has a standard error of a tenth of its scatter.
const DRAW_COUNT: usize = 100;
/// A factor on the purity's limits. The variance is computed at the estimate, and so is too small
/// whenever the estimate is too low. A larger factor gives more coverage and wider intervals.
const PURITY_MARGIN: f64 = 1.1;
/// Above this purity, the fit errs towards mixed states and its region gives a safe lower limit.
const MIN_REGION_PURITY: f64 = 0.8;
/// The radius of that region, in nats. The worst direction is chosen by the data, so it is wider
/// than for a linear quantity: three standard deviations.
const PURITY_RADIUS: f64 = 4.5;

pub struct SpectralLimits {
    pub purity: Interval,
    /// The largest first. The intervals are simultaneous.
    pub eigenvalues: Vec<[f64; 2]>,
}

struct Purity;

impl Objective for Purity {
    fn value(&self, factor: &Matrix) -> f64 {
        outer_square(factor).norm_squared()
    }

    fn gradient(&self, factor: &Matrix) -> Vector {
        pull_back_gradient(&outer_square(factor).scale(2.0), factor)
    }
}

impl SpectralLimits {
    pub fn new(estimator: &IntervalEstimator, fitted: &Matrix, rng: &mut impl Rng) -> Self {
        let dim = fitted.nrows();
        let range = [1.0 / dim as f64, 1.0];
        let linear =
            estimator.input.is_complete.then(|| Self::from_inversion(estimator, rng)).flatten();
        let Self { mut purity, mut eigenvalues } = linear.unwrap_or_else(|| Self {
            purity: Interval::between(range),
            eigenvalues: vec![[0.0, 1.0]; dim],
        });
        if fitted.norm_squared() > MIN_REGION_PURITY {
            let low = estimator.limit(&Purity, PURITY_RADIUS, range, 0);
            let mirrored = (2.0 * fitted.norm_squared() - low).min(1.0);
            if low > purity.limits[0] {
                purity = Interval::between([low, purity.limits[1].max(mirrored)]);
            }
        }
        // tr ρ² ≤ λ₁ ≤ √(tr ρ²), and λₖ₊₁ ≤ (1 − λ₁)/k.
        let [low, high] = purity.limits;
        let top = eigenvalues[0][0].max(low);
        eigenvalues[0] = [top, eigenvalues[0][1].min(high.sqrt()).max(top)];
        for (k, limits) in eigenvalues.iter_mut().enumerate().skip(1) {
            *limits = limits.map(|limit| limit.min((1.0 - top) / k as f64));
        }
        Self { purity, eigenvalues }
    }

    /// From the inverted state ρ + E. Its purity is too high by ‖E‖² on average, and its eigenvalues
    /// are off by at most the largest of E (Weyl).
    fn from_inversion(estimator: &IntervalEstimator, rng: &mut impl Rng) -> Option<Self> {
        let source = invert_counts(estimator);
        let (state, dim) = (source.unscale(source.trace().re), source.nrows());
        let first_order = estimator.estimate(&state.scale(2.0), Weighting::Plain)?;
        if !first_order.half_widths.iter().all(|half_widths| half_widths.is_finite()) {
            return None;
        }
        let mut error = |floor| draw_error(estimator, &source, floor, rng);
        let squares = Vector::from_fn(DRAW_COUNT, |_, _| error(0.0).norm_squared());
        // Scatter beyond shot noise is uncertain, so its part of the bias only extends the lower
        // limit.
        let (bias, second_order) = (squares.mean(), Z * squares.variance().sqrt());
        let shot_bias = bias / estimator.input.inflation.powi(2);
        let mut half_widths = first_order
            .half_widths
            .map(|half_widths| PURITY_MARGIN * half_widths.hypot(second_order));
        half_widths[0] += bias - shot_bias;
        let range = [1.0 / dim as f64, 1.0];
        let value = (state.norm_squared() - shot_bias).clamp(range[0], range[1]);
        let limits = LinearEstimate { value, half_widths }.within(range);

        let largest = |[min, max]: [f64; 2]| max.max(-min);
        let mut sizes: Vec<f64> = (0..DRAW_COUNT)
            .map(|_| largest(Eigendecomposition::from_hermitian(&error(1.0)).range()))
            .collect();
        sizes.sort_by(f64::total_cmp);
        let half_widths = [sizes[DRAW_COUNT * 96 / 100]; 2];
        let values = Eigendecomposition::from_hermitian(&state).values.into_iter().rev();
        let eigenvalues =
            values.map(|value| LinearEstimate { value, half_widths }.within([0.0, 1.0]));
        Some(Self {
            purity: Interval { limits, unbiased: Some(value), is_undetermined: false },
            eigenvalues: eigenvalues.collect(),
        })
    }

    /// The entropy's limits: those of the most and the least uneven eigenvalues within their own
    /// limits.
    pub fn entropy(&self) -> [f64; 2] {
        let entropy = |values: &[f64]| -> f64 {
            values.iter().filter(|&&value| value > 0.0).map(|value| -value * value.log2()).sum()
        };
        let mut remaining = 1.0 - self.eigenvalues.iter().map(|[low, _]| low).sum::<f64>();
        let fill = |&[low, high]: &[f64; 2]| {
            let added = remaining.min(high - low).max(0.0);
            remaining -= added;
            low + added
        };
        let most_uneven: Vec<f64> = self.eigenvalues.iter().map(fill).collect();

        let at_level = |level: f64| -> Vec<f64> {
            self.eigenvalues.iter().map(|&[low, high]| level.max(low).min(high)).collect()
        };
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..60 {
            let level = (low + high) / 2.0;
            *(if at_level(level).iter().sum::<f64>() < 1.0 { &mut low } else { &mut high }) = level;
        }
        // The Rényi entropy −log tr ρ² is a lower limit too.
        let min = entropy(&most_uneven).max(-self.purity.limits[1].log2()).max(0.0);
        [min, entropy(&at_level(high)).max(min)]
    }
}
