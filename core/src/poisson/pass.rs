//! One resumable pass over the channels, which sums the deviance and its derivatives.

use super::Mixture;
use super::channel::{ChannelFit, ColumnWeights};
use super::packed::add_outer;
use crate::linalg::slices::{add_at, add_scaled, update};
use crate::{Count, Real, Shape};

/// Fewer channels would shorten a step, but increase its relative overhead.
pub(super) const CHANNELS_PER_STEP: usize = 32;

/// Amplitudes, with half the deviance there and its gradient.
#[derive(Clone)]
pub(super) struct Evaluation<T: Real, S: Shape> {
    pub amplitudes: S::Vector<T>,
    pub value: T,
    pub gradient: S::Vector<T>,
}

/// The per-channel argument of a pass's callback.
pub(super) struct ChannelTerms<'a, T> {
    pub channel: ChannelFit<T>,
    /// The maximum-likelihood means of the table's row.
    pub means: &'a [T],
    /// The counts of each component at amplitude 1.
    pub units: &'a [T],
    /// The gradient of the channels before this one.
    pub gradient: &'a [T],
}

pub(super) struct Pass<T: Real, S: Shape> {
    pub point: Evaluation<T, S>,
    pub weights: ColumnWeights<T, S>,
    next_channel: usize,
}

impl<T: Real, S: Shape> Pass<T, S> {
    pub fn new<C: Count>(mixture: &Mixture<T, S, C>, amplitudes: S::Vector<T>) -> Self {
        let weights = mixture.column_weights(&amplitudes);
        let mut point =
            Evaluation::<T, S> { amplitudes, value: T::ZERO, gradient: mixture.shape.vector() };
        // A nuisance parameter has a standard normal prior.
        for (k, &amplitude) in point.amplitudes.iter().enumerate() {
            if mixture.is_nuisance(k) {
                point.value += T::HALF * amplitude * amplitude;
                add_at(&mut point.gradient, k, amplitude);
            }
        }
        Self { point, weights, next_channel: 0 }
    }

    /// Adds the next channels, and returns whether they were the last.
    #[inline(always)]
    pub fn step<C: Count>(
        &mut self,
        mixture: &Mixture<T, S, C>,
        mut visit: impl FnMut(&ColumnWeights<T, S>, ChannelTerms<T>),
    ) -> bool {
        let (mut means, mut units) = (mixture.shape.vector(), mixture.shape.vector());
        let Self { point, weights, next_channel } = self;
        mixture.shape.kernel(
            #[inline(always)]
            || {
                for data in mixture.channels_from(*next_channel).take(CHANNELS_PER_STEP) {
                    let channel = mixture.fit_channel(weights, data, [&mut means, &mut units]);
                    let (slope, gradient) = (channel.slope, &point.gradient);
                    point.value += channel.half_deviance;
                    visit(
                        weights,
                        ChannelTerms { channel, means: &means, units: &units, gradient },
                    );
                    add_scaled(&mut point.gradient, slope, &units);
                }
            },
        );
        *next_channel = next_channel.saturating_add(CHANNELS_PER_STEP);
        *next_channel >= mixture.channel_count()
    }

    /// As [`Self::step`], and adds the channels' second derivatives to `hessian`.
    pub fn step_with_hessian<C: Count>(
        &mut self,
        mixture: &Mixture<T, S, C>,
        hessian: &mut [T],
    ) -> bool {
        if self.next_channel == 0 {
            mixture.reset_hessian(hessian);
        }
        let mut scaled = mixture.shape.vector();
        self.step(
            mixture,
            #[inline(always)]
            |_, ChannelTerms { channel, units, .. }| {
                // Scaling by the square root keeps n/μ² from overflowing.
                let root = channel.sqrt_curvature();
                update(&mut scaled, units, |_, unit| root * unit);
                add_outer(hessian, &scaled, &scaled);
            },
        )
    }
}
