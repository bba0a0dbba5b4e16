//! Readout calibrations: the measured counts for each prepared bit string.

use std::collections::BTreeMap;

use nalgebra::DMatrix;

use crate::error::{Context, Result, bail, ensure};
use crate::model::experiment::{Crosstalk, MAX_QUBITS};

/// Up to this many qubits, a calibration of all bit strings is used as a joint matrix. That costs
/// 2ⁿ terms per outcome, so larger ones are reduced to each qubit's errors.
const MAX_JOINT_QUBITS: usize = 5;

#[derive(Default)]
pub struct Calibration {
    qubit_count: usize,
    /// The counts by outcome, for each prepared state. Qubit `i` is bit `i`.
    counts: BTreeMap<usize, Vec<f64>>,
}

impl Calibration {
    /// Adds a circuit that prepared `label`. `add_counts` adds its counts to those of each outcome.
    pub fn add(
        &mut self,
        label: &str,
        add_counts: impl FnOnce(&mut [f64]) -> Result<()>,
    ) -> Result<()> {
        ensure!([0, label.len()].contains(&self.qubit_count), "state_label changes its length");
        self.qubit_count = label.len();
        // `to_crosstalk` rejects this, unless an option replaces the calibration.
        if self.qubit_count > MAX_QUBITS {
            return Ok(());
        }
        let prepared =
            usize::from_str_radix(label, 2).ok().context("state_label is not a string of bits")?;
        add_counts(self.counts.entry(prepared).or_insert_with(|| vec![0.0; 1 << label.len()]))
    }

    /// Returns the readout errors of a tomography of `measured_count` qubits, whose qubit `i` is the
    /// calibration's qubit `indices[i]`.
    pub fn to_crosstalk(
        &self,
        measured_count: usize,
        indices: Option<&[usize]>,
    ) -> Result<Crosstalk> {
        let calibrated_count = self.qubit_count;
        ensure!(
            (measured_count..=MAX_QUBITS).contains(&calibrated_count),
            "it has {calibrated_count} qubits, but must have from {measured_count} to {MAX_QUBITS}"
        );
        // The records are identical for every order of `measurement_indices`.
        let Some(indices) = indices.or((calibrated_count == 1).then_some(&[0])) else {
            let default: Vec<_> = (0..measured_count).map(|index| index.to_string()).collect();
            bail!(
                "the records do not say which calibrated qubits were measured in which order. Give \
                 the experiment's {OPT_MEASUREMENT_INDICES}, which is {OPT_MEASUREMENT_INDICES} {} \
                 if it measured the first qubits in their order",
                default.join(",")
            );
        };
        let is_valid = |(i, index): (usize, &usize)| {
            *index < calibrated_count && !indices[..i].contains(index)
        };
        ensure!(
            indices.len() == measured_count && indices.iter().enumerate().all(is_valid),
            "{OPT_MEASUREMENT_INDICES} needs {measured_count} different indices below {calibrated_count}"
        );
        let is_complete = self.counts.len() == 1 << calibrated_count;
        if is_complete && (2..=MAX_JOINT_QUBITS).contains(&measured_count) {
            return self.marginalize(indices).map(Crosstalk::Joint);
        }
        // The left tensor factor is the last qubit.
        let matrices = indices.iter().rev().map(|&index| self.marginalize(&[index]));
        matrices.collect::<Result<_>>().map(Crosstalk::PerQubit)
    }

    /// Returns the assignment matrix of the qubits at `indices`, with a column per prepared state.
    fn marginalize(&self, indices: &[usize]) -> Result<DMatrix<f64>> {
        let select =
            |bits: usize| indices.iter().rev().fold(0, |all, i| 2 * all + ((bits >> i) & 1));
        let mut matrix = DMatrix::<f64>::zeros(1 << indices.len(), 1 << indices.len());
        for (&prepared, counts) in &self.counts {
            for (outcome, count) in counts.iter().enumerate() {
                matrix[(select(outcome), select(prepared))] += count;
            }
        }
        for mut column in matrix.column_iter_mut() {
            let shots = column.sum();
            ensure!(shots.is_normal(), "it does not prepare both 0 and 1 on every qubit");
            column /= shots;
        }
        Ok(matrix)
    }
}
