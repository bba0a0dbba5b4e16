//! The analysis that states, processes and homodyne events share: the fit, its diagnosis, the
//! confidence intervals and the bootstrap.

use lbsda_core::fit::DEFAULT_GAP;
use rand_xorshift::XorShiftRng;

use super::state::model::Fitted;
use super::state::{Analysis, AnalysisOptions};
use crate::error::{Message, OptionId, Result};
use crate::model::LinearMap;
use crate::model::process::TracePreservingMap;
use crate::solver::{Estimate, Settings, Solution};
use crate::statistics::bootstrap::{BootstrapErrors, run_bootstrap};
use crate::statistics::comparison::Comparison;
use crate::statistics::goodness::GoodnessOfFit;
use crate::statistics::intervals::{IntervalEstimator, IntervalInput};
use crate::statistics::quantities::{StateMetrics, System};
use crate::statistics::uncertainty::IntervalRequest;
use crate::table::limits;

/// The gap of a resample relative to that of the estimate, which needs more digits.
const RESAMPLE_GAP_FACTOR: f64 = 100.0;

/// The steps of the analysis that depend on the kind of data.
pub(super) trait Dataset: Sync {
    fn describe(&self, options: &AnalysisOptions) -> Description;
    /// The data as counts, for the intervals: their map, the counts and the background.
    fn observations(&self) -> (&dyn LinearMap, &[f64], &[f64]);
    fn fit(&self, settings: &Settings) -> Result<(Solution, Fitted)>;
    fn diagnose(
        &self,
        solution: &Solution,
        fitted: &Fitted,
        options: &AnalysisOptions,
    ) -> Diagnosis;
    /// Draws a data set from `source`, or from the observed data if that is `None`. Returns its fit
    /// and the deviance.
    fn resample(
        &self,
        source: Option<&Fitted>,
        rng: &mut XorShiftRng,
        settings: &Settings,
    ) -> Result<(Fitted, f64)>;
}

/// The properties of a data set that are known before the fit.
pub(super) struct Description {
    pub system: System,
    /// What was measured, in a few words.
    pub data: String,
    pub notes: Vec<Message>,
    pub conventions: String,
    /// The gap per count below which the printed digits no longer change.
    pub gap_per_count: f64,
    /// `None` if the data cannot be resampled.
    pub default_resamples: Option<usize>,
}

/// How well the data determine the fit, and how well they agree with it.
pub(super) struct Diagnosis {
    pub goodness: GoodnessOfFit,
    /// What to check after a poor fit.
    pub advice: Message,
    pub redundancy: usize,
    /// The degrees of freedom of the fit, at its rank.
    pub parameter_count: usize,
    pub is_complete: bool,
    pub undetermined: Vec<String>,
    pub warnings: Vec<Message>,
    pub comparison: Comparison,
    pub brightness: Option<f64>,
}

/// Analyses a data set. `name` heads the summary.
pub(super) fn run_pipeline(
    name: &str,
    dataset: &dyn Dataset,
    options: &AnalysisOptions,
) -> Result<Analysis> {
    let Description { system, data, notes, conventions, gap_per_count, default_resamples } =
        dataset.describe(options);
    let (map, counts, background) = dataset.observations();
    let total: f64 = counts.iter().sum();
    let settings = options.settings.with_refinement_gap(total * gap_per_count, total);
    let (mut solution, fitted) = dataset.fit(&settings)?;

    let diagnosis = dataset.diagnose(&solution, &fitted, options);
    let goodness = diagnosis.goodness.with_gap(&solution);
    solution.warnings.extend(diagnosis.warnings);
    solution.warnings.extend(goodness.warning(&diagnosis.advice));

    let target = options.target.as_ref().map(|(_, target)| target);
    let measure = |state, deviance| StateMetrics::from_matrix(state, deviance, &system, target);
    let metrics = measure(fitted.state.clone(), goodness.deviance);
    solution.estimate = Estimate::Hermitian(metrics.state.clone());

    let input = IntervalInput {
        map,
        counts,
        background,
        fitted: &fitted.state.scale(fitted.brightness),
        expected: &fitted.expected,
        is_complete: diagnosis.is_complete,
        parameter_count: diagnosis.parameter_count,
        inflation: goodness.inflation(),
    };
    let restricted = TracePreservingMap(map);
    let estimator = match system {
        System::Channel { preserves_trace: true, .. } => {
            IntervalEstimator::on_subspace(input, &restricted)
        }
        _ => IntervalEstimator::new(input),
    };
    let AnalysisOptions { all_intervals, seed, .. } = *options;
    let request =
        IntervalRequest { metrics: &metrics, system: &system, target, all_intervals, seed };
    let uncertainties = request.compute_intervals(&estimator);

    // Resamples are always fitted on the host, in f64.
    let bootstrap = |(requested, default): (Option<usize>, usize)| -> Result<BootstrapErrors> {
        limits::check_range(OptionId::Resamples, requested, 2..=1_000_000)?;
        let resamples = requested.unwrap_or(default);
        let task = options.settings.observer.task("resamples", Some(resamples as u64));
        let gap = DEFAULT_GAP.min(total * gap_per_count * RESAMPLE_GAP_FACTOR);
        let settings = Settings { gap, observer: task.inner(), ..Settings::default() };
        // A rejected model does not predict the scatter of the data.
        let source = (!goodness.is_poor()).then_some(&fitted);
        run_bootstrap(&metrics, resamples, seed, &|rng| {
            let (refitted, deviance) = dataset.resample(source, rng, &settings)?;
            task.advance(1)?;
            Ok(measure(refitted.state, deviance))
        })
    };
    let errors = options.errors.zip(default_resamples).map(bootstrap).transpose()?;

    Ok(Analysis {
        name: name.to_owned(),
        system,
        data,
        counts: total,
        brightness: diagnosis.brightness,
        target: options.target.as_ref().map(|(name, _)| name.clone()),
        metrics,
        uncertainties,
        errors,
        goodness,
        redundancy: diagnosis.redundancy,
        undetermined: diagnosis.undetermined,
        comparison: diagnosis.comparison,
        notes,
        conventions,
        solution,
    })
}
