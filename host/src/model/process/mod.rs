//! Process tomography data, Choi matrices and target gates.

pub(crate) mod choi;
mod data;
pub(crate) mod gates;
mod subspace;

pub use self::choi::format_pauli_name;
pub(crate) use self::data::count_qubits;
pub use self::data::{MAX_QUBITS, Process};
pub(crate) use self::subspace::TracePreservingMap;
