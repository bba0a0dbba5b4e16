//! The negative control: it contains a bounds check, so it must fail to link.
#![no_std]
#![no_main]

use no_panic::{any, keep};

#[unsafe(no_mangle)]
extern "C" fn _start() {
    keep(any::<&[f32]>()[any::<usize>()]);
}
