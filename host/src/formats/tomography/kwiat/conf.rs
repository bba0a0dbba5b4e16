//! The settings of a Quantum-Tomography file.

use std::collections::BTreeMap;

use crate::error::{Context, Message, Result, bail, message};
use crate::formats::tomography::{Apparatus, Array};
use crate::model::experiment::Crosstalk;
use crate::table::{format_list, quote_text};

/// Settings of that tool's optimiser and output, which do not affect the likelihood.
/// `intensity` corrects for drift regardless of `DoDriftCorrection`, as in that tool.
const IGNORED_SETTINGS: &str = "bellstate beta dodrift dodriftcorrection doerrorestimation ftol \
    getbellsettings gtol maxfev method minimizerkwargs nmeasurementsperqubit qubitdimension rhostart \
    startingmatrix statedimension usederivative xtol";

/// Assignments that have not been used yet.
#[derive(Clone, Debug, Default)]
pub struct Conf(BTreeMap<String, Array>);

impl From<Vec<(String, Array)>> for Conf {
    fn from(assignments: Vec<(String, Array)>) -> Self {
        Self(assignments.into_iter().collect())
    }
}

impl Conf {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the settings of `defaults` that are missing.
    pub fn with_defaults(self, defaults: Option<Self>) -> Self {
        let mut defaults = defaults.unwrap_or_default();
        defaults.0.extend(self.0);
        defaults
    }

    /// Removes the setting, which is named as the tool spells it, and converts it.
    pub fn take<T>(
        &mut self,
        name: &str,
        convert: impl FnOnce(Array) -> Result<T>,
    ) -> Result<Option<T>> {
        let value = self.0.remove(&name.replace('_', "").to_lowercase());
        let is_set = |value: &Array| match value {
            Array::Text(text) => text != "None",
            other => !other.items().is_empty(),
        };
        value.filter(is_set).map(convert).transpose().with_context(|| name.to_owned())
    }

    pub fn take_integer(&mut self, name: &str) -> Result<Option<usize>> {
        self.take(name, |value| value.integer())
    }

    /// Whether accidentals belong in the model. As in the tool, a window alone does not enable
    /// them: its exports hold a placeholder of 1 ns.
    pub fn take_accidentals_flag(&mut self, apparatus: &Apparatus) -> Result<bool> {
        let is_enabled = self.take("DoAccidentalCorrection", |value| match &value {
            Array::Text(text) => match text.to_lowercase().as_str() {
                "yes" | "y" | "true" | "t" => Ok(true),
                "no" | "n" | "false" | "f" => Ok(false),
                _ => bail!("expected 'yes' or 'no'"),
            },
            number => Ok(number.non_negative()? != 0.0),
        })?;
        Ok(is_enabled.unwrap_or(false) || apparatus.window.is_some())
    }

    /// Returns `count` values. The tool writes a bare 0 or −1 for "not set", and its
    /// files carry lists of equal values of any length.
    pub fn take_list(&mut self, name: &str, count: usize, noun: &str) -> Result<Option<Vec<f64>>> {
        let broadcast = |value: Array| {
            if value.complex().is_ok_and(|scalar| scalar.re <= 0.0) {
                return Ok(None);
            }
            let values = value.flatten()?;
            match values[..] {
                [first, ..] if values.iter().all(|&other| other == first) => {
                    Ok(Some(vec![first; count]))
                }
                _ if values.len() == count => Ok(Some(values)),
                _ => bail!("there are {} values for {count} {noun}", values.len()),
            }
        };
        Ok(self.take(name, broadcast)?.flatten())
    }

    /// Returns a warning that names the remaining unknown settings.
    pub fn unknown_settings_warning(&self) -> Option<Message> {
        let is_known = |name: &str| IGNORED_SETTINGS.split(' ').any(|known| known == name);
        let unknown =
            format_list(self.0.keys().filter(|name| !is_known(name)).map(|name| quote_text(name)));
        (!unknown.is_empty()).then(|| message!("unknown settings were not used: {unknown}"))
    }
}

/// One matrix over all detector combinations, a matrix for each qubit, or a number for "not set".
pub fn parse_crosstalk(value: &Array) -> Result<Crosstalk> {
    Ok(match value.depth() {
        0 => value.complex().map(|_| Crosstalk::None)?,
        3 => Crosstalk::PerQubit(value.items().iter().map(Array::matrix).collect::<Result<_>>()?),
        _ => Crosstalk::Joint(value.matrix()?),
    })
}
