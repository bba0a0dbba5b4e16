//! `lbsda tomo`.

use std::path::PathBuf;

use super::apparatus::ApparatusOptions;
use super::results::{ResultOptions, write_report};
use crate::analysis::state::counting::analyse;
use crate::cli::files;
use crate::cli::output::CommandStatus;
use crate::error::{Context, Result};
use crate::model::target::Target;
use crate::render::state::html::page;

const EXAMPLES: &str = "\
Examples:
  lbsda tomo counts.csv --target phi+ --errors --report state.html
  lbsda tomo bell_conf.txt bell_data.txt
  lbsda tomo records.json --readout-error 0.01:0.03 --json";

/// Estimate the state of qubits or qudits from counts
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Tomo {
    /// A table with columns setting and counts, Pauli counts or qiskit-experiments records as JSON,
    /// or the files of Quantum-Tomography; - reads standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Give the fidelity to phi+, phi-, psi+, psi-, ghz, w, letters such as HV, bits such as 01, or a
    /// file's state
    #[arg(long, value_name = "STATE")]
    target: Option<String>,
    #[command(flatten)]
    results: ResultOptions,
    #[command(flatten)]
    apparatus: ApparatusOptions,
}

impl Tomo {
    pub fn run(self) -> Result<CommandStatus> {
        let (target, apparatus) = (self.target.as_deref(), self.apparatus.apparatus());
        let inputs = self.files.iter().chain(&self.apparatus.crosstalk);
        let report = self.results.check_report(inputs, target)?;
        let mut analyses = Vec::new();
        for (name, experiment) in self.apparatus.read(&self.files)? {
            let qubits = experiment.dim().ilog2() as usize;
            let parse_name = |name: &str| Target::from_qubit_name(name, qubits, &apparatus);
            let read_target = |name: &str| files::read_target(name, parse_name);
            let options = self.results.build_options(target, read_target, apparatus.swap_circular);
            let analysis = options.and_then(|options| analyse(&name, &experiment, &options));
            analyses.push(analysis.context(name)?);
        }
        let status = self.results.print_all(&analyses, |analysis| &analysis.name);
        write_report(status, report, || page(&analyses))
    }
}
