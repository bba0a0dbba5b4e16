//! Core's `LbSda`.

use lbsda_core::LbSda;
use lbsda_core::traits::Table;

use crate::apparatus::lbsda_apparatus;
use crate::arguments::{read_ref, read_slice, write_slice};
use crate::code::*;
use crate::model::{Model, lbsda_form};
use crate::object::ObjectType;
use crate::streaming::Streaming;

/// LB-SDA exactly as published (arXiv 2311.02557). A stream is more accurate, but lacks its proven
/// bound. Declare an array of `LBSDA_STREAM_LEN(form, dim, outcomes)`.
#[repr(C)]
pub struct lbsda_sda {
    pub opaque: u64,
}

impl ObjectType for lbsda_sda {
    const MAGIC: u8 = 0x2b;
}

type Inner<M> = Streaming<M, LbSda<<M as Model>::Domain>>;

/// As `lbsda_stream_init`. It takes one step for every `batch` events, and 0 means 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_sda_init(
    sda: *mut lbsda_sda,
    size: usize,
    apparatus: *const lbsda_apparatus,
    batch: u32,
) -> lbsda_code {
    to_code(|| unsafe {
        let apparatus = read_ref(apparatus)?;
        with_model!(apparatus.form, apparatus.dim, |M, domain| {
            Inner::<M>::init((sda, size), domain, apparatus, || LbSda::on(domain).with_batch(batch))
        })
    })
}

/// As `lbsda_stream_init_without_table`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_sda_init_without_table(
    sda: *mut lbsda_sda,
    size: usize,
    form: lbsda_form,
    dim: usize,
    batch: u32,
) -> lbsda_code {
    to_code(|| unsafe {
        with_model!(form, dim, |M, domain| {
            Inner::<M>::init_without_table((sda, size), domain, || {
                LbSda::on(domain).with_batch(batch)
            })
        })
    })
}

/// As `lbsda_stream_push`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_sda_push(sda: *mut lbsda_sda, outcome: usize) -> lbsda_code {
    with_object!(sda, |M| {
        let inner = Inner::<M>::get_mut(sda);
        let table = inner.table_at(outcome)?;
        inner.estimator.push(&table.operator(inner.domain, 0).ok_or(LBSDA_WRONG_SIZE)?)?;
        Ok(LBSDA_OK)
    })
}

/// As `lbsda_stream_push_operator`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_sda_push_operator(
    sda: *mut lbsda_sda,
    values: *const f32,
    len: usize,
) -> lbsda_code {
    with_object!(sda, |M| {
        let inner = Inner::<M>::get_mut(sda);
        let table = inner.single_operator_table(read_slice(values, len)?)?;
        inner.estimator.push(&table.operator(inner.domain, 0).ok_or(LBSDA_WRONG_SIZE)?)?;
        Ok(LBSDA_OK)
    })
}

/// The mean of the iterates, laid out as by `lbsda_measurement_state`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_sda_state(
    sda: *const lbsda_sda,
    state: *mut f32,
    len: usize,
) -> lbsda_code {
    with_object!(sda, |M| {
        let inner = Inner::<M>::get_ref(sda);
        inner.write_state(inner.estimator.point(), write_slice(state, len)?)
    })
}

/// As `lbsda_stream_save`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_sda_save(
    sda: *const lbsda_sda,
    bytes: *mut u8,
    size: usize,
) -> lbsda_code {
    with_object!(sda, |M| {
        Inner::<M>::get_ref(sda).estimator.save(write_slice(bytes, size)?)?;
        Ok(LBSDA_OK)
    })
}

/// As `lbsda_stream_restore`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_sda_restore(
    sda: *mut lbsda_sda,
    bytes: *const u8,
    size: usize,
) -> lbsda_code {
    with_object!(sda, |M| {
        Inner::<M>::get_mut(sda).estimator.restore(read_slice(bytes, size)?)?;
        Ok(LBSDA_OK)
    })
}
