//! Groups the outcomes of a table into settings, which are measured one at a time.

use std::ops::Range;

use crate::error::{Result, ensure};
use crate::model::experiment::Experiment;

pub(super) const MISSING_INPUTS: &str =
    "a Pico needs a column `inputs` in the table, with each outcome's inputs, such as 0+4";

/// Each outcome's bit mask of Pico inputs.
pub(super) fn collect_inputs(experiment: &Experiment) -> Result<Vec<u8>> {
    let inputs: Vec<_> = experiment.outcomes.iter().map(|outcome| outcome.inputs).collect();
    ensure!(!inputs.contains(&0), "{MISSING_INPUTS}");
    Ok(inputs)
}

/// One position of the analysers: outcomes that are counted together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// The label of its first outcome.
    pub name: String,
    pub outcomes: Range<usize>,
}

/// The settings in table order. A new one begins at a row whose inputs the current one already
/// uses. A table without `inputs` has one setting.
pub(super) fn group_settings(experiment: &Experiment) -> Vec<Setting> {
    let mut settings: Vec<Setting> = Vec::new();
    let mut in_use = [false; 256];
    for (index, outcome) in experiment.outcomes.iter().enumerate() {
        match settings.last_mut() {
            Some(setting) if !in_use[usize::from(outcome.inputs)] => setting.outcomes.end += 1,
            _ => {
                settings.push(Setting { name: outcome.label.clone(), outcomes: index..index + 1 });
                in_use.fill(false);
            }
        }
        in_use[usize::from(outcome.inputs)] = outcome.inputs != 0;
    }
    settings
}
