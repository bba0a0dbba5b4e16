//! Rows that are patterns of on and off, as from a coded aperture or a single-pixel camera.

use super::{Operator, Row, Table};
use crate::linalg::slices::{Lanes, add_arrays};
use crate::{Domain, Error, Real, Shape, SimplexOf};

/// Rows on the simplex whose entry j is either 0 or `levels[j]`, at one bit an entry.
///
/// Large tables are limited by the speed of memory, so this is also faster than [`Rows`](super::Rows).
///
/// ```
/// use lbsda_core::operator::Masks;
/// use lbsda_core::{Simplex, Stream};
///
/// let table = Masks { switches: &[0b01, 0b10, 0b11], levels: &[0.5, 0.5] };
/// let mut stream = Stream::<Simplex<f32, 2>>::new();
/// stream.push_counts(&table, &[3750_u32, 1250, 5000])?;
/// assert!((stream.estimate()[0] - 0.75).abs() < 0.01);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Masks<'a, T> {
    /// Row after row, each in whole bytes. Entry j is on if bit j % 8 of byte j / 8 is set.
    pub switches: &'a [u8],
    /// The value of an entry that is on, for each column.
    pub levels: &'a [T],
}

impl<T: Real, S: Shape> Table<SimplexOf<T, S>> for Masks<'_, T> {
    fn outcomes(&self, domain: SimplexOf<T, S>) -> usize {
        self.switches.len().div_ceil(domain.dim().div_ceil(8).max(1))
    }

    #[inline(always)]
    fn operator(
        &self,
        domain: SimplexOf<T, S>,
        outcome: usize,
    ) -> Option<impl Operator<SimplexOf<T, S>>> {
        let bytes = domain.dim().div_ceil(8);
        let switches = self.switches.get(outcome.checked_mul(bytes)?..)?.get(..bytes)?;
        Some(Mask { switches, levels: self.levels })
    }

    fn check(&self, domain: SimplexOf<T, S>) -> Result<(), Error> {
        if !self.switches.len().is_multiple_of(domain.dim().div_ceil(8)) {
            return Err(Error::WrongSize);
        }
        Row(self.levels).check(domain)
    }
}

struct Mask<'a, T> {
    switches: &'a [u8],
    levels: &'a [T],
}

/// For each half of a byte, its bits as whole words: one load gates four entries.
#[repr(align(32))]
struct Gates([[u64; 4]; 16]);

static GATES: Gates = {
    let (mut gates, mut at) = ([[0; 4]; 16], 0);
    while at < 64 {
        gates[at / 4][at % 4] = ((at as u64 / 4) >> (at % 4) & 1).wrapping_neg();
        at += 1;
    }
    Gates(gates)
};

/// `level` or 0, by one bit of `byte`.
#[inline(always)]
fn gate<T: Real>(byte: u8, bit: usize, level: T) -> T {
    let half = if bit < 4 { byte & 15 } else { byte >> 4 };
    T::from_raw(level.to_raw() & GATES.0[usize::from(half)][bit % 4])
}

impl<T: Real> Mask<'_, T> {
    /// The entries from byte `first` on.
    #[inline(always)]
    fn entries(&self, first: usize) -> impl Iterator<Item = T> {
        let bytes = self.switches.iter().zip(self.levels.chunks(8)).skip(first);
        bytes.flat_map(|(&byte, levels)| {
            levels.iter().enumerate().map(move |(bit, &level)| gate(byte, bit, level))
        })
    }

    /// The `K` sums of `terms(entry × x, x)` over the row and the point x, in `L` lanes of `B` bytes.
    #[inline(always)]
    fn sums<const K: usize, const B: usize, const L: usize>(
        &self,
        point: &[T],
        terms: impl Fn(T, T) -> [T; K],
    ) -> [T; K] {
        let (d, mut lanes) = (point.len(), Lanes::<T, K, L>::new());
        let strips = Lanes::<T, K, L>::strips(d);
        let row = self.switches.as_chunks::<B>().0.iter().zip(self.levels.as_chunks::<L>().0);
        for ((bytes, levels), x) in row.zip(point.as_chunks::<L>().0).take(strips) {
            lanes.add(
                #[inline(always)]
                |lane| terms(gate(bytes[lane / 8], lane % 8, levels[lane]) * x[lane], x[lane]),
            );
        }
        let rest = point.iter().skip(strips * L).zip(self.entries(strips * B));
        rest.fold(lanes.totals(d), |sums, (&x, entry)| add_arrays(sums, terms(entry * x, x)))
    }
}

impl<T: Real, S: Shape> Operator<SimplexOf<T, S>> for Mask<'_, T> {
    fn check(&self, domain: SimplexOf<T, S>) -> Result<(), Error> {
        Row(self.levels).check(domain)
    }

    fn trace(&self, _: SimplexOf<T, S>) -> T {
        self.entries(0).fold(T::ZERO, |sum, entry| sum + entry)
    }

    #[inline(always)]
    fn probability(&self, _: SimplexOf<T, S>, point: &[T]) -> T {
        self.sums::<1, 2, 16>(point, |product, _| [product])[0]
    }

    #[inline(always)]
    fn add_to(&self, _: SimplexOf<T, S>, weight: T, sum: &mut [T]) {
        let (strips, rest) = sum.as_chunks_mut::<8>();
        for ((sum, &byte), &levels) in
            strips.iter_mut().zip(self.switches).zip(self.levels.as_chunks::<8>().0)
        {
            *sum = core::array::from_fn(|bit| sum[bit] + weight * gate(byte, bit, levels[bit]));
        }
        rest.iter_mut()
            .zip(self.entries(strips.len()))
            .for_each(|(sum, entry)| *sum += weight * entry);
    }

    #[inline(always)]
    fn moments(&self, domain: SimplexOf<T, S>, y: &[T]) -> Option<[T; 3]> {
        (self.levels.len() == domain.dim() && !Row(self.levels).has_sign()).then(
            #[inline(always)]
            || self.sums::<3, 1, 8>(y, |product, y| [product, product * y, product * product]),
        )
    }
}
