//! The weights uᵢ = wᵢ/(pᵢ + bᵢ) of the gradient Σ uᵢAᵢ.

use crate::linalg::kernels::{add_scaled, with_fma};

/// Counts and backgrounds as fractions of the total count.
pub struct CountFractions {
    pub observed: Vec<f64>,
    /// Empty if there is none.
    pub background: Vec<f64>,
}

impl CountFractions {
    pub fn new(counts: &[f64], background: &[f64]) -> Self {
        let per_count = lbsda_core::linalg::slices::sum(counts).recip();
        let fractions = |values: &[f64]| values.iter().map(|count| count * per_count).collect();
        Self { observed: fractions(counts), background: fractions(background) }
    }

    /// Adds the background to the probabilities of the outcomes from `first` on.
    pub fn add_background(&self, first: usize, probabilities: &mut [f64]) {
        if let Some(background) = self.background.get(first..) {
            add_scaled(probabilities, 1.0, background);
        }
    }

    /// Replaces expected fractions by weights. An observed outcome with mean 0 gives NaN.
    pub fn divide(&self, first: usize, expected: &mut [f64]) {
        let observed = &self.observed[first..][..expected.len()];
        with_fma(
            #[inline(always)]
            || {
                for (slot, &fraction) in expected.iter_mut().zip(observed) {
                    let fallback = if fraction > 0.0 { f64::NAN } else { 1.0 };
                    *slot = fraction / if *slot > 0.0 { *slot } else { fallback };
                }
            },
        );
    }

    /// Replaces probabilities by weights.
    pub fn weigh(&self, first: usize, probabilities: &mut [f64]) {
        self.add_background(first, probabilities);
        self.divide(first, probabilities);
    }
}
