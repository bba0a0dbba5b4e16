//! The model that a board tracks, and the conversion of the board's updates to estimates.

use lbsda_protocol::{Tracked, Update};

use super::reading::{FidelityInterval, SourceReading, TrackerEstimate};
use super::settings::{MISSING_INPUTS, collect_inputs, group_settings};
use super::{ModelSource, Setting};
use crate::device::instrument::{Device, INPUT_COUNT, connect};
use crate::device::{Board, Calibration};
use crate::error::{Context, Message, Result, bail, ensure, message};
use crate::formats::tomography::Apparatus;
use crate::model::experiment::Experiment;
use crate::model::problem::Problem;
use crate::model::spectra::Response;
use crate::model::target::Target;

/// For a file without counts: the total events to simulate, and also its nominal events per second.
const DEFAULT_SIMULATED_EVENTS: f64 = 1e5;

/// While its setting is selected, outcome i has the count rate tr(AᵢX) + dark rateᵢ, where X is the
/// state times the brightness.
pub struct TrackingModel {
    /// The operators Aᵢ, with efficiency and duty cycle as factors.
    pub(super) problem: Problem,
    pub(super) dark_rates: Vec<f64>,
    /// Each outcome's integration time relative to the longest. It is 1 if the table has an `inputs`
    /// column, since the board then times each setting. Otherwise the apparatus must keep the
    /// file's ratios.
    pub(super) duty_cycles: Vec<f64>,
    pub(super) settings: Vec<Setting>,
    inputs: Option<Vec<u8>>,
    /// Each outcome's counts per second. QEMU's detector draws events in proportion to them.
    pub(super) simulated_rates: Vec<f64>,
    pub(super) simulated_events: u64,
    pub(super) source: ModelSource,
}

impl TrackingModel {
    pub fn new(source: ModelSource) -> Result<Self> {
        match source {
            ModelSource::Settings(experiment) => Self::from_experiment(experiment),
            ModelSource::Response(response) => Self::from_response(response),
        }
    }

    fn from_experiment(experiment: Box<Experiment>) -> Result<Self> {
        let calibration = Calibration::from_experiment(&experiment)?;
        let (inputs, seconds) = (collect_inputs(&experiment).ok(), &calibration.seconds);
        let max_seconds = seconds.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let duty_cycle = |&time: &f64| if inputs.is_some() { 1.0 } else { time / max_seconds };
        let duty_cycles: Vec<_> = seconds.iter().map(duty_cycle).collect();
        let indices = 0..seconds.len();

        let problem = calibration
            .scale_operators(|index| duty_cycles[index] * calibration.efficiency(index))?;
        let dark_rates: Vec<_> = indices
            .clone()
            .map(|index| duty_cycles[index] * calibration.dark_rate(index))
            .collect();
        let measured_rate = |index: usize| match seconds[index] {
            0.0 => 0.0,
            time => problem.counts[index] * duty_cycles[index] / time,
        };
        let (simulated_rates, event_count) = match problem.counts.iter().sum() {
            0.0 => {
                (compute_uniform_rates(&problem.traces(), &dark_rates), DEFAULT_SIMULATED_EVENTS)
            }
            total => (indices.map(measured_rate).collect(), total),
        };
        Ok(Self {
            problem,
            dark_rates,
            duty_cycles,
            settings: group_settings(&experiment),
            inputs,
            simulated_rates,
            simulated_events: event_count.round().max(1.0) as u64,
            source: ModelSource::Settings(experiment),
        })
    }

    fn from_response(response: Box<Response>) -> Result<Self> {
        let (dim, max_entry) = (response.names.len(), find_max_entry(&response));
        ensure!(max_entry > 0.0, "the response is all zero");
        let column_sums = sum_columns(&response.rows, dim);
        let uniform_mixture =
            |row: &[f64]| row.iter().zip(&column_sums).map(|(entry, sum)| entry / sum).sum();
        let traces: Vec<f64> = response.rows.chunks(dim).map(uniform_mixture).collect();
        let rows = response.rows.iter().map(|entry| entry / max_entry).collect();
        let dark_rates = vec![0.0; traces.len()];
        Ok(Self {
            problem: Problem::from_rows(dim, rows, Vec::new()),
            simulated_rates: compute_uniform_rates(&traces, &dark_rates),
            simulated_events: DEFAULT_SIMULATED_EVENTS as u64,
            dark_rates,
            duty_cycles: vec![1.0; traces.len()],
            settings: vec![Setting { name: "all".into(), outcomes: 0..traces.len() }],
            inputs: None,
            source: ModelSource::Response(response),
        })
    }

    pub fn outcome_count(&self) -> usize {
        self.duty_cycles.len()
    }

    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// Finds a setting by its name, or else by its 1-based number.
    pub fn find_setting(&self, name: &str) -> Result<&Setting> {
        let by_name = self.settings.iter().find(|setting| setting.name.eq_ignore_ascii_case(name));
        let by_number = || self.settings.get(name.parse::<usize>().ok()?.checked_sub(1)?);
        by_name.or_else(by_number).with_context(|| {
            let names: Vec<_> = self.settings.iter().map(|setting| setting.name.as_str()).collect();
            format!("unknown setting {name:?}: the settings are {}", names.join(", "))
        })
    }

    /// Each outcome's bit mask of Pico inputs. Channel i of a response is input i.
    pub(super) fn get_input_masks(&self) -> Result<Vec<u8>> {
        match (&self.inputs, &self.source) {
            (Some(inputs), _) => Ok(inputs.clone()),
            (None, ModelSource::Response(_)) => {
                let count = self.outcome_count();
                ensure!(
                    count <= INPUT_COUNT,
                    "the response has {count} channels, but a Pico has {INPUT_COUNT} inputs"
                );
                Ok((0..count).map(|input| 1 << input).collect())
            }
            (None, ModelSource::Settings(_)) => bail!("{MISSING_INPUTS}"),
        }
    }

    /// The only Pico if the table has an `inputs` column, and otherwise QEMU with simulated counts.
    ///
    /// Simulated counts are not saved unless QEMU is named. With a user's table they get a warning.
    pub fn find_default_device(
        &self,
        has_table: bool,
        has_output: bool,
    ) -> Result<(Device, Option<Message>)> {
        if self.inputs.is_some() {
            return Ok((connect::find_single_pico()?, None));
        }
        ensure!(
            !has_output,
            "{OPT_OUTPUT} would save simulated counts: set {OPT_DEVICE} to a board's port, or to qemu"
        );
        let warning = message!(
            "no {OPT_DEVICE}, and the table names no inputs: this is a simulation under QEMU"
        );
        Ok((Device::Qemu(Board::default()), has_table.then_some(warning)))
    }

    /// Parses a state name such as `phi+`, for this model's number of qubits.
    pub fn parse_target(&self, name: &str, apparatus: &Apparatus) -> Result<Target> {
        Target::from_qubit_name(name, self.problem.dim.ilog2() as usize, apparatus)
    }

    /// Converts the board's update to an estimate, or returns the reason why there is none.
    pub(super) fn convert_update(
        &self,
        tracked: &Tracked,
        point: Option<Vec<f32>>,
        target: Option<&Target>,
    ) -> Result<TrackerEstimate, String> {
        let update = tracked.update.clone().ok_or("no events were counted")?;
        let Update { fitted, fidelity } =
            update.map_err(|refusal| refusal.reason().escape_debug().to_string())?;
        let point: Vec<f64> = point.into_iter().flatten().map(f64::from).collect();
        let source = match &self.source {
            ModelSource::Settings(experiment) => {
                SourceReading::from_state(&point, &experiment.dims, target)
            }
            ModelSource::Response(response) => {
                let total_signal = f64::from(fitted.signal) * tracked.micros as f64 / 1e6;
                let scale = total_signal / find_max_entry(response);
                let amplitudes = point.iter().map(|weight| (weight * scale, None)).collect();
                let column_sums = sum_columns(&response.rows, point.len());
                SourceReading::from_components(&response.names, &point, &column_sums, amplitudes)
            }
        };
        Ok(TrackerEstimate {
            status: fitted.status,
            gap: fitted.gap.into(),
            widening: fidelity.map(|fidelity| fidelity.widening.into()),
            fidelity: fidelity.map(|fidelity| FidelityInterval {
                value: fidelity.value.into(),
                bounds: [fidelity.low.into(), fidelity.high.into()],
            }),
            source,
        })
    }
}

/// The response is divided by its largest entry before it is sent, so that any units fit into f32.
fn find_max_entry(response: &Response) -> f64 {
    response.rows.iter().copied().fold(0.0, f64::max)
}

fn sum_columns(rows: &[f64], column_count: usize) -> Vec<f64> {
    (0..column_count).map(|column| rows[column..].iter().step_by(column_count).sum()).collect()
}

/// The rates of the maximally mixed state or of a uniform mixture, for a file without counts.
fn compute_uniform_rates(traces: &[f64], dark_rates: &[f64]) -> Vec<f64> {
    let scale = DEFAULT_SIMULATED_EVENTS / traces.iter().sum::<f64>();
    traces.iter().zip(dark_rates).map(|(trace, dark_rate)| trace * scale + dark_rate).collect()
}
