//! ANSI N42.42, editions 2006 and 2012.
//!
//! A portal monitor's file holds thousands of compressed spectra. So one pass stores the text of
//! each, and only the selected spectra and their backgrounds are decompressed.

mod energy;

use std::collections::HashSet;

use lbsda_core::poisson::rebin;

use self::energy::Calibration;
use super::text::{parse_duration, parse_number, split_list};
use super::xml::{self, Attributes, Element};
use super::{MAX_SPECTRA, RecordedSpectrum, SpectrumFile, select_spectrum};
use crate::error::{Context, Result, bail, ensure, message};
use crate::model::spectra::Spectrum;
use crate::table::limits::{self, MAX_CHANNELS};
use crate::table::quote_text;

/// The limit on the detectors that are summed. Each may decompress to `MAX_CHANNELS` values.
const MAX_DETECTORS: usize = 256;

pub(super) fn matches_format(text: &str) -> bool {
    ["ChannelData", "RadInstrumentData", "N42InstrumentData"].iter().any(|name| text.contains(name))
}

/// Reads spectrum `number`, or else the sum over the detectors of the first measurement.
pub(super) fn parse(text: &str, number: Option<usize>) -> Result<SpectrumFile> {
    let mut parser = Parser::default();
    xml::visit_elements(text, |element| match element {
        Element::Start(name, attributes) => parser.start_element(name, attributes),
        Element::End(name, content) => parser.end_element(name, content),
    })?;
    let class = parser.entries.iter().map(|entry| entry.class).min();
    let class = class.context("this N42 file holds no spectrum (no <ChannelData>)")?;
    let candidates = || parser.entries.iter().filter(|entry| entry.class == class);
    let mut selected = vec![select_spectrum(candidates(), number)?];
    if let (None, [first]) = (number, &selected[..]) {
        let (measurement, mut detectors) = (first.measurement_index, HashSet::new());
        selected = candidates().filter(|entry| entry.measurement_index == measurement).collect();
        selected.retain(|entry| detectors.insert(&entry.detector));
        limits::check_count(selected.len(), MAX_DETECTORS, "detectors")?;
    }
    let find_background = |entry: &&Entry| {
        let is_background =
            |other: &&Entry| other.class == Class::Background && class < other.class;
        parser.entries.iter().filter(is_background).find(|other| other.detector == entry.detector)
    };
    let backgrounds: Option<Vec<_>> = selected.iter().map(find_background).collect();
    let background = backgrounds.map(|entries| parser.sum_detectors(&entries));
    let measurement = RecordedSpectrum {
        spectrum: parser.sum_detectors(&selected)?,
        background: background.transpose().context("the background")?,
    };
    let mut file = SpectrumFile::new("N42", measurement, candidates().count() - selected.len());
    file.notes
        .extend((selected.len() > 1).then(|| message!("{} detectors are summed.", selected.len())));
    Ok(file)
}

/// In order of priority. Only spectra of the first class that is present can be selected.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    #[default]
    Foreground,
    Background,
    /// The spectrum of a check source, or one that the instrument derived from the others.
    Auxiliary,
    /// A neutron counter's total, written as a spectrum of one channel.
    GrossCount,
}

impl Class {
    fn from_name(name: &str) -> Self {
        match name.to_lowercase().as_str() {
            "background" => Self::Background,
            "calibration" | "intrinsicactivity" | "stabilization" => Self::Auxiliary,
            _ => Self::Foreground,
        }
    }
}

/// An unparsed `<Spectrum>`.
#[derive(Clone, Default)]
struct Entry {
    class: Class,
    measurement_index: usize,
    detector: String,
    /// Separated by spaces.
    calibration_ids: String,
    /// The index of a calibration that is nested in the spectrum.
    nested_calibration: Option<usize>,
    live_time: Option<f64>,
    real_time: Option<f64>,
    blocks: Vec<ChannelData>,
}

/// An unparsed `<ChannelData>`.
#[derive(Clone)]
struct ChannelData {
    compression: String,
    /// The number of its first channel. Empty if it is not stated.
    start: String,
    text: String,
}

#[derive(Default)]
struct Parser {
    entries: Vec<Entry>,
    calibrations: Vec<Calibration>,
    current_entry: Option<Entry>,
    current_calibration: Option<Calibration>,
    /// The fields that a spectrum inherits from its enclosing elements.
    inherited: Entry,
    /// The name and the deviation pairs of each detector. Only in the 2006 edition.
    deviations: Vec<(String, String)>,
}

impl Parser {
    fn start_element(&mut self, name: &str, attributes: Attributes) -> Result<()> {
        let get_either = |old: &str, new: &str| attributes.get(old) + &attributes.get(new);
        match (name, &mut self.current_entry, &mut self.current_calibration) {
            ("RadMeasurement" | "Measurement" | "DetectorData" | "DerivedData", ..) => {
                self.inherited = Entry {
                    class: if name == "DerivedData" { Class::Auxiliary } else { Class::Foreground },
                    measurement_index: self.inherited.measurement_index + 1,
                    ..Entry::default()
                }
            }
            ("DetectorMeasurement", ..) => {
                self.inherited.detector = attributes.get("Detector").chars().take(256).collect()
            }
            ("Spectrum", entry, _) => {
                let detector = get_either("Detector", "radDetectorInformationReference");
                let entry = entry.insert(self.inherited.clone());
                entry.calibration_ids = get_either("CalibrationIDs", "energyCalibrationReference");
                if !detector.is_empty() {
                    entry.detector = detector;
                }
            }
            ("ChannelData", Some(entry), _) => {
                let compression = get_either("Compression", "compressionCode");
                let (start, text) = (attributes.get("Start"), String::new());
                entry.blocks.push(ChannelData { compression, start, text });
                limits::check_count(entry.blocks.len(), MAX_SPECTRA, "<ChannelData> elements")?;
            }
            ("Calibration" | "EnergyCalibration", entry, calibration) => {
                let detector = entry.as_ref().map(|entry| entry.detector.clone());
                *calibration = Calibration::from_attributes(attributes, detector)
            }
            ("NonlinearityCorrection", ..) => {
                self.deviations.push((attributes.get("Detector"), String::new()));
                limits::check_count(self.deviations.len(), MAX_SPECTRA, "calibrations")?;
            }
            ("Equation", _, Some(calibration)) => calibration.start_equation(attributes),
            _ => {}
        }
        Ok(())
    }

    fn end_element(&mut self, name: &str, content: &str) -> Result<()> {
        let seconds = || parse_seconds(content).with_context(|| name.to_owned());
        let inherited = &mut self.inherited;
        match (name, &mut self.current_entry, &mut self.current_calibration) {
            ("MeasurementClassCode", ..) => {
                inherited.class = inherited.class.max(Class::from_name(content))
            }
            ("SourceType", Some(entry), _) => entry.class = Class::from_name(content),
            ("LiveTime" | "LiveTimeDuration", Some(entry), _) => entry.live_time = seconds()?,
            ("RealTime" | "RealTimeDuration", Some(entry), _) => entry.real_time = seconds()?,
            ("RealTimeDuration" | "SampleRealTime", None, _) => inherited.real_time = seconds()?,
            ("ChannelData" | "Data", Some(entry), None) => entry
                .blocks
                .iter_mut()
                .last()
                .into_iter()
                .for_each(|it| it.text.extend([content, " "])),
            ("Spectrum", entry, _) => {
                let Some(mut entry) = entry.take() else { return Ok(()) };
                entry.blocks.retain(|block| !block.text.trim().is_empty());
                match entry.blocks.iter().flat_map(|block| split_list(&block.text)).take(2).count()
                {
                    0 => return Ok(()),
                    1 => entry.class = Class::GrossCount,
                    _ => {}
                }
                self.entries.push(entry);
                limits::check_count(self.entries.len(), MAX_SPECTRA, "spectra")?;
            }
            ("Calibration" | "EnergyCalibration", entry, calibration @ Some(_)) => {
                if let Some(entry) = entry {
                    entry.nested_calibration = Some(self.calibrations.len());
                }
                self.calibrations.extend(calibration.take());
                limits::check_count(self.calibrations.len(), MAX_SPECTRA, "calibrations")?;
            }
            ("Deviation", ..) => {
                if let Some((_, pairs)) = self.deviations.last_mut() {
                    pairs.extend([content, " "]);
                }
            }
            (_, _, Some(calibration)) => calibration.set_field(name, content),
            _ => {}
        }
        Ok(())
    }

    /// Sums the counts on the channels of the first detector, and averages the times.
    fn sum_detectors(&self, entries: &[&Entry]) -> Result<Spectrum> {
        let mut sum = self.decode_entry(entries[0])?;
        for entry in &entries[1..] {
            let other = self.decode_entry(entry)?;
            let is_ascending = |edges: &[f64]| edges.is_sorted_by(|a, b| a < b);
            let counts = match (&sum.edges, &other.edges) {
                (edges, other_edges)
                    if edges == other_edges && sum.channel_numbers() == other.channel_numbers() =>
                {
                    other.counts
                }
                (Some(edges), Some(old)) if is_ascending(edges) && is_ascending(old) => {
                    rebin(&other.counts, old, edges).collect()
                }
                _ => bail!(
                    "the detectors {} and {} have different channels and no common calibration, \
                     so they cannot be summed; select one with FILE#1",
                    quote_text(&entries[0].detector),
                    quote_text(&entry.detector)
                ),
            };
            sum.counts.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
        let average = |get_time: fn(&&Entry) -> Option<f64>| {
            Some(entries.iter().map(get_time).sum::<Option<f64>>()? / entries.len() as f64)
        };
        Ok(Spectrum {
            live_time: average(|it| it.live_time),
            real_time: average(|it| it.real_time),
            ..sum
        })
    }

    fn decode_entry(&self, entry: &Entry) -> Result<Spectrum> {
        let mut spectrum = decode_blocks(&entry.blocks).context("ChannelData")?;
        if let Some(calibration) = self.find_calibration(entry) {
            let applies =
                |(name, _): &&(String, String)| name.is_empty() || *name == entry.detector;
            let deviations = self.deviations.iter().find(applies).map_or("", |(_, pairs)| pairs);
            calibration.apply(&mut spectrum, deviations).context("the energy calibration")?;
        }
        Ok(spectrum)
    }

    /// Returns the nested calibration, the referenced one, or else that of the detector.
    fn find_calibration(&self, entry: &Entry) -> Option<&Calibration> {
        let all = || self.calibrations.iter();
        let ids = || entry.calibration_ids.split_whitespace().take(16);
        let matches_detector = |it: &&Calibration| {
            it.detector == entry.detector || it.detector.is_empty() && all().len() == 1
        };
        (entry.nested_calibration.map(|index| &self.calibrations[index]))
            .or_else(|| all().find(|calibration| ids().any(|id| id == calibration.id)))
            .or_else(|| all().find(matches_detector))
    }
}

/// Concatenates the blocks of one spectrum. `Start` counts channels from 1, or from 0 if the first
/// block has `Start="0"`. Channels between blocks are empty.
fn decode_blocks(blocks: &[ChannelData]) -> Result<Spectrum> {
    let mut spectrum = Spectrum::from_channel_counts(Vec::new());
    let base = usize::from(blocks[0].start != "0");
    for (index, block) in blocks.iter().enumerate() {
        if index > 0 || !block.start.is_empty() {
            let start = block.start.parse::<usize>().ok().and_then(|start| start.checked_sub(base));
            let start = start.filter(|&start| start >= spectrum.channel_numbers().end);
            let start = start.with_context(|| {
                format!(
                    "Start is {}; expected a channel after the previous block",
                    quote_text(&block.start)
                )
            })?;
            limits::check_count(start, MAX_CHANNELS, "channels")?;
            if index == 0 {
                spectrum.first_channel = start;
            }
            spectrum.counts.resize(start - spectrum.first_channel, 0.0);
        }
        append_counts(block, &mut spectrum.counts)?;
    }
    Ok(spectrum)
}

/// With `CountedZeroes`, each 0 is followed by its run length.
fn append_counts(block: &ChannelData, counts: &mut Vec<f64>) -> Result<()> {
    let is_compressed = match block.compression.to_lowercase().as_str() {
        "" | "none" => false,
        "countedzeroes" | "countedzeros" => true,
        _ => bail!("the compression {} is unknown", quote_text(&block.compression)),
    };
    let mut numbers = split_list(&block.text).map(parse_number);
    while let Some(count) = numbers.next().transpose()? {
        let mut run_length = 1.0;
        if is_compressed && count == 0.0 {
            run_length = numbers.next().context("the last 0 has no run length")??;
            ensure!(
                run_length >= 1.0 && run_length.fract() == 0.0,
                "the run length {run_length} is not a positive integer"
            );
        }
        let channel_count = counts.len().saturating_add(run_length as usize);
        limits::check_count(channel_count, MAX_CHANNELS, "channels")?;
        counts.resize(channel_count, count);
    }
    Ok(())
}

/// Parses an ISO 8601 duration. Some instruments write a plain number of seconds.
fn parse_seconds(text: &str) -> Result<Option<f64>> {
    let seconds = parse_number(text).ok().or_else(|| parse_duration(text));
    ensure!(
        seconds.is_some() || text.is_empty(),
        "{} is not a duration such as PT300S",
        quote_text(text)
    );
    Ok(seconds)
}
