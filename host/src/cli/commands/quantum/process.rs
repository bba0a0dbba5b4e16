//! `lbsda process`.

use std::path::PathBuf;

use super::apparatus::ApparatusOptions;
use super::results::{ResultOptions, write_report};
use crate::analysis::process::analyse;
use crate::cli::files;
use crate::cli::output::CommandStatus;
use crate::error::{Context, Result};
use crate::render::process::html::page;

const EXAMPLES: &str = "\
Examples:
  lbsda process records.json --target cnot --report gate.html
  lbsda process plate.csv --target unitary.csv --json";

/// Estimate the channel of one to three qubits from counts
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
// A process is fitted only in f64 on the host.
#[command(mut_arg("precision", |arg| arg.hide(true)), mut_arg("device", |arg| arg.hide(true)))]
pub struct Process {
    /// A table with columns input, setting and counts, or qiskit-experiments records as JSON
    /// (- reads standard input)
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Give the fidelity to a gate such as identity, x, h, cz, cnot, cnot:1,0 or swap, or to a file's
    /// unitary or Choi matrix
    #[arg(long, value_name = "GATE|FILE")]
    target: Option<String>,
    #[command(flatten)]
    results: ResultOptions,
    #[command(flatten)]
    apparatus: ApparatusOptions,
}

impl Process {
    pub fn run(self) -> Result<CommandStatus> {
        let target = self.target.as_deref();
        let inputs = self.files.iter().chain(&self.apparatus.crosstalk);
        let report = self.results.check_report(inputs, target)?;
        let (apparatus, mut analyses) = (self.apparatus.with_crosstalk()?, Vec::new());
        for (name, process) in files::read_processes(&self.files, &apparatus)? {
            let read_target = |name: &str| files::read_gate(name, &process);
            let options = self.results.build_options(target, read_target, apparatus.swap_circular);
            let analysis = options.and_then(|options| analyse(&name, &process, &options));
            analyses.push(analysis.context(name)?);
        }
        let status = self.results.print_all(&analyses, |analysis| &analysis.findings.name);
        write_report(status, report, || page(&analyses))
    }
}
