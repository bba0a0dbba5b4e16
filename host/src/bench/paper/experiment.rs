//! The data sets, and one run of every method on each.

use indicatif::ProgressBar;
use lbsda_core::Problem;
use lbsda_core::linalg::slices::dot;
use lbsda_core::operator::{Kets, Pauli, Paulis, Rows, Transformed};
use lbsda_core::stream::default_rng;
use lbsda_core::traits::{Domain, Table};
use serde::Serialize;

use super::baselines::{DynSimplex, em_step, r_rho_r_step};
use super::method::MethodInput;
use super::recorder::Evaluator;
use super::{Method, Run, RunConfig};
use crate::error::{Context, Result};
use crate::linalg::{Dyn, States};
use crate::simulate::imaging::{Exposure, phantom};
use crate::simulate::states::StateSampler;

/// Of ordered-subsets EM.
const SUBSETS: usize = 8;

/// In the order of the memory that they need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Experiment {
    /// Pauli samples of a W state, with equal operators merged
    Merged,
    /// The same samples, each with its own operator, as in the paper
    Unmerged,
    /// The W state measured in random bases: no two operators are equal
    Distinct,
    /// The Shepp-Logan phantom through random masks: no two rows are equal
    Poisson,
}

#[derive(Clone, Copy, Debug)]
pub struct Size {
    qubits: u32,
    /// Of the phantom, in pixels.
    side: usize,
    masks: usize,
}

impl Size {
    pub const PAPER: Self = Self { qubits: 6, side: 16, masks: 1_000_000 };
    pub const SMALL: Self = Self { qubits: 3, side: 6, masks: 100_000 };
}

#[derive(Debug, Serialize)]
pub struct Results {
    pub experiment: Experiment,
    pub dim: usize,
    pub events: usize,
    /// The operators with counts.
    pub rows: usize,
    pub quality_of_optimum: f64,
    /// The peak resident memory of the process in bytes, on Linux.
    pub peak_memory: Option<u64>,
    pub runs: Vec<Run>,
}

impl Results {
    pub fn title(&self) -> String {
        let Self { dim, events, rows, .. } = self;
        let subject = match self.experiment {
            Experiment::Merged => "W state, Pauli samples merged",
            Experiment::Unmerged => "W state, Pauli samples one by one",
            Experiment::Distinct => "W state, random bases",
            Experiment::Poisson => "Shepp-Logan phantom",
        };
        format!("{subject}: d = {dim}, {events} events, {rows} operators")
    }
}

impl Experiment {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The name of the metric that compares an estimate with the truth.
    pub fn quality(self) -> &'static str {
        if self == Self::Poisson { "reconstruction error" } else { "fidelity" }
    }

    /// The configured methods that apply to this experiment.
    pub fn methods(self, config: &RunConfig) -> impl Iterator<Item = Method> {
        config.methods.iter().copied().filter(move |method| match method {
            Method::Em | Method::Osem => self == Self::Poisson,
            Method::RRhoR => self != Self::Poisson,
            _ => true,
        })
    }

    /// Generates the data and runs the methods. The bar advances once for each.
    pub fn run(self, config: &RunConfig, bar: &ProgressBar) -> Result<Results> {
        bar.set_message(format!("{}: the data and the optimum", self.name()));
        let runner = ExperimentRunner { experiment: self, config, bar };
        if self == Self::Poisson { runner.run_poisson() } else { runner.run_tomography() }
    }
}

struct ExperimentRunner<'a> {
    experiment: Experiment,
    config: &'a RunConfig,
    bar: &'a ProgressBar,
}

impl ExperimentRunner<'_> {
    fn run_tomography(&self) -> Result<Results> {
        let (qubits, rng) = (self.config.size.qubits, &mut default_rng(self.config.seed));
        let (source, states) = (StateSampler::w_state(qubits), States::new(Dyn(1 << qubits)));
        let truth = source.point();
        let fidelity = |point: &[f64]| dot(point, &truth);
        if self.experiment == Experiment::Distinct {
            // A ket takes 16d bytes, so there are fewer of them than of Pauli samples.
            let kets = source.draw_random_basis_samples(16 * states.unknowns(), rng);
            let (counts, events) = list_single_events(kets.len() / states.dim());
            let table = Kets(&kets);
            let problem = Problem::as_given_on(states, &table, &counts)?;
            let evaluator = Evaluator::new(&problem, &fidelity)?;
            return self.run_on_states(states, &table, &counts, &events, &evaluator);
        }

        let samples = source.draw_pauli_samples(100 * states.unknowns(), rng);
        let (counts, mut buffer) = (samples.counts(), vec![0.0; samples.outcomes.len()]);
        let merged = Transformed::new(Paulis(&samples.outcomes), &mut buffer);
        let problem = Problem::as_given_on(states, &merged, &counts)?;
        let evaluator = Evaluator::new(&problem, &fidelity)?;
        if self.experiment == Experiment::Merged {
            return self.run_on_states(states, &merged, &counts, &samples.events, &evaluator);
        }
        let table: Vec<Pauli> =
            samples.events.iter().map(|&outcome| samples.outcomes[outcome as usize]).collect();
        let (counts, events) = list_single_events(table.len());
        self.run_on_states(states, table.as_slice(), &counts, &events, &evaluator)
    }

    fn run_on_states(
        &self,
        states: States,
        table: &(impl Table<States> + ?Sized),
        counts: &[f64],
        events: &[u32],
        evaluator: &Evaluator<States>,
    ) -> Result<Results> {
        let problem = &Problem::as_given_on(states, table, counts)?;
        let r_rho_r = |point: &_| r_rho_r_step(problem, point);
        let iterations = &[(Method::RRhoR, &r_rho_r as _)];
        self.run(&MethodInput { problem, table, counts, events, iterations }, evaluator)
    }

    fn run_poisson(&self) -> Result<Results> {
        let Size { side, masks, .. } = self.config.size;
        let image = phantom(side);
        let Exposure { rows, counts, brightness } =
            &Exposure::new(&image, masks, usize::MAX, &mut default_rng(self.config.seed));
        let reconstruction_error = |point: &[f64]| {
            let pixels = point.iter().zip(brightness).zip(&image);
            let squares = pixels.map(|((weight, scale), truth)| (weight * scale - truth).powi(2));
            (squares.sum::<f64>() / dot(&image, &image)).sqrt()
        };
        let (simplex, table) = (DynSimplex::new(Dyn(image.len())), &Rows(rows));
        let problem = &Problem::as_given_on(simplex, table, counts)?;
        let repeated = |(row, &count): (u32, &f64)| std::iter::repeat_n(row, count as usize);
        let events = &(0..).zip(counts).flat_map(repeated).collect::<Vec<_>>();

        // The masks are independent, so consecutive ones make balanced subsets.
        let subset_len = counts.len().div_ceil(SUBSETS);
        let parts: Vec<_> = rows.chunks(subset_len * image.len()).map(Rows).collect();
        let subsets = parts.iter().zip(counts.chunks(subset_len));
        let subsets = subsets.map(|(rows, counts)| Problem::as_given_on(simplex, rows, counts));
        let subsets = subsets.collect::<Result<Vec<_>, _>>()?;
        let em = |point: &_| em_step(problem, point);
        let osem = |point: &Vec<f64>| {
            subsets.iter().try_fold(point.clone(), |point, subset| em_step(subset, &point))
        };
        let iterations = &[(Method::Em, &em as _), (Method::Osem, &osem as _)];
        let evaluator = Evaluator::new(problem, &reconstruction_error)?;
        self.run(&MethodInput { problem, table, counts, events, iterations }, &evaluator)
    }

    fn run<D: Domain<Real = f64>>(
        &self,
        data: &MethodInput<D, impl Table<D> + ?Sized>,
        evaluator: &Evaluator<D>,
    ) -> Result<Results> {
        let Self { experiment, config, bar } = *self;
        let mut runs = Vec::new();
        for method in experiment.methods(config) {
            bar.set_message(format!("{}: {}", experiment.name(), method.label()));
            runs.push(data.run(method, evaluator, config).context(method.label())?);
            bar.inc(1);
        }
        Ok(Results {
            experiment,
            dim: data.problem.domain().dim(),
            events: data.events.len(),
            rows: data.problem.observed(),
            quality_of_optimum: evaluator.quality_of_optimum,
            peak_memory: read_peak_memory(),
            runs,
        })
    }
}

/// The counts and the events of a table in which each outcome was seen once.
fn list_single_events(outcomes: usize) -> (Vec<f64>, Vec<u32>) {
    (vec![1.0; outcomes], (0..outcomes as u32).collect())
}

fn read_peak_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}
