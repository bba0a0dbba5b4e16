//! Small, possibly ragged arrays whose items may be text, as in settings and metadata.

use nalgebra::{Complex, DMatrix};

use crate::error::{Context, Result, bail, ensure};
use crate::table::json::{Json, Object};
use crate::table::limits::{self, MAX_JSON_VALUES};
use crate::table::{parse_complex, quote_text};

/// A matrix for each qubit is the deepest value, and each level may have a wrapper.
pub const MAX_DEPTH: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Array {
    Number(Complex<f64>),
    /// Quoted text, a word such as `True`, or a cell that is not a number.
    Text(String),
    List(Vec<Array>),
}

impl Array {
    pub fn from_json(json: Json) -> Result<Self> {
        let values = json.raw().bytes().filter(|byte| matches!(byte, b',' | b'[')).count();
        limits::check_count(values, MAX_JSON_VALUES, "values")?;
        Self::parse_level(json, 0)
    }

    fn parse_level(json: Json, depth: usize) -> Result<Self> {
        limits::check_count(depth, MAX_DEPTH, "levels of lists")?;
        if json.is_list() {
            let items = json.items()?.into_iter().map(|item| Self::parse_level(item, depth + 1));
            return items.collect::<Result<_>>().map(Self::List);
        }
        let text = || Self::Text(json.text().unwrap_or(json.raw().into()).into_owned());
        Ok(json.number().map_or_else(text, Self::real))
    }

    /// Parses the member of `object` with this name, if there is one.
    pub fn from_member(object: &Object, name: &str) -> Result<Option<Self>> {
        object.get(name)?.map(Self::from_json).transpose().with_context(|| name.to_owned())
    }

    pub fn real(value: f64) -> Self {
        Self::Number(value.into())
    }

    pub fn complex(&self) -> Result<Complex<f64>> {
        match self {
            Self::Number(value) => Ok(*value),
            Self::Text(text) if text.is_empty() => bail!("the cell is empty"),
            Self::Text(text) => {
                parse_complex(text).with_context(|| format!("{} is not a number", quote_text(text)))
            }
            Self::List(_) => bail!("expected a number, but found a list"),
        }
    }

    pub fn non_negative(&self) -> Result<f64> {
        let Complex { re, im } = self.complex()?;
        ensure!(im == 0.0, "{re}{im:+}i is not a real number");
        ensure!(re >= 0.0, "{re} is negative");
        Ok(re)
    }

    pub fn integer(&self) -> Result<usize> {
        let value = self.non_negative()?;
        ensure!(value.fract() == 0.0, "{value} is not an integer");
        Ok(value as usize)
    }

    pub fn integers(&self) -> Result<Vec<usize>> {
        self.items().iter().map(Self::integer).collect()
    }

    /// The items of a list. Anything else counts as a list of one.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            scalar => std::slice::from_ref(scalar),
        }
    }

    /// The nesting depth of the first items.
    pub fn depth(&self) -> usize {
        match self {
            Self::List(items) => 1 + items.first().map_or(0, Self::depth),
            _ => 0,
        }
    }

    /// All numbers in order, which must not be negative.
    pub fn flatten(&self) -> Result<Vec<f64>> {
        match self {
            Self::List(items) => {
                Ok(items.iter().map(Self::flatten).collect::<Result<Vec<_>>>()?.concat())
            }
            scalar => Ok(vec![scalar.non_negative()?]),
        }
    }

    pub fn matrix(&self) -> Result<DMatrix<f64>> {
        let rows = self.items().iter().map(Self::flatten).collect::<Result<Vec<_>>>()?;
        let width = rows.first().map_or(0, Vec::len);
        ensure!(rows.iter().all(|row| row.len() == width), "the rows differ in length");
        Ok(DMatrix::from_row_slice(rows.len(), width, &rows.concat()))
    }
}
