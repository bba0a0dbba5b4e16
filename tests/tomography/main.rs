//! Tests of `tomo`, `homodyne` and `simulate`, and of the quantum models under them.

#[path = "../support/cli.rs"]
mod cli;
#[path = "../support/coverage.rs"]
mod coverage_support;
#[path = "../support/data.rs"]
mod data;
#[path = "../support/exact.rs"]
mod exact;
mod lab;
#[path = "../support/random.rs"]
mod random;

mod bad_input;
mod conditioning;
mod coverage;
mod device;
mod errors;
mod formats;
mod hard_cases;
mod homodyne;
mod kwiat;
mod many_qubits;
mod mutations;
mod output;
mod physics;
mod products;
mod public_data;
mod quantities;
mod verdicts;
