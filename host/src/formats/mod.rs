//! File readers. Each converts a table, JSON or a vendor format to a model type.

pub mod homodyne;
pub mod marker;
pub mod permanent;
pub mod portfolio;
pub mod problem;
mod process;
pub(crate) mod spectra;
pub mod target;
pub mod tomography;
pub mod writer;

pub use self::spectra::SpectrumFile;
