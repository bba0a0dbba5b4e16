//! Decodes a file to text or to the cells of a sheet.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use encoding_rs::WINDOWS_1252;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::binary;
use super::workbook::{self, Sheet};
use crate::error::{Context, Result, bail, ensure};

/// The contents of a file.
pub enum Document {
    /// Every line ends in `\n`.
    Text(String),
    Sheet(Sheet),
}

impl Document {
    /// Reads at most `limit` bytes from `source`, whose `length` is 0 if unknown. Of a workbook,
    /// reads the sheet that `name` selects, as in `book.xlsx#Sheet2`.
    pub fn read(name: &str, source: impl Read, length: u64, limit: usize) -> Result<Self> {
        check_size(name, length, limit)?;
        let source = match Input::open(name, source, limit)? {
            Input::Text(source) => source,
            Input::Sheet(sheet) => return Ok(Self::Sheet(sheet)),
        };
        // The decoder may append a line break.
        let bytes = read_bytes(name, source, length + 1, limit + 1)?;
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| decode_bytes(error.as_bytes()).into_owned());
        check_size(name, text.len() as u64 - 1, limit)?;
        binary::ensure_text(name, &text)?;
        ensure!(!text.trim_start().is_empty(), "{name} is empty");
        Ok(Self::Text(text))
    }

    pub fn from_bytes(name: &str, bytes: &[u8], limit: usize) -> Result<Self> {
        Self::read(name, bytes, bytes.len() as u64, limit)
    }

    /// Returns `None` for a sheet.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Sheet(_) => None,
        }
    }

    /// Returns the text, for a format that cannot be a workbook.
    pub fn into_text(self, name: &str) -> Result<String> {
        match self {
            Self::Text(text) => Ok(text),
            Self::Sheet(_) => bail!("{name} is a workbook, but a text file is expected"),
        }
    }
}

impl From<String> for Document {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Document {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// Reads at most `limit` bytes from `source`, whose `length` is 0 if unknown.
pub fn read_bytes(name: &str, source: impl Read, length: u64, limit: usize) -> Result<Vec<u8>> {
    check_size(name, length, limit)?;
    let mut bytes = Vec::with_capacity(length as usize);
    let result = source.take(limit as u64 + 1).read_to_end(&mut bytes);
    check_size(name, result.with_context(|| format!("cannot read {name}"))? as u64, limit)?;
    Ok(bytes)
}

pub(super) fn check_size(name: &str, byte_count: u64, limit: usize) -> Result<()> {
    ensure!(
        byte_count <= limit as u64,
        LimitExceeded: "{name} is larger than the limit of {} MiB",
        limit >> 20
    );
    Ok(())
}

/// Returns the sheet that a name such as `book.xlsx#Sheet2` selects.
pub fn parse_sheet_name(name: &str) -> Option<&str> {
    let lowercase = name.to_ascii_lowercase();
    let find_end = |extension: &&str| Some(lowercase.find(extension)? + extension.len());
    [".xlsx#", ".xlsm#", ".ods#"].iter().find_map(find_end).map(|start| &name[start..])
}

/// Decodes UTF-8, or Windows-1252 if `bytes` are not valid UTF-8.
pub(super) fn decode_bytes(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => WINDOWS_1252.decode_without_bom_handling(bytes).0,
    }
}

/// A file whose type has been determined from its magic bytes.
pub(super) enum Input<'a> {
    /// Bytes for [`decode_bytes`], without a byte-order mark. Every line ends in `\n`.
    Text(Box<dyn Read + 'a>),
    Sheet(Sheet),
}

impl<'a> Input<'a> {
    /// `limit` applies to a workbook, which is read whole.
    pub fn open(name: &str, mut source: impl Read + 'a, limit: usize) -> Result<Self> {
        let mut magic = Vec::new();
        let result = source.by_ref().take(binary::MAGIC_LEN).read_to_end(&mut magic);
        result.with_context(|| format!("cannot read {name}"))?;
        binary::reject_known_format(name, &magic)?;
        let is_workbook = magic.starts_with(workbook::MAGIC);
        let source = Cursor::new(magic).chain(source);
        if is_workbook {
            let bytes = read_bytes(name, source, 0, limit)?;
            return Sheet::read(name, &bytes, parse_sheet_name(name), limit).map(Self::Sheet);
        }
        let source =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        let source = UnixNewlines { source, follows_carriage_return: false };
        Ok(Self::Text(Box::new(source.chain(&b"\n"[..]))))
    }
}

/// Converts CRLF and CR to LF, because the `csv` crate counts only LF in line numbers.
struct UnixNewlines<R> {
    source: R,
    follows_carriage_return: bool,
}

impl<R: Read> Read for UnixNewlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let input_len = self.source.read(buffer)?;
            if input_len == 0
                || !self.follows_carriage_return && !buffer[..input_len].contains(&b'\r')
            {
                return Ok(input_len);
            }
            let mut output_len = 0;
            for index in 0..input_len {
                let byte = buffer[index];
                buffer[output_len] = if byte == b'\r' { b'\n' } else { byte };
                output_len += usize::from(byte != b'\n' || !self.follows_carriage_return);
                self.follows_carriage_return = byte == b'\r';
            }
            if output_len > 0 {
                return Ok(output_len);
            }
        }
    }
}
