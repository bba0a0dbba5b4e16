//! LB-SDA exactly as published.

use rand_core::Rng;

use super::Sampler;
use super::saved::Kind;
use super::state::DualAveraging;
use super::theta::Solver;
use crate::{Domain, Error, Fixed, Operator, Problem, Real, Shape, Table};

/// Stochastic dual averaging with the logarithmic barrier, as published by Tsai, Cheng and Li
/// (arXiv 2311.02557). After t steps on batches of B, its expected error is Õ(d/t + √(d/(Bt))).
///
/// [`Stream`](crate::Stream) is more accurate on the same events, but that bound is not proven for it.
///
/// ```
/// use lbsda_core::nalgebra::Vector2;
/// use lbsda_core::{LbSda, Simplex};
///
/// let mut estimator = LbSda::<Simplex<f32, 2>>::new();
/// for event in 0..4000 {
///     let row = if event % 4 == 0 { Vector2::new(1.0, 0.0) } else { Vector2::new(0.0, 1.0) };
///     estimator.push(&row)?;
/// }
/// assert!((estimator.estimate()[0] - 0.25).abs() < 0.02);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone)]
#[repr(C)] // Puts the scalars first, within range of Thumb's short offsets.
pub struct LbSda<D: Domain> {
    /// True if the single-event fast path is disabled, by a batch size above 1 or by the eigensolver.
    uses_batch_path: bool,
    uses_eigensolver: bool,
    /// Stored with this offset so that a new estimator is all zeros.
    batch_size_minus_one: u32,
    pending_events: u32,
    state: DualAveraging<D>,
}

impl<D: Fixed> LbSda<D> {
    /// An estimator at I/d with batches of 1. It is all zeros, so a `static` one costs no flash.
    pub const fn new() -> Self {
        Self::with_state(DualAveraging::new())
    }

    /// The mean of the iterates so far.
    pub fn estimate(&self) -> D::Estimate {
        D::estimate(&self.point())
    }
}

impl<D: Fixed> Default for LbSda<D> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Real, D: Domain<Real = T>> LbSda<D> {
    const fn with_state(state: DualAveraging<D>) -> Self {
        Self {
            uses_batch_path: false,
            uses_eigensolver: false,
            batch_size_minus_one: 0,
            pending_events: 0,
            state,
        }
    }

    /// An estimator on a domain whose size is known only at run time.
    pub fn on(domain: D) -> Self {
        Self::with_state(DualAveraging::on(domain))
    }

    /// Takes one step for every `size` observations. The paper uses d for tomography. 0 means 1.
    pub const fn with_batch(mut self, size: u32) -> Self {
        self.batch_size_minus_one = size.saturating_sub(1);
        self.uses_batch_path |= size > 1;
        self
    }

    /// Takes every step by an eigendecomposition. The iterates are the same, at several times the cost.
    pub const fn with_jacobi_steps(mut self) -> Self {
        (self.uses_batch_path, self.uses_eigensolver) = (true, true);
        self
    }

    /// Adds one observation, and takes a step if it completes a batch.
    #[inline]
    pub fn push(&mut self, operator: &impl Operator<D>) -> Result<(), Error> {
        self.push_operator(operator, false)
    }

    /// Adds one event of a problem's `outcome`, without validating the operator again. The problem's
    /// counts are not used.
    #[inline]
    pub fn push_outcome<C>(
        &mut self,
        problem: &Problem<D, impl Table<D> + ?Sized, C>,
        outcome: usize,
    ) -> Result<(), Error> {
        self.push_operator(&problem.operator(self.state.domain, outcome)?, true)
    }

    #[inline]
    fn push_operator(
        &mut self,
        operator: &impl Operator<D>,
        is_validated: bool,
    ) -> Result<(), Error> {
        let state = &mut self.state;
        let stepped = !self.uses_batch_path
            && state.domain.shape().kernel(
                #[inline(always)]
                || {
                    let Some(g) = state.add_single(operator) else { return false };
                    state.step(g);
                    true
                },
            );
        if stepped { Ok(()) } else { self.push_into_batch(operator, is_validated) }
    }

    #[inline(never)]
    fn push_into_batch(
        &mut self,
        operator: &impl Operator<D>,
        is_validated: bool,
    ) -> Result<(), Error> {
        if !is_validated {
            operator.check(self.state.domain)?;
        }
        self.state.add_to_batch(operator)?;
        if self.pending_events < self.batch_size_minus_one {
            self.pending_events += 1;
        } else {
            self.step_on_batch();
        }
        Ok(())
    }

    /// Steps on the mean of the batch's gradients.
    #[inline(never)]
    fn step_on_batch(&mut self) {
        let batch_weight =
            T::ONE / (T::of_usize(core::mem::take(&mut self.pending_events) as usize) + T::ONE);
        let solver = if self.uses_eigensolver { Solver::Eigenvalues } else { Solver::Inversion };
        let state = &mut self.state;
        let g = state.batch_gradient().scaled(batch_weight);
        let inverse_eta = state.update_step_size(g.local_norm);
        state.step_on_batch((batch_weight * state.resolvent.trace, g), inverse_eta, solver, T::ONE);
    }

    /// Takes `steps` steps on outcomes of a problem, drawn with replacement.
    pub fn sample<C>(
        &mut self,
        problem: &Problem<D, impl Table<D> + ?Sized, C>,
        sampler: &Sampler,
        rng: &mut impl Rng,
        steps: u64,
    ) -> Result<(), Error> {
        sampler.check_outcomes(problem.outcomes())?;
        let draws = steps.saturating_mul(u64::from(self.batch_size_minus_one) + 1);
        (0..draws).try_for_each(|_| self.push_outcome(problem, sampler.draw(rng)))
    }

    /// The mean of the iterates so far, as a [point](Domain::entries).
    pub fn point(&self) -> D::Point {
        self.state.mean()
    }

    /// The latest iterate, as a point.
    pub fn iterate(&self) -> D::Point {
        self.state.domain.normalized(self.state.y.clone())
    }

    /// The number of bytes that [`save`](Self::save) writes.
    pub fn saved_len(&self) -> usize {
        self.state.saved_len()
    }

    /// Writes the whole state, with a version and a checksum, and returns the bytes written.
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let settings = [
            self.batch_size_minus_one.into(),
            self.pending_events.into(),
            self.uses_eigensolver.into(),
            0,
        ];
        self.state.save(Kind::LbSda, settings, buffer)
    }

    /// Restores a saved state, which continues bit for bit. Trailing bytes are ignored.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let [batch_size_minus_one, pending_events, uses_eigensolver, _] =
            self.state.restore(Kind::LbSda, bytes)?;
        (self.batch_size_minus_one, self.pending_events, self.uses_eigensolver) =
            (batch_size_minus_one as u32, pending_events as u32, uses_eigensolver != 0);
        self.uses_batch_path =
            self.uses_eigensolver || self.batch_size_minus_one > 0 || self.pending_events > 0;
        Ok(())
    }
}
