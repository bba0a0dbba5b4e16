//! `lbsda-core` at run-time dimensions, with each domain's formats and statistics.
//!
//! The modules are stages, and each uses only those before it: [`error`], [`table`], [`linalg`],
//! [`model`], [`formats`], [`solver`], [`statistics`], [`analysis`], [`simulate`], [`device`],
//! [`render`], [`bench`](mod@bench) and [`cli`]. Only the last two read paths or print.
//!
//! A domain has one entry point. It takes data in memory and options, and returns a
//! [`render::Summary`] or an [`Error`]. Progress and cancellation go through the
//! [`solver::Observer`] in its settings.
//!
//! | command | entry point |
//! |---|---|
//! | `tomo` | [`analysis::state::counting::analyse`] |
//! | `homodyne` | [`analysis::homodyne::analyse_table`] |
//! | `process` | [`analysis::process::analyse`] |
//! | `simulate` | [`simulate::simulate`] |
//! | `unmix` | [`analysis::spectra::unmix()`] |
//! | `kelly` | [`analysis::portfolio::kelly`] |
//! | `permanent` | [`analysis::permanent::bounds`] |
//! | `solve` | [`analysis::problem::solve`] |

pub mod analysis;
pub mod bench;
pub mod cli;
pub mod device;
pub mod error;
pub mod formats;
pub mod linalg;
pub mod model;
pub mod render;
pub mod simulate;
pub mod solver;
pub mod statistics;
pub mod table;

pub use self::error::Error;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/estimators.md")]
#[doc = include_str!("../../docs/firmware.md")]
struct Manual;
