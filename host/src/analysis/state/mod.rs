//! State tomography, and the options and results that all tomography analyses share.

mod conditioning;
pub mod counting;
pub mod model;

use crate::error::Message;
use crate::model::target::Target;
use crate::solver::{Settings, Solution};
use crate::statistics::bootstrap::BootstrapErrors;
use crate::statistics::comparison::Comparison;
use crate::statistics::goodness::GoodnessOfFit;
use crate::statistics::quantities::{QuantityKind, StateMetrics, System};
use crate::statistics::uncertainty::Uncertainty;

#[derive(Clone, Default)]
pub struct AnalysisOptions {
    pub settings: Settings,
    /// The target's name, and the target.
    pub target: Option<(String, Target)>,
    /// Compute the intervals of all quantities, and not only of the fidelity.
    pub all_intervals: bool,
    /// Compute standard deviations, from this number of resamples or from the default number.
    pub errors: Option<Option<usize>>,
    pub seed: u64,
    /// R is (H − iV)/√2.
    pub swap_circular: bool,
}

/// The result of a tomography analysis.
pub struct Analysis {
    pub name: String,
    pub system: System,
    /// What was measured, in a few words.
    pub data: String,
    /// The total number of counts.
    pub counts: f64,
    /// The source's counts per second in a complete basis, at efficiency 1.
    pub brightness: Option<f64>,
    /// The target's name.
    pub target: Option<String>,
    /// The fitted matrix and its quantities.
    pub metrics: StateMetrics,
    /// One entry for each value of each of those quantities.
    pub uncertainties: Vec<Vec<Uncertainty>>,
    pub errors: Option<BootstrapErrors>,
    pub goodness: GoodnessOfFit,
    /// The number of independent counts minus the number of unknowns. Only these test the model.
    pub redundancy: usize,
    /// The names of the undetermined Pauli strings or matrix elements.
    pub undetermined: Vec<String>,
    pub comparison: Comparison,
    /// What was read, and which corrections were applied or ignored.
    pub notes: Vec<Message>,
    pub conventions: String,
    /// The certificate, and all warnings.
    pub solution: Solution,
}

impl Analysis {
    /// Inserts the reader's `notes` before those of the analysis.
    pub fn with_notes(mut self, notes: Vec<Message>) -> Self {
        self.notes.splice(..0, notes);
        self
    }

    /// The first value of a quantity, with its uncertainty.
    pub fn get_quantity(&self, kind: QuantityKind) -> Option<(f64, Uncertainty)> {
        let index = self.metrics.quantities.iter().position(|quantity| quantity.kind == kind)?;
        Some((self.metrics.quantities[index].values[0], self.uncertainties[index][0]))
    }

    /// True if the settings leave any quantity undetermined.
    pub fn has_undetermined_quantity(&self) -> bool {
        self.uncertainties.iter().flatten().any(|uncertainty| uncertainty.is_undetermined)
    }
}
