//! Counts the instructions of benchmarks under QEMU, and logs them for `lbsda bench device`.
#![no_std]

pub mod inputs;

use core::hint::black_box;

use rand_core::SeedableRng;
use rand_xorshift::XorShiftRng;

/// The steps over which an estimator's cost is averaged.
pub const STEPS: u32 = 2000;
/// The matrices over which an eigensolver's cost is averaged.
pub const MATRICES: u32 = 50;
/// Whether the board has the RAM, and the speed, for the largest sizes.
pub const LARGE: bool = board::RAM_BYTES > 16 << 10;

/// Starts the board, and checks the counter against a loop of known length.
pub fn init() {
    board::init();
    let count_loop = |iterations: u32| {
        // SAFETY: the loop touches one register and the flags.
        count(|| unsafe {
            core::arch::asm!("2: subs {0}, #1", "bne 2b", inout(reg) black_box(iterations) => _);
        })
    };
    for iterations in [1, 2, 3, 100_000] {
        defmt::assert_eq!(count_loop(1 + iterations) - count_loop(1), 2 * u64::from(iterations));
    }
}

/// The instructions that `work` takes.
pub fn count(mut work: impl FnMut()) -> u64 {
    defmt::unwrap!(board::count_instructions(&mut work))
}

/// One benchmark: its own stream of random numbers, and its running total.
pub struct Bench {
    rng: XorShiftRng,
    instructions: u64,
    calls: u32,
}

impl Bench {
    /// Counts `calls` calls of `work`. Drawing their inputs is not counted.
    pub fn repeat<I>(
        &mut self,
        calls: u32,
        draw: fn(&mut XorShiftRng) -> I,
        mut work: impl FnMut(&I),
    ) {
        for _ in 0..calls {
            let input = self.draw(draw);
            self.batch(1, || work(&input));
        }
    }

    /// Counts `work` once, as the cost of `calls` calls.
    pub fn batch(&mut self, calls: u32, work: impl FnMut()) {
        self.instructions += count(work);
        self.calls += calls;
    }

    /// Counts `work`, and keeps the largest count of all calls instead of their mean.
    pub fn worst(&mut self, work: impl FnMut()) {
        (self.instructions, self.calls) = (self.instructions.max(count(work)), 1);
    }

    /// The next random input.
    pub fn draw<I>(&mut self, draw: fn(&mut XorShiftRng) -> I) -> I {
        draw(&mut self.rng)
    }

    /// Subtracts the cost of `work`, which only fetches inputs, from the total.
    pub fn subtract_overhead(&mut self, work: impl FnMut()) {
        self.instructions -= count(work);
    }
}

/// Runs a benchmark, if its name contains the program's argument, and reports its cost per call.
pub fn run(name: &str, benchmark: fn(&mut Bench) -> f32) {
    let arguments = defmt::unwrap!(semihosting::experimental::env::args::<128>().ok());
    if (&arguments).flatten().nth(1).is_none_or(|filter| name.contains(filter)) {
        let mut bench = Bench { rng: XorShiftRng::seed_from_u64(1), instructions: 0, calls: 0 };
        let result = black_box(benchmark)(&mut bench);
        report(name, bench.instructions.div_ceil(bench.calls.into()), result);
    }
}

/// Logs an instruction count with one value of the result. The host compares that value with the
/// baseline's, to check that both computed the same thing.
pub fn report(name: &str, instructions: u64, result: f32) {
    defmt::println!("bench {=str} {=u64} {=f32}", name, instructions, result);
}
