//! An apparatus as explicit operators, which is the form that boards and core's `Measurement` take.

use lbsda_core::domain::{Density, SimplexOf};
use lbsda_core::operator::{Dense, Kets, Matrices, Row, Rows};
use lbsda_core::traits::{Domain, Operator, Table};
use nalgebra::Complex;

use crate::error::{Message, Result, bail, ensure, message};
use crate::linalg::folded::Ket;
use crate::linalg::{Dyn, States};
use crate::model::LinearMap;
use crate::model::experiment::Experiment;
use crate::model::measurement::Measurement;
use crate::model::problem::{DomainKind, Operators, Problem};
use crate::model::spectra::Response;

type Simplex = SimplexOf<f64, Dyn>;

/// The limit on the entries of all operators. It exceeds the memory of any microcontroller.
const MAX_ENTRIES: usize = 1 << 22;

/// The completeness check takes d⁶ operations, and no board has the memory to fit a larger state.
const MAX_CHECKED_DIM: usize = 16;

/// Outcome i expects secondsᵢ × (efficiencyᵢ × tr(AᵢX) + dark rateᵢ) counts. Each vector has one
/// entry per outcome, in file order.
#[derive(Clone, Debug)]
pub struct Calibration {
    /// The operators Aᵢ, and the file's counts. A response has no counts.
    pub problem: Problem,
    /// Relative to the highest. Empty if all are 1.
    pub efficiencies: Vec<f64>,
    /// Background counts per second, including the file's accidentals. Empty if all are 0.
    pub dark_rates: Vec<f64>,
    /// The integration time of each count.
    pub seconds: Vec<f64>,
    /// The outcome labels of an experiment, or the component names of a response.
    pub names: Vec<String>,
}

impl Calibration {
    pub fn from_experiment(experiment: &Experiment) -> Result<Self> {
        let (outcomes, [_, max_gain]) = (&experiment.outcomes, experiment.full_exposure());
        let omit_if_default = |default: f64, values: Vec<f64>| {
            if values.iter().all(|&value| value == default) { Vec::new() } else { values }
        };
        let efficiencies = outcomes.iter().map(|outcome| outcome.gain / max_gain);
        let dark_rates = outcomes.iter().map(|outcome| match outcome.seconds {
            0.0 => 0.0,
            seconds => outcome.background / seconds,
        });
        Ok(Self {
            problem: Problem {
                domain: DomainKind::Hermitian,
                dim: experiment.dim(),
                operators: build_ideal_operators(experiment)?,
                counts: experiment.counts(),
                background: None,
            },
            efficiencies: omit_if_default(1.0, efficiencies.collect()),
            dark_rates: omit_if_default(0.0, dark_rates.collect()),
            seconds: outcomes.iter().map(|outcome| outcome.seconds).collect(),
            names: outcomes.iter().map(|outcome| outcome.label.clone()).collect(),
        })
    }

    pub fn from_response(response: Response) -> Self {
        let problem = Problem::from_rows(response.names.len(), response.rows, Vec::new());
        Self { names: response.names, ..Self::from_problem(problem) }
    }

    /// Treats the problem's counts and background as those of one second.
    pub fn from_problem(mut problem: Problem) -> Self {
        Self {
            dark_rates: problem.background.take().unwrap_or_default(),
            seconds: vec![1.0; problem.counts.len()],
            efficiencies: Vec::new(),
            names: Vec::new(),
            problem,
        }
    }

    pub fn efficiency(&self, outcome: usize) -> f64 {
        self.efficiencies.get(outcome).copied().unwrap_or(1.0)
    }

    pub fn dark_rate(&self, outcome: usize) -> f64 {
        self.dark_rates.get(outcome).copied().unwrap_or(0.0)
    }

    /// The problem, with the operator of outcome i multiplied by `get_weight(i)`.
    pub fn scale_operators(&self, get_weight: impl Fn(usize) -> f64) -> Result<Problem> {
        let mut problem = self.problem.clone();
        let (entries, operator_len, to_factor): (_, _, fn(f64) -> f64) =
            match &mut problem.operators {
                Operators::Kets(kets) => (kets, problem.dim, f64::sqrt),
                Operators::Matrices(matrices) => (matrices, problem.dim.pow(2), |weight| weight),
                _ => bail!("only kets and matrices can be tracked"),
            };
        for (index, operator) in entries.chunks_mut(operator_len).enumerate() {
            let factor = to_factor(get_weight(index));
            operator.iter_mut().for_each(|entry| *entry *= factor);
        }
        Ok(problem)
    }

    /// Runs the board's own validation, and returns a warning for each thing that it would reject.
    pub fn collect_warnings(&self) -> Result<Vec<Message>> {
        let Problem { dim, ref operators, .. } = self.problem;
        let numbers = narrow_to_f32(&flatten_operators(operators)?)?;
        let entries: Vec<_> =
            numbers.as_chunks().0.iter().map(|&[re, im]| Complex::new(re, im)).collect();
        let mut warnings = Vec::new();
        let validation = match operators {
            Operators::Rows(_) => {
                let is_zero = |row: &&[f32]| row.iter().all(|&entry| entry == 0.0);
                let zero_count = numbers.chunks(dim).filter(is_zero).count();
                warnings.extend((zero_count > 0).then(|| {
                    message!("the response is zero in {zero_count} of the channels: keep their counts at 0, or the estimators reject them")
                }));
                validate(SimplexOf::new(Dyn(dim)), Rows(&numbers))
            }
            _ if dim > MAX_CHECKED_DIM => Ok(()),
            Operators::Kets(_) => validate(Density::new(Dyn(dim)), Kets(&entries)),
            _ => validate(Density::new(Dyn(dim)), Matrices(&entries)),
        };
        warnings.extend(
            validation.err().map(|error| message!("a board will reject this apparatus: {error}")),
        );
        Ok(warnings)
    }
}

/// Lets core's `Tracker` own its table. The other variants have no outcomes on this domain.
impl Table<States> for Operators {
    fn outcomes(&self, domain: States) -> usize {
        if let Self::Matrices(entries) = self { entries.len() / domain.dim().pow(2) } else { 0 }
    }

    fn operator(&self, domain: States, outcome: usize) -> Option<impl Operator<States>> {
        let Self::Matrices(entries) = self else { return None };
        entries.chunks_exact(domain.dim().pow(2)).nth(outcome).map(Dense)
    }
}

impl Table<Simplex> for Operators {
    fn outcomes(&self, domain: Simplex) -> usize {
        if let Self::Rows(entries) = self { entries.len() / domain.dim() } else { 0 }
    }

    fn operator(&self, domain: Simplex, outcome: usize) -> Option<impl Operator<Simplex>> {
        let Self::Rows(entries) = self else { return None };
        entries.chunks_exact(domain.dim()).nth(outcome).map(Row)
    }
}

/// The entries of all operators, with a complex entry as its real and then its imaginary part.
pub(super) fn flatten_operators(operators: &Operators) -> Result<Vec<f64>> {
    match operators {
        Operators::Rows(rows) => check_entry_count(rows.len()).map(|()| rows.clone()),
        Operators::Kets(entries) | Operators::Matrices(entries) => {
            check_entry_count(entries.len())?;
            Ok(entries.iter().flat_map(|entry| [entry.re, entry.im]).collect())
        }
        Operators::Paulis(_) => bail!("Pauli strings cannot be written as a table"),
    }
}

/// Rounds to a board's precision. A value that overflows is an error.
pub(super) fn narrow_to_f32(values: &[f64]) -> Result<Vec<f32>> {
    if let Some(value) = values.iter().find(|&&value| !(value as f32).is_finite()) {
        bail!("{value:e} is beyond the range of f32: rescale the file's numbers");
    }
    Ok(values.iter().map(|&value| value as f32).collect())
}

fn check_entry_count(count: usize) -> Result<()> {
    ensure!(
        count <= MAX_ENTRIES,
        LimitExceeded: "the operators have {count} entries, but the limit for a board is {MAX_ENTRIES}"
    );
    Ok(())
}

fn validate<D: Domain<Real = f32>>(domain: D, table: impl Table<D>) -> Result<()> {
    lbsda_core::Measurement::on(domain, table, &mut vec![0.0; domain.scratch_len()])?;
    Ok(())
}

/// The operators for detectors of efficiency 1: kets, or matrices if there is crosstalk.
fn build_ideal_operators(experiment: &Experiment) -> Result<Operators> {
    let (dim, outcomes) = (experiment.dim(), &experiment.outcomes);
    let are_kets = experiment.has_only_kets();
    check_entry_count(outcomes.len() * if are_kets { dim } else { dim * dim })?;
    if are_kets {
        let kets = outcomes.iter().flat_map(|outcome| -> Vec<_> {
            let factors = outcome.kets.iter().take(experiment.dims.len());
            let one = Ket::from_element(1, Complex::ONE);
            factors.fold(one, |ket, &id| ket.kronecker(experiment.ket(id))).data.into()
        });
        return Ok(Operators::Kets(kets.collect()));
    }
    let mut ideal = experiment.clone();
    ideal.outcomes.iter_mut().for_each(|outcome| (outcome.seconds, outcome.gain) = (1.0, 1.0));
    Ok(Operators::Matrices(Measurement::new(&ideal)?.matrices()))
}
