//! Builds firmware, runs it under QEMU, and decodes its defmt log.
//!
//! This is a separate package from the host, so that running firmware needs only a short build.

mod board;
mod error;
pub mod firmware;
mod log;
pub mod qemu;
mod run;

pub use board::Board;
pub use error::{Error, Result};
pub use run::Run;
