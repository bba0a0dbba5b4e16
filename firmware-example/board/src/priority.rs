//! Interrupt priorities. The detector preempts the serial port, whose bytes can wait.

use cortex_m::interrupt::InterruptNumber;
use cortex_m::peripheral::NVIC;

pub const DETECTOR: u8 = 0x00;
/// The Pico's frame counting, which can run long and must not delay the gate interrupt.
#[cfg(feature = "rp")]
pub const COUNTING: u8 = 0x40;
pub const SERIAL: u8 = 0x80;

pub fn enable(interrupt: impl InterruptNumber, priority: u8) {
    // SAFETY: this runs at start-up, outside any critical section that relies on the mask.
    unsafe {
        cortex_m::Peripherals::steal().NVIC.set_priority(interrupt, priority);
        NVIC::unmask(interrupt);
    }
}

/// Runs `work` with `interrupt` masked. All other interrupts stay enabled.
#[cfg(feature = "rp")]
pub fn with_masked<R>(interrupt: impl InterruptNumber, work: impl FnOnce() -> R) -> R {
    NVIC::mask(interrupt);
    // The mask acts only once the write has completed and the pipeline has been refilled.
    cortex_m::asm::dsb();
    cortex_m::asm::isb();
    let result = work();
    cortex_m::asm::dsb();
    // SAFETY: this ends the only critical section that relies on the mask.
    unsafe { NVIC::unmask(interrupt) };
    result
}
