//! Draws counts with shot noise.

use rand_core::Rng;
use rand_distr::{Binomial, Distribution, Poisson};

use crate::error::{Context, Result};
use crate::model::experiment::Sampling;

/// A Poisson count. `mean` may be zero.
pub fn draw_poisson(mean: f64, rng: &mut impl Rng) -> Result<f64> {
    let poisson = (mean > 0.0).then(|| Poisson::new(mean)).transpose();
    let poisson =
        poisson.with_context(|| format!("a mean count of {mean:e} is too large to be drawn"))?;
    Ok(poisson.map_or(0.0, |poisson| poisson.sample(rng)))
}

/// Counts with these `means`. With shots, each group of `basis_len` outcomes keeps its total.
pub fn draw_counts(
    sampling: Sampling,
    basis_len: usize,
    means: &[f64],
    rng: &mut impl Rng,
) -> Result<Vec<f64>> {
    if sampling == Sampling::Poisson {
        return means.iter().map(|&mean| draw_poisson(mean, rng)).collect();
    }
    let mut counts = Vec::with_capacity(means.len());
    for basis in means.chunks(basis_len) {
        // A multinomial draw, as conditional binomial draws.
        let mut shots = basis.iter().sum::<f64>().round() as u64;
        let mut tail_sums = basis.to_vec();
        (1..basis.len()).rev().for_each(|index| tail_sums[index - 1] += tail_sums[index]);
        for (mean, tail_sum) in basis.iter().zip(tail_sums) {
            let count =
                Binomial::new(shots, mean / tail_sum).map_or(0, |binomial| binomial.sample(rng));
            counts.push(count as f64);
            shots -= count;
        }
    }
    Ok(counts)
}
