//! The analysis of a process.

use nalgebra::DMatrix;

use super::preserving::fit_trace_preserving;
use crate::analysis::pipeline::Description;
use crate::analysis::state::counting::{
    Assessment, FitSummary, Subject, analyse_counts, describe_letters,
};
use crate::analysis::state::model::{Fitted, Model};
use crate::analysis::state::{self, AnalysisOptions};
use crate::error::{Message, Result, ensure, message};
use crate::linalg::folded::{Matrix, count_resolved_eigenvalues, fold};
use crate::model::LinearMap;
use crate::model::experiment::Experiment;
use crate::model::process::Process;
use crate::model::process::choi::transfer_matrix;
use crate::model::target::Target;
use crate::solver::{Settings, Solution};
use crate::statistics::quantities::{QuantityKind, System};
use crate::statistics::uncertainty::Uncertainty;
use crate::table::format_list;

/// [`Description::gap_per_count`] for one, two and three qubits.
const GAPS_PER_COUNT: [f64; 3] = [1e-9, 1e-6, 1e-6];
/// The default number of resamples for one, two and three qubits. Each takes a few seconds.
const DEFAULT_RESAMPLES: [usize; 3] = [1000, 200, 20];
/// The goodness-of-fit test takes eigenvalues below this/√counts as 0, since a fit within its gap
/// can leave that much where the optimum has 0. Counting them as fitted parameters gave 2% of
/// exactly unitary channels a false poor-fit warning at 10⁶ shots.
const MIN_EIGENVALUE: f64 = 0.1;

/// A fitted channel.
pub struct Analysis {
    pub qubits: usize,
    pub preserves_trace: bool,
    /// Rᵢⱼ = tr(Pᵢ E(Pⱼ))/d, in the order of [`format_pauli_name`](crate::model::process::pauli_name).
    pub transfer_matrix: DMatrix<f64>,
    /// The target's transfer matrix.
    pub ideal_transfer_matrix: Option<DMatrix<f64>>,
    /// The quantities, intervals, diagnosis and warnings. Its matrix is J.
    pub findings: state::Analysis,
}

impl Analysis {
    /// J = Σ |i⟩⟨j| ⊗ E(|i⟩⟨j|), with trace d.
    pub fn choi(&self) -> &Matrix {
        &self.findings.metrics.state
    }

    /// The fidelity of J/d to the target's, with its uncertainty.
    pub fn process_fidelity(&self) -> Option<(f64, Uncertainty)> {
        self.findings.get_quantity(QuantityKind::ProcessFidelity)
    }

    /// The average gate fidelity, if the target is unitary.
    pub fn gate_fidelity(&self) -> Option<(f64, Uncertainty)> {
        self.findings.get_quantity(QuantityKind::GateFidelity)
    }

    /// The standard deviations of the transfer matrix, if they were requested.
    pub fn transfer_errors(&self) -> Option<&DMatrix<f64>> {
        self.findings.errors.as_ref()?.deviation.transfer_matrix.as_ref()
    }
}

/// Fits a channel to the counts of a process. `name` heads the summary. The target in `options`
/// comes from [`Process::gate`] or [`Process::target`].
pub fn analyse(name: &str, process: &Process, options: &AnalysisOptions) -> Result<Analysis> {
    ensure!(
        !options.settings.is_single_precision(),
        "a process is fitted in f64 on this machine: leave out {OPT_PRECISION} and {OPT_DEVICE}"
    );
    let findings = analyse_counts(name, process, options)?;
    let to_choi =
        |target: &Target| target.matrix(process.experiment.dim()).scale(process.dim() as f64);
    Ok(Analysis {
        qubits: process.qubits(),
        preserves_trace: process.preserves_trace(),
        transfer_matrix: transfer_matrix(&findings.metrics.state),
        ideal_transfer_matrix: options
            .target
            .as_ref()
            .map(|(_, target)| transfer_matrix(&to_choi(target))),
        findings,
    })
}

impl Subject for Process {
    fn experiment(&self) -> &Experiment {
        &self.experiment
    }

    fn noun(&self) -> &'static str {
        "channel"
    }

    fn basis_len(&self) -> usize {
        self.dim()
    }

    fn describe(&self, total_counts: f64, options: &AnalysisOptions) -> Description {
        let (qubits, preserves_trace) = (self.qubits(), self.preserves_trace());
        let (model_note, order) = if preserves_trace {
            (
                "The channel preserves the trace. The inputs are taken as exact, so errors in \
                 preparing them count as the channel's.",
                "Qubit 0 is the right tensor factor, as in Qiskit".to_owned(),
            )
        } else {
            (
                "Loss is allowed for, and results are of the photons that arrive. The inputs are \
                 taken as exact, and as equally bright unless an intensity column says otherwise.",
                describe_letters(options)
                    + "\nQubit 0 is the first letter, and the left tensor factor",
            )
        };
        let format_count = |count: usize, noun: &str| {
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        Description {
            system: System::Channel { qubits, preserves_trace },
            data: format!(
                "a process on {}, {}, {} outcomes, {total_counts} counts",
                format_count(qubits, "qubit"),
                format_count(self.inputs, "input"),
                self.experiment.outcomes.len()
            ),
            notes: [&[model_note.into()], &self.experiment.notes[..]].concat(),
            conventions: format!(
                "J = Σ |i⟩⟨j| ⊗ E(|i⟩⟨j|), with the input on the left and trace {}. Fidelity is \
                 squared.\n{order}. A gate's control is qubit 0 unless named.",
                self.dim()
            ),
            gap_per_count: GAPS_PER_COUNT[qubits - 1],
            default_resamples: Some(DEFAULT_RESAMPLES[qubits - 1]),
        }
    }

    /// The fitted state is J/d.
    fn fit(
        &self,
        model: &Model,
        counts: &[f64],
        settings: &Settings,
    ) -> Result<(Solution, Fitted)> {
        if !self.preserves_trace() {
            return model.fit(counts, settings);
        }
        let solution = fit_trace_preserving(model.measurement(), counts, settings)?;
        let state = solution.estimate.matrix().unscale(self.dim() as f64);
        let fractions = model.measurement().forward(&fold(&state));
        let brightness = solution.signal / fractions.sum();
        let expected = fractions.iter().map(|fraction| brightness * fraction.max(0.0)).collect();
        Ok((solution, Fitted { state, brightness, expected }))
    }

    fn assess(&self, fit: FitSummary, options: &AnalysisOptions) -> Assessment {
        let (size, state) = (self.experiment.dim(), &fit.fitted.state);
        let measured = size * size - fit.undetermined.count;
        let (determined, unknowns_per_rank, advice) = if self.preserves_trace() {
            // Trace preservation fixes one unknown for each independent input: tr E(ρ) = 1.
            let determined = measured.saturating_sub(self.inputs.min(size)) + 1;
            (
                determined,
                size - 1,
                "check the readout error, and for drift or badly prepared inputs",
            )
        } else {
            let advice =
                "check for inputs of unequal brightness, drift, misaligned plates or wrong labels";
            (measured, size, advice)
        };
        let resolution = fit.resolution.min(fit.total_counts.sqrt() / MIN_EIGENVALUE);
        let undetermined = list_undetermined_elements(self, &fit.undetermined.names);
        let incomplete = (!undetermined.is_empty()).then(|| {
            message!(
                "the inputs or settings are incomplete, and leave elements of the Pauli transfer \
                 matrix undetermined: {}. Other channels may fit as well as this one",
                format_list(undetermined.iter().cloned())
            )
        });
        let reversed =
            options.target.as_ref().and_then(|(_, target)| check_qubit_order(self, target, state));
        Assessment {
            determined,
            absorbed: unknowns_per_rank * count_resolved_eigenvalues(state, resolution),
            rank: count_resolved_eigenvalues(state, fit.total_counts),
            undetermined,
            warnings: incomplete.into_iter().chain(reversed).collect(),
            advice,
        }
    }
}

/// Converts undetermined Pauli strings of J to elements of the transfer matrix, as `input → output`.
fn list_undetermined_elements(process: &Process, strings: &[String]) -> Vec<String> {
    let strings = strings.iter().filter(|string| string.len() == 2 * process.qubits());
    // The identity's row is (1, 0, …, 0) for every trace-preserving channel.
    let is_fixed =
        |output: &str| process.preserves_trace() && output.bytes().all(|letter| letter == b'I');
    let elements = strings.map(|string| string.split_at(process.qubits()));
    elements
        .filter(|(_, output)| !is_fixed(output))
        .map(|(input, output)| format!("{input} → {output}"))
        .collect()
}

/// Warns if the target fits far better with its qubits reversed. Tools differ in their qubit order.
fn check_qubit_order(process: &Process, target: &Target, state: &Matrix) -> Option<Message> {
    let Target::Pure(ket) = target else { return None };
    let reversed = Target::Pure(process.reverse_qubits(ket)).fidelity(state);
    (reversed > 0.5 && reversed > 1.5 * target.fidelity(state)).then(|| {
        message!(
            "with its qubits in the opposite order, the target has the process fidelity \
             {reversed:.4}: name them, as in cnot:1,0, or check the order of the matrix"
        )
    })
}
