//! Newton's method on the barrier problem: minimise the loss − μ log det X.
//!
//! The source is kept as a factor, X = F*F, and each step is computed in the frame where X is I and
//! the dual is μI. Small eigenvalues keep their relative accuracy there. A step moves X and the dual
//! linearly, and then [retracts](step) them onto the curve XZ = μI, so that it can change the rank.
//!
//! The source is in counts, and the loss, μ and the decrement are in nats.

mod certificate;
mod rounding;
mod step;
mod system;

pub use self::certificate::Certificate;
use self::certificate::CertificateInput;
use self::rounding::round_with_lift;
use self::step::{Direction, Iterate};
pub use self::system::{Form, System, factor_full};
use super::settings::*;
use super::status::Status;
use crate::linalg::slices::{at, dot};
use crate::problem::{
    Linearization, NewtonView, Weighting, check_sum_diagonal, min_relative_eigenvalue,
};
use crate::{Domain, Error, Real};

/// How the barrier parameter and the step length are chosen. Each phase falls back to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// As `Direct`, from the optimum for earlier counts.
    Resumed,
    /// Full steps at the final barrier parameter, from the least-squares estimate.
    Direct,
    /// Damped steps along the central path.
    PathFollowing,
}

enum NextAction<D: Domain> {
    Linearize,
    Step(Direction<D>),
    Restart,
}

/// The Newton system at the iterate, and its solution for the present barrier parameter.
struct Solved<D: Domain> {
    sums: Linearization<D>,
    /// In the frame of the factored system.
    step: D::Point,
    /// λ², in the norm of the factored system.
    decrement: D::Real,
    /// The factor by which the true λ² can exceed that.
    scale: D::Real,
}

/// The state between steps. It borrows nothing, so a tracker can keep it. Every method takes the
/// problem and the scratch memory that it was created with.
pub struct Newton<D: Domain> {
    form: Form,
    phase: Phase,
    iterate: Iterate<D>,
    next_action: NextAction<D>,
    /// The last decrement λ², or 0 after new counts.
    decrement: D::Real,
    /// The requested gap.
    target: D::Real,
    /// The least barrier parameter that rounding has been found to allow.
    min_barrier: D::Real,
    /// If false, the caller certifies, and the method polishes the iterate until `MAX_RETRIES`.
    certifies: bool,
    /// For the iterate, or else the one that the last pass gave, which has no state of its own.
    certificate: Option<Certificate<D>>,
    loose_gap: D::Real,
    max_unobserved_mean: D::Real,
    status: Status,
    step_count: u32,
    /// The steps of this phase, or in path following those since the barrier parameter fell notably.
    phase_step_count: u32,
    /// The barrier parameter when `phase_step_count` was last reset.
    phase_barrier: D::Real,
    /// Iterates that had converged, but got no sufficient certificate.
    failure_count: u32,
}

impl<T: Real, D: Domain<Real = T>> Newton<D> {
    /// A method that has yet to be started. Starting it in place keeps copies of it off the stack.
    #[inline(always)]
    pub fn new(domain: D, form: Form, target: T, certifies: bool) -> Self {
        Self {
            form,
            phase: Phase::PathFollowing,
            iterate: Iterate::new(domain),
            next_action: NextAction::Linearize,
            decrement: T::INFINITY,
            target,
            min_barrier: T::ZERO,
            certifies,
            certificate: None,
            loose_gap: T::INFINITY,
            max_unobserved_mean: T::ZERO,
            status: Status::Running,
            step_count: 0,
            phase_step_count: 0,
            phase_barrier: T::INFINITY,
            failure_count: 0,
        }
    }

    /// Starts from the counts alone.
    #[inline(always)]
    pub fn start_cold(&mut self, problem: &NewtonView<D>, scratch: &mut [T]) -> Result<(), Error> {
        let has_least_squares = problem.is_exhaustive && self.form == Form::Full;
        let phase = if has_least_squares { Phase::Direct } else { Phase::PathFollowing };
        self.start(problem, &mut System { domain: problem.domain, form: self.form, scratch }, phase)
    }

    /// Starts from a frame, and the duality gap to expect there.
    pub fn start_warm(&mut self, domain: D, frame: D::Frame, gap: T) {
        (self.iterate.frame, self.iterate.barrier) = (frame, gap / T::of_usize(domain.dim()));
    }

    /// Takes at most `max_steps` steps. The result does not depend on how the steps are divided
    /// between calls.
    #[inline(never)]
    pub fn advance(
        &mut self,
        problem: &NewtonView<D>,
        scratch: &mut [T],
        max_steps: u32,
    ) -> Status {
        let system = &mut System { domain: problem.domain, form: self.form, scratch };
        for remaining_steps in (0..=max_steps).rev() {
            if self.status == Status::Running && matches!(self.next_action, NextAction::Linearize) {
                self.next_action = NextAction::Restart;
                if let Ok(solved) = &mut self.solve_system(problem, system) {
                    self.check_termination(problem, system, solved);
                    self.choose_next_action(problem, system, solved);
                }
            }
            if self.status == Status::Running && self.step_count >= MAX_NEWTON_STEPS {
                self.status = if self.failure_count > 0 {
                    Status::RoundingFloor
                } else {
                    Status::IterationLimit
                };
            }
            if self.status != Status::Running || remaining_steps == 0 {
                break;
            }
            self.take_step(problem, system);
        }
        self.status
    }

    /// Moves to the centre of the cone and, for the direct phase, on to the least-squares estimate.
    #[inline(never)]
    fn start(
        &mut self,
        problem: &NewtonView<D>,
        system: &mut System<D>,
        phase: Phase,
    ) -> Result<(), Error> {
        let (domain, d) = (problem.domain, T::of_usize(problem.domain.dim()));
        let diagonal = problem.passes.compute_sum_diagonal();
        check_sum_diagonal(&diagonal)?;
        let roots = domain.map_indices(|index| (problem.total / (d * at(&diagonal, index))).sqrt());
        let iterate = &mut self.iterate;
        (iterate.frame, iterate.hessian) = (domain.diagonal_frame(&roots), None);
        iterate.barrier = T::of(PATH_START_GAP) * problem.total / d;
        (self.phase, self.phase_step_count, self.decrement) = (phase, 0, T::INFINITY);
        self.phase_barrier = T::INFINITY;
        if phase == Phase::Direct {
            self.iterate.barrier = self.compute_final_barrier(problem);
            let Solved { step, .. } = self.factor(problem, system, Weighting::ObservedVariance)?;
            let direction = Direction { step, barrier: self.iterate.barrier, max_norm: None };
            self.iterate.take_step(problem, &direction);
            self.iterate.hessian = None;
        }
        Ok(())
    }

    /// Solves the Newton system at the iterate, with the factored Hessian if that is still close enough.
    #[inline(never)]
    fn solve_system(
        &mut self,
        problem: &NewtonView<D>,
        system: &mut System<D>,
    ) -> Result<Solved<D>, Error> {
        let barrier = self.iterate.barrier;
        let is_final = barrier <= self.compute_final_barrier(problem);
        if self.certifies
            && is_final
            && self.failure_count == 0
            && self.decrement < T::of(MAX_REUSE_DECREMENT)
        {
            let scale = self.iterate.bound_hessian_scale(problem.domain);
            if scale < T::of(MAX_REUSE_SCALE) {
                let sums = system.compute_gradient(problem, &self.iterate.frame, None)?;
                let solved = self.solve(system, sums, scale);
                if self.decrement == T::ZERO
                    || solved.decrement < T::of(MIN_REUSE_CONTRACTION) * self.decrement
                    || solved.is_converged(barrier)
                {
                    return Ok(solved);
                }
            }
        }
        let is_far = !D::DIAGONAL
            && self.decrement
                > T::of(MIN_FISHER_DECREMENT) * T::of_usize(problem.domain.unknowns())
            && self.phase != Phase::PathFollowing
            && self.phase_step_count < MAX_FISHER_STEPS;
        self.factor(problem, system, if is_far { Weighting::Fisher } else { Weighting::Hessian })
    }

    #[inline(never)]
    fn factor(
        &mut self,
        problem: &NewtonView<D>,
        system: &mut System<D>,
        weighting: Weighting<T>,
    ) -> Result<Solved<D>, Error> {
        self.iterate.hessian = None;
        if !D::DIAGONAL
            && T::BITS == 32
            && self.step_count + self.failure_count * MAX_RETRIES >= MAX_OBLIQUE_STEPS
        {
            self.iterate.orthogonalize(problem.domain);
        }
        let (sums, curvatures) =
            system.factor(problem, &self.iterate.frame, weighting, self.iterate.barrier)?;
        self.iterate.record_hessian(problem, &sums, &curvatures);
        let scale = T::ONE / sums.curvature_ratio;
        Ok(self.solve(system, sums, scale))
    }

    #[inline(never)]
    fn solve(&self, system: &mut System<D>, sums: Linearization<D>, scale: T) -> Solved<D> {
        let residual = self.iterate.compute_residual(system.domain, &sums, self.iterate.barrier);
        let step = system.solve(&residual);
        Solved { sums, decrement: dot(&residual, &step).abs(), step, scale }
    }

    /// Ends the fit if the iterate can be certified, and raises the barrier parameter if rounding
    /// keeps preventing that.
    #[inline(never)]
    fn check_termination(
        &mut self,
        problem: &NewtonView<D>,
        system: &mut System<D>,
        solved: &Solved<D>,
    ) {
        let (barrier, target) = (self.iterate.barrier, self.compute_target(problem));
        self.max_unobserved_mean = solved.sums.max_unobserved_mean;
        self.loose_gap = certificate::compute_loose_gap(problem, &self.iterate.frame, &solved.sums);
        let is_stalled = T::BITS == 32 && self.phase_step_count > MAX_CENTRING_STEPS;
        let is_final = barrier <= self.compute_final_barrier(problem);
        if !(is_stalled || is_final && solved.is_converged(barrier)) {
            return;
        }
        self.failure_count += if is_stalled { MAX_RETRIES } else { 1 };
        let has_retries = self.failure_count <= MAX_RETRIES;
        let mut required_barrier = T::ZERO;
        if self.certifies {
            let Solved { ref sums, decrement, scale, .. } = *solved;
            let input =
                CertificateInput { problem, iterate: &self.iterate, sums, decrement, scale };
            match input.certify(system, target) {
                Ok(certificate) => self.certificate = Some(certificate),
                Err(error_norm) => required_barrier = T::of(4.0) * error_norm * error_norm,
            }
        }
        match &self.certificate {
            Some(certificate) if certificate.gap <= target => self.status = Status::Certified,
            _ if has_retries && barrier < target => {}
            None if self.certifies => {
                let increase =
                    (required_barrier / barrier).sqrt().at_most(T::of(MAX_BARRIER_INCREASE));
                (self.min_barrier, self.phase_step_count) =
                    (increase.at_least(T::of(BARRIER_INCREASE)) * barrier, 0);
            }
            _ if self.certifies || self.failure_count > 3 * MAX_RETRIES => {
                self.status = Status::RoundingFloor;
            }
            _ => {}
        }
    }

    /// Chooses the next barrier parameter and computes the step towards it, unless the phase has failed.
    #[inline(never)]
    fn choose_next_action(
        &mut self,
        problem: &NewtonView<D>,
        system: &mut System<D>,
        solved: &mut Solved<D>,
    ) {
        let (domain, barrier, decrement) = (problem.domain, self.iterate.barrier, solved.decrement);
        let (d, step_count) = (T::of_usize(domain.dim()), self.phase_step_count);
        self.decrement = decrement;
        let has_failed = match self.phase {
            Phase::Resumed => {
                step_count >= MAX_RESUMED_STEPS
                    || decrement > T::of(MAX_RESUMED_DECREMENT) * T::of_usize(domain.unknowns())
            }
            Phase::Direct => step_count >= MAX_DIRECT_STEPS + self.failure_count,
            Phase::PathFollowing => false,
        };
        if has_failed || !decrement.is_finite() {
            return;
        }
        let (next_barrier, max_norm) = if self.phase != Phase::PathFollowing {
            let next_barrier = (T::of(DIRECT_BARRIER_FRACTION) * decrement / d).at_most(barrier);
            (next_barrier, step::StepNorm::Curvature(T::of(DIRECT_TRUST_RADIUS)))
        } else {
            let is_centred = decrement < T::of(PATH_CENTRALITY) * d * barrier;
            let reduction = if is_centred { T::of(PATH_REDUCTION) } else { T::ONE };
            (reduction * barrier, step::StepNorm::Boundary(T::of(PATH_BOUNDARY_FRACTION)))
        };
        let next_barrier = next_barrier.at_least(self.compute_final_barrier(problem));
        if next_barrier > T::of(BARRIER_INCREASE * BARRIER_INCREASE) * barrier
            && self.failure_count > 0
        {
            // The path is followed faster from its start than backwards.
            return;
        }
        if next_barrier != barrier {
            solved.step =
                system.solve(&self.iterate.compute_residual(domain, &solved.sums, next_barrier));
        }
        // Damped steps reduce the barrier parameter a little even when rounding has stalled the path.
        if self.phase == Phase::PathFollowing && barrier < T::of(PATH_PROGRESS) * self.phase_barrier
        {
            (self.phase_step_count, self.phase_barrier) = (0, barrier);
        }
        let step = solved.step.clone();
        self.next_action =
            NextAction::Step(Direction { step, barrier: next_barrier, max_norm: Some(max_norm) });
    }

    #[inline(never)]
    fn take_step(&mut self, problem: &NewtonView<D>, system: &mut System<D>) {
        (self.certificate, self.loose_gap) = (None, T::INFINITY);
        self.step_count += 1;
        self.phase_step_count += 1;
        if let NextAction::Step(direction) = &self.next_action {
            self.iterate.take_step(problem, direction);
        } else {
            if self.phase == Phase::PathFollowing {
                // Rounding has broken the path, so the next attempt stops before this barrier parameter.
                self.min_barrier =
                    self.min_barrier.at_least(T::of(BARRIER_INCREASE) * self.iterate.barrier);
            }
            let phase =
                if self.phase == Phase::Resumed { Phase::Direct } else { Phase::PathFollowing };
            if self.start(problem, system, phase).is_err() {
                self.status = Status::IterationLimit;
            }
        }
        self.next_action = NextAction::Linearize;
    }

    fn compute_target(&self, problem: &NewtonView<D>) -> T {
        let max_gap = if problem.has_frequencies {
            T::of(FREQUENCY_GAP) * problem.total
        } else {
            T::INFINITY
        };
        self.target.at_most(max_gap)
    }

    /// The barrier parameter at which the certificate can prove the target, if rounding allows that.
    #[inline(never)]
    fn compute_final_barrier(&self, problem: &NewtonView<D>) -> T {
        let d = T::of_usize(problem.domain.dim());
        // A certificate of first order, unlike that of second order, feels rounding linearly.
        let resolution = if self.certifies {
            T::of(MIN_BARRIER) * T::EPSILON * T::EPSILON
        } else {
            min_relative_eigenvalue(problem.domain) / d
        };
        let mut gap = self.compute_target(problem).at_most(T::of(PATH_START_GAP) * problem.total);
        if D::DIAGONAL && self.certifies && !problem.is_exhaustive {
            // Such rows are often nearly parallel. Only a first-order certificate then succeeds, and
            // each retry leaves more of the target for its rounding allowance.
            gap = gap / T::of_usize(1 + self.failure_count.min(MAX_RETRIES) as usize);
        }
        (gap / (d + d.sqrt() + T::of(2.0)))
            .at_least(self.min_barrier)
            .at_least(resolution * problem.total)
    }

    /// Continues with new counts of the same table. The new Hessian at any source is at least
    /// `curvature_ratio` times the old one.
    pub fn resume(&mut self, curvature_ratio: T) {
        // A fit that had not ended keeps its phase, or a stream of new counts could hide a failure.
        if self.status != Status::Running {
            (self.phase, self.phase_step_count, self.decrement) = (Phase::Resumed, 0, T::ZERO);
            (self.step_count, self.min_barrier, self.failure_count) = (0, T::ZERO, 0);
        }
        if let Some(hessian) = &mut self.iterate.hessian {
            hessian.curvature_ratio *= curvature_ratio;
        }
        (self.status, self.next_action, self.certificate) =
            (Status::Running, NextAction::Linearize, None);
        self.loose_gap = T::INFINITY;
    }

    /// Sets the gap to prove. A fit that has ended continues.
    pub fn set_gap(&mut self, nats: T) {
        self.target = nats.at_least(T::ZERO);
        if self.status != Status::Running {
            (self.status, self.next_action) = (Status::Running, NextAction::Linearize);
            (self.phase, self.phase_step_count, self.failure_count) = (Phase::PathFollowing, 0, 0);
            self.step_count = self.step_count.min(MAX_NEWTON_STEPS / 2);
        }
    }

    /// Lets the caller overwrite the scratch memory before the next step.
    pub fn release_scratch(&mut self) {
        if let Some(hessian) = &mut self.iterate.hessian {
            hessian.curvature_ratio = T::ZERO;
        }
    }

    /// The iterate as a state, with the gap that is proven for it.
    pub fn get_result(&self, domain: D) -> Certificate<D> {
        self.certificate.clone().unwrap_or_else(|| {
            let (state, source_trace) = round_with_lift(domain, &self.iterate.frame);
            Certificate { state, source_trace, gap: self.loose_gap }
        })
    }

    pub fn frame(&self) -> &D::Frame {
        &self.iterate.frame
    }

    /// The largest mean of an outcome without counts, in the last pass.
    pub fn max_unobserved_mean(&self) -> T {
        self.max_unobserved_mean
    }

    /// The number of iterates that have converged at the final barrier parameter.
    pub fn converged_count(&self) -> u32 {
        self.failure_count
    }

    pub fn status(&self) -> Status {
        self.status
    }

    pub fn step_count(&self) -> u32 {
        self.step_count
    }
}

impl<T: Real, D: Domain<Real = T>> Solved<D> {
    /// Whether the step is short enough for the certificate, before rounding is allowed for.
    fn is_converged(&self, barrier: T) -> bool {
        self.scale * self.decrement < T::of(0.8 * MAX_LOCAL_NORM * MAX_LOCAL_NORM) * barrier
    }
}
