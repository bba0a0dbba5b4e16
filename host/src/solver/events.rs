//! The events of a streaming run, in batches.

use lbsda_core::stream::{Sampler, Slot, default_rng};
use lbsda_core::traits::Real;

use super::{Events, Method, Observer};
use crate::error::Result;

/// Events per batch. Drawing them together overlaps their cache misses, and a progress report
/// costs as much as ten of the fastest events.
const BATCH_LEN: usize = 256;
/// The maximum number of adjacent pairs that the correlation test compares. Comparing all pairs
/// would add a tenth to the stream's time.
const MAX_PAIRS: usize = 1 << 13;
/// 2⁶⁴ divided by the golden ratio. Its multiples are evenly spread and aperiodic.
const GOLDEN_RATIO_STEP: u64 = 0x9e37_79b9_7f4a_7c15;

/// The number of events of each outcome.
pub fn histogram(events: &[u32], outcome_count: usize) -> Vec<f64> {
    let mut counts = vec![0.0; outcome_count];
    events.iter().for_each(|&outcome| counts[outcome as usize] += 1.0);
    counts
}

/// Consecutive events.
pub enum EventBatch<'a> {
    /// The outcome index of each event, to be pushed one by one.
    Single(&'a [u32]),
    /// A count for each outcome, to be pushed at once. Only `Stream` gets these.
    Pooled(&'a [f64]),
}

/// The events of a streaming method.
pub enum EventSource<'a> {
    Drawn { sampler: Sampler<'a>, count: u64, seed: u64 },
    Listed(&'a [u32]),
    Pooled { events: &'a [u32], pool_len: usize, outcome_count: usize },
}

impl<'a> EventSource<'a> {
    /// Returns `None` for the certified fit. `slots` is storage for the sampler.
    pub fn new<T: Real>(
        method: &'a Method,
        counts: &[T],
        slots: &'a mut Vec<Slot>,
    ) -> Result<Option<Self>> {
        let (events, half_life) = match method {
            Method::Certified => return Ok(None),
            Method::LbSda { events, .. } => (events, None),
            Method::Stream { events, half_life } => (events, Some(*half_life)),
        };
        Ok(Some(match *events {
            Events::Listed(ref events) => Self::from_list(events, counts.len(), half_life),
            Events::Drawn { count, seed } => {
                slots.resize(counts.len(), Slot::default());
                Self::Drawn { sampler: Sampler::new(counts, slots)?, count, seed }
            }
        }))
    }

    /// `half_life` is that of a `Stream`, which gets serially correlated events pooled.
    ///
    /// Events that were recorded one setting at a time are not independent draws, and a stream that
    /// steps on each would track the current setting.
    pub(super) fn from_list(
        events: &'a [u32],
        outcome_count: usize,
        half_life: Option<u32>,
    ) -> Self {
        let pool_len = match half_life.filter(|_| is_serially_correlated(events, outcome_count)) {
            None => return Self::Listed(events),
            Some(0) => events.len(),
            // The order of a drifting source matters, so a pool is shorter than the half-life.
            Some(half_life) => half_life.div_ceil(2) as usize,
        };
        Self::Pooled { events, pool_len, outcome_count }
    }

    /// Passes all events to `push`, from the first.
    pub fn for_each_batch(
        &self,
        observer: &Observer,
        push: &mut dyn FnMut(EventBatch) -> Result<()>,
    ) -> Result<()> {
        let total = match *self {
            Self::Drawn { count, .. } => count,
            Self::Listed(events) | Self::Pooled { events, .. } => events.len() as u64,
        };
        let task = observer.task("events", Some(total));
        let mut push = |batch: EventBatch, len: usize| {
            push(batch)?;
            Ok(task.advance(len as u64)?)
        };
        match *self {
            Self::Listed(events) => events
                .chunks(BATCH_LEN)
                .try_for_each(|batch| push(EventBatch::Single(batch), batch.len())),
            Self::Pooled { events, pool_len, outcome_count } => {
                events.chunks(pool_len).try_for_each(|pool| {
                    push(EventBatch::Pooled(&histogram(pool, outcome_count)), pool.len())
                })
            }
            Self::Drawn { ref sampler, seed, .. } => {
                let (mut rng, mut buffer) = (default_rng(seed), [0; BATCH_LEN]);
                (0..total).step_by(BATCH_LEN).try_for_each(|first| {
                    let batch = &mut buffer[..(total - first).min(BATCH_LEN as u64) as usize];
                    batch.fill_with(|| sampler.draw(&mut rng) as u32);
                    push(EventBatch::Single(batch), batch.len())
                })
            }
        }
    }
}

/// True if adjacent events are equal much more often than independent draws would be.
fn is_serially_correlated(events: &[u32], outcome_count: usize) -> bool {
    let pair_count = events.len().saturating_sub(1);
    let sample_index = |k: usize| {
        (u128::from(GOLDEN_RATIO_STEP.wrapping_mul(k as u64)) * pair_count as u128) >> 64
    };
    let (mut counts, mut repeats) = (vec![0.0; outcome_count], 0.0);
    for k in 0..pair_count.min(MAX_PAIRS) {
        let index = if pair_count > MAX_PAIRS { sample_index(k) as usize } else { k };
        let Some(count) = counts.get_mut(events[index] as usize) else { return false };
        *count += 1.0;
        repeats += f64::from(events[index] == events[index + 1]);
    }
    let sample_len = pair_count.min(MAX_PAIRS) as f64;
    // Among independent draws, adjacent events are equal as often as any other two.
    let expected: f64 = counts.iter().map(|count| count * (count - 1.0) / sample_len).sum();
    let deviation = (expected * (1.0 - expected / sample_len)).sqrt().max(1.0);
    let is_large = repeats > expected * 1.5 || repeats > (expected + sample_len) / 2.0;
    is_large && repeats > expected + 6.0 * deviation
}
