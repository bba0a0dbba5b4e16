//! What was observed: single operators, and tables of them.
//!
//! At a fixed size, nalgebra's vectors and matrices are operators, and arrays of them are tables. The
//! types here view plain slices in the same way, at any size:
//!
//! ```
//! use lbsda_core::operator::{Dense, Explicit, Ket, Kets, Matrices, Row, Rows};
//! use lbsda_core::traits::{Domain, Operator, Table};
//! use lbsda_core::{Fixed, Simplex, Symmetric};
//!
//! let (states, mixtures) = (Symmetric::<f64, 2>::DOMAIN, Simplex::<f64, 2>::DOMAIN);
//! let state = states.read(&[0.75, 0.0, 0.0, 0.25])?;
//! assert_eq!(Ket(&[0.0, 2.0]).probability(states, &state), 1.0);
//! assert_eq!(Dense(&[1.0, 0.0, 0.0, 0.5]).probability(states, &state), 0.875);
//! assert_eq!(Explicit(states.uniform()).probability(states, &state), 0.5);
//! assert_eq!(Row(&[1.0, 0.5]).probability(mixtures, &[0.75, 0.25]), 0.875);
//!
//! let numbers = [1.0, 0.0, 0.0, 1.0];
//! assert_eq!(Rows(&numbers).outcomes(mixtures), 2);
//! assert_eq!((Kets(&numbers).outcomes(states), Matrices(&numbers).outcomes(states)), (2, 1));
//! # Ok::<(), lbsda_core::Error>(())
//! ```

mod dense;
mod explicit;
pub(crate) mod interface;
mod ket;
mod masks;
mod pauli;
mod row;
pub(crate) mod table;
pub(crate) mod transform;

pub use dense::Dense;
pub use explicit::Explicit;
pub(crate) use interface::Operator;
pub use ket::Ket;
pub use masks::Masks;
pub use pauli::{Pauli, Paulis};
pub use row::Row;
pub use table::{Kets, Matrices, Rows};
pub(crate) use table::{Table, Weights, accumulate};
pub use transform::Transformed;
