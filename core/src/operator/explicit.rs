//! Operators in the form in which a domain keeps its points.

use super::Operator;
use crate::linalg::slices::{add_scaled, check_finite, dot};
use crate::{Domain, Error};

/// An operator that is already a [point](Domain::read), and is known to be positive semidefinite.
/// The [`operator`](crate::operator) module has an example.
pub struct Explicit<D: Domain>(pub D::Point);

impl<D: Domain> Operator<D> for Explicit<D> {
    fn check(&self, _: D) -> Result<(), Error> {
        check_finite(self.0.iter().copied())
    }

    fn trace(&self, domain: D) -> D::Real {
        domain.trace(&self.0)
    }

    fn probability(&self, _: D, point: &[D::Real]) -> D::Real {
        dot(&self.0, point)
    }

    fn add_to(&self, _: D, weight: D::Real, sum: &mut [D::Real]) {
        add_scaled(sum, weight, &self.0);
    }
}
