//! Selects the fitted channels, and merges those in which the templates have few counts.

use std::ops::{Range, RangeInclusive};

use super::setup::{AlignedColumns, Setup};
use crate::error::{Message, Result, ensure};

/// Channels are merged until the templates have this many counts in the bin. With fewer, the fit
/// attributes real counts to template noise. With more, the spectrum loses resolution.
const MIN_TEMPLATE_COUNTS: f64 = 20.0;
/// The limit on the fraction of any component in a merged bin. It keeps narrow peaks resolved.
const MAX_COMPONENT_FRACTION: f64 = 0.04;

/// The minimum width of a bin: `relative` × its position + `channels`.
#[derive(Clone, Copy, Default)]
pub(super) struct MinBinWidth {
    pub relative: f64,
    pub channels: f64,
}

impl Setup {
    /// Returns the channels to fit, as indices into the sample.
    pub(super) fn select_channels(
        &self,
        aligned: &AlignedColumns,
        window: Option<&RangeInclusive<usize>>,
        warnings: &mut Vec<Message>,
    ) -> Result<Range<usize>> {
        let (sample, mut range) = (&self.sample, aligned.covered.clone());
        let (first, channels) = (sample.first_channel, sample.counts.len());
        if let Some(window) = window {
            range.start = range.start.max(window.start().saturating_sub(first));
            range.end = range.end.min(window.end().saturating_add(1).saturating_sub(first));
            ensure!(
                range.start < range.end,
                "{OPT_CHANNELS} leaves nothing to fit: the spectra cover channels {} to {}",
                first + aligned.covered.start,
                first + aligned.covered.end - 1
            );
        }
        let overflows = range.end == channels && ends_in_overflow(&sample.counts);
        if overflows && !aligned.columns.iter().any(|column| ends_in_spike(column)) {
            warnings.push("the last channel looks like an overflow bin, and is excluded".into());
            range.end -= 1;
        }
        let total: f64 = sample.counts[range.clone()].iter().sum();
        ensure!(total > 0.0, "{} has no counts in the fitted channels", sample.source);
        Ok(range)
    }
}

impl AlignedColumns<'_> {
    /// Divides `channels` into bins. `support` is the number of measured counts behind the
    /// prediction of each channel.
    pub fn merge_channels(
        &self,
        channels: Range<usize>,
        support: &[f64],
        width: MinBinWidth,
    ) -> Vec<Range<usize>> {
        let capacity =
            |column: &[f64]| MAX_COMPONENT_FRACTION * column[channels.clone()].iter().sum::<f64>();
        let capacities: Vec<_> = self.columns.iter().map(|column| capacity(column)).collect();
        let (mut bins, mut start, mut bin_support) = (Vec::new(), channels.start, 0.0);
        let mut remaining = capacities.clone();
        for i in channels.clone() {
            let is_wide = (i - start) as f64 >= width.relative * start as f64 + width.channels;
            let exceeds_capacity = || {
                self.columns
                    .iter()
                    .zip(&remaining)
                    .any(|(column, &remaining)| column[i] > remaining)
            };
            if i > start && is_wide && (bin_support >= MIN_TEMPLATE_COUNTS || exceeds_capacity()) {
                bins.push(start..i);
                (start, bin_support) = (i, 0.0);
                remaining.copy_from_slice(&capacities);
            }
            bin_support += support[i];
            remaining
                .iter_mut()
                .zip(&self.columns)
                .for_each(|(remaining, column)| *remaining -= column[i]);
        }
        bins.push(start..channels.end);
        bins
    }

    /// Returns the sum of the columns with these `weights`.
    pub fn sum_columns(&self, weights: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.columns[0].len()];
        for (column, weight) in self.columns.iter().zip(weights) {
            sums.iter_mut().zip(column.iter()).for_each(|(sum, value)| *sum += weight * value);
        }
        sums
    }
}

fn ends_in_overflow(counts: &[f64]) -> bool {
    counts.len() >= 64 && counts.last().is_some_and(|&last| last >= 20.0) && ends_in_spike(counts)
}

/// True if the last channel exceeds the sum of the 16 before it.
fn ends_in_spike(counts: &[f64]) -> bool {
    counts.last().is_some_and(|&last| last > counts.iter().rev().skip(1).take(16).sum())
}
