//! The RP2040's sums and products, against the host's.

use lbsda_core::rand_core::Rng;
use lbsda_core::stream::default_rng;

#[path = "../../firmware-example/board/src/chip/pico/float.rs"]
mod board;

#[test]
fn soft_float_matches_hardware() {
    const PAIR_COUNT: u32 = 4_000_000;
    let sum = |a, b| (f32::from_bits(a) + f32::from_bits(b)).to_bits();
    let product = |a, b| (f32::from_bits(a) * f32::from_bits(b)).to_bits();
    let mut rng = default_rng(1);
    let mut draw = || rng.next_u32();
    // Long runs of zeros and of ones make ties, carries and cancellation common.
    let fraction = |bits: u32, form: u32| {
        let run = (1 << (form / 4 % 24)) - 1;
        [bits, bits & !run, bits | run, bits & run][form as usize % 4] & 0x807f_ffff
    };
    let mut fallback_count = 0;
    for pair in 0..PAIR_COUNT {
        let first = draw() % 256;
        let second = if pair % 2 == 0 { draw() } else { (first + draw() % 57).wrapping_sub(28) };
        let [a, b] =
            [first, second % 256].map(|exponent| exponent << 23 | fraction(draw(), draw()));
        let fallback = |a, b| {
            fallback_count += 1;
            sum(a, b)
        };
        let actual = [board::add(a, b, fallback), board::multiply(a, b, product)];
        for (actual, expected) in actual.into_iter().zip([sum(a, b), product(a, b)]) {
            let are_nan = f32::from_bits(actual).is_nan() && f32::from_bits(expected).is_nan();
            assert!(actual == expected || are_nan, "{a:#x}, {b:#x}: {actual:#x} for {expected:#x}");
        }
    }
    assert!(fallback_count < PAIR_COUNT / 4);
}
