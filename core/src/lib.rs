//! Maximum-likelihood estimates from photon counts, without `std` or an allocator.
//!
//! Every estimator here minimises −Σ wᵢ log tr(Aᵢρ) over a [`Simplex`], or over [`Symmetric`] or
//! [`Hermitian`] density matrices, in `f32` or `f64`. Start with the example of [`Measurement`].
//!
//! | you have | use |
//! |---|---|
//! | counts of an apparatus, with any settings and detectors | [`Measurement`]: the optimum, with a proven gap and error bars |
//! | counts that keep coming | [`Tracker`]: the same, kept up to date in bounded slices |
//! | price relatives, or the likelihoods of a mixture | [`Fit`] of a [`Problem`] |
//! | events that no finite table lists | [`Stream`]: one pass in O(d²) memory, on operators that are balanced, by a [`Whitening`] if need be |
//! | a need for the paper's guarantee | [`LbSda`]: the published algorithm, exactly |
//!
//! Nothing here allocates or panics, every loop is bounded, and all machines give the same bits.
//!
//! | feature | effect |
//! |---|---|
//! | `defmt` | Errors, statuses and intervals can be logged. |
//! | `compact` | Plain loops in place of unrolled ones: less flash where sizes are known only at run time. |
//! | `small` | Core chooses its smallest loops, as it does by itself at `opt-level = "s"` or `"z"`. |
#![no_std]
#![deny(unsafe_code)]
#![warn(missing_docs)]

mod compensated;
mod count;
pub mod domain;
mod error;
pub mod fit;
mod goodness;
pub mod instrument;
pub mod linalg;
pub mod measurement;
pub mod operator;
pub mod poisson;
mod problem;
pub mod quantum;
mod scalar;
mod shape;
mod sqrt;
pub mod stream;
pub mod traits;
mod whitening;

pub use domain::{Fixed, Hermitian, Simplex, Symmetric};
pub use error::Error;
pub use fit::{Fit, Status};
pub use goodness::GoodnessOfFit;
pub use measurement::{Interval, Measurement, Tracker};
pub use problem::Problem;
pub use stream::{LbSda, Stream};
pub use whitening::Whitening;
pub use {nalgebra, rand_core};

// The crate's own modules reach these from the root.
use domain::{Const, Density, SimplexOf};
use traits::{Count, Domain, Entry, Likelihood, Operator, Real, Shape, Table};
