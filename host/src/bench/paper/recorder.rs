//! Times one method, and evaluates its estimates with the clock paused.

use std::time::{Duration, Instant};

use lbsda_core::fit::DEFAULT_GAP;
use lbsda_core::traits::{Domain, Likelihood};
use serde::Serialize;

use super::Method;
use crate::error::{Result, ensure};
use crate::solver::{self, Settings};

/// The gap to which the optimum is known, in nats.
const REFERENCE_GAP: f64 = 1e-3;

/// The limits for one method. Either may be infinite.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub seconds: f64,
    pub passes: f64,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Checkpoint {
    pub seconds: f64,
    pub passes: f64,
    /// How far the log-likelihood is below the optimum, in nats.
    pub error: f64,
    /// The fidelity, or the reconstruction error.
    pub quality: f64,
}

#[derive(Debug, Serialize)]
pub struct Run {
    pub method: Method,
    /// Never empty.
    pub checkpoints: Vec<Checkpoint>,
}

impl Run {
    pub fn last(&self) -> &Checkpoint {
        self.checkpoints.last().expect("every run ends with a checkpoint")
    }
}

/// Compares estimates with the optimum and with the truth.
pub struct Evaluator<'a, D: Domain> {
    problem: &'a dyn Likelihood<D>,
    quality: &'a dyn Fn(&[f64]) -> f64,
    min_loss: f64,
    pub quality_of_optimum: f64,
}

impl<'a, D: Domain<Real = f64>> Evaluator<'a, D> {
    pub fn new(problem: &'a dyn Likelihood<D>, quality: &'a dyn Fn(&[f64]) -> f64) -> Result<Self> {
        let best = solver::fit(problem, &Settings { gap: REFERENCE_GAP, ..Settings::default() })?;
        ensure!(best.gap <= REFERENCE_GAP, "the optimum is {}", best.summary());
        let quality_of_optimum = quality(&best.estimate.to_point(problem.domain())?);
        Ok(Self { problem, quality, min_loss: best.objective, quality_of_optimum })
    }
}

/// The checkpoints of a method that is running.
pub struct Recorder<'a, D: Domain> {
    evaluator: &'a Evaluator<'a, D>,
    budget: Budget,
    /// Whether to continue at the optimum, because the method has its own rule for stopping.
    has_own_termination: bool,
    spent: Duration,
    resumed: Instant,
    next_checkpoint: f64,
    pub checkpoints: Vec<Checkpoint>,
}

impl<'a, D: Domain<Real = f64>> Recorder<'a, D> {
    pub fn start(
        evaluator: &'a Evaluator<'a, D>,
        budget: Budget,
        has_own_termination: bool,
    ) -> Self {
        Self {
            evaluator,
            budget,
            has_own_termination,
            spent: Duration::ZERO,
            resumed: Instant::now(),
            next_checkpoint: 0.0,
            checkpoints: Vec::new(),
        }
    }

    /// Records a checkpoint if one is due, and returns whether to continue.
    pub fn should_continue(
        &mut self,
        passes: f64,
        estimate: impl FnOnce() -> D::Point,
    ) -> Result<bool> {
        let seconds = (self.spent + self.resumed.elapsed()).as_secs_f64();
        let has_budget = seconds < self.budget.seconds && passes < self.budget.passes;
        if has_budget && passes < self.next_checkpoint {
            return Ok(true);
        }
        let before = self.checkpoints.last().map_or(0.0, |checkpoint| checkpoint.error);
        let error = self.record(passes, estimate)?;
        // The checkpoints determine the time to convergence, so they are dense near it.
        let is_converging = error < 10.0 * DEFAULT_GAP || error < before / 3.0;
        let next = passes * if is_converging { 1.05 } else { 1.3 };
        self.next_checkpoint = if passes < 1.0 { next.min(1.0) } else { next };
        Ok(has_budget && (self.has_own_termination || error > DEFAULT_GAP))
    }

    /// Adds a checkpoint, and returns its error.
    pub fn record(&mut self, passes: f64, estimate: impl FnOnce() -> D::Point) -> Result<f64> {
        self.spent += self.resumed.elapsed();
        let (Evaluator { problem, quality, min_loss, .. }, point) = (self.evaluator, estimate());
        let error = (problem.total() * (problem.loss(&point)? - min_loss)).max(0.0);
        let seconds = self.spent.as_secs_f64();
        self.checkpoints.push(Checkpoint { seconds, passes, error, quality: quality(&point) });
        self.resumed = Instant::now();
        Ok(error)
    }
}
