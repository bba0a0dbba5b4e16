//! The goodness-of-fit test, and the bias that a misfit can cause in an amplitude.

use super::packed::{add_outer, symmetric_product};
use crate::linalg::slices::{dot, update};
use crate::{GoodnessOfFit, Real, Shape};

/// The bias as a multiple of the *shift*, the change of an amplitude that the residuals cause: see
/// [`ResidualRuns`]. A fit absorbs a fraction h of a missing component and leaves 1 − h in the
/// residuals, so 4 covers h ≤ 3/4. A larger factor inflates all errors after a poor fit.
pub(super) const BIAS_PER_SHIFT: f64 = 4.0;
/// The largest spurious amplitude of an absent component, as a multiple of the *direct* shift, from the
/// residuals in the channels that it covers. With sources omitted from a measured gamma library, absent
/// ones reached 5. A larger factor leaves more present ones undecided.
pub(super) const SPURIOUS_PER_DIRECT_SHIFT: f64 = 6.0;
/// The spurious amplitude is clamped to these multiples of the total shift. Absent sources reached 8.
pub(super) const SPURIOUS_PER_SHIFT_RANGE: [f64; 2] = [1.5, 10.0];

/// The mean and variance of the deviance of a correct model, to a few percent in each channel.
#[derive(Clone, Copy)]
pub(super) struct DevianceMoments<T> {
    mean: T,
    variance: T,
    /// The number of channels with enough counts for their deviance to be χ².
    asymptotic_channels: usize,
}

impl<T: Real> DevianceMoments<T> {
    pub const NONE: Self = Self { mean: T::ZERO, variance: T::ZERO, asymptotic_channels: 0 };

    /// Adds a channel with the expected count μ.
    #[inline(always)]
    pub fn add(&mut self, mu: T) {
        let two = T::of(2.0);
        if mu > T::of(30.0) {
            self.asymptotic_channels = self.asymptotic_channels.saturating_add(1);
        } else if mu > T::of(0.25) {
            // A rational fit to the sum over the Poisson distribution, within 0.015.
            let denominator = T::of(0.75) + mu * (T::of(1.3) + mu * (T::ONE + T::HALF * mu));
            let mean = T::ONE + (mu - T::of(0.49)) / denominator;
            self.mean += mean;
            self.variance += two * mean;
        } else if mu.is_positive() {
            // The leading terms, from counts of 0, 1 and 2.
            let log = mu.ln();
            let mean = two * mu * (T::of(core::f64::consts::LN_2) * mu - log);
            self.mean += mean;
            self.variance += two * (mean * mean + two * mu * (log + T::ONE) * (log + T::ONE));
        }
    }

    /// Tests `deviance` as a scaled χ² with these moments.
    pub fn is_rejected(&self, deviance: T, parameters: usize) -> bool {
        let asymptotic = T::of_usize(self.asymptotic_channels);
        let (total_mean, variance) =
            (self.mean + asymptotic, self.variance + asymptotic + asymptotic);
        let mean = total_mean - T::of_usize(parameters);
        let degrees_of_freedom = (total_mean + total_mean) * mean / variance;
        let statistic = deviance * (degrees_of_freedom / mean);
        mean > T::HALF && GoodnessOfFit::from_chi_squared(statistic, degrees_of_freedom).is_poor
    }
}

/// Runs of adjacent channels whose residuals have the same sign.
///
/// A missing or shifted peak leaves such runs. A run with the gradient s shifts the amplitudes by F⁻¹s,
/// where F is the Fisher information.
pub(super) struct ResidualRuns<T: Real, S: Shape> {
    /// Σ s sᵀ, as a packed triangle.
    scatter: S::Square<T>,
    /// The gradient of the channels before the current run.
    run_start_gradient: S::Vector<T>,
    is_deficit: bool,
}

impl<T: Real, S: Shape> ResidualRuns<T, S> {
    pub fn new(shape: S) -> Self {
        Self { scatter: shape.square(), run_start_gradient: shape.vector(), is_deficit: false }
    }

    /// Ends the current run if the next channel's `slope` changes sign. `gradient` is the sum over all
    /// earlier channels.
    #[inline(always)]
    pub fn add_channel(&mut self, shape: S, slope: T, gradient: &[T]) {
        if slope.is_positive() != self.is_deficit {
            self.is_deficit = !self.is_deficit;
            self.end_run(shape, gradient);
        }
    }

    pub fn end_run(&mut self, shape: S, gradient: &[T]) {
        shape.kernel(
            #[inline(always)]
            || {
                update(&mut self.run_start_gradient, gradient, |run_start_gradient, current| {
                    current - run_start_gradient
                });
                add_outer(&mut self.scatter, &self.run_start_gradient, &self.run_start_gradient);
                update(&mut self.run_start_gradient, gradient, |_, current| current);
            },
        );
    }

    /// √(Σ (vᵀs)² − `variance`) over the runs, where `variance` = vᵀFv is the part due to shot noise.
    /// For v = F⁻¹w this is the shift of wᵀa.
    pub fn residual_shift(&self, shape: S, v: &[T], variance: T) -> T {
        (dot(v, &symmetric_product(shape, &self.scatter, v)) - variance).at_least(T::ZERO).sqrt()
    }
}
