//! QEMU: the log and the exit status go through semihosting, and SysTick counts instructions.

use core::cell::Cell;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cortex_m::interrupt::{self, Mutex};
use cortex_m::peripheral::{NVIC, SCB, SYST, syst::SystClkSource};
use defmt_semihosting as _;

use crate::chip::CLOCK_HZ;

/// The host starts QEMU with `-icount shift=7`, so every instruction takes 2⁷ ns of the board's
/// time. That is more than two ticks of the slowest clock here, which makes the count exact.
const INSTRUCTIONS_PER_SECOND: u64 = 1_000_000_000 >> 7;
const MAX_PERIOD: u32 = 1 << 24;

static PERIODS: AtomicU32 = AtomicU32::new(0);
#[expect(clippy::type_complexity)]
static ON_TICK: Mutex<Cell<Option<fn()>>> = Mutex::new(Cell::new(None));

pub fn halt(success: bool) -> ! {
    semihosting::process::exit(i32::from(!success))
}

/// Runs `work` and counts its instructions, unless [`start_timer`] is using SysTick.
///
/// The count is exact except for SysTick's own interrupt, which adds about 20 instructions in 780,000
/// or more. Other interrupts are masked, and QEMU buffers the UART's input meanwhile.
pub fn count_instructions(work: &mut dyn FnMut()) -> Option<u64> {
    if get_tick_handler().is_some() {
        work();
        return None;
    }
    // SAFETY: the interrupts that are masked here are unmasked again, and no others.
    let nvic = unsafe { &*NVIC::PTR };
    let enabled = [0, 1].map(|word| nvic.iser[word].read());
    nvic.icer.iter().zip(enabled).for_each(|(mask, bits)| unsafe { mask.write(bits) });
    let overhead = measure_with_overhead(&mut || {});
    let instructions = measure_with_overhead(work).saturating_sub(overhead);
    nvic.iser.iter().zip(enabled).for_each(|(unmask, bits)| unsafe { unmask.write(bits) });
    Some(instructions)
}

#[inline(never)]
fn measure_with_overhead(work: &mut dyn FnMut()) -> u64 {
    let work = core::hint::black_box(work);
    PERIODS.store(0, Relaxed);
    let mut systick = start_systick(MAX_PERIOD);
    work();
    systick.disable_counter();
    // Lets an interrupt from the very last tick be taken before its period is read.
    cortex_m::asm::isb();
    let partial_ticks = (MAX_PERIOD - SYST::get_current()) % MAX_PERIOD;
    let ticks = u64::from(PERIODS.load(Relaxed)) * u64::from(MAX_PERIOD) + u64::from(partial_ticks);
    // The counter rounds down, so add half a tick. Then convert to instructions, rounding to
    // nearest.
    let frequency_hz = u64::from(CLOCK_HZ);
    (ticks * INSTRUCTIONS_PER_SECOND + (INSTRUCTIONS_PER_SECOND + frequency_hz) / 2) / frequency_hz
}

/// Calls `on_tick` from an interrupt, `frequency_hz` times in each second of the board's time.
pub fn start_timer(frequency_hz: u32, on_tick: fn()) {
    interrupt::free(|cs| ON_TICK.borrow(cs).set(Some(on_tick)));
    start_systick((CLOCK_HZ / frequency_hz.max(1)).clamp(2, MAX_PERIOD));
}

/// Stops the timer that [`start_timer`] started.
pub fn stop_timer() {
    systick().disable_counter();
    SCB::clear_pendst();
    interrupt::free(|cs| ON_TICK.borrow(cs).set(None));
}

fn start_systick(period: u32) -> SYST {
    let mut systick = systick();
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(period - 1);
    systick.clear_current();
    systick.enable_interrupt();
    systick.enable_counter();
    systick
}

fn systick() -> SYST {
    // SAFETY: only this module uses SysTick.
    unsafe { cortex_m::Peripherals::steal() }.SYST
}

fn get_tick_handler() -> Option<fn()> {
    interrupt::free(|cs| ON_TICK.borrow(cs).get())
}

#[cortex_m_rt::exception]
fn SysTick() {
    match get_tick_handler() {
        Some(on_tick) => on_tick(),
        None => PERIODS.store(PERIODS.load(Relaxed) + 1, Relaxed),
    }
}
