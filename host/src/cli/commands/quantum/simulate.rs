//! `lbsda simulate`.

use std::path::{Path, PathBuf};

use clap::value_parser;
use lbsda_core::quantum::Loss;

use crate::cli::commands::options::OverwriteOptions;
use crate::cli::commands::values::{fraction, loss, non_negative};
use crate::cli::files;
use crate::cli::output::{self, CommandStatus};
use crate::error::Result;
use crate::formats::tomography::ReadoutError;
use crate::model::experiment::MAX_QUBITS;
use crate::simulate::{Format, Options, simulate};

const EXAMPLES: &str = "\
Examples:
  lbsda simulate phi+ --noise 0.05 --counts 2000 | lbsda tomo - --target phi+ --errors
  lbsda simulate ghz --qubits 4 --format pauli --readout-error 0.02 --output ghz.json
  lbsda simulate odd-cat:1.5 --format homodyne --efficiency 0.8 --output cat.csv";

/// Write the counts that an experiment on a chosen state would give
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Simulate {
    /// phi+, phi-, psi+, psi-, ghz, w, random, letters such as HV, or a file. For homodyne: vacuum,
    /// fock:N, coherent:α, cat:α, odd-cat:α, squeezed:r, or a file
    state: String,
    /// csv: photon counts, a row for each setting; pauli: shots in all Pauli bases, as JSON;
    /// homodyne: quadratures of one mode of light
    #[arg(long, default_value = "csv")]
    format: Format,
    /// The number of qubits of ghz and w [default: 3], or of random [default: 2]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=MAX_QUBITS as i64))]
    qubits: Option<u8>,
    /// Counts or shots per basis [default: 1000], or homodyne events [default: 50000]
    #[arg(long, value_name = "N", value_parser = non_negative)]
    counts: Option<f64>,
    /// The fraction of white noise in the state of the qubits
    #[arg(long, value_name = "FRACTION", value_parser = fraction)]
    noise: Option<f64>,
    /// The probability P that 0 is read as 1, and Q that 1 is read as 0; or a list, the left qubit first
    #[arg(long, value_name = "P[:Q],...")]
    readout_error: Option<ReadoutError>,
    /// csv: measure only the 4ⁿ settings of H, V, D and R instead of all 6ⁿ
    #[arg(long)]
    minimal: bool,
    /// csv: dark counts per second; each setting lasts one second
    #[arg(long, value_name = "HZ", value_parser = non_negative)]
    dark_rate: Option<f64>,
    /// csv: the fraction by which the source's brightness falls from the first setting to the last
    #[arg(long, value_name = "FRACTION", value_parser = fraction)]
    drift: Option<f64>,
    /// homodyne: the fraction of the light that is detected [default: 1]
    #[arg(long, value_name = "E", value_parser = loss)]
    efficiency: Option<Loss<f64>>,
    /// The seed of the counts, and of a random state
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overwrite: OverwriteOptions,
}

impl Simulate {
    pub fn run(self) -> Result<CommandStatus> {
        let file = self.overwrite.check(self.output.as_deref(), &[Path::new(&self.state)])?;
        let options = Options {
            format: self.format,
            qubits: self.qubits.map(usize::from),
            counts: self.counts,
            noise: self.noise,
            readout_error: self.readout_error,
            minimal: self.minimal,
            dark_rate: self.dark_rate,
            drift: self.drift,
            efficiency: self.efficiency,
            seed: self.seed,
        };
        let read_state = || files::read_target(&self.state, |name| options.state(name));
        let state = (self.state != "random").then(read_state).transpose()?;
        let text = simulate(&self.state, state, &options)?.to_text()?;
        match file {
            Some(mut file) => file.write(&(text + "\n"))?,
            None => output::print(text)?,
        }
        Ok(CommandStatus::Done)
    }
}
