//! An analysis as text and as JSON.

pub mod html;
mod json;
mod matrices;

use std::fmt::{self, Display, Formatter};

pub use self::matrices::{PARTS, format_grid};
use crate::analysis::state::Analysis;
use crate::statistics::quantities::Quantity;
use crate::statistics::uncertainty::Uncertainty;

/// The maximum number of values shown of a list, such as the eigenvalues of six qubits.
const MAX_LIST_LEN: usize = 8;
/// The outcomes beyond the unknowns that a test of the model needs. With fewer, a scatter of twice
/// the shot noise usually goes unnoticed.
const MIN_REDUNDANCY: usize = 4;
const LABEL_WIDTH: usize = 17;
const LINE_WIDTH: usize = 100;

/// A label and its text. A line without a label continues the previous one.
pub type Line = (&'static str, String);

/// Four decimals, or as many as show two digits of the `spread`.
fn decimals(spread: f64) -> usize {
    if spread > 1e-10 { ((1.0 - spread.log10().floor()) as usize).max(4) } else { 4 }
}

/// Formats `value` without a negative zero.
pub fn format_number(value: f64, decimals: usize) -> String {
    let value = if value.abs() < 0.5 * 0.1f64.powi(decimals as i32) { 0.0 } else { value };
    format!("{value:.decimals$}")
}

/// One number with its interval, and a remark if the fitted matrix has a misleading value.
fn format_value(
    fitted: f64,
    uncertainty: &Uncertainty,
    is_listed: bool,
) -> (String, Option<String>) {
    let Some([low, high]) = uncertainty.limits else {
        return (
            if uncertainty.is_undetermined {
                "undetermined".into()
            } else {
                format_number(fitted, 4)
            },
            None,
        );
    };
    let format_digits = |value: f64| format_number(value, decimals(high - low));
    let range = format!("{} to {}", format_digits(low), format_digits(high));
    if uncertainty.is_undetermined {
        return (format!("undetermined: the settings allow anything from {range}"), None);
    }
    let is_outside = format_digits(fitted) != format_digits(fitted.clamp(low, high));
    let value =
        if is_outside { uncertainty.unbiased.unwrap_or(fitted.clamp(low, high)) } else { fitted };
    let remark = is_outside.then(|| {
        format!(
            "corrected for bias: at these counts the best-fitting matrix has {}",
            format_digits(fitted)
        )
    });
    match is_listed {
        true => (format!("{} ({range})", format_digits(value)), None),
        false => (format!("{}, with the 95% interval {range}", format_digits(value)), remark),
    }
}

fn format_quantity(quantity: &Quantity, uncertainty: &[Uncertainty]) -> Vec<Line> {
    if let ([value], [uncertainty]) = (&quantity.values[..], uncertainty) {
        let (text, remark) = format_value(*value, uncertainty, false);
        return [(quantity.kind.label(), text)]
            .into_iter()
            .chain(remark.map(|text| ("", text)))
            .collect();
    }
    if uncertainty
        .iter()
        .all(|uncertainty| uncertainty.is_undetermined && uncertainty.limits.is_none())
    {
        return vec![(quantity.kind.label(), "undetermined".into())];
    }
    let values = quantity.values.iter().zip(uncertainty).take(MAX_LIST_LEN);
    let mut shown: Vec<_> =
        values.map(|(&value, uncertainty)| format_value(value, uncertainty, true).0).collect();
    shown.extend((quantity.values.len() > MAX_LIST_LEN).then(|| "…".into()));
    if uncertainty.iter().all(|uncertainty| uncertainty.limits.is_none()) {
        return vec![(quantity.kind.label(), shown.join(", "))];
    }
    [quantity.kind.label()].into_iter().chain(std::iter::repeat("")).zip(shown).collect()
}

impl Analysis {
    /// Writes the text summary around the formatted `matrices`.
    pub(super) fn write_summary(&self, formatter: &mut Formatter, matrices: &str) -> fmt::Result {
        writeln!(formatter, "{}: {}\n", self.name, self.data)?;
        write_lines(formatter, &self.format_results())?;
        write_lines(formatter, &self.format_checks())?;
        write!(formatter, "{matrices}\n\n{}", self.conventions)
    }

    /// The quantities with their intervals, the fidelity first.
    pub fn format_results(&self) -> Vec<Line> {
        let quantities = self.metrics.quantities.iter().zip(&self.uncertainties);
        let target = self.target.clone().map(|name| ("target", name));
        target
            .into_iter()
            .chain(quantities.flat_map(|(item, uncertainty)| format_quantity(item, uncertainty)))
            .collect()
    }

    /// The goodness of fit, the certificate and the notes.
    pub fn format_checks(&self) -> Vec<Line> {
        let (deviance, expected) = (self.goodness.deviance, self.goodness.expected);
        let factor = self.goodness.inflation();
        let verdict = if self.goodness.is_poor() {
            "poor fit: the data scatter more than shot noise allows"
        } else if factor > 1.0 {
            "doubtful fit: shot noise scatters the data this much in under 1% of runs"
        } else if !self.solution.is_converged() && self.solution.gap > 1.0 {
            "not tested: the fit is not proven to be near the maximum"
        } else if self.redundancy < MIN_REDUNDANCY {
            "not tested: there is too little redundancy to test the model. Drift or misalignment \
             could go unseen, and the intervals cover shot noise only"
        } else {
            "the data agree with it, within shot noise"
        };
        let mut lines = vec![("model", verdict.to_owned())];
        if factor > 1.0 {
            let text = format!("intervals are widened {factor:.2} times, to match that scatter");
            lines.push(("", text));
        }
        let misfit = format!(
            "{deviance:.1}, the sum of squared misfits; shot noise gives about {expected:.0}"
        );
        lines.extend([("deviance", misfit), ("fit", self.solution.summary())]);
        let labels = ["notes"].into_iter().chain(std::iter::repeat(""));
        lines.extend(labels.zip(self.notes.iter().map(ToString::to_string)));
        lines
    }
}

/// Writes the lines in two columns, with long texts broken at spaces.
fn write_lines(formatter: &mut Formatter, lines: &[Line]) -> fmt::Result {
    for (label, text) in lines {
        // Notes quote the user's file, so remove control characters that a terminal would obey.
        let text = text.replace(char::is_control, " ");
        let mut line = format!("{label:<width$}", width = LABEL_WIDTH - 1);
        for word in text.split(' ') {
            let used = line.chars().count();
            if used > LABEL_WIDTH && used + word.chars().count() >= LINE_WIDTH {
                writeln!(formatter, "{line}")?;
                line = " ".repeat(LABEL_WIDTH - 1);
            }
            line = format!("{line} {word}");
        }
        writeln!(formatter, "{line}")?;
    }
    writeln!(formatter)
}

impl Display for Analysis {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        self.write_summary(formatter, &self.format_matrices())
    }
}
