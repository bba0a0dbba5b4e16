//! Dispatches from a run-time [`Layout`] to core's domain and table types.

use lbsda_core::domain::{Density, SimplexOf};
use lbsda_core::operator::{Kets, Matrices, Paulis, Rows, Transformed};
use lbsda_core::traits::{Domain, Entry, Operator, Real, Table};
use nalgebra::Complex;

use super::{Layout, Prepared};
use crate::linalg::Dyn;
use crate::linalg::shape::Unrolled;
use crate::model::problem::DomainKind;

/// A computation that is generic over the domain and the table type.
pub(super) trait Job<T: Real> {
    type Output;

    fn run<D: Domain<Real = T>>(self, domain: D, table: &impl Table<D>) -> Self::Output;
}

impl<T: Real> Prepared<T> {
    /// Runs a job at the run-time dimension.
    pub(super) fn dispatch<J: Job<T>>(&self, job: J) -> J::Output {
        let shape = Dyn(self.dim);
        let (symmetric, hermitian) =
            (Density::<T, _>::new(shape), Density::<Complex<T>, _>::new(shape));
        match &self.layout {
            Layout::Rows(rows) => job.run(SimplexOf::new(shape), &Rows(rows)),
            // The constant guard keeps the unused f32 code from being compiled.
            Layout::Masks(masks) if const { T::BITS == 64 } => {
                job.run(SimplexOf::new(shape), &masks.table())
            }
            Layout::Masks(_) => unreachable!("masks are expanded to rows in f32"),
            Layout::RealKets(kets) => job.run(symmetric, &Kets(kets)),
            Layout::RealMatrices(matrices) => job.run(symmetric, &Matrices(matrices)),
            Layout::Kets(kets) => job.run(hermitian, &Kets(kets)),
            Layout::Matrices(matrices) => job.run(hermitian, &Matrices(matrices)),
            Layout::Paulis(paulis) => {
                let mut buffer = vec![T::ZERO; paulis.len()];
                let table = Transformed::new(Paulis(paulis), &mut buffer);
                if self.domain == DomainKind::Symmetric {
                    job.run(symmetric, &table)
                } else {
                    job.run(hermitian, &table)
                }
            }
        }
    }
}

impl Prepared<f64> {
    /// Like `dispatch`, but unrolls the loops for kets of one and two qubits, which makes their fits
    /// two to three times as fast.
    pub(super) fn dispatch_unrolled<J: Job<f64>>(&self, job: J) -> J::Output {
        match (&self.layout, self.dim) {
            (Layout::Kets(kets), 2) => job.run(Density::new(Unrolled::<2>), &Kets(kets)),
            (Layout::Kets(kets), 4) => job.run(Density::new(Unrolled::<4>), &Kets(kets)),
            _ => self.dispatch(job),
        }
    }
}

impl Prepared<f32> {
    /// The operators as a board takes them: rows, kets or dense matrices, with the real and
    /// imaginary parts of complex entries interleaved.
    pub fn flatten_operators(&self) -> Vec<f32> {
        match &self.layout {
            Layout::Rows(real) | Layout::RealKets(real) | Layout::RealMatrices(real) => {
                real.clone()
            }
            Layout::Kets(complex) | Layout::Matrices(complex) => {
                complex.iter().copied().flat_map(split_entry).collect()
            }
            Layout::Masks(_) | Layout::Paulis(_) => self.dispatch(DenseExpansion),
        }
    }
}

fn split_entry<E: Entry>(entry: E) -> impl Iterator<Item = E::Real> {
    [entry.re()].into_iter().chain(E::COMPLEX.then(|| entry.im()))
}

/// Writes out a table's operators as dense matrices.
struct DenseExpansion;

impl Job<f32> for DenseExpansion {
    type Output = Vec<f32>;

    fn run<D: Domain<Real = f32>>(self, domain: D, table: &impl Table<D>) -> Vec<f32> {
        let mut numbers = Vec::new();
        for operator in
            (0..table.outcomes(domain)).filter_map(|outcome| table.operator(domain, outcome))
        {
            let mut point = domain.zeros();
            operator.add_to(domain, 1.0, &mut point);
            numbers.extend(domain.entries(&point).flat_map(split_entry));
        }
        numbers
    }
}
