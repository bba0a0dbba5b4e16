//! Decodes text, workbooks and JSON, and parses tables. Every command reads its files through this
//! module.

mod binary;
mod cells;
mod columns;
mod decimal_mark;
mod document;
mod heading;
mod in_memory;
pub mod json;
pub mod limits;
mod names;
mod number;
mod preamble;
mod quoting;
mod records;
mod roles;
mod separator;
mod skipped;
mod stream;
mod units;
mod workbook;

pub use self::cells::Cell;
pub use self::columns::{Columns, Row};
pub use self::decimal_mark::DecimalMark;
pub use self::document::{Document, parse_sheet_name, read_bytes};
pub use self::heading::{Heading, StatedValue};
pub use self::in_memory::Table;
pub use self::names::{matches_synonym, split_unit};
pub use self::number::{is_missing_value, parse_complex};
pub use self::quoting::{format_list, quote_text};
pub use self::roles::{ColumnChoice, ColumnChoices, Roles};
pub use self::stream::RowStream;
pub use self::units::{Dimension, Unit};
pub use self::workbook::Sheet;
