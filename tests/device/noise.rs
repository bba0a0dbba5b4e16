//! A transport that corrupts data.

use std::io::{self, Read, Write};
use std::time::Duration;

use host::device::instrument::link::RetryPolicy;

use crate::random::Random;

/// A short retransmission interval, because many frames are lost.
pub const FAST_RETRY: RetryPolicy =
    RetryPolicy { interval: Duration::from_millis(1), timeout: Duration::from_secs(30) };

/// Drops, truncates, corrupts, duplicates or pads about half of the frames sent, and corrupts bytes
/// received.
pub struct NoisyTransport<T> {
    inner: T,
    rng: Random,
    previous_frame: Vec<u8>,
}

impl<T> NoisyTransport<T> {
    pub fn new(inner: T, seed: u64) -> Self {
        Self { inner, rng: Random::new(seed), previous_frame: Vec::new() }
    }
}

impl<T: Write> Write for NoisyTransport<T> {
    fn write(&mut self, frame: &[u8]) -> io::Result<usize> {
        let (mut bytes, offset) = (frame.to_vec(), self.rng.below(frame.len()));
        match self.rng.below(12) {
            0 => bytes.clear(),
            1 => bytes.truncate(offset),
            2 => bytes[offset] ^= 1 << self.rng.below(8),
            3 => bytes.extend(frame),
            4 => bytes = [&self.previous_frame, frame].concat(),
            5 => bytes = (0..offset).map(|_| self.rng.below(256) as u8).chain(bytes).collect(),
            _ => self.previous_frame = frame.to_vec(),
        }
        self.inner.write_all(&bytes).map(|()| frame.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

impl<T: Read> Read for NoisyTransport<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        for byte in &mut buffer[..length] {
            if self.rng.below(200) == 0 {
                *byte = self.rng.below(256) as u8;
            }
        }
        Ok(length)
    }
}
