//! A tracker's estimate and a monitor's update, as JSON and as a line of text.

use std::fmt;

use lbsda_core::{Interval, Status};
use serde_json::{Value, json};

use crate::linalg::folded::unfold;
use crate::model::target::Target;
use crate::solver::{self, status_name};
use crate::statistics::quantities::{StateMetrics, System};

#[derive(Clone, Debug)]
pub struct Reading {
    /// A Pico's live time, or else the host's time since the start.
    pub seconds: f64,
    /// The events that the estimate includes.
    pub events: u64,
    /// Events per second since the last reading.
    pub rate: f64,
    pub dropped: u64,
    /// A Pico's pulses per second on each input.
    pub singles: Option<[f64; 8]>,
    pub is_counting: bool,
    /// The setting that is being counted, if there are several.
    pub setting: Option<String>,
    /// Whether the alarm is raised, or `None` if no threshold is set.
    pub alarm: Option<bool>,
    /// Whether the limit on time or on events is reached.
    pub is_limit_reached: bool,
    pub is_final: bool,
    /// The estimate, or why there is none.
    pub estimate: Result<TrackerEstimate, String>,
}

/// The estimate of a tracker, on a board or on the host.
#[derive(Clone, Debug)]
pub struct TrackerEstimate {
    pub status: Status,
    pub gap: f64,
    /// Present if the target is a ket.
    pub fidelity: Option<FidelityInterval>,
    /// The factor by which a poor fit inflates the intervals, if there are any.
    pub widening: Option<f64>,
    pub source: SourceReading,
}

#[derive(Clone, Copy, Debug)]
pub struct FidelityInterval {
    pub value: f64,
    pub bounds: [f64; 2],
}

#[derive(Clone, Debug)]
pub enum SourceReading {
    State(StateMetrics),
    Spectrum(Vec<Component>),
}

#[derive(Clone, Debug)]
pub struct Component {
    pub name: String,
    /// The factor on its column of the response.
    pub amplitude: f64,
    /// The amplitude's standard error and interval. A board does not send them.
    pub interval: Option<Interval<f64>>,
    /// Its fraction of the counts.
    pub fraction: f64,
}

impl SourceReading {
    /// `point` is a folded density matrix of parties with the dimensions `dims`.
    pub fn from_state(point: &[f64], dims: &[usize], target: Option<&Target>) -> Self {
        let system = System::Parties(dims.into());
        Self::State(StateMetrics::from_matrix(unfold(point), 0.0, &system, target))
    }

    /// `point` is on the simplex, and `column_sums` are those of the response.
    pub fn from_components(
        names: &[String],
        point: &[f64],
        column_sums: &[f64],
        amplitudes: Vec<(f64, Option<Interval<f64>>)>,
    ) -> Self {
        let total: f64 = point.iter().zip(column_sums).map(|(weight, sum)| weight * sum).sum();
        let components =
            amplitudes.into_iter().enumerate().map(|(index, (amplitude, interval))| {
                let fraction = point[index] * column_sums[index] / total;
                Component { name: names[index].clone(), amplitude, interval, fraction }
            });
        Self::Spectrum(components.collect())
    }
}

impl Component {
    fn to_json(&self) -> Value {
        let mut object = json!({ "name": self.name, "amplitude": self.amplitude });
        if let Some(Interval { sigma, low, high, .. }) = self.interval {
            (object["sigma"], object["interval"]) = (sigma.into(), json!([low, high]));
        }
        object
    }
}

impl TrackerEstimate {
    /// Adds the estimate's keys to a JSON object.
    pub fn extend_json(&self, object: &mut Value, with_gap: bool) {
        object["status"] = status_name(self.status).into();
        if with_gap {
            object["gap"] = self.gap.into();
        }
        match &self.source {
            SourceReading::State(StateMetrics { state, quantities, .. }) => {
                object["estimate"] = solver::Estimate::Hermitian(state.clone()).to_json();
                quantities
                    .iter()
                    .for_each(|quantity| object[quantity.kind.key()] = quantity.json());
            }
            SourceReading::Spectrum(components) => {
                object["estimate"] =
                    components.iter().map(|component| component.fraction).collect();
                object["components"] = components.iter().map(Component::to_json).collect();
            }
        }
        if let Some(FidelityInterval { value, bounds }) = self.fidelity {
            object["fidelity"] = value.into();
            object["intervals"] = json!({ "fidelity": bounds });
        }
        if let Some(widening) = self.widening {
            object["widening"] = widening.into();
        }
    }
}

impl Reading {
    pub fn is_certified(&self) -> bool {
        self.estimate.as_ref().is_ok_and(|estimate| estimate.status == Status::Certified)
    }

    pub fn to_json(&self) -> Value {
        let Self { seconds, events, rate, dropped, .. } = self;
        let mut object =
            json!({ "seconds": seconds, "events": events, "rate": rate, "dropped": dropped });
        object["counting"] = self.is_counting.into();
        let optional = [
            ("singles_rates", json!(self.singles)),
            ("setting", json!(self.setting)),
            ("alarm", json!(self.alarm)),
            ("waiting", json!(self.estimate.as_ref().err())),
        ];
        for (key, value) in optional.into_iter().filter(|(_, value)| !value.is_null()) {
            object[key] = value;
        }
        if let Ok(estimate) = &self.estimate {
            estimate.extend_json(&mut object, self.is_final);
        }
        object
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { seconds, events, rate, dropped, .. } = self;
        match &self.estimate {
            Ok(TrackerEstimate { status, gap, .. }) if self.is_final => {
                let status = status_name(*status);
                writeln!(
                    f,
                    "final fit of {events} events: {status}, within {gap:.3} nats of the optimum"
                )?;
            }
            _ => write!(
                f,
                "{seconds:7.1} s {events:>11} events {rate:>9.0} /s {dropped:>6} dropped"
            )?,
        }
        if let Some(name) = &self.setting {
            write!(f, "  in {}", name.escape_debug())?;
        } else if !self.is_counting && !self.is_limit_reached {
            f.write_str("  paused")?;
        }
        match &self.estimate {
            Ok(estimate) => write!(f, "{estimate}")?,
            Err(reason) => write!(f, "  waiting: {reason}")?,
        }
        if let Some(singles) = self.singles.filter(|_| !self.is_final) {
            f.write_str("  singles/s")?;
            let input_count =
                singles.iter().rposition(|&rate| rate > 0.0).map_or(1, |last| last + 1);
            singles[..input_count].iter().try_for_each(|rate| write!(f, " {rate:.0}"))?;
        }
        if self.alarm == Some(true) {
            f.write_str("  ALARM")?;
        }
        Ok(())
    }
}

impl fmt::Display for TrackerEstimate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let write_values = |f: &mut fmt::Formatter, name: &str, values: &[f64]| {
            write!(f, "  {name}")?;
            values.iter().try_for_each(|value| write!(f, " {value:.4}"))
        };
        if let Some(FidelityInterval { value, bounds: [low, high] }) = self.fidelity {
            write!(f, "  fidelity {value:.4} [{low:.4}, {high:.4}]")?;
            if let Some(widening) = self.widening.filter(|&widening| widening > 1.0) {
                write!(f, " (poor fit: widened {widening:.1} times)")?;
            }
        }
        match &self.source {
            SourceReading::State(StateMetrics { state, quantities, .. }) => {
                let is_shown = |key| match key {
                    "fidelity" => self.fidelity.is_none(),
                    _ => ["purity", "bloch", "concurrence"].contains(&key),
                };
                for quantity in quantities.iter().filter(|quantity| is_shown(quantity.kind.key())) {
                    write_values(f, quantity.kind.key(), &quantity.values)?;
                }
                write_values(f, "diagonal", state.diagonal().map(|entry| entry.re).as_slice())?;
            }
            SourceReading::Spectrum(components) => {
                for Component { name, fraction, .. } in components {
                    write!(f, "  {} {:.1}%", name.escape_debug(), 100.0 * fraction)?;
                }
            }
        }
        match self.status {
            Status::Certified => Ok(()),
            status => write!(f, "  {}", status_name(status)),
        }
    }
}
