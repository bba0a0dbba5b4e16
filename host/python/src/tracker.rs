//! Core's `Tracker` on the host, for any settings or response.

use host::device::Calibration;
use host::device::live::reading::{FidelityInterval, SourceReading, TrackerEstimate};
use host::error::{OptionId, Result, ensure};
use host::linalg::folded::states;
use host::linalg::{Dyn, States};
use host::model::experiment::{Experiment, Sampling};
use host::model::problem::Operators;
use host::model::spectra::Response;
use host::model::target::Target;
use host::solver::Observer;
use host::table::limits;
use lbsda_core::domain::SimplexOf;
use lbsda_core::measurement::{Exposure, Tally};
use lbsda_core::traits::{Domain, Table};
use lbsda_core::{Interval, Measurement, Status};
use serde_json::{Value, json};

/// A step costs d⁴ per outcome, which takes seconds for five qubits.
const MAX_DIM: usize = 16;
const MAX_OUTCOMES: usize = 1 << 14;

type Simplex = SimplexOf<f64, Dyn>;
type CoreTracker<D> = lbsda_core::Tracker<D, Operators, Vec<Tally<f64>>, Vec<f64>>;

pub struct TrackerOptions {
    /// A factor on each outcome's efficiency in the table.
    pub efficiencies: Option<Vec<f64>>,
    /// Added to each outcome's dark rate in the table.
    pub dark_rates: Option<Vec<f64>>,
    /// In seconds, or 0 for no decay.
    pub half_life: f64,
    pub gap: Option<f64>,
}

pub enum HostTracker {
    State {
        core: Box<CoreTracker<States>>,
        dims: Vec<usize>,
        target: Option<Target>,
    },
    /// `column_sums` are the counts per second of one unit of each component.
    Spectrum {
        core: Box<CoreTracker<Simplex>>,
        names: Vec<String>,
        column_sums: Vec<f64>,
    },
}

macro_rules! with_core {
    ($tracker:expr, $core:ident => $body:expr) => {
        match $tracker {
            HostTracker::State { core: $core, .. } => $body,
            HostTracker::Spectrum { core: $core, .. } => $body,
        }
    };
}

impl HostTracker {
    /// Uses the experiment's settings, efficiencies, crosstalk and dark rates, but not its counts.
    pub fn from_experiment(
        experiment: Experiment,
        target: Option<Target>,
        options: TrackerOptions,
    ) -> Result<Self> {
        let (dim, outcomes) = (experiment.dim(), &experiment.outcomes);
        limits::check_count(dim, MAX_DIM, "dimensions")?;
        limits::check_count(outcomes.len(), MAX_OUTCOMES, "outcomes")?;
        let target_dim = target.as_ref().map_or(dim, Target::dim);
        ensure!(
            target_dim == dim,
            "the target has dimension {target_dim}, but the state has {dim}"
        );
        let calibration = Calibration::from_experiment(&experiment)?;
        // The gain of a shot's outcome is the number of shots.
        let has_shots = experiment.sampling == Sampling::Shots;
        let get_gain = |index: usize| if has_shots { 1.0 } else { outcomes[index].gain };
        let operators = match calibration.scale_operators(get_gain)?.operators {
            Operators::Kets(kets) => {
                let entries = kets.chunks(dim).flat_map(|ket| {
                    ket.iter().flat_map(move |column| ket.iter().map(|row| row * column.conj()))
                });
                Operators::Matrices(entries.collect())
            }
            matrices => matrices,
        };
        let dark_rates = (0..outcomes.len()).map(|index| calibration.dark_rate(index)).collect();
        let core = create_core(states(dim), operators, dark_rates, options)?;
        Ok(Self::State { core, dims: experiment.dims, target })
    }

    pub fn from_response(response: Response, options: TrackerOptions) -> Result<Self> {
        let (dim, dark_rates) = (response.names.len(), vec![0.0; response.channels()]);
        limits::check_count(dim, MAX_DIM * MAX_DIM, "components")?;
        let mut column_sums = vec![0.0; dim];
        let efficiencies = options.efficiencies.iter().flatten().chain(std::iter::repeat(&1.0));
        for (row, &efficiency) in response.rows.chunks(dim).zip(efficiencies) {
            column_sums.iter_mut().zip(row).for_each(|(sum, entry)| *sum += efficiency * entry);
        }
        let operators = Operators::Rows(response.rows);
        let core = create_core(Simplex::new(Dyn(dim)), operators, dark_rates, options)?;
        Ok(Self::Spectrum { core, names: response.names, column_sums })
    }

    /// Adds a count for every outcome, or for one setting's outcomes from the index `first` on.
    pub fn add(
        &mut self,
        first: Option<usize>,
        counts: &[f64],
        exposure: Exposure<f64>,
    ) -> Result<()> {
        Ok(with_core!(self, core => match first {
            Some(first) => core.add_setting(first, counts, exposure),
            None => core.add(counts, exposure),
        })?)
    }

    pub fn clear(&mut self) {
        with_core!(self, core => core.clear())
    }

    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(with_core!(self, core => core.save(&mut vec![0; core.saved_len()])?.to_vec()))
    }

    pub fn restore(&mut self, saved: &[u8]) -> Result<()> {
        Ok(with_core!(self, core => core.restore(saved))?)
    }

    /// Fits the counts so far, starting from the last estimate. The keys are those of `lbsda monitor`.
    pub fn read(&mut self, observer: &Observer) -> Result<Value> {
        let task = observer.task("steps", None);
        while with_core!(self, core => core.advance(1))? == Status::Running {
            task.advance(1)?;
        }
        match self {
            Self::State { core, dims, target } => read_state(core, dims, target.as_ref()),
            Self::Spectrum { core, names, column_sums } => read_spectrum(core, names, column_sums),
        }
    }
}

fn create_core<D: Domain<Real = f64>>(
    domain: D,
    operators: Operators,
    mut dark_rates: Vec<f64>,
    options: TrackerOptions,
) -> Result<Box<CoreTracker<D>>>
where
    Operators: Table<D>,
{
    limits::check_range(OptionId::HalfLife, Some(options.half_life), 0.0..=1e12)?;
    let (outcome_count, mut scratch) = (dark_rates.len(), vec![0.0; domain.scratch_len()]);
    let efficiencies = options.efficiencies.unwrap_or_else(|| vec![1.0; outcome_count]);
    let extra_rates = options.dark_rates.unwrap_or_else(|| vec![0.0; outcome_count]);
    ensure!(
        efficiencies.len() == outcome_count && extra_rates.len() == outcome_count,
        "efficiencies and dark_rates must have one entry for each of the {outcome_count} outcomes"
    );
    dark_rates.iter_mut().zip(extra_rates).for_each(|(rate, extra)| *rate += extra);
    let measurement = Measurement::on(domain, operators, &mut scratch)?
        .with_efficiencies(efficiencies)?
        .with_dark_rates(dark_rates)?;
    let mut core = CoreTracker::in_memory(measurement, vec![Tally::EMPTY; outcome_count], scratch)?;
    options.gap.into_iter().for_each(|gap| core.set_gap(gap));
    Ok(core.with_half_life(options.half_life).into())
}

fn read_state(
    core: &mut CoreTracker<States>,
    dims: &[usize],
    target: Option<&Target>,
) -> Result<Value> {
    let (fitted, scratch) = core.fitted_with_scratch()?;
    let (gap, (status, estimate)) = (fitted.gap(), fitted.with_status());
    let source = SourceReading::from_state(estimate.point(), dims, target);
    let mut result = TrackerEstimate { status, gap, fidelity: None, widening: None, source };
    if let Some(Target::Pure(ket)) = target {
        let mut errors = estimate.errors(scratch)?;
        let Interval { value, low, high, .. } = errors.fidelity(ket.as_slice())?;
        result.fidelity = Some(FidelityInterval { value, bounds: [low, high] });
        result.widening = Some(errors.widening());
    }
    let mut object = json!({ "events": estimate.counts(), "brightness": estimate.brightness() });
    result.extend_json(&mut object, true);
    Ok(object)
}

fn read_spectrum(
    core: &mut CoreTracker<Simplex>,
    names: &[String],
    column_sums: &[f64],
) -> Result<Value> {
    let (fitted, scratch) = core.fitted_with_scratch()?;
    let (gap, (status, estimate)) = (fitted.gap(), fitted.with_status());
    let mut errors = estimate.errors(scratch)?;
    let get_amplitude =
        |index| errors.amplitude(index).map(|interval| (interval.value, Some(interval)));
    let amplitudes = (0..names.len()).map(get_amplitude).collect::<Result<_, _>>()?;
    let source = SourceReading::from_components(names, estimate.point(), column_sums, amplitudes);
    let (mut object, widening) = (json!({ "events": estimate.counts() }), Some(errors.widening()));
    TrackerEstimate { status, gap, fidelity: None, widening, source }
        .extend_json(&mut object, true);
    Ok(object)
}
