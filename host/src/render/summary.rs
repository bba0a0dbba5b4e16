//! The interface of every analysis result.

use std::fmt::Display;

use serde_json::Value;

use crate::solver::Solution;

/// The result of an analysis. `Display` gives the text that its command prints.
pub trait Summary: Display {
    /// The fit behind the result, with all warnings.
    fn solution(&self) -> &Solution;

    /// What the command prints with `--json`.
    fn json(&self) -> Value;

    /// Whether the gap is as small as requested.
    fn is_converged(&self) -> bool {
        self.solution().is_converged()
    }
}
