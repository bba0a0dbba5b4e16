//! Exports an apparatus as a Rust module, whose tables are stored in flash.

use std::fmt::Write;

use super::calibration::{Calibration, flatten_operators};
use super::source_text::*;
use crate::error::Result;
use crate::model::problem::{DomainKind, Operators, Problem};

/// A module with the operators, their `Measurement`, and the file's counts if it has any.
pub fn render_module(calibration: &Calibration) -> Result<String> {
    let Calibration { problem, efficiencies, dark_rates, seconds, names } = calibration;
    let mut source = render_operators(problem)?;
    let (mut parameters, mut builder_calls) = (String::new(), String::new());
    for (values, name, comment) in [
        (efficiencies, "EFFICIENCIES", EFFICIENCIES_COMMENT),
        (dark_rates, "DARK_RATES", DARK_RATES_COMMENT),
    ] {
        if values.is_empty() {
            parameters += ", [f32; 0]";
        } else {
            source += &render_array(comment, name, "f32", &format_floats(values)?);
            parameters += ", &'static [f32; OUTCOMES]";
            write!(builder_calls, "?.with_{}(&{name})", name.to_lowercase())?;
        }
    }
    write!(
        source,
        "
#[rustfmt::skip]
pub type Measurement = lbsda_core::Measurement<Domain, &'static [Operator; OUTCOMES]{parameters}>;
pub type Tracker = lbsda_core::Tracker<Domain, &'static [Operator; OUTCOMES]>;

/// The apparatus. Fit counts with it, or give it to `Tracker::new`.
#[rustfmt::skip]
pub fn measurement() -> Result<Measurement, lbsda_core::Error> {{
    lbsda_core::Measurement::new(&OPERATORS){builder_calls}
}}
"
    )?;
    if !problem.counts.is_empty() {
        source += &match format_integers(&problem.counts) {
            Some(counts) => render_array(COUNTS_COMMENT, "COUNTS", "u32", &counts),
            None => render_array(COUNTS_COMMENT, "COUNTS", "f32", &format_floats(&problem.counts)?),
        };
        let comment = "The integration time of each count, for `Exposure::each`.";
        source += &render_array(comment, "SECONDS", "f32", &format_floats(seconds)?);
    }
    if !names.is_empty() {
        // User text appears only in escaped string literals.
        let literals: Vec<_> = names.iter().map(|name| format!("{name:?}")).collect();
        source += &match problem.domain {
            DomainKind::Simplex => render_array(NAMES_COMMENT, "NAMES", "&str", &literals),
            _ => render_array(LABELS_COMMENT, "LABELS", "&str", &literals),
        };
    }
    Ok(source)
}

/// The start of the module: its types and its operators.
fn render_operators(Problem { domain, dim, operators, .. }: &Problem) -> Result<String> {
    let is_complex = *domain == DomainKind::Hermitian;
    let numbers = format_floats(&flatten_operators(operators)?)?;
    let format_entry = |[re, im]: &[String; 2]| match is_complex {
        true => format!("c({re}, {im})"),
        false => re.clone(),
    };
    let entries = match operators {
        Operators::Rows(_) => numbers,
        _ => numbers.as_chunks().0.iter().map(format_entry).collect(),
    };
    let column_count = if matches!(operators, Operators::Matrices(_)) { *dim } else { 1 };
    let columns: Vec<_> =
        entries.chunks(*dim).map(|column| format!("[{}]", column.join(", "))).collect();
    let format_matrix = |columns: &[String]| format!("matrix([{}])", columns.join(", "));
    let matrices: Vec<_> = columns.chunks(column_count).map(format_matrix).collect();

    let mut source = format!(
        "//! An apparatus, for flash. Written by `lbsda export`.
#![allow(dead_code, clippy::approx_constant)]

use lbsda_core::nalgebra::{{self, ArrayStorage, SMatrix}};

pub const DIM: usize = {dim};
pub const OUTCOMES: usize = {};
pub type Domain = lbsda_core::{domain:?}<f32, DIM>;
pub type Entry = {};
pub type Operator = SMatrix<Entry, DIM, {column_count}>;

const fn matrix(columns: [[Entry; DIM]; {column_count}]) -> Operator {{
    nalgebra::Matrix::from_array_storage(ArrayStorage(columns))
}}
",
        matrices.len(),
        if is_complex { "nalgebra::Complex<f32>" } else { "f32" },
    );
    if is_complex {
        source += "\nconst fn c(re: f32, im: f32) -> Entry {\n    Entry::new(re, im)\n}\n";
    }
    Ok(source + &render_array(OPERATORS_COMMENT, "OPERATORS", "Operator", &matrices))
}

fn render_array(comment: &str, name: &str, element_type: &str, items: &[String]) -> String {
    let (len, body) = (items.len(), wrap_items(items));
    format!(
        "\n/// {comment}\n#[rustfmt::skip]\npub static {name}: [{element_type}; {len}] = [\n{body}];\n"
    )
}
