//! The solver's settings.

use std::fmt::Debug;
use std::sync::Arc;

use lbsda_core::fit::DEFAULT_GAP;

use super::{Estimate, Observer, Prepared, Solution};
use crate::error::Result;

/// A solver outside this process, such as a board.
pub trait DeviceSolver: Debug + Send + Sync {
    /// Runs the method of `settings`. The caller computes the objective.
    fn solve(&self, prepared: &Prepared<f32>, settings: &Settings) -> Result<Solution>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    #[default]
    F64,
    F32,
}

/// Where the events of a streaming method come from.
#[derive(Clone, Debug)]
pub enum Events {
    /// `count` events, drawn in proportion to the counts.
    Drawn { count: u64, seed: u64 },
    /// These outcomes, in order.
    Listed(Vec<u32>),
}

#[derive(Clone, Debug, Default)]
pub enum Method {
    #[default]
    Certified,
    LbSda {
        batch: u32,
        events: Events,
    },
    /// `half_life` is in events, and 0 for a source that does not drift.
    Stream {
        half_life: u32,
        events: Events,
    },
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub method: Method,
    /// The gap that counts as certified, in nats.
    pub gap: f64,
    /// A smaller gap at which the fit stops if rounding allows, so that the printed digits are stable.
    pub refinement_gap: Option<f64>,
    /// A board always computes in f32.
    pub precision: Precision,
    pub device: Option<Arc<dyn DeviceSolver>>,
    /// A warm start for the certified fit on the host.
    pub start: Option<Estimate>,
    /// The number of runs, for the median time.
    pub repeat: u32,
    pub observer: Observer,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::Certified,
            gap: DEFAULT_GAP,
            refinement_gap: None,
            precision: Precision::F64,
            device: None,
            start: None,
            repeat: 1,
            observer: Observer::default(),
        }
    }
}

impl Settings {
    /// Sets the gap that the user requested. With `None`, each analysis
    /// [refines](Self::with_refinement_gap) as far as its printed digits need.
    pub fn with_gap(self, requested: Option<f64>) -> Self {
        Self { gap: requested.unwrap_or(DEFAULT_GAP), refinement_gap: requested, ..self }
    }

    /// The default settings with this observer, for an auxiliary fit.
    pub fn auxiliary(&self) -> Self {
        Self { observer: self.observer.clone(), ..Self::default() }
    }

    /// Whether the arithmetic is f32.
    pub fn is_single_precision(&self) -> bool {
        self.device.is_some() || self.precision == Precision::F32
    }

    /// Sets `refinement_gap` to `gap`, or to the rounding floor for this total of `counts`. It has no
    /// effect if the user requested a gap.
    pub fn with_refinement_gap(&self, gap: f64, counts: f64) -> Self {
        let rounding_floor = counts * if self.is_single_precision() { 2e-6 } else { 1e-13 };
        let refinement_gap =
            self.refinement_gap.or((self.gap == DEFAULT_GAP).then_some(gap.max(rounding_floor)));
        Self { refinement_gap, ..self.clone() }
    }

    /// Calls `solve` `repeat` times, and returns the last solution with the median time.
    pub(crate) fn run_repeated(
        &self,
        solve: &mut dyn FnMut() -> Result<Solution>,
    ) -> Result<Solution> {
        let mut solution = solve()?;
        let mut times = vec![solution.seconds];
        for _ in 1..self.repeat {
            solution = solve()?;
            times.push(solution.seconds);
        }
        times.sort_by(f64::total_cmp);
        Ok(Solution { seconds: times[times.len() / 2], ..solution })
    }

    /// The gap at which the certified fit stops, in nats.
    pub fn stopping_gap(&self) -> f64 {
        self.refinement_gap.map_or(self.gap, |gap| gap.min(self.gap))
    }
}
