//! Amptek's `.mca` text.

use super::text::{parse_energy_unit, parse_lines, split_lines};
use crate::error::{Context, Result, bail, ensure};
use crate::model::spectra::{Convention, Spectrum};

pub(super) const SIGNATURE: &str = "<<PMCA SPECTRUM>>";

pub(super) fn parse(text: &str) -> Result<Spectrum> {
    ensure!(text.contains("<<DATA>>"), "the Amptek file has no <<DATA>> section");
    ensure!(text.contains("<<END>>"), "the Amptek file is truncated: <<END>> is missing");
    let parse_seconds = |key: &str| -> Result<_> {
        let time = parse_lines(find_value(key, get_section(text, SIGNATURE)))?;
        Ok(time.first().copied())
    };
    let mut spectrum = Spectrum {
        live_time: parse_seconds("LIVE_TIME")?,
        real_time: parse_seconds("REAL_TIME")?,
        ..Spectrum::from_channel_counts(parse_lines(get_section(text, "<<DATA>>"))?)
    };
    calibrate(&mut spectrum, text).context("<<CALIBRATION>>")?;
    Ok(spectrum)
}

fn get_section<'a>(text: &'a str, heading: &str) -> impl Iterator<Item = (usize, &'a str)> {
    let from_heading = split_lines(text).skip_while(move |(_, line)| *line != heading);
    from_heading.skip(1).take_while(|(_, line)| !line.starts_with("<<"))
}

/// Finds the value in a line such as `LIVE_TIME - 100.0`.
fn find_value<'a>(
    key: &str,
    mut get_section: impl Iterator<Item = (usize, &'a str)>,
) -> Option<(usize, &'a str)> {
    get_section.find_map(|(line_number, line)| {
        Some((line_number, line.strip_prefix(key)?.trim_start().strip_prefix('-')?.trim_start()))
    })
}

/// The file lists the centroids of peaks with their energies, so the least-squares line through
/// them gives the centre of a channel.
fn calibrate(spectrum: &mut Spectrum, text: &str) -> Result<()> {
    let calibration = || get_section(text, "<<CALIBRATION>>");
    let numbers = parse_lines(calibration().filter(|(_, line)| !line.starts_with("LABEL")))?;
    let (points, []) = numbers.as_chunks::<2>() else {
        bail!("each line must have a channel and an energy");
    };
    // An uncalibrated file has no points, or energy = channel.
    if points.len() < 2 || points.iter().all(|[channel, energy]| channel == energy) {
        return Ok(());
    }
    let mean = |k: usize| points.iter().map(|point| point[k]).sum::<f64>() / points.len() as f64;
    let centroid = [mean(0), mean(1)];
    let moment =
        |k: usize| points.iter().map(|p| (p[0] - centroid[0]) * (p[k] - centroid[k])).sum();
    let (variance, covariance): (f64, f64) = (moment(0), moment(1));
    ensure!(variance > 0.0, "all points have the same channel");
    // The label is free text, and often keeps its default, "Channel".
    let unit = find_value("LABEL", calibration()).and_then(|(_, label)| {
        let mut words = label.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        words.find_map(|word| parse_energy_unit(word).ok())
    });
    spectrum.scale.convention = Convention::Centre;
    spectrum.scale.lacks_unit = unit.is_none();
    let energy = |channel: f64| centroid[1] + covariance / variance * (channel - centroid[0]);
    spectrum.calibrate(|channel| energy(channel) * unit.unwrap_or(1.0));
    Ok(())
}
