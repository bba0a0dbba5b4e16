//! Files of process tomography, and its targets.

use std::path::{Path, PathBuf};

use super::{file_name, read_document, split_part};
use crate::error::{Context, Result};
use crate::formats::target::parse_rows;
use crate::formats::tomography::{Apparatus, TomographyFile};
use crate::model::process::Process;
use crate::model::target::Target;
use crate::table::limits::{MAX_FILE_BYTES, MAX_MEASUREMENT_BYTES};

/// The name and the data of each process in the files.
pub fn read_processes(paths: &[PathBuf], apparatus: &Apparatus) -> Result<Vec<(String, Process)>> {
    let mut processes = Vec::new();
    for path in paths {
        let source =
            TomographyFile::from_document(file_name(path), read_document(path, MAX_FILE_BYTES)?);
        processes.extend(Process::parse(source.with_part(split_part(path).1)?, apparatus)?);
    }
    Ok(processes)
}

/// The gate of this name, or else the unitary or Choi matrix in the file of this name.
pub fn read_gate(name: &str, process: &Process) -> Result<Target> {
    let path = Path::new(name);
    process.gate(name).or_else(|error| match split_part(path).0.exists() {
        true => {
            let rows = parse_rows(name, read_document(path, MAX_MEASUREMENT_BYTES)?)?;
            process.target(&rows).context(name.to_owned())
        }
        false => Err(error),
    })
}
