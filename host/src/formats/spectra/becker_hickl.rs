//! The text export (`.asc`) of Becker & Hickl's SPCM.
//!
//! Each curve is between `*BLOCK` and `*END`: counts, or times in ns and counts.

use super::axis::compute_edges;
use super::text::{parse_lines, parse_number, split_lines};
use super::{SpectrumFile, select_spectrum};
use crate::error::{Context, Result, bail, ensure};
use crate::model::spectra::{AxisScale, Quantity, Spectrum};
use crate::table::limits::{self, MAX_CHANNELS};

const BLOCK: &str = "*BLOCK";

pub(super) fn matches_format(text: &str) -> bool {
    // The full list of settings above the first block takes about 200 lines.
    split_lines(text).take(2000).any(|(_, line)| line.starts_with(BLOCK))
}

pub(super) fn parse(text: &str, number: Option<usize>) -> Result<SpectrumFile> {
    let starts = || split_lines(text).filter(|(_, line)| line.starts_with(BLOCK));
    let (start, _) = select_spectrum(starts(), number)?;
    let block = || split_lines(text).skip_while(|&(line_number, _)| line_number <= start);
    let end = block().find(|(_, line)| line.starts_with('*'));
    let (end, _) = end
        .filter(|(_, line)| line.starts_with("*END"))
        .with_context(|| format!("the block at line {start} is truncated: *END is missing"))?;

    let (mut times, mut counts) = (Vec::new(), Vec::new());
    for (line_number, line) in block().take_while(|&(line_number, _)| line_number < end) {
        // A comma or a semicolon may separate the two, and a time may have a decimal comma.
        let (time, count) = line.rsplit_once([',', ';', ' ', '\t']).unwrap_or(("", line));
        times.extend(parse_lines([(line_number, time.trim_end_matches([',', ';', ' ', '\t']))])?);
        counts.extend(parse_lines([(line_number, count)])?);
        if !times.is_empty() && times.len() != counts.len() {
            bail!("line {line_number}: the block mixes lines with and without a time");
        }
        limits::check_count(counts.len(), MAX_CHANNELS, "channels")?;
    }
    ensure!(
        times.is_sorted_by(|a, b| a < b),
        "the times in the block at line {start} do not increase"
    );
    let spectrum = Spectrum {
        is_numbered: times.is_empty(),
        real_time: parse_collection_time(text)?,
        edges: compute_edges(Quantity::Time, &times),
        scale: AxisScale { quantity: Quantity::Time, ..AxisScale::default() },
        ..Spectrum::from_channel_counts(counts)
    };
    Ok(SpectrumFile::new("Becker & Hickl text", spectrum, starts().count() - 1))
}

/// Returns the collection time, if the settings were saved and the measurement was set to stop at it.
fn parse_collection_time(text: &str) -> Result<Option<f64>> {
    let setting =
        |start| split_lines(text).find_map(|(_, l)| l.strip_prefix(start)?.strip_suffix(']'));
    let stops_on_time = setting("#SP [SP_STOPT,B,") == Some("1");
    setting("#SP [SP_COL_T,F,").filter(|_| stops_on_time).map(parse_number).transpose()
}
