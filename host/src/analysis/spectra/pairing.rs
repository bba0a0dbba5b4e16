//! Maps the channels of each component to those of the sample.
//!
//! Two calibrated spectra are paired by their axes, two numbered ones by channel number, and any
//! others by row. Afterwards each component has the sample's channels, or edges on its scale.

use std::ops::Range;

use crate::error::{Message, Result, ensure, message};
use crate::model::spectra::{Convention, Quantity, Spectrum};

/// Positions within this fraction of a channel differ only by rounding.
const POSITION_TOLERANCE: f64 = 0.05;
/// If a unit is missing, a larger ratio of channel widths indicates different units. Gains and
/// binnings differ by less, and keV and MeV by far more.
const MAX_WIDTH_RATIO: f64 = 30.0;
/// The limit on a component's channel width over the sample's, for time and wavelength. Splitting
/// coarser channels turns a decay into a step function, which biases the fit.
const MAX_COARSENESS: f64 = 1.25;

/// Pairs each of the `components` with the `sample`, and appends what was changed to `notes`.
pub(super) fn pair_channels(
    sample: &mut Spectrum,
    components: &mut [&mut Spectrum],
    notes: &mut Vec<Message>,
) -> Result<()> {
    for component in components.iter_mut().filter(|it| has_same_stated_width(sample, it)) {
        component.edges = None;
    }
    let is_calibrated = sample.edges.is_some();
    let (mut by_axis, mut by_number): (Vec<_>, Vec<_>) =
        components.iter_mut().partition(|it| is_calibrated && it.edges.is_some());

    let mut common = sample.channel_numbers();
    for component in &mut by_number {
        notes.extend(match_numbers(sample, component)?);
        let Range { start, end } = component.channel_numbers();
        common = common.start.max(start)..common.end.min(end);
        ensure!(
            !common.is_empty(),
            "{} and {} have no channel in common",
            sample.source,
            component.source
        );
    }
    if common != sample.channel_numbers() {
        notes.push(message!(
            "channels {} to {} are common to all spectra",
            common.start,
            common.end - 1
        ));
    }
    crop_channels(sample, &common);
    by_number.iter_mut().for_each(|component| crop_channels(component, &common));

    if is_descending(sample) {
        notes.push(message!(
            "{}: its axis descends, so channels are counted from its end",
            sample.source
        ));
        sample.reverse();
        by_number.iter_mut().for_each(|component| component.reverse());
    }
    for component in &mut by_axis {
        if is_descending(component) {
            component.reverse();
        }
        notes.extend(match_axes(sample, component)?);
    }
    // The columns of a response all give the same note.
    notes.dedup();
    Ok(())
}

/// A channel width alone does not locate the axis, so equal widths are paired by channel number.
fn has_same_stated_width(sample: &Spectrum, component: &Spectrum) -> bool {
    let widths = sample.channel_width().zip(component.channel_width());
    [sample, component].iter().any(|it| it.scale.convention == Convention::WidthOnly)
        && sample.scale.quantity == component.scale.quantity
        && widths.is_some_and(|(a, b)| (a / b - 1.0).abs() < 1e-5)
        && (sample.is_numbered && component.is_numbered && !is_other_binning(sample, component)
            || sample.counts.len() == component.counts.len())
}

/// True if both start at channel 0 or 1, and their lengths differ by a factor of 2, 4, 8 and so on.
fn is_other_binning(first: &Spectrum, second: &Spectrum) -> bool {
    let lengths = [first.counts.len(), second.counts.len()];
    let (shorter, longer) = (lengths[0].min(lengths[1]), lengths[0].max(lengths[1]));
    first.first_channel.max(second.first_channel) <= 1
        && longer > shorter
        && longer.is_multiple_of(shorter)
        && (longer / shorter).is_power_of_two()
}

/// Renumbers `component` like `sample` if the two are paired by row. Returns a note.
fn match_numbers(sample: &Spectrum, component: &mut Spectrum) -> Result<Option<Message>> {
    let (a, b) = (&sample.source, &component.source);
    let (length_a, length_b) = (sample.counts.len(), component.counts.len());
    let (first_a, first_b) = (sample.first_channel, component.first_channel);
    let are_numbered = sample.is_numbered && component.is_numbered;
    // Some programs number channels from 0, and some from 1.
    let are_same_channels = length_a == length_b && first_a.max(first_b) <= 1;
    if are_numbered && !are_same_channels && !is_other_binning(sample, component) {
        let differ = sample.channel_numbers() != component.channel_numbers();
        return Ok(differ.then(|| message!("{b} is paired with {a} by channel number")));
    }
    ensure!(
        length_a == length_b,
        "{a} has {length_a} channels, but {b} has {length_b}; to pair them, give both a column of \
         energies, times or wavelengths"
    );
    ensure!(
        are_numbered || sample.is_reversed == component.is_reversed,
        "one of {a} and {b} has descending channel numbers and the other has none: number both, \
         or pair them by row with {OPT_COLUMN} ignore=NAME for the channel column"
    );
    let note = message!("channel {first_b} of {b} is paired with channel {first_a} of {a}");
    component.first_channel = first_a;
    Ok((are_numbered && first_a != first_b).then_some(note))
}

fn crop_channels(spectrum: &mut Spectrum, channels: &Range<usize>) {
    let start = channels.start - spectrum.first_channel;
    let end = start + channels.len();
    spectrum.counts = spectrum.counts[start..end].to_vec();
    spectrum.edges = spectrum.edges.take().map(|edges| edges[start..=end].to_vec());
    spectrum.first_channel = channels.start;
}

fn is_descending(spectrum: &Spectrum) -> bool {
    spectrum.edges.as_ref().is_some_and(|edges| edges.is_sorted_by(|a, b| a > b))
}

/// Checks that two calibrated spectra have the same quantity and unit. Returns a note.
fn match_axes(sample: &Spectrum, component: &mut Spectrum) -> Result<Option<Message>> {
    let (Some(edges_a), Some(edges_b)) = (&sample.edges, &component.edges) else { return Ok(None) };
    let (a, b, scales) = (&sample.source, &component.source, [sample.scale, component.scale]);
    let has_unknown_quantity = scales.iter().any(|scale| scale.quantity == Quantity::Other);
    let [label_a, label_b] = scales.map(|scale| scale.label());
    ensure!(
        has_unknown_quantity || scales[0].quantity == scales[1].quantity,
        "the axis of {a} is {label_a}, but that of {b} is {label_b}"
    );

    // Converters copy coefficients between formats of different conventions, and a table may list
    // the lower edges, the centres or the upper edges.
    let conventions_differ =
        scales[0].convention != scales[1].convention || scales[0].quantity != scales[1].quantity;
    let shifts: &[f64] = if conventions_differ { &[0.0, 0.5, -0.5] } else { &[0.0] };
    if shifts.iter().any(|&shift| are_same_edges(edges_a, edges_b, shift, POSITION_TOLERANCE)) {
        component.edges = Some(edges_a.clone());
        return Ok(None);
    }

    let [width_a, width_b] = [sample, component].map(|it| it.channel_width().unwrap_or_default());
    let ratio = (width_a / width_b).max(width_b / width_a);
    let is_energy = scales.iter().all(|scale| scale.quantity == Quantity::Energy);
    let units_match = match scales.map(|scale| scale.lacks_unit) {
        [false, false] => true,
        [true, true] if !has_unknown_quantity => ratio < MAX_WIDTH_RATIO,
        _ => ratio < if is_energy { MAX_WIDTH_RATIO } else { 1.01 },
    };
    let widths = format!(
        "the channel width is {} in {label_a} for {a}, and {} in {label_b} for {b}",
        width_a as f32, width_b as f32
    );
    ensure!(
        units_match,
        "{widths}, so they may be in different units; put the unit into the column's name, or \
         give it as in {OPT_COLUMN} 'energy(MeV)=NAME'"
    );
    ensure!(
        is_energy || width_b <= MAX_COARSENESS * width_a,
        "{widths}: the coarser channels of {b} cannot be divided; give it on the sample's axis"
    );
    Ok(Some(message!("{b} is paired with {a} by {label_a}")))
}

/// True if `second` equals `first` moved by `shift`, within `tolerance`. Both are in channels.
pub(super) fn are_same_edges(first: &[f64], second: &[f64], shift: f64, tolerance: f64) -> bool {
    let is_same = |(a, b): (&[f64], &[f64])| {
        let width = a[1] - a[0];
        (b[0] - a[0] - shift * width).abs() <= tolerance * width.abs()
    };
    first.len() == second.len() && first.windows(2).zip(second.windows(2)).all(is_same)
}
