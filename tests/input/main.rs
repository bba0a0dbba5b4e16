//! Tests of the table reader, the tomography and homodyne readers, and output file protection.

#[path = "../support/cli.rs"]
mod cli;
#[allow(dead_code, reason = "the tomography tests use the rest")]
#[path = "../tomography/lab.rs"]
mod lab;
#[path = "../support/random.rs"]
mod random;

mod fixtures;
mod fuzz;
mod homodyne;
mod invalid_input;
mod json;
mod labelled;
mod layouts;
mod messages;
mod numbers;
mod overwriting;
mod pauli;
mod settings;
mod units;
mod workbooks;
