//! Seeded simulations: the files of `lbsda simulate`, and the problems of the benchmarks.

pub mod experiment;
pub mod imaging;
pub mod random;
pub mod rows;
pub mod states;

use std::str::FromStr;

use lbsda_core::quantum::Loss;
use lbsda_core::stream::default_rng;
use rand_core::Rng;

use self::experiment::{
    CountingConfig, SimulationConfig, add_white_noise, draw_homodyne_table, write_pauli_json,
};
use self::random::draw_ket;
use crate::error::{Context, Error, OptionId, Result, bail, ensure};
use crate::formats::marker::{mark_simulated_csv, mark_simulated_json};
use crate::formats::tomography::{Apparatus, ReadoutError};
use crate::formats::writer::{NamedColumns, format_csv};
use crate::model::experiment::{Crosstalk, Experiment, MAX_LEVELS, MAX_QUBITS};
use crate::model::target::Target;
use crate::table::limits;

const MAX_EVENTS: usize = 10_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Photon counts, a row for each setting.
    #[default]
    Csv,
    /// Shots in all Pauli bases.
    Pauli,
    /// Quadratures of one mode of light.
    Homodyne,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "csv" => Ok(Self::Csv),
            "pauli" => Ok(Self::Pauli),
            "homodyne" => Ok(Self::Homodyne),
            _ => bail!("expected csv, pauli or homodyne"),
        }
    }
}

/// The options of `lbsda simulate`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub format: Format,
    pub qubits: Option<usize>,
    pub counts: Option<f64>,
    pub noise: Option<f64>,
    pub readout_error: Option<ReadoutError>,
    pub minimal: bool,
    pub dark_rate: Option<f64>,
    pub drift: Option<f64>,
    pub efficiency: Option<Loss<f64>>,
    pub seed: u64,
}

pub enum SimulatedData {
    /// Photon counts, with a row for each setting.
    Counts(NamedColumns),
    /// Shots in all Pauli bases.
    Shots(Box<Experiment>),
    /// Homodyne events.
    Events(NamedColumns),
}

impl SimulatedData {
    /// The contents of a file, with the marker and without a final line break.
    pub fn to_text(&self) -> Result<String> {
        let (columns, decimals) = match self {
            Self::Shots(experiment) => {
                return Ok(mark_simulated_json(&write_pauli_json(experiment)?));
            }
            Self::Counts(columns) => (columns, None),
            Self::Events(columns) => (columns, Some(experiment::EVENT_DECIMALS)),
        };
        Ok(mark_simulated_csv(format_csv(columns, decimals)?.trim_end()))
    }
}

/// The data of `state`, which messages call `name`. Without a state, a pure one is drawn at random.
pub fn simulate(name: &str, state: Option<Target>, options: &Options) -> Result<SimulatedData> {
    options.check()?;
    let rng = &mut default_rng(options.seed);
    Ok(match options.format {
        Format::Homodyne => {
            options.simulate_light(name, &state.context("light cannot be random")?, rng)?
        }
        Format::Csv | Format::Pauli => {
            let random = || Target::Pure(draw_ket(1 << options.qubits.unwrap_or(2), true, rng));
            options.simulate_qubits(name, &state.unwrap_or_else(random), rng)?
        }
    })
}

impl Options {
    /// The state of this name, in this format.
    pub fn state(&self, name: &str) -> Result<Target> {
        self.check()?;
        match self.format {
            Format::Homodyne => Target::from_optical_name(name),
            _ => Target::from_qubit_name(name, self.qubits.unwrap_or(3), &Apparatus::default()),
        }
    }

    fn check(&self) -> Result<()> {
        let has_counting_option = self.minimal || self.dark_rate.is_some() || self.drift.is_some();
        let has_qubit_option =
            self.qubits.is_some() || self.noise.is_some() || self.readout_error.is_some();
        let is_light = self.format == Format::Homodyne;
        ensure!(
            !has_counting_option || self.format == Format::Csv,
            "{OPT_MINIMAL}, {OPT_DARK_RATE} and {OPT_DRIFT} need {OPT_FORMAT} csv"
        );
        ensure!(
            !has_qubit_option || !is_light,
            "{OPT_QUBITS}, {OPT_NOISE} and {OPT_READOUT_ERROR} are not for homodyne"
        );
        ensure!(
            self.efficiency.is_none() || is_light,
            "{OPT_EFFICIENCY} needs {OPT_FORMAT} homodyne"
        );
        limits::check_range(OptionId::Qubits, self.qubits, 1..=MAX_QUBITS)?;
        limits::check_range(OptionId::Counts, self.counts, 0.0..=1e12)?;
        limits::check_range(OptionId::DarkRate, self.dark_rate, 0.0..=1e12)?;
        limits::check_range(OptionId::Noise, self.noise, 0.0..=1.0)?;
        limits::check_range(OptionId::Drift, self.drift, 0.0..=1.0)
    }

    fn simulate_qubits(
        &self,
        name: &str,
        target: &Target,
        rng: &mut impl Rng,
    ) -> Result<SimulatedData> {
        let (dim, qubits) = (target.dim(), target.dim().ilog2() as usize);
        let expected_dim = 1 << self.qubits.unwrap_or(qubits.max(1));
        ensure!(
            dim == expected_dim,
            "{name} has dimension {dim}, but the qubits have dimension {expected_dim}"
        );
        let state = add_white_noise(&target.matrix(dim), self.noise.unwrap_or(0.0));
        let crosstalk =
            self.readout_error.as_ref().map_or(Crosstalk::None, |error| error.crosstalk(qubits));
        let config = SimulationConfig { qubits, counts: self.counts.unwrap_or(1000.0), crosstalk };
        if self.format == Format::Pauli {
            return Ok(SimulatedData::Shots(config.draw_shots(&state, rng)?.into()));
        }
        let (background, drift) = (self.dark_rate.unwrap_or(0.0), self.drift.unwrap_or(0.0));
        let counting = CountingConfig { is_minimal: self.minimal, background, drift };
        Ok(SimulatedData::Counts(config.draw_table(&state, counting, rng)?))
    }

    fn simulate_light(
        &self,
        name: &str,
        target: &Target,
        rng: &mut impl Rng,
    ) -> Result<SimulatedData> {
        let events = self.counts.map_or(50_000, |counts| counts as usize);
        limits::check_count(events, MAX_EVENTS, "events")?;
        let state = target.matrix(MAX_LEVELS);
        let trace = state.trace().re;
        ensure!(trace > 0.9999, LimitExceeded: "{name} reaches beyond the limit of {} photons", MAX_LEVELS - 1);
        let loss = self.efficiency.or(Loss::new(1.0)).expect("1 is an efficiency");
        Ok(SimulatedData::Events(draw_homodyne_table(&state.unscale(trace), loss, events, rng)))
    }
}
