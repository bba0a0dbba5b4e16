//! Real symmetric and complex Hermitian density matrices.

use core::marker::PhantomData;

use nalgebra::{ArrayStorage, Complex, SMatrix};

use super::scratch::Scratch;
use super::{Domain, Fixed};
use crate::linalg::folded;
use crate::shape::Grid;
use crate::{Const, Entry, Error, Real, Shape};

/// Complex `D` × `D` positive semidefinite matrices of trace 1: quantum states.
/// The [`domain`](crate::domain) module has an example.
pub type Hermitian<T, const D: usize> = Density<Complex<T>, Const<D>>;

/// Real `D` × `D` positive semidefinite matrices of trace 1.
/// The [`domain`](crate::domain) module has an example.
pub type Symmetric<T, const D: usize> = Density<T, Const<D>>;

/// The density matrices with entries `E`, of any [`Shape`].
/// The [`domain`](crate::domain) module has an example.
#[derive(Clone, Copy, Debug)]
pub struct Density<E, S>(S, PhantomData<E>);

impl<E: Entry, S: Shape> Density<E, S> {
    /// The density matrices of this shape.
    pub const fn new(shape: S) -> Self {
        Self(shape, PhantomData)
    }

    /// The entry of a point in this row and column.
    #[inline(always)]
    pub fn entry(self, point: &[E::Real], row: usize, column: usize) -> E {
        folded::entry(point, self.dim(), row, column)
    }
}

pub(crate) const fn count_unknowns(d: usize, complex: bool) -> usize {
    if complex { d * d } else { d * (d + 1) / 2 }
}

impl<T: Real, E: Entry<Real = T>, S: Shape> Domain for Density<E, S> {
    type Real = T;
    type Entry = E;
    type Shape = S;
    type Point = S::Square<T>;

    const DIAGONAL: bool = false;

    #[inline(always)]
    fn shape(self) -> S {
        self.0
    }

    #[inline(always)]
    fn zeros(self) -> Self::Point {
        self.0.square()
    }

    #[inline(always)]
    fn trace(self, point: &[T]) -> T {
        folded::trace(point, self.dim())
    }

    #[inline(always)]
    fn add_identity(self, point: &mut [T], multiple: T) {
        folded::add_identity(point, self.dim(), multiple);
    }

    fn map_spectrum(self, point: &mut Self::Point, change: impl FnOnce(&mut [T])) {
        let (mut values, basis) = self.0.eigen::<E>(point);
        change(&mut values);
        *point = basis.weighted_gram(&values);
    }

    #[inline(always)]
    fn read(self, entries: &[E]) -> Result<Self::Point, Error> {
        folded::of_columns(self.0, entries)
    }

    fn entries(self, point: &[T]) -> impl Iterator<Item = E> {
        let d = self.dim();
        (0..d).flat_map(move |column| (0..d).map(move |row| self.entry(point, row, column)))
    }

    #[inline(always)]
    fn unknowns(self) -> usize {
        count_unknowns(self.dim(), E::COMPLEX)
    }
}

impl<E: Entry, const D: usize> Fixed for Density<E, Const<D>> {
    type Estimate = SMatrix<E, D, D>;
    const DOMAIN: Self = Self::new(Const);
    const ZEROS: Grid<E::Real, D> = Grid([[E::Real::ZERO; D]; D]);
    type Scratch = Scratch<E::Real, [[[[E::Real; D]; D]; D]; D]>;
    const EMPTY_SCRATCH: Self::Scratch =
        if D <= 2 { Scratch::SMALL } else { Scratch::Large([[[[E::Real::ZERO; D]; D]; D]; D]) };
    type TrackerScratch = Scratch<E::Real, [[[[[E::Real; D]; D]; D]; D]; 2]>;
    const EMPTY_TRACKER_SCRATCH: Self::TrackerScratch = if D <= 2 {
        Scratch::SMALL
    } else {
        Scratch::Large([[[[[E::Real::ZERO; D]; D]; D]; D]; 2])
    };

    fn estimate(point: &Grid<E::Real, D>) -> SMatrix<E, D, D> {
        let column = |k| core::array::from_fn(|j| Self::DOMAIN.entry(point, j, k));
        SMatrix::from_data(ArrayStorage(core::array::from_fn(column)))
    }

    fn point(estimate: &SMatrix<E, D, D>) -> Result<Grid<E::Real, D>, Error> {
        Self::DOMAIN.read(estimate.data.0.as_flattened())
    }
}
