//! Newton refits of a mixture from a nearby start: with the noise of measured components, or with
//! one amplitude held fixed. The certified fit cannot do these, since neither is a problem on the
//! simplex.

use super::Mixture;
use super::active_set::ActiveSetCholesky;
use super::pass::{Evaluation, Pass};
use crate::linalg::slices::{dot, scale};
use crate::{Count, Real, Shape};

/// The limits on Hessian updates, and on the backtracking of one step. Higher limits help only from a
/// bad start, and lengthen the worst case.
const MAX_NEWTON_STEPS: usize = 80;
const MAX_HALVINGS: usize = 20;
/// The tolerance relative to the deviance increase. It gives four digits of a significance.
const RELATIVE_TOLERANCE: f64 = 1e-4;

/// The constraint, the stopping rule and the Hessian update interval of a refit.
#[derive(Clone, Copy)]
pub(super) struct RefitSettings<T> {
    pub fixed: Option<usize>,
    /// The refit stops when the predicted decrease is below this.
    pub tolerance: T,
    /// The minimum of half the deviance with no amplitude fixed, or infinity if that is unknown.
    pub unconstrained_minimum: T,
    /// The number of passes that reuse a Hessian. Recomputing it costs about d/4 gradient passes.
    pub hessian_reuse_count: usize,
}

/// Newton's method with backtracking, resumable within a pass.
pub(super) struct NewtonRefit<T: Real, S: Shape> {
    settings: RefitSettings<T>,
    /// The best point so far. Its value is infinite until the first pass has ended.
    pub best: Evaluation<T, S>,
    pass: Pass<T, S>,
    step: S::Vector<T>,
    active_set: ActiveSetCholesky<T, S>,
    hessian: S::Square<T>,
    newton_steps: usize,
    stale_passes: usize,
    halvings: usize,
}

impl<T: Real, S: Shape> NewtonRefit<T, S> {
    /// `active_set` must be a factor of the Hessian that is passed to [`Self::step`].
    pub fn new<C: Count>(
        mixture: &Mixture<T, S, C>,
        start: S::Vector<T>,
        active_set: ActiveSetCholesky<T, S>,
        settings: RefitSettings<T>,
    ) -> Self {
        let shape = mixture.shape;
        Self {
            settings,
            best: Evaluation {
                amplitudes: start.clone(),
                value: T::INFINITY,
                gradient: shape.vector(),
            },
            pass: Pass::new(mixture, start),
            step: shape.vector(),
            active_set,
            hessian: shape.square(),
            newton_steps: 0,
            stale_passes: 0,
            halvings: 0,
        }
    }

    /// A refit with no fixed amplitude, which updates the Hessian at every step.
    pub fn unconstrained<C: Count>(mixture: &Mixture<T, S, C>, start: S::Vector<T>) -> Self {
        let settings = RefitSettings {
            fixed: None,
            tolerance: T::EPSILON.sqrt(),
            unconstrained_minimum: T::INFINITY,
            hessian_reuse_count: 0,
        };
        Self::new(mixture, start, ActiveSetCholesky::empty(mixture.shape), settings)
    }

    /// Takes one step, and returns true after the last. Uses `initial_hessian` until its first update.
    pub fn step<C: Count>(&mut self, mixture: &Mixture<T, S, C>, initial_hessian: &[T]) -> bool {
        let updates_hessian = self.stale_passes >= self.settings.hessian_reuse_count;
        let is_pass_complete = if updates_hessian {
            self.pass.step_with_hessian(mixture, &mut self.hessian)
        } else {
            self.pass.step(mixture, |_, _| ())
        };
        if !is_pass_complete {
            return false;
        }
        self.stale_passes = self.stale_passes.saturating_add(1);
        let increase = (self.pass.point.value.at_most(self.best.value)
            - self.settings.unconstrained_minimum)
            .at_least(T::ZERO);
        let tolerance = self.settings.tolerance.at_least(T::of(RELATIVE_TOLERANCE) * increase);
        let decrease = self.best.value - self.pass.point.value;
        if !(self.pass.point.value.is_finite() && decrease > -tolerance) {
            self.halvings += 1;
            scale(&mut self.step, T::HALF);
            self.start_trial_pass(mixture);
            return self.halvings > MAX_HALVINGS || !self.best.value.is_finite();
        }

        (self.best, self.halvings) = (self.pass.point.clone(), 0);
        if updates_hessian {
            self.active_set.clear();
            (self.newton_steps, self.stale_passes) = (self.newton_steps + 1, 0);
        }
        let hessian = if self.newton_steps > 0 { &self.hessian } else { initial_hessian };
        let current = (&*self.best.amplitudes, &*self.best.gradient);
        self.step = self.active_set.solve_qp(mixture, hessian, current, self.settings.fixed);
        let predicted_decrease = -dot(&self.step, &self.best.gradient);
        // A step to zero must be verified by a pass: it may leave a channel with counts and a mean of
        // 0.
        let reaches_zero = (self.step.iter().zip(&*self.best.amplitudes))
            .any(|(&step, &amplitude)| amplitude.is_positive() && step == -amplitude);
        if predicted_decrease < tolerance && !reaches_zero {
            self.best.amplitudes = mixture.apply_step(&self.best.amplitudes, &self.step);
            self.best.value -= T::HALF * predicted_decrease;
            return true;
        }
        self.start_trial_pass(mixture);
        let has_stalled = updates_hessian && decrease < T::of(0.01) * tolerance;
        has_stalled || !predicted_decrease.is_finite() || self.newton_steps >= MAX_NEWTON_STEPS
    }

    fn start_trial_pass<C: Count>(&mut self, mixture: &Mixture<T, S, C>) {
        self.pass = Pass::new(mixture, mixture.apply_step(&self.best.amplitudes, &self.step));
    }
}
