//! Standard deviations and biases by the bootstrap.

use lbsda_core::stream::default_rng;
use rand_xorshift::XorShiftRng;
use rayon::prelude::*;

use super::quantities::StateMetrics;
use crate::error::Result;
use crate::linalg::folded::Vector;

/// The resamples are summed in this many fixed groups, so that the result does not depend on the
/// number of threads.
const GROUP_COUNT: usize = 256;

#[derive(Clone, Debug)]
pub struct BootstrapErrors {
    pub resamples: usize,
    /// The standard deviation of each value.
    pub deviation: StateMetrics,
    /// The mean over the resamples minus the estimate.
    pub bias: StateMetrics,
}

/// `resample` draws a data set, and analyses it in the same way as that of `estimate`.
pub fn run_bootstrap(
    estimate: &StateMetrics,
    resamples: usize,
    seed: u64,
    resample: &(dyn Fn(&mut XorShiftRng) -> Result<StateMetrics> + Sync),
) -> Result<BootstrapErrors> {
    let flatten = |mut metrics: StateMetrics| {
        Vector::from_vec(metrics.values_mut().map(|value| *value).collect())
    };
    let centre = flatten(estimate.clone());
    let zeros = || (Vector::zeros(centre.len()), Vector::zeros(centre.len()));
    // Without scrambling, seed 1 would repeat most resamples of seed 0.
    let first_seed = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (1 << 63);
    let sum_group = |group: usize| -> Result<_> {
        let (mut sum, mut squares) = zeros();
        for index in (group..resamples).step_by(GROUP_COUNT) {
            let mut rng = default_rng(first_seed.wrapping_add(index as u64));
            let difference = flatten(resample(&mut rng)?) - &centre;
            squares += difference.component_mul(&difference);
            sum += difference;
        }
        Ok((sum, squares))
    };
    let groups: Result<Vec<_>> =
        (0..GROUP_COUNT.min(resamples)).into_par_iter().map(sum_group).collect();
    let (sum, squares) =
        groups?.iter().fold(zeros(), |total, group| (total.0 + &group.0, total.1 + &group.1));

    let count = resamples as f64;
    let variance = (squares - sum.component_mul(&sum) / count) / (count - 1.0);
    let unflatten = |values: Vector| {
        let mut metrics = estimate.clone();
        metrics.values_mut().zip(&values).for_each(|(slot, value)| *slot = *value);
        metrics
    };
    let deviation = unflatten(variance.map(|variance| variance.max(0.0).sqrt()));
    Ok(BootstrapErrors { resamples, deviation, bias: unflatten(sum / count) })
}
