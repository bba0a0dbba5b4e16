//! Core's `Stream`.

use lbsda_core::Stream;
use lbsda_core::traits::Table;

use crate::apparatus::lbsda_apparatus;
use crate::arguments::{OutParam, read_ref, read_slice, write_slice};
use crate::code::*;
use crate::model::{Model, lbsda_form};
use crate::object::ObjectType;
use crate::streaming::Streaming;

/// Processes each event once, at a small and uniform cost, and gives no intervals. Declare an array of
/// `LBSDA_STREAM_LEN(form, dim, outcomes)`.
#[repr(C)]
pub struct lbsda_stream {
    pub opaque: u64,
}

impl ObjectType for lbsda_stream {
    const MAGIC: u8 = 0x53;
}

type Inner<M> = Streaming<M, Stream<<M as Model>::Domain>>;

/// Initialises a stream of an apparatus's outcomes, in the `size` bytes at `stream`. It borrows none of
/// the apparatus's arrays. An event's weight halves after `half_life` more events, and 0 disables the
/// decay.
///
/// The outcomes must be measured for equal times. Dark rates are `LBSDA_NOT_APPLICABLE`: use a tracker.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_stream_init(
    stream: *mut lbsda_stream,
    size: usize,
    apparatus: *const lbsda_apparatus,
    half_life: u32,
) -> lbsda_code {
    to_code(|| unsafe {
        let apparatus = read_ref(apparatus)?;
        with_model!(apparatus.form, apparatus.dim, |M, domain| {
            Inner::<M>::init((stream, size), domain, apparatus, || {
                Stream::on(domain).with_half_life(half_life)
            })
        })
    })
}

/// Initialises a stream of events that each have their own operator, as in homodyne detection. Pass 0
/// outcomes to its macro. The operators are not whitened: those of all possible events must sum to a
/// multiple of the identity, unless they define the loss directly, as price relatives do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_stream_init_without_table(
    stream: *mut lbsda_stream,
    size: usize,
    form: lbsda_form,
    dim: usize,
    half_life: u32,
) -> lbsda_code {
    to_code(|| unsafe {
        with_model!(form, dim, |M, domain| {
            Inner::<M>::init_without_table((stream, size), domain, || {
                Stream::on(domain).with_half_life(half_life)
            })
        })
    })
}

/// Adds one event. Events must be independent draws: if the apparatus measures one setting at a time,
/// count a whole cycle of settings and call `lbsda_stream_push_counts`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_stream_push(
    stream: *mut lbsda_stream,
    outcome: usize,
) -> lbsda_code {
    with_object!(stream, |M| {
        let inner = Inner::<M>::get_mut(stream);
        let table = inner.table_at(outcome)?;
        inner.estimator.push(&table.operator(inner.domain, 0).ok_or(LBSDA_WRONG_SIZE)?)?;
        Ok(LBSDA_OK)
    })
}

/// Adds one event with its operator, for a stream without a table.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_stream_push_operator(
    stream: *mut lbsda_stream,
    values: *const f32,
    len: usize,
) -> lbsda_code {
    with_object!(stream, |M| {
        let inner = Inner::<M>::get_mut(stream);
        let table = inner.single_operator_table(read_slice(values, len)?)?;
        inner.estimator.push(&table.operator(inner.domain, 0).ok_or(LBSDA_WRONG_SIZE)?)?;
        Ok(LBSDA_OK)
    })
}

/// Adds the events counted since the last call, one count per outcome.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_stream_push_counts(
    stream: *mut lbsda_stream,
    counts: *const u32,
    len: usize,
) -> lbsda_code {
    with_object!(stream, |M| {
        let inner = Inner::<M>::get_mut(stream);
        inner.estimator.push_counts(&inner.table(), read_slice(counts, len)?)?;
        Ok(LBSDA_OK)
    })
}

/// How many events the next step takes. Pushing counts about this often is cheapest and most accurate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_stream_batch_size(
    stream: *const lbsda_stream,
    events: *mut u32,
) -> lbsda_code {
    with_object!(stream, |M| {
        OutParam::new(events)?.write(Inner::<M>::get_ref(stream).estimator.batch_size());
        Ok(LBSDA_OK)
    })
}

/// Takes a step on the incomplete batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_stream_flush(stream: *mut lbsda_stream) -> lbsda_code {
    with_object!(stream, |M| {
        Inner::<M>::get_mut(stream).estimator.flush();
        Ok(LBSDA_OK)
    })
}

/// The estimate, in the layout of `lbsda_measurement_state`. It excludes the incomplete batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_stream_state(
    stream: *const lbsda_stream,
    state: *mut f32,
    len: usize,
) -> lbsda_code {
    with_object!(stream, |M| {
        let inner = Inner::<M>::get_ref(stream);
        inner.write_state(inner.estimator.point(), write_slice(state, len)?)
    })
}

/// Writes the estimator, with a version and a checksum, in `LBSDA_STREAM_SAVED_SIZE(form, dim)` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_stream_save(
    stream: *const lbsda_stream,
    bytes: *mut u8,
    size: usize,
) -> lbsda_code {
    with_object!(stream, |M| {
        Inner::<M>::get_ref(stream).estimator.save(write_slice(bytes, size)?)?;
        Ok(LBSDA_OK)
    })
}

/// Restores a saved stream of the same apparatus, which continues bit for bit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_stream_restore(
    stream: *mut lbsda_stream,
    bytes: *const u8,
    size: usize,
) -> lbsda_code {
    with_object!(stream, |M| {
        Inner::<M>::get_mut(stream).estimator.restore(read_slice(bytes, size)?)?;
        Ok(LBSDA_OK)
    })
}
