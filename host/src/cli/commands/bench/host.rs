//! `lbsda bench host`.

use std::path::PathBuf;

use crate::bench::duration;
use crate::bench::speed::{SpeedCase, SpeedResult, Workload, workloads};
use crate::cli::commands::options::OverwriteOptions;
use crate::cli::output::{self, CommandStatus, print, print_json};
use crate::error::{Context, Result, ensure};

/// Time every kind and size of problem on this machine
#[derive(clap::Args)]
#[command(
    after_help = "Names are PROBLEM-DIMENSION/METHOD/PRECISION; lb-sda-4 has batches of 4, and -x10 has ten times the rows.

Examples:
  lbsda bench host
  lbsda bench host hermitian-kets-4/ fit
  lbsda bench host untuned --seed 7
  lbsda bench host paper --write-problems problems"
)]
pub struct BenchHost {
    /// Run only the benchmarks whose names contain all of these
    filter: Vec<String>,
    /// Also write each problem to this directory, as input for `lbsda solve`, `tomo` or other solvers
    #[arg(long, value_name = "DIRECTORY")]
    write_problems: Option<PathBuf>,
    #[command(flatten)]
    overwrite: OverwriteOptions,
    /// The number of threads that a large fit may use
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: u16,
    /// The seed of the problems, and of the sizes of the untuned ones
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl BenchHost {
    pub fn run(self) -> Result<CommandStatus> {
        let is_selected = |name: &str| self.filter.iter().all(|part| name.contains(part));
        let selected_tasks = |workload: &Workload| -> Vec<_> {
            workload.tasks().filter(|(name, _)| is_selected(name)).collect()
        };
        let mut workloads = workloads();
        workloads.retain(|workload| !selected_tasks(workload).is_empty());
        ensure!(!workloads.is_empty(), "no benchmark name contains all of {:?}", self.filter);
        let mut files = Vec::new();
        if let Some(directory) = &self.write_problems {
            super::create_directory(directory)?;
            for workload in &workloads {
                let path = directory.join(format!("{}.json", workload.name));
                files.push(self.overwrite.check_path(&path, &[])?);
            }
        }

        if !self.json {
            print(format_args!("{:<40}{:>7}{:>10}", "name", "rows", "time"))?;
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.into()).build()?;
        let (bar, mut results) = (output::create_progress_bar(workloads.len() as u64), Vec::new());
        for (index, workload) in bar.wrap_iter(workloads.iter().enumerate()) {
            let case = SpeedCase::new(workload, self.seed)?;
            if let Some(file) = files.get_mut(index) {
                file.write(&case.file()?)?;
            }
            for (name, task) in selected_tasks(workload) {
                bar.set_message(name.clone());
                let result = pool.install(|| case.measure(name.clone(), task)).context(name)?;
                if !self.json {
                    bar.suspend(|| print(format_row(&result)))?;
                }
                results.push(result);
            }
        }
        bar.finish_and_clear();
        if self.json {
            print_json(&results)?;
        }
        Ok(CommandStatus::Done)
    }
}

fn format_row(
    SpeedResult { name, rows, seconds, unit, count, status, gap, .. }: &SpeedResult,
) -> String {
    let detail = match (status.zip(*gap), *unit) {
        (Some((status, gap)), _) => format!("{count} iterations, {status}, gap {gap:.3}"),
        (None, "file") => format!("{:.0} MB/s", *count as f64 / seconds / 1e6),
        (None, _) => format!("over {count} {unit}s"),
    };
    format!("{name:<40}{rows:>7}{:>10} per {unit:<7}{detail}", duration(*seconds))
}
