//! The distribution of the quadrature at every phase, for one state.
//!
//! The density is Σₖ Re(exp(ikθ) fₖ(x)), where fₖ comes from the k-th diagonal of the state. So
//! one table of the integrals of the fₖ serves all phases.

use lbsda_core::quantum::{Loss, quadrature_amplitudes};
use nalgebra::Complex;
use rand_core::Rng;
use rand_distr::{Distribution, StandardUniform};

use super::detector::Event;
use crate::linalg::folded::{Matrix, fold, unfold};

/// The spacing of the table. Interpolating adds STEP²/6 to the variance.
pub const STEP: f64 = 1.0 / 128.0;

/// The number of table steps on each side of zero. They extend well past the turning point of the
/// highest Fock state.
pub fn count_half_steps(dim: usize) -> usize {
    (((2.0 * dim as f64).sqrt() + 4.0).ceil() / STEP) as usize
}

/// 1, exp(iθ), exp(2iθ), ...
pub fn harmonics(phase: f64) -> impl Iterator<Item = Complex<f64>> {
    let rotation = Complex::cis(phase);
    std::iter::successors(Some(Complex::ONE), move |power| Some(power * rotation))
}

pub struct Marginals {
    dim: usize,
    /// For each grid point from the left, the integrals of f₀, f₁, ... up to it.
    integrals: Vec<Complex<f64>>,
}

impl Marginals {
    pub fn from_state(state: &Matrix, loss: Loss<f64>) -> Self {
        let (dim, mut folded) = (state.nrows(), fold(state));
        loss.apply(dim, &mut folded).expect("a folded matrix has dim² numbers");
        let detected = unfold(&folded);
        let mut sums = vec![Complex::ZERO; dim];
        let mut integrals = sums.clone();
        for step in 0..2 * count_half_steps(dim) {
            let middle = (step as f64 + 0.5 - count_half_steps(dim) as f64) * STEP;
            let psi: Vec<f64> = quadrature_amplitudes(0.0, middle, dim).map(|z| z.re).collect();
            for (k, sum) in sums.iter_mut().enumerate() {
                let terms = (k..dim).map(|m| detected[(m, m - k)] * (psi[m] * psi[m - k]));
                *sum += terms.sum::<Complex<f64>>() * if k == 0 { STEP } else { 2.0 * STEP };
            }
            integrals.extend(&sums);
        }
        Self { dim, integrals }
    }

    /// The probability of a quadrature below grid point `point`, given the [`harmonics`] of its phase.
    /// Given their sums over many events, it is the expected number of those.
    pub fn cumulative(&self, point: usize, harmonics: &[Complex<f64>]) -> f64 {
        let integrals = &self.integrals[point * self.dim..][..self.dim];
        integrals.iter().zip(harmonics).map(|(f, h)| f.re * h.re - f.im * h.im).sum()
    }

    /// Draws a quadrature at this phase, by inverse transform sampling.
    pub fn draw(&self, phase: f64, rng: &mut impl Rng) -> f64 {
        let quantile: f64 = StandardUniform.sample(rng);
        let harmonics: Vec<_> = harmonics(phase).take(self.dim).collect();
        let half_steps = count_half_steps(self.dim);
        let (mut low, mut high) = ((0, 0.0), (2 * half_steps, 1.0));
        while high.0 - low.0 > 1 {
            let point = (low.0 + high.0) / 2;
            let middle = (point, self.cumulative(point, &harmonics));
            *(if middle.1 <= quantile { &mut low } else { &mut high }) = middle;
        }
        (low.0 as f64 + (quantile - low.1) / (high.1 - low.1) - half_steps as f64) * STEP
    }

    /// An event at a phase that is drawn uniformly.
    pub fn draw_event(&self, rng: &mut impl Rng) -> Event {
        let turns: f64 = StandardUniform.sample(rng);
        let phase = turns * std::f64::consts::TAU;
        Event { phase, quadrature: self.draw(phase, rng) }
    }
}
