//! The host's client for the instrument program.

pub mod connect;
mod device;
pub mod link;
mod pulses;
mod tracking;

use std::time::{Duration, Instant};

use lbsda_emulate::qemu::Qemu;
use lbsda_protocol::{
    Counts, Description, Detector, Events, Fault, Fitted, Layout, Limits, Numbers, Progress,
    Refusal, Reply, Request, Set, Source,
};

pub use self::device::Device;
use self::link::{Link, RetryPolicy, Transport};
pub use self::pulses::{CoincidenceCount, INPUT_COUNT, PulseOptions, Pulses};
use crate::error::{Error, Message, Result, bail, ensure, format_error, message};

/// The timeout for a Pico's port to reappear after a reset.
const RECONNECT_TIMEOUT: Duration = Duration::from_secs(4);

/// A session with a board.
pub struct Instrument {
    link: Link,
    limits: Limits,
    description: Description,
    point_len: usize,
    port: Option<String>,
    qemu: Option<Qemu>,
}

impl Instrument {
    pub fn connect(device: &Device) -> Result<Self> {
        match device {
            Device::Port(name) => {
                let instrument =
                    Self::from_transport(connect::open_port(name)?, RetryPolicy::default())?;
                Ok(Self { port: Some(name.clone()), ..instrument })
            }
            Device::Qemu(board) => {
                let (stream, qemu) = connect::start_emulator(*board)?;
                Ok(Self {
                    qemu: Some(qemu),
                    ..Self::from_transport(stream, RetryPolicy::default())?
                })
            }
        }
    }

    /// Opens a session over any stream of bytes.
    pub fn from_transport(
        transport: impl Transport + 'static,
        retry_policy: RetryPolicy,
    ) -> Result<Self> {
        let mut link = Link::new(Box::new(transport), retry_policy);
        let limits = match link.call(&Request::Hello)? {
            Reply::Limits(limits) => limits,
            other => return Err(unexpected_reply_error(other)),
        };
        let description = match link.call(&Request::Describe)? {
            Reply::Description(description) => description,
            Reply::Refused(Refusal::NotUnderstood) => bail!(
                Device: "the board runs the instrument program of release 0.1, which is no longer \
                 supported: flash it again with the instrument program of this release"
            ),
            other => return Err(unexpected_reply_error(other)),
        };
        Ok(Self { link, limits, description, point_len: 0, port: None, qemu: None })
    }

    /// The cause of the reset, if a fault has reset the board since a host last connected.
    pub fn reset_cause(&self) -> Option<&'static str> {
        self.description.fault.map(|fault| match fault {
            Fault::Hang => "the watchdog restarted the board, because its main loop timed out",
            Fault::Crash => "the board restarted, because its program crashed",
        })
    }

    /// Warnings to show before counting: the board has restarted, or lacks the requested window.
    pub fn collect_warnings(&self, options: &PulseOptions) -> Vec<Message> {
        let mut warnings = Vec::from_iter(self.reset_cause().map(Message::from));
        if let (Some(requested), Ok(window)) = (options.window_ns, self.choose_window_ns(options))
            && requested != f64::from(window)
        {
            warnings
                .push(message!("the window is {window} ns, the board's nearest to {requested} ns"));
        }
        warnings
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Fails if the problem exceeds the board's limits.
    pub fn check_capacity(&self, layout: &Layout) -> Result<()> {
        ensure!(self.limits.admit(layout), Device: "{}", describe_excess(layout, &self.limits));
        Ok(())
    }

    /// Replaces the board's problem. `numbers` are the operators, then the background if any.
    pub fn load(&mut self, layout: Layout, numbers: &[f32]) -> Result<()> {
        self.check_capacity(&layout)?;
        self.send_command(Request::Load(layout))?;
        self.point_len = layout.point_len();
        self.send_chunks(numbers, Numbers::new().capacity(), |_, chunk| {
            Request::Table(chunk.iter().copied().collect())
        })
    }

    /// Declares that the loaded operators sum to a multiple of the identity, which speeds up the
    /// fit.
    pub fn declare_balanced(&mut self) -> Result<()> {
        self.send_command(Request::Balanced)
    }

    /// Adds one count per outcome.
    pub fn add_counts(&mut self, counts: &[f64]) -> Result<()> {
        self.send_chunks(counts, Counts::new().capacity(), |first, chunk| Request::Counts {
            first: first as u32,
            counts: chunk.iter().copied().collect(),
        })
    }

    /// Sends events in order, each the index of its outcome.
    pub fn add_events(&mut self, events: &[u16]) -> Result<()> {
        self.send_chunks(events, Events::new().capacity(), |_, chunk| {
            Request::Events(chunk.iter().copied().collect())
        })
    }

    pub fn start_detector(&mut self, detector: Detector) -> Result<()> {
        self.send_command(Request::Detect(detector))
    }

    pub fn reset(&mut self) -> Result<()> {
        self.send_command(Request::Reset)
    }

    pub fn read_progress(&mut self) -> Result<Progress> {
        match self.call(&Request::Progress)? {
            Reply::Progress(progress) => check_stack(progress.spare_stack).map(|()| progress),
            other => Err(unexpected_reply_error(other)),
        }
    }

    /// Fits all counts so far, and waits for the result. The board bounds the number of steps.
    pub fn fit(&mut self, gap: f32, start: Option<Source>) -> Result<Fitted> {
        self.send_command(Request::Fit { gap, start })?;
        loop {
            let progress = self.read_progress()?;
            if !progress.fitting {
                let no_result = || format_error!(Device: "the board's fit ended without a result");
                return Ok(progress.fitted.ok_or_else(no_result)??);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// An estimate, as a point of the loaded domain.
    pub fn read_estimate(&mut self, source: Source) -> Result<Vec<f32>> {
        self.send_command(Request::Estimate(source))?;
        self.read_point()
    }

    /// Reads the estimate from the board's output buffer.
    fn read_point(&mut self) -> Result<Vec<f32>> {
        let mut point = Vec::new();
        while point.len() < self.point_len {
            match self.call(&Request::Read(point.len() as u32))? {
                Reply::Numbers(chunk) if !chunk.is_empty() => point.extend(chunk),
                other => return Err(unexpected_reply_error(other)),
            }
        }
        let is_valid = point.len() == self.point_len && point.iter().all(|entry| entry.is_finite());
        ensure!(
            is_valid,
            Device: "the board sent an estimate of the wrong size, or one that is not finite"
        );
        Ok(point)
    }

    fn send_chunks<T>(
        &mut self,
        values: &[T],
        chunk_len: usize,
        request: impl Fn(usize, &[T]) -> Request,
    ) -> Result<()> {
        let mut chunks = values.chunks(chunk_len).enumerate();
        chunks.try_for_each(|(index, chunk)| self.send_command(request(index * chunk_len, chunk)))
    }

    fn send_command(&mut self, request: Request) -> Result<()> {
        match self.call(&request)? {
            Reply::Done => Ok(()),
            other => Err(unexpected_reply_error(other)),
        }
    }

    fn call(&mut self, request: &Request) -> Result<Reply> {
        let error = match self.link.call(request) {
            Ok(Reply::Refused(refusal @ Refusal::NoSession)) => refusal.into(),
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        // A firmware crash is a more specific cause than the timeout.
        let qemu_error = self.qemu.as_mut().and_then(Qemu::poll_failure).map(Error::from);
        Err(qemu_error
            .or_else(|| Some(format_error!(Device: "{}", self.query_reset_cause()?)))
            .unwrap_or(error))
    }

    /// Reconnects to a Pico after a lost connection, and returns the cause if a fault reset it.
    fn query_reset_cause(&mut self) -> Option<&'static str> {
        let name = self.port.take().filter(|_| self.has_pulse_counter())?;
        // While the old port is open, the operating system would assign a new port name.
        self.link.close();
        let retry_policy = RetryPolicy { timeout: RECONNECT_TIMEOUT, ..RetryPolicy::default() };
        let started = Instant::now();
        while started.elapsed() < RECONNECT_TIMEOUT {
            std::thread::sleep(retry_policy.interval);
            if let Ok(board) =
                connect::open_port(&name).and_then(|port| Self::from_transport(port, retry_policy))
            {
                return board.reset_cause();
            }
        }
        None
    }
}

fn check_stack(spare_stack: u16) -> Result<()> {
    ensure!(spare_stack > 0, Device: "stack overflow on the device (spare_stack = 0); results discarded");
    Ok(())
}

fn unexpected_reply_error(reply: Reply) -> Error {
    match reply {
        Reply::Refused(refusal) => refusal.into(),
        other => format_error!(Device: "unexpected reply from the board: {other:?}"),
    }
}

fn describe_excess(layout: &Layout, limits: &Limits) -> String {
    let size = if layout.set == Set::Simplex { "components" } else { "dimensions" };
    let outcome_limit = match limits.outcomes(layout) {
        0 => String::new(),
        outcomes => format!(", and at this size {outcomes} outcomes"),
    };
    format!(
        "the problem has {} {size} and {} outcomes, which is too large: the board takes density matrices \
         of up to {} dimensions, up to {} components on the simplex{outcome_limit}",
        layout.dim, layout.outcomes, limits.matrix_dim, limits.simplex_dim
    )
}
