//! The estimators of `lbsda-core`, and `lbsda solve`.

#[path = "../support/cli.rs"]
mod cli;
#[path = "../support/data.rs"]
mod data;
#[path = "../support/exact.rs"]
mod exact;
#[path = "../support/random.rs"]
mod random;

mod apparatus;
mod certified;
mod command;
mod conditioning;
mod eigen;
mod fit;
mod generated;
mod hard_cases;
mod large;
mod layouts;
mod measurement;
mod operators;
mod oracle;
mod progress;
mod public_data;
mod published;
mod saved;
mod states;
mod stream;
mod traces;
mod tracker;
