//! The certified fit of a [`LinearMap`].

use std::cell::RefCell;

use lbsda_core::operator::{Explicit, Transformed};
use lbsda_core::traits::{Domain, Operator, Transform};
use lbsda_core::{Error, Problem};

use super::warm_start::{Structure, StructuredProblem};
use super::{Settings, Solution, assess, run_fit};
use crate::error::Result;
use crate::linalg::folded::Vector;
use crate::linalg::kernels::add_scaled;
use crate::linalg::{Dyn, States};
use crate::model::LinearMap;

/// The certified fit, without whitening. `background` may be empty.
pub fn fit_map(
    map: &dyn LinearMap,
    counts: &[f64],
    background: &[f64],
    settings: &Settings,
) -> Result<Solution> {
    let mut buffer = vec![0.0; counts.len()];
    let table = Transformed::new(MapTransform { map, traces: map.traces() }, &mut buffer);
    let problem = Problem::as_given_on(States::new(Dyn(map.dim())), &table, counts)?;
    let problem = &problem.with_background(background)?;
    let structured = StructuredProblem { structure: Structure::Map(map), counts, background };
    assess(problem, run_fit(problem, Some(structured), settings)?, settings)
}

struct MapTransform<'a> {
    map: &'a dyn LinearMap,
    traces: Vector,
}

impl Transform<States> for MapTransform<'_> {
    fn outcomes(&self) -> usize {
        self.traces.len()
    }

    fn check(&self, domain: States) -> Result<(), Error> {
        if domain.dim() == self.map.dim() { Ok(()) } else { Err(Error::WrongSize) }
    }

    #[inline(always)]
    fn trace(&self, _: States, outcome: usize) -> f64 {
        self.traces[outcome]
    }

    fn forward(&self, _: States, point: &Vec<f64>, probabilities: &mut [f64]) {
        probabilities.copy_from_slice(self.map.forward(point).as_slice());
    }

    fn adjoint(&self, _: States, weights: &[f64], sum: &mut Vec<f64>) {
        add_scaled(sum, 1.0, self.map.adjoint(weights).as_slice());
    }

    fn rounding_depth(&self, _: States) -> usize {
        self.map.rounding_depth()
    }

    fn cost(&self, _: States) -> usize {
        2 * self.map.cost()
    }

    fn operator(
        &self,
        _: States,
        outcome: usize,
        _: &RefCell<&mut [f64]>,
    ) -> Option<impl Operator<States>> {
        let outcomes = self.traces.len();
        (outcome < outcomes).then(|| Explicit(Vec::from(self.map.operator(outcome, outcomes).data)))
    }
}
