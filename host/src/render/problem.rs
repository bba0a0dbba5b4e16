//! The solution of a problem file as text and JSON.

use std::fmt;

use serde_json::{Value, json};

use super::Summary;
use crate::analysis::problem::ProblemSolution;
use crate::solver::{Estimate, Solution};

impl Summary for ProblemSolution {
    fn solution(&self) -> &Solution {
        &self.solution
    }

    fn json(&self) -> Value {
        self.solution.to_json(json!({}))
    }

    fn is_converged(&self) -> bool {
        self.solution.is_converged() && !self.has_missed_gap
    }
}

/// A vector as one weight per line, or a matrix row by row.
impl fmt::Display for ProblemSolution {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut write_line = |cells: Vec<String>| writeln!(out, "{}", cells.join("  "));
        match &self.solution.estimate {
            Estimate::Vector(weights) => {
                weights.iter().try_for_each(|weight| write_line(vec![format!("{weight:.6}")]))
            }
            Estimate::Symmetric(matrix) => matrix
                .row_iter()
                .try_for_each(|row| write_line(row.iter().map(|x| format!("{x:9.6}")).collect())),
            Estimate::Hermitian(matrix) => matrix.row_iter().try_for_each(|row| {
                write_line(row.iter().map(|z| format!("{:9.6}{:+.6}i", z.re, z.im)).collect())
            }),
        }?;
        write!(out, "mean loss {:.10}\n{}", self.solution.objective, self.solution.summary())
    }
}
