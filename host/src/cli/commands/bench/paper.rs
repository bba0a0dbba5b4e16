//! `lbsda bench paper`.

use std::path::PathBuf;

use clap::ValueEnum;

use crate::bench::paper::{Budget, Experiment, Method, RunConfig, Size, plot, table};
use crate::cli::commands::options::OverwriteOptions;
use crate::cli::commands::values::positive;
use crate::cli::output::{self, CommandStatus, print, print_json};
use crate::error::{Result, ensure, ok};
use crate::formats::marker::mark_markup;

/// The default time limit of each of the 25 runs, which keeps the command within five minutes.
const DEFAULT_SECONDS: f64 = 8.0;

/// Compare all methods on the experiments of the LB-SDA paper, and plot the results
#[derive(clap::Args)]
#[command(after_help = "A method stops within 0.1 nat of the optimum, or at a limit below.

Examples:
  lbsda bench paper
  lbsda bench paper poisson --passes 200
  lbsda bench paper merged --passes 200 --method lb-sda-d,r-rho-r")]
pub struct BenchPaper {
    /// Run only these experiments
    #[arg(value_enum, ignore_case = true)]
    experiment: Vec<Experiment>,
    /// Run only these methods
    #[arg(long, value_enum, ignore_case = true, value_delimiter = ',')]
    method: Vec<Method>,
    /// The time limit for each method [default: 8, or no limit with --passes]
    #[arg(long, value_parser = positive)]
    seconds: Option<f64>,
    /// The limit on passes over the data for each method. The paper uses 200, which takes hours for lb-sda-1 on tomography
    #[arg(long, value_parser = positive)]
    passes: Option<f64>,
    /// Use three qubits and a phantom of 6 × 6 pixels
    #[arg(long)]
    small: bool,
    /// The directory for the tables and plots
    #[arg(long, value_name = "DIRECTORY", default_value = "paper-results")]
    output: PathBuf,
    #[command(flatten)]
    overwrite: OverwriteOptions,
    /// The seed of the data and of the sampling
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Print every checkpoint as JSON, in place of the tables
    #[arg(long)]
    json: bool,
}

impl BenchPaper {
    pub fn run(self) -> Result<CommandStatus> {
        let config = self.build_config();
        let count_runs = |experiment: &Experiment| experiment.methods(&config).count() as u64;
        let mut experiments = select_variants(&self.experiment);
        experiments.retain(|experiment| count_runs(experiment) > 0);
        ensure!(
            !experiments.is_empty(),
            "nothing to run: em and osem are only for poisson, and r-rho-r only for the others"
        );
        super::create_directory(&self.output)?;
        let check_files = |experiment: &Experiment| {
            let path = self.output.join(experiment.name());
            let check = |extension| self.overwrite.check_path(&path.with_extension(extension), &[]);
            ok((check("md")?, check("svg")?))
        };
        let files = experiments.iter().map(check_files).collect::<Result<Vec<_>>>()?;

        let (bar, mut all_results) =
            (output::create_progress_bar(experiments.iter().map(count_runs).sum()), Vec::new());
        for (experiment, (mut table_file, mut plot_file)) in experiments.into_iter().zip(files) {
            let results = experiment.run(&config, &bar)?;
            let table = table(&results);
            table_file.write(&mark_markup(&table))?;
            plot_file.write(&mark_markup(&plot(&results)?))?;
            if !self.json {
                bar.suspend(|| print(table))?;
            }
            all_results.push(results);
        }
        bar.finish_and_clear();
        if self.json {
            print_json(&all_results)?;
        } else {
            print(format_args!("The tables and plots are in {}", self.output.display()))?;
        }
        Ok(CommandStatus::Done)
    }

    fn build_config(&self) -> RunConfig {
        let default_seconds = if self.passes.is_some() { f64::INFINITY } else { DEFAULT_SECONDS };
        let budget = Budget {
            seconds: self.seconds.unwrap_or(default_seconds),
            passes: self.passes.unwrap_or(f64::INFINITY),
        };
        let size = if self.small { Size::SMALL } else { Size::PAPER };
        RunConfig { methods: select_variants(&self.method), budget, size, seed: self.seed }
    }
}

/// The named variants, or all if none is named, without duplicates and in declaration order.
fn select_variants<T: ValueEnum + PartialEq>(named: &[T]) -> Vec<T> {
    T::value_variants()
        .iter()
        .filter(|variant| named.is_empty() || named.contains(variant))
        .cloned()
        .collect()
}
