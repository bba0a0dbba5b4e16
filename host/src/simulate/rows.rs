//! Simulated problems on the simplex.

use lbsda_core::linalg::slices::{add_scaled, dot};
use rand_core::Rng;
use rand_distr::{Distribution, StandardNormal};

use super::random::{draw_uniform, draw_weighted_counts};
use crate::model::problem::Problem;

/// Rows of independent entries, which make a well-conditioned problem.
pub fn draw_random_rows(dim: usize, outcomes: usize, events: f64, rng: &mut impl Rng) -> Problem {
    let rows = (0..outcomes * dim).map(|_| draw_uniform(rng).powi(4)).collect();
    count_sparse_mixture(rows, dim, events, rng)
}

/// A spectrometer whose Gaussian peaks overlap. The problem is ill-conditioned, and the tails pass
/// through the subnormal numbers of both precisions.
pub fn draw_overlapping_peaks(
    dim: usize,
    outcomes: usize,
    events: f64,
    rng: &mut impl Rng,
) -> Problem {
    const WIDTH_IN_COLUMNS: f64 = 1.5;
    let entry = |index: usize| {
        let channel = (index / dim * dim) as f64 / outcomes as f64;
        (-0.5 * ((channel - (index % dim) as f64) / WIDTH_IN_COLUMNS).powi(2)).exp()
    };
    count_sparse_mixture((0..outcomes * dim).map(entry).collect(), dim, events, rng)
}

/// A scintillator: each energy gives a Gaussian peak that widens with it, and optionally a flat Compton
/// continuum. The source falls smoothly, and has a broad bump and three lines.
pub fn draw_smooth_response(
    dim: usize,
    channels: usize,
    resolution: f64,
    has_continuum: bool,
    events: f64,
    rng: &mut impl Rng,
) -> Problem {
    let energy = |column: usize| (column as f64 + 0.5) / dim as f64;
    let entry = |index: usize| {
        let (channel, energy) =
            (((index / dim) as f64 + 0.5) / channels as f64, energy(index % dim));
        let continuum = f64::from(has_continuum && channel < 0.8 * energy) / energy;
        normal_density(channel - energy, resolution * (0.5 + energy)) + continuum
    };
    let bump = 0.2 + 0.6 * draw_uniform(rng);
    let smooth = |energy: f64| (-3.0 * energy).exp() + 0.1 * normal_density(energy - bump, 0.03);
    let mut source: Vec<f64> = (0..dim).map(energy).map(smooth).collect();
    (0..3).for_each(|_| source[(draw_uniform(rng) * dim as f64) as usize] += 10.0);
    count_mixture((0..channels * dim).map(entry).collect(), &source, events, rng)
}

/// The likelihoods of empirical Bayes: each observation is an effect plus standard normal noise. The
/// effects come from three clusters, or for a grid of scales are zero or heavy-tailed.
pub fn draw_mixture_grid(
    dim: usize,
    observations: usize,
    is_scale_grid: bool,
    rng: &mut impl Rng,
) -> Problem {
    let mut observe = |_| {
        let ([noise, scatter], selector): ([f64; 2], _) =
            ([(); 2].map(|()| StandardNormal.sample(rng)), draw_uniform(rng));
        noise
            + match is_scale_grid {
                true => f64::from(selector < 0.5) * scatter / (1.0 - draw_uniform(rng)).cbrt(),
                false => [-2.0, 0.0, 3.0][(3.0 * selector) as usize] + 0.5 * scatter,
            }
    };
    let observed: Vec<f64> = (0..observations).map(&mut observe).collect();
    let max_magnitude = observed.iter().fold(0.0, |max: f64, y| max.max(y.abs()));
    let entry = |index: usize| {
        let (y, fraction) = (observed[index / dim], (index % dim) as f64 / (dim - 1) as f64);
        match is_scale_grid {
            true => normal_density(y, (0.1 * (20.0 * max_magnitude).powf(fraction)).hypot(1.0)),
            false => normal_density(y - max_magnitude * (2.0 * fraction - 1.0), 1.0),
        }
    };
    Problem::from_rows(dim, (0..observations * dim).map(entry).collect(), vec![1.0; observations])
}

fn normal_density(offset: f64, width: f64) -> f64 {
    (-0.5 * (offset / width).powi(2)).exp() / (width * std::f64::consts::TAU.sqrt())
}

/// Counts the events of a mixture in which a third of the columns is absent.
fn count_sparse_mixture(rows: Vec<f64>, dim: usize, events: f64, rng: &mut impl Rng) -> Problem {
    let mixture: Vec<f64> =
        (0..dim).map(|column| if column % 3 == 2 { 0.0 } else { draw_uniform(rng) }).collect();
    count_mixture(rows, &mixture, events, rng)
}

/// Normalises the columns, and counts the events of this mixture.
fn count_mixture(mut rows: Vec<f64>, mixture: &[f64], events: f64, rng: &mut impl Rng) -> Problem {
    let dim = mixture.len();
    let mut sums = vec![0.0; dim];
    rows.chunks_exact(dim).for_each(|row| add_scaled(&mut sums, 1.0, row));
    rows.iter_mut().zip(sums.iter().cycle()).for_each(|(entry, sum)| *entry /= sum);
    let probabilities: Vec<f64> = rows.chunks_exact(dim).map(|row| dot(row, mixture)).collect();
    Problem::from_rows(dim, rows, draw_weighted_counts(&probabilities, events, rng))
}
