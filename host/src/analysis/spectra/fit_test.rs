//! Tests whether the components explain the spectrum.

use lbsda_core::poisson::Residual;
use statrs::function::gamma::gamma_ur;

use super::model::Analysis;
use crate::error::{Message, message};
use crate::solver::Solution;
use crate::statistics::goodness::GoodnessOfFit;

/// The pattern test sums the residuals over this many segments. A missing source that adds a
/// deviance of 50 is not significant among 500 bins, but is among 24 sums.
const SEGMENT_COUNT: usize = 24;
/// A segment with fewer expected counts is merged with the next, so that its sum is nearly normal.
const MIN_SEGMENT_COUNTS: f64 = 30.0;
/// The false-alarm rate of the pattern test. With the deviance test's 0.001, the total is at most
/// 0.0015.
const PATTERN_LEVEL: f64 = 5e-4;

#[derive(Clone, Copy, Debug)]
pub struct FitTest {
    pub goodness: GoodnessOfFit,
    /// True if the pattern test rejects the fit.
    pub has_pattern: bool,
}

impl FitTest {
    /// Tests a fit to `counts`. If `solution` is not certified, both statistics are reduced by
    /// twice its gap.
    pub(super) fn new(
        analysis: &Analysis,
        counts: &[f64],
        parameter_count: usize,
        solution: &Solution,
    ) -> Self {
        let residuals: Vec<_> = analysis.residuals().collect();
        let variances = residuals.iter().map(compute_variance);
        let goodness =
            GoodnessOfFit::from_deviance(analysis.deviance(), variances, parameter_count);
        let gap = if solution.is_converged() { 0.0 } else { solution.gap };
        let has_pattern = compute_pattern_p_value(&residuals, counts, gap) < PATTERN_LEVEL;
        Self { goodness: goodness.with_gap(solution), has_pattern }
    }

    pub fn is_poor(&self) -> bool {
        self.goodness.is_poor() || self.has_pattern
    }

    /// Returns the warning for a poor fit, which ends in `advice`.
    pub(super) fn warning(&self, advice: &Message) -> Option<Message> {
        let pattern = || message!("poor fit: the residuals show a pattern; {advice}");
        self.goodness.warning(advice).or_else(|| self.has_pattern.then(pattern))
    }
}

/// Returns μ²/variance, the variance of a count about its fitted mean μ. The joint fit moves noisy
/// templates towards the count, so the bin varies like one with fewer counts.
fn compute_variance(bin: &Residual<f64>) -> f64 {
    bin.expected * (bin.expected / bin.variance.abs()).max(0.0)
}

/// Pearson's test on the segment sums. Only the overall scale is subtracted from the degrees of
/// freedom, which is conservative.
fn compute_pattern_p_value(residuals: &[Residual<f64>], counts: &[f64], gap: f64) -> f64 {
    let length = counts.len().div_ceil(SEGMENT_COUNT);
    let (mut chi_squared, mut sum_count, mut excess, mut variance) = (-2.0 * gap, 0.0, 0.0, 0.0);
    for (bins, counts) in residuals.chunks(length).zip(counts.chunks(length)) {
        excess += bins.iter().zip(counts).map(|(bin, count)| count - bin.expected).sum::<f64>();
        variance += bins.iter().map(compute_variance).sum::<f64>();
        if variance >= MIN_SEGMENT_COUNTS {
            (chi_squared, sum_count) = (chi_squared + excess * excess / variance, sum_count + 1.0);
            (excess, variance) = (0.0, 0.0);
        }
    }
    if sum_count > 1.0 && f64::is_normal(chi_squared) && chi_squared > 0.0 {
        gamma_ur((sum_count - 1.0) / 2.0, chi_squared / 2.0)
    } else {
        1.0
    }
}
