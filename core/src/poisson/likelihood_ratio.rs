//! The significance of a component: a likelihood-ratio test against a refit without it.

use super::Mixture;
use super::active_set::ActiveSetCholesky;
use super::optimum::{Optimum, Uncertainty};
use super::refit::{NewtonRefit, RefitSettings};
use crate::linalg::slices::{add_at, at, set_at};
use crate::{Count, Real, Shape};

/// The quadratic model's start is discarded if its deviance increase exceeds the predicted one by this
/// factor. Some channel with counts then has a mean near 0, which Newton's method can only double per
/// step. A smaller factor would discard usable starts too.
const MAX_START_INCREASE: f64 = 20.0;

pub(super) struct LikelihoodRatioTest<T: Real, S: Shape> {
    k: usize,
    refit: NewtonRefit<T, S>,
    /// The half deviance above which the start is discarded. It is `None` after the first pass.
    max_start_value: Option<T>,
}

impl<T: Real, S: Shape> LikelihoodRatioTest<T, S> {
    pub fn new<C: Count>(mixture: &Mixture<T, S, C>, optimum: &Optimum<T, S>, k: usize) -> Self {
        let (shape, min_value) = (mixture.shape, optimum.point.value);
        let mut active_set = optimum.active_set.clone_used(shape);
        let start = optimum.minimize_quadratic_model(mixture, &mut active_set, Some((k, T::ZERO)));
        let max_start_value =
            Some(min_value + T::of(MAX_START_INCREASE) * (start.value - min_value + T::HALF));
        let refit = NewtonRefit::new(
            mixture,
            start.amplitudes,
            active_set,
            optimum.refit_settings(shape, k),
        );
        Self { k, refit, max_start_value }
    }

    /// Takes one step, and returns the significance in standard deviations after the last.
    pub fn step<C: Count>(
        &mut self,
        mixture: &Mixture<T, S, C>,
        optimum: &Optimum<T, S>,
        uncertainty: &Uncertainty<T, S>,
    ) -> Option<T> {
        let has_converged = self.refit.step(mixture, &optimum.hessian);
        let value = self.refit.best.value;
        if (has_converged || value.is_finite())
            && self.max_start_value.take().is_some_and(|max_value| value > max_value)
        {
            let (start, shape) = (self.redistribute_counts(mixture, optimum), mixture.shape);
            let settings =
                RefitSettings { hessian_reuse_count: 0, ..optimum.refit_settings(shape, self.k) };
            self.refit =
                NewtonRefit::new(mixture, start, ActiveSetCholesky::empty(shape), settings);
            return None;
        }
        has_converged.then(|| {
            let bound_increase =
                optimum.increase_from_active_bounds(mixture, uncertainty, self.k, &self.refit.best);
            let increase = (value - optimum.point.value - bound_increase).at_least(T::ZERO);
            ((increase + increase) * uncertainty.signal_fraction).sqrt()
        })
    }

    /// Returns a fallback start, in which the removed component's counts are divided equally among the
    /// others, so that no channel that they cover has a mean near 0.
    fn redistribute_counts<C: Count>(
        &self,
        mixture: &Mixture<T, S, C>,
        optimum: &Optimum<T, S>,
    ) -> S::Vector<T> {
        let mut start = optimum.point.amplitudes.clone();
        let counts_per_component =
            at(&start, self.k) * mixture.unit_counts(self.k) / T::of_usize(start.len());
        for j in 0..start.len() {
            if mixture.is_source(j) {
                add_at(&mut start, j, counts_per_component / mixture.unit_counts(j));
            } else if mixture.is_nuisance(j) {
                set_at(&mut start, j, T::ZERO);
            }
        }
        set_at(&mut start, self.k, T::ZERO);
        start
    }
}
