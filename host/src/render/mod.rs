//! Results as text, JSON and self-contained HTML reports.

pub mod page;
mod permanent;
mod portfolio;
mod problem;
pub mod process;
pub mod spectra;
pub mod state;
mod summary;
pub mod text;

pub use self::summary::Summary;
