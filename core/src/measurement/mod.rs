//! Counts in, a physical estimate out: for any settings, detectors and measuring times.
//!
//! Outcome i expects secondsᵢ × (efficiencyᵢ × tr(AᵢX) + dark rateᵢ) + accidentalsᵢ counts. The
//! source X is unknown: brightness × state, or the amplitudes of a spectrum's components.
//! A [`Measurement`] fits stored counts, and a [`Tracker`] follows counts as they arrive.

mod completeness;
mod errors;
mod exposure;
mod fitted;
mod tally;
mod tracker;

pub use errors::{Errors, Interval};
pub use exposure::Exposure;
pub use fitted::{Estimate, Fitted};
pub use tally::{FixedTable, Tally};
pub use tracker::Tracker;

use crate::fit::{DEFAULT_GAP, Form, MAX_STEPS, Newton};
use crate::problem::{Detectors, Passes, total_count};
use crate::{Count, Domain, Error, Fixed, Likelihood, Problem, Real, Table};

/// An apparatus: the operator of each outcome, and what its detector adds and loses.
///
/// The table holds kets, matrices or the rows of a response matrix, in physical terms. It can be an
/// array, or a reference to one in flash. Any units will do for which the sum of the operators, times
/// efficiency and time, lies between 1e-15 and 1e15.
///
/// ```
/// use lbsda_core::quantum::Polarization::{self, D, H, R, V};
/// use lbsda_core::{Hermitian, Measurement};
///
/// let polarimeter = Measurement::<Hermitian<f32, 2>, _>::new([H, V, D, R].map(Polarization::ket))?
///     .with_efficiencies([0.6, 0.4, 0.5, 0.8])?
///     .with_dark_rates([300.0, 450.0, 250.0, 400.0])?;
///
/// let (counts, seconds) = ([60_600_u32, 40_900, 90_500, 80_800], 2.0);
/// let estimate = polarimeter.fit(&counts, seconds)?.certified()?;
/// let fidelity = estimate.fidelity(&D.ket())?;
/// assert!(fidelity.low < 0.9 && 0.9 < fidelity.high && fidelity.sigma < 0.005);
/// assert!((estimate.brightness() - 1e5).abs() < 100.0);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Measurement<D: Domain, A, E = Unset<D>, B = Unset<D>> {
    domain: D,
    table: A,
    efficiencies: E,
    dark_rates: B,
    gap: D::Real,
}

/// No efficiencies, or no dark rates.
type Unset<D> = [<D as Domain>::Real; 0];

impl<D: Fixed, A: Table<D>> Measurement<D, A> {
    /// Checks the operators. Those that cannot determine every state are [`Error::Incomplete`], and
    /// so is a response with a component that reaches no channel.
    #[inline(never)]
    pub fn new(table: A) -> Result<Self, Error> {
        Self::on(D::DOMAIN, table, { D::EMPTY_SCRATCH }.as_mut())
    }
}

impl<T: Real, D: Domain<Real = T>, A: Table<D>> Measurement<D, A> {
    /// [`new`](Self::new), on a domain whose size is known only at run time. Here and below,
    /// `scratch` holds [`Domain::scratch_len`] numbers.
    pub fn on(domain: D, table: A, scratch: &mut [T]) -> Result<Self, Error> {
        table.check(domain)?;
        completeness::check(domain, &table, &|_| true, scratch)?;
        Ok(Self { domain, table, efficiencies: [], dark_rates: [], gap: T::of(DEFAULT_GAP) })
    }
}

impl<T: Real, D: Domain<Real = T>, A: Table<D>, E: AsRef<[T]>, B: AsRef<[T]>>
    Measurement<D, A, E, B>
{
    /// Sets each outcome's efficiency. Only their ratios matter to the state. An efficiency of 0
    /// takes a dead detector out, and a fit then checks that the other outcomes suffice.
    pub fn with_efficiencies<N: AsRef<[T]>>(
        self,
        efficiencies: N,
    ) -> Result<Measurement<D, A, N, B>, Error> {
        check_per_outcome(efficiencies.as_ref(), self.outcomes())?;
        let Self { domain, table, dark_rates, gap, .. } = self;
        Ok(Measurement { domain, table, efficiencies, dark_rates, gap })
    }

    /// Sets the counts per second that each outcome gets without the source. They are added to the
    /// prediction, never subtracted from the counts.
    pub fn with_dark_rates<N: AsRef<[T]>>(
        self,
        dark_rates: N,
    ) -> Result<Measurement<D, A, E, N>, Error> {
        check_per_outcome(dark_rates.as_ref(), self.outcomes())?;
        let Self { domain, table, efficiencies, gap, .. } = self;
        Ok(Measurement { domain, table, efficiencies, dark_rates, gap })
    }

    /// Sets the efficiencies and the dark rates, where only run time tells whether there are any.
    /// An empty slice stands for none.
    pub fn with_detectors<N: AsRef<[T]>>(
        self,
        efficiencies: N,
        dark_rates: N,
    ) -> Result<Measurement<D, A, N, N>, Error> {
        for values in [efficiencies.as_ref(), dark_rates.as_ref()] {
            if !values.is_empty() {
                check_per_outcome(values, self.outcomes())?;
            }
        }
        let Self { domain, table, gap, .. } = self;
        Ok(Measurement { domain, table, efficiencies, dark_rates, gap })
    }

    /// Sets how close to its maximum the log-likelihood must be proven, in nats. The default is
    /// [`DEFAULT_GAP`].
    pub fn with_gap(self, nats: T) -> Self {
        Self { gap: nats, ..self }
    }

    /// The number of outcomes.
    pub fn outcomes(&self) -> usize {
        self.table.outcomes(self.domain)
    }

    /// The maximum-likelihood estimate from one count per outcome. `exposure` is the measuring time
    /// in seconds, or an [`Exposure`].
    ///
    /// This runs to the end. To fit in bounded slices, give the counts to a [`Tracker`].
    #[inline(never)]
    pub fn fit<'a, C: Count, X: Into<Exposure<'a, T>>>(
        &'a self,
        counts: &'a [C],
        exposure: X,
    ) -> Result<Fitted<D, impl Likelihood<D> + use<'a, T, D, A, E, B, C, X>>, Error>
    where
        D: Fixed,
    {
        self.fit_in(counts, exposure.into(), { D::EMPTY_SCRATCH }.as_mut())
    }

    /// [`fit`](Self::fit), with scratch memory of the caller's.
    pub fn fit_in<'a, C: Count>(
        &'a self,
        counts: &'a [C],
        exposure: Exposure<'a, T>,
        scratch: &mut [T],
    ) -> Result<Fitted<D, impl Likelihood<D> + use<'a, T, D, A, E, B, C>>, Error> {
        let problem = self.make_problem(counts, exposure, scratch)?;
        if scratch.len() < self.domain.scratch_len() {
            return Err(Error::BufferTooSmall);
        }
        let newton = &mut create_solver(self.domain, self.gap);
        newton.start_cold(&problem.newton_view(), scratch)?;
        newton.advance(&problem.newton_view(), scratch, MAX_STEPS);
        Fitted::new(problem, newton, T::ONE)
    }

    #[inline(never)]
    fn make_problem<'a, C: Count>(
        &'a self,
        counts: &'a [C],
        exposure: Exposure<'a, T>,
        scratch: &mut [T],
    ) -> Result<CalibratedProblem<'a, D, A, C, E, B>, Error> {
        let (domain, table) = (self.domain, &self.table);
        exposure.check(self.outcomes())?;
        let exposure_of =
            |outcome| efficiency(self.efficiencies.as_ref(), outcome) * exposure.seconds(outcome);
        if exposure.has_unmeasured() || self.efficiencies.as_ref().contains(&T::ZERO) {
            let is_measured = |outcome| exposure_of(outcome).is_positive();
            completeness::check(domain, table, &is_measured, scratch)?;
        }
        Problem::from_counts(domain, table, counts, Calibrated { measurement: self, exposure })
    }
}

#[inline(always)]
fn create_solver<D: Domain>(domain: D, gap: D::Real) -> Newton<D> {
    Newton::new(domain, Form::Full, gap.at_least(D::Real::ZERO), true)
}

type CalibratedProblem<'a, D, A, C, E, B> = Problem<'a, D, A, C, Calibrated<'a, D, A, E, B>>;

/// A measurement during one exposure.
struct Calibrated<'a, D: Domain, A, E, B> {
    measurement: &'a Measurement<D, A, E, B>,
    exposure: Exposure<'a, D::Real>,
}

impl<T: Real, D: Domain<Real = T>, A, E: AsRef<[T]>, B: AsRef<[T]>> Detectors<D>
    for Calibrated<'_, D, A, E, B>
{
    const IS_CALIBRATED: bool = true;

    #[inline(always)]
    fn has_background(&self) -> bool {
        !self.measurement.dark_rates.as_ref().is_empty() || self.exposure.has_accidentals()
    }

    #[inline(always)]
    fn background(&self, outcome: usize) -> T {
        self.exposure.background(outcome, dark_rate(self.measurement.dark_rates.as_ref(), outcome))
    }

    #[inline(always)]
    fn exposure(&self, outcome: usize) -> T {
        efficiency(self.measurement.efficiencies.as_ref(), outcome) * self.exposure.seconds(outcome)
    }
}

#[inline(always)]
fn efficiency<T: Real>(efficiencies: &[T], outcome: usize) -> T {
    efficiencies.get(outcome).copied().unwrap_or(T::ONE)
}

#[inline(always)]
fn dark_rate<T: Real>(dark_rates: &[T], outcome: usize) -> T {
    dark_rates.get(outcome).copied().unwrap_or(T::ZERO)
}

/// Checks for one finite number of 0 or more per outcome.
fn check_per_outcome<T: Real>(values: &[T], outcomes: usize) -> Result<(), Error> {
    if values.len() != outcomes {
        return Err(Error::WrongSize);
    }
    total_count::<T, T>(values).map(drop)
}
