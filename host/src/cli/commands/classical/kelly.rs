//! `lbsda kelly`.

use std::path::PathBuf;

use crate::cli::commands::columns::ColumnOptions;
use crate::cli::commands::options::SolveOptions;
use crate::cli::commands::values::between;
use crate::cli::files::{self, file_name};
use crate::cli::output::CommandStatus;
use crate::error::{Context, Result};
use crate::formats::portfolio::{Content, MarketOptions, ReturnUnit, RowOrder};
use crate::model::portfolio::Market;
use crate::table::limits::TableLimits;

/// Find the constantly rebalanced portfolio that grew most, in hindsight
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lbsda kelly closing-prices.csv --prices --cash
  lbsda kelly monthly.csv --returns=percent --shared-dates")]
#[command(mut_arg("gap", |gap| gap.help(
    "Stop when the logarithm of the wealth is this close to its maximum [default: 1e-8]"
)))]
pub struct Kelly {
    /// Price relatives, prices or returns: a column per asset, or a row per date and symbol
    file: PathBuf,
    /// The file holds prices
    #[arg(long)]
    prices: bool,
    /// The file holds relatives, even if they resemble prices
    #[arg(long, conflicts_with = "prices")]
    relatives: bool,
    /// The file holds returns: a gain of 2% is the fraction 0.02 (the default), or 2 in per cent
    #[arg(long, value_name = "fraction|percent", require_equals = true, conflicts_with_all = ["prices", "relatives"])]
    returns: Option<Option<ReturnUnit>>,
    /// The order of the rows, if there are no dates or they cannot be parsed
    #[arg(long, value_name = "oldest-first|newest-first")]
    row_order: Option<RowOrder>,
    /// Use only the dates on which every asset has a value
    #[arg(long)]
    shared_dates: bool,
    /// Add an asset that keeps its value
    #[arg(long)]
    cash: bool,
    /// Add cash that earns this interest per period, such as 0.0001
    #[arg(long, value_name = "RATE", allow_negative_numbers = true, value_parser = between(-0.999, 0.999))]
    cash_rate: Option<f64>,
    #[command(flatten)]
    options: SolveOptions,
    #[command(flatten)]
    columns: ColumnOptions,
}

impl Kelly {
    pub fn run(self) -> Result<CommandStatus> {
        let content = match self.returns {
            Some(unit) => Content::Returns(unit),
            None if self.prices => Content::Prices,
            None if self.relatives => Content::Relatives,
            None => Content::Unstated,
        };
        let market_options = MarketOptions {
            content,
            row_order: self.row_order,
            shared_dates: self.shared_dates,
            cash_rate: self.cash_rate.or(self.cash.then_some(0.0)),
            choices: self.columns.choices(),
        };
        let market =
            Market::from_table(files::read_table(&self.file, TableLimits::ANY)?, &market_options)?;
        let portfolio = crate::analysis::portfolio::kelly(market, &self.options.settings())
            .with_context(|| file_name(&self.file))?;
        self.options.print(&portfolio)
    }
}
