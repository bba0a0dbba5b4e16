//! A certified fit without a warm start, as a program of its own so that its memory can be
//! measured.
#![no_std]
#![no_main]

use defmt::unwrap;
use fit::State;
use fit::table::{self, DIM, Domain, OUTCOMES};
use lbsda_core::traits::{Domain as _, Entry};
use lbsda_core::{Fit, Status};

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut COUNTS: [f32; OUTCOMES] = [0.0; OUTCOMES];

    board::init();
    fit::load_counts(COUNTS);
    let (instructions, state) =
        if cfg!(feature = "as-given") { as_given(COUNTS) } else { measured(COUNTS) };
    harness::report("fit", instructions, unwrap!(fit::as_given(COUNTS).objective(&state)));
    let step = if Domain::DIAGONAL { 1 } else { DIM + 1 };
    let diagonal: [f32; DIM] = core::array::from_fn(|k| state[k * step].re());
    defmt::println!("diagonal {}", diagonal);
    board::exit()
}

fn measured(counts: &[f32; OUTCOMES]) -> (u64, State) {
    let measurement = unwrap!(table::measurement());
    count(|| unwrap!(unwrap!(measurement.fit(counts, 1.0)).certified()).state())
}

fn as_given(counts: &[f32; OUTCOMES]) -> (u64, State) {
    count(|| {
        let (problem, mut scratch) = (fit::as_given(counts), [0.0; Domain::SCRATCH]);
        let mut fit = unwrap!(Fit::new(&problem, &mut scratch));
        defmt::assert_eq!(fit.run(), Status::Certified);
        fit.estimate()
    })
}

fn count(fit: impl Fn() -> State) -> (u64, State) {
    let mut state = State::zeros();
    (harness::count(|| state = fit()), state)
}
