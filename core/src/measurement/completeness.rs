//! Whether the measured outcomes determine the estimate.

use crate::domain::min_scratch_len;
use crate::fit::factor_full;
use crate::linalg::cholesky::{self, packed_len};
use crate::linalg::slices::{at, split, subslice, subslice_mut, update};
use crate::problem::{add_rows_to_gram, check_sum_diagonal, sum_operators};
use crate::{Domain, Error, Operator, Real, Table};

/// In units of ε, the least fraction of its diagonal entry that a pivot must keep. Rounding leaves up
/// to some hundred in a singular matrix, and the 16 standard settings keep over 1e5 in f32.
const MIN_PIVOT: f64 = 1e3;

/// Checks that the measured operators span all matrices: their Gram matrix must be regular.
///
/// On the simplex every component must reach some channel. Components that look alike are no error,
/// since a real response always has some. Their error bars say how alike they are.
#[inline(never)]
pub(super) fn check<T: Real, D: Domain<Real = T>>(
    domain: D,
    table: &impl Table<D>,
    is_measured: &dyn Fn(usize) -> bool,
    scratch: &mut [T],
) -> Result<(), Error> {
    if D::DIAGONAL {
        let weight = |outcome| if is_measured(outcome) { T::ONE } else { T::ZERO };
        return check_sum_diagonal(&sum_operators(domain, table, weight));
    }
    let n = domain.unknowns();
    let scratch = scratch.get_mut(..min_scratch_len(n)).ok_or(Error::BufferTooSmall)?;
    let (gram, rows) = split(scratch, packed_len(n));
    gram.fill(T::ZERO);
    let (mut row, mut filled_len) = (domain.zeros(), 0);
    for (outcome, operator) in table.operators(domain, 0..table.outcomes(domain)).enumerate() {
        let trace = operator.trace(domain);
        if is_measured(outcome) && trace.is_positive() {
            operator.write_scaled(domain, T::ONE / trace, &mut row);
            domain.pack(&mut row);
            update(subslice_mut(rows, filled_len, n), &row, |_, entry| entry);
            filled_len += n;
            if filled_len == rows.len() {
                add_rows_to_gram(domain, gram, rows);
                filled_len = 0;
            }
        }
    }
    add_rows_to_gram(domain, gram, subslice(rows, 0, filled_len));
    // Against the mean of the diagonal, since an entry that only rounding measures has a tiny one.
    let mean = (0..n).fold(T::ZERO, |sum, j| sum + at(cholesky::row(gram, j), j)) / T::of_usize(n);
    factor_full(domain, gram);
    let is_regular = |j| {
        let reciprocal_root = at(cholesky::row(gram, j), j);
        reciprocal_root * reciprocal_root * mean * T::of(MIN_PIVOT) * T::EPSILON < T::ONE
    };
    if mean.is_positive() && (0..n).all(is_regular) { Ok(()) } else { Err(Error::Incomplete) }
}
