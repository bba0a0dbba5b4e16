//! Output files: validated before the work starts, and written atomically.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::cli::files::{file_name, split_part};
use crate::error::{Context, Result, ensure};
use crate::formats::marker;

/// The marker must start within this many bytes, on the first line.
const MAX_MARKER_OFFSET: u64 = 256;

/// A path that a command is allowed to write.
pub struct OutputFile {
    name: String,
    /// The path with symbolic links resolved.
    target: PathBuf,
    /// Set by `--force`, and after the first write.
    is_forced: bool,
}

impl OutputFile {
    /// Checks that `path` can be written, without creating or changing it.
    ///
    /// An existing file must be empty or carry the [marker], unless `force` is set. A read-only file
    /// and any of the command's `inputs` are always refused.
    pub fn new(path: &Path, force: bool, inputs: &[&Path]) -> Result<Self> {
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let file = Self { name: file_name(path), target, is_forced: force };
        ensure!(
            !inputs.iter().any(|input| file.is_same_as(input)),
            "{} is an input of this command: choose another name for the output",
            file.name
        );
        let check = || {
            let has_trailing_separator = path.to_string_lossy().ends_with(std::path::is_separator);
            ensure!(!file.target.is_dir() && !has_trailing_separator, "the path is a directory");
            file.check_replaceable()?;
            if !file.is_special() {
                file.create_temporary()?;
            }
            Ok(())
        };
        check().with_context(|| format!("cannot write {}", file.name))?;
        Ok(file)
    }

    /// Replaces the file's contents atomically.
    pub fn write(&mut self, contents: &str) -> Result<()> {
        // Another process may have created the file since `new`.
        self.check_replaceable()
            .and_then(|()| Ok(self.replace(contents)?))
            .with_context(|| format!("cannot write {}", self.name))?;
        self.is_forced = true;
        Ok(())
    }

    /// Whether the path is a device or a pipe, such as /dev/stdout, which a rename would remove.
    pub fn is_special(&self) -> bool {
        self.target.metadata().is_ok_and(|metadata| !metadata.is_file())
    }

    fn is_same_as(&self, input: &Path) -> bool {
        // A file that the shell redirects to standard input is an input too.
        let input = if input == "-" { Path::new("/dev/stdin") } else { split_part(input).0 };
        input.canonicalize().is_ok_and(|input| input == self.target && input.is_file())
    }

    fn check_replaceable(&self) -> Result<()> {
        let metadata = match self.target.metadata() {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
            result => result.ok().filter(Metadata::is_file),
        };
        let Some(metadata) = metadata else { return Ok(()) };
        ensure!(!metadata.permissions().readonly(), "the file is read-only");
        // A rename needs only the directory's permission, so this checks the file's own.
        let file = File::options().read(true).write(true).open(&self.target)?;
        let mut first_line = Vec::new();
        BufReader::new(file.take(MAX_MARKER_OFFSET)).read_until(b'\n', &mut first_line)?;
        ensure!(
            self.is_forced
                || first_line.is_empty()
                || String::from_utf8_lossy(&first_line).contains(marker::PREFIX),
            "the file exists and is not a report, export or simulation of lbsda; choose another \
             name, or replace it with {OPT_FORCE}"
        );
        Ok(())
    }

    fn create_temporary(&self) -> io::Result<NamedTempFile> {
        let directory = self.target.parent().unwrap_or(&self.target);
        // `File::create_new` gives the default permissions, where tempfile's own would be private.
        tempfile::Builder::new().make_in(directory, |path| File::create_new(path))
    }

    fn replace(&self, contents: &str) -> io::Result<()> {
        if self.is_special() {
            return std::fs::write(&self.target, contents);
        }
        let mut file = self.create_temporary()?;
        if let Ok(metadata) = self.target.metadata() {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        file.write_all(contents.as_bytes())?;
        file.as_file().sync_data()?;
        file.persist(&self.target)?;
        Ok(())
    }
}
