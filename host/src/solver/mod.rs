//! Solves a [`Problem`] or a [`LinearMap`](crate::model::LinearMap) with `lbsda-core`.

mod balance;
mod certified;
mod dispatch;
mod events;
mod kets;
mod map;
mod masks;
mod outcomes;
mod prepare;
mod progress;
mod settings;
mod solution;
mod streaming;
mod warm_start;
mod whitened;

use std::time::Instant;

use lbsda_core::domain::Density;
use lbsda_core::operator::Transformed;
use lbsda_core::traits::{Domain, Entry, Likelihood};

pub use self::balance::is_balanced;
use self::certified::{Assessment, CertifiedRun, assess, run_fit};
pub use self::events::{EventBatch, EventSource, histogram};
use self::kets::{KetColumns, KetProducts};
pub use self::map::fit_map;
pub use self::outcomes::OutcomeSelection;
use self::prepare::Layout;
pub use self::prepare::Prepared;
pub use self::progress::{Cancelled, Observer, Progress, Task};
pub use self::settings::{DeviceSolver, Events, Method, Precision, Settings};
pub use self::solution::{Estimate, Solution, status_name};
pub use self::streaming::Online;
use self::streaming::StreamingRun;
use self::warm_start::{Structure, StructuredProblem};
pub use self::whitened::Whitener;
use crate::error::{Result, ensure};
use crate::linalg::Dyn;
use crate::model::problem::Problem;

/// The minimum dimension at which matrix products speed up a pass over kets.
const MIN_PRODUCT_DIM: usize = 5;
/// The minimum gap, per count and dimension, that leaves room for the rounding of those products.
const MIN_PRODUCT_GAP: f64 = 2e-13;

/// Solves a problem. Warnings are returned in the solution.
pub fn solve(problem: &Problem, settings: &Settings) -> Result<Solution> {
    let is_f32_fit = matches!(settings.method, Method::Certified) && settings.is_single_precision();
    let selection = match &settings.method {
        Method::LbSda { events: Events::Listed(_), .. }
        | Method::Stream { events: Events::Listed(_), .. } => OutcomeSelection::All,
        _ if is_f32_fit && is_balanced(problem) => OutcomeSelection::Balanced,
        _ => OutcomeSelection::Observed,
    };
    let mut solution = solve_prepared(&Prepared::new(problem, selection)?, settings)?;
    if is_f32_fit {
        // The f32 certificate holds for operators and counts rounded to f32. A tight fit in f64
        // bounds the distance to the optimum of the original problem.
        let refinement_gap = Some(0.01 * solution.gap.min(settings.gap));
        let reference = solve(problem, &Settings { refinement_gap, ..settings.auxiliary() })?;
        let total: f64 = problem.counts.iter().sum();
        let rounding = 8.0 * f64::EPSILON * (1.0 + reference.objective.abs());
        let distance = total * (solution.objective - reference.objective + rounding);
        solution.gap = solution.gap.max(distance + reference.gap);
        solution.update_status(settings);
    }
    Ok(solution)
}

/// Solves a prepared problem. Listed events must index its outcomes.
pub fn solve_prepared(prepared: &Prepared<f64>, settings: &Settings) -> Result<Solution> {
    let is_certified = matches!(settings.method, Method::Certified);
    ensure!(
        is_certified || prepared.background.is_empty(),
        "only the certified method takes a background"
    );
    let total: f64 = prepared.counts.iter().sum();
    let uses_products = is_certified
        && !settings.is_single_precision()
        && prepared.dim >= MIN_PRODUCT_DIM
        && settings.stopping_gap() > MIN_PRODUCT_GAP * prepared.dim as f64 * total;
    let solution = match &prepared.layout {
        Layout::Kets(kets) if uses_products => fit_kets(kets, prepared, settings)?,
        Layout::RealKets(kets) if uses_products => fit_kets(kets, prepared, settings)?,
        _ => {
            let solution = run_method(prepared, settings)?;
            prepared.dispatch(Assessment { prepared, solution, settings })?
        }
    };
    Ok(Solution { objective: solution.objective + prepared.loss_offset, ..solution })
}

/// The certified fit of a problem with its own table type, in f64 on the host.
pub fn fit<D: Domain<Real = f64>>(
    problem: &dyn Likelihood<D>,
    settings: &Settings,
) -> Result<Solution> {
    assess(problem, run_fit(problem, None, settings)?, settings)
}

/// Runs the method of `settings`, on its device and in its precision.
fn run_method(prepared: &Prepared<f64>, settings: &Settings) -> Result<Solution> {
    let single = settings.is_single_precision().then(|| prepared.to_f32());
    if let (Some(device), Some(single)) = (&settings.device, &single) {
        return device.solve(single, settings);
    }
    let mut slots = Vec::new();
    let source = match &single {
        Some(single) => EventSource::new(&settings.method, &single.counts, &mut slots)?,
        None => EventSource::new(&settings.method, &prepared.counts, &mut slots)?,
    };
    let Some(source) = &source else {
        return match (&single, &prepared.layout) {
            (Some(prepared), _) => {
                prepared.dispatch(CertifiedRun { prepared, structured: None, settings })
            }
            (None, layout) => {
                let structured = match layout {
                    Layout::Rows(rows) => Some(prepared.with_structure(Structure::Rows(rows))),
                    _ => None,
                };
                prepared.dispatch_unrolled(CertifiedRun { prepared, structured, settings })
            }
        };
    };
    let (batch, half_life) = match settings.method {
        Method::LbSda { batch, .. } => (Some(batch), 0),
        Method::Stream { half_life, .. } => (None, half_life),
        Method::Certified => (None, 0),
    };
    settings.run_repeated(&mut || {
        let observer = &settings.observer;
        let run = StreamingRun { batch, half_life, saved: None, source, counts: None, observer };
        let (_, solution) = match &single {
            Some(single) => single.dispatch(run),
            None => prepared.dispatch_unrolled(run),
        }?;
        Ok(solution)
    })
}

/// The certified fit by matrix products. Its time includes rearranging the kets.
fn fit_kets<E: Entry<Real = f64>>(
    kets: &[E],
    prepared: &Prepared<f64>,
    settings: &Settings,
) -> Result<Solution> {
    let started = Instant::now();
    let columns = KetColumns::from_kets(kets, prepared.dim);
    let layout_seconds = started.elapsed().as_secs_f64();
    let mut buffer = vec![0.0; prepared.counts.len()];
    let table = Transformed::new(KetProducts { kets, columns: &columns }, &mut buffer);
    let domain = Density::<E, _>::new(Dyn(prepared.dim));
    let problem = lbsda_core::Problem::as_given_on(domain, &table, &prepared.counts)?;
    let problem = &problem.with_background(&prepared.background)?;
    let structured = Some(prepared.with_structure(Structure::Kets(&columns)));
    let solution = assess(problem, run_fit(problem, structured, settings)?, settings)?;
    Ok(Solution { seconds: layout_seconds + solution.seconds, ..solution })
}

impl Prepared<f64> {
    fn with_structure<'a>(&'a self, structure: Structure<'a>) -> StructuredProblem<'a> {
        StructuredProblem { structure, counts: &self.counts, background: &self.background }
    }
}
