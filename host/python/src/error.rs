//! The library's errors as Python's exceptions.

use std::io;

use host::error::{Error, ErrorKind, Message, Spelling};
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(lbsda._errors, DeviceError);
import_exception!(lbsda._errors, FileError);
import_exception!(lbsda._errors, MissingFileError);

pub type Result<T> = std::result::Result<T, PythonError>;

/// Wraps a `PyErr`, so that `?` converts the library's errors too.
pub struct PythonError(pub PyErr);

impl From<PythonError> for PyErr {
    fn from(error: PythonError) -> Self {
        error.0
    }
}

impl From<PyErr> for PythonError {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for PythonError {
    fn from(error: Error) -> Self {
        let message = error.render(Spelling::Python);
        Self(match error.kind() {
            ErrorKind::InvalidInput(_) | ErrorKind::LimitExceeded(_) => {
                PyValueError::new_err(message)
            }
            ErrorKind::Io(io::ErrorKind::NotFound, _) => MissingFileError::new_err(message),
            ErrorKind::Io(..) => FileError::new_err(message),
            ErrorKind::Device(_) => DeviceError::new_err(message),
            ErrorKind::Cancelled => PyKeyboardInterrupt::new_err(()),
        })
    }
}

/// Renders warnings with Python's keywords for the options.
pub fn render_warnings(warnings: &[Message]) -> Vec<String> {
    warnings.iter().map(|warning| warning.render(Spelling::Python)).collect()
}
