//! The number types: `f32`, `f64`, and complex numbers of either.

use core::fmt::Debug;
use core::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

use nalgebra::Complex;

use crate::{Count, sqrt};

/// An entry of a ket or matrix: a [`Real`], or a [`Complex`] of one.
/// The [`domain`](crate::domain) module has an example.
pub trait Entry: Copy + Debug + PartialEq + Send + Sync + 'static {
    /// The type of the real and the imaginary part.
    type Real: Real;
    /// Whether there is an imaginary part.
    const COMPLEX: bool;
    /// The entry with these parts. A real type drops `im`.
    fn from_parts(re: Self::Real, im: Self::Real) -> Self;
    /// The real part.
    fn re(self) -> Self::Real;
    /// The imaginary part.
    fn im(self) -> Self::Real;

    /// The squared modulus.
    #[inline(always)]
    fn abs_squared(self) -> Self::Real {
        let square = self.re() * self.re();
        if Self::COMPLEX { square + self.im() * self.im() } else { square }
    }
}

/// `f32` or `f64`.
///
/// Nothing in this crate uses fused multiply-add or the platform's mathematics library,
/// so every machine computes the same bits. The [`domain`](crate::domain) module has an example.
pub trait Real:
    Entry<Real = Self>
    + Count
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    /// 0.
    const ZERO: Self;
    /// −0, the value of an empty sum: the compiler may drop an addition to −0, but not one to +0.
    const EMPTY_SUM: Self;
    /// 1.
    const ONE: Self;
    /// ½.
    const HALF: Self;
    /// The distance from 1 to the next number.
    const EPSILON: Self;
    /// The smallest positive number with full precision.
    const MIN_POSITIVE: Self;
    /// +∞.
    const INFINITY: Self;
    /// The size of the type, in bits.
    const BITS: u32;

    /// The nearest number to `value`.
    fn of(value: f64) -> Self;
    /// The nearest number to `value`.
    fn of_usize(value: usize) -> Self;
    /// The same number as an `f64`.
    fn to_f64(self) -> f64;
    /// The integer part, saturating.
    fn to_u32(self) -> u32;
    /// The bit pattern, in the low [`Self::BITS`] bits.
    fn to_raw(self) -> u64;
    /// The inverse of [`Self::to_raw`].
    fn from_raw(bits: u64) -> Self;
    /// The absolute value.
    fn abs(self) -> Self;
    /// The correctly rounded square root, by the FPU where there is one.
    fn sqrt(self) -> Self;
    /// The natural logarithm.
    fn ln(self) -> Self;
    /// ln(1 + self), accurate near 0.
    fn ln_1p(self) -> Self;
    /// e to the power `self`.
    fn exp(self) -> Self;
    /// Whether the number is positive, and far enough from 0 and ∞ to be squared.
    fn is_moderate(self) -> bool;

    /// Whether the number is neither infinite nor NaN.
    #[inline(always)]
    fn is_finite(self) -> bool {
        self.abs() < Self::INFINITY
    }

    /// Whether the number is above 0, which NaN is not.
    #[inline(always)]
    fn is_positive(self) -> bool {
        self > Self::ZERO
    }

    /// The larger of the two, or `floor` if `self` is NaN. On Cortex-M `f32::max` is a call.
    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        if self > floor { self } else { floor }
    }

    /// The smaller of the two, or `ceiling` if `self` is NaN.
    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        if self < ceiling { self } else { ceiling }
    }
}

macro_rules! real {
    ($type:ident, $bits:ident, $moderate:literal, $sqrt:path, $ln:path, $ln_1p:path, $exp:path) => {
        impl Entry for $type {
            type Real = Self;
            const COMPLEX: bool = false;

            #[inline(always)]
            fn from_parts(re: Self, _: Self) -> Self {
                re
            }
            #[inline(always)]
            fn re(self) -> Self {
                self
            }
            #[inline(always)]
            fn im(self) -> Self {
                0.0
            }
        }

        impl Real for $type {
            const ZERO: Self = 0.0;
            const EMPTY_SUM: Self = -0.0;
            const ONE: Self = 1.0;
            const HALF: Self = 0.5;
            const EPSILON: Self = $type::EPSILON;
            const MIN_POSITIVE: Self = $type::MIN_POSITIVE;
            const INFINITY: Self = $type::INFINITY;
            const BITS: u32 = $bits::BITS;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn of_usize(value: usize) -> Self {
                value as Self
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn to_u32(self) -> u32 {
                self as u32
            }
            #[inline(always)]
            fn to_raw(self) -> u64 {
                self.to_bits().into()
            }
            #[inline(always)]
            fn from_raw(bits: u64) -> Self {
                Self::from_bits(bits as $bits)
            }
            #[inline(always)]
            fn abs(self) -> Self {
                $type::abs(self)
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                $sqrt(self)
            }
            #[inline]
            fn ln(self) -> Self {
                $ln(self)
            }
            #[inline]
            fn ln_1p(self) -> Self {
                $ln_1p(self)
            }
            #[inline]
            fn exp(self) -> Self {
                $exp(self)
            }
            #[inline(always)]
            fn is_moderate(self) -> bool {
                // One unsigned comparison tests both ends, the sign and NaN.
                let exponent_step: $bits = 1 << ($type::MANTISSA_DIGITS - 1);
                let least = $type::to_bits(1.0) - $moderate * exponent_step;
                self.to_bits().wrapping_sub(least) < 2 * $moderate * exponent_step
            }
        }
    };
}

real!(f32, u32, 40, sqrt::single, libm::logf, libm::log1pf, libm::expf);
real!(f64, u64, 400, sqrt::double, libm::log, libm::log1p, libm::exp);

impl<T: Real> Entry for Complex<T> {
    type Real = T;
    const COMPLEX: bool = true;

    #[inline(always)]
    fn from_parts(re: T, im: T) -> Self {
        Self { re, im }
    }
    #[inline(always)]
    fn re(self) -> T {
        self.re
    }
    #[inline(always)]
    fn im(self) -> T {
        self.im
    }
}
