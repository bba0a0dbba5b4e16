//! The Hessian Σ hᵢaᵢaᵢᵀ of rows on the simplex, estimated from a sample of the rows.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, MatMut, Par};
use lbsda_core::stream::default_rng;
use rand_core::Rng;

use crate::linalg::kernels::{
    add_scaled, columns, dot, map_parallel, product, sum_in_order, task_len,
};

/// The number of rows per matrix product.
const BLOCK_LEN: usize = 128;
/// An entry below this times its row's norm is skipped, which makes banded responses cheap.
const MIN_RELATIVE_ENTRY: f64 = 1e-13;

/// Chooses about `sample_size` rows, in proportion to their terms' traces. Returns each with its factor
/// √(hᵢ/probability), with which the sample's Hessian is unbiased.
pub fn sample_rows(curvatures: &[f64], norms: &[f64], sample_size: usize) -> Vec<(usize, f64)> {
    if curvatures.len() <= sample_size + sample_size / 2 {
        return curvatures.iter().map(|curvature| curvature.sqrt()).enumerate().collect();
    }
    let traces: Vec<f64> = curvatures.iter().zip(norms).map(|(h, norm)| h * norm).collect();
    // A few outlying rows can hold most of the trace. They are always selected, and the others
    // fill the remaining sample.
    let mut rate = 0.0;
    for _ in 0..4 {
        let (certain, rest) = traces.iter().fold((0, 0.0), |(certain, rest), &trace| {
            let is_certain = trace * rate >= 1.0;
            (certain + usize::from(is_certain), rest + if is_certain { 0.0 } else { trace })
        });
        rate = sample_size.saturating_sub(certain).max(1) as f64 / f64::max(rest, 1e-100);
    }
    let (mut selected, mut accumulated) = (Vec::with_capacity(sample_size + 1), 0.5);
    for (row, (trace, curvature)) in traces.iter().zip(curvatures).enumerate() {
        let probability = (trace * rate).min(1.0);
        accumulated += probability;
        if accumulated >= 1.0 {
            accumulated -= 1.0;
            selected.push((row, (curvature / probability).sqrt()));
        }
    }
    selected
}

/// The Gram matrix of the `selected` rows, each times its factor. `norms` are the rows' squared norms.
pub fn gram(rows: &[f64], dim: usize, norms: &[f64], selected: &[(usize, f64)]) -> Vec<f64> {
    let row = |index: usize| &rows[index * dim..][..dim];
    let span = |&(index, _): &(usize, f64)| {
        let threshold = MIN_RELATIVE_ENTRY * norms[index].sqrt();
        let first = row(index).iter().position(|&entry| entry > threshold).unwrap_or(dim);
        (first, row(index).iter().rposition(|&entry| entry > threshold).map_or(0, |last| last + 1))
    };
    // Each task has a matrix of its own, so there are few.
    let len = task_len(selected.len(), selected.len() * dim * dim / 8).max(2 * dim);
    let mut sum = sum_in_order(map_parallel(selected.chunks(len), |selected| {
        let (mut sum, mut block) = (vec![0.0; dim * dim], Vec::new());
        for selected in selected.chunks(BLOCK_LEN) {
            let (first, end) =
                selected.iter().map(span).fold((dim, 0), |a, b| (a.0.min(b.0), a.1.max(b.1)));
            if first >= end {
                continue;
            }
            block.clear();
            for &(index, factor) in selected {
                block.extend(row(index)[first..end].iter().map(|entry| factor * entry));
            }
            let (block, rectangular) = (columns(&block, end - first), BlockStructure::Rectangular);
            let out = MatMut::from_column_major_slice_mut(&mut sum, dim, dim);
            let out = out.get_mut(first..end, first..end);
            let lower = BlockStructure::TriangularLower;
            matmul(
                out,
                lower,
                Accum::Add,
                block,
                rectangular,
                block.transpose(),
                rectangular,
                1.0,
                Par::Seq,
            );
        }
        sum
    }));
    sum.resize(dim * dim, 0.0);
    (0..dim).for_each(|j| (0..j).for_each(|k| sum[j * dim + k] = sum[k * dim + j]));
    sum
}

/// An estimate of the rank of the centred rows: 1 over the mean squared cosine between pairs of
/// them, about their mean. It is near `dim` for independent columns, and far less for smooth ones.
pub fn estimate_effective_rank(rows: &[f64], dim: usize) -> f64 {
    const SAMPLE_SIZE: usize = 64;
    let (mut rng, mut mean, mut drawn) = (default_rng(0), vec![0.0; dim], Vec::new());
    let mut indices: Vec<_> =
        (0..SAMPLE_SIZE).map(|_| rng.next_u32() as usize % (rows.len() / dim)).collect();
    // A row that was drawn twice would appear as a correlation.
    indices.sort_unstable();
    indices.dedup();
    for row in indices.iter().map(|index| &rows[index * dim..][..dim]) {
        let scale = dot(row, row).sqrt().max(1e-100).recip();
        drawn.extend(row.iter().map(|entry| entry * scale));
    }
    let count = drawn.len() / dim;
    drawn.chunks_exact(dim).for_each(|row| add_scaled(&mut mean, 1.0 / count as f64, row));
    drawn.chunks_exact_mut(dim).for_each(|row| add_scaled(row, -1.0, &mean));
    let overlaps = product(columns(&drawn, dim).transpose(), columns(&drawn, dim));
    let diagonal: Vec<f64> = overlaps.iter().step_by(count + 1).copied().collect();
    let (trace, pairs) =
        (diagonal.iter().sum::<f64>(), dot(&overlaps, &overlaps) - dot(&diagonal, &diagonal));
    // Subtracting the mean leaves each cosine at −1/count, even between independent rows.
    1.0 / (pairs / (trace * trace) - (count as f64).powi(-2)).max(1e-9)
}
