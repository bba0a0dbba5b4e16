//! Output files, under the same rules as on the command line, and tables for Python.

use std::path::{Path, PathBuf};

use host::cli::output;
use host::formats::writer::{Column, NamedColumns};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::error::Result;

/// Converts each column to a list of strings, or to the bytes of a float array.
pub fn convert_columns(py: Python, columns: NamedColumns) -> PyResult<Vec<(String, Py<PyAny>)>> {
    let convert = |column| match column {
        Column::Texts(texts) => texts.into_py_any(py),
        Column::Numbers(numbers) => {
            let bytes: Vec<_> = numbers.into_iter().map(f64::to_ne_bytes).collect();
            PyByteArray::new(py, bytes.as_flattened()).into_py_any(py)
        }
    };
    columns.into_iter().map(|(name, column)| Ok((name, convert(column)?))).collect()
}

fn check_path(path: &Path, force: bool, inputs: &[PathBuf]) -> Result<output::OutputFile> {
    let inputs: Vec<&Path> = inputs.iter().map(PathBuf::as_path).collect();
    Ok(output::OutputFile::new(path, force, &inputs)?)
}

#[pyclass(module = "lbsda._native")]
pub struct OutputFile(output::OutputFile);

#[pymethods]
impl OutputFile {
    #[new]
    fn new(path: PathBuf, force: bool, inputs: Vec<PathBuf>) -> Result<Self> {
        check_path(&path, force, &inputs).map(Self)
    }

    fn write(&mut self, text: &str) -> Result<()> {
        Ok(self.0.write(text)?)
    }
}

#[pyclass(module = "lbsda._native")]
pub struct CountsFile(pub output::CountsFile);

#[pymethods]
impl CountsFile {
    #[new]
    fn new(path: PathBuf, force: bool, inputs: Vec<PathBuf>) -> Result<Self> {
        Ok(Self(output::CountsFile::new(check_path(&path, force, &inputs)?)))
    }

    fn is_save_due(&self) -> bool {
        self.0.is_save_due()
    }

    /// Writes any unsaved table, or raises an error that contains it.
    fn close(&mut self) -> Result<()> {
        Ok(self.0.finish()?)
    }
}
