//! When a fit is poor, and by how much its intervals are then inflated.

use crate::Real;

/// A significance level, as a tail probability and as the normal quantile with that tail.
struct Level {
    probability: f64,
    sigmas: f64,
}

/// A correct model is called poor this often.
const POOR_LEVEL: Level = Level { probability: 1e-3, sigmas: 3.090 };
/// Intervals are inflated from this level on. The level of a poor fit would miss twice the variance
/// of shot noise in 36 settings.
const INFLATION_LEVEL: Level = Level { probability: 1e-2, sigmas: 2.326 };
/// Student's 97.5% quantile over the normal one, as a series in 1/(degrees of freedom), highest
/// order first.
const STUDENT_SERIES: [f64; 5] = [0.946, 1.304, 1.440, 1.210, 1.0];

/// The result of testing the scatter of the counts against shot noise.
///
/// ```
/// use lbsda_core::GoodnessOfFit;
///
/// assert_eq!(GoodnessOfFit::from_chi_squared(25.0, 20.0).inflation, 1.0);
/// let poor = GoodnessOfFit::from_chi_squared(80.0, 20.0);
/// assert!(poor.is_poor && (2.1..2.2).contains(&poor.inflation));
/// assert_eq!(GoodnessOfFit::from_p_value(80.0, 20.0, 4e-9), poor);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct GoodnessOfFit<T> {
    /// Whether a correct model gives this much scatter in under 0.1% of runs.
    pub is_poor: bool,
    /// The factor on every interval. It is 1 unless a correct model gives this much scatter in under
    /// 1% of runs. Then it is √(statistic/expected), times Student's factor for estimating that ratio.
    pub inflation: T,
}

impl<T: Real> GoodnessOfFit<T> {
    /// From a `statistic` (χ² or the deviance), its mean under the model, and its p-value.
    pub fn from_p_value(statistic: T, expected: T, p_value: T) -> Self {
        Self::new(statistic, expected, |level| p_value < T::of(level.probability))
    }

    /// From a `statistic` with a χ² distribution, by the Wilson-Hilferty approximation.
    pub fn from_chi_squared(statistic: T, degrees_of_freedom: T) -> Self {
        let variance = T::of(2.0 / 9.0) / degrees_of_freedom;
        Self::new(statistic, degrees_of_freedom, |level| {
            let root = T::ONE - variance + T::of(level.sigmas) * variance.sqrt();
            degrees_of_freedom >= T::HALF && statistic > degrees_of_freedom * root * root * root
        })
    }

    #[inline(always)]
    fn new(statistic: T, expected: T, is_significant: impl Fn(Level) -> bool) -> Self {
        if !is_significant(INFLATION_LEVEL) {
            return Self { is_poor: false, inflation: T::ONE };
        }
        let reciprocal = (T::ONE / expected).at_most(T::HALF);
        let [a, b, c, d, e] = STUDENT_SERIES;
        let student = (((T::of(a) * reciprocal + T::of(b)) * reciprocal + T::of(c)) * reciprocal
            + T::of(d))
            * reciprocal
            + T::of(e);
        let inflation = student * (statistic / expected).sqrt();
        Self {
            is_poor: is_significant(POOR_LEVEL),
            inflation: inflation.at_least(T::ONE).at_most(T::of(1e12)),
        }
    }
}
