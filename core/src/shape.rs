//! Where a dimension comes from, and where vectors and matrices of it are kept.
//!
//! Each algorithm is written once, on slices. With [`Const`] the compiler knows their lengths
//! and unrolls the loops. The order of the arithmetic depends only on the dimension, so all shapes
//! give the same bits.

use core::ops::{Deref, DerefMut};

pub use nalgebra::Const;

use crate::linalg::{Matrix, jacobi};
use crate::{Entry, Real};

/// A dimension d of at least 1, with storage for it. [`UpTo`] has an example.
pub trait Shape: Copy + Send + Sync {
    /// d numbers.
    type Vector<T: Entry>: Clone + Send + Sync + DerefMut<Target = [T]>;
    /// d × d numbers, row by row.
    type Square<T: Real>: Clone + Send + Sync + DerefMut<Target = [T]>;

    /// The dimension.
    fn dim(self) -> usize;
    /// A vector of zeros.
    fn vector<T: Entry>(self) -> Self::Vector<T>;
    /// A matrix of zeros.
    fn square<T: Real>(self) -> Self::Square<T>;

    /// Runs a hot loop. A shape can have it compiled for vector instructions chosen at run time.
    #[inline(always)]
    fn kernel<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    /// The eigenvalues of a folded matrix H in any order, and the unitary U with H = U* Λ U.
    /// A shape can hand large matrices to another eigensolver.
    #[inline(always)]
    fn eigen<E: Entry>(
        self,
        folded: &Self::Square<E::Real>,
    ) -> (Self::Vector<E::Real>, Matrix<E, Self>) {
        jacobi::decompose(self, folded)
    }

    /// Another library's kernels for linear systems of this order, if the shape has faster ones.
    #[inline(always)]
    fn library<T: Real>(self, _order: usize) -> Option<Library<T>> {
        None
    }
}

/// Kernels for a symmetric matrix of order n, given as a lower triangle packed row by row.
/// See [`Shape::library`]. The `lbsda` command's `linalg/newton.rs` is an example, on faer.
#[derive(Clone, Copy, Debug)]
pub struct Library<T> {
    /// The most rows of B in one call of `add_gram`.
    pub rows: usize,
    /// `add_gram(triangle, n, b)` adds BᵀB, where B has rows of n numbers.
    pub add_gram: fn(&mut [T], usize, &[T]),
    /// `factor(triangle, n)` leaves the Cholesky factor, with reciprocals on its diagonal. If the
    /// matrix is singular to rounding, it returns false and changes nothing.
    pub factor: fn(&mut [T], usize) -> bool,
}

/// The storage of a vector of fixed size.
#[derive(Clone, Debug)]
pub struct Array<T, const D: usize>(pub(crate) [T; D]);

/// The storage of a matrix of fixed size.
#[derive(Clone, Debug)]
pub struct Grid<T, const D: usize>(pub(crate) [[T; D]; D]);

/// The storage of a matrix of bounded size.
#[derive(Clone, Debug)]
pub struct BoundedGrid<T, const MAX: usize> {
    entries: [[T; MAX]; MAX],
    len: usize,
}

macro_rules! slice_access {
    ($type:ident, $this:ident => $shared:expr, $unique:expr) => {
        impl<T, const D: usize> Deref for $type<T, D> {
            type Target = [T];

            #[inline(always)]
            fn deref(&$this) -> &[T] {
                $shared
            }
        }

        impl<T, const D: usize> DerefMut for $type<T, D> {
            #[inline(always)]
            fn deref_mut(&mut $this) -> &mut [T] {
                $unique
            }
        }
    };
}

slice_access!(Array, self => &self.0, &mut self.0);
slice_access!(Grid, self => self.0.as_flattened(), self.0.as_flattened_mut());
slice_access!(BoundedGrid, self =>
    self.entries.as_flattened().get(..self.len).unwrap_or_default(),
    self.entries.as_flattened_mut().get_mut(..self.len).unwrap_or_default());

impl<const D: usize> Shape for Const<D> {
    type Vector<T: Entry> = Array<T, D>;
    type Square<T: Real> = Grid<T, D>;

    #[inline(always)]
    fn dim(self) -> usize {
        const { assert!(D > 0, "the dimension must be at least 1") };
        D
    }

    #[inline(always)]
    fn vector<T: Entry>(self) -> Array<T, D> {
        Array([T::from_parts(T::Real::ZERO, T::Real::ZERO); D])
    }

    #[inline(always)]
    fn square<T: Real>(self) -> Grid<T, D> {
        Grid([[T::ZERO; D]; D])
    }
}

/// A dimension chosen at run time, up to `MAX`, without an allocator.
///
/// ```
/// use lbsda_core::domain::{SimplexOf, UpTo};
/// use lbsda_core::operator::Row;
/// use lbsda_core::LbSda;
///
/// let shape = UpTo::<16>::new(3).expect("3 is at most 16");
/// let mut estimator = LbSda::on(SimplexOf::<f32, _>::new(shape));
/// estimator.push(&Row(&[0.9, 0.1, 0.0]))?;
/// assert_eq!(estimator.point().len(), 3);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct UpTo<const MAX: usize>(usize);

impl<const MAX: usize> UpTo<MAX> {
    /// The shape, if `dim` is between 1 and `MAX`.
    pub const fn new(dim: usize) -> Option<Self> {
        if dim >= 1 && dim <= MAX { Some(Self(dim)) } else { None }
    }
}

impl<const MAX: usize> Shape for UpTo<MAX> {
    type Vector<T: Entry> = heapless::Vec<T, MAX>;
    type Square<T: Real> = BoundedGrid<T, MAX>;

    #[inline(always)]
    fn dim(self) -> usize {
        // Repeating the bound lets the compiler drop code for larger sizes.
        self.0.min(MAX)
    }

    fn vector<T: Entry>(self) -> heapless::Vec<T, MAX> {
        let mut zeros =
            heapless::Vec::from_array([T::from_parts(T::Real::ZERO, T::Real::ZERO); MAX]);
        zeros.truncate(self.0);
        zeros
    }

    fn square<T: Real>(self) -> BoundedGrid<T, MAX> {
        BoundedGrid { entries: [[T::ZERO; MAX]; MAX], len: self.0 * self.0 }
    }
}
