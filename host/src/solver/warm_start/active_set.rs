//! Sequential quadratic programming for rows on the simplex, after Kim, Carbonetto, Stephens and
//! Anitescu (2020).
//!
//! The optimum of a smooth response or a fine grid has few positive weights. Each step finds them
//! by an active-set method, so it factors no matrix of full size, and can reuse an approximate Hessian.

use super::hessian::{gram, sample_rows};
use super::quadratic::NonnegativeQuadratic;
use super::rows::{add_rows, multiply_rows};
use super::weights::CountFractions;
use crate::linalg::kernels::{add_scaled, dot, map_parallel, sum_in_order, task_len};
use crate::solver::progress::{Cancelled, Task};

/// Steps of expectation maximisation come first. They cost a pass each, and save a Hessian.
const EM_STEPS: u32 = 3;
const MAX_STEPS: u32 = 40;
/// The first Hessians take this many rows for each column.
const ROWS_PER_COLUMN: usize = 8;
/// A Hessian is kept until some row's curvature has changed by this factor.
const STALE_CURVATURE_RATIO: f64 = 1.35;
/// The minimum ratio of an expected fraction after a step to that before it.
const MIN_MEAN_RATIO: f64 = 0.1;
/// The entries per block of a pass. A block stays in the L1 cache between its two uses.
const BLOCK_ENTRIES: usize = 4096;

pub struct Rows<'a> {
    pub entries: &'a [f64],
    pub dim: usize,
    pub fractions: &'a CountFractions,
}

struct Point {
    x: Vec<f64>,
    /// pᵢ = aᵢ·x + bᵢ.
    expected: Vec<f64>,
    /// R − 1, with R = Σ wᵢaᵢ/pᵢ.
    negative_gradient: Vec<f64>,
}

impl Rows<'_> {
    /// Returns a point whose first-order bound per count is within `tolerance`, or else the last
    /// iterate, and the number of steps.
    pub fn descend(
        &self,
        start: Option<&[f64]>,
        tolerance: f64,
        task: &Task,
    ) -> Result<(Vec<f64>, u32), Cancelled> {
        let (dim, observed) = (self.dim, &self.fractions.observed);
        let mut current = self.initialize(start);
        let norms: Vec<f64> = self.entries.chunks_exact(dim).map(|row| dot(row, row)).collect();
        // Estimates of wᵢ/pᵢ at the optimum. As variables of their own, they let a pᵢ that is far
        // too small recover in one step, where Newton's method would only double it.
        let mut duals = current.expected.clone();
        self.fractions.divide(0, &mut duals);
        let mut quadratic = NonnegativeQuadratic::new(Vec::new(), Vec::new());
        let (mut sampled, mut sample_size, mut last_gap) =
            (Vec::new(), ROWS_PER_COLUMN * dim, f64::MAX);
        for step in 0..MAX_STEPS {
            let gap = current.negative_gradient.iter().fold(0.0, |max: f64, &e| max.max(e))
                - dot(&current.negative_gradient, &current.x);
            if gap <= tolerance || !gap.is_finite() {
                return Ok((current.x, step));
            }
            task.advance(1)?;
            let curvatures: Vec<f64> =
                duals.iter().zip(&current.expected).map(|(dual, p)| dual / p.max(1e-300)).collect();
            let has_changed = |(new, old): (&f64, &f64)| {
                *new > STALE_CURVATURE_RATIO * old || *old > STALE_CURVATURE_RATIO * new
            };
            let is_stale = step == 0 || curvatures.iter().zip(&sampled).any(has_changed);
            // If a Hessian that is not stale gains so little, it had too few rows.
            let is_undersampled = (!is_stale || step > 8) && gap > 0.3 * last_gap;
            if is_stale || is_undersampled {
                sample_size = sample_size
                    .saturating_mul(1 + usize::from(is_undersampled))
                    .min(observed.len());
                let matrix =
                    gram(self.entries, dim, &norms, &sample_rows(&curvatures, &norms, sample_size));
                quadratic.solution.resize(dim, 0.0);
                (quadratic, sampled) =
                    (NonnegativeQuadratic::new(matrix, quadratic.solution), curvatures.clone());
            }
            let mut linear = current.negative_gradient.clone();
            quadratic.add_product(&mut linear, 1.0, &current.x);
            quadratic.minimise(&linear, (0.2 * tolerance).max(1e-3 * gap.min(1.0)));

            let mut next = self.evaluate(quadratic.solution.clone());
            let length = self.search_line(&current, &next);
            if length < 1.0 {
                let mut x: Vec<f64> = current.x.iter().map(|x| (1.0 - length) * x).collect();
                add_scaled(&mut x, length, &next.x);
                next = self.evaluate(x);
            }
            let changes = current.expected.iter().zip(&next.expected).zip(&curvatures);
            for ((dual, fraction), ((old, new), curvature)) in
                duals.iter_mut().zip(observed).zip(changes)
            {
                let (linear, exact) =
                    (fraction / old - curvature * (new - old), fraction / new.max(1e-300));
                *dual = linear.max(0.1 * *dual).max(0.1 * exact).min(10.0 * exact);
            }
            (current, last_gap) = (next, gap);
        }
        Ok((current.x, MAX_STEPS))
    }

    fn initialize(&self, start: Option<&[f64]>) -> Point {
        let uniform = 1.0 / self.dim as f64;
        if let Some(start) = start {
            return self.evaluate(start.iter().map(|x| x + 1e-3 * uniform).collect());
        }
        let mut current = self.evaluate(vec![uniform; self.dim]);
        // EM steps barely change the weights of nearly equal columns, such as price relatives.
        for _ in 0..if current
            .negative_gradient
            .iter()
            .any(|negative_gradient| negative_gradient.abs() > 0.1)
        {
            EM_STEPS
        } else {
            0
        } {
            current = self.evaluate(
                current
                    .x
                    .iter()
                    .zip(&current.negative_gradient)
                    .map(|(x, negative_gradient)| x + x * negative_gradient)
                    .collect(),
            );
        }
        current
    }

    /// One pass over the rows.
    fn evaluate(&self, x: Vec<f64>) -> Point {
        let (dim, mut expected) = (self.dim, vec![0.0; self.fractions.observed.len()]);
        let block = (BLOCK_ENTRIES / dim).max(4).next_multiple_of(4);
        // A pass is memory-bound: an entry takes about the time of eight multiply-adds.
        let len = task_len(expected.len(), 8 * self.entries.len());
        let tasks = self.entries.chunks(len * dim).zip(expected.chunks_mut(len)).enumerate();
        let mut negative_gradient =
            sum_in_order(map_parallel(tasks, |(task_index, (rows, expected))| {
                let (mut sum, mut weights) = (vec![0.0; dim], Vec::new());
                let blocks = rows.chunks(block * dim).zip(expected.chunks_mut(block));
                for (first, (rows, expected)) in (task_index * len..).step_by(block).zip(blocks) {
                    multiply_rows(rows, &x, expected);
                    self.fractions.add_background(first, expected);
                    expected.clone_into(&mut weights);
                    self.fractions.divide(first, &mut weights);
                    add_rows(&mut sum, rows, &weights);
                }
                sum
            }));
        negative_gradient.iter_mut().for_each(|entry| *entry -= 1.0);
        Point { x, expected, negative_gradient }
    }

    /// A step length towards `to` at which the loss decreases and no pᵢ shrinks too much.
    fn search_line(&self, from: &Point, to: &Point) -> f64 {
        let outcomes =
            || self.fractions.observed.iter().zip(from.expected.iter().zip(&to.expected));
        let collapsing = outcomes()
            .filter(|&(&fraction, (old, new))| *new < MIN_MEAN_RATIO * old && fraction > 0.0);
        let allowed = collapsing.map(|(_, (old, new))| (1.0 - MIN_MEAN_RATIO) * old / (old - new));
        let mut length = allowed.fold(1.0, f64::min);

        let mut step = to.x.clone();
        add_scaled(&mut step, -1.0, &from.x);
        let descent = dot(&from.negative_gradient, &step);
        if length == 1.0 && -dot(&to.negative_gradient, &step) <= 0.5 * descent {
            return 1.0;
        }
        // The increase of the directional derivative at this step length.
        let slope_increase = |length: f64| {
            let term = |(fraction, (old, new)): (&f64, (&f64, &f64))| {
                fraction * length * (new - old).powi(2)
                    / (old * (old + length * (new - old))).max(1e-300)
            };
            outcomes().map(term).sum::<f64>()
        };
        while length > 1e-6 && slope_increase(length) > 1.5 * descent {
            length *= 0.6;
        }
        length
    }
}
