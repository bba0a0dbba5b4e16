//! The Jacobi eigenvalue method on folded matrices. [`Eigen`](super::Eigen) is its front end.

use core::array::from_fn;
use core::cell::Cell;

use super::slices::{at, in_strips, largest, scale, split, strip_mut, subslice_mut};
use super::{Matrix, folded};
use crate::{Entry, Real, Shape};

/// Far above need: the method converges quadratically, in about ten sweeps.
const MAX_SWEEPS: usize = 64;

/// The eigenvalues of a folded matrix H in any order, and the unitary U with H = U* Λ U.
/// The [`linalg`](crate::linalg) module has an example.
pub fn decompose<E: Entry, S: Shape>(
    shape: S,
    folded: &S::Square<E::Real>,
) -> (S::Vector<E::Real>, Matrix<E, S>) {
    let mut basis = Matrix::identity(shape);
    (diagonalize(&mut folded.clone(), &mut basis, E::Real::EPSILON), basis)
}

/// Rotates H until no entry off the diagonal exceeds `tolerance` times the largest entry, and
/// returns the diagonal. Each rotation is also applied to the rows of `basis`.
pub(crate) fn diagonalize<E: Entry, S: Shape>(
    folded: &mut S::Square<E::Real>,
    basis: &mut Matrix<E, S>,
    tolerance: E::Real,
) -> S::Vector<E::Real> {
    let shape = basis.shape;
    shape.kernel(
        #[inline(always)]
        || {
            let (d, h) = (shape.dim(), &mut **folded);
            // Scaled to about 1, squares can neither overflow nor matter when they underflow.
            let size = largest(h.iter().map(|entry| entry.abs())).at_least(E::Real::MIN_POSITIVE);
            scale(h, E::Real::ONE / size);
            let floor = E::Real::of(16.0) * tolerance * tolerance;
            // Small entries wait for a later sweep, since the large rotations will change them.
            let mut threshold = E::Real::of(0.1).at_least(floor);
            for _ in 0..MAX_SWEEPS {
                let largest = sweep(h, basis, threshold);
                if largest <= floor {
                    break;
                }
                // What is left shrinks quadratically, once it is small.
                threshold = (E::Real::of(0.01) * largest * largest).at_least(floor);
            }
            let mut values = shape.vector();
            for (j, value) in values.iter_mut().enumerate() {
                *value = at(h, j * d + j) * size;
            }
            values
        },
    )
}

/// Annihilates each entry whose squared modulus is above `threshold`. Returns the largest met.
#[inline(always)]
fn sweep<E: Entry, S: Shape>(
    h: &mut [E::Real],
    basis: &mut Matrix<E, S>,
    threshold: E::Real,
) -> E::Real {
    let d = basis.shape.dim();
    let mut largest = E::Real::ZERO;
    for q in 1..d {
        for p in 0..q {
            let off: E = folded::entry(h, d, p, q);
            largest = off.abs_squared().at_least(largest);
            if off.abs_squared() > threshold {
                let rotation =
                    Rotation::from_off_diagonal(off, [at(h, p * d + p), at(h, q * d + q)]);
                rotation.rotate_matrix(h, d, p, q);
                rotation.rotate_rows(basis, p, q);
            }
        }
    }
    largest
}

/// The unitary [[c, −s], [s̄, c]].
struct Rotation<E: Entry> {
    cos: E::Real,
    sin: E,
    /// The two diagonal entries after the rotation.
    diagonal: [E::Real; 2],
}

impl<E: Entry> Rotation<E> {
    /// The smaller of the two rotations that zero the entry `off` beside these two diagonal entries.
    #[inline(always)]
    fn from_off_diagonal(off: E, [first, second]: [E::Real; 2]) -> Self {
        let half_gap = (second - first) * E::Real::HALF;
        let radius = (half_gap * half_gap + off.abs_squared()).sqrt();
        let ratio =
            E::Real::ONE / (half_gap + if half_gap < E::Real::ZERO { -radius } else { radius });
        let shift = off.abs_squared() * ratio;
        let cos = E::Real::ONE / (E::Real::ONE + shift * ratio).sqrt();
        let sin = E::from_parts(off.re() * (ratio * cos), off.im() * (ratio * cos));
        Self { cos, sin, diagonal: [first - shift, second + shift] }
    }

    /// Turns a pair of complex numbers, given as real and imaginary parts.
    #[inline(always)]
    fn rotate(&self, [x_re, x_im, y_re, y_im]: [E::Real; 4]) -> [E::Real; 4] {
        let (c, s, t) = (self.cos, self.sin.re(), self.sin.im());
        if E::COMPLEX {
            [
                c * x_re - s * y_re + t * y_im,
                c * x_im - s * y_im - t * y_re,
                c * y_re + s * x_re + t * x_im,
                c * y_im + s * x_im - t * x_re,
            ]
        } else {
            let (x, y) = (c * x_re - s * y_re, c * y_re + s * x_re);
            [x, x, y, y]
        }
    }

    #[inline(always)]
    fn rotate_matrix(&self, h: &mut [E::Real], d: usize, p: usize, q: usize) -> Option<()> {
        // Four lines that cross each other, each from its own base address.
        let cells = Cell::from_mut(h).as_slice_of_cells();
        let row = |j: usize| cells.get(j * d..)?.get(..d);
        let column = |j: usize| cells.get(j..)?.get(..(d - 1) * d + 1);
        let (row_p, row_q, column_p, column_q) = (row(p)?, row(q)?, column(p)?, column(q)?);
        for k in 0..d {
            if k != p && k != q {
                // The folded pair (k, p), (p, k) is (1 + i)Hₚₖ, and turns as Hₚₖ does.
                let places =
                    [column_p.get(k * d)?, row_p.get(k)?, column_q.get(k * d)?, row_q.get(k)?];
                let turned = self.rotate(from_fn(|i| places[i].get()));
                (0..4).for_each(|i| places[i].set(turned[i]));
            }
        }
        row_p.get(p)?.set(self.diagonal[0]);
        row_q.get(q)?.set(self.diagonal[1]);
        row_p.get(q)?.set(E::Real::ZERO);
        row_q.get(p)?.set(E::Real::ZERO);
        Some(())
    }

    #[inline(always)]
    fn rotate_rows<S: Shape>(&self, basis: &mut Matrix<E, S>, p: usize, q: usize) {
        let d = basis.shape.dim();
        let (x_re, y_re) = split_row_pair(&mut basis.re, d, p, q);
        let (x_im, y_im) = split_row_pair(&mut basis.im, d, p, q);
        in_strips!(d, |start, const W| {
            let x = strip_mut::<_, W>(x_re, start).zip(strip_mut::<_, W>(x_im, start));
            let y = strip_mut::<_, W>(y_re, start).zip(strip_mut::<_, W>(y_im, start));
            if let Some(((x_re, x_im), (y_re, y_im))) = x.zip(y) {
                for k in 0..W {
                    let turned = self.rotate([x_re[k], x_im[k], y_re[k], y_im[k]]);
                    (x_re[k], y_re[k]) = (turned[0], turned[2]);
                    if E::COMPLEX {
                        (x_im[k], y_im[k]) = (turned[1], turned[3]);
                    }
                }
            }
        });
    }
}

#[inline(always)]
fn split_row_pair<T>(entries: &mut [T], d: usize, p: usize, q: usize) -> (&mut [T], &mut [T]) {
    let (before, rest) = split(entries, q * d);
    (subslice_mut(before, p * d, d), subslice_mut(rest, 0, d))
}
