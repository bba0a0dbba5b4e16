//! The options of every command that reads a table.

use crate::table::{ColumnChoice, ColumnChoices, DecimalMark};

#[derive(clap::Args, Clone, Debug, Default)]
pub struct ColumnOptions {
    /// Which column holds what, by name or number: counts=C4, 'time(ms)=3', ignore=notes
    #[arg(long, value_name = "ROLE=NAME", help_heading = "Tables")]
    column: Vec<ColumnChoice>,
    /// The decimal mark, for a table in which 1,234 or 1.234 is ambiguous
    #[arg(long, value_name = "point|comma", help_heading = "Tables")]
    decimal: Option<DecimalMark>,
}

impl ColumnOptions {
    pub fn choices(&self) -> ColumnChoices {
        ColumnChoices { columns: self.column.clone(), decimal: self.decimal }
    }
}
