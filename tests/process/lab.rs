//! A simulator that shares no code with the product: channels as Kraus operators, and the
//! files that they would give.

use host::analysis::process::{Analysis, analyse};
use host::analysis::state::AnalysisOptions;
use host::formats::tomography::{Apparatus, TomographyFile};
use host::model::process::Process;
use nalgebra::{Complex, DMatrix};

use serde_json::{Value, json};

use crate::coverage_support::draw_multinomial;
use crate::random::Random;
pub use crate::state_lab::{Matrix, TestDirectory, estimate, words};
use crate::state_lab::{ket, pure};

/// Qiskit's inputs by `p_idx`, and its outcomes by `m_idx` and bit.
pub const INPUTS: &str = "HVDR";
const OUTCOMES: [[char; 2]; 3] = [['H', 'V'], ['D', 'A'], ['R', 'L']];

pub fn real(dim: usize, rows: &[f64]) -> Matrix {
    DMatrix::from_row_slice(dim, dim, rows).map(Complex::from)
}

pub fn identity(dim: usize) -> Matrix {
    Matrix::identity(dim, dim)
}

/// The projector of letters such as `HR`.
pub fn state(letters: &str) -> Matrix {
    pure(&ket(letters))
}

pub fn random_unitary(dim: usize, seed: u64) -> Matrix {
    let mut random = Random::new(seed);
    Matrix::from_fn(dim, dim, |_, _| Complex::new(random.normal(), random.normal())).qr().q()
}

pub fn rows(matrix: &Matrix) -> Vec<Vec<Complex<f64>>> {
    matrix.row_iter().map(|row| row.iter().copied().collect()).collect()
}

/// A channel, as its Kraus operators.
#[derive(Clone)]
pub struct Channel(pub Vec<Matrix>);

impl Channel {
    pub fn from_operator(operator: &Matrix) -> Self {
        Self(vec![operator.clone()])
    }

    /// Complex, not unital, and different on each qubit.
    pub fn asymmetric(qubits: usize) -> Self {
        let rotated = Self::from_operator(&random_unitary(1 << qubits, 5));
        (0..qubits).fold(rotated, |all, factor| all.damped(factor, 0.3 / (1 + 2 * factor) as f64))
    }

    pub fn qubits(&self) -> usize {
        self.0[0].nrows().ilog2() as usize
    }

    /// Followed by these Kraus operators on one tensor factor, counted from the left.
    pub fn then(&self, factor: usize, operators: &[Matrix]) -> Self {
        let [left, right] =
            [factor, self.qubits() - 1 - factor].map(|qubits| identity(1 << qubits));
        let whole = operators.iter().map(|operator| left.kronecker(operator).kronecker(&right));
        Self(whole.flat_map(|after| self.0.iter().map(move |before| &after * before)).collect())
    }

    /// Followed by a decay from 1 to 0 with this probability.
    pub fn damped(&self, factor: usize, probability: f64) -> Self {
        let no_decay = real(2, &[1.0, 0.0, 0.0, (1.0 - probability).sqrt()]);
        self.then(factor, &[no_decay, real(2, &[0.0, probability.sqrt(), 0.0, 0.0])])
    }

    /// With this fraction of the output replaced by white noise.
    pub fn depolarised(&self, fraction: f64) -> Self {
        let dim = self.0[0].nrows();
        let size = (fraction / dim as f64).sqrt();
        let unit = |index| {
            Matrix::from_fn(dim, dim, |i, j| (size * f64::from(i * dim + j == index)).into())
        };
        let kept = self.0.iter().map(|operator| operator.scale((1.0 - fraction).sqrt()));
        Self(kept.chain((0..dim * dim).map(unit)).collect())
    }

    pub fn apply(&self, input: &Matrix) -> Matrix {
        self.0.iter().map(|operator| operator * input * operator.adjoint()).sum()
    }

    /// Σ |i⟩⟨j| ⊗ E(|i⟩⟨j|), scaled to the trace d.
    pub fn choi(&self) -> Matrix {
        let dim = self.0[0].nrows();
        let unit = |index| Matrix::from_fn(dim, dim, |i, j| f64::from(i * dim + j == index).into());
        let choi: Matrix =
            (0..dim * dim).map(unit).map(|item| item.kronecker(&self.apply(&item))).sum();
        choi.scale(dim as f64 / choi.trace().re)
    }

    pub fn fidelity(&self, unitary: &Matrix) -> f64 {
        Self::from_operator(unitary).choi().dotc(&self.choi()).re / unitary.len() as f64
    }

    /// Every Pauli basis behind each product of the `inputs`, with the expected counts.
    pub fn circuits(&self, inputs: &str, shots: f64) -> Vec<Circuit> {
        let mut circuits = Vec::new();
        for input in words(inputs, self.qubits()) {
            let output = self.apply(&state(&input));
            for axes in words("012", self.qubits()) {
                let mut circuit = Circuit { input: input.clone(), axes, counts: Vec::new() };
                let count = |letters: &String| shots * state(letters).dotc(&output).re.max(0.0);
                circuit.counts = circuit.outcomes().iter().map(count).collect();
                circuits.push(circuit);
            }
        }
        circuits
    }

    /// Each input and setting, with the expected count for this number of photons.
    pub fn photons(
        &self,
        inputs: &str,
        settings: &str,
        photons: f64,
    ) -> Vec<(String, String, f64)> {
        let mut rows = Vec::new();
        for input in words(inputs, self.qubits()) {
            let output = self.apply(&state(&input));
            for setting in words(settings, self.qubits()) {
                let count = photons * state(&setting).dotc(&output).re.max(0.0);
                rows.push((input.clone(), setting, count));
            }
        }
        rows
    }
}

/// Letters, digits and bits are in tensor order.
#[derive(Clone)]
pub struct Circuit {
    pub input: String,
    pub axes: String,
    pub counts: Vec<f64>,
}

impl Circuit {
    pub fn outcomes(&self) -> Vec<String> {
        let letter =
            |(axis, bit): (u8, u8)| OUTCOMES[usize::from(axis - b'0')][usize::from(bit - b'0')];
        let letters = |bits: &String| self.axes.bytes().zip(bits.bytes()).map(letter).collect();
        words("01", self.axes.len()).iter().map(letters).collect()
    }

    pub fn draw_shots(&self, random: &mut Random) -> Self {
        Self {
            counts: draw_multinomial(&self.counts, self.counts.iter().sum(), random),
            ..self.clone()
        }
    }

    /// Seen through a matrix whose entry (k, l) is the probability of reading outcome l as k.
    pub fn apply_readout_error(&self, matrix: &DMatrix<f64>) -> Self {
        let counts = matrix * nalgebra::DVector::from_column_slice(&self.counts);
        Self { counts: counts.data.into(), ..self.clone() }
    }

    /// As qiskit-experiments saves it, for a basis of these `inputs`. Lists have qubit 0 first.
    pub fn record(&self, inputs: &str) -> Value {
        let qubits = self.axes.len();
        let counts = words("01", qubits).into_iter().zip(&self.counts).filter(|item| *item.1 > 0.0);
        json!({
            "counts": counts.map(|(bits, &count)| (bits, count)).collect::<Value>(),
            "metadata": {
                "clbits": (0..qubits).collect::<Vec<_>>(),
                "cond_clbits": null,
                "m_idx": self.axes.bytes().rev().map(|axis| axis - b'0').collect::<Vec<_>>(),
                "p_idx": self.input.chars().rev().map(|index| inputs.find(index)).collect::<Vec<_>>(),
            },
        })
    }
}

pub fn draw_shots(circuits: &[Circuit], random: &mut Random) -> Vec<Circuit> {
    circuits.iter().map(|circuit| circuit.draw_shots(random)).collect()
}

pub fn format_records(circuits: &[Circuit]) -> String {
    circuits.iter().map(|circuit| circuit.record(INPUTS)).collect::<Value>().to_string()
}

pub fn table(rows: &[(String, String, f64)]) -> String {
    let lines = rows.iter().map(|(input, setting, count)| format!("{input},{setting},{count}\n"));
    format!("input,setting,counts\n{}", lines.collect::<String>())
}

pub fn read(text: String, apparatus: &Apparatus) -> Process {
    Process::parse(TomographyFile::new("file".into(), text), apparatus).unwrap().remove(0).1
}

/// The analysis with a unitary or a Choi matrix as its target.
pub fn analyse_with_target(process: &Process, target: &Matrix) -> Analysis {
    let target = Some(("target".into(), process.target(&rows(target)).unwrap()));
    analyse("file", process, &AnalysisOptions { target, ..AnalysisOptions::default() }).unwrap()
}

/// The analysis without a target, to this gap.
pub fn analyse_to_gap(process: &Process, gap: f64) -> Analysis {
    let mut options = AnalysisOptions::default();
    options.settings = options.settings.with_gap(Some(gap));
    analyse("file", process, &options).unwrap()
}

pub fn assert_near(actual: &Matrix, expected: &Matrix, tolerance: f64) {
    let distance = (actual - expected).camax();
    assert!(distance <= tolerance, "an element is off by {distance:e}");
}
