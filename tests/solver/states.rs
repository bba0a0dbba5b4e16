//! Kets and states, random and fixed.

use lbsda_core::traits::{Domain, Entry, Real};
use nalgebra::{Complex, DMatrix, DVector};

use crate::random::Random;

pub type C = Complex<f64>;

impl Random {
    /// A uniformly random unit vector.
    pub fn ket(&mut self, d: usize, complex: bool) -> DVector<C> {
        DVector::from_fn(d, |_, _| C::new(self.normal(), if complex { self.normal() } else { 0.0 }))
            .normalize()
    }

    /// A density matrix of this rank, mixed with white noise.
    pub fn state(&mut self, d: usize, rank: usize, noise: f64, complex: bool) -> DMatrix<C> {
        let sum: DMatrix<C> = (0..rank).map(|_| projector(&self.ket(d, complex))).sum();
        sum * C::from((1.0 - noise) / rank as f64)
            + DMatrix::identity(d, d) * C::from(noise / d as f64)
    }
}

pub fn projector(ket: &DVector<C>) -> DMatrix<C> {
    ket * ket.adjoint()
}

pub fn probability(ket: &DVector<C>, state: &DMatrix<C>) -> f64 {
    ket.dotc(&(state * ket)).re.max(0.0)
}

/// The products of H, V, D, A, R and L.
pub fn product_kets(qubits: usize) -> Vec<DVector<C>> {
    let (one, i) = (C::ONE, C::I);
    let single = [[one, C::ZERO], [C::ZERO, one], [one, one], [one, -one], [one, i], [one, -i]]
        .map(|amplitudes| DVector::from_row_slice(&amplitudes).normalize());
    let extend = |kets: Vec<DVector<C>>, _| {
        kets.iter().flat_map(|ket| single.iter().map(|last| ket.kronecker(last))).collect()
    };
    (0..qubits).fold(vec![DVector::from_element(1, one)], extend)
}

/// Complex numbers as entries of another type.
pub fn cast<'a, E: Entry>(values: impl IntoIterator<Item = &'a C>) -> Vec<E> {
    values
        .into_iter()
        .map(|value| E::from_parts(E::Real::of(value.re), E::Real::of(value.im)))
        .collect()
}

/// A point as a complex matrix. A vector becomes the diagonal.
pub fn matrix_of<D: Domain>(domain: D, point: &[D::Real]) -> DMatrix<C> {
    let (d, entries) = (
        domain.dim(),
        domain.entries(point).map(|entry| C::new(entry.re().to_f64(), entry.im().to_f64())),
    );
    if D::DIAGONAL {
        DMatrix::from_diagonal(&DVector::from_iterator(d, entries))
    } else {
        DMatrix::from_iterator(d, d, entries)
    }
}
