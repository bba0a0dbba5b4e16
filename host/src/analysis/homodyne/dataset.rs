//! Homodyne events as a data set of the analysis pipeline.

use lbsda_core::poisson::deviance;
use rand_core::Rng;
use rand_xorshift::XorShiftRng;

use super::bins::Bins;
use super::events::StoredEvents;
use super::histogram::Histogram;
use crate::analysis::pipeline::{Dataset, Description, Diagnosis};
use crate::analysis::state::AnalysisOptions;
use crate::analysis::state::model::Fitted;
use crate::error::{Result, bail, ensure, message};
use crate::linalg::folded::{count_resolved_eigenvalues, fold};
use crate::model::LinearMap;
use crate::model::experiment::MAX_LEVELS;
use crate::model::homodyne::{Event, HomodyneDetector, Marginals};
use crate::solver::{Estimate, Settings, Solution};
use crate::statistics::comparison::{Comparison, Sector};
use crate::statistics::goodness::GoodnessOfFit;
use crate::statistics::quantities::System;

/// Above this dimension, the fit of stored events starts from that of the bins. For squeezed light
/// with up to 40 photons, that saves nine tenths of the time.
const MAX_COLD_START_DIM: usize = 16;
/// A larger population of the highest Fock state suggests that the cutoff is too low.
const MAX_TOP_POPULATION: f64 = 0.02;
const CONVENTIONS: &str = "Fock basis, before the loss. The vacuum has variance 1/2, and \
     ⟨n|θ, x⟩ = exp(−inθ) ψₙ(x). Fidelity is squared.";

/// Statistics of the events, in constant memory.
pub struct EventAccumulator {
    detector: HomodyneDetector,
    /// Coarse bins, for the goodness of fit and the plots.
    histogram: Histogram,
    /// Finer bins, for the intervals.
    bins: Bins,
}

impl EventAccumulator {
    pub fn new(detector: HomodyneDetector) -> Result<Self> {
        let is_allowed = (1..=MAX_LEVELS).contains(&detector.dim);
        ensure!(is_allowed, "{OPT_MAX_PHOTONS} must be from 0 to {}", MAX_LEVELS - 1);
        Ok(Self { detector, histogram: Histogram::new(detector.dim), bins: Bins::new(detector, 1) })
    }

    pub fn add(&mut self, event: Event) -> Result<()> {
        let is_finite = event.phase.is_finite() && event.quadrature.is_finite();
        ensure!(
            is_finite,
            "event {} is not a pair of finite numbers",
            self.bins.event_count() + 1.0
        );
        self.histogram.add(event);
        self.bins.add(event);
        Ok(())
    }
}

/// The form of the events that is fitted.
pub enum FitInput<'a> {
    Events(&'a StoredEvents),
    Bins { bins: &'a Bins, start: Option<Estimate> },
}

pub struct HomodyneData<'a> {
    accumulator: &'a EventAccumulator,
    input: FitInput<'a>,
    /// A zero for each bin.
    background: Vec<f64>,
}

impl<'a> HomodyneData<'a> {
    pub fn new(accumulator: &'a EventAccumulator, input: FitInput<'a>) -> Result<Self> {
        ensure!(accumulator.bins.event_count() > 0.0, "there are no events");
        Ok(Self { accumulator, input, background: vec![0.0; accumulator.bins.counts().len()] })
    }

    fn predict_bins(&self, solution: &Solution) -> Fitted {
        let (bins, state) = (&self.accumulator.bins, solution.estimate.matrix());
        let brightness = bins.event_count();
        let expected =
            bins.forward(&fold(&state)).iter().map(|p| brightness * p.max(0.0)).collect();
        Fitted { state, brightness, expected }
    }
}

impl Dataset for HomodyneData<'_> {
    fn describe(&self, _: &AnalysisOptions) -> Description {
        let HomodyneDetector { dim, loss } = self.accumulator.detector;
        let loss_note = match loss.efficiency() {
            1.0 => "No loss was corrected: the state is that which the detector saw.".into(),
            efficiency => {
                message!("The state is that before the loss, for efficiency {efficiency}.")
            }
        };
        Description {
            system: System::Light,
            data: format!(
                "{} events, up to {} photons",
                self.accumulator.bins.event_count(),
                dim - 1
            ),
            notes: vec![loss_note],
            conventions: CONVENTIONS.into(),
            gap_per_count: 1e-7,
            default_resamples: matches!(self.input, FitInput::Events(_)).then_some(100),
        }
    }

    fn observations(&self) -> (&dyn LinearMap, &[f64], &[f64]) {
        (&self.accumulator.bins, self.accumulator.bins.counts(), &self.background)
    }

    fn fit(&self, settings: &Settings) -> Result<(Solution, Fitted)> {
        let starting_at = |start| Settings { start, ..settings.clone() };
        let solution = match &self.input {
            FitInput::Bins { bins, start } => bins.fit(&starting_at(start.clone()))?,
            FitInput::Events(events)
                if events.dim() > MAX_COLD_START_DIM && !settings.is_single_precision() =>
            {
                events.fit(&starting_at(Some(
                    self.accumulator.bins.fit(&settings.auxiliary())?.estimate,
                )))?
            }
            FitInput::Events(events) => events.fit(settings)?,
        };
        let fitted = self.predict_bins(&solution);
        Ok((solution, fitted))
    }

    fn diagnose(&self, _: &Solution, fitted: &Fitted, _: &AnalysisOptions) -> Diagnosis {
        let EventAccumulator { detector: HomodyneDetector { dim, loss }, ref histogram, .. } =
            *self.accumulator;
        let (state, event_count) = (&fitted.state, fitted.brightness);
        let sectors = histogram.compare(&Marginals::from_state(state, loss));
        let cells: Vec<_> = sectors.iter().flat_map(Sector::merge_sparse_bins).collect();
        // The fit used finer data than these cells, so it absorbs fewer than its degrees of freedom.
        let occupied_levels =
            state.diagonal().iter().filter(|level| level.re * event_count > 10.0).count();
        let absorbed = occupied_levels + sectors.len() - 1;

        let (phase_warning, rank) =
            (histogram.check_phases(), count_resolved_eigenvalues(state, event_count));
        let top_population = state[(dim - 1, dim - 1)].re;
        let cutoff_warning = (top_population > MAX_TOP_POPULATION).then(|| {
            message!(
                "{:.1}% of the state is at {} photons, the most allowed: raise {OPT_MAX_PHOTONS}",
                100.0 * top_population,
                dim - 1
            )
        });
        Diagnosis {
            goodness: GoodnessOfFit::from_bins(cells.iter().copied(), absorbed),
            advice: message!(
                "check that the vacuum has variance 1/2, the phases, {OPT_EFFICIENCY} and {OPT_MAX_PHOTONS}"
            ),
            redundancy: cells.len().saturating_sub(absorbed),
            parameter_count: rank * (2 * dim - rank),
            is_complete: phase_warning.is_none(),
            undetermined: Vec::new(),
            warnings: phase_warning.into_iter().chain(cutoff_warning).collect(),
            comparison: Comparison::Quadratures(sectors),
            brightness: None,
        }
    }

    fn resample(
        &self,
        source: Option<&Fitted>,
        rng: &mut XorShiftRng,
        settings: &Settings,
    ) -> Result<(Fitted, f64)> {
        let FitInput::Events(stored) = self.input else {
            bail!("binned events cannot be resampled")
        };
        let (detector, observed) = (self.accumulator.detector, stored.events());
        let marginals = source.map(|fitted| Marginals::from_state(&fitted.state, detector.loss));
        let (mut drawn, mut histogram) =
            (StoredEvents::new(detector), Histogram::new(detector.dim));
        for &Event { phase, .. } in observed {
            let event = match &marginals {
                Some(marginals) => Event { phase, quadrature: marginals.draw(phase, rng) },
                None => observed[rng.next_u64() as usize % observed.len()],
            };
            drawn.push(event);
            histogram.add(event);
        }
        let fitted = self.predict_bins(&drawn.fit(settings)?);
        let sectors = histogram.compare(&Marginals::from_state(&fitted.state, detector.loss));
        Ok((fitted, deviance(sectors.iter().flat_map(Sector::merge_sparse_bins))))
    }
}
