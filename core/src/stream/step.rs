//! One step of LB-SDA (Tsai, Cheng and Li, arXiv 2311.02557), in its three parts.
//!
//! An event with operator A has the gradient g = −A / tr(Aρ), and G is the sum of all g so far.
//!
//! 1. The step size: add g's local norm, min over α of tr((ρ(g + αI))²), to S, and set
//!    η = √(d / (S + 4d + 1)).
//! 2. The iterate: ρ = (ηG + θI)⁻¹, where θ makes that positive with trace 1.
//! 3. The output: the mean of the iterates.
//!
//! To avoid scaling a matrix at every step, the code keeps Y = ηρ = (G + (θ/η)I)⁻¹ in place of ρ.

use super::gradient::Gradient;
use super::state::DualAveraging;
use super::theta::Solver;
use crate::linalg::slices::add_scaled;
use crate::{Domain, Real};

impl<T: Real, D: Domain<Real = T>> DualAveraging<D> {
    /// The paper's step, on a gradient that has been added to G.
    #[inline(always)]
    pub fn step(&mut self, g: Gradient<T>) {
        let inverse_eta = self.update_step_size(g.local_norm);
        self.update_iterate(g, inverse_eta, Solver::Inversion);
        self.update_mean(T::ONE);
    }

    /// Part 1: adds a local norm to S, and returns 1/η.
    #[inline(always)]
    pub fn update_step_size(&mut self, local_norm: T) -> T {
        self.s.low += local_norm;
        self.inverse_eta()
    }

    /// 1/η = √((S + 4d + 1)/d).
    #[inline(always)]
    pub fn inverse_eta(&self) -> T {
        let d = T::of_usize(self.domain.dim());
        ((self.s.low + self.s.high) * (T::ONE / d) + (T::of(4.0) + T::ONE / d)).sqrt()
    }

    /// Part 2: finds the θ at which Y = (G + (θ/η)I)⁻¹ has trace η, and leaves that Y.
    #[inline(always)]
    pub fn update_iterate(&mut self, g: Gradient<T>, inverse_eta: T, solver: Solver) {
        let minus_g = [&self.minus_g.high, &self.minus_g.low];
        if solver == Solver::Eigenvalues {
            self.solve_by_eigenvalues(inverse_eta);
        } else if let Some(exact) = self.domain.exact_resolvent(minus_g, inverse_eta, &mut self.y) {
            self.resolvent = exact;
        } else {
            self.solve_by_inversion(g, inverse_eta);
        }
    }

    /// Part 3: adds ρ = Y / tr Y to the mean. In the paper every `weight` is 1.
    #[inline(always)]
    pub fn update_mean(&mut self, weight: T) {
        add_scaled(&mut self.iterates.low, weight / self.resolvent.trace, &self.y);
        self.count_step();
    }
}
