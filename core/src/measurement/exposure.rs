//! How long each outcome was counted, and what else arrived in that time.

use core::slice;

use super::check_per_outcome;
use crate::{Error, Real};

/// The measuring time of a set of counts, and the accidental counts that are expected in it.
///
/// A plain number of seconds converts to an exposure that is the same for all outcomes.
///
/// ```
/// use lbsda_core::measurement::Exposure;
/// use lbsda_core::quantum::Polarization::{self, D, H, R, V};
/// use lbsda_core::{Hermitian, Measurement};
///
/// let polarimeter = Measurement::<Hermitian<f32, 2>, _>::new([H, V, D, R].map(Polarization::ket))?;
/// let exposure = Exposure::each(&[1.0, 10.0, 2.0, 2.0]).with_accidentals(&[5.0, 50.0, 10.0, 10.0]);
/// let estimate = polarimeter.fit(&[9005_u32, 10_050, 10_010, 10_010], exposure)?.certified()?;
/// assert!((estimate.state()[(0, 0)].re - 0.9).abs() < 1e-3);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Exposure<'a, T> {
    /// Of every outcome, unless `each` gives their own.
    common: T,
    each: Option<&'a [T]>,
    accidentals: Option<&'a [T]>,
}

impl<T: Real> From<T> for Exposure<'_, T> {
    fn from(seconds: T) -> Self {
        Self { common: seconds, each: None, accidentals: None }
    }
}

impl<'a, T: Real> Exposure<'a, T> {
    /// Seconds for each outcome. One that was not measured has 0.
    pub fn each(seconds: &'a [T]) -> Self {
        Self { common: T::ZERO, each: Some(seconds), accidentals: None }
    }

    /// Adds the counts that each outcome is expected to get by chance in its time, beyond the dark
    /// counts. [`accidentals`](crate::quantum::accidentals) gives them from the singles.
    pub fn with_accidentals(self, expected: &'a [T]) -> Self {
        Self { accidentals: Some(expected), ..self }
    }

    pub(super) fn check(&self, outcomes: usize) -> Result<(), Error> {
        check_per_outcome(slice::from_ref(&self.common), 1)?;
        [self.each, self.accidentals]
            .into_iter()
            .flatten()
            .try_for_each(|values| check_per_outcome(values, outcomes))
    }

    #[inline(always)]
    pub(super) fn seconds(&self, outcome: usize) -> T {
        self.each.and_then(|each| each.get(outcome)).copied().unwrap_or(self.common)
    }

    /// The time, if it is the same for all outcomes and there are no accidentals.
    #[inline(always)]
    pub(super) fn as_uniform(&self) -> Option<T> {
        (self.each.is_none() && self.accidentals.is_none()).then_some(self.common)
    }

    /// The time that has passed: that of the outcome which was counted longest.
    pub(super) fn longest(&self) -> T {
        self.each
            .unwrap_or_default()
            .iter()
            .fold(self.common, |longest, &seconds| seconds.at_least(longest))
    }

    pub(super) fn has_unmeasured(&self) -> bool {
        self.each.is_some_and(|each| each.contains(&T::ZERO))
    }

    #[inline(always)]
    pub(super) fn has_accidentals(&self) -> bool {
        self.accidentals.is_some()
    }

    /// The counts that an outcome expects without the source.
    #[inline(always)]
    pub(super) fn background(&self, outcome: usize, dark_rate: T) -> T {
        let accidentals = self.accidentals.and_then(|each| each.get(outcome));
        dark_rate * self.seconds(outcome) + accidentals.copied().unwrap_or(T::ZERO)
    }
}
