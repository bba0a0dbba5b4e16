//! The text export of PicoQuant's PicoHarp, HydraHarp, TimeHarp and MultiHarp programs.
//!
//! Each setting is a `#name` line with its value below. Each curve is a column under `#counts`.

use super::text::{parse_lines, split_lines};
use super::{SpectrumFile, check_channel_count, select_spectrum};
use crate::error::{Context, Result, ensure};
use crate::model::spectra::{Quantity, Spectrum};
use crate::table::limits::{self, MAX_CHANNELS};

pub(super) fn matches_format(text: &str) -> bool {
    let mut settings = split_lines(text).take(64).map(|(_, line)| line);
    settings.any(|line| line.starts_with('#') && line.to_lowercase().ends_with("per curve"))
}

pub(super) fn parse(text: &str, number: Option<usize>) -> Result<SpectrumFile> {
    let get_lines_below = |names: &'static [&str]| {
        let is_name = |line: &str| names.iter().any(|name| line.eq_ignore_ascii_case(name));
        split_lines(text).skip_while(move |(_, line)| !is_name(line)).skip(1)
    };
    let mut rows = get_lines_below(&["#counts"]).peekable();
    let (_, first) = rows.peek().context("the PicoQuant histogram has no \"#counts\"")?;
    let curve_count = first.split_whitespace().count();
    let curve = select_spectrum(0..curve_count, number)?;
    let mut spectrum = Spectrum::from_channel_counts(Vec::new());
    for (line_number, line) in rows {
        let counts = parse_lines([(line_number, line)])?;
        let actual_count = counts.len();
        ensure!(
            actual_count == curve_count,
            "line {line_number} has {actual_count} numbers, but there are {curve_count} curves"
        );
        spectrum.counts.push(counts[curve]);
        limits::check_count(spectrum.counts.len(), MAX_CHANNELS, "channels")?;
    }
    let declared =
        parse_lines(get_lines_below(&["#channels per curve", "#bins per curve"]).take(1))?;
    check_channel_count(declared.first().copied(), spectrum.counts.len())?;
    let widths = parse_lines(get_lines_below(&["#ns/channel", "#ns/bin"]).take(1))?;
    if let Some(&width) = widths.get(curve).or(widths.first()).filter(|&&width| width > 0.0) {
        spectrum.scale.quantity = Quantity::Time;
        spectrum.calibrate(|channel| channel * width);
    }
    Ok(SpectrumFile::new("PicoQuant histogram", spectrum, curve_count - 1))
}
