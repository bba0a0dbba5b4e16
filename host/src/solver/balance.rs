//! Whether a problem's operators sum to a multiple of the identity.

use nalgebra::{Complex, DMatrix, DVector};

use crate::model::problem::{Operators, Problem};

/// The maximum change of the log-likelihood from treating a nearly balanced problem as balanced.
const MAX_NATS: f64 = 2e-4;

/// A balanced table is not rescaled, so each observed operator needs an entry that f32 can square.
const MIN_ENTRY: f64 = 1e-15;

/// True if the sum equals cI within `MAX_NATS`, for a c within the range of f32.
pub fn is_balanced(problem: &Problem) -> bool {
    let (d, outcomes) = (problem.dim, problem.counts.len());
    // The sum's diagonal, and the squared norm of the rest.
    let split = |sum: DMatrix<Complex<f64>>| {
        let diagonal = sum.map_diagonal(|entry| entry.re);
        let off_diagonal =
            (sum - DMatrix::from_diagonal(&diagonal.map(Complex::from))).norm_squared();
        (diagonal, off_diagonal)
    };
    let (diagonal, off_diagonal): (DVector<f64>, f64) = match &problem.operators {
        Operators::Rows(rows) if rows.len() == d * outcomes => {
            (DMatrix::from_column_slice(d, outcomes, rows).column_sum(), 0.0)
        }
        Operators::Kets(kets) if kets.len() == d * outcomes => {
            let kets = DMatrix::from_column_slice(d, outcomes, kets);
            split(&kets * kets.adjoint())
        }
        Operators::Matrices(matrices) if matrices.len() == d * d * outcomes => {
            let sum = DMatrix::from_column_slice(d * d, outcomes, matrices).column_sum();
            split(DMatrix::from_column_slice(d, d, sum.as_slice()))
        }
        _ => return false,
    };
    // With a background the operators must sum to I itself.
    let multiple = if problem.background.is_some() { 1.0 } else { diagonal.mean() };
    // Along an undetermined direction, a relative imbalance δ changes the loss by up to 2Nδ nats.
    let imbalance =
        (diagonal.add_scalar(-multiple).norm_squared() + off_diagonal).sqrt() / multiple;
    let nats = 2.0 * imbalance * problem.counts.iter().sum::<f64>().max(1.0);
    (1e-6..1e6).contains(&multiple) && nats < MAX_NATS && is_representable_in_f32(problem)
}

fn is_representable_in_f32(Problem { operators, counts, .. }: &Problem) -> bool {
    fn has_large_entries<E>(entries: &[E], counts: &[f64], size: fn(&E) -> f64) -> bool {
        let mut outcomes = entries.chunks((entries.len() / counts.len().max(1)).max(1)).zip(counts);
        outcomes.all(|(entries, &count)| {
            count == 0.0 || entries.iter().any(|entry| size(entry) > MIN_ENTRY)
        })
    }
    match operators {
        Operators::Rows(rows) => has_large_entries(rows, counts, |entry| *entry),
        Operators::Kets(entries) => has_large_entries(entries, counts, Complex::norm_sqr),
        Operators::Matrices(entries) => has_large_entries(entries, counts, Complex::l1_norm),
        Operators::Paulis(_) => true,
    }
}
