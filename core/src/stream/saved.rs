//! The frame around an estimator's saved state.
//!
//! All little-endian: `LBS`, the version, the [`Kind`] of estimator, the domain, the bytes per
//! number, a zero, the dimension (u32), the estimator's payload, and the CRC-32 of all that.

use crate::linalg::slices::rows;
use crate::{Domain, Entry, Error, Real};

const VERSION: u8 = 1;
const HEADER_LEN: usize = 12;
const CHECKSUM_LEN: usize = 4;

/// Which estimator a frame holds.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    LbSda = 0,
    Stream = 1,
    Tracker = 2,
}

/// The length of a frame with `payload_len` bytes of payload.
pub(crate) const fn len(payload_len: usize) -> usize {
    payload_len.saturating_add(HEADER_LEN + CHECKSUM_LEN)
}

/// The size of one saved number, in bytes.
pub(crate) const fn width<T: Real>() -> usize {
    T::BITS as usize / 8
}

/// Frames the `payload_len` bytes of `payload` at the start of `buffer`, and returns the frame.
pub(crate) fn write<D: Domain>(
    kind: Kind,
    domain: D,
    payload_len: usize,
    payload: impl Iterator<Item = u8>,
    buffer: &mut [u8],
) -> Result<&[u8], Error> {
    let frame = buffer.get_mut(..len(payload_len)).ok_or(Error::BufferTooSmall)?;
    let (body, checksum) = frame.split_last_chunk_mut().ok_or(Error::BufferTooSmall)?;
    let bytes = encode_header(kind, domain).into_iter().chain(payload);
    body.iter_mut().zip(bytes).for_each(|(slot, byte)| *slot = byte);
    *checksum = crc32(body).to_le_bytes();
    Ok(frame)
}

/// Checks the frame at the start of `bytes`, and returns its `payload_len` bytes of payload.
pub(crate) fn read<D: Domain>(
    kind: Kind,
    domain: D,
    payload_len: usize,
    bytes: &[u8],
) -> Result<&[u8], Error> {
    let actual_header =
        bytes.first_chunk().filter(|actual_header| actual_header.starts_with(b"LBS"));
    if *actual_header.ok_or(Error::Corrupt)? != encode_header(kind, domain) {
        return Err(Error::Incompatible);
    }
    let frame = bytes.get(..len(payload_len)).and_then(<[u8]>::split_last_chunk);
    let verified = frame.filter(|(body, checksum)| crc32(body).to_le_bytes() == **checksum);
    verified.and_then(|(body, _)| body.get(HEADER_LEN..)).ok_or(Error::Corrupt)
}

/// Encodes numbers in little-endian order.
pub(crate) fn encode_numbers<T: Real>(
    numbers: impl Iterator<Item = T>,
) -> impl Iterator<Item = u8> {
    numbers.flat_map(|number| number.to_raw().to_le_bytes().into_iter().take(width::<T>()))
}

/// Decodes the output of [`bytes_of`]. Fails unless all numbers are finite.
pub(crate) fn decode_numbers<T: Real>(bytes: &[u8]) -> Result<impl Iterator<Item = T>, Error> {
    let numbers = rows(bytes, width::<T>()).map(|bytes| T::from_raw(word(bytes)));
    if numbers.clone().all(Real::is_finite) { Ok(numbers) } else { Err(Error::Corrupt) }
}

/// Decodes a little-endian unsigned integer of up to 8 bytes.
pub(crate) fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn encode_header<D: Domain>(kind: Kind, domain: D) -> [u8; HEADER_LEN] {
    let domain_code = if D::DIAGONAL { 0 } else { 1 + u8::from(D::Entry::COMPLEX) };
    let [a, b, c, d] = (domain.dim() as u32).to_le_bytes();
    [b'L', b'B', b'S', VERSION, kind as u8, domain_code, width::<D::Real>() as u8, 0, a, b, c, d]
}

/// The CRC-32 of zlib, without a table.
fn crc32(bytes: &[u8]) -> u32 {
    let bit = |crc: u32, _| (crc >> 1) ^ (0xEDB8_8320 & (crc & 1).wrapping_neg());
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), bit))
}
