//! Return codes and their messages.

use core::ffi::{CStr, c_char};

use lbsda_core::{Error, Status};

pub use lbsda_code::*;

/// The return value of every function. A negative code is an error. A positive one is a status: the
/// call has written its results, but they are not final or not certified.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum lbsda_code {
    /// Success. An estimate is proven to be within the requested gap.
    LBSDA_OK = 0,
    /// The computation is not finished: call `advance` again.
    LBSDA_RUNNING = 1,
    /// The requested gap is below the rounding error of single precision.
    LBSDA_ROUNDING_FLOOR = 2,
    /// The fit reached its iteration limit. Its gap is still a valid bound.
    LBSDA_ITERATION_LIMIT = 3,
    /// The event's counter is missing or saturated. It is counted as dropped.
    LBSDA_DROPPED = 4,
    /// A pointer is null.
    LBSDA_NULL = -1,
    /// A pointer is not aligned for its type.
    LBSDA_MISALIGNED = -2,
    /// The object was never initialised, is of another type, or has been moved or copied.
    LBSDA_NOT_INITIALISED = -3,
    /// The library was not built for this form and dimension.
    LBSDA_NOT_BUILT = -4,
    /// The call does not apply, such as a fidelity of a spectrum, or a stream with dark rates.
    LBSDA_NOT_APPLICABLE = -5,
    /// A gap, a half-life, a live time, a probability or a kind is outside its range, or a state's
    /// trace or a ket's norm is not 1.
    LBSDA_OUT_OF_RANGE = -6,
    /// No fit has run, or the last one failed.
    LBSDA_NO_ESTIMATE = -7,
    /// A length or an index does not match the dimension, or the number of outcomes.
    LBSDA_WRONG_SIZE = -8,
    /// An object's memory, or a buffer, is shorter than its macro says.
    LBSDA_BUFFER_TOO_SMALL = -9,
    /// A number is NaN or infinite, or so large that it overflows.
    LBSDA_NOT_FINITE = -10,
    /// A time, a rate or an entry of a row is negative, or a matrix has a negative eigenvalue.
    LBSDA_NEGATIVE = -11,
    /// A matrix differs from its conjugate transpose.
    LBSDA_NOT_HERMITIAN = -12,
    /// An observed outcome is impossible: its operator, efficiency or time is zero.
    LBSDA_ZERO_PROBABILITY = -13,
    /// Every count is zero.
    LBSDA_NO_COUNTS = -14,
    /// The outcomes that were measured leave part of the state, or a component, undetermined.
    LBSDA_INCOMPLETE = -15,
    /// An outcome has no counts, though it should have many. Repair its detector, or give it an
    /// efficiency of 0.
    LBSDA_DEAD_DETECTOR = -16,
    /// Saved bytes are truncated or corrupted.
    LBSDA_CORRUPT = -17,
    /// Saved bytes are of another version, estimator, form or dimension.
    LBSDA_INCOMPATIBLE = -18,
}

/// `Ok` holds a value or a status code, and `Err` an error code.
pub type CResult<T = lbsda_code> = Result<T, lbsda_code>;

/// Runs `work`, and returns its status or error code.
#[inline(always)]
pub fn to_code(work: impl FnOnce() -> CResult) -> lbsda_code {
    work().unwrap_or_else(|error| error)
}

impl From<Error> for lbsda_code {
    #[cold]
    #[inline(never)]
    fn from(error: Error) -> Self {
        match error {
            Error::WrongSize => LBSDA_WRONG_SIZE,
            Error::NotFinite => LBSDA_NOT_FINITE,
            Error::Negative => LBSDA_NEGATIVE,
            Error::NotHermitian => LBSDA_NOT_HERMITIAN,
            Error::ZeroProbability => LBSDA_ZERO_PROBABILITY,
            Error::NoCounts => LBSDA_NO_COUNTS,
            Error::BufferTooSmall => LBSDA_BUFFER_TOO_SMALL,
            Error::Corrupt => LBSDA_CORRUPT,
            Error::Incompatible => LBSDA_INCOMPATIBLE,
            Error::Incomplete => LBSDA_INCOMPLETE,
            Error::DeadDetector => LBSDA_DEAD_DETECTOR,
            // The others come from parts of core that this library does not call.
            _ => LBSDA_NOT_APPLICABLE,
        }
    }
}

impl From<Status> for lbsda_code {
    fn from(status: Status) -> Self {
        match status {
            Status::Certified => LBSDA_OK,
            Status::Running => LBSDA_RUNNING,
            Status::RoundingFloor => LBSDA_ROUNDING_FLOOR,
            Status::IterationLimit => LBSDA_ITERATION_LIMIT,
        }
    }
}

/// Core's message for an error, as a NUL-terminated string.
macro_rules! text {
    ($error:ident) => {{
        const TEXT: &[u8] = Error::$error.text().as_bytes();
        const BYTES: [u8; TEXT.len() + 1] = {
            let mut bytes = [0; TEXT.len() + 1];
            bytes.split_at_mut(TEXT.len()).0.copy_from_slice(TEXT);
            bytes
        };
        match CStr::from_bytes_with_nul(&BYTES) {
            Ok(text) => text,
            Err(_) => panic!("an error message contains a NUL byte"),
        }
    }};
}

const TEXTS: &[(lbsda_code, &CStr)] = &[
    (LBSDA_OK, c"ok"),
    (LBSDA_RUNNING, c"the computation is not finished"),
    (LBSDA_ROUNDING_FLOOR, c"the gap is below the rounding error of single precision"),
    (LBSDA_ITERATION_LIMIT, c"the fit reached its iteration limit before its gap"),
    (LBSDA_DROPPED, c"the event was dropped"),
    (LBSDA_NULL, c"a pointer is null"),
    (LBSDA_MISALIGNED, c"a pointer is misaligned"),
    (LBSDA_NOT_INITIALISED, c"the object was not initialised, or has moved"),
    (LBSDA_NOT_BUILT, c"this form and dimension are not named in lbsda_link or LBSDA_SIZES"),
    (LBSDA_NOT_APPLICABLE, c"the call does not apply to this apparatus"),
    (LBSDA_OUT_OF_RANGE, c"a parameter, a trace or a norm is outside its range"),
    (LBSDA_NO_ESTIMATE, c"there is no estimate: no fit has succeeded"),
    (LBSDA_WRONG_SIZE, text!(WrongSize)),
    (LBSDA_BUFFER_TOO_SMALL, text!(BufferTooSmall)),
    (LBSDA_NOT_FINITE, text!(NotFinite)),
    (LBSDA_NEGATIVE, text!(Negative)),
    (LBSDA_NOT_HERMITIAN, text!(NotHermitian)),
    (LBSDA_ZERO_PROBABILITY, text!(ZeroProbability)),
    (LBSDA_NO_COUNTS, text!(NoCounts)),
    (LBSDA_INCOMPLETE, text!(Incomplete)),
    (LBSDA_DEAD_DETECTOR, text!(DeadDetector)),
    (LBSDA_CORRUPT, text!(Corrupt)),
    (LBSDA_INCOMPATIBLE, text!(Incompatible)),
];

/// The message for a code, as a static string. It is never null.
#[unsafe(no_mangle)]
pub extern "C" fn lbsda_text(code: i32) -> *const c_char {
    let entry = TEXTS.iter().find(|(known, _)| *known as i32 == code);
    entry.map_or(c"unknown lbsda_code", |(_, text)| text).as_ptr()
}
