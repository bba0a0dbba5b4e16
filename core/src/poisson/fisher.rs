//! The pass at the optimum, which computes the Fisher information and the residual statistics.

use super::Mixture;
use super::active_set::ActiveSetCholesky;
use super::misfit::{DevianceMoments, ResidualRuns};
use super::optimum::Optimum;
use super::packed::{add_outer, entry};
use super::pass::{ChannelTerms, Pass};
use crate::linalg::cholesky::row_mut;
use crate::linalg::slices::{add_at, at, update, update2};
use crate::{Count, Error, Real, Shape};

/// The floor on a channel's variance. A channel with mean 0 would otherwise have infinite
/// information.
const MIN_VARIANCE: f64 = 1e-6;

pub(super) struct FisherInformationPass<T: Real, S: Shape> {
    pass: Pass<T, S>,
    /// The diagonal of the observed information (the Hessian), to compare with that of the Fisher
    /// information.
    observed: S::Vector<T>,
    /// True in the second pass, which replaces the Fisher information by the Hessian.
    is_hessian_pass: bool,
}

impl<T: Real, S: Shape> FisherInformationPass<T, S> {
    /// Resets the sums in `optimum`, and starts the first pass.
    pub fn new<C: Count>(
        mixture: &Mixture<T, S, C>,
        amplitudes: S::Vector<T>,
        optimum: &mut Optimum<T, S>,
    ) -> Self {
        let shape = mixture.shape;
        mixture.reset_hessian(&mut optimum.hessian);
        optimum.template_noise = shape.square();
        (optimum.runs, optimum.deviance_moments) =
            (ResidualRuns::new(shape), DevianceMoments::NONE);
        Self {
            pass: Pass::new(mixture, amplitudes),
            observed: shape.vector(),
            is_hessian_pass: false,
        }
    }

    /// Returns whether `optimum` is complete.
    pub fn step<C: Count>(
        &mut self,
        mixture: &Mixture<T, S, C>,
        optimum: &mut Optimum<T, S>,
    ) -> Result<bool, Error> {
        if self.is_hessian_pass {
            return Ok(self.pass.step_with_hessian(mixture, &mut optimum.hessian));
        }
        if !self.accumulate(mixture, optimum) {
            return Ok(false);
        }
        if !self.pass.point.value.is_finite() {
            return Err(Error::ZeroProbability);
        }
        let shape = mixture.shape;
        optimum.point = self.pass.point.clone();
        optimum.runs.end_run(shape, &optimum.point.gradient);
        (optimum.information, optimum.is_regular) = (ActiveSetCholesky::empty(shape), true);
        for k in (0..shape.dim()).filter(|&k| mixture.is_free(k)) {
            optimum.information.add(shape, &optimum.hessian, k);
            let (expected, observed) = (entry(&optimum.hessian, k, k), at(&self.observed, k));
            let is_within_factor_two =
                T::HALF * expected < observed && T::HALF * observed < expected;
            optimum.is_regular &= is_within_factor_two || mixture.is_nuisance(k);
        }
        for (k, diagonal) in optimum.diagonal.iter_mut().enumerate() {
            *diagonal = entry(&optimum.hessian, k, k);
        }
        self.is_hessian_pass = !optimum.is_regular;
        self.pass = Pass::new(mixture, optimum.point.amplitudes.clone());
        Ok(optimum.is_regular)
    }

    fn accumulate<C: Count>(
        &mut self,
        mixture: &Mixture<T, S, C>,
        optimum: &mut Optimum<T, S>,
    ) -> bool {
        let (shape, has_noisy_templates) = (mixture.shape, mixture.has_noisy_templates());
        let (mut scaled, mut noise_terms) = (shape.vector(), shape.vector());
        self.pass.step(
            mixture,
            #[inline(always)]
            |weights, ChannelTerms { channel, means, units, gradient }| {
                let weight = channel.inverse_variance().at_most(T::of(1.0 / MIN_VARIANCE));
                update(&mut scaled, units, |_, unit| weight * unit);
                add_outer(&mut optimum.hessian, &scaled, units);
                // The observed information is the Fisher information times n/μ.
                let ratio = T::ONE - channel.slope;
                if ratio.is_positive() {
                    update2(&mut self.observed, &scaled, units, |sum, a, b| sum + ratio * a * b);
                }
                optimum.runs.add_channel(shape, channel.slope, gradient);
                optimum.deviance_moments.add(channel.effective_count());
                if has_noisy_templates {
                    update2(&mut noise_terms, &weights.measured, means, |_, c, mean| {
                        weight * c * mean
                    });
                    update(&mut scaled, &noise_terms, |_, entry| -entry);
                    add_outer(&mut optimum.template_noise, &scaled, &noise_terms);
                    for (j, &mean) in means.iter().enumerate() {
                        add_at(row_mut(&mut optimum.template_noise, j), j, weight * mean);
                    }
                }
            },
        )
    }
}
