//! Operators on the simplex.

use super::Operator;
use crate::linalg::slices::{add_scaled, check_finite, dot, sum, sums, update};
use crate::{Domain, Error, Real, Shape, SimplexOf};

/// The non-negative numbers a of an outcome on the simplex, whose probability is ⟨a, x⟩.
/// The [`operator`](crate::operator) module has an example.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a, T>(pub &'a [T]);

impl<T: Real> Row<'_, T> {
    /// Whether a sign bit is set. Integers test this faster than floats, but count −0 too.
    #[inline(always)]
    pub(super) fn has_sign(&self) -> bool {
        self.0.iter().fold(0, |bits, entry| bits | entry.to_raw()) >> (T::BITS - 1) != 0
    }
}

impl<T: Real, S: Shape> Operator<SimplexOf<T, S>> for Row<'_, T> {
    #[inline(always)]
    fn check(&self, domain: SimplexOf<T, S>) -> Result<(), Error> {
        if self.0.len() != domain.dim() {
            return Err(Error::WrongSize);
        }
        check_finite([sum(self.0)].into_iter())?;
        if self.has_sign() && self.0.iter().any(|&entry| entry < T::ZERO) {
            return Err(Error::Negative);
        }
        Ok(())
    }

    #[inline(always)]
    fn trace(&self, _: SimplexOf<T, S>) -> T {
        sum(self.0)
    }

    #[inline(always)]
    fn probability(&self, _: SimplexOf<T, S>, point: &[T]) -> T {
        dot(self.0, point)
    }

    #[inline(always)]
    fn add_to(&self, _: SimplexOf<T, S>, weight: T, sum: &mut [T]) {
        add_scaled(sum, weight, self.0);
    }

    #[inline(always)]
    fn write_scaled(&self, _: SimplexOf<T, S>, weight: T, out: &mut [T]) {
        update(out, self.0, |_, entry| weight * entry);
    }

    #[inline(always)]
    fn moments(&self, domain: SimplexOf<T, S>, y: &[T]) -> Option<[T; 3]> {
        (self.0.len() == domain.dim() && !self.has_sign()).then(
            #[inline(always)]
            || sums::<T, T, T, 3, 4>(self.0, y, |a, y| [a * y, (a * y) * y, (a * y) * (a * y)]),
        )
    }
}
