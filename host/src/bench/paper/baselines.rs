//! The classical methods, on the kernels that core's own estimators use.

use lbsda_core::Error;
use lbsda_core::domain::SimplexOf;
use lbsda_core::linalg::Matrix;
use lbsda_core::linalg::slices::{add_scaled, dot};
use lbsda_core::traits::{Domain, Likelihood};
use nalgebra::Complex;

use crate::linalg::{Dyn, States, compute_simplex_shift};

/// The simplex of a run-time dimension.
pub type DynSimplex = SimplexOf<f64, Dyn>;

/// Expectation maximisation: x ← x R, entry by entry.
pub fn em_step(problem: &dyn Likelihood<DynSimplex>, point: &Vec<f64>) -> Result<Vec<f64>, Error> {
    let products = problem.ratio(point)?.iter().zip(point).map(|(r, x)| r * x).collect();
    Ok(problem.domain().normalized(products))
}

/// Iterative maximum likelihood: ρ ← RρR, normalised.
pub fn r_rho_r_step(problem: &dyn Likelihood<States>, point: &Vec<f64>) -> Result<Vec<f64>, Error> {
    let states = problem.domain();
    let ratio = Matrix::<Complex<f64>, _>::unfold(states.shape(), &problem.ratio(point)?);
    Ok(states.normalized(ratio.congruence(point)))
}

/// Projected gradient descent, with a step that backtracks and grows again.
pub struct ProjectedGradient<'a, D: Domain> {
    problem: &'a dyn Likelihood<D>,
    pub point: D::Point,
    ratio: D::Point,
    length: f64,
    /// The step growth factor. It is large until a step fails, so that the scale is found quickly.
    growth: f64,
}

impl<'a, D: Domain<Real = f64>> ProjectedGradient<'a, D> {
    /// Starts at I/d, with one pass.
    pub fn new(problem: &'a dyn Likelihood<D>) -> Result<Self, Error> {
        let point = problem.domain().uniform();
        Ok(Self { problem, ratio: problem.ratio(&point)?, point, length: 1.0, growth: 2.0 })
    }

    /// Tries one step, with one pass and one projection.
    pub fn step(&mut self) {
        let mut trial = self.point.clone();
        add_scaled(&mut trial, self.length, &self.ratio);
        self.problem.domain().map_spectrum(&mut trial, project_on_simplex);
        let mut step = trial.clone();
        add_scaled(&mut step, -1.0, &self.point);
        // By convexity this proves that the loss fell, without a second pass for the loss itself.
        let descends = |ratio: &D::Point| {
            self.length * (dot(&step, &self.ratio) - dot(&step, ratio)) <= dot(&step, &step)
        };
        match self.problem.ratio(&trial).ok().filter(descends) {
            Some(ratio) => {
                (self.point, self.ratio, self.length) = (trial, ratio, self.growth * self.length)
            }
            None => (self.length, self.growth) = (self.length / 2.0, 1.2),
        }
    }
}

fn project_on_simplex(values: &mut [f64]) {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(|a, b| b.total_cmp(a));
    let shift = compute_simplex_shift(sorted.iter());
    values.iter_mut().for_each(|value| *value = (*value - shift).max(0.0));
}
