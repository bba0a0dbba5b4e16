//! The settings and counts of an experiment, independent of the file format.

use std::collections::HashMap;

use nalgebra::{Complex, DMatrix};

use crate::error::{Message, Result, ensure};
use crate::linalg::Eigendecomposition;
use crate::linalg::folded::{Ket, Matrix};
use crate::table::limits;

pub const MAX_QUBITS: usize = 8;
pub const MAX_DIM: usize = 1 << MAX_QUBITS;
/// The maximum number of Fock states of an optical mode.
pub const MAX_LEVELS: usize = 64;
/// All Pauli bases of eight qubits have 1,679,616.
pub const MAX_OUTCOMES: usize = 2_000_000;
/// An operator that was computed in single precision may be off by this fraction of its norm.
const OPERATOR_TOLERANCE: f64 = 1e-6;

/// Counts of product measurements on one or more parties: photons, qubits or qudits.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// The dimension of each party, the left tensor factor first.
    pub dims: Vec<usize>,
    pub outcomes: Vec<Outcome>,
    pub crosstalk: Crosstalk,
    pub sampling: Sampling,
    /// Warnings about the file.
    pub warnings: Vec<Message>,
    /// For the summary: what was read, and each correction that was applied or ignored.
    pub notes: Vec<Message>,
    /// In records of a process, the `p_idx` that precedes each basis. Empty for a state.
    pub preparations: Vec<Vec<usize>>,
    kets: Vec<Ket>,
    ket_ids: HashMap<Vec<[u64; 2]>, KetId>,
    /// The factors that are not the projector on their ket.
    mixed_factors: HashMap<KetId, Matrix>,
}

/// One party's ket, within an [`Experiment`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct KetId(pub(crate) u32);

/// One count, and the conditions under which it was taken.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Names the outcome in messages and plots.
    pub label: String,
    /// The ket on which each party is projected if the detectors are ideal.
    pub kets: [KetId; MAX_QUBITS],
    /// The detector that fired, a bit for each party with the first party's highest.
    pub detectors: usize,
    pub counts: f64,
    pub seconds: f64,
    /// Detector efficiency times source intensity, relative to the other outcomes.
    pub gain: f64,
    /// Expected counts that do not come from the state.
    pub background: f64,
    /// The inputs of a counter that fire together for this outcome, a bit each. 0 if not stated.
    pub inputs: u8,
}

impl Outcome {
    /// Counts taken for one second with ideal detectors.
    pub fn new(label: String, kets: &[KetId], counts: f64) -> Self {
        let kets = std::array::from_fn(|party| kets.get(party).copied().unwrap_or_default());
        Self {
            label,
            kets,
            detectors: 0,
            counts,
            seconds: 1.0,
            gain: 1.0,
            background: 0.0,
            inputs: 0,
        }
    }
}

/// How qubits reach the wrong detector. Entry (k, l) is the probability of reading outcome l as k.
#[derive(Clone, Debug, PartialEq)]
pub enum Crosstalk {
    None,
    /// A 2 × 2 matrix for each qubit.
    PerQubit(Vec<DMatrix<f64>>),
    /// One matrix over all detector combinations.
    Joint(DMatrix<f64>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    /// Every count is an independent Poisson variable.
    Poisson,
    /// The outcomes come in whole bases, each with a fixed number of shots.
    Shots,
}

impl Experiment {
    pub fn new(dims: Vec<usize>, sampling: Sampling) -> Result<Self> {
        ensure!(!dims.is_empty(), "the settings name no qubit");
        ensure!(dims.iter().all(|&dim| dim >= 2), "a ket needs at least two amplitudes");
        limits::check_count(dims.len(), MAX_QUBITS, "qubits")?;
        let dim = dims.iter().fold(1usize, |product, &dim| product.saturating_mul(dim));
        limits::check_count(dim, MAX_DIM, "dimensions")?;
        Ok(Self {
            dims,
            outcomes: Vec::new(),
            crosstalk: Crosstalk::None,
            sampling,
            warnings: Vec::new(),
            notes: Vec::new(),
            preparations: Vec::new(),
            kets: Vec::new(),
            ket_ids: HashMap::new(),
            mixed_factors: HashMap::new(),
        })
    }

    pub fn from_qubits(qubits: usize, sampling: Sampling) -> Result<Self> {
        limits::check_count(qubits, MAX_QUBITS, "qubits")?;
        Self::new(vec![2; qubits], sampling)
    }

    pub fn dim(&self) -> usize {
        self.dims.iter().product()
    }

    pub fn is_qubit_system(&self) -> bool {
        self.dims.iter().all(|&dim| dim == 2)
    }

    pub fn counts(&self) -> Vec<f64> {
        self.outcomes.iter().map(|outcome| outcome.counts).collect()
    }

    /// The largest time and the largest gain. Exposures are relative to them, and cannot overflow.
    pub fn full_exposure(&self) -> [f64; 2] {
        let factors = self.outcomes.iter().map(|outcome| [outcome.seconds, outcome.gain]);
        factors.fold([f64::MIN_POSITIVE; 2], |max, factors| {
            [max[0].max(factors[0]), max[1].max(factors[1])]
        })
    }

    /// Time × efficiency × intensity for each outcome, as a fraction of the full exposure.
    pub fn exposures(&self) -> impl Iterator<Item = f64> {
        let [seconds, gain] = self.full_exposure();
        self.outcomes.iter().map(move |outcome| outcome.seconds / seconds * (outcome.gain / gain))
    }

    /// The ket of each outcome, times the square root of its exposure.
    pub fn iterate_kets(&self) -> impl Iterator<Item = Ket> + Clone {
        let exposures: Vec<f64> = self.exposures().collect();
        self.outcomes.iter().zip(exposures).map(|(outcome, exposure)| {
            let root = Ket::from_element(1, exposure.sqrt().into());
            let factors = outcome.kets.iter().take(self.dims.len());
            factors.fold(root, |ket, &id| ket.kronecker(self.ket(id)))
        })
    }

    pub fn ket(&self, id: KetId) -> &Ket {
        &self.kets[id.0 as usize]
    }

    /// Normalises a ket and stores it, once per distinct ket.
    pub fn add_ket(&mut self, amplitudes: &[Complex<f64>]) -> Result<KetId> {
        let ket = normalize_ket(amplitudes)?;
        // Adding zero turns −0 into 0.
        let bits = ket.iter().map(|z| [z.re, z.im].map(|part| (part + 0.0).to_bits())).collect();
        Ok(*self.ket_ids.entry(bits).or_insert_with(|| {
            self.kets.push(ket);
            KetId(self.kets.len() as u32 - 1)
        }))
    }

    /// Stores any positive semidefinite factor. A projector on one ket is stored as that ket.
    pub fn add_operator(&mut self, operator: &Matrix) -> Result<KetId> {
        let size = operator.norm();
        ensure!(
            operator.is_square() && size.is_finite(),
            "an operator is not square, or not finite"
        );
        ensure!(size > 0.0, "an operator is zero");
        ensure!(
            (operator - operator.adjoint()).norm() <= OPERATOR_TOLERANCE * size
                && Eigendecomposition::from_hermitian(&operator.hermitian_part()).range()[0]
                    >= -OPERATOR_TOLERANCE * size,
            "an operator is not Hermitian, or has a negative eigenvalue"
        );
        // Each column of |ψ⟩⟨ψ| is a multiple of ψ. The longest has the smallest rounding error.
        let ket = operator.column(operator.diagonal().map(|entry| entry.re).imax()).normalize();
        if (operator - &ket * ket.adjoint()).norm() <= OPERATOR_TOLERANCE {
            return self.add_ket(ket.as_slice());
        }
        let id = KetId(self.kets.len() as u32);
        self.kets.push(ket);
        self.mixed_factors.insert(id, operator.hermitian_part());
        Ok(id)
    }

    /// A factor of an outcome, before any crosstalk.
    pub fn operator(&self, id: KetId) -> Matrix {
        self.mixed_factors
            .get(&id)
            .cloned()
            .unwrap_or_else(|| self.ket(id) * self.ket(id).adjoint())
    }

    /// Whether every outcome's operator is the projector on the product of its kets.
    pub fn has_only_kets(&self) -> bool {
        self.crosstalk == Crosstalk::None && self.mixed_factors.is_empty()
    }

    /// Adds a ket for each party.
    pub fn add_kets(&mut self, kets: &[Vec<Complex<f64>>]) -> Result<Vec<KetId>> {
        let dims = || kets.iter().map(Vec::len);
        ensure!(
            dims().eq(self.dims.iter().copied()),
            "the dimensions are {:?}, but {:?} in the first row",
            dims().collect::<Vec<_>>(),
            self.dims
        );
        kets.iter().map(|ket| self.add_ket(ket)).collect()
    }

    pub fn push(&mut self, outcome: Outcome) -> Result<()> {
        limits::check_count(self.outcomes.len() + 1, MAX_OUTCOMES, "outcomes")?;
        self.outcomes.push(outcome);
        Ok(())
    }

    /// Adds the counts of all 2ⁿ detector combinations behind one setting of the analysers.
    /// `ports` holds the kets of each qubit's two detectors.
    pub fn push_basis(
        &mut self,
        name: &str,
        ports: &[[KetId; 2]],
        counts: &[f64],
    ) -> Result<&mut [Outcome]> {
        let (first, qubits) = (self.outcomes.len(), ports.len());
        for (detectors, &count) in counts.iter().enumerate() {
            // Built without `format!`, because that would take half the time of reading a large file.
            let mut label = String::with_capacity(name.len() + 1 + qubits);
            label.extend([name, " "]);
            label.extend(
                (0..qubits).map(|qubit| ['0', '1'][detector_index(qubit, qubits, detectors)]),
            );
            let mut outcome = Outcome { detectors, ..Outcome::new(label, &[], count) };
            for (qubit, port) in ports.iter().enumerate() {
                outcome.kets[qubit] = port[detector_index(qubit, qubits, detectors)];
            }
            self.push(outcome)?;
        }
        Ok(&mut self.outcomes[first..])
    }

    /// Checks and sets the crosstalk.
    pub fn set_crosstalk(&mut self, crosstalk: Crosstalk) -> Result<()> {
        let qubits = self.dims.len();
        let (matrices, size) = match &crosstalk {
            Crosstalk::None => (&[][..], 0),
            Crosstalk::PerQubit(matrices) => {
                let matrix_count = matrices.len();
                ensure!(
                    matrix_count == qubits,
                    "there are {qubits} qubits, but values for {matrix_count}"
                );
                (&matrices[..], 2)
            }
            Crosstalk::Joint(matrix) => (std::slice::from_ref(matrix), self.dim()),
        };
        // Files in use carry an identity matrix of the wrong size.
        if matrices.iter().all(|matrix| matrix.is_square() && matrix.is_identity(0.0)) {
            self.crosstalk = Crosstalk::None;
            return Ok(());
        }
        ensure!(self.is_qubit_system(), "crosstalk and readout error apply to qubits only");
        for matrix in matrices {
            let (rows, columns) = matrix.shape();
            ensure!(
                (rows, columns) == (size, size),
                "the matrix is {rows} × {columns}, and must be {size} × {size}"
            );
            let is_valid = |&entry: &f64| (0.0..=1e6).contains(&entry);
            ensure!(matrix.iter().all(is_valid), "the matrix has a negative or huge entry");
        }
        self.crosstalk = crosstalk;
        Ok(())
    }
}

/// Which of a qubit's two detectors takes part in a combination.
pub fn detector_index(qubit: usize, qubits: usize, detectors: usize) -> usize {
    (detectors >> (qubits - 1 - qubit)) & 1
}

pub fn normalize_ket(amplitudes: &[Complex<f64>]) -> Result<Ket> {
    // Dividing by the largest part first keeps the squares in range.
    let largest = amplitudes.iter().fold(0.0, |max: f64, z| max.max(z.re.abs()).max(z.im.abs()));
    let is_finite = |z: &Complex<f64>| z.re.is_finite() && z.im.is_finite();
    ensure!(amplitudes.iter().all(is_finite), "an amplitude of the ket is not finite");
    ensure!(largest > 0.0, "all amplitudes of the ket are zero");
    Ok(Ket::from_column_slice(amplitudes).unscale(largest).normalize())
}
