//! An unmixing as JSON, and as rounded text for the terminal and the report.

use std::fmt;

use lbsda_core::poisson::Decision;
use serde_json::{Value, json};

use crate::analysis::spectra::{CONFIDENCE, ComponentResult, FitTest, Group, Unmixing};
use crate::render::Summary;
use crate::render::text::format_columns;
use crate::solver::Solution;

impl Summary for Unmixing {
    fn solution(&self) -> &Solution {
        &self.solution
    }

    fn json(&self) -> Value {
        let (goodness, gain) = (self.fit_test.map(|test| test.goodness), self.gain);
        self.solution.to_json(json!({
            "components": self.components,
            "groups": self.groups,
            "deviance": goodness.map(|goodness| goodness.deviance),
            "expected_deviance": goodness.map(|goodness| goodness.expected),
            "p_value": goodness.map(|goodness| goodness.p_value),
            "poor_fit": self.is_poor_fit(),
            "false_alarm": self.false_alarm,
            "channels": self.channels,
            "bins": self.bin_count,
            "live_time": self.live_time,
            "gain": gain.map(|estimate| estimate.gain),
            "gain_sigma": gain.map(|estimate| estimate.gain_sigma),
            "offset": gain.map(|estimate| estimate.offset),
            "offset_sigma": gain.map(|estimate| estimate.offset_sigma),
            "unfolding_steps": self.unfolding_steps,
            "notes": self.notes,
        }))
    }
}

impl fmt::Display for Unmixing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format_columns(&self.format_table()))?;
        self.list_remarks().iter().try_for_each(|remark| writeln!(out, "{remark}"))?;
        let properties = self.list_properties();
        let properties: Vec<_> = properties.iter().map(|(name, value)| [*name, value]).collect();
        write!(out, "\n{}{}", format_columns(&properties), self.solution.summary())
    }
}

impl Unmixing {
    /// A header, and a row for each component and each group. A group's members follow it.
    pub(super) fn format_table(&self) -> Vec<Vec<String>> {
        let rate = self.live_time.map(|_| "rate (1/s)");
        let header = ["component", "decision", "amplitude", "counts"].into_iter().chain(rate);
        let mut rows = vec![header.map(String::from).collect()];
        let mut next_group = 0;
        for component in &self.components {
            match component.group {
                Some(_) if self.unfolding_steps.is_some() => {
                    rows.push(format_component_row(component))
                }
                Some(index) if index == next_group => {
                    rows.push(format_group_row(&self.groups[index]));
                    let members = self.components.iter().filter(|it| it.group == Some(index));
                    let is_few = members.clone().count() <= 4;
                    rows.extend(
                        members.filter(|it| is_few || it.counts >= 0.5).map(format_member_row),
                    );
                    next_group += 1;
                }
                Some(_) => {}
                None => rows.push(format_component_row(component)),
            }
        }
        rows
    }

    /// The caveats that apply to the table.
    pub(super) fn list_remarks(&self) -> Vec<&'static str> {
        let is_split = !self.groups.is_empty() && self.unfolding_steps.is_none();
        let has_undecided = self.components.iter().any(|it| it.decision == Decision::Undecided);
        let remarks = [
            (
                self.fit_test.is_none(),
                "The sample is not counts, so there are no errors and no decisions.",
            ),
            (
                self.is_poor_fit(),
                "Poor fit: the components do not explain the spectrum. Errors and limits are widened for that.",
            ),
            (
                self.is_poor_fit() && has_undecided,
                "Undecided: neither detected nor ruled out, as the misfit could imitate or hide it.",
            ),
            (
                is_split,
                "A group's total is measured. The split below it is one of many that fit about as well.",
            ),
        ];
        remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark)).collect()
    }

    /// Names and values that describe the fit as a whole.
    pub(super) fn list_properties(&self) -> Vec<(&'static str, String)> {
        let Self { channels: [first, last], bin_count, false_alarm, .. } = self;
        let mut properties = Vec::new();
        if let Some(FitTest { goodness, has_pattern }) = self.fit_test {
            let (deviance, expected) = (goodness.deviance, goodness.expected);
            let quality = match () {
                () if goodness.is_poor() => "poor",
                () if has_pattern => "poor, as the residuals show a pattern",
                () if expected < 0.5 => "cannot be tested, with so few channels for the components",
                () => "good",
            };
            let numbers =
                format!("is {deviance:.1}; counting noise alone gives about {expected:.0}");
            properties
                .push(("fit", format!("{quality}: the deviance (misfit to the counts) {numbers}")));
            properties.push(("false alarms", format!("{false_alarm} for each absent component")));
        }
        if let Some(estimate) = self.gain {
            let error = |sigma: f64| self.fit_test.map(|_| sigma);
            let gain = format_with_error(estimate.gain, error(estimate.gain_sigma));
            let offset = format_with_error(estimate.offset, error(estimate.offset_sigma));
            properties.push((
                "gain",
                format!("{gain}, with an offset of {offset} in {}", self.curves.axis),
            ));
        }
        properties.extend(
            self.unfolding_steps.map(|n| ("unfolding", format!("{n} steps from the prior"))),
        );
        properties.push(("channels", format!("{first} to {last}, in {bin_count} bins")));
        properties.push(("counts", format!("{}", (self.total_counts * 1e3).round() / 1e3)));
        properties.extend(
            self.live_time.map(|s| ("live time", format!("{} s", format_rounded(s, s * 1e-4)))),
        );
        properties.extend(self.notes.iter().map(|note| ("read", note.to_string())));
        properties
    }
}

fn format_component_row(component: &ComponentResult) -> Vec<String> {
    let amplitude = format_with_error(component.amplitude, component.sigma);
    let rate = component.rate.map(|rate| format_with_error(rate, component.rate_sigma));
    let cells = [
        component.name.clone(),
        format_decision(component),
        amplitude,
        format_counts(component.counts),
    ];
    cells.into_iter().chain(rate).collect()
}

/// Omits the errors, because the split within a group is not determined.
fn format_member_row(component: &ComponentResult) -> Vec<String> {
    let name = format!("  {}", component.name);
    format_component_row(&ComponentResult {
        name,
        sigma: None,
        rate_sigma: None,
        ..component.clone()
    })
}

fn format_group_row(group: &Group) -> Vec<String> {
    let decision = format!("{} as a group", get_decision_label(group.decision));
    let rate = group.rate.map(|rate| format_with_error(rate, group.rate_sigma));
    let cells =
        [group.name(), decision, String::new(), format_with_error(group.counts, Some(group.sigma))];
    cells.into_iter().chain(rate).collect()
}

fn get_decision_label(decision: Decision) -> &'static str {
    match decision {
        Decision::Detected => "detected",
        Decision::NotDetected => "not detected",
        Decision::Undecided => "undecided",
    }
}

fn format_decision(component: &ComponentResult) -> String {
    let label = get_decision_label(component.decision);
    match component {
        ComponentResult { known: true, .. } => "known".into(),
        ComponentResult { measurable: false, .. } => "not measurable".into(),
        ComponentResult { distinct: false, detected: false, .. } => "not told apart".into(),
        ComponentResult { upper_limit: Some(limit), .. } => {
            // The amplitude is printed to the digits of its error, and may round to above the limit.
            let printed = component
                .sigma
                .and_then(|sigma| format_rounded(component.amplitude, sigma).parse().ok());
            let limit = format_upper_limit(limit.max(printed.unwrap_or(0.0)));
            format!("{label}, below {limit} ({:.0}%)", 100.0 * CONFIDENCE)
        }
        ComponentResult { significance, .. } if significance.is_finite() => {
            format!("{label} ({significance:.1} sigma)")
        }
        _ => label.into(),
    }
}

fn format_counts(counts: f64) -> String {
    match counts {
        1e-4..1.0 => format_rounded(counts, counts),
        _ => format!("{counts:.*}", usize::from(counts < 100.0)),
    }
}

fn format_with_error(value: f64, sigma: Option<f64>) -> String {
    match sigma.filter(|&sigma| sigma > 0.0) {
        Some(sigma) => {
            format!("{} ± {}", format_rounded(value, sigma), format_rounded(sigma, sigma))
        }
        None => format_rounded(value, value.abs() / 100.0),
    }
}

/// Rounds up to two significant digits.
fn format_upper_limit(limit: f64) -> String {
    let unit =
        10f64.powf(limit.log10().floor() - 1.0).min(if limit < 1e8 { 1.0 } else { f64::MAX });
    format_rounded((limit / unit).ceil() * unit, limit)
}

/// Rounds `value` to the second significant digit of `error`.
fn format_rounded(value: f64, error: f64) -> String {
    if !error.is_normal() {
        return "0".into();
    }
    let last_exponent = error.log10().floor() as i32 - 1;
    if (-7..=6).contains(&last_exponent) {
        return format!("{value:.*}", (-last_exponent).max(0) as usize);
    }
    match value.abs().log10().floor() - f64::from(last_exponent) {
        digits if digits < 0.0 => "0".into(),
        digits => format!("{value:.*e}", digits.min(16.0) as usize),
    }
}
