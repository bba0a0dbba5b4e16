//! Unfolding: MLEM steps from a prior, stopped when the deviance reaches the noise level.

use std::time::Instant;

use nalgebra::DMatrix;

use super::component::ComponentResult;
use super::model::{Analysis, Mixture, Model};
use crate::error::{Context, Result, ensure};
use crate::linalg::{Eigendecomposition, compute_gram};
use crate::model::spectra::Prior;
use crate::solver::{Estimate, Solution};

/// The number of steps is limited to this many multiplications, and then clamped to `STEP_LIMITS`.
const MAX_MULTIPLICATIONS: usize = 20_000_000_000;
const STEP_LIMITS: std::ops::RangeInclusive<usize> = 1_000..=1_000_000;

pub(super) struct Unfolding {
    /// The amplitudes, in units of the model's normalised columns.
    pub amplitudes: Vec<f64>,
    pub step_count: usize,
    reached_noise_level: bool,
    /// The distance of the log-likelihood from its maximum, in nats.
    shortfall: f64,
    seconds: f64,
}

impl Unfolding {
    pub fn run(model: &Model, prior: &Prior, optimum: &Analysis) -> Result<Self> {
        ensure!(
            !model.has_noise(),
            "{OPT_PRIOR} needs exact components: give the background with {OPT_KNOWN_BACKGROUND}"
        );
        ensure!(
            model.setup.sample.is_counts(),
            "{OPT_PRIOR} stops at the noise level, so it needs a sample of counts"
        );
        let (start, mixture) = (Instant::now(), model.build_mixture()?);
        let names: Vec<_> =
            model.unknown_indices().map(|k| model.setup.columns[k].name.as_str()).collect();
        let weighted = (model.unknown_indices().zip(prior.get_amplitudes(&names)?))
            .map(|(k, a)| a * model.divisors[k] * mixture.unit_counts(k));
        let mut amplitudes = model.to_amplitudes(&normalise_sum(weighted))?;
        let (mut step_count, mut next) = (0, amplitudes.clone());
        let mut deviance = Some(mixture.unfold_step(&mut next))
            .filter(|deviance| deviance.is_finite())
            .context("the prior predicts 0 in a channel that has counts")?;

        // The true spectrum's deviance exceeds the optimum's by a χ² with k degrees of freedom, for
        // k fitted amplitudes. Stop at its mean plus one standard deviation: k + √(2k).
        let degrees_of_freedom = optimum.parameters() as f64;
        let target_deviance =
            optimum.deviance() + degrees_of_freedom + (2.0 * degrees_of_freedom).sqrt();
        let max_steps = (MAX_MULTIPLICATIONS / (model.bins.len() * model.dim()))
            .clamp(*STEP_LIMITS.start(), *STEP_LIMITS.end());
        while deviance > target_deviance && step_count < max_steps {
            amplitudes.copy_from_slice(&next);
            (deviance, step_count) = (mixture.unfold_step(&mut next), step_count + 1);
        }
        let shortfall = (deviance - optimum.deviance()).max(0.0) / 2.0;
        let seconds = start.elapsed().as_secs_f64();
        Ok(Self {
            amplitudes,
            step_count,
            reached_noise_level: step_count < max_steps,
            shortfall,
            seconds,
        })
    }

    /// Replaces the optimum's amplitudes, errors and gap. Decisions and limits are kept, so that a
    /// prior cannot cause a detection.
    pub fn replace_estimates(
        &self,
        model: &Model,
        components: &mut [ComponentResult],
        solution: &mut Solution,
    ) -> Result<()> {
        let mixture = model.build_mixture()?;
        for (k, (component, sigma)) in
            components.iter_mut().zip(self.compute_sigmas(model, &mixture)?).enumerate()
        {
            let ComponentResult { amplitude, sigma, counts, rate, rate_sigma, .. } =
                ComponentResult::new(
                    model,
                    k,
                    mixture.unit_counts(k),
                    self.amplitudes[k],
                    Some(sigma),
                );
            *component =
                ComponentResult { amplitude, sigma, counts, rate, rate_sigma, ..component.clone() };
        }
        solution.estimate =
            Estimate::Vector(normalise_sum(model.unknown_indices().map(|k| components[k].counts)));
        solution.seconds += self.seconds;
        solution.objective += self.shortfall / model.total_counts();
        solution.gap += self.shortfall;
        solution.status = None;
        if !self.reached_noise_level {
            let warning = "the unfolding reached its step limit above the noise level";
            solution.warnings.push(warning.into());
        }
        Ok(())
    }

    /// Returns the standard errors from counting noise, with the steps linearised at the result.
    ///
    /// A step is a += D ∇ log L with D = diag(a). After t steps, an eigenvector of √D F √D with
    /// eigenvalue λ has absorbed the fraction 1 − (1 − λ)ᵗ of its noise, whose variance is 1/λ.
    fn compute_sigmas(&self, model: &Model, mixture: &Mixture) -> Result<Vec<f64>> {
        let Self { amplitudes, step_count, .. } = self;
        let residuals: Vec<_> = mixture.analyse_at(amplitudes)?.residuals().collect();
        let (dim, rows) = (model.dim(), model.compute_unit_rows()?);
        let mut roots = vec![0.0; dim];
        for k in model.unknown_indices().filter(|&k| mixture.unit_counts(k) > 0.0) {
            roots[k] = amplitudes[k].sqrt();
        }
        let scaled = DMatrix::from_fn(residuals.len(), dim, |i, k| {
            rows[i * dim + k] * roots[k] / residuals[i].expected.max(f64::MIN_POSITIVE).sqrt()
        });
        let eigen = Eigendecomposition::from_symmetric(&compute_gram(&scaled));
        ensure!(eigen.is_finite(), "the errors of the unfolding are not finite");
        let variance = |value: &f64| {
            let value = value.clamp(1e-300, 1.0);
            ((*step_count).max(1) as f64 * (-value).ln_1p()).exp_m1().powi(2) / value
        };
        let variances: Vec<_> = eigen.values.iter().map(variance).collect();
        let sum_variances =
            |k: usize| (0..dim).map(|m| eigen.vectors[(k, m)].powi(2) * variances[m]).sum::<f64>();
        Ok((0..dim).map(|k| roots[k] * sum_variances(k).sqrt()).collect())
    }
}

fn normalise_sum(values: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let total = values.clone().sum::<f64>().max(f64::MIN_POSITIVE);
    values.map(|value| value / total).collect()
}
