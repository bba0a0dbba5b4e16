//! NPES JSON. Version 2 has a list of measurements under `data`; version 1 is one measurement.

use serde::Deserialize;

use super::calibration::{self, MAX_COEFFICIENTS};
use super::{MAX_SPECTRA, RecordedSpectrum, SpectrumFile, check_channel_count, select_spectrum};
use crate::error::{Context, Result, ensure};
use crate::model::spectra::{Convention, Spectrum};
use crate::table::json::{List, Skipped, parse_json};
use crate::table::limits::MAX_CHANNELS;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with \"data\" or \"resultData\"")]
struct File {
    data: Option<List<Package, MAX_SPECTRA>>,
    result_data: Option<ResultData>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with \"resultData\"")]
struct Package {
    result_data: Option<ResultData>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with \"energySpectrum\"")]
struct ResultData {
    energy_spectrum: Option<EnergySpectrum>,
    background_energy_spectrum: Option<EnergySpectrum>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with \"spectrum\"")]
struct EnergySpectrum {
    number_of_channels: Option<Number>,
    measurement_time: Option<Number>,
    energy_calibration: Option<Calibration>,
    spectrum: List<Number, MAX_CHANNELS>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with \"coefficients\"")]
struct Calibration {
    coefficients: List<Number, MAX_COEFFICIENTS>,
}

/// serde's errors name this type "a JSON number", and a plain float "f64".
type Number = serde_json::Number;

pub(super) fn parse(file: &str, text: &str, number: Option<usize>) -> Result<SpectrumFile> {
    // serde skips unknown keys without checking their nesting depth, so this pass checks it.
    parse_json::<Skipped>(file, text)?;
    let mut results = Vec::new();
    if text.contains("\"resultData\"") {
        let File { data, result_data } = parse_json(file, text)?;
        let packages = data.into_iter().flat_map(|List(packages)| packages);
        results.extend(result_data.into_iter().chain(packages.filter_map(|it| it.result_data)));
    }
    ensure!(
        !results.is_empty(),
        "{file} is JSON, but not NPES, which has its counts under \"resultData\"; \
         save the counts as CSV, with one channel in each row"
    );
    let unused_count = results.len() - 1;
    let measurement =
        select_spectrum(results, number).and_then(convert_result).context(file.to_owned())?;
    Ok(SpectrumFile::new("NPES JSON", measurement, unused_count))
}

fn convert_result(result: ResultData) -> Result<RecordedSpectrum> {
    // A file that holds only a background is read as an ordinary spectrum.
    let mut spectra = result.energy_spectrum.into_iter().chain(result.background_energy_spectrum);
    let first = spectra.next().context("\"resultData\" has no \"energySpectrum\"")?;
    Ok(RecordedSpectrum {
        spectrum: convert_spectrum(first)?,
        background: spectra.next().map(convert_spectrum).transpose()?,
    })
}

fn convert_spectrum(fields: EnergySpectrum) -> Result<Spectrum> {
    let to_floats = |list: &[Number]| list.iter().filter_map(Number::as_f64).collect::<Vec<_>>();
    let mut spectrum = Spectrum {
        real_time: fields.measurement_time.and_then(|seconds| seconds.as_f64()),
        ..Spectrum::from_channel_counts(to_floats(&fields.spectrum.0))
    };
    check_channel_count(fields.number_of_channels.and_then(|n| n.as_f64()), spectrum.counts.len())?;
    if let Some(Calibration { coefficients }) = fields.energy_calibration {
        // Gamma MCA, for which the format was made, draws channel i at E(i).
        spectrum.scale.convention = Convention::Centre;
        calibration::apply_polynomial(&mut spectrum, &to_floats(&coefficients.0))?;
    }
    Ok(spectrum)
}
