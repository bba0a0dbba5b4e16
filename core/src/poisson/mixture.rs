//! A spectrum as a sum of components.

use super::Analysis;
use super::channel::{ChannelFit, ColumnWeights};
use super::deviance::half_deviance;
use super::refit::NewtonRefit;
use crate::linalg::cholesky::row_mut;
use crate::linalg::slices::{add_at, add_scaled, at, dot, rows, scale, set_at, sum, update};
use crate::{Count, Error, Real, Shape};

/// The floor on each channel of a measured component that is treated as exact. Zero would make a count
/// there impossible, and a larger floor would distort the shape.
const MIN_MEASURED_COUNT: f64 = 0.01;

/// What a column of a [`Mixture`] holds. See [`Mixture::of`] for an example.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Component<T> {
    /// Expected counts at amplitude 1, without error.
    Exact,
    /// Expected counts without error, at an amplitude that is known, such as dark counts.
    Known,
    /// The counts of a measurement of one source. They include the background, if the mixture
    /// has one. Amplitude 1 is the same net count rate.
    Template {
        /// The live time of the spectrum over that of this measurement.
        scale: T,
    },
    /// The counts of a measurement without a source. A mixture has at most one.
    Background {
        /// The live time of the spectrum over that of this measurement.
        scale: T,
        /// Whether the amplitude is estimated, or known.
        fitted: bool,
    },
    /// The change of the expected counts per prior standard deviation of a parameter such as the gain.
    /// Its entries and amplitude have either sign. Errors and decisions then include that parameter's
    /// uncertainty.
    Nuisance,
}

impl<T> Component<T> {
    /// Whether the amplitude is given, and not estimated.
    pub fn is_known(&self) -> bool {
        matches!(self, Self::Known | Self::Background { fitted: false, .. })
    }
}

/// Counts per channel, and the components that should explain them.
///
/// ```
/// use lbsda_core::domain::Const;
/// use lbsda_core::poisson::{Criteria, Decision, Mixture};
///
/// let response = [[0.7, 0.1], [0.2, 0.2], [0.1, 0.7]];
/// let mixture = Mixture::new(Const::<2>, response.as_flattened(), &[700u32, 196, 104])?;
/// // The fractions come from a fit or a stream on the simplex. Approximate ones work.
/// let analysis = mixture.analyse(&mixture.amplitudes(&[0.9, 0.1]))?;
/// let second = analysis.finding(1, Criteria::default()).unwrap();
/// assert!(second.decision == Decision::NotDetected && second.upper_limit < Some(40.0));
/// assert!(analysis.total(&[0, 1], Criteria::default()).sigma < 32.0);
/// assert!(analysis.residuals().all(|channel| channel.sigmas < 2.0));
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Mixture<'a, T: Real, S: Shape, C> {
    pub(super) shape: S,
    table: &'a [T],
    counts: &'a [C],
    components: &'a [Component<T>],
    /// The column of the background, and its scale.
    background: Option<(usize, T)>,
    /// The counts that each component gives at amplitude 1.
    pub(super) unit_counts: S::Vector<T>,
    pub(super) total: T,
    /// Whether measured components are treated as exact. See [`Self::with_exact_templates`].
    has_exact_templates: bool,
    detectors: Option<Detectors<'a, T>>,
    /// The dark counts of all channels.
    dark_counts: T,
}

/// The detector parameters for [`Mixture::counted`], which has an example.
#[derive(Clone, Copy, Debug)]
pub struct Detectors<'a, T> {
    /// One for each channel, or none if all are 1.
    pub efficiencies: &'a [T],
    /// The counts per second without any component: one for each channel, or none.
    pub dark_rates: &'a [T],
    /// The live time.
    pub seconds: T,
}

/// One channel, which expects `exposure` × `row` · amplitudes + `dark`.
pub(super) struct ChannelData<'a, T> {
    row: &'a [T],
    count: T,
    /// `None` means 1, and skips the multiplications.
    exposure: Option<T>,
    dark: T,
}

impl<'a, T: Real, S: Shape, C: Count> Mixture<'a, T, S, C> {
    /// A mixture of exact components. `response` has a row for each of the `counts`.
    pub fn new(shape: S, response: &'a [T], counts: &'a [C]) -> Result<Self, Error> {
        Self::of(shape, response, &[], counts)
    }

    /// The model of a [`Measurement`](crate::Measurement): a channel expects
    /// seconds × (efficiency × row · amplitudes + dark rate) counts.
    ///
    /// ```
    /// use lbsda_core::domain::Const;
    /// use lbsda_core::poisson::{Detectors, Mixture};
    ///
    /// let detectors = Detectors { efficiencies: &[0.5, 1.0], dark_rates: &[1.0, 3.0], seconds: 10.0 };
    /// let mixture = Mixture::counted(Const::<1>, &[4.0, 1.0], &[110u32, 80], detectors)?;
    /// let rate: f32 = mixture.analyse(&[1.0])?.amplitudes()[0];
    /// assert!((rate - 5.0).abs() < 0.01);
    /// # Ok::<(), lbsda_core::Error>(())
    /// ```
    pub fn counted(
        shape: S,
        response: &'a [T],
        counts: &'a [C],
        detectors: Detectors<'a, T>,
    ) -> Result<Self, Error> {
        let Detectors { efficiencies, dark_rates, seconds } = detectors;
        if [efficiencies.len(), dark_rates.len()].iter().any(|&len| len != 0 && len != counts.len())
        {
            return Err(Error::WrongSize);
        }
        if efficiencies.iter().chain(dark_rates).chain([&seconds]).any(|&value| value < T::ZERO) {
            return Err(Error::Negative);
        }
        let mut mixture =
            Self { detectors: Some(detectors), ..Self::new(shape, response, counts)? };
        if !efficiencies.is_empty() {
            mixture.unit_counts.fill(T::ZERO);
            for (row, &efficiency) in rows(response, shape.dim()).zip(efficiencies) {
                add_scaled(&mut mixture.unit_counts, efficiency, row);
            }
        }
        scale(&mut mixture.unit_counts, seconds);
        mixture.dark_counts = seconds * sum(dark_rates);
        let is_finite = (sum(&mixture.unit_counts) + mixture.dark_counts).is_finite();
        if is_finite { Ok(mixture) } else { Err(Error::NotFinite) }
    }

    /// A mixture in which `components` says what each column of `table` holds.
    ///
    /// ```
    /// use lbsda_core::domain::Const;
    /// use lbsda_core::poisson::{Component, Mixture};
    ///
    /// // A source, and the dark counts of each channel.
    /// let (table, kinds) = ([2.0, 10.0, 1.0, 10.0], [Component::Exact, Component::Known]);
    /// let mixture = Mixture::of(Const::<2>, &table, &kinds, &[110u32, 60])?;
    /// let amplitude: f32 = mixture.analyse(&[1.0, 1.0])?.amplitudes()[0];
    /// assert!((amplitude - 50.0).abs() < 0.1);
    /// # Ok::<(), lbsda_core::Error>(())
    /// ```
    pub fn of(
        shape: S,
        table: &'a [T],
        components: &'a [Component<T>],
        counts: &'a [C],
    ) -> Result<Self, Error> {
        let mut backgrounds = components.iter().enumerate().filter_map(|(j, &kind)| match kind {
            Component::Background { scale, .. } => Some((j, scale)),
            _ => None,
        });
        let background = backgrounds.next();
        let has_valid_size = counts.len().checked_mul(shape.dim()) == Some(table.len())
            && (components.is_empty() || components.len() == shape.dim());
        if !has_valid_size || backgrounds.next().is_some() {
            return Err(Error::WrongSize);
        }
        let total: T = C::total(counts).ok_or(Error::Negative)?;
        let mut unit_counts = column_sums(shape, table, components)?;
        let mut mixture = Self {
            shape,
            table,
            counts,
            components,
            background,
            unit_counts: shape.vector(),
            total,
            has_exact_templates: false,
            detectors: None,
            dark_counts: T::ZERO,
        };
        mixture.unit_row(&mut unit_counts);
        if !total.is_finite() || !unit_counts.iter().all(|counts| counts.is_finite()) {
            return Err(Error::NotFinite);
        }
        for (counts, component) in unit_counts.iter_mut().zip(components) {
            if matches!(component, Component::Nuisance) {
                *counts = T::ZERO;
            }
        }
        mixture.unit_counts = unit_counts;
        Ok(mixture)
    }

    /// The amplitudes at which the estimated components have these `fractions` of the counts that the
    /// known components do not explain. Known components get amplitude 1.
    pub fn amplitudes(&self, fractions: &[T]) -> S::Vector<T> {
        let known = (0..self.shape.dim()).filter(|&k| self.is_known(k));
        let signal = known.fold(self.total - self.dark_counts, |remaining, k| {
            remaining - at(&self.unit_counts, k)
        });
        let mut amplitudes = self.shape.vector();
        for (k, amplitude) in amplitudes.iter_mut().enumerate() {
            if self.is_source(k) {
                *amplitude = at(fractions, k) * signal.at_least(T::ONE) / at(&self.unit_counts, k);
            } else if self.is_known(k) {
                *amplitude = T::ONE;
            }
        }
        amplitudes
    }

    /// The counts of component `k` at amplitude 1.
    pub fn unit_counts(&self, k: usize) -> T {
        at(&self.unit_counts, k)
    }

    /// The analysis at the nearest maximum of the likelihood, starting from `amplitudes`.
    ///
    /// With measured components that likelihood includes their own counts, which removes the bias that
    /// their noise causes in an ordinary fit. After a poor fit they are treated as exact.
    pub fn analyse(&self, amplitudes: &[T]) -> Result<Analysis<'_, T, S, C>, Error> {
        self.analyse_with(amplitudes, Analysis::is_poor_fit)
    }

    /// As [`Self::analyse`], with the caller's own test of whether the fit is poor.
    pub fn analyse_with<'s>(
        &'s self,
        amplitudes: &[T],
        is_poor_fit: impl FnOnce(&Analysis<'s, T, S, C>) -> bool,
    ) -> Result<Analysis<'s, T, S, C>, Error> {
        let maximise = |mixture: Self, start| {
            let mut refit = NewtonRefit::unconstrained(&mixture, start);
            while !refit.step(&mixture, &[]) {}
            Analysis::new(mixture, refit.best.amplitudes)
        };
        let mut analysis = maximise(self.clone(), self.validate_amplitudes(amplitudes)?)?;
        let is_poor_fit = is_poor_fit(&analysis);
        if let (true, Some((exact_mixture, start))) = (is_poor_fit, self.with_exact_templates()) {
            analysis = maximise(exact_mixture, start)?;
        }
        analysis.set_poor_fit(is_poor_fit);
        Ok(analysis)
    }

    /// The mixture to use after a poor fit, and a start for it. `None` without measured components.
    ///
    /// After a poor fit, the joint likelihood would distort the noisiest template into the missing
    /// shape and give it all the counts. So the templates are then treated as exact.
    pub(super) fn with_exact_templates(&self) -> Option<(Self, S::Vector<T>)> {
        let mut fractions = self.shape.vector();
        fractions.fill(T::ONE / T::of_usize(self.shape.dim()));
        self.has_noisy_templates().then(|| {
            (Self { has_exact_templates: true, ..self.clone() }, self.amplitudes(&fractions))
        })
    }

    /// The analysis at exactly these `amplitudes`.
    pub fn analyse_at(&self, amplitudes: &[T]) -> Result<Analysis<'_, T, S, C>, Error> {
        Analysis::new(self.clone(), self.validate_amplitudes(amplitudes)?)
    }

    /// One step of expectation maximisation (MLEM), for unfolding with exact and known components.
    /// Returns the deviance before the step.
    ///
    /// Start from a smooth prior and stop when the deviance reaches the noise level: the steps
    /// fit coarse structure first and noise last.
    pub fn unfold_step(&self, amplitudes: &mut [T]) -> T {
        let (mut correction_factors, mut half_total) = (self.shape.vector(), T::ZERO);
        self.shape.kernel(
            #[inline(always)]
            || {
                for ChannelData { row, count, exposure, dark } in self.channels_from(0) {
                    let exposure = exposure.unwrap_or(T::ONE);
                    let expected = exposure * dot(row, amplitudes) + dark;
                    half_total += half_deviance(count, expected);
                    if expected.is_positive() {
                        add_scaled(&mut correction_factors, exposure * count / expected, row);
                    }
                }
            },
        );
        for (k, amplitude) in amplitudes.iter_mut().enumerate().filter(|(k, _)| self.is_source(*k))
        {
            *amplitude *= at(&correction_factors, k) / at(&self.unit_counts, k);
        }
        half_total + half_total
    }

    pub(super) fn validate_amplitudes(&self, amplitudes: &[T]) -> Result<S::Vector<T>, Error> {
        if amplitudes.len() != self.shape.dim() {
            return Err(Error::WrongSize);
        }
        column_sums(self.shape, amplitudes, self.components)
    }

    pub(super) fn channel_count(&self) -> usize {
        self.counts.len()
    }

    /// Iterates over the channels from index `first`.
    pub(super) fn channels_from(&self, first: usize) -> impl Iterator<Item = ChannelData<'a, T>> {
        let table = self.table.get(first.saturating_mul(self.shape.dim())..).unwrap_or_default();
        let counts = self.counts.get(first..).unwrap_or_default().iter().enumerate();
        let detectors = self.detectors;
        rows(table, self.shape.dim()).zip(counts).map(move |(row, (index, count))| {
            let (mut exposure, mut dark) = (None, T::ZERO);
            if let Some(Detectors { efficiencies, dark_rates, seconds }) = detectors {
                let i = first.wrapping_add(index);
                exposure =
                    Some(efficiencies.get(i).map_or(seconds, |&efficiency| efficiency * seconds));
                dark = dark_rates.get(i).map_or(T::ZERO, |&rate| rate * seconds);
            }
            ChannelData { row, count: count.to_real(), exposure, dark }
        })
    }

    fn is_known(&self, k: usize) -> bool {
        self.components.get(k).is_some_and(Component::is_known)
    }

    pub(super) fn is_nuisance(&self, k: usize) -> bool {
        matches!(self.components.get(k), Some(Component::Nuisance))
    }

    /// Whether the component adds counts, with an amplitude that is estimated.
    pub(super) fn is_source(&self, k: usize) -> bool {
        !self.is_known(k) && self.unit_counts.get(k).is_some_and(|counts| counts.is_positive())
    }

    pub(super) fn is_free(&self, k: usize) -> bool {
        self.is_source(k) || self.is_nuisance(k)
    }

    /// Whether some column is itself a measurement.
    pub(super) fn has_noisy_templates(&self) -> bool {
        let is_measured = |kind: &Component<T>| {
            matches!(kind, Component::Template { .. } | Component::Background { .. })
        };
        !self.has_exact_templates && self.components.iter().any(is_measured)
    }

    /// `amplitudes` + `step`, with negative rounding errors clamped to 0.
    pub(super) fn apply_step(&self, amplitudes: &[T], step: &[T]) -> S::Vector<T> {
        let mut moved = self.shape.vector();
        for (k, (out, (&from, &delta))) in
            moved.iter_mut().zip(amplitudes.iter().zip(step)).enumerate()
        {
            *out =
                if self.is_nuisance(k) { from + delta } else { (from + delta).at_least(T::ZERO) };
        }
        moved
    }

    /// Sets the packed `hessian` to that of the priors.
    pub(super) fn reset_hessian(&self, hessian: &mut [T]) {
        for (k, &unit) in self.unit_counts.iter().enumerate() {
            // A weak prior that keeps the matrix invertible: a standard deviation of 100 times all
            // counts.
            let inverse_prior_sigma = unit / (T::of(100.0) * (self.total + T::ONE));
            let row = row_mut(hessian, k);
            row.fill(T::ZERO);
            set_at(
                row,
                k,
                if self.is_nuisance(k) {
                    T::ONE
                } else {
                    inverse_prior_sigma * inverse_prior_sigma
                },
            );
        }
    }

    /// Turns a row of the table into the counts of each component at amplitude 1.
    pub fn unit_row(&self, row: &mut [T]) {
        let background = self.background.map_or(T::ZERO, |(j, scale)| scale * at(row, j));
        for (entry, component) in row.iter_mut().zip(self.components) {
            match *component {
                Component::Exact | Component::Known | Component::Nuisance => {}
                Component::Template { scale } => *entry = scale * *entry - background,
                Component::Background { .. } => *entry = background,
            }
        }
    }

    /// As [`Self::unit_row`], without the zeros and negative entries that noise gives to measured
    /// components. Such rows can be fitted as if they were exact.
    pub fn clamped_unit_row(&self, row: &mut [T]) {
        self.unit_row(row);
        for (entry, component) in row.iter_mut().zip(self.components) {
            if let Component::Template { scale } | Component::Background { scale, .. } = *component
            {
                *entry = entry.at_least(scale * T::of(MIN_MEASURED_COUNT));
            }
        }
    }

    /// Fits one channel. Writes the maximum-likelihood means of its row to `means`, and each
    /// component's counts at amplitude 1 to `units`.
    #[inline(always)]
    pub(super) fn fit_channel(
        &self,
        weights: &ColumnWeights<T, S>,
        ChannelData { row, count, exposure, dark }: ChannelData<T>,
        [means, units]: [&mut [T]; 2],
    ) -> ChannelFit<T> {
        update(units, row, |_, entry| entry);
        if let Some(exposure) = exposure {
            scale(units, exposure);
        }
        if self.has_exact_templates {
            self.clamped_unit_row(units);
        }
        let channel = weights.fit(units, dark, count, means);
        if !self.has_exact_templates {
            update(units, means, |_, mean| mean);
            self.unit_row(units);
        }
        channel
    }

    /// The transpose of [`Self::unit_row`]: the factor on each column of the table.
    pub(super) fn column_weights(&self, amplitudes: &[T]) -> ColumnWeights<T, S> {
        let (mut exact, mut measured) = (self.shape.vector(), self.shape.vector());
        update(&mut exact, amplitudes, |_, amplitude| amplitude);
        if self.has_exact_templates {
            return ColumnWeights::new(exact, measured);
        }
        let mut template_amplitude_sum = T::ZERO;
        for (k, (&amplitude, component)) in amplitudes.iter().zip(self.components).enumerate() {
            if let Component::Template { scale } | Component::Background { scale, .. } = *component
            {
                set_at(&mut exact, k, T::ZERO);
                set_at(&mut measured, k, scale * amplitude);
            }
            if let Component::Template { .. } = component {
                template_amplitude_sum += amplitude;
            }
        }
        if let Some((j, scale)) = self.background {
            add_at(&mut measured, j, -scale * template_amplitude_sum);
        }
        ColumnWeights::new(exact, measured)
    }
}

/// The sums of the columns, whose entries must be finite. Only a nuisance can be negative.
fn column_sums<T: Real, S: Shape>(
    shape: S,
    table: &[T],
    components: &[Component<T>],
) -> Result<S::Vector<T>, Error> {
    let mut sums = shape.vector::<T>();
    for row in rows(table, shape.dim()) {
        let is_signed = |k: usize| matches!(components.get(k), Some(Component::Nuisance));
        if row.iter().enumerate().any(|(k, &entry)| entry < T::ZERO && !is_signed(k)) {
            return Err(Error::Negative);
        }
        update(&mut sums, row, |sum, entry| sum + entry);
    }
    if sums.iter().all(|sum| sum.is_finite()) { Ok(sums) } else { Err(Error::NotFinite) }
}
