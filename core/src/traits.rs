//! The traits behind the estimators, for generic code and for extending this crate.
//!
//! | to bring your own | implement |
//! |---|---|
//! | kind of operator | [`Operator`] |
//! | layout of a table of operators | [`Table`] |
//! | measurement whose outcomes are all computed at once | [`Transform`] |
//! | storage, or kernels for large matrices | [`Shape`] |
//!
//! A table that stores nothing: each channel sees one component, and a tenth of every other.
//!
//! ```
//! use lbsda_core::nalgebra::SVector;
//! use lbsda_core::traits::{Operator, Table};
//! use lbsda_core::{Measurement, Simplex};
//!
//! type Three = Simplex<f32, 3>;
//! struct Leaky;
//!
//! impl Table<Three> for Leaky {
//!     fn outcomes(&self, _: Three) -> usize {
//!         3
//!     }
//!
//!     fn operator(&self, _: Three, channel: usize) -> Option<impl Operator<Three>> {
//!         (channel < 3).then(|| SVector::<f32, 3>::from_fn(|k, _| if k == channel { 1.0 } else { 0.1 }))
//!     }
//! }
//!
//! let detector = Measurement::<Three, _>::new(Leaky)?;
//! let estimate = detector.fit(&[64_000_u32, 28_000, 28_000], 1.0)?.certified()?;
//! assert!((estimate.state()[0] - 0.6).abs() < 0.002);
//! # Ok::<(), lbsda_core::Error>(())
//! ```

pub use crate::count::Count;
pub use crate::domain::interface::Domain;
pub use crate::operator::interface::Operator;
pub use crate::operator::table::{Table, Weights, WholeCost};
pub use crate::operator::transform::Transform;
pub use crate::problem::Likelihood;
pub use crate::scalar::{Entry, Real};
pub use crate::shape::{Library, Shape};
