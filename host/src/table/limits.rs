//! Input size limits.

use std::fmt::{Debug, Display};
use std::ops::RangeInclusive;

use crate::error::{Result, ensure};

/// The size of a file that is read whole. A table that is read row by row may have any size.
pub const MAX_FILE_BYTES: usize = 128 << 20;
/// The size of a file of tomography counts, a state or a spectrum.
pub const MAX_MEASUREMENT_BYTES: usize = 48 << 20;
/// The values in one object, list or matrix in a file of counts or a state. Each takes up to 60
/// bytes.
pub const MAX_JSON_VALUES: usize = 1_000_000;
/// The rows of a table that is read whole, and the items of a list in JSON.
pub const MAX_ROWS: usize = 4_000_000;
pub const MAX_COLUMNS: usize = 20_000;
pub const MAX_ROW_BYTES: usize = 1 << 20;
/// The cells of an `.ods` workbook, or the strings and styles of an `.xlsx`. Each takes about 90
/// bytes.
pub const MAX_WORKBOOK_CELLS: usize = 2_000_000;
/// The cells of a workbook, up to the last one in each row. Each takes about 30 bytes.
pub const MAX_SHEET_CELLS: usize = 4_000_000;
/// The files inside a workbook.
pub const MAX_WORKBOOK_PARTS: usize = 10_000;
pub const MAX_SHEETS: usize = 256;
/// The depth of XML elements. `serde_json` has the same limit built in.
pub const MAX_NESTING: usize = 128;
/// The dimension of a density matrix, and the order of a permanent.
pub const MAX_MATRIX_DIM: usize = 1024;
pub const MAX_CHANNELS: usize = 1 << 20;
/// The components of a spectrum.
pub const MAX_COMPONENTS: usize = 4096;

/// The maximum size of a table.
#[derive(Clone, Copy)]
pub struct TableLimits {
    pub rows: usize,
    pub columns: usize,
}

impl TableLimits {
    pub const ANY: Self = Self::rows(MAX_ROWS);

    pub const fn rows(rows: usize) -> Self {
        Self { rows, columns: MAX_COLUMNS }
    }

    /// A square matrix, plus a column of labels.
    pub const fn square(order: usize) -> Self {
        Self { rows: order, columns: order + 1 }
    }
}

/// Rejects a `count` above `limit`. `noun` is a plural, such as "channels".
pub fn check_count(count: usize, limit: usize, noun: &str) -> Result<()> {
    ensure!(count <= limit, LimitExceeded: "{count} {noun} are more than the limit of {limit}");
    Ok(())
}

/// Rejects a `value` of `option` outside `range`.
pub fn check_range<T: PartialOrd + Debug>(
    option: impl Display,
    value: Option<T>,
    range: RangeInclusive<T>,
) -> Result<()> {
    let (min, max) = (range.start(), range.end());
    let is_in_range = value.is_none_or(|value| range.contains(&value));
    ensure!(is_in_range, "{option}: expected a number from {min:?} to {max:?}");
    Ok(())
}
