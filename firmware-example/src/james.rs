//! An apparatus, for flash. Written by `lbsda export`.
#![allow(dead_code, clippy::approx_constant)]

use lbsda_core::nalgebra::{self, ArrayStorage, SMatrix};

pub const DIM: usize = 4;
pub const OUTCOMES: usize = 16;
pub type Domain = lbsda_core::Hermitian<f32, DIM>;
pub type Entry = nalgebra::Complex<f32>;
pub type Operator = SMatrix<Entry, DIM, 1>;

const fn matrix(columns: [[Entry; DIM]; 1]) -> Operator {
    nalgebra::Matrix::from_array_storage(ArrayStorage(columns))
}

const fn c(re: f32, im: f32) -> Entry {
    Entry::new(re, im)
}

/// The operator of each outcome, in the order of the file.
#[rustfmt::skip]
pub static OPERATORS: [Operator; 16] = [
    matrix([[c(1.0, 0.0), c(0.0, 0.0), c(0.0, 0.0), c(0.0, 0.0)]]),
    matrix([[c(0.0, 0.0), c(1.0, 0.0), c(0.0, 0.0), c(0.0, 0.0)]]),
    matrix([[c(0.0, 0.0), c(0.0, 0.0), c(0.0, 0.0), c(1.0, 0.0)]]),
    matrix([[c(0.0, 0.0), c(0.0, 0.0), c(1.0, 0.0), c(0.0, 0.0)]]),
    matrix([[c(0.70710677, 0.0), c(0.0, 0.0), c(0.0, 0.70710677), c(0.0, 0.0)]]),
    matrix([[c(0.0, 0.0), c(0.70710677, 0.0), c(0.0, 0.0), c(0.0, 0.70710677)]]),
    matrix([[c(0.0, 0.0), c(0.70710677, 0.0), c(0.0, 0.0), c(0.70710677, 0.0)]]),
    matrix([[c(0.70710677, 0.0), c(0.0, 0.0), c(0.70710677, 0.0), c(0.0, 0.0)]]),
    matrix([[c(0.5, 0.0), c(0.0, 0.5), c(0.5, 0.0), c(0.0, 0.5)]]),
    matrix([[c(0.5, 0.0), c(0.5, 0.0), c(0.5, 0.0), c(0.5, 0.0)]]),
    matrix([[c(0.5, 0.0), c(0.5, 0.0), c(0.0, 0.5), c(0.0, 0.5)]]),
    matrix([[c(0.70710677, 0.0), c(0.70710677, 0.0), c(0.0, 0.0), c(0.0, 0.0)]]),
    matrix([[c(0.0, 0.0), c(0.0, 0.0), c(0.70710677, 0.0), c(0.70710677, 0.0)]]),
    matrix([[c(0.0, 0.0), c(0.0, 0.0), c(0.70710677, 0.0), c(0.0, -0.70710677)]]),
    matrix([[c(0.70710677, 0.0), c(0.0, -0.70710677), c(0.0, 0.0), c(0.0, 0.0)]]),
    matrix([[c(0.5, 0.0), c(0.0, -0.5), c(0.0, 0.5), c(0.5, 0.0)]]),
];

#[rustfmt::skip]
pub type Measurement = lbsda_core::Measurement<Domain, &'static [Operator; OUTCOMES], [f32; 0], [f32; 0]>;
pub type Tracker = lbsda_core::Tracker<Domain, &'static [Operator; OUTCOMES]>;

/// The apparatus. Fit counts with it, or give it to `Tracker::new`.
#[rustfmt::skip]
pub fn measurement() -> Result<Measurement, lbsda_core::Error> {
    lbsda_core::Measurement::new(&OPERATORS)
}

/// The counts in the file.
#[rustfmt::skip]
pub static COUNTS: [u32; 16] = [
    34749, 324, 35805, 444, 16324, 17521, 13441, 16901, 17932, 32028, 15132, 17238, 13171,
    17170, 16722, 33586,
];

/// The integration time of each count, for `Exposure::each`.
#[rustfmt::skip]
pub static SECONDS: [f32; 16] = [
    1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0,
];

/// The name of each outcome.
#[rustfmt::skip]
pub static LABELS: [&str; 16] = [
    "HH", "HV", "VV", "VH", "RH", "RV", "DV", "DH", "DR", "DD", "RD", "HD", "VD", "VL", "HL", "RL",
];
