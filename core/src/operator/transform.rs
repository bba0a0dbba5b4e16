//! Measurements whose structure lets all outcomes be computed at once.

use core::cell::RefCell;

use super::table::WholeCost;
use super::{Explicit, Operator, Table, Weights};
use crate::{Count, Domain, Error, Real};

/// A measurement as a linear map from points to probabilities, and back. [`Transformed`] has an example.
pub trait Transform<D: Domain> {
    /// The number of outcomes.
    fn outcomes(&self) -> usize;
    /// Checks that the operators fit the domain.
    fn check(&self, domain: D) -> Result<(), Error>;
    /// tr Aᵢ, or a bound above it.
    fn trace(&self, domain: D, outcome: usize) -> D::Real;
    /// Sets each probability to tr(Aᵢ × point).
    fn forward(&self, domain: D, point: &D::Point, probabilities: &mut [D::Real]);
    /// Adds Σ weightᵢ Aᵢ to `sum`.
    fn adjoint(&self, domain: D, weights: &[D::Real], sum: &mut D::Point);
    /// The most roundings that a weight meets on its way into the sum. The certificate allows for them.
    fn rounding_depth(&self, domain: D) -> usize;
    /// Roughly the multiply-adds of [`forward`](Self::forward) and [`adjoint`](Self::adjoint) together.
    fn cost(&self, domain: D) -> usize;

    /// Roughly the multiply-adds that a Newton step spends on each [`operator`](Self::operator).
    fn operator_cost(&self, domain: D) -> usize {
        self.cost(domain).saturating_add(if D::DIAGONAL {
            0
        } else {
            domain.dim().saturating_pow(3).saturating_mul(8)
        })
    }

    /// The operator of one outcome, which Newton's method and the streaming estimators ask for.
    /// By default this takes a whole [`adjoint`](Self::adjoint), with `weights` as its buffer.
    fn operator(
        &self,
        domain: D,
        outcome: usize,
        weights: &RefCell<&mut [D::Real]>,
    ) -> Option<impl Operator<D>> {
        let (mut weights, mut point) = (weights.try_borrow_mut().ok()?, domain.zeros());
        weights.fill(D::Real::ZERO);
        *weights.get_mut(outcome)? = D::Real::ONE;
        self.adjoint(domain, &weights, &mut point);
        Some(Explicit::<D>(point))
    }
}

/// A [`Transform`] as a [`Table`].
///
/// ```
/// use lbsda_core::operator::{Pauli, Paulis, Transformed};
/// use lbsda_core::{Fit, Hermitian, Problem, Status};
///
/// let outcomes = ["+X", "-X", "+Y", "-Y", "+Z", "-Z"].map(|text| Pauli::parse(text).unwrap());
/// let mut buffer = [0.0; 6];
/// let table = Transformed::new(Paulis(&outcomes), &mut buffer);
/// let problem = Problem::<Hermitian<f64, 2>, _, _>::new(&table, &[50_u32, 50, 50, 50, 90, 10])?;
/// let mut scratch = [0.0; Hermitian::<f64, 2>::SCRATCH];
/// assert_eq!(Fit::new(&problem, &mut scratch)?.run(), Status::Certified);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
pub struct Transformed<'a, X, T> {
    transform: X,
    buffer: RefCell<&'a mut [T]>,
}

impl<'a, X, T> Transformed<'a, X, T> {
    /// `buffer` holds one number per outcome.
    pub fn new(transform: X, buffer: &'a mut [T]) -> Self {
        Self { transform, buffer: RefCell::new(buffer) }
    }
}

impl<D: Domain, X: Transform<D>> Table<D> for Transformed<'_, X, D::Real> {
    fn outcomes(&self, _: D) -> usize {
        self.transform.outcomes()
    }

    #[inline(always)]
    fn operator(&self, domain: D, outcome: usize) -> Option<impl Operator<D>> {
        self.transform.operator(domain, outcome, &self.buffer)
    }

    fn check(&self, domain: D) -> Result<(), Error> {
        if !self.buffer.try_borrow().is_ok_and(|buffer| buffer.len() == self.transform.outcomes()) {
            return Err(Error::WrongSize);
        }
        self.transform.check(domain)
    }

    fn whole_table_cost(&self, domain: D) -> Option<WholeCost> {
        Some(WholeCost {
            rounding_depth: self.transform.rounding_depth(domain),
            pass: self.transform.cost(domain),
            operator: self.transform.operator_cost(domain),
        })
    }

    #[inline(always)]
    fn accumulate<C: Count>(
        &self,
        domain: D,
        point: &D::Point,
        (first, counts): (usize, &[C]),
        weights: &mut impl Weights<D::Real>,
        sum: &mut D::Point,
    ) -> bool {
        let Ok(mut buffer) = self.buffer.try_borrow_mut() else { return true };
        self.transform.forward(domain, point, &mut buffer);
        for (outcome, slot) in buffer.iter_mut().enumerate() {
            let trace = || (!D::DIAGONAL).then(|| self.transform.trace(domain, outcome));
            *slot = match counts.get(outcome.wrapping_sub(first)) {
                Some(count) if !count.is_none() => {
                    weights.weigh(outcome, count.to_real(), *slot, trace())
                }
                Some(_) if weights.includes_unobserved() => {
                    weights.weigh_unobserved(outcome, trace())
                }
                _ => D::Real::ZERO,
            };
        }
        self.transform.adjoint(domain, &buffer, sum);
        true
    }
}
