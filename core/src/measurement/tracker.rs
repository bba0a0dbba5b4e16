//! The live estimate: decayed counts, and a fit that goes on from where it was.

use core::f64::consts::LN_2;

use super::{
    Exposure, Fitted, FixedTable, Measurement, Tally, completeness, create_solver, dark_rate,
    efficiency,
};
use crate::domain::min_scratch_len;
use crate::fit::{MAX_STEPS, Newton};
use crate::linalg::cholesky::packed_len;
use crate::problem::{Detectors, Passes, total_count};
use crate::stream::saved::{self, Kind};
use crate::{Count, Domain, Error, Fixed, Likelihood, Operator, Problem, Real, Status, Table};

/// The saved numbers of one outcome: three sums in two words each, and the sum of squares.
const SAVED_PER_OUTCOME: usize = 7;

/// The maximum-likelihood estimate of all counts so far, kept up to date in bounded slices of work.
///
/// The order of events does not matter, nor how long each setting is measured. With a half-life the
/// past decays, so the estimate follows a source that drifts.
///
/// ```
/// use lbsda_core::quantum::Polarization::{self, D, H, R, V};
/// use lbsda_core::{Hermitian, Measurement, Status, Tracker};
///
/// let polarimeter = Measurement::<Hermitian<f32, 2>, _>::new([H, V, D, R].map(Polarization::ket))?;
/// let mut live = Tracker::new(polarimeter).with_half_life(2.0);
/// for second in 0..60 {
///     // The light turns from H to D after half a minute.
///     let counts: [u32; 4] = if second < 30 { [990, 10, 500, 500] } else { [500, 500, 990, 500] };
///     live.add(&counts, 1.0)?;
///     while live.advance(1)? == Status::Running {
///         // Other work goes here.
///     }
/// }
/// let fidelity = live.fitted()?.certified()?.fidelity(&D.ket())?;
/// assert!((fidelity.value - 0.99).abs() < 0.01);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
///
/// It borrows nothing but a table in flash, so it can live in a `static` or in a task's struct. Its
/// type there is `Tracker<Hermitian<f32, 2>, [Vector2<Complex<f32>>; 4]>`.
pub struct Tracker<
    D: Domain,
    A,
    L = <A as FixedTable<<D as Domain>::Real>>::Tallies,
    S = <D as Fixed>::TrackerScratch,
> {
    domain: D,
    table: A,
    tallies: L,
    scratch: S,
    /// ln 2 over the half-life, or 0.
    decay_rate: D::Real,
    gap: D::Real,
    fit: Option<Newton<D>>,
    /// Of the tallies as `fit` saw them, or `None` if they have changed since.
    totals: Option<Totals<D::Real>>,
    /// The Hessian of the tallies is at least this times the one of those that `fit` saw.
    curvature_ratio: D::Real,
}

/// What a fit needs of all tallies together.
#[derive(Clone, Copy)]
struct Totals<T> {
    counts: T,
    has_background: bool,
}

impl<T: Real, D: Fixed<Real = T>, A: Table<D> + FixedTable<T>> Tracker<D, A> {
    /// Starts without counts, and never forgets any.
    pub fn new(measurement: Measurement<D, A, impl AsRef<[T]>, impl AsRef<[T]>>) -> Self {
        Self::assemble(measurement, A::TALLIES, D::EMPTY_TRACKER_SCRATCH)
    }
}

impl<T, D, A, L, S> Tracker<D, A, L, S>
where
    T: Real,
    D: Domain<Real = T>,
    A: Table<D>,
    L: AsRef<[Tally<T>]> + AsMut<[Tally<T>]>,
    S: AsMut<[T]>,
{
    /// [`new`](Tracker::new) in the caller's memory, for sizes that are known only at run time: one
    /// tally per outcome, and [`Domain::tracker_scratch_len`] numbers. [`Domain::scratch_len`] numbers
    /// are enough, with slower updates.
    ///
    /// ```
    /// use lbsda_core::domain::{SimplexOf, UpTo};
    /// use lbsda_core::measurement::Tally;
    /// use lbsda_core::operator::Rows;
    /// use lbsda_core::{Measurement, Simplex, Tracker};
    ///
    /// let domain = SimplexOf::<f32, _>::new(UpTo::<8>::new(2).expect("2 is at most 8"));
    /// let (mut tallies, mut scratch) = ([Tally::EMPTY; 100], [0.0; Simplex::<f32, 8>::SCRATCH]);
    /// let detector = Measurement::on(domain, Rows(&[8.0, 1.0, 2.0, 3.0, 0.0, 6.0]), &mut scratch)?;
    /// let mut live = Tracker::in_memory(detector, &mut tallies[..3], &mut scratch)?;
    /// live.add(&[1650_u32, 550, 300], 100.0)?;
    /// live.run()?;
    /// assert!((live.fitted()?.certified()?.source()[0] - 2.0).abs() < 0.02);
    /// # Ok::<(), lbsda_core::Error>(())
    /// ```
    pub fn in_memory(
        measurement: Measurement<D, A, impl AsRef<[T]>, impl AsRef<[T]>>,
        tallies: L,
        mut scratch: S,
    ) -> Result<Self, Error> {
        if tallies.as_ref().len() != measurement.outcomes() {
            return Err(Error::WrongSize);
        }
        if scratch.as_mut().len() < measurement.domain.scratch_len() {
            return Err(Error::BufferTooSmall);
        }
        Ok(Self::assemble(measurement, tallies, scratch))
    }

    #[inline(always)]
    fn assemble(
        measurement: Measurement<D, A, impl AsRef<[T]>, impl AsRef<[T]>>,
        mut tallies: L,
        scratch: S,
    ) -> Self {
        let Measurement { domain, table, efficiencies, dark_rates, gap } = measurement;
        for (outcome, tally) in tallies.as_mut().iter_mut().enumerate() {
            *tally = Tally {
                efficiency: efficiency(efficiencies.as_ref(), outcome),
                dark_rate: dark_rate(dark_rates.as_ref(), outcome),
                ..Tally::EMPTY
            };
        }
        Self {
            domain,
            table,
            tallies,
            scratch,
            decay_rate: T::ZERO,
            gap,
            fit: None,
            totals: None,
            curvature_ratio: T::ONE,
        }
    }

    /// Halves the weight of the past every so many seconds of measuring time. With one setting at a
    /// time, it should span several cycles of settings. 0 means never.
    pub fn with_half_life(mut self, seconds: T) -> Self {
        self.set_half_life(seconds);
        self
    }

    /// [`with_half_life`](Self::with_half_life), from now on.
    pub fn set_half_life(&mut self, seconds: T) {
        self.decay_rate = if seconds.is_positive() { T::of(LN_2) / seconds } else { T::ZERO };
    }

    /// Sets the gap to prove, in nats. It starts as that of the measurement.
    pub fn set_gap(&mut self, nats: T) {
        self.gap = nats;
        if let Some(newton) = &mut self.fit {
            newton.set_gap(nats);
        }
    }

    /// Adds one count for every outcome. `exposure` is their time in seconds, or an [`Exposure`].
    pub fn add<'a>(
        &mut self,
        counts: &[impl Count],
        exposure: impl Into<Exposure<'a, T>>,
    ) -> Result<(), Error> {
        if counts.len() != self.tallies.as_ref().len() {
            return Err(Error::WrongSize);
        }
        self.add_setting(0, counts, exposure)
    }

    /// Adds the counts of one setting, whose outcomes are those from `first` on. The others were not
    /// measured in this time.
    pub fn add_setting<'a>(
        &mut self,
        first: usize,
        counts: &[impl Count],
        exposure: impl Into<Exposure<'a, T>>,
    ) -> Result<(), Error> {
        let exposure = exposure.into();
        exposure.check(counts.len())?;
        match exposure.as_uniform().filter(|_| !cfg!(optimize_size)) {
            // This copy of the loops has no lookups, which matters to a spectrum.
            Some(seconds) => self.add_checked(first, counts, seconds.into()),
            None => self.add_checked(first, counts, exposure),
        }
    }

    #[inline(always)]
    fn add_checked(
        &mut self,
        first: usize,
        counts: &[impl Count],
        exposure: Exposure<T>,
    ) -> Result<(), Error> {
        let (domain, tallies) = (self.domain, self.tallies.as_mut());
        let measured =
            tallies.get(first..first.saturating_add(counts.len())).ok_or(Error::WrongSize)?;
        for (index, (tally, count)) in measured.iter().zip(counts).enumerate() {
            let (count, seconds) = (count.to_real::<T>(), exposure.seconds(index));
            // An outcome that has had counts, with no background, is known to be possible.
            let is_possible = count.is_none()
                || !seconds.is_none() && !tally.is_none() && tally.background().is_none();
            if is_possible && count.to_raw() < T::INFINITY.to_raw() {
                continue;
            }
            total_count::<T, _>(&[count])?;
            // One count that nothing can explain would leave every later fit without an answer.
            let has_signal = || {
                let operator = self.table.operator(domain, first + index);
                operator.is_some_and(|operator| {
                    (tally.efficiency * seconds * operator.trace(domain)).is_positive()
                })
            };
            if !(is_possible
                || exposure.background(index, tally.dark_rate).is_positive()
                || has_signal())
            {
                return Err(Error::ZeroProbability);
            }
        }
        if self.decay_rate.is_positive() {
            let decay = compute_decay(self.decay_rate * exposure.longest());
            tallies.iter_mut().for_each(|tally| tally.apply_decay(decay));
            self.curvature_ratio *= decay[0];
        }
        // An outcome's curvature is its count over (probability + background per exposure)².
        let mut min_ratio = T::ONE;
        let measured = tallies.get_mut(first..).unwrap_or_default();
        for (index, (tally, count)) in measured.iter_mut().zip(counts).enumerate() {
            let (seconds, background) =
                (exposure.seconds(index), exposure.background(index, tally.dark_rate));
            let (old_seconds, old_background) = (tally.seconds(), tally.background());
            tally.add(count.to_real(), seconds, background);
            if !background.is_none() && old_seconds.is_positive() {
                min_ratio = min_ratio
                    .at_most(old_background / old_seconds * (tally.seconds() / tally.background()));
            }
        }
        self.curvature_ratio *= min_ratio * min_ratio;
        self.totals = None;
        Ok(())
    }

    /// Forgets all counts.
    pub fn clear(&mut self) {
        self.tallies.as_mut().iter_mut().for_each(Tally::clear);
        (self.fit, self.totals) = (None, None);
    }

    /// Takes at most `steps` steps of the fit, each of bounded work. After a few more counts, one
    /// step is usually enough.
    ///
    /// Until enough settings have been measured this is [`Error::NoCounts`] or [`Error::Incomplete`],
    /// and the tracker goes on taking counts.
    pub fn advance(&mut self, steps: u32) -> Result<Status, Error> {
        let totals = self.update_fit()?;
        let problem = totals.make_problem(self.domain, &self.table, self.tallies.as_ref());
        let newton = self.fit.as_mut().ok_or(Error::NoCounts)?;
        Ok(newton.advance(&problem.newton_view(), self.scratch.as_mut(), steps))
    }

    /// Runs the fit to its end.
    pub fn run(&mut self) -> Result<Status, Error> {
        self.advance(MAX_STEPS)
    }

    /// The estimate as it stands, with its status and gap for all counts so far.
    pub fn fitted(&mut self) -> Result<Fitted<D, impl Likelihood<D>>, Error> {
        self.fitted_with_scratch().map(|(fitted, _)| fitted)
    }

    /// [`fitted`](Self::fitted), and the tracker's own scratch memory to work out its
    /// [errors](super::Estimate::errors) in.
    pub fn fitted_with_scratch(
        &mut self,
    ) -> Result<(Fitted<D, impl Likelihood<D>>, &mut [T]), Error> {
        self.advance(0)?;
        let (newton, totals) = self.fit.as_mut().zip(self.totals).ok_or(Error::NoCounts)?;
        let (tallies, unknowns, mut scratch) =
            (self.tallies.as_ref(), self.domain.unknowns(), self.scratch.as_mut());
        // The factored Hessian stands first. It is kept if the rest has room for the error bars.
        if scratch.len() >= packed_len(unknowns) + min_scratch_len(unknowns) {
            scratch = scratch.get_mut(packed_len(unknowns)..).unwrap_or_default();
        } else {
            newton.release_scratch();
        }
        // The outcome that was measured last has the most variance for its decayed count.
        let ratios = tallies.iter().map(|tally| tally.squares / tally.seconds());
        let variance_per_count = if self.decay_rate.is_positive() {
            ratios.fold(T::of(0.25), |max_ratio, ratio| ratio.at_least(max_ratio)).at_most(T::ONE)
        } else {
            T::ONE
        };
        let problem = totals.make_problem(self.domain, &self.table, tallies);
        Ok((Fitted::new(problem, newton, variance_per_count)?, scratch))
    }

    /// Starts or resumes the fit, if the tallies have changed.
    #[inline(never)]
    fn update_fit(&mut self) -> Result<Totals<T>, Error> {
        if let Some(totals) = self.totals {
            return Ok(totals);
        }
        let (domain, table, tallies) = (self.domain, &self.table, self.tallies.as_ref());
        let (mut counts, mut background_bits, mut is_exposed) = (T::ZERO, 0, true);
        for tally in tallies {
            counts += tally.count();
            background_bits |= tally.background().to_raw();
            is_exposed &= !tally.exposure().is_none();
        }
        if !counts.is_finite() {
            return Err(Error::NotFinite);
        }
        if !counts.is_positive() {
            return Err(Error::NoCounts);
        }
        let scratch = self.scratch.as_mut();
        if !is_exposed {
            // The check overwrites the factored Hessian.
            self.curvature_ratio = T::ZERO;
            let is_measured = |outcome| {
                tallies.get(outcome).is_some_and(|tally: &Tally<T>| tally.exposure().is_positive())
            };
            completeness::check(domain, table, &is_measured, scratch)?;
        }
        let totals = Totals { counts, has_background: background_bits != 0 };
        match &mut self.fit {
            Some(newton) => newton.resume(self.curvature_ratio),
            fit => {
                let problem = totals.make_problem(domain, table, tallies);
                let newton = fit.insert(create_solver(domain, self.gap));
                newton.start_cold(&problem.newton_view(), scratch).inspect_err(|_| *fit = None)?;
            }
        }
        (self.totals, self.curvature_ratio) = (Some(totals), T::ONE);
        Ok(totals)
    }

    /// The bytes that [`save`](Self::save) writes.
    pub fn saved_len(&self) -> usize {
        saved::len(self.payload_len())
    }

    fn payload_len(&self) -> usize {
        self.tallies.as_ref().len() * SAVED_PER_OUTCOME * saved::width::<T>()
    }

    /// Writes the counts and their times, with a version and a checksum, and returns those bytes.
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let numbers = self
            .tallies
            .as_ref()
            .iter()
            .flat_map(|tally| tally.sums.as_flattened().iter().copied().chain([tally.squares]));
        saved::write(
            Kind::Tracker,
            self.domain,
            self.payload_len(),
            saved::encode_numbers(numbers),
            buffer,
        )
    }

    /// Replaces the counts by saved ones of the same measurement. The half-life and the gap stay.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let payload = saved::read(Kind::Tracker, self.domain, self.payload_len(), bytes)?;
        let numbers = saved::decode_numbers::<T>(payload)?;
        self.clear();
        let slots =
            self.tallies.as_mut().iter_mut().flat_map(|tally| {
                tally.sums.as_flattened_mut().iter_mut().chain([&mut tally.squares])
            });
        slots.zip(numbers).for_each(|(slot, number)| *slot = number);
        Ok(())
    }
}

/// exp(−`x`) and 1 − exp(−`x`), each to its own relative accuracy.
fn compute_decay<T: Real>(x: T) -> [T; 2] {
    let factor = (-x).exp();
    [factor, if x < T::of(1e-2) { x * (T::ONE - T::HALF * x) } else { T::ONE - factor }]
}

impl<T: Real> Totals<T> {
    #[inline(always)]
    fn make_problem<'a, D: Domain<Real = T>, A: Table<D>>(
        self,
        domain: D,
        table: &'a A,
        tallies: &'a [Tally<T>],
    ) -> Problem<'a, D, A, Tally<T>, TallyDetectors<'a, T>> {
        let detectors = TallyDetectors { has_background: self.has_background, tallies };
        Problem::with_total(domain, table, tallies, detectors, self.counts)
    }
}

struct TallyDetectors<'a, T> {
    has_background: bool,
    tallies: &'a [Tally<T>],
}

impl<T: Real, D: Domain<Real = T>> Detectors<D> for TallyDetectors<'_, T> {
    const IS_CALIBRATED: bool = true;

    #[inline(always)]
    fn covers(&self, outcome_count: usize) -> bool {
        self.tallies.len() >= outcome_count
    }

    #[inline(always)]
    fn has_background(&self) -> bool {
        self.has_background
    }

    #[inline(always)]
    fn background(&self, outcome: usize) -> T {
        self.tallies.get(outcome).map_or(T::ZERO, Tally::background)
    }

    #[inline(always)]
    fn exposure(&self, outcome: usize) -> T {
        self.tallies.get(outcome).map_or(T::ZERO, Tally::exposure)
    }
}
