//! The interrupt that records events: from the pins of a real board, or from a timer under QEMU.

use core::cell::RefCell;
use core::ops::Range;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cortex_m::interrupt::{self, Mutex};
use lbsda_core::Error;
use lbsda_core::instrument::Recorder;
use lbsda_core::stream::{Sampler, Slot, default_rng};
use lbsda_protocol::{Detector as Source, Refusal, SIMULATED_RATE};
use rand_xorshift::XorShiftRng;

use super::{Channels, Drained};

/// The number of outcomes that the interrupt can distinguish.
pub const OUTCOMES: usize =
    if board::EMULATED { crate::memory::SIMULATED_OUTCOMES } else { board::detector::OUTCOMES };

static RECORDER: Recorder<OUTCOMES> = Recorder::new();
static IS_RECORDING: AtomicBool = AtomicBool::new(false);

#[unsafe(no_mangle)]
extern "C" fn DetectorInterrupt() {
    let outcome = board::detector::read();
    if IS_RECORDING.load(Relaxed) {
        RECORDER.record(outcome);
    }
}

/// Stops recording. Recorded events can still be drained.
pub fn stop() {
    IS_RECORDING.store(false, Relaxed);
    board::stop_timer();
}

/// These boards have no alarm pin.
pub fn set_alarm(_high: bool) {}

pub struct Detector {
    /// The clock at the last drain, unless the pins were not being read then.
    drained_at: Option<u32>,
    setting: Range<usize>,
}

impl Detector {
    /// Creates a detector, and discards the events that were not drained.
    pub fn new() -> Self {
        let mut detector = Self { drained_at: None, setting: 0..usize::MAX };
        detector.drain(Channels { counts: &mut [], inputs: &[], accidentals: &mut [] });
        detector
    }

    /// Starts the pins, or a simulation that draws in proportion to `weights`.
    pub fn start(&mut self, source: Source, weights: &[f64]) -> Result<(), Refusal> {
        match source {
            Source::Pins if !board::EMULATED => {
                board::detector::start();
                self.drained_at.get_or_insert(board::detector::micros());
                IS_RECORDING.store(true, Relaxed);
            }
            Source::Simulated { .. } if weights.len() > OUTCOMES => return Err(Refusal::TooLarge),
            Source::Simulated { seed, events } if board::EMULATED => {
                stop();
                RECORDER.drain_into(&mut []);
                simulate(weights, self.setting.clone(), seed, events)?;
            }
            _ => return Err(Refusal::NotReady),
        }
        Ok(())
    }

    /// Sets the simulated analysers: only these outcomes are detected, and they are numbered from
    /// 0.
    pub fn select(&mut self, outcomes: Range<usize>) {
        self.setting = outcomes.clone();
        with_simulation(|simulation| simulation.setting = outcomes);
    }

    pub fn drain(&mut self, Channels { counts, .. }: Channels) -> Drained {
        // Under QEMU the timer's ticks give both the events and the time, so read both with it
        // masked.
        let simulated = with_simulation(|simulation| {
            let micros =
                core::mem::take(&mut simulation.ticks) * u64::from(1_000_000 / SIMULATED_RATE);
            (RECORDER.drain_into(counts), micros)
        });
        let (recorded, micros) = simulated
            .unwrap_or_else(|| (RECORDER.drain_into(counts), self.take_elapsed_micros().into()));
        Drained { events: recorded.events, dropped: recorded.dropped, micros }
    }

    /// The microseconds since the last drain.
    fn take_elapsed_micros(&mut self) -> u32 {
        let Some(before) = self.drained_at else { return 0 };
        let now = board::detector::micros();
        self.drained_at = IS_RECORDING.load(Relaxed).then_some(now);
        now.wrapping_sub(before)
    }
}

struct Simulation {
    sampler: Sampler<'static>,
    rng: XorShiftRng,
    setting: Range<usize>,
    remaining_events: u64,
    /// The timer's ticks since the last drain.
    ticks: u64,
}

static SIMULATION: Mutex<RefCell<Option<Simulation>>> = Mutex::new(RefCell::new(None));

fn with_simulation<R>(work: impl FnOnce(&mut Simulation) -> R) -> Option<R> {
    let run = || interrupt::free(|cs| SIMULATION.borrow(cs).borrow_mut().as_mut().map(work));
    board::EMULATED.then(run).flatten()
}

/// Starts a timer that generates `events` events. The timer must be stopped.
fn simulate(weights: &[f64], setting: Range<usize>, seed: u64, events: u64) -> Result<(), Error> {
    // SAFETY: a slot is plain integers.
    static mut SLOTS: [Slot; OUTCOMES] = unsafe { core::mem::zeroed() };

    interrupt::free(|cs| SIMULATION.borrow(cs).take());
    // SAFETY: the only other reference to the slots was in the simulation that has just ended.
    let sampler = Sampler::new(weights, unsafe { (&raw mut SLOTS).as_mut_unchecked() })?;
    let rng = default_rng(seed);
    let simulation = Simulation { sampler, rng, setting, remaining_events: events, ticks: 0 };
    interrupt::free(|cs| SIMULATION.borrow(cs).replace(Some(simulation)));
    board::start_timer(SIMULATED_RATE, || _ = with_simulation(Simulation::tick));
    Ok(())
}

impl Simulation {
    fn tick(&mut self) {
        if self.remaining_events == 0 {
            return board::stop_timer();
        }
        self.ticks += 1;
        let outcome = self.sampler.draw(&mut self.rng);
        if self.setting.contains(&outcome) {
            self.remaining_events -= 1;
            RECORDER.record(outcome - self.setting.start);
        }
    }
}
