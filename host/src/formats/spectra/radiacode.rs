//! Radiacode's spectrograms (`.rcspg`), summed over their intervals.
//!
//! A header of `key: value` fields and a `Spectrum:` line are followed by a line for each
//! interval: its timestamp, its seconds, and its counts without trailing zeros.

use super::text::{parse_lines, parse_number, split_lines};
use super::{SpectrumFile, calibration};
use crate::error::{Context, Result, bail, ensure, message};
use crate::model::spectra::Spectrum;
use crate::table::limits::{self, MAX_CHANNELS};

pub(super) const SIGNATURE: &str = "Spectrogram:";

pub(super) fn parse(text: &str) -> Result<SpectrumFile> {
    let mut remaining = split_lines(text);
    let header = remaining.next().map_or("", |(_, line)| line);
    let channel_count = header.split('\t').find_map(|field| field.trim().strip_prefix("Channels:"));
    let channel_count =
        parse_number(channel_count.context("the spectrogram's header has no \"Channels\"")?)?;
    limits::check_count(channel_count as usize, MAX_CHANNELS, "channels")?;

    let mut counts = vec![0.0; channel_count as usize];
    let (mut seconds, mut interval_count, mut coefficients) = (0.0, 0, Vec::new());
    for (line_number, line) in remaining {
        if let Some(bytes) = line.strip_prefix("Spectrum:") {
            coefficients =
                parse_coefficients(bytes).with_context(|| format!("line {line_number}"))?;
            continue;
        }
        let numbers = parse_lines([(line_number, line)])?;
        let [_timestamp, duration, interval_counts @ ..] = numbers.as_slice() else {
            bail!("line {line_number}: an interval needs a timestamp and a duration");
        };
        ensure!(
            interval_counts.len() <= counts.len(),
            "line {line_number} has more than {channel_count} channels"
        );
        ensure!(numbers.iter().all(|&n| n >= 0.0), "line {line_number} has a negative number");
        counts.iter_mut().zip(interval_counts).for_each(|(sum, count)| *sum += count);
        (seconds, interval_count) = (seconds + duration, interval_count + 1);
    }
    ensure!(interval_count > 0, "the spectrogram has no intervals");
    let mut spectrum =
        Spectrum { real_time: Some(seconds), ..Spectrum::from_channel_counts(counts) };
    calibration::apply_polynomial(&mut spectrum, &coefficients)?;
    let mut file = SpectrumFile::new("Radiacode spectrogram", spectrum, 0);
    file.notes.push(message!("{interval_count} intervals are summed."));
    Ok(file)
}

/// The `Spectrum:` line is the device's own record, as hexadecimal bytes: a u32 of seconds, three
/// f32 of calibration, and the counts that it held before, all little-endian.
fn parse_coefficients(hexadecimal: &str) -> Result<Vec<f64>> {
    let bytes = hexadecimal.split_whitespace().skip(4).take(12);
    let bytes: Vec<_> = bytes
        .map(|byte| u8::from_str_radix(byte, 16).ok())
        .collect::<Option<_>>()
        .context("\"Spectrum:\" must be followed by hexadecimal bytes")?;
    Ok(bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word).into()).collect())
}
