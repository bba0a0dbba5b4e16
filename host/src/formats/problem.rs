//! Problem files, as `lbsda solve` reads them.

use std::fmt;

use lbsda_core::operator::Pauli;
use serde::de::{Deserialize, Deserializer, Error as _, MapAccess, Visitor};

use crate::error::{Context, Result, bail, ensure};
use crate::model::problem::{DomainKind, Operators, Problem, transpose_hermitian};
use crate::table::json::{List, NumberArray, Skipped, duplicate_key_error, parse_json};
use crate::table::limits::{self, MAX_ROWS};
use crate::table::quote_text;

const KEYS: &str = "domain, operators, kets, paulis, weights, indices, batch and comment";

pub struct ProblemFile {
    pub problem: Problem,
    /// The events in order, each the index of an outcome.
    pub indices: Option<Vec<u32>>,
    pub batch: Option<u32>,
}

impl ProblemFile {
    /// Parses the JSON `text` of the file `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let keys: ProblemFields = parse_json(name, text)?;
        keys.into_problem_file().with_context(|| name.to_owned())
    }

    /// A problem and the `indices` of its events.
    pub fn with_events(problem: Problem, indices: Option<&[f64]>) -> Result<Self> {
        let last = problem.counts.len().saturating_sub(1);
        let index = |(&index, number): (&f64, usize)| {
            to_integer(index, 0, last as u32).with_context(|| {
                format!(
                    "entry {number} of \"indices\" is {index}; expected an integer from 0 to {last}"
                )
            })
        };
        let indices = indices.map(|indices| indices.iter().zip(1..).map(index).collect());
        Ok(Self { problem, indices: indices.transpose()?, batch: None })
    }
}

#[derive(Default)]
struct ProblemFields {
    domain: Option<String>,
    operators: Option<NumberArray>,
    kets: Option<NumberArray>,
    paulis: Option<List<PauliText, MAX_ROWS>>,
    weights: Option<List<f64, MAX_ROWS>>,
    indices: Option<Vec<f64>>,
    batch: Option<f64>,
}

// Not derived, because keys are case-insensitive.
impl<'de> Deserialize<'de> for ProblemFields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for ProblemFields {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .write_str("an object with \"domain\" and one of \"operators\", \"kets\" or \"paulis\"")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            let is_duplicate = match key.trim().to_lowercase().as_str() {
                "domain" => std::mem::replace(&mut self.domain, map.next_value()?).is_some(),
                "operators" => std::mem::replace(&mut self.operators, map.next_value()?).is_some(),
                "kets" => std::mem::replace(&mut self.kets, map.next_value()?).is_some(),
                "paulis" => std::mem::replace(&mut self.paulis, map.next_value()?).is_some(),
                "weights" => std::mem::replace(&mut self.weights, map.next_value()?).is_some(),
                "indices" => std::mem::replace(&mut self.indices, map.next_value()?).is_some(),
                "batch" => std::mem::replace(&mut self.batch, map.next_value()?).is_some(),
                // A reference trace is a problem file that also holds the expected iterates.
                "comment" | "average_after_step" => map.next_value::<Skipped>().map(|_| false)?,
                _ => {
                    let key = quote_text(&key);
                    return Err(A::Error::custom(format_args!(
                        "the key {key} is unknown; the keys are {KEYS}"
                    )));
                }
            };
            if is_duplicate {
                return Err(duplicate_key_error(&key));
            }
        }
        Ok(self)
    }
}

impl ProblemFields {
    fn into_problem_file(self) -> Result<ProblemFile> {
        let domain =
            match self.domain.context("\"domain\" is missing")?.trim().to_lowercase().as_str() {
                "simplex" => DomainKind::Simplex,
                "symmetric" => DomainKind::Symmetric,
                "hermitian" => DomainKind::Hermitian,
                other => {
                    bail!("the domain {} is not simplex, symmetric or hermitian", quote_text(other))
                }
            };
        let (outcomes, dim, operators) = match (self.operators, self.kets, self.paulis) {
            (Some(array), None, None) => convert_operators(array, domain)?,
            (None, Some(array), None) => convert_kets(array, domain)?,
            (None, None, Some(List(strings))) => convert_paulis(strings)?,
            _ => bail!("give exactly one of \"operators\", \"kets\" and \"paulis\""),
        };

        if domain != DomainKind::Simplex {
            limits::check_count(dim, limits::MAX_MATRIX_DIM, "dimensions")?;
        }

        let counts = self.weights.map_or_else(|| vec![1.0; outcomes], |List(weights)| weights);
        ensure!(
            counts.len() == outcomes,
            "there are {} weights for {outcomes} operators",
            counts.len()
        );
        let batch = self
            .batch
            .map(|batch| {
                to_integer(batch, 1, u32::MAX).context("\"batch\" must be a positive integer")
            })
            .transpose()?;
        let problem = Problem { domain, dim, operators, counts, background: None };
        Ok(ProblemFile { batch, ..ProblemFile::with_events(problem, self.indices.as_deref())? })
    }
}

/// Accepts a float, because some programs write every number with a decimal point.
fn to_integer(value: f64, min: u32, max: u32) -> Option<u32> {
    (value.fract() == 0.0 && (f64::from(min)..=f64::from(max)).contains(&value))
        .then_some(value as u32)
}

fn convert_operators(array: NumberArray, domain: DomainKind) -> Result<(usize, usize, Operators)> {
    Ok(match (domain, array.shape.as_slice()) {
        (_, [0, ..]) => bail!("there are no operators"),
        (DomainKind::Simplex, &[outcomes, dim]) if !array.is_complex() => {
            (outcomes, dim, Operators::Rows(array.re))
        }
        (DomainKind::Simplex, _) => {
            bail!("on the simplex, \"operators\" is a list of rows of real numbers")
        }
        (_, &[outcomes, dim, columns]) if dim == columns => {
            (outcomes, dim, Operators::Matrices(transpose_hermitian(array.into_complex())))
        }
        _ => bail!(
            "in this domain, \"operators\" is a list of square matrices; vectors belong under \"kets\""
        ),
    })
}

fn convert_kets(array: NumberArray, domain: DomainKind) -> Result<(usize, usize, Operators)> {
    let &[outcomes, dim] = array.shape.as_slice() else {
        bail!("\"kets\" must be a list of at least one vector")
    };
    let kets = array.into_complex();
    // The simplex uses only the diagonal of vv*.
    let rows = || Operators::Rows(kets.iter().map(|amplitude| amplitude.norm_sqr()).collect());
    Ok((outcomes, dim, if domain == DomainKind::Simplex { rows() } else { Operators::Kets(kets) }))
}

fn convert_paulis(strings: Vec<PauliText>) -> Result<(usize, usize, Operators)> {
    let paulis: Vec<_> = strings.into_iter().map(|PauliText(pauli)| pauli).collect();
    let dim = paulis.first().context("there are no Pauli strings")?.dim();
    Ok((paulis.len(), dim, Operators::Paulis(paulis)))
}

#[derive(serde::Deserialize)]
#[serde(try_from = "String")]
struct PauliText(Pauli);

impl TryFrom<String> for PauliText {
    type Error = crate::error::Error;

    fn try_from(text: String) -> Result<Self> {
        let max_qubits = limits::MAX_MATRIX_DIM.ilog2() as usize;
        limits::check_count(text.trim().len().saturating_sub(1), max_qubits, "qubits")?;
        Pauli::parse(text.trim()).map(Self).with_context(|| {
            format!("{} is not a sign followed by the letters I, X, Y and Z", quote_text(&text))
        })
    }
}
