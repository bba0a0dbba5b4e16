//! The confidence interval of each reported quantity, and whether it is determined.

mod entanglement;
mod inversion;
mod mixed_fidelity;
mod spectrum;

use std::f64::consts::FRAC_1_PI;

use lbsda_core::stream::default_rng;
use nalgebra::Complex;

use self::inversion::draw_normal;
use self::spectrum::SpectralLimits;
use super::intervals::{Interval, IntervalEstimator};
use super::quantities::{QuantityKind, StateMetrics, System, to_gate_fidelity};
use crate::linalg::folded::{Matrix, PAULIS, count_resolved_eigenvalues, outer_square, unfold};
use crate::model::target::Target;

/// A quantity that the settings fix to within this is determined, regardless of shot noise.
const DETERMINED_TOLERANCE: f64 = 1e-4;
/// With incomplete settings above this dimension, only fits of low rank are searched to see whether
/// positivity determines them. It seldom determines others, and the search takes seconds.
const MAX_SEARCH_DIM: usize = 16;

/// The confidence interval, bias-corrected estimate and identifiability of one value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Uncertainty {
    /// The 95% interval. For an undetermined value it is the range that the settings allow.
    pub limits: Option<[f64; 2]>,
    /// An estimate without the bias of the fit.
    pub unbiased: Option<f64>,
    /// Whether the settings leave it undetermined, so that its value in the fit is arbitrary.
    pub is_undetermined: bool,
}

impl From<Interval> for Uncertainty {
    fn from(Interval { limits, unbiased, is_undetermined }: Interval) -> Self {
        Self {
            limits: Some(limits),
            unbiased: unbiased.filter(|_| !is_undetermined),
            is_undetermined,
        }
    }
}

/// The fitted quantities that need intervals.
pub struct IntervalRequest<'a> {
    pub metrics: &'a StateMetrics,
    pub system: &'a System,
    pub target: Option<&'a Target>,
    /// Whether quantities other than the fidelity get intervals.
    pub all_intervals: bool,
    pub seed: u64,
}

impl IntervalRequest<'_> {
    /// An uncertainty for each value of each quantity, in their order.
    pub fn compute_intervals(&self, estimator: &IntervalEstimator) -> Vec<Vec<Uncertainty>> {
        use QuantityKind::*;
        let (state, is_complete) =
            (&self.metrics.state.unscale(self.system.trace()), estimator.input.is_complete);
        let spectral = self
            .all_intervals
            .then(|| SpectralLimits::new(estimator, state, &mut default_rng(self.seed)));
        let without_limits =
            |is_undetermined| Uncertainty { is_undetermined, ..Uncertainty::default() };
        let mut uncertainties: Vec<Vec<Uncertainty>> = Vec::new();
        for (quantity, undetermined) in
            self.metrics.quantities.iter().zip(self.find_undetermined(estimator, state))
        {
            let kind = quantity.kind;
            uncertainties.push(match (kind, self.target, &spectral) {
                (Fidelity | ProcessFidelity, Some(target), _) => {
                    vec![
                        self.compute_fidelity_interval(estimator, state, target, undetermined[0])
                            .into(),
                    ]
                }
                (GateFidelity, ..) => {
                    // The process fidelity is the first quantity.
                    let (process, convert) =
                        (uncertainties[0][0], |value| to_gate_fidelity(value, self.system.trace()));
                    let limits = process.limits.map(|limits| limits.map(convert));
                    vec![Uncertainty { limits, unbiased: process.unbiased.map(convert), ..process }]
                }
                (Transmission, ..) => vec![without_limits(!is_complete); undetermined.len()],
                (Bloch | MeanPhotons | WignerOrigin, ..) if self.all_intervals || !is_complete => {
                    let compute = |(observable, range): (Matrix, _)| match estimator
                        .interval(&observable, range)
                    {
                        interval if self.all_intervals => interval.into(),
                        interval => without_limits(interval.is_undetermined),
                    };
                    list_observables(kind, state.nrows()).into_iter().map(compute).collect()
                }
                (.., Some(spectral)) if undetermined.contains(&false) => {
                    let intervals = match kind {
                        Purity => vec![spectral.purity],
                        Entropy => vec![Interval::between(spectral.entropy())],
                        Eigenvalues | KrausWeights => {
                            spectral.eigenvalues.iter().copied().map(Interval::between).collect()
                        }
                        _ => vec![entanglement::compute_interval(estimator, kind)],
                    };
                    let select = |(interval, is_undetermined): (Interval, bool)| {
                        if is_undetermined { without_limits(true) } else { interval.into() }
                    };
                    intervals.into_iter().zip(undetermined).map(select).collect()
                }
                _ => undetermined.into_iter().map(without_limits).collect(),
            });
        }
        uncertainties
    }

    /// A flag for each value of each quantity. A value is undetermined if its range over states that
    /// the settings cannot distinguish is more than half its range with shot noise included. Those
    /// states are searched for in random directions.
    fn find_undetermined(&self, estimator: &IntervalEstimator, state: &Matrix) -> Vec<Vec<bool>> {
        let map_values = |flag: &dyn Fn(usize, usize) -> bool| {
            let quantities = self.metrics.quantities.iter().enumerate();
            quantities
                .map(|(i, quantity)| (0..quantity.values.len()).map(|j| flag(i, j)).collect())
                .collect()
        };
        if estimator.input.is_complete {
            return map_values(&|_, _| false);
        }
        let (dim, mut rng) = (state.nrows(), default_rng(0));
        if dim > MAX_SEARCH_DIM
            && count_resolved_eigenvalues(state, estimator.input.counts.iter().sum()) > dim / 8
        {
            return map_values(&|_, _| true);
        }
        let mut samples = [vec![self.metrics.clone()], vec![self.metrics.clone()]];
        for _ in 0..(16 / dim).clamp(1, 4) {
            let direction = unfold(draw_normal(dim * dim, &mut rng).as_slice());
            let Some(extremes) = estimator.find_extreme_states(&direction) else {
                return map_values(&|_, _| true);
            };
            for (samples, factors) in samples.iter_mut().zip(extremes) {
                let measure = |factor| {
                    StateMetrics::from_matrix(outer_square(factor), 0.0, self.system, self.target)
                };
                samples.extend(factors.iter().map(measure));
            }
        }
        map_values(&|i, j| {
            let [noiseless, noisy] = samples.each_ref().map(|samples| {
                let values = || samples.iter().map(|metrics| metrics.quantities[i].values[j]);
                values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
            });
            noiseless > (0.5 * noisy).max(DETERMINED_TOLERANCE)
        })
    }

    fn compute_fidelity_interval(
        &self,
        estimator: &IntervalEstimator,
        state: &Matrix,
        target: &Target,
        is_undetermined: bool,
    ) -> Interval {
        let matrix = target.matrix(state.nrows());
        // A target given as a density matrix is pure if ‖σ‖ = tr σ.
        if matches!(target, Target::Pure(_)) || matrix.norm() >= matrix.trace().re * (1.0 - 1e-12) {
            return estimator.interval(&matrix, [0.0, 1.0]);
        }
        let interval = mixed_fidelity::compute_interval(
            estimator,
            state,
            &matrix,
            &mut default_rng(self.seed),
        );
        Interval { is_undetermined: interval.is_undetermined || is_undetermined, ..interval }
    }
}

/// The operators whose means are the values of a linear quantity, each with its range of eigenvalues.
fn list_observables(kind: QuantityKind, dim: usize) -> Vec<(Matrix, [f64; 2])> {
    let diagonal = |entry: fn(usize) -> f64| {
        Matrix::from_fn(dim, dim, |m, n| if m == n { entry(n).into() } else { Complex::ZERO })
    };
    match kind {
        QuantityKind::MeanPhotons => vec![(diagonal(|n| n as f64), [0.0, (dim - 1) as f64])],
        QuantityKind::WignerOrigin => {
            let parity = diagonal(|n| if n % 2 == 0 { FRAC_1_PI } else { -FRAC_1_PI });
            vec![(parity, [-FRAC_1_PI, FRAC_1_PI])]
        }
        _ => PAULIS[1..].iter().map(|pauli| (unfold(pauli), [-1.0, 1.0])).collect(),
    }
}
