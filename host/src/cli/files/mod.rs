//! Reads input files for the command line and for Python, and passes their contents to the readers.
//!
//! The path `-` is standard input, and `FILE#2` is a part of a file: a sheet, a spectrum or an experiment.

mod counts;
mod pairing;
mod process;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

pub use self::counts::read_experiments;
pub use self::process::{read_gate, read_processes};
use crate::error::{Context, Result};
use crate::formats::SpectrumFile;
use crate::formats::problem::ProblemFile;
use crate::model::spectra::Response;
use crate::model::target::Target;
use crate::render::text::escape_controls;
use crate::table::limits::{MAX_FILE_BYTES, MAX_MEASUREMENT_BYTES, TableLimits};
use crate::table::{ColumnChoices, Document, Table, read_bytes};

const STANDARD_INPUT: &str = "-";

/// The name of the file at `path` in messages.
pub fn file_name(path: &Path) -> String {
    if path == STANDARD_INPUT {
        "standard input".into()
    } else {
        escape_controls(&path.to_string_lossy())
    }
}

/// Splits `book.xlsx#Sheet2` into the path and the part, unless a file has exactly that name.
pub fn split_part(path: &Path) -> (&Path, Option<&str>) {
    let text = path.to_str().filter(|_| !path.exists()).unwrap_or_default();
    let mut splits =
        text.match_indices('#').map(|(index, _)| (Path::new(&text[..index]), &text[index + 1..]));
    splits.find(|(file, _)| file.is_file()).map_or((path, None), |(file, part)| (file, Some(part)))
}

/// The contents, and their length if that is known.
fn open(path: &Path) -> Result<(Box<dyn Read>, u64)> {
    if path == STANDARD_INPUT {
        return Ok((Box::new(io::stdin()), 0));
    }
    let file = File::open(split_part(path).0)
        .with_context(|| format!("cannot read {}", file_name(path)))?;
    let length = file.metadata().map_or(0, |metadata| metadata.len());
    Ok((Box::new(file), length))
}

/// Opens a file of any length for streaming.
pub fn open_stream(path: &Path) -> Result<impl BufRead + use<>> {
    Ok(BufReader::new(open(path)?.0))
}

/// Reads up to `limit` bytes, as text or as a sheet.
pub fn read_document(path: &Path, limit: usize) -> Result<Document> {
    let (source, length) = open(path)?;
    Document::read(&file_name(path), source, length, limit)
}

pub fn read_table(path: &Path, limits: TableLimits) -> Result<Table> {
    Table::from_document(&file_name(path), read_document(path, MAX_FILE_BYTES)?, limits)
}

pub fn read_problem(path: &Path) -> Result<ProblemFile> {
    let name = file_name(path);
    ProblemFile::parse(&name, &read_document(path, MAX_FILE_BYTES)?.into_text(&name)?)
}

/// A response for which there is no sample yet.
pub fn read_response(path: &Path) -> Result<Response> {
    Response::from_table(read_table(path, Response::TABLE_LIMITS)?, &ColumnChoices::default(), None)
}

/// The state that `parse_name` recognises, or else the one in the file of this name.
pub fn read_target(name: &str, parse_name: impl FnOnce(&str) -> Result<Target>) -> Result<Target> {
    let path = Path::new(name);
    parse_name(name).or_else(|error| match split_part(path).0.exists() {
        true => Target::parse(name, read_document(path, MAX_MEASUREMENT_BYTES)?),
        false => Err(error),
    })
}

pub fn read_spectrum(argument: &Path, choices: &ColumnChoices) -> Result<SpectrumFile> {
    let (path, part) = split_part(argument);
    let (source, length) = open(path)?;
    let bytes = read_bytes(&file_name(path), source, length, MAX_MEASUREMENT_BYTES)?;
    // The part of a workbook, which is a ZIP archive, is a sheet, and its reader finds that.
    let (name, part) = match bytes.starts_with(b"PK\x03") {
        true => (file_name(argument), None),
        false => (file_name(path), part),
    };
    let spectrum_number = part.map(str::parse).transpose().with_context(|| {
        format!("{}: a spectrum is named by its number, as in {name}#2", argument.display())
    })?;
    let mut file = SpectrumFile::parse(&name, &bytes, spectrum_number, choices)?;
    file.measurement.spectrum.source = file_name(argument);

    Ok(file)
}

/// The name of a template in results: its file stem and its part.
pub fn template_name(argument: &Path) -> String {
    let (path, part) = split_part(argument);
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    part.map_or(stem.to_string(), |part| format!("{stem}#{part}"))
}
