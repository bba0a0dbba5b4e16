//! Sums that carry their own rounding error.

use crate::Real;

/// Moves as much of `low` into `high` as fits. The sum of the two does not change at all.
#[inline(always)]
pub fn carry<T: Real>(high: &mut T, low: &mut T) {
    let sum = *high + *low;
    let taken = sum - *high;
    *low = (*high - (sum - taken)) + (*low - taken);
    *high = sum;
}

/// Adds `term` to the two-word number `high + low`.
#[inline(always)]
pub fn add<T: Real>(high: &mut T, low: &mut T, mut term: T) {
    carry(high, &mut term);
    *low += term;
}

/// Adds a × b to the two-word number `high + low`, with the product's rounding error (Dekker).
#[inline(never)] // Only the last rounding at very many counts needs it.
pub fn add_product<T: Real>([high, low]: &mut [T; 2], a: T, b: T) {
    // Each half has at most half the digits, so products of halves are exact.
    let halves = |value: T| {
        let spread = value * T::of(if T::BITS == 32 { 4097.0 } else { 134_217_729.0 });
        let upper = spread - (spread - value);
        (upper, value - upper)
    };
    let (product, (a_upper, a_lower), (b_upper, b_lower)) = (a * b, halves(a), halves(b));
    add(high, low, product);
    *low +=
        (a_upper * b_upper - product + a_upper * b_lower + a_lower * b_upper) + a_lower * b_lower;
}

/// The sum of `terms`, as if in twice the precision.
#[inline(always)]
pub fn total<T: Real>(terms: impl Iterator<Item = T>) -> T {
    let (mut high, mut low) = (T::ZERO, T::ZERO);
    terms.for_each(|term| add(&mut high, &mut low, term));
    high + low
}
