//! Objects in the caller's memory.
//!
//! An object consists of a tag, a Rust value, and the arrays that the value borrows. The tag is the XOR
//! of the object's type, model and address. So it also detects an object that has been moved, whose
//! value would still point to the old address.

use core::mem::MaybeUninit;
use core::slice;

use crate::arguments::check_pointer;
use crate::code::*;

/// The element type of the array that holds one type of object.
pub trait ObjectType {
    /// Differs between types. Its low three bits are 011, which no aligned address and none of the usual
    /// fill bytes (00, 55, A5, AA, CC, CD, FF) can make.
    const MAGIC: u8;
}

/// The tag at address 0. For the first model, Thumb-2 compares with it in one instruction.
#[inline(always)]
const fn base_tag<C: ObjectType>(id: usize) -> usize {
    const { assert!(C::MAGIC & 7 == 3) };
    u32::from_ne_bytes([C::MAGIC; 4]) as usize ^ id << 3
}

#[repr(C)]
pub struct Tagged<T> {
    tag: usize,
    value: T,
}

/// Whether an object was initialised at this address, for the model with this `id`.
#[inline(always)]
pub unsafe fn has_valid_tag<C: ObjectType>(object: *const C, id: usize) -> bool {
    check_pointer(object).is_ok()
        && unsafe { object.cast::<usize>().read() } ^ object.addr() == base_tag::<C>(id)
}

/// The error for an object without a valid tag. It is out of line, so that a valid call is shorter.
#[cold]
#[inline(never)]
pub fn diagnose_invalid_object(object: *const u64) -> lbsda_code {
    check_pointer(object).err().unwrap_or(LBSDA_NOT_INITIALISED)
}

/// A pointer to the value of an object that [`has_valid_tag`].
#[inline(always)]
pub unsafe fn value_ptr<C: ObjectType, T>(object: *const C) -> *mut T {
    unsafe { &raw mut (*object.cast::<Tagged<T>>().cast_mut()).value }
}

/// Evaluates `$body` with `$model` as the type of the object's model, and returns the code.
macro_rules! with_object {
    ($object:ident, |$model:ident| $body:expr) => {
        crate::code::to_code(
            #[inline(always)]
            || unsafe {
                for_each_model!($model, {
                    if crate::object::has_valid_tag($object, <$model as crate::model::Model>::ID) {
                        return $body;
                    }
                });
                Err(crate::object::diagnose_invalid_object($object.cast()))
            },
        )
    };
}

/// A bump allocator over the memory of a new object. It writes nothing before
/// [`invalidate`](Self::invalidate).
pub struct ObjectAllocator<C, T> {
    object: *mut C,
    value: *mut T,
    used: usize,
    size: usize,
}

impl<C: ObjectType, T> ObjectAllocator<C, T> {
    /// `size` bytes at `object`, for a value and its arrays.
    pub unsafe fn new(object: *mut C, size: usize) -> CResult<Self> {
        const { assert!(align_of::<Tagged<T>>() <= align_of::<C>()) };
        check_pointer(object)?;
        let used = size_of::<Tagged<T>>();
        if size < used {
            return Err(LBSDA_BUFFER_TOO_SMALL);
        }
        if size > isize::MAX as usize {
            return Err(LBSDA_WRONG_SIZE);
        }
        Ok(Self { object, value: unsafe { value_ptr(object) }, used, size })
    }

    /// Allocates `len` items.
    pub fn allocate<X>(&mut self, len: usize) -> CResult<&'static mut [MaybeUninit<X>]> {
        const { assert!(align_of::<X>() <= align_of::<C>()) };
        let start = self.used.next_multiple_of(align_of::<X>());
        if start > self.size || len > (self.size - start) / size_of::<X>() {
            return Err(LBSDA_BUFFER_TOO_SMALL);
        }
        self.used = start + len * size_of::<X>();
        // SAFETY: these bytes are aligned, lie within the object, and are handed out only once.
        Ok(unsafe { slice::from_raw_parts_mut(self.object.byte_add(start).cast(), len) })
    }

    /// Allocates one item.
    pub fn allocate_one<X>(&mut self) -> CResult<&'static mut MaybeUninit<X>> {
        self.allocate(1)?.first_mut().ok_or(LBSDA_BUFFER_TOO_SMALL)
    }

    /// The number of 4-byte items that can still be allocated.
    pub fn remaining_words(&self) -> usize {
        self.size.saturating_sub(self.used.next_multiple_of(4)) / 4
    }

    /// Clears the tag of any previous object, before its memory is overwritten.
    pub fn invalidate(&self) {
        // SAFETY: `new` checked that the tag fits.
        unsafe { self.object.cast::<usize>().write(0) }
    }

    /// Writes the value, and the tag for the model with this `id`.
    #[inline(always)]
    pub fn finish(self, id: usize, value: T) -> CResult {
        // SAFETY: `new` checked that the value and the tag fit.
        unsafe {
            self.value.write(value);
            self.object.cast::<usize>().write(self.object.addr() ^ base_tag::<C>(id));
        }
        Ok(LBSDA_OK)
    }
}

/// Initialises each element of `buffer` with `item(index)`.
pub fn init_with<X>(buffer: &mut [MaybeUninit<X>], item: impl Fn(usize) -> X) -> &mut [X] {
    for (index, slot) in buffer.iter_mut().enumerate() {
        slot.write(item(index));
    }
    // SAFETY: every item has just been written.
    unsafe { buffer.assume_init_mut() }
}

/// Copies as many items as both have, and returns the copy.
pub fn init_from_slice<'a, X: Copy>(buffer: &'a mut [MaybeUninit<X>], items: &[X]) -> &'a mut [X] {
    let len = buffer.len().min(items.len());
    buffer[..len].write_copy_of_slice(&items[..len])
}

/// Fails the build if `T` exceeds the capacity that the header's macro reserves: `pointers`, and
/// `points` arrays of the model's largest point.
pub const fn assert_capacity<M: crate::model::Model, T>(pointers: usize, points: usize) {
    let buffer = pointers * size_of::<usize>() + points * M::MAX_POINT_LEN * size_of::<f32>();
    assert!(
        size_of::<Tagged<T>>() <= buffer,
        "the object exceeds its LEN macro: increase its POINTERS_ or POINTS_ constant"
    );
}
