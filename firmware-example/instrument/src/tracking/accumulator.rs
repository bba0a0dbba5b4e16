//! Feeds the detector's events to the tracker, and keeps their totals without decay.

use core::ops::Range;

use estimators::{DynTracker, Model, count_instructions};
use lbsda_core::Error;
use lbsda_core::measurement::Exposure;
use lbsda_protocol::{Detector as Source, HalfLife, Refusal, Totals};

use crate::detector::{self, Channels, Detector, Drained};

/// The totals by outcome. Only outcomes that have inputs have accidentals.
pub struct OutcomeTotals<'a> {
    pub counts: &'a mut [f64],
    pub seconds: &'a mut [f64],
    pub accidentals: &'a mut [f64],
    /// The expected accidentals of the current batch.
    pub batch_accidentals: &'a mut [f32],
}

pub struct CountAccumulator<'a> {
    pub tracker: &'a mut dyn DynTracker,
    pub model: Model<'a>,
    pub inputs: &'a [f32],
    pub half_life: HalfLife,
    pub detector: Detector,
    /// The outcomes that are being measured.
    pub setting: Range<usize>,
    pub totals: OutcomeTotals<'a>,
    /// The buffer for the counts of one batch.
    pub batch: &'a mut [f32],
    pub drained_total: Drained,
    /// The tracker's instructions since the last published update.
    pub instructions: u64,
}

impl CountAccumulator<'_> {
    /// Adds the detector's new counts to the tracker. Returns true if any event or time was added.
    #[inline(never)]
    pub fn drain_detector(&mut self) -> Result<bool, Error> {
        let setting = self.setting.clone();
        let counts: &mut [u32] = bytemuck::cast_slice_mut(&mut self.batch[..setting.len()]);
        counts.fill(0);
        let inputs = self.inputs.get(setting.clone()).unwrap_or_default();
        let accidentals = &mut self.totals.batch_accidentals[..inputs.len()];
        let mut drained = self.detector.drain(Channels { counts, inputs, accidentals });
        if setting.is_empty() {
            return Ok(false);
        }
        // The tracker takes floats. To save RAM, each count is replaced in place by the bits of its
        // `f32`.
        for (count, outcome) in counts.iter_mut().zip(setting.clone()) {
            if *count > 0 && self.model.is_impossible(outcome) {
                let impossible = u64::from(core::mem::take(count));
                drained.events -= impossible;
                drained.dropped += impossible;
            }
            *count = (*count as f32).to_bits();
        }
        let has_changes = drained.events + drained.dropped + drained.micros > 0;
        if has_changes {
            self.add_batch(setting, drained)?;
        }
        Ok(has_changes)
    }

    /// Adds counts that the host sent, as if they had been taken in one second.
    pub fn add_counts(&mut self, first: usize, counts: &[f64]) -> Result<(), Error> {
        let outcomes = first..first.saturating_add(counts.len());
        self.totals.counts.get(outcomes.clone()).ok_or(Error::WrongSize)?;
        self.batch.iter_mut().zip(counts).for_each(|(slot, &count)| *slot = count as f32);
        self.totals.batch_accidentals.fill(0.0);
        let events = counts.iter().sum::<f64>() as u64;
        self.add_batch(outcomes, Drained { events, dropped: 0, micros: 1_000_000 })
    }

    fn add_batch(&mut self, outcomes: Range<usize>, drained: Drained) -> Result<(), Error> {
        // At least 1 µs: a count in zero time would have zero likelihood.
        let seconds = drained.micros.max(1) as f32 / 1e6;
        let half_life = match self.half_life {
            HalfLife::Events(events) if drained.events > 0 => {
                seconds * events as f32 / drained.events as f32
            }
            HalfLife::Micros(micros) => micros as f32 / 1e6,
            _ => 0.0,
        };
        let counts = &self.batch[..outcomes.len()];
        let accidentals = self.totals.batch_accidentals.get(..outcomes.len());
        let exposure = exposure(seconds, accidentals);
        count_instructions(&mut self.instructions, || {
            self.tracker.add(outcomes.start, counts, exposure, half_life)
        })?;
        for (index, outcome) in outcomes.enumerate() {
            self.totals.counts[outcome] += f64::from(counts[index]);
            self.totals.seconds[outcome] += f64::from(seconds);
            if let Some(accidentals) = accidentals {
                self.totals.accidentals[outcome] += f64::from(accidentals[index]);
            }
        }
        self.drained_total.events = self.drained_total.events.saturating_add(drained.events);
        self.drained_total.dropped += drained.dropped;
        self.drained_total.micros += drained.micros;
        Ok(())
    }

    /// Drains the old setting's last events, and switches to `setting`.
    pub fn select(&mut self, setting: Range<usize>) -> Result<(), Refusal> {
        self.totals.counts.get(setting.clone()).ok_or(Error::WrongSize)?;
        self.detector.select(0..0);
        let collected = self.drain_detector();
        self.detector.select(setting.clone());
        self.setting = setting;
        Ok(collected.map(drop)?)
    }

    pub fn start_detector(&mut self, source: Source) -> Result<(), Refusal> {
        self.detector.start(source, self.totals.counts)?;
        if source != Source::Pins {
            self.tracker.clear();
            let OutcomeTotals { counts, seconds, accidentals, .. } = &mut self.totals;
            [counts, seconds, accidentals].into_iter().for_each(|values| values.fill(0.0));
            self.drained_total = Drained::default();
        }
        Ok(())
    }

    /// Stops the detector, and gives the tracker all counts at their full weight.
    #[inline(never)]
    pub fn finish(&mut self) -> Result<(), Refusal> {
        detector::stop();
        self.select(0..0)?;
        self.tracker.clear();
        for outcome in 0..self.totals.counts.len() {
            let [counts, seconds, accidentals] = self.get_totals(outcome).map(|total| total as f32);
            self.tracker.add(outcome, &[counts], exposure(seconds, Some(&[accidentals])), 0.0)?;
        }
        Ok(())
    }

    pub fn read_totals(&self, first: usize) -> Totals {
        let outcomes = (first..self.totals.counts.len()).take(Totals::new().capacity());
        outcomes.map(|outcome| self.get_totals(outcome)).collect()
    }

    fn get_totals(&self, outcome: usize) -> [f64; 3] {
        let OutcomeTotals { counts, seconds, accidentals, .. } = &self.totals;
        [counts, seconds, accidentals].map(|values| values.get(outcome).copied().unwrap_or(0.0))
    }
}

fn exposure(seconds: f32, accidentals: Option<&[f32]>) -> Exposure<'_, f32> {
    let exposure = Exposure::from(seconds);
    accidentals.map_or(exposure, |expected| exposure.with_accidentals(expected))
}
