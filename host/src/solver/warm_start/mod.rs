//! Warm starts for large problems in f64. They need an allocator and faer, so they are not in core.
//!
//! They only find a point. Core's fit starts there, certifies the gap, and takes further steps
//! if necessary. So no bound depends on anything in this module.

mod active_set;
mod factored;
mod hessian;
mod lbfgs;
mod quadratic;
mod ratio;
mod rows;
mod weights;

use lbsda_core::traits::{Domain, Entry, Likelihood, Real};

use self::factored::FactoredDescent;
use self::ratio::{KetRatio, MapRatio, Ratio};
use self::weights::CountFractions;
use super::kets::KetColumns;
use super::progress::{Cancelled, Task};
use crate::linalg::space::VectorSpace;
use crate::model::LinearMap;

/// The fraction of the gap that a warm start must reach. The rest is for the certificate's rounding.
const GAP_FRACTION: f64 = 0.7;
const MAX_STEPS: f64 = 20_000.0;
/// With fewer columns, core's Newton steps are as fast as the active set's.
const MIN_COLUMNS: usize = 12;
/// The Hessian of more columns would take over 128 MB.
const MAX_COLUMNS: usize = 4096;
/// Up to this many columns a Hessian costs only a few passes, however the columns are related.
const MAX_CHEAP_COLUMNS: usize = 48;

/// A problem whose structure allows faster passes than core's.
#[derive(Clone, Copy)]
pub struct StructuredProblem<'a> {
    pub structure: Structure<'a>,
    pub counts: &'a [f64],
    pub background: &'a [f64],
}

#[derive(Clone, Copy)]
pub enum Structure<'a> {
    Rows(&'a [f64]),
    Kets(&'a KetColumns),
    Map(&'a dyn LinearMap),
}

/// A point in core's flat form, and the number of steps.
type SearchResult = Option<(Vec<f64>, u32)>;

/// Searches for a point within `gap` nats of the optimum. Returns `None` if core's methods are faster.
pub fn find_start<D: Domain>(
    problem: &dyn Likelihood<D>,
    structured: StructuredProblem,
    start: Option<&D::Point>,
    gap: f64,
    task: &Task,
) -> Result<Option<(D::Point, u32)>, Cancelled> {
    let domain = problem.domain();
    let to_f64_point =
        |point: &D::Point| point.iter().map(|entry| entry.to_f64()).collect::<Vec<_>>();
    let to_point = |values: &[f64]| {
        let mut point = domain.zeros();
        point.iter_mut().zip(values).for_each(|(entry, &value)| *entry = D::Real::of(value));
        point
    };
    let (dim, start) = (domain.dim(), start.map(to_f64_point));
    let min_tolerance = 32.0 * f64::EPSILON * if D::DIAGONAL { 1.0 } else { dim as f64 };
    let tolerance = (GAP_FRACTION * gap / problem.total().to_f64()).max(min_tolerance);
    let search = Search { structured, start: start.as_deref(), tolerance, task };
    let result = if D::DIAGONAL {
        search.search_simplex(dim)?
    } else {
        let (cost, space) =
            (problem.data().cost, VectorSpace { dim, is_complex: D::Entry::COMPLEX });
        search.search_states(
            space,
            [problem.observed(), domain.unknowns(), cost.pass, cost.per_row],
        )?
    };
    let is_valid = |(point, _): &(Vec<f64>, u32)| point.iter().all(|entry| entry.is_finite());
    Ok(result.filter(is_valid).map(|(point, steps)| (to_point(&point), steps)))
}

struct Search<'a> {
    structured: StructuredProblem<'a>,
    start: Option<&'a [f64]>,
    /// The gap per count.
    tolerance: f64,
    task: &'a Task,
}

impl Search<'_> {
    fn search_simplex(&self, dim: usize) -> Result<SearchResult, Cancelled> {
        let StructuredProblem { structure: Structure::Rows(entries), counts, background } =
            self.structured
        else {
            return Ok(None);
        };
        // Core solves few rows in their own space, and independent columns by gradient steps.
        let is_suitable = (MIN_COLUMNS..=MAX_COLUMNS.min(2 * counts.len())).contains(&dim)
            && (dim <= MAX_CHEAP_COLUMNS
                || 2.0 * hessian::estimate_effective_rank(entries, dim) < dim as f64);
        let descend = || {
            let rows = active_set::Rows {
                entries,
                dim,
                fractions: &CountFractions::new(counts, background),
            };
            rows.descend(self.start, self.tolerance, self.task)
        };
        is_suitable.then(descend).transpose()
    }

    /// `sizes` are the outcomes with counts, the unknowns, and the costs of a pass and of a row of
    /// the Hessian.
    fn search_states(
        &self,
        space: VectorSpace,
        sizes: [usize; 4],
    ) -> Result<SearchResult, Cancelled> {
        let ([m, n, pass, row], cube) = (sizes.map(|size| size as f64), space.dim.pow(3) as f64);
        // In multiply-adds of a plain loop, fitted to timings. Newton's method takes about 12 steps,
        // and this one 2.5 for each factor of e in the gap, unless the problem is ill-conditioned.
        let order = m.min(n);
        let newton_cost =
            12.0 * (m * (n * order / 5.0 + row) + order.powi(3) / 10.0 + 200.0 * cube);
        let break_even_steps = newton_cost / (0.5 * pass + 2.0 * cube + 12_000.0);
        if break_even_steps < -3.0 * self.tolerance.min(1e-3).ln() {
            return Ok(None);
        }
        let descend = |ratio: &mut dyn Ratio| {
            let run = |mut descent: FactoredDescent| {
                let point = descent.run(
                    self.tolerance,
                    (2.0 * break_even_steps).min(MAX_STEPS) as u32,
                    self.task,
                )?;
                Ok((point, descent.steps))
            };
            FactoredDescent::new(space, ratio, sizes[0], self.start).map(run).transpose()
        };
        let fractions = CountFractions::new(self.structured.counts, self.structured.background);
        match self.structured.structure {
            Structure::Kets(kets) => descend(&mut KetRatio::new(kets, &fractions)),
            Structure::Map(map) => descend(&mut MapRatio::new(map, &fractions)),
            Structure::Rows(_) => Ok(None),
        }
    }
}
