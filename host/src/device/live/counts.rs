//! Measured counts, as a table that `tomo` reads.

use super::Setting;
use super::settings::{collect_inputs, group_settings};
use crate::device::instrument::Pulses;
use crate::error::Result;
use crate::formats::marker::mark_simulated_csv;
use crate::formats::writer::{Column, NamedColumns, format_csv};
use crate::linalg::folded::Ket;
use crate::model::experiment::Experiment;

/// The totals of each outcome of a table of settings.
#[derive(Clone)]
pub struct CountsTable {
    experiment: Experiment,
    rows: Vec<OutcomeTotals>,
    /// Whether the counts come from QEMU's simulated detector.
    is_simulated: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct OutcomeTotals {
    pub counts: f64,
    pub seconds: f64,
    pub accidentals: f64,
}

impl CountsTable {
    /// An empty table. The experiment must name each outcome's inputs.
    pub fn new(experiment: Experiment) -> Result<Self> {
        let rows = vec![OutcomeTotals::default(); collect_inputs(&experiment)?.len()];
        Ok(Self { experiment, rows, is_simulated: false })
    }

    pub(super) fn from_totals(
        experiment: Experiment,
        rows: Vec<OutcomeTotals>,
        is_simulated: bool,
    ) -> Self {
        Self { experiment, rows, is_simulated }
    }

    /// Whether no outcome has been measured.
    pub fn is_empty(&self) -> bool {
        self.rows.iter().all(|row| row.seconds <= 0.0)
    }

    pub fn settings(&self) -> Vec<Setting> {
        group_settings(&self.experiment)
    }

    /// Adds the pulses that were counted in one setting.
    pub fn add(&mut self, setting: &Setting, pulses: &Pulses) {
        for index in setting.outcomes.clone() {
            let coincidences = pulses.count_coincidences(self.experiment.outcomes[index].inputs);
            let row = &mut self.rows[index];
            row.counts += coincidences.counts as f64;
            row.seconds += pulses.seconds();
            row.accidentals += coincidences.accidentals;
        }
    }

    /// The named columns, with a row for each measured outcome and its kets written explicitly.
    pub fn to_columns(&self) -> NamedColumns {
        let Experiment { outcomes, dims, .. } = &self.experiment;
        let measured = || outcomes.iter().zip(&self.rows).filter(|(_, row)| row.seconds > 0.0);
        let mut columns = Vec::new();
        // Other labels, such as angles, would not be read back, and a spreadsheet might run them.
        let is_letter = |letter| "HVDARL".contains(letter);
        if outcomes.iter().all(|outcome| outcome.label.chars().all(is_letter)) {
            let labels = measured().map(|(outcome, _)| outcome.label.clone());
            columns.push(("setting".into(), Column::Texts(labels.collect())));
        }
        let names = ["counts", "seconds", "efficiency", "dark", "accidentals"];
        for (index, name) in names.into_iter().enumerate() {
            let numbers = measured().map(|(outcome, row)| {
                let dark =
                    outcome.background * row.seconds / outcome.seconds.max(f64::MIN_POSITIVE);
                [row.counts, row.seconds, outcome.gain, dark, row.accidentals][index]
            });
            columns.push((name.into(), Column::Numbers(numbers.collect())));
        }
        for party in 0..dims.len() {
            let kets = measured().map(|(outcome, _)| self.experiment.ket(outcome.kets[party]));
            let cells = Column::Texts(kets.map(format_ket).collect());
            columns.push((format!("ket{}", party + 1), cells));
        }
        columns
    }

    pub fn to_csv(&self) -> Result<String> {
        let csv = format_csv(&self.to_columns(), None)?;
        Ok(if self.is_simulated { mark_simulated_csv(&csv) } else { csv })
    }
}

/// The amplitudes, separated by spaces.
fn format_ket(ket: &Ket) -> String {
    let amplitudes = ket.iter().map(|z| match z.im {
        0.0 => z.re.to_string(),
        _ => format!("{}{:+}i", z.re, z.im),
    });
    amplitudes.collect::<Vec<_>>().join(" ")
}
