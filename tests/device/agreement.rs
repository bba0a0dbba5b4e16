//! The host in f32 and every board give the same bits.

use host::device::Board;
use host::device::instrument::Device;
use host::model::problem::DomainKind::{Hermitian, Simplex, Symmetric};
use host::model::problem::{Operators, Problem};
use host::solver::{self, Events, Method, Precision, Settings, Solution};
use lbsda_core::Status;
use lbsda_core::operator::Pauli;

use crate::problems::{dense_problem, random_problem, spectrum};

fn solve_on_host_and_board(problem: &Problem, method: Method, board: Board) -> [Solution; 2] {
    let host = Settings { method, gap: 1.0, precision: Precision::F32, ..Settings::default() };
    let board = Settings { device: Some(Device::Qemu(board).into()), ..host.clone() };
    [host, board].map(|settings| solver::solve(problem, &settings).unwrap())
}

fn assert_agreement(problem: &Problem, method: Method, board: Board) {
    let case = format!("{board}, {:?} {} × {}", problem.domain, problem.dim, problem.counts.len());
    let [host, device] = solve_on_host_and_board(problem, method, board);
    let result = |solution: &Solution| {
        (
            solution.estimate.clone(),
            solution.gap,
            solution.status,
            solution.signal,
            solution.iterations,
        )
    };
    assert_eq!(result(&host), result(&device), "{case}");
    assert!(matches!(device.status, None | Some(Status::Certified)), "{case}");
    assert!(device.instructions.unwrap() > 1000, "{case}");
}

/// Covers every dispatch path of the firmware, at the largest sizes of the smallest board.
fn assert_all_kinds_agree(board: Board) {
    let drawn = || Events::Drawn { count: 600, seed: 3 };
    let (qubits, simplex) = (random_problem(Hermitian, 4, 36), random_problem(Simplex, 16, 34));
    for problem in [
        &qubits,
        &simplex,
        &random_problem(Hermitian, 2, 6),
        &random_problem(Symmetric, 4, 20),
        &dense_problem(Hermitian, 4, 20),
        &dense_problem(Symmetric, 3, 12),
        &spectrum(64, 5, None),
        &spectrum(64, 3, Some(40.0)),
    ] {
        assert_agreement(problem, Method::Certified, board);
    }
    let grouped_events = Events::Listed((0..2000).map(|event| event / 20 % 36).collect());
    for (problem, method) in [
        (&qubits, Method::LbSda { batch: 1, events: drawn() }),
        (&simplex, Method::LbSda { batch: 3, events: drawn() }),
        (&qubits, Method::Stream { half_life: 0, events: grouped_events }),
        (&dense_problem(Hermitian, 4, 20), Method::Stream { half_life: 200, events: drawn() }),
    ] {
        assert_agreement(problem, method, board);
    }
}

#[test]
#[ignore = "needs QEMU"]
fn mps2_results_match_host() {
    assert_all_kinds_agree(Board::Mps2);
}

#[test]
#[ignore = "needs QEMU"]
fn netduino_results_match_host() {
    assert_all_kinds_agree(Board::Netduino);
    assert_agreement(&random_problem(Hermitian, 8, 216), Method::Certified, Board::Netduino);
}

#[test]
#[ignore = "needs QEMU"]
fn microbit_results_match_host() {
    assert_all_kinds_agree(Board::Microbit);
}

#[test]
#[ignore = "needs QEMU"]
fn default_board_solves_documented_sizes() {
    for problem in [
        random_problem(Hermitian, 8, 216),
        random_problem(Hermitian, 4, 240),
        spectrum(1024, 16, None),
        random_problem(Hermitian, 9, 120),
        random_problem(Simplex, 100, 12),
    ] {
        assert_agreement(&problem, Method::Certified, Board::default());
    }
}

/// The host applies Pauli strings by a fast transform, and a board gets them as matrices.
#[test]
#[ignore = "needs QEMU"]
fn pauli_strings_agree_within_the_gap() {
    let names = ["+XI", "-XI", "+YZ", "-YZ", "+ZZ", "-ZZ", "+IY", "-IY"];
    let operators = Operators::Paulis(names.map(|name| Pauli::parse(name).unwrap()).into());
    let problem = Problem { operators, ..random_problem(Hermitian, 4, names.len()) };
    let [host, device] = solve_on_host_and_board(&problem, Method::Certified, Board::default());
    assert!((host.objective - device.objective).abs() * problem.counts.iter().sum::<f64>() <= 1.0);
}
