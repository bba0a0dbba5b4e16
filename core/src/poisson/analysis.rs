//! Errors, significances, limits and residuals of a fitted mixture, each in one blocking call.

use super::detection::DetectionTest;
use super::fisher::FisherInformationPass;
use super::likelihood_ratio::LikelihoodRatioTest;
use super::optimum::Optimum;
use super::upper_limit::UpperLimitSearch;
use super::{Criteria, Decision, Finding, Mixture};
use crate::linalg::slices::{at, dot, set_at};
use crate::{Count, Error, Real, Shape};

/// A [`Mixture`] at its estimated amplitudes; see there for an example. Components are indexed by
/// column. Each method blocks until it is done; [`Decisions`](super::Decisions) is the resumable form.
pub struct Analysis<'a, T: Real, S: Shape, C> {
    mixture: Mixture<'a, T, S, C>,
    optimum: Optimum<T, S>,
}

/// The residual of one channel. [`Mixture`] has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Residual<T> {
    /// The expected count.
    pub expected: T,
    /// The variance of count − `expected`, including the noise of measured components.
    pub variance: T,
    /// The signed square root of the channel's deviance: positive for an excess of counts.
    pub sigmas: T,
}

/// The total counts of a group of components, from [`Analysis::total`]. [`Mixture`] has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Total<T> {
    /// The estimate.
    pub counts: T,
    /// Its standard error, inflated after a poor fit.
    pub sigma: T,
    /// Its standard error from counting alone.
    pub counting_sigma: T,
    /// Whether any component of the group is present, by a Wald test.
    pub decision: Decision,
    /// The component outside the group whose amplitude is most anticorrelated with this total.
    pub partner: Option<usize>,
    /// The variance inflation factor: the approximate ratio of the variance to its value with all other
    /// amplitudes known.
    pub inflation: T,
}

impl<'a, T: Real, S: Shape, C: Count> Analysis<'a, T, S, C> {
    pub(super) fn new(
        mixture: Mixture<'a, T, S, C>,
        amplitudes: S::Vector<T>,
    ) -> Result<Self, Error> {
        let mut optimum = Optimum::empty(mixture.shape);
        let mut pass = FisherInformationPass::new(&mixture, amplitudes, &mut optimum);
        while !pass.step(&mixture, &mut optimum)? {}
        optimum.finalize(&mixture);
        Ok(Self { mixture, optimum })
    }

    /// The estimates. Times [`Mixture::unit_counts`], they are each component's counts.
    pub fn amplitudes(&self) -> &[T] {
        &self.optimum.point.amplitudes
    }

    /// The [`deviance`](super::deviance()) of the spectrum and of the measured components together.
    pub fn deviance(&self) -> T {
        self.optimum.deviance()
    }

    /// The number of fitted parameters: the linearly independent amplitudes that are not zero.
    pub fn parameters(&self) -> usize {
        self.optimum.parameter_count()
    }

    /// The residual of each channel.
    pub fn residuals(&self) -> impl Iterator<Item = Residual<T>> {
        let weights = self.mixture.column_weights(self.amplitudes());
        let (mut means, mut units) = (self.mixture.shape.vector(), self.mixture.shape.vector());
        self.mixture.channels_from(0).map(move |data| {
            let channel = self.mixture.fit_channel(&weights, data, [&mut means, &mut units]);
            let magnitude =
                (channel.half_deviance + channel.half_deviance).at_least(T::ZERO).sqrt();
            let sigmas = if channel.slope.is_positive() { -magnitude } else { magnitude };
            Residual { expected: channel.expected, variance: channel.variance, sigmas }
        })
    }

    /// Whether the deviance test rejects the model. Errors and findings then include the misfit.
    pub fn is_poor_fit(&self) -> bool {
        self.optimum.is_poor_fit
    }

    pub(super) fn set_poor_fit(&mut self, is_poor_fit: bool) {
        self.optimum.is_poor_fit = is_poor_fit;
    }

    /// The error, the decision and the limit of component `k`, unless it is known or adds no counts.
    pub fn finding(&self, k: usize, criteria: Criteria<T>) -> Option<Finding<T>> {
        let Self { mixture, optimum } = self;
        mixture.is_source(k).then(|| {
            let mut test = DetectionTest::new(mixture, optimum, (k, criteria), false);
            run_to_completion(|| test.step(mixture, optimum))
        })
    }

    /// The marginal standard error of amplitude `k`, inflated after a poor fit. It is 0 for an
    /// amplitude that is not estimated.
    pub fn sigma(&self, k: usize) -> T {
        self.optimum.amplitude_uncertainty(&self.mixture, k).inflated_sigma()
    }

    /// The total counts of the `members`, which can be well determined when their amplitudes are not.
    pub fn total(&self, members: &[usize], criteria: Criteria<T>) -> Total<T> {
        let Self { mixture, optimum } = self;
        let (mut weights, mut conditional_variance) = (mixture.shape.vector(), T::ZERO);
        for &k in members.iter().filter(|&&k| mixture.is_source(k)) {
            let unit = mixture.unit_counts(k);
            set_at(&mut weights, k, unit);
            conditional_variance =
                conditional_variance.at_least(unit * unit / at(&optimum.diagonal, k));
        }
        let (counts, mut uncertainty) =
            (dot(&weights, self.amplitudes()), optimum.compute_uncertainty(mixture, &weights));
        let inflation = uncertainty.sigma * uncertainty.sigma / conditional_variance;
        uncertainty.sigma = uncertainty.sigma.at_least(T::ONE);
        let (mut partner, mut max_anticorrelation) = (None, T::ZERO);
        for (j, &covariance) in uncertainty.covariances.iter().enumerate() {
            let anticorrelation = -covariance * at(&optimum.diagonal, j).sqrt();
            if anticorrelation > max_anticorrelation
                && mixture.is_source(j)
                && !at(&weights, j).is_positive()
            {
                (partner, max_anticorrelation) = (Some(j), anticorrelation);
            }
        }
        let (decision, _) = criteria.decide(counts, counts / uncertainty.sigma, &uncertainty);
        let (sigma, counting_sigma) = (uncertainty.inflated_sigma(), uncertainty.sigma);
        Total { counts, sigma, counting_sigma, decision, partner, inflation }
    }

    /// The significance of component `k` in standard deviations: √(2 Δ log L) against a fit without it.
    /// This assumes a correct model, whereas [`Self::finding`] corrects for a poor fit.
    pub fn significance(&self, k: usize) -> T {
        let Self { mixture, optimum } = self;
        if !mixture.is_source(k) || !at(self.amplitudes(), k).is_positive() {
            return T::ZERO;
        }
        let (uncertainty, mut test) = (
            optimum.amplitude_uncertainty(mixture, k),
            LikelihoodRatioTest::new(mixture, optimum, k),
        );
        run_to_completion(|| test.step(mixture, optimum, &uncertainty))
    }

    /// The upper limit on amplitude `k` at `sigmas` standard deviations: 1.645 for 95% confidence. This
    /// assumes a correct model, whereas [`Self::finding`] corrects for a poor fit.
    pub fn upper_limit(&self, k: usize, sigmas: T) -> T {
        let Self { mixture, optimum } = self;
        if !mixture.is_source(k) {
            return at(self.amplitudes(), k);
        }
        let uncertainty = optimum.amplitude_uncertainty(mixture, k);
        let mut search = UpperLimitSearch::new(mixture, optimum, &uncertainty, (k, sigmas));
        run_to_completion(|| search.step(mixture, optimum, &uncertainty))
    }
}

/// Calls `step` until it returns a result. Every search bounds its own number of steps.
fn run_to_completion<R>(mut step: impl FnMut() -> Option<R>) -> R {
    loop {
        if let Some(result) = step() {
            return result;
        }
    }
}
