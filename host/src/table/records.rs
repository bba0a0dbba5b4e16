//! Splits text into rows of cells.

use std::io::{BufRead, BufReader, Cursor, Read, Take};

use csv::{ByteRecord, StringRecord};

use super::cells::Cells;
use super::document::decode_bytes;
use super::limits::{self, MAX_COLUMNS, MAX_ROW_BYTES};
use super::{binary, separator};
use crate::error::{Context, Result, ensure};

/// The layout is detected from this many rows, or fewer if they exceed [`SAMPLE_BYTES`]. A larger
/// sample would allow longer preambles, but delay the first row of a stream.
pub(super) const SAMPLE_ROWS: usize = 256;
pub(super) const SAMPLE_BYTES: usize = 2 * MAX_ROW_BYTES;
const BUFFER_BYTES: usize = 32 << 10;
/// A quoted cell with more line breaks is reported as an unclosed quote.
const MAX_LINE_BREAKS_IN_CELL: usize = 3;

pub(super) struct RecordReader<'a> {
    file: String,
    reader: csv::Reader<Take<Box<dyn Read + 'a>>>,
    pub separator: u8,
    /// The last record, whose buffers are reused.
    record: Option<ByteRecord>,
}

impl<'a> RecordReader<'a> {
    /// Every line of `source` must end in `\n`.
    pub fn new(file: &str, source: impl Read + 'a) -> Result<Self> {
        let mut source = BufReader::new(source);
        let sample = read_sample(&mut source).with_context(|| format!("cannot read {file}"))?;
        let sample_text = decode_bytes(&sample);
        binary::ensure_text(file, &sample_text)?;
        let separator = separator::detect(&sample_text).with_context(|| file.to_owned())?;
        let source: Box<dyn Read> = Box::new(Cursor::new(sample).chain(source));
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(BUFFER_BYTES)
            .from_reader(source.take(0));
        Ok(Self { file: file.into(), reader, separator, record: None })
    }

    /// Appends the next record to `cells`. Returns false at the end of the file.
    pub fn read_into(&mut self, cells: &mut Cells) -> Result<bool> {
        let (file, mut bytes) = (&self.file, self.record.take().unwrap_or_default());
        self.reader.get_mut().set_limit((MAX_ROW_BYTES + BUFFER_BYTES) as u64);
        let start_line = self.reader.position().line();
        let has_record = self.reader.read_byte_record(&mut bytes);
        ensure!(
            self.reader.get_ref().limit() > 0,
            LimitExceeded: "{file}, row {start_line}: the row is longer than the limit of {MAX_ROW_BYTES} bytes"
        );
        if !has_record.with_context(|| format!("cannot read {file}"))? {
            return Ok(false);
        }
        let record = StringRecord::from_byte_record(bytes)
            .unwrap_or_else(|error| error.into_byte_record().iter().map(decode_bytes).collect());
        // The reader skips empty lines, so the record's line is derived from its end.
        let mut line = self.reader.position().line() - 1;
        if line > start_line {
            let break_count = record.as_slice().matches('\n').count();
            let is_unclosed = record.as_slice().ends_with('\n');
            line = line + u64::from(is_unclosed) - break_count as u64;
            ensure!(
                !is_unclosed && break_count <= MAX_LINE_BREAKS_IN_CELL,
                "{file}, row {line}: a quote is not closed"
            );
        }
        let keep_empty = self.separator != b' ';
        if record.len() > MAX_COLUMNS {
            let cell_count = record.iter().filter(|field| keep_empty || !field.is_empty()).count();
            limits::check_count(cell_count, MAX_COLUMNS, "columns")
                .with_context(|| format!("{file}, row {line}"))?;
        }
        cells.push_record(line, &record, keep_empty);
        self.record = Some(record.into_byte_record());
        Ok(true)
    }
}

fn read_sample(source: impl BufRead) -> std::io::Result<Vec<u8>> {
    let (mut source, mut sample, mut row_count) = (source.take(SAMPLE_BYTES as u64), Vec::new(), 0);
    while row_count < SAMPLE_ROWS {
        let start = sample.len();
        if source.read_until(b'\n', &mut sample)? == 0 {
            break;
        }
        let line = decode_bytes(sample[start..].trim_ascii());
        row_count +=
            usize::from(!line.is_empty() && separator::strip_comment_mark(&line).is_none());
    }
    Ok(sample)
}
