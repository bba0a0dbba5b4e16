//! What the estimators need of a domain, and users do not: resolvents, frames and eigenvalue tests.

mod density;
mod simplex;
mod small;

use crate::linalg::Matrix;
use crate::linalg::slices::set_at;
use crate::{Domain, Entry, Real, Shape};

/// The operations on points `P` of numbers `T`. It has no name outside this crate, which seals [`Domain`].
pub trait Geometry<T: Real, S: Shape, P>: Copy {
    /// A factor F of a point F*F. In its frame, where A becomes FAF*, that point is the identity.
    type Frame: Clone + Send + Sync;
    /// The entries of that factor.
    type Amplitude: Entry<Real = T>;

    /// Sets `inverse` to (shift − high − low)⁻¹, unless that is not positive definite.
    fn resolvent(self, sum: [&P; 2], shift: T, inverse: &mut P) -> Option<Resolvent<T>>;
    /// The resolvent whose trace is 1/`stiffness`, where there is a formula for it.
    fn exact_resolvent(self, sum: [&P; 2], stiffness: T, inverse: &mut P) -> Option<Resolvent<T>>;
    /// tr(YGY) and tr(YGYG).
    fn moments(self, y: &P, g: &P) -> [T; 2];
    /// Whether every eigenvalue is below `bound`.
    fn is_below(self, point: &P, bound: T) -> bool;
    /// The inverse of a positive definite point.
    fn inverse(self, point: &P) -> Option<P>;
    /// A lower bound on the eigenvalues, from Gershgorin's discs.
    fn bound_min_eigenvalue(self, point: &P) -> T;
    /// Replaces each entry by `update(entry, row, column)`.
    fn update_entries(self, point: &mut P, update: impl FnMut(T, usize, usize) -> T);
    /// The diagonal of a point.
    fn diagonal(self, point: &P) -> S::Vector<T>;
    /// The vector with `entry(index)` at each index.
    fn map_indices(self, entry: impl Fn(usize) -> T) -> S::Vector<T>;
    /// A frame of `point`, unless it is not positive definite.
    fn frame(self, point: &P) -> Option<Self::Frame>;
    /// The frame whose factor has this diagonal and no other entry.
    fn diagonal_frame(self, diagonal: &[T]) -> Self::Frame;
    /// The frame whose factor is the square root of `point`, after `change` to its eigenvalues.
    fn root_frame(self, point: P, change: impl FnOnce(&mut [T])) -> Self::Frame;
    /// F*F.
    fn frame_to_point(self, frame: &Self::Frame) -> P;
    /// tr F*F.
    fn frame_trace(self, frame: &Self::Frame) -> T;
    /// F*.
    fn adjoint(self, frame: &Self::Frame) -> Self::Frame;
    /// Replaces A by FAF*.
    fn transform_in_place(self, frame: &Self::Frame, operator: &mut P);
    /// The product of two factors.
    fn compose(self, left: &Self::Frame, right: &Self::Frame) -> Self::Frame;
    /// Multiplies each row of the factor by its entry of `factors`.
    fn scale_rows(self, frame: &mut Self::Frame, factors: &[T]);
    /// |F|v, with absolute values taken entry by entry.
    fn bound_product(self, frame: &Self::Frame, vector: &[T]) -> S::Vector<T>;
    /// Rotates the rows of `frame` until `operator`, given in that frame, is diagonal to a relative
    /// `tolerance`. Returns the diagonal, and overwrites the operator.
    fn diagonalize(self, frame: &mut Self::Frame, operator: &mut P, tolerance: T) -> S::Vector<T>;
    /// The factor F itself, on density matrices.
    fn get_factor(self, frame: &Self::Frame) -> Option<&Matrix<Self::Amplitude, S>>;
    /// Moves an operator's coefficients on the unknowns to the front.
    #[inline(always)]
    fn pack(self, _operator: &mut [T]) {}
    /// Spreads the unknowns at the front over the whole point.
    #[inline(always)]
    fn unpack(self, _point: &mut [T]) {}
}

/// One real number per dimension.
pub type Vector<D> = <<D as Domain>::Shape as Shape>::Vector<<D as Domain>::Real>;

#[inline(always)]
fn map_indices<T: Real, S: Shape>(shape: S, entry: impl Fn(usize) -> T) -> S::Vector<T> {
    let mut vector = shape.vector::<T>();
    for index in 0..shape.dim() {
        set_at(&mut vector, index, entry(index));
    }
    vector
}

/// What is known of Y = (shift − G)⁻¹.
#[derive(Clone, Copy)]
pub struct Resolvent<T> {
    pub shift: T,
    /// tr Y.
    pub trace: T,
    /// tr Y².
    pub square: T,
}
