//! Numbers of events.

use crate::Real;
use crate::compensated;

/// A number of events: `u16`, `u32`, `u64`, or a float where counts may be fractional.
/// [`Problem`](crate::Problem) has an example.
pub trait Count: Copy {
    /// The nearest float.
    fn to_real<T: Real>(self) -> T;
    /// Whether no event was counted.
    fn is_none(self) -> bool;
    /// The sum, rounded only once, unless a count is negative.
    fn total<T: Real>(counts: &[Self]) -> Option<T>;
}

macro_rules! integer_counts {
    ($($type:ty => $wide:ty),*) => {$(
        impl Count for $type {
            #[inline(always)]
            fn to_real<T: Real>(self) -> T {
                T::from_raw(if T::BITS == 32 { (self as f32).to_raw() } else { (self as f64).to_raw() })
            }

            #[inline(always)]
            fn is_none(self) -> bool {
                self == 0
            }

            #[inline(always)]
            fn total<T: Real>(counts: &[Self]) -> Option<T> {
                let total = counts.iter().fold(0, |total: $wide, &count| total.wrapping_add(count.into()));
                Some(T::from_raw(if T::BITS == 32 { (total as f32).to_raw() } else { (total as f64).to_raw() }))
            }
        }
    )*};
}

integer_counts!(u16 => u64, u32 => u64, u64 => u128);

macro_rules! float_counts {
    ($($type:ty),*) => {$(
        impl Count for $type {
            #[inline(always)]
            fn to_real<T: Real>(self) -> T {
                if T::BITS == <$type as Real>::BITS { T::from_raw(self.to_raw()) } else { T::of(self.to_f64()) }
            }

            #[inline(always)]
            fn is_none(self) -> bool {
                self.to_bits() << 1 == 0
            }

            #[inline(always)]
            fn total<T: Real>(counts: &[Self]) -> Option<T> {
                let negative = counts.iter().any(|&count| count < 0.0);
                (!negative).then(|| compensated::total(counts.iter().map(|count| count.to_real())))
            }
        }
    )*};
}

float_counts!(f32, f64);
