//! `lbsda monitor`.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use lbsda_protocol::HalfLife;

use super::interrupt::{self, is_stop_requested};
use super::session::{self, PicoOptions};
use super::setup::SetupOptions;
use crate::cli::commands::options::OverwriteOptions;
use crate::cli::commands::values::{fraction, positive};
use crate::cli::files;
use crate::cli::output::{self, CommandStatus, CountsFile};
use crate::device::instrument::Device;
use crate::device::live::{self, ModelSource, MonitorOptions, Reading, TrackingModel};
use crate::error::{Context, Result, format_error};

/// The polling interval for Ctrl-C and standard input.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Show a board's count rates, its live estimate, and the fidelity with its interval
///
/// A real board counts what arrives on its pins. Under QEMU a timer replays the file's counts, or a
/// uniform mixture of a response's components. Without a file, the example's two-photon counts are used.
/// The run ends with a fit of all counts, also after Ctrl-C.
///
/// If the table has several settings, standard input names the one to count: NAME, NAME SECONDS, or
/// pause, one a line.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lbsda monitor --target phi+ --seconds 5
  lbsda monitor settings.csv --target phi+ --half-life 2s --alarm-below 0.9")]
pub struct Monitor {
    /// The board: a serial port, qemu or qemu:BOARD [default: the only Pico, if the table names inputs; else qemu]
    #[arg(long, value_name = "DEVICE")]
    device: Option<Device>,
    /// Stop after this time
    #[arg(long, value_parser = positive)]
    seconds: Option<f64>,
    /// Stop after this many events [default: never, or under QEMU as many as the file has]
    #[arg(long, value_name = "N")]
    events: Option<u64>,
    /// The time between updates
    #[arg(long, value_name = "SECONDS", value_parser = positive, default_value_t = 0.5)]
    interval: f64,
    /// Follow a drifting source: halve the weight of old counts after this many events, or seconds as in 2s. The final fit uses all counts
    #[arg(long, value_name = "EVENTS|SECONDSs", value_parser = live::parse_half_life)]
    half_life: Option<HalfLife>,
    /// Show the fidelity to this state, named as for `tomo`
    #[arg(long, value_name = "STATE", conflicts_with = "response")]
    target: Option<String>,
    /// Raise the alarm, and a Pico's pin GP11, while the fidelity's interval lies below this
    #[arg(long, value_name = "FIDELITY", value_parser = fraction, requires = "target")]
    alarm_below: Option<f64>,
    /// Save all counts every two seconds and at the end, as a table that `tomo` reads
    #[arg(long, value_name = "FILE", conflicts_with = "response")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overwrite: OverwriteOptions,
    /// Start the board and leave it tracking by itself
    #[arg(long, requires = "alarm_below", conflicts_with_all = ["seconds", "events", "output"])]
    detach: bool,
    /// The seed of the simulated detector
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Print each update as a line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pico: PicoOptions,
    #[command(flatten)]
    setup: SetupOptions,
}

impl Monitor {
    pub fn run(self) -> Result<CommandStatus> {
        let file = self.overwrite.check(self.output.as_deref(), &self.setup.input_paths())?;
        let mut file = file.map(CountsFile::new);
        let source = self.setup.read_source()?.map_or_else(ModelSource::james, Ok)?;
        let model = TrackingModel::new(source)?;
        let (device, options) = (self.choose_device(&model)?, self.build_options(&model)?);
        let run_on_device = || {
            let instrument = session::connect(&device, &options.pulses)?;
            let mut monitor = live::Monitor::start(instrument, model, options)?;
            if self.detach {
                return Ok(CommandStatus::Done);
            }
            interrupt::install_handler()?;
            let watch_result = self.print_updates(&mut monitor, &mut file);
            // The counts are fetched and saved even if printing failed, as on a closed pipe.
            let final_reading = match monitor.finish() {
                Ok(final_reading) => final_reading,
                Err(error) => return watch_result.and(Err(error)),
            };
            let save_result = file.as_mut().map_or(Ok(()), |file| save_counts(&mut monitor, file));
            output::combine_results(
                watch_result.and_then(|()| self.print_final_reading(&final_reading)),
                save_result,
            )
        };
        let result = run_on_device().with_context(|| format!("device {device}"));
        output::combine_results(result, file.map_or(Ok(()), |mut file| file.finish()))
    }

    fn choose_device(&self, model: &TrackingModel) -> Result<Device> {
        if let Some(device) = &self.device {
            return Ok(device.clone());
        }
        let has_table = !self.setup.input_paths().is_empty();
        let (device, warning) = model.find_default_device(has_table, self.output.is_some())?;
        warning.into_iter().for_each(output::warn);
        Ok(device)
    }

    fn build_options(&self, model: &TrackingModel) -> Result<MonitorOptions> {
        let apparatus = self.setup.apparatus.apparatus();
        let read_target =
            |name| files::read_target(name, |name| model.parse_target(name, &apparatus));
        Ok(MonitorOptions {
            half_life: self.half_life.unwrap_or_default(),
            target: self.target.as_deref().map(read_target).transpose().context("--target")?,
            alarm_below: self.alarm_below,
            seconds: self.seconds,
            events: self.events,
            seed: self.seed,
            pulses: self.pico.with_window(apparatus.window),
        })
    }

    /// Prints updates until the run is over.
    fn print_updates(
        &self,
        monitor: &mut live::Monitor,
        file: &mut Option<CountsFile>,
    ) -> Result<()> {
        let stdin_lines = (monitor.model().settings().len() > 1).then(|| {
            output::print_diagnostic(
                "next",
                "type a setting's name, with or without seconds, or pause",
            );
            session::spawn_stdin_reader()
        });
        let (started, mut update_count) = (Instant::now(), 0.0);
        loop {
            update_count += 1.0;
            let due_seconds = update_count * self.interval;
            // Boards other than a Pico are stopped by the host's clock, so a reading is due then.
            let due_seconds = self
                .seconds
                .filter(|&end| started.elapsed().as_secs_f64() < end)
                .map_or(due_seconds, |end| end.min(due_seconds));
            loop {
                if let Some(file) = file.as_mut().filter(|file| file.is_save_due()) {
                    save_counts(monitor, file)?;
                }
                if started.elapsed().as_secs_f64() >= due_seconds {
                    break;
                }
                if is_stop_requested()
                    || !stdin_lines
                        .as_ref()
                        .map_or(Ok(true), |stdin_lines| poll_command(stdin_lines, monitor))?
                {
                    return Ok(());
                }
                std::thread::sleep(POLL_INTERVAL);
            }
            let reading = monitor.read()?;
            update_count = (started.elapsed().as_secs_f64() / self.interval).floor();
            if !reading.is_final {
                self.print_reading(&reading)?;
            }
            if reading.is_limit_reached {
                return Ok(());
            }
        }
    }

    fn print_final_reading(&self, final_reading: &Reading) -> Result<CommandStatus> {
        final_reading
            .estimate
            .as_ref()
            .map_err(|reason| format_error!("there is no final fit: {reason}"))?;
        self.print_reading(final_reading)?;
        Ok(if final_reading.is_certified() {
            CommandStatus::Done
        } else {
            CommandStatus::GapNotReached
        })
    }

    fn print_reading(&self, reading: &Reading) -> Result<()> {
        if self.json { output::print_json(&reading.to_json()) } else { output::print(reading) }
    }
}

fn save_counts(monitor: &mut live::Monitor, file: &mut CountsFile) -> Result<()> {
    file.save(&monitor.read_counts()?)?.into_iter().for_each(output::warn);
    Ok(())
}

/// Executes the next line of standard input, unless a timed count is running. Returns false at the
/// end of the input.
fn poll_command(stdin_lines: &Receiver<String>, monitor: &mut live::Monitor) -> Result<bool> {
    if monitor.is_timed_count_running() {
        return Ok(true);
    }
    match stdin_lines.try_recv() {
        Ok(line) => monitor.execute_command(&line)?.into_iter().for_each(output::warn),
        Err(TryRecvError::Empty) => {}
        Err(TryRecvError::Disconnected) => return Ok(false),
    }
    Ok(true)
}
