//! Bounds on the permanent of a positive semidefinite matrix, from a problem on density matrices.

mod gram;

use std::f64::consts::EULER_GAMMA;

use lbsda_core::Status;
use lbsda_core::fit::DEFAULT_GAP;

use statrs::function::factorial::ln_factorial;

use self::gram::GramFactor;
use crate::error::Result;
use crate::formats::permanent::SquareMatrix;
use crate::model::problem::{DomainKind, Operators, Problem};

use crate::solver::{self, Estimate, Settings, Solution};

/// Keeps the three printed decimals exact. Up to `SMALL_ORDER` it costs a few milliseconds.
const MIN_GAP: f64 = 1e-3;
const SMALL_ORDER: f64 = 16.0;
/// The gap adds to the distance between the bounds, by at most this fraction of (1 + γ) n.
const MAX_WIDENING: f64 = 0.01;

/// Natural logarithms, which are −∞ if a row is zero.
pub struct PermanentBounds {
    pub log_lower: f64,
    pub log_upper: f64,
    /// The relaxation is the maximum of nⁿ Π vᵢ*ρvᵢ.
    pub log_relaxation: f64,
    pub order: usize,
    pub rank: usize,
    pub solution: Solution,
}

/// Bounds the permanent of a matrix that must be Hermitian and positive semidefinite.
pub fn bounds(matrix: &SquareMatrix, settings: &Settings) -> Result<PermanentBounds> {
    let mut warnings = matrix.warnings.clone();
    let gram = GramFactor::from_matrix(matrix, &mut warnings)?;
    let GramFactor { order, rank, is_complex, log_diagonal, .. } = gram;
    if log_diagonal == f64::NEG_INFINITY {
        let [log_lower, log_upper, log_relaxation] = [log_diagonal; 3];
        let solution = Solution {
            gap: 0.0,
            status: Some(Status::Certified),
            ..Solution::uncertified(Estimate::Vector(Vec::new()))
        };
        return Ok(PermanentBounds { log_lower, log_upper, log_relaxation, order, rank, solution });
    }
    let n = order as f64;
    let problem = Problem {
        // For real kets the conjugate of an optimum is also an optimum, and so is their mean.
        domain: if is_complex { DomainKind::Hermitian } else { DomainKind::Symmetric },
        dim: rank,
        operators: Operators::Kets(gram.kets),
        counts: vec![1.0; order],
        background: None,
    };
    let mut solution = solver::solve(&problem, &with_default_gap(settings, n))?;
    solution.warnings.append(&mut warnings);

    let log_relaxation = n * (n.ln() - solution.objective);
    let [log_lower, log_upper] = compute_unit_diagonal_bounds(order, log_relaxation, solution.gap);
    // A generous bound on the rounding of the factorisation and of these sums.
    let margin = 1e-12 * (n * n + log_diagonal.abs());
    Ok(PermanentBounds {
        log_lower: log_diagonal + log_lower - margin,
        log_upper: log_diagonal + log_upper + margin,
        log_relaxation: log_diagonal + log_relaxation,
        order,
        rank,
        solution,
    })
}

/// The default gap grows with n. In f32, where each step takes an eigendecomposition, it grows with
/// n³, up to `MAX_WIDENING`.
fn with_default_gap(settings: &Settings, n: f64) -> Settings {
    if settings.refinement_gap.is_some() || settings.gap != DEFAULT_GAP {
        return settings.clone();
    }
    let max_gap = MAX_WIDENING * (1.0 + EULER_GAMMA) * n;
    let power = if settings.is_single_precision() { 3 } else { 1 };
    let gap = (MIN_GAP * (n / SMALL_ORDER).powi(power).max(1.0)).min(max_gap);
    Settings { gap: gap.max(DEFAULT_GAP), ..settings.with_refinement_gap(gap, n) }
}

/// Returns bounds on the logarithm of the permanent, for a unit diagonal.
///
/// Yuan and Parrilo: (n!/nⁿ) e^(−γn) rel ≤ per ≤ rel, and the optimal rel is within `gap` above the
/// one found. Marcus's 1 ≤ per ≤ n! is tighter near the identity and near the all-ones matrix.
fn compute_unit_diagonal_bounds(order: usize, log_relaxation: f64, gap: f64) -> [f64; 2] {
    let (n, log_factorial) = (order as f64, ln_factorial(order as u64));
    let log_lower = log_relaxation + log_factorial - n * (n.ln() + EULER_GAMMA);
    [log_lower.max(0.0), (log_relaxation + gap).min(log_factorial)]
}
