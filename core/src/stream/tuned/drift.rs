//! What a half-life adds to the step: exponential decay of the past, and change detection.
//!
//! Decay alone does not bound the response time. The log barrier moves an eigenvalue λ at a rate
//! proportional to λ², so an eigenvalue near 0 in a weakly measured direction can stay there for tens
//! of half-lives. The well-measured directions respond at once. Their response is used to detect the
//! change, and the iterate is then moved away from the boundary in all directions.

use core::f64::consts::LN_2;

use super::{Stream, approximate_sqrt};
use crate::domain::Resolvent;
use crate::linalg::slices::{add_scaled, dot, scale};
use crate::stream::state::DualAveraging;
use crate::{Domain, Real};

/// Steps between two tests for a change. A test costs about a third of a step.
const CHANGE_TEST_PERIOD: u32 = 8;

/// A step that was cut below this fraction suggests a change, and is followed by an extra test.
const SUSPECT_STEP_FRACTION: f64 = 0.3;

/// The threshold for a change, as a multiple of the relative shot noise of the iterate's eigenvalues.
const RELATIVE_THRESHOLD: f64 = 3.0;

/// The absolute margin on top of the relative threshold, as an eigenvalue of ρ. At 0.001, a
/// nearly pure source on unbalanced settings has five times as many false detections.
const ABSOLUTE_THRESHOLD: f64 = 0.002;

/// The shift of all eigenvalues after a change, as a fraction of the change's Frobenius norm. Less
/// leaves an eigenvalue stuck near 0, and more slows the convergence to a state of low rank.
const EIGENVALUE_SHIFT: f64 = 0.08;

/// The fraction of the age that is kept after a change.
const RETAINED_AGE: f64 = 0.2;

/// The age, in half-lives, below which a change discards no more history.
const MIN_RESTART_AGE: f64 = 0.7;

impl<T: Real, D: Domain<Real = T>> Stream<D> {
    /// Decays the mean, S and the age for `events` more events. The age never exceeds the mean
    /// lifetime, `half_life`/ln 2, even if an earlier call had a longer `half_life`.
    pub(super) fn apply_decay(&mut self, events: T, half_life: T) {
        let lifetime = half_life * T::of(1.0 / LN_2);
        // exp(−x) to second order: a step spans a small fraction of the lifetime.
        let x = events / lifetime;
        let factor = T::ONE / (T::ONE + x + T::HALF * x * x);
        if factor * self.age > lifetime {
            self.truncate_age(lifetime, approximate_sqrt(lifetime / (factor * self.age)));
        } else {
            self.scale_history(factor, factor);
        }
    }

    /// Reduces the age to `age`. The iterates' weights grow with the square root of the age, so the
    /// mean shrinks by a further `weight_ratio`.
    fn truncate_age(&mut self, age: T, weight_ratio: T) {
        let factor = age / self.age;
        self.scale_history(factor, factor * weight_ratio);
    }

    fn scale_history(&mut self, factor: T, mean_factor: T) {
        let DualAveraging { iterates, s, .. } = &mut self.state;
        scale(&mut iterates.high, mean_factor);
        scale(&mut iterates.low, mean_factor);
        s.high *= factor;
        s.low *= factor;
        self.age *= factor;
    }

    /// Runs after each step, of which `step_fraction` was applied. At most one check runs per step.
    #[inline(always)]
    pub(super) fn run_drift_checks(&mut self, half_life: T, step_fraction: T) {
        if self.state.is_block_start() {
            self.limit_gradient_sum(half_life);
        } else if self.state.steps_left_in_block % CHANGE_TEST_PERIOD == 1
            || step_fraction < T::of(SUSPECT_STEP_FRACTION)
        {
            self.restart_if_changed(half_life);
        }
    }

    /// Clips G to about two half-lives of gradients. The second term lets an eigenvalue of ρ fall to
    /// 1/(200 d) however short the half-life is.
    #[cold]
    fn limit_gradient_sum(&mut self, half_life: T) {
        let state = &mut self.state;
        let min_limit = T::of_usize(200 * state.domain.dim()) / state.resolvent.trace;
        state.clip_gradient_sum(half_life + half_life + min_limit);
    }

    /// Compares the iterate ρ with the mean M. They agree within shot noise if ρ ≺ cM + ε and
    /// M ≺ cρ + ε. If the first fails, shifts the eigenvalues. If either fails, discards most history.
    #[inline(never)]
    fn restart_if_changed(&mut self, half_life: T) {
        let (domain, eta) = (self.state.domain, self.state.resolvent.trace);
        // In a matrix the noise adds up over d rows, but the limit on the step length bounds the sum.
        let relative_variance = if D::DIAGONAL {
            T::of(4.0) * eta
        } else {
            (T::of_usize(domain.dim()) * eta).at_most(T::of(0.25))
        };
        let max_ratio = T::ONE + T::of(RELATIVE_THRESHOLD) * approximate_sqrt(relative_variance);
        let mean = self.state.mean();
        let combine = |iterate_weight: T, mean_weight: T| {
            let mut point = mean.clone();
            scale(&mut point, mean_weight);
            add_scaled(&mut point, iterate_weight / eta, &self.state.y);
            point
        };
        let is_significant = |point| !domain.is_below(&point, T::of(ABSOLUTE_THRESHOLD));
        let has_grown = is_significant(combine(T::ONE, -max_ratio));
        let is_history_stale = self.age >= T::of(MIN_RESTART_AGE) * half_life
            && (has_grown || is_significant(combine(-max_ratio, T::ONE)));
        if has_grown {
            let change = combine(T::ONE, -T::ONE);
            let shift = T::of(EIGENVALUE_SHIFT) * dot(&change, &change).sqrt();
            // Successive tests see the same change, and their shifts must not add up.
            if !domain.is_below(&combine(-T::ONE, T::ZERO), -shift) {
                self.shift_eigenvalues(shift);
            }
        }
        if is_history_stale {
            self.truncate_age(T::of(RETAINED_AGE) * self.age, T::of(RETAINED_AGE).sqrt());
            self.batch_size = self.compute_batch_size();
            self.rescale_gradient_sum(self.state.inverse_eta() * eta);
        }
    }

    /// Replaces ρ by (ρ + `shift` I)/(1 + d `shift`), and G by the one that gives this iterate.
    fn shift_eigenvalues(&mut self, shift: T) {
        let DualAveraging { domain, resolvent, y, minus_g, .. } = &mut self.state;
        let mut shifted = y.clone();
        domain.add_identity(&mut shifted, shift * resolvent.trace);
        scale(&mut shifted, T::ONE / (T::ONE + T::of_usize(domain.dim()) * shift));
        let Some(inverse) = domain.inverse(&shifted) else { return };
        *resolvent = Resolvent { shift: T::ZERO, square: dot(&shifted, &shifted), ..*resolvent };
        (*y, minus_g.high) = (shifted, inverse);
        scale(&mut minus_g.high, -T::ONE);
        minus_g.low.fill(T::ZERO);
    }
}
