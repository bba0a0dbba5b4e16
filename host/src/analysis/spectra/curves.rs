//! An unmixing, downsampled for plotting.

use std::ops::Range;

use super::component::ComponentResult;
use super::model::{Analysis, Model, get_time_scale};
use crate::error::Result;

/// More bins than this are drawn in groups.
const MAX_POINTS: usize = 1500;
/// A measured component is drawn through averages of at least this many of its counts.
const COUNTS_PER_POINT: f64 = 20.0;

/// The number of largest components that are drawn.
const MAX_LINES: usize = 7;

/// One value for each group of bins, in counts per channel.
pub struct Curves {
    pub axis: String,
    pub positions: Vec<f64>,
    pub counts: Vec<f64>,
    pub fit: Vec<f64>,
    pub components: Vec<(String, Vec<(f64, f64)>)>,
    pub residuals: Vec<f64>,
}

impl Curves {
    pub(super) fn new(
        model: &Model,
        analysis: &Analysis,
        components: &[ComponentResult],
    ) -> Result<Self> {
        let residuals: Vec<_> = analysis.residuals().collect();
        let (bins, dim, sample) = (model.bins.len(), model.dim(), &model.setup.sample);
        let group_size = bins.div_ceil(MAX_POINTS);
        let groups: Vec<_> =
            (0..bins).step_by(group_size).map(|i| i..bins.min(i + group_size)).collect();
        let channels =
            |group: &Range<usize>| model.bins[group.start].start..model.bins[group.end - 1].end;
        let per_channel = |value: &dyn Fn(usize) -> f64| -> Vec<f64> {
            groups
                .iter()
                .map(|g| g.clone().map(value).sum::<f64>() / channels(g).len() as f64)
                .collect()
        };
        let edges_to_draw =
            sample.edges.as_ref().filter(|edges| edges.iter().all(|edge| edge.abs() < 1e15));
        let edge = |i: usize| {
            edges_to_draw.map_or((sample.first_channel + i) as f64 - 0.5, |edges| edges[i])
        };
        let (rows, amplitudes) = (model.compute_unit_rows()?, analysis.amplitudes());
        let min_counts = 0.5f64.min(1e-3 * model.total_counts());
        let mut largest: Vec<_> =
            (0..components.len()).filter(|&k| components[k].counts >= min_counts).collect();
        largest.sort_by(|&a, &b| components[b].counts.total_cmp(&components[a].counts));
        let positions: Vec<_> =
            groups.iter().map(channels).map(|c| edge(c.start).midpoint(edge(c.end))).collect();
        let widths: Vec<_> = groups.iter().map(|group| channels(group).len() as f64).collect();
        let build_line = |&k: &usize| {
            let values = per_channel(&|i| amplitudes[k] * rows[i * dim + k]);
            let counts_per_template_count =
                amplitudes[k] * get_time_scale(model.setup.columns[k].component).unwrap_or(0.0);
            let line = smooth_curve(
                &positions,
                &widths,
                &values,
                COUNTS_PER_POINT * counts_per_template_count,
            );
            (components[k].name.chars().take(32).collect(), line)
        };
        let residual = |group: &Range<usize>| {
            let sum: f64 = residuals[group.clone()].iter().map(|bin| bin.sigmas).sum();
            sum / (group.len() as f64).sqrt()
        };
        Ok(Self {
            axis: if edges_to_draw.is_some() { sample.scale.label() } else { "channel".into() },
            counts: per_channel(&|i| model.counts[i]),
            fit: per_channel(&|i| residuals[i].expected),
            components: largest.iter().take(MAX_LINES).map(build_line).collect(),
            residuals: groups.iter().map(residual).collect(),
            positions,
        })
    }
}

/// Averages `values` over runs of channels that hold at least `min_counts` counts.
fn smooth_curve(
    positions: &[f64],
    widths: &[f64],
    values: &[f64],
    min_counts: f64,
) -> Vec<(f64, f64)> {
    let (mut points, mut start, mut counts, mut width) = (Vec::new(), 0, 0.0, 0.0);
    for i in 0..values.len() {
        (counts, width) = (counts + values[i] * widths[i], width + widths[i]);
        // A peak must not be spread over the empty channels before it.
        let next_is_full = values.get(i + 1).is_none_or(|next| next * widths[i + 1] >= min_counts);
        if counts >= min_counts || next_is_full {
            points.push((positions[start].midpoint(positions[i]), counts / width));
            (start, counts, width) = (i + 1, 0.0, 0.0);
        }
    }
    points
}
