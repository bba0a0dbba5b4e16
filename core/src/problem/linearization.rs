//! The pass of Newton's method: the gradient and the Hessian in the frame where the source is I.
//!
//! The source X = F*F is in counts and the loss in nats. Outcome i has count nᵢ, exposure eᵢ and
//! mean μᵢ = eᵢ tr(AᵢX) + backgroundᵢ. In the frame its operator is Bᵢ = FAᵢF*.

use core::hint::cold_path;

use super::balance::sum_operators;
use super::{Detectors, Problem};
use crate::domain::Vector;
use crate::linalg::slices::{add_at, at, check_finite, subslice};
use crate::linalg::{cholesky, folded};
use crate::{Count, Domain, Entry, Error, Operator, Real, Shape, Table};

/// Outcomes per partial sum of the gradient, which limits its rounding error in long tables.
pub const PARTIAL_SUM_LEN: usize = 64;

/// The variance vᵢ in the residual rᵢ = eᵢ(nᵢ − μᵢ)/vᵢ, and the weight of Bᵢ ⊗ Bᵢ in the matrix.
#[derive(Clone, Copy, PartialEq)]
pub enum Weighting<T> {
    /// v = μ and weight e²n/μ²: the gradient and the Hessian of the likelihood.
    Hessian,
    /// v = μ and weight e²/μ, or 0 without counts. This converges from farther away.
    Fisher,
    /// v = n + 1 and weight e²/v: linear least squares.
    ObservedVariance,
    /// v = μ plus this number, and weight e²/v: the regression for error bars.
    FittedVariance(T),
}

/// What a pass computes besides the residual sum.
pub struct PassOptions<'a, D: Domain> {
    pub weighting: Weighting<D::Real>,
    /// Receives the rows whose Gram matrix is the weighted matrix. If it is empty, none is computed.
    pub rows: &'a mut [D::Real],
    /// A packed triangle. If it is given, `rows` is a buffer whose Gram matrix is added to it.
    pub gram: Option<&'a mut [D::Real]>,
    /// A change of the source, not in the frame, whose effect on the loss is to be bounded.
    pub perturbation: Option<&'a D::Point>,
}

/// The sums of a pass.
pub struct Linearization<D: Domain> {
    /// Σ rᵢBᵢ. With the likelihood's weightings this is R − H in the frame.
    pub negative_gradient: D::Point,
    /// Σ (nᵢ − μᵢ)²/vᵢ.
    pub chi_squared: D::Real,
    /// The number of outcomes with an exposure. Only the least-squares weightings count them.
    pub measured_count: usize,
    /// The sums below come only with the likelihood's weightings. This is the diagonal of Σ |rᵢ|Bᵢ.
    pub absolute_in_frame: Vector<D>,
    /// The diagonal of Σ |rᵢ|Aᵢ, for matrices.
    pub absolute_diagonal: Vector<D>,
    /// tr R, where R = Σ eᵢ(nᵢ/μᵢ)Aᵢ, for matrices.
    pub ratio_trace: D::Real,
    /// tr(H − R), for matrices.
    pub gradient_trace: D::Real,
    /// Σ nᵢ(eᵢ tr Aᵢ tr X/μᵢ)², for matrices: the curvature along (tr X) I.
    pub sensitivity: D::Real,
    /// A c for which the Hessian is at least c times the weighted matrix.
    pub curvature_ratio: D::Real,
    /// The largest mean of an outcome with less than one count.
    pub max_unobserved_mean: D::Real,
    /// A bound on the increase of the loss under the perturbation.
    pub perturbation_loss: D::Real,
}

/// The passes of Newton's method.
pub trait Linearize<D: Domain> {
    /// The diagonal of H.
    fn compute_sum_diagonal(&self) -> Vector<D>;
    /// Fails if an outcome with counts has no positive mean, or if a sum overflows.
    fn linearize(
        &self,
        frame: &D::Frame,
        options: PassOptions<D>,
    ) -> Result<Linearization<D>, Error>;
}

impl<T, D, A, C, B> Linearize<D> for Problem<'_, D, A, C, B>
where
    T: Real,
    D: Domain<Real = T>,
    A: Table<D> + ?Sized,
    C: Count,
    B: Detectors<D>,
{
    fn compute_sum_diagonal(&self) -> Vector<D> {
        let domain = self.domain;
        if !B::IS_CALIBRATED {
            return domain.map_indices(|_| T::ONE);
        }
        domain.diagonal(&sum_operators(domain, self.table, |outcome| self.exposure(outcome)))
    }

    #[inline(never)]
    fn linearize(
        &self,
        frame: &D::Frame,
        options: PassOptions<D>,
    ) -> Result<Linearization<D>, Error> {
        let domain = self.domain;
        let is_likelihood = matches!(options.weighting, Weighting::Hessian | Weighting::Fisher);
        let is_gradient_only =
            is_likelihood && options.rows.is_empty() && options.perturbation.is_none();
        // Constant flags give each kind of pass its own loop, which pays where registers are few.
        let specializes =
            cfg!(all(target_os = "none", not(optimize_size))) && size_of::<D::Shape>() == 0;
        let mut sums = domain.shape().kernel(
            #[inline(always)]
            || match (is_gradient_only, is_likelihood) {
                (true, _) if specializes => self.sum_outcomes(frame, options, true, true),
                (_, false) if specializes => self.sum_outcomes(frame, options, false, false),
                _ => self.sum_outcomes(frame, options, false, is_likelihood || specializes),
            },
        )?;
        if !self.lists_all_outcomes() {
            sums.subtract_identity(domain, frame);
        }
        check_finite(sums.negative_gradient.iter().copied()).or(Err(Error::ZeroProbability))?;
        Ok(sums)
    }
}

impl<T, D, A, C, B> Problem<'_, D, A, C, B>
where
    T: Real,
    D: Domain<Real = T>,
    A: Table<D> + ?Sized,
    C: Count,
    B: Detectors<D>,
{
    #[inline(always)]
    fn lists_all_outcomes(&self) -> bool {
        B::IS_CALIBRATED || self.is_exhaustive
    }

    #[inline(always)]
    fn sum_outcomes(
        &self,
        frame: &D::Frame,
        PassOptions { weighting, rows, mut gram, perturbation }: PassOptions<D>,
        is_gradient_only: bool,
        is_likelihood: bool,
    ) -> Result<Linearization<D>, Error> {
        let (domain, unknowns) = (self.domain, self.domain.unknowns());
        let (mut sums, mut partial_sum) = (Linearization::new(domain), domain.zeros());
        let (mut transformed, mut filled_len) = (Transformed::new(domain, frame), 0);
        let (is_fisher, variance_floor) = match weighting {
            Weighting::FittedVariance(floor) => (false, Some(floor)),
            _ => (weighting == Weighting::Fisher && !is_gradient_only, None),
        };
        let needs_rows = !is_gradient_only && !rows.is_empty();
        if !self.detectors.covers(self.counts.len()) {
            return Err(Error::WrongSize);
        }
        let mut operators = self.table.operators(domain, 0..self.counts.len());
        for (outcome, count) in self.counts.iter().enumerate() {
            let Some(operator) = operators.next() else { break };
            if outcome % PARTIAL_SUM_LEN == PARTIAL_SUM_LEN - 1 {
                cold_path();
                flush_partial_sum(&mut sums.negative_gradient, &mut partial_sum);
            }
            let is_observed = !count.is_none();
            if !is_observed && !self.lists_all_outcomes() {
                continue;
            }
            let (count, exposure) = (count.to_real::<T>(), self.exposure(outcome));
            let mean = exposure * transformed.load(&operator) + self.background(outcome);
            let deviation = count - mean;

            // The residual and the squared weight, each without the exposure.
            let (mut residual, mut squared_weight);
            if is_likelihood {
                let mut inverse_mean = T::ZERO;
                residual = -T::ONE;
                if is_observed {
                    inverse_mean = T::ONE / mean;
                    residual = deviation * inverse_mean;
                }
                // The bit patterns of non-negative numbers have their order, and compare faster.
                if count.to_raw() < T::ONE.to_raw() {
                    cold_path();
                    sums.max_unobserved_mean = mean.at_least(sums.max_unobserved_mean);
                }
                let ratio = count * inverse_mean;
                sums.chi_squared += deviation * residual;
                squared_weight = ratio * inverse_mean;
                if is_fisher && is_observed {
                    sums.curvature_ratio = ratio.at_most(sums.curvature_ratio);
                    squared_weight = inverse_mean;
                }
                residual = exposure * if self.lists_all_outcomes() { residual } else { ratio };
                if !D::DIAGONAL {
                    if operator.ket().is_none() && inverse_mean < T::ZERO {
                        return Err(Error::ZeroProbability);
                    }
                    let trace = transformed.add_diagonals(&operator, residual.abs(), &mut sums);
                    let leverage = exposure * trace * transformed.source_trace;
                    sums.sensitivity += leverage * leverage * ratio * inverse_mean;
                    sums.ratio_trace += exposure * trace * ratio;
                    sums.gradient_trace -= residual * trace;
                    if let Some(perturbation) = perturbation.filter(|_| !is_gradient_only) {
                        cold_path();
                        let change = operator.probability(domain, perturbation);
                        sums.add_perturbation(change, [count, exposure, mean, residual]);
                    }
                }
            } else {
                if variance_floor.is_none() && is_observed && !mean.is_positive() {
                    return Err(Error::ZeroProbability);
                }
                squared_weight =
                    T::ONE / variance_floor.map_or(count + T::ONE, |floor| mean + floor);
                sums.chi_squared += deviation * (deviation * squared_weight);
                sums.measured_count += usize::from(!exposure.is_none());
                residual = exposure * (deviation * squared_weight);
            }

            if D::DIAGONAL && is_likelihood {
                let totals = partial_sum.iter_mut().zip(sums.absolute_in_frame.iter_mut());
                for ((signed, absolute), &entry) in totals.zip(transformed.point.iter()) {
                    *signed += residual * entry;
                    *absolute += residual.abs() * entry;
                }
            } else {
                transformed.add_to(&operator, residual, &mut partial_sum);
            }
            if needs_rows
                && (is_observed || !is_likelihood)
                && let Some(row) = rows.get_mut(filled_len..filled_len + unknowns)
            {
                transformed.write_row(&operator, exposure * squared_weight.sqrt(), row);
                filled_len += unknowns;
                if filled_len + unknowns > rows.len()
                    && let Some(gram) = gram.as_deref_mut()
                {
                    cold_path();
                    add_rows_to_gram(
                        domain,
                        gram,
                        subslice(rows, 0, core::mem::take(&mut filled_len)),
                    );
                }
            }
        }
        if let Some(gram) = gram.filter(|_| filled_len > 0) {
            add_rows_to_gram(domain, gram, subslice(rows, 0, filled_len));
        }
        flush_partial_sum(&mut sums.negative_gradient, &mut partial_sum);
        Ok(sums)
    }
}

#[inline(always)]
fn flush_partial_sum<T: Real>(total: &mut [T], partial_sum: &mut [T]) {
    for (total, term) in total.iter_mut().zip(partial_sum) {
        *total += core::mem::replace(term, T::ZERO);
    }
}

/// Adds the Gram matrix of `rows`, each with one entry per unknown, to a packed triangle.
#[inline(never)]
pub fn add_rows_to_gram<D: Domain>(domain: D, gram: &mut [D::Real], rows: &[D::Real]) {
    if let Some(library) = domain.shape().library(domain.unknowns()) {
        return (library.add_gram)(gram, domain.unknowns(), rows);
    }
    domain.shape().kernel(
        #[inline(always)]
        || cholesky::add_gram(gram, domain.unknowns(), rows),
    );
}

impl<T: Real, D: Domain<Real = T>> Linearization<D> {
    #[inline(always)]
    fn new(domain: D) -> Self {
        Self {
            negative_gradient: domain.zeros(),
            chi_squared: T::ZERO,
            measured_count: 0,
            absolute_in_frame: domain.shape().vector(),
            absolute_diagonal: domain.shape().vector(),
            ratio_trace: T::ZERO,
            gradient_trace: T::ZERO,
            sensitivity: T::ZERO,
            curvature_ratio: T::ONE,
            max_unobserved_mean: T::ZERO,
            perturbation_loss: T::ZERO,
        }
    }

    /// Adds the terms of H = I, for a table that does not list every outcome.
    fn subtract_identity(&mut self, domain: D, frame: &D::Frame) {
        let identity = domain.frame_to_point(&domain.adjoint(frame));
        for (entry, &term) in self.negative_gradient.iter_mut().zip(identity.iter()) {
            *entry -= term;
        }
        for (index, &entry) in domain.diagonal(&identity).iter().enumerate() {
            add_at(&mut self.absolute_in_frame, index, entry);
            add_at(&mut self.absolute_diagonal, index, T::ONE);
        }
        self.gradient_trace += T::of_usize(domain.dim());
    }

    /// Adds a bound on the increase of one outcome's loss if its probability grows by `change`.
    #[inline(always)]
    fn add_perturbation(&mut self, change: T, [count, exposure, mean, residual]: [T; 4]) {
        let relative_change = exposure * change / mean;
        self.perturbation_loss += if !count.is_positive() {
            // A negative mean earns no credit.
            (exposure * change).at_least(-mean)
        } else if relative_change < -T::HALF {
            T::INFINITY
        } else {
            // x − log(1 + x) ≤ x² for x ≥ −½.
            count * relative_change * relative_change - residual * change
        };
    }
}

/// One outcome's operator in the frame.
struct Transformed<'a, D: Domain> {
    domain: D,
    frame: &'a D::Frame,
    source_trace: D::Real,
    /// Fv, if the operator is a ket v. ‖Fv‖² is accurate down to far smaller values than v*Xv.
    ket: <D::Shape as Shape>::Vector<D::Entry>,
    /// FAF*, otherwise.
    point: D::Point,
}

impl<'a, T: Real, D: Domain<Real = T>> Transformed<'a, D> {
    #[inline(always)]
    fn new(domain: D, frame: &'a D::Frame) -> Self {
        let source_trace = if D::DIAGONAL { T::ZERO } else { domain.frame_trace(frame) };
        Self { domain, frame, source_trace, ket: domain.shape().vector(), point: domain.zeros() }
    }

    /// Transforms `operator`, and returns its probability.
    #[inline(always)]
    fn load(&mut self, operator: &impl Operator<D>) -> T {
        let domain = self.domain;
        if let Some((factor, ket)) = domain.get_factor(self.frame).zip(operator.ket()) {
            return factor.apply_into(ket, &mut self.ket);
        }
        operator.write_scaled(domain, T::ONE, &mut self.point);
        domain.transform_in_place(self.frame, &mut self.point);
        domain.trace(&self.point)
    }

    /// Adds `weight` times the diagonals of a matrix operator to the absolute sums. Returns its trace.
    #[inline(always)]
    fn add_diagonals(
        &self,
        operator: &impl Operator<D>,
        weight: T,
        sums: &mut Linearization<D>,
    ) -> T {
        let (domain, mut trace) = (self.domain, T::EMPTY_SUM);
        let mut add = |index, in_frame: T, entry: T| {
            add_at(&mut sums.absolute_in_frame, index, weight * in_frame);
            add_at(&mut sums.absolute_diagonal, index, weight * entry);
            trace += entry;
        };
        if let Some(ket) = operator.ket() {
            for index in 0..domain.dim() {
                if let Some((in_frame, entry)) = self.ket.get(index).zip(ket.get(index)) {
                    add(index, in_frame.abs_squared(), entry.abs_squared());
                }
            }
        } else {
            let mut original = domain.zeros();
            operator.add_to(domain, T::ONE, &mut original);
            for index in 0..domain.dim() {
                let position = index * (domain.dim() + 1);
                add(index, at(&self.point, position), at(&original, position));
            }
        }
        trace
    }

    #[inline(always)]
    fn add_to(&self, operator: &impl Operator<D>, weight: T, sum: &mut [T]) {
        if operator.ket().is_some() {
            return folded::add_outer(sum, weight, &self.ket);
        }
        for (sum, &entry) in sum.iter_mut().zip(self.point.iter()) {
            *sum += weight * entry;
        }
    }

    /// Writes `weight` times the operator's coefficients on the unknowns. This consumes the operator.
    #[inline(always)]
    fn write_row(&mut self, operator: &impl Operator<D>, weight: T, row: &mut [T]) {
        if operator.ket().is_some() {
            if D::Entry::COMPLEX {
                return folded::write_outer(row, weight, &self.ket);
            }
            folded::write_outer(&mut self.point, T::ONE, &self.ket);
        }
        self.domain.pack(&mut self.point);
        for (coefficient, &entry) in row.iter_mut().zip(self.point.iter()) {
            *coefficient = weight * entry;
        }
    }
}
