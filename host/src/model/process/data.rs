//! The counts of a process, as the tomography of its Choi matrix.

use crate::error::{Result, ensure};

use crate::model::experiment::{Experiment, Sampling};
use crate::table::limits;

pub const MAX_QUBITS: usize = 3;

/// Counts behind a channel, for several inputs.
///
/// With shots, as from Qiskit, the channel preserves the trace. With photon counts it may lose light.
#[derive(Clone, Debug)]
pub struct Process {
    /// Its parties are the transposed input, and then the output.
    pub(crate) experiment: Experiment,
    pub(crate) qubits: usize,
    /// The number of distinct inputs.
    pub(crate) inputs: usize,
}

impl Process {
    /// From an `experiment` of complete circuits, whose first half of parties are the transposed
    /// inputs. `inputs` is the number of different inputs.
    pub fn from_choi(experiment: Experiment, inputs: usize) -> Result<Self> {
        let dim = experiment.dim().isqrt();
        ensure!(dim * dim == experiment.dim(), "as many qubits must be measured as are prepared");
        ensure!(experiment.sampling == Sampling::Shots, "each circuit needs all of its outcomes");
        Ok(Self { experiment, qubits: count_qubits(dim)?, inputs })
    }

    pub fn qubits(&self) -> usize {
        self.qubits
    }

    pub fn preserves_trace(&self) -> bool {
        self.experiment.sampling == Sampling::Shots
    }

    /// The dimension of the input, and of the output.
    pub(crate) fn dim(&self) -> usize {
        1 << self.qubits
    }
}

/// The number of qubits of a process whose input has dimension `dim`.
pub(crate) fn count_qubits(dim: usize) -> Result<usize> {
    ensure!(
        dim >= 2 && dim.is_power_of_two(),
        "a process is of qubits, but the dimension is {dim}"
    );
    limits::check_count(dim.ilog2() as usize, MAX_QUBITS, "qubits in a process")?;
    Ok(dim.ilog2() as usize)
}
