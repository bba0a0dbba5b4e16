//! Core's `Recorder`.

use core::slice;

use lbsda_core::instrument::{Counter, Counters, Drained};

use crate::arguments::{OutParam, require_len, write_slice};
use crate::code::*;
use crate::object::{
    ObjectAllocator, ObjectType, diagnose_invalid_object, has_valid_tag, init_with, value_ptr,
};

/// Counts events in an interrupt, for the main loop to collect. Neither side waits, and no interrupt
/// is masked. Declare an array of `LBSDA_RECORDER_LEN(outcomes)`.
///
/// With compare-and-swap (Cortex-M3 and up, RISC-V with A), any number of interrupts and cores may
/// record and drain at once. Without (Cortex-M0, RP2040), one may record while one drains.
#[repr(C)]
pub struct lbsda_recorder {
    pub opaque: u64,
}

impl ObjectType for lbsda_recorder {
    const MAGIC: u8 = 0xb3;
}

/// The result of `lbsda_recorder_drain`.
#[repr(C)]
pub struct lbsda_drained {
    /// The events that were added to the counts.
    pub events: u64,
    /// The events that were dropped: their outcome had no counter, or it had saturated at UINT32_MAX.
    pub dropped: u64,
}

/// The counters follow at a fixed offset, which saves the interrupt a load: first that of the
/// dropped events, then one for each outcome.
#[repr(C)]
struct Inner {
    outcomes: usize,
}

#[inline(always)]
unsafe fn get_mut<'a>(recorder: *mut lbsda_recorder) -> CResult<Counters<'a>> {
    unsafe {
        if !has_valid_tag(recorder, 0) {
            return Err(diagnose_invalid_object(recorder.cast()));
        }
        let inner = value_ptr::<_, Inner>(recorder);
        let first = inner.add(1).cast::<Counter>();
        let counts = slice::from_raw_parts(first.add(1), (*inner).outcomes);
        Ok(Counters { counts, dropped: &*first })
    }
}

/// Initialises a recorder in the `size` bytes at `recorder`. Call it before the interrupt is enabled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_recorder_init(
    recorder: *mut lbsda_recorder,
    size: usize,
    outcomes: usize,
) -> lbsda_code {
    to_code(|| {
        let mut allocator = unsafe { ObjectAllocator::new(recorder, size)? };
        init_with(allocator.allocate(outcomes.saturating_add(1))?, |_| Counter::new());
        allocator.finish(0, Inner { outcomes })
    })
}

/// Counts one event, without ever blocking. An outcome that does not exist is `LBSDA_DROPPED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_recorder_record(
    recorder: *mut lbsda_recorder,
    outcome: usize,
) -> lbsda_code {
    to_code(|| {
        Ok(if unsafe { get_mut(recorder)? }.record(outcome) { LBSDA_OK } else { LBSDA_DROPPED })
    })
}

/// Adds to `counts` the events that no earlier call has collected. Each event is collected once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_recorder_drain(
    recorder: *mut lbsda_recorder,
    counts: *mut u32,
    len: usize,
    drained: *mut lbsda_drained,
) -> lbsda_code {
    to_code(|| {
        let (counters, counts, drained) =
            unsafe { (get_mut(recorder)?, write_slice(counts, len)?, OutParam::new(drained)?) };
        require_len(len, counters.counts.len())?;
        let Drained { events, dropped } = counters.drain_into(counts);
        drained.write(lbsda_drained { events, dropped });
        Ok(LBSDA_OK)
    })
}
