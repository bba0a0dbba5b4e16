//! Spectra, response matrices and priors.

mod prior;
mod response;
mod spectrum;

pub use self::prior::Prior;
pub use self::response::Response;
pub use self::spectrum::{AxisScale, Convention, Quantity, Spectrum, ValueKind};
