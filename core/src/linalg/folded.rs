//! Kernels on folded Hermitian matrices. A real symmetric matrix is its own fold.

use core::array::from_fn;

use super::slices::{
    add_at, at, check_finite, in_strips, rows, rows_mut, set_at, strip, strip_mut, subslice,
    subslice_mut, update, update2,
};
use crate::{Entry, Error, Real, Shape};

/// The entry in row `j` and column `k`.
#[inline(always)]
pub fn entry<E: Entry>(folded: &[E::Real], d: usize, j: usize, k: usize) -> E {
    let (here, across) = (at(folded, j * d + k), at(folded, k * d + j));
    E::from_parts((here + across) * E::Real::HALF, (here - across) * E::Real::HALF)
}

/// The fold of an entry that is stored column by column, and so stands transposed.
#[inline(always)]
pub fn fold_transposed<E: Entry>(entry: E) -> E::Real {
    if E::COMPLEX { entry.re() - entry.im() } else { entry.re() }
}

/// The fold of the Hermitian part of a matrix that is given column by column.
#[inline(always)]
pub fn of_columns<E: Entry, S: Shape>(
    shape: S,
    entries: &[E],
) -> Result<S::Square<E::Real>, Error> {
    let (d, mut point) = (shape.dim(), shape.square());
    if entries.len() != d * d {
        return Err(Error::WrongSize);
    }
    for (j, row) in rows_mut(&mut point, d).enumerate() {
        for (k, out) in row.iter_mut().enumerate() {
            if let (Some(here), Some(&across)) = (entries.get(k * d + j), entries.get(j * d + k)) {
                *out = (here.re() + here.im()) * E::Real::HALF
                    + fold_transposed(across) * E::Real::HALF;
            }
        }
    }
    check_finite(point.iter().copied())?;
    Ok(point)
}

#[inline(always)]
pub fn trace<T: Real>(folded: &[T], d: usize) -> T {
    (0..d).fold(T::EMPTY_SUM, |sum, j| sum + at(folded, j * d + j))
}

#[inline(always)]
pub fn add_identity<T: Real>(folded: &mut [T], d: usize, multiple: T) {
    for j in 0..d {
        add_at(folded, j * d + j, multiple);
    }
}

// With v = a + ib, entry (j, k) of the fold of vv* is aⱼ(aₖ − bₖ) + bⱼ(aₖ + bₖ).

/// v*Hv.
#[inline(always)]
pub fn expectation<E: Entry>(folded: &[E::Real], ket: &[E]) -> E::Real {
    let mut total = E::Real::EMPTY_SUM;
    in_strips!(ket.len(), |start, const W| {
        let (mut by_re, mut by_im) = ([E::Real::EMPTY_SUM; W], [E::Real::EMPTY_SUM; W]);
        for (row, v) in rows(folded, ket.len()).zip(ket) {
            if let Some(row) = strip::<_, W>(row, start) {
                by_re = from_fn(|k| by_re[k] + v.re() * row[k]);
                by_im = from_fn(|k| by_im[k] + v.im() * row[k]);
            }
        }
        if let Some(v) = strip::<E, W>(ket, start) {
            let terms: [E::Real; W] = from_fn(|k| {
                let term = by_re[k] * fold_transposed(v[k]);
                if E::COMPLEX { term + by_im[k] * (v[k].re() + v[k].im()) } else { term }
            });
            total = terms.into_iter().fold(total, |sum, term| sum + term);
        }
    });
    total
}

/// H += weight × vv*.
#[inline(always)]
pub fn add_outer<E: Entry>(folded: &mut [E::Real], weight: E::Real, ket: &[E]) {
    outer(folded, weight, ket, |old| old);
}

/// H = weight × vv*.
#[inline(always)]
pub fn write_outer<E: Entry>(folded: &mut [E::Real], weight: E::Real, ket: &[E]) {
    outer(folded, weight, ket, |_| E::Real::EMPTY_SUM);
}

#[inline(always)]
fn outer<E: Entry>(
    folded: &mut [E::Real],
    weight: E::Real,
    ket: &[E],
    kept: impl Fn(E::Real) -> E::Real,
) {
    in_strips!(ket.len(), |start, const W| {
        if let Some(v) = strip::<E, W>(ket, start) {
            let for_re: [_; W] = from_fn(|k| weight * fold_transposed(v[k]));
            let for_im: [_; W] = from_fn(|k| weight * (v[k].re() + v[k].im()));
            for (row, &v) in rows_mut(folded, ket.len()).zip(ket) {
                if let Some(row) = strip_mut::<_, W>(row, start) {
                    *row = from_fn(|k| {
                        let sum = kept(row[k]) + v.re() * for_re[k];
                        if E::COMPLEX { sum + v.im() * for_im[k] } else { sum }
                    });
                }
            }
        }
    });
}

/// v*Hv and |Hv|².
#[inline(always)]
pub fn expectation_and_image<E: Entry>(folded: &[E::Real], ket: &[E]) -> (E::Real, E::Real) {
    let d = ket.len();
    let [mut expectation, mut image] = [E::Real::EMPTY_SUM; 2];
    for (j, v) in ket.iter().enumerate() {
        // The folded pair (k, j), (j, k) is the complex number (1 + i)Hⱼₖ.
        let [mut re, mut im] = [E::Real::EMPTY_SUM; 2];
        for (k, v) in ket.iter().enumerate() {
            let (h_re, h_im) = (at(folded, k * d + j), at(folded, j * d + k));
            if E::COMPLEX {
                re = re + h_re * v.re() - h_im * v.im();
                im = im + h_re * v.im() + h_im * v.re();
            } else {
                re += h_im * v.re();
            }
        }
        expectation += v.re() * re;
        image += re * re;
        if E::COMPLEX {
            expectation += v.im() * im;
            image += im * im;
        }
    }
    (expectation, if E::COMPLEX { image * E::Real::HALF } else { image })
}

/// Gaussian elimination of a negative definite matrix N. Returns false if it is not one.
///
/// With `INVERT` each pivot sweeps the whole matrix, which leaves −N⁻¹. Without, it clears only what
/// follows it, which leaves L below the diagonal and D⁻¹ on it, where −N = LDL*.
#[inline(always)]
pub fn eliminate<E: Entry, S: Shape, const INVERT: bool>(shape: S, folded: &mut [E::Real]) -> bool {
    let d = shape.dim();
    let (mut re, mut im) = (shape.vector::<E::Real>(), shape.vector::<E::Real>());
    let (re, im) = (&mut *re, &mut *im);
    for k in 0..d {
        let pivot = at(folded, k * d + k);
        if !(-pivot).is_positive() {
            return false;
        }
        let inverse = E::Real::ONE / pivot;
        let half_inverse = inverse * E::Real::HALF;
        let first = if INVERT { 0 } else { k + 1 };
        let len = d - first;
        for j in first..d {
            let (below, beside) = (at(folded, j * d + k), at(folded, k * d + j));
            set_at(
                re,
                j,
                if E::COMPLEX { (below + beside) * half_inverse } else { beside * inverse },
            );
            set_at(im, j, (below - beside) * half_inverse);
        }
        let (re_part, im_part) = (subslice(re, first, len), subslice(im, first, len));
        for j in first..d {
            if j == k {
                continue;
            }
            let (below, beside) = (at(folded, j * d + k), at(folded, k * d + j));
            let row = subslice_mut(folded, j * d + first, len);
            if E::COMPLEX {
                update2(row, re_part, im_part, |old, re, im| old - below * re + beside * im);
            } else {
                update(row, re_part, |old, re| old - below * re);
            }
            let (re, im) = (at(re, j), at(im, j));
            set_at(folded, j * d + k, if E::COMPLEX { re + im } else { re });
            set_at(folded, k * d + j, if E::COMPLEX { re - im } else { re });
        }
        set_at(folded, k * d + k, -inverse);
    }
    true
}
