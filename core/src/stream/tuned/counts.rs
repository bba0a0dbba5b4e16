//! [`Stream::push_counts`]: events given as one count per outcome.

use super::Stream;
use crate::linalg::slices::{add_scaled, check_finite, dot, largest, scale};
use crate::operator::Weights;
use crate::problem::total_count;
use crate::stream::gradient::inverse_probability;
use crate::{Count, Domain, Error, Real, Shape, Table};

/// Bounds the time of one call. It is enough to get from I/d to a nearly pure state of two qubits on 16
/// settings.
const MAX_STEPS_PER_CALL: usize = 256;

/// The limit with a half-life. Change tests add about 5% to a step, and a call must cost no more.
const MAX_DRIFT_STEPS_PER_CALL: usize = 240;

/// Bounds the decay in one call. Its counts are unordered, so more decay would only reduce the mean to
/// the last step or two, and a weight of 2⁻¹⁶ is negligible.
const MAX_HALF_LIVES_PER_CALL: f64 = 16.0;

/// The local norm that is typical of one event on a mixed state.
const MAX_LOCAL_NORM_PER_EVENT: f64 = 0.3;

/// The maximum ratio of successive step lengths. 2 is slow on unbalanced settings, and 64 gains
/// nothing.
const MAX_STEP_GROWTH: f64 = 8.0;

/// [`sum_over_counts`] for one call's table and counts, at any Y.
type SumAt<'a, P> = dyn Fn(&P) -> Result<P, Error> + 'a;

impl<T: Real, D: Domain<Real = T>> Stream<D> {
    /// Adds the events counted since the last call, one count per outcome of the table.
    ///
    /// This takes one pass over the table if there are up to about [`batch_size`](Self::batch_size)
    /// events. More are spread over several steps, at most 256.
    pub fn push_counts<C: Count>(
        &mut self,
        table: &(impl Table<D> + ?Sized),
        counts: &[C],
    ) -> Result<(), Error> {
        let domain = self.state.domain;
        if counts.len() != table.outcomes(domain) {
            return Err(Error::WrongSize);
        }
        table.check(domain)?;
        let total: T = total_count(counts)?;
        if total == T::ZERO {
            return Ok(());
        }
        let initial_y = (!self.state.is_started()).then(|| self.state.initial_y());
        let sum_at = |y: &D::Point| sum_over_counts(domain, table, counts, y);
        let sum = sum_at(initial_y.as_ref().unwrap_or(&self.state.y))?;
        if initial_y.is_some() {
            self.state.start();
        }
        let batch_size = self.batch_size.at_least(T::ONE);
        if total < batch_size + batch_size {
            add_scaled(&mut self.state.batch, T::ONE, &sum);
            self.add_pending_events(total);
        } else {
            self.step_repeatedly(&sum_at, total, sum);
        }
        Ok(())
    }

    /// Takes several steps on the same counts, given their `total` and their `sum` at the iterate.
    #[inline(never)] // With `dyn`, one copy serves every kind of table.
    fn step_repeatedly(&mut self, sum_at: &SumAt<D::Point>, total: T, mut sum: D::Point) {
        let domain = self.state.domain;
        let half_life =
            self.half_life.to_real::<T>().at_least(total * T::of(1.0 / MAX_HALF_LIVES_PER_CALL));
        // These counts outweigh all earlier ones, so the iterate may converge to their optimum.
        let dominates_history =
            self.half_life > 0 && total >= T::of(2.0) * self.half_life.to_real();
        if dominates_history {
            self.raise_min_eigenvalues(sum, total);
            let Ok(next) = sum_at(&self.state.y) else {
                return;
            };
            sum = next;
        }
        // A step's length is η times the events whose gradient it adds to G.
        let mut max_step_length =
            T::of(2.0) * self.batch_size.at_least(T::ONE) * self.state.resolvent.trace;
        let mut processed = T::ZERO;
        let max_steps =
            if self.half_life > 0 { MAX_DRIFT_STEPS_PER_CALL } else { MAX_STEPS_PER_CALL };
        for step in 1..=max_steps {
            // If batches of the normal size would exceed the step limit, each step covers more events.
            // The cubic schedule gives few to the early steps, which have not converged.
            let (batch_size, progress) =
                (self.batch_size.at_least(T::ONE), T::of_usize(step) / T::of_usize(max_steps));
            let step_end =
                (total * progress * progress * progress).at_least(processed + batch_size);
            let step_end = if step_end + batch_size > total { total } else { step_end };
            let events = step_end - core::mem::replace(&mut processed, step_end);
            self.pending_events += events;

            let eta = self.state.resolvent.trace;
            let gradient_events = if dominates_history {
                max_step_length / eta
            } else {
                events.at_most(max_step_length / eta)
            };
            add_scaled(&mut self.state.batch, gradient_events / total, &sum);
            let g = self.state.batch_gradient();
            // A fraction of the counts is less noisy than the same number of events, so the local norm
            // per event is computed from the total.
            let noise = (g.local_norm / gradient_events * (total / gradient_events))
                .at_most(T::of(MAX_LOCAL_NORM_PER_EVENT));
            let mut rho_change = self.state.y.clone();
            let fraction = self.step(g, noise * events, half_life);
            if processed >= total {
                return;
            }

            // Barzilai-Borwein rule: the next step length is the secant estimate of the length that
            // maximises the log-likelihood along this step.
            let new_eta = self.state.resolvent.trace;
            scale(&mut rho_change, -T::ONE / eta);
            add_scaled(&mut rho_change, T::ONE / new_eta, &self.state.y);
            // The trace of `rho_change` is only rounding error, but would dominate a small slope.
            let slope = |sum: &[T], eta: T| {
                dot(&rho_change, sum) * (eta / total) - domain.trace(&rho_change)
            };
            let initial_slope = slope(&sum, eta);
            // Only an operator at the edge of underflow can fail now and not before.
            let Ok(next) = sum_at(&self.state.y) else {
                return;
            };
            sum = next;
            let ratio = initial_slope / (initial_slope - slope(&sum, new_eta));
            let ratio = if ratio.is_positive() { ratio } else { T::ONE };
            max_step_length =
                gradient_events * fraction * new_eta * ratio.at_most(T::of(MAX_STEP_GROWTH));
        }
    }

    /// Raises the iterate's smallest eigenvalues in proportion to its excess loss on the new counts. An
    /// iterate near the boundary rotates slowly, and would not reach another pure state in one call.
    fn raise_min_eigenvalues(&mut self, mut sum: D::Point, total: T) {
        let state = &mut self.state;
        let (domain, eta) = (state.domain, state.resolvent.trace);
        // λmax(R) − 1, with R = Σ wᵢAᵢ / tr(Aᵢρ), bounds the excess loss per event.
        let mut max_eigenvalue = T::ZERO;
        domain.map_spectrum(&mut sum, |values| max_eigenvalue = largest(values.iter().copied()));
        let excess = (max_eigenvalue * (eta / total) - T::ONE).at_least(T::EPSILON);
        state.start_block();
        // Eigenvalues rise to an eighth of that. More would let shot noise bias a steady source.
        state.clip_gradient_sum((T::of(8.0) / excess + T::of_usize(4 * domain.dim())) / eta);
        state.solve_by_eigenvalues(T::ONE / eta);
    }
}

/// Σ countᵢ Aᵢ / tr(AᵢY).
#[inline(never)]
fn sum_over_counts<D: Domain, C: Count>(
    domain: D,
    table: &(impl Table<D> + ?Sized),
    counts: &[C],
    y: &D::Point,
) -> Result<D::Point, Error> {
    domain.shape().kernel(
        #[inline(always)]
        || {
            let (mut sum, mut weights) = (domain.zeros(), InverseProbabilityWeights(Ok(())));
            crate::operator::accumulate(
                table,
                domain,
                (y, None),
                (0, counts),
                &mut weights,
                &mut sum,
            );
            weights.0?;
            check_finite(sum.iter().copied())?;
            Ok(sum)
        },
    )
}

/// Weights each outcome by count / probability, and records the first error.
struct InverseProbabilityWeights(Result<(), Error>);

impl<T: Real> Weights<T> for InverseProbabilityWeights {
    #[inline(always)]
    fn weigh(&mut self, _: usize, count: T, probability: T, _: Option<T>) -> T {
        if !probability.is_moderate() {
            self.0 = self.0.and(inverse_probability(probability).map(drop));
        }
        count / probability
    }
}
