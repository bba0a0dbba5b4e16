//! The maximum-likelihood trace-preserving channel, by the method of multipliers.
//!
//! For a multiplier Λ of the constraint Tr_out J = I, the solver minimises
//!
//! > tr(HX) − Σ nᵢ log tr(AᵢX) over X ⪰ 0, with H = Λ ⊗ I.
//!
//! Every channel has tr(HJ) = tr Λ, so no channel's log-likelihood exceeds that of X by more than
//! the solver's gap. With T = Tr_out X, J = (T^(−½) ⊗ I) X (T^(−½) ⊗ I) is a channel. Its gap is
//! the solver's plus the *loss*, log L(X) − log L(J). Each *round* is one such fit, followed by a
//! BFGS step on Λ that takes the dual's gradient T − I towards zero.

use std::time::Instant;

use lbsda_core::Status;
use nalgebra::DMatrix;

use crate::error::Result;
use crate::linalg::Eigendecomposition;
use crate::linalg::folded::{
    Matrix, PAULIS, Vector, congruence, fold, fold_identity, outer_square, unfold, unit_vector,
};
use crate::model::LinearMap;
use crate::model::measurement::Measurement;
use crate::model::process::choi::{
    add_on_input, congruence_on_input, list_tensor_products, trace_output,
};
use crate::solver::{Estimate, Settings, Solution, Whitener, fit_map};

/// The probes' counts, as a multiple of the real ones. More save rounds, and cost steps in each.
/// From 2 to 4, nearly unitary channels took a quarter less time than at 1, and others about as much.
const PROBE_WEIGHT: f64 = 3.0;
/// Most fits take fewer than ten rounds.
const MAX_ROUNDS: usize = 60;
/// A round's gap is this many times the last round's loss. Solving more exactly wastes steps while
/// Λ is still wrong, and solving less exactly makes the gradient noisy.
const ROUND_GAP_FACTOR: f64 = 3.0;
/// If a round fails to halve the loss, its fit was too inexact, and all later rounds' gaps are
/// multiplied by this. A smaller factor recovers in fewer rounds, and makes each slower.
const GAP_REDUCTION: f64 = 0.2;
/// The largest fraction of the final gap that the loss may make up. It is small because the loss is a
/// real error, whereas the solver's gap is mostly a loose bound. A smaller fraction takes more rounds.
const MAX_LOSS_FRACTION: f64 = 0.02;
/// A bound on the relative rounding error of a term of the log-likelihood.
const ROUNDING: f64 = 64.0 * f64::EPSILON;

/// The certified fit. Its estimate is the Choi matrix, with trace d.
pub fn fit_trace_preserving(
    measurement: &Measurement,
    counts: &[f64],
    settings: &Settings,
) -> Result<Solution> {
    AugmentedMap::new(measurement).solve(counts, settings)
}

/// The outcomes of whole circuits, followed by the probes σₖ ⊗ I.
///
/// The states σₖ span all inputs. Each channel gives a probe probability 1, so counts on the probes
/// change no channel's likelihood. They penalise T ≠ I, as in an augmented Lagrangian: T then
/// depends smoothly on Λ, even where the real inputs do not determine it.
struct AugmentedMap<'a> {
    measurement: &'a Measurement,
    /// The folded σₖ, as columns.
    probes: DMatrix<f64>,
}

impl<'a> AugmentedMap<'a> {
    fn new(measurement: &'a Measurement) -> Self {
        let [identity, x, y, z] = PAULIS.map(|pauli| unfold(&pauli));
        let corners = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
        let tetrahedron = corners.map(|[a, b, c]| {
            (&identity + (x.scale(a) + y.scale(b) + z.scale(c)).unscale(3f64.sqrt())).unscale(2.0)
        });
        let size = measurement.dim();
        let probes = list_tensor_products(&tetrahedron, size.ilog2() as usize / 2);
        let probes = DMatrix::from_iterator(size, size, probes.iter().flat_map(fold));
        Self { measurement, probes }
    }

    fn solve(&self, counts: &[f64], settings: &Settings) -> Result<Solution> {
        let (started, total) = (Instant::now(), counts.iter().sum::<f64>());
        let probe_counts =
            vec![PROBE_WEIGHT * total / self.probes.ncols() as f64; self.probes.ncols()];
        let all_counts = [counts, &probe_counts].concat();
        let rounding = ROUNDING * (1.0 + PROBE_WEIGHT) * total;
        let tolerance = settings.stopping_gap().max(3.0 * rounding);
        let task = settings.observer.task("rounds", None);

        let traces = self.traces();
        let mut dual = DualIteration::new(self.compute_curvature(&all_counts, &traces));
        let mut start = settings.start.as_ref().map(Estimate::matrix);
        // At the first Λ, the loss is about a nat for each constraint.
        let (mut loss, mut gap_scale) = (self.probes.ncols() as f64, 1.0);
        let (mut best, mut iterations) = (None::<Solution>, 0);
        for _ in 0..MAX_ROUNDS {
            let gap = (gap_scale * (ROUND_GAP_FACTOR * loss).max(0.9 * tolerance - rounding))
                .max(rounding);
            let inner = Settings { gap, observer: task.inner(), ..Settings::default() };
            let (solution, relaxed, whitening_error) =
                self.fit_relaxed(&dual.multiplier, &all_counts, start.take(), inner)?;
            let survival = trace_output(&relaxed);
            let before = self.forward(&relaxed);
            let choi = congruence_on_input(&compute_power(&survival, -0.5), unfold(&relaxed));
            let after = self.forward(&fold(&choi));
            let last = std::mem::replace(
                &mut loss,
                sum_logs(&all_counts, |index| before[index] / after[index]),
            );
            if best.is_some()
                && loss.abs() > 0.5 * last.abs()
                && last.abs() > MAX_LOSS_FRACTION * tolerance
            {
                gap_scale *= GAP_REDUCTION;
            }

            iterations += solution.iterations;
            let is_stalled = solution.gap > gap && loss < solution.gap;
            let gap = (solution.gap + loss).max(0.0) + rounding;
            let is_done = gap <= tolerance && loss <= MAX_LOSS_FRACTION * tolerance + rounding;
            if is_done || best.as_ref().is_none_or(|best| gap < best.gap) {
                let sum = after.as_slice()[..counts.len()].iter().sum::<f64>();
                let objective = -sum_logs(counts, |index| after[index] / sum) / total;
                let estimate = Estimate::Hermitian(choi.clone());
                // A fit that has reached `tolerance` can miss the requested gap only through rounding.
                let status = if is_done { Some(Status::RoundingFloor) } else { solution.status };
                // These errors are usually within `rounding`, and further rounds do not reduce them.
                let errors = whitening_error
                    + self.bound_prediction_error(&all_counts, &traces, [&before, &after]);
                best = Some(Solution {
                    estimate,
                    objective,
                    gap: gap + (errors - rounding).max(0.0),
                    status,
                    ..solution
                });
            }
            task.advance(1)?;
            if is_done || is_stalled {
                break;
            }
            dual.ascend(survival);
            start = Some(choi);
        }
        let best = best.expect("there is at least one round");
        let seconds = started.elapsed().as_secs_f64();
        let mut solution =
            Solution { iterations, seconds, signal: total, warnings: Vec::new(), ..best };
        solution.update_status(settings);
        Ok(solution)
    }

    /// Bounds the rounding error of the loss. The `probabilities` have an absolute error in proportion
    /// to their operators' `traces`, which matters where an observed outcome is nearly impossible.
    fn bound_prediction_error(
        &self,
        counts: &[f64],
        traces: &Vector,
        probabilities: [&Vector; 2],
    ) -> f64 {
        let unit_error = f64::from(self.dim().ilog2() + 1) * f64::EPSILON;
        let observed =
            || counts.iter().zip(traces).enumerate().filter(|(_, (count, _))| **count > 0.0);
        let bound = |probabilities: &Vector| -> f64 {
            let relative_error =
                |index: usize, trace: f64| unit_error * trace / probabilities[index].max(0.0);
            observed()
                .map(|(index, (count, &trace))| {
                    count * bound_log_error(relative_error(index, trace))
                })
                .sum()
        };
        probabilities.into_iter().map(bound).sum()
    }

    /// The fit for H = Λ ⊗ I, its folded X with tr(HX) = tr Λ, and the gap that the rounding of the
    /// whitening can hide.
    ///
    /// Only Λ is whitened, and never the sum of the operators. The probes keep the condition number of
    /// the optimal Λ at most 1 + d/3, even if the inputs are nearly dependent.
    fn fit_relaxed(
        &self,
        multiplier: &Vector,
        counts: &[f64],
        start: Option<Matrix>,
        settings: Settings,
    ) -> Result<(Solution, Vec<f64>, f64)> {
        let multiplier = multiplier / unfold(multiplier.as_slice()).trace().re;
        let start = start.map(|choi| congruence_on_input(&compute_power(&multiplier, 0.5), choi));
        let settings = Settings { start: start.map(Estimate::Hermitian), ..settings };
        let mut whitener = Whitener::default();
        let sum = tensor_identity(&multiplier);
        whitener.push_inverse_root(sum.clone())?;
        // This is at least 1 if Λ is singular to rounding.
        let imbalance = unfold(&whitener.whiten(&sum)) - Matrix::identity(self.dim(), self.dim());
        let imbalance = Eigendecomposition::from_hermitian(&imbalance).range().map(f64::abs);
        let whitening_error =
            bound_log_error(imbalance[0].max(imbalance[1])) * counts.iter().sum::<f64>();
        let solution = fit_map(&whitener.whiten_map(self), counts, &[], &settings)?;
        let relaxed = whitener.restore(&fold(&solution.estimate.matrix()));
        Ok((solution, relaxed, whitening_error))
    }

    /// Σ N |ρᵀ⟩⟩⟨⟨ρᵀ| over the circuits and probes, each with input ρ and N shots. Away from the
    /// boundary of positivity, it maps I to the optimal Λ, and an error in T to the step in Λ that
    /// corrects it.
    fn compute_curvature(&self, counts: &[f64], traces: &Vector) -> DMatrix<f64> {
        let size = self.measurement.dim();
        let response = |input: &Vector| self.forward(&tensor_identity(input));

        let weight = |index: usize| {
            if counts[index] > 0.0 { counts[index] / traces[index].powi(2) } else { 0.0 }
        };
        let weights = Vector::from_fn(counts.len(), |index, _| weight(index));
        let column = |entry: usize| {
            trace_output(
                self.adjoint(
                    response(&unit_vector(entry, size)).component_mul(&weights).as_slice(),
                )
                .as_slice(),
            )
        };
        DMatrix::from_columns(&(0..size).map(column).collect::<Vec<_>>())
    }
}

impl LinearMap for AugmentedMap<'_> {
    fn dim(&self) -> usize {
        self.measurement.dim()
    }

    fn forward(&self, choi: &[f64]) -> Vector {
        let mut probabilities = self.measurement.forward(choi);
        probabilities.extend(self.probes.tr_mul(&trace_output(choi)).iter().copied());
        probabilities
    }

    fn adjoint(&self, weights: &[f64]) -> Vector {
        let (real, probe_counts) = weights.split_at(self.measurement.outcomes());
        let mut sum = self.measurement.adjoint(real);
        add_on_input(sum.as_mut_slice(), &(&self.probes * Vector::from_column_slice(probe_counts)));
        sum
    }

    fn rounding_depth(&self) -> usize {
        self.measurement.rounding_depth().max(self.probes.ncols()) + 1
    }

    fn cost(&self) -> usize {
        self.measurement.cost() + self.probes.len()
    }
}

/// The maximum error of a logarithm whose argument has this relative error.
fn bound_log_error(relative_error: f64) -> f64 {
    -(-relative_error.min(1.0)).ln_1p()
}

/// `input` ⊗ I, both folded.
fn tensor_identity(input: &Vector) -> Vec<f64> {
    let mut choi = vec![0.0; input.len().pow(2)];
    add_on_input(&mut choi, input);
    choi
}

/// Σ nᵢ log `probability`(i), over the outcomes that have counts.
fn sum_logs(counts: &[f64], probability: impl Fn(usize) -> f64) -> f64 {
    let observed = counts.iter().enumerate().filter(|(_, count)| **count > 0.0);
    observed.map(|(index, count)| count * probability(index).ln()).sum()
}

/// A power of a folded positive definite matrix.
fn compute_power(folded: &Vector, exponent: f64) -> Matrix {
    outer_square(
        &Eigendecomposition::from_hermitian(&unfold(folded.as_slice()))
            .factor(|value| value.powf(exponent)),
    )
}

/// The BFGS iteration on the dual problem.
struct DualIteration {
    /// Λ, folded.
    multiplier: Vector,
    /// The estimate of the dual's inverse Hessian, with its sign changed.
    curvature: DMatrix<f64>,
    /// The initial `curvature`. The true one is at least as large, and seldom ten times as large.
    initial: DMatrix<f64>,
    /// The last step, and the gradient before it.
    last: Option<(Vector, Vector)>,
}

impl DualIteration {
    fn new(curvature: DMatrix<f64>) -> Self {
        let multiplier = &curvature * fold_identity(curvature.nrows().isqrt());
        Self { multiplier, initial: curvature.clone(), curvature, last: None }
    }

    /// One step of BFGS, from the T of the current Λ.
    fn ascend(&mut self, survival: Vector) {
        let gradient = &survival - fold_identity(survival.len().isqrt());
        if let Some((step, before)) = self.last.take() {
            let gradient_change = before - &gradient;
            let (image, product) = (&self.curvature * &gradient_change, step.dot(&gradient_change));
            // Skip the update if it implies under 0.3 or over 20 times the initial curvature. Such
            // a change in the gradient is noise from an inexact round.
            let initial = &self.initial * &gradient_change;
            if product > 0.3 * gradient_change.dot(&initial) && step.norm() < 20.0 * initial.norm()
            {
                let gain = (1.0 + gradient_change.dot(&image) / product) / product;
                self.curvature.ger(gain, &step, &step, 1.0);
                self.curvature.ger(-1.0 / product, &step, &image, 1.0);
                self.curvature.ger(-1.0 / product, &image, &step, 1.0);
            }
        }
        let mut step = &self.curvature * &gradient;
        // Λ may at most halve in any direction, and so stays positive definite.
        let relative = congruence(&compute_power(&self.multiplier, -0.5), &unfold(step.as_slice()));
        step /= (-2.0 * Eigendecomposition::from_hermitian(&relative).range()[0]).max(1.0);
        self.multiplier += &step;
        self.last = Some((step, gradient));
    }
}
