//! The probability simplex.

use core::marker::PhantomData;

use nalgebra::SVector;

use super::scratch::Scratch;
use super::{Domain, Fixed};
use crate::linalg::slices::{check_finite, sum, update};
use crate::shape::Array;
use crate::{Const, Error, Real, Shape};

/// Vectors of `D` non-negative numbers that sum to 1. The [`domain`](crate::domain) module has an example.
pub type Simplex<T, const D: usize> = SimplexOf<T, Const<D>>;

/// The simplex of any [`Shape`]. The [`domain`](crate::domain) module has an example.
#[derive(Clone, Copy, Debug)]
pub struct SimplexOf<T, S>(S, PhantomData<T>);

impl<T: Real, S: Shape> SimplexOf<T, S> {
    /// The simplex of this shape.
    pub const fn new(shape: S) -> Self {
        Self(shape, PhantomData)
    }
}

impl<T: Real, S: Shape> Domain for SimplexOf<T, S> {
    type Real = T;
    type Entry = T;
    type Shape = S;
    type Point = S::Vector<T>;
    const DIAGONAL: bool = true;

    #[inline(always)]
    fn shape(self) -> S {
        self.0
    }

    #[inline(always)]
    fn zeros(self) -> Self::Point {
        self.0.vector()
    }

    #[inline(always)]
    fn trace(self, point: &[T]) -> T {
        sum(point)
    }

    #[inline(always)]
    fn add_identity(self, point: &mut [T], multiple: T) {
        point.iter_mut().for_each(|entry| *entry += multiple);
    }

    #[inline(always)]
    fn map_spectrum(self, point: &mut Self::Point, change: impl FnOnce(&mut [T])) {
        change(point);
    }

    fn read(self, entries: &[T]) -> Result<Self::Point, Error> {
        if entries.len() != self.dim() {
            return Err(Error::WrongSize);
        }
        check_finite(entries.iter().copied())?;
        let mut point = self.zeros();
        update(&mut point, entries, |_, entry| entry);
        Ok(point)
    }

    fn entries(self, point: &[T]) -> impl Iterator<Item = T> {
        point.iter().copied()
    }

    #[inline(always)]
    fn unknowns(self) -> usize {
        self.dim()
    }
}

impl<T: Real, const D: usize> Fixed for Simplex<T, D> {
    type Estimate = SVector<T, D>;
    const DOMAIN: Self = Self::new(Const);
    const ZEROS: Array<T, D> = Array([T::ZERO; D]);
    type Scratch = Scratch<T, [[[[T; D]; D]; 2]; 1]>;
    const EMPTY_SCRATCH: Self::Scratch =
        if D <= 4 { Scratch::SMALL } else { Scratch::Large([[[[T::ZERO; D]; D]; 2]; 1]) };
    type TrackerScratch = Scratch<T, [[[[T; D]; D]; 2]; 2]>;
    const EMPTY_TRACKER_SCRATCH: Self::TrackerScratch =
        if D <= 2 { Scratch::SMALL } else { Scratch::Large([[[[T::ZERO; D]; D]; 2]; 2]) };

    fn estimate(point: &Array<T, D>) -> SVector<T, D> {
        SVector::from(point.0)
    }

    fn point(estimate: &SVector<T, D>) -> Result<Array<T, D>, Error> {
        Self::DOMAIN.read(estimate.data.0.as_flattened())
    }
}
