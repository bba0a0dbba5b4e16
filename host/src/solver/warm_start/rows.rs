//! The forward and the adjoint product for rows that are at least one vector long.

use crate::linalg::kernels::{LANES, Lanes, add_product, sum_lanes, with_fma};

/// The rows that share each load of the point, or of the sum.
const GROUP_LEN: usize = 4;

/// A row as whole vectors, and a last one that overlaps them.
#[inline(always)]
fn split_vectors(row: &[f64]) -> (&[Lanes], &Lanes) {
    (row.as_chunks().0, row.last_chunk().expect("a row is at least one vector long"))
}

/// The rows of a group. The last row is repeated to fill the group.
#[inline(always)]
fn group(rows: &[f64], dim: usize, index: usize) -> [(&[Lanes], &Lanes); GROUP_LEN] {
    let mut group = [split_vectors(&rows[rows.len() - dim..][..dim]); GROUP_LEN];
    for (k, row) in group.iter_mut().enumerate() {
        *row = split_vectors(&rows[((index * GROUP_LEN + k) * dim).min(rows.len() - dim)..][..dim]);
    }
    group
}

/// aᵢ·x for each row.
pub fn multiply_rows(rows: &[f64], x: &[f64], out: &mut [f64]) {
    let (dim, (whole, &(mut last))) = (x.len(), split_vectors(x));
    last[..LANES - dim % LANES].fill(0.0);
    with_fma(
        #[inline(always)]
        || {
            for (index, out) in out.chunks_mut(GROUP_LEN).enumerate() {
                let (rows, mut sums) = (group(rows, dim, index), [[0.0; LANES]; GROUP_LEN]);
                for (position, &x) in whole.iter().enumerate() {
                    for (sum, row) in sums.iter_mut().zip(&rows) {
                        *sum = add_product(*sum, row.0[position], x);
                    }
                }
                let mut totals = [0.0; GROUP_LEN];
                for k in 0..GROUP_LEN {
                    totals[k] = sum_lanes(add_product(sums[k], *rows[k].1, last));
                }
                for (out, sum_lanes) in out.iter_mut().zip(totals) {
                    *out = sum_lanes;
                }
            }
        },
    );
}

/// Adds Σ uᵢaᵢ to `sum`.
pub fn add_rows(sum: &mut [f64], rows: &[f64], weights: &[f64]) {
    let (dim, mut last) = (sum.len(), [0.0; LANES]);
    let (whole, rest) = sum.as_chunks_mut::<LANES>();
    with_fma(
        #[inline(always)]
        || {
            for (index, group_weights) in weights.chunks(GROUP_LEN).enumerate() {
                let (rows, mut weights) = (group(rows, dim, index), [0.0; GROUP_LEN]);
                for (k, weight) in weights.iter_mut().enumerate() {
                    *weight = group_weights.get(k).copied().unwrap_or(0.0);
                }
                for (position, slot) in whole.iter_mut().enumerate() {
                    let mut sum = *slot;
                    for k in 0..GROUP_LEN {
                        sum = add_product(sum, rows[k].0[position], [weights[k]; LANES]);
                    }
                    // Prevents vectorisation across the vectors, which would need gathers.
                    *std::hint::black_box(slot) = sum;
                }
                for k in 0..GROUP_LEN {
                    last = add_product(last, *rows[k].1, [weights[k]; LANES]);
                }
            }
        },
    );
    rest.iter_mut().zip(&last[LANES - dim % LANES..]).for_each(|(sum, term)| *sum += term);
}
