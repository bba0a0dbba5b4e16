//! Estimates the polarisation state of two photons from the counts of James, Kwiat, Munro and White,
//! Phys. Rev. A 64, 052312 (2001): first event by event, then by the certified fit.
#![no_std]
#![no_main]

#[cfg(not(feature = "stream-only"))]
mod fit;
// lbsda export src/james.csv --output src/james.rs
mod james;
mod stream;

use defmt::unwrap;

#[cortex_m_rt::entry]
fn main() -> ! {
    board::init();
    unwrap!(stream::run());
    #[cfg(not(feature = "stream-only"))]
    unwrap!(fit::run());
    board::exit()
}

/// Rounds to four decimals, since defmt prints every digit.
fn round_for_log(value: f32) -> f32 {
    (value * 1e4 + 0.5_f32.copysign(value)) as i32 as f32 / 1e4
}
