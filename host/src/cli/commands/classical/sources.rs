//! The options of `unmix` that name its files.

use std::path::{Path, PathBuf};

use crate::analysis::spectra::{Inputs, KnownBackground, PerFile, Setup, SpectrumOverrides};
use crate::cli::commands::columns::ColumnOptions;
use crate::cli::files;
use crate::error::{Result, bail};
use crate::model::spectra::{Response, Spectrum, ValueKind};
use crate::table::limits::{self, MAX_COMPONENTS};

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("components").required(true))]
pub struct SourceOptions {
    /// The spectrum: a table, N42, .Spe, .Chn, .mca, .TKA, NPES, Radiacode, PicoQuant or SPCM text
    #[arg(required_unless_present = "templates")]
    counts: Option<PathBuf>,
    /// A table with a row per channel and a named column per component
    #[arg(long, value_name = "FILE", group = "components")]
    response: Option<PathBuf>,
    /// Measured spectra of single sources, each with its background in it
    #[arg(long = "template", value_name = "FILE", num_args = 1.., group = "components")]
    templates: Vec<PathBuf>,
    /// A spectrum measured without a source [default with templates: the one saved in COUNTS]
    #[arg(long, value_name = "FILE")]
    background: Option<PathBuf>,
    /// Whether the background's level is estimated [default: fitted with templates, else fixed]
    #[arg(long, value_name = "LEVEL")]
    background_level: Option<BackgroundLevel>,
    /// Expected counts that are known without error: one number for every channel, or a file
    #[arg(long, value_name = "COUNTS|FILE")]
    known_background: Option<PathBuf>,
    /// The live time of COUNTS, or of another spectrum; overrides what the file says
    #[arg(long = "live-time", value_name = "[FILE=]SECONDS", value_parser = parse_time)]
    live_times: Vec<PerFile<f64>>,
    /// The real time of COUNTS, or of another spectrum, which --dead-time turns into a live time
    #[arg(long = "real-time", value_name = "[FILE=]SECONDS", value_parser = parse_time)]
    real_times: Vec<PerFile<f64>>,
    /// The detector's dead time per count, such as 5e-6
    #[arg(long, value_name = "SECONDS")]
    dead_time: Option<f64>,
    /// What COUNTS or another spectrum holds: counts, rates (per second), or a shape without noise
    #[arg(long, value_name = "[FILE=]KIND", value_parser = parse_value_kind)]
    values: Vec<PerFile<ValueKind>>,
    #[command(flatten)]
    columns: ColumnOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum BackgroundLevel {
    Fitted,
    Fixed,
}

fn parse_per_file<T>(text: &str, parse: impl Fn(&str) -> Result<T>) -> Result<PerFile<T>> {
    let (file, value) = text.rsplit_once('=').map_or((None, text), |(f, v)| (Some(f.into()), v));
    Ok(PerFile { file, value: parse(value)? })
}

fn parse_time(text: &str) -> Result<PerFile<f64>> {
    parse_per_file(text, |seconds| Spectrum::check_seconds(seconds.parse()?))
}

fn parse_value_kind(text: &str) -> Result<PerFile<ValueKind>> {
    parse_per_file(text, str::parse)
}

impl SourceOptions {
    pub fn read(&self) -> Result<Setup> {
        let (counts, templates) = match (&self.counts, self.templates.split_last()) {
            (Some(counts), _) => (counts, &self.templates[..]),
            // In the order of the usage line, --template has also consumed the sample.
            (None, Some((last, templates @ [_, ..]))) => (last, templates),
            _ => bail!("name the sample too: lbsda unmix SAMPLE --template FILE..."),
        };
        limits::check_count(templates.len(), MAX_COMPONENTS, "templates")?;
        let choices = self.columns.choices();
        let sample = files::read_spectrum(counts, &choices)?;
        let channels = Some(sample.measurement.spectrum.counts.len());
        // Standard input can be read only once.
        let read = |path: &PathBuf| match path == counts {
            true => Ok(sample.clone()),
            false => files::read_spectrum(path, &choices),
        };
        let read_template = |path: &PathBuf| Ok((files::template_name(path), read(path)?));
        let read_response = |path: &PathBuf| {
            Response::from_table(
                files::read_table(path, Response::TABLE_LIMITS)?,
                &choices,
                channels,
            )
        };
        let read_known_background =
            |path: &PathBuf| match path.to_str().and_then(|text| text.parse().ok()) {
                Some(level) => Ok(KnownBackground::Flat(level)),
                None => read(path).map(|file| KnownBackground::Spectrum(file.into())),
            };
        let inputs = Inputs {
            templates: templates.iter().map(read_template).collect::<Result<_>>()?,
            background: self.background.as_ref().map(read).transpose()?,
            response: self.response.as_ref().map(read_response).transpose()?,
            known_background: self
                .known_background
                .as_ref()
                .map(read_known_background)
                .transpose()?,
            fit_background: self.background_level.map(|level| level == BackgroundLevel::Fitted),
            timing: SpectrumOverrides {
                live_times: self.live_times.clone(),
                real_times: self.real_times.clone(),
                dead_time: self.dead_time,
                values: self.values.clone(),
            },
            sample,
        };
        choices.check_all_matched()?;
        let mut setup = inputs.into_setup()?;
        if self.counts.is_none() {
            let warning = format!("the last file, {}, is used as the sample", counts.display());
            setup.warnings.insert(0, warning.into());
        }
        Ok(setup)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let single = [&self.counts, &self.response, &self.background, &self.known_background];
        single.into_iter().flatten().chain(&self.templates).map(PathBuf::as_path)
    }
}
