//! The exposure and the background of each outcome.

use crate::{Domain, Real};

/// Outcome i expects exposureᵢ × tr(AᵢX) + backgroundᵢ counts.
///
/// `()` stands for equal exposures and no background, at no cost. A slice is the background.
pub trait Detectors<D: Domain> {
    /// Whether every outcome is listed with its exposure, so that H = Σ exposureᵢ Aᵢ. Otherwise H is I.
    const IS_CALIBRATED: bool = false;

    /// Whether there is an entry for each outcome. Checking that once removes the check from a loop.
    #[inline(always)]
    fn covers(&self, _outcome_count: usize) -> bool {
        true
    }

    fn has_background(&self) -> bool;
    /// In expected counts. It is 0 without a background.
    fn background(&self, outcome: usize) -> D::Real;

    /// Efficiency × time.
    #[inline(always)]
    fn exposure(&self, _outcome: usize) -> D::Real {
        D::Real::ONE
    }
}

impl<D: Domain> Detectors<D> for () {
    #[inline(always)]
    fn has_background(&self) -> bool {
        false
    }

    #[inline(always)]
    fn background(&self, _: usize) -> D::Real {
        D::Real::ZERO
    }
}

impl<T: Real, D: Domain<Real = T>> Detectors<D> for &[T] {
    #[inline(always)]
    fn has_background(&self) -> bool {
        !self.is_empty()
    }

    #[inline(always)]
    fn background(&self, outcome: usize) -> T {
        self.get(outcome).copied().unwrap_or(T::ZERO)
    }
}
