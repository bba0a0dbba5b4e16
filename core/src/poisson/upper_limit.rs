//! The upper limit of one amplitude, from the profile likelihood.

use super::Mixture;
use super::active_set::ActiveSetCholesky;
use super::optimum::{Optimum, Uncertainty};
use super::pass::Evaluation;
use super::refit::NewtonRefit;
use crate::linalg::slices::{at, set_at};
use crate::{Count, Real, Shape};

/// The iteration limit on the quadratic model, and again on the likelihood.
const MAX_TRIALS: usize = 30;
/// The search stops when a Newton step is below this fraction of the distance, which leaves an error of
/// about 1%. A smaller tolerance costs more refits.
const STEP_TOLERANCE: f64 = 0.06;
/// Above this variance inflation factor, a component is nearly a linear combination of the others.
/// Refits then converge slowly, so the limit is computed from the standard error.
const MAX_VARIANCE_INFLATION: f64 = 1e3;

/// Finds the distance from the estimate at which the profile likelihood has dropped by `sigmas`
/// standard deviations: first on the quadratic model, which needs no pass, and then by refits.
pub(super) struct UpperLimitSearch<T: Real, S: Shape> {
    k: usize,
    sigmas: T,
    distance: T,
    active_set: ActiveSetCholesky<T, S>,
    /// `None` while the search is on the quadratic model.
    refit: Option<NewtonRefit<T, S>>,
    trials: usize,
}

impl<T: Real, S: Shape> UpperLimitSearch<T, S> {
    pub fn new<C: Count>(
        mixture: &Mixture<T, S, C>,
        optimum: &Optimum<T, S>,
        uncertainty: &Uncertainty<T, S>,
        (k, sigmas): (usize, T),
    ) -> Self {
        Self {
            k,
            sigmas,
            distance: sigmas * uncertainty.sigma,
            active_set: optimum.active_set.clone_used(mixture.shape),
            refit: None,
            trials: 0,
        }
    }

    /// Takes one step, and returns the limit after the last.
    pub fn step<C: Count>(
        &mut self,
        mixture: &Mixture<T, S, C>,
        optimum: &Optimum<T, S>,
        uncertainty: &Uncertainty<T, S>,
    ) -> Option<T> {
        let (k, shape) = (self.k, mixture.shape);
        let best = at(&optimum.point.amplitudes, k);
        if optimum.variance_inflation(k, uncertainty) > T::of(MAX_VARIANCE_INFLATION) {
            let limit = self.apply_continuity_correction(mixture, best, uncertainty);
            return Some(limit.at_most(max_upper_limit(mixture, optimum, k, self.sigmas)));
        }
        let is_refitting = self.refit.is_some();
        let trial = match &mut self.refit {
            Some(refit) => refit.step(mixture, &optimum.hessian).then(|| refit.best.clone())?,
            None => optimum.minimize_quadratic_model(
                mixture,
                &mut self.active_set,
                Some((k, best + self.distance)),
            ),
        };
        self.trials += 1;
        let has_converged = self.update_distance(mixture, optimum, uncertainty, &trial)
            || self.trials >= MAX_TRIALS;
        if has_converged && is_refitting {
            return Some(self.apply_continuity_correction(mixture, best, uncertainty));
        }
        if has_converged || is_refitting {
            let fixed = best + self.distance;
            let mut start = optimum
                .minimize_quadratic_model(mixture, &mut self.active_set, Some((k, fixed)))
                .amplitudes;
            if !optimum.is_regular || !trial.value.is_finite() {
                // With few counts, the quadratic model may zero a component that some count needs.
                start = optimum.point.amplitudes.clone();
                set_at(&mut start, k, fixed);
            }
            let (active_set, settings) =
                (self.active_set.clone_used(shape), optimum.refit_settings(shape, k));
            self.refit = Some(NewtonRefit::new(mixture, start, active_set, settings));
            self.trials = if is_refitting { self.trials } else { 0 };
        }
        None
    }

    /// One Newton step on the square root of the deviance increase, which is nearly linear in the
    /// distance. Returns true on convergence.
    fn update_distance<C: Count>(
        &mut self,
        mixture: &Mixture<T, S, C>,
        optimum: &Optimum<T, S>,
        uncertainty: &Uncertainty<T, S>,
        trial: &Evaluation<T, S>,
    ) -> bool {
        if !trial.value.is_finite() {
            return false;
        }
        let target = T::HALF * self.sigmas * self.sigmas / uncertainty.signal_fraction;
        // A limit is near the estimate, so the correction for amplitudes at zero is capped at 1
        // nat.
        let bound_increase = optimum
            .increase_from_active_bounds(mixture, uncertainty, self.k, trial)
            .at_most(T::ONE);
        let increase =
            (trial.value - optimum.point.value - bound_increase).at_least(T::MIN_POSITIVE);
        let slope = at(&trial.gradient, self.k).at_least(T::MIN_POSITIVE) * self.distance;
        let change = if increase < T::of(0.01) * target {
            T::ONE
        } else {
            T::of(2.0) * ((target * increase).sqrt() - increase) / slope
        };
        self.distance *= (T::ONE + change).at_least(T::of(0.25)).at_most(T::of(4.0));
        change.abs() < T::of(STEP_TOLERANCE) && increase > T::HALF * target
    }

    /// Returns the limit with a continuity correction for integer counts.
    fn apply_continuity_correction<C: Count>(
        &self,
        mixture: &Mixture<T, S, C>,
        best: T,
        uncertainty: &Uncertainty<T, S>,
    ) -> T {
        let (sigmas, one_count) = (self.sigmas, T::ONE / mixture.unit_counts(self.k));
        // If few channels dominate, one count in them has a larger weight w. It is estimated from the
        // skew of the likelihood, which increases the limit by w × sigmas² / 3.
        let half_weight =
            T::of(1.5) * (self.distance - sigmas * uncertainty.sigma) / (sigmas * sigmas);
        (best + self.distance + half_weight.at_least(one_count))
            .at_least(zero_count_limit(sigmas) * one_count)
    }
}

/// With no counts the exact limit is −log α, for the tail probability α. s²/2 + s approximates that
/// at s standard deviations: 3.0 at 95%.
fn zero_count_limit<T: Real>(sigmas: T) -> T {
    T::HALF * sigmas * sigmas + sigmas
}

/// An upper bound on the limit of amplitude `k`: its limit if it had produced all counts in the
/// channels that it covers.
///
/// For its response r and the fitted means μ, Σ r n/μ ≈ Σ r has a mean of at least a Σ r²/μ = aF,
/// where a is the amplitude and F its Fisher information. So a ≤ Σ r/F.
pub(super) fn max_upper_limit<T: Real, S: Shape, C: Count>(
    mixture: &Mixture<T, S, C>,
    optimum: &Optimum<T, S>,
    k: usize,
    sigmas: T,
) -> T {
    let unit = mixture.unit_counts(k);
    let mut counts = mixture.total;
    if optimum.is_regular && !optimum.is_poor_fit {
        counts = counts.at_most(unit * unit / at(&optimum.diagonal, k));
    }
    let counts = counts.at_least(unit * at(&optimum.point.amplitudes, k));
    (counts + sigmas * counts.sqrt() + zero_count_limit(sigmas)) / unit
}
