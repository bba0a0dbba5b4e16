//! The options of a [`Monitor`](super::Monitor).

use lbsda_protocol::HalfLife;

use crate::device::instrument::PulseOptions;
use crate::model::target::Target;

#[derive(Clone, Debug, Default)]
pub struct MonitorOptions {
    pub half_life: HalfLife,
    /// A ket gets an interval from the board. For a mixed state there is only the fidelity.
    pub target: Option<Target>,
    /// The alarm is raised while the fidelity's whole interval lies below this threshold.
    pub alarm_below: Option<f64>,
    /// The duration of the run: live time on a Pico, and otherwise by the host's clock.
    pub seconds: Option<f64>,
    /// Stop after this many events. Under QEMU without `seconds`, the default is the file's total
    /// count.
    pub events: Option<u64>,
    /// The seed of QEMU's simulated detector.
    pub seed: u64,
    pub pulses: PulseOptions,
}

/// Parses a number of events, or seconds as in `2s`.
pub fn parse_half_life(text: &str) -> Result<HalfLife, &'static str> {
    let parsed = match text.strip_suffix('s') {
        Some(time) => {
            parse_seconds(time).map(|seconds| HalfLife::Micros((seconds * 1e6).ceil() as u64))
        }
        None => text.parse().ok().map(HalfLife::Events),
    };
    parsed.ok_or("expected a whole number of events, or seconds as in 2s")
}

pub(super) fn parse_seconds(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|&seconds: &f64| seconds > 0.0 && seconds.is_finite())
}
