//! What `count` and `monitor` share: the options for a Pico, the connection, and standard input.

use std::sync::mpsc::{self, Receiver};

use crate::cli::output;
use crate::device::instrument::{Device, Instrument, PulseOptions};
use crate::error::Result;

#[derive(clap::Args)]
#[command(next_help_heading = "Pico")]
pub struct PicoOptions {
    /// Count only while the gate pin, GP10, is high
    #[arg(long)]
    gate: bool,
    /// Output 10,000 pulses per second on GP12, for a test with a jumper wire
    #[arg(long)]
    test_pulses: bool,
}

impl PicoOptions {
    pub fn with_window(&self, window_ns: Option<f64>) -> PulseOptions {
        PulseOptions { window_ns, gate: self.gate, test_pulses: self.test_pulses }
    }
}

/// Connects, and warns of a reset or of a window that the board does not support.
pub fn connect(device: &Device, options: &PulseOptions) -> Result<Instrument> {
    let instrument = Instrument::connect(device)?;
    instrument.collect_warnings(options).iter().for_each(output::warn);
    Ok(instrument)
}

/// Reads lines of standard input on a thread, so that the caller can poll for them.
pub fn spawn_stdin_reader() -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    receiver
}
