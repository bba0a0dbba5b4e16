//! The first-order passes over a problem's outcomes, for the loss and its gradient.

use super::likelihood::{Cost, Passes};
use super::weights::{GradientWeights, LossWeights};
use super::{Detectors, Evaluation, FitView, Likelihood, NewtonView, Problem};
use crate::linalg::slices::{check_finite, update2};
use crate::operator::accumulate;
use crate::{Count, Domain, Error, Operator, Real, Shape, Table, compensated};

impl<T, D, A, C, B> Likelihood<D> for Problem<'_, D, A, C, B>
where
    T: Real,
    D: Domain<Real = T>,
    A: Table<D> + ?Sized,
    C: Count,
    B: Detectors<D>,
{
    #[inline(always)]
    fn domain(&self) -> D {
        self.domain
    }

    #[inline(always)]
    fn total(&self) -> T {
        self.total
    }

    fn loss(&self, point: &D::Point) -> Result<T, Error> {
        let mut logs = LossWeights { problem: self, sum: [T::ZERO; 2] };
        accumulate(
            self.table,
            self.domain,
            (point, None),
            (0, self.counts),
            &mut logs,
            &mut self.domain.zeros(),
        );
        let signal =
            if self.has_background() { self.domain.trace(point) - T::ONE } else { T::ZERO };
        let loss = signal - (logs.sum[0] + logs.sum[1]);
        if loss.is_finite() { Ok(loss) } else { Err(Error::ZeroProbability) }
    }

    #[inline(always)]
    fn has_background(&self) -> bool {
        self.detectors.has_background()
    }
}

impl<T, D, A, C, B> Passes<D> for Problem<'_, D, A, C, B>
where
    T: Real,
    D: Domain<Real = T>,
    A: Table<D> + ?Sized,
    C: Count,
    B: Detectors<D>,
{
    #[inline(always)]
    fn newton_view(&self) -> NewtonView<'_, D> {
        let has_kets = self.table.whole_table_cost(self.domain).is_none()
            && self.table.operator(self.domain, 0).is_some_and(|first| first.ket().is_some());
        NewtonView {
            domain: self.domain,
            total: self.total,
            outcome_count: self.counts.len(),
            is_exhaustive: self.is_exhaustive,
            has_frequencies: self.has_frequencies,
            has_kets,
            passes: self,
        }
    }

    #[inline(never)]
    fn data(&self) -> FitView<'_, D> {
        let (base, d) = (self.newton_view(), self.domain.dim());
        let whole = self.table.whole_table_cost(self.domain);
        let (per_outcome, per_row) = match (D::DIAGONAL, base.has_kets) {
            (true, _) => (2 * d, 4 * d),
            (false, true) => (4 * d * d, 8 * d * d),
            (false, false) => (4 * d * d, d.saturating_pow(3).saturating_mul(8)),
        };
        let (pass, per_row) = match whole {
            Some(whole) => (whole.pass, whole.operator),
            None => {
                (base.outcome_count.saturating_mul(per_outcome + 32), per_row.saturating_add(64))
            }
        };
        let cost = Cost { pass, per_row, is_whole: whole.is_some() };
        FitView { base, has_background: self.has_background(), cost, passes: self }
    }

    fn count_observed(&self) -> usize {
        self.counts.iter().filter(|count| !count.is_none()).count()
    }

    #[inline(never)]
    fn evaluate(
        &self,
        point: &D::Point,
        frame: Option<&D::Frame>,
        block_len: usize,
    ) -> Result<Evaluation<D>, Error> {
        let (domain, outcome_count) = (self.domain, self.counts.len());
        let (block_len, depth) = match self.table.whole_table_cost(domain) {
            Some(whole) => (outcome_count, whole.rounding_depth),
            None => (
                block_len,
                block_len.min(outcome_count).saturating_sub(1) * if D::DIAGONAL { 1 } else { 2 },
            ),
        };
        domain.shape().kernel(
            #[inline(always)]
            || {
                // With no negative entry in the point, no probability on the simplex is negative.
                if D::DIAGONAL && point.iter().any(|&entry| entry < T::ZERO) {
                    return Err(Error::Negative);
                }
                let mut weights = GradientWeights {
                    problem: self,
                    sum_weight: if self.is_exhaustive { self.total } else { T::ZERO },
                    absolute_trace: T::ZERO,
                    sensitivity: T::ZERO,
                    radial_curvature: T::ZERO,
                    sign_bits: 0,
                };
                let (mut high, mut low, mut sum) = (domain.zeros(), domain.zeros(), domain.zeros());
                let block_len = block_len.max(1);
                for (index, counts) in self.counts.chunks(block_len).enumerate() {
                    sum.fill(T::ZERO);
                    accumulate(
                        self.table,
                        domain,
                        (point, frame),
                        (index * block_len, counts),
                        &mut weights,
                        &mut sum,
                    );
                    for ((high, low), &term) in high.iter_mut().zip(low.iter_mut()).zip(sum.iter())
                    {
                        compensated::add(high, low, term);
                    }
                    if index % 64 == 63 {
                        high.iter_mut()
                            .zip(low.iter_mut())
                            .for_each(|(high, low)| compensated::carry(high, low));
                    }
                }
                let per_count = T::ONE / self.total;
                domain.add_identity(&mut high, weights.sum_weight - self.total);
                update2(&mut sum, &high, &low, |_, high, low| (high + low) * per_count);
                if weights.sign_bits >> (T::BITS - 1) != 0
                    || check_finite(sum.iter().copied()).is_err()
                {
                    return Err(Error::ZeroProbability);
                }
                Ok(Evaluation {
                    negative_gradient: sum,
                    // The low words are rounded too: by one unit in all for every 2¹⁹ blocks in f32.
                    rounding_depth: depth + (outcome_count >> 19),
                    absolute_trace: weights.absolute_trace * per_count,
                    sensitivity: weights.sensitivity * per_count,
                    radial_curvature: weights.radial_curvature * per_count,
                })
            },
        )
    }
}
