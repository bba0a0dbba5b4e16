//! The XML of BecqMoni and Radiacode.

use super::text::parse_number;
use super::xml::{self, Element};
use super::{
    MAX_SPECTRA, RecordedSpectrum, SpectrumFile, calibration, check_channel_count, select_spectrum,
};
use crate::error::{Context, Result, ensure};
use crate::model::spectra::Spectrum;
use crate::table::limits::{self, MAX_CHANNELS};

const SPECTRUM: &str = "EnergySpectrum";
const BACKGROUND: &str = "BackgroundEnergySpectrum";

pub(super) fn parse(text: &str, number: Option<usize>) -> Result<SpectrumFile> {
    let (mut measurements, mut measurement) = (Vec::new(), RecordedSpectrum::default());
    let mut fields = None::<SpectrumFields>;
    xml::visit_elements(text, |element| {
        match (element, &mut fields) {
            (Element::Start(SPECTRUM | BACKGROUND, _), fields) => {
                *fields = Some(SpectrumFields::default())
            }
            (Element::End(SPECTRUM, _), fields) => {
                measurement.spectrum = SpectrumFields::finish(fields)?
            }
            (Element::End(BACKGROUND, _), fields) => {
                measurement.background = Some(SpectrumFields::finish(fields)?)
            }
            (Element::End("ResultData", _), _) => {
                ensure!(!measurement.spectrum.counts.is_empty(), "<ResultData> has no <DataPoint>");
                measurements.push(std::mem::take(&mut measurement));
                limits::check_count(measurements.len(), MAX_SPECTRA, "spectra")?;
            }
            (Element::End(name, content), Some(fields)) => {
                fields.set_field(name, content).with_context(|| name.to_owned())?
            }
            _ => {}
        }
        Ok(())
    })?;
    measurements.extend((!measurement.spectrum.counts.is_empty()).then_some(measurement));
    ensure!(
        !measurements.is_empty(),
        "no spectrum was found: this is not Radiacode, BecqMoni or N42 XML; \
         save it as one of those, or as CSV"
    );
    let unused_count = measurements.len() - 1;
    Ok(SpectrumFile::new(
        "Radiacode or BecqMoni XML",
        select_spectrum(measurements, number)?,
        unused_count,
    ))
}

/// The fields of the spectrum that is being parsed.
#[derive(Default)]
struct SpectrumFields {
    spectrum: Spectrum,
    channel_count: Option<f64>,
    coefficients: Vec<f64>,
}

impl SpectrumFields {
    fn set_field(&mut self, name: &str, content: &str) -> Result<()> {
        let optional = || (!content.is_empty()).then(|| parse_number(content)).transpose();
        match name {
            "DataPoint" => {
                self.spectrum.counts.push(parse_number(content)?);
                limits::check_count(self.spectrum.counts.len(), MAX_CHANNELS, "channels")?;
            }
            "Coefficient" => self.coefficients.push(parse_number(content)?),
            "NumberOfChannels" => self.channel_count = optional()?,
            "LiveTime" => self.spectrum.live_time = optional()?,
            "MeasurementTime" => self.spectrum.real_time = optional()?,
            _ => {}
        }
        Ok(())
    }

    fn finish(current: &mut Option<Self>) -> Result<Spectrum> {
        let Self { spectrum, channel_count, coefficients } =
            current.take().context("spectrum elements are nested")?;
        let Spectrum { counts, live_time, real_time, .. } = spectrum;
        let mut spectrum =
            Spectrum { live_time, real_time, ..Spectrum::from_channel_counts(counts) };
        check_channel_count(channel_count, spectrum.counts.len())?;
        calibration::apply_polynomial(&mut spectrum, &coefficients)?;
        Ok(spectrum)
    }
}
