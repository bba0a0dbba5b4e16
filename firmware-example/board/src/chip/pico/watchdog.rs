//! Restarts the board after a fault, and records the cause.

use super::model::hal::{Watchdog, fugit::MicrosDurationU32};
use super::peripherals;

/// The watchdog's timeout, just below the RP2040's maximum of 8.3 s. It must be long, because one
/// step of a fit can take seconds while the pulse counter is at full load.
const TIMEOUT: MicrosDurationU32 = MicrosDurationU32::secs(8);

/// Markers for a scratch register, which survives a reset but not a power cycle. The watchdog's reason
/// register alone cannot identify a fault: the boot ROM also resets by watchdog after flashing.
const RUNNING: u32 = u32::from_be_bytes(*b"runs");
const CRASHED: u32 = u32::from_be_bytes(*b"fail");

/// The cause of the last restart.
#[derive(Clone, Copy)]
pub enum Fault {
    /// The main loop did not feed the watchdog before its timeout.
    Hang,
    /// A panic or a hard fault.
    Crash,
}

pub(super) fn start() {
    let registers = peripherals().WATCHDOG;
    let (marker, reason) = (registers.scratch0().read().bits(), registers.reason().read().bits());
    // SAFETY, here and below: scratch registers take any value, and the boot ROM reads only 4 to 7.
    registers.scratch1().write(|w| unsafe { w.bits(if reason == 0 { 0 } else { marker }) });
    registers.scratch0().write(|w| unsafe { w.bits(RUNNING) });
    Watchdog::new(registers).start(TIMEOUT);
}

/// Reloads the watchdog's timer.
pub fn feed() {
    // The RP2040 counts two for each microsecond (erratum E1).
    let ticks = TIMEOUT.to_micros() * if cfg!(feature = "pico") { 2 } else { 1 };
    peripherals().WATCHDOG.load().write(|w| unsafe { w.bits(ticks) });
}

/// The fault that caused the last restart, if one did. It is reported once.
pub fn take_fault() -> Option<Fault> {
    let registers = peripherals().WATCHDOG;
    let marker = registers.scratch1().read().bits();
    registers.scratch1().write(|w| unsafe { w.bits(0) });
    match marker {
        RUNNING => Some(Fault::Hang),
        CRASHED => Some(Fault::Crash),
        _ => None,
    }
}

pub(crate) fn restart_after_fault() {
    let registers = peripherals().WATCHDOG;
    registers.scratch0().write(|w| unsafe { w.bits(CRASHED) });
    registers.ctrl().write(|w| w.trigger().set_bit());
}
