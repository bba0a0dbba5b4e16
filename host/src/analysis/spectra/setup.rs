//! The sample and its components, and their alignment on one channel grid.

use std::borrow::Cow;
use std::ops::Range;

use lbsda_core::poisson::Component;

use super::pairing::are_same_edges;
use super::resample::resample_counts;
use crate::error::{Message, Result, ensure};
use crate::model::spectra::Spectrum;
use crate::table::limits::{self, MAX_COMPONENTS};

/// Calibrations within this fraction of a channel are treated as equal.
const EDGE_TOLERANCE: f64 = 0.01;

/// A spectrum and the components that should explain it, each on its own grid.
pub struct Setup {
    pub sample: Spectrum,
    pub columns: Vec<Column>,
    pub warnings: Vec<Message>,
    /// One line for each file that was read and each assumption.
    pub notes: Vec<Message>,
}

/// One component of the model.
pub struct Column {
    pub name: String,
    pub spectrum: Spectrum,
    pub component: Component<f64>,
}

/// The sample's peaks are at `gain` × their nominal position + `offset`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shift {
    pub gain: f64,
    pub offset: f64,
}

impl Shift {
    pub const NONE: Self = Self { gain: 1.0, offset: 0.0 };
}

/// The columns of a [`Setup`] on the sample's channels.
pub(super) struct AlignedColumns<'a> {
    pub columns: Vec<Cow<'a, [f64]>>,
    /// The channels that every column covers, as indices into the sample.
    pub covered: Range<usize>,
}

impl Setup {
    /// Checks the readers' invariants, for a setup that was constructed directly.
    pub(super) fn validate(&self) -> Result<()> {
        ensure!(!self.columns.is_empty(), "there are no components");
        limits::check_count(self.columns.len(), MAX_COMPONENTS + 2, "components")?;
        for spectrum in self.columns.iter().map(|column| &column.spectrum).chain([&self.sample]) {
            let Spectrum { source, counts, edges, first_channel, .. } = spectrum;
            ensure!(!counts.is_empty(), "{source} has no channels");
            ensure!(
                first_channel.checked_add(counts.len() + 1).is_some(),
                "the channel numbers of {source} are too large"
            );
            let is_valid = |count: &f64| (0.0..f64::INFINITY).contains(count);
            ensure!(
                counts.iter().all(is_valid),
                "{source} has a value that is negative or not finite"
            );
            let has_valid_edges =
                edges.as_ref().is_none_or(|edges| edges.len() == counts.len() + 1);
            ensure!(has_valid_edges, "{source} needs one more edge than it has channels");
        }
        let is_nuisance = |column: &Column| column.component == Component::Nuisance;
        ensure!(!self.columns.iter().any(is_nuisance), "a component cannot be a nuisance");
        Ok(())
    }

    /// Returns the mean width of the sample's channels, in the unit of a [`Shift`]'s offset.
    pub(super) fn compute_channel_width(&self) -> Result<f64> {
        let edges = get_ascending_edges(&self.sample)?;
        Ok((edges[edges.len() - 1] - edges[0]) / self.sample.counts.len() as f64)
    }

    /// Resamples where calibrations differ, or to follow a `shift` of the sample.
    pub(super) fn align_columns(&self, shift: Option<Shift>) -> Result<AlignedColumns<'_>> {
        let channels = self.sample.counts.len();
        let mut aligned = AlignedColumns { columns: Vec::new(), covered: 0..channels };
        for Column { spectrum, component, .. } in &self.columns {
            // Known counts, such as dark counts, belong to the channels that they are given for.
            let shift = shift.filter(|_| *component != Component::Known);
            let Some([target, edges]) = self.get_grids(spectrum, shift)? else {
                aligned.columns.push(Cow::Borrowed(&spectrum.counts));
                continue;
            };
            // The last channel may be an overflow bin, so it is excluded from the resampled range.
            let (low, high) = (edges[0], edges[edges.len() - 2]);
            let start = target.partition_point(|&edge| edge < low);
            let end = target.partition_point(|&edge| edge <= high).saturating_sub(1);
            let covered = &mut aligned.covered;
            *covered = covered.start.max(start)..covered.end.min(end).min(channels - 1);
            ensure!(
                covered.start < covered.end,
                "{} and {} have no range in common",
                self.sample.source,
                spectrum.source
            );
            aligned.columns.push(resample_counts(&spectrum.counts, &edges, &target).into());
        }
        Ok(aligned)
    }

    /// Returns the edges of the sample and of `other` on one scale, or `None` if they are the same.
    fn get_grids(&self, other: &Spectrum, shift: Option<Shift>) -> Result<Option<[Vec<f64>; 2]>> {
        let sample = &self.sample;
        let (mut target, edges) = match (&sample.edges, &other.edges) {
            (Some(target), Some(edges))
                if shift.is_none() && are_same_edges(target, edges, 0.0, EDGE_TOLERANCE) =>
            {
                return Ok(None);
            }
            (Some(_), Some(_)) => (get_ascending_edges(sample)?, get_ascending_edges(other)?),
            _ => {
                ensure!(
                    sample.channel_numbers() == other.channel_numbers(),
                    "{} and {} are not both calibrated, and have different channels",
                    sample.source,
                    other.source
                );
                if shift.is_none() {
                    return Ok(None);
                }
                let edges = get_ascending_edges(sample)?;
                (edges.clone(), edges)
            }
        };
        let Shift { gain, offset } = shift.unwrap_or(Shift::NONE);
        target.iter_mut().for_each(|edge| *edge = (*edge - offset) / gain);
        Ok(Some([target, edges]))
    }
}

/// Returns the calibrated edges, or else those in channel numbers.
fn get_ascending_edges(spectrum: &Spectrum) -> Result<Vec<f64>> {
    let numbers = || (0..=spectrum.counts.len()).map(|i| (spectrum.first_channel + i) as f64 - 0.5);
    let edges = spectrum.edges.clone().unwrap_or_else(|| numbers().collect());
    ensure!(
        edges.is_sorted_by(|a, b| a < b && (b - a).is_finite()),
        "the calibration of {} does not increase over all channels",
        spectrum.source
    );
    Ok(edges)
}
