//! The event source: a Pico's pulse counter, or a strobe input on other boards.

#[cfg_attr(feature = "pulses", path = "pulses.rs")]
#[cfg_attr(not(feature = "pulses"), path = "strobe.rs")]
mod input;

pub use input::{Detector, OUTCOMES, set_alarm, stop};

/// The outcomes that are being measured.
#[cfg_attr(not(feature = "pulses"), expect(dead_code, reason = "only pulses have inputs"))]
pub struct Channels<'a> {
    /// One counter for each outcome. New events are added to it.
    pub counts: &'a mut [u32],
    /// For each outcome, the bit mask of the Pico inputs that must fire. If empty, outcome i is
    /// input i.
    pub inputs: &'a [f32],
    /// Receives their expected accidentals, if they have `inputs`.
    pub accidentals: &'a mut [f32],
}

/// The counts and the live time since the last drain.
#[derive(Clone, Copy, Default)]
pub struct Drained {
    pub events: u64,
    pub dropped: u64,
    pub micros: u64,
}
