//! A histogram of counts, with its measurement times and calibration.

use std::ops::Range;
use std::str::FromStr;

use crate::error::{Context, Error, Result, bail, ensure};
use crate::table::limits::{self, MAX_CHANNELS};

/// Far above any measurement, and small enough to square and sum in `f64`.
const MAX_COUNT: f64 = 1e20;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spectrum {
    /// The name in messages.
    pub source: String,
    pub counts: Vec<f64>,
    /// What `counts` holds, if the file or the user states it.
    pub value_kind: Option<ValueKind>,
    /// The channel number of `counts[0]`.
    pub first_channel: usize,
    /// True if the file states channel numbers.
    pub is_numbered: bool,
    /// True if the file lists descending channel numbers, so `counts` is in reverse row order.
    pub is_reversed: bool,
    /// The real time minus the dead time, in seconds.
    pub live_time: Option<f64>,
    /// The elapsed time, in seconds.
    pub real_time: Option<f64>,
    /// The channel boundaries, if the spectrum is calibrated.
    pub edges: Option<Vec<f64>>,
    /// The quantity and unit of `edges`.
    pub scale: AxisScale,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueKind {
    Counts,
    /// Counts per second of live time.
    Rates,
    /// A curve without counting noise, such as a computed one.
    Shape,
    /// In arbitrary units, so the noise is unknown.
    Arbitrary,
}

impl FromStr for ValueKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "counts" => Ok(Self::Counts),
            "rates" => Ok(Self::Rates),
            "shape" => Ok(Self::Shape),
            _ => bail!("expected counts, rates or shape"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AxisScale {
    pub quantity: Quantity,
    /// True if the file states no unit.
    pub lacks_unit: bool,
    pub convention: Convention,
}

/// The point of a channel to which the file's calibration refers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Convention {
    #[default]
    LowerEdge,
    Centre,
    /// A table column, which may list edges or centres.
    Unstated,
    /// The file states only the channel width. The axis is assumed to start at 0.
    WidthOnly,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Quantity {
    /// In keV.
    #[default]
    Energy,
    /// In ns.
    Time,
    /// In nm.
    Wavelength,
    Other,
}

impl AxisScale {
    /// The axis title, such as "energy (keV)".
    pub fn label(self) -> String {
        let (name, unit) = match self.quantity {
            Quantity::Energy => ("energy", "keV"),
            Quantity::Time => ("time", "ns"),
            Quantity::Wavelength => ("wavelength", "nm"),
            Quantity::Other => return "position".into(),
        };
        if self.lacks_unit { name.into() } else { format!("{name} ({unit})") }
    }
}

impl Spectrum {
    /// Validates `counts`. `source` is the name in messages.
    pub fn new(source: &str, counts: Vec<f64>) -> Result<Self> {
        Self { counts, ..Self::default() }.into_validated(source)
    }

    /// The spectrum of a vendor format, whose values are counts in channels numbered from 0.
    pub(crate) fn from_channel_counts(counts: Vec<f64>) -> Self {
        Self { counts, value_kind: Some(ValueKind::Counts), is_numbered: true, ..Self::default() }
    }

    pub fn total_counts(&self) -> f64 {
        self.counts.iter().sum()
    }

    /// The live time, or else the real time.
    pub fn seconds(&self) -> Option<f64> {
        self.live_time.or(self.real_time)
    }

    /// False for a shape: its amplitudes can be fitted, but have no standard errors.
    pub fn is_counts(&self) -> bool {
        matches!(self.value_kind, None | Some(ValueKind::Counts))
    }

    pub(crate) fn into_scaled(mut self, factor: f64) -> Self {
        self.counts.iter_mut().for_each(|count| *count *= factor);
        self
    }

    pub(crate) fn channel_numbers(&self) -> Range<usize> {
        self.first_channel..self.first_channel + self.counts.len()
    }

    /// The mean channel width, if the spectrum is calibrated.
    pub(crate) fn channel_width(&self) -> Option<f64> {
        let edges = self.edges.as_ref()?;
        Some((edges.last()? - edges.first()?) / self.counts.len() as f64)
    }

    pub(crate) fn reverse(&mut self) {
        self.counts.reverse();
        self.edges.iter_mut().for_each(|edges| edges.reverse());
    }

    /// Sets `edges` from the `position` of a channel number, in the convention of `scale`.
    pub(crate) fn calibrate(&mut self, position: impl Fn(f64) -> f64) {
        let Range { start, end } = self.channel_numbers();
        let shift = if self.scale.convention == Convention::Centre { 0.5 } else { 0.0 };
        self.edges = Some((start..=end).map(|edge| position(edge as f64 - shift)).collect());
    }

    /// Sets `source` and validates. A time of 0 is the vendors' code for an unknown time.
    pub(crate) fn into_validated(mut self, source: &str) -> Result<Self> {
        self.source = source.into();
        self.live_time.take_if(|seconds| *seconds == 0.0);
        self.real_time.take_if(|seconds| *seconds == 0.0);
        self.validate().context(self.source.clone())?;
        Ok(self)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        ensure!(!self.counts.is_empty(), "the spectrum has no channels");
        limits::check_count(self.counts.len(), MAX_CHANNELS, "channels")?;
        for (channel, count) in self.channel_numbers().zip(&self.counts) {
            ensure!(
                (0.0..=MAX_COUNT).contains(count),
                "channel {channel} has {count:?} counts; expected 0 to {MAX_COUNT:e}"
            );
        }
        let mut times = self.live_time.into_iter().chain(self.real_time);
        times.try_for_each(|seconds| Self::check_seconds(seconds).map(drop))
    }

    pub fn check_seconds(seconds: f64) -> Result<f64> {
        ensure!(
            (1e-12..=1e12).contains(&seconds),
            "the measurement time is {seconds:?} s; expected 1e-12 to 1e12"
        );
        Ok(seconds)
    }
}
