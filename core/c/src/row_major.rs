//! Row-major matrices. Core's are column-major, so it would read their conjugates.

use lbsda_core::Error;
use lbsda_core::domain::Density;
use lbsda_core::linalg::slices::sum_of;
use lbsda_core::nalgebra::Complex;
use lbsda_core::operator::{Dense, Matrices};
use lbsda_core::traits::{Domain, Operator, Shape, Table};

/// A table of matrices, or one of them. It gives the same bits as core's [`Matrices`].
#[derive(Clone, Copy)]
pub struct RowMajor<'a>(pub &'a [Complex<f32>]);

type States<S> = Density<Complex<f32>, S>;

impl<S: Shape> Table<States<S>> for RowMajor<'_> {
    #[inline(always)]
    fn outcomes(&self, domain: States<S>) -> usize {
        Matrices(self.0).outcomes(domain)
    }

    #[inline(always)]
    fn operator(&self, domain: States<S>, outcome: usize) -> Option<impl Operator<States<S>>> {
        let operator_len = domain.dim() * domain.dim();
        self.0.get(outcome.checked_mul(operator_len)?..)?.get(..operator_len).map(RowMajor)
    }
}

// A point holds Re + Im of each entry, row by row. The conjugate has the same check and trace.
impl<S: Shape> Operator<States<S>> for RowMajor<'_> {
    fn check(&self, domain: States<S>) -> Result<(), Error> {
        Dense(self.0).check(domain)
    }

    #[inline(always)]
    fn trace(&self, domain: States<S>) -> f32 {
        Dense(self.0).trace(domain)
    }

    #[inline(always)]
    fn probability(&self, _: States<S>, point: &[f32]) -> f32 {
        sum_of(self.0, point, |entry, value| (entry.re + entry.im) * value)
    }

    #[inline(always)]
    fn add_to(&self, _: States<S>, weight: f32, sum: &mut [f32]) {
        for (sum, entry) in sum.iter_mut().zip(self.0) {
            *sum += weight * (entry.re + entry.im);
        }
    }
}
