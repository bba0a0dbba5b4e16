//! An analysis as JSON.

use serde_json::{Map, Value, json};

use crate::analysis::state::Analysis;
use crate::render::Summary;
use crate::solver::{Estimate, Solution};
use crate::statistics::quantities::StateMetrics;
use crate::statistics::uncertainty::Uncertainty;

impl Summary for Analysis {
    fn solution(&self) -> &Solution {
        &self.solution
    }

    fn json(&self) -> Value {
        let mut keys = self.metrics_json(&self.metrics);
        let mut add = |key: &str, value: Value| keys.insert(key.into(), value);
        add("intervals", self.uncertainty_json(|uncertainty| json!(uncertainty.limits)).into());
        add("unbiased", self.uncertainty_json(|uncertainty| json!(uncertainty.unbiased)).into());
        add("widening", self.goodness.inflation().into());
        add("expected_deviance", self.goodness.expected.into());
        add("p_value", self.goodness.p_value.into());
        add("redundancy", self.redundancy.into());
        add("undetermined", self.undetermined.clone().into());
        if let Some(errors) = &self.errors {
            add("errors", self.metrics_json(&errors.deviation).into());
            add("bias", self.metrics_json(&errors.bias).into());
            add("resamples", errors.resamples.into());
        }
        add("iterations", self.solution.iterations.into());
        add("counts", self.counts.into());
        self.brightness.and_then(|brightness| add("brightness", brightness.into()));
        add("file", self.name.clone().into());
        add("notes", json!(self.notes));
        add("conventions", self.conventions.clone().into());
        self.solution.to_json(keys.into())
    }
}

impl Analysis {
    /// The values of `metrics`, with null for those that are undetermined.
    fn metrics_json(&self, metrics: &StateMetrics) -> Map<String, Value> {
        let estimate = Estimate::Hermitian(metrics.state.clone()).to_json();
        let mut keys = Map::from_iter([("estimate".into(), estimate)]);
        for (quantity, uncertainty) in metrics.quantities.iter().zip(&self.uncertainties) {
            let values = quantity.values.iter().zip(uncertainty);
            let values = values
                .map(|(value, uncertainty)| json!((!uncertainty.is_undetermined).then_some(value)));
            keys.insert(quantity.kind.key().into(), quantity.kind.combine_json(values.collect()));
        }
        keys.insert("deviance".into(), metrics.deviance.into());
        keys
    }

    /// One `part` of the uncertainties, for the quantities that have it.
    fn uncertainty_json(&self, part: impl Fn(&Uncertainty) -> Value) -> Map<String, Value> {
        let quantities = self.metrics.quantities.iter().zip(&self.uncertainties);
        let to_shaped_state = quantities.map(|(item, uncertainty)| {
            (
                item.kind.key().to_owned(),
                item.kind.combine_json(uncertainty.iter().map(&part).collect()),
            )
        });
        to_shaped_state.filter(|(_, value)| !value.is_null()).collect()
    }
}
