//! The methods that are compared, and the loop of each.

use lbsda_core::fit::scratch_len;
use lbsda_core::stream::{Sampler, Slot, default_rng};
use lbsda_core::traits::{Domain, Likelihood, Table};
use lbsda_core::{Error, Fit, LbSda, Status, Stream};

use super::baselines::ProjectedGradient;
use super::recorder::{Evaluator, Recorder};
use super::{Run, RunConfig};
use crate::error::Result;

/// A streaming method reads the clock after this many events.
const EVENTS_PER_CLOCK_READ: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// LB-SDA with B = 1
    #[value(name = "lb-sda-1")]
    #[serde(rename = "lb-sda-1")]
    LbSda1,
    /// LB-SDA with B = d
    LbSdaD,
    /// The streaming estimator
    Stream,
    /// The certified fit
    Certified,
    /// Projected gradient descent
    Gradient,
    /// Iterative maximum likelihood, for tomography
    RRhoR,
    /// Expectation maximisation, for the Poisson problem
    Em,
    /// Ordered-subsets EM, for the Poisson problem
    Osem,
}

impl Method {
    pub fn label(self) -> &'static str {
        match self {
            Self::LbSda1 => "LB-SDA, B = 1",
            Self::LbSdaD => "LB-SDA, B = d",
            Self::Stream => "stream",
            Self::Certified => "certified fit",
            Self::Gradient => "projected gradient",
            Self::RRhoR => "RρR",
            Self::Em => "EM",
            Self::Osem => "ordered-subsets EM",
        }
    }
}

/// One pass of a method that depends only on its last point.
pub type Iteration<'a, D> =
    &'a dyn Fn(&<D as Domain>::Point) -> Result<<D as Domain>::Point, Error>;

/// One data set, in the forms that the methods take.
pub struct MethodInput<'a, D: Domain, A: ?Sized> {
    pub problem: &'a dyn Likelihood<D>,
    pub table: &'a A,
    pub counts: &'a [f64],
    /// The outcome of each event, in the order of measurement.
    pub events: &'a [u32],
    /// The methods that exist only on this domain.
    pub iterations: &'a [(Method, Iteration<'a, D>)],
}

impl<D: Domain<Real = f64>, A: Table<D> + ?Sized> MethodInput<'_, D, A> {
    /// Runs a method from I/d until it is at the optimum or out of budget.
    pub fn run(&self, method: Method, evaluator: &Evaluator<D>, config: &RunConfig) -> Result<Run> {
        let (problem, domain) = (self.problem, self.problem.domain());
        let start = || Recorder::start(evaluator, config.budget, method == Method::Certified);
        let recorder = match method {
            Method::LbSda1 => self.run_lb_sda(1, config.seed, start)?,
            Method::LbSdaD => self.run_lb_sda(domain.dim() as u32, config.seed, start)?,
            Method::Stream => {
                let push = |stream: &mut Stream<D>, outcome| {
                    stream.push(&self.table.operator(domain, outcome).ok_or(Error::WrongSize)?)
                };
                self.run_stream(start(), Stream::on(domain), push, Stream::point)?
            }
            Method::Certified => run_certified(problem, start())?,
            Method::Gradient => run_gradient(problem, start())?,
            Method::RRhoR | Method::Em | Method::Osem => {
                let entry = self.iterations.iter().find(|(listed, _)| *listed == method);
                iterate(domain.uniform(), entry.expect("the experiment lists it").1, start())?
            }
        };
        Ok(Run { method, checkpoints: recorder.checkpoints })
    }

    /// As published: it draws with replacement, and ignores the order of the events.
    fn run_lb_sda<'t>(
        &self,
        batch: u32,
        seed: u64,
        start: impl FnOnce() -> Recorder<'t, D>,
    ) -> Result<Recorder<'t, D>> {
        let (domain, mut slots) = (self.problem.domain(), vec![Slot::default(); self.counts.len()]);
        // With the seed of the data, the first pass would draw exactly the events that were measured.
        let (sampler, mut rng) = (Sampler::new(self.counts, &mut slots)?, default_rng(!seed));
        let push = |estimator: &mut LbSda<D>, _| {
            let drawn = self.table.operator(domain, sampler.draw(&mut rng));
            estimator.push(&drawn.ok_or(Error::WrongSize)?)
        };
        self.run_stream(start(), LbSda::on(domain).with_batch(batch), push, LbSda::point)
    }

    /// Calls `push` for each event, pass after pass.
    fn run_stream<'t, E>(
        &self,
        mut recorder: Recorder<'t, D>,
        mut estimator: E,
        mut push: impl FnMut(&mut E, usize) -> Result<(), Error>,
        estimate: impl Fn(&E) -> D::Point,
    ) -> Result<Recorder<'t, D>> {
        let mut pushed = 0;
        for events in self.events.chunks(EVENTS_PER_CLOCK_READ).cycle() {
            events.iter().try_for_each(|&outcome| push(&mut estimator, outcome as usize))?;
            pushed += events.len();
            let passes = pushed as f64 / self.events.len() as f64;
            if !recorder.should_continue(passes, || estimate(&estimator))? {
                break;
            }
        }
        Ok(recorder)
    }
}

fn run_certified<'t, D: Domain<Real = f64>>(
    problem: &dyn Likelihood<D>,
    mut recorder: Recorder<'t, D>,
) -> Result<Recorder<'t, D>> {
    let mut scratch = vec![0.0; scratch_len(problem)];
    let mut fit = Fit::from_point(problem, &mut scratch, None)?;
    let passes = |iterations: u32| f64::from(iterations + 1);
    while fit.status() == Status::Running {
        if !recorder.should_continue(passes(fit.iterations()), || fit.point())? {
            return Ok(recorder);
        }
        fit.advance(1);
    }
    recorder.record(passes(fit.iterations()), || fit.point())?;
    Ok(recorder)
}

fn run_gradient<'t, D: Domain<Real = f64>>(
    problem: &dyn Likelihood<D>,
    mut recorder: Recorder<'t, D>,
) -> Result<Recorder<'t, D>> {
    let (mut descent, mut passes) = (ProjectedGradient::new(problem)?, 1.0);
    while recorder.should_continue(passes, || descent.point.clone())? {
        descent.step();
        passes += 1.0;
    }
    Ok(recorder)
}

fn iterate<'t, D: Domain<Real = f64>>(
    start: D::Point,
    iteration: Iteration<D>,
    mut recorder: Recorder<'t, D>,
) -> Result<Recorder<'t, D>> {
    let (mut point, mut passes) = (iteration(&start)?, 1.0);
    while recorder.should_continue(passes, || point.clone())? {
        point = iteration(&point)?;
        passes += 1.0;
    }
    Ok(recorder)
}
