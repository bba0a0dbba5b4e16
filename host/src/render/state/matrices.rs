//! The density matrix as text.

use nalgebra::Complex;

use super::{decimals, format_number};
use crate::analysis::state::Analysis;
use crate::linalg::folded::Matrix;

/// Above this dimension, the text shows only the largest elements.
const MAX_PRINTED_DIM: usize = 10;

type Part = fn(&Complex<f64>) -> f64;

/// The two parts of a complex number, by name.
pub const PARTS: [(&str, Part); 2] = [("Re", |z| z.re), ("Im", |z| z.im)];

/// A square matrix with named rows and columns, in cells of `width` characters.
pub fn format_grid(
    title: &str,
    dim: usize,
    width: usize,
    name: &dyn Fn(usize) -> String,
    cell: &dyn Fn(usize, usize) -> String,
) -> String {
    let format_line = |head: &str, cell: &dyn Fn(usize) -> String| {
        (0..dim).fold(format!("{head:<0$}", width - 3), |line, column| {
            format!("{line}{:>width$}", cell(column))
        })
    };
    let rows = (0..dim).map(|row| format_line(&name(row), &|column| cell(row, column)));
    [format_line(title, name)].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

impl Analysis {
    /// The density matrix, and its standard deviations if there are any.
    pub fn format_matrices(&self) -> String {
        let head = if self.has_undetermined_quantity() {
            "One of many matrices that fit equally well:\n"
        } else {
            ""
        };
        let foot = self.errors.as_ref().map(|errors| {
            let means = if self.goodness.is_poor() { "measured data" } else { "fit" };
            format!(
                "\n\n± is one standard deviation from shot noise only, by {} draws around the {means}.",
                errors.resamples
            )
        });
        format!("{head}{}{}", self.format_elements(), foot.unwrap_or_default())
    }

    fn format_elements(&self) -> String {
        let (state, errors) = (&self.metrics.state, self.errors.as_ref());
        let errors = errors.map(|errors| &errors.deviation.state);
        if state.nrows() > MAX_PRINTED_DIM {
            return self.format_largest_elements(errors);
        }
        let mut blocks = Vec::new();
        for (prefix, matrix) in [("", Some(state)), ("± ", errors)] {
            for (name, part) in PARTS {
                blocks.extend(matrix.map(|matrix| {
                    let cell = |row, column| format_number(part(&matrix[(row, column)]), 4);
                    let basis_name = |index| self.system.basis_name(index);
                    format_grid(&format!("{prefix}{name} ρ"), matrix.nrows(), 9, &basis_name, &cell)
                }));
            }
        }
        blocks.join("\n\n")
    }

    fn format_largest_elements(&self, errors: Option<&Matrix>) -> String {
        let state = &self.metrics.state;
        let upper =
            (0..state.nrows()).flat_map(|row| (row..state.nrows()).map(move |index| (row, index)));
        let mut indices: Vec<_> = upper.collect();
        indices.sort_by(|&a, &b| state[b].norm_sqr().total_cmp(&state[a].norm_sqr()));
        let line = |&position: &(usize, usize)| {
            let [row, column] = [position.0, position.1].map(|index| self.system.basis_name(index));
            let [re, im] = PARTS.map(|(_, part)| {
                let (value, error) =
                    (part(&state[position]), errors.map(|item| part(&item[position])));
                let digits = error.map_or(4, |error| decimals(error.max(1e-6)));
                let error = error.map(|error| format!(" ± {}", format_number(error, digits)));
                format_number(value, digits) + &error.unwrap_or_default()
            });
            format!("\n{:<18} Re {re:>7}   Im {im:>7}", format!("ρ[{row}, {column}]"))
        };
        let lines: String = indices.iter().take(12).map(line).collect();
        format!("The largest elements of ρ (--json prints all):{lines}")
    }
}
