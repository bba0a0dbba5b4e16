//! The pulse counter of a Pico.

use heapless::Vec;
use serde::{Deserialize, Serialize};

/// Patterns of coincidence with their totals, as many as one frame holds. A pattern has a bit for
/// each input, and counts the events in which exactly those inputs fired.
pub type Patterns = Vec<(u8, u64), 20>;

/// A board's optional features, and its last fault.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    /// The coincidence windows that it offers, in nanoseconds: none, unless it counts pulses.
    pub windows: Vec<u16, 8>,
    /// The fault that caused the last restart. It is reported only once.
    pub fault: Option<Fault>,
}

/// The cause of an automatic restart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// The main loop did not feed the watchdog before its timeout.
    Hang,
    /// A panic or a hard fault.
    Crash,
}

/// The configuration of the pulse counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counting {
    /// One of [`Description::windows`]. Unrelated pulses coincide at rate₁ × rate₂ × window.
    pub window_ns: u16,
    /// Count only while the gate pin is high.
    pub gated: bool,
    /// Output pulses on the test pin.
    pub test_pulses: bool,
    /// Pause after counting for this long.
    pub micros: u64,
}

/// The state of the pulse counter. Its totals run from the board's start-up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counted {
    /// Whether it is still counting, or waiting for the gate pin.
    pub counting: bool,
    /// The time for which pulses were counted.
    pub live_micros: u64,
    /// The groups of edges that were dropped because of overload. The live time excludes their
    /// duration.
    pub dropped: u64,
}

/// For each set of inputs, the events in which all of them fired, whether or not others did too.
/// For one input these are its singles.
pub struct Coincidences<'a>(&'a [u64; 256]);

impl<'a> Coincidences<'a> {
    /// Sums, in place, the totals of all patterns that contain each set.
    pub fn from_patterns(totals: &'a mut [u64; 256]) -> Self {
        for input in (0..8).map(|input| 1 << input) {
            for set in (0..256).filter(|set| set & input == 0) {
                totals[set] = totals[set].saturating_add(totals[set | input]);
            }
        }
        Self(totals)
    }

    /// The events in which all of these inputs fired.
    pub fn count(&self, inputs: u8) -> u64 {
        self.0[usize::from(inputs)]
    }

    /// The expected number of those that are accidental coincidences of two unrelated events.
    ///
    /// That is Σ N(A) N(B) τ/T over the splits of the inputs into two sets A and B, for the effective
    /// window τ and the live time T. Two inputs have one split, which gives the usual S₁S₂τ/T.
    pub fn accidentals(&self, inputs: u8, window_ns: u16, live_micros: u64) -> f32 {
        let (mut products, upper_inputs) = (0.0, inputs & inputs.wrapping_sub(1));
        // Enumerates each partition once: A is a subset without the lowest input.
        let mut subset = upper_inputs;
        while subset != 0 {
            products += self.count(subset) as f32 * self.count(inputs ^ subset) as f32;
            subset = (subset - 1) & upper_inputs;
        }
        let nanos = 1000.0 * live_micros.max(1) as f32;
        products * effective_window(window_ns, self.count(0) as f32 / nanos) / nanos
    }
}

/// The effective window in nanoseconds, given the total event rate on all inputs.
///
/// Edges coincide only within a frame of four samples, which an earlier event may have begun. That
/// splits a pair j samples apart with probability jp, where p is the events per sample. A third event
/// between two others joins some that are too far apart. To first order in p, the two effects cancel
/// at 16 and 48 ns, and take 2p and 12p samples from the two wider windows.
fn effective_window(window_ns: u16, events_per_ns: f32) -> f32 {
    const SAMPLE_NS: f32 = 16.0;
    let lost_samples = match window_ns {
        80 => 2.0,
        112 => 12.0,
        _ => 0.0,
    };
    f32::from(window_ns) - lost_samples * (events_per_ns * SAMPLE_NS).min(0.25) * SAMPLE_NS
}
