//! Sums and products of `f32`s on a Cortex-M0+, where a fit spends most of its time.
//!
//! The compiler's own routines take three times as long, because this core has no 64-bit multiply
//! and cannot count leading zeros. These give the same bits: they round to nearest, ties to even.
//! They take bit patterns, and pass infinities, NaN and extreme exponents on to `fallback`.

const SIGN: u32 = 1 << 31;
const BIAS: u32 = 127;

#[inline(always)]
pub fn add(a: u32, b: u32, fallback: impl FnOnce(u32, u32) -> u32) -> u32 {
    if a << 1 < b << 1 { add_ordered(b, a, fallback) } else { add_ordered(a, b, fallback) }
}

#[inline(always)]
fn add_ordered(large: u32, small: u32, fallback: impl FnOnce(u32, u32) -> u32) -> u32 {
    let (high, low) = (exponent(large), exponent(small));
    // A sum gains at most 1 in its exponent, and a difference loses at most 24.
    if high > 253 || low < 26 {
        return add_slow_path(large, small, fallback);
    }
    let shift = high - low;
    if shift > 25 {
        return large;
    }
    let (first, unshifted) = (significand(large) >> 1, significand(small) >> 1);
    let mut second = unshifted >> shift;
    // The sticky bit: set if any bit was shifted out.
    if second << shift != unshifted {
        second |= 1;
    }
    let mut sum = if (large ^ small) & SIGN == 0 { first + second } else { first - second };
    if sum == 0 {
        return 0;
    }
    let mut sign_and_exponent = large >> 23;
    while sum & SIGN == 0 {
        (sum, sign_and_exponent) = (sum << 1, sign_and_exponent - 1);
    }
    round_and_pack(sign_and_exponent, sum, 0)
}

#[inline(never)]
fn add_slow_path(large: u32, small: u32, fallback: impl FnOnce(u32, u32) -> u32) -> u32 {
    let is_plus_zero = small << 1 == 0 && large << 1 != 0 && exponent(large) < 255;
    if is_plus_zero { large } else { fallback(large, small) }
}

#[inline(always)]
pub fn multiply(a: u32, b: u32, fallback: impl FnOnce(u32, u32) -> u32) -> u32 {
    // Within this range the product is a normal number.
    if !(64..190).contains(&exponent(a)) || !(64..190).contains(&exponent(b)) {
        return multiply_slow_path(a, b, fallback);
    }
    // Adding the sign bits gives their XOR. The carry is shifted out later.
    let sign_and_exponent = (a >> 23) + (b >> 23) - BIAS;
    // The upper 32 of the product's 48 bits, from factors that are split into 16 bits and 8.
    let [(a_high, a_low), (b_high, b_low)] =
        [a, b].map(|bits| (significand(bits) >> 16, bits & 0xff));
    let middle = a_high * b_low + a_low * b_high + ((a_low * b_low) >> 8);
    let (product, low_bits) = (a_high * b_high + (middle >> 8), a.wrapping_mul(b) << 16);
    if product & SIGN == 0 {
        round_and_pack(sign_and_exponent - 1, product << 1, low_bits)
    } else {
        round_and_pack(sign_and_exponent, product, low_bits)
    }
}

#[inline(never)]
fn multiply_slow_path(a: u32, b: u32, fallback: impl FnOnce(u32, u32) -> u32) -> u32 {
    let is_times_zero = (a << 1 == 0 && exponent(b) < 255) || (b << 1 == 0 && exponent(a) < 255);
    if is_times_zero { (a ^ b) & SIGN } else { fallback(a, b) }
}

#[inline(always)]
fn exponent(bits: u32) -> u32 {
    bits << 1 >> 24
}

/// The significand, with its implicit leading 1 in bit 31.
#[inline(always)]
fn significand(bits: u32) -> u32 {
    bits << 8 | SIGN
}

/// Packs a float, rounded to nearest with ties to even. `sign_and_exponent` holds the sign and the exponent
/// minus 1: adding the significand's leading 1 restores the exponent. `low_bits` holds the bits below
/// the significand.
#[inline(always)]
fn round_and_pack(sign_and_exponent: u32, significand: u32, low_bits: u32) -> u32 {
    let nearest = (sign_and_exponent << 23) + (((significand >> 7) + 1) >> 1);
    if significand & 0xff == 0x80 {
        core::hint::cold_path();
        return nearest & !u32::from(low_bits == 0);
    }
    nearest
}

/// The symbols that the compiler calls for float arithmetic. They override its weak definitions.
#[cfg(target_os = "none")]
mod symbols {
    unsafe extern "C" {
        safe fn __addsf3(a: u32, b: u32) -> u32;
        safe fn __mulsf3(a: u32, b: u32) -> u32;
    }

    #[unsafe(no_mangle)]
    extern "C" fn __aeabi_fadd(a: u32, b: u32) -> u32 {
        super::add(a, b, |a, b| __addsf3(a, b))
    }

    #[unsafe(no_mangle)]
    extern "C" fn __aeabi_fsub(a: u32, b: u32) -> u32 {
        super::add(a, b ^ super::SIGN, |a, b| __addsf3(a, b))
    }

    #[unsafe(no_mangle)]
    extern "C" fn __aeabi_fmul(a: u32, b: u32) -> u32 {
        super::multiply(a, b, |a, b| __mulsf3(a, b))
    }
}
