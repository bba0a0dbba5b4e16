//! The initial amplitudes of an unfolding.

use crate::error::{Context, Result, ensure};
use crate::table::quote_text;

#[derive(Clone, Debug)]
pub enum Prior {
    /// The same amplitude for all components.
    Flat,
    /// A label and an amplitude for each unknown component. They are matched by label if any label
    /// is a component's name, and otherwise by index.
    Amplitudes(Vec<(String, f64)>),
}

impl Prior {
    /// Returns the amplitudes in the order of the component `names`.
    pub(crate) fn get_amplitudes(&self, names: &[&str]) -> Result<Vec<f64>> {
        let Self::Amplitudes(entries) = self else { return Ok(vec![1.0; names.len()]) };
        let (actual, expected) = (entries.len(), names.len());
        ensure!(actual == expected, "the prior has {actual} values for {expected} components");
        ensure!(
            entries.iter().all(|(_, value)| (0.0..f64::INFINITY).contains(value)),
            "the prior has a value that is negative or not finite"
        );
        let find_entry =
            |name: &str| entries.iter().find(|(label, _)| label.eq_ignore_ascii_case(name));
        if !names.iter().any(|name| find_entry(name).is_some()) {
            return Ok(entries.iter().map(|&(_, value)| value).collect());
        }
        let amplitude = |name: &&str| {
            let entry =
                entries.iter().find(|(label, _)| label == name).or_else(|| find_entry(name));
            entry
                .map(|&(_, value)| value)
                .with_context(|| format!("the prior has no value labelled {}", quote_text(name)))
        };
        names.iter().map(amplitude).collect()
    }
}
