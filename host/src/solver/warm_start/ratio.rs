//! R = Σ wᵢAᵢ / (tr(AᵢBB*) + bᵢ), the negative gradient of the logarithms in the loss.

use faer::Accum;

use super::weights::CountFractions;
use crate::linalg::kernels::{add_scaled, columns, map_parallel, multiply, sum_in_order, with_fma};
use crate::linalg::space::VectorSpace;
use crate::model::LinearMap;
use crate::solver::kets::{BLOCK_LEN, KetColumns};

pub trait Ratio {
    /// RB, with R taken at the factor B. It is not finite if B cannot explain the counts.
    fn apply(&mut self, factor: &[f64]) -> Vec<f64>;
    /// R at the last factor, folded.
    fn matrix(&mut self) -> &[f64];
}

/// The ratio of a [`LinearMap`], which needs the full matrix BB*.
pub struct MapRatio<'a> {
    map: &'a dyn LinearMap,
    fractions: &'a CountFractions,
    last: Vec<f64>,
}

impl<'a> MapRatio<'a> {
    pub fn new(map: &'a dyn LinearMap, fractions: &'a CountFractions) -> Self {
        Self { map, fractions, last: Vec::new() }
    }
}

impl Ratio for MapRatio<'_> {
    fn apply(&mut self, factor: &[f64]) -> Vec<f64> {
        let space = VectorSpace { dim: self.map.dim(), is_complex: true };
        let weigh = |first: usize, values: &mut [f64]| self.fractions.weigh(first, values);
        self.last = self.map.round_trip(&space.outer(factor, factor), &weigh).data.into();
        space.apply(&self.last, factor)
    }

    fn matrix(&mut self) -> &[f64] {
        &self.last
    }
}

/// For kets v, from the amplitudes v*B. At rank r that takes dr operations for each, and not d².
pub struct KetRatio<'a> {
    kets: &'a KetColumns,
    fractions: &'a CountFractions,
    weights: Vec<f64>,
    last: Option<Vec<f64>>,
}

impl<'a> KetRatio<'a> {
    pub fn new(kets: &'a KetColumns, fractions: &'a CountFractions) -> Self {
        Self { kets, fractions, weights: vec![0.0; kets.len()], last: None }
    }
}

impl Ratio for KetRatio<'_> {
    fn apply(&mut self, factor: &[f64]) -> Vec<f64> {
        let (space, column_len, fractions) =
            (self.kets.space, self.kets.space.column_len(), self.fractions);
        // The real products of v with B and with iB are the real and imaginary parts of B*v.
        let mut stacked = factor.to_vec();
        if space.is_complex {
            stacked.extend(space.scale([0.0, 1.0], factor));
        }
        let (stacked, width) = (columns(&stacked, column_len), stacked.len() / column_len);
        let len = self.kets.task_len(2 * width);
        let tasks = self
            .kets
            .entries
            .chunks(len * column_len)
            .zip(self.weights.chunks_mut(len))
            .enumerate();
        let sums = map_parallel(tasks, |(task_index, (kets, weights))| {
            let (mut sum, mut buffer) =
                (vec![0.0; column_len * width], vec![0.0; BLOCK_LEN * width]);
            let blocks = kets.chunks(BLOCK_LEN * column_len).zip(weights.chunks_mut(BLOCK_LEN));
            for (first, (kets, weights)) in (task_index * len..).step_by(BLOCK_LEN).zip(blocks) {
                let (kets, amplitudes) =
                    (columns(kets, column_len), &mut buffer[..weights.len() * width]);
                multiply(amplitudes, Accum::Replace, kets.transpose(), stacked);
                weigh_amplitudes(amplitudes, weights, |values| fractions.weigh(first, values));
                multiply(&mut sum, Accum::Add, kets, columns(amplitudes, weights.len()));
            }
            sum
        });
        self.last = None;
        let mut sum = sum_in_order(sums);
        let (real, imaginary) = sum.split_at_mut(factor.len());
        add_scaled(real, 1.0, &space.scale([0.0, -1.0], imaginary));
        sum.truncate(factor.len());
        sum
    }

    fn matrix(&mut self) -> &[f64] {
        self.last.get_or_insert_with(|| self.kets.weighted_sum(&self.weights))
    }
}

/// Finds each ket's weight from its row of the `amplitudes`, and multiplies the row by it.
fn weigh_amplitudes(amplitudes: &mut [f64], weights: &mut [f64], weigh: impl Fn(&mut [f64])) {
    with_fma(
        #[inline(always)]
        || {
            weights.fill(0.0);
            for column in amplitudes.chunks_exact(weights.len()) {
                for (sum, a) in weights.iter_mut().zip(column) {
                    *sum = a.mul_add(*a, *sum);
                }
            }
            weigh(weights);
            for column in amplitudes.chunks_exact_mut(weights.len()) {
                for (a, weight) in column.iter_mut().zip(&*weights) {
                    *a *= weight;
                }
            }
        },
    );
}
