//! The data types that readers produce and solvers consume.

pub mod experiment;
mod grid;
pub mod homodyne;
mod map;
pub mod measurement;
pub mod portfolio;
pub mod problem;
pub mod process;
pub mod product;
pub mod spectra;
pub mod target;

pub use self::map::{Frame, LinearMap, Preconditioner, Weigh};
