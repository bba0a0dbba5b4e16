//! LB-SDA with the changes that bring one pass close to the optimum.

mod counts;
mod drift;

use rand_core::Rng;

use super::Sampler;
use super::gradient::Gradient;
use super::saved::Kind;
use super::state::DualAveraging;
use super::theta::Solver;
use crate::domain::Resolvent;
use crate::linalg::slices::scale;
use crate::{Count, Domain, Error, Fixed, Operator, Problem, Real, Table};

/// The recommended streaming estimator: LB-SDA with growing batches, a step size adapted to the noise,
/// no bias towards I/d, and a mean that weights late iterates more. It keeps O(d²) numbers.
///
/// ```
/// use lbsda_core::nalgebra::{Complex, Vector2};
/// use lbsda_core::{Hermitian, Stream};
///
/// let (one, zero) = (Complex::new(1.0, 0.0), Complex::new(0.0, 0.0));
/// let (h, v) = (Vector2::new(one, zero), Vector2::new(zero, one));
///
/// let mut stream = Stream::<Hermitian<f32, 2>>::new();
/// stream.push(&h)?;
/// stream.push_counts(&[h, v], &[900_u32, 100])?;
/// assert!((stream.estimate()[(0, 0)].re - 0.9).abs() < 0.02);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream<D: Domain> {
    /// The number of events processed so far, decayed by the half-life.
    age: D::Real,
    /// The number of events in the current batch, and the number that triggers a step.
    pending_events: D::Real,
    batch_size: D::Real,
    /// A moving average of the local norm per event.
    noise: D::Real,
    /// In events. Zero for a source that does not drift.
    half_life: u32,
    state: DualAveraging<D>,
}

impl<D: Fixed> Stream<D> {
    /// An estimator at I/d. It is all zeros, so a `static` one costs no flash.
    pub const fn new() -> Self {
        Self::with_state(DualAveraging::new())
    }

    /// The current estimate. It excludes the events of the incomplete batch.
    pub fn estimate(&self) -> D::Estimate {
        D::estimate(&self.point())
    }
}

impl<D: Fixed> Default for Stream<D> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Real, D: Domain<Real = T>> Stream<D> {
    const fn with_state(state: DualAveraging<D>) -> Self {
        Self {
            age: T::ZERO,
            pending_events: T::ZERO,
            batch_size: T::ZERO,
            noise: T::ZERO,
            half_life: 0,
            state,
        }
    }

    /// An estimator on a domain whose size is known only at run time.
    pub fn on(domain: D) -> Self {
        Self::with_state(DualAveraging::on(domain))
    }

    /// Tracks a drifting source: an event's weight halves after `events` more events. 0 disables the
    /// decay. After a statistically significant change, older events are discarded sooner.
    ///
    /// With 1e5 events or more, the fidelity of a steady two-qubit source is biased by under 0.005.
    pub const fn with_half_life(mut self, events: u32) -> Self {
        self.half_life = events;
        self
    }

    /// Adds one event. Events must be independent draws: if the apparatus measures one setting at a
    /// time, count a whole cycle of settings and call [`push_counts`](Self::push_counts).
    pub fn push(&mut self, operator: &impl Operator<D>) -> Result<(), Error> {
        operator.check(self.state.domain)?;
        self.state.add_to_batch(operator)?;
        self.add_pending_events(T::ONE);
        Ok(())
    }

    /// Adds one event of a problem's `outcome`, without validating the operator again. The problem's
    /// counts are not used.
    #[inline]
    pub fn push_outcome<C>(
        &mut self,
        problem: &Problem<D, impl Table<D> + ?Sized, C>,
        outcome: usize,
    ) -> Result<(), Error> {
        self.state.add_to_batch(&problem.operator(self.state.domain, outcome)?)?;
        self.add_pending_events(T::ONE);
        Ok(())
    }

    /// Adds `events` outcomes of a problem, drawn with replacement.
    pub fn sample<C>(
        &mut self,
        problem: &Problem<D, impl Table<D> + ?Sized, C>,
        sampler: &Sampler,
        rng: &mut impl Rng,
        events: u64,
    ) -> Result<(), Error> {
        sampler.check_outcomes(problem.outcomes())?;
        (0..events).try_for_each(|_| self.push_outcome(problem, sampler.draw(rng)))
    }

    /// How many events the next step takes. Calling [`push_counts`](Self::push_counts) about this
    /// often is both cheapest and most accurate.
    pub fn batch_size(&self) -> u32 {
        self.batch_size.to_u32().max(1)
    }

    /// Takes a step on the incomplete batch.
    pub fn flush(&mut self) {
        if self.pending_events.is_positive() {
            self.step(self.state.batch_gradient(), T::ZERO, self.half_life.to_real());
        }
    }

    /// The paper's [step](super::step) on the batch, with this estimator's changes to each part.
    ///
    /// `g` is the batch's gradient, and `min_local_norm` a lower bound applied to its local norm.
    /// Returns the fraction of `g` that was added to G.
    #[inline(never)]
    fn step(&mut self, g: Gradient<T>, min_local_norm: T, half_life: T) -> T {
        let events = core::mem::replace(&mut self.pending_events, T::ZERO);
        let old_inverse_eta = self.state.inverse_eta();
        let has_half_life = self.half_life > 0;
        if has_half_life {
            self.apply_decay(events, half_life);
        }
        self.age += events;
        self.batch_size = self.compute_batch_size();

        let damping = self.update_damping(g.local_norm.at_least(min_local_norm), events);
        let fraction = self.compute_step_fraction(g);
        let mut g = g.scaled(fraction);
        let batch_weight = fraction * self.state.resolvent.trace;

        let local_norm = damping * g.local_norm.at_least(min_local_norm);
        let inverse_eta = self.state.update_step_size(local_norm);
        let growth = inverse_eta / old_inverse_eta;
        self.rescale_gradient_sum(growth);
        g.overlap = g.overlap / growth;

        // Late iterates are nearer the optimum, so they weigh more.
        let weight_in_mean = events * approximate_sqrt(self.age);
        self.state.step_on_batch((batch_weight, g), inverse_eta, Solver::Inversion, weight_in_mean);
        if has_half_life {
            self.run_drift_checks(half_life, fraction);
        }
        fraction
    }

    /// Updates the noise estimate, and returns the factor on a batch's local norm in S.
    ///
    /// Noisy gradients bias the mean through the loss's third derivative, and short steps bias it
    /// through the barrier. The balance lies at a step inversely proportional to the noise. The
    /// constants gave the least excess loss on the sources of docs/estimators.md.
    fn update_damping(&mut self, local_norm: T, events: T) -> T {
        let smoothing = (T::of(4.0) * events / self.age).at_most(T::ONE);
        self.noise += ((local_norm / events).at_most(T::ONE) - self.noise) * smoothing;
        let d = T::of_usize(self.state.domain.dim());
        if D::DIAGONAL {
            (self.noise + T::of(0.04)) / (T::of(0.16) * d * d)
        } else {
            (self.noise + (T::HALF / (d * d)).at_least(T::of(0.04))) / (T::of(0.35) * d)
        }
    }

    /// Returns the fraction of `g` to apply. The barrier's quadratic model holds only well within
    /// distance 1 in the local norm. Adding that norm's rounding error keeps a step shorter than 1/√ε,
    /// so that G cannot exceed the precision within a block.
    fn compute_step_fraction(&self, g: Gradient<T>) -> T {
        let max_norm = T::of(if D::DIAGONAL { 0.3 } else { 0.5 }) * self.state.inverse_eta();
        let rounding = T::EPSILON * g.overlap * g.overlap / self.state.resolvent.square;
        (max_norm / (g.local_norm + rounding).sqrt()).at_most(T::ONE)
    }

    /// Scales G by the `growth` of 1/η, so that ηG and ρ are unchanged, as in mirror descent.
    ///
    /// Otherwise a falling η pulls ρ towards I/d, as in the paper, and a rising η pushes it towards a
    /// pure state. So `growth` must cover every change of S, its fading too.
    #[inline(always)]
    fn rescale_gradient_sum(&mut self, growth: T) {
        let DualAveraging { minus_g, resolvent, .. } = &mut self.state;
        scale(&mut minus_g.high, growth);
        scale(&mut minus_g.low, growth);
        *resolvent = Resolvent {
            shift: resolvent.shift * growth,
            trace: resolvent.trace / growth,
            square: resolvent.square / (growth * growth),
        };
    }

    /// The batch size grows as the square root of the age, the fastest growth that costs no accuracy.
    /// It is smaller on the simplex, where a step is as cheap as an event and weak components need
    /// many.
    fn compute_batch_size(&self) -> T {
        let d = T::of_usize(self.state.domain.dim());
        let growth = if D::DIAGONAL { T::of(0.05) } else { (T::HALF * d).at_most(T::of(2.0)) };
        // A long call of `push_counts` can leave an age far beyond the half-life.
        let max_age =
            if self.half_life > 0 { T::of(2.0) * self.half_life.to_real() } else { self.age };
        (growth * approximate_sqrt(self.age.at_most(max_age))).to_u32().clamp(1, 1 << 22).to_real()
    }

    #[inline(always)]
    fn add_pending_events(&mut self, events: T) {
        self.pending_events += events;
        if self.pending_events >= self.batch_size {
            self.flush();
        }
    }

    /// The estimate as a [point](Domain::entries).
    pub fn point(&self) -> D::Point {
        self.state.mean()
    }

    /// The number of bytes that [`save`](Self::save) writes.
    pub fn saved_len(&self) -> usize {
        self.state.saved_len()
    }

    /// Writes the whole state, with a version and a checksum, and returns the bytes written.
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let settings = [
            self.age.to_raw(),
            self.pending_events.to_raw(),
            self.noise.to_raw(),
            self.half_life.into(),
        ];
        self.state.save(Kind::Stream, settings, buffer)
    }

    /// Restores a saved state, which continues bit for bit. Trailing bytes are ignored.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let [age, pending_events, noise, half_life] = self.state.restore(Kind::Stream, bytes)?;
        [self.age, self.pending_events, self.noise] = [age, pending_events, noise].map(T::from_raw);
        self.half_life = half_life as u32;
        self.batch_size = self.compute_batch_size();
        Ok(())
    }
}

/// A square root that is up to 6% too large, which is enough for schedules and thresholds. It is a
/// shift of the bit pattern, so it is cheap without an FPU, and the same on every machine.
#[inline(always)]
fn approximate_sqrt<T: Real>(value: T) -> T {
    // Converting an f32 through f64 would call software floating point.
    let single =
        if T::BITS == 32 { f32::from_bits(value.to_raw() as u32) } else { value.to_f64() as f32 };
    micromath::F32(single).sqrt().0.to_real()
}
