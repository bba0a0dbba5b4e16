//! The unmixing pipeline, from a [`Setup`] to an [`Unmixing`].

use std::ops::RangeInclusive;

use lbsda_core::poisson::{Criteria, Decision};
use rayon::prelude::*;

use super::component::ComponentResult;
use super::curves::Curves;
use super::fit_test::FitTest;
use super::gain::{GainEstimate, GainSearch, TRIALS_FACTOR};
use super::groups::{self, Group};
use super::model::{Analysis, Mixture, Model, SCALING_ERROR};
use super::setup::Setup;
use super::unfold::Unfolding;
use crate::error::{Message, OptionId, Result, message};
use crate::model::spectra::Prior;
use crate::solver::{self, Settings, Solution};
use crate::table::limits;

/// The confidence level of upper limits.
pub const CONFIDENCE: f32 = 0.95;
/// The one-sided normal quantile of [`CONFIDENCE`].
const LIMIT_SIGMAS: f64 = 1.645;
/// The default gap in nats, which leaves each fraction within √(2 × gap) = 0.014 standard errors.
const REFINEMENT_GAP: f64 = 1e-4;
/// With at least this many components, a problem in which over a third are grouped is ill-posed.
const MIN_ILL_POSED_COMPONENTS: usize = 8;
const MIN_COMPONENTS_PER_THREAD: usize = 8;

#[derive(Clone, Debug)]
pub struct Options {
    /// The numbers of the channels to fit.
    pub channels: Option<RangeInclusive<usize>>,
    /// The probability that an absent component is reported as detected.
    pub false_alarm: f64,
    /// Whether to fit the gain and the offset of the sample.
    pub fit_gain: bool,
    /// The initial amplitudes of an unfolding.
    pub prior: Option<Prior>,
    /// For the plain fit, which treats all components as exact. The default gap is 1e-4 nat.
    pub solver: Settings,
}

impl Default for Options {
    fn default() -> Self {
        let solver = Settings::default();
        Self { channels: None, false_alarm: 1e-3, fit_gain: false, prior: None, solver }
    }
}

pub struct Unmixing {
    /// The name of the sample.
    pub source: String,
    /// One for each column of the setup.
    pub components: Vec<ComponentResult>,
    pub groups: Vec<Group>,
    /// `None` if the sample is not counts.
    pub fit_test: Option<FitTest>,
    pub false_alarm: f64,
    /// The numbers of the first and the last fitted channel.
    pub channels: [usize; 2],
    pub bin_count: usize,
    pub total_counts: f64,
    pub live_time: Option<f64>,
    pub gain: Option<GainEstimate>,
    pub unfolding_steps: Option<usize>,
    /// Describes what was read.
    pub notes: Vec<Message>,
    /// The plain fit, with all warnings.
    pub solution: Solution,
    pub curves: Curves,
}

impl Unmixing {
    pub fn is_poor_fit(&self) -> bool {
        self.fit_test.is_some_and(|test| test.is_poor())
    }
}

/// Estimates the amplitude of each component, with its standard error and detection decision.
pub fn unmix(setup: &Setup, options: &Options) -> Result<Unmixing> {
    let (window, false_alarm) = (options.channels.as_ref(), options.false_alarm);
    limits::check_range(OptionId::FalseAlarm, Some(false_alarm), 1e-15..=0.25)?;
    setup.validate()?;
    let search = options.fit_gain.then(|| GainSearch::run(setup, window)).transpose()?;
    let mut warnings = Vec::from_iter(search.as_ref().and_then(GainSearch::warning));
    let plain = Model::new(setup, window, search.as_ref().map(|it| it.best_shift), &mut warnings)?;
    let mut solution = solve_plain_fit(&plain, &options.solver)?;
    let fractions = solution.estimate.vector();

    let with_gain = search.as_ref().map(|it| it.add_derivatives(&plain, fractions)).transpose()?;
    let model = with_gain.as_ref().unwrap_or(&plain);
    let mixture = model.build_mixture()?;
    let (is_counts, live_time) = (setup.sample.is_counts(), setup.sample.seconds());
    let mut fit_test = None;
    let analysis = model.analyse_fit(&mixture, fractions, |analysis| {
        fit_test = is_counts
            .then(|| FitTest::new(analysis, &model.counts, analysis.parameters(), &solution));
        fit_test.is_some_and(|test| test.is_poor())
    })?;
    let trials =
        if search.as_ref().is_some_and(|it| !it.is_determined) { TRIALS_FACTOR } else { 1.0 };
    let criteria = Criteria::new((false_alarm / trials) as f32, CONFIDENCE)?;
    let inflation = fit_test.map(|test| test.goodness.inflation());
    let mut components = evaluate_components(model, &mixture, &analysis, criteria, inflation);
    let mut groups = Vec::new();
    if let Some(test) = fit_test {
        groups = groups::find_groups(
            &analysis,
            criteria,
            test.goodness.inflation(),
            &mut components,
            live_time,
        );
        warnings.extend(test.warning(&match options.fit_gain {
            true => message!("a component may be missing"),
            false => message!(
                "a component may be missing, or the gain may have shifted (try {OPT_FIT_GAIN})"
            ),
        }));
    }
    warnings.extend(list_component_warnings(&components, &groups, options.prior.is_some()));

    let (mut curves, mut unfolding_steps) = (Curves::new(model, &analysis, &components)?, None);
    if let Some(prior) = &options.prior {
        let unfolding = Unfolding::run(&plain, prior, &analysis)?;
        unfolding.replace_estimates(&plain, &mut components, &mut solution)?;
        let mixture = plain.build_mixture()?;
        let analysis = mixture.analyse_at(&unfolding.amplitudes)?;
        // Early stopping may leave a pattern in the residuals, so the optimum's pattern test is kept.
        let goodness = FitTest::new(&analysis, &plain.counts, 0, &solution).goodness;
        fit_test = fit_test.map(|test| FitTest { goodness, ..test });
        unfolding_steps = Some(unfolding.step_count);
        curves = Curves::new(&plain, &analysis, &components)?;
    }
    solution.warnings = [setup.warnings.clone(), solution.warnings, warnings].concat();
    Ok(Unmixing {
        source: setup.sample.source.clone(),
        components,
        groups,
        fit_test,
        false_alarm,
        channels: model.channel_numbers(),
        bin_count: model.bins.len(),
        total_counts: model.total_counts(),
        live_time,
        gain: search.map(|search| search.get_estimate(&analysis)),
        unfolding_steps,
        notes: setup.notes.clone(),
        solution,
        curves,
    })
}

/// The returned gap refers to the user's columns, and so includes the error of normalising them.
fn solve_plain_fit(model: &Model, settings: &Settings) -> Result<Solution> {
    // The log-likelihoods of the estimate and of the optimum each change by at most N × the error.
    let scaling_gap = 2.0 * SCALING_ERROR * model.total_counts();
    let settings = settings.with_refinement_gap(REFINEMENT_GAP, model.total_counts());
    let gap = (settings.gap - scaling_gap).max(0.5 * settings.gap);
    let mut solution =
        solver::solve(&model.build_problem()?, &Settings { gap, ..settings.clone() })?;
    solution.gap += scaling_gap;
    solution.update_status(&settings);
    Ok(solution)
}

/// `inflation` is `None` if the sample is not counts, so that only the amplitudes are defined.
fn evaluate_components(
    model: &Model,
    mixture: &Mixture,
    analysis: &Analysis,
    criteria: Criteria<f64>,
    inflation: Option<f64>,
) -> Vec<ComponentResult> {
    let evaluate = |k: usize| {
        let (unit_counts, amplitude) = (mixture.unit_counts(k), analysis.amplitudes()[k]);
        let without_decision =
            |sigma| ComponentResult::new(model, k, unit_counts, amplitude, sigma);
        let Some(inflation) = inflation else {
            let (decision, significance) = (Decision::Undecided, f64::NAN);
            return ComponentResult { decision, significance, ..without_decision(None) };
        };
        let Some(mut result) = analysis.finding(k, criteria) else {
            return without_decision(Some(0.0));
        };
        // Core allows for a misfit of the shape. Excess scatter sets a lower bound on top of that.
        if inflation > 1.0 {
            let counting_sigma = analysis.total(&[k], criteria).counting_sigma;
            let min_sigma = inflation * counting_sigma.min(model.total_counts()) / unit_counts;
            result.sigma = result.sigma.max(min_sigma);
            result.upper_limit =
                result.upper_limit.map(|limit| limit.max(amplitude + LIMIT_SIGMAS * min_sigma));
        }
        ComponentResult {
            decision: result.decision,
            detected: result.decision == Decision::Detected,
            significance: result.significance,
            upper_limit: result.upper_limit.map(|limit| limit / model.divisors[k]),
            ..without_decision(Some(result.sigma))
        }
    };
    let indices = (0..model.setup.columns.len()).into_par_iter();
    indices.with_min_len(MIN_COMPONENTS_PER_THREAD).map(evaluate).collect()
}

fn list_component_warnings(
    components: &[ComponentResult],
    groups: &[Group],
    has_prior: bool,
) -> Vec<Message> {
    let unmeasurable = components.iter().filter(|it| !it.measurable);
    let mut warnings: Vec<_> = unmeasurable
        .map(|it| {
            message!("{} is not measurable: it adds no counts to the fitted channels", it.name)
        })
        .collect();
    let estimated_count = components.iter().filter(|it| it.measurable && !it.known).count();
    let grouped_count = components.iter().filter(|it| !it.distinct).count();
    if estimated_count < MIN_ILL_POSED_COMPONENTS || 3 * grouped_count <= estimated_count {
        warnings.extend(groups.iter().map(|group| {
            message!("{} cannot be told apart: only their total is determined", group.name())
        }));
    } else if !has_prior {
        warnings.push(message!(
            "the problem is ill-posed: {grouped_count} of {estimated_count} components cannot be \
             told apart, so the optimum is spiky and single amplitudes are not determined; \
             {OPT_PRIOR} flat (or a file) gives a smooth result that stops at the noise level"
        ));
    }
    warnings
}
