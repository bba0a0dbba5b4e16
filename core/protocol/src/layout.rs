//! The layout of a problem, and a board's limits.

use serde::{Deserialize, Serialize};

use crate::Tracking;

/// The board's memory for one `lbsda_core::measurement::Tally`.
pub const TALLY_BYTES: u64 = 36;

/// The set over which the loss is minimised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Set {
    /// The probability simplex.
    Simplex,
    /// Real density matrices.
    Symmetric(Form),
    /// Complex density matrices. Each entry is sent as its real part, then its imaginary part.
    Hermitian(Form),
}

/// How the operators on density matrices are given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// d entries v each, for the operator vv*.
    Kets,
    /// d² entries each, column by column.
    Matrices,
}

/// The estimator that processes the events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Streaming {
    /// None: events are only counted.
    Off,
    /// `lbsda_core::Stream`.
    Stream {
        /// In events. 0 disables the decay.
        half_life: u32,
    },
    /// `lbsda_core::LbSda`. It needs single events in order, so it gets only those that the host sends.
    LbSda {
        /// The events per step.
        batch: u32,
    },
    /// `lbsda_core::Tracker`, on complex density matrices or the simplex. It needs a background.
    Tracker(Tracking),
}

/// The type and size of a problem, without its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// The domain.
    pub set: Set,
    /// The dimension d.
    pub dim: u16,
    /// The number of operators.
    pub outcomes: u32,
    /// Whether a known background, one number per outcome, follows the operators.
    pub background: bool,
    /// The streaming estimator.
    pub streaming: Streaming,
}

impl Layout {
    /// The number of `f32`s in one operator.
    pub fn operator_len(&self) -> u64 {
        let entries = |form| u64::from(self.dim).pow(if form == Form::Kets { 1 } else { 2 });
        match self.set {
            Set::Simplex => self.dim.into(),
            Set::Symmetric(form) => entries(form),
            Set::Hermitian(form) => 2 * entries(form),
        }
    }

    /// The number of `f32`s in an estimate: d on the simplex, and d² for a density matrix.
    pub fn point_len(&self) -> usize {
        usize::from(self.dim).pow(if self.set == Set::Simplex { 1 } else { 2 })
    }

    /// The number of `f32`s in the table: the operators, the background, and what a [`Tracking`] adds.
    pub fn numbers(&self) -> u64 {
        let has_target =
            matches!(self.streaming, Streaming::Tracker(tracking) if tracking.has_target);
        let target = u64::from(has_target) * (2 * u64::from(self.dim) + 1);
        u64::from(self.outcomes) * self.numbers_per_outcome() + target
    }

    /// The board's memory per outcome: its numbers in the table, and its counters.
    pub fn bytes_per_outcome(&self) -> u64 {
        // With a tracker: its tally, two f64 totals, and with inputs an f64 and an f32 of
        // accidentals. Without: two f64 (total, cycle), a u32 batch and an f32 snapshot.
        let counters = match self.streaming {
            Streaming::Tracker(tracking) => TALLY_BYTES + 16 + 12 * u64::from(tracking.has_inputs),
            _ => 24,
        };
        4 * self.numbers_per_outcome() + counters
    }

    fn numbers_per_outcome(&self) -> u64 {
        let has_inputs =
            matches!(self.streaming, Streaming::Tracker(tracking) if tracking.has_inputs);
        self.operator_len() + u64::from(self.background) + u64::from(has_inputs)
    }
}

/// The largest problem that a board accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// The largest dimension of a density matrix.
    pub matrix_dim: u16,
    /// The largest dimension of the simplex.
    pub simplex_dim: u16,
    /// The memory for all outcomes: see [`Layout::bytes_per_outcome`].
    pub bytes: u32,
    /// The number of outcomes that the detector's interrupt can distinguish.
    pub detector_outcomes: u16,
    /// Whether the board is QEMU's, with a simulated detector in place of pins.
    pub emulated: bool,
}

impl Limits {
    /// The maximum number of outcomes for this layout: 0 if its dimension is too large.
    pub fn outcomes(&self, layout: &Layout) -> u32 {
        let max_dim = if layout.set == Set::Simplex { self.simplex_dim } else { self.matrix_dim };
        let is_dim_supported = (1..=max_dim).contains(&layout.dim);
        if is_dim_supported {
            (u64::from(self.bytes) / layout.bytes_per_outcome()) as u32
        } else {
            0
        }
    }

    /// Whether the layout is valid and within the limits.
    pub fn admit(&self, layout: &Layout) -> bool {
        let is_valid = match (layout.streaming, layout.set) {
            (Streaming::Tracker(_), Set::Hermitian(_)) => layout.background,
            (Streaming::Tracker(tracking), Set::Simplex) => {
                layout.background && !tracking.has_target
            }
            (Streaming::Tracker(_), Set::Symmetric(_)) => false,
            _ => true,
        };
        is_valid && (1..=self.outcomes(layout)).contains(&layout.outcomes)
    }
}
