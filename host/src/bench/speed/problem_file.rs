//! Generated problems as files, so that other solvers can be timed on the same data.

use std::collections::HashMap;

use nalgebra::Complex;
use serde::Serialize;

use crate::error::Result;
use crate::model::problem::{DomainKind, Operators, Problem, transpose_hermitian};
use crate::simulate::states::list_pauli_outcomes;

/// The JSON that `lbsda solve` reads.
pub fn format_problem(problem: &Problem) -> Result<String> {
    let dim = problem.dim;
    let parts = |values: &[Complex<f64>]| {
        let (re, im) = values.iter().map(|value| (value.re, value.im)).unzip();
        Parts::<Vec<f64>> { re, im }
    };
    match &problem.operators {
        Operators::Rows(rows) => format_json(problem, "operators", rows.chunks(dim)),
        Operators::Kets(kets) => format_json(problem, "kets", kets.chunks(dim).map(parts)),
        Operators::Matrices(matrices) => {
            let matrix = |entries: &[Complex<f64>]| {
                let (re, im) = entries.chunks(dim).map(parts).map(|row| (row.re, row.im)).unzip();
                Parts::<Vec<_>> { re, im }
            };
            format_json(
                problem,
                "operators",
                transpose_hermitian(matrices.clone()).chunks(dim * dim).map(matrix),
            )
        }
        Operators::Paulis(paulis) => {
            let names: HashMap<_, _> = list_pauli_outcomes(dim.ilog2()).collect();
            format_json(problem, "paulis", paulis.iter().map(|pauli| &names[pauli]))
        }
    }
}

#[derive(Serialize)]
struct Parts<T> {
    re: T,
    im: T,
}

fn format_json(
    problem: &Problem,
    key: &str,
    operators: impl Iterator<Item = impl Serialize>,
) -> Result<String> {
    let domain = match problem.domain {
        DomainKind::Simplex => "simplex",
        DomainKind::Symmetric => "symmetric",
        DomainKind::Hermitian => "hermitian",
    };
    let operators = serde_json::to_string(&operators.collect::<Vec<_>>())?;
    let weights = serde_json::to_string(&problem.counts)?;
    Ok(format!(r#"{{"domain":"{domain}","{key}":{operators},"weights":{weights}}}"#))
}
