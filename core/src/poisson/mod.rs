//! Poisson inverse problems: the amplitudes of a spectrum's components, with their uncertainties.
//!
//! A [`Mixture`] holds the counts and the components. From the amplitudes of a fit, [`Decisions`]
//! computes each component's error, decision and upper limit, in steps of bounded cost. [`Analysis`]
//! runs the same code in blocking calls, and adds residuals and the totals of groups.

mod active_set;
mod analysis;
mod channel;
mod decisions;
mod detection;
mod deviance;
mod fisher;
mod likelihood_ratio;
mod misfit;
mod mixture;
mod optimum;
mod packed;
mod pass;
mod preprocessing;
mod refit;
mod upper_limit;

pub use analysis::{Analysis, Residual, Total};
pub use decisions::Decisions;
pub use detection::{Criteria, Decision, Finding};
pub use deviance::deviance;
pub use mixture::{Component, Detectors, Mixture};
pub use preprocessing::{live_time, rebin};
