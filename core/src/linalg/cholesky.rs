//! Real positive definite systems, kept as packed lower triangles: row j has j + 1 entries.
//!
//! A function here returns `None` only if a slice is too short.

use core::array::from_fn;

use super::slices::{at, set_at, strip, subslice, subslice_mut, unrolled};
use crate::Real;

/// The fewest rows that [`add_gram`] should get at once. More are faster, and give the same bits.
pub const RANK: usize = 4;

/// The length of a packed triangle of order `n`.
#[inline(always)]
pub const fn packed_len(n: usize) -> usize {
    n.saturating_mul(n + 1) / 2
}

#[inline(always)]
pub fn row_mut<T>(packed: &mut [T], j: usize) -> &mut [T] {
    subslice_mut(packed, j * (j + 1) / 2, j + 1)
}

#[inline(always)]
pub fn row<T>(packed: &[T], j: usize) -> &[T] {
    subslice(packed, j * (j + 1) / 2, j + 1)
}

/// How many of `n` rows are taken four at a time. The rest are taken singly, with the same bits.
#[inline(always)]
fn count_blocked_rows(n: usize) -> usize {
    if cfg!(optimize_size) { 0 } else { n & !3 }
}

/// Adds BᵀB, where `block` holds the rows of B. Each tile of 4 × 4 sums stays in registers while the
/// rows pass.
#[inline(always)]
pub fn add_gram<T: Real>(packed: &mut [T], n: usize, block: &[T]) -> Option<()> {
    let packed = packed.get_mut(..packed_len(n))?;
    for band in 0..n / 4 {
        add_band::<T, 4>(packed, n, block, 4 * band)?;
    }
    match n % 4 {
        1 => add_band::<T, 1>(packed, n, block, n & !3),
        2 => add_band::<T, 2>(packed, n, block, n & !3),
        3 => add_band::<T, 3>(packed, n, block, n & !3),
        _ => Some(()),
    }
}

/// The part of [`add_gram`] for the `HEIGHT` rows from row `j` on.
#[inline(always)]
fn add_band<T: Real, const HEIGHT: usize>(
    packed: &mut [T],
    n: usize,
    block: &[T],
    j: usize,
) -> Option<()> {
    let mut rest = packed.get_mut(j * (j + 1) / 2..)?;
    let mut band: [&mut [T]; 4] = [&mut [], &mut [], &mut [], &mut []];
    unrolled!(r < HEIGHT, {
        band[r] = rest.split_off_mut(..j + r + 1)?;
    });
    for tile in 0..j / 4 {
        add_tile::<T, HEIGHT, 4, false>(&mut band, n, block, [j, 4 * tile])?;
    }
    add_tile::<T, HEIGHT, HEIGHT, true>(&mut band, n, block, [j, j])
}

/// The part of [`add_band`] for `WIDTH` columns from column `k` on, or for their `LOWER` triangle.
#[inline(always)]
fn add_tile<T: Real, const HEIGHT: usize, const WIDTH: usize, const LOWER: bool>(
    band: &mut [&mut [T]; 4],
    n: usize,
    mut block: &[T],
    [j, k]: [usize; 2],
) -> Option<()> {
    if j + HEIGHT > n || k + WIDTH > n {
        return None;
    }
    let mut tile = [[T::ZERO; 4]; 4];
    unrolled!(r < HEIGHT, {
        let entries = band[r].get(k..k + if LOWER { r + 1 } else { WIDTH })?;
        unrolled!(c < entries.len(), { tile[r][c] = at(entries, c) });
    });
    while let Some((row, rest)) = block.split_at_checked(n) {
        let (left, right) = (strip::<T, HEIGHT>(row, j)?, strip::<T, WIDTH>(row, k)?);
        unrolled!(r < HEIGHT, {
            unrolled!(c < if LOWER { r + 1 } else { WIDTH }, {
                tile[r][c] += at(left, r) * at(right, c)
            });
        });
        block = rest;
    }
    unrolled!(r < HEIGHT, {
        let entries = band[r].get_mut(k..k + if LOWER { r + 1 } else { WIDTH })?;
        unrolled!(c < entries.len(), { set_at(entries, c, tile[r][c]) });
    });
    Some(())
}

/// Four rows from row `j` on: their first j entries, and the corner that follows them.
type RowBlock<Row> = ([Row; 4], [Row; 4]);

/// Splits the triangle at row `j` into the rows above and a block of four.
#[inline(always)]
fn split_block_mut<T>(packed: &mut [T], j: usize) -> Option<(&[T], RowBlock<&mut [T]>)> {
    let (above, rest) = packed.split_at_mut_checked(j * (j + 1) / 2)?;
    let (a, rest) = rest.split_at_mut_checked(j + 1)?;
    let (b, rest) = rest.split_at_mut_checked(j + 2)?;
    let (c, rest) = rest.split_at_mut_checked(j + 3)?;
    let [a, b] = [a.split_at_mut_checked(j)?, b.split_at_mut_checked(j)?];
    let [c, e] = [c.split_at_mut_checked(j)?, rest.get_mut(..j + 4)?.split_at_mut_checked(j)?];
    Some((above, ([a.0, b.0, c.0, e.0], [a.1, b.1, c.1, e.1])))
}

#[inline(always)]
fn split_block<T>(packed: &[T], j: usize) -> Option<RowBlock<&[T]>> {
    let rest = packed.get(j * (j + 1) / 2..)?;
    let row = |r: usize| rest.get(r * j + r * (r + 1) / 2..)?.get(..j + r + 1)?.split_at_checked(j);
    let [a, b, c, e] = [row(0)?, row(1)?, row(2)?, row(3)?];
    Some(([a.0, b.0, c.0, e.0], [a.1, b.1, c.1, e.1]))
}

/// The columns of four rows.
#[inline(always)]
fn columns<'a, T: Real>([a, b, c, e]: [&'a [T]; 4]) -> impl Iterator<Item = [T; 4]> + 'a {
    a.iter().zip(b).zip(c).zip(e).map(|(((&a, &b), &c), &e)| [a, b, c, e])
}

/// `sums` less the dot product of each of four rows with `values`. One load of a value serves all four.
#[inline(always)]
fn subtract_dots<T: Real>(sums: [T; 4], rows: [&[T]; 4], values: &[T]) -> [T; 4] {
    columns(rows)
        .zip(values)
        .fold(sums, |sums, (column, &value)| from_fn(|r| sums[r] - column[r] * value))
}

/// `sum` less the dot product of `row` and `values`.
#[inline(always)]
fn subtract_dot<T: Real>(mut sum: T, row: &[T], values: &[T]) -> T {
    for index in 0..row.len().min(values.len()) {
        sum -= at(row, index) * at(values, index);
    }
    sum
}

/// The reciprocal root of a `pivot`. One that rounding has wiped out is raised to the rounding level of
/// its `diagonal` entry, so that directions which the data do not determine get a small step, not an unbounded one.
#[inline(always)]
fn reciprocal_root<T: Real>(pivot: T, diagonal: T) -> T {
    T::ONE / pivot.at_least(T::of(4.0) * T::EPSILON * diagonal).at_least(T::MIN_POSITIVE).sqrt()
}

/// Replaces K by L with K = LLᵀ, holding the reciprocals of L's diagonal. It takes four rows at a time.
#[inline(always)]
pub fn factor<T: Real>(packed: &mut [T], n: usize) -> Option<()> {
    for j in (0..count_blocked_rows(n) / 4).map(|block| 4 * block) {
        let (mut above, (mut left, corner)) = split_block_mut(packed, j)?;
        for k in 0..j {
            let (row, rest) = above.split_at_checked(k)?;
            let (&reciprocal, rest) = rest.split_first()?;
            let sums = subtract_dots(from_fn(|r| at(left[r], k)), from_fn(|r| &*left[r]), row);
            (0..4).for_each(|r| set_at(left[r], k, sums[r] * reciprocal));
            above = rest;
        }
        let mut rest: [[T; 4]; 4] =
            from_fn(|r| from_fn(|k| if k <= r { at(corner[r], k) } else { T::ZERO }));
        for column in columns(from_fn(|r| &*left[r])) {
            (0..4).for_each(|r| (0..r + 1).for_each(|k| rest[r][k] -= column[r] * column[k]));
        }
        for r in 0..4 {
            for k in 0..r + 1 {
                let entry = (0..k).fold(rest[r][k], |entry, i| entry - rest[r][i] * rest[k][i]);
                rest[r][k] = if k < r {
                    entry * rest[k][k]
                } else {
                    reciprocal_root(entry, at(corner[r], r))
                };
                set_at(corner[r], k, rest[r][k]);
            }
        }
    }
    for j in count_blocked_rows(n)..n {
        let (above, rest) = packed.split_at_mut_checked(j * (j + 1) / 2)?;
        let (diagonal, left) = rest.get_mut(..j + 1)?.split_last_mut()?;
        solve_lower(above, left, 0)?;
        let pivot = subtract_dot(*diagonal, left, left);
        *diagonal = reciprocal_root(pivot, *diagonal);
    }
    Some(())
}

/// Kⱼⱼ, from the result of [`factor`].
#[inline(always)]
pub fn diagonal<T: Real>(factor: &[T], j: usize) -> T {
    let Some((&reciprocal, left)) = row(factor, j).split_last() else { return T::ZERO };
    left.iter().fold(T::ONE / (reciprocal * reciprocal), |sum, &entry| sum + entry * entry)
}

/// Replaces `values` by L⁻¹ `values`, given that the first `zero_count` of them are zero.
#[inline(always)]
pub fn solve_lower<T: Real>(factor: &[T], values: &mut [T], zero_count: usize) -> Option<()> {
    for j in zero_count..values.len() {
        let (&reciprocal, row) = row(factor, j).get(zero_count..)?.split_last()?;
        let (value, known) = values.get_mut(zero_count..=j)?.split_last_mut()?;
        *value = subtract_dot(*value, row, known) * reciprocal;
    }
    Some(())
}

/// Replaces `values` by K⁻¹ `values`, given the result of [`factor`].
#[inline(always)]
pub fn solve<T: Real>(factor: &[T], values: &mut [T]) -> Option<()> {
    let n = values.len();
    for j in (0..count_blocked_rows(n) / 4).map(|block| 4 * block) {
        let (left, corner) = split_block(factor, j)?;
        let (known, rest) = values.split_at_mut_checked(j)?;
        let four = rest.first_chunk_mut::<4>()?;
        let mut x = subtract_dots(*four, left, known);
        for r in 0..4 {
            x[r] = (0..r).fold(x[r], |sum, k| sum - at(corner[r], k) * x[k]) * at(corner[r], r);
        }
        *four = x;
    }
    for j in count_blocked_rows(n)..n {
        let (&reciprocal, row) = row(factor, j).split_last()?;
        let (value, known) = values.get_mut(..=j)?.split_last_mut()?;
        *value = subtract_dot(*value, row, known) * reciprocal;
    }
    for j in (count_blocked_rows(n)..n).rev() {
        let (&reciprocal, row) = row(factor, j).split_last()?;
        let (value, earlier) = values.get_mut(..=j)?.split_last_mut()?;
        *value *= reciprocal;
        for index in 0..row.len().min(earlier.len()) {
            set_at(earlier, index, at(earlier, index) - at(row, index) * *value);
        }
    }
    for j in (0..count_blocked_rows(n) / 4).rev().map(|block| 4 * block) {
        let (left, corner) = split_block(factor, j)?;
        let (earlier, rest) = values.split_at_mut_checked(j)?;
        let four = rest.first_chunk_mut::<4>()?;
        let mut x = *four;
        for r in (0..4).rev() {
            x[r] =
                (r + 1..4).rfold(x[r], |sum, k| sum - at(corner[k], r) * x[k]) * at(corner[r], r);
        }
        *four = x;
        for (value, column) in earlier.iter_mut().zip(columns(left)) {
            *value = (0..4).rfold(*value, |sum, r| sum - column[r] * x[r]);
        }
    }
    Some(())
}
