//! Passes over many kets, as matrix products. At d = 16 that is six times as fast as one by one.

use std::cell::RefCell;

use lbsda_core::Error;
use lbsda_core::domain::Density;
use lbsda_core::operator::{Ket, Kets};
use lbsda_core::traits::{Domain, Entry, Operator, Table, Transform};

use crate::linalg::Dyn;
use crate::linalg::kernels::{add_scaled, dot, map_parallel, sum_in_order, task_len};
use crate::linalg::space::VectorSpace;

/// The number of kets per matrix product. A block fits the cache, and bounds the rounding depth.
pub const BLOCK_LEN: usize = 128;

/// Kets as the columns of a factor.
pub struct KetColumns {
    pub space: VectorSpace,
    pub entries: Vec<f64>,
}

impl KetColumns {
    pub fn from_kets<E: Entry<Real = f64>>(kets: &[E], dim: usize) -> Self {
        let space = VectorSpace { dim, is_complex: E::COMPLEX };
        let mut entries = Vec::with_capacity(kets.len() / dim * space.column_len());
        for ket in kets.chunks_exact(dim) {
            entries.extend(ket.iter().map(|amplitude| amplitude.re()));
            entries.extend(ket[..space.column_len() - dim].iter().map(|amplitude| amplitude.im()));
        }
        Self { space, entries }
    }

    pub fn len(&self) -> usize {
        self.entries.len() / self.space.column_len()
    }

    /// The number of kets per parallel task, if each entry takes `work` multiply-adds.
    pub fn task_len(&self, work: usize) -> usize {
        task_len(self.len(), self.entries.len() * work).next_multiple_of(BLOCK_LEN)
    }

    /// v*Xv for each ket, from the folded X.
    fn forward(&self, point: &[f64], probabilities: &mut [f64]) {
        let (space, column_len, len) =
            (self.space, self.space.column_len(), self.task_len(self.space.column_len()));
        let tasks = self.entries.chunks(len * column_len).zip(probabilities.chunks_mut(len));
        map_parallel(tasks, |(kets, out)| {
            for (kets, out) in kets.chunks(BLOCK_LEN * column_len).zip(out.chunks_mut(BLOCK_LEN)) {
                space.expectations(point, kets, out);
            }
        });
    }

    /// The fold of Σ uᵢvᵢvᵢ*.
    pub fn weighted_sum(&self, weights: &[f64]) -> Vec<f64> {
        let (space, column_len, len) =
            (self.space, self.space.column_len(), self.task_len(self.space.dim));
        let tasks = self.entries.chunks(len * column_len).zip(weights.chunks(len));
        sum_in_order(map_parallel(tasks, |(kets, weights)| {
            let mut sum = vec![0.0; space.dim * space.dim];
            for (kets, weights) in
                kets.chunks(BLOCK_LEN * column_len).zip(weights.chunks(BLOCK_LEN))
            {
                let mut weighted = kets.to_vec();
                for (ket, weight) in weighted.chunks_exact_mut(column_len).zip(weights) {
                    ket.iter_mut().for_each(|entry| *entry *= weight);
                }
                add_scaled(&mut sum, 1.0, &space.outer(&weighted, kets));
            }
            sum
        }))
    }
}

/// The same kets in both forms: Newton's method takes them one by one.
pub struct KetProducts<'a, E> {
    pub kets: &'a [E],
    pub columns: &'a KetColumns,
}

impl<E: Entry<Real = f64>> Transform<Density<E, Dyn>> for KetProducts<'_, E> {
    fn outcomes(&self) -> usize {
        self.columns.len()
    }

    fn check(&self, domain: Density<E, Dyn>) -> Result<(), Error> {
        if domain.dim() == self.columns.space.dim {
            Kets(self.kets).check(domain)
        } else {
            Err(Error::WrongSize)
        }
    }

    fn trace(&self, _: Density<E, Dyn>, outcome: usize) -> f64 {
        let column_len = self.columns.space.column_len();
        let ket = &self.columns.entries[outcome * column_len..][..column_len];
        dot(ket, ket)
    }

    fn forward(&self, _: Density<E, Dyn>, point: &Vec<f64>, probabilities: &mut [f64]) {
        self.columns.forward(point, probabilities);
    }

    fn adjoint(&self, _: Density<E, Dyn>, weights: &[f64], sum: &mut Vec<f64>) {
        add_scaled(sum, 1.0, &self.columns.weighted_sum(weights));
    }

    fn rounding_depth(&self, _: Density<E, Dyn>) -> usize {
        (1 + usize::from(E::COMPLEX)) * BLOCK_LEN + self.columns.len().div_ceil(BLOCK_LEN) + 2
    }

    /// faer's multiply-adds cost a third of core's.
    fn cost(&self, domain: Density<E, Dyn>) -> usize {
        self.columns.len() * (4 * domain.dim().pow(2) / 3 + 32)
    }

    fn operator_cost(&self, domain: Density<E, Dyn>) -> usize {
        8 * domain.dim().pow(2)
    }

    #[inline(always)]
    fn operator(
        &self,
        domain: Density<E, Dyn>,
        outcome: usize,
        _: &RefCell<&mut [f64]>,
    ) -> Option<impl Operator<Density<E, Dyn>>> {
        self.kets.get(outcome * domain.dim()..)?.get(..domain.dim()).map(Ket)
    }
}
