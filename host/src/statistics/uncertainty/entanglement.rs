//! Intervals for the entanglement of two qubits, as its extremes over a region around the fit.
//!
//! Each measure is continued below zero here, so that the search has a gradient at separable states.

use std::f64::consts::SQRT_2;

use lbsda_core::domain::Const;

use crate::linalg::Eigendecomposition;
use crate::linalg::folded::{Matrix, outer_square, to_shaped_state};
use crate::statistics::intervals::{Interval, IntervalEstimator, Objective};
use crate::statistics::quantities::QuantityKind;

/// The region's radius in nats, for the lower and the upper limit. The upper needs more, since
/// noise in any of the three entangling directions lowers a Bell state's measures. These are the
/// smallest radii that reach the coverage on the grid of tests/tomography/coverage.rs.
const RADII: [f64; 2] = [3.0, 4.0];
/// CHSH takes the largest two of three correlations. Where they are equal, noise raises it, so its
/// lower limit needs a larger radius.
const CHSH_RADII: [f64; 2] = [6.0, 4.0];

struct Measure(fn(&Matrix) -> f64);

impl Objective for Measure {
    fn value(&self, factor: &Matrix) -> f64 {
        self.0(factor)
    }
}

/// The interval of the concurrence, the negativity or the CHSH value.
pub fn compute_interval(estimator: &IntervalEstimator, kind: QuantityKind) -> Interval {
    let (measure, max, radii) = match kind {
        QuantityKind::Concurrence => (Measure(concurrence), 1.0, RADII),
        QuantityKind::Negativity => (Measure(negativity), 0.5, RADII),
        _ => (
            Measure(|factor| to_shaped_state(Const, &outer_square(factor)).chsh()),
            2.0 * SQRT_2,
            CHSH_RADII,
        ),
    };
    Interval::between([0, 1].map(|side| estimator.limit(&measure, radii[side], [0.0, max], side)))
}

/// Wootters's λ₁ − λ₂ − λ₃ − λ₄. The λ are the singular values of Bᵀ(Y ⊗ Y)B, which keeps the digits
/// that roots of eigenvalues would lose.
fn concurrence(factor: &Matrix) -> f64 {
    let flipped = Matrix::from_fn(4, 4, |row, column| {
        factor[(3 - row, column)] * if row % 3 == 0 { -1.0 } else { 1.0 }
    });
    let overlaps = factor.tr_mul(&flipped).fixed_view::<4, 4>(0, 0).into_owned();
    let values = overlaps.try_svd(false, false, f64::EPSILON, 100).map(|svd| svd.singular_values);
    values.map_or(f64::NAN, |values| 2.0 * values.max() - values.sum())
}

/// The negated minimum eigenvalue of the partial transpose.
fn negativity(factor: &Matrix) -> f64 {
    let state = outer_square(factor);
    let transposed = Matrix::from_fn(4, 4, |row, column| {
        state[((row & 2) | (column & 1), (column & 2) | (row & 1))]
    });
    -Eigendecomposition::from_hermitian(&transposed).values[0]
}
