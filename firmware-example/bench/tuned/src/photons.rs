//! The cost per photon, when events come from a finite table.

use core::hint::black_box;

use harness::Bench;
use lbsda_core::instrument::Recorder;
use lbsda_core::nalgebra::{Complex, SVector, Vector2};
use lbsda_core::stream::{Sampler, Slot, default_rng};
use lbsda_core::{Hermitian, Stream};

/// Six polarisations for each of two photons.
pub const OUTCOMES: usize = 36;
const EVENTS: u32 = 1_000_000;

static RECORDER: Recorder<OUTCOMES> = Recorder::new();

pub fn record(bench: &mut Bench, outcome: usize) -> f32 {
    let outcome = black_box(outcome);
    bench.batch(1, move || RECORDER.record(outcome));
    // A handler has the outcome in a register already.
    // SAFETY: the assembly is empty.
    bench.subtract_overhead(move || unsafe { core::arch::asm!("/* {} */", in(reg) outcome) });
    RECORDER.drain_into(&mut [0; OUTCOMES]).events as f32
}

/// Records a million events of Φ⁺ with 5% white noise, and streams them in the batches that the
/// estimator asks for. Drawing the events is not counted. Returns the fidelity, which should be
/// near 0.9625.
pub fn two_qubits(bench: &mut Bench) -> f32 {
    let kets = product_kets();
    let weights = kets.map(|ket| 0.95 * (ket[0] + ket[3]).norm_sqr() / 2.0 + 0.05 / 4.0);
    let mut slots = [Slot::default(); OUTCOMES];
    let (sampler, mut rng) = (defmt::unwrap!(Sampler::new(&weights, &mut slots)), default_rng(1));

    let mut stream = Stream::<Hermitian<f32, 4>>::new();
    let mut events = [0_u8; 4096];
    let mut remaining = EVENTS;
    while remaining > 0 {
        let batch = stream.batch_size().min(remaining).min(events.len() as u32);
        let events = &mut events[..batch as usize];
        events.fill_with(|| sampler.draw(&mut rng) as u8);
        bench.batch(batch, || {
            // `black_box` makes each call find the recorder afresh, as an interrupt must.
            events.iter().for_each(|&outcome| black_box(&RECORDER).record(outcome.into()));
            let mut counts = [0; OUTCOMES];
            RECORDER.drain_into(&mut counts);
            defmt::unwrap!(stream.push_counts(&kets, &counts));
        });
        remaining -= batch;
    }
    let state = stream.estimate();
    (state[(0, 0)] + state[(3, 3)]).re / 2.0 + state[(0, 3)].re
}

pub fn product_kets() -> [SVector<Complex<f32>, 4>; OUTCOMES] {
    use lbsda_core::quantum::Polarization::{A, D, H, L, R, V};
    let kets: [Vector2<_>; 6] = [H, V, D, A, R, L].map(|polarization| polarization.ket());
    core::array::from_fn(|outcome| kets[outcome / 6].kronecker(&kets[outcome % 6]))
}
