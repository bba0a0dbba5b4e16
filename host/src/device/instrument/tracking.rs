//! The requests to a board's tracker.

use std::ops::Range;

use lbsda_protocol::{Reply, Request, Tracked};

use super::{Instrument, check_stack, unexpected_reply_error};
use crate::error::Result;

impl Instrument {
    /// Restricts the measurement to these outcomes.
    pub fn select_outcomes(&mut self, outcomes: Range<usize>) -> Result<()> {
        let (first, len) = (outcomes.start.try_into()?, outcomes.len().try_into()?);
        self.send_command(Request::Select { first, len })
    }

    /// The tracker's latest update, and its state as a point of the loaded domain.
    pub fn read_update(&mut self) -> Result<(Tracked, Option<Vec<f32>>)> {
        let tracked = match self.call(&Request::Tracked)? {
            Reply::Tracked(tracked) => tracked,
            other => return Err(unexpected_reply_error(other)),
        };
        check_stack(tracked.spare_stack)?;
        let point = matches!(tracked.update, Some(Ok(_))).then(|| self.read_point()).transpose()?;
        Ok((tracked, point))
    }

    /// Stops the detector, and starts the fit of all counts at their full weight.
    pub fn start_final_fit(&mut self) -> Result<()> {
        self.send_command(Request::Finish)
    }

    /// Each outcome's counts, seconds and expected accidentals.
    pub fn read_totals(&mut self, outcome_count: usize) -> Result<Vec<[f64; 3]>> {
        let mut totals = Vec::new();
        while totals.len() < outcome_count {
            match self.call(&Request::Totals(totals.len().try_into()?))? {
                Reply::Totals(chunk) if !chunk.is_empty() => totals.extend(chunk),
                other => return Err(unexpected_reply_error(other)),
            }
        }
        Ok(totals)
    }
}
