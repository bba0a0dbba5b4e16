//! The input spectra of an unmixing, and their conversion to a [`Setup`].

use lbsda_core::poisson::Component;

use super::overrides::SpectrumOverrides;
use super::pairing;
use super::setup::{Column, Setup};
use crate::error::{Context, Message, OptionId, Result, ensure, message};
use crate::formats::SpectrumFile;
use crate::model::spectra::{Response, Spectrum, ValueKind};
use crate::table::limits::{self, MAX_COMPONENTS};
use crate::table::quote_text;

/// A noiseless shape is scaled to this many counts, which makes its Poisson noise negligible.
const NOISELESS_COUNTS: f64 = 1e12;

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub sample: SpectrumFile,
    pub response: Option<Response>,
    /// Measured spectra of single sources, each with its name and with the background in it.
    pub templates: Vec<(String, SpectrumFile)>,
    /// A spectrum measured without a source. The sample's own file selects the background saved
    /// in it. With templates the default is the first background that was saved with a spectrum.
    pub background: Option<SpectrumFile>,
    /// Whether its level is estimated. By default it is, unless there is a response.
    pub fit_background: Option<bool>,
    pub known_background: Option<KnownBackground>,
    pub timing: SpectrumOverrides,
}

/// Expected counts that have no error.
#[derive(Clone, Debug)]
pub enum KnownBackground {
    /// In every channel.
    Flat(f64),
    Spectrum(Box<SpectrumFile>),
}

impl Inputs {
    /// Converts all spectra to counts, and to the sample's live time and channels.
    pub fn into_setup(self) -> Result<Setup> {
        limits::check_count(self.templates.len(), MAX_COMPONENTS, "templates")?;
        ensure!(
            self.response.is_some() || !self.templates.is_empty(),
            "give a response or templates"
        );
        let mut warnings = Vec::new();
        let mut notes = self.describe_files(&mut warnings)?;
        let mut background = self.select_background(&mut warnings)?;
        let (mut sample, response) = (self.sample.measurement.spectrum, self.response);
        let spectrum = |(name, file): (_, SpectrumFile)| (name, file.measurement.spectrum);
        let mut templates: Vec<_> = self.templates.into_iter().map(spectrum).collect();
        ensure!(sample.total_counts() > 0.0, "{} has no counts", sample.source);
        let measured = templates.iter_mut().map(|(_, template)| template).chain(&mut background);
        self.timing.apply(
            &mut [&mut sample].into_iter().chain(measured).collect::<Vec<_>>(),
            &mut warnings,
        )?;

        let exact = |(name, spectrum)| Column { name, spectrum, component: Component::Exact };
        let mut columns: Vec<_> =
            response.iter().flat_map(Response::components).map(exact).collect();
        for (name, template) in templates {
            let (spectrum, scale) = scale_component(template, &sample);
            columns.push(Column { name, spectrum, component: Component::Template { scale } });
        }
        if let Some(background) = background {
            let fitted = self.fit_background.unwrap_or(response.is_none());
            columns.push(build_background_column(background, &sample, fitted, response.is_some()));
        }
        if let Some(known) = self.known_background {
            let (name, spectrum) =
                ("known background".into(), known.compute_expected_counts(&sample)?);
            columns.push(Column { name, spectrum, component: Component::Known });
        }

        let mut spectra: Vec<_> = columns.iter_mut().map(|column| &mut column.spectrum).collect();
        pairing::pair_channels(&mut sample, &mut spectra, &mut notes)?;
        Ok(Setup { sample, columns, warnings, notes })
    }

    fn is_sample(&self, file: &SpectrumFile) -> bool {
        file.measurement.spectrum.source == self.sample.measurement.spectrum.source
    }

    /// Returns a note on each file. Rejects stated times and calibrations that would be ignored.
    fn describe_files(&self, warnings: &mut Vec<Message>) -> Result<Vec<Message>> {
        let known = match &self.known_background {
            Some(KnownBackground::Spectrum(file)) => Some(&**file),
            _ => None,
        };
        let templates = self.templates.iter().map(|(_, template)| template);
        let background = self.background.iter().filter(|file| !self.is_sample(file));
        let is_only_measurement = self.templates.is_empty() && self.background.is_none();
        let mut notes = Vec::new();
        for file in [&self.sample].into_iter().chain(templates).chain(background).chain(known) {
            let spectrum = &file.measurement.spectrum;
            let source = &spectrum.source;
            warnings.extend(file.warnings.iter().cloned());
            let mut note = describe_file(file);
            // An unparsed time has no effect if the user overrides it, or if no times are compared.
            if let Some(line) = file.unparsed_time.as_deref().map(quote_text) {
                ensure!(
                    is_only_measurement || self.timing.has_time_for(spectrum, notes.is_empty()),
                    "{source}: {line} may be the measurement time, but cannot be parsed: \
                     add {OPT_LIVE_TIME} {source}=SECONDS"
                );
                note += &format!(" {line} is not used.");
            }
            if let Some(lines) = &file.unparsed_calibration {
                let expected = self.sample.unparsed_calibration.as_ref().unwrap_or(lines);
                ensure!(
                    lines == expected,
                    "{source} states the calibration {} and the sample {}, which cannot be parsed: \
                     give both a column of energies, times or wavelengths",
                    quote_text(lines),
                    quote_text(expected)
                );
                note += &format!(" {} is not used.", quote_text(lines));
            }
            notes.push(note.into());
        }
        if let Some(response) = &self.response {
            notes.extend(response.notes.iter().cloned());
            warnings.extend(response.warnings.iter().cloned());
        }
        warnings.dedup();
        Ok(notes)
    }

    /// Returns the background that was given, or else one that was saved with a spectrum.
    fn select_background(&self, warnings: &mut Vec<Message>) -> Result<Option<Spectrum>> {
        let mut files =
            [&self.sample].into_iter().chain(self.templates.iter().map(|(_, file)| file));
        let saved = files.find_map(|file| file.measurement.background.clone());
        let sample = &self.sample.measurement.spectrum.source;
        let warning = match (&self.background, saved, &self.response) {
            (Some(file), saved, _) if self.is_sample(file) => {
                return saved.map(Some).with_context(|| format!("{sample} holds no background"));
            }
            (Some(file), ..) => return Ok(Some(file.measurement.spectrum.clone())),
            (None, Some(saved), None) => {
                warnings.push(message!("{} is used as the background", saved.source));
                return Ok(Some(saved));
            }
            // The response may already have a column for the background.
            (None, Some(Spectrum { source, .. }), Some(_)) => {
                message!("{source} is not used; {OPT_BACKGROUND} {sample} adds it")
            }
            (None, None, Some(_)) => return Ok(None),
            (None, None, None) => {
                message!(
                    "without {OPT_BACKGROUND}, background counts are attributed to the sources"
                )
            }
        };
        warnings.push(warning);
        Ok(None)
    }
}

impl KnownBackground {
    fn compute_expected_counts(self, sample: &Spectrum) -> Result<Spectrum> {
        let known = match self {
            Self::Flat(level) => {
                let flat = Spectrum { counts: vec![level; sample.counts.len()], ..sample.clone() };
                flat.validate().context(OptionId::KnownBackground)?;
                return Ok(flat);
            }
            Self::Spectrum(file) => file.measurement.spectrum,
        };
        let scale = match known.value_kind {
            Some(ValueKind::Rates) => sample.seconds().with_context(|| {
                message!("{} holds rates, so the sample needs {OPT_LIVE_TIME}", known.source)
            })?,
            _ => compute_time_ratio(sample, &known),
        };
        Ok(known.into_scaled(scale))
    }
}

/// Returns a line such as `a.Spe: ORTEC .Spe, 1024 channels, energy (keV), live time 296 s.`
fn describe_file(file: &SpectrumFile) -> String {
    let spectrum = &file.measurement.spectrum;
    let mut properties =
        vec![file.format.to_owned(), format!("{} channels", spectrum.counts.len())];
    properties.extend((spectrum.value_kind == Some(ValueKind::Rates)).then(|| "rates".into()));
    properties.extend(spectrum.edges.as_ref().map(|_| spectrum.scale.label()));
    let kind = if spectrum.live_time.is_some() { "live" } else { "real" };
    properties
        .extend(spectrum.seconds().map(|seconds| format!("{kind} time {} s", seconds as f32)));
    let sentences = [format!("{}: {}.", spectrum.source, properties.join(", "))];
    sentences
        .into_iter()
        .chain(file.notes.iter().map(Message::to_string))
        .collect::<Vec<_>>()
        .join(" ")
}

fn build_background_column(
    background: Spectrum,
    sample: &Spectrum,
    fitted: bool,
    has_response: bool,
) -> Column {
    let name = "background".into();
    if has_response && !background.is_counts() {
        let scale = compute_time_ratio(sample, &background);
        let component = if fitted { Component::Exact } else { Component::Known };
        return Column { name, spectrum: background.into_scaled(scale), component };
    }
    let (spectrum, scale) = scale_component(background, sample);
    Column { name, spectrum, component: Component::Background { scale, fitted } }
}

fn compute_time_ratio(sample: &Spectrum, other: &Spectrum) -> f64 {
    sample.seconds().zip(other.seconds()).map_or(1.0, |(sample, other)| sample / other)
}

/// Returns `spectrum`, scaled up if it is a shape, and the factor that converts it to the sample's live time.
fn scale_component(spectrum: Spectrum, sample: &Spectrum) -> (Spectrum, f64) {
    let (scale, total_counts) = (compute_time_ratio(sample, &spectrum), spectrum.total_counts());
    if spectrum.is_counts() || !(1e-30..NOISELESS_COUNTS).contains(&total_counts) {
        return (spectrum, scale);
    }
    let factor = NOISELESS_COUNTS / total_counts;
    (spectrum.into_scaled(factor), scale / factor)
}
