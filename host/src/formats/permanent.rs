//! A square matrix, from memory or from a table.

use nalgebra::{Complex, DMatrix};

use crate::error::{Context, Message, Result, ensure, format_error};
use crate::table::limits::{self, MAX_MATRIX_DIM, TableLimits};
use crate::table::{ColumnChoices, Table};

/// Cells with fewer significant digits than this are treated as exact, not as rounded.
const MIN_ROUNDED_DIGITS: usize = 5;
const MAX_ROUNDING: f64 = 5e-5;
/// The relative error that arithmetic in f64 leaves in the entries of a computed matrix.
const MIN_ROUNDING: f64 = 1e-13;

pub struct SquareMatrix {
    /// The names of the matrix, its rows and its columns in messages.
    pub(crate) source: String,
    rows: Vec<u64>,
    columns: Vec<String>,
    pub(crate) entries: DMatrix<Complex<f64>>,
    /// The relative error that rounding to the file's digits may have left in an entry.
    pub(crate) rounding_error: f64,
    pub(crate) warnings: Vec<Message>,
}

impl SquareMatrix {
    pub const TABLE_LIMITS: TableLimits = TableLimits::square(MAX_MATRIX_DIM);

    /// Validates `entries`. `source` is the name in messages.
    pub fn new(source: &str, entries: DMatrix<Complex<f64>>) -> Result<Self> {
        let (order, width) = entries.shape();
        check_square(source, order, width)?;
        limits::check_count(order, MAX_MATRIX_DIM, "rows").context(source.to_owned())?;
        let is_finite = |entry: &Complex<f64>| entry.re.is_finite() && entry.im.is_finite();
        ensure!(entries.iter().all(is_finite), "{source}: an entry is not a finite number");
        let columns = (1..=order).map(|j| format!("column {j}")).collect();
        let rows = (1..=order as u64).collect();
        Ok(Self {
            source: source.into(),
            rows,
            columns,
            entries,
            rounding_error: MIN_ROUNDING,
            warnings: Vec::new(),
        })
    }

    /// Names above and to the left of the entries are optional.
    pub fn from_table(mut table: Table, choices: &ColumnChoices) -> Result<Self> {
        table.remove_summary_rows()?;
        let mut columns: Vec<_> = table.assign_roles(choices, &[])?.unassigned_columns().collect();
        let (header, order) = (table.columns(), table.rows().len());
        let is_unnamed = header.names().is_some_and(|names| names[0].is_empty());
        let has_labels = is_unnamed || table.rows().all(|row| !row.is_number(0));
        columns.retain(|&column| {
            let is_label = column == 0 && has_labels || table.is_text_column(column);
            !is_label || header.column_count() == order
        });
        check_square(header.file(), order, columns.len())?;
        let (mut entries, mut digits) = (DMatrix::zeros(order, order), 0);
        for (i, row) in table.rows().enumerate() {
            for (j, &column) in columns.iter().enumerate() {
                entries[(i, j)] = row.parse_complex(column)?;
                digits = digits.max(count_significant_digits(row.text(column)));
            }
        }
        let rounding_error = match digits {
            MIN_ROUNDED_DIGITS.. => 10f64.powi(1 - digits.min(14) as i32).min(MAX_ROUNDING),
            _ => MIN_ROUNDING,
        };
        Ok(Self {
            source: header.file().into(),
            rows: table.rows().map(|row| row.line_number()).collect(),
            columns: columns.iter().map(|&column| header.label(column)).collect(),
            entries,
            rounding_error,
            warnings: header.warnings(),
        })
    }

    /// Returns the Hermitian part, scaled to a unit diagonal. A zero row remains zero.
    pub(crate) fn scale_to_unit_diagonal(&self) -> Result<DMatrix<Complex<f64>>> {
        let order = self.entries.nrows();
        let entry_error = |i: usize, j: usize, cause: String| {
            format_error!("{}, row {}, {}: {cause}", self.source, self.rows[i], self.columns[j])
        };
        if let Some(i) = (0..order).find(|&i| self.entries[(i, i)].re < 0.0) {
            let cause = "the matrix is not positive semidefinite: this diagonal entry is negative";
            return Err(entry_error(i, i, cause.into()));
        }
        let roots: Vec<_> = (0..order).map(|i| self.entries[(i, i)].re.sqrt()).collect();
        let mut unit = DMatrix::<Complex<f64>>::zeros(order, order);
        for (i, j) in (0..order).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let (entry, conjugate) = (self.entries[(i, j)], self.entries[(j, i)].conj());
            let (modulus, max_modulus) = (entry.re.hypot(entry.im), roots[i] * roots[j]);
            let difference = entry - conjugate;
            if difference.re.hypot(difference.im)
                > 2.0 * self.rounding_error * max_modulus.max(modulus)
            {
                let (row, column) = (self.rows[j], &self.columns[i]);
                let cause = match i == j {
                    true => "this diagonal entry is not real".into(),
                    false => {
                        format!("this entry is not the conjugate of the one in row {row}, {column}")
                    }
                };
                return Err(entry_error(
                    i,
                    j,
                    format!("the matrix is not Hermitian (symmetric, if real): {cause}"),
                ));
            }
            if modulus > 1.001 * max_modulus {
                let cause = "the matrix is not positive semidefinite: this entry is larger than \
                             the geometric mean of the diagonal entries in its row and column";
                return Err(entry_error(i, j, cause.into()));
            }
            if modulus > 0.0 {
                unit[(i, j)] = (entry - difference * 0.5) / roots[i] / roots[j];
                unit[(j, i)] = unit[(i, j)].conj();
            }
        }
        Ok(unit)
    }
}

fn check_square(source: &str, rows: usize, columns: usize) -> Result<()> {
    ensure!(
        rows == columns && rows > 0,
        "{source}: the matrix is not square: it has {rows} rows and {columns} columns"
    );
    Ok(())
}

/// Returns the largest number of significant digits in any fractional number of a cell.
fn count_significant_digits(cell: &str) -> usize {
    let numbers = cell.split(|c: char| !c.is_ascii_digit() && c != '.' && c != ',');
    let digits = |number: &str| {
        number.trim_start_matches(['0', '.', ',']).bytes().filter(u8::is_ascii_digit).count()
    };
    numbers.filter(|number| number.contains(['.', ','])).map(digits).max().unwrap_or(0)
}
