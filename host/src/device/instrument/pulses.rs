//! A Pico's pulse counter.

use std::fmt;
use std::time::Duration;

use lbsda_protocol::{Coincidences, Counted, Counting, Patterns, Reply, Request};
use serde_json::{Map, Value, json};

use super::{Instrument, unexpected_reply_error};
use crate::error::{Message, Result, ensure, format_error, message};

/// The number of a Pico's pulse inputs.
pub const INPUT_COUNT: usize = 8;
/// The polling interval of a running count, and so the latency of Ctrl-C.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The configuration of the pulse counter.
#[derive(Clone, Copy, Debug, Default)]
pub struct PulseOptions {
    /// The board's nearest window is used. The default is the narrowest that loses no true pair.
    pub window_ns: Option<f64>,
    /// Count only while the gate pin is high.
    pub gate: bool,
    /// Output pulses on the test pin.
    pub test_pulses: bool,
}

/// Three samples wide. A narrower window loses each pair whose edges fall on either side of a
/// sample, and a wider one admits more accidentals.
const DEFAULT_WINDOW_NS: f64 = 48.0;

/// The pulses of one count. A pattern has a bit for each input.
#[derive(Clone, Debug, PartialEq)]
pub struct Pulses {
    /// The events in which exactly the inputs of each pattern fired.
    pub patterns: [u64; 1 << INPUT_COUNT],
    pub live_micros: u64,
    /// Uncorrelated pulses coincide at rate₁ × rate₂ × window.
    pub window_ns: u16,
    /// The groups of edges lost to overload. Their time is excluded from the live time.
    pub dropped: u64,
}

/// The events in which some inputs all fired, and how many of them are expected by accident.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CoincidenceCount {
    pub counts: u64,
    pub accidentals: f64,
}

impl Pulses {
    pub fn seconds(&self) -> f64 {
        self.live_micros as f64 / 1e6
    }

    pub fn singles(&self) -> [u64; INPUT_COUNT] {
        std::array::from_fn(|input| self.count_coincidences(1 << input).counts)
    }

    /// The events in which all of these inputs fired, whether or not others did too.
    pub fn count_coincidences(&self, inputs: u8) -> CoincidenceCount {
        let mut sums = self.patterns;
        let coincidences = Coincidences::from_patterns(&mut sums);
        let accidentals = coincidences.accidentals(inputs, self.window_ns, self.live_micros).into();
        CoincidenceCount { counts: coincidences.count(inputs), accidentals }
    }

    /// The patterns of two or more inputs that occurred, the pairs first, with their counts.
    pub fn coincidences(&self) -> Vec<(u8, u64)> {
        let all = (0..=u8::MAX).zip(self.patterns);
        let mut observed: Vec<_> =
            all.filter(|&(pattern, count)| pattern.count_ones() > 1 && count > 0).collect();
        observed.sort_by_key(|&(pattern, _)| (pattern.count_ones(), !pattern.reverse_bits()));
        observed
    }

    /// The difference from an earlier reading.
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            patterns: std::array::from_fn(|index| {
                self.patterns[index].saturating_sub(earlier.patterns[index])
            }),
            live_micros: self.live_micros.saturating_sub(earlier.live_micros),
            dropped: self.dropped.saturating_sub(earlier.dropped),
            window_ns: self.window_ns,
        }
    }

    /// Formats the singles and pair rates on one line.
    pub fn format_rates(&self) -> String {
        let singles = (0..).zip(self.singles()).map(|(input, count)| (1u8 << input, count));
        let pairs =
            self.coincidences().into_iter().filter(|(pattern, _)| pattern.count_ones() == 2);
        let rate = |(pattern, count)| {
            format!("  {}: {:.0}", format_pattern(pattern), self.compute_rate(count))
        };
        let observed = singles.filter(|&(_, count)| count > 0).chain(pairs);
        format!("per second{}", observed.map(rate).collect::<String>())
    }

    /// A warning if the counter was overloaded.
    pub fn overload_warning(&self) -> Option<Message> {
        (self.dropped > 0).then(|| {
            message!("the pulse rate overloaded the counter: {} groups of edges were dropped, and the live time excludes them", self.dropped)
        })
    }

    fn compute_rate(&self, count: u64) -> f64 {
        if count == 0 { 0.0 } else { count as f64 / self.seconds() }
    }

    pub fn to_json(&self) -> Value {
        let (mut coincidences, mut accidentals) = (Map::new(), Map::new());
        for (pattern, count) in self.coincidences() {
            coincidences.insert(format_pattern(pattern), count.into());
            accidentals.insert(
                format_pattern(pattern),
                self.count_coincidences(pattern).accidentals.into(),
            );
        }
        json!({
            "singles": self.singles(),
            "coincidences": coincidences,
            "accidentals": accidentals,
            "seconds": self.seconds(),
            "window_ns": self.window_ns,
            "dropped": self.dropped,
        })
    }
}

impl fmt::Display for Pulses {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self { window_ns, dropped, .. }, seconds) = (self, self.seconds());
        writeln!(f, "live time {seconds:.6} s, window {window_ns} ns, {dropped} dropped")?;
        write!(f, "{:<15} {:>12} {:>12} {:>12}", "inputs", "counts", "per second", "accidentals")?;
        for (input, count) in self.singles().into_iter().enumerate() {
            write!(f, "\n{input:<15} {count:>12} {:>12.1}", self.compute_rate(count))?;
        }
        for (pattern, count) in self.coincidences() {
            let (name, accidentals) =
                (format_pattern(pattern), self.count_coincidences(pattern).accidentals);
            write!(
                f,
                "\n{name:<15} {count:>12} {:>12.1} {accidentals:>12.1}",
                self.compute_rate(count)
            )?;
        }
        Ok(())
    }
}

/// Formats the inputs of a pattern, such as `0+4`.
fn format_pattern(pattern: u8) -> String {
    let inputs = (0..INPUT_COUNT).filter(|input| pattern >> input & 1 == 1);
    inputs.map(|input| input.to_string()).collect::<Vec<_>>().join("+")
}

impl Instrument {
    /// Whether the board is a Pico, which counts raw pulses.
    pub fn has_pulse_counter(&self) -> bool {
        !self.description.windows.is_empty()
    }

    /// The board's window nearest to the requested one. A tie goes to the wider.
    pub fn choose_window_ns(&self, options: &PulseOptions) -> Result<u16> {
        let requested = options.window_ns.unwrap_or(DEFAULT_WINDOW_NS);
        let distance = |window: u16| (f64::from(window) - requested).abs();
        let widest_first = self.description.windows.iter().rev().copied();
        widest_first.min_by(|&a, &b| distance(a).total_cmp(&distance(b))).ok_or_else(
            || format_error!(Device: "this board has no pulse inputs: counting needs a Pico"),
        )
    }

    /// Counts for `seconds` of the board's time, or until `should_continue` returns false for the
    /// pulses so far.
    pub fn count(
        &mut self,
        options: &PulseOptions,
        seconds: Option<f64>,
        mut should_continue: impl FnMut(&Pulses) -> bool,
    ) -> Result<Pulses> {
        let window_ns = self.choose_window_ns(options)?;
        self.reset()?;
        let initial_totals = self.read_pulse_totals(window_ns)?.0;
        self.start_counting(options, seconds)?;
        loop {
            std::thread::sleep(POLL_INTERVAL);
            let (totals, is_counting) = self.read_pulse_totals(window_ns)?;
            if !is_counting || !should_continue(&totals.since(&initial_totals)) {
                self.pause()?;
                return Ok(self.read_pulse_totals(window_ns)?.0.since(&initial_totals));
            }
        }
    }

    /// Starts the pulse counter. It pauses by itself after it has counted for `seconds`.
    pub fn start_counting(&mut self, options: &PulseOptions, seconds: Option<f64>) -> Result<()> {
        ensure!(
            seconds.is_none_or(|seconds| seconds > 0.0),
            "the counting time must be above 0 seconds"
        );
        self.send_command(Request::Count(Counting {
            window_ns: self.choose_window_ns(options)?,
            gated: options.gate,
            test_pulses: options.test_pulses,
            micros: seconds.map_or(u64::MAX, |seconds| (seconds * 1e6).round().max(1.0) as u64),
        }))
    }

    pub fn pause(&mut self) -> Result<()> {
        self.send_command(Request::Pause)
    }

    /// Returns all pulses since the board started, and whether it is counting.
    pub fn read_pulse_totals(&mut self, window_ns: u16) -> Result<(Pulses, bool)> {
        let Counted { counting, live_micros, dropped } = match self.call(&Request::Counted)? {
            Reply::Counted(counted) => counted,
            other => return Err(unexpected_reply_error(other)),
        };
        let mut pulses = Pulses { patterns: [0; _], live_micros, window_ns, dropped };
        let mut next = Some(0);
        while let Some(first) = next {
            let chunk = match self.call(&Request::Patterns(first))? {
                Reply::Patterns(chunk) => chunk,
                other => return Err(unexpected_reply_error(other)),
            };
            chunk
                .iter()
                .for_each(|&(pattern, total)| pulses.patterns[usize::from(pattern)] = total);
            let last = chunk.last().filter(|_| chunk.len() == Patterns::new().capacity());
            next = last.and_then(|&(pattern, _)| pattern.max(first).checked_add(1));
        }
        Ok((pulses, counting))
    }
}
