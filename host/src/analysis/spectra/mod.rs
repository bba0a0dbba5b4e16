//! Fits components to a spectrum.
//!
//! [`Inputs`] converts spectra and options to a [`Setup`], from which [`unmix()`] computes an
//! [`Unmixing`].

mod bins;
mod component;
mod curves;
mod fit_test;
mod gain;
mod groups;
mod inputs;
mod model;
mod overrides;
mod pairing;
mod resample;
mod setup;
mod unfold;
mod unmix;

pub use self::component::ComponentResult;
pub use self::curves::Curves;
pub use self::fit_test::FitTest;
pub use self::gain::GainEstimate;
pub use self::groups::Group;
pub use self::inputs::{Inputs, KnownBackground};
pub use self::overrides::{PerFile, SpectrumOverrides};
pub use self::setup::{Column, Setup};
pub use self::unmix::{CONFIDENCE, Options, Unmixing, unmix};
