//! What a tracker remembers of one outcome.

use crate::{Count, Real, compensated};

/// The running sums of one outcome. A [`Tracker`](crate::Tracker) needs one for each, and has an
/// example of lending them.
#[derive(Clone, Copy, Debug)]
pub struct Tally<T> {
    /// In two words each, since an hour at a million counts a second is far beyond the digits of f32.
    pub(super) sums: [[T; 2]; 3],
    /// Σ decay² × seconds, to which the variance of the decayed count is proportional.
    pub(super) squares: T,
    pub(super) efficiency: T,
    pub(super) dark_rate: T,
}

impl<T: Real> Tally<T> {
    /// Nothing counted.
    pub const EMPTY: Self =
        Self { sums: [[T::ZERO; 2]; 3], squares: T::ZERO, efficiency: T::ONE, dark_rate: T::ZERO };

    #[inline(always)]
    pub(super) fn count(&self) -> T {
        self.sums[0][0]
    }

    #[inline(always)]
    pub(super) fn seconds(&self) -> T {
        self.sums[1][0]
    }

    /// The counts that are expected without the source.
    #[inline(always)]
    pub(super) fn background(&self) -> T {
        self.sums[2][0]
    }

    #[inline(always)]
    pub(super) fn exposure(&self) -> T {
        self.efficiency * self.seconds()
    }

    #[inline(always)]
    pub(super) fn add(&mut self, count: T, seconds: T, background: T) {
        let [count_sum, seconds_sum, background_sum] = &mut self.sums;
        add_and_carry(count_sum, count);
        add_and_carry(seconds_sum, seconds);
        if !background.is_none() {
            add_and_carry(background_sum, background);
        }
        self.squares += seconds;
    }

    /// Multiplies the sums by `kept`, which is 1 − `lost`. The smaller of the two has the digits.
    pub(super) fn apply_decay(&mut self, [kept, lost]: [T; 2]) {
        for sum in &mut self.sums {
            sum[1] *= kept;
            if lost < T::HALF {
                add_and_carry(sum, -lost * sum[0]);
            } else {
                sum[0] *= kept;
            }
        }
        self.squares *= kept * kept;
        // What has decayed this far matters to no fit, and its reciprocal could overflow.
        if self.count() < T::EPSILON {
            self.sums[0] = [T::ZERO; 2];
        }
    }

    /// Forgets the sums, and keeps the detector.
    pub(super) fn clear(&mut self) {
        (self.sums, self.squares) = (Self::EMPTY.sums, T::ZERO);
    }
}

/// Adds `term` to a double-word number, and renormalises it.
#[inline(always)]
fn add_and_carry<T: Real>([high, low]: &mut [T; 2], term: T) {
    compensated::add(high, low, term);
    // |low| is below |high|, so three operations renormalise exactly.
    let sum = *high + *low;
    (*high, *low) = (sum, *low - (sum - *high));
}

impl<T: Real> Count for Tally<T> {
    #[inline(always)]
    fn to_real<U: Real>(self) -> U {
        self.count().to_real()
    }

    #[inline(always)]
    fn is_none(self) -> bool {
        self.count().is_none()
    }

    fn total<U: Real>(tallies: &[Self]) -> Option<U> {
        Some(compensated::total(tallies.iter().map(|tally| tally.to_real())))
    }
}

/// A table whose number of outcomes is known at compile time: an array, or a reference to one.
/// A [`Tracker`](crate::Tracker) of such a table owns its tallies.
/// [`Tracker`](crate::Tracker) has an example.
pub trait FixedTable<T> {
    /// One [`Tally`] per outcome.
    type Tallies: AsRef<[Tally<T>]> + AsMut<[Tally<T>]>;
    /// All empty.
    const TALLIES: Self::Tallies;
}

impl<T: Real, O, const M: usize> FixedTable<T> for [O; M] {
    type Tallies = [Tally<T>; M];
    const TALLIES: Self::Tallies = [Tally::EMPTY; M];
}

impl<T, A: FixedTable<T>> FixedTable<T> for &A {
    type Tallies = A::Tallies;
    const TALLIES: Self::Tallies = A::TALLIES;
}
