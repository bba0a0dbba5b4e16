//! Operators of any rank.

use super::Operator;
use crate::domain::Geometry;
use crate::linalg::folded::fold_transposed;
use crate::linalg::slices::{largest, rows_mut, scale, sum_of, update};
use crate::{Density, Domain, Entry, Error, Real, Shape};

/// How far from Hermitian and positive a matrix may be, relative to its size: enough for entries
/// that were rounded to five digits.
const TOLERANCE: f64 = 1e-4;

/// A positive semidefinite matrix, column by column as in nalgebra.
/// The [`operator`](crate::operator) module has an example.
#[derive(Clone, Copy, Debug)]
pub struct Dense<'a, E>(pub &'a [E]);

impl<T: Real, E: Entry<Real = T>, S: Shape> Operator<Density<E, S>> for Dense<'_, E> {
    fn check(&self, domain: Density<E, S>) -> Result<(), Error> {
        let mut point = domain.read(self.0)?;
        let size = largest(self.0.iter().map(|entry| entry.re().abs().at_least(entry.im().abs())));
        let distance = |(given, hermitian): (&E, E)| {
            (given.re() - hermitian.re()).abs() + (given.im() - hermitian.im()).abs()
        };
        if largest(self.0.iter().zip(domain.entries(&point)).map(distance))
            > T::of(TOLERANCE) * size
        {
            return Err(Error::NotHermitian);
        }
        scale(&mut point, -T::ONE / size.at_least(T::MIN_POSITIVE));
        let slack = T::of(TOLERANCE) * (-domain.trace(&point)).at_least(T::ONE);
        if domain.is_below(&point, slack) { Ok(()) } else { Err(Error::Negative) }
    }

    #[inline(always)]
    fn trace(&self, domain: Density<E, S>) -> T {
        let diagonal = (0..domain.dim()).filter_map(|j| self.0.get(j * (domain.dim() + 1)));
        diagonal.fold(T::EMPTY_SUM, |sum, entry| sum + entry.re())
    }

    #[inline(always)]
    fn probability(&self, _: Density<E, S>, point: &[T]) -> T {
        sum_of(self.0, point, |entry, value| fold_transposed(entry) * value)
    }

    #[inline(always)]
    fn add_to(&self, domain: Density<E, S>, weight: T, sum: &mut [T]) {
        if E::COMPLEX {
            return update(sum, self.0, |old, entry| old + weight * fold_transposed(entry));
        }
        // A real sum must stay symmetric, also when the operator is so only within the tolerance.
        let d = domain.dim();
        let entry = |j: usize, k: usize| self.0.get(j * d + k).map_or(T::ZERO, |entry| entry.re());
        for (j, row) in rows_mut(sum, d).enumerate() {
            for (k, out) in row.iter_mut().enumerate() {
                *out += weight * ((entry(j, k) + entry(k, j)) * T::HALF);
            }
        }
    }
}
