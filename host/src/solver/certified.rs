//! The certified fit on the host, and the assessment of any estimate in f64.

use std::time::Instant;

use lbsda_core::fit::scratch_len;
use lbsda_core::traits::{Domain, Likelihood, Real, Table};
use lbsda_core::{Fit, Problem, Status};

use super::dispatch::Job;
use super::warm_start::{StructuredProblem, find_start};
use super::{Estimate, Prepared, Settings, Solution};
use crate::error::{Context, Result};

/// The maximum scratch length for Newton's method. Larger problems take only gradient steps.
const MAX_SCRATCH_LEN: usize = 1 << 25;

pub(super) struct CertifiedRun<'a, T> {
    pub prepared: &'a Prepared<T>,
    /// Enables a warm start. It is `None` in f32, where the host must match a board bit for bit.
    pub structured: Option<StructuredProblem<'a>>,
    pub settings: &'a Settings,
}

impl<T: Real> Job<T> for CertifiedRun<'_, T> {
    type Output = Result<Solution>;

    fn run<D: Domain<Real = T>>(self, domain: D, table: &impl Table<D>) -> Result<Solution> {
        let Prepared { counts, background, is_balanced, .. } = self.prepared;
        let new_problem = if *is_balanced { Problem::on } else { Problem::as_given_on };
        let problem = new_problem(domain, table, counts)?.with_background(background)?;
        run_fit(&problem, self.structured, self.settings)
    }
}

/// Takes the problem as `dyn`, so that the fit is compiled once per domain and not once per table.
pub(super) fn run_fit<D: Domain>(
    problem: &dyn Likelihood<D>,
    structured: Option<StructuredProblem>,
    settings: &Settings,
) -> Result<Solution> {
    let (domain, gap) = (problem.domain(), settings.stopping_gap());
    let start = settings.start.as_ref().map(|start| start.to_point(domain)).transpose()?;
    settings.run_repeated(&mut || {
        let (started, task) = (Instant::now(), settings.observer.task("steps", None));
        let search = |structured| find_start(problem, structured, start.as_ref(), gap, &task);
        let warm_start = structured.map(search).transpose()?.flatten();
        let (start, warm_steps) =
            warm_start.as_ref().map_or((start.as_ref(), 0), |(point, steps)| (Some(point), *steps));
        // Zeroed pages cost nothing until Newton's method touches them.
        let len = Some(scratch_len(problem)).filter(|&len| len <= MAX_SCRATCH_LEN);
        let mut scratch = vec![D::Real::ZERO; len.unwrap_or(0)];
        let mut fit = Fit::from_point(problem, &mut scratch, start)?;
        fit.set_gap(D::Real::of(gap));
        while fit.advance(1) == Status::Running {
            task.advance(1)?;
        }
        let solution = Solution::uncertified(Estimate::from_point(domain, &fit.point()));
        Ok(Solution {
            gap: fit.gap().to_f64(),
            status: Some(fit.status()),
            signal: fit.signal().to_f64(),
            iterations: warm_steps + fit.iterations(),
            seconds: started.elapsed().as_secs_f64(),
            ..solution
        })
    })
}

/// Runs [`assess`] on a prepared problem.
pub(super) struct Assessment<'a> {
    pub prepared: &'a Prepared<f64>,
    pub solution: Solution,
    pub settings: &'a Settings,
}

impl Job<f64> for Assessment<'_> {
    type Output = Result<Solution>;

    fn run<D: Domain<Real = f64>>(self, domain: D, table: &impl Table<D>) -> Result<Solution> {
        let problem = Problem::as_given_on(domain, table, &self.prepared.counts)?;
        assess(&problem.with_background(&self.prepared.background)?, self.solution, self.settings)
    }
}

/// Normalises the estimate, and computes its objective and, for a streaming method, its gap.
pub(super) fn assess<D: Domain<Real = f64>>(
    problem: &dyn Likelihood<D>,
    mut solution: Solution,
    settings: &Settings,
) -> Result<Solution> {
    let domain = problem.domain();
    let point = solution.estimate.to_point(domain).context("the estimate is not valid")?;
    let mut point = domain.normalized(point);
    solution.estimate = Estimate::from_point(domain, &point);
    if !problem.has_background() {
        solution.signal = problem.total();
    }
    lbsda_core::linalg::slices::scale(&mut point, solution.signal / problem.total());
    solution.objective = problem.loss(&point)?;
    if solution.status.is_none() {
        solution.gap = lbsda_core::fit::gap(problem, &point)?;
    }
    solution.update_status(settings);
    Ok(solution)
}
