//! `lbsda permanent`.

use std::path::PathBuf;

use crate::analysis::permanent;
use crate::cli::commands::columns::ColumnOptions;
use crate::cli::commands::options::SolveOptions;
use crate::cli::files;
use crate::cli::output::CommandStatus;
use crate::error::Result;
use crate::formats::permanent::SquareMatrix;

/// Bound the permanent of a positive semidefinite matrix
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lbsda permanent matrix.csv --json")]
#[command(mut_arg("gap", |gap| gap.help(
    "Stop when ln(upper bound) is this close to its best [default: 0.001 up to order 16, \
     rising to 1% of the distance between the bounds]"
)))]
pub struct Permanent {
    /// A square table, with real cells or complex ones such as 1-2i
    file: PathBuf,
    #[command(flatten)]
    options: SolveOptions,
    #[command(flatten)]
    columns: ColumnOptions,
}

impl Permanent {
    pub fn run(self) -> Result<CommandStatus> {
        let table = files::read_table(&self.file, SquareMatrix::TABLE_LIMITS)?;
        let matrix = SquareMatrix::from_table(table, &self.columns.choices())?;
        self.options.print(&permanent::bounds(&matrix, &self.options.settings())?)
    }
}
