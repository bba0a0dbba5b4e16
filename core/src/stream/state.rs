//! The state that both streaming estimators share: initialisation, compensated sums and serialisation.

use super::saved::{self, Kind};
use crate::compensated::carry;
use crate::domain::Resolvent;
use crate::linalg::slices::{add_scaled, rows, scale};
use crate::{Domain, Error, Fixed, Real};

/// Steps between two carries of the sums. A carry costs less than a step, and 64 terms lose no
/// more than 6 bits in `low`.
const BLOCK_STEPS: u32 = 64;

/// The length of the payload before the numbers: `steps_left_in_block` (u32) and four settings (u64).
const COUNTERS_LEN: usize = 4 + 4 * 8;

/// A double-word sum: each term is added to `low`, which is carried into `high` once per block. A plain
/// f32 sum stagnates after about a million terms.
#[derive(Clone)]
pub(super) struct DoubleWordSum<X> {
    pub high: X,
    pub low: X,
}

/// The state of dual averaging, in the symbols of [`step`](super::step).
#[derive(Clone)]
pub(super) struct DualAveraging<D: Domain> {
    /// θ/η, tr Y and tr Y².
    pub resolvent: Resolvent<D::Real>,
    /// S, the sum of the local norms.
    pub s: DoubleWordSum<D::Real>,
    /// Zero only before the first observation, so that a new estimator is all zeros.
    pub steps_left_in_block: u32,
    /// Y = ηρ.
    pub y: D::Point,
    /// −G, up to a multiple of I that θ compensates.
    pub minus_g: DoubleWordSum<D::Point>,
    /// The weighted sum of the iterates ρ.
    pub iterates: DoubleWordSum<D::Point>,
    /// Σ A / tr(AY) over the observations of the current batch.
    pub batch: D::Point,
    pub domain: D,
}

macro_rules! zeroed_state {
    ($domain:expr, $zeros:expr) => {
        DualAveraging {
            resolvent: Resolvent { shift: Real::ZERO, trace: Real::ZERO, square: Real::ZERO },
            s: DoubleWordSum { high: Real::ZERO, low: Real::ZERO },
            steps_left_in_block: 0,
            y: $zeros,
            minus_g: DoubleWordSum { high: $zeros, low: $zeros },
            iterates: DoubleWordSum { high: $zeros, low: $zeros },
            batch: $zeros,
            domain: $domain,
        }
    };
}

/// The five scalars and six points of a state in their saved order, by `iter` or `iter_mut`.
macro_rules! numbers {
    ($state:ident, $iter:ident, $($borrow:tt)+) => {{
        let scalars = [
            $($borrow)+ $state.resolvent.shift,
            $($borrow)+ $state.resolvent.trace,
            $($borrow)+ $state.resolvent.square,
            $($borrow)+ $state.s.high,
            $($borrow)+ $state.s.low,
        ];
        let points = [
            $state.y.$iter(),
            $state.minus_g.high.$iter(),
            $state.minus_g.low.$iter(),
            $state.iterates.high.$iter(),
            $state.iterates.low.$iter(),
            $state.batch.$iter(),
        ];
        scalars.into_iter().chain(points.into_iter().flatten())
    }};
}

impl<D: Fixed> DualAveraging<D> {
    pub const fn new() -> Self {
        zeroed_state!(D::DOMAIN, D::ZEROS)
    }
}

impl<T: Real, D: Domain<Real = T>> DualAveraging<D> {
    pub fn on(domain: D) -> Self {
        zeroed_state!(domain, domain.zeros())
    }

    pub fn is_started(&self) -> bool {
        self.steps_left_in_block != 0
    }

    /// Y before the first step, when ρ is I/d.
    pub fn initial_y(&self) -> D::Point {
        let mut y = self.domain.uniform();
        scale(&mut y, T::ONE / self.inverse_eta());
        y
    }

    #[cold]
    pub fn start(&mut self) {
        let (d, inverse_eta) = (T::of_usize(self.domain.dim()), self.inverse_eta());
        let trace = T::ONE / inverse_eta;
        self.y = self.initial_y();
        self.resolvent = Resolvent { shift: d * inverse_eta, trace, square: trace * trace / d };
        self.iterates.low = self.domain.uniform();
        self.steps_left_in_block = BLOCK_STEPS;
    }

    /// The weighted mean of the iterates.
    pub fn mean(&self) -> D::Point {
        let mut sum = self.iterates.high.clone();
        add_scaled(&mut sum, T::ONE, &self.iterates.low);
        self.domain.normalized(sum)
    }

    #[inline(always)]
    pub fn count_step(&mut self) {
        self.steps_left_in_block = self.steps_left_in_block.wrapping_sub(1);
        if self.steps_left_in_block == 0 {
            self.start_block();
        }
    }

    /// Whether the last step ended a block, so that all of G is in `high` and θ is 0.
    pub fn is_block_start(&self) -> bool {
        self.steps_left_in_block == BLOCK_STEPS
    }

    /// Moves θ/η into G, so that neither grows without bound, and carries the sums.
    #[cold]
    #[inline(never)]
    pub fn start_block(&mut self) {
        self.steps_left_in_block = BLOCK_STEPS;
        self.domain.add_identity(&mut self.minus_g.low, -self.resolvent.shift);
        self.resolvent.shift = T::ZERO;
        for sum in [&mut self.minus_g, &mut self.iterates] {
            sum.high.iter_mut().zip(sum.low.iter_mut()).for_each(|(high, low)| carry(high, low));
        }
        carry(&mut self.s.high, &mut self.s.low);

        // A matrix cannot represent a condition number beyond 1/ε. A vector can.
        if !D::DIAGONAL {
            self.clip_gradient_sum(T::ONE / (self.resolvent.trace * T::of(32.0) * T::EPSILON));
        }
    }

    /// Clips the eigenvalues of G to `limit` if one exceeds twice `limit`. That keeps the eigenvalues
    /// of ρ above 1/(2η `limit`). Requires [`is_block_start`](Self::is_block_start).
    #[inline(never)]
    pub fn clip_gradient_sum(&mut self, limit: T) {
        if -self.domain.trace(&self.minus_g.high) < limit + limit {
            return;
        }
        let mut g = self.minus_g.high.clone();
        scale(&mut g, -T::ONE);
        if !self.domain.is_below(&g, limit + limit) {
            self.domain.map_spectrum(&mut self.minus_g.high, |values| {
                values.iter_mut().for_each(|value| *value = value.at_least(-limit));
            });
            self.minus_g.low.fill(T::ZERO);
        }
    }

    fn payload_len(&self) -> usize {
        COUNTERS_LEN + (5 + 6 * self.y.len()) * saved::width::<T>()
    }

    pub fn saved_len(&self) -> usize {
        saved::len(self.payload_len())
    }

    /// Writes the state, after the estimator's own `settings`.
    pub fn save<'a>(
        &self,
        kind: Kind,
        settings: [u64; 4],
        buffer: &'a mut [u8],
    ) -> Result<&'a [u8], Error> {
        let payload = (self.steps_left_in_block.to_le_bytes().into_iter())
            .chain(settings.into_iter().flat_map(u64::to_le_bytes))
            .chain(saved::encode_numbers(numbers!(self, iter, &).copied()));
        saved::write(kind, self.domain, self.payload_len(), payload, buffer)
    }

    /// Restores a saved state, and returns the settings. An error leaves the state unchanged.
    pub fn restore(&mut self, kind: Kind, bytes: &[u8]) -> Result<[u64; 4], Error> {
        let payload = saved::read(kind, self.domain, self.payload_len(), bytes)?;
        let (counters, numbers) =
            payload.split_first_chunk::<COUNTERS_LEN>().ok_or(Error::Corrupt)?;
        let numbers = saved::decode_numbers(numbers)?;
        numbers!(self, iter_mut, &mut).zip(numbers).for_each(|(slot, number)| *slot = number);
        let (steps, settings) = counters.split_at(4);
        self.steps_left_in_block = saved::word(steps) as u32;
        let mut settings = rows(settings, 8).map(saved::word);
        Ok([(); 4].map(|()| settings.next().unwrap_or(0)))
    }
}
