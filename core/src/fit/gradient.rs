//! Projected gradient with the Barzilai-Borwein step: one pass and one projection per iteration.
//!
//! On the problems where a first-order method wins, it needs a fifth to three quarters of the
//! iterations of Nesterov's acceleration, and every point that it evaluates can be certified.

use super::settings::{BLOCK_LEN, MAX_NEGLIGIBLE_STEPS, MAX_STALLED_STEPS, MAX_STEP_RATIO};
use crate::linalg::slices::{add_scaled, dot, largest};
use crate::problem::{Evaluation, FitView, min_relative_eigenvalue};
use crate::{Count, Domain, Error, Real};

pub struct GradientMethod<D: Domain> {
    /// The source per count.
    pub point: D::Point,
    pub evaluation: Evaluation<D>,
    step_length: D::Real,
    /// The least squared norm of the projected gradient so far.
    best_slope: D::Real,
    steps_since_best: u32,
    /// `best_slope` when the step count was last a power of two.
    reviewed_slope: D::Real,
    /// Consecutive steps below the rounding level.
    negligible_step_count: u32,
    step_count: u32,
    max_steps: u32,
}

impl<T: Real, D: Domain<Real = T>> GradientMethod<D> {
    pub fn new(problem: &FitView<D>, point: D::Point, max_steps: u32) -> Result<Self, Error> {
        Ok(Self {
            evaluation: problem.passes.evaluate(&point, None, BLOCK_LEN)?,
            point,
            step_length: T::ONE / T::of_usize(problem.base.domain.dim()),
            best_slope: T::INFINITY,
            steps_since_best: 0,
            reviewed_slope: T::INFINITY,
            negligible_step_count: 0,
            step_count: 0,
            max_steps,
        })
    }

    pub fn has_ended(&self) -> bool {
        self.step_count >= self.max_steps
    }

    pub fn is_stalled(&self) -> bool {
        self.negligible_step_count > MAX_NEGLIGIBLE_STEPS
    }

    /// Whether reaching `goal` is estimated to take over four times the steps so far.
    pub fn is_slow(&self, goal: T) -> bool {
        self.step_count >= 32 && self.estimate_remaining_steps(goal) > 4 * self.step_count
    }

    /// Whether steps remain. If another method can take over, they must also be estimated to suffice.
    pub fn has_budget(&self, goal: T, has_fallback: bool) -> bool {
        let is_estimate_reliable = has_fallback && self.step_count >= (self.max_steps / 10).max(4);
        !(self.has_ended()
            || is_estimate_reliable && self.estimate_remaining_steps(goal) > self.max_steps)
    }

    /// From the rate of the last half of the steps. It is 0 unless their count is a power of two.
    fn estimate_remaining_steps(&self, goal: T) -> u32 {
        if !self.step_count.is_power_of_two() {
            return 0;
        }
        let progress = (self.reviewed_slope / self.best_slope).ln().at_least(T::EPSILON);
        ((self.best_slope / (goal * goal)).ln() / progress * (self.step_count / 2).to_real())
            .to_u32()
    }

    /// Records the progress for the next estimate, and whether the method is to end here.
    pub fn review_progress(&mut self, has_ended: bool) {
        if self.step_count.is_power_of_two() {
            self.reviewed_slope = self.best_slope;
        }
        if has_ended {
            self.max_steps = self.step_count;
        }
    }

    /// Tries one step. If it is rejected, only the step length changes.
    pub fn take_step(&mut self, problem: &FitView<D>) {
        let domain = problem.base.domain;
        self.step_count += 1;
        let (mut trial, radial_curvature) = self.compute_trial(problem);
        let lift =
            if D::DIAGONAL { T::EPSILON * T::EPSILON } else { min_relative_eigenvalue(domain) };
        let trace = domain.trace(&trial).at_least(T::EPSILON);
        domain.add_identity(&mut trial, trace * lift);

        let mut step = trial.clone();
        add_scaled(&mut step, -T::ONE, &self.point);
        let squared_distance = dot(&step, &step);
        let noise = T::EPSILON * T::of_usize(if D::DIAGONAL { 2 } else { 2 * domain.dim() });
        let is_negligible = squared_distance <= noise * noise * dot(&self.point, &self.point);
        self.negligible_step_count = if is_negligible { self.negligible_step_count + 1 } else { 0 };

        let Ok(evaluation) = problem.passes.evaluate(&trial, None, BLOCK_LEN) else {
            self.step_length *= T::of(0.25);
            return;
        };
        let mut change = self.evaluation.negative_gradient.clone();
        add_scaled(&mut change, -T::ONE, &evaluation.negative_gradient);
        let (curvature, growth) = (dot(&step, &change), domain.trace(&step));
        let curvature =
            (curvature - radial_curvature * growth * growth).at_least(T::of(0.1) * curvature);
        let (length, max_length) =
            (self.step_length, (self.step_length * T::of(1e3)).at_most(T::ONE / T::EPSILON));
        let secant_length = if curvature.is_positive() {
            (squared_distance / curvature).at_most(max_length)
        } else {
            length
        };

        let max_ratio =
            if self.steps_since_best < MAX_STALLED_STEPS { T::of(MAX_STEP_RATIO) } else { T::ONE };
        if length > max_ratio * secant_length {
            self.step_length = (length * T::HALF)
                .at_most(secant_length + secant_length)
                .at_least(length * T::of(0.125));
            return;
        }
        let slope = squared_distance / (length * length);
        self.steps_since_best += 1;
        if slope < self.best_slope || self.steps_since_best > 2 * MAX_STALLED_STEPS {
            (self.best_slope, self.steps_since_best) = (slope, 0);
        }
        (self.point, self.evaluation, self.step_length) = (trial, evaluation, secant_length);
    }

    /// The projected step, and the curvature along the point that it allowed for.
    fn compute_trial(&self, problem: &FitView<D>) -> (D::Point, T) {
        let domain = problem.base.domain;
        // With a background the trace is free, and its own curvature sets its step.
        let trace = if problem.has_background { domain.trace(&self.point) } else { T::ONE };
        let radial_curvature = self.evaluation.radial_curvature / (trace * trace);
        let trace_slack = match problem.has_background {
            true => T::ONE / (self.step_length * radial_curvature).at_least(T::EPSILON),
            false => T::ZERO,
        };
        let mut trial = self.point.clone();
        add_scaled(&mut trial, self.step_length, &self.evaluation.negative_gradient);
        domain.map_spectrum(&mut trial, |values| project(values, trace, trace_slack));
        (trial, radial_curvature)
    }
}

/// Replaces each value v by max(v − τ, 0), such that the sum is `trace + trace_slack × τ`.
/// Michelot's iteration drops at least one value per round, so it needs no sort.
fn project<T: Real>(values: &mut [T], trace: T, trace_slack: T) {
    // Relative to the largest value, a long step cannot swamp the trace.
    let max_value = largest(values.iter().copied());
    let mut threshold = -T::INFINITY;
    for _ in 0..=values.len() {
        let kept = values.iter().map(|&value| value - max_value).filter(|&value| value > threshold);
        let (sum, count) =
            kept.fold((T::ZERO, T::ZERO), |(sum, count), value| (sum + value, count + T::ONE));
        let next = (sum - trace - trace_slack * max_value) / (count + trace_slack);
        if next > threshold { threshold = next } else { break }
    }
    values.iter_mut().for_each(|value| *value = (*value - max_value - threshold).at_least(T::ZERO));
}
