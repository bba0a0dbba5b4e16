//! The work of `c/bench/instructions.c` through the Rust API, on the same events, as its baseline.
#![no_std]
#![no_main]

#[path = "../../../../src/james.rs"]
mod james;

use core::hint::black_box;

use defmt::unwrap;
use harness::{count, report};
use james::{COUNTS, Domain, OPERATORS, OUTCOMES};
use lbsda_core::instrument::Recorder;
use lbsda_core::quantum::Entangled;
use lbsda_core::{LbSda, Stream, Tracker, Whitening};

const UPDATES: u64 = 10;
const EVENTS: u64 = 2000;
const COUNTED_EVENTS: u32 = 100_000;

static RECORDER: Recorder<OUTCOMES> = Recorder::new();

/// Draws outcomes in proportion to the counts, as the C harness does.
struct Detector(u32);

impl Detector {
    fn draw(&mut self) -> u8 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let total: u32 = COUNTS.iter().sum();
        let (mut rank, mut outcome) = (((u64::from(self.0) * u64::from(total)) >> 32) as u32, 0);
        while rank >= COUNTS[outcome] {
            rank -= COUNTS[outcome];
            outcome += 1;
        }
        outcome as u8
    }

    fn counts(&mut self, total: u32) -> [u32; OUTCOMES] {
        let mut counts = [0; OUTCOMES];
        (0..total).for_each(|_| counts[usize::from(self.draw())] += 1);
        counts
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    harness::init();
    let mut detector = Detector(0);
    fit();
    refit(&mut detector);
    streams(&mut detector);
    board::exit()
}

#[inline(never)]
fn fit() {
    let (measurement, bell) = (unwrap!(james::measurement()), Entangled::PhiPlus.ket());
    let mut low = 0.0;
    let instructions = count(|| {
        let estimate = unwrap!(unwrap!(measurement.fit(black_box(&COUNTS), 1.0)).certified());
        low = unwrap!(estimate.fidelity(&bell)).low;
    });
    report("c/fit", instructions, low);
}

#[inline(never)]
fn refit(detector: &mut Detector) {
    let mut tracker = Tracker::new(unwrap!(james::measurement()));
    let (bell, mut instructions, mut low) = (Entangled::PhiPlus.ket::<f32, 4>(), 0, 0.0);
    unwrap!(tracker.add(&COUNTS, 1.0));
    unwrap!(tracker.run());
    for _ in 0..UPDATES {
        let counts = detector.counts(2985);
        instructions += count(|| {
            unwrap!(tracker.add(&counts, 0.01));
            unwrap!(tracker.run());
            let (fitted, scratch) = unwrap!(tracker.fitted_with_scratch());
            let estimate = unwrap!(fitted.certified());
            low = unwrap!(unwrap!(estimate.errors(scratch)).fidelity(bell.as_slice())).low;
        });
    }
    report("c/refit", instructions / UPDATES, low);
}

#[inline(never)]
fn streams(detector: &mut Detector) {
    let events = [(); EVENTS as usize].map(|()| detector.draw());
    let outcomes = || events.iter().map(|&outcome| usize::from(outcome));
    let whitening = unwrap!(Whitening::<Domain>::new(&OPERATORS));
    let kets = OPERATORS.map(|ket| whitening.ket(&ket));
    let first_entry = |estimate| unwrap!(whitening.restore(&estimate))[(0, 0)].re;

    let mut sda = LbSda::<Domain>::new();
    let instructions = count(|| outcomes().for_each(|outcome| unwrap!(sda.push(&kets[outcome]))));
    report("c/step", instructions / EVENTS, first_entry(sda.estimate()));

    let mut stream = Stream::<Domain>::new();
    let instructions =
        count(|| outcomes().for_each(|outcome| unwrap!(stream.push(&kets[outcome]))));
    report("c/push", instructions / EVENTS, first_entry(stream.estimate()));

    let (mut done, mut calls, mut instructions) = (0, 0, 0);
    while done < COUNTED_EVENTS {
        let batch = stream.batch_size();
        let counts = detector.counts(batch);
        instructions += count(|| unwrap!(stream.push_counts(&kets, &counts)));
        (done, calls) = (done + batch, calls + 1);
    }
    report("c/push-counts", instructions / calls, first_entry(stream.estimate()));

    // `black_box` makes each call find the recorder afresh, as an interrupt must.
    let instructions =
        count(|| outcomes().for_each(|outcome| black_box(&RECORDER).record(outcome)));
    let mut counts = [0; OUTCOMES];
    RECORDER.drain_into(&mut counts);
    report("c/record", instructions / EVENTS, counts[0] as f32);
}
