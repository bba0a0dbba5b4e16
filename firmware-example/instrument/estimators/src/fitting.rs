//! The certified fit, one step at a time.

use lbsda_core::traits::{Domain, Table};
use lbsda_core::{Error, Fit, Problem, Status};
use lbsda_protocol::Fitted;

use crate::{Task, count_instructions};

pub struct FitTask<'a> {
    pub counts: &'a [f32],
    pub background: &'a [f32],
    pub is_balanced: bool,
    pub scratch: &'a mut [f32],
    pub gap: f32,
    /// Receives the estimate. If `is_warm_start`, it holds the start.
    pub point: &'a mut [f32],
    pub is_warm_start: bool,
    /// Runs between steps. Returning false cancels the fit.
    pub on_step: &'a mut dyn FnMut() -> bool,
}

impl Task for FitTask<'_> {
    type Output = Fitted;

    /// Never inlined, or the caller's stack frame would hold one solver for each kind of domain.
    #[inline(never)]
    fn run<D: Domain<Real = f32>>(self, domain: D, table: impl Table<D>) -> Result<Fitted, Error> {
        let mut instructions = 0;
        let build_problem = if self.is_balanced { Problem::on } else { Problem::as_given_on };
        let problem = &count_instructions(&mut instructions, || {
            build_problem(domain, &table, self.counts)?.with_background(self.background)
        })?;
        let mut start = domain.zeros();
        start.copy_from_slice(self.point);
        let start = self.is_warm_start.then_some(&start);
        // Built in place and never moved: a second copy would not fit on the micro:bit's stack.
        let mut slot = Err(Error::NoCounts);
        count_instructions(&mut instructions, || {
            slot = Fit::from_point(problem, self.scratch, start)
        });
        let fit = slot.as_mut().map_err(|error| *error)?;
        fit.set_gap(self.gap);
        while count_instructions(&mut instructions, || fit.advance(1)) == Status::Running
            && (self.on_step)()
        {}
        let gap = count_instructions(&mut instructions, || {
            self.point.copy_from_slice(&fit.point());
            fit.gap()
        });
        Ok(Fitted {
            status: fit.status(),
            gap,
            signal: fit.signal(),
            iterations: fit.iterations(),
            instructions,
        })
    }
}
