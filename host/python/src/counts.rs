//! The counts or the settings of a tomography, in any form.

use std::path::PathBuf;

use host::cli::files;
use host::error::{Context, Result, bail, ensure};
use host::formats::tomography::{Apparatus, TomographyFile, memory};
use host::model::experiment::{Experiment, MAX_OUTCOMES};
use host::model::process::Process;
use host::model::target::Target;
use host::table::limits::TableLimits;

use crate::input::{Input, Value};
use crate::keywords::Keywords;

pub struct CountsInput {
    paths: Vec<PathBuf>,
    counts: Option<Input>,
    kets: Option<Input>,
    operators: Option<Input>,
    pub apparatus: Apparatus,
}

impl CountsInput {
    /// `name` is the keyword of the counts, unless they are in files.
    pub fn new(keywords: &Keywords, name: &str) -> crate::error::Result<Self> {
        keywords.check_exclusive(&["paths", "kets", "operators"])?;
        Ok(Self {
            paths: keywords.get_or_default("paths")?,
            counts: keywords.get_input(name)?,
            kets: keywords.get_input("kets")?,
            operators: keywords.get_input("operators")?,
            apparatus: keywords.get_apparatus()?,
        })
    }

    pub fn is_present(&self) -> bool {
        let inputs = [&self.counts, &self.kets, &self.operators];
        !self.paths.is_empty() || inputs.iter().any(|input| input.is_some())
    }

    pub fn read_experiments(self) -> Result<Vec<(String, Experiment)>> {
        let Self { paths, counts, kets, operators, ref apparatus } = self;
        // Settings alone have no counts.
        let read_counts = |input: Option<Input>, outcome_count: usize| {
            let Some(input) = input else { return Ok(vec![0.0; outcome_count]) };
            let counts = input.into_real()?.into_vector()?;
            let len = counts.len();
            ensure!(len == outcome_count, "there are {len} counts for {outcome_count} outcomes");
            Ok(counts)
        };
        let experiment = match (counts, kets, operators) {
            (counts, Some(kets), _) => {
                let kets = kets.into_complex()?;
                let [outcome_count, dim] = kets.check_shape()?;
                let counts = read_counts(counts, outcome_count)?;
                memory::from_kets(kets.entries.chunks(dim).zip(counts), apparatus)?
            }
            (counts, _, Some(operators)) => {
                let matrices = operators.into_complex()?.to_matrices()?;
                let counts = read_counts(counts, matrices.len())?;
                memory::from_matrices(matrices.into_iter().zip(counts), apparatus)?
            }
            (Some(Input { name, value: Value::Labels(counts) }), ..) => {
                check_no_column_choices(&name, apparatus)?;
                memory::from_labels(counts, apparatus).context(name)?
            }
            (Some(Input { name, value: Value::Pauli(bases) }), ..) => {
                check_no_column_choices(&name, apparatus)?;
                memory::from_pauli_counts(&bases, apparatus).context(name)?
            }
            (Some(input @ Input { value: Value::Table(..) | Value::Json(_), .. }), ..) => {
                return convert_to_file(input)?.parse_all(apparatus);
            }
            (None, ..) if !paths.is_empty() => return files::read_experiments(&paths, apparatus),
            _ => bail!("the outcomes are not specified: pass labelled counts, kets or operators"),
        };
        Ok(vec![("counts".into(), experiment)])
    }

    pub fn read_single_experiment(self) -> Result<Experiment> {
        let mut experiments = self.read_experiments()?;
        ensure!(experiments.len() == 1, "expected one experiment, got {}", experiments.len());
        Ok(experiments.remove(0).1)
    }

    pub fn read_processes(self) -> Result<Vec<(String, Process)>> {
        match self.counts {
            Some(input @ Input { value: Value::Table(..) | Value::Json(_), .. }) => {
                Process::parse(convert_to_file(input)?, &self.apparatus)
            }
            Some(_) => {
                bail!("counts: expected a table, counts by input, Qiskit's records or a path")
            }
            None => files::read_processes(&self.paths, &self.apparatus),
        }
    }
}

fn convert_to_file(input: Input) -> Result<TomographyFile> {
    Ok(match input.value {
        Value::Json(text) => TomographyFile::new(input.name, text),
        _ => TomographyFile::from_table(input.into_table(TableLimits::rows(MAX_OUTCOMES))?),
    })
}

fn check_no_column_choices(name: &str, apparatus: &Apparatus) -> Result<()> {
    let has_choices = !apparatus.columns.columns.is_empty();
    ensure!(!has_choices, "{name} is not a table, so {OPT_COLUMN} does not apply");
    Ok(())
}

/// Reads the keyword `target`, for a state of dimension `dim`.
pub fn read_qubit_target(
    input: Option<&Input>,
    dim: usize,
    apparatus: &Apparatus,
) -> Result<Option<(String, Target)>> {
    let parse_name = |name: &str| Target::from_qubit_name(name, dim.ilog2() as usize, apparatus);
    input.map(|input| input.read_target(parse_name)).transpose().context("target")
}
