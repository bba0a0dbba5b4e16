//! The sum H of a measurement's operators. A source X gives tr(HX) counts in all.

use crate::linalg::slices::{check_finite, dot, scale};
use crate::operator::Weights;
use crate::{Count, Domain, Error, Operator, Real, Shape, Table};

/// How far a balanced sum may be from a multiple of I, relatively, in the Frobenius norm. It admits
/// kets that were typed with four digits. The fit allows for the difference exactly.
const BALANCE_TOLERANCE: f64 = 1e-3;

/// Σ exposureᵢ Aᵢ, one operator at a time.
pub fn sum_operators<D: Domain>(
    domain: D,
    table: &(impl Table<D> + ?Sized),
    exposure: impl Fn(usize) -> D::Real,
) -> D::Point {
    let mut sum = domain.zeros();
    domain.shape().kernel(
        #[inline(always)]
        || {
            let operators = table.operators(domain, 0..table.outcomes(domain));
            for (outcome, operator) in operators.enumerate() {
                operator.add_to(domain, exposure(outcome), &mut sum);
            }
        },
    );
    sum
}

/// Rejects the diagonal of an H that misses a coordinate, or whose square is out of the range of `T`.
pub fn check_sum_diagonal<T: Real>(diagonal: &[T]) -> Result<(), Error> {
    for &entry in diagonal {
        if entry <= T::ZERO {
            return Err(Error::Incomplete);
        }
        let magnitude = (T::ONE / entry).at_least(entry);
        if !(magnitude * magnitude / T::EPSILON).is_finite() {
            return Err(Error::NotFinite);
        }
    }
    Ok(())
}

/// The c for which the operators sum to cI.
pub(super) fn find_identity_multiple<T: Real, D: Domain<Real = T>>(
    domain: D,
    table: &(impl Table<D> + ?Sized),
    counts: &[impl Count],
) -> Result<T, Error> {
    let mut sum = domain.zeros();
    if !table.accumulate(domain, &domain.uniform(), (0, counts), &mut UnitWeights, &mut sum) {
        sum = sum_operators(domain, table, |_| T::ONE);
    }
    check_finite(sum.iter().copied())?;
    let multiple = domain.trace(&sum) / T::of_usize(domain.dim());
    domain.add_identity(&mut sum, -multiple);
    scale(&mut sum, T::ONE / multiple);
    let is_balanced = dot(&sum, &sum) < T::of(BALANCE_TOLERANCE * BALANCE_TOLERANCE);
    if is_balanced { Ok(multiple) } else { Err(Error::Unbalanced) }
}

struct UnitWeights;

impl<T: Real> Weights<T> for UnitWeights {
    fn weigh(&mut self, _: usize, _: T, _: T, _: Option<T>) -> T {
        T::ONE
    }

    fn includes_unobserved(&self) -> bool {
        true
    }

    fn weigh_unobserved(&mut self, _: usize, _: Option<T>) -> T {
        T::ONE
    }
}
