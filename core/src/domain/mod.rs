//! The sets over which the loss is minimised.
//!
//! The simplex is the diagonal case of the density matrices, so both are described in the
//! language of matrices. A *point* is a flat list of reals whose dot product is tr(AB): the
//! vector itself on the simplex, and a [folded](crate::linalg) matrix otherwise.
//!
//! [`Simplex`], [`Symmetric`] and [`Hermitian`] have a size that is fixed at compile time, which is
//! fastest. [`SimplexOf`] and [`Density`] also take one at run time:
//!
//! ```
//! use lbsda_core::domain::{Density, UpTo};
//! use lbsda_core::nalgebra::Complex;
//! use lbsda_core::traits::{Domain, Entry, Real};
//! use lbsda_core::{Fixed, Hermitian, Simplex};
//!
//! /// The first entry of I/d, on any domain and in any precision.
//! fn first<D: Domain>(domain: D) -> Option<f64> {
//!     domain.entries(&domain.uniform()).next().map(|entry| entry.re().to_f64())
//! }
//! assert_eq!(first(Simplex::<f32, 4>::DOMAIN), Some(0.25));
//! assert_eq!(first(Hermitian::<f64, 2>::DOMAIN), Some(0.5));
//! let shape = UpTo::<16>::new(8).expect("8 is at most 16");
//! assert_eq!(first(Density::<Complex<f32>, _>::new(shape)), Some(0.125));
//! ```

mod density;
mod geometry;
pub(crate) mod interface;
mod scratch;
mod simplex;

pub use density::{Density, Hermitian, Symmetric};
pub(crate) use geometry::{Geometry, Resolvent, Vector};
pub(crate) use interface::Domain;
pub use interface::Fixed;
pub(crate) use scratch::{MAX_DENSE_UNKNOWNS, min_scratch_len};
pub use simplex::{Simplex, SimplexOf};

pub use crate::shape::{Const, UpTo};
