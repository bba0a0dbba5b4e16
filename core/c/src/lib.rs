//! The estimators of `lbsda-core` for C and C++. The doc comments of public items generate
//! `include/lbsda.h`.
//!
//! The library is compiled for the sizes that `$LBSDA_SIZES` names, each a [`model::Model`]. Every
//! function tries those in turn, so the linker keeps a function's code only if the program calls it.
//!
//! # Safety
//!
//! One contract holds for all functions. A null or misaligned pointer is an error. Any other pointer is
//! valid for its length argument, or for an object of at least one element, and is not aliased during
//! the call. The arrays that an object borrows outlive it: see `lbsda_apparatus`.
#![no_std]
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

include!(concat!(env!("OUT_DIR"), "/models.rs"));

// The header has the modules in this order.
mod code;

mod arguments;
#[macro_use]
mod object;
#[macro_use]
#[allow(dead_code, reason = "a build uses only the forms that it names")]
mod model;
mod apparatus;
mod estimate;
/// cbindgen:ignore
#[cfg(all(feature = "small", target_arch = "arm", target_os = "none"))]
mod mem_intrinsics;
#[allow(dead_code, reason = "as above")]
mod row_major;
mod streaming;

mod measurement;
mod tracker;

mod stream;

mod sda;

mod recorder;

mod decisions;
mod quantities;

/// Unreachable: a test checks that the built library imports no symbol, `abort` included.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
