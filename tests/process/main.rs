//! Tests of `process`. Those that need Qiskit itself are the Python package's.

#[path = "../support/cli.rs"]
mod cli;
#[path = "../support/coverage.rs"]
mod coverage_support;
mod lab;
#[path = "../support/random.rs"]
mod random;
#[expect(dead_code, reason = "the process tests use only part of it")]
#[path = "../tomography/lab.rs"]
mod state_lab;

mod command;
mod coverage;
mod fit;
mod targets;
