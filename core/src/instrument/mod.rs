//! Parts for firmware that counts events in an interrupt.

mod counter;
mod recorder;

pub use counter::Counter;
pub use recorder::{Counters, Drained, Recorder};
