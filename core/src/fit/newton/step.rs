//! The iterate, and the retraction that ends each step.
//!
//! After the linear step, X and the dual Z are replaced by the positive pair with the same difference
//! X − Z and with XZ = μI. An eigenvalue that the step makes negative thus moves to the dual, and no
//! step has to stop at the boundary of the cone. The difference is taken in coordinates in which the
//! loss has unit curvature along each eigenvalue.

use crate::domain::Vector;
use crate::fit::settings::EIGEN_TOLERANCE;
use crate::linalg::slices::at;
use crate::problem::{Linearization, NewtonView};
use crate::{Domain, Real, Shape};

pub struct Iterate<D: Domain> {
    pub frame: D::Frame,
    /// μ.
    pub barrier: D::Real,
    /// The eigenvalues of X per count, in the coordinates of unit curvature.
    eigenvalues: Vector<D>,
    /// The system that the scratch memory holds, if any.
    pub hessian: Option<FactoredHessian<D>>,
}

pub struct FactoredHessian<D: Domain> {
    /// T, which takes a step Δ in the system's frame to TΔT* in the iterate's. `None` stands for I.
    transform: Option<D::Frame>,
    barrier: D::Real,
    /// The Hessian of the present counts, at the system's source, is at least this times the factored one.
    pub curvature_ratio: D::Real,
}

pub struct Direction<D: Domain> {
    /// ΔX, in the frame of the factored system.
    pub step: D::Point,
    /// The barrier parameter after a full step.
    pub barrier: D::Real,
    pub max_norm: Option<StepNorm<D::Real>>,
}

/// A limit on the length of a step.
#[derive(Clone, Copy)]
pub enum StepNorm<T> {
    /// On its Frobenius norm in the coordinates of unit curvature.
    Curvature(T),
    /// On the fraction of the way to the boundary, along eigenvalues in which the loss has more
    /// curvature than the barrier. The retraction is then nearly linear in those.
    Boundary(T),
}

impl<T: Real, D: Domain<Real = T>> Iterate<D> {
    pub fn new(domain: D) -> Self {
        let eigenvalues = domain.shape().vector();
        Self {
            frame: domain.diagonal_frame(&eigenvalues),
            barrier: T::ZERO,
            eigenvalues,
            hessian: None,
        }
    }

    /// Records that the system has been factored here. `curvatures` is the Hessian along each eigenvalue.
    pub fn record_hessian(
        &mut self,
        problem: &NewtonView<D>,
        sums: &Linearization<D>,
        curvatures: &[T],
    ) {
        let (per_count, slopes) =
            (T::ONE / problem.total, problem.domain.diagonal(&sums.negative_gradient));
        self.eigenvalues = problem.domain.map_indices(|index| {
            // The slope sets the scale of a direction in which no outcome with counts has curvature.
            let slope = (at(&slopes, index).abs() + self.barrier) * per_count;
            (at(curvatures, index) * per_count + slope * slope).sqrt()
        });
        let curvature_ratio = sums.curvature_ratio;
        self.hessian =
            Some(FactoredHessian { transform: None, barrier: self.barrier, curvature_ratio });
    }

    /// A c for which the Newton system at the iterate is at least the factored one divided by c.
    pub fn bound_hessian_scale(&self, domain: D) -> T {
        let Some(hessian) = &self.hessian else { return T::INFINITY };
        // If X has grown by at most a factor γ, no mean has grown by more. T*T is X⁻¹ in the old frame.
        let inverse_growth = hessian.transform.as_ref().map_or(T::ONE, |transform| {
            domain
                .bound_min_eigenvalue(&domain.frame_to_point(transform))
                .at_least(T::ZERO)
                .at_most(T::ONE)
        });
        let ratio = hessian.curvature_ratio.at_most(self.barrier / hessian.barrier);
        T::ONE / (ratio * inverse_growth * inverse_growth)
    }

    /// Whether the system was factored at this iterate.
    pub fn is_system_frame(&self) -> bool {
        self.hessian.as_ref().is_some_and(|hessian| hessian.transform.is_none())
    }

    /// Rotates the frame so that its rows are orthogonal, which leaves the source as it is. Nearly
    /// parallel rows would hide a small eigenvalue in the rounding of the Hessian.
    #[inline(never)]
    pub fn orthogonalize(&mut self, domain: D) {
        let mut products = domain.frame_to_point(&domain.adjoint(&self.frame));
        domain.diagonalize(&mut self.frame, &mut products, T::EPSILON * T::EPSILON.sqrt());
    }

    /// T*, which takes a gradient G to T*GT in the frame of the factored system.
    pub fn to_system_frame(&self, domain: D) -> Option<D::Frame> {
        Some(domain.adjoint(self.hessian.as_ref()?.transform.as_ref()?))
    }

    /// R − H + μI, in the frame of the factored system.
    #[inline(never)]
    pub fn compute_residual(&self, domain: D, sums: &Linearization<D>, barrier: T) -> D::Point {
        let mut residual = sums.negative_gradient.clone();
        domain.add_identity(&mut residual, barrier);
        if let Some(transform) = &self.to_system_frame(domain) {
            domain.transform_in_place(transform, &mut residual);
        }
        residual
    }

    #[inline(never)]
    pub fn take_step(&mut self, problem: &NewtonView<D>, direction: &Direction<D>) {
        let (domain, per_count) = (problem.domain, T::ONE / problem.total);
        let mut difference = direction.step.clone();
        if let Some(transform) =
            self.hessian.as_ref().and_then(|hessian| hessian.transform.as_ref())
        {
            domain.transform_in_place(transform, &mut difference);
        }
        let roots = domain.map_indices(|index| at(&self.eigenvalues, index).sqrt());
        let old_barrier = self.barrier * per_count;
        let length = direction
            .max_norm
            .map_or(T::ONE, |norm| self.limit_step(domain, &difference, norm, old_barrier));
        self.barrier = direction.barrier + (T::ONE - length) * (self.barrier - direction.barrier);
        let barrier = self.barrier * per_count;

        // In the frame, the linear step gives X = I + Δ and Z = μ_new I − μ_old Δ.
        domain.update_entries(&mut difference, |step, row, column| {
            let (scale, step) = (at(&roots, row) * at(&roots, column), length * step);
            let identity = if row == column { T::ONE } else { T::ZERO };
            scale * (identity + step) - (barrier * identity - old_barrier * step) / scale
        });
        // f64 is also certified to first order, which needs the exact decomposition.
        let tolerance = match T::BITS {
            32 => T::of(EIGEN_TOLERANCE) * (barrier / T::of_usize(domain.dim())).sqrt(),
            _ => T::EPSILON,
        };
        let mut change =
            domain.diagonal_frame(&domain.map_indices(|index| T::ONE / at(&roots, index)));
        let values = domain.diagonalize(&mut change, &mut difference, tolerance);
        let eigenvalues = domain.map_indices(|index| {
            let value = at(&values, index);
            let larger = T::HALF * (value.abs() + (value * value + T::of(4.0) * barrier).sqrt());
            if value.is_positive() { larger } else { barrier / larger }
        });
        domain.scale_rows(&mut change, &domain.map_indices(|index| at(&eigenvalues, index).sqrt()));
        self.frame = domain.compose(&change, &self.frame);

        // T is multiplied by the inverse adjoint of `change`, which differs from it by two diagonals.
        if let Some(FactoredHessian { transform, .. }) = &mut self.hessian {
            let transform = transform
                .get_or_insert_with(|| domain.diagonal_frame(&domain.map_indices(|_| T::ONE)));
            domain.scale_rows(transform, &self.eigenvalues);
            *transform = domain.compose(&change, transform);
            domain.scale_rows(
                transform,
                &domain.map_indices(|index| T::ONE / at(&eigenvalues, index)),
            );
        }
        self.eigenvalues = eigenvalues;
    }

    /// The largest multiple of `step`, up to 1, that is within `max_norm`. `barrier` is per count.
    #[inline(always)]
    fn limit_step(&self, domain: D, step: &D::Point, max_norm: StepNorm<T>, barrier: T) -> T {
        let weights = domain.map_indices(|index| {
            let value = at(&self.eigenvalues, index);
            match max_norm {
                StepNorm::Curvature(_) => value,
                StepNorm::Boundary(_) => value * value / (value * value + barrier),
            }
            .sqrt()
        });
        let (mut weighted, mut squared_norm) = (step.clone(), T::ZERO);
        domain.update_entries(&mut weighted, |entry, row, column| {
            let entry = entry * at(&weights, row) * at(&weights, column);
            squared_norm += entry * entry;
            entry
        });
        let (limit, norm) = match max_norm {
            StepNorm::Curvature(limit) => (limit, squared_norm.sqrt()),
            StepNorm::Boundary(limit) => {
                (limit, (-domain.bound_min_eigenvalue(&weighted)).at_most(squared_norm.sqrt()))
            }
        };
        limit / norm.at_least(limit)
    }
}
