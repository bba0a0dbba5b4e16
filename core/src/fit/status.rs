//! How a fit has ended, if it has.

/// The state of a fit. Its gap is a valid bound in every case. [`Fit`](crate::Fit) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Status {
    /// The gap is at most the requested one.
    Certified,
    /// The fit has not ended: call [`advance`](crate::Fit::advance) again.
    Running,
    /// The precision cannot prove a gap as small as the requested one. The gap is about the least it can.
    RoundingFloor,
    /// The step limit was reached. That can happen on an ill-conditioned problem too large for Newton's method.
    IterationLimit,
}
