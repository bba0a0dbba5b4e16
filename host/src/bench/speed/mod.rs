//! Timings of each kind and size of problem on the host.

mod problem_file;
mod untuned;
mod workloads;

use std::time::Instant;

pub use self::problem_file::format_problem;
pub use self::untuned::Generated;
pub use self::workloads::{Task, Workload, workloads};
use crate::analysis::state::model::Model;
use crate::error::{Context, Result};
use crate::formats::marker::mark_simulated_json;
use crate::formats::problem::ProblemFile;
use crate::simulate::experiment::write_pauli_json;
use crate::solver::{
    self, Events, Method, OutcomeSelection, Precision, Prepared, Settings, Solution,
};

#[derive(Debug, serde::Serialize)]
pub struct SpeedResult {
    pub name: String,
    pub dim: usize,
    /// The outcomes with counts.
    pub rows: usize,
    /// Per `unit`.
    pub seconds: f64,
    pub unit: &'static str,
    /// The iterations of a fit, or the steps, events or bytes of one run.
    pub count: u64,
    /// The status of a fit.
    pub status: Option<&'static str>,
    /// The gap of a fit, in nats.
    pub gap: Option<f64>,
}

/// A generated problem, ready to be timed.
pub struct SpeedCase {
    generated: Generated,
    /// `None` for Pauli bases, whose operators are not listed.
    prepared: Option<Prepared<f64>>,
    seed: u64,
    repeat_seconds: f64,
}

impl SpeedCase {
    pub fn new(workload: &Workload, seed: u64) -> Result<Self> {
        let generated = workload.generate(seed)?;
        let prepared = match &generated {
            Generated::Listed(problem) => Some(Prepared::new(problem, OutcomeSelection::Observed)?),
            Generated::Bases(_) => None,
        };
        Ok(Self { generated, prepared, seed, repeat_seconds: workload.repeat_seconds })
    }

    /// The JSON that `lbsda solve` reads, or for Pauli bases `lbsda tomo`.
    pub fn file(&self) -> Result<String> {
        match &self.generated {
            Generated::Listed(problem) => Ok(mark_simulated_json(&format_problem(problem)?)),
            // Unmarked, because other solvers read every key of this object as a basis.
            Generated::Bases(experiment) => write_pauli_json(experiment),
        }
    }

    pub fn measure(&self, name: String, task: Task) -> Result<SpeedResult> {
        let (mut status, mut gap) = (None, None);
        let (unit, (seconds, count)) = match task {
            Task::Fit(precision) => {
                let fit = self.time_fit(precision)?;
                (status, gap) = (Some(fit.status_name()), Some(fit.gap));
                ("fit", (fit.seconds, fit.iterations.into()))
            }
            Task::LbSda(batch, precision) => {
                let method = |events| Method::LbSda { batch, events };
                ("step", self.time_stream(method, batch, precision)?)
            }
            Task::Stream(precision) => {
                let method = |events| Method::Stream { half_life: 0, events };
                ("event", self.time_stream(method, 1, precision)?)
            }
            Task::Read => ("file", self.time_reading()?),
        };
        let (dim, counts) = match &self.generated {
            Generated::Listed(problem) => (problem.dim, problem.counts.clone()),
            Generated::Bases(experiment) => (experiment.dim(), experiment.counts()),
        };
        let rows = counts.iter().filter(|&&count| count > 0.0).count();
        Ok(SpeedResult { name, dim, rows, seconds, unit, count, status, gap })
    }

    fn time_fit(&self, precision: Precision) -> Result<Solution> {
        let time = |solve: &dyn Fn() -> Result<Solution>| {
            self.run_fastest(solve()?, solve, |fit| fit.seconds)
        };
        let Generated::Bases(experiment) = &self.generated else {
            return time(&|| self.solve(Method::Certified, precision));
        };
        let (model, counts) = (Model::new(experiment)?, experiment.counts());
        time(&|| model.solve(&counts, &Settings { precision, ..Settings::default() }))
    }

    fn solve(&self, method: Method, precision: Precision) -> Result<Solution> {
        let settings = Settings { method, precision, ..Settings::default() };
        solver::solve_prepared(
            self.prepared.as_ref().context("Pauli bases are only fitted")?,
            &settings,
        )
    }

    /// The seconds per `batch` events, and how many batches a run had.
    fn time_stream(
        &self,
        method: impl Fn(Events) -> Method,
        batch: u32,
        precision: Precision,
    ) -> Result<(f64, u64)> {
        // Runs grow until the start, where steps are unusual, is a small part of them.
        let (mut steps, shortest) = (16, self.repeat_seconds / 5.0);
        loop {
            let events = Events::Drawn { count: steps * u64::from(batch), seed: self.seed };
            let run = || Ok(self.solve(method(events.clone()), precision)?.seconds);
            let seconds = run()?;
            if seconds >= shortest {
                return Ok((
                    self.run_fastest(seconds, run, |&seconds| seconds)? / steps as f64,
                    steps,
                ));
            }
            steps *= (1.3 * shortest / seconds).clamp(2.0, 100.0) as u64;
        }
    }

    /// The seconds to parse, check and merge the problem's file, and its bytes.
    fn time_reading(&self) -> Result<(f64, u64)> {
        let text = self.file()?;
        let read = || {
            let started = Instant::now();
            Prepared::new(
                &ProblemFile::parse("problem", &text)?.problem,
                OutcomeSelection::Observed,
            )?;
            Ok(started.elapsed().as_secs_f64())
        };
        Ok((self.run_fastest(read()?, read, |&seconds| seconds)?, text.len() as u64))
    }

    /// Repeats a run if it is short. Returns the fastest, since noise only adds time.
    fn run_fastest<R>(
        &self,
        first: R,
        run: impl Fn() -> Result<R>,
        seconds: fn(&R) -> f64,
    ) -> Result<R> {
        let (started, remaining, mut best) =
            (Instant::now(), self.repeat_seconds - seconds(&first), first);
        while started.elapsed().as_secs_f64() < remaining {
            best = std::cmp::min_by(best, run()?, |a, b| seconds(a).total_cmp(&seconds(b)));
        }
        Ok(best)
    }
}
