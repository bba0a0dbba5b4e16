//! A homodyne detector and its events.

use lbsda_core::quantum::{Loss, quadrature_amplitudes};
use nalgebra::Complex;

#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// In radians.
    pub phase: f64,
    /// In units in which the vacuum has variance 1/2.
    pub quadrature: f64,
}

impl Event {
    /// The eigenstate of the quadrature, in the first `dim` Fock states.
    pub fn ket(&self, dim: usize) -> Vec<Complex<f64>> {
        quadrature_amplitudes(self.phase, self.quadrature, dim).collect()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct HomodyneDetector {
    /// The maximum photon number plus one.
    pub dim: usize,
    pub loss: Loss<f64>,
}
