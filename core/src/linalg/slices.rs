//! Loops over slices, shaped for vector instructions and free of panics.
//!
//! Slices of unequal length are cut to the shortest. An index past the end is a bug: a debug build
//! asserts, and a release build, which must not panic, reads zero and writes nothing.

use core::array::from_fn;
use core::slice::{ChunksExact, ChunksExactMut};

use crate::{Error, Real};

/// Below this length a sum runs in order, which is cheapest without vector instructions.
const LONG: usize = 16;

#[inline(always)]
pub(crate) fn at<T: Real>(values: &[T], index: usize) -> T {
    debug_assert!(index < values.len());
    values.get(index).copied().unwrap_or(T::ZERO)
}

#[inline(always)]
pub(crate) fn set_at<T>(values: &mut [T], index: usize, value: T) {
    debug_assert!(index < values.len());
    if let Some(slot) = values.get_mut(index) {
        *slot = value;
    }
}

#[inline(always)]
pub(crate) fn add_at<T: Real>(values: &mut [T], index: usize, value: T) {
    set_at(values, index, at(values, index) + value);
}

#[inline(always)]
pub(crate) fn subslice<T>(values: &[T], start: usize, len: usize) -> &[T] {
    debug_assert!(start + len <= values.len());
    values.get(start..).and_then(|rest| rest.get(..len)).unwrap_or_default()
}

#[inline(always)]
pub(crate) fn subslice_mut<T>(values: &mut [T], start: usize, len: usize) -> &mut [T] {
    debug_assert!(start + len <= values.len());
    values.get_mut(start..).and_then(|rest| rest.get_mut(..len)).unwrap_or_default()
}

#[inline(always)]
pub(crate) fn split<T>(values: &mut [T], len: usize) -> (&mut [T], &mut [T]) {
    debug_assert!(len <= values.len());
    values.split_at_mut_checked(len).unwrap_or_default()
}

#[inline(always)]
pub(crate) fn rows<T>(values: &[T], width: usize) -> ChunksExact<'_, T> {
    values.chunks_exact(width.max(1))
}

#[inline(always)]
pub(crate) fn rows_mut<T>(values: &mut [T], width: usize) -> ChunksExactMut<'_, T> {
    values.chunks_exact_mut(width.max(1))
}

#[inline(always)]
pub(crate) fn strip<X, const W: usize>(values: &[X], start: usize) -> Option<&[X; W]> {
    values.get(start..)?.first_chunk()
}

#[inline(always)]
pub(crate) fn strip_mut<X, const W: usize>(values: &mut [X], start: usize) -> Option<&mut [X; W]> {
    values.get_mut(start..)?.first_chunk_mut()
}

/// `for index in 0..end`, written out for an `end` of at most 4. A build for size unrolls no loop by
/// itself, and only constant indices keep an array in registers.
macro_rules! unrolled {
    ($index:ident < $end:expr, $body:block) => {
        $crate::linalg::slices::unrolled!($index < $end, $body, 0 1 2 3)
    };
    ($index:ident < $end:expr, $body:block, $($value:literal)+) => {$({
        let $index: usize = $value;
        if $index < $end $body
    })+};
}
pub(crate) use unrolled;

/// `for index in 0..end`, four indices at a time.
macro_rules! for_each_unrolled {
    ($index:ident < $end:expr, $body:block) => {
        for group in 0..$end / 4 {
            $crate::linalg::slices::unrolled!(offset < 4, {
                let $index = 4 * group + offset;
                $body
            });
        }
        for $index in $end & !3..$end $body
    };
}
pub(crate) use for_each_unrolled;

/// Covers `0..len` with strips that fit in registers, running `body` with a constant width.
macro_rules! in_strips {
    ($len:expr, |$start:ident, const $width:ident| $body:expr) => {{
        let mut len = $len;
        if cfg!(any(optimize_size, feature = "compact")) {
            for $start in 0..core::mem::take(&mut len) {
                const $width: usize = 1;
                $body;
            }
        }
        for strip in 0..len / 8 {
            const $width: usize = 8;
            let $start = 8 * strip;
            $body;
        }
        if len & 4 != 0 {
            const $width: usize = 4;
            let $start = len & !7;
            $body;
        }
        if len & 2 != 0 {
            const $width: usize = 2;
            let $start = len & !3;
            $body;
        }
        if len & 1 != 0 {
            const $width: usize = 1;
            let $start = len - 1;
            $body;
        }
    }};
}
pub(crate) use in_strips;

/// Replaces each `out[i]` by `change(out[i], a[i], b[i])`.
#[inline(always)]
pub(crate) fn update2<T: Real, A: Copy, B: Copy>(
    out: &mut [T],
    a: &[A],
    b: &[B],
    change: impl Fn(T, A, B) -> T,
) {
    // Reading a whole strip before writing it needs no proof that the slices are disjoint.
    in_strips!(out.len().min(a.len()).min(b.len()), |start, const W| {
        if let (Some(out), Some(a), Some(b)) =
            (strip_mut::<T, W>(out, start), strip::<A, W>(a, start), strip::<B, W>(b, start))
        {
            *out = from_fn(|lane| change(out[lane], a[lane], b[lane]));
        }
    });
}

/// Replaces each `out[i]` by `change(out[i], a[i])`.
#[inline(always)]
pub(crate) fn update<T: Real, A: Copy>(out: &mut [T], a: &[A], change: impl Fn(T, A) -> T) {
    update2(out, a, a, |old, a, _| change(old, a));
}

/// `out += factor × values`. The [`linalg`](crate::linalg) module has an example.
#[inline(always)]
pub fn add_scaled<T: Real>(out: &mut [T], factor: T, values: &[T]) {
    update(out, values, |old, value| old + factor * value);
}

/// `values ×= factor`. The [`linalg`](crate::linalg) module has an example.
#[inline(always)]
pub fn scale<T: Real>(values: &mut [T], factor: T) {
    for value in values {
        *value *= factor;
    }
}

/// `K` sums at once, each over `L` lanes, so that additions need not wait for each other.
pub(crate) struct Lanes<T, const K: usize, const L: usize>([[T; L]; K]);

impl<T: Real, const K: usize, const L: usize> Lanes<T, K, L> {
    #[inline(always)]
    pub fn new() -> Self {
        Self([[T::EMPTY_SUM; L]; K])
    }

    /// How many strips of a slice go through the lanes.
    #[inline(always)]
    pub fn strips(len: usize) -> usize {
        if len < LONG { 0 } else { len / L }
    }

    #[inline(always)]
    pub fn add(&mut self, mut terms: impl FnMut(usize) -> [T; K]) {
        for lane in 0..L {
            for (sum, term) in self.0.iter_mut().zip(terms(lane)) {
                sum[lane] += term;
            }
        }
    }

    /// Adds the lanes of each sum together.
    #[inline(always)]
    pub fn totals(self, len: usize) -> [T; K] {
        // In order and not pairwise, which would lead the compiler to use half-width vectors.
        let total = |lanes: [T; L]| lanes.into_iter().fold(T::EMPTY_SUM, |sum, lane| sum + lane);
        if len < LONG { [T::EMPTY_SUM; K] } else { from_fn(|k| total(self.0[k])) }
    }
}

/// The `K` sums of `terms(a[i], b[i])`.
#[inline(always)]
pub(crate) fn sums<T: Real, A: Copy, B: Copy, const K: usize, const L: usize>(
    a: &[A],
    b: &[B],
    terms: impl Fn(A, B) -> [T; K],
) -> [T; K] {
    let len = a.len().min(b.len());
    let strips = Lanes::<T, K, L>::strips(len);
    let mut lanes = Lanes::<T, K, L>::new();
    for (a, b) in subslice(a, 0, strips * L).as_chunks::<L>().0.iter().zip(b.as_chunks::<L>().0) {
        lanes.add(|lane| terms(a[lane], b[lane]));
    }
    let (done, mut totals) = (strips * L, lanes.totals(len));
    in_strips!(len - done, |start, const W| {
        if let (Some(a), Some(b)) = (strip::<A, W>(a, done + start), strip::<B, W>(b, done + start)) {
            for lane in 0..W {
                totals = add_arrays(totals, terms(a[lane], b[lane]));
            }
        }
    });
    totals
}

#[inline(always)]
pub(crate) fn add_arrays<T: Real, const K: usize>(a: [T; K], b: [T; K]) -> [T; K] {
    from_fn(|k| a[k] + b[k])
}

/// The sum of `term(a[i], b[i])`.
#[inline(always)]
pub fn sum_of<T: Real, A: Copy, B: Copy>(a: &[A], b: &[B], term: impl Fn(A, B) -> T) -> T {
    sums::<T, A, B, 1, 8>(a, b, |a, b| [term(a, b)])[0]
}

/// The dot product, which is tr(AB) for folded matrices.
/// The [`linalg`](crate::linalg) module has an example.
#[inline(always)]
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    sum_of(a, b, |a, b| a * b)
}

/// The sum of all values. The [`linalg`](crate::linalg) module has an example.
#[inline(always)]
pub fn sum<T: Real>(values: &[T]) -> T {
    sum_of(values, values, |value, _| value)
}

/// The largest value, skipping NaN. The [`linalg`](crate::linalg) module has an example.
#[inline(always)]
pub fn largest<T: Real>(values: impl IntoIterator<Item = T>) -> T {
    values.into_iter().fold(-T::INFINITY, |largest, value| value.at_least(largest))
}

/// Refuses NaN and infinities, at one multiply-add each: 0 × either is NaN.
#[inline(always)]
pub(crate) fn check_finite<T: Real>(values: impl Iterator<Item = T>) -> Result<(), Error> {
    let probe = values.fold(T::ZERO, |probe, value| probe + T::ZERO * value);
    if probe == T::ZERO { Ok(()) } else { Err(Error::NotFinite) }
}
