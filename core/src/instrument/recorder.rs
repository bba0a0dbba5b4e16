//! Event counters that an interrupt handler increments and the main loop drains.

use super::counter::Counter;

/// Counts events in an interrupt handler, for the main loop to drain later.
///
/// Neither side waits for the other, and no interrupt is masked. Each event is collected exactly
/// once, also when [`record`](Self::record) and [`drain_into`](Self::drain_into) run on two cores.
///
/// | processor | who may call at the same time | bytes per outcome |
/// |---|---|--:|
/// | with compare-and-swap (Cortex-M3 and up, RISC-V with A) | any number of either | 4 |
/// | without (Cortex-M0, RP2040) | one `record` and one `drain_into` | 8 |
///
/// Without compare-and-swap, give each core or interrupt priority that records its own `Recorder`,
/// and drain them all into the same counts: two that share one can overwrite each other's count.
///
/// ```
/// use lbsda_core::instrument::Recorder;
///
/// static RECORDER: Recorder<6> = Recorder::new();
///
/// // In the detector's interrupt:
/// RECORDER.record(2);
/// RECORDER.record(9);
///
/// // In the main loop:
/// let mut counts = [0; 6];
/// let drained = RECORDER.drain_into(&mut counts);
/// assert_eq!(counts, [0, 0, 1, 0, 0, 0]);
/// assert_eq!((drained.events, drained.dropped), (1, 1));
/// ```
#[derive(Debug)]
pub struct Recorder<const OUTCOMES: usize> {
    counts: [Counter; OUTCOMES],
    dropped: Counter,
}

/// The result of [`Recorder::drain_into`]. [`Recorder`] has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Drained {
    /// The events that were added to the caller's counts.
    pub events: u64,
    /// The events that were dropped: their outcome had no counter, or it had saturated at 2³² − 1.
    pub dropped: u64,
}

impl<const OUTCOMES: usize> Recorder<OUTCOMES> {
    /// An empty recorder. It can initialise a `static`.
    pub const fn new() -> Self {
        Self { counts: [const { Counter::new() }; OUTCOMES], dropped: Counter::new() }
    }

    /// Counts one event, without ever blocking.
    #[inline]
    pub fn record(&self, outcome: usize) {
        self.counters().record(outcome);
    }

    /// Adds to `counts` the events since the last call. An event that is recorded during the call is
    /// drained by this call or the next.
    pub fn drain_into(&self, counts: &mut [u32]) -> Drained {
        self.counters().drain_into(counts)
    }

    #[inline(always)]
    fn counters(&self) -> Counters<'_> {
        Counters { counts: &self.counts, dropped: &self.dropped }
    }
}

/// A [`Recorder`] in the caller's memory, for a number of outcomes that is known only at run time.
///
/// ```
/// use lbsda_core::instrument::{Counter, Counters};
///
/// let (memory, dropped) = ([const { Counter::new() }; 64], Counter::new());
/// let counters = Counters { counts: &memory[..2], dropped: &dropped };
/// assert!(counters.record(1) && !counters.record(2));
/// assert_eq!(counters.drain_into(&mut [0; 2]).dropped, 1);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Counters<'a> {
    /// One for each outcome.
    pub counts: &'a [Counter],
    /// Counts the events whose counter is missing or saturated.
    pub dropped: &'a Counter,
}

impl Counters<'_> {
    /// [`Recorder::record`]. Returns false if the event was dropped.
    #[inline(always)]
    pub fn record(self, outcome: usize) -> bool {
        let is_counted = self.counts.get(outcome).is_some_and(Counter::increment);
        if !is_counted {
            core::hint::cold_path();
            self.dropped.increment();
        }
        is_counted
    }

    /// [`Recorder::drain_into`].
    #[inline(always)]
    pub fn drain_into(self, counts: &mut [u32]) -> Drained {
        let mut drained = Drained { events: 0, dropped: self.dropped.take().into() };
        let mut totals = counts.iter_mut();
        for recorded in self.counts.iter().map(Counter::take) {
            let added = totals.next().map_or(0, |total| {
                let added = recorded.min(u32::MAX - *total);
                *total += added;
                added
            });
            drained.events += u64::from(added);
            drained.dropped += u64::from(recorded - added);
        }
        drained
    }
}

impl<const OUTCOMES: usize> Default for Recorder<OUTCOMES> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saturated_counter_reports_dropped_events() {
        let counts = [Counter::new(), Counter::with_count(u32::MAX - 1)];
        let recorder = Recorder { counts, dropped: Counter::new() };
        [1, 1, 1, 0].into_iter().for_each(|outcome| recorder.record(outcome));
        let mut counts = [0, 5];
        let drained = recorder.drain_into(&mut counts);
        assert_eq!(counts, [1, u32::MAX]);
        assert_eq!(drained, Drained { events: u64::from(u32::MAX) - 4, dropped: 2 + 5 });
    }

    #[test]
    fn drains_each_event_once() {
        let recorder = Recorder::<3>::new();
        let mut counts = [0; 2];
        for round in 1..=4 {
            [0, 1, 1, 2, usize::MAX].into_iter().for_each(|outcome| recorder.record(outcome));
            assert_eq!(recorder.drain_into(&mut counts), Drained { events: 3, dropped: 2 });
            assert_eq!(counts, [round, 2 * round]);
        }
        assert_eq!(recorder.drain_into(&mut counts), Drained::default());
    }
}
