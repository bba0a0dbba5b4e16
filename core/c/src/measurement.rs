//! Core's `Measurement`, which keeps its last fit.

use core::mem::MaybeUninit;

use lbsda_core::Error;
use lbsda_core::measurement::Fitted;
use lbsda_core::traits::{Domain, Likelihood};

use crate::apparatus::{
    ApparatusArrays, ExposureArrays, MeasurementOf, lbsda_apparatus, lbsda_exposure,
};
use crate::arguments::{
    OutParam, read_ref, read_slice, require_len, require_non_negative, write_slice,
};
use crate::code::*;
use crate::estimate::*;
use crate::model::Model;
use crate::object::{
    ObjectAllocator, ObjectType, assert_capacity, init_from_slice, init_with, value_ptr,
};

/// Fits stored counts. Declare an array of `LBSDA_MEASUREMENT_LEN(form, dim, outcomes)`.
#[repr(C)]
pub struct lbsda_measurement {
    pub opaque: u64,
}

impl ObjectType for lbsda_measurement {
    const MAGIC: u8 = 0x6b;
}

pub const LBSDA_MEASUREMENT_POINTERS_: usize = 48;
pub const LBSDA_MEASUREMENT_POINTS_: usize = 6;

/// `P` is the unnameable type of the fit's problem. It is inferred from a [`fit_in`] argument.
struct Inner<M: Model, P> {
    domain: M::Domain,
    /// It borrows the apparatus, the counts and the times, so those lie outside this value.
    result: Option<CachedFit<M::Domain, P>>,
    apparatus: *mut MeasurementOf<M>,
    counts: *mut [MaybeUninit<u32>],
    times: *mut [MaybeUninit<f32>],
    scratch: &'static mut [f32],
}

type FitIn<M, P> = fn(
    &'static MeasurementOf<M>,
    &'static [u32],
    ExposureArrays<'static>,
    &mut [f32],
) -> Result<Fitted<<M as Model>::Domain, P>, Error>;

#[inline(always)]
fn fit_in<M: Model>(
    apparatus: &'static MeasurementOf<M>,
    counts: &'static [u32],
    times: ExposureArrays<'static>,
    scratch: &mut [f32],
) -> Result<Fitted<M::Domain, impl Likelihood<M::Domain> + use<M>>, Error> {
    apparatus.fit_in(counts, times.exposure(), scratch)
}

#[inline(always)]
unsafe fn get_mut<'a, M: Model, P>(
    object: *mut lbsda_measurement,
    _: FitIn<M, P>,
) -> &'a mut Inner<M, P> {
    unsafe { &mut *value_ptr(object) }
}

unsafe fn init<M: Model, P>(
    (object, size): (*mut lbsda_measurement, usize),
    domain: M::Domain,
    apparatus: &lbsda_apparatus,
    _: FitIn<M, P>,
) -> CResult {
    const {
        let (pointers, points) = (LBSDA_MEASUREMENT_POINTERS_, LBSDA_MEASUREMENT_POINTS_);
        assert_capacity::<M, (Inner<M, P>, MeasurementOf<M>)>(pointers, points);
    }
    let arrays = unsafe { ApparatusArrays::from_apparatus(apparatus, M::operator_len(domain))? };
    let mut allocator = unsafe { ObjectAllocator::<_, Inner<M, P>>::new(object, size)? };
    let (apparatus, scratch) =
        (allocator.allocate_one()?, allocator.allocate(domain.scratch_len())?);
    let counts = allocator.allocate(arrays.outcomes)?;
    let times = allocator.allocate(allocator.remaining_words())?;
    allocator.invalidate();
    let scratch = init_with(scratch, |_| 0.0);
    let apparatus = apparatus.write(arrays.measurement::<M>(domain, scratch)?);
    allocator.finish(M::ID, Inner { domain, result: None, apparatus, counts, times, scratch })
}

#[inline(never)]
unsafe fn fit<M: Model>(
    object: *mut lbsda_measurement,
    counts: &[u32],
    times: &ExposureArrays,
) -> CResult {
    let inner = unsafe { get_mut::<M, _>(object, fit_in::<M>) };
    require_len(counts.len(), inner.counts.len())?;
    if times.seconds_each.len() + times.accidentals.len() > inner.times.len() {
        return Err(LBSDA_BUFFER_TOO_SMALL);
    }
    inner.result = None;
    // SAFETY: only the result borrowed these.
    let (apparatus, count_buffer, time_buffer) =
        unsafe { (&*inner.apparatus, &mut *inner.counts, &mut *inner.times) };
    let (first, second) =
        time_buffer.split_at_mut_checked(times.seconds_each.len()).ok_or(LBSDA_BUFFER_TOO_SMALL)?;
    let times = ExposureArrays {
        seconds: times.seconds,
        seconds_each: init_from_slice(first, times.seconds_each),
        accidentals: init_from_slice(second, times.accidentals),
    };
    let fitted =
        fit_in::<M>(apparatus, init_from_slice(count_buffer, counts), times, inner.scratch)?;
    Ok(inner.result.insert(fitted.into()).status)
}

#[inline(always)]
unsafe fn run_query<M: Model>(
    object: *mut lbsda_measurement,
    query: impl Query<M::Domain>,
) -> CResult {
    let inner = unsafe { get_mut::<M, _>(object, fit_in::<M>) };
    query.check(inner.domain)?;
    let result = inner.result.as_ref().ok_or(LBSDA_NO_ESTIMATE)?;
    query.write(inner.domain, result, inner.scratch)?;
    Ok(result.status)
}

/// Validates the apparatus, and initialises a measurement in the `size` bytes at `measurement`. It
/// borrows the apparatus's arrays.
///
/// Operators that cannot determine every state are `LBSDA_INCOMPLETE`, and so is a component that
/// reaches no channel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_measurement_init(
    measurement: *mut lbsda_measurement,
    size: usize,
    apparatus: *const lbsda_apparatus,
) -> lbsda_code {
    to_code(|| unsafe {
        let apparatus = read_ref(apparatus)?;
        with_model!(apparatus.form, apparatus.dim, |M, domain| {
            init::<M, _>((measurement, size), domain, apparatus, fit_in::<M>)
        })
    })
}

/// Sets the gap that later fits must prove, in nats of log-likelihood, and discards the last fit. The
/// default is 0.1, and one standard deviation is about 0.5.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_measurement_set_gap(
    measurement: *mut lbsda_measurement,
    nats: f32,
) -> lbsda_code {
    with_object!(measurement, |M| {
        let (nats, inner) =
            (require_non_negative(nats)?, get_mut::<M, _>(measurement, fit_in::<M>));
        inner.result = None;
        inner.apparatus.write(inner.apparatus.read().with_gap(nats));
        Ok(LBSDA_OK)
    })
}

/// Fits one count per outcome, all taken in `seconds`. The measurement keeps a copy of them, and the
/// estimate. If the counts cannot be fitted, it has no estimate.
///
/// This blocks until the fit ends. To fit in steps of bounded cost, use a tracker.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_measurement_fit(
    measurement: *mut lbsda_measurement,
    counts: *const u32,
    len: usize,
    seconds: f32,
) -> lbsda_code {
    with_object!(measurement, |M| fit::<M>(
        measurement,
        read_slice(counts, len)?,
        &ExposureArrays::common(seconds)
    ))
}

/// As `lbsda_measurement_fit`, with a time for each outcome or with accidentals. Both are copied.
///
/// For the copy, a measurement of `LBSDA_ROWS` needs `LBSDA_EXPOSURE_LEN(outcomes)` more elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_measurement_fit_exposure(
    measurement: *mut lbsda_measurement,
    counts: *const u32,
    len: usize,
    exposure: *const lbsda_exposure,
) -> lbsda_code {
    with_object!(measurement, |M| fit::<M>(
        measurement,
        read_slice(counts, len)?,
        &ExposureArrays::from_exposure(exposure, len)?
    ))
}

/// The density matrix, row by row as re, im, in 2 x dim x dim floats. For a spectrum, each amplitude's
/// fraction of their sum, in dim floats.
///
/// This and the other queries return the status of the fit, which is `LBSDA_OK` only if it is
/// certified.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_measurement_state(
    measurement: *mut lbsda_measurement,
    state: *mut f32,
    len: usize,
) -> lbsda_code {
    with_object!(measurement, |M| run_query::<M>(measurement, StateQuery(write_slice(state, len)?)))
}

/// The brightness, the counts and the proven gap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_measurement_summary(
    measurement: *mut lbsda_measurement,
    summary: *mut lbsda_summary,
) -> lbsda_code {
    with_object!(measurement, |M| run_query::<M>(measurement, OutParam::new(summary)?))
}

/// The fidelity <ket|state|ket> with its interval. The ket has 2 x dim floats, and any norm.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_measurement_fidelity(
    measurement: *mut lbsda_measurement,
    ket: *const f32,
    len: usize,
    fidelity: *mut lbsda_interval,
) -> lbsda_code {
    with_object!(measurement, |M| run_query::<M>(
        measurement,
        FidelityQuery::new(ket, len, fidelity)?
    ))
}

/// One qubit's X, Y and Z, with their intervals. `len` is 3. D, R and H lie on the positive axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_measurement_bloch(
    measurement: *mut lbsda_measurement,
    axes: *mut lbsda_interval,
    len: usize,
) -> lbsda_code {
    with_object!(measurement, |M| run_query::<M>(measurement, BlochQuery(write_slice(axes, len)?)))
}

/// The amplitude of each of a spectrum's components, with its interval. `len` is dim.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_measurement_amplitudes(
    measurement: *mut lbsda_measurement,
    amplitudes: *mut lbsda_interval,
    len: usize,
) -> lbsda_code {
    with_object!(measurement, |M| run_query::<M>(
        measurement,
        AmplitudesQuery(write_slice(amplitudes, len)?)
    ))
}

/// Whether the counts scatter by more than shot noise. The intervals already include that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_measurement_scatter(
    measurement: *mut lbsda_measurement,
    scatter: *mut lbsda_scatter,
) -> lbsda_code {
    with_object!(measurement, |M| run_query::<M>(measurement, OutParam::new(scatter)?))
}
