//! The file formats of the Kwiat laboratory's Quantum-Tomography.

pub mod assignments;
pub mod conf;
pub mod json;
pub mod matrix;
