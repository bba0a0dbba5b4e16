//! The limited-memory BFGS estimate of an inverse Hessian (Nocedal, 1980).

use std::collections::VecDeque;

use crate::linalg::kernels::{add_scaled, dot};

/// From 5 to 10 the time is about the same. With 24 there are a tenth fewer steps, but each costs more.
const HISTORY_LEN: usize = 8;

/// The last steps, each with the change of the gradient that it made.
#[derive(Default)]
pub struct LbfgsHistory(VecDeque<Pair>);

struct Pair {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

impl LbfgsHistory {
    /// Ignores a step without positive curvature.
    pub fn push(&mut self, step: Vec<f64>, change: Vec<f64>) {
        let curvature = dot(&step, &change);
        if curvature > 1e-8 * (dot(&step, &step) * dot(&change, &change)).sqrt() {
            self.0.truncate(HISTORY_LEN - 1);
            self.0.push_front(Pair { step, change, curvature });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Applies a change of coordinates to every pair.
    pub fn transform(&mut self, map: impl Fn(&[f64]) -> Vec<f64>) {
        for pair in std::mem::take(&mut self.0).iter().rev() {
            self.push(map(&pair.step), map(&pair.change));
        }
    }

    /// The inverse Hessian times `gradient`. It starts from a multiple of the diagonal matrix that has
    /// one of the `scales` for each block of equal length.
    pub fn solve(&self, gradient: &[f64], scales: &[f64]) -> Vec<f64> {
        let (mut out, column_len) = (gradient.to_vec(), gradient.len() / scales.len());
        let mut alphas = [0.0; HISTORY_LEN];
        for (pair, alpha) in self.0.iter().zip(&mut alphas) {
            *alpha = dot(&pair.step, &out) / pair.curvature;
            add_scaled(&mut out, -*alpha, &pair.change);
        }
        let multiple = self.0.front().map_or(1.0, |last| {
            let blocks = last.change.chunks_exact(column_len).zip(scales);
            last.curvature / blocks.map(|(block, scale)| scale * dot(block, block)).sum::<f64>()
        });
        for (block, scale) in out.chunks_exact_mut(column_len).zip(scales) {
            block.iter_mut().for_each(|entry| *entry *= multiple * scale);
        }
        for (pair, alpha) in self.0.iter().zip(alphas).rev() {
            let beta = dot(&pair.change, &out) / pair.curvature;
            add_scaled(&mut out, alpha - beta, &pair.step);
        }
        out
    }
}
