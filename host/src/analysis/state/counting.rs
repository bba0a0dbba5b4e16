//! Counts of an [`Experiment`] as a data set, for a state or for a Choi matrix.

use lbsda_core::poisson::deviance;
use rand_xorshift::XorShiftRng;

use super::model::{Fitted, Model};
use super::{Analysis, AnalysisOptions};
use crate::analysis::pipeline::{Dataset, Description, Diagnosis, run_pipeline};
use crate::error::{Context, Message, Result, ensure, message};
use crate::linalg::folded::count_resolved_eigenvalues;
use crate::model::LinearMap;
use crate::model::experiment::{Experiment, Sampling};
use crate::solver::{Settings, Solution};
use crate::statistics::comparison::{Comparison, FittedCount};
use crate::statistics::completeness::Undetermined;
use crate::statistics::goodness::{GoodnessOfFit, absorbed_fraction};
use crate::statistics::quantities::System;
use crate::statistics::sampling::draw_counts;

const MAX_COUNTS: f64 = 1e15;
/// A fit that stops early leaves counts in eigenvalues that are 0 at the optimum: 9 per nat of its
/// gap on the James counts. Up to this many per nat do not raise the rank, which would hide a misfit.
const COUNTS_PER_NAT: f64 = 30.0;
/// A resample without counts is drawn again, up to this many times.
const MAX_DRAWS: usize = 1000;

/// Fits a state to the counts of an experiment. `name` heads the summary.
pub fn analyse(name: &str, experiment: &Experiment, options: &AnalysisOptions) -> Result<Analysis> {
    analyse_counts(name, experiment, options)
}

/// What counts are fitted to: a state or a channel.
pub(in crate::analysis) trait Subject: Sync {
    fn experiment(&self) -> &Experiment;
    /// "state" or "channel", for messages.
    fn noun(&self) -> &'static str;
    /// The number of outcomes in a complete basis or circuit.
    fn basis_len(&self) -> usize;
    fn describe(&self, total_counts: f64, options: &AnalysisOptions) -> Description;
    fn fit(&self, model: &Model, counts: &[f64], settings: &Settings)
    -> Result<(Solution, Fitted)>;
    fn assess(&self, fit: FitSummary, options: &AnalysisOptions) -> Assessment;
}

/// The input of [`Subject::assess`].
pub(in crate::analysis) struct FitSummary<'a> {
    pub fitted: &'a Fitted,
    pub undetermined: Undetermined,
    pub total_counts: f64,
    /// The inverse of the smallest eigenvalue that the fit's gap resolves.
    pub resolution: f64,
}

/// The degrees of freedom of a fit, and its subject's own warnings.
pub(in crate::analysis) struct Assessment {
    /// The number of unknowns that the counts determine, including the brightness.
    pub determined: usize,
    /// The degrees of freedom that the fit removes from the deviance, if all are determined. That is
    /// about rd at rank r: all d² at full rank, but fewer where positivity binds.
    pub absorbed: usize,
    /// The rank that the intervals assume.
    pub rank: usize,
    pub undetermined: Vec<String>,
    pub warnings: Vec<Message>,
    /// What to check after a poor fit.
    pub advice: &'static str,
}

pub(in crate::analysis) fn analyse_counts(
    name: &str,
    subject: &dyn Subject,
    options: &AnalysisOptions,
) -> Result<Analysis> {
    let (experiment, counts) = (subject.experiment(), subject.experiment().counts());
    let total: f64 = counts.iter().sum();
    ensure!(total > 0.0, "there are no counts");
    let background: f64 = experiment.outcomes.iter().map(|outcome| outcome.background).sum();
    for (sum, what) in [(total, "counts"), (background, "backgrounds")] {
        ensure!(sum <= MAX_COUNTS, LimitExceeded: "the {what} add up to {sum:e}, more than the limit of {MAX_COUNTS:e}");
    }
    let is_finite = experiment.full_exposure().iter().all(|factor| factor.is_finite());
    ensure!(is_finite, "an efficiency times an intensity is too large");
    if let Some((name, target)) = &options.target {
        let (target_dim, dim, noun) = (target.dim(), experiment.dim(), subject.noun());
        ensure!(
            target_dim == dim,
            "the target {name} has dimension {target_dim}, but the {noun} has {dim}"
        );
    }
    run_pipeline(
        name,
        &CountData { subject, model: Model::new(experiment)?, counts, total },
        options,
    )
}

struct CountData<'a> {
    subject: &'a dyn Subject,
    model: Model<'a>,
    counts: Vec<f64>,
    total: f64,
}

impl Dataset for CountData<'_> {
    fn describe(&self, options: &AnalysisOptions) -> Description {
        self.subject.describe((self.total * 100.0).round() / 100.0, options)
    }

    fn observations(&self) -> (&dyn LinearMap, &[f64], &[f64]) {
        (self.model.measurement(), &self.counts, self.model.background())
    }

    fn fit(&self, settings: &Settings) -> Result<(Solution, Fitted)> {
        self.subject.fit(&self.model, &self.counts, settings)
    }

    fn diagnose(
        &self,
        solution: &Solution,
        fitted: &Fitted,
        options: &AnalysisOptions,
    ) -> Diagnosis {
        let Self { subject, ref counts, total, .. } = *self;
        let (experiment, basis_len, noun) =
            (subject.experiment(), subject.basis_len(), subject.noun());
        // A channel is of qubits, even if its inputs are given as amplitudes.
        let is_qubits = experiment.is_qubit_system() || basis_len < experiment.dim();
        let undetermined = Undetermined::from_measurement(self.model.measurement(), is_qubits);
        let is_complete = undetermined.count == 0;
        let resolution = total / (1.0 + COUNTS_PER_NAT * solution.gap);
        let assessment = subject
            .assess(FitSummary { fitted, undetermined, total_counts: total, resolution }, options);
        let Assessment { determined, rank, .. } = assessment;

        let fixed_totals = match experiment.sampling {
            Sampling::Poisson => 0,
            // One of the totals is the brightness, which is counted in `determined`.
            Sampling::Shots => {
                counts
                    .chunks(basis_len)
                    .filter(|basis| basis.iter().any(|&count| count > 0.0))
                    .count()
                    - 1
            }
        };
        let absorbed = determined.min(assessment.absorbed) + fixed_totals;
        let absorbed = (absorbed as f64 * absorbed_fraction(&fitted.expected)).round() as usize;

        let mut warnings = experiment.warnings.clone();
        if counts.iter().all(|&count| count <= 1.0)
            && counts.iter().any(|count| count.fract() > 0.0)
        {
            warnings.push(message!(
                "no count is above 1, so these look like rates or probabilities. The {noun} is \
                 right, but the deviance and intervals need the numbers of events"
            ));
        }
        if solution.signal < 1e-3 * total {
            warnings.push(message!(
                "the background alone accounts for the counts, so the {noun} means nothing"
            ));
        }
        warnings.extend(assessment.warnings);

        let [seconds, gain] = experiment.full_exposure();
        let brightness = fitted.brightness / (experiment.dim() / basis_len) as f64 / seconds / gain;
        let compared =
            experiment.outcomes.iter().zip(&fitted.expected).map(|(outcome, &expected)| {
                FittedCount { label: outcome.label.clone(), counts: outcome.counts, expected }
            });
        Diagnosis {
            goodness: GoodnessOfFit::from_bins(pair_counts(counts, &fitted.expected), absorbed),
            advice: assessment.advice.into(),
            redundancy: counts.len().saturating_sub(determined + fixed_totals),
            parameter_count: determined.min(rank * (2 * experiment.dim() - rank)),
            is_complete,
            undetermined: assessment.undetermined,
            warnings,
            comparison: Comparison::Counts(compared.collect()),
            brightness: Some(brightness)
                .filter(|rate| rate.is_finite() && experiment.sampling == Sampling::Poisson),
        }
    }

    fn resample(
        &self,
        source: Option<&Fitted>,
        rng: &mut XorShiftRng,
        settings: &Settings,
    ) -> Result<(Fitted, f64)> {
        let means = source.map_or(&self.counts, |fitted| &fitted.expected);
        let (sampling, basis_len) = (self.subject.experiment().sampling, self.subject.basis_len());
        // A data set without counts would not have been analysed.
        let counts = (0..MAX_DRAWS)
            .map(|_| draw_counts(sampling, basis_len, means, rng))
            .find(|draw| {
                !draw.as_ref().is_ok_and(|counts| counts.iter().all(|&count| count == 0.0))
            })
            .context("there are too few counts for error bars")??;
        let (_, fitted) = self.subject.fit(&self.model, &counts, settings)?;
        let deviance = deviance(pair_counts(&counts, &fitted.expected));
        Ok((fitted, deviance))
    }
}

/// Pairs (count, expected count).
fn pair_counts<'a>(
    counts: &'a [f64],
    expected: &'a [f64],
) -> impl Iterator<Item = (f64, f64)> + Clone {
    // The expected value of a tiny count may have been rounded to zero.
    counts.iter().zip(expected).map(|(&count, &expected)| (count, expected.max(count * 1e-100)))
}

/// The definition of the polarisation letters.
pub(in crate::analysis) fn describe_letters(options: &AnalysisOptions) -> String {
    let [right, left] = if options.swap_circular { ['−', '+'] } else { ['+', '−'] };
    format!(
        "H = 0 = (1, 0), V = 1 = (0, 1), D, A = (H ± V)/√2, R = (H {right} iV)/√2, \
         L = (H {left} iV)/√2."
    )
}

impl Subject for Experiment {
    fn experiment(&self) -> &Experiment {
        self
    }

    fn noun(&self) -> &'static str {
        "state"
    }

    fn basis_len(&self) -> usize {
        self.dim()
    }

    fn describe(&self, total_counts: f64, options: &AnalysisOptions) -> Description {
        let system = match &self.dims[..] {
            [2] => "1 qubit".to_owned(),
            dims if self.is_qubit_system() => format!("{} qubits", dims.len()),
            dims => {
                let dims: Vec<_> = dims.iter().map(usize::to_string).collect();
                format!("dimension {}", dims.join(" × "))
            }
        };
        let order = match self.sampling {
            Sampling::Poisson => "The first letter is the left tensor factor",
            Sampling::Shots => "Bit 0 is the +1 eigenstate, and qubit 0 is the right tensor factor",
        };
        let negativity = if self.dims == [2, 2] { " A Bell state has negativity 1/2." } else { "" };
        Description {
            system: System::Parties(self.dims.clone()),
            data: format!("{system}, {} outcomes, {total_counts} counts", self.outcomes.len()),
            notes: self.notes.clone(),
            conventions: format!(
                "{}\n{order}. Fidelity is squared.{negativity}",
                describe_letters(options)
            ),
            // The concurrence depends on the square root of an eigenvalue near 0, and small fits are cheap.
            gap_per_count: if self.dim() <= 8 { 1e-11 } else { 1e-6 },
            default_resamples: Some(if self.dim() <= 16 { 1000 } else { 100 }),
        }
    }

    fn fit(
        &self,
        model: &Model,
        counts: &[f64],
        settings: &Settings,
    ) -> Result<(Solution, Fitted)> {
        model.fit(counts, settings)
    }

    fn assess(&self, fit: FitSummary, _: &AnalysisOptions) -> Assessment {
        let rank = count_resolved_eigenvalues(&fit.fitted.state, fit.resolution);
        Assessment {
            determined: self.dim().pow(2) - fit.undetermined.count,
            absorbed: self.dim() * rank,
            rank,
            warnings: fit.undetermined.warning().into_iter().collect(),
            undetermined: fit.undetermined.names,
            advice: match self.sampling {
                Sampling::Poisson => {
                    "check for drift, misaligned analysers, unequal detectors or wrong labels"
                }
                Sampling::Shots => "check the order of the bits, the readout error, and for drift",
            },
        }
    }
}
