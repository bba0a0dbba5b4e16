//! The likelihood around its maximum, and the errors that follow from it.

use super::Mixture;
use super::active_set::ActiveSetCholesky;
use super::misfit::{
    BIAS_PER_SHIFT, DevianceMoments, ResidualRuns, SPURIOUS_PER_DIRECT_SHIFT,
    SPURIOUS_PER_SHIFT_RANGE,
};
use super::packed::{entry, symmetric_product};
use super::pass::Evaluation;
use super::refit::RefitSettings;
use crate::linalg::slices::{add_scaled, at, dot, scale, set_at, update2};
use crate::{Count, Real, Shape};

/// Refits stop at this change of the log-likelihood, which is too small to affect a decision.
const REFIT_TOLERANCE: f64 = 2e-3;
/// The largest fraction of the information that is attributed to template noise. The standard error is
/// divided by 1 − fraction, so this limits its inflation to 20 times.
const MAX_NOISE_FRACTION: f64 = 0.95;

/// The cap, in nats, on each zero amplitude's term in [`Optimum::increase_from_active_bounds`]: two
/// standard deviations.
const MAX_INCREASE_PER_BOUND: f64 = 2.0;

/// The result of a [`FisherInformationPass`](super::fisher::FisherInformationPass). Matrices are packed
/// triangles.
pub(super) struct Optimum<T: Real, S: Shape> {
    pub point: Evaluation<T, S>,
    /// The factor of the Fisher information F of all estimated amplitudes, and the diagonal of F.
    pub information: ActiveSetCholesky<T, S>,
    pub diagonal: S::Vector<T>,
    /// Whether there are enough counts for F to be within a factor of 2 of the Hessian.
    pub is_regular: bool,
    /// F if `is_regular`, and otherwise the Hessian.
    pub hessian: S::Square<T>,
    /// The factor of `hessian` for the amplitudes that are not zero.
    pub active_set: ActiveSetCholesky<T, S>,
    /// The part of F that is only the noise of measured components, by columns of the table.
    pub template_noise: S::Square<T>,
    pub runs: ResidualRuns<T, S>,
    pub deviance_moments: DevianceMoments<T>,
    pub is_poor_fit: bool,
}

/// The uncertainty of a weighted sum wᵀa of the amplitudes.
pub(super) struct Uncertainty<T: Real, S: Shape> {
    /// F⁻¹w, and wᵀF⁻¹w.
    pub covariances: S::Vector<T>,
    pub variance: T,
    /// The fraction of the Fisher information that is not due to template noise, which makes templates
    /// appear more distinct than they are.
    pub signal_fraction: T,
    /// The standard error from counting.
    pub sigma: T,
    /// The bound on the bias from a misfit: 0 after a good fit.
    pub bias: T,
    /// The largest value that the misfit could give the sum if its components were absent.
    pub max_spurious_amplitude: T,
}

impl<T: Real, S: Shape> Uncertainty<T, S> {
    /// The error to report: √(σ² + (bias/2)²), so that twice the error covers the bias.
    pub fn inflated_sigma(&self) -> T {
        (self.sigma * self.sigma + T::of(0.25) * self.bias * self.bias).sqrt()
    }
}

impl<T: Real, S: Shape> Optimum<T, S> {
    pub fn empty(shape: S) -> Self {
        Self {
            point: Evaluation {
                amplitudes: shape.vector(),
                value: T::ZERO,
                gradient: shape.vector(),
            },
            information: ActiveSetCholesky::empty(shape),
            diagonal: shape.vector(),
            is_regular: false,
            hessian: shape.square(),
            active_set: ActiveSetCholesky::empty(shape),
            template_noise: shape.square(),
            runs: ResidualRuns::new(shape),
            deviance_moments: DevianceMoments::NONE,
            is_poor_fit: false,
        }
    }

    /// Minimises the quadratic model. `fixed` optionally gives the index and the value of one
    /// amplitude. `active_set` must be a factor of `self.hessian`.
    pub fn minimize_quadratic_model<C: Count>(
        &self,
        mixture: &Mixture<T, S, C>,
        active_set: &mut ActiveSetCholesky<T, S>,
        fixed: Option<(usize, T)>,
    ) -> Evaluation<T, S> {
        let Evaluation { amplitudes, value, gradient } = &self.point;
        let (k, change) = fixed.map_or((0, T::ZERO), |(k, value)| (k, value - at(amplitudes, k)));
        let mut slopes = gradient.clone();
        for (j, slope) in slopes.iter_mut().enumerate() {
            *slope += change * entry(&self.hessian, j, k);
        }
        let mut step = active_set.solve_qp(
            mixture,
            &self.hessian,
            (amplitudes, &slopes),
            fixed.map(|(k, _)| k),
        );
        if fixed.is_some() {
            set_at(&mut step, k, change);
        }
        let mut trial = symmetric_product(mixture.shape, &self.hessian, &step);
        let value = *value + dot(&step, gradient) + T::HALF * dot(&step, &trial);
        add_scaled(&mut trial, T::ONE, gradient);
        Evaluation { amplitudes: mixture.apply_step(amplitudes, &step), value, gradient: trial }
    }

    /// Finds the active set, and runs the goodness-of-fit test. Returns the minimum of the quadratic
    /// model, which estimates the distance to the maximum of the likelihood.
    pub fn finalize<C: Count>(&mut self, mixture: &Mixture<T, S, C>) -> Evaluation<T, S> {
        let mut active_set = ActiveSetCholesky::empty(mixture.shape);
        let model_minimum = self.minimize_quadratic_model(mixture, &mut active_set, None);
        self.active_set = active_set;
        self.is_poor_fit =
            self.deviance_moments.is_rejected(self.deviance(), self.parameter_count());
        model_minimum
    }

    pub fn deviance(&self) -> T {
        (self.point.value + self.point.value).at_least(T::ZERO)
    }

    pub fn parameter_count(&self) -> usize {
        self.active_set.rank(&self.hessian)
    }

    /// The settings of a refit with amplitude `k` fixed.
    pub fn refit_settings(&self, shape: S, k: usize) -> RefitSettings<T> {
        let hessian_reuse_count =
            if self.is_regular { 1 + shape.dim() / 4 } else { shape.dim() / 8 };
        RefitSettings {
            fixed: Some(k),
            tolerance: T::of(REFIT_TOLERANCE),
            unconstrained_minimum: self.point.value,
            hessian_reuse_count,
        }
    }

    pub fn compute_uncertainty<C: Count>(
        &self,
        mixture: &Mixture<T, S, C>,
        weights: &[T],
    ) -> Uncertainty<T, S> {
        let shape = mixture.shape;
        let covariances = self.information.solve(shape, weights);
        let variance = self.information.inverse_quadratic_form(shape, weights);
        let mut signal_fraction = T::ONE;
        if mixture.has_noisy_templates() {
            let direction = mixture.column_weights(&covariances).measured;
            let noise =
                dot(&direction, &symmetric_product(shape, &self.template_noise, &direction));
            signal_fraction -=
                (noise / variance).at_least(T::ZERO).at_most(T::of(MAX_NOISE_FRACTION));
        }
        let (mut bias, mut max_spurious_amplitude) = (T::ZERO, T::ZERO);
        if self.is_poor_fit {
            let shift = self.runs.residual_shift(shape, &covariances, variance);
            let [min, max] = SPURIOUS_PER_SHIFT_RANGE.map(|factor| T::of(factor) * shift);
            let direct = T::of(SPURIOUS_PER_DIRECT_SHIFT)
                * variance
                * self.direct_residual_shift(shape, weights);
            (bias, max_spurious_amplitude) =
                (T::of(BIAS_PER_SHIFT) * shift, direct.at_least(min).at_most(max));
        }
        let sigma = variance.sqrt() / signal_fraction;
        Uncertainty { covariances, variance, signal_fraction, sigma, bias, max_spurious_amplitude }
    }

    /// The runs' gradient along the summed components themselves. It excludes runs in other channels,
    /// which shift the sum only through other amplitudes.
    fn direct_residual_shift(&self, shape: S, weights: &[T]) -> T {
        let mut direction = shape.vector();
        update2(&mut direction, weights, &self.diagonal, |_, w, f| {
            if w.is_positive() { w / f } else { T::ZERO }
        });
        let length = dot(&direction, weights);
        scale(&mut direction, T::ONE / length);
        self.runs.residual_shift(shape, &direction, T::ONE / length)
    }

    /// The uncertainty of amplitude `k`. Its standard error is clamped between one count and the total
    /// count.
    pub fn amplitude_uncertainty<C: Count>(
        &self,
        mixture: &Mixture<T, S, C>,
        k: usize,
    ) -> Uncertainty<T, S> {
        let mut weights = mixture.shape.vector();
        set_at(&mut weights, k, T::ONE);
        let mut uncertainty = self.compute_uncertainty(mixture, &weights);
        if mixture.is_source(k) {
            let one_count = T::ONE / mixture.unit_counts(k);
            uncertainty.sigma =
                uncertainty.sigma.at_most(one_count * mixture.total).at_least(one_count);
            uncertainty.bias = uncertainty.bias.at_most(one_count * mixture.total);
        }
        uncertainty
    }

    /// The part of the increase in half deviance at `trial`, a refit with `k` fixed, that is caused by
    /// other amplitudes reaching their bound of zero. It is subtracted because it is no evidence about
    /// `k`: among overlapping lines it gave ten times the nominal false-alarm rate.
    pub fn increase_from_active_bounds<C: Count>(
        &self,
        mixture: &Mixture<T, S, C>,
        uncertainty: &Uncertainty<T, S>,
        k: usize,
        trial: &Evaluation<T, S>,
    ) -> T {
        let bound_cost = |point: &Evaluation<T, S>| {
            let (mut slopes, mut active_bounds) = (mixture.shape.vector(), T::ZERO);
            for j in (0..mixture.shape.dim()).filter(|&j| j != k && mixture.is_source(j)) {
                if !at(&point.amplitudes, j).is_positive() {
                    set_at(&mut slopes, j, at(&point.gradient, j));
                    active_bounds += T::ONE;
                }
            }
            // ½ gᵀF⁻¹g, minus the part that requires a change of amplitude `k`.
            let projection = dot(&slopes, &uncertainty.covariances);
            let quadratic_form = self.information.inverse_quadratic_form(mixture.shape, &slopes);
            (
                T::HALF
                    * (quadratic_form - projection * projection / uncertainty.variance)
                        .at_least(T::ZERO),
                active_bounds,
            )
        };
        let ((trial_cost, active_bounds), (optimum_cost, _)) =
            (bound_cost(trial), bound_cost(&self.point));
        // Far from the optimum the quadratic model overstates this, so it is capped.
        (trial_cost - optimum_cost)
            .at_least(T::ZERO)
            .at_most(T::of(MAX_INCREASE_PER_BOUND) * active_bounds)
    }

    /// The ratio of the variance of amplitude `k` to its value with all other amplitudes known.
    pub fn variance_inflation(&self, k: usize, uncertainty: &Uncertainty<T, S>) -> T {
        uncertainty.variance * at(&self.diagonal, k)
            / (uncertainty.signal_fraction * uncertainty.signal_fraction)
    }
}
