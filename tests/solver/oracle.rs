//! Plain formulas on nalgebra, which share nothing with the code under test.

use host::model::problem::{DomainKind, Operators, Problem};
use nalgebra::{DMatrix, DVector};
use serde_json::Value;

use crate::states::{C, projector};

/// The largest difference between entries.
pub fn distance(a: &DMatrix<C>, b: &DMatrix<C>) -> f64 {
    (a - b)
        .iter()
        .map(|entry| entry.norm())
        .fold(0.0, |most, size| if size <= most { most } else { size })
}

pub fn eigenvalues(matrix: &DMatrix<C>) -> DVector<f64> {
    matrix.symmetric_eigenvalues()
}

/// An estimate as the command line prints it. A vector becomes the diagonal.
pub fn matrix_from_json(value: &Value) -> DMatrix<C> {
    if value.is_object() {
        return matrix_from_json(&value["re"]) + matrix_from_json(&value["im"]) * C::I;
    }
    let d = value.as_array().unwrap().len();
    let entry = |j: usize, k: usize| {
        if value[j].is_array() {
            value[j][k].as_f64()
        } else {
            value[j].as_f64().map(|x| if j == k { x } else { 0.0 })
        }
    };
    DMatrix::from_fn(d, d, |j, k| entry(j, k).unwrap().into())
}

pub fn assert_is_state(state: &DMatrix<C>, tolerance: f64) {
    assert_is_state_above(state, tolerance, 0.0);
}

/// The same, with every eigenvalue above `least`.
pub fn assert_is_state_above(state: &DMatrix<C>, tolerance: f64, least: f64) {
    assert_eq!(*state, state.adjoint());
    assert!((state.trace().re - 1.0).abs() <= tolerance, "trace {}", state.trace());
    assert!(eigenvalues(state).min() > least, "eigenvalues {}", eigenvalues(state));
}

/// The expected counts of each outcome, if the state accounts for `signal` of them.
fn expected(problem: &Problem, state: &DMatrix<C>, signal: f64) -> Vec<f64> {
    let d = problem.dim;
    let probabilities: Vec<f64> = match &problem.operators {
        Operators::Rows(rows) => {
            rows.chunks(d).map(|row| (0..d).map(|j| row[j] * state[(j, j)].re).sum()).collect()
        }
        Operators::Kets(kets) => kets
            .chunks(d)
            .map(|ket| (projector(&DVector::from_row_slice(ket)) * state).trace().re)
            .collect(),
        other => panic!("{other:?}"),
    };
    let noise =
        |outcome: usize| problem.background.as_ref().map_or(0.0, |background| background[outcome]);
    probabilities
        .iter()
        .enumerate()
        .map(|(outcome, probability)| signal * probability + noise(outcome))
        .collect()
}

/// The log-likelihood of `better` less that of `worse`, in nats. Each is a state and its signal.
pub fn advantage(problem: &Problem, better: (&DMatrix<C>, f64), worse: (&DMatrix<C>, f64)) -> f64 {
    let pairs =
        expected(problem, better.0, better.1).into_iter().zip(expected(problem, worse.0, worse.1));
    let terms = pairs
        .zip(&problem.counts)
        .filter(|(_, count)| **count > 0.0)
        .map(|((a, b), count)| count * ((a - b) / b).ln_1p());
    terms.sum::<f64>() - (better.1 - worse.1)
}

/// N log λmax(R), for a problem without a background.
pub fn certificate(problem: &Problem, state: &DMatrix<C>) -> f64 {
    let (d, total) = (problem.dim, problem.counts.iter().sum::<f64>());
    let mut sum = DMatrix::<C>::zeros(d, d);
    for (outcome, expected) in expected(problem, state, total).into_iter().enumerate() {
        let weight = C::from(if problem.counts[outcome] > 0.0 {
            problem.counts[outcome] / expected
        } else {
            0.0
        });
        match &problem.operators {
            Operators::Rows(rows) => {
                (0..d).for_each(|j| sum[(j, j)] += weight * rows[outcome * d + j])
            }
            Operators::Kets(kets) => {
                sum += projector(&DVector::from_row_slice(&kets[outcome * d..][..d])) * weight
            }
            other => panic!("{other:?}"),
        }
    }
    let top = if problem.domain == DomainKind::Simplex {
        sum.map_diagonal(|entry| entry.re).max()
    } else {
        eigenvalues(&sum).max()
    };
    total * top.ln()
}
