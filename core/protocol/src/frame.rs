//! Frames: a zero, then COBS(header, postcard message, CRC-32), then a zero.

use crc::{CRC_32_ISO_HDLC, Crc};
use heapless::Vec;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Increment this if a message changes. Appending an enum variant does not count, since an older board
/// rejects it and an older host never receives it. Header and framing never change.
pub const VERSION: u8 = 1;

/// The longest frame in bytes, its two zeros included.
pub const MAX_FRAME: usize = 256;

static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

/// The header of each message. A reply repeats the session and sequence of its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The sender's [`VERSION`].
    pub version: u8,
    /// Set in replies, so that a request echoed by the port is not mistaken for a reply.
    pub is_reply: bool,
    /// Chosen at random by the host each time it connects.
    pub session: u32,
    /// 0 for the session's first request, and one more for each that follows.
    pub sequence: u32,
}

/// The bytes of one frame.
pub type Frame = Vec<u8, MAX_FRAME>;

/// Frames a message. Returns `None` if it exceeds [`MAX_FRAME`], which no message of this crate does.
pub fn encode(header: Header, message: &impl Serialize) -> Option<Frame> {
    let mut buffer = [0; MAX_FRAME];
    let contents = postcard::to_slice(&(header, message), &mut buffer).ok()?;
    // The first byte stays zero, which terminates any noise or truncated frame before this one.
    let mut frame = Frame::from_array([0; MAX_FRAME]);
    let mut encoder = cobs::CobsEncoder::new(frame.get_mut(1..MAX_FRAME - 1)?);
    encoder.push(contents).ok()?;
    encoder.push(&CRC.checksum(contents).to_le_bytes()).ok()?;
    let length = encoder.finalize();
    frame.truncate(length + 2);
    Some(frame)
}

/// A frame with a valid checksum.
#[derive(Debug, PartialEq)]
pub struct Received<M> {
    /// The header.
    pub header: Header,
    /// The message, unless it is of another version or is not an `M`.
    pub message: Option<M>,
}

/// Extracts frames from a byte stream, and discards invalid data.
#[derive(Default)]
pub struct Decoder {
    bytes: Frame,
}

impl Decoder {
    /// Consumes one byte, and returns the frame if this byte completes one.
    pub fn push<M: DeserializeOwned>(&mut self, byte: u8) -> Option<Received<M>> {
        if byte != 0 {
            // Bytes beyond the buffer are dropped. No valid frame is that long, and the checksum
            // then fails.
            let _ = self.bytes.push(byte);
            return None;
        }
        let received = decode(&mut self.bytes);
        self.bytes.clear();
        received
    }
}

fn decode<M: DeserializeOwned>(bytes: &mut [u8]) -> Option<Received<M>> {
    let length = cobs::decode_in_place(bytes).ok()?;
    let (contents, checksum) = bytes.get(..length)?.split_last_chunk()?;
    if CRC.checksum(contents) != u32::from_le_bytes(*checksum) {
        return None;
    }
    let (header, body) = postcard::take_from_bytes::<Header>(contents).ok()?;
    let message = postcard::from_bytes_exact(body).ok().filter(|_| header.version == VERSION);
    Some(Received { header, message })
}
