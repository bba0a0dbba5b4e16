//! Converts prices and returns to price relatives.

use std::str::FromStr;

use super::quotes::Quotes;
use crate::error::{Error, Result, bail, ensure, message};
use crate::table::quote_text;

/// Without a stated unit, returns are fractions, and at least half must be below this. Larger ones
/// may be in per cent.
const MAX_MEDIAN_RETURN: f64 = 0.05;
/// Without an option, at least one relative must exceed this. Smaller values may be returns.
const MIN_LARGEST_RELATIVE: f64 = 0.25;
/// The periods that are sampled to check that relatives are not prices.
const SAMPLE_PERIODS: usize = 200;

/// What the values in a table are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Content {
    /// Prices if the columns are named so, and otherwise relatives, which are checked for
    /// plausibility.
    #[default]
    Unstated,
    Prices,
    Relatives,
    /// Relatives minus 1. The unit applies to the values for which the table states none.
    Returns(Option<ReturnUnit>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReturnUnit {
    /// A gain of 2% is 0.02.
    Fraction,
    Percent,
}

impl FromStr for ReturnUnit {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "fraction" => Ok(Self::Fraction),
            "percent" => Ok(Self::Percent),
            _ => bail!("expected fraction or percent"),
        }
    }
}

impl Content {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Prices => "prices",
            Self::Unstated | Self::Relatives => "price relatives",
            Self::Returns(Some(ReturnUnit::Percent)) => "returns in per cent",
            Self::Returns(_) => "returns",
        }
    }

    /// Kenneth French's data library writes −99.99 or −999 for a missing return.
    pub(super) fn is_missing_code(self, value: f64) -> bool {
        matches!(self, Self::Returns(_)) && (value == -99.99 || value == -999.0)
    }
}

/// Returns whether the cell of `quotes.values[index]` has a per cent sign, and whether its header has.
fn find_percent_signs(quotes: &Quotes, index: usize) -> [bool; 2] {
    let (row, column) = quotes.locate(index);
    [row.is_some_and(|row| row.is_percent(column.index)), column.has_percent_unit]
}

/// Rejects values that contradict `content`, or for which its default is implausible.
pub(super) fn check_content(content: Content, quotes: &Quotes) -> Result<()> {
    let (values, file) = (&quotes.values, &quotes.layout.file);
    let non_zero = || (0..values.len()).filter(|&index| values[index].abs() > 0.0);
    let is_percent = |index: &usize| find_percent_signs(quotes, *index) != [false; 2];
    let add_unit = message!(
        "add {OPT_RETURNS}=fraction if a gain of 2% is written as 0.02, or {OPT_RETURNS}=percent if as 2"
    );
    match content {
        Content::Returns(None) => {
            let unitless: Vec<_> = non_zero().filter(|index| !is_percent(index)).collect();
            let large_count =
                unitless.iter().filter(|&&index| values[index].abs() > MAX_MEDIAN_RETURN).count();
            let is_mixed = !unitless.is_empty() && unitless.len() < non_zero().count();
            ensure!(
                !is_mixed && 2 * large_count <= unitless.len(),
                "{file}: some returns have no unit, and may be in per cent: {add_unit}"
            );
        }
        Content::Returns(Some(ReturnUnit::Fraction)) => {
            if let Some(index) =
                non_zero().find(|&index| find_percent_signs(quotes, index) == [false, true])
            {
                let cause = message!(
                    "the header states per cent, which contradicts {OPT_RETURNS}=fraction"
                );
                return Err(quotes.cell_error(index, cause));
            }
        }
        Content::Unstated => {
            if let Some(index) = non_zero().find(is_percent) {
                let cause = message!(
                    "the value is in per cent: add {OPT_RETURNS}=percent, or {OPT_RELATIVES} if 100% is no change"
                );
                return Err(quotes.cell_error(index, cause));
            }
            if let Some(index) = values.iter().position(|&value| value < 0.0) {
                let cause = message!("{} is negative; for returns, {add_unit}", values[index]);
                return Err(quotes.cell_error(index, cause));
            }
            ensure!(
                values.iter().any(|&value| value > MIN_LARGEST_RELATIVE),
                "{file}: no value is a price relative near 1; for returns, {add_unit}; otherwise add \
                 {OPT_PRICES} or {OPT_RELATIVES}"
            );
            if let Some(asset) = find_price_series(values, quotes.names.len()) {
                bail!(
                    "{file}: {} may hold prices, not price relatives near 1: add {OPT_PRICES} or {OPT_RELATIVES}",
                    quote_text(&quotes.names[asset])
                );
            }
        }
        _ => {}
    }
    Ok(())
}

/// Finds an asset whose values x have a mean |ln(xₜ₊₁/xₜ)| far below their mean |ln xₜ|, as prices do.
fn find_price_series(values: &[f64], width: usize) -> Option<usize> {
    let period_count = values.len() / width;
    let compute_level = |asset: usize| {
        let periods = (0..period_count - 1).step_by(period_count.div_ceil(SAMPLE_PERIODS));
        let pairs =
            periods.map(|period| [period, period + 1].map(|it| values[it * width + asset].ln()));
        let pairs: Vec<_> = pairs.filter(|pair| !pair.iter().any(|x| x.is_nan())).collect();
        let level: f64 = pairs.iter().map(|[value, _]| value.abs()).sum();
        let change: f64 = pairs.iter().map(|[value, next]| (next - value).abs()).sum();
        if change > 0.0 && change < 0.25 * level { level / pairs.len() as f64 } else { 0.0 }
    };
    let levels: Vec<_> = (0..width).map(compute_level).collect();
    // The relatives of a deposit also change slowly, so a level near 1 counts only in most assets.
    let min_level =
        if 2 * levels.iter().filter(|&&level| level > 0.02).count() > width { 0.02 } else { 1.0 };
    levels.iter().position(|&level| level > min_level)
}

/// Returns the relatives, with a row for each period.
pub(super) fn compute_relatives(content: Content, quotes: &Quotes) -> Result<Vec<f64>> {
    let (values, width) = (&quotes.values, quotes.names.len());
    if content == Content::Prices {
        ensure!(
            values.len() > width,
            "{} has one row of prices, and a period needs two",
            quotes.layout.file
        );
        if let Some(index) = values.iter().position(|price| !(1e-100..1e100).contains(price)) {
            return Err(quotes.cell_error(
                index,
                format!("the price is {:?}; expected 1e-100 to 1e100", values[index]),
            ));
        }
        return Ok(values.iter().zip(&values[width..]).map(|(start, end)| end / start).collect());
    }
    let convert = |(index, &value): (usize, &f64)| {
        // A cell with a per cent sign is parsed as a fraction, and is not divided again.
        let [in_cell, in_header] = if content == Content::Unstated {
            [false; 2]
        } else {
            find_percent_signs(quotes, index)
        };
        let is_percent =
            !in_cell && (in_header || content == Content::Returns(Some(ReturnUnit::Percent)));
        let is_return = matches!(content, Content::Returns(_));
        let relative = f64::from(is_return) + if is_percent { value / 100.0 } else { value };
        let cause = match () {
            _ if relative >= 0.0 => return Ok(relative),
            _ if !is_return => message!(
                "{value} is negative; for returns, give {OPT_RETURNS} in place of {OPT_RELATIVES}"
            ),
            _ if is_percent || in_cell => message!("the return is below -100%"),
            _ => {
                message!("the return {value} is below -1; for per cent, give {OPT_RETURNS}=percent")
            }
        };
        Err(quotes.cell_error(index, cause))
    };
    values.iter().enumerate().map(convert).collect()
}
