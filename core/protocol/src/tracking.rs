//! The live estimate of an `lbsda_core::Tracker`.

use heapless::Vec;
use serde::{Deserialize, Serialize};

use crate::{Fitted, Refusal};

/// For as many outcomes as one frame holds: all counts, their seconds, and their expected accidentals.
pub type Totals = Vec<[f64; 3], 9>;

/// The configuration of a tracker. The operators are physical, with each detector's efficiency as a
/// factor, and the layout's background holds their dark counts per second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tracking {
    /// The decay of old counts.
    pub half_life: HalfLife,
    /// Whether one more number per outcome follows: its pattern of a Pico's inputs.
    pub has_inputs: bool,
    /// Whether the table ends with a complex target ket, and then the fidelity below which the
    /// alarm is raised.
    pub has_target: bool,
}

/// The time, or the number of events, after which a count's weight has halved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum HalfLife {
    /// No decay.
    #[default]
    Never,
    /// This many later events.
    Events(u32),
    /// This much live time.
    Micros(u64),
}

/// The result of the tracker's last fit, and the totals that it covers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tracked {
    /// The events that were counted.
    pub events: u64,
    /// The events that were dropped because of overload, or because their outcome does not exist or is
    /// impossible.
    pub dropped: u64,
    /// The live time of all settings together.
    pub micros: u64,
    /// The estimate, or why there is none. `None` before the first count.
    pub update: Option<Result<Update, Refusal>>,
    /// Whether the alarm is raised.
    pub alarm: bool,
    /// Whether this is the fit that [`Request::Finish`](crate::Request::Finish) asked for.
    pub is_final: bool,
    /// The bytes of stack that have never been used, up to 1,024.
    pub spare_stack: u16,
}

/// One of the tracker's estimates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Update {
    /// The fit. Here `signal` is the brightness per second, and `instructions` are those since the
    /// last update.
    pub fitted: Fitted,
    /// The fidelity to the target, if there is one.
    pub fidelity: Option<Fidelity>,
}

/// A fidelity with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fidelity {
    /// The maximum-likelihood value.
    pub value: f32,
    /// The lower end.
    pub low: f32,
    /// The upper end.
    pub high: f32,
    /// Above 1, the counts fit the model poorly, and the interval was widened by this factor.
    pub widening: f32,
}
