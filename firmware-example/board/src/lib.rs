//! Board support: everything that differs between boards, and between QEMU and hardware.
//!
//! A program that calls [`serial::start`] or [`detector::start`] defines the interrupt's handler as
//! `#[unsafe(no_mangle)] extern "C" fn SerialInterrupt()` or `DetectorInterrupt()`.
#![no_std]

#[cfg_attr(feature = "stm32f405", path = "chip/stm32f405.rs")]
#[cfg_attr(feature = "nrf51", path = "chip/nrf51.rs")]
#[cfg_attr(feature = "rp", path = "chip/pico/mod.rs")]
#[cfg_attr(
    not(any(feature = "stm32f405", feature = "nrf51", feature = "rp")),
    path = "chip/mps2.rs"
)]
mod chip;
pub mod footprint;
#[cfg_attr(feature = "hardware", path = "hardware.rs")]
#[cfg_attr(not(feature = "hardware"), path = "qemu.rs")]
mod platform;
#[cfg(any(feature = "stm32f405", feature = "nrf51", feature = "rp"))]
mod priority;

use cortex_m::interrupt::{self, CriticalSection};

#[cfg(not(feature = "rp"))]
pub use chip::detector;
pub use chip::{NAME, RAM_BYTES, serial};
#[cfg(feature = "rp")]
pub use chip::{pulses, watchdog};
pub use platform::{count_instructions, start_timer, stop_timer};

/// Whether this build is for QEMU.
pub const EMULATED: bool = !cfg!(feature = "hardware");

/// The UART's baud rate, with 8 data bits, no parity and one stop bit.
pub const BAUD: u32 = 115_200;

/// Starts the clocks. Call it first.
pub fn init() {
    // QEMU does not model clock trees: waiting there for a ready flag would never end.
    if !EMULATED {
        chip::start_clocks();
    }
}

/// Sleeps until the next interrupt, unless `has_work`, which runs with interrupts masked.
pub fn sleep_unless(has_work: impl FnOnce(&CriticalSection) -> bool) {
    if cfg!(feature = "rp") {
        // An interrupt between the test and the sleep sets the event flag, which ends the sleep.
        if !interrupt::free(has_work) {
            cortex_m::asm::wfe();
        }
        return;
    }
    interrupt::free(|cs| {
        if !has_work(cs) {
            // A masked interrupt still ends the sleep. The NOPs are ST's workaround for erratum 2.1.3
            // of the STM32F405: under a debugger, the instructions after a WFI can be skipped.
            // SAFETY: none of these touches a register or memory.
            unsafe { core::arch::asm!("wfi", "nop", "nop", "nop", options(nostack)) }
        }
    });
}

/// Logs the program's memory usage, and exits.
pub fn exit() -> ! {
    defmt::println!(
        "flash {=usize} bytes, statics {=usize} bytes, stack {=usize} bytes",
        footprint::flash(),
        footprint::statics(),
        footprint::stack()
    );
    platform::halt(true)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    // Messages, file names and `core::fmt` take 2 kB or more, so a release build leaves them out.
    if cfg!(debug_assertions) {
        defmt::error!("{}", defmt::Display2Format(info));
    } else {
        defmt::error!("panic (build with debug assertions for the message and location)");
    }
    handle_fault()
}

#[cortex_m_rt::exception]
unsafe fn HardFault(frame: &cortex_m_rt::ExceptionFrame) -> ! {
    defmt::error!("hard fault at {=u32:#x}", frame.pc());
    handle_fault()
}

fn handle_fault() -> ! {
    #[cfg(feature = "rp")]
    watchdog::restart_after_fault();
    platform::halt(false)
}
