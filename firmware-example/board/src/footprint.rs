//! The memory usage of the running program in bytes, from the symbols of cortex-m-rt.

use cortex_m_rt::STACK_PAINT_VALUE;

unsafe extern "C" {
    static __vector_table: u32;
    static __sidata: u32;
    static __sdata: u32;
    static __edata: u32;
    static _stack_end: u32;
    static _stack_start: u32;
}

/// The whole image: vectors, code, constants and the initial values of statics.
pub fn flash() -> usize {
    let initial_values = (&raw const __edata).addr() - (&raw const __sdata).addr();
    (&raw const __sidata).addr() - (&raw const __vector_table).addr() + initial_values
}

/// The RAM of all statics.
pub fn statics() -> usize {
    (&raw const _stack_end).addr() - (&raw const __sdata).addr()
}

/// The stack's high-water mark. The stack is painted with a known value at reset.
pub fn stack() -> usize {
    let stack_size = (&raw const _stack_start).addr() - (&raw const _stack_end).addr();
    stack_size - spare_stack(stack_size)
}

/// The bytes of stack that have never been used. The scan stops at `limit` to bound its time.
pub fn spare_stack(limit: usize) -> usize {
    let bottom = (&raw const _stack_end).expose_provenance();
    // SAFETY: up to the first overwritten word, these addresses are aligned, initialised RAM.
    let word = |offset: usize| unsafe { ((bottom + offset) as *const u32).read_volatile() };
    (0..limit).step_by(4).find(|&offset| word(offset) != STACK_PAINT_VALUE).unwrap_or(limit)
}
