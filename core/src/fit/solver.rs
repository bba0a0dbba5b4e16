//! The fit of a problem whose H is I: gradient steps where they are cheaper, then Newton's method.
//!
//! In f64 it ends by the first-order certificate, which reaches any real number of counts and leaves
//! more digits correct at the same gap. In f32 Newton's own certificate counts too.

use super::first_order::FirstOrderBound;
use super::gradient::GradientMethod;
use super::newton::{Certificate, Form, Newton};
use super::plan;
use super::settings::*;
use super::status::Status;
use crate::domain::MAX_DENSE_UNKNOWNS;
use crate::linalg::slices::{add_scaled, scale};
use crate::problem::{Evaluation, FitView, min_relative_eigenvalue};
use crate::{Domain, Error, Real};

enum Method<D: Domain> {
    /// This also holds a warm start until it has been tested, with or without a budget of steps.
    Gradient(GradientMethod<D>),
    Newton(Newton<D>),
}

pub struct Solver<D: Domain> {
    method: Method<D>,
    form: Form,
    /// The certified point with the least gap so far.
    best: Option<Certificate<D>>,
    /// The requested gap, in nats.
    target: D::Real,
    /// Whether termination has been checked for the present iterate.
    is_checked: bool,
    status: Status,
    step_count: u32,
    /// The gradient steps that cost half as much as Newton's method, or `u32::MAX` without the
    /// scratch memory for that.
    gradient_budget: u32,
}

impl<T: Real, D: Domain<Real = T>> Solver<D> {
    /// A solver that has yet to be [started](Self::start).
    #[inline(always)]
    pub fn new(problem: &FitView<D>) -> Self {
        let (domain, target) = (problem.base.domain, T::of(DEFAULT_GAP));
        let form = Form::choose(domain, || problem.passes.count_observed());
        Self {
            method: Method::Newton(Newton::new(domain, form, target, has_second_order::<D>(form))),
            form,
            best: None,
            target,
            is_checked: false,
            status: Status::Running,
            step_count: 0,
            gradient_budget: u32::MAX,
        }
    }

    /// Starts from a point if that is feasible, or else from the counts alone.
    #[inline(never)]
    pub fn start(
        &mut self,
        problem: &FitView<D>,
        scratch: &mut [T],
        start: Option<&D::Point>,
    ) -> Result<(), Error> {
        let domain = problem.base.domain;
        if scratch.len() >= self.form.scratch_len(domain) {
            self.gradient_budget = plan::compute_gradient_budget(problem, self.form);
        } else if domain.unknowns() <= MAX_DENSE_UNKNOWNS {
            return Err(Error::BufferTooSmall);
        }
        if start.is_some() && self.start_gradient(problem, start).is_ok() {
            return Ok(());
        }
        match &mut self.method {
            Method::Newton(newton) if self.gradient_budget == 0 && problem.base.is_exhaustive => {
                newton.start_cold(&problem.base, scratch)
            }
            _ => self.start_gradient(problem, None),
        }
    }

    /// Starts the gradient method at `start`, or at the centre.
    #[inline(never)]
    fn start_gradient(
        &mut self,
        problem: &FitView<D>,
        start: Option<&D::Point>,
    ) -> Result<(), Error> {
        let domain = problem.base.domain;
        let mut point = start.cloned().unwrap_or_else(|| domain.uniform());
        if let Some(start) = start {
            // With a background the trace of a start is its estimate of the signal's fraction.
            if !problem.has_background {
                scale(&mut point, T::ONE / domain.trace(start));
            }
            let fraction = T::of(4.0) * min_relative_eigenvalue(domain);
            point = mix_with_centre(domain, point, fraction).ok_or(Error::NotFinite)?.0;
        }
        let max_steps = self.gradient_budget.min(MAX_GRADIENT_STEPS);
        self.method = Method::Gradient(GradientMethod::new(problem, point, max_steps)?);
        Ok(())
    }

    pub fn advance(&mut self, problem: &FitView<D>, scratch: &mut [T], max_steps: u32) -> Status {
        for remaining_steps in (0..=max_steps).rev() {
            if self.status == Status::Running && !self.is_checked {
                self.check_termination(problem, scratch);
                self.is_checked = true;
            }
            if self.status != Status::Running || remaining_steps == 0 {
                break;
            }
            self.take_step(problem, scratch);
            (self.is_checked, self.step_count) = (false, self.step_count + 1);
        }
        self.status
    }

    #[inline(never)]
    fn check_termination(&mut self, problem: &FitView<D>, scratch: &mut [T]) {
        let (domain, total, has_second_order) =
            (problem.base.domain, problem.base.total, has_second_order::<D>(self.form));
        let max_gap =
            if problem.base.has_frequencies { T::of(FREQUENCY_GAP) * total } else { T::INFINITY };
        let target = self.target.at_most(max_gap);
        let has_newton = self.gradient_budget <= 2 * MAX_GRADIENT_STEPS;
        let mut status = Status::Running;
        match &mut self.method {
            Method::Gradient(gradient) => {
                let bound = FirstOrderBound::new(problem, &gradient.point, &gradient.evaluation);
                let (goal, is_reachable) = bound.compute_goal(target / total);
                let is_near_floor =
                    |factor: f64| bound.is_within(T::of(factor) * bound.rounding_allowance());
                if let Some(gap) = bound.try_prove(goal, target / total, None) {
                    keep_better(&mut self.best, make_certificate(problem, &gradient.point, gap));
                }
                // Where only Newton's certificate can reach the target, gradient steps need only come close.
                let is_finished =
                    !is_reachable && has_second_order && has_newton && is_near_floor(10.0);
                let is_stalled =
                    gradient.is_stalled() || gradient.is_slow(goal) && is_near_floor(2.0);
                // Newton's method gets closer to the rounding floor, but that is not worth any cost.
                let is_newton_useful = has_newton
                    && (has_second_order
                        || self.gradient_budget <= EXPENSIVE_NEWTON_BUDGET
                        || is_reachable && !is_stalled);
                let has_ended = is_finished || is_stalled || !gradient.has_budget(goal, has_newton);
                if !is_reachable && !(has_second_order && has_newton) && is_near_floor(0.5) {
                    status = Status::RoundingFloor;
                } else if has_ended && !is_newton_useful {
                    status = if is_near_floor(1e3) {
                        Status::RoundingFloor
                    } else {
                        Status::IterationLimit
                    };
                }
                gradient.review_progress(has_ended);
            }
            Method::Newton(newton) => {
                status = newton.advance(&problem.base, scratch, 0);
                let result = (status != Status::Running).then(|| newton.get_result(domain));
                result.into_iter().for_each(|result| keep_better(&mut self.best, result));
                // The first-order certificate needs no Hessian, so it can succeed where that is singular.
                if status != Status::Certified
                    && newton.converged_count() > u32::from(has_second_order)
                {
                    let (point, evaluation) = evaluate_iterate(problem, newton);
                    if let Ok(evaluation) = &evaluation {
                        let bound = FirstOrderBound::new(problem, &point, evaluation);
                        let (goal, is_reachable) = bound.compute_goal(target / total);
                        if let Some(gap) =
                            bound.try_prove(goal, target / total, Some(newton.frame()))
                        {
                            keep_better(&mut self.best, make_certificate(problem, &point, gap));
                            if !is_reachable && !has_second_order {
                                status = Status::RoundingFloor;
                            }
                        }
                    }
                }
            }
        }
        if status != Status::Running && status != Status::Certified {
            let last = self.certify_iterate(problem);
            keep_better(&mut self.best, last);
        }
        let gap = self.best.as_ref().map_or(T::INFINITY, |best| best.gap);
        // A fit that aimed for more than was requested, or gave up, may still have reached that.
        let is_certified = gap <= if status == Status::Running { target } else { self.target };
        self.status = if is_certified { Status::Certified } else { status };
    }

    #[inline(never)]
    fn take_step(&mut self, problem: &FitView<D>, scratch: &mut [T]) {
        if let Method::Gradient(gradient) = &mut self.method {
            if plan::allows_gradient(problem.base.domain) && !gradient.has_ended() {
                return gradient.take_step(problem);
            }
            if !self.switch_to_newton(problem) {
                self.status = Status::IterationLimit;
                return;
            }
        }
        if let Method::Newton(newton) = &mut self.method {
            newton.advance(&problem.base, scratch, 1);
        }
    }

    /// Continues from the gradient method's point. Returns false if that is not finite.
    #[inline(never)]
    fn switch_to_newton(&mut self, problem: &FitView<D>) -> bool {
        let Method::Gradient(gradient) = &self.method else { return true };
        let (domain, total) = (problem.base.domain, problem.base.total);
        // A warm start needs a margin to the boundary, and more the farther it has to go.
        let bound = FirstOrderBound::new(problem, &gradient.point, &gradient.evaluation);
        let gap = bound.compute_gap(None).at_most(T::of(PATH_START_GAP));
        let mixed = mix_with_centre(domain, gradient.point.clone(), T::of(WARM_START_MIXING) * gap);
        let Some((_, mut frame)) = mixed else { return false };
        domain.scale_rows(&mut frame, &domain.map_indices(|_| total.sqrt()));
        let mut newton =
            Newton::new(domain, self.form, self.target, has_second_order::<D>(self.form));
        newton.start_warm(domain, frame, gap * total);
        self.method = Method::Newton(newton);
        true
    }

    /// The present iterate with its first-order gap.
    fn certify_iterate(&self, problem: &FitView<D>) -> Certificate<D> {
        let (point, evaluation) = match &self.method {
            Method::Gradient(gradient) => (gradient.point.clone(), Ok(gradient.evaluation.clone())),
            Method::Newton(newton) => evaluate_iterate(problem, newton),
        };
        let compute_gap =
            |evaluation| FirstOrderBound::new(problem, &point, evaluation).compute_gap(None);
        make_certificate(problem, &point, evaluation.as_ref().map_or(T::INFINITY, compute_gap))
    }

    /// The estimate so far. While the fit is running, this can take a pass over the data.
    #[inline(never)]
    pub fn get_result(&self, problem: &FitView<D>) -> Certificate<D> {
        let best = self.best.as_ref().filter(|_| self.status != Status::Running);
        best.cloned().unwrap_or_else(|| self.certify_iterate(problem))
    }

    pub fn set_gap(&mut self, nats: T) {
        (self.target, self.status, self.is_checked) =
            (nats.at_least(T::ZERO), Status::Running, false);
        if let Method::Newton(newton) = &mut self.method {
            newton.set_gap(nats);
        }
    }

    pub fn status(&self) -> Status {
        self.status
    }

    pub fn step_count(&self) -> u32 {
        self.step_count
    }
}

#[inline(always)]
fn has_second_order<D: Domain>(form: Form) -> bool {
    D::Real::BITS == 32 && form == Form::Full
}

fn keep_better<D: Domain>(best: &mut Option<Certificate<D>>, candidate: Certificate<D>) {
    if best.as_ref().is_none_or(|best| candidate.gap < best.gap) {
        *best = Some(candidate);
    }
}

/// From a source per count, and its gap per count.
fn make_certificate<T: Real, D: Domain<Real = T>>(
    problem: &FitView<D>,
    point: &D::Point,
    gap: T,
) -> Certificate<D> {
    let (domain, total) = (problem.base.domain, problem.base.total);
    Certificate {
        state: domain.normalized(point.clone()),
        source_trace: total * domain.trace(point),
        gap: total * gap,
    }
}

/// Newton's iterate as a source per count, and a first-order pass there.
fn evaluate_iterate<T: Real, D: Domain<Real = T>>(
    problem: &FitView<D>,
    newton: &Newton<D>,
) -> (D::Point, Result<Evaluation<D>, Error>) {
    let domain = problem.base.domain;
    let frame = super::first_order::normalize_frame(problem, newton.frame());
    let mut point = domain.frame_to_point(&frame);
    if !D::DIAGONAL {
        let lift = min_relative_eigenvalue(domain) * domain.trace(&point);
        domain.add_identity(&mut point, lift);
    }
    let evaluation = problem.passes.evaluate(&point, Some(&frame), BLOCK_LEN);
    (point, evaluation)
}

/// Mixes at least `fraction` of I/d into a point: as much as makes it positive definite. Also returns
/// its frame.
fn mix_with_centre<T: Real, D: Domain<Real = T>>(
    domain: D,
    mut point: D::Point,
    mut fraction: T,
) -> Option<(D::Point, D::Frame)> {
    for _ in 0..20 {
        scale(&mut point, T::ONE - fraction);
        add_scaled(&mut point, fraction, &domain.uniform());
        if let Some(frame) = domain.frame(&point) {
            return Some((point, frame));
        }
        fraction = (fraction * T::of(8.0)).at_most(T::ONE);
    }
    None
}
