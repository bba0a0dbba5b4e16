//! The geometry of the simplex, where everything acts entry by entry.

use super::{Geometry, Resolvent};
use crate::linalg::Matrix;
use crate::linalg::slices::{Lanes, add_arrays, at, largest, subslice, subslice_mut, sums, update};
use crate::{Domain, Real, Shape, SimplexOf};

impl<T: Real, S: Shape> Geometry<T, S, S::Vector<T>> for SimplexOf<T, S> {
    /// The point itself, which saves the square roots.
    type Frame = S::Vector<T>;
    type Amplitude = T;

    #[inline(always)]
    fn resolvent(
        self,
        [high, low]: [&S::Vector<T>; 2],
        shift: T,
        inverse: &mut S::Vector<T>,
    ) -> Option<Resolvent<T>> {
        let invert = |out: &mut T, high: T, low: T| {
            *out = T::ONE / (shift - low - high);
            [*out, *out * *out, out.abs()]
        };
        let (d, mut lanes) = (self.dim(), Lanes::<T, 3, 4>::new());
        let done = 4 * Lanes::<T, 3, 4>::strips(d);
        let strips = high.as_chunks::<4>().0.iter().zip(low.as_chunks::<4>().0);
        for (out, (&high, &low)) in
            subslice_mut(inverse, 0, done).as_chunks_mut::<4>().0.iter_mut().zip(strips)
        {
            lanes.add(|lane| invert(&mut out[lane], high[lane], low[lane]));
        }
        let rest = subslice(high, done, d - done).iter().zip(subslice(low, done, d - done));
        let rest = subslice_mut(inverse, done, d - done).iter_mut().zip(rest);
        let [trace, square, absolute] = rest.fold(lanes.totals(d), |sums, (out, (&high, &low))| {
            add_arrays(sums, invert(out, high, low))
        });
        // A shift that is too small passes a pole, where entries are large, so no sign can hide here.
        (trace == absolute).then_some(Resolvent { shift, trace, square })
    }

    #[inline(always)]
    fn exact_resolvent(
        self,
        _: [&S::Vector<T>; 2],
        _: T,
        _: &mut S::Vector<T>,
    ) -> Option<Resolvent<T>> {
        None
    }

    #[inline(always)]
    fn moments(self, y: &S::Vector<T>, g: &S::Vector<T>) -> [T; 2] {
        sums::<T, T, T, 2, 4>(y, g, |y, g| [(y * g) * y, (y * g) * (y * g)])
    }

    #[inline(always)]
    fn is_below(self, point: &S::Vector<T>, bound: T) -> bool {
        point.iter().all(|&entry| entry < bound)
    }

    fn bound_min_eigenvalue(self, point: &S::Vector<T>) -> T {
        point.iter().fold(T::INFINITY, |min_entry, &entry| min_entry.at_most(entry))
    }

    #[inline(always)]
    fn update_entries(
        self,
        point: &mut S::Vector<T>,
        mut update: impl FnMut(T, usize, usize) -> T,
    ) {
        for (index, entry) in point.iter_mut().enumerate() {
            *entry = update(*entry, index, index);
        }
    }

    #[inline(always)]
    fn diagonal(self, point: &S::Vector<T>) -> S::Vector<T> {
        point.clone()
    }

    #[inline(always)]
    fn map_indices(self, entry: impl Fn(usize) -> T) -> S::Vector<T> {
        super::map_indices(self.shape(), entry)
    }

    fn diagonal_frame(self, diagonal: &[T]) -> Self::Frame {
        self.map_indices(|index| at(diagonal, index) * at(diagonal, index))
    }

    fn frame(self, point: &S::Vector<T>) -> Option<Self::Frame> {
        (largest(point.iter().map(|&entry| -entry)) < T::ZERO).then(|| point.clone())
    }

    fn root_frame(self, mut point: S::Vector<T>, change: impl FnOnce(&mut [T])) -> Self::Frame {
        change(&mut point);
        point
    }

    #[inline(always)]
    fn frame_to_point(self, frame: &Self::Frame) -> S::Vector<T> {
        frame.clone()
    }

    fn frame_trace(self, frame: &Self::Frame) -> T {
        self.trace(frame)
    }

    #[inline(always)]
    fn adjoint(self, frame: &Self::Frame) -> Self::Frame {
        frame.clone()
    }

    #[inline(always)]
    fn transform_in_place(self, frame: &Self::Frame, operator: &mut S::Vector<T>) {
        update(operator, frame, |entry, factor| entry * factor);
    }

    #[inline(always)]
    fn compose(self, left: &Self::Frame, right: &Self::Frame) -> Self::Frame {
        self.map_indices(|index| at(left, index) * at(right, index))
    }

    fn scale_rows(self, frame: &mut Self::Frame, factors: &[T]) {
        update(frame, factors, |entry, factor| entry * factor * factor);
    }

    fn bound_product(self, frame: &Self::Frame, vector: &[T]) -> S::Vector<T> {
        self.map_indices(|index| at(frame, index).sqrt() * at(vector, index))
    }

    #[inline(always)]
    fn diagonalize(self, _: &mut Self::Frame, operator: &mut S::Vector<T>, _: T) -> S::Vector<T> {
        operator.clone()
    }

    fn inverse(self, point: &S::Vector<T>) -> Option<S::Vector<T>> {
        let is_positive = point.iter().all(|entry| entry.is_positive());
        is_positive.then(|| self.map_indices(|index| T::ONE / at(point, index)))
    }

    #[inline(always)]
    fn get_factor(self, _: &Self::Frame) -> Option<&Matrix<T, S>> {
        None
    }
}
