//! What every domain offers.

use core::ops::DerefMut;

use super::Geometry;
use super::scratch::compute_scratch_len;
use crate::linalg::cholesky::RANK;
use crate::linalg::slices::scale;
use crate::{Entry, Error, Real, Shape};

/// The simplex, or the real or complex density matrices, of some [`Shape`].
///
/// The trait is sealed: [`SimplexOf`](super::SimplexOf) and [`Density`](super::Density) are its only implementations.
/// The [`domain`](crate::domain) module has an example.
pub trait Domain:
    Geometry<Self::Real, Self::Shape, Self::Point, Amplitude = Self::Entry> + Send + Sync
{
    /// The precision.
    type Real: Real;
    /// The entries of operators and estimates.
    type Entry: Entry<Real = Self::Real>;
    /// The source of the dimension.
    type Shape: Shape;
    /// A vector, or a folded matrix.
    type Point: Clone + Send + Sync + DerefMut<Target = [Self::Real]>;
    /// Whether points are diagonal: true for the simplex.
    const DIAGONAL: bool;

    /// The shape.
    fn shape(self) -> Self::Shape;
    /// The zero point.
    fn zeros(self) -> Self::Point;
    /// The sum of the diagonal.
    fn trace(self, point: &[Self::Real]) -> Self::Real;
    /// Adds `multiple` to the diagonal.
    fn add_identity(self, point: &mut [Self::Real], multiple: Self::Real);
    /// Lets `change` replace the eigenvalues, which come in any order, and keeps the eigenvectors.
    fn map_spectrum(self, point: &mut Self::Point, change: impl FnOnce(&mut [Self::Real]));
    /// The point of a vector, or of the Hermitian part of a matrix given column by column.
    fn read(self, entries: &[Self::Entry]) -> Result<Self::Point, Error>;
    /// The entries of a point: a vector, or a matrix column by column.
    fn entries(self, point: &[Self::Real]) -> impl Iterator<Item = Self::Entry>;
    /// The number of real unknowns: d, d(d + 1)/2 or d².
    fn unknowns(self) -> usize;

    /// The dimension d.
    #[inline(always)]
    fn dim(self) -> usize {
        self.shape().dim()
    }

    /// The numbers of scratch memory that a fit needs, with any number of outcomes. The domains of
    /// fixed size have it as the constant `SCRATCH`.
    fn scratch_len(self) -> usize {
        let library = self.shape().library::<Self::Real>(self.unknowns());
        let buffered_rows = library.map_or(RANK, |library| library.rows);
        compute_scratch_len(self.unknowns(), Self::DIAGONAL, buffered_rows)
    }

    /// The numbers of scratch memory with which a [`Tracker`](crate::Tracker) keeps its factored
    /// Hessian while error bars are computed. That makes updates about a third faster.
    fn tracker_scratch_len(self) -> usize {
        self.scratch_len().max(compute_scratch_len(self.unknowns(), true, RANK))
    }

    /// The centre of the domain, I/d.
    fn uniform(self) -> Self::Point {
        let mut point = self.zeros();
        self.add_identity(&mut point, Self::Real::ONE / Self::Real::of_usize(self.dim()));
        point
    }

    /// Scales a positive semidefinite point to trace 1. Zero becomes I/d.
    fn normalized(self, mut point: Self::Point) -> Self::Point {
        let trace = self.trace(&point);
        if trace < Self::Real::MIN_POSITIVE {
            return self.uniform();
        }
        scale(&mut point, Self::Real::ONE / trace);
        point
    }
}

/// A domain whose size is known at compile time, and whose estimates are nalgebra types.
/// The [`domain`](crate::domain) module has an example.
pub trait Fixed: Domain {
    /// `SVector` on the simplex, `SMatrix` otherwise.
    type Estimate;
    /// The domain.
    const DOMAIN: Self;
    /// The zero point.
    const ZEROS: Self::Point;
    /// Memory for a fit with any number of outcomes.
    type Scratch: Clone + Send + Sync + AsMut<[Self::Real]>;
    /// That memory, all zero.
    const EMPTY_SCRATCH: Self::Scratch;
    /// Memory for a [`Tracker`](crate::Tracker).
    type TrackerScratch: Clone + Send + Sync + AsMut<[Self::Real]>;
    /// That memory, all zero.
    const EMPTY_TRACKER_SCRATCH: Self::TrackerScratch;

    /// A point as a nalgebra value.
    fn estimate(point: &Self::Point) -> Self::Estimate;
    /// A nalgebra value as a point.
    fn point(estimate: &Self::Estimate) -> Result<Self::Point, Error>;
}
