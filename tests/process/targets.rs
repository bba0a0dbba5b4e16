//! Gates by name, and targets as matrices.

use host::formats::tomography::Apparatus;
use host::model::process::Process;
use nalgebra::Complex;

use crate::lab::*;

/// A process of this number of qubits, from Qiskit's records or from photons. Its counts do not matter.
fn process(qubits: usize, has_shots: bool) -> Process {
    let letters = "H".repeat(qubits);
    if !has_shots {
        return Process::from_labels([(&letters, &letters, 1.0)], &Apparatus::default()).unwrap();
    }
    let circuit =
        Circuit { input: letters, axes: "0".repeat(qubits), counts: vec![1.0; 1 << qubits] };
    read(format_records(&[circuit]), &Apparatus::default())
}

/// The matrix that takes each basis state to its entry in `images`.
fn permutation(images: &[usize]) -> Matrix {
    Matrix::from_fn(images.len(), images.len(), |to, from| f64::from(images[from] == to).into())
}

fn assert_gate(process: &Process, name: &str, unitary: &Matrix) {
    let choi = process.gate(name).unwrap().matrix(unitary.len()).scale(unitary.nrows() as f64);
    assert!((choi - Channel::from_operator(unitary).choi()).norm() < 1e-12, "{name}");
}

#[test]
fn qubit_0_is_control() {
    let (right, left) = (permutation(&[0, 3, 2, 1]), permutation(&[0, 1, 3, 2]));
    assert_gate(&process(2, true), "cnot", &right);
    assert_gate(&process(2, true), "CX:1,0", &left);
    assert_gate(&process(2, false), "cnot", &left);
    assert_gate(&process(2, false), "cnot:1, 0", &right);
    assert_gate(&process(3, true), "toffoli", &permutation(&[0, 1, 2, 7, 4, 5, 6, 3]));
    assert_gate(&process(3, false), "toffoli", &permutation(&[0, 1, 2, 3, 4, 5, 7, 6]));
    assert_gate(&process(3, false), "fredkin", &permutation(&[0, 1, 2, 3, 4, 6, 5, 7]));
    assert_gate(&process(3, true), "cnot:2,0", &permutation(&[0, 1, 2, 3, 5, 4, 7, 6]));
}

#[test]
fn gates_match_their_matrices() {
    let one = process(1, true);
    let s = Matrix::from_diagonal(&vec![Complex::ONE, Complex::I].into());
    let h = real(2, &[1.0, 1.0, 1.0, -1.0]);
    for (name, unitary) in [("identity", identity(2)), ("x", permutation(&[1, 0])), ("h s", &s * h)]
    {
        assert_gate(&one, name, &unitary);
    }
}

#[test]
fn gate_sequences_satisfy_identities() {
    let (one, two) = (process(1, true), process(2, true));
    let same = [
        (&one, "t t", "s"),
        (&one, "s s", "z"),
        (&one, "s sdg tdg t", "id"),
        (&one, "x z", "y"),
        (&one, "h s h", "sx"),
        (&two, "h:1 cnot h:1", "cz"),
        (&two, "cnot cnot:1,0 cnot", "swap"),
        (&two, "s:0 s:1 cz swap", "iswap"),
        (&two, "s:0 sx:1 cnot x:0", "ecr"),
        (&process(3, true), "h:2 ccx h:2", "ccz"),
    ];
    for (process, sequence, name) in same {
        let size = 1 << (2 * process.qubits());
        let [first, second] = [sequence, name].map(|item| process.gate(item).unwrap().matrix(size));
        assert!((first - second).norm() < 1e-12, "{name}");
    }
}

#[test]
fn rejects_invalid_gate_names() {
    let two = process(2, true);
    let names = [
        ("x", "as in x:0"),
        ("cnot:0,0", "as in cnot:0,1"),
        ("cnot:0,2", "from 0 to 1"),
        ("toffoli", "acts on 3 qubits"),
        ("phi+", "is no file"),
        (" ", "expected a file"),
    ];
    for (name, cause) in names {
        let message = two.gate(name).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn rejects_invalid_target_matrices() {
    let two = process(2, true);
    let swap = permutation(&[0, 2, 1, 3]);
    let matrices =
        [(identity(2), "4 × 4"), (state("HD"), "not unitary"), (swap.kronecker(&swap), "negative")];
    for (matrix, cause) in matrices {
        let message = format!("{:#}", two.target(&rows(&matrix)).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn gate_fidelity_is_mean_over_inputs() {
    let (gate, channel) = (random_unitary(2, 5), Channel::asymmetric(1).depolarised(0.1));
    let process = read(format_records(&channel.circuits(INPUTS, 1e4)), &Apparatus::default());
    // The six Pauli states have the second moments of all pure states.
    let fidelity =
        |input: Matrix| Channel::from_operator(&gate).apply(&input).dotc(&channel.apply(&input)).re;
    let mean = words("HVDARL", 1).iter().map(|item| fidelity(state(item))).sum::<f64>() / 6.0;
    for target in [gate.scale(3.0), Channel::from_operator(&gate).choi()] {
        let analysis = analyse_with_target(&process, &target);
        assert!((analysis.process_fidelity().unwrap().0 - channel.fidelity(&gate)).abs() < 1e-4);
        let (actual, uncertainty) = analysis.gate_fidelity().unwrap();
        let [low, high] = uncertainty.limits.unwrap();
        assert!((actual - mean).abs() < 1e-4 && low < mean && mean < high && high - low < 0.02);
    }
}

#[test]
fn mixed_target_has_no_gate_fidelity() {
    let channel = Channel::asymmetric(1).depolarised(0.1);
    let process = read(format_records(&channel.circuits(INPUTS, 1e4)), &Apparatus::default());
    let analysis = analyse_with_target(&process, &channel.choi());
    assert!(analysis.process_fidelity().unwrap().0 > 0.9999 && analysis.gate_fidelity().is_none());
}
