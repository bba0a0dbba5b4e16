//! Operators of rank one.

use super::Operator;
use crate::linalg::folded;
use crate::linalg::slices::{check_finite, sum_of};
use crate::{Density, Domain, Entry, Error, Real, Shape};

/// The amplitudes v of the operator vv*. They are used as given, not normalised.
/// The [`operator`](crate::operator) module has an example.
#[derive(Clone, Copy, Debug)]
pub struct Ket<'a, E>(pub &'a [E]);

impl<T: Real, E: Entry<Real = T>, S: Shape> Operator<Density<E, S>> for Ket<'_, E> {
    #[inline(always)]
    fn check(&self, domain: Density<E, S>) -> Result<(), Error> {
        if self.0.len() != domain.dim() {
            return Err(Error::WrongSize);
        }
        check_finite([self.trace(domain)].into_iter())
    }

    #[inline(always)]
    fn trace(&self, _: Density<E, S>) -> T {
        sum_of(self.0, self.0, |amplitude, _| amplitude.abs_squared())
    }

    #[inline(always)]
    fn probability(&self, _: Density<E, S>, point: &[T]) -> T {
        folded::expectation(point, self.0)
    }

    #[inline(always)]
    fn add_to(&self, _: Density<E, S>, weight: T, sum: &mut [T]) {
        folded::add_outer(sum, weight, self.0);
    }

    #[inline(always)]
    fn moments(&self, domain: Density<E, S>, y: &[T]) -> Option<[T; 3]> {
        if self.0.len() != domain.dim() {
            return None;
        }
        let (probability, image) = folded::expectation_and_image(y, self.0);
        Some([probability, image, probability * probability])
    }

    #[inline(always)]
    fn ket(&self) -> Option<&[E]> {
        Some(self.0)
    }
}
