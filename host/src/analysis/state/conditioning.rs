//! Whitens a measurement, and bounds what the rounding in that transformation can hide.
//!
//! The solver's gap holds for the whitened operators and their solution. `docs/mathematics.md` derives
//! the terms that extend it to the user's operators and the restored state.

use lbsda_core::poisson::deviance;
use lbsda_core::traits::Domain;
use nalgebra::{Complex, DMatrixView};

use crate::error::Result;
use crate::linalg::Eigendecomposition;
use crate::linalg::folded::{Ket, Matrix, fold, outer_square, product, states, unfold};
use crate::model::LinearMap;
use crate::model::measurement::Measurement;
use crate::solver::{Solution, Whitener};

const EPSILON: f64 = f64::EPSILON;
/// Above this condition number, kets are whitened twice. The second pass removes the first one's
/// error, which is proportional to the condition number.
const MAX_SINGLE_PASS_CONDITION: f64 = 1e4;
/// A direction at the rounding level of the input counts as unmeasured only if the measured directions
/// have a smaller condition number than this. Otherwise it may be the tail of a decaying spectrum.
const MAX_CONDITION_BESIDE_NULL_SPACE: f64 = 1e10;
/// Above this condition number, the predictions of kets are computed in double-double arithmetic.
const MAX_PLAIN_CONDITION: f64 = 1e8;
/// Kets per partial sum of their projectors.
const BLOCK_LEN: usize = 16;

/// A solution, with the whitening undone.
pub struct Fitted {
    pub state: Matrix,
    /// The counts of a whole basis at the full exposure.
    pub brightness: f64,
    pub expected: Vec<f64>,
}

/// The whitening of a measurement. Ĥ = DHD is its operator sum, equilibrated by a diagonal D.
pub struct Conditioning {
    pub whitener: Whitener,
    /// The diagonal of D: powers of two, or 0 for a coordinate that is not measured.
    scales: Vec<f64>,
    /// tr DAᵢD for each outcome.
    scaled_traces: Vec<f64>,
    /// A bound on the rounding error of a prediction, relative to its scaled trace × the signal.
    prediction_error: f64,
    /// Whether predictions need [`compute_expectation`].
    needs_double_double: bool,
    /// The gap per count that the error of the whitened operators can hide. It is infinite if a
    /// measured direction is too weak to be resolved.
    pub operator_error: f64,
}

impl Conditioning {
    /// `kets` gives the ket of each outcome, if all operators have rank one.
    pub fn new(
        measurement: &Measurement,
        party_dims: &[usize],
        kets: Option<impl Iterator<Item = Ket> + Clone>,
        whitens_kets: bool,
    ) -> Result<Self> {
        let (dim, d) = (measurement.dim(), measurement.dim() as f64);
        let sum: Vec<f64> = measurement.adjoint(&vec![1.0; measurement.outcomes()]).data.into();
        // The entries of a ket's projector are products of two amplitudes, and so is their noise.
        let noise = (8.0 * d * EPSILON).powi(if kets.is_some() { 2 } else { 1 });
        let scales = compute_scales(&sum, dim, noise);
        let mut whitener = Whitener::default();
        whitener.push_diagonal(scales.clone());
        let scaled_traces = whitener.whiten_map(measurement).traces().data.into();
        let scaled_sum = whitener.whiten(&sum);
        let rank = whitener.push_inverse_root(scaled_sum.clone())?;

        let (trace, is_dense) = (states(dim).trace(&scaled_sum), whitener.dense_factor_count() > 0);
        let spectrum = is_dense.then(|| Eigendecomposition::from_hermitian(&unfold(&scaled_sum)));
        let inverse_trace = spectrum.as_ref().map_or(d * d / trace, |spectrum| {
            spectrum.values[dim - rank..].iter().map(|value| value.abs().recip()).sum()
        });
        let condition = trace * inverse_trace / rank as f64;

        let max_scale = scales.iter().copied().fold(1.0, f64::max);
        let is_null_space_exact = rank == dim
            || condition * max_scale * max_scale < MAX_CONDITION_BESIDE_NULL_SPACE
                && kets.clone().zip(spectrum).is_none_or(|(kets, spectrum)| {
                    let scales = Ket::from_iterator(dim, scales.iter().map(Complex::from));
                    let kets: Vec<Ket> = kets.map(|ket| ket.component_mul(&scales)).collect();
                    let weight = measure_null_space(&Matrix::from_columns(&kets), &spectrum, rank);
                    weight <= (party_dims.len() as f64 + 1.0) * EPSILON * EPSILON * trace
                });

        let needs_double_double =
            kets.is_some() && (condition > MAX_PLAIN_CONDITION || !is_null_space_exact);
        let order = if is_dense { d } else { 0.0 };
        let operator_error = match kets.filter(|_| whitens_kets) {
            _ if !is_null_space_exact => f64::INFINITY,
            Some(kets) => {
                let mut whitened_sum = sum_whitened_kets(&whitener, kets.clone(), dim);
                if condition > MAX_SINGLE_PASS_CONDITION * d {
                    whitener.push_inverse_root(fold(&whitened_sum))?;
                    whitened_sum = sum_whitened_kets(&whitener, kets, dim);
                }
                let ket_error = (order + party_dims.len() as f64 + 3.0) * EPSILON;
                let sum_error = (BLOCK_LEN as f64 + d) * EPSILON;
                2.0 * (measure_imbalance(&whitened_sum, rank) + sum_error)
                    + 4.0 * ket_error * (d * trace * inverse_trace).sqrt()
            }
            None => {
                let roundings = measurement.rounding_depth() as f64 + 4.0 * order + 8.0;
                let imbalance = measure_imbalance(&unfold(&whitener.whiten(&sum)), rank);
                2.0 * (imbalance + roundings * EPSILON * condition)
            }
        };
        // Beyond this, the first-order terms above do not bound the error.
        let operator_error = if operator_error < 0.1 { operator_error } else { f64::INFINITY };
        let roundings = party_dims.iter().map(|dim| dim * dim).sum::<usize>() as f64 + 8.0;
        let source_norm = if is_dense { inverse_trace } else { d / trace };
        let prediction_error = (roundings + 4.0 * order) * 0.5 * EPSILON * source_norm;
        Ok(Self {
            whitener,
            scales,
            scaled_traces,
            prediction_error,
            needs_double_double,
            operator_error,
        })
    }

    /// The physical state of a whitened solution, and the gap that holds for it.
    pub fn restore(
        &self,
        measurement: &Measurement,
        kets: impl Iterator<Item = Ket> + Clone,
        solution: &Solution,
        [counts, background]: [&[f64]; 2],
    ) -> Result<(Fitted, f64)> {
        let (domain, signal) = (states(measurement.dim()), solution.signal);
        let mut source = self.whitener.restore(&solution.estimate.to_point(domain)?);
        let worst_errors: Vec<f64> =
            self.scaled_traces.iter().map(|trace| signal * self.prediction_error * trace).collect();
        let mut shift = 0.0;
        loop {
            let brightness = signal * domain.trace(&source);
            let state = unfold(&domain.normalized(source.clone()));
            let (signals, errors): (Vec<f64>, Vec<f64>) = if self.needs_double_double {
                // Only the rounding of the kets themselves remains.
                let predict = |(ket, worst_error): (Ket, &f64)| {
                    let mean = brightness * compute_expectation(&ket, &state);
                    (mean, 10.0 * (EPSILON * mean.abs() * worst_error).sqrt())
                };
                kets.clone().zip(&worst_errors).map(predict).unzip()
            } else {
                (measurement.forward(&source).scale(signal).data.into(), worst_errors.clone())
            };
            let expected: Vec<f64> = signals
                .iter()
                .zip(background)
                .map(|(mean, background)| mean.max(0.0) + background)
                .collect();
            let misfit_error = bound_likelihood_error(counts, &expected, &errors);
            if misfit_error.is_finite() || shift > 4.0 * self.prediction_error {
                // No state explains the counts better than the counts themselves do.
                let pairs = counts.iter().copied().zip(expected.iter().copied());
                let saturated = (0.5 * deviance(pairs)).max(solution.gap) + misfit_error;
                let extended = solution.gap
                    + counts.iter().sum::<f64>() * self.operator_error
                    + bound_likelihood_error(counts, &expected, &worst_errors);
                let gap = if shift > 0.0 { saturated } else { saturated.min(extended) };
                return Ok((Fitted { state, brightness, expected }, gap));
            }
            // Rounding may have made an observed outcome impossible. A multiple of D² corrects that.
            shift = (4.0 * shift).max(self.prediction_error / 256.0);
            let diagonal = source.iter_mut().step_by(self.scales.len() + 1);
            diagonal.zip(&self.scales).for_each(|(entry, scale)| *entry += shift * scale * scale);
        }
    }
}

/// The maximum change of the log-likelihood if each mean is off by twice its error: once in the state,
/// and once in the prediction from it.
fn bound_likelihood_error(counts: &[f64], means: &[f64], errors: &[f64]) -> f64 {
    let change = |((&count, &mean), &error): ((&f64, &f64), &f64)| match count > 0.0 {
        true if mean <= 4.0 * error => f64::INFINITY,
        true => 2.0 * error * (1.0 - count / mean).abs() + 8.0 * count * (error / mean).powi(2),
        false => 2.0 * error,
    };
    counts.iter().zip(means).zip(errors).map(change).sum()
}

/// v*ρv, with an error of order ε² times the sum of its terms' magnitudes.
fn compute_expectation(ket: &Ket, state: &Matrix) -> f64 {
    let (mut high, mut low) = (0.0, 0.0);
    for (column, b) in state.column_iter().zip(ket) {
        for (entry, a) in column.iter().zip(ket) {
            let (re, im) = (entry.re, entry.im);
            for [x, y, z] in
                [[a.re, re, b.re], [a.im, im, b.re], [a.im, re, b.im], [-a.re, im, b.im]]
            {
                let (term, sum) = (x * y * z, high + x * y * z);
                let added = sum - high;
                low += (high - (sum - added)) + (term - added);
                low += (x * y).mul_add(z, -term) + x.mul_add(y, -(x * y)) * z;
                high = sum;
            }
        }
    }
    high + low
}

/// Σ ‖N*v‖² over the columns v of `kets`, where N spans the numerical null space of their sum.
fn measure_null_space(kets: &Matrix, spectrum: &Eigendecomposition, rank: usize) -> f64 {
    let nullity = kets.nrows() - rank;
    let null_space = spectrum.vectors.columns(0, nullity).into_owned();
    // The eigenvectors of the sum have errors of order εκ, which one refinement step removes.
    let threshold = spectrum.values[nullity];
    let inverse =
        outer_square(&spectrum.factor(|value| if value < threshold { 0.0 } else { value.recip() }));
    let adjoint = kets.adjoint();
    let correction = product(&inverse, &product(kets, &product(&adjoint, &null_space)));
    product(&adjoint, &(null_space - correction)).norm_squared()
}

/// Powers of two that bring each diagonal entry of the folded `sum` within a factor 4 of the largest.
/// An entry below `noise` × the largest gets 0.
fn compute_scales(sum: &[f64], dim: usize, noise: f64) -> Vec<f64> {
    let diagonal = sum.iter().step_by(dim + 1);
    let max_entry = diagonal.clone().copied().fold(0.0, f64::max);
    let scale = |&entry: &f64| match entry > noise * max_entry {
        true => libm::scalbn(1.0, libm::ilogb(max_entry / entry) / 2),
        false => 0.0,
    };
    diagonal.map(scale).collect()
}

/// Σ Wvv*W*, with compensated addition of partial sums.
fn sum_whitened_kets(whitener: &Whitener, kets: impl Iterator<Item = Ket>, dim: usize) -> Matrix {
    let mut entries: Vec<_> = kets.flat_map(|ket| Vec::from(ket.data)).collect();
    entries.chunks_exact_mut(dim).for_each(|ket| whitener.whiten_ket(ket));
    let [mut sum, mut compensation] = [(); 2].map(|()| Matrix::zeros(dim, dim));
    for block in entries.chunks(BLOCK_LEN * dim) {
        let term = outer_square(&DMatrixView::from_slice(block, dim, block.len() / dim).into())
            - compensation;
        let next = &sum + &term;
        (compensation, sum) = ((&next - sum) - term, next);
    }
    sum
}

/// The largest distance from 1 of the `rank` largest eigenvalues.
fn measure_imbalance(sum: &Matrix, rank: usize) -> f64 {
    let dim = sum.nrows();
    if rank == dim {
        return (sum - Matrix::identity(dim, dim)).norm();
    }
    let distances = Eigendecomposition::from_hermitian(sum).values.into_iter().skip(dim - rank);
    distances.map(|value| (value - 1.0).abs()).max_by(f64::total_cmp).unwrap_or(0.0)
}
