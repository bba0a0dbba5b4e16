//! Goodness of fit, confidence intervals, the bootstrap and the quantities of a state.

pub mod bootstrap;
pub mod comparison;
pub(crate) mod completeness;
pub mod goodness;
pub mod intervals;
pub mod quantities;
pub(crate) mod sampling;
pub mod uncertainty;
