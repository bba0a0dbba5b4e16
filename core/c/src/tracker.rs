//! Core's `Tracker`.

use lbsda_core::Tracker;
use lbsda_core::measurement::Tally;
use lbsda_core::traits::Domain;

use crate::apparatus::{ApparatusArrays, ExposureArrays, lbsda_apparatus, lbsda_exposure};
use crate::arguments::{
    OutParam, read_ref, read_slice, require_len, require_non_negative, write_slice,
};
use crate::code::*;
use crate::estimate::*;
use crate::model::Model;
use crate::object::{ObjectAllocator, ObjectType, assert_capacity, init_with, value_ptr};

/// The estimate from all counts so far, updated in steps of bounded cost. Declare an array of
/// `LBSDA_TRACKER_LEN(form, dim, outcomes)`.
#[repr(C)]
pub struct lbsda_tracker {
    pub opaque: u64,
}

impl ObjectType for lbsda_tracker {
    const MAGIC: u8 = 0x73;
}

pub const LBSDA_TRACKER_POINTERS_: usize = 80;
pub const LBSDA_TRACKER_POINTS_: usize = 12;
pub const LBSDA_TALLY_FLOATS_: usize = 9;

/// An array in the object's own memory.
type ObjectSlice<T> = &'static mut [T];

struct Inner<M: Model> {
    domain: M::Domain,
    outcomes: usize,
    tracker: Tracker<M::Domain, M::Table, ObjectSlice<Tally<f32>>, ObjectSlice<f32>>,
}

#[inline(always)]
unsafe fn get_mut<'a, M: Model>(object: *mut lbsda_tracker) -> &'a mut Inner<M> {
    unsafe { &mut *value_ptr(object) }
}

unsafe fn init<M: Model>(
    (object, size): (*mut lbsda_tracker, usize),
    domain: M::Domain,
    apparatus: &lbsda_apparatus,
) -> CResult {
    const {
        assert_capacity::<M, Inner<M>>(LBSDA_TRACKER_POINTERS_, LBSDA_TRACKER_POINTS_);
        assert!(size_of::<Tally<f32>>() == size_of::<[f32; LBSDA_TALLY_FLOATS_]>());
    }
    let arrays = unsafe { ApparatusArrays::from_apparatus(apparatus, M::operator_len(domain))? };
    let mut allocator = unsafe { ObjectAllocator::<_, Inner<M>>::new(object, size)? };
    let (scratch, tallies) =
        (allocator.allocate(domain.tracker_scratch_len())?, allocator.allocate(arrays.outcomes)?);
    allocator.invalidate();
    let (scratch, tallies) = (init_with(scratch, |_| 0.0), init_with(tallies, |_| Tally::EMPTY));
    let tracker = Tracker::in_memory(arrays.measurement::<M>(domain, scratch)?, tallies, scratch)?;
    allocator.finish(M::ID, Inner { domain, outcomes: arrays.outcomes, tracker })
}

#[inline(always)]
unsafe fn run_query<M: Model>(object: *mut lbsda_tracker, query: impl Query<M::Domain>) -> CResult {
    let inner = unsafe { get_mut::<M>(object) };
    query.check(inner.domain)?;
    let (fitted, scratch) = inner.tracker.fitted_with_scratch()?;
    let result = CachedFit::from(fitted);
    query.write(inner.domain, &result, scratch)?;
    Ok(result.status)
}

/// Validates the apparatus, and initialises a tracker in the `size` bytes at `tracker`, with no counts
/// and no half-life. It borrows the operators, and copies the efficiencies and the dark rates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_init(
    tracker: *mut lbsda_tracker,
    size: usize,
    apparatus: *const lbsda_apparatus,
) -> lbsda_code {
    to_code(|| unsafe {
        let apparatus = read_ref(apparatus)?;
        with_model!(apparatus.form, apparatus.dim, |M, domain| {
            init::<M>((tracker, size), domain, apparatus)
        })
    })
}

/// Sets the half-life of the counts, in `seconds` of measuring time. 0 disables the decay. With one
/// setting at a time, it should span several cycles of settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_set_half_life(
    tracker: *mut lbsda_tracker,
    seconds: f32,
) -> lbsda_code {
    with_object!(tracker, |M| {
        get_mut::<M>(tracker).tracker.set_half_life(require_non_negative(seconds)?);
        Ok(LBSDA_OK)
    })
}

/// Sets the gap to prove. The default is 0.1 nat.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_set_gap(
    tracker: *mut lbsda_tracker,
    nats: f32,
) -> lbsda_code {
    with_object!(tracker, |M| {
        get_mut::<M>(tracker).tracker.set_gap(require_non_negative(nats)?);
        Ok(LBSDA_OK)
    })
}

/// Adds one count for every outcome, all taken in `seconds`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_add(
    tracker: *mut lbsda_tracker,
    counts: *const u32,
    len: usize,
    seconds: f32,
) -> lbsda_code {
    with_object!(tracker, |M| {
        let (counts, inner) = (read_slice(counts, len)?, get_mut::<M>(tracker));
        require_len(len, inner.outcomes)?;
        inner.tracker.add_setting(0, counts, ExposureArrays::common(seconds).exposure())?;
        Ok(LBSDA_OK)
    })
}

/// Adds the counts of the `len` outcomes from `first` on. The others were not measured in this time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_add_setting(
    tracker: *mut lbsda_tracker,
    first: usize,
    counts: *const u32,
    len: usize,
    exposure: *const lbsda_exposure,
) -> lbsda_code {
    with_object!(tracker, |M| {
        let (counts, exposure) =
            (read_slice(counts, len)?, ExposureArrays::from_exposure(exposure, len)?.exposure());
        get_mut::<M>(tracker).tracker.add_setting(first, counts, exposure)?;
        Ok(LBSDA_OK)
    })
}

/// Discards all counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_clear(tracker: *mut lbsda_tracker) -> lbsda_code {
    with_object!(tracker, |M| {
        get_mut::<M>(tracker).tracker.clear();
        Ok(LBSDA_OK)
    })
}

/// Takes at most `steps` steps of the fit, each of bounded work, and returns `LBSDA_RUNNING` if it
/// needs more. After a few more counts, one step is usually enough.
///
/// Until enough settings have been measured this returns `LBSDA_NO_COUNTS` or `LBSDA_INCOMPLETE`, and
/// the tracker still accepts counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_advance(
    tracker: *mut lbsda_tracker,
    steps: u32,
) -> lbsda_code {
    with_object!(tracker, |M| Ok(get_mut::<M>(tracker).tracker.advance(steps)?.into()))
}

/// Runs the fit to its end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_run(tracker: *mut lbsda_tracker) -> lbsda_code {
    with_object!(tracker, |M| Ok(get_mut::<M>(tracker).tracker.run()?.into()))
}

/// As `lbsda_measurement_state`, for all counts so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_state(
    tracker: *mut lbsda_tracker,
    state: *mut f32,
    len: usize,
) -> lbsda_code {
    with_object!(tracker, |M| run_query::<M>(tracker, StateQuery(write_slice(state, len)?)))
}

/// As `lbsda_measurement_summary`, for all counts so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_summary(
    tracker: *mut lbsda_tracker,
    summary: *mut lbsda_summary,
) -> lbsda_code {
    with_object!(tracker, |M| run_query::<M>(tracker, OutParam::new(summary)?))
}

/// As `lbsda_measurement_fidelity`, for all counts so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_fidelity(
    tracker: *mut lbsda_tracker,
    ket: *const f32,
    len: usize,
    fidelity: *mut lbsda_interval,
) -> lbsda_code {
    with_object!(tracker, |M| run_query::<M>(tracker, FidelityQuery::new(ket, len, fidelity)?))
}

/// As `lbsda_measurement_bloch`, for all counts so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_bloch(
    tracker: *mut lbsda_tracker,
    axes: *mut lbsda_interval,
    len: usize,
) -> lbsda_code {
    with_object!(tracker, |M| run_query::<M>(tracker, BlochQuery(write_slice(axes, len)?)))
}

/// As `lbsda_measurement_amplitudes`, for all counts so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_amplitudes(
    tracker: *mut lbsda_tracker,
    amplitudes: *mut lbsda_interval,
    len: usize,
) -> lbsda_code {
    with_object!(tracker, |M| run_query::<M>(
        tracker,
        AmplitudesQuery(write_slice(amplitudes, len)?)
    ))
}

/// As `lbsda_measurement_scatter`, for all counts so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_scatter(
    tracker: *mut lbsda_tracker,
    scatter: *mut lbsda_scatter,
) -> lbsda_code {
    with_object!(tracker, |M| run_query::<M>(tracker, OutParam::new(scatter)?))
}

/// Writes the counts and their times, with a version and a checksum, in
/// `LBSDA_TRACKER_SAVED_SIZE(outcomes)` bytes. Rust reads and writes the same bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_save(
    tracker: *const lbsda_tracker,
    bytes: *mut u8,
    size: usize,
) -> lbsda_code {
    with_object!(tracker, |M| {
        (*value_ptr::<_, Inner<M>>(tracker)).tracker.save(write_slice(bytes, size)?)?;
        Ok(LBSDA_OK)
    })
}

/// Replaces the counts by saved ones of the same apparatus. The half-life and the gap stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_tracker_restore(
    tracker: *mut lbsda_tracker,
    bytes: *const u8,
    size: usize,
) -> lbsda_code {
    with_object!(tracker, |M| {
        get_mut::<M>(tracker).tracker.restore(read_slice(bytes, size)?)?;
        Ok(LBSDA_OK)
    })
}
