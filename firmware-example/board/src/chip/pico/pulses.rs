//! The pulse counter: events on eight inputs, by pattern of coincidence, and the live time.
//!
//! It counts in interrupt handlers, independently of the main loop. Its totals never decrease.

use core::cell::UnsafeCell;

use cortex_m::interrupt;

use super::capture::{self, RING_FRAMES, TRANSFER_FRAMES};
use super::model::ALARM_0;
pub use super::patterns::PATTERNS;
use super::patterns::Patterns;
pub use super::pins::{INPUTS, set_alarm};
use super::{CYCLES_PER_MICROSECOND, gate, micros, pins, timer};
use crate::priority;

/// The time between two samples of the inputs.
pub const SAMPLE_NANOS: u16 = (2000 / CYCLES_PER_MICROSECOND) as u16;
/// The largest [`Config::max_separation`]: from the first sample of a frame to its last.
pub const MAX_SEPARATION: u8 = 3;

/// Frames are counted for at most `BUSY_MICROS`, and the next round begins `IDLE_MICROS` later, so that
/// the main loop can reply to the host under any load. A longer idle time needs more of the ring
/// buffer.
const BUSY_MICROS: u32 = 1800;
const IDLE_MICROS: u32 = 200;
/// The frames counted between two checks of the clock and the backlog. A check costs as much as five
/// frames, so larger chunks count faster but need more free space in the ring buffer.
const CHUNK_FRAMES: u32 = 128;
/// The backlog above which frames are dropped. At the highest rate the DMA takes 130 µs to fill the
/// remaining quarter of the ring, which is over twice the longest time for a chunk.
const MAX_BACKLOG: u32 = RING_FRAMES * 3 / 4;

/// The configuration of the pulse counter.
#[derive(Clone, Copy)]
pub struct Config {
    /// Edges that are at most this many samples apart coincide.
    pub max_separation: u8,
    /// Count only while the gate pin is high.
    pub gated: bool,
    /// Output pulses on the test pin.
    pub test_pulses: bool,
    /// Pause after counting for this long.
    pub micros: u64,
}

/// The totals since start-up.
#[derive(Clone)]
pub struct Totals {
    /// The events in which exactly the inputs of this bit pattern fired.
    pub patterns: [u64; PATTERNS],
    /// The time for which the inputs were sampled, minus that of the dropped frames.
    pub live_micros: u64,
    /// The frames that were dropped because of overload. Each held at least one edge.
    pub dropped: u64,
    /// The latest [`Config::max_separation`].
    pub max_separation: u8,
}

impl Totals {
    /// Nothing counted.
    pub const ZERO: Self = Self { patterns: [0; _], live_micros: 0, dropped: 0, max_separation: 0 };
}

struct Counter {
    patterns: Patterns,
    totals: Totals,
    /// The position of the next frame to count.
    read_position: u32,
    /// The position and the open time when the last round began.
    last_round: (u32, u64),
    lost_nanos: u64,
    /// Each interrupt moves one pattern's 32-bit count into its 64-bit total, in turn, so none can
    /// wrap.
    next_carry: u8,
}

struct InterruptCell(UnsafeCell<Counter>);

// SAFETY: only `CountingInterrupt` reaches it, and `with_counter`, which masks that interrupt.
unsafe impl Sync for InterruptCell {}

static COUNTER: InterruptCell = InterruptCell(UnsafeCell::new(Counter {
    patterns: Patterns::new(),
    totals: Totals::ZERO,
    read_position: 0,
    last_round: (0, 0),
    lost_nanos: 0,
    next_carry: 0,
}));

/// For the main loop only.
fn with_counter<R>(work: impl FnOnce(&mut Counter) -> R) -> R {
    // SAFETY: see `InterruptCell`.
    priority::with_masked(ALARM_0, || work(unsafe { &mut *COUNTER.0.get() }))
}

pub(super) fn start() {
    capture::start();
    timer().inte().write(|w| w.alarm_0().set_bit().alarm_1().set_bit());
    gate::start();
    priority::enable(ALARM_0, priority::COUNTING);
    schedule_round();
}

/// Starts or resumes counting with `config`.
pub fn resume(config: Config) {
    pause();
    pins::set_test_pulses(config.test_pulses);
    with_counter(|counter| {
        // Sample briefly to find the inputs that are already high, so that they do not count as edges.
        interrupt::free(|_| {
            capture::set_sampling(true);
            cortex_m::asm::delay(CYCLES_PER_MICROSECOND);
            capture::set_sampling(false);
        });
        cortex_m::asm::delay(CYCLES_PER_MICROSECOND);
        counter.skip_to(capture::write_position());
        counter.patterns.set_max_separation(config.max_separation);
        counter.totals.max_separation = config.max_separation;
    });
    gate::open(config.micros, config.gated);
}

/// Stops counting.
pub fn pause() {
    gate::close();
    pins::set_test_pulses(false);
    with_counter(|counter| counter.count_round(u32::MAX));
}

/// Copies the current totals, and returns whether counting is still active.
pub fn read(totals: &mut Totals) -> bool {
    with_counter(|counter| {
        let is_counting = counter.count_round(u32::MAX);
        (0..=u8::MAX).for_each(|pattern| counter.carry(pattern));
        totals.clone_from(&counter.totals);
        totals.patterns[0] = 0;
        is_counting
    })
}

#[unsafe(no_mangle)]
extern "C" fn CountingInterrupt() {
    timer().intr().write(|w| w.alarm_0().clear_bit_by_one());
    // SAFETY: see `InterruptCell`.
    let counter = unsafe { &mut *COUNTER.0.get() };
    let started = micros();
    counter.count_round(BUSY_MICROS);
    // A round takes only the frames that were there when it began, so a full ring needs several.
    while counter.backlog() > RING_FRAMES / 8 {
        let Some(remaining) = BUSY_MICROS.checked_sub(micros().wrapping_sub(started)) else {
            break;
        };
        counter.count_round(remaining);
    }
    counter.next_carry = counter.next_carry.wrapping_add(1);
    counter.carry(counter.next_carry);
    schedule_round();
}

fn schedule_round() {
    // An alarm fires only at its exact time, so nothing may delay the write past that.
    interrupt::free(|_| {
        // SAFETY: any time is valid.
        timer().alarm0().write(|w| unsafe { w.bits(micros().wrapping_add(IDLE_MICROS)) })
    });
}

impl Counter {
    /// Counts the pending frames for at most `max_micros`. Returns whether counting is still active.
    fn count_round(&mut self, max_micros: u32) -> bool {
        let (started, gate) = (micros(), gate::refresh());
        let end = capture::write_position();
        let (last_end, last_open) =
            core::mem::replace(&mut self.last_round, (end, gate.open_micros));
        let mut remaining = frames_between(self.read_position, end);
        while remaining > 0 && micros().wrapping_sub(started) < max_micros {
            let backlog = self.backlog();
            if backlog > MAX_BACKLOG {
                // Frames have no timestamps, so the lost time is estimated: the time since the last
                // round × the fraction of its frames that are dropped.
                let position = (self.read_position + backlog) % TRANSFER_FRAMES;
                let nanos = 1000 * (gate::refresh().open_micros - last_open);
                let dropped = backlog - RING_FRAMES / 8;
                let arrived = frames_between(last_end, position).max(1);
                self.lost_nanos += nanos * u64::from(dropped) / u64::from(arrived);
                self.totals.dropped += u64::from(dropped);
                self.skip_to((self.read_position + dropped) % TRANSFER_FRAMES);
                remaining = remaining.saturating_sub(dropped);
                continue;
            }
            // SAFETY: they are behind the DMA's position, and by at most `MAX_BACKLOG`.
            let frames =
                unsafe { capture::get_frames(self.read_position, remaining.min(CHUNK_FRAMES)) };
            self.patterns.count_frames(frames);
            remaining -= frames.len() as u32;
            self.read_position = (self.read_position + frames.len() as u32) % TRANSFER_FRAMES;
        }
        self.totals.dropped += u64::from(capture::has_stalled());
        let live = gate.open_micros.saturating_sub(self.lost_nanos / 1000);
        self.totals.live_micros = self.totals.live_micros.max(live);
        gate.is_counting()
    }

    fn backlog(&self) -> u32 {
        frames_between(self.read_position, capture::write_position())
    }

    /// Continues counting from this position, which must be close behind the DMA's.
    fn skip_to(&mut self, position: u32) {
        // SAFETY: it is close behind the DMA's position, or has been zero since start-up.
        self.patterns.skip(unsafe { capture::get_frames(position.wrapping_sub(1), 1) }[0]);
        self.read_position = position;
    }

    /// Moves a pattern's 32-bit count into its 64-bit total.
    fn carry(&mut self, pattern: u8) {
        let count = core::mem::take(&mut self.patterns.counts[usize::from(pattern)]);
        self.totals.patterns[usize::from(pattern)] += u64::from(count);
    }
}

/// The frames from one position to a later one.
fn frames_between(from: u32, to: u32) -> u32 {
    to.wrapping_sub(from) % TRANSFER_FRAMES
}
