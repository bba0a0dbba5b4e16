//! Counts in Pauli bases: a dictionary, a table, Qiskit's records, or packed shots.

mod bits;
mod calibration;
pub mod json;
mod records;
mod shots;
pub mod table;

use std::collections::HashMap;

use lbsda_core::quantum::Polarization::{A, D, H, L, R, V};

use self::bits::Bits;
use super::array::Array;
use crate::error::{Context, Result, bail, ensure, message};
use crate::model::experiment::{Experiment, MAX_OUTCOMES, MAX_QUBITS, Sampling};
use crate::table::json::{Json, Object};
use crate::table::{limits, quote_text};

/// In the order of Qiskit's `m_idx`.
pub const PAULI_AXES: [char; 3] = ['Z', 'X', 'Y'];

/// Per file. A parallel experiment on the largest processors has about half as many.
const MAX_EXPERIMENTS: usize = 256;

pub const BIT_ORDER_NOTE: &str = "A basis's letters are taken to be in the order of its bits: as Qiskit \
    prints both, with qubit 0 last.";

/// Parses a JSON count. Some programs write it as a string.
pub fn parse_count(json: Json) -> Result<f64> {
    match json.number() {
        Some(count) if count >= 0.0 => Ok(count),
        _ => Array::from_json(json)?.non_negative(),
    }
}

/// Whether `name` is a basis such as `XZ` or `x z`.
pub fn is_basis(name: &str) -> bool {
    name.chars().all(|letter| "XYZxyz ".contains(letter)) && !name.trim().is_empty()
}

/// Accumulates the counts of each basis, with letters and bits in tensor order.
#[derive(Default)]
pub struct BasisCounts {
    /// The index into `counts` for each `p_idx` and basis.
    indices: HashMap<(Vec<usize>, String), usize>,
    counts: Vec<(String, Vec<f64>)>,
    /// The `p_idx` of each entry of `counts`.
    preparations: Vec<Vec<usize>>,
    /// Whether an outcome had a register of zeros in addition to that of the qubits.
    has_idle_register: bool,
    has_bit_strings: bool,
    /// Whether an outcome had a digit above 1, which proves that the outcomes are decimal.
    has_decimal_digit: bool,
    /// The basis and key of the first outcome that was read as a decimal integer.
    first_decimal_outcome: Option<(String, String)>,
}

impl BasisCounts {
    /// Returns the counts by outcome of `basis`, for the input that has the `p_idx` `preparation`.
    fn get_counts(&mut self, preparation: Vec<usize>, basis: &str) -> Result<&mut [f64]> {
        let index = self.get_index(preparation, basis)?;
        Ok(&mut self.counts[index].1)
    }

    fn get_index(&mut self, preparation: Vec<usize>, basis: &str) -> Result<usize> {
        ensure!(is_basis(basis), "expected the letters X, Y, Z");
        let letters = basis.replace(' ', "").to_ascii_uppercase();
        let qubit_count = letters.len();
        limits::check_count(qubit_count, MAX_QUBITS, "qubits")?;
        let expected = self.counts.first().map_or(qubit_count, |(first, _)| first.len());
        ensure!(
            qubit_count == expected,
            "there are {qubit_count} qubits, but the first basis has {expected}"
        );
        let entry = self.indices.entry((preparation, letters));
        let index = *entry.or_insert_with_key(|(preparation, letters)| {
            self.preparations.push(preparation.clone());
            self.counts.push((letters.clone(), vec![0.0; 1 << qubit_count]));
            self.counts.len() - 1
        });
        limits::check_count(self.outcome_count(), MAX_OUTCOMES, "outcomes")?;
        Ok(index)
    }

    fn outcome_count(&self) -> usize {
        self.counts.first().map_or(0, |(_, counts)| counts.len() * self.counts.len())
    }

    fn add_dictionary(&mut self, basis: &str, counts: &Object) -> Result<()> {
        self.add_counts(basis, counts.members().map(|(key, value)| (key, parse_count(value))))
    }

    /// Adds counts by outcome, whose bits are in the order of the letters of `basis`.
    pub fn add_counts<'a>(
        &mut self,
        basis: &str,
        counts: impl Iterator<Item = (&'a str, Result<f64>)>,
    ) -> Result<()> {
        let (index, mut bits) = (self.get_index(Vec::new(), basis)?, Bits::default());
        for (key, count) in counts {
            let result = count.and_then(|count| self.add(index, key, count, &mut bits));
            result.with_context(|| format!("outcome {}", quote_text(key)))?;
        }
        Ok(())
    }

    /// Adds `count` to the outcome `key` of the basis at `index`. `bits` is a scratch buffer.
    fn add(&mut self, index: usize, key: &str, count: f64, bits: &mut Bits) -> Result<()> {
        let (basis, totals) = &mut self.counts[index];
        let (qubit_count, measured) = (basis.len(), bits::strip_idle_registers(key, basis.len()));
        // For two or more qubits, no key is both a full bit string and a valid decimal outcome.
        let outcome = if let Some(outcome) =
            bits::parse_decimal(key, totals.len()).filter(|_| qubit_count > 1)
        {
            self.has_decimal_digit |= bits::is_decimal(key);
            self.first_decimal_outcome.get_or_insert_with(|| (basis.clone(), key.into()));
            outcome
        } else {
            ensure!(
                !bits::is_decimal(key),
                "expected {qubit_count} bits, or an integer from 0 to {}",
                totals.len() - 1
            );
            bits.parse(measured)?;
            ensure!(
                bits.has_len(qubit_count),
                "expected {qubit_count} bits, one for each letter; sum out any others, as \
                 marginal_counts does in Qiskit"
            );
            self.has_bit_strings = true;
            self.has_idle_register |= measured.len() < key.len();
            bits.select(0..qubit_count)?
        };
        totals[outcome] += count;
        Ok(())
    }

    pub fn into_experiment(self) -> Result<Experiment> {
        let mut experiment = pauli_experiment(&self.counts)?;
        if let Some((basis, key)) = &self.first_decimal_outcome {
            if self.has_bit_strings || !self.has_decimal_digit {
                bail!(
                    "basis {basis:?}, outcome {key:?}: expected {} bits. Outcomes may be decimal \
                     integers only if all are, and at least one has a digit above 1",
                    basis.len()
                );
            }
            let note =
                "The outcomes are decimal integers, with the left letter as the highest bit.";
            experiment.notes.push(note.into());
        }
        if self.preparations.iter().all(Vec::is_empty) {
            experiment
                .notes
                .insert(0, message!("Read as counts in {} Pauli bases.", self.counts.len()));
        } else {
            experiment.preparations = self.preparations;
        }
        if self.has_idle_register {
            let warning = "the outcomes end in a register that is always 0, which was ignored";
            experiment.warnings.push(warning.into());
        }
        Ok(experiment)
    }
}

/// Builds an experiment from `bases`, each with the counts of all its outcomes.
pub fn pauli_experiment(bases: &[(String, Vec<f64>)]) -> Result<Experiment> {
    let (first, _) = bases.first().context("there are no counts")?;
    let mut experiment = Experiment::from_qubits(first.len(), Sampling::Shots)?;
    experiment.outcomes.reserve(bases.iter().map(|(_, counts)| counts.len()).sum());
    let mut ports = HashMap::new();
    for (axis, [plus, minus]) in PAULI_AXES.into_iter().zip([[H, V], [D, A], [R, L]]) {
        let plus = experiment.add_ket(plus.ket().as_slice())?;
        ports.insert(axis, [plus, experiment.add_ket(minus.ket().as_slice())?]);
    }
    for (letters, counts) in bases {
        let ports: Vec<_> = letters.chars().map(|axis| ports[&axis]).collect();
        let shots = counts.iter().sum();
        for outcome in experiment.push_basis(letters, &ports, counts)? {
            outcome.gain = shots;
        }
    }
    Ok(experiment)
}
