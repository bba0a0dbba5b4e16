//! Misuse. How a fit ended is a [`Status`](crate::Status), not an error.

use core::fmt;

/// Why a call was refused. The estimator is then as it was before the call.
/// [`Problem`](crate::Problem) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
// Word-sized, so that a large `Result` is moved by words and not by bytes.
#[repr(u32)]
pub enum Error {
    /// A length does not match the dimension, or the number of outcomes.
    WrongSize,
    /// A number is NaN or infinite, or so large or small that the arithmetic would overflow.
    NotFinite,
    /// A count or an entry of a row is negative, or a matrix has a negative eigenvalue.
    Negative,
    /// A matrix differs from its conjugate transpose.
    NotHermitian,
    /// An observed outcome is impossible: its operator is zero, or so small that it underflows.
    ZeroProbability,
    /// Every count is zero.
    NoCounts,
    /// A buffer is shorter than its documented length.
    BufferTooSmall,
    /// Saved bytes are cut or changed.
    Corrupt,
    /// Saved bytes are of another version, estimator, domain, dimension or precision.
    Incompatible,
    /// The operators do not sum to a multiple of the identity. A [`Measurement`](crate::Measurement) takes any.
    Unbalanced,
    /// The outcomes that were measured leave part of the state, or a component, undetermined.
    Incomplete,
    /// An outcome has no counts, though the others show that it should have many. Repair its
    /// detector, or give it an efficiency of 0.
    DeadDetector,
    /// The fit has not proven the gap that was asked for. Its [`Status`](crate::Status) says why.
    NotCertified,
}

impl Error {
    /// The message, for firmware that does without `core::fmt`.
    pub const fn text(self) -> &'static str {
        match self {
            Self::WrongSize => "the size does not match",
            Self::NotFinite => "a number is NaN, infinite or out of range",
            Self::Negative => "a count, an entry or an eigenvalue is negative",
            Self::NotHermitian => "the matrix is not symmetric (or Hermitian)",
            Self::ZeroProbability => "the outcome was observed, but its operator is zero",
            Self::NoCounts => "there are no counts",
            Self::BufferTooSmall => "the buffer is too small",
            Self::Corrupt => "the saved state is damaged",
            Self::Incompatible => "the saved state is of another version or estimator",
            Self::Unbalanced => "the operators do not sum to a multiple of the identity",
            Self::Incomplete => "the measured settings do not determine the estimate",
            Self::DeadDetector => "an outcome that should have many counts has none",
            Self::NotCertified => "the fit has not reached its gap",
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.text())
    }
}

impl core::error::Error for Error {}
