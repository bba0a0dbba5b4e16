//! LB-SDA, which processes each event once and stores no counts.

use defmt::println;
use lbsda_core::quantum::{Entangled, State};
use lbsda_core::stream::{Sampler, Slot, default_rng};
use lbsda_core::{Error, Fixed, Stream, Whitening};

use crate::james::{COUNTS, Domain, OPERATORS, OUTCOMES};
use crate::round_for_log;

type Estimate = <Domain as Fixed>::Estimate;

#[inline(never)]
pub fn run() -> Result<(), Error> {
    // A stream needs operators that sum to the identity, and these 16 settings do not.
    let whitening = &compute_whitening()?;
    let events = COUNTS.iter().sum();
    stream_events(whitening, events)
        .and_then(|estimate| print_estimate(whitening, &estimate, events))
}

#[inline(never)] // Here and below, this keeps each part's matrices off the stack of the others.
fn compute_whitening() -> Result<Whitening<Domain>, Error> {
    Whitening::new(&OPERATORS)
}

#[inline(never)]
fn stream_events(whitening: &Whitening<Domain>, events: u32) -> Result<Estimate, Error> {
    // A detector would supply the outcomes. Here they are drawn from the measured counts.
    let mut slots = [Slot::default(); OUTCOMES];
    let (detector, mut rng) = (Sampler::new(&COUNTS, &mut slots)?, default_rng(1));

    let mut stream = Stream::<Domain>::new();
    for _ in 0..events {
        stream.push(&whitening.ket(&OPERATORS[detector.draw(&mut rng)]))?;
    }
    Ok(stream.estimate())
}

#[inline(never)]
fn print_estimate(
    whitening: &Whitening<Domain>,
    estimate: &Estimate,
    events: u32,
) -> Result<(), Error> {
    let state = State::new(&whitening.restore(estimate)?);
    let fidelity = state.fidelity_to_ket(Entangled::PhiPlus.ket::<f32, 4>().as_slice())?;
    println!("LB-SDA, after {} events: fidelity {}", events, round_for_log(fidelity));
    Ok(())
}
