//! The outcome keys of a dictionary of counts.

use crate::error::{Context, Result};
use crate::table::limits;

/// Far more classical bits than any processor measures.
const MAX_KEY_BITS: usize = 100_000;

/// The last parsed key. Reusing one value for all keys avoids an allocation for each.
#[derive(Default)]
pub struct Bits {
    /// Bit 0 first.
    bits: Vec<u8>,
    /// A hexadecimal key omits its leading zeros.
    is_hexadecimal: bool,
}

impl Bits {
    pub fn parse(&mut self, key: &str) -> Result<()> {
        limits::check_count(key.len(), MAX_KEY_BITS, "bits")?;
        let hexadecimal = key.strip_prefix("0x");
        let (digits, width) = hexadecimal.map_or((key.trim_start_matches("0b"), 1), |hex| (hex, 4));
        self.is_hexadecimal = hexadecimal.is_some();
        self.bits.clear();
        for digit in digits.bytes().rev().filter(|digit| !matches!(digit, b' ' | b'_')) {
            let value =
                char::from(digit).to_digit(1 << width).context("expected a string of bits")?;
            self.bits.extend((0..width).map(|bit| (value >> bit) as u8 & 1));
        }
        Ok(())
    }

    pub fn has_len(&self, bit_count: usize) -> bool {
        match self.is_hexadecimal {
            true => self.bits.iter().skip(bit_count).all(|&bit| bit == 0),
            false => self.bits.len() == bit_count,
        }
    }

    /// Returns the integer that consists of the bits at `positions`, least significant first.
    pub fn select(&self, positions: impl Iterator<Item = usize>) -> Result<usize> {
        let shift_bit = |(shift, position): (usize, usize)| {
            let bit = self.bits.get(position).copied().or(self.is_hexadecimal.then_some(0));
            Ok(usize::from(bit.with_context(|| format!("there is no bit {position}"))?) << shift)
        };
        positions.enumerate().map(shift_bit).sum()
    }
}

/// Qiskit's `measure_all` adds a register, which is printed before the circuit's own: `10 00`.
/// Returns that register if it has a bit for each qubit and the others are all 0.
pub fn strip_idle_registers(key: &str, qubit_count: usize) -> &str {
    let is_idle = |rest: &str| rest.starts_with(" 0") && rest.bytes().all(|b| b"0 ".contains(&b));
    match key.split_at_checked(qubit_count) {
        Some((first, rest)) if is_idle(rest) && !first.contains(' ') => first,
        _ => key,
    }
}

/// Whether `key` is a decimal integer that cannot be a bit string.
pub fn is_decimal(key: &str) -> bool {
    key.bytes().all(|byte| byte.is_ascii_digit()) && key.bytes().any(|byte| byte > b'1')
}

/// Parses a decimal outcome, which has no leading zeros.
pub fn parse_decimal(key: &str, outcome_count: usize) -> Option<usize> {
    let is_canonical = key == "0" || !key.starts_with(['0', '+']);
    key.parse().ok().filter(|&outcome| is_canonical && outcome < outcome_count)
}
