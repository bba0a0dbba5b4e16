//! The Raspberry Pi Pico and Pico 2. Only the modules `model` and `float` differ between them.

mod capture;
#[cfg(feature = "pico")]
mod float;
mod gate;
#[cfg_attr(feature = "pico", path = "rp2040.rs")]
#[cfg_attr(feature = "pico2", path = "rp2350.rs")]
mod model;
mod patterns;
mod pins;
pub mod pulses;
pub mod serial;
pub mod watchdog;

use model::hal::clocks::ClocksManager;
use model::hal::fugit::HertzU32;
use model::hal::pac::Peripherals;
use model::hal::pll::{PLLConfig, common_configs::PLL_USB_48MHZ, setup_pll_blocking};
use model::hal::{Watchdog, xosc};
pub use model::{NAME, RAM_BYTES};

const CRYSTAL: HertzU32 = HertzU32::MHz(12);
/// Both chips run at this speed, so that they sample their inputs alike.
const CYCLES_PER_MICROSECOND: u32 = 125;
/// 12 MHz × 125 / 6 / 2.
const SYSTEM_PLL: PLLConfig =
    PLLConfig { vco_freq: HertzU32::MHz(1500), refdiv: 1, post_div1: 6, post_div2: 2 };

fn peripherals() -> Peripherals {
    // SAFETY: each peripheral belongs to one module, which guards it against its own interrupts.
    unsafe { Peripherals::steal() }
}

fn timer() -> model::Timer {
    // SAFETY: as above. The two alarms have a module each, and their flags are cleared by writing 1.
    unsafe { model::Timer::steal() }
}

/// Microseconds since start-up, which wrap after 71 minutes.
fn micros() -> u32 {
    timer().timerawl().read().bits()
}

/// Runs `work`, and returns the elapsed cycles, including those of interrupts.
pub fn count_cycles(work: &mut dyn FnMut()) -> u64 {
    let started = micros();
    work();
    u64::from(micros().wrapping_sub(started)) * u64::from(CYCLES_PER_MICROSECOND)
}

/// Starts the clocks, the watchdog, the pulse counter (paused) and the USB controller.
pub fn start_clocks() {
    let Peripherals { XOSC, CLOCKS, PLL_SYS, PLL_USB, WATCHDOG, RESETS: mut resets, .. } =
        peripherals();
    // The HAL fails here only for frequencies that are out of range.
    let Ok(crystal) = xosc::setup_xosc_blocking(XOSC, CRYSTAL) else { panic!() };
    Watchdog::new(WATCHDOG).enable_tick_generation(CRYSTAL.to_MHz() as _);
    let mut clocks = ClocksManager::new(CLOCKS);
    let system = setup_pll_blocking(PLL_SYS, CRYSTAL, SYSTEM_PLL, &mut clocks, &mut resets);
    let usb = setup_pll_blocking(PLL_USB, CRYSTAL, PLL_USB_48MHZ, &mut clocks, &mut resets);
    let (Ok(system), Ok(usb)) = (system, usb) else { panic!() };
    assert!(clocks.init_default(&crystal, &system, &usb).is_ok());

    reset_peripherals();
    watchdog::start();
    pins::start();
    pulses::start();
    serial::attach(clocks.usb_clock);
}

/// Puts the peripherals in use into their reset state, whatever ran before, and releases them.
fn reset_peripherals() {
    let resets = peripherals().RESETS;
    let before = resets.reset().read().bits();
    // SAFETY: none of these is in use yet, and the flash has pins of its own.
    resets.reset().write(|w| {
        let w = unsafe { w.bits(before | model::TIMER_RESET) };
        w.busctrl().set_bit().dma().set_bit().pio0().set_bit().pwm().set_bit();
        w.io_bank0().set_bit().pads_bank0().set_bit()
    });
    resets.reset().modify(|r, w| {
        let w = unsafe { w.bits(r.bits() & !model::TIMER_RESET) };
        w.busctrl().clear_bit().dma().clear_bit().pio0().clear_bit().pwm().clear_bit();
        w.io_bank0().clear_bit().pads_bank0().clear_bit()
    });
    let is_done = || {
        let done = resets.reset_done().read();
        let blocks = [done.busctrl(), done.dma(), done.pio0(), done.pwm()];
        let pins = [done.io_bank0(), done.pads_bank0()];
        done.bits() & model::TIMER_RESET != 0 && blocks.iter().chain(&pins).all(|block| block.bit())
    };
    while !is_done() {}
}
