//! Which directions in state space the settings leave undetermined.
//!
//! Conjugate gradients project a random matrix on the null space of the measurement.
//! This takes a few passes over the
//! outcomes, where a rank decomposition for six qubits would have 4,096 columns.

use lbsda_core::stream::default_rng;

use rand_core::Rng;

use crate::error::{Message, message};
use crate::linalg::folded::{PAULIS, Vector, unit_vector};
use crate::linalg::krylov::ConjugateGradients;
use crate::model::LinearMap;
use crate::model::measurement::{Measurement, RANK_TOLERANCE};
use crate::model::process::format_pauli_name;
use crate::model::product::Products;

/// A projected probe is zero if all its coordinates are below this.
const ZERO_TOLERANCE: f64 = 1e-4;
const MAX_STEPS: usize = 1000;
/// Up to this many directions, each is probed and their count is exact.
const MAX_EXACT_DIRECTIONS: usize = 81;
const MAX_NAMES: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct Undetermined {
    /// The dimension of the undetermined subspace.
    pub count: usize,
    /// The Pauli strings or matrix elements that it involves.
    pub names: Vec<String>,
}

impl Undetermined {
    pub fn from_measurement(measurement: &Measurement, is_qubit_system: bool) -> Self {
        let dim = measurement.dim();
        let size = dim * dim;
        // Exposure affects how well a direction is determined, but not on whether it is.
        let traces = measurement.traces();
        let weights = traces.map(|trace| if trace > 0.0 { trace.powi(-2) } else { 0.0 });
        let project = |probe: Vector| project_on_null_space(measurement, &weights, probe);

        let mut rng = default_rng(0);
        let mut draw = |_, _| match rng.next_u32() as i32 as f64 / 2f64.powi(31) {
            uniform if uniform < 0.0 => uniform - 1.0,
            uniform => uniform + 1.0,
        };
        let probe = Vector::from_fn(size, &mut draw);
        let basis = Basis::new(dim, is_qubit_system);
        let Some(rest) = project(basis.matrix(&probe)) else { return Self::default() };
        let rest = basis.coordinates(&rest);

        // The count is the trace of the projection.
        let trace: f64 = if size <= MAX_EXACT_DIRECTIONS {
            (0..size).filter_map(|index| Some(project(unit_vector(index, size))?[index])).sum()
        } else {
            rest.component_div(&probe).sum()
        };
        let min_count = size.saturating_sub(measurement.outcomes()).max(1);
        let involved = (0..size).filter(|&index| rest[index].abs() > 0.01 * rest.amax());
        let names = involved.map(|index| basis.name(index)).collect();
        Self { count: (trace.round() as usize).clamp(min_count, size - 1), names }
    }

    pub fn warning(&self) -> Option<Message> {
        let listed = self.names.get(..MAX_NAMES).unwrap_or(&self.names).join(", ");
        let list = match self.names.len().saturating_sub(MAX_NAMES) {
            0 => listed,
            more => format!("{listed} and {more} more"),
        };
        let description = match self.count {
            0 => return None,
            count if count >= self.names.len() => list,
            1 => format!("a combination of {list}"),
            _ => format!("combinations of {list}"),
        };
        Some(message!(
            "the settings are incomplete, and leave undetermined: {description}. Other states may \
             fit as well as this one"
        ))
    }
}

/// The projection of `probe` on the null space of the measurement, unless it is zero.
fn project_on_null_space(
    measurement: &Measurement,
    weights: &Vector,
    probe: Vector,
) -> Option<Vector> {
    let apply = |vector: &Vector| measurement.normal_product(weights, vector);
    // Each weighted operator has trace 1, so this is about the mean eigenvalue of `apply`.
    let mean_eigenvalue = measurement.outcomes() as f64 / probe.len() as f64;
    let mut is_null = false;
    // For eight qubits, the residuals of all steps would take a gigabyte.
    let solver =
        ConjugateGradients { reorthogonalize: false, ..ConjugateGradients::new(&apply, MAX_STEPS) };
    let determined = solver.solve(&apply(&probe), &mut |determined, residual| {
        let rest = &probe - determined;
        if rest.amax() < ZERO_TOLERANCE {
            return true;
        }
        is_null = rest.dot(residual)
            <= RANK_TOLERANCE * RANK_TOLERANCE * mean_eigenvalue * rest.norm_squared();
        is_null
    });
    // A large remainder after the last step is determined too weakly to be useful.
    Some(probe - determined).filter(|rest| is_null || rest.amax() > 0.1)
}

/// An orthonormal basis of the folded matrices, with named elements.
enum Basis {
    Pauli {
        qubits: usize,
        strings: Products,
        /// The leaf of each string.
        leaves: Vec<u32>,
    },
    /// Real parts above the diagonal, and imaginary parts below it.
    Elements { dim: usize },
}

impl Basis {
    fn new(dim: usize, is_qubit_system: bool) -> Self {
        if !is_qubit_system {
            return Self::Elements { dim };
        }
        let qubits = dim.ilog2() as usize;
        let operators: Vec<f64> =
            PAULIS.iter().flatten().map(|entry| entry / 2f64.sqrt()).collect();
        let factors: Vec<u32> =
            (0..dim * dim).flat_map(|index| iterate_digits(index, qubits)).collect();
        let (strings, leaves) = Products::new(&vec![2; qubits], vec![operators; qubits], &factors);
        Self::Pauli { qubits, strings, leaves }
    }

    fn coordinates(&self, matrix: &Vector) -> Vector {
        match *self {
            Self::Pauli { ref strings, ref leaves, .. } => {
                let values = strings.forward(matrix.as_slice());
                Vector::from_fn(leaves.len(), |index, _| values[leaves[index] as usize])
            }
            Self::Elements { dim } => Vector::from_fn(dim * dim, |index, _| {
                let (row, column) = (index / dim, index % dim);
                let mirrored = matrix[column * dim + row];
                match row.cmp(&column) {
                    std::cmp::Ordering::Less => (mirrored + matrix[index]) / 2f64.sqrt(),
                    std::cmp::Ordering::Equal => mirrored,
                    std::cmp::Ordering::Greater => (mirrored - matrix[index]) / 2f64.sqrt(),
                }
            }),
        }
    }

    fn matrix(&self, coordinates: &Vector) -> Vector {
        match self {
            Self::Pauli { strings, leaves, .. } => {
                let mut weights = vec![0.0; strings.leaves()];
                leaves
                    .iter()
                    .zip(coordinates)
                    .for_each(|(&leaf, &coordinate)| weights[leaf as usize] = coordinate);
                strings.adjoint(&weights)
            }
            // This change of basis is its own inverse.
            Self::Elements { .. } => self.coordinates(coordinates),
        }
    }

    fn name(&self, index: usize) -> String {
        match *self {
            Self::Pauli { .. } if index == 0 => "the brightness".into(),
            Self::Pauli { qubits, .. } => format_pauli_name(index, qubits),
            Self::Elements { dim } => match (index / dim, index % dim) {
                (row, column) if row == column => format!("ρ[{row},{row}]"),
                (row, column) if row < column => format!("Re ρ[{row},{column}]"),
                (row, column) => format!("Im ρ[{column},{row}]"),
            },
        }
    }
}

/// The digits of `index` in base 4, the highest first.
fn iterate_digits(index: usize, count: usize) -> impl Iterator<Item = u32> {
    (0..count).rev().map(move |position| (index >> (2 * position)) as u32 & 3)
}
