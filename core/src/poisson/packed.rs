//! Symmetric matrices that are stored as packed lower triangles.

use crate::linalg::cholesky::{row, row_mut};
use crate::linalg::slices::{add_at, add_scaled, at, dot, subslice};
use crate::{Count, Real, Shape};

/// An entry of a symmetric matrix that is kept as a packed triangle.
#[inline(always)]
pub(super) fn entry<T: Real>(triangle: &[T], j: usize, k: usize) -> T {
    at(row(triangle, j.max(k)), j.min(k))
}

/// A symmetric matrix, kept as a packed triangle, times `vector`.
pub(super) fn symmetric_product<T: Real, S: Shape>(
    shape: S,
    triangle: &[T],
    vector: &[T],
) -> S::Vector<T> {
    let mut result = shape.vector();
    shape.kernel(
        #[inline(always)]
        || {
            for (k, &factor) in vector.iter().enumerate() {
                let entries = row(triangle, k);
                add_at(&mut result, k, dot(entries, vector));
                if !Count::is_none(factor) {
                    add_scaled(&mut result, factor, subslice(entries, 0, k));
                }
            }
        },
    );
    result
}

/// Adds a bᵀ, which must be symmetric, to a packed triangle.
#[inline(always)]
pub(super) fn add_outer<T: Real>(triangle: &mut [T], a: &[T], b: &[T]) {
    for (k, &entry) in a.iter().enumerate() {
        if !Count::is_none(entry) {
            add_scaled(row_mut(triangle, k), entry, b);
        }
    }
}
