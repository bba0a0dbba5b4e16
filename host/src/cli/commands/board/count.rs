//! `lbsda count`.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use super::interrupt::{self, is_stop_requested};
use super::session::{self, PicoOptions};
use super::setup::read_settings;
use crate::cli::commands::options::OverwriteOptions;
use crate::cli::commands::quantum::apparatus::ApparatusOptions;
use crate::cli::commands::values::positive;
use crate::cli::output::{self, CommandStatus, CountsFile};
use crate::device::instrument::{Device, Instrument, PulseOptions, Pulses, connect};
use crate::device::live::{CountsTable, Setting};
use crate::error::{Context, Result, bail, ensure};

/// Count singles and coincidences on a Raspberry Pi Pico
///
/// With a table of settings it can save the counts for `tomo`. If the table has several settings, it
/// waits for Enter before each. Ctrl-C ends a count early, and keeps what was counted.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lbsda count --seconds 10
  lbsda count settings.csv --seconds 10 --window 48 --output counts.csv")]
pub struct Count {
    /// A table of settings, with a column `inputs`
    #[arg(value_name = "FILE")]
    settings: Option<PathBuf>,
    /// The board's serial port [default: that of the only Pico]
    #[arg(long, value_name = "PORT")]
    device: Option<Device>,
    /// Count for this time, by the board's clock [default: show the rates until Ctrl-C]
    #[arg(long, value_parser = positive)]
    seconds: Option<f64>,
    /// Save the outcomes' counts, as a table that `tomo` reads
    #[arg(long, value_name = "FILE", requires = "settings")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overwrite: OverwriteOptions,
    /// Print each count as a line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pico: PicoOptions,
    #[command(flatten)]
    apparatus: ApparatusOptions,
}

impl Count {
    pub fn run(self) -> Result<CommandStatus> {
        let mut file =
            self.overwrite.check(self.output.as_deref(), &self.input_paths())?.map(CountsFile::new);
        let read_experiment =
            |path: &PathBuf| read_settings(std::slice::from_ref(path), &self.apparatus);
        let experiment = self.settings.as_ref().map(read_experiment).transpose()?;
        let table = experiment.map(CountsTable::new).transpose()?;
        let device = self.device.clone().map_or_else(connect::find_single_pico, Ok)?;
        let options = self.pico.with_window(self.apparatus.apparatus().window);
        let run_on_device = || {
            let mut instrument = session::connect(&device, &options)?;
            interrupt::install_handler()?;
            match table {
                Some(table) => self.count_settings(&mut instrument, &options, table, &mut file),
                None => self.count_pulses(&mut instrument, &options, None, |_, _| Ok(())),
            }
        };
        let result = run_on_device().with_context(|| format!("device {device}"));
        output::combine_results(result, file.map_or(Ok(()), |mut file| file.finish()))?;
        Ok(CommandStatus::Done)
    }

    fn input_paths(&self) -> Vec<&Path> {
        self.settings.iter().chain(&self.apparatus.crosstalk).map(PathBuf::as_path).collect()
    }

    fn count_settings(
        &self,
        instrument: &mut Instrument,
        options: &PulseOptions,
        mut table: CountsTable,
        file: &mut Option<CountsFile>,
    ) -> Result<()> {
        let settings = table.settings();
        let stdin_lines = (settings.len() > 1).then(session::spawn_stdin_reader);
        ensure!(
            stdin_lines.is_none() || self.seconds.is_some(),
            "a table with several settings needs --seconds"
        );
        for (number, setting) in (1..).zip(&settings) {
            if let Some(stdin_lines) = &stdin_lines {
                wait_for_enter(stdin_lines, number, setting)?;
            }
            if is_stop_requested() {
                break;
            }
            let completed = table.clone();
            let save = |pulses: &Pulses, is_final: bool| {
                let Some(file) = file.as_mut().filter(|file| is_final || file.is_save_due()) else {
                    return Ok(());
                };
                table.clone_from(&completed);
                table.add(setting, pulses);
                file.save(&table).map(|warning| warning.into_iter().for_each(output::warn))
            };
            self.count_pulses(instrument, options, stdin_lines.as_ref().map(|_| setting), save)?;
        }
        Ok(())
    }

    /// Counts and prints. `save(pulses, is_final)` gets every reading. If the board fails, the last
    /// reading is the final one.
    fn count_pulses(
        &self,
        instrument: &mut Instrument,
        options: &PulseOptions,
        setting: Option<&Setting>,
        mut save: impl FnMut(&Pulses, bool) -> Result<()>,
    ) -> Result<()> {
        let (mut latest, mut last_printed) = (None, None);
        let result = instrument.count(options, self.seconds, |pulses| {
            latest = Some(pulses.clone());
            // The final call reports the same error.
            if save(pulses, false).is_err() {
                return false;
            }
            let recent = last_printed
                .as_ref()
                .map_or_else(|| pulses.clone(), |last_printed| pulses.since(last_printed));
            if self.seconds.is_none() && !self.json && recent.seconds() >= 1.0 {
                last_printed = Some(pulses.clone());
                // The totals are printed next, and so report the same failure.
                return output::print(recent.format_rates()).is_ok() && !is_stop_requested();
            }
            !is_stop_requested()
        });
        if let Some(pulses) = result.as_ref().ok().or(latest.as_ref()) {
            output::combine_results(self.print_pulses(pulses, setting), save(pulses, true))?;
        }
        result.map(drop)
    }

    fn print_pulses(&self, pulses: &Pulses, setting: Option<&Setting>) -> Result<()> {
        pulses.overload_warning().into_iter().for_each(output::warn);
        if !self.json {
            return output::print(pulses);
        }
        let mut object = pulses.to_json();
        if let Some(setting) = setting {
            object["setting"] = setting.name.as_str().into();
        }
        output::print_json(&object)
    }
}

fn wait_for_enter(stdin_lines: &Receiver<String>, number: usize, setting: &Setting) -> Result<()> {
    output::print_diagnostic(
        "next",
        format_args!("set the analysers to setting {number}, {:?}, and press Enter", setting.name),
    );
    while !is_stop_requested() {
        match stdin_lines.recv_timeout(Duration::from_millis(50)) {
            Ok(_) => break,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                bail!("standard input ended before setting {number}")
            }
        }
    }
    Ok(())
}
