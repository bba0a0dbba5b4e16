//! Homodyne tomography: the fit of stored events, or of a stream in constant memory.

mod bins;
mod dataset;
mod events;
mod histogram;
mod table;

use self::bins::Bins;
use self::dataset::{EventAccumulator, FitInput, HomodyneData};
use self::events::{MAX_STORED_VALUES, StoredEvents};
pub use self::histogram::BIN_WIDTH;
pub use self::table::{Options, analyse_table};
use super::pipeline::run_pipeline;
use super::state::{Analysis, AnalysisOptions};
use crate::error::{Result, ensure};
use crate::model::homodyne::{Event, HomodyneDetector};
use crate::solver::Estimate;
use crate::table::limits::MAX_ROWS;

/// A stream's bins are this much finer than those of the intervals. Their estimate then differs
/// from that of the unbinned events by about a tenth of its error.
const STREAM_RESOLUTION: usize = 3;

/// Checks the number of events for [`analyse`]. [`Streaming`] has no limit.
fn check_event_count(count: usize, detector: HomodyneDetector) -> Result<()> {
    let limit = MAX_ROWS.min(MAX_STORED_VALUES / (detector.dim + 4));
    ensure!(count <= limit, LimitExceeded: "the limit is {limit} events; use {OPT_STREAM}");
    Ok(())
}

/// Fits the events without binning. `name` heads the summary.
pub fn analyse(
    name: &str,
    events: &[Event],
    detector: HomodyneDetector,
    options: &AnalysisOptions,
) -> Result<Analysis> {
    let mut accumulator = EventAccumulator::new(detector)?;
    check_event_count(events.len(), detector)?;
    let mut stored = StoredEvents::new(detector);
    for &event in events {
        accumulator.add(event)?;
        stored.push(event);
    }
    run_pipeline(name, &HomodyneData::new(&accumulator, FitInput::Events(&stored))?, options)
}

/// Bins any number of events in constant memory. Their order does not matter.
pub struct Streaming {
    accumulator: EventAccumulator,
    fine_bins: Bins,
    /// The warm start of the next fit.
    last_estimate: Option<Estimate>,
}

impl Streaming {
    pub fn new(detector: HomodyneDetector) -> Result<Self> {
        let accumulator = EventAccumulator::new(detector)?;
        Ok(Self {
            accumulator,
            fine_bins: Bins::new(detector, STREAM_RESOLUTION),
            last_estimate: None,
        })
    }

    pub fn push(&mut self, event: Event) -> Result<()> {
        self.accumulator.add(event).map(|()| self.fine_bins.add(event))
    }

    /// Fits all events so far. The result has no standard deviations, which need stored events.
    pub fn analyse(&mut self, name: &str, options: &AnalysisOptions) -> Result<Analysis> {
        let input = FitInput::Bins { bins: &self.fine_bins, start: self.last_estimate.take() };
        let analysis = run_pipeline(name, &HomodyneData::new(&self.accumulator, input)?, options)?;
        self.last_estimate = Some(analysis.solution.estimate.clone());
        Ok(analysis)
    }
}
