//! faer's kernels for the linear systems of Newton steps.

use std::any::Any;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use lbsda_core::linalg::slices::add_scaled;
use lbsda_core::traits::{Library, Real};

/// Below this order core's own loops are faster.
const MIN_ORDER: usize = 32;

/// Returns `None` in f32, so that the host and the boards give the same bits.
pub fn select_kernels<T: Real>(order: usize) -> Option<Library<T>> {
    let library: &dyn Any = &Library::<f64> { rows: 128, add_gram, factor };
    library.downcast_ref().copied().filter(|_| order >= MIN_ORDER)
}

fn packed_row(triangle: &mut [f64], j: usize) -> &mut [f64] {
    &mut triangle[j * (j + 1) / 2..][..=j]
}

fn add_gram(triangle: &mut [f64], n: usize, block: &[f64]) {
    let block = MatRef::from_row_major_slice(block, block.len() / n, n);
    // Each band of rows ends at its last diagonal entry, so little work is spent above the diagonal.
    let height = (n / 4).clamp(16, 64).next_multiple_of(8);
    let mut band = vec![0.0; height * n];
    for first in (0..n).step_by(height) {
        let end = n.min(first + height);
        let band = &mut band[..(end - first) * end];
        let out = MatMut::from_row_major_slice_mut(band, end - first, end);
        let (left, right) = (block.get(.., first..end).transpose(), block.get(.., ..end));
        matmul(out, Accum::Replace, left, right, 1.0, Par::Seq);
        for (j, sums) in (first..).zip(band.chunks_exact(end)) {
            add_scaled(packed_row(triangle, j), 1.0, sums);
        }
    }
}

fn factor(triangle: &mut [f64], n: usize) -> bool {
    let mut matrix = Mat::zeros(n, n);
    for j in 0..n {
        matrix.col_as_slice_mut(j)[..=j].copy_from_slice(packed_row(triangle, j));
    }
    let Ok(cholesky) = matrix.llt(Side::Upper) else { return false };
    let lower = cholesky.L();
    if !(0..n).all(|j| lower[(j, j)].powi(2) > 4.0 * f64::EPSILON * matrix[(j, j)]) {
        return false;
    }
    for j in 0..n {
        let row = packed_row(triangle, j);
        row.iter_mut().zip(lower.row(j).iter()).for_each(|(out, &entry)| *out = entry);
        row[j] = 1.0 / row[j];
    }
    true
}
