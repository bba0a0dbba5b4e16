//! Readers for spectra, response matrices and priors.

mod amptek;
mod axis;
mod becker_hickl;
mod becqmoni;
mod calibration;
mod genie;
mod metadata;
mod n42;
mod npes;
mod ortec;
mod picoquant;
mod radiacode;
mod response;
mod table;
mod text;
mod unsupported;
mod xml;

use std::path::Path;

use crate::error::{Context, Message, Result, ensure, message};
use crate::model::spectra::Spectrum;
use crate::table::json::is_json;
use crate::table::limits::{self, MAX_CHANNELS, MAX_MEASUREMENT_BYTES};
use crate::table::{ColumnChoices, Document, Table};

/// The limit on the spectra in one file.
const MAX_SPECTRA: usize = 100_000;

/// A spectrum, and the background that was saved with it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordedSpectrum {
    pub spectrum: Spectrum,
    pub background: Option<Spectrum>,
}

impl From<Spectrum> for RecordedSpectrum {
    fn from(spectrum: Spectrum) -> Self {
        Self { spectrum, background: None }
    }
}

/// One measurement of a file, with the reader's diagnostics.
#[derive(Clone, Debug, Default)]
pub struct SpectrumFile {
    pub format: &'static str,
    pub measurement: RecordedSpectrum,
    /// The number of other spectra in the file.
    unused_count: usize,
    /// Sentences for the summary.
    pub notes: Vec<Message>,
    pub warnings: Vec<Message>,
    /// A line above a table that may state the measurement time, but could not be parsed.
    pub unparsed_time: Option<String>,
    /// The lines above a table that state a calibration, but could not be parsed.
    pub unparsed_calibration: Option<String>,
}

impl From<Spectrum> for SpectrumFile {
    fn from(spectrum: Spectrum) -> Self {
        Self::new("in memory", spectrum, 0)
    }
}

impl SpectrumFile {
    /// Parses the `bytes` of `file`. `number` selects one of its spectra, from 1. The default is the
    /// first measurement, summed over its detectors.
    pub fn parse(
        file: &str,
        bytes: &[u8],
        number: Option<usize>,
        choices: &ColumnChoices,
    ) -> Result<Self> {
        let mut parsed = Self::parse_by_format(file, bytes, number, choices)?;
        if number.is_some() {
            select_spectrum(0..=parsed.unused_count, number).context(file.to_owned())?;
        } else if parsed.unused_count > 0 {
            parsed.warnings.push(message!(
                "{file} has several spectra, and the first measurement is used; {file}#2 selects the second spectrum"));
        }
        let RecordedSpectrum { spectrum, background } = parsed.measurement;
        let background = background.filter(|it| it.counts.iter().any(|&count| count != 0.0));
        let background =
            background.map(|it| it.into_validated(&format!("the background in {file}")));
        parsed.measurement = RecordedSpectrum {
            spectrum: spectrum.into_validated(file)?,
            background: background.transpose()?,
        };
        Ok(parsed)
    }

    /// The content determines the format. Only `.TKA` is recognised by its extension.
    fn parse_by_format(
        file: &str,
        bytes: &[u8],
        number: Option<usize>,
        choices: &ColumnChoices,
    ) -> Result<Self> {
        let extension = Path::new(file).extension().unwrap_or_default().to_ascii_lowercase();
        let extension = extension.to_string_lossy();
        let single = |format, spectrum: Result<Spectrum>| Ok(Self::new(format, spectrum?, 0));
        if bytes.starts_with(ortec::CHN_SIGNATURE) {
            return single("ORTEC .Chn", ortec::parse_chn(bytes).context(file.to_owned()));
        }
        unsupported::reject_binary(file, &extension, bytes)?;
        let document = Document::from_bytes(file, bytes, MAX_MEASUREMENT_BYTES)?;
        let text = document.text().unwrap_or_default();
        let starts_with = |signature| text.trim_start().starts_with(signature);
        let parsed = match () {
            _ if starts_with(amptek::SIGNATURE) => single("Amptek .mca", amptek::parse(text)),
            _ if starts_with("<") && n42::matches_format(text) => n42::parse(text, number),
            _ if starts_with("<") => becqmoni::parse(text, number),
            _ if starts_with("$") => single("ORTEC .Spe", ortec::parse_spe(text)),
            _ if starts_with(radiacode::SIGNATURE) => radiacode::parse(text),
            _ if is_json(text) => return npes::parse(file, text, number),
            _ if picoquant::matches_format(text) => picoquant::parse(text, number),
            _ if becker_hickl::matches_format(text) => becker_hickl::parse(text, number),
            _ if extension == "tka" => single("Genie .TKA", genie::parse(text)),
            _ => {
                unsupported::reject_text(file, text)?;
                let table = Table::from_document(file, document, Self::TABLE_LIMITS)?;
                return Self::from_table(table, choices);
            }
        };
        parsed.context(file.to_owned())
    }

    fn new(
        format: &'static str,
        measurement: impl Into<RecordedSpectrum>,
        unused_count: usize,
    ) -> Self {
        Self { format, measurement: measurement.into(), unused_count, ..Self::default() }
    }
}

/// Returns the item with this `number`, from 1. The default is the first.
fn select_spectrum<T>(spectra: impl IntoIterator<Item = T>, number: Option<usize>) -> Result<T> {
    let (number, mut count) = (number.unwrap_or(1), 0);
    let selected = spectra.into_iter().find(|_| {
        count += 1;
        count == number
    });
    selected.with_context(|| format!("there is no spectrum #{number}: the file has {count}"))
}

/// Compares the channel count that a file declares with the actual one.
fn check_channel_count(declared: Option<f64>, actual: usize) -> Result<()> {
    let Some(declared) = declared else { return Ok(()) };
    limits::check_count(declared as usize, MAX_CHANNELS, "channels")?;
    ensure!(declared == actual as f64, "{declared} channels are declared, but {actual} follow");
    Ok(())
}
