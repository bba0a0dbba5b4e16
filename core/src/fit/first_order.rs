//! The certificate of first order, for a problem whose H is I. Everything here is per count.
//!
//! For any positive weights uᵢ, with R = Σ uᵢAᵢ, the mean loss of ρ is at most
//! log(λmax(R) / tr(Rρ)) above the optimum, plus a term of second order in the relative error of
//! uᵢ = wᵢ / tr(Aᵢρ). So errors in the probabilities hardly matter. The allowance is for the rounding
//! of R itself, and of the bound on its largest eigenvalue. The constants here are part of the proof.

use super::settings::BLOCK_LEN;
use crate::compensated;
use crate::linalg::slices::{dot, largest};
use crate::problem::{Evaluation, FitView, Likelihood, min_relative_eigenvalue};
use crate::{Count, Domain, Error, Fixed, Problem, Real, Table};

pub struct FirstOrderBound<'a, D: Domain> {
    problem: &'a FitView<'a, D>,
    point: &'a D::Point,
    evaluation: &'a Evaluation<D>,
    /// The bound is log(1 + (λ − centre)/(1 + centre)) + offset, where λ is λmax(R − H).
    centre: D::Real,
    offset: D::Real,
}

impl<'a, T: Real, D: Domain<Real = T>> FirstOrderBound<'a, D> {
    #[inline(never)]
    pub fn new(
        problem: &'a FitView<'a, D>,
        point: &'a D::Point,
        evaluation: &'a Evaluation<D>,
    ) -> Self {
        let terms = evaluation.negative_gradient.iter().zip(point.iter());
        let overlap = compensated::total(terms.map(|(&slope, &entry)| slope * entry));
        // Without a background the point is scaled to trace 1. With one, its trace is an unknown too.
        let (centre, offset) = match problem.has_background {
            true => (T::ZERO, -overlap),
            false => (overlap / problem.base.domain.trace(point), T::ZERO),
        };
        Self { problem, point, evaluation, centre, offset }
    }

    /// What rounding can hide: a fixed part, and a part per rounding in the sum of R.
    #[inline(never)]
    fn bound_rounding(&self, max_eigenvalue: T) -> [T; 2] {
        let (domain, evaluation) = (self.problem.base.domain, self.evaluation);
        let (d, unit) = (T::of_usize(domain.dim()), T::EPSILON * T::HALF / (T::ONE + self.centre));
        // The absolute values of the terms add up to R, or at most to R + H.
        let term_sum =
            max_eigenvalue + if self.problem.base.is_exhaustive { T::of(2.0) } else { T::ONE };
        if D::DIAGONAL {
            // Each entry is a sum of its own, with a small error relative to its terms.
            let spread = T::of(2.0) * max_eigenvalue.abs() + self.offset.abs() + self.centre.abs();
            let per_rounding = unit * T::of(2.0) * term_sum;
            return [T::of(3.0) * per_rounding + unit * T::of(24.0) * spread, per_rounding];
        }
        // An error Δ in R moves the bound by at most √2‖Δ‖, and each term vv* has norm tr vv*.
        // Small residuals make their sum small, but no rounded point has a gradient as small as that.
        let absolute_trace = evaluation.absolute_trace.at_least(d);
        let per_rounding = unit * T::of(core::f64::consts::SQRT_2) * absolute_trace;
        let term_error =
            T::of(2.5) * per_rounding + unit * T::of(7.0) * (absolute_trace * term_sum).sqrt();
        // The eigenvalue test and tr(Rρ) have errors in proportion to tr(λmax H − R).
        let spread = (d * max_eigenvalue - domain.trace(&evaluation.negative_gradient)).abs()
            + max_eigenvalue.abs();
        let test_error = unit * (T::of(16.0) + d * T::of(3.0)) * spread;
        // A relative error r in a probability costs r², since the weights absorb r itself.
        let point_error = T::of(2.0) * min_relative_eigenvalue(domain) * domain.trace(self.point);
        [term_error + test_error + point_error * point_error * evaluation.sensitivity, per_rounding]
    }

    /// The most that rounding can hide near the optimum, with this evaluation.
    pub fn rounding_allowance(&self) -> T {
        let [fixed, per_rounding] = self.bound_rounding(self.centre.at_least(T::ZERO));
        fixed + per_rounding * T::of_usize(self.evaluation.rounding_depth)
    }

    /// The longest plain sum that leaves most of `target` for the gap itself, and its allowance.
    fn choose_block_len(&self, target: T) -> (usize, T) {
        let roundings_per_outcome = if D::DIAGONAL { 1 } else { 2 };
        let [fixed, per_rounding] = self.bound_rounding(self.centre.at_least(T::ZERO));
        let max_depth = (T::of(0.4) * (target - fixed) / per_rounding).to_u32() as usize;
        let block_len = (max_depth / roundings_per_outcome).min(BLOCK_LEN - 1) + 1;
        let depth = if self.problem.cost.is_whole {
            usize::MAX
        } else {
            (block_len - 1) * roundings_per_outcome
        };
        (block_len, fixed + per_rounding * T::of_usize(depth.min(self.evaluation.rounding_depth)))
    }

    /// The bound to reach before rounding is allowed for, and whether that proves `target`.
    pub fn compute_goal(&self, target: T) -> (T, bool) {
        let (_, allowance) = self.choose_block_len(target);
        if target > allowance {
            return ((target - allowance).at_least(allowance * T::of(0.05)), true);
        }
        // The estimate can still become as good as the precision allows, though the proof cannot.
        let resolution = T::of(4.0) * min_relative_eigenvalue(self.problem.base.domain);
        ((allowance * T::HALF).at_most(target.at_least(resolution)), false)
    }

    /// Whether the bound is at most `goal` before rounding is allowed for. This takes one
    /// factorisation, which mostly fails early.
    pub fn is_within(&self, goal: T) -> bool {
        let margin = self.compute_margin(goal);
        margin.is_positive()
            && self
                .problem
                .base
                .domain
                .is_below(&self.evaluation.negative_gradient, self.centre + margin)
    }

    fn compute_margin(&self, goal: T) -> T {
        (goal - self.offset) * (T::ONE + self.centre)
    }

    /// The gap, if the point is within `goal`. If it misses `target`, a pass with shorter sums follows.
    /// `frame` is a factor of the point, in counts.
    #[inline(never)]
    pub fn try_prove(&self, goal: T, target: T, frame: Option<&D::Frame>) -> Option<T> {
        let gap = self.is_within(goal).then(|| self.compute_gap(Some(goal)))?;
        let (block_len, allowance) = self.choose_block_len(target);
        if gap <= target || allowance >= self.rounding_allowance() {
            return Some(gap);
        }
        let frame = frame.map(|frame| normalize_frame(self.problem, frame));
        let evaluation =
            self.problem.passes.evaluate(self.point, frame.as_ref(), block_len).ok()?;
        Some(
            FirstOrderBound::new(self.problem, self.point, &evaluation)
                .compute_gap(None)
                .at_most(gap),
        )
    }

    /// The proven gap. `goal` is one for which [`is_within`](Self::is_within) holds.
    #[inline(never)]
    pub fn compute_gap(&self, goal: Option<T>) -> T {
        let known = goal.map_or(T::INFINITY, |goal| self.compute_margin(goal));
        let excess = self.bound_max_eigenvalue(self.rounding_allowance() * T::of(0.1), known);
        let [fixed, per_rounding] = self.bound_rounding(self.centre + excess);
        // A balanced H is I only to within 0.1%.
        let imbalance = if self.problem.base.is_exhaustive {
            T::of(2e-3) * (excess + self.centre.abs())
        } else {
            T::ZERO
        };
        let gap = ((excess + imbalance) / (T::ONE + self.centre)).ln_1p() + self.offset;
        gap.at_least(T::ZERO) + fixed + per_rounding * T::of_usize(self.evaluation.rounding_depth)
    }

    /// A proven c of at least `low` with R − H ⪯ (centre + c) I, within 5% of the best. `high` is such
    /// a c. Bisection on log c with factorisations costs less than an eigensolver.
    fn bound_max_eigenvalue(&self, mut low: T, high: T) -> T {
        let (domain, matrix) = (self.problem.base.domain, &self.evaluation.negative_gradient);
        if D::DIAGONAL {
            return (largest(matrix.iter().copied()) - self.centre).at_least(low);
        }
        let mut high = high.at_most(dot(matrix, matrix).sqrt() * T::of(1.001) - self.centre);
        if high <= low || domain.is_below(matrix, self.centre + low) {
            return low;
        }
        for _ in 0..32 {
            if high <= low * T::of(1.05) {
                break;
            }
            let middle = low.sqrt() * high.sqrt();
            *(if domain.is_below(matrix, self.centre + middle) { &mut high } else { &mut low }) =
                middle;
        }
        high
    }
}

/// The factor of a source per count, from that of a source in counts.
pub fn normalize_frame<T: Real, D: Domain<Real = T>>(
    problem: &FitView<D>,
    frame: &D::Frame,
) -> D::Frame {
    let (domain, mut frame) = (problem.base.domain, frame.clone());
    domain.scale_rows(&mut frame, &domain.map_indices(|_| T::ONE / problem.base.total.sqrt()));
    frame
}

/// A proven bound, in nats, on how far the log-likelihood at `point` is below the maximum.
/// The [`fit`](crate::fit) module has an example.
pub fn gap<D: Domain>(
    problem: &(impl Likelihood<D> + ?Sized),
    point: &D::Point,
) -> Result<D::Real, Error> {
    let evaluation = problem.evaluate(point, None, 1)?;
    Ok(problem.total()
        * FirstOrderBound::new(&problem.data(), point, &evaluation).compute_gap(None))
}

impl<D: Fixed, A: Table<D> + ?Sized, C: Count> Problem<'_, D, A, C> {
    /// A proven bound, in nats, on how far the log-likelihood of an estimate is below the maximum.
    pub fn gap(&self, estimate: &D::Estimate) -> Result<D::Real, Error> {
        gap(self, &D::point(estimate)?)
    }
}
