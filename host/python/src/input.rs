//! Data arguments, in the typed forms that `lbsda._data` produces.

use std::path::PathBuf;

use host::cli::files;
use host::error::{Result, bail, ensure};
use host::linalg::folded::Matrix;
use host::model::target::Target;
use host::table::limits::TableLimits;
use host::table::{Cell, Table};
use nalgebra::Complex;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyList, PyString, PyTuple};

type Complex64 = Complex<f64>;
type LabelledCounts = Vec<(String, f64)>;

/// One argument. In Python a path is a string, real numbers are a float or an array, and the other
/// variants are tuples that start with a tag.
pub struct Input {
    /// The keyword or the file name, for messages.
    pub name: String,
    pub value: Value,
}

pub enum Value {
    /// A path, or a name such as `phi+`.
    Path(PathBuf),
    Real(Array<f64>),
    Complex(Array<Complex64>),
    /// The header rows, of which the last names the columns, and the columns.
    Table(Vec<Vec<String>>, Vec<Column>),
    /// Counts by setting, such as `HV`.
    Labels(LabelledCounts),
    /// Counts by Pauli basis and outcome.
    Pauli(Vec<(String, LabelledCounts)>),
    /// The contents of a JSON file, such as Qiskit's records.
    Json(String),
}

pub enum Column {
    Numbers(Vec<f64>),
    Cells(Vec<Option<OwnedCell>>),
}

pub enum OwnedCell {
    Number(f64),
    Text(String),
    Date(String),
}

pub struct Array<T> {
    /// The keyword, for messages.
    pub name: String,
    pub shape: Vec<usize>,
    /// In row-major order.
    pub entries: Vec<T>,
}

impl Array<f64> {
    fn extract(name: &str, object: &Bound<PyAny>) -> PyResult<Self> {
        let name = name.into();
        if object.is_instance_of::<PyFloat>() {
            return Ok(Self { name, shape: Vec::new(), entries: vec![object.extract()?] });
        }
        let buffer = PyBuffer::get(object)?;
        Ok(Self { name, shape: buffer.shape().into(), entries: buffer.to_vec(object.py())? })
    }
}

impl<T> Array<T> {
    /// Returns the shape, which must have `AXES` axes and at least one entry.
    pub fn check_shape<const AXES: usize>(&self) -> Result<[usize; AXES]> {
        let Self { name, shape, entries } = self;
        ensure!(!entries.is_empty(), "{name} is empty");
        match shape[..].try_into() {
            Ok(shape) => Ok(shape),
            Err(_) => bail!("{name} has the shape {shape:?}, but must be {AXES}-dimensional"),
        }
    }

    pub fn into_vector(self) -> Result<Vec<T>> {
        self.check_shape::<1>().map(|_| self.entries)
    }
}

impl Array<Complex64> {
    /// A vector is one row.
    pub fn to_rows(&self) -> Result<Vec<Vec<Complex64>>> {
        let row_len = match self.shape.len() {
            1 => self.check_shape::<1>()?[0],
            _ => self.check_shape::<2>()?[1],
        };
        Ok(self.entries.chunks(row_len).map(Vec::from).collect())
    }

    pub fn to_matrices(&self) -> Result<Vec<Matrix>> {
        let [_, row_count, column_count] = self.check_shape()?;
        let build_matrix = |entries| Matrix::from_row_slice(row_count, column_count, entries);
        Ok(self.entries.chunks(row_count * column_count).map(build_matrix).collect())
    }
}

impl Column {
    fn extract(object: &Bound<PyAny>) -> PyResult<Self> {
        let Ok(cells) = object.cast::<PyList>() else {
            return Ok(Self::Numbers(PyBuffer::get(object)?.to_vec(object.py())?));
        };
        let extract_cell = |cell: Bound<PyAny>| {
            Ok(if cell.is_none() {
                None
            } else if cell.is_instance_of::<PyString>() {
                Some(OwnedCell::Text(cell.extract()?))
            } else if cell.is_instance_of::<PyTuple>() {
                Some(OwnedCell::Date(cell.get_item(0)?.extract()?))
            } else {
                Some(OwnedCell::Number(cell.extract()?))
            })
        };
        cells.iter().map(extract_cell).collect::<PyResult<_>>().map(Self::Cells)
    }

    fn get_cell(&self, row: usize) -> Option<Cell<'_>> {
        Some(match self {
            Self::Numbers(numbers) => Cell::Number(*numbers.get(row)?),
            Self::Cells(cells) => match cells.get(row)? {
                None => Cell::Empty,
                Some(OwnedCell::Number(number)) => Cell::Number(*number),
                Some(OwnedCell::Text(text)) => Cell::Text(text),
                Some(OwnedCell::Date(text)) => Cell::Date(text),
            },
        })
    }
}

impl Input {
    pub fn extract(name: &str, object: &Bound<PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyString>() {
            let path: PathBuf = object.extract()?;
            return Ok(Self { name: files::file_name(&path), value: Value::Path(path) });
        } else if !object.is_instance_of::<PyTuple>() {
            return Ok(Self {
                name: name.into(),
                value: Value::Real(Array::extract(name, object)?),
            });
        }
        let (tag, payload): (String, _) = (object.get_item(0)?.extract()?, object.get_item(1)?);
        let value = match tag.as_str() {
            "table" => {
                let columns =
                    object.get_item(2)?.try_iter()?.map(|column| Column::extract(&column?));
                Value::Table(payload.extract()?, columns.collect::<PyResult<_>>()?)
            }
            "labels" => Value::Labels(payload.extract()?),
            "pauli" => Value::Pauli(payload.extract()?),
            "json" => Value::Json(payload.extract()?),
            _ => {
                let Array { name, mut shape, entries } = Array::extract(name, &payload)?;
                let pairs = entries.as_chunks().0.iter();
                let entries = pairs.map(|&[re, im]| Complex::new(re, im)).collect();
                shape.pop();
                Value::Complex(Array { name, shape, entries })
            }
        };
        Ok(Self { name: name.into(), value })
    }

    pub fn into_real(self) -> Result<Array<f64>> {
        match self.value {
            Value::Real(array) => Ok(array),
            _ => bail!("{} is not an array of real numbers", self.name),
        }
    }

    pub fn into_complex(self) -> Result<Array<Complex64>> {
        match self.value {
            Value::Complex(array) => Ok(array),
            Value::Real(Array { name, shape, entries }) => {
                Ok(Array { name, shape, entries: entries.into_iter().map(Complex::from).collect() })
            }
            _ => bail!("{} is not an array of numbers", self.name),
        }
    }

    /// An array becomes a table without a header, and so gets the same validation as a file.
    pub fn into_table(self, limits: TableLimits) -> Result<Table> {
        let name = &self.name;
        match self.value {
            Value::Path(path) => files::read_table(&path, limits),
            Value::Table(mut header_rows, columns) => {
                let indices = (0..).take_while(|&row| columns[0].get_cell(row).is_some());
                let get_row = |row| columns.iter().filter_map(move |column| column.get_cell(row));
                let table =
                    Table::from_cells(name, header_rows.pop(), indices.map(get_row), limits)?;
                Ok(table.with_headings(header_rows))
            }
            Value::Real(array) => {
                let row_len = if array.shape.len() == 1 { 1 } else { array.check_shape::<2>()?[1] };
                let rows = array.entries.chunks(row_len);
                let rows = rows.map(|row| row.iter().copied().map(Cell::Number));
                Table::from_cells(name, None, rows, limits)
            }
            _ => bail!("{name} is not a table or an array of real numbers"),
        }
    }

    /// Returns the target's name in results, and the target: one that `parse_name` recognises, that
    /// of a file, or a ket or matrix.
    pub fn read_target(
        &self,
        parse_name: impl FnOnce(&str) -> Result<Target>,
    ) -> Result<(String, Target)> {
        Ok(match &self.value {
            Value::Path(path) => {
                (self.name.clone(), files::read_target(&path.to_string_lossy(), parse_name)?)
            }
            Value::Complex(array) => ("given".into(), Target::from_rows(&array.to_rows()?)?),
            _ => bail!("expected a name, a path, a ket or a density matrix"),
        })
    }
}
