//! The fitted channel, and its certificate.

use std::ops::ControlFlow;

use host::analysis::process::analyse;
use host::analysis::state::AnalysisOptions;
use host::error::{Error, ErrorKind};
use host::formats::tomography::Apparatus;
use host::model::experiment::{Experiment, Outcome, Sampling};
use host::model::process::{Process, format_pauli_name};
use host::solver::Observer;
use nalgebra::{Complex, DMatrix};

use crate::lab::*;
use crate::random::Random;
use crate::state_lab::{Ket, ket, pure};

fn read_circuits(circuits: &[Circuit]) -> Process {
    read(format_records(circuits), &Apparatus::default())
}

fn trace_output(choi: &Matrix) -> Matrix {
    let dim = choi.nrows().isqrt();
    Matrix::from_fn(dim, dim, |i, j| choi.view((i * dim, j * dim), (dim, dim)).trace())
}

/// The operator and the count of each outcome that occurred.
fn terms(circuits: &[Circuit]) -> Vec<(Matrix, f64)> {
    let circuit_terms = |circuit: &Circuit| {
        let input = state(&circuit.input).transpose();
        let operators =
            circuit.outcomes().into_iter().map(move |item| input.kronecker(&state(&item)));
        operators.zip(circuit.counts.clone())
    };
    circuits.iter().flat_map(circuit_terms).filter(|term| term.1 > 0.0).collect()
}

fn log_likelihood(terms: &[(Matrix, f64)], choi: &Matrix) -> f64 {
    terms.iter().map(|(operator, count)| count * operator.dotc(choi).re.ln()).sum()
}

/// An independent method: J becomes RJR, scaled on the input to preserve the trace.
fn iterate_fixed_point(terms: &[(Matrix, f64)], steps: usize) -> Matrix {
    let dim = terms[0].0.nrows().isqrt();
    (0..steps).fold(identity(dim * dim).unscale(dim as f64), |choi, _| {
        let term =
            |(operator, count): &(Matrix, f64)| operator.scale(count / operator.dotc(&choi).re);
        let ratio: Matrix = terms.iter().map(term).sum();
        let next = &ratio * choi * &ratio;
        let root = trace_output(&next).cholesky().unwrap().l().try_inverse().unwrap();
        let mut polar = root.svd(false, true);
        let inverse_root = polar.v_t.take().unwrap();
        let values = Matrix::from_diagonal(&polar.singular_values.map(Complex::from));
        let scale = (inverse_root.adjoint() * values * inverse_root).kronecker(&identity(dim));
        &scale * next * &scale
    })
}

#[test]
fn recovers_choi_and_transfer_matrices() {
    let paulis = [("H", "V", 1.0), ("D", "A", -1.0), ("R", "L", -1.0), ("H", "V", -1.0)]
        .map(|(plus, minus, sign)| state(plus) + state(minus).scale(sign));
    for qubits in 1..=3 {
        let channel = Channel::asymmetric(qubits).depolarised(0.3);
        let analysis = analyse_to_gap(
            &read_circuits(&channel.circuits(INPUTS, 1e3)),
            0.1f64.powi(7 - 2 * qubits as i32),
        );
        assert_near(analysis.choi(), &channel.choi(), 2e-3);
        let string = |index| {
            let factor = |letter| &paulis["IXYZ".find(letter).unwrap()];
            format_pauli_name(index, qubits)
                .chars()
                .fold(identity(1), |all, item| all.kronecker(factor(item)))
        };
        let strings: Vec<Matrix> = (0..1 << (2 * qubits)).map(string).collect();
        for (column, input) in strings.iter().enumerate() {
            let output = channel.apply(input).unscale(f64::from(1 << qubits));
            for (row, string) in strings.iter().enumerate() {
                let actual = analysis.transfer_matrix[(row, column)];
                assert!(
                    (actual - string.dotc(&output).re).abs() < 2e-3,
                    "{qubits}: {row}, {column}"
                );
            }
        }
    }
}

#[test]
fn gap_bounds_likelihood_shortfall() {
    let mut random = Random::new(1);
    let cases = [
        (1, INPUTS, 3.0),
        (1, INPUTS, 100.0),
        (1, INPUTS, 1e4),
        (1, "HD", 50.0),
        (2, INPUTS, 20.0),
    ];
    for (qubits, inputs, shots) in cases {
        let circuits =
            draw_shots(&Channel::asymmetric(qubits).circuits(inputs, shots), &mut random);
        let terms = terms(&circuits);
        let best =
            log_likelihood(&terms, &iterate_fixed_point(&terms, 4000 / (qubits * qubits * qubits)));
        for gap in [30.0, 0.1, 1e-4] {
            let analysis = analyse_to_gap(&read_circuits(&circuits), gap);
            let (choi, certified_gap) = (analysis.choi(), analysis.findings.solution.gap);
            let shortfall = best - log_likelihood(&terms, choi);
            assert!(
                certified_gap <= gap && shortfall <= certified_gap,
                "{shots}: {shortfall} and {certified_gap}"
            );
            // The reference must itself be near the maximum.
            assert!(shortfall > -0.01, "{shots}: {shortfall}");
            assert_near(&trace_output(choi), &identity(1 << qubits), 1e-12);
            assert!(choi.symmetric_eigenvalues().min() > -1e-12);
        }
    }
}

#[test]
fn certifies_irregular_designs() {
    let mut random = Random::new(2);
    for trial in 0..60 {
        let qubits = if trial % 6 == 0 { 2 } else { 1 };
        let gate = Channel::from_operator(&random_unitary(1 << qubits, trial));
        let channel = match trial % 4 {
            0 => Channel::from_operator(&identity(1 << qubits)),
            1 => gate.damped(0, 1.0),
            _ => gate.depolarised(random.pick(&[0.0, 1e-4, 0.2, 1.0])),
        };
        let inputs = random.pick(&[INPUTS, INPUTS, "H", "HV", "DR", "VDR"]);
        let (shots, kept) = (random.pick(&[1.0, 30.0, 1e4, 1e7]), random.pick(&[1.0, 0.6]));
        let mut circuits = channel.circuits(inputs, shots);
        for circuit in &mut circuits[1..] {
            let factor = if random.unit() < kept { random.pick(&[1.0, 1.0, 7.0]) } else { 0.0 };
            circuit.counts.iter_mut().for_each(|count| *count *= factor);
        }
        let analysis = analyse_to_gap(&read_circuits(&draw_shots(&circuits, &mut random)), 0.1);
        assert!(analysis.findings.solution.is_converged(), "trial {trial}: {analysis}");
        assert_near(&trace_output(analysis.choi()), &identity(1 << qubits), 1e-12);
    }
}

#[test]
fn certifies_few_shots_of_unitary_channel() {
    let (circuits, mut random) =
        (Channel::from_operator(&identity(2)).circuits(INPUTS, 10.0), Random::new(5));
    for trial in 0..300 {
        let analysis = analyse_to_gap(&read_circuits(&draw_shots(&circuits, &mut random)), 1e-6);
        assert!(analysis.findings.solution.is_converged(), "trial {trial}: {analysis}");
    }
}

#[test]
fn stops_at_rounding_floor() {
    let channel = Channel::asymmetric(1).depolarised(0.1);
    let analysis = analyse_to_gap(&read_circuits(&channel.circuits(INPUTS, 1e13)), 0.1);
    assert_eq!(analysis.findings.solution.status_name(), "rounding-floor");
    assert_near(analysis.choi(), &channel.choi(), 1e-5);
}

#[test]
fn recovers_lossy_channel() {
    for qubits in 1..=2 {
        let filter = real(2, &[0.9, 0.1, 0.1, 0.4]);
        let channel = Channel::asymmetric(qubits).depolarised(0.1).then(0, &[filter]);
        let rows = channel.photons("HVDR", "HVDL", 1e5);
        let analysis = analyse_to_gap(&read(table(&rows), &Apparatus::default()), 1e-4);
        assert!(!analysis.preserves_trace);
        assert_near(analysis.choi(), &channel.choi(), 1e-3);
        let survivors =
            1e5 * channel.apply(&identity(1 << qubits)).trace().re / f64::from(1 << qubits);
        assert!((analysis.findings.brightness.unwrap() / survivors - 1.0).abs() < 1e-3);
        let same = Process::from_labels(rows, &Apparatus::default()).unwrap();
        assert_near(analyse_to_gap(&same, 1e-4).choi(), analysis.choi(), 1e-12);
    }
}

#[test]
fn corrects_readout_error_on_output() {
    let channel = Channel::asymmetric(2).depolarised(0.2);
    let [left, right] = [[0.98, 0.1, 0.02, 0.9], [0.93, 0.01, 0.07, 0.99]];
    let per_qubit =
        DMatrix::from_row_slice(2, 2, &left).kronecker(&DMatrix::from_row_slice(2, 2, &right));
    let mut joint = per_qubit.clone();
    joint[(3, 0)] += 0.05;
    joint[(0, 0)] -= 0.05;
    let by_qubit =
        Apparatus { readout_error: "0.02:0.1,0.07:0.01".parse().ok(), ..Default::default() };
    let by_matrix = Apparatus { crosstalk: Some(joint.clone()), ..Default::default() };
    for (matrix, apparatus) in [(per_qubit, by_qubit), (joint, by_matrix)] {
        let observed: Vec<_> = channel
            .circuits(INPUTS, 1e4)
            .iter()
            .map(|item| item.apply_readout_error(&matrix))
            .collect();
        assert_near(
            analyse_to_gap(&read(format_records(&observed), &apparatus), 1e-2).choi(),
            &channel.choi(),
            1e-3,
        );
    }
}

#[test]
fn incomplete_inputs_give_fidelity_range() {
    // From H and V alone, the identity cannot be told from Z or from full dephasing.
    let circuits =
        draw_shots(&Channel::from_operator(&identity(2)).circuits("HV", 1e4), &mut Random::new(3));
    let analysis = analyse_with_target(&read_circuits(&circuits), &identity(2));
    for ((_, uncertainty), min) in
        [(analysis.process_fidelity(), 0.0), (analysis.gate_fidelity(), 1.0 / 3.0)]
            .map(|(actual, min)| (actual.unwrap(), min))
    {
        let [low, high] = uncertainty.limits.unwrap();
        assert!(
            uncertainty.is_undetermined && (low - min).abs() < 0.01 && high > 0.99,
            "{uncertainty:?}"
        );
    }
    assert_eq!(
        analysis.findings.undetermined.join(", "),
        "X → X, X → Y, X → Z, Y → X, Y → Y, Y → Z"
    );
}

#[test]
fn positivity_determines_unitary_from_three_inputs() {
    let circuits =
        draw_shots(&Channel::from_operator(&identity(2)).circuits("HVD", 1e4), &mut Random::new(3));
    let (_, uncertainty) =
        analyse_with_target(&read_circuits(&circuits), &identity(2)).process_fidelity().unwrap();
    assert!(
        !uncertainty.is_undetermined && uncertainty.limits.unwrap()[0] > 0.99,
        "{uncertainty:?}"
    );
}

#[test]
fn transposition_is_poor_fit() {
    // Transposition is positive, but not completely so.
    let mut circuits = Channel::from_operator(&identity(2)).circuits(INPUTS, 1e3);
    circuits.iter_mut().filter(|item| item.axes == "2").for_each(|item| item.counts.reverse());
    let analysis = analyse_with_target(&read_circuits(&circuits), &identity(2));
    assert!(analysis.findings.goodness.is_poor());
    assert!(analysis.to_string().contains("intervals are widened"));
}

#[test]
fn observer_cancels_fit() {
    let process = read_circuits(&Channel::asymmetric(1).circuits(INPUTS, 1e3));
    let mut options = AnalysisOptions::default();
    options.settings.observer = Observer::new(|_| ControlFlow::Break(()));
    assert_eq!(analyse("file", &process, &options).err(), Some(Error::new(ErrorKind::Cancelled)));
}

/// Exact counts of `channel` for H and three inputs within `angle` of it, in a generic basis.
fn build_nearly_dependent_process(
    channel: &Channel,
    angle: f64,
    shots: f64,
) -> (Process, Vec<(Matrix, f64)>) {
    let mut experiment = Experiment::from_qubits(2, Sampling::Shots).unwrap();
    let (rotation, mut terms) = (random_unitary(2, 7), Vec::new());
    for offset in [Complex::ZERO, Complex::ONE, -Complex::ONE, Complex::I] {
        let input = &rotation * Ket::from_vec(vec![Complex::ONE, offset * angle]).normalize();
        for letter in ["H", "V", "D", "A", "R", "L"] {
            let factors = [input.conjugate(), ket(letter)];
            let operator = pure(&factors[0].kronecker(&factors[1]));
            let count = shots * operator.dotc(&channel.choi()).re;
            let kets = factors.map(|factor| experiment.add_ket(factor.as_slice()).unwrap());
            experiment.push(Outcome::new(letter.into(), &kets, count)).unwrap();
            terms.push((operator, count));
        }
    }
    (Process::from_choi(experiment, 4).unwrap(), terms)
}

#[test]
fn gap_bounds_shortfall_for_nearly_dependent_inputs() {
    for noise in [0.1, 1e-7] {
        let channel = Channel::from_operator(&random_unitary(2, 5)).depolarised(noise);
        for (angle, shots) in
            [1e-2, 1e-4, 1e-8, 1e-14].into_iter().flat_map(|angle| [(angle, 1e3), (angle, 1e9)])
        {
            let (process, terms) = build_nearly_dependent_process(&channel, angle, shots);
            let analysis = analyse_to_gap(&process, 0.1);
            let solution = &analysis.findings.solution;
            // The counts are exact, so the true channel is the optimum.
            let shortfall =
                log_likelihood(&terms, &channel.choi()) - log_likelihood(&terms, analysis.choi());
            let case = format!(
                "noise {noise}, angle {angle}, {shots} shots: {shortfall}, gap {}",
                solution.gap
            );
            assert!(shortfall <= solution.gap, "{case}");
            assert_eq!(solution.is_converged(), solution.gap <= 0.1, "{case}");
            assert!(solution.is_converged() || shots > 1e3, "{case}");
            assert_near(&trace_output(analysis.choi()), &identity(2), 1e-12);
        }
    }
}
