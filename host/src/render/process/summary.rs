//! A fitted channel as text and as JSON.

use std::fmt::{self, Display, Formatter};

use serde_json::{Value, json};

use crate::analysis::process::Analysis;
use crate::model::process::format_pauli_name;
use crate::render::Summary;
use crate::render::state::{format_grid, format_number};
use crate::solver::{Estimate, Solution};

/// The number of elements shown of the 4,096 in a three-qubit transfer matrix.
const LISTED_ELEMENTS: usize = 12;

impl Summary for Analysis {
    fn solution(&self) -> &Solution {
        &self.findings.solution
    }

    fn json(&self) -> Value {
        let mut keys = self.findings.json();
        keys["qubits"] = json!(self.qubits);
        keys["trace_preserving"] = json!(self.preserves_trace);
        keys["pauli_transfer_matrix"] = Estimate::Symmetric(self.transfer_matrix.clone()).to_json();
        if let Some(errors) = self.transfer_errors() {
            keys["errors"]["pauli_transfer_matrix"] = Estimate::Symmetric(errors.clone()).to_json();
        }
        // Scripts find the interval of every command's fidelity under one key.
        if let Some(interval) = keys["intervals"].get("process_fidelity").cloned() {
            keys["intervals"]["fidelity"] = interval;
            keys["fidelity"] = keys["process_fidelity"].clone();
        }
        keys
    }
}

impl Analysis {
    /// The Choi matrix as text, with its standard deviations if there are any.
    pub fn format_choi(&self) -> String {
        self.findings.format_matrices().replace('ρ', "J")
    }

    /// The Pauli transfer matrix as text.
    pub fn format_transfer_matrix(&self) -> String {
        let (matrix, name) = (&self.transfer_matrix, |index| format_pauli_name(index, self.qubits));
        let (decimals, width) = match self.qubits {
            1 => (4, 9),
            2 => (2, 6),
            _ => return self.format_notable_transfers(),
        };
        let cell = |row, column| format_number(matrix[(row, column)], decimals);
        let grid = format_grid("", matrix.nrows(), width, &name, &cell);
        format!("Pauli transfer matrix, from the input above to the output on the left:\n{grid}")
    }

    /// The elements that are furthest from the target's, or without a target the largest.
    fn format_notable_transfers(&self) -> String {
        let (matrix, ideal) = (&self.transfer_matrix, self.ideal_transfer_matrix.as_ref());
        let distance =
            |index: usize| (matrix[index] - ideal.map_or(0.0, |ideal| ideal[index])).abs();
        let mut indices: Vec<usize> = (0..matrix.len()).collect();
        indices.sort_by(|&a, &b| distance(b).total_cmp(&distance(a)));
        let line = |&index: &usize| {
            let [input, output] = [index / matrix.nrows(), index % matrix.nrows()]
                .map(|index| format_pauli_name(index, self.qubits));
            let ideal =
                ideal.map(|ideal| format!("   target {:>7}", format_number(ideal[index], 4)));
            format!(
                "\n{input} → {output}  {:>7}{}",
                format_number(matrix[index], 4),
                ideal.unwrap_or_default()
            )
        };
        let which = if ideal.is_some() { "furthest from the target" } else { "largest" };
        let lines: String = indices.iter().take(LISTED_ELEMENTS).map(line).collect();
        format!(
            "The elements of the Pauli transfer matrix that are {which} (--json prints all):{lines}"
        )
    }
}

impl Display for Analysis {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        self.findings.write_summary(
            formatter,
            &format!("{}\n\n{}", self.format_choi(), self.format_transfer_matrix()),
        )
    }
}
