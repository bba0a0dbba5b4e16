//! Serialises a [`TrackingModel`] to the table of numbers that a board loads.

use lbsda_protocol::{Form, Layout, SIMULATED_RATE, Set, Streaming, Tracking};

use super::{MonitorOptions, TrackingModel};
use crate::device::calibration::{flatten_operators, narrow_to_f32};
use crate::device::instrument::{Instrument, PulseOptions};
use crate::error::{Context, Result, ensure};
use crate::model::problem::Operators;
use crate::model::target::Target;

impl TrackingModel {
    /// Seconds of the file's time per second of the board's. This is 1 on hardware. QEMU generates
    /// events at the fixed [`SIMULATED_RATE`], whatever the file's count rate.
    pub(super) fn compute_time_scale(&self, instrument: &Instrument) -> f64 {
        let rate: f64 = self.simulated_rates.iter().sum();
        if instrument.limits().emulated { f64::from(SIMULATED_RATE) / rate } else { 1.0 }
    }

    /// Replaces the board's problem with this model. It does not start the counting.
    pub fn load_onto(&self, instrument: &mut Instrument, options: &MonitorOptions) -> Result<()> {
        let dim = self.problem.dim;
        if let Some(target_dim) = options.target.as_ref().map(Target::dim) {
            ensure!(
                target_dim == dim,
                "the target has dimension {target_dim}, but the settings have {dim}"
            );
        }
        let (limits, has_inputs) = (instrument.limits(), instrument.has_pulse_counter());
        let mut numbers = flatten_operators(&self.problem.operators)?;
        let time_scale = self.compute_time_scale(instrument);
        numbers.extend(self.dark_rates.iter().map(|rate| rate * time_scale));
        if has_inputs {
            numbers.extend(self.get_input_masks()?.into_iter().map(f64::from));
        } else {
            let max_setting_len = self.settings.iter().map(|setting| setting.outcomes.len()).max();
            let required =
                max_setting_len.filter(|_| !limits.emulated).unwrap_or(self.outcome_count());
            ensure!(
                required <= limits.detector_outcomes.into(),
                Device: "there are {required} outcomes, but the board's detector input distinguishes only {}",
                limits.detector_outcomes
            );
            let PulseOptions { gate, test_pulses, .. } = options.pulses;
            ensure!(!gate && !test_pulses, Device: "{OPT_GATE} and {OPT_TEST_PULSES} need a Pico");
        }
        let has_target = matches!(options.target, Some(Target::Pure(_)));
        ensure!(
            has_target || options.alarm_below.is_none(),
            "{OPT_ALARM_BELOW} needs a {OPT_TARGET} that is a ket"
        );
        if let Some(Target::Pure(ket)) = &options.target {
            numbers.extend(ket.iter().flat_map(|amplitude| [amplitude.re, amplitude.im]));
            numbers.push(options.alarm_below.unwrap_or(0.0));
        }
        let half_life = options.half_life;
        let layout = Layout {
            set: match self.problem.operators {
                Operators::Rows(_) => Set::Simplex,
                Operators::Kets(_) => Set::Hermitian(Form::Kets),
                _ => Set::Hermitian(Form::Matrices),
            },
            dim: dim.try_into().context("the dimension is too large for any board")?,
            outcomes: self.outcome_count().try_into()?,
            background: true,
            streaming: Streaming::Tracker(Tracking { half_life, has_inputs, has_target }),
        };
        instrument.load(layout, &narrow_to_f32(&numbers)?)
    }
}
