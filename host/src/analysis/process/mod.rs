//! Quantum process tomography: the channel of one to three qubits that makes the counts most likely.
//!
//! A channel E is its Choi matrix J = Σ |i⟩⟨j| ⊗ E(|i⟩⟨j|). The input ρ gives the outcome M with probability
//! tr((ρᵀ ⊗ M) J), so a [`Process`](crate::model::process::Process) is a state tomography of twice the qubits. A lossy channel has
//! no further constraint. A channel that preserves the trace also has Tr_out J = I.
//!
//! ```
//! use host::model::process::Process;
//! use host::analysis::process::analyse;
//! use host::analysis::state::AnalysisOptions;
//! use host::formats::tomography::Apparatus;
//!
//! // A half-wave plate at 45°: for each input, the counts behind H, V, D and R.
//! let inputs = [
//!     ("H", [2.0, 998.0, 510.0, 495.0]),
//!     ("V", [1003.0, 1.0, 488.0, 507.0]),
//!     ("D", [505.0, 492.0, 996.0, 501.0]),
//!     ("R", [498.0, 511.0, 503.0, 3.0]),
//! ];
//! let rows = inputs.into_iter().flat_map(|(input, counts)| {
//!     ["H", "V", "D", "R"].into_iter().zip(counts).map(move |(setting, n)| (input, setting, n))
//! });
//! let process = Process::from_labels(rows, &Apparatus::default())?;
//! let options = AnalysisOptions { target: Some(("x".into(), process.gate("x")?)), ..AnalysisOptions::default() };
//! let fidelity = analyse("plate", &process, &options)?.process_fidelity();
//! assert!(fidelity.is_some_and(|(value, _)| value > 0.98));
//! # host::error::ok(())
//! ```

mod analysis;
mod preserving;

pub use self::analysis::{Analysis, analyse};
