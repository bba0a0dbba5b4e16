//! Controls a board that tracks a state.

use std::time::{Duration, Instant};

use lbsda_protocol::{Detector, Tracked};

use super::counts::OutcomeTotals;
use super::options::parse_seconds;
use super::{CountsTable, ModelSource, MonitorOptions, Reading, Setting, TrackingModel};
use crate::device::instrument::{Instrument, Pulses};
use crate::error::{Result, bail};

/// The polling interval during the final fit.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A session with a tracking board. Dropping it leaves a real board running.
pub struct Monitor {
    instrument: Instrument,
    model: TrackingModel,
    options: MonitorOptions,
    started: Instant,
    /// The setting that is being counted, and the board's live time at which its count ends.
    setting: Option<(Setting, u64)>,
    /// A Pico's totals at the start, and at the last reading.
    pulses: Option<[Pulses; 2]>,
    rate_meter: RateMeter,
    live_micros: u64,
    is_timed_count_running: bool,
}

/// The event rate between the two latest readings.
#[derive(Default)]
struct RateMeter {
    seconds: f64,
    events: u64,
    rate: f64,
}

impl Monitor {
    /// Loads the model. With one setting the counting starts, and with several it waits for [`select`](Self::select).
    pub fn start(
        mut instrument: Instrument,
        model: TrackingModel,
        mut options: MonitorOptions,
    ) -> Result<Self> {
        model.load_onto(&mut instrument, &options)?;
        let mut pulses = None;
        if instrument.has_pulse_counter() {
            let totals =
                instrument.read_pulse_totals(instrument.choose_window_ns(&options.pulses)?)?.0;
            pulses = Some([totals.clone(), totals]);
        }
        let has_one_setting = model.settings.len() == 1;
        if instrument.limits().emulated {
            if has_one_setting && options.seconds.is_none() {
                options.events.get_or_insert(model.simulated_events);
            }
            instrument.add_counts(&model.simulated_rates)?;
        }
        if !has_one_setting {
            instrument.select_outcomes(0..0)?;
        }
        if instrument.limits().emulated {
            let events = options.events.unwrap_or(u64::MAX);
            instrument.start_detector(Detector::Simulated { seed: options.seed, events })?;
        } else if !instrument.has_pulse_counter() {
            instrument.start_detector(Detector::Pins)?;
        } else if has_one_setting {
            instrument.start_counting(&options.pulses, options.seconds)?;
        }
        let setting =
            model.settings.first().filter(|_| has_one_setting).map(|only| (only.clone(), u64::MAX));
        Ok(Self {
            instrument,
            model,
            options,
            started: Instant::now(),
            setting,
            pulses,
            rate_meter: RateMeter::default(),
            live_micros: 0,
            is_timed_count_running: false,
        })
    }

    /// Counts in this setting for `seconds` of the board's time, or until the next call. Move the
    /// analysers first. A Pico stops on time by itself; other boards stop at the next
    /// [`read`](Self::read) after it.
    pub fn select(&mut self, name: &str, seconds: Option<f64>) -> Result<()> {
        let setting = self.model.find_setting(name)?.clone();
        self.pause()?;
        self.instrument.select_outcomes(setting.outcomes.clone())?;
        let mut end_micros = u64::MAX;
        if self.pulses.is_some() {
            self.instrument.start_counting(&self.options.pulses, seconds)?;
        } else if let Some(seconds) = seconds {
            end_micros = self.live_micros.saturating_add((seconds * 1e6) as u64);
        }
        (self.setting, self.is_timed_count_running) =
            (Some((setting, end_micros)), seconds.is_some());
        Ok(())
    }

    /// Executes a command line: `NAME`, `NAME SECONDS` or `pause`. Any other line pauses and
    /// returns a warning, because after a typing error the analysers may no longer match the last
    /// setting.
    pub fn execute_command(&mut self, line: &str) -> Result<Option<String>> {
        let line = line.trim();
        let timed = line.rsplit_once(' ').filter(|_| self.model.find_setting(line).is_err());
        let timed = timed.and_then(|(name, time)| Some((name, Some(parse_seconds(time)?))));
        let (name, seconds) = timed.unwrap_or((line, None));
        let Err(error) = self.model.find_setting(name) else {
            return self.select(name, seconds).map(|()| None);
        };
        self.pause()?;
        Ok((!["", "pause"].contains(&name)).then(|| format!("paused: {error}")))
    }

    /// Whether a count with a time limit was still running at the last reading.
    pub fn is_timed_count_running(&self) -> bool {
        self.is_timed_count_running
    }

    pub fn model(&self) -> &TrackingModel {
        &self.model
    }

    /// Stops the counting, so that the analysers can move.
    pub fn pause(&mut self) -> Result<()> {
        self.is_timed_count_running = false;
        if self.setting.take().is_some() {
            if self.pulses.is_some() {
                self.instrument.pause()?;
            }
            self.instrument.select_outcomes(0..0)?;
            // The next setting's time is measured from here.
            let totals = self.instrument.read_totals(self.model.outcome_count())?;
            let seconds =
                self.model.settings.iter().map(|setting| totals[setting.outcomes.start][1]);
            self.live_micros = (seconds.sum::<f64>() * 1e6) as u64;
        }
        Ok(())
    }

    /// The board's latest estimate.
    pub fn read(&mut self) -> Result<Reading> {
        let (tracked, point) = self.instrument.read_update()?;
        self.build_reading(tracked, point)
    }

    /// Stops the counting, and waits for the fit of all counts at their full weight.
    pub fn finish(&mut self) -> Result<Reading> {
        let mut latest = self.instrument.read_update()?;
        if !latest.0.is_final {
            self.instrument.start_final_fit()?;
        }
        self.setting = None;
        while !latest.0.is_final {
            std::thread::sleep(POLL_INTERVAL);
            latest = self.instrument.read_update()?;
        }
        self.build_reading(latest.0, latest.1)
    }

    /// The totals of each outcome, without the half-life's decay.
    pub fn read_counts(&mut self) -> Result<CountsTable> {
        let ModelSource::Settings(experiment) = &self.model.source else {
            bail!("only the counts of tomography settings can be saved")
        };
        let totals = self.instrument.read_totals(self.model.outcome_count())?;
        let time_scale = self.model.compute_time_scale(&self.instrument);
        let row = |([counts, seconds, accidentals], duty_cycle): ([f64; 3], &f64)| OutcomeTotals {
            counts,
            seconds: seconds * duty_cycle * time_scale,
            accidentals,
        };
        let rows = totals.into_iter().zip(&self.model.duty_cycles).map(row).collect();
        Ok(CountsTable::from_totals(*experiment.clone(), rows, self.instrument.limits().emulated))
    }

    fn build_reading(&mut self, tracked: Tracked, point: Option<Vec<f32>>) -> Result<Reading> {
        let mut seconds = self.started.elapsed().as_secs_f64();
        let mut has_ended =
            self.setting.as_ref().is_some_and(|(_, end_micros)| tracked.micros >= *end_micros);
        let mut singles = None;
        if let Some([first, last]) = &mut self.pulses {
            let (now, is_counting) = self.instrument.read_pulse_totals(first.window_ns)?;
            let recent =
                if now.live_micros > last.live_micros { now.since(last) } else { now.since(first) };
            singles = Some(recent.singles().map(|count| count as f64 / recent.seconds().max(1e-6)));
            (seconds, has_ended) = (now.since(first).seconds(), !is_counting);
            *last = now;
        }
        let has_several_settings = self.model.settings.len() > 1;
        let is_limit_reached = tracked.is_final
            || (has_ended && !has_several_settings)
            || self.options.seconds.is_some_and(|limit| seconds >= limit - 1e-6)
            || self.options.events.is_some_and(|limit| tracked.events + tracked.dropped >= limit);
        if has_ended {
            self.pause()?;
        }
        // Under QEMU the rate is per second of the host's clock, and on hardware per second of live
        // time.
        let clock =
            if self.instrument.limits().emulated { seconds } else { tracked.micros as f64 / 1e6 };
        let previous = &self.rate_meter;
        if clock > previous.seconds && (tracked.events > previous.events || !tracked.is_final) {
            let new_events = tracked.events.saturating_sub(previous.events);
            let rate = new_events as f64 / (clock - previous.seconds);
            self.rate_meter = RateMeter { seconds: clock, events: tracked.events, rate };
        }
        Ok(Reading {
            seconds,
            events: tracked.events,
            rate: self.rate_meter.rate,
            dropped: tracked.dropped,
            singles,
            is_counting: self.setting.is_some(),
            setting: self
                .setting
                .as_ref()
                .filter(|_| has_several_settings)
                .map(|(setting, _)| setting.name.clone()),
            alarm: self.options.alarm_below.map(|_| tracked.alarm),
            is_limit_reached,
            is_final: tracked.is_final,
            estimate: self.model.convert_update(&tracked, point, self.options.target.as_ref()),
        })
    }
}
