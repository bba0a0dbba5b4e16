//! The host's end of a session: each request is retransmitted until its reply arrives.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
use std::time::{Duration, Instant};

use lbsda_protocol::{Decoder, Header, Received, Reply, Request, VERSION, encode};

use crate::error::{Result, bail, ensure, format_error};

/// How long a read of a [`Transport`] may block.
pub const READ_TIMEOUT: Duration = Duration::from_millis(50);

/// A stream of bytes whose reads and writes time out.
pub trait Transport: Read + Write + Send {}

impl<T: Read + Write + Send> Transport for T {}

/// The retransmission interval and the total timeout of a request.
#[derive(Clone, Copy)]
pub struct RetryPolicy {
    pub interval: Duration,
    pub timeout: Duration,
}

impl Default for RetryPolicy {
    /// A board answers between two steps of a fit, and a step on a Cortex-M0 can take seconds.
    fn default() -> Self {
        Self { interval: Duration::from_millis(300), timeout: Duration::from_secs(15) }
    }
}

pub struct Link {
    transport: Box<dyn Transport>,
    retry_policy: RetryPolicy,
    decoder: Decoder,
    next_header: Header,
}

impl Link {
    pub fn new(transport: Box<dyn Transport>, retry_policy: RetryPolicy) -> Self {
        Self {
            transport,
            retry_policy,
            decoder: Decoder::default(),
            next_header: create_session_header(),
        }
    }

    /// Closes the port. All later calls fail.
    pub fn close(&mut self) {
        self.transport = Box::new(io::empty());
    }

    /// Sends `request` and returns its reply. The board executes it exactly once.
    pub fn call(&mut self, request: &Request) -> Result<Reply> {
        let header = self.next_header;
        self.next_header.sequence = header.sequence.wrapping_add(1);
        let frame = encode(header, request)
            .ok_or_else(|| format_error!(Device: "the request exceeds the frame size"))?;
        let started = Instant::now();
        while started.elapsed() < self.retry_policy.timeout {
            match self.transport.write_all(&frame) {
                Err(error) if !is_timeout(&error) => {
                    bail!(Device: "cannot write to the board: {error}")
                }
                _ => {}
            }
            if let Some(reply) = self.wait_for_reply(header)? {
                return Ok(reply);
            }
        }
        bail!(Device: "no reply within {:?}: is the instrument program running?", self.retry_policy.timeout)
    }

    fn wait_for_reply(&mut self, request: Header) -> Result<Option<Reply>> {
        let sent = Instant::now();
        let mut reply = None;
        while reply.is_none() && sent.elapsed() < self.retry_policy.interval {
            let mut bytes = [0; 512];
            let length = match self.transport.read(&mut bytes) {
                Ok(0) => bail!(Device: "the connection to the board was closed"),
                Ok(length) => length,
                Err(error) if is_timeout(&error) => continue,
                // Not an `Io` error, whose broken pipe would be mistaken for a closed standard
                // output.
                Err(error) => bail!(Device: "cannot read from the board: {error}"),
            };
            let frames = bytes[..length].iter().filter_map(|&byte| self.decoder.push(byte));
            for Received { header, message } in frames {
                if header.is_reply
                    && (header.session, header.sequence) == (request.session, request.sequence)
                {
                    ensure!(
                        header.version == VERSION,
                        Device: "the board uses protocol version {}, but lbsda uses version {VERSION}: \
                         flash the instrument program of this release",
                        header.version
                    );
                    ensure!(message.is_some(), Device: "cannot decode the board's reply");
                    reply = message;
                }
            }
        }
        Ok(reply)
    }
}

fn create_session_header() -> Header {
    // Not derived from --seed, because two runs of the same command need different sessions.
    let session = RandomState::new().hash_one(()) as u32;
    Header { version: VERSION, is_reply: false, session, sequence: 0 }
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
