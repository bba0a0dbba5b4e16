//! Streaming estimators: they process each event once and keep O(d²) numbers.

// Read `step` first: it is the paper's algorithm. `published` and `tuned` are the two estimators.
mod gradient;
mod published;
mod sampler;
pub(crate) mod saved;
mod state;
mod step;
mod theta;
mod tuned;

pub use published::LbSda;
pub use sampler::{Sampler, Slot, default_rng};
pub use tuned::Stream;
