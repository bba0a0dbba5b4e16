//! Exports an apparatus as a C header, whose tables are stored in flash.

use std::path::Path;

use super::calibration::{Calibration, flatten_operators};
use super::source_text::*;
use crate::error::{Result, bail};
use crate::model::problem::{DomainKind, Operators, Problem, transpose_hermitian};

/// The identifier prefix for a header at `path`, such as `james` for `james.h`, so that a program
/// can include several headers. `None` if the extension is not that of a header.
pub fn derive_prefix(path: &Path) -> Option<String> {
    let extension = path.extension()?.to_str()?.to_ascii_lowercase();
    if !["h", "hh", "hpp", "hxx"].contains(&extension.as_str()) {
        return None;
    }
    let stem = path.file_stem()?.to_string_lossy().to_ascii_lowercase();
    let words = stem.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    if words.first().is_none_or(|word| *word == "lbsda" || word.starts_with(char::is_numeric)) {
        words.insert(0, "table");
    }
    Some(words.join("_"))
}

/// A header with the operators, their `lbsda_apparatus`, and the file's counts if it has any.
pub fn render_header(calibration: &Calibration, prefix: &str) -> Result<String> {
    let Calibration { problem, efficiencies, dark_rates, seconds, names } = calibration;
    let (form, operator_len, numbers) = flatten_row_major(problem)?;
    let (dim, outcome_count) = (problem.dim, numbers.len() / operator_len);
    let (upper, upper_form) = (prefix.to_ascii_uppercase(), form.to_ascii_uppercase());
    let mut source = format!(
        "// An apparatus, for flash. Written by `lbsda export`.
// Build the library for it with: lbsda_link(firmware {form}:{dim})
#ifndef {upper}_TABLE_INCLUDED
#define {upper}_TABLE_INCLUDED

#include \"lbsda.h\"

#define {upper}_FORM LBSDA_{upper_form}
#define {upper}_DIM {dim}
#define {upper}_OUTCOMES {outcome_count}
"
    );
    let render_array = |comment: &str, element_type: &str, name: &str, items: &[String]| {
        format!(
            "\n// {comment}\nstatic {element_type} {prefix}_{name}[] = {{\n{}}};\n",
            wrap_items(items)
        )
    };

    let mut fields = String::new();
    for (values, name, comment, item_len) in [
        (&numbers, "operators", OPERATORS_COMMENT, operator_len),
        (efficiencies, "efficiencies", EFFICIENCIES_COMMENT, 1),
        (dark_rates, "dark_rates", DARK_RATES_COMMENT, 1),
    ] {
        if values.is_empty() {
            fields += "    {NULL, 0},\n";
        } else {
            source +=
                &render_array(comment, "const float", name, &format_c_floats(values, item_len)?);
            fields += &format!("    LBSDA_FLOATS({prefix}_{name}),\n");
        }
    }
    source += &format!(
        "
// For lbsda_measurement_init, lbsda_tracker_init and the like.
static const lbsda_apparatus {prefix}_apparatus = {{
    {upper}_FORM,
    {upper}_DIM,
{fields}}};
"
    );

    match format_integers(&problem.counts) {
        None => {
            source +=
                "\n// The file's counts are omitted: the library takes only uint32_t counts.\n"
        }
        Some(counts) if counts.is_empty() => {}
        Some(counts) => {
            source += &render_array(COUNTS_COMMENT, "const uint32_t", "counts", &counts);
            let comment = "The integration time of each count, for `seconds_each`.";
            source +=
                &render_array(comment, "const float", "seconds", &format_c_floats(seconds, 1)?);
        }
    }
    if !names.is_empty() {
        let (comment, name) = match problem.domain {
            DomainKind::Simplex => (NAMES_COMMENT, "names"),
            _ => (LABELS_COMMENT, "labels"),
        };
        let texts: Vec<_> = names.iter().map(|name| format_string_literal(name)).collect();
        source += &render_array(comment, "const char *const", name, &texts);
    }
    Ok(source + "\n#endif\n")
}

/// Returns the form's name, the number of floats per operator, and the floats of all operators.
fn flatten_row_major(problem: &Problem) -> Result<(&str, usize, Vec<f64>)> {
    let Problem { domain, dim, operators, .. } = problem;
    Ok(match (domain, operators) {
        (DomainKind::Simplex, Operators::Rows(_)) => ("rows", *dim, flatten_operators(operators)?),
        (DomainKind::Hermitian, Operators::Kets(_)) => {
            ("kets", 2 * dim, flatten_operators(operators)?)
        }
        (DomainKind::Hermitian, Operators::Matrices(entries)) => {
            let row_major = Operators::Matrices(transpose_hermitian(entries.clone()));
            ("matrices", 2 * dim * dim, flatten_operators(&row_major)?)
        }
        _ => bail!("the C library takes complex kets, complex matrices and the rows of a response"),
    })
}

/// C float literals, joined in groups of `item_len`.
fn format_c_floats(values: &[f64], item_len: usize) -> Result<Vec<String>> {
    Ok(format_floats(values)?.chunks(item_len).map(|item| item.join("f, ") + "f").collect())
}

/// Escapes user text. Octal escapes end after three digits, and `?` could start a trigraph.
fn format_string_literal(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
