//! Reads tables of prices, price relatives and returns.

mod content;
mod dates;
mod fields;
mod layout;
mod quotes;
mod rows;
mod validation;

pub use self::content::{Content, ReturnUnit};
pub use self::dates::RowOrder;
use self::layout::Layout;
use self::quotes::Quotes;
use crate::error::{Context, Result};
use crate::model::portfolio::Market;
use crate::table::{ColumnChoices, Table};

const ROLES: &[&str] = &["date", "symbol", "price", "asset"];

#[derive(Clone, Debug, Default)]
pub struct MarketOptions {
    pub content: Content,
    /// The order of the rows. By default it is derived from the dates.
    pub row_order: Option<RowOrder>,
    /// Keeps only the dates on which every asset has a value.
    pub shared_dates: bool,
    /// Adds an asset named `cash`, with this interest per period.
    pub cash_rate: Option<f64>,
    pub choices: ColumnChoices,
}

impl Market {
    pub fn from_table(mut table: Table, options: &MarketOptions) -> Result<Self> {
        rows::remove_summary_rows(&mut table)?;
        let roles = table.assign_roles(&options.choices, ROLES)?;
        let (mut notes, mut warnings) = (Vec::new(), table.columns().warnings());
        let mut rows = rows::select_first_table(&table, &mut warnings);
        let layout = Layout::new(&table, roles, &rows, options.content, &mut notes)?;
        rows::remove_totals(&mut rows, &layout, &mut warnings)?;

        let content = match options.content {
            Content::Unstated if layout.has_price_names => Content::Prices,
            content => content,
        };
        let mut quotes = Quotes::new(&rows, &layout, content, options.row_order, &mut notes)?;
        content::check_content(content, &quotes)?;
        quotes.remove_incomplete_periods(content, options.shared_dates, &mut notes)?;
        notes.push(quotes.describe(content).into());
        let mut relatives = content::compute_relatives(content, &quotes)?;

        let mut names = quotes.names;
        if let Some(rate) = options.cash_rate {
            let periods = relatives.chunks(names.len());
            relatives = periods.flat_map(|row| row.iter().copied().chain([1.0 + rate])).collect();
            names.push("cash".into());
        }
        Ok(Self { notes, warnings, ..Self::new(names, relatives).context(layout.file.clone())? })
    }
}
