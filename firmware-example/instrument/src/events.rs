//! Accumulates events from the host and the detector into totals and the streaming estimate.

use estimators::{DynStream, Model, count_instructions};
use lbsda_core::Error;
use lbsda_protocol::{Progress, Refusal};

use crate::detector::{Channels, Detector};
use crate::memory::Arena;

pub struct EventAccumulator<'a> {
    pub detector: Detector,
    model: Model<'a>,
    pub stream: &'a mut dyn DynStream,
    pub totals: &'a mut [f64],
    /// The cycle of counts that the host is sending, of which `cycle_len` have arrived.
    cycle: &'a mut [f64],
    cycle_len: usize,
    /// The interrupt's events that are not yet in the totals, of which there are `pending_events`.
    batch: &'a mut [u32],
    pending_events: u64,
    pub progress: Progress,
    /// Set if the streaming estimator rejected a batch of the interrupt's events. The totals include
    /// them.
    stream_error: Option<Error>,
}

impl<'a> EventAccumulator<'a> {
    pub fn new<'b: 'a>(
        model: Model<'a>,
        stream: &'a mut dyn DynStream,
        arena: &mut Arena<'b>,
    ) -> Self {
        let outcomes = model.layout.outcomes as usize;
        Self {
            detector: Detector::new(),
            model,
            stream,
            totals: arena.allocate(outcomes, 0.0),
            cycle: arena.allocate(outcomes, 0.0),
            cycle_len: 0,
            batch: arena.allocate(outcomes, 0),
            pending_events: 0,
            progress: Progress::default(),
            stream_error: None,
        }
    }

    /// Drains the detector into the batch, and flushes the batch if it is full.
    pub fn drain_detector(&mut self) {
        let drained =
            self.detector.drain(Channels { counts: self.batch, inputs: &[], accidentals: &mut [] });
        self.pending_events += drained.events;
        self.progress.dropped += drained.dropped;
        if self.pending_events >= self.stream.batch_size().min(1 << 20).into() {
            self.flush();
        }
    }

    /// Adds the batch to the totals and to the streaming estimator.
    pub fn flush(&mut self) {
        if core::mem::take(&mut self.pending_events) == 0 {
            return;
        }
        // The estimator takes floats. To save RAM, each count is replaced in place by the bits of
        // its `f32`.
        for (outcome, (count, total)) in self.batch.iter_mut().zip(&mut *self.totals).enumerate() {
            if *count == 0 {
                continue;
            }
            if self.model.is_impossible(outcome) {
                self.progress.dropped += u64::from(core::mem::take(count));
            }
            self.progress.detected += u64::from(*count);
            *total += f64::from(*count);
            *count = (*count as f32).to_bits();
        }
        self.stream_error = self.stream_batch().err().or(self.stream_error);
    }

    /// Writes the streaming estimate, unless there is none or it has missed events.
    pub fn estimate(&self, point: &mut [f32]) -> Result<(), Refusal> {
        self.stream_error.map_or(Ok(()), Err)?;
        self.stream.estimate(point).then_some(()).ok_or(Refusal::NotReady)
    }

    fn stream_batch(&mut self) -> Result<(), Error> {
        let counts = bytemuck::cast_slice(self.batch);
        let pushed = count_instructions(&mut self.progress.stream_instructions, || {
            self.stream.push_counts(counts)
        });
        self.batch.fill(0);
        pushed
    }

    /// Stores part of a cycle of counts. Nothing is added until the cycle is complete and valid.
    pub fn add_counts(&mut self, first: usize, counts: &[f64]) -> Result<(), Refusal> {
        if first != 0 && first != self.cycle_len {
            return Err(Refusal::NotReady);
        }
        self.cycle_len = 0;
        if counts.iter().any(|&count| count < 0.0) {
            return Err(Error::Negative.into());
        }
        if counts.iter().any(|&count| !(count as f32).is_finite()) {
            return Err(Error::NotFinite.into());
        }
        let end = first + counts.len();
        self.cycle.get_mut(first..end).ok_or(Error::WrongSize)?.copy_from_slice(counts);
        if end < self.cycle.len() {
            self.cycle_len = end;
            return Ok(());
        }
        self.flush();
        self.batch
            .iter_mut()
            .zip(&*self.cycle)
            .for_each(|(slot, &count)| *slot = (count as f32).to_bits());
        self.stream_batch()?;
        self.totals.iter_mut().zip(&*self.cycle).for_each(|(total, count)| *total += count);
        Ok(())
    }

    /// Adds events in order, up to the first that is rejected.
    pub fn add_events(&mut self, events: &[u16]) -> Result<(), Error> {
        let mut outcomes = events.iter().copied().map(usize::from);
        let mut accepted_count = 0;
        let pushed = count_instructions(&mut self.progress.stream_instructions, || {
            outcomes
                .clone()
                .try_for_each(|outcome| self.stream.push(outcome).map(|()| accepted_count += 1))
        });
        outcomes.by_ref().take(accepted_count).for_each(|outcome| self.totals[outcome] += 1.0);
        pushed
    }

    /// Discards all events.
    pub fn restart(&mut self) {
        self.totals.fill(0.0);
        self.batch.fill(0);
        self.stream.restart();
        (self.cycle_len, self.pending_events, self.stream_error) = (0, 0, None);
        (self.progress.detected, self.progress.dropped) = (0, 0);
    }
}
