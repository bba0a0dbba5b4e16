//! The homodyne detector and the quadrature distribution of a state.

mod detector;
pub(crate) mod marginals;

pub use self::detector::{Event, HomodyneDetector};
pub use self::marginals::Marginals;
