//! The weight of each outcome in the first-order passes.

use super::{Detectors, Problem};
use crate::operator::Weights;
use crate::{Count, Domain, Real, compensated};

impl<T: Real, D: Domain<Real = T>, A: ?Sized, C, B: Detectors<D>> Problem<'_, D, A, C, B> {
    /// The factor on an outcome's operator.
    #[inline(always)]
    pub(super) fn exposure(&self, outcome: usize) -> T {
        if B::IS_CALIBRATED { self.detectors.exposure(outcome) } else { self.gain }
    }

    /// In expected counts.
    #[inline(always)]
    pub(super) fn background(&self, outcome: usize) -> T {
        self.detectors.background(outcome)
    }

    /// An outcome's expected fraction of all counts, given the fraction that the source gives it.
    #[inline(always)]
    pub(super) fn add_background(&self, outcome: usize, signal: T) -> T {
        if self.detectors.has_background() {
            signal + self.detectors.background(outcome) / self.total
        } else {
            signal
        }
    }
}

/// The terms of N(R − H), and the sums that go into an [`Evaluation`](super::Evaluation).
pub(super) struct GradientWeights<'a, P, T> {
    pub problem: &'a P,
    /// The weight of each operator in N × H: N if the table is exhaustive, and otherwise 0.
    pub sum_weight: T,
    pub absolute_trace: T,
    pub sensitivity: T,
    pub radial_curvature: T,
    /// The bits of all probabilities, or-ed: one test for a negative one.
    pub sign_bits: u64,
}

impl<T: Real, D: Domain<Real = T>, A: ?Sized, C: Count, B: Detectors<D>> Weights<T>
    for GradientWeights<'_, Problem<'_, D, A, C, B>, T>
{
    #[inline(always)]
    fn weigh(&mut self, outcome: usize, count: T, probability: T, trace: Option<T>) -> T {
        let exposure = self.problem.exposure(outcome);
        let signal = exposure * probability;
        let expected = self.problem.add_background(outcome, signal);
        let weight = exposure * (count / expected - self.sum_weight);
        if let Some(trace) = trace {
            self.sign_bits |= expected.to_raw();
            let leverage = exposure * trace / expected;
            self.sensitivity += count * leverage * leverage;
            self.absolute_trace += weight.abs() * trace;
        }
        if (T::BITS == 64 || self.problem.domain.unknowns() > crate::domain::MAX_DENSE_UNKNOWNS)
            && self.problem.detectors.has_background()
        {
            self.radial_curvature += count * (signal / expected) * (signal / expected);
        }
        weight
    }

    #[inline(always)]
    fn includes_unobserved(&self) -> bool {
        self.problem.is_exhaustive
    }

    #[inline(always)]
    fn weigh_unobserved(&mut self, outcome: usize, trace: Option<T>) -> T {
        let weight = self.problem.exposure(outcome) * self.sum_weight;
        self.absolute_trace += weight * trace.unwrap_or(T::ZERO);
        -weight
    }
}

/// Sums wᵢ log pᵢ.
pub(super) struct LossWeights<'a, P, T> {
    pub problem: &'a P,
    pub sum: [T; 2],
}

impl<T: Real, D: Domain<Real = T>, A: ?Sized, C: Count, B: Detectors<D>> Weights<T>
    for LossWeights<'_, Problem<'_, D, A, C, B>, T>
{
    fn weigh(&mut self, outcome: usize, count: T, probability: T, _: Option<T>) -> T {
        let problem = self.problem;
        let expected = if problem.detectors.has_background() {
            problem.add_background(outcome, problem.exposure(outcome) * probability)
        } else {
            probability
        };
        let [high, low] = &mut self.sum;
        compensated::add(high, low, count / problem.total * expected.ln());
        T::ZERO
    }
}
