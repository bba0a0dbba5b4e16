//! Linear algebra at run-time dimensions: folded Hermitian matrices, kernels, eigenvalues
//! and conjugate gradients.

mod eigen;
pub mod folded;
pub(crate) mod kernels;
pub(crate) mod krylov;
mod newton;
pub(crate) mod shape;
pub(crate) mod space;

pub use self::eigen::{Eigendecomposition, compute_gram};
pub use self::shape::{Dyn, States};

/// The shift t for which the values max(x − t, 0) sum to 1. They are the Euclidean projection on
/// the simplex of the values x, which must be in descending order.
pub fn compute_simplex_shift<'a>(descending: impl Iterator<Item = &'a f64>) -> f64 {
    let shifts = descending.zip(1_u32..).scan(0.0, |sum, (value, count)| {
        *sum += value;
        Some((*sum - 1.0) / f64::from(count))
    });
    shifts.fold(f64::MIN, f64::max)
}
