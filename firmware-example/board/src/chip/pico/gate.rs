//! Gates the sampling by a time limit and the gate pin, and accumulates the sampled time.

use core::cell::RefCell;

use cortex_m::interrupt::{self, Mutex};

use super::model::ALARM_1;
use super::model::hal::pac::Interrupt::IO_IRQ_BANK0;
use super::{capture, micros, pins, timer};
use crate::priority;

/// The alarm is set at most this far ahead, which keeps it within the timer's 32 bits.
const MAX_ALARM_MICROS: u64 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Gate {
    /// The microseconds for which the inputs have been sampled.
    pub open_micros: u64,
    /// Sampling ends when `open_micros` reaches this.
    limit_micros: u64,
    is_gated: bool,
    /// The clock when `open_micros` was last updated, or `None` while sampling is stopped.
    open_since: Option<u32>,
}

static GATE: Mutex<RefCell<Gate>> = Mutex::new(RefCell::new(Gate {
    open_micros: 0,
    limit_micros: 0,
    is_gated: false,
    open_since: None,
}));

impl Gate {
    /// Whether the time limit has not been reached, even if the gate pin is low.
    pub fn is_counting(&self) -> bool {
        self.open_micros < self.limit_micros
    }
}

pub fn start() {
    priority::enable(ALARM_1, priority::DETECTOR);
    priority::enable(IO_IRQ_BANK0, priority::DETECTOR);
}

/// Samples for this many more microseconds. With `is_gated`, only while the gate pin is high.
pub fn open(micros: u64, is_gated: bool) {
    pins::set_gate_interrupt(is_gated);
    update(|gate| {
        (gate.limit_micros, gate.is_gated) = (gate.open_micros.saturating_add(micros), is_gated);
    });
}

pub fn close() {
    open(0, false);
}

pub fn refresh() -> Gate {
    update(|_| {})
}

/// Handles an edge on the gate pin, or the time limit.
#[unsafe(no_mangle)]
extern "C" fn GateInterrupt() {
    timer().intr().write(|w| w.alarm_1().clear_bit_by_one());
    refresh();
}

/// Updates `open_micros`, applies `change`, and starts or stops the sampling accordingly.
fn update(change: impl FnOnce(&mut Gate)) -> Gate {
    interrupt::free(|cs| {
        let gate = &mut *GATE.borrow(cs).borrow_mut();
        let (pin_is_high, now) = (pins::gate_is_high(), micros());
        if let Some(since) = gate.open_since {
            gate.open_micros += u64::from(now.wrapping_sub(since));
        }
        change(gate);
        let is_open = gate.is_counting() && (pin_is_high || !gate.is_gated);
        capture::set_sampling(is_open);
        gate.open_since = is_open.then_some(now);
        if is_open {
            // An alarm whose time has just passed never fires. The next counting round then closes
            // the gate instead, and `open_micros` still holds the true time.
            let remaining = (gate.limit_micros - gate.open_micros).min(MAX_ALARM_MICROS) as u32;
            // SAFETY: any time is valid.
            timer().alarm1().write(|w| unsafe { w.bits(now.wrapping_add(remaining)) });
        }
        *gate
    })
}
