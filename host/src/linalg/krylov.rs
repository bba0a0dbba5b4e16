//! The preconditioned conjugate gradient method.

use super::folded::Vector;
use super::kernels::{add_scaled, dot};

/// A direction whose curvature is below this fraction of the maximum so far is taken to be in the
/// null space.
const MIN_RELATIVE_CURVATURE: f64 = 1e-15;
/// Once r·z has fallen by this factor, the residual is rounding error.
const MIN_RELATIVE_RESIDUAL: f64 = 1e-26;

/// A solver for a positive semidefinite system that is given by its product with a vector.
pub struct ConjugateGradients<'a> {
    pub apply: &'a dyn Fn(&Vector) -> Vector,
    pub precondition: &'a dyn Fn(&Vector) -> Vector,
    pub max_steps: usize,
    /// Store all residuals and keep them orthogonal. Otherwise rounding makes the method converge
    /// to the same large eigenvalues repeatedly.
    pub reorthogonalize: bool,
}

impl<'a> ConjugateGradients<'a> {
    /// With reorthogonalisation, and without a preconditioner.
    pub fn new(apply: &'a dyn Fn(&Vector) -> Vector, max_steps: usize) -> Self {
        Self { apply, precondition: &Vector::clone, max_steps, reorthogonalize: true }
    }

    /// Iterates on `apply`(x) = `rhs` from x = 0 until `is_converged`(x, residual), and returns the
    /// last iterate.
    pub fn solve(
        &self,
        rhs: &Vector,
        is_converged: &mut dyn FnMut(&Vector, &Vector) -> bool,
    ) -> Vector {
        let (mut solution, mut residual) = (Vector::zeros(rhs.len()), rhs.clone());
        let mut direction = solution.clone();
        // Each residual r, its preconditioned form z, and r·z.
        let mut history: Vec<(Vector, Vector, f64)> = Vec::new();
        let (mut first_rz, mut last_rz, mut max_curvature) = (None, f64::INFINITY, 0f64);
        for _ in 0..self.max_steps {
            if history.len() == rhs.len() || is_converged(&solution, &residual) {
                break;
            }
            for (old, preconditioned, rz) in &history {
                let overlap = dot(residual.as_slice(), preconditioned.as_slice());
                add_scaled(residual.as_mut_slice(), -overlap / rz, old.as_slice());
            }
            let preconditioned = (self.precondition)(&residual);
            let rz = residual.dot(&preconditioned);
            if rz < MIN_RELATIVE_RESIDUAL * *first_rz.get_or_insert(rz) {
                break;
            }
            direction.axpy(1.0, &preconditioned, rz / last_rz);
            let image = (self.apply)(&direction);
            let curvature = direction.dot(&image) / rz;
            max_curvature = max_curvature.max(curvature);
            if !(rz > 0.0 && curvature > MIN_RELATIVE_CURVATURE * max_curvature) {
                break;
            }
            if self.reorthogonalize {
                history.push((residual.clone(), preconditioned, rz));
            }
            last_rz = rz;
            solution.axpy(1.0 / curvature, &direction, 1.0);
            residual.axpy(-1.0 / curvature, &image, 1.0);
        }
        solution
    }
}
