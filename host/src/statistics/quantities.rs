//! The reported quantities of a state or a channel.

use lbsda_core::domain::Const;
use nalgebra::DMatrix;
use serde_json::Value;

use crate::linalg::Eigendecomposition;
use crate::linalg::folded::{Matrix, fold, state, to_shaped_state, unfold};
use crate::model::process::choi::{trace_output, transfer_matrix};
use crate::model::process::gates::is_unitary;
use crate::model::target::Target;

/// The physical system that a matrix describes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum System {
    /// Qubits or qudits of these dimensions.
    Parties(Vec<usize>),
    /// One optical mode, in the Fock basis.
    Light,
    /// A channel on qubits, as its Choi matrix.
    Channel { qubits: usize, preserves_trace: bool },
}

impl System {
    /// The trace of the reported matrix: 1 for a state, and the input dimension for a Choi matrix.
    pub fn trace(&self) -> f64 {
        match *self {
            Self::Channel { qubits, .. } => f64::from(1 << qubits),
            _ => 1.0,
        }
    }

    /// The name of a basis state: a digit for each party, or the photon number.
    pub fn basis_name(&self, mut index: usize) -> String {
        let dims = match self {
            Self::Parties(dims) => dims,
            Self::Light => return index.to_string(),
            Self::Channel { qubits, .. } => return format!("{index:00$b}", 2 * qubits),
        };
        let mut digits = vec![String::new(); dims.len()];
        for (digit, dim) in digits.iter_mut().zip(dims).rev() {
            *digit = (index % dim).to_string();
            index /= dim;
        }
        digits.join(if dims.iter().any(|&dim| dim > 10) { "," } else { "" })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuantityKind {
    Fidelity,
    ProcessFidelity,
    GateFidelity,
    Purity,
    Entropy,
    Bloch,
    Concurrence,
    Negativity,
    Chsh,
    MeanPhotons,
    WignerOrigin,
    Eigenvalues,
    KrausWeights,
    Transmission,
}

impl QuantityKind {
    /// The key in JSON.
    pub fn key(self) -> &'static str {
        self.names().0
    }

    /// The label in text and HTML.
    pub fn label(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Fidelity => ("fidelity", "fidelity"),
            Self::ProcessFidelity => ("process_fidelity", "process fidelity"),
            Self::GateFidelity => ("gate_fidelity", "gate fidelity"),
            Self::Purity => ("purity", "purity"),
            Self::Entropy => ("entropy", "entropy (bits)"),
            Self::Bloch => ("bloch", "Bloch vector"),
            Self::Concurrence => ("concurrence", "concurrence"),
            Self::Negativity => ("negativity", "negativity"),
            Self::Chsh => ("chsh", "best CHSH value"),
            Self::MeanPhotons => ("mean_photons", "mean photons"),
            Self::WignerOrigin => ("wigner_origin", "Wigner W(0, 0)"),
            Self::Eigenvalues => ("eigenvalues", "eigenvalues"),
            Self::KrausWeights => ("kraus_weights", "Kraus weights"),
            Self::Transmission => ("transmission", "transmission"),
        }
    }

    /// Combines one JSON entry per value: null if all are null, and a list for a vector quantity.
    pub fn combine_json(self, mut entries: Vec<Value>) -> Value {
        if entries.iter().all(Value::is_null) || entries.len() == 1 && self != Self::Eigenvalues {
            return entries.pop().unwrap_or_default();
        }
        entries.into()
    }
}

#[derive(Clone, Debug)]
pub struct Quantity {
    pub kind: QuantityKind,
    /// One value for a scalar quantity.
    pub values: Vec<f64>,
}

impl Quantity {
    pub fn json(&self) -> Value {
        self.kind.combine_json(self.values.iter().map(|&value| value.into()).collect())
    }
}

/// A matrix and its quantities, or a statistic of each of their values.
#[derive(Clone, Debug)]
pub struct StateMetrics {
    /// The density matrix, or the Choi matrix of a channel.
    pub state: Matrix,
    pub quantities: Vec<Quantity>,
    /// The Pauli transfer matrix of a channel.
    pub transfer_matrix: Option<DMatrix<f64>>,
    pub deviance: f64,
}

impl StateMetrics {
    /// `matrix` has trace 1, also for a channel.
    pub fn from_matrix(
        matrix: Matrix,
        deviance: f64,
        system: &System,
        target: Option<&Target>,
    ) -> Self {
        use QuantityKind::*;
        let mut quantities = Vec::new();
        let mut add =
            |kind, values: &[f64]| quantities.push(Quantity { kind, values: values.to_vec() });
        let (state, fidelity) = (state(&matrix), target.map(|target| target.fidelity(&matrix)));
        if let System::Channel { preserves_trace, .. } = *system {
            let choi = matrix.scale(system.trace());
            if let Some(fidelity) = fidelity {
                add(ProcessFidelity, &[fidelity]);
                if matches!(target, Some(Target::Pure(ket)) if is_unitary(ket)) {
                    add(GateFidelity, &[to_gate_fidelity(fidelity, system.trace())]);
                }
            }
            add(Purity, &[state.purity()]);
            add(KrausWeights, &state.eigenvalues());
            if !preserves_trace {
                let survival = unfold(trace_output(&fold(&choi)).as_slice());
                let mut values = Eigendecomposition::from_hermitian(&survival).values;
                values.reverse();
                add(Transmission, &values);
            }
            let transfer_matrix = Some(transfer_matrix(&choi));
            return Self { state: choi, quantities, transfer_matrix, deviance };
        }
        if let Some(fidelity) = fidelity {
            add(Fidelity, &[fidelity]);
        }
        add(Purity, &[state.purity()]);
        add(Entropy, &[state.entropy()]);
        match system {
            System::Parties(dims) if dims == &[2] => {
                add(Bloch, to_shaped_state(Const, &matrix).bloch().as_slice());
            }
            System::Parties(dims) if dims == &[2, 2] => {
                let pair = to_shaped_state(Const, &matrix);
                add(Concurrence, &[pair.concurrence()]);
                add(Negativity, &[pair.negativity()]);
                add(Chsh, &[pair.chsh()]);
            }
            System::Light => {
                add(MeanPhotons, &[state.mean_photons()]);
                add(WignerOrigin, &[state.wigner(0.0, 0.0)]);
            }
            _ => {}
        }
        add(Eigenvalues, &state.eigenvalues());
        Self { state: matrix, quantities, transfer_matrix: None, deviance }
    }

    /// Every value, in a fixed order.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        let entries = self.state.iter_mut().flat_map(|entry| [&mut entry.re, &mut entry.im]);
        let values = self.quantities.iter_mut().flat_map(|quantity| &mut quantity.values);
        entries
            .chain(values)
            .chain(self.transfer_matrix.iter_mut().flatten())
            .chain([&mut self.deviance])
    }
}

/// The average gate fidelity for a process fidelity in dimension `dim`.
pub fn to_gate_fidelity(process_fidelity: f64, dim: f64) -> f64 {
    (dim * process_fidelity + 1.0) / (dim + 1.0)
}
