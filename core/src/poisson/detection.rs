//! The decision on one component.

use super::Mixture;
use super::likelihood_ratio::LikelihoodRatioTest;
use super::optimum::{Optimum, Uncertainty};
use super::upper_limit::{UpperLimitSearch, max_upper_limit};
use crate::linalg::slices::at;
use crate::{Count, Error, Real, Shape};

/// The factor on `limit_sigmas` with measured components. In simulations with templates of 3,000
/// counts, uncorrected 95% limits covered 94%.
const TEMPLATE_MARGIN: f64 = 1.064;
/// A component is undecided if the misfit could mask this many times its detection threshold. A smaller
/// factor makes more results undecided. Below it, the inflated upper limit covers the misfit.
const MASKING_FACTOR: f64 = 5.0;

/// Whether a component is present. See [`Decisions`](super::Decisions) for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Decision {
    /// Its amplitude is significant against both shot noise and the misfit.
    Detected,
    /// Its amplitude is not significant. The upper limit bounds it.
    NotDetected,
    /// The fit is poor, and the misfit could produce this amplitude or mask a large one.
    Undecided,
}

/// The false-alarm probability of decisions and the confidence of limits. The default is 0.001 and 95%.
///
/// ```
/// use lbsda_core::poisson::Criteria;
///
/// let strict = Criteria::<f32>::new(1e-6, 0.99)?;
/// assert!(Criteria::<f32>::new(5.0, 0.95).is_err());
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Criteria<T> {
    /// The detection threshold and the distance of the upper limit, both in standard deviations.
    threshold: T,
    limit_sigmas: T,
}

impl<T: Real> Default for Criteria<T> {
    fn default() -> Self {
        Self { threshold: T::of(3.090_232), limit_sigmas: T::of(1.644_854) }
    }
}

impl<T: Real> Criteria<T> {
    /// An absent component is detected with probability `false_alarm`, and an upper limit holds with
    /// probability `confidence`. Returns [`Error::NotFinite`] unless `false_alarm` and 1 − `confidence`
    /// are both above 0 and below ½.
    pub fn new(false_alarm: f32, confidence: f32) -> Result<Self, Error> {
        let sigmas = |tail: f32| {
            let (mut low, mut high) = (0.0, 16.0);
            for _ in 0..f32::MANTISSA_DIGITS {
                let middle = 0.5 * (low + high);
                let tail_probability = 0.5 * libm::erfcf(middle * core::f32::consts::FRAC_1_SQRT_2);
                (low, high) = if tail_probability > tail { (middle, high) } else { (low, middle) };
            }
            (tail > 0.0 && tail < 0.5).then(|| high.to_real()).ok_or(Error::NotFinite)
        };
        Ok(Self { threshold: sigmas(false_alarm)?, limit_sigmas: sigmas(1.0 - confidence)? })
    }

    /// Returns the decision, and the significance after subtracting the possible effect of the misfit.
    pub(super) fn decide<S: Shape>(
        &self,
        estimate: T,
        significance: T,
        uncertainty: &Uncertainty<T, S>,
    ) -> (Decision, T) {
        let mut corrected = significance;
        if uncertainty.bias.is_positive() {
            corrected = corrected
                .at_most((estimate - uncertainty.max_spurious_amplitude) / uncertainty.sigma)
                .at_least(T::ZERO);
        }
        let could_be_masked =
            uncertainty.bias > T::of(MASKING_FACTOR) * self.threshold * uncertainty.sigma;
        if corrected > self.threshold {
            (Decision::Detected, corrected)
        } else if significance > self.threshold || could_be_masked {
            (Decision::Undecided, corrected)
        } else {
            (Decision::NotDetected, corrected)
        }
    }
}

/// The detection result for one component. See [`Decisions`](super::Decisions) for an example.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Finding<T> {
    /// Whether the component is present.
    pub decision: Decision,
    /// The estimate, in units of the component's column.
    pub amplitude: T,
    /// The marginal standard error, inflated after a poor fit.
    pub sigma: T,
    /// The significance in standard deviations, minus the possible effect of the misfit. Far above the
    /// threshold, [`Decisions`](super::Decisions) skips the refit and gives a lower bound.
    pub significance: T,
    /// The upper confidence limit on the amplitude, unless the component is detected.
    pub upper_limit: Option<T>,
}

/// The resumable computation of one [`Finding`].
pub(super) struct DetectionTest<T: Real, S: Shape> {
    k: usize,
    criteria: Criteria<T>,
    uncertainty: Uncertainty<T, S>,
    stage: Stage<T, S>,
}

enum Stage<T: Real, S: Shape> {
    Significance(LikelihoodRatioTest<T, S>),
    /// The significance is known, and the decision comes next.
    Decision(T),
    UpperLimit(UpperLimitSearch<T, S>, Finding<T>),
}

impl<T: Real, S: Shape> DetectionTest<T, S> {
    /// `k` must be a source. With `allows_lower_bound`, the refit is skipped if a lower bound on the
    /// significance already exceeds the threshold.
    pub fn new<C: Count>(
        mixture: &Mixture<T, S, C>,
        optimum: &Optimum<T, S>,
        (k, criteria): (usize, Criteria<T>),
        allows_lower_bound: bool,
    ) -> Self {
        let (amplitude, uncertainty) =
            (at(&optimum.point.amplitudes, k), optimum.amplitude_uncertainty(mixture, k));
        // A lower bound on the significance, without a refit. The log-likelihood of integer counts
        // is self-concordant, so r standard errors away it has fallen by at least r − log(1 + r).
        // The factor 1/√2 allows for a curvature of only half the Fisher information.
        let r = amplitude / uncertainty.sigma * T::of(core::f64::consts::FRAC_1_SQRT_2);
        let bound = (T::of(2.0) * (r - r.ln_1p())).sqrt();
        let stage = if !amplitude.is_positive() {
            Stage::Decision(T::ZERO)
        } else if allows_lower_bound && optimum.is_regular && bound > criteria.threshold {
            Stage::Decision(bound)
        } else {
            Stage::Significance(LikelihoodRatioTest::new(mixture, optimum, k))
        };
        Self { k, criteria, uncertainty, stage }
    }

    /// Takes one step, and returns the finding after the last.
    pub fn step<C: Count>(
        &mut self,
        mixture: &Mixture<T, S, C>,
        optimum: &Optimum<T, S>,
    ) -> Option<Finding<T>> {
        let Self { k, criteria, ref uncertainty, ref mut stage } = *self;
        let margin = if mixture.has_noisy_templates() { T::of(TEMPLATE_MARGIN) } else { T::ONE };
        let sigmas = margin * criteria.limit_sigmas;
        match stage {
            Stage::Significance(test) => {
                *stage = Stage::Decision(test.step(mixture, optimum, uncertainty)?);
                None
            }
            Stage::Decision(significance) => {
                let amplitude = at(&optimum.point.amplitudes, k);
                let (decision, significance) =
                    criteria.decide(amplitude, *significance, uncertainty);
                let mut sigma = uncertainty.inflated_sigma();
                if decision == Decision::Undecided {
                    // Inflate the error until amplitude − 2σ ≤ 0, since the component may be absent.
                    sigma = sigma.at_least(T::HALF * amplitude);
                }
                let finding =
                    Finding { decision, amplitude, sigma, significance, upper_limit: None };
                if decision == Decision::Detected {
                    return Some(finding);
                }
                if optimum.is_poor_fit {
                    // A wrong model's profile likelihood is unreliable, so take the limit from the
                    // bias and the error.
                    let limit = amplitude
                        + uncertainty.bias
                        + sigmas * (uncertainty.sigma + T::ONE / mixture.unit_counts(k));
                    let limit =
                        limit.at_most(max_upper_limit(mixture, optimum, k, sigmas)).at_least(sigma);
                    return Some(Finding { upper_limit: Some(limit), ..finding });
                }
                *stage = Stage::UpperLimit(
                    UpperLimitSearch::new(mixture, optimum, uncertainty, (k, sigmas)),
                    finding,
                );
                None
            }
            Stage::UpperLimit(limit, finding) => Some(Finding {
                upper_limit: Some(limit.step(mixture, optimum, uncertainty)?),
                ..*finding
            }),
        }
    }
}
