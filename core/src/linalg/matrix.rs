//! General square matrices: eigenvectors, factors and products.

use core::array::from_fn;

use super::folded;
use super::slices::{
    at, for_each_unrolled, in_strips, rows_mut, scale, set_at, strip, strip_mut, subslice, update2,
};
use crate::{Entry, Real, Shape};

/// A real or complex square matrix of any [`Shape`].
///
/// ```
/// use lbsda_core::domain::Const;
/// use lbsda_core::linalg::Matrix;
///
/// let swap = Matrix::<f64, _>::from_fn(Const::<2>, |row, column| (row ^ column) as f64);
/// assert_eq!(swap.product(&swap).get(0, 0), 1.0);
/// ```
#[derive(Clone)]
pub struct Matrix<E: Entry, S: Shape> {
    pub(crate) shape: S,
    pub(crate) re: S::Square<E::Real>,
    pub(crate) im: S::Square<E::Real>,
}

impl<E: Entry, S: Shape> Matrix<E, S> {
    #[inline(always)]
    pub(crate) fn zeros(shape: S) -> Self {
        Self { shape, re: shape.square(), im: shape.square() }
    }

    /// The matrix with `entry(row, column)` in each place.
    #[inline(always)]
    pub fn from_fn(shape: S, mut entry: impl FnMut(usize, usize) -> E) -> Self {
        let (d, mut matrix) = (shape.dim(), Self::zeros(shape));
        for j in 0..d {
            for k in 0..d {
                let value = entry(j, k);
                set_at(&mut matrix.re, j * d + k, value.re());
                set_at(&mut matrix.im, j * d + k, value.im());
            }
        }
        matrix
    }

    /// The identity.
    #[inline(always)]
    pub fn identity(shape: S) -> Self {
        let mut matrix = Self::zeros(shape);
        folded::add_identity(&mut matrix.re, shape.dim(), E::Real::ONE);
        matrix
    }

    /// The Hermitian matrix with this fold.
    #[cfg_attr(optimize_size, inline(never))]
    pub fn unfold(shape: S, folded: &S::Square<E::Real>) -> Self {
        Self::from_fn(shape, |j, k| folded::entry(folded, shape.dim(), j, k))
    }

    /// The fold of the Hermitian part, (M + M*)/2.
    #[cfg_attr(optimize_size, inline(never))]
    pub fn fold(&self) -> S::Square<E::Real> {
        let (d, mut folded) = (self.shape.dim(), self.shape.square());
        for j in 0..d {
            for k in 0..d {
                let (here, across) = (self.get(j, k), self.get(k, j));
                let twice = (here.re() + across.re()) + (here.im() - across.im());
                set_at(&mut folded, j * d + k, twice * E::Real::HALF);
            }
        }
        folded
    }

    /// One entry.
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> E {
        let index = row * self.shape.dim() + column;
        E::from_parts(at(&self.re, index), at(&self.im, index))
    }

    /// The conjugate transpose.
    #[cfg_attr(optimize_size, inline(never))]
    pub fn adjoint(&self) -> Self {
        Self::from_fn(self.shape, |j, k| E::from_parts(self.get(k, j).re(), -self.get(k, j).im()))
    }

    /// `self × right`.
    pub fn product(&self, right: &Self) -> Self {
        let mut out = Self::zeros(self.shape);
        self.shape.kernel(
            #[inline(always)]
            || in_strips!(self.shape.dim(), |start, const W| self.strip_of_product::<W>(right, start, &mut out)),
        );
        out
    }

    #[inline(always)]
    fn strip_of_product<const W: usize>(&self, right: &Self, start: usize, out: &mut Self) {
        let d = self.shape.dim();
        for (j, (left_re, left_im)) in self.rows().enumerate() {
            let (mut re, mut im) = ([E::Real::EMPTY_SUM; W], [E::Real::EMPTY_SUM; W]);
            for ((&a, &b), (right_re, right_im)) in left_re.iter().zip(left_im).zip(right.rows()) {
                let (Some(x), Some(y)) =
                    (strip::<_, W>(right_re, start), strip::<_, W>(right_im, start))
                else {
                    return;
                };
                if E::COMPLEX {
                    re = from_fn(|k| re[k] + a * x[k] - b * y[k]);
                    im = from_fn(|k| im[k] + a * y[k] + b * x[k]);
                } else {
                    re = from_fn(|k| re[k] + a * x[k]);
                }
            }
            if let (Some(out_re), Some(out_im)) =
                (strip_mut(&mut out.re, j * d + start), strip_mut(&mut out.im, j * d + start))
            {
                (*out_re, *out_im) = (re, im);
            }
        }
    }

    /// The fold of M H M*, from the fold of H.
    pub fn congruence(&self, folded: &S::Square<E::Real>) -> S::Square<E::Real> {
        self.product(&Self::unfold(self.shape, folded)).product(&self.adjoint()).fold()
    }

    /// The fold of M* diag(weights) M.
    pub fn weighted_gram(&self, weights: &[E::Real]) -> S::Square<E::Real> {
        let (d, mut folded) = (self.shape.dim(), self.shape.square());
        self.shape.kernel(
            #[inline(always)]
            || {
                // Projections have few nonzero weights.
                for ((re, im), &weight) in
                    self.rows().zip(weights).filter(|(_, w)| **w != E::Real::ZERO)
                {
                    for (out, (&a, &b)) in rows_mut(&mut folded, d).zip(re.iter().zip(im)) {
                        let (for_re, for_im) = (weight * (a - b), weight * (a + b));
                        update2(out, re, im, |old, re, im| {
                            if E::COMPLEX {
                                old + for_re * re + for_im * im
                            } else {
                                old + for_re * re
                            }
                        });
                    }
                }
            },
        );
        folded
    }

    /// The entries of Mv.
    #[inline(always)]
    pub fn apply<'a>(&'a self, ket: &'a [E]) -> impl Iterator<Item = E> + 'a {
        self.rows().map(
            #[inline(always)]
            move |(row_re, row_im)| {
                let [mut re, mut im] = [E::Real::EMPTY_SUM; 2];
                for ((&a, &b), v) in row_re.iter().zip(row_im).zip(ket) {
                    re += a * v.re();
                    if E::COMPLEX {
                        re -= b * v.im();
                        im = im + a * v.im() + b * v.re();
                    }
                }
                E::from_parts(re, im)
            },
        )
    }

    /// Writes Mv to `output`, and returns ‖Mv‖². Each term meets at most d + 1 roundings.
    #[inline(always)]
    pub(crate) fn apply_into(&self, ket: &[E], output: &mut [E]) -> E::Real {
        let (d, mut squared_norm) = (self.shape.dim(), E::Real::EMPTY_SUM);
        let ket = subslice(ket, 0, d);
        for row in 0..d {
            let (row_re, row_im) = (subslice(&self.re, row * d, d), subslice(&self.im, row * d, d));
            let [mut re_re, mut im_im, mut re_im, mut im_re] = [E::Real::EMPTY_SUM; 4];
            for_each_unrolled!(column < d, {
                if let Some(v) = ket.get(column) {
                    let (a, b) = (at(row_re, column), at(row_im, column));
                    re_re += a * v.re();
                    if E::COMPLEX {
                        (im_im, re_im, im_re) =
                            (im_im + b * v.im(), re_im + a * v.im(), im_re + b * v.re());
                    }
                }
            });
            let amplitude =
                E::from_parts(if E::COMPLEX { re_re - im_im } else { re_re }, re_im + im_re);
            squared_norm += amplitude.abs_squared();
            set_at(output, row, amplitude);
        }
        squared_norm
    }

    pub(crate) fn scale(&mut self, factor: E::Real) {
        scale(&mut self.re, factor);
        scale(&mut self.im, factor);
    }

    #[inline(always)]
    fn rows(&self) -> impl Iterator<Item = (&[E::Real], &[E::Real])> {
        // Zipped `chunks_exact` would be set up by a call, with a division, in a build for size.
        let (d, mut re, mut im) = (self.shape.dim(), &*self.re, &*self.im);
        core::iter::from_fn(
            #[inline(always)]
            move || Some((re.split_off(..d)?, im.split_off(..d)?)),
        )
    }
}
