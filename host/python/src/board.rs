//! A connection to a board, which counts pulses or tracks a state.

use std::sync::{Mutex, PoisonError};

use host::device::instrument::{Device, Instrument, PulseOptions, connect};
use host::device::live::{
    self, HalfLife, ModelSource, Monitor, MonitorOptions, Reading, TrackingModel,
};
use host::error::{Context, Spelling, format_error};
use host::table::limits;
use pyo3::prelude::*;

use crate::classical::read_response;
use crate::counts::CountsInput;
use crate::error::{Result, render_warnings};
use crate::keywords::Keywords;
use crate::output::{CountsFile, convert_columns};

#[pyclass(module = "lbsda._native")]
pub struct CountsTable {
    table: live::CountsTable,
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
impl CountsTable {
    #[new]
    fn new(keywords: Keywords) -> Result<Self> {
        let experiment = CountsInput::new(&keywords, "settings")?.read_single_experiment()?;
        Ok(Self {
            warnings: render_warnings(&experiment.warnings),
            table: live::CountsTable::new(experiment)?,
        })
    }

    fn settings(&self) -> Vec<String> {
        self.table.settings().into_iter().map(|setting| setting.name).collect()
    }

    fn get_columns(&self, py: Python) -> PyResult<Vec<(String, Py<PyAny>)>> {
        convert_columns(py, self.table.to_columns())
    }
}

enum Connection {
    Closed,
    Idle(Box<Instrument>),
    Tracking(Box<Monitor>),
}

#[pyclass(module = "lbsda._native")]
pub struct Board {
    /// `None` until it is chosen.
    device: Option<Device>,
    /// The mutex only makes the class `Sync`, as PyO3 requires.
    connection: Mutex<Connection>,
}

/// A reading's JSON, its text, and whether the run has reached its limit.
type ReadingParts = (String, String, bool);

fn convert_reading(reading: Reading) -> ReadingParts {
    (reading.to_json().to_string(), reading.to_string(), reading.is_limit_reached)
}

fn get_pulse_options(keywords: &Keywords) -> Result<PulseOptions> {
    let (gate, test_pulses) = (keywords.get_flag("gate")?, keywords.get_flag("test_pulses")?);
    Ok(PulseOptions { window_ns: keywords.get_positive("window")?, gate, test_pulses })
}

impl Board {
    fn connection(&mut self) -> &mut Connection {
        self.connection.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `work` without the GIL, and adds the device's name to its error.
    fn with_device<T: Send>(
        &mut self,
        py: Python,
        work: impl FnOnce(&Device, &mut Connection) -> host::error::Result<T> + Send,
    ) -> Result<T> {
        let device = self.device.clone().map_or_else(connect::find_single_pico, Ok)?;
        let (device, connection) = (self.device.insert(device).clone(), self.connection());
        Ok(py.detach(|| work(&device, connection)).with_context(|| format!("device {device}"))?)
    }

    fn with_monitor<T: Send>(
        &mut self,
        py: Python,
        work: impl FnOnce(&mut Monitor) -> host::error::Result<T> + Send,
    ) -> Result<T> {
        let (device, connection) = (self.device.clone(), self.connection());
        let (Connection::Tracking(monitor), Some(device)) = (connection, device) else {
            return Err(format_error!("nothing is loaded on the board: call load first").into());
        };
        Ok(py.detach(|| work(monitor)).with_context(|| format!("device {device}"))?)
    }
}

impl Connection {
    /// Takes the open connection, or opens one. A port allows one at a time, so a monitor's is
    /// closed first.
    fn take_instrument(&mut self, device: &Device) -> host::error::Result<Instrument> {
        if let Self::Idle(instrument) = std::mem::replace(self, Self::Closed) {
            return Ok(*instrument);
        }
        Instrument::connect(device)
    }
}

#[pymethods]
impl Board {
    #[new]
    fn new(keywords: Keywords) -> Result<Self> {
        Ok(Self {
            device: keywords.get_parsed("device")?,
            connection: Mutex::new(Connection::Closed),
        })
    }

    fn device(&self) -> Option<String> {
        self.device.as_ref().map(Device::to_string)
    }

    fn open(&mut self, py: Python) -> Result<()> {
        self.with_device(py, |device, connection| {
            connection
                .take_instrument(device)
                .map(|instrument| *connection = Connection::Idle(instrument.into()))
        })
    }

    fn close(&mut self) {
        *self.connection() = Connection::Closed;
    }

    /// Counts until the time is up, or until Ctrl-C or `callback(rates, seconds)` raises an
    /// exception. Returns JSON, text, warnings and that exception. The pulses are also added to the
    /// setting `index` of `table`, which is saved to `file` periodically.
    fn count(
        &mut self,
        keywords: Keywords,
        callback: Py<PyAny>,
        mut table: Option<(PyRefMut<CountsTable>, usize)>,
        mut file: Option<PyRefMut<CountsFile>>,
    ) -> Result<(String, String, Vec<String>, Option<PyErr>)> {
        let (options, seconds) = (get_pulse_options(&keywords)?, keywords.get_positive("seconds")?);
        let (mut exception, mut latest, mut warnings) = (None, None, Vec::new());
        let setting = table.as_ref().map(|(table, index)| {
            table.table.settings().get(*index).cloned().context("the setting index is out of range")
        });
        let mut table = table.as_mut().map(|(table, _)| &mut table.table).zip(setting.transpose()?);
        let mut file = file.as_mut().map(|file| &mut file.0);
        let result = self.with_device(keywords.py(), |device, connection| {
            let mut instrument = connection.take_instrument(device)?;
            warnings = instrument.collect_warnings(&options);
            let pulses = instrument.count(&options, seconds, |pulses| {
                if let (Some((table, setting)), Some(file)) = (&table, &mut file)
                    && file.is_save_due()
                {
                    let mut snapshot = (*table).clone();
                    snapshot.add(setting, pulses);
                    // The final save reports the same error.
                    warnings.extend(file.save(&snapshot).ok().flatten());
                }
                let arguments = (pulses.format_rates(), latest.insert(pulses.clone()).seconds());
                exception = Python::attach(|py| {
                    py.check_signals().and_then(|()| callback.call1(py, arguments))
                })
                .err();
                exception.is_none()
            })?;
            *connection = Connection::Idle(instrument.into());
            Ok(pulses)
        });
        // The pulses counted before a device error are kept too.
        let (pulses, exception) = match (result, latest) {
            (Ok(pulses), _) => (pulses, exception),
            (Err(error), Some(latest)) => (latest, Some(error.0)),
            (Err(error), None) => return Err(error),
        };
        warnings.extend(pulses.overload_warning());
        if let Some((table, setting)) = &mut table {
            table.add(setting, &pulses);
            warnings.extend(file.map(|file| file.save(table)).transpose()?.flatten());
        }
        Ok((
            pulses.to_json().to_string(),
            pulses.to_string(),
            render_warnings(&warnings),
            exception,
        ))
    }

    /// Starts tracking. Returns the names of the settings, and warnings.
    fn load(&mut self, keywords: Keywords) -> Result<(Vec<String>, Vec<String>)> {
        keywords.check_exclusive(&["response", "paths", "settings"])?;
        keywords.check_exclusive(&["response", "target"])?;
        let (settings, mut warnings) = (CountsInput::new(&keywords, "settings")?, Vec::new());
        let (apparatus, has_settings) = (settings.apparatus.clone(), settings.is_present());
        let model = TrackingModel::new(match keywords.get_input("response")? {
            Some(matrix) => {
                ModelSource::Response(read_response(matrix, &apparatus.columns, None)?.into())
            }
            None if has_settings => {
                let experiment = settings.read_single_experiment()?;
                warnings.clone_from(&experiment.warnings);
                ModelSource::Settings(experiment.into())
            }
            None => ModelSource::james()?,
        })?;
        let parse_name = |name: &str| model.parse_target(name, &apparatus);
        let target = keywords
            .get_input("target")?
            .map(|input| input.read_target(parse_name))
            .transpose()
            .context("target")?;
        let half_life =
            match keywords.get_object("half_life")?.map(|object| object.extract::<String>()) {
                Some(Ok(text)) => live::parse_half_life(&text)
                    .map_err(|cause| format_error!("half_life: {cause}"))?,
                _ => keywords.get("half_life")?.map(HalfLife::Events).unwrap_or_default(),
            };
        let options = MonitorOptions {
            half_life,
            target: target.map(|(_, state)| state),
            alarm_below: keywords.get("alarm_below")?,
            seconds: keywords.get_positive("seconds")?,
            events: keywords.get("events")?,
            seed: keywords.get_or_default("seed")?,
            pulses: get_pulse_options(&keywords)?,
        };
        limits::check_range("alarm_below", options.alarm_below, 0.0..=1.0)?;
        if self.device.is_none() {
            let has_output = keywords.get_object("output")?.is_some();
            let (device, warning) = model.find_default_device(has_settings, has_output)?;
            self.device = Some(device);
            warnings.extend(warning);
        }
        let names = model.settings().iter().map(|setting| setting.name.clone()).collect();
        self.with_device(keywords.py(), |device, connection| {
            let instrument = connection.take_instrument(device)?;
            warnings.extend(instrument.collect_warnings(&options.pulses));
            *connection = Connection::Tracking(Monitor::start(instrument, model, options)?.into());
            Ok((names, render_warnings(&warnings)))
        })
    }

    fn select(&mut self, keywords: Keywords) -> Result<()> {
        let (name, seconds) =
            (keywords.get_or_default::<String>("setting")?, keywords.get_positive("seconds")?);
        self.with_monitor(keywords.py(), |monitor| monitor.select(&name, seconds))
    }

    fn pause(&mut self, py: Python) -> Result<()> {
        self.with_monitor(py, Monitor::pause)
    }

    fn read(&mut self, py: Python) -> Result<ReadingParts> {
        self.with_monitor(py, Monitor::read).map(convert_reading)
    }

    fn finish(&mut self, py: Python) -> Result<ReadingParts> {
        self.with_monitor(py, Monitor::finish).map(convert_reading)
    }

    /// Saves the counts so far. Returns a warning if the write fails.
    fn save(&mut self, py: Python, file: &mut CountsFile) -> Result<Option<String>> {
        let warning = file.0.save(&self.with_monitor(py, Monitor::read_counts)?)?;
        Ok(warning.map(|warning| warning.render(Spelling::Python)))
    }

    fn get_columns(&mut self, py: Python) -> Result<Vec<(String, Py<PyAny>)>> {
        Ok(convert_columns(py, self.with_monitor(py, Monitor::read_counts)?.to_columns())?)
    }
}
