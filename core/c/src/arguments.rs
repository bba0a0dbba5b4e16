//! Converts C pointers to references, with null, alignment and length checks.

use core::slice;

use lbsda_core::nalgebra::Complex;

use crate::code::*;

/// An array of floats with its length. `LBSDA_FLOATS(array)` initialises one. All zeros means none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lbsda_floats {
    pub values: *const f32,
    pub len: usize,
}

impl lbsda_floats {
    pub(crate) unsafe fn get(self) -> CResult<&'static [f32]> {
        if self.values.is_null() && self.len == 0 {
            return Ok(&[]);
        }
        unsafe { read_slice(self.values, self.len) }
    }

    /// The array, which must be absent or have `outcomes` elements.
    pub(crate) unsafe fn per_outcome(self, outcomes: usize) -> CResult<&'static [f32]> {
        let values = unsafe { self.get()? };
        // A non-null pointer with length 0 is an error, and must not be read as an absent array.
        require_len(values.len(), if self.values.is_null() { 0 } else { outcomes })?;
        Ok(values)
    }
}

#[inline(always)]
pub fn check_pointer<T>(pointer: *const T) -> CResult<()> {
    if pointer.is_null() {
        Err(LBSDA_NULL)
    } else if pointer.is_aligned() {
        Ok(())
    } else {
        Err(LBSDA_MISALIGNED)
    }
}

#[inline(always)]
fn check_array<T>(pointer: *const T, len: usize) -> CResult<()> {
    check_pointer(pointer)?;
    // A negative length converts to a value above this limit.
    if len > isize::MAX as usize / size_of::<T>() { Err(LBSDA_WRONG_SIZE) } else { Ok(()) }
}

#[inline(always)]
pub fn require_len(len: usize, expected: usize) -> CResult<()> {
    if len == expected { Ok(()) } else { Err(LBSDA_WRONG_SIZE) }
}

/// Rejects a negative or NaN gap or half-life.
pub fn require_non_negative(value: f32) -> CResult<f32> {
    if value >= 0.0 { Ok(value) } else { Err(LBSDA_OUT_OF_RANGE) }
}

#[inline(always)]
pub unsafe fn read_ref<'a, T>(pointer: *const T) -> CResult<&'a T> {
    check_pointer(pointer)?;
    Ok(unsafe { &*pointer })
}

#[inline(always)]
pub unsafe fn read_slice<'a, T>(pointer: *const T, len: usize) -> CResult<&'a [T]> {
    check_array(pointer, len)?;
    Ok(unsafe { slice::from_raw_parts(pointer, len) })
}

#[inline(always)]
pub unsafe fn write_slice<'a, T>(pointer: *mut T, len: usize) -> CResult<&'a mut [T]> {
    check_array(pointer, len)?;
    Ok(unsafe { slice::from_raw_parts_mut(pointer, len) })
}

/// A write-only pointer to one result, which may be uninitialised.
pub struct OutParam<T>(*mut T);

impl<T> OutParam<T> {
    #[inline(always)]
    pub unsafe fn new(pointer: *mut T) -> CResult<Self> {
        check_pointer(pointer)?;
        Ok(Self(pointer))
    }

    #[inline(always)]
    pub fn write(self, value: T) {
        // SAFETY: the caller of `new` guarantees that the pointer is valid for writes.
        unsafe { self.0.write(value) }
    }
}

/// Reinterprets pairs of floats as complex numbers.
#[inline(always)]
pub fn as_complex(parts: &[f32]) -> &[Complex<f32>] {
    // SAFETY: `Complex<f32>` is `repr(C)`, and is two `f32`s.
    unsafe { slice::from_raw_parts(parts.as_ptr().cast(), parts.len() / 2) }
}

#[inline(always)]
pub fn as_complex_mut(parts: &mut [f32]) -> &mut [Complex<f32>] {
    // SAFETY: as in `as_complex`.
    unsafe { slice::from_raw_parts_mut(parts.as_mut_ptr().cast(), parts.len() / 2) }
}
