//! A response matrix: the expected counts of each component in each channel.

use super::Spectrum;
use crate::error::{Context, Message, Result, bail, ensure};
use crate::table::limits::{self, MAX_CHANNELS, MAX_COMPONENTS};

#[derive(Clone, Debug)]
pub struct Response {
    pub names: Vec<String>,
    /// Row-major, with a row for each channel and a non-negative entry for each component.
    pub rows: Vec<f64>,
    /// The source name, channel numbers and calibration of every component. Its `counts` are empty.
    pub(crate) axis: Box<Spectrum>,
    /// Describes what was read.
    pub(crate) notes: Vec<Message>,
    pub(crate) warnings: Vec<Message>,
}

impl Response {
    /// Validates a row-major matrix. `source` is its name in messages.
    pub fn new(source: &str, names: Vec<String>, rows: Vec<f64>) -> Result<Self> {
        let (width, entry_count) = (names.len(), rows.len());
        ensure!(width > 0, "{source} has no column for a component");
        limits::check_count(width, MAX_COMPONENTS, "components").context(source.to_owned())?;
        ensure!(
            entry_count > 0 && entry_count.is_multiple_of(width),
            "{source}: {entry_count} entries are not a positive multiple of {width} components"
        );
        limits::check_count(entry_count / width, MAX_CHANNELS, "channels")
            .context(source.to_owned())?;
        if let Some(index) = rows.iter().position(|entry| !(0.0..=f64::MAX).contains(entry)) {
            let (name, channel, entry) = (&names[index % width], index / width, rows[index]);
            bail!("{source}: {name} is {entry} in channel {channel}; expected a finite value >= 0");
        }
        let axis = Box::new(Spectrum { source: source.into(), ..Spectrum::default() });
        Ok(Self { names, rows, axis, notes: Vec::new(), warnings: Vec::new() })
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.rows.len() / self.names.len()
    }

    /// Each component's name and spectrum.
    pub(crate) fn components(&self) -> impl Iterator<Item = (String, Spectrum)> {
        self.names.iter().enumerate().map(|(index, name)| {
            (
                name.clone(),
                Spectrum { counts: self.get_column(index), ..Spectrum::clone(&self.axis) },
            )
        })
    }

    pub(crate) fn get_column(&self, index: usize) -> Vec<f64> {
        self.rows.iter().skip(index).step_by(self.names.len()).copied().collect()
    }
}
