//! Saves measured counts periodically while a run is in progress.

use std::io;
use std::time::{Duration, Instant};

use super::OutputFile;
use crate::device::live::CountsTable;
use crate::error::{Error, ErrorKind, Message, Result, message};

/// The longest counting time that is lost if the process is killed.
const SAVE_INTERVAL: Duration = Duration::from_secs(2);

/// The output file of `count` and `monitor`.
pub struct CountsFile {
    file: OutputFile,
    last_attempt: Instant,
    /// The latest table, if it is not in the file.
    unsaved_csv: Option<String>,
    has_failed: bool,
}

impl CountsFile {
    pub fn new(file: OutputFile) -> Self {
        Self { file, last_attempt: Instant::now(), unsaved_csv: None, has_failed: false }
    }

    pub fn is_save_due(&self) -> bool {
        self.last_attempt.elapsed() >= SAVE_INTERVAL
    }

    /// Saves `table`, unless it has no measured outcome. A failed write does not end the run: the
    /// first one returns a warning, and [`finish`](Self::finish) tries again.
    pub fn save(&mut self, table: &CountsTable) -> Result<Option<Message>> {
        self.last_attempt = Instant::now();
        if table.is_empty() {
            return Ok(None);
        }
        let csv = self.unsaved_csv.insert(table.to_csv()?);
        // A pipe cannot be rewritten, so it gets only the final table.
        if self.file.is_special() {
            return Ok(None);
        }
        let Err(error) = self.file.write(csv) else {
            self.unsaved_csv = None;
            return Ok(None);
        };
        let is_first_failure = !std::mem::replace(&mut self.has_failed, true);
        Ok(is_first_failure.then(|| message!("{error}; counting continues")))
    }

    /// Writes any unsaved table. If that fails, the error message contains the table.
    pub fn finish(&mut self) -> Result<(), Error> {
        let Some(csv) = self.unsaved_csv.take() else { return Ok(()) };
        self.file.write(&csv).map_err(|error| {
            let message = message!("{error}. The counts were not saved:\n{}", csv.trim_end());
            Error::new(ErrorKind::Io(io::ErrorKind::Other, message))
        })
    }
}
