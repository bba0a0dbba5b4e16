//! Resamples a spectrum without broadening its peaks.

/// As [`lbsda_core::poisson::rebin`], but with a parabola for the density inside each channel.
///
/// Rebinning by overlap alone widens a peak by up to half a channel, which a million counts show as
/// a poor fit. The parabolas keep each channel's sum, meet at the edges, and are never negative.
pub(super) fn resample_counts(values: &[f64], edges: &[f64], new_edges: &[f64]) -> Vec<f64> {
    let last = values.len() - 1;
    let density = |i: usize| values[i.min(last)] / (edges[i.min(last) + 1] - edges[i.min(last)]);
    // Fourth-order interpolation, within Fritsch and Carlson's bounds for a monotone cubic.
    let edge_density = |i: usize| {
        let [a, b, c, d] = [i.saturating_sub(2), i.saturating_sub(1), i, i + 1].map(density);
        ((7.0 * (b + c) - a - d) / 12.0).max(0.0).min(3.0 * b.min(c))
    };
    let (mut resampled, mut first) = (vec![0.0; new_edges.len() - 1], 0);
    for (i, &value) in values.iter().enumerate() {
        let (low, width) = (edges[i], edges[i + 1] - edges[i]);
        let [left, right] = [i, i + 1].map(|edge| edge_density(edge) * width);
        let cumulative = |edge: f64| {
            let t = ((edge - low) / width).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t) * value + t * (1.0 - t) * ((1.0 - t) * left - t * right)
        };
        while first < resampled.len() && new_edges[first + 1] <= low {
            first += 1;
        }
        for j in (first..resampled.len()).take_while(|&j| new_edges[j] < edges[i + 1]) {
            resampled[j] += (cumulative(new_edges[j + 1]) - cumulative(new_edges[j])).max(0.0);
        }
    }
    resampled
}
