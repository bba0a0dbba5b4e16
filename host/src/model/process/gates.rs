//! Targets of a process: gates by name, and matrices. Each is the state J/d of its Choi matrix.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_4};

use nalgebra::Complex;

use super::Process;
use crate::error::{Context, Result, bail, ensure};
use crate::linalg::Eigendecomposition;
use crate::linalg::folded::{Ket, Matrix, PAULIS, outer_square, projector, unfold};
use crate::model::experiment::normalize_ket;
use crate::model::target::Target;
use crate::table::quote_text;

const NAMES: &str = "identity, x, y, z, h, s, sdg, t, tdg, sx, cnot, cz, swap, iswap, ecr, \
    toffoli, ccz, fredkin";
/// A matrix counts as unitary if ‖U†U − I‖ < this × ‖I‖. That admits entries typed with a few
/// digits, but also admits a slightly lossy matrix.
const UNITARITY_TOLERANCE: f64 = 1e-2;

impl Process {
    /// A gate such as `cnot`, on chosen qubits as in `cnot:1,0`, or several in the order in which
    /// they act: `h:0 cnot`.
    ///
    /// Qubits have the numbers that the data's source gives them. Qubit 0 is the right tensor factor
    /// with shots, as in Qiskit, and the first letter with photon counts.
    pub fn gate(&self, name: &str) -> Result<Target> {
        ensure!(!name.trim().is_empty(), "expected a file, or one of {NAMES}");
        let mut unitary = Matrix::identity(self.dim(), self.dim());
        for word in name.to_lowercase().replace(", ", ",").split_whitespace() {
            let (kind, operands) = word.split_once(':').unwrap_or((word, ""));
            if ["identity", "id", "i"].contains(&word) {
                continue;
            }
            let gate = find_gate(kind)
                .with_context(|| format!("{} is no file, nor one of {NAMES}", quote_text(name)))?;
            let operands = self.parse_operands(kind, gate.nrows().ilog2() as usize, operands)?;
            unitary = self.embed_gate(&gate, &operands) * unitary;
        }
        normalize_ket(unitary.as_slice()).map(Target::Pure)
    }

    /// A unitary matrix, or a Choi matrix with the input on the left. Their scale does not matter.
    pub fn target(&self, rows: &[Vec<Complex<f64>>]) -> Result<Target> {
        let (dim, size) = (self.dim(), rows.len());
        ensure!(
            [dim, dim * dim].contains(&size) && rows.iter().all(|row| row.len() == size),
            "expected a unitary matrix of {dim} × {dim}, or a Choi matrix of {0} × {0}",
            dim * dim
        );
        if size == dim {
            let ket = normalize_ket(Matrix::from_row_slice(dim, dim, &rows.concat()).as_slice())?;
            ensure!(
                is_unitary(&ket),
                "the matrix is not unitary; give a lossy target as its Choi matrix"
            );
            return Ok(Target::Pure(ket));
        }
        let target = Target::from_rows(rows).context("as a Choi matrix")?;
        let state = target.matrix(size);
        let top = Eigendecomposition::from_hermitian(&state).vectors.column(size - 1).into_owned();
        let is_pure = (projector(&top) - state).norm() < 1e-9;
        Ok(if is_pure { Target::Pure(top) } else { target })
    }

    /// The target with its qubits in the opposite order.
    pub(crate) fn reverse_qubits(&self, target: &Ket) -> Ket {
        let reverse = |index: usize| index.reverse_bits() >> (usize::BITS as usize - self.qubits());
        let dim = self.dim();
        Ket::from_fn(dim * dim, |index, _| {
            target[reverse(index / dim) * dim + reverse(index % dim)]
        })
    }

    fn parse_operands(&self, kind: &str, operand_count: usize, list: &str) -> Result<Vec<usize>> {
        let qubits = self.qubits();
        ensure!(
            operand_count <= qubits,
            "{kind} acts on {operand_count} qubits, and the process on {qubits}"
        );
        let default_operands: Vec<usize> = (0..operand_count).collect();
        let parsed: Option<Vec<usize>> = match list {
            "" => (operand_count == qubits).then_some(default_operands.clone()),
            _ => list
                .split(',')
                .map(|qubit| qubit.parse().ok().filter(|&index| index < qubits))
                .collect(),
        };
        let are_distinct = |qubits: &[usize]| {
            (1..qubits.len()).all(|index| !qubits[..index].contains(&qubits[index]))
        };
        match parsed {
            Some(parsed) if parsed.len() == operand_count && are_distinct(&parsed) => Ok(parsed),
            _ => bail!(
                "{kind} needs {operand_count} of the process's qubits, from 0 to {}, as in {kind}:{}",
                qubits - 1,
                default_operands.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
            ),
        }
    }

    /// `gate`, whose first operand is its left tensor factor, with the identity on the other qubits.
    fn embed_gate(&self, gate: &Matrix, operands: &[usize]) -> Matrix {
        let bit = |qubit: usize| {
            1 << if self.preserves_trace() { qubit } else { self.qubits() - 1 - qubit }
        };
        let used: usize = operands.iter().map(|&qubit| bit(qubit)).sum();
        let local_index = |index: usize| {
            operands.iter().fold(0, |left, &qubit| 2 * left + usize::from(index & bit(qubit) != 0))
        };
        Matrix::from_fn(self.dim(), self.dim(), |row, column| match (row ^ column) & !used {
            0 => gate[(local_index(row), local_index(column))],
            _ => Complex::ZERO,
        })
    }
}

/// Whether a unit vector holds the stacked columns of a multiple of a unitary matrix.
pub fn is_unitary(ket: &Ket) -> bool {
    let dim = ket.len().isqrt();
    let gram = outer_square(&Matrix::from_column_slice(dim, dim, ket.as_slice())).scale(dim as f64);
    (gram - Matrix::identity(dim, dim)).norm() < UNITARITY_TOLERANCE * (dim as f64).sqrt()
}

/// The matrix of a gate, with its first operand, or its control, as the left tensor factor.
fn find_gate(name: &str) -> Option<Matrix> {
    let [id, x, y, z] = PAULIS.map(|pauli| unfold(&pauli));
    let (zero, one) = ((&id + &z).scale(0.5), (&id - &z).scale(0.5));
    let phase = |eighths: f64| &zero + &one * Complex::cis(eighths * FRAC_PI_4);
    let controlled = |gate: &Matrix| {
        zero.kronecker(&Matrix::identity(gate.nrows(), gate.nrows())) + one.kronecker(gate)
    };
    let exchange = |phase: Complex<f64>| {
        let (diagonal, flipped) =
            (id.kronecker(&id) + z.kronecker(&z), x.kronecker(&x) + y.kronecker(&y));
        (diagonal + flipped * phase).scale(0.5)
    };
    Some(match name {
        "x" => x.clone(),
        "y" => y.clone(),
        "z" => z.clone(),
        "h" | "hadamard" => (&x + &z).scale(FRAC_1_SQRT_2),
        "s" => phase(2.0),
        "sdg" => phase(-2.0),
        "t" => phase(1.0),
        "tdg" => phase(-1.0),
        "sx" => (&id - &x * Complex::I).scale(FRAC_1_SQRT_2),
        "cnot" | "cx" => controlled(&x),
        "cz" => controlled(&z),
        "swap" => exchange(Complex::ONE),
        "iswap" => exchange(Complex::I),
        "ecr" => (x.kronecker(&id) - y.kronecker(&x)).scale(FRAC_1_SQRT_2),
        "toffoli" | "ccx" => controlled(&controlled(&x)),
        "ccz" => controlled(&controlled(&z)),
        "fredkin" | "cswap" => controlled(&exchange(Complex::ONE)),
        _ => return None,
    })
}
