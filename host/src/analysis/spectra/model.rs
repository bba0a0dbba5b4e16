//! The binned counts and components that are fitted.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use lbsda_core::poisson::{self, Component};

use super::bins::MinBinWidth;
use super::setup::{AlignedColumns, Setup, Shift};
use crate::error::{Context, Message, Result, bail, ensure, message};
use crate::linalg::Dyn;
use crate::model::problem::Problem;
use crate::solver::{self, Settings};

/// A template is not measurable if its counts above background are fewer than this many standard
/// errors. A lower value would fit templates that are only noise.
const MIN_TEMPLATE_SIGMAS: f64 = 4.0;
/// A bound on the relative error of an entry of [`Model::build_problem`], against exactly normalised
/// columns. With u = ε/2, the bin sum and the first division add 2u to the entry and 2u to the
/// column sum. That sum and the second division add 2u more. The rest covers second-order terms.
pub(super) const SCALING_ERROR: f64 = 3.5 * f64::EPSILON;

pub(super) type Mixture<'a> = poisson::Mixture<'a, f64, Dyn, f64>;
pub(super) type Analysis<'a> = poisson::Analysis<'a, f64, Dyn, f64>;

/// The columns are those of the setup, followed by any nuisance parameters.
pub(super) struct Model<'a> {
    pub setup: &'a Setup,
    /// The channels of each bin, as indices into the sample.
    pub bins: Vec<Range<usize>>,
    pub counts: Vec<f64>,
    /// A row for each bin. Exact columns sum to 1, which keeps extreme entries in range.
    table: Vec<f64>,
    components: Vec<Component<f64>>,
    /// The normalisation of each column.
    pub divisors: Vec<f64>,
}

impl<'a> Model<'a> {
    /// Builds the model for a `window` of channel numbers, corrected for the sample's `shift`.
    pub fn new(
        setup: &'a Setup,
        window: Option<&RangeInclusive<usize>>,
        shift: Option<Shift>,
        warnings: &mut Vec<Message>,
    ) -> Result<Self> {
        let aligned = setup.align_columns(shift)?;
        let channels = setup.select_channels(&aligned, window, warnings)?;
        let model =
            Self::with_merged_bins(setup, &aligned, channels.clone(), MinBinWidth::default())?;
        if setup.columns.iter().any(|column| matches!(column.component, Component::Template { .. }))
        {
            let all = aligned.sum_columns(std::iter::repeat(1.0));
            let is_unmatched = |&i: &usize| setup.sample.counts[i] > 0.0 && all[i] == 0.0;
            let (unmatched, bins) = (channels.filter(is_unmatched).count(), model.bins.len());
            warnings.extend((unmatched > 0).then(|| {
                message!(
                    "{unmatched} channels have counts where every template is zero; the fit merges \
                     sparse channels (into {bins} bins) and allows for the templates' noise"
                )
            }));
        }
        Ok(model)
    }

    /// Merges channels until the measured components have enough counts in every bin.
    ///
    /// Only sources that are present contribute to a bin's prediction, so a first fit weights the
    /// columns.
    pub fn with_merged_bins(
        setup: &'a Setup,
        aligned: &AlignedColumns,
        channels: Range<usize>,
        width: MinBinWidth,
    ) -> Result<Self> {
        let build = |support: &[f64]| {
            Self::from_bins(
                setup,
                aligned,
                aligned.merge_channels(channels.clone(), support, width),
            )
        };
        let scales: Vec<_> =
            setup.columns.iter().map(|column| get_time_scale(column.component)).collect();
        if scales.iter().all(Option::is_none) {
            return build(&vec![f64::INFINITY; channels.end]);
        }
        let first =
            build(&aligned.sum_columns(scales.iter().map(|scale| f64::from(scale.is_some()))))?;
        let amplitudes = first.to_amplitudes(&first.solve_plain_fit()?)?;
        let weight = |k: usize| amplitudes[k] * scales[k].unwrap_or(1.0) / first.divisors[k];
        let max_weight =
            (0..first.dim()).filter(|&k| scales[k].is_some()).map(weight).fold(1e-100, f64::max);
        build(&aligned.sum_columns((0..first.dim()).map(|k| weight(k) / max_weight)))
    }

    /// Solves [`Self::build_problem`] to the default gap, always on the host.
    pub fn solve_plain_fit(&self) -> Result<Vec<f64>> {
        Ok(solver::solve(&self.build_problem()?, &Settings::default())?.estimate.vector().to_vec())
    }

    pub fn from_bins(
        setup: &'a Setup,
        aligned: &AlignedColumns,
        bins: Vec<Range<usize>>,
    ) -> Result<Self> {
        let sum = |values: &[f64], bin: &Range<usize>| sum_compensated(values[bin.clone()].iter());
        let counts = bins.iter().map(|bin| sum(&setup.sample.counts, bin)).collect();
        let mut components: Vec<_> = setup.columns.iter().map(|column| column.component).collect();
        let fitted = bins[0].start..bins[bins.len() - 1].end;
        let totals: Vec<_> = aligned.columns.iter().map(|column| sum(column, &fitted)).collect();
        let mut divisors = vec![1.0; totals.len()];
        for k in 0..totals.len() {
            if is_only_background(k, &components, &totals) {
                (components[k], divisors[k]) = (Component::Exact, f64::INFINITY);
            } else if components[k] == Component::Exact && totals[k] > 0.0 {
                let name = &setup.columns[k].name;
                ensure!((1e-306..1e306).contains(&totals[k]), "the sum of {name} is out of range");
                divisors[k] = totals[k];
            }
        }
        let mut table = Vec::with_capacity(bins.len() * totals.len());
        for bin in &bins {
            table.extend(
                aligned.columns.iter().zip(&divisors).map(|(c, divisor)| sum(c, bin) / divisor),
            );
        }
        Ok(Self { setup, bins, counts, table, components, divisors })
    }

    /// Appends `columns`, which are derivatives of the prediction.
    pub fn with_nuisances(&self, columns: &[Vec<f64>]) -> Self {
        let rows = self.table.chunks(self.dim()).enumerate();
        let row = |(i, row): (usize, &[f64])| {
            row.iter().copied().chain(columns.iter().map(|column| column[i])).collect::<Vec<_>>()
        };
        Self {
            setup: self.setup,
            bins: self.bins.clone(),
            counts: self.counts.clone(),
            table: rows.flat_map(row).collect(),
            components: [&self.components[..], &vec![Component::Nuisance; columns.len()]].concat(),
            divisors: self.divisors.clone(),
        }
    }

    /// Returns the expected counts for other `aligned` columns, in each bin that they cover.
    pub fn predict_counts(
        &self,
        aligned: &AlignedColumns,
        amplitudes: &[f64],
    ) -> Result<Vec<Option<f64>>> {
        let mixture = self.build_mixture()?;
        let predict = |bin: &Range<usize>| {
            let entry = |(column, divisor): (&Cow<[f64]>, &f64)| {
                column[bin.clone()].iter().sum::<f64>() / divisor
            };
            let mut row: Vec<_> = aligned.columns.iter().zip(&self.divisors).map(entry).collect();
            mixture.unit_row(&mut row);
            let is_covered = aligned.covered.start <= bin.start && bin.end <= aligned.covered.end;
            is_covered.then(|| row.iter().zip(amplitudes).map(|(unit, a)| unit * a).sum())
        };
        Ok(self.bins.iter().map(predict).collect())
    }

    pub fn compute_plain_deviance(&self) -> Result<f64> {
        let (rows, amplitudes) =
            (self.compute_plain_rows()?, self.to_amplitudes(&self.solve_plain_fit()?)?);
        let expected = |row: &[f64]| row.iter().zip(&amplitudes).map(|(unit, a)| unit * a).sum();
        Ok(poisson::deviance(
            self.counts.iter().copied().zip(rows.chunks(self.dim()).map(expected)),
        ))
    }

    /// Maximises the joint likelihood, starting from the `fractions` that solve [`Self::build_problem`].
    pub fn analyse_fit<'m>(
        &self,
        mixture: &'m Mixture,
        fractions: &[f64],
        is_poor: impl FnOnce(&Analysis) -> bool,
    ) -> Result<Analysis<'m>> {
        mixture
            .analyse_with(&self.to_amplitudes(fractions)?, is_poor)
            .context("the fit leaves counts that no component explains")
    }

    pub fn dim(&self) -> usize {
        self.components.len()
    }

    /// The numbers of the first and the last channel that is fitted.
    pub fn channel_numbers(&self) -> [usize; 2] {
        let indices = [self.bins[0].start, self.bins[self.bins.len() - 1].end - 1];
        indices.map(|index| self.setup.sample.first_channel + index)
    }

    pub fn total_counts(&self) -> f64 {
        self.counts.iter().sum()
    }

    pub fn has_noise(&self) -> bool {
        self.components.iter().any(|&component| get_time_scale(component).is_some())
    }

    pub fn build_mixture(&self) -> Result<Mixture<'_>> {
        Mixture::of(Dyn(self.dim()), &self.table, &self.components, &self.counts)
            .context("the spectra cannot be fitted")
    }

    /// Returns, for each bin, the counts of each component at amplitude 1. Noise can make them negative.
    pub fn compute_unit_rows(&self) -> Result<Vec<f64>> {
        let (mixture, mut rows) = (self.build_mixture()?, self.table.clone());
        rows.chunks_mut(self.dim()).for_each(|row| mixture.unit_row(row));
        Ok(rows)
    }

    /// The components whose amplitudes are estimated.
    pub fn unknown_indices(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.setup.columns.len()).filter(|&k| !self.components[k].is_known())
    }

    /// Returns the unit rows without the zeros and negative entries that noise gives.
    fn compute_plain_rows(&self) -> Result<Vec<f64>> {
        let (mixture, mut rows) = (self.build_mixture()?, self.table.clone());
        rows.chunks_mut(self.dim()).for_each(|row| mixture.clamped_unit_row(row));
        Ok(rows)
    }

    /// The plain fit on the simplex, which treats every component as exact. Its coordinates are
    /// the unknown components' fractions of the counts.
    pub fn build_problem(&self) -> Result<Problem> {
        let (mut rows, mut background) = (Vec::new(), Vec::new());
        for (i, row) in self.compute_plain_rows()?.chunks(self.dim()).enumerate() {
            let (start, mut known) = (rows.len(), 0.0);
            for (&entry, &component) in row.iter().zip(&self.components) {
                if component.is_known() { known += entry } else { rows.push(entry) }
            }
            if self.counts[i] > 0.0
                && known == 0.0
                && rows[start..].iter().all(|&entry| entry == 0.0)
            {
                return self.reject_bin(i);
            }
            background.push(known);
        }
        self.check_measurable()?;
        let dim = self.unknown_indices().count();
        let sums: Vec<_> =
            (0..dim).map(|k| sum_compensated(rows[k..].iter().step_by(dim))).collect();
        for row in rows.chunks_mut(dim) {
            row.iter_mut().zip(&sums).for_each(|(entry, sum)| *entry /= sum.max(f64::MIN_POSITIVE));
        }
        let background = (dim < self.dim()).then_some(background);
        Ok(Problem { background, ..Problem::from_rows(dim, rows, self.counts.clone()) })
    }

    /// Converts a solution of [`Self::build_problem`] to the amplitudes of all components.
    pub fn to_amplitudes(&self, fractions: &[f64]) -> Result<Vec<f64>> {
        let mut all = vec![0.0; self.dim()];
        self.unknown_indices().zip(fractions).for_each(|(k, &share)| all[k] = share.max(0.0));
        Ok(self.build_mixture()?.amplitudes(&all).to_vec())
    }

    fn check_measurable(&self) -> Result<()> {
        let mixture = self.build_mixture()?;
        let is_source = |k: usize| !matches!(self.components[k], Component::Background { .. });
        ensure!(
            self.unknown_indices().any(|k| is_source(k) && mixture.unit_counts(k) > 0.0),
            "no component has counts above the background in the fitted channels; \
             check the files and their live times"
        );
        Ok(())
    }

    fn reject_bin(&self, bin: usize) -> Result<Problem> {
        self.check_measurable()?;
        let (index, sample) = (self.bins[bin].start, &self.setup.sample);
        bail!(
            "channel {} of {} has counts, but every component is zero there (row {} of the data in \
             {}); add a background, or exclude the channel with {OPT_CHANNELS}",
            sample.first_channel + index,
            sample.source,
            index + 1,
            self.setup.columns[0].spectrum.source
        )
    }
}

/// Compensated summation, whose error for non-negative `terms` does not grow with their number.
fn sum_compensated<'a>(terms: impl Iterator<Item = &'a f64>) -> f64 {
    let (mut sum, mut error) = (0.0_f64, 0.0);
    for &term in terms {
        let next = sum + term;
        (sum, error) = (next, error + ((sum.max(term) - next) + sum.min(term)));
    }
    sum + error
}

/// Returns the factor from a measured component's live time to the sample's.
pub(super) fn get_time_scale(component: Component<f64>) -> Option<f64> {
    match component {
        Component::Template { scale } | Component::Background { scale, .. } => Some(scale),
        Component::Exact | Component::Known | Component::Nuisance => None,
    }
}

/// True if column `k` is a template that does not exceed the background significantly.
fn is_only_background(k: usize, components: &[Component<f64>], totals: &[f64]) -> bool {
    let Component::Template { scale } = components[k] else { return false };
    let background =
        components.iter().zip(totals).find_map(|(component, &total)| match component {
            Component::Background { scale, .. } => Some((*scale, total)),
            _ => None,
        });
    let (other_scale, other_total) = background.unwrap_or_default();
    let variance = scale * scale * totals[k] + other_scale * other_scale * other_total;
    scale * totals[k] - other_scale * other_total <= MIN_TEMPLATE_SIGMAS * variance.sqrt()
}
