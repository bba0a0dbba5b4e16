//! Turns the pulse counter's patterns into the counts of outcomes.

use board::pulses::{self, Config, INPUTS, Totals};
use lbsda_protocol::{Coincidences, Detector as Source, Refusal};

pub use pulses::{pause as stop, set_alarm};

use super::{Channels, Drained};
use crate::counter::window_nanos;

/// Without a table of inputs, each input is one outcome.
pub const OUTCOMES: usize = INPUTS;

pub struct Detector {
    drained: Totals,
}

impl Detector {
    /// Creates a detector that excludes all earlier pulses.
    pub fn new() -> Self {
        let mut drained = Totals::ZERO;
        pulses::read(&mut drained);
        Self { drained }
    }

    /// Handles `Detect`, which has no pulse options, by counting with the default window of 48 ns.
    pub fn start(&mut self, source: Source, _weights: &[f64]) -> Result<(), Refusal> {
        let Source::Pins = source else { return Err(Refusal::NotReady) };
        pulses::resume(Config {
            max_separation: 1,
            gated: false,
            test_pulses: false,
            micros: u64::MAX,
        });
        Ok(())
    }

    /// Does nothing: on a Pico, the pattern of inputs alone decides a pulse's outcome.
    pub fn select(&mut self, _outcomes: core::ops::Range<usize>) {}

    #[inline(never)]
    pub fn drain(&mut self, Channels { counts, inputs, accidentals }: Channels) -> Drained {
        let mut delta = self.drained.clone();
        pulses::read(&mut self.drained);
        let current = &self.drained;
        delta
            .patterns
            .iter_mut()
            .zip(&current.patterns)
            .for_each(|(old, current)| *old = current - *old);
        let (micros, dropped) =
            (current.live_micros - delta.live_micros, current.dropped - delta.dropped);
        let mut drained = Drained { events: 0, dropped, micros };

        let coincidences = Coincidences::from_patterns(&mut delta.patterns);
        for (outcome, count) in counts.iter_mut().enumerate() {
            let default_pattern = 1_u8.unbounded_shl(outcome as u32);
            let pattern = inputs.get(outcome).map_or(default_pattern, |&pattern| pattern as u8);
            let events = if pattern == 0 { 0 } else { coincidences.count(pattern) };
            let added = events.min((u32::MAX - *count).into());
            *count += added as u32;
            drained.events += added;
            drained.dropped += events - added;
            if let Some(expected) = accidentals.get_mut(outcome) {
                *expected =
                    coincidences.accidentals(pattern, window_nanos(current.max_separation), micros);
            }
        }
        drained
    }
}
