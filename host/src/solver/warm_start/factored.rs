//! Quasi-Newton steps on a factor B of X = BB* (Burer and Monteiro, 2003).
//!
//! X is then positive without a projection, so a step needs no eigendecomposition, and gets cheaper
//! as the rank falls. The loss is tr X − Σ wᵢ log pᵢ, and half its gradient in B is ZB, with Z = I − R.

use lbsda_core::stream::default_rng;
use rand_distr::{Distribution, StandardNormal};

use super::lbfgs::LbfgsHistory;
use super::ratio::Ratio;
use crate::linalg::kernels::{add_scaled, dot};
use crate::linalg::space::VectorSpace;
use crate::solver::progress::{Cancelled, Task};

/// The columns are made orthogonal at intervals that double from the first number of steps to
/// the second. Each time costs about ten steps.
const RANK_UPDATE_INTERVALS: [u32; 2] = [10, 64];
/// A column with eigenvalue λ is dropped once λd is below this fraction of its eigenvalue of Z.
const DROP_THRESHOLD: f64 = 0.1;
/// If R − I has an eigenvalue this many times the gradient's norm, B lacks that direction.
const MISSING_DIRECTION_RATIO: f64 = 30.0;
/// After this many steps without a smaller gradient, rounding has stopped the progress.
const MAX_STALLED_STEPS: u32 = 300;

pub struct FactoredDescent<'a> {
    space: VectorSpace,
    ratio: &'a mut dyn Ratio,
    factor: Vec<f64>,
    gradient: Vec<f64>,
    history: LbfgsHistory,
    /// The root mean square of Z's eigenvalues, at the last rank update.
    dual_scale: f64,
    pub steps: u32,
}

impl<'a> FactoredDescent<'a> {
    /// Starts from a folded state, or else from one of full rank. Some optimum has a rank of at most
    /// √(2 × outcomes) (Barvinok and Pataki), so few outcomes get a random state of that rank.
    pub fn new(
        space: VectorSpace,
        ratio: &'a mut dyn Ratio,
        outcomes: usize,
        start: Option<&[f64]>,
    ) -> Option<Self> {
        let (dim, column_len) = (space.dim, space.column_len());
        let rank = dim.min((2 * outcomes).isqrt() + 1);
        let factor = if let Some(start) = start {
            let (values, mut factor) = space.eigen(start)?;
            for (column, value) in factor.chunks_exact_mut(column_len).zip(values) {
                // A zero column would never grow.
                let size = value.max(1e-4 / dim as f64).sqrt();
                column.iter_mut().for_each(|entry| *entry *= size);
            }
            factor
        } else if rank < dim {
            let (mut rng, size) = (default_rng(0), ((rank * column_len) as f64).sqrt().recip());
            let normal = StandardNormal.sample_iter(&mut rng);
            normal.take(rank * column_len).map(|entry: f64| entry * size).collect()
        } else {
            let size = (dim as f64).sqrt().recip();
            (0..dim * column_len)
                .map(|index| if index % (column_len + 1) == 0 { size } else { 0.0 })
                .collect()
        };
        let (gradient, history) = (Vec::new(), LbfgsHistory::default());
        let mut descent =
            Self { space, ratio, factor, gradient, history, dual_scale: 1.0, steps: 0 };
        descent.gradient = descent.compute_gradient(&descent.factor.clone())?;
        Some(descent)
    }

    /// Steps until the first-order bound per count is within `tolerance`, or the iteration stalls.
    /// Returns the folded X.
    pub fn run(
        &mut self,
        tolerance: f64,
        max_steps: u32,
        task: &Task,
    ) -> Result<Vec<f64>, Cancelled> {
        let (mut next_rank_update, mut test_threshold) =
            (RANK_UPDATE_INTERVALS[0], 2.0 * tolerance);
        let (mut min_norm, mut best_step) = (f64::INFINITY, 0);
        while self.steps < max_steps && self.steps < best_step + MAX_STALLED_STEPS {
            let gradient_norm = norm(&self.gradient);
            if gradient_norm < min_norm {
                (min_norm, best_step) = (gradient_norm, self.steps);
            }
            if gradient_norm <= test_threshold {
                let bound = 1.0 + tolerance - dot(&self.gradient, &self.factor);
                if self.space.has_eigenvalues_below(self.ratio.matrix(), bound) {
                    break;
                }
                test_threshold = 0.6 * gradient_norm;
                if MISSING_DIRECTION_RATIO * gradient_norm < tolerance {
                    (next_rank_update, test_threshold) = (self.steps, tolerance);
                }
            }
            if self.steps >= next_rank_update {
                next_rank_update = self.steps
                    + self.steps.clamp(RANK_UPDATE_INTERVALS[0], RANK_UPDATE_INTERVALS[1]);
                if self.update_rank(gradient_norm).is_none() {
                    break;
                }
            }
            task.advance(1)?;
            if self.step().is_none() {
                break;
            }
        }
        Ok(self.space.outer(&self.factor, &self.factor))
    }

    fn compute_gradient(&mut self, factor: &[f64]) -> Option<Vec<f64>> {
        self.steps += 1;
        let mut gradient = self.ratio.apply(factor);
        gradient.iter_mut().zip(factor).for_each(|(product, entry)| *product = entry - *product);
        norm(&gradient).is_finite().then_some(gradient)
    }

    /// The loss curves along a column in proportion to λ + z/d, with λ and z its eigenvalues of X and
    /// Z. The power ¾ of that needed the fewest steps, on Pauli bases, random kets and homodyne events.
    fn compute_scales(&self) -> Vec<f64> {
        let scale = |column: &[f64]| {
            let root = (dot(column, column) * self.space.dim as f64 + self.dual_scale).sqrt();
            0.5 / (root * root.sqrt())
        };
        self.factor.chunks_exact(self.space.column_len()).map(scale).collect()
    }

    /// The line search needs only derivatives, which saves a logarithm for every outcome.
    fn step(&mut self) -> Option<()> {
        let mut step = self.history.solve(&self.gradient, &self.compute_scales());
        let max_length = if self.history.is_empty() { 0.3 } else { 1.0 } * norm(&self.factor);
        let mut length = -(max_length / norm(&step)).min(1.0);
        for _ in 0..20 {
            step.iter_mut().for_each(|entry| *entry *= length);
            let mut trial = self.factor.clone();
            add_scaled(&mut trial, 1.0, &step);
            let Some(gradient) = self.compute_gradient(&trial) else {
                length = 0.25;
                continue;
            };
            let (before, after) = (dot(&self.gradient, &step), dot(&gradient, &step));
            // By the trapezoid rule, the loss has then fallen.
            if after <= -0.9 * before {
                let mut change = std::mem::replace(&mut self.gradient, gradient);
                change.iter_mut().zip(&self.gradient).for_each(|(old, new)| *old = new - *old);
                self.history.push(step, change);
                self.factor = trial;
                return Some(());
            }
            length = (before / (before - after)).clamp(0.1, 0.9);
        }
        None
    }

    /// Makes the columns eigenvectors of X, drops the decaying ones, and adds any that are missing.
    fn update_rank(&mut self, gradient_norm: f64) -> Option<()> {
        let (space, column_len) = (self.space, self.space.column_len());
        let (rows, gram) = space.gram(&self.factor);
        let (_, mut mixing) = rows.eigen(&gram)?;
        let [factor, gradient] =
            [&self.factor, &self.gradient].map(|matrix| space.combine_columns(matrix, &mixing));
        let is_kept = |(column, gradient): (&[f64], &[f64])| {
            dot(column, column).powi(2) * space.dim as f64 >= DROP_THRESHOLD * dot(column, gradient)
        };
        let mut is_kept: Vec<bool> = factor
            .chunks_exact(column_len)
            .zip(gradient.chunks_exact(column_len))
            .map(is_kept)
            .collect();
        is_kept[rows.dim - 1] = true;
        let select_columns = |matrix: &[f64]| -> Vec<f64> {
            let columns = matrix.chunks_exact(matrix.len() / is_kept.len()).zip(&is_kept);
            columns
                .filter(|(_, is_kept)| **is_kept)
                .flat_map(|(column, _)| column)
                .copied()
                .collect()
        };
        let (mut new_factor, missing) =
            (select_columns(&factor), self.find_missing_columns(gradient_norm)?);
        let is_unchanged = new_factor.len() == factor.len() && missing.is_empty();
        if missing.is_empty() {
            mixing = select_columns(&mixing);
            self.history.transform(|vector| space.combine_columns(vector, &mixing));
        } else {
            self.history = LbfgsHistory::default();
            new_factor.extend(missing);
        }
        self.gradient = if is_unchanged { gradient } else { self.compute_gradient(&new_factor)? };
        self.factor = new_factor;
        Some(())
    }

    /// The directions of increasing likelihood that are missing from the span of B.
    fn find_missing_columns(&mut self, gradient_norm: f64) -> Option<Vec<f64>> {
        let (VectorSpace { dim, .. }, column_len) = (self.space, self.space.column_len());
        let mut negative_gradient = self.ratio.matrix().to_vec();
        negative_gradient.iter_mut().step_by(dim + 1).for_each(|entry| *entry -= 1.0);
        self.dual_scale = (norm(&negative_gradient) / (dim as f64).sqrt()).max(f64::EPSILON);
        if self
            .space
            .has_eigenvalues_below(&negative_gradient, MISSING_DIRECTION_RATIO * gradient_norm)
        {
            return Some(Vec::new());
        }
        let (values, vectors) = self.space.eigen(&negative_gradient)?;
        let ascending = vectors.chunks_exact(column_len).zip(&values);
        let ascending = ascending.filter(|(_, value)| **value > 0.3 * values[dim - 1].abs());
        let column = |(vector, value): (&[f64], &f64)| {
            let size = (value.min(1.0) / dim as f64).sqrt();
            vector.iter().map(|entry| entry * size).collect::<Vec<_>>()
        };
        Some(ascending.flat_map(column).collect())
    }
}

fn norm(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}
