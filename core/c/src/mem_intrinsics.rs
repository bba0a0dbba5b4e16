//! `memcpy` and `memclr` as plain loops, for a size-optimised build. Rust's own take 1 kB more.
//!
//! The accesses are volatile, or the compiler would turn the loops into calls of these functions.

use core::mem::MaybeUninit;

unsafe fn copy_volatile<T>(destination: *mut u8, source: *const u8, offset: usize) {
    unsafe {
        let item = source.add(offset).cast::<MaybeUninit<T>>().read_volatile();
        destination.add(offset).cast::<MaybeUninit<T>>().write_volatile(item);
    }
}

#[unsafe(no_mangle)]
unsafe extern "aapcs" fn __aeabi_memcpy(destination: *mut u8, source: *const u8, size: usize) {
    (0..size).for_each(|byte| unsafe { copy_volatile::<u8>(destination, source, byte) });
}

#[unsafe(no_mangle)]
unsafe extern "aapcs" fn __aeabi_memcpy4(destination: *mut u8, source: *const u8, size: usize) {
    (0..size / 4).for_each(|word| unsafe { copy_volatile::<u32>(destination, source, 4 * word) });
    (size & !3..size).for_each(|byte| unsafe { copy_volatile::<u8>(destination, source, byte) });
}

#[unsafe(no_mangle)]
unsafe extern "aapcs" fn __aeabi_memclr4(destination: *mut u8, size: usize) {
    (0..size / 4).for_each(|word| unsafe { destination.cast::<u32>().add(word).write_volatile(0) });
    (size & !3..size).for_each(|byte| unsafe { destination.add(byte).write_volatile(0) });
}
