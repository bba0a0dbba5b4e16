//! One entry point per domain: from a model and options to a result.

pub mod homodyne;
pub mod permanent;
mod pipeline;
pub mod portfolio;
pub mod problem;
pub mod process;
pub mod spectra;
pub mod state;
