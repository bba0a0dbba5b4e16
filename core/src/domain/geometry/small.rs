//! Gaussian elimination of a Hermitian matrix that fits in the floating-point registers.
//!
//! [`folded::eliminate`](crate::linalg::folded::eliminate) works on whole rows, which suits vector
//! instructions and large matrices. This works on one triangle, with no loop left at run time.

use crate::linalg::slices::{at, set_at, unrolled};
use crate::{Entry, Real};

/// The largest d for which the matrix and a column fit in 32 registers, with room to work.
pub const LARGEST: usize = 4;

/// Does what `folded::eliminate` does. If the matrix is not negative definite, it stays as it is.
#[inline(always)]
pub fn eliminate<T: Real, E: Entry<Real = T>, const INVERT: bool>(
    d: usize,
    folded: &mut [T],
) -> bool {
    // Only the entries on and below the diagonal are used.
    let mut lower = [[E::from_parts(T::ZERO, T::ZERO); LARGEST]; LARGEST];
    unrolled!(i < d, {
        lower[i][i] = E::from_parts(at(folded, i * d + i), T::ZERO);
        unrolled!(j < i, {
            let (here, across) = (at(folded, i * d + j), at(folded, j * d + i));
            let im = (here - across) * T::HALF;
            lower[i][j] = E::from_parts(if E::COMPLEX { here - im } else { here }, im);
        });
    });
    unrolled!(k < d, {
        if !sweep::<T, E, INVERT>(&mut lower, d, k) {
            return false;
        }
    });
    unrolled!(i < d, {
        set_at(folded, i * d + i, lower[i][i].re());
        unrolled!(j < i, {
            let (re, im) = (lower[i][j].re(), lower[i][j].im());
            set_at(folded, i * d + j, if E::COMPLEX { re + im } else { re });
            set_at(folded, j * d + i, if E::COMPLEX { re - im } else { re });
        });
    });
    true
}

/// Elimination on pivot k, unless that is not negative: of all rows with `INVERT`, or else of the later ones.
#[inline(always)]
fn sweep<T: Real, E: Entry<Real = T>, const INVERT: bool>(
    lower: &mut [[E; LARGEST]; LARGEST],
    d: usize,
    k: usize,
) -> bool {
    let pivot = lower[k][k].re();
    if !(-pivot).is_positive() {
        return false;
    }
    let inverse = T::ONE / pivot;
    let mut column = lower[k];
    unrolled!(i < d, {
        column[i] = if i > k { lower[i][k] } else { conjugate(lower[k][i]) };
    });
    unrolled!(i < d, {
        if i > k || INVERT && i < k {
            let ratio = E::from_parts(column[i].re() * inverse, column[i].im() * inverse);
            unrolled!(j < i + 1, {
                if j > k || INVERT && j < k {
                    lower[i][j] = subtract_product(lower[i][j], ratio, column[j]);
                }
            });
            lower[i.max(k)][i.min(k)] = if i > k { ratio } else { conjugate(ratio) };
        }
    });
    lower[k][k] = E::from_parts(-inverse, T::ZERO);
    true
}

/// `old` − `a` conj(`b`).
#[inline(always)]
fn subtract_product<E: Entry>(old: E, a: E, b: E) -> E {
    let re = old.re() - a.re() * b.re();
    let re = if E::COMPLEX { re - a.im() * b.im() } else { re };
    E::from_parts(re, old.im() - a.im() * b.re() + a.re() * b.im())
}

#[inline(always)]
fn conjugate<E: Entry>(entry: E) -> E {
    E::from_parts(entry.re(), -entry.im())
}
