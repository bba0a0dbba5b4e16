//! The likelihood of an experiment's counts, with the brightness unknown.

use super::conditioning::Conditioning;
pub use super::conditioning::Fitted;
use crate::error::{Result, ensure};

use crate::model::LinearMap;
use crate::model::experiment::Experiment;
use crate::model::measurement::Measurement;
use crate::model::problem::{DomainKind, Operators, Problem};
use crate::solver::{self, Settings, Solution, fit_map};

/// Up to this dimension the fit takes Newton steps, which need each operator by itself.
const MAX_LISTED_DIM: usize = 8;
/// The maximum number of entries in a list of all operators: 256 MB.
const MAX_LISTED_ENTRIES: usize = 1 << 24;

/// The measurement with its operators whitened, so that they sum to the identity.
pub struct Model<'a> {
    experiment: &'a Experiment,
    measurement: Measurement,
    conditioning: Conditioning,
    background: Vec<f64>,
    /// All operators, where the fit is faster with them than with the product structure.
    listed: Option<Operators>,
}

impl<'a> Model<'a> {
    pub fn new(experiment: &'a Experiment) -> Result<Self> {
        let measurement = Measurement::new(experiment)?;
        let kets = experiment.has_only_kets().then(|| experiment.iterate_kets());
        let is_listed = (experiment.dim() <= MAX_LISTED_DIM || experiment.dims.len() == 1)
            && count_entries(experiment) <= MAX_LISTED_ENTRIES;
        let conditioning = Conditioning::new(&measurement, &experiment.dims, kets, is_listed)?;
        let whitener = &conditioning.whitener;
        for (outcome, &trace) in
            experiment.outcomes.iter().zip(&whitener.whiten_map(&measurement).traces())
        {
            ensure!(
                outcome.counts == 0.0 || trace > 1e-100 || outcome.background > 0.0,
                "outcome {} has {} counts, but its time or efficiency is zero: seconds × efficiency = {:e}",
                outcome.label,
                outcome.counts,
                outcome.seconds * outcome.gain
            );
        }
        let background = experiment.outcomes.iter().map(|outcome| outcome.background).collect();
        let mut model = Self { experiment, measurement, conditioning, background, listed: None };
        if is_listed {
            model.listed = model.list_operators().ok();
        }
        Ok(model)
    }

    pub fn measurement(&self) -> &Measurement {
        &self.measurement
    }

    /// The expected counts of each outcome that do not come from the state.
    pub fn background(&self) -> &[f64] {
        &self.background
    }

    /// The whitened problem, with an operator for each outcome in the order of the file.
    pub fn problem(&self, counts: &[f64]) -> Result<Problem> {
        Ok(Problem {
            domain: DomainKind::Hermitian,
            dim: self.measurement.dim(),
            operators: self.listed.clone().map_or_else(|| self.list_operators(), Ok)?,
            counts: counts.to_vec(),
            background: self.has_background().then(|| self.background.clone()),
        })
    }

    /// The fit and its physical state. The gap holds for that state and the experiment's own operators.
    pub fn fit(&self, counts: &[f64], settings: &Settings) -> Result<(Solution, Fitted)> {
        // Leave room for the terms that are added to the solver's gap.
        let reserve = 2.0 * self.conditioning.operator_error * counts.iter().sum::<f64>();
        let refinement_gap =
            settings.stopping_gap().min((settings.gap - reserve).max(0.25 * settings.gap));
        let mut solution = self.solve(
            counts,
            &Settings { refinement_gap: Some(refinement_gap), ..settings.clone() },
        )?;
        let fitted;
        (fitted, solution.gap) = self.restore(&solution, counts)?;
        solution.update_status(settings);
        Ok((solution, fitted))
    }

    /// The fit of the whitened problem.
    pub fn solve(&self, counts: &[f64], settings: &Settings) -> Result<Solution> {
        if self.listed.is_some() || settings.is_single_precision() {
            return solver::solve(&self.problem(counts)?, settings);
        }
        let background = if self.has_background() { &self.background[..] } else { &[] };
        let whitener = &self.conditioning.whitener;
        let Some(merged) = self.measurement.count_by_product(counts, background) else {
            return fit_map(&whitener.whiten_map(&self.measurement), counts, background, settings);
        };
        let map = whitener.whiten_map(merged.products);
        let solution = fit_map(&map, &merged.counts, &merged.background, settings)?;
        Ok(Solution { objective: solution.objective + merged.loss_offset, ..solution })
    }

    /// The physical state of a whitened solution, and the gap that holds for it.
    pub fn restore(&self, solution: &Solution, counts: &[f64]) -> Result<(Fitted, f64)> {
        let kets = self.experiment.iterate_kets();
        self.conditioning.restore(&self.measurement, kets, solution, [counts, &self.background])
    }

    fn has_background(&self) -> bool {
        self.background.iter().any(|&expected| expected > 0.0)
    }

    fn list_operators(&self) -> Result<Operators> {
        ensure!(
            count_entries(self.experiment) <= MAX_LISTED_ENTRIES,
            "there are too many operators to list them, as f32 and {OPT_DEVICE} need"
        );
        let whitener = &self.conditioning.whitener;
        if !self.experiment.has_only_kets() {
            return Ok(Operators::Matrices(whitener.whiten_map(&self.measurement).matrices()));
        }
        let mut kets = Vec::new();
        for mut ket in self.experiment.iterate_kets() {
            whitener.whiten_ket(ket.as_mut_slice());
            kets.extend(&ket);
        }
        Ok(Operators::Kets(kets))
    }
}

/// The number of entries in a list of all operators.
fn count_entries(experiment: &Experiment) -> usize {
    experiment.outcomes.len() * experiment.dim().pow(if experiment.has_only_kets() { 1 } else { 2 })
}
