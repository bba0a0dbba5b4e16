//! The estimate and decision for one component, in the user's units.

use lbsda_core::poisson::Decision;
use serde::{Serialize, Serializer};

use super::model::Model;

#[derive(Clone, Debug, Serialize)]
pub struct ComponentResult {
    pub name: String,
    #[serde(serialize_with = "serialize_decision")]
    pub decision: Decision,
    pub detected: bool,
    pub amplitude: f64,
    /// `None` if the component is not measurable, or the sample is not counts.
    pub sigma: Option<f64>,
    /// In standard deviations; infinite if nothing else can explain some count, and NaN if the
    /// sample is not counts.
    pub significance: f64,
    /// For an amplitude that is estimated and not detected.
    pub upper_limit: Option<f64>,
    /// In the fitted channels.
    pub counts: f64,
    /// Per second of live time.
    pub rate: Option<f64>,
    pub rate_sigma: Option<f64>,
    pub measurable: bool,
    /// False if it is degenerate with other components.
    pub distinct: bool,
    /// The index of its group, if it is not distinct.
    pub group: Option<usize>,
    /// Whether the amplitude was given, not estimated.
    pub known: bool,
}

impl ComponentResult {
    /// A result without a decision. `amplitude` and `sigma` refer to the normalised column `k`.
    pub(super) fn new(
        model: &Model,
        k: usize,
        unit_counts: f64,
        amplitude: f64,
        sigma: Option<f64>,
    ) -> Self {
        let (column, divisor) = (&model.setup.columns[k], model.divisors[k]);
        let known = column.component.is_known();
        let measurable = known || unit_counts > 0.0;
        let sigma = sigma.filter(|_| measurable);
        let rate = |amplitude: f64| Some(amplitude * unit_counts / model.setup.sample.seconds()?);
        Self {
            name: column.name.clone(),
            decision: Decision::NotDetected,
            detected: false,
            amplitude: amplitude / divisor,
            sigma: sigma.map(|sigma| sigma / divisor),
            significance: 0.0,
            upper_limit: None,
            counts: amplitude * unit_counts,
            rate: rate(amplitude),
            rate_sigma: sigma.and_then(rate),
            measurable,
            distinct: true,
            group: None,
            known,
        }
    }
}

pub(super) fn serialize_decision<S: Serializer>(
    decision: &Decision,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(match decision {
        Decision::Detected => "detected",
        Decision::NotDetected => "not-detected",
        Decision::Undecided => "undecided",
    })
}
