//! A real board: the log goes over RTT, and nothing needs a debugger.

use defmt_rtt as _;

/// Spins instead of sleeping: a debugger reads zeros from a sleeping STM32's RAM, and would miss
/// the log's last lines.
pub fn halt(_success: bool) -> ! {
    loop {
        cortex_m::asm::nop();
    }
}

/// Runs `work`. Only QEMU can count instructions, so a Pico returns cycles and other boards `None`.
pub fn count_instructions(work: &mut dyn FnMut()) -> Option<u64> {
    #[cfg(feature = "rp")]
    return Some(crate::chip::count_cycles(work));
    #[cfg(not(feature = "rp"))]
    {
        work();
        None
    }
}

/// Does nothing: the timer simulates a detector only under QEMU.
pub fn start_timer(_frequency_hz: u32, _on_tick: fn()) {}

/// Does nothing, like [`start_timer`].
pub fn stop_timer() {}
