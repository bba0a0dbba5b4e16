//! Reads the firmware's bytes from the growing file that holds QEMU's standard output.
//!
//! On Windows that output is in text mode, which puts a CR before every LF and so corrupts defmt's
//! binary frames. QEMU has no other channel for it: `-semihosting-config chardev=` takes only the
//! calls that write a character or a string, and defmt-semihosting writes to a handle. But text
//! mode loses nothing, so dropping one CR before each LF restores the exact bytes.

use std::io::{self, Read};

pub struct LogReader<R> {
    output: R,
    is_text_mode: bool,
    /// Whether a CR is buffered until the next byte shows if it is data or part of a CRLF.
    has_pending_cr: bool,
}

impl<R: Read> LogReader<R> {
    pub fn new(output: R, is_text_mode: bool) -> Self {
        Self { output, is_text_mode, has_pending_cr: false }
    }

    /// Returns the bytes written since the last call. A frame ends in a zero byte, so a buffered CR
    /// never delays one.
    pub fn read_available(&mut self) -> io::Result<Vec<u8>> {
        let mut raw_bytes = Vec::new();
        self.output.read_to_end(&mut raw_bytes)?;
        let mut bytes = Vec::new();
        for byte in raw_bytes {
            if self.has_pending_cr && byte != b'\n' {
                bytes.push(b'\r');
            }
            self.has_pending_cr = self.is_text_mode && byte == b'\r';
            if !self.has_pending_cr {
                bytes.push(byte);
            }
        }
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn restores_bytes_at_every_read_boundary() {
        let frame = b"\n\r\n\r\r\x1a\n\n\r\0";
        let in_text_mode = b"\r\n\r\r\n\r\r\x1a\r\n\r\n\r\0";
        for (output, is_text_mode) in [(&frame[..], false), (&in_text_mode[..], true)] {
            for (first, second) in (0..output.len()).map(|end| output.split_at(end)) {
                let mut log = LogReader::new(first, is_text_mode);
                let mut bytes = log.read_available().unwrap();
                log.output = second;
                bytes.extend(log.read_available().unwrap());
                assert_eq!(bytes, frame);
            }
        }
    }
}
