//! The certificate of second order. `docs/mathematics.md` has the proof.
//!
//! With M the Newton system and r its right side, let λ² = r·M⁻¹r and θ = λ/√μ. If θ < 1, the gap is
//! at most μ(d + θ√d) + λ²/(2 − 2θ). An error in the gradient enters only through λ, and so counts as
//! its square. That carries f32 to 1e9 counts. The constants here are part of the proof.

use core::f64::consts::SQRT_2;

use super::rounding::{round_to_nearest, round_with_lift};
use super::step::Iterate;
use super::system::{BoundMode, System};
use crate::fit::settings::MAX_LOCAL_NORM;
use crate::linalg::slices::at;
use crate::problem::{Linearization, NewtonView, PARTIAL_SUM_LEN, min_relative_eigenvalue};
use crate::{Domain, Real};

/// A state with a proven gap.
#[derive(Clone)]
pub struct Certificate<D: Domain> {
    /// With trace 1. The gap holds for exactly these numbers.
    pub state: D::Point,
    /// The factor from the state to the source.
    pub source_trace: D::Real,
    pub gap: D::Real,
}

pub struct CertificateInput<'a, D: Domain> {
    pub problem: &'a NewtonView<'a, D>,
    pub iterate: &'a Iterate<D>,
    pub sums: &'a Linearization<D>,
    /// λ² as computed, in the norm of the factored system.
    pub decrement: D::Real,
    /// The Newton system at the iterate is at least the factored one divided by this.
    pub scale: D::Real,
}

impl<T: Real, D: Domain<Real = T>> CertificateInput<'_, D> {
    /// The certificate, with the cheapest bounds that prove `target`. If rounding allows none, the error
    /// is the norm of the gradient's rounding error.
    #[inline(never)]
    pub fn certify(&self, system: &mut System<D>, target: T) -> Result<Certificate<D>, T> {
        let (domain, barrier) = (self.problem.domain, self.iterate.barrier);
        let (d, root_barrier) = (T::of_usize(domain.dim()), barrier.sqrt());
        let (gradient_error, probability_error) = self.bound_rounding_errors();
        let mut result = Err(T::INFINITY);
        for mode in [BoundMode::Loose, BoundMode::Tight, BoundMode::Entrywise] {
            let error = system.bound_error(&gradient_error, self.problem.outcome_count, mode);
            let norm = (self.scale / (T::ONE - error.factor)).sqrt()
                * (self.decrement.sqrt() + error.energy);
            let mut local_norm = norm / root_barrier;
            if self.scale == T::ONE && self.iterate.is_system_frame() {
                let other_terms = T::of(2.0) * error.factor * norm + self.decrement.sqrt();
                local_norm = local_norm.at_most(error.step + other_terms / root_barrier);
            }
            result = Err(error.energy);
            if error.factor < T::HALF && local_norm < T::of(MAX_LOCAL_NORM) {
                // The factors 1.1 and 0.9 allow for a relative error of 10% in any one mean.
                let misfit = T::of(1.1) * norm + probability_error.sqrt();
                let gap = barrier * (d + local_norm * d.sqrt())
                    + misfit * misfit / (T::of(2.0 * 0.9) * (T::ONE - local_norm));
                result = Ok((gap, norm));
                if gap < T::of(0.8) * target {
                    break;
                }
            }
        }
        if D::DIAGONAL {
            let mut gap = result.map_or(T::INFINITY, |(gap, _)| gap);
            if gap > T::of(0.9) * target {
                gap = self.bound_first_order_gap(probability_error).at_most(gap);
            }
            let is_useful = result.is_ok() || gap <= target.at_least(T::of(4.0) * d * barrier);
            let (state, source_trace) = round_with_lift(domain, &self.iterate.frame);
            // Each weight moves by a relative ε at most.
            let slope = self.sums.absolute_in_frame.iter().fold(T::ZERO, |sum, &term| sum + term);
            let signed_slope =
                self.sums.negative_gradient.iter().fold(T::ZERO, |sum, term| sum + term.abs());
            let loss =
                T::EPSILON * (signed_slope + self.relative_sum_error() * slope) + probability_error;
            let certificate = Certificate { state, source_trace, gap: gap + loss };
            return if is_useful { Ok(certificate) } else { result.and(Ok(certificate)) };
        }
        let (gap, norm) = result?;
        Ok(self.round_state(system, gap, norm, probability_error, target))
    }

    /// The relative rounding error of an entry of the gradient's sum, in the system's frame.
    fn relative_sum_error(&self) -> T {
        let (outcome_count, d) = (self.problem.outcome_count, self.problem.domain.dim());
        let additions = outcome_count.min(PARTIAL_SUM_LEN) + outcome_count / PARTIAL_SUM_LEN;
        let transform_roundings = if self.iterate.is_system_frame() { 0 } else { 4 * d + 4 };
        match D::DIAGONAL {
            true => T::of_usize(additions + 10) * T::HALF * T::EPSILON,
            false => {
                T::of_usize(2 * additions + transform_roundings + 8)
                    * T::of(0.5 * SQRT_2)
                    * T::EPSILON
            }
        }
    }

    /// A bound on the rounding error of each entry of the right side, in the system's frame, and one on
    /// Σ nᵢ(δμᵢ/μᵢ)² for the errors δμᵢ of the means.
    #[inline(never)]
    fn bound_rounding_errors(&self) -> (D::Point, T) {
        let Self { problem, iterate, sums, .. } = *self;
        let (domain, frame) = (problem.domain, &iterate.frame);
        let roots = |values: &[T], offset: T| {
            domain.map_indices(|index| (at(values, index).abs() + offset).sqrt())
        };
        // The error of Fv is at most this times |F||v|, entry by entry.
        let product_error = T::of_usize(domain.dim() + 1) * T::of(0.5 * SQRT_2) * T::EPSILON;

        // By Cauchy-Schwarz, entry (j, k) is off by at most leftⱼ rightₖ + leftₖ rightⱼ.
        let mut right = roots(&sums.absolute_in_frame, iterate.barrier);
        let half_sum_error = T::HALF * self.relative_sum_error();
        let mut left = domain.map_indices(|index| half_sum_error * at(&right, index));
        let mean_error = T::of_usize(domain.dim() + 8) * T::HALF * T::EPSILON;
        let mut probability_error = mean_error * mean_error * problem.total;
        if !D::DIAGONAL {
            let amplitudes = domain.bound_product(frame, &roots(&sums.absolute_diagonal, T::ZERO));
            // A matrix is multiplied by F twice, and its errors do not shrink with its probability.
            let (factor, offset) =
                if problem.has_kets { (T::ONE, T::ZERO) } else { (T::of(2.0), T::ONE) };
            left = domain.map_indices(|index| {
                at(&left, index) + factor * product_error * at(&amplitudes, index)
            });
            right = domain.map_indices(|index| at(&right, index) + offset * at(&amplitudes, index));
            let squared_amplitude = match problem.has_kets {
                true => domain.frame_trace(frame) * sums.ratio_trace,
                false => T::of(4.0) * sums.sensitivity,
            };
            probability_error += T::of(4.0) * product_error * product_error * squared_amplitude;
        }
        if let Some(transform) = &iterate.to_system_frame(domain) {
            (left, right) =
                (domain.bound_product(transform, &left), domain.bound_product(transform, &right));
        }
        let mut error = domain.zeros();
        domain.update_entries(&mut error, |_, row, column| {
            at(&left, row) * at(&right, column) + at(&left, column) * at(&right, row)
        });
        (error, probability_error)
    }

    /// On the simplex, a bound that needs no Hessian and so holds where that is singular. It is
    /// tr X(H − R) + N(δ + δ²), where 1 + δ is the largest entry of R over that of H.
    fn bound_first_order_gap(&self, probability_error: T) -> T {
        let (sums, relative_error) = (self.sums, self.relative_sum_error());
        let sum_diagonal = self.problem.passes.compute_sum_diagonal();
        let source = self.problem.domain.frame_to_point(&self.iterate.frame);
        let (mut gap, mut max_excess) = (T::of(2.0) * probability_error, T::ZERO);
        for (index, &slope) in sums.negative_gradient.iter().enumerate() {
            let error = relative_error * at(&sums.absolute_in_frame, index);
            let sum_entry = T::of(0.99) * at(&sum_diagonal, index) * at(&source, index);
            gap += error - slope;
            max_excess = ((slope + error) / sum_entry).at_least(max_excess);
        }
        gap.at_least(T::ZERO)
            + T::of(1.01) * self.problem.total * (max_excess + max_excess * max_excess)
    }

    /// Rounds F*F to a state, and adds the loss from that to `gap`. `norm` is λ.
    ///
    /// The state stays positive definite if the target allows it. At many counts an eigenvalue may
    /// be negative, by at most ε.
    #[inline(never)]
    fn round_state(
        &self,
        system: &mut System<D>,
        gap: T,
        norm: T,
        probability_error: T,
        target: T,
    ) -> Certificate<D> {
        let Self { problem, iterate, sums, .. } = *self;
        let (domain, frame) = (problem.domain, &iterate.frame);
        let (state, source_trace) = round_with_lift(domain, frame);
        // The first-order loss of adding (tr X) I, or any positive matrix below it.
        let absolute_trace = sums.absolute_diagonal.iter().fold(T::ZERO, |sum, &term| sum + term);
        let trace = sums.gradient_trace + self.relative_sum_error() * absolute_trace;
        let local_norm = norm / iterate.barrier.sqrt();
        let slope = (source_trace * trace.at_least(T::ZERO) * (T::ONE + local_norm)
            + T::of(2.0) * (norm + probability_error.sqrt()) * sums.sensitivity.sqrt())
            / (T::ONE - local_norm).at_least(T::ZERO);
        let lift = T::of(2.0) * min_relative_eigenvalue(domain);
        let loss = (lift * (slope + T::HALF * lift * sums.sensitivity)).at_most(T::INFINITY);
        let mut best = Certificate { state, source_trace, gap: gap + loss };
        // Outcomes without counts make the loss linear in the rounding error, so the last shift
        // removes the positive part of that error.
        for shift in [T::EPSILON, T::ZERO, -T::HALF * T::EPSILON] {
            if best.gap <= target {
                break;
            }
            if shift.is_positive() && gap + shift * source_trace * trace > target {
                continue;
            }
            let (state, error) = round_to_nearest(domain, frame, source_trace, shift);
            let Ok(sums) = system.compute_gradient(problem, frame, Some(&error)) else { break };
            let identity_loss = if problem.is_exhaustive { T::ZERO } else { domain.trace(&error) };
            let loss = (sums.perturbation_loss + identity_loss).at_least(T::ZERO)
                + T::of(1.2) * probability_error;
            if sums.perturbation_loss.is_finite() && gap + loss < best.gap {
                best = Certificate { state, source_trace, gap: gap + loss };
            }
        }
        best
    }
}

/// A bound that holds anywhere: no source explains the counts better than they do themselves, and
/// Pearson's χ² exceeds that difference. It is for the state of [`round_with_lift`].
pub fn compute_loose_gap<T: Real, D: Domain<Real = T>>(
    problem: &NewtonView<D>,
    frame: &D::Frame,
    sums: &Linearization<D>,
) -> T {
    let domain = problem.domain;
    if !problem.is_exhaustive {
        return T::INFINITY;
    }
    let mut signal = problem.total;
    if !D::DIAGONAL {
        signal += (sums.ratio_trace + sums.gradient_trace).abs() * domain.frame_trace(frame);
    }
    T::of(1.05) * sums.chi_squared + T::of(2.0) * min_relative_eigenvalue(domain) * signal
}
