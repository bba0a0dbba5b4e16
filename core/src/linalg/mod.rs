//! Small dense linear algebra that cannot panic.
//!
//! A Hermitian matrix H is kept *folded*: as the real matrix Re H + Im H, row by row. Its symmetric
//! part is Re H and its antisymmetric part is Im H, so nothing is lost and nothing is stored twice.
//! tr(AB) is then a dot product, the identity stays the identity, and no loop is triangular.
//!
//! ```
//! use lbsda_core::domain::Const;
//! use lbsda_core::linalg::{Matrix, jacobi, slices};
//!
//! let mut folded = Matrix::<f64, _>::from_fn(Const::<2>, |j, k| [[2.0, 1.0], [1.0, 2.0]][j][k]).fold();
//! assert_eq!(slices::dot(&folded, &folded), 10.0);
//! slices::scale(&mut folded, 2.0);
//! slices::add_scaled(&mut folded, -1.0, &[1.0, 0.0, 0.0, 1.0]);
//! let (values, _) = jacobi::decompose::<f64, _>(Const::<2>, &folded);
//! assert!((slices::sum(&values) - 6.0).abs() < 1e-12);
//! assert!((slices::largest(values.iter().copied()) - 5.0).abs() < 1e-12);
//! ```

pub(crate) mod cholesky;
mod eigen;
pub(crate) mod folded;
pub mod jacobi;
mod matrix;
pub mod slices;

pub use eigen::Eigen;
pub use matrix::Matrix;
