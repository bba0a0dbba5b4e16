//! Canberra Genie's `.TKA` text: the live time, the real time, and then a count in each line.

use super::text::{parse_lines, split_lines};
use crate::error::{Result, bail, ensure};
use crate::model::spectra::Spectrum;

pub(super) fn parse(text: &str) -> Result<Spectrum> {
    let numbers = parse_lines(split_lines(text))?;
    ensure!(numbers.len() == split_lines(text).count(), "a .TKA file has one number in each line");
    let &[live_time, real_time, ref counts @ ..] = numbers.as_slice() else {
        bail!("a .TKA file starts with the live time and the real time");
    };
    ensure!(
        live_time <= real_time,
        "a .TKA file starts with the live time and the real time, but {live_time} exceeds \
         {real_time}; if these are counts, give the file another extension"
    );
    // Programs disagree on whether the two times replace channels 0 and 1, so none is numbered.
    Ok(Spectrum {
        is_numbered: false,
        live_time: Some(live_time),
        real_time: Some(real_time),
        ..Spectrum::from_channel_counts(counts.to_vec())
    })
}
