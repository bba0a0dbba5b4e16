//! A panic handler that cannot be linked: a program links only if nothing in it can panic.
#![no_std]

use core::hint::black_box;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn this_program_can_panic() -> !;
    }
    this_program_can_panic()
}

/// An arbitrary value that is opaque to the optimiser.
pub fn any<T>() -> T {
    // SAFETY: these programs are never run.
    unsafe { black_box(core::ptr::dangling::<T>()).read_volatile() }
}

/// Prevents dead-code elimination of the computation of `value`.
pub fn keep<T>(value: T) {
    black_box(value);
}
