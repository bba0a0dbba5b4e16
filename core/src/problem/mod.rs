//! Stored counts with their operators.

mod balance;
mod detectors;
mod likelihood;
mod linearization;
mod passes;
mod view;
mod weights;

pub(crate) use balance::{check_sum_diagonal, sum_operators};
pub(crate) use detectors::Detectors;
pub use likelihood::Likelihood;
pub(crate) use likelihood::{Evaluation, Passes, min_relative_eigenvalue};
pub(crate) use linearization::{
    Linearization, PARTIAL_SUM_LEN, PassOptions, Weighting, add_rows_to_gram,
};
pub(crate) use view::{FitView, NewtonView};

use crate::{Count, Domain, Error, Fixed, Operator, Real, Shape, Table};

/// Frequencies in per cent, for each of 81 bases, sum to less than this.
const MAX_FREQUENCY_TOTAL: f64 = 1e4;

/// Minimise −Σ countᵢ log tr(Aᵢρ) over a domain, with a [`Fit`](crate::Fit).
///
/// For photon counts, a [`Measurement`](crate::Measurement) is simpler and takes any settings.
///
/// ```
/// use lbsda_core::nalgebra::Vector2;
/// use lbsda_core::{Error, Problem, Simplex};
///
/// type Mixture = Simplex<f64, 2>;
/// let rows = [Vector2::new(1.0, 0.0), Vector2::new(0.0, 1.0)];
/// let problem = Problem::<Mixture, _, _>::new(&rows, &[30_u32, 10])?;
/// assert!(problem.gap(&Vector2::new(0.75, 0.25))? < 1e-9);
///
/// // The price relatives of two days are no measurement, and are taken as given.
/// let days = [Vector2::new(1.0, 2.0), Vector2::new(1.0, 0.5)];
/// assert_eq!(Problem::<Mixture, _, _>::new(&days, &[1_u32, 1]).err(), Some(Error::Unbalanced));
/// assert!(Problem::<Mixture, _, _>::as_given(&days, &[1_u32, 1])?.gap(&[0.5, 0.5].into())? < 1e-9);
/// # Ok::<(), Error>(())
/// ```
pub struct Problem<'a, D: Domain, A: ?Sized, C, B = ()> {
    domain: D,
    table: &'a A,
    counts: &'a [C],
    detectors: B,
    total: D::Real,
    /// A factor on every operator.
    gain: D::Real,
    /// Whether the table lists every outcome, so that its operators sum to the H of the loss
    /// tr(HX) − Σ wᵢ log tr(AᵢX). The gradient is then Σ (1 − wᵢ/pᵢ)Aᵢ, a sum of small residuals
    /// in which rounding hardly matters. Otherwise H is I.
    is_exhaustive: bool,
    has_frequencies: bool,
}

type WithBackground<'a, D, A, C> = Problem<'a, D, A, C, &'a [<D as Domain>::Real]>;

impl<'a, D: Fixed, A: Table<D> + ?Sized, C: Count> Problem<'a, D, A, C> {
    /// For a balanced measurement: one count for every outcome, and operators that sum to a multiple
    /// of the identity, to within 0.1%. Others are refused as [`Error::Unbalanced`].
    pub fn new(table: &'a A, counts: &'a [C]) -> Result<Self, Error> {
        Self::on(D::DOMAIN, table, counts)
    }

    /// For operators that are used as given, whatever they sum to: price relatives, the likelihoods
    /// of a mixture, or single events. With counts of unknown brightness that gives a wrong state.
    pub fn as_given(table: &'a A, counts: &'a [C]) -> Result<Self, Error> {
        Self::as_given_on(D::DOMAIN, table, counts)
    }

    /// The mean loss per count of an estimate.
    pub fn objective(&self, estimate: &D::Estimate) -> Result<D::Real, Error> {
        self.loss(&D::point(estimate)?)
    }
}

impl<'a, D: Domain, A: Table<D> + ?Sized, C: Count> Problem<'a, D, A, C> {
    /// [`new`](Self::new), on a domain whose size is known only at run time.
    pub fn on(domain: D, table: &'a A, counts: &'a [C]) -> Result<Self, Error> {
        let problem = Self::as_given_on(domain, table, counts)?;
        let multiple = balance::find_identity_multiple(domain, table, counts)?;
        Ok(Self { gain: D::Real::ONE / multiple, is_exhaustive: true, ..problem })
    }

    /// [`as_given`](Self::as_given), on a domain whose size is known only at run time.
    pub fn as_given_on(domain: D, table: &'a A, counts: &'a [C]) -> Result<Self, Error> {
        domain.shape().kernel(
            #[inline(always)]
            || table.check(domain),
        )?;
        Ok(Self { is_exhaustive: false, ..Self::from_counts(domain, table, counts, ())? })
    }

    /// Adds known expected counts, such as dark counts, to the prediction of each outcome.
    ///
    /// The model is then Poisson: outcome i expects signal × tr(Aᵢρ) + backgroundᵢ counts, with the
    /// operators scaled to sum to I, and the fit finds the [signal](crate::Fit::signal) too. Operators
    /// that are taken as given must be part of a set that sums to I. An empty slice means no background.
    pub fn with_background(
        self,
        background: &'a [D::Real],
    ) -> Result<WithBackground<'a, D, A, C>, Error> {
        let Self { domain, table, counts, total, gain, is_exhaustive, has_frequencies, .. } = self;
        if !background.is_empty() && background.len() != counts.len() {
            return Err(Error::WrongSize);
        }
        let any = total_count::<D::Real, _>(background)?.is_positive();
        let detectors = if any { background } else { &[] };
        Ok(Problem {
            domain,
            table,
            counts,
            detectors,
            total,
            gain,
            is_exhaustive,
            has_frequencies,
        })
    }
}

impl<D: Domain, A: Table<D> + ?Sized, C> Problem<'_, D, A, C> {
    /// The operator of an outcome, for an estimator on `domain`. It has been checked.
    #[inline(always)]
    pub(crate) fn operator(&self, domain: D, outcome: usize) -> Result<impl Operator<D>, Error> {
        self.table
            .operator(domain, outcome)
            .filter(|_| domain.dim() == self.domain.dim())
            .ok_or(Error::WrongSize)
    }

    pub(crate) fn outcomes(&self) -> usize {
        self.counts.len()
    }
}

impl<'a, D: Domain, A: Table<D> + ?Sized, C: Count, B> Problem<'a, D, A, C, B> {
    /// Poisson counts of every outcome of a table that has been checked.
    pub(crate) fn from_counts(
        domain: D,
        table: &'a A,
        counts: &'a [C],
        detectors: B,
    ) -> Result<Self, Error> {
        if counts.len() != table.outcomes(domain) {
            return Err(Error::WrongSize);
        }
        let total: D::Real = total_count(counts)?;
        if !total.is_positive() {
            return Err(Error::NoCounts);
        }
        let is_whole =
            |count: &C| count.to_real::<D::Real>().to_u32().to_real::<D::Real>() == count.to_real();
        let has_frequencies =
            total < D::Real::of(MAX_FREQUENCY_TOTAL) && !counts.iter().all(is_whole);
        Ok(Self { has_frequencies, ..Self::with_total(domain, table, counts, detectors, total) })
    }

    /// The same, for counts that have been checked and sum to `total`.
    #[inline(always)]
    pub(crate) fn with_total(
        domain: D,
        table: &'a A,
        counts: &'a [C],
        detectors: B,
        total: D::Real,
    ) -> Self {
        Self {
            domain,
            table,
            counts,
            detectors,
            total,
            gain: D::Real::ONE,
            is_exhaustive: true,
            has_frequencies: false,
        }
    }
}

/// The sum of the counts, each of which is checked.
#[inline(always)]
pub(crate) fn total_count<T: Real, C: Count>(counts: &[C]) -> Result<T, Error> {
    let total = C::total::<T>(counts).ok_or(Error::Negative)?;
    if total.is_finite() { Ok(total) } else { Err(Error::NotFinite) }
}
