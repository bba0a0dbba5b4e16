//! The driver of both streaming estimators.

use std::time::Instant;

use lbsda_core::traits::{Domain, Real, Table};
use lbsda_core::{Error, LbSda, Problem, Stream};

use super::dispatch::Job;
use super::{Estimate, EventBatch, EventSource, Observer, Prepared, Solution};
use crate::error::{Result, bail, ensure, format_error};

/// One run of a streaming estimator over some events.
pub(super) struct StreamingRun<'a> {
    /// LB-SDA's events per step, or `None` for `Stream`.
    pub batch: Option<u32>,
    pub half_life: u32,
    pub saved: Option<&'a [u8]>,
    pub source: &'a EventSource<'a>,
    /// Counts that `Stream` takes after the events.
    pub counts: Option<&'a [f64]>,
    pub observer: &'a Observer,
}

impl<T: Real> Job<T> for StreamingRun<'_> {
    /// The saved estimator, and its estimate with the time spent on the events.
    type Output = Result<(Vec<u8>, Solution)>;

    fn run<D: Domain<Real = T>>(self, domain: D, table: &impl Table<D>) -> Self::Output {
        let unit_counts = vec![T::ONE; table.outcomes(domain)];
        let problem = Problem::as_given_on(domain, table, &unit_counts)?;
        let started = Instant::now();
        let to_solution = |point: &[T]| Solution {
            seconds: started.elapsed().as_secs_f64(),
            ..Solution::uncertified(Estimate::from_point(domain, point))
        };
        if let Some(batch) = self.batch {
            let mut estimator = LbSda::on(domain).with_batch(batch);
            self.saved.map(|saved| estimator.restore(saved)).transpose()?;
            self.source.for_each_batch(self.observer, &mut |batch| match batch {
                EventBatch::Single(events) => {
                    push_each(events, |outcome| estimator.push_outcome(&problem, outcome))
                }
                EventBatch::Pooled(_) => unreachable!("events are pooled only for Stream"),
            })?;
            let saved = estimator.save(&mut vec![0; estimator.saved_len()])?.to_vec();
            return Ok((saved, to_solution(&estimator.point())));
        }
        let mut stream = Stream::on(domain).with_half_life(self.half_life);
        self.saved.map(|saved| stream.restore(saved)).transpose()?;
        let mut push = |batch: EventBatch| match batch {
            EventBatch::Single(events) => {
                push_each(events, |outcome| stream.push_outcome(&problem, outcome))
            }
            EventBatch::Pooled(counts) => Ok(stream.push_counts(table, counts)?),
        };
        self.source.for_each_batch(self.observer, &mut push)?;
        self.counts.map(EventBatch::Pooled).map(push).transpose()?;
        // Saving before the flush makes the result independent of how the events are split into runs.
        let saved = stream.save(&mut vec![0; stream.saved_len()])?.to_vec();
        stream.flush();
        Ok((saved, to_solution(&stream.point())))
    }
}

#[inline(always)]
fn push_each(events: &[u32], mut push: impl FnMut(usize) -> Result<(), Error>) -> Result<()> {
    events
        .iter()
        .try_for_each(|&event| push(event as usize).map_err(|cause| event_error(event, cause)))
}

#[cold]
fn event_error(event: u32, cause: Error) -> crate::error::Error {
    format_error!("the event {event}: {cause}")
}

/// One update of a streaming estimator, for callers that get their events incrementally.
///
/// Between updates the estimator is kept in core's saved form, which has one type for all domains.
/// So a failed or cancelled update changes nothing.
pub struct Online<'a> {
    /// LB-SDA's events per step, or `None` for `Stream`.
    pub batch: Option<u32>,
    /// The half-life of `Stream` in events, or 0 for none.
    pub half_life: u32,
    /// `None` for a new estimator.
    pub saved: Option<&'a [u8]>,
    /// The outcome index of each event.
    pub events: &'a [i64],
    /// For `Stream`: a count for each outcome.
    pub counts: Option<&'a [f64]>,
    pub observer: &'a Observer,
}

impl Online<'_> {
    /// Returns the new saved form and the estimate. `table` must have kept all of its outcomes.
    pub fn on(self, table: &Prepared<f64>) -> Result<(Vec<u8>, Estimate)> {
        let Self { batch, half_life, saved, events, counts, observer } = self;
        let outcome_count = table.counts.len();
        if let Some(event) = events.iter().find(|event| !(0..outcome_count as i64).contains(event))
        {
            bail!("the event {event} is not an outcome from 0 to {}", outcome_count - 1);
        }
        let count_len = counts.map_or(outcome_count, <[f64]>::len);
        ensure!(count_len == outcome_count, "{count_len} counts for {outcome_count} outcomes");
        let events: Vec<u32> = events.iter().map(|&event| event as u32).collect();
        let source =
            &EventSource::from_list(&events, outcome_count, batch.is_none().then_some(half_life));
        let run = StreamingRun { batch, half_life, saved, source, counts, observer };
        table.dispatch_unrolled(run).map(|(saved, solution)| (saved, solution.estimate))
    }
}
