//! `unmix`, `kelly` and `permanent`.

mod calibration;
#[path = "../support/cli.rs"]
mod cli;
#[path = "../support/data.rs"]
mod data;
mod detector;
mod device;
mod files;
mod formats;
mod gain;
mod goodness;
mod kelly;
mod kinds;
mod misfit;
mod mixture;
mod permanent;
mod public_data;
#[path = "../support/random.rs"]
mod random;
mod response;
mod shapes;
mod statistics;
mod templates;
mod unfolding;
