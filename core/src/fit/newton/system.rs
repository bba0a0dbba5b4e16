//! The linear system of a Newton step in the iterate's frame: (K + μI)Δ = right side, where K is the
//! Hessian of the loss.

use crate::domain::{MAX_DENSE_UNKNOWNS, Vector};
use crate::linalg::cholesky::{self, packed_len};
use crate::linalg::slices::{
    add_at, add_scaled, at, dot, rows, set_at, split, subslice, subslice_mut, update, update2,
};
use crate::problem::{Linearization, NewtonView, PassOptions, Weighting};
use crate::{Domain, Error, Real, Shape};

/// In units of ε, the fraction of the Hessian's diagonal that the `Outcomes` form adds to the barrier.
/// Less lets cancellation spoil the step, and more shortens it.
const DAMPING: f64 = 300.0;
/// The most rows that are buffered for the Gram matrix, unless a library takes more. They fit in a cache.
const MAX_BUFFERED_ROWS: usize = 32;

/// Which of two equivalent systems is factored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// One equation per unknown.
    Full,
    /// One per observed outcome (Woodbury's identity), when those are far fewer.
    Outcomes(usize),
}

impl Form {
    #[inline(always)]
    pub fn choose<D: Domain>(domain: D, count_observed: impl FnOnce() -> usize) -> Self {
        let unknowns = domain.unknowns();
        match (unknowns > MAX_DENSE_UNKNOWNS).then(count_observed) {
            Some(observed) if observed <= unknowns / 2 => Self::Outcomes(observed),
            _ => Self::Full,
        }
    }

    pub fn scratch_len<D: Domain>(self, domain: D) -> usize {
        match self {
            Self::Full => domain.scratch_len(),
            Self::Outcomes(m) => {
                (m + 1).saturating_mul(domain.unknowns() + 1).saturating_add(packed_len(m))
            }
        }
    }
}

/// How closely the effect of rounding is bounded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BoundMode {
    /// With the absolute values of the factor's entries, at the cost of a solve.
    Loose,
    /// With those of its inverse, at the cost of a factorisation.
    Tight,
    /// The same, and the step itself is bounded too.
    Entrywise,
}

/// The effect of an error e in the right side, on the system M = LLᵀ.
pub struct SolutionError<T> {
    /// A bound on ‖L⁻¹e‖.
    pub energy: T,
    /// A bound on ‖M⁻¹e‖, which may be infinite.
    pub step: T,
    /// The relative error of LLᵀ as a quadratic form.
    pub factor: T,
}

pub struct System<'a, D: Domain> {
    pub domain: D,
    pub form: Form,
    pub scratch: &'a mut [D::Real],
}

impl<T: Real, D: Domain<Real = T>> System<'_, D> {
    /// The number of equations in the `Outcomes` form. This compiles to `None` for small domains.
    #[inline(always)]
    fn outcome_count(&self) -> Option<usize> {
        match self.form {
            Form::Outcomes(count) if self.domain.unknowns() > MAX_DENSE_UNKNOWNS => Some(count),
            _ => None,
        }
    }

    /// A pass that leaves the factored system as it is.
    #[inline(always)]
    pub fn compute_gradient(
        &self,
        problem: &NewtonView<D>,
        frame: &D::Frame,
        perturbation: Option<&D::Point>,
    ) -> Result<Linearization<D>, Error> {
        let options =
            PassOptions { weighting: Weighting::Hessian, rows: &mut [], gram: None, perturbation };
        problem.passes.linearize(frame, options)
    }

    /// Builds and factors the system. Also returns K along each diagonal entry of the source.
    #[inline(never)]
    pub fn factor(
        &mut self,
        problem: &NewtonView<D>,
        frame: &D::Frame,
        weighting: Weighting<T>,
        barrier: T,
    ) -> Result<(Linearization<D>, Vector<D>), Error> {
        let (domain, n) = (self.domain, self.domain.unknowns());
        // The barrier's matrix is diagonal. `pack` doubles it for unknowns that stand for two entries.
        let (mut barriers, mut curvatures) = (domain.zeros(), domain.zeros());
        barriers.fill(barrier);
        domain.pack(&mut barriers);
        let outcome_count = self.outcome_count();
        let (triangle, rest) = split(self.scratch, packed_len(outcome_count.unwrap_or(n)));
        triangle.fill(T::ZERO);
        let max_rows =
            domain.shape().library::<T>(n).map_or(MAX_BUFFERED_ROWS, |library| library.rows);
        let (rows, rest) =
            split(rest, outcome_count.unwrap_or((rest.len() / n.max(1)).min(max_rows)) * n);
        if outcome_count.is_some() {
            rows.fill(T::ZERO);
        }
        let gram = outcome_count.is_none().then_some(&mut *triangle);
        let sums = problem
            .passes
            .linearize(frame, PassOptions { weighting, rows, gram, perturbation: None })?;
        if outcome_count.is_some() {
            factor_outcomes(
                domain,
                [triangle, rows, subslice_mut(rest, 0, n)],
                &barriers,
                &mut curvatures,
            );
        } else {
            for index in 0..n {
                let diagonal_index = packed_len(index) + index;
                set_at(&mut curvatures, index, at(triangle, diagonal_index));
                add_at(triangle, diagonal_index, at(&barriers, index));
            }
            factor_full(domain, triangle);
        }
        domain.unpack(&mut curvatures);
        Ok((sums, domain.diagonal(&curvatures)))
    }

    /// The step Δ for a right side that is given as an operator.
    #[inline(never)]
    pub fn solve(&mut self, right_side: &D::Point) -> D::Point {
        let (domain, mut step) = (self.domain, right_side.clone());
        domain.shape().kernel(
            #[inline(always)]
            || {
                let n = domain.unknowns();
                domain.pack(&mut step);
                let values = subslice_mut(&mut step, 0, n);
                if let Some(m) = self.outcome_count() {
                    let (triangle, rest) = split(self.scratch, packed_len(m));
                    let (jacobian, rest) = split(rest, m * n);
                    let (barriers, rest) = split(rest, n);
                    let (multipliers, mut scaled) = (subslice_mut(rest, 0, m), domain.zeros());
                    update2(&mut scaled, values, barriers, |_, value, barrier| value / barrier);
                    for (index, row) in rows(jacobian, n).enumerate() {
                        set_at(multipliers, index, dot(row, &scaled));
                    }
                    cholesky::solve(triangle, multipliers);
                    for (row, &multiplier) in rows(jacobian, n).zip(&*multipliers) {
                        add_scaled(values, -multiplier, row);
                    }
                    update(values, barriers, |value, barrier| value / barrier);
                } else {
                    cholesky::solve(subslice(self.scratch, 0, packed_len(n)), values);
                }
                domain.unpack(&mut step);
            },
        );
        step
    }

    /// For the full form, and any error in the right side that is within `error`, entry by entry.
    #[inline(never)]
    pub fn bound_error(
        &self,
        error: &D::Point,
        outcome_count: usize,
        mode: BoundMode,
    ) -> SolutionError<T> {
        let (domain, n) = (self.domain, self.domain.unknowns());
        let (factor, mut error) = (subslice(self.scratch, 0, packed_len(n)), error.clone());
        domain.pack(&mut error);
        // The condition number is Σ Mⱼⱼ(M⁻¹)ⱼⱼ.
        let (mut bounds, mut column, mut condition) = (domain.zeros(), domain.zeros(), T::ZERO);
        let (bounds, column) = (subslice_mut(&mut bounds, 0, n), subslice_mut(&mut column, 0, n));
        let mut squared_step = if mode == BoundMode::Entrywise { T::ZERO } else { T::INFINITY };
        if mode == BoundMode::Loose {
            for j in 0..n {
                let (mut bound, mut spread) = (at(&error, j), T::ZERO);
                let Some((&reciprocal, left)) = cholesky::row(factor, j).split_last() else {
                    break;
                };
                let mut diagonal = T::ONE / (reciprocal * reciprocal);
                for (k, entry) in left.iter().enumerate().take(n) {
                    bound += entry.abs() * at(bounds, k);
                    spread += entry.abs() * at(column, k);
                    diagonal += *entry * *entry;
                }
                spread = (spread + diagonal.sqrt()) * reciprocal;
                set_at(bounds, j, bound * reciprocal);
                set_at(column, j, spread);
                condition += spread * spread;
            }
        } else {
            // The first round forms |L⁻¹|e, and the second multiplies that by |L⁻¹|ᵀ.
            for is_first_round in [true, false] {
                for j in 0..if is_first_round || mode == BoundMode::Entrywise { n } else { 0 } {
                    column.fill(T::ZERO);
                    set_at(column, j, T::ONE);
                    cholesky::solve_lower(factor, column, j);
                    let (diagonal, mut step) = (cholesky::diagonal(factor, j), T::ZERO);
                    for k in j..n {
                        let entry = at(column, k).abs();
                        if is_first_round {
                            add_at(bounds, k, entry * at(&error, j));
                            condition += diagonal * entry * entry;
                        } else {
                            step += entry * at(bounds, k);
                        }
                    }
                    squared_step += step * step;
                }
            }
        }
        // This only scales an allowance, so the roundings in M are taken to be independent.
        let relative_error =
            T::EPSILON * (T::of(4.0) + T::HALF * T::of_usize(outcome_count).sqrt());
        let squared_energy = bounds.iter().fold(T::ZERO, |sum, &bound| sum + bound * bound);
        // An unknown of a real matrix can stand for two entries.
        let step = (T::of(2.0) * squared_step).sqrt();
        SolutionError { energy: squared_energy.sqrt(), step, factor: condition * relative_error }
    }
}

/// Cholesky's factorisation of a packed triangle with one row per unknown.
#[inline(never)]
pub fn factor_full<D: Domain>(domain: D, triangle: &mut [D::Real]) {
    let n = domain.unknowns();
    domain.shape().kernel(
        #[inline(always)]
        || factor_triangle(domain, subslice_mut(triangle, 0, packed_len(n)), n),
    );
}

#[inline(always)]
fn factor_triangle<D: Domain>(domain: D, triangle: &mut [D::Real], order: usize) {
    if !domain.shape().library(order).is_some_and(|library| (library.factor)(triangle, order)) {
        cholesky::factor(triangle, order);
    }
}

/// Factors I + J B⁻¹ Jᵀ, where K = JᵀJ and B is the damped barrier. Writes K's diagonal to `curvatures`.
fn factor_outcomes<T: Real, D: Domain<Real = T>>(
    domain: D,
    [triangle, jacobian, damped]: [&mut [T]; 3],
    barriers: &[T],
    curvatures: &mut [T],
) {
    let (n, mut scaled) = (domain.unknowns(), domain.zeros());
    domain.shape().kernel(
        #[inline(always)]
        || {
            for row in rows(jacobian, n) {
                update(curvatures, row, |sum, entry| sum + entry * entry);
            }
            update2(damped, barriers, curvatures, |_, barrier, curvature| {
                barrier + T::of(DAMPING) * T::EPSILON * curvature
            });
            for (index, row) in rows(jacobian, n).enumerate() {
                update2(&mut scaled, row, damped, |_, entry, barrier| entry / barrier);
                let output = cholesky::row_mut(triangle, index);
                for (output, other) in output.iter_mut().zip(rows(jacobian, n)) {
                    *output = dot(&scaled, other);
                }
                add_at(output, index, T::ONE);
            }
            factor_triangle(domain, triangle, jacobian.len() / n.max(1));
        },
    );
}
