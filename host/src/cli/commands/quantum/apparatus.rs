//! The options that describe the apparatus where a file of counts does not.

use std::path::PathBuf;

use lbsda_core::quantum::PlateOrder;

use crate::cli::commands::columns::ColumnOptions;
use crate::cli::commands::values::{non_negative, positive};
use crate::cli::files;
use crate::error::Result;
use crate::formats::tomography::{Apparatus, ReadoutError, crosstalk_matrix};
use crate::model::experiment::{Experiment, MAX_DIM};
use crate::table::limits::TableLimits;

#[derive(clap::Args)]
// clap leaves the group of a struct empty if the struct flattens another.
#[group(args = ["swap_circular", "half_wave_first", "window", "integration_time", "dark_rate", "readout_error", "crosstalk", "measurement_indices"])]
#[command(next_help_heading = "Apparatus")]
pub struct ApparatusOptions {
    /// Take R as (H − iV)/√2, and L as (H + iV)/√2
    #[arg(long)]
    swap_circular: bool,
    /// The light meets the half-wave plate before the quarter-wave plate
    #[arg(long)]
    half_wave_first: bool,
    /// The coincidence window, for the accidentals from the singles [default on a Pico: 48]
    #[arg(long, value_name = "NS", value_parser = non_negative)]
    window: Option<f64>,
    /// How long each row was counted, where the file does not say
    #[arg(long, value_name = "SECONDS", value_parser = positive)]
    integration_time: Option<f64>,
    /// Dark counts per second in every outcome
    #[arg(long, value_name = "HZ", value_parser = non_negative)]
    dark_rate: Option<f64>,
    /// The probability P that 0 is read as 1, and Q that 1 is read as 0; or a list, the left qubit first
    #[arg(long, value_name = "P[:Q],...")]
    readout_error: Option<ReadoutError>,
    /// A table whose row k and column l hold the probability that ideal outcome l is measured as k
    #[arg(long, value_name = "FILE", conflicts_with = "readout_error")]
    pub crosstalk: Option<PathBuf>,
    /// For Qiskit's records with a readout calibration: the experiment's measurement_indices
    #[arg(long, value_name = "I,...", value_delimiter = ',')]
    measurement_indices: Option<Vec<usize>>,
    #[command(flatten)]
    columns: ColumnOptions,
}

impl ApparatusOptions {
    /// Returns the options, without reading the crosstalk file.
    pub fn apparatus(&self) -> Apparatus {
        let plate_order =
            if self.half_wave_first { PlateOrder::HalfFirst } else { PlateOrder::QuarterFirst };
        Apparatus {
            swap_circular: self.swap_circular,
            plate_order,
            window: self.window,
            integration_time: self.integration_time,
            dark_rate: self.dark_rate,
            readout_error: self.readout_error.clone(),
            crosstalk: None,
            measurement_indices: self.measurement_indices.clone(),
            columns: self.columns.choices(),
        }
    }

    /// Reads the name and the data of each experiment in the files, with these options applied.
    pub fn read(&self, paths: &[PathBuf]) -> Result<Vec<(String, Experiment)>> {
        files::read_experiments(paths, &self.with_crosstalk()?)
    }

    pub fn with_crosstalk(&self) -> Result<Apparatus> {
        let mut apparatus = self.apparatus();
        if let Some(path) = &self.crosstalk {
            let table = files::read_table(path, TableLimits::square(MAX_DIM))?;
            apparatus.crosstalk = Some(crosstalk_matrix(&table)?);
        }
        Ok(apparatus)
    }
}
