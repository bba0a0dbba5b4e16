//! The cost of a tracker's update and interval after 1% more counts, and of its longest single
//! step.
#![no_std]
#![no_main]

use defmt::unwrap;
use fit::table::{self, COUNTS, DIM, Entry, OUTCOMES};
use lbsda_core::domain::{Const, Density};
use lbsda_core::measurement::Errors;
use lbsda_core::rand_core::Rng;
use lbsda_core::stream::default_rng;
use lbsda_core::traits::{self, Count, Real};
use lbsda_core::{Interval, Simplex, Status, Tracker};

/// The updates over which the cost is averaged. One in ten or so takes a second step.
const UPDATES: u64 = 10;

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut TRACKER: Option<table::Tracker> = None;
    static mut MORE: [f32; OUTCOMES] = [0.0; OUTCOMES];

    board::init();
    let tracker = TRACKER.insert(Tracker::new(unwrap!(table::measurement())));
    unwrap!(tracker.add(&COUNTS, 1.0));
    let (mut status, mut max_instructions) = (Status::Running, 0);
    while status == Status::Running {
        max_instructions =
            max_instructions.max(harness::count(|| status = unwrap!(tracker.advance(1))));
    }

    let (mut rng, mut instructions, mut value) = (default_rng(1), 0, 0.0);
    for _ in 0..UPDATES {
        // A hundredth of the counts, with their Poisson variance: the noise is uniform in ±√3.
        for (more, count) in MORE.iter_mut().zip(&COUNTS) {
            let mean = 0.01 * count.to_real::<f32>();
            let noise = rng.next_u32() as i32 as f32 / i32::MAX as f32;
            *more = (mean + noise * Real::sqrt(3.0 * mean)).at_least(0.0);
        }
        instructions += harness::count(|| {
            unwrap!(tracker.add(&MORE[..], 0.01));
            unwrap!(tracker.run());
            let (fitted, scratch) = unwrap!(tracker.fitted_with_scratch());
            value = unwrap!(unwrap!(fitted.certified()).errors(scratch)).first().value;
        });
    }
    harness::report("refit", instructions / UPDATES, value);
    harness::report("worst/advance", max_instructions, value);
    board::exit()
}

/// One interval to time: of the first amplitude on the simplex, or else of a fidelity.
trait First {
    fn first(self) -> Interval<f32>;
}

impl First for Errors<'_, Simplex<f32, DIM>> {
    fn first(mut self) -> Interval<f32> {
        unwrap!(self.amplitude(0))
    }
}

impl First for Errors<'_, Density<Entry, Const<DIM>>> {
    fn first(mut self) -> Interval<f32> {
        unwrap!(self.fidelity(&[traits::Entry::from_parts(1.0, 0.0); DIM]))
    }
}
