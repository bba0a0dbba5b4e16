//! The generators, the baselines, `lbsda bench paper` and `lbsda bench host`.

mod baselines;
#[path = "../support/cli.rs"]
mod cli;
mod comparison;
mod generators;
mod speed;
