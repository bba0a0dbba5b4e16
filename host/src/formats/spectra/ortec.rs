//! ORTEC's `.Spe` text and binary `.Chn`.

use super::text::{parse_energy_unit, parse_lines, parse_list, split_lines};
use super::{calibration, check_channel_count};
use crate::error::{Context, Result, bail, ensure};
use crate::model::spectra::Spectrum;
use crate::table::limits::{self, MAX_CHANNELS};

/// A `.Chn` file starts with the 16-bit integer −1.
pub(super) const CHN_SIGNATURE: &[u8] = &[0xff, 0xff];
const CHN_HEADER_BYTES: usize = 32;
const CHN_TICKS_PER_SECOND: f64 = 50.0;

pub(super) fn parse_spe(text: &str) -> Result<Spectrum> {
    let mut data = get_section(text, "$DATA:");
    let [first, last] = parse_lines(data.next())?[..] else {
        bail!("there is no $DATA section with a first and a last channel");
    };
    ensure!(
        first.fract() == 0.0 && (0.0..=last).contains(&first),
        "$DATA has the invalid channel range {first} to {last}"
    );
    limits::check_count(last as usize, MAX_CHANNELS, "channels")?;
    let counts = parse_counts(data.collect())?;
    // Some programs write the channel count in place of the last channel. That count is even, whereas
    // `0 1023` above 1,023 counts is a truncated file.
    if first != 0.0 || last != counts.len() as f64 || counts.len() % 2 == 1 {
        check_channel_count(Some(last - first + 1.0), counts.len())?;
    }
    let times = parse_lines(get_section(text, "$MEAS_TIM:"))?;
    let mut spectrum = Spectrum {
        first_channel: first as usize,
        live_time: times.first().copied(),
        real_time: times.get(1).copied(),
        ..Spectrum::from_channel_counts(counts)
    };
    // $MCA_CAL starts with the number of its coefficients. $ENER_FIT has only the first two.
    let mut coefficients = parse_coefficients(get_section(text, "$MCA_CAL:").skip(1))?;
    if coefficients.iter().all(|&c| c == 0.0) {
        coefficients = parse_coefficients(get_section(text, "$ENER_FIT:"))?;
    }
    calibration::apply_polynomial(&mut spectrum, &coefficients)?;
    Ok(spectrum)
}

/// Parses counts that are separated by whitespace, or by commas.
fn parse_counts(data: Vec<(usize, &str)>) -> Result<Vec<f64>> {
    if !data.iter().any(|(_, line)| line.contains(',')) {
        return parse_lines(data);
    }
    parse_list(&data.iter().flat_map(|&(_, line)| [line, " "]).collect::<String>()).context("$DATA")
}

/// Returns the lines under `heading`, or none if the section is absent.
fn get_section<'a>(text: &'a str, heading: &str) -> impl Iterator<Item = (usize, &'a str)> {
    let from_heading =
        split_lines(text).skip_while(|(_, line)| !line.eq_ignore_ascii_case(heading));
    from_heading.skip(1).take_while(|(_, line)| !line.starts_with('$'))
}

/// Returns the coefficients in keV. A unit may follow them on each line.
fn parse_coefficients<'a>(get_section: impl Iterator<Item = (usize, &'a str)>) -> Result<Vec<f64>> {
    let mut coefficients = Vec::new();
    for (line_number, line) in get_section {
        let list = line.trim_end_matches(char::is_alphabetic);
        let unit = parse_energy_unit(&line[list.len()..])
            .with_context(|| format!("line {line_number}"))?;
        coefficients.extend(parse_lines([(line_number, list)])?.iter().map(|c| c * unit));
        limits::check_count(coefficients.len(), calibration::MAX_COEFFICIENTS, "coefficients")?;
    }
    Ok(coefficients)
}

/// All numbers are little-endian. The header has the real and the live time at bytes 8 and 12,
/// and the first channel and the number of channels at 28 and 30. A u32 for each channel follows.
pub(super) fn parse_chn(bytes: &[u8]) -> Result<Spectrum> {
    let (header, rest) =
        bytes.split_first_chunk::<CHN_HEADER_BYTES>().context("the .Chn file is truncated")?;
    let (halves, words) = (header.as_chunks().0, header.as_chunks().0);
    let [first, channel_count] =
        [14, 15].map(|index| usize::from(u16::from_le_bytes(halves[index])));
    let [real_time, live_time] = [2, 3]
        .map(|index| Some(f64::from(u32::from_le_bytes(words[index])) / CHN_TICKS_PER_SECOND));
    let (data, trailer) = rest.split_at_checked(4 * channel_count).with_context(|| {
        format!("the .Chn file is truncated: it declares {channel_count} channels")
    })?;
    let counts = data.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word).into()).collect();
    let mut spectrum = Spectrum {
        first_channel: first,
        live_time,
        real_time,
        ..Spectrum::from_channel_counts(counts)
    };
    // The trailer's type is −101 before a linear calibration, and −102 before a quadratic one.
    let coefficient_count = match trailer.first_chunk().copied().map(i16::from_le_bytes) {
        Some(-101) => 2,
        Some(-102) => 3,
        _ => 0,
    };
    let floats = trailer.as_chunks().0.iter().map(|&word| f64::from(f32::from_le_bytes(word)));
    calibration::apply_polynomial(
        &mut spectrum,
        &floats.skip(1).take(coefficient_count).collect::<Vec<_>>(),
    )?;
    Ok(spectrum)
}
