//! The geometry of density matrices: elimination for resolvents, and Cholesky factors as frames.

use super::{Geometry, Resolvent, small};
use crate::linalg::slices::{at, dot, scale, set_at, subslice, update, update2};
use crate::linalg::{Matrix, folded, jacobi};
use crate::{Density, Domain, Entry, Real, Shape};

impl<E: Entry, S: Shape> Density<E, S> {
    /// Inverts or factors a negative definite matrix in place, or finds that it is not one.
    #[inline(always)]
    fn eliminate<const INVERT: bool>(self, negated: &mut S::Square<E::Real>) -> bool {
        if self.dim() <= small::LARGEST {
            small::eliminate::<E::Real, E, INVERT>(self.dim(), negated)
        } else {
            folded::eliminate::<E, S, INVERT>(self.shape(), negated)
        }
    }

    /// Inlining gains only where the matrix can stay in registers. Elsewhere it costs flash, and a
    /// large matrix would lie beyond the reach of Thumb's offsets, at one more instruction an entry.
    #[inline(never)]
    fn eliminate_apart<const INVERT: bool>(self, negated: &mut S::Square<E::Real>) -> bool {
        self.shape().kernel(
            #[inline(always)]
            || self.eliminate::<INVERT>(negated),
        )
    }
}

impl<T: Real, E: Entry<Real = T>, S: Shape> Geometry<T, S, S::Square<T>> for Density<E, S> {
    type Frame = Matrix<E, S>;
    type Amplitude = E;

    #[inline(always)]
    fn resolvent(
        self,
        [high, low]: [&S::Square<T>; 2],
        shift: T,
        inverse: &mut S::Square<T>,
    ) -> Option<Resolvent<T>> {
        update2(inverse, high, low, |_, high, low| high + low);
        self.add_identity(inverse, -shift);
        let is_fixed_size = size_of::<S>() == 0;
        let inverted = if is_fixed_size && !cfg!(optimize_size) && self.dim() <= small::LARGEST {
            self.eliminate::<true>(inverse)
        } else {
            self.eliminate_apart::<true>(inverse)
        };
        if !inverted {
            return None;
        }
        Some(Resolvent { shift, trace: self.trace(inverse), square: dot(inverse, inverse) })
    }

    #[inline(always)]
    fn exact_resolvent(
        self,
        [high, low]: [&S::Square<T>; 2],
        stiffness: T,
        inverse: &mut S::Square<T>,
    ) -> Option<Resolvent<T>> {
        if self.dim() != 2 {
            return None;
        }
        // G has eigenvalues centre ± r, so Y has trace 2h/(h² − r²) at the shift centre + h.
        let [first, upper, lower, second] = core::array::from_fn(|i| at(high, i) + at(low, i));
        let tilt = (first - second) * T::HALF;
        let r_squared = tilt * tilt + (upper * upper + lower * lower) * T::HALF;
        let h = stiffness + (stiffness * stiffness + r_squared).sqrt();
        let trace = T::ONE / stiffness;
        let determinant = trace / (h + h);
        update(inverse, &[h + tilt, upper, lower, h - tilt], |_, entry| entry * determinant);
        let square = trace * trace - (determinant + determinant);
        Some(Resolvent { shift: second + tilt + h, trace, square })
    }

    fn moments(self, y: &S::Square<T>, g: &S::Square<T>) -> [T; 2] {
        let y = Matrix::<E, S>::unfold(self.shape(), y);
        let product = y.product(&Matrix::unfold(self.shape(), g));
        let mut square = T::EMPTY_SUM;
        for j in 0..self.dim() {
            let mut row = T::EMPTY_SUM;
            for k in 0..self.dim() {
                let (here, across) = (product.get(j, k), product.get(k, j));
                row += here.re() * across.re() - here.im() * across.im();
            }
            square += row;
        }
        // Re tr(PY) is the dot product of the parts, because Y is Hermitian.
        [dot(&product.re, &y.re) + dot(&product.im, &y.im), square]
    }

    fn is_below(self, point: &S::Square<T>, bound: T) -> bool {
        let mut shifted = point.clone();
        self.add_identity(&mut shifted, -bound);
        self.eliminate_apart::<false>(&mut shifted)
    }

    fn bound_min_eigenvalue(self, point: &S::Square<T>) -> T {
        let (d, mut min_bound) = (self.dim(), T::INFINITY);
        for j in 0..d {
            let mut bound = T::of(2.0) * at(point, j * d + j);
            for k in 0..d {
                // The modulus of an entry is at most the larger of its two folded values.
                bound -= at(point, j * d + k).abs().at_least(at(point, k * d + j).abs());
            }
            min_bound = min_bound.at_most(bound);
        }
        min_bound
    }

    #[inline(always)]
    fn update_entries(
        self,
        point: &mut S::Square<T>,
        mut update: impl FnMut(T, usize, usize) -> T,
    ) {
        let d = self.dim();
        for j in 0..d {
            for k in 0..d {
                let entry = update(at(point, j * d + k), j, k);
                set_at(point, j * d + k, entry);
            }
        }
    }

    #[inline(always)]
    fn diagonal(self, point: &S::Square<T>) -> S::Vector<T> {
        self.map_indices(|index| at(point, index * (self.dim() + 1)))
    }

    #[inline(always)]
    fn map_indices(self, entry: impl Fn(usize) -> T) -> S::Vector<T> {
        super::map_indices(self.shape(), entry)
    }

    #[inline(never)]
    fn diagonal_frame(self, diagonal: &[T]) -> Self::Frame {
        let mut frame = Matrix::zeros(self.shape());
        for (index, &entry) in diagonal.iter().enumerate() {
            set_at(&mut frame.re, index * (self.dim() + 1), entry);
        }
        frame
    }

    fn frame(self, point: &S::Square<T>) -> Option<Self::Frame> {
        let mut factors = point.clone();
        scale(&mut factors, -T::ONE);
        if !self.eliminate_apart::<false>(&mut factors) {
            return None;
        }
        // F = √D L*.
        let (d, mut frame) = (self.dim(), Matrix::<E, S>::identity(self.shape()));
        for j in 0..d {
            let root = T::ONE / at(&factors, j * d + j).sqrt();
            set_at(&mut frame.re, j * d + j, root);
            for k in j + 1..d {
                let entry = self.entry(&factors, j, k);
                set_at(&mut frame.re, j * d + k, entry.re() * root);
                set_at(&mut frame.im, j * d + k, entry.im() * root);
            }
        }
        Some(frame)
    }

    fn root_frame(self, mut point: S::Square<T>, change: impl FnOnce(&mut [T])) -> Self::Frame {
        self.map_spectrum(&mut point, |values| {
            change(values);
            values.iter_mut().for_each(|value| *value = value.sqrt());
        });
        Matrix::unfold(self.shape(), &point)
    }

    #[inline(never)]
    fn frame_to_point(self, frame: &Self::Frame) -> S::Square<T> {
        frame.weighted_gram(&self.map_indices(|_| T::ONE))
    }

    #[inline(never)]
    fn frame_trace(self, frame: &Self::Frame) -> T {
        dot(&frame.re, &frame.re) + dot(&frame.im, &frame.im)
    }

    #[inline(always)]
    fn adjoint(self, frame: &Self::Frame) -> Self::Frame {
        frame.adjoint()
    }

    #[inline(never)]
    fn transform_in_place(self, frame: &Self::Frame, operator: &mut S::Square<T>) {
        *operator = frame.congruence(operator);
    }

    #[inline(always)]
    fn compose(self, left: &Self::Frame, right: &Self::Frame) -> Self::Frame {
        left.product(right)
    }

    #[inline(never)]
    fn scale_rows(self, frame: &mut Self::Frame, factors: &[T]) {
        let factors = subslice(factors, 0, self.dim());
        self.update_entries(&mut frame.re, |entry, row, _| entry * at(factors, row));
        self.update_entries(&mut frame.im, |entry, row, _| entry * at(factors, row));
    }

    #[inline(never)]
    fn bound_product(self, frame: &Self::Frame, vector: &[T]) -> S::Vector<T> {
        self.map_indices(|row| {
            let term = |column| frame.get(row, column).abs_squared().sqrt() * at(vector, column);
            (0..self.dim()).fold(T::ZERO, |sum, column| sum + term(column))
        })
    }

    #[inline(never)]
    fn diagonalize(
        self,
        frame: &mut Self::Frame,
        operator: &mut S::Square<T>,
        tolerance: T,
    ) -> S::Vector<T> {
        jacobi::diagonalize(operator, frame, tolerance)
    }

    fn inverse(self, point: &S::Square<T>) -> Option<S::Square<T>> {
        let mut inverse = point.clone();
        scale(&mut inverse, -T::ONE);
        self.eliminate_apart::<true>(&mut inverse).then_some(inverse)
    }

    #[inline(always)]
    fn get_factor(self, frame: &Self::Frame) -> Option<&Matrix<E, S>> {
        Some(frame)
    }

    #[inline(always)]
    fn pack(self, operator: &mut [T]) {
        let d = self.dim();
        for j in 0..if E::COMPLEX { 0 } else { d } {
            for k in 0..=j {
                let entry = at(operator, j * d + k);
                set_at(operator, j * (j + 1) / 2 + k, if j == k { entry } else { entry + entry });
            }
        }
    }

    #[inline(always)]
    fn unpack(self, point: &mut [T]) {
        let d = if E::COMPLEX { 0 } else { self.dim() };
        for j in (0..d).rev() {
            for k in (0..=j).rev() {
                set_at(point, j * d + k, at(point, j * (j + 1) / 2 + k));
            }
        }
        for j in 0..d {
            for k in 0..j {
                set_at(point, k * d + j, at(point, j * d + k));
            }
        }
    }
}
