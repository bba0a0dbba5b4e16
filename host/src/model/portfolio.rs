//! Price relatives by period and asset.

use std::collections::HashSet;

use crate::error::{Message, Result, bail, ensure};
use crate::table::limits::{self, MAX_COLUMNS};
use crate::table::quote_text;

#[derive(Clone, Debug)]
pub struct Market {
    pub(crate) names: Vec<String>,
    pub(crate) relatives: Vec<f64>,
    pub(crate) notes: Vec<Message>,
    pub(crate) warnings: Vec<Message>,
}

impl Market {
    /// `relatives` is row-major, with a row for each period. A relative is the price at the end of
    /// the period divided by the price at its start.
    pub fn new(names: Vec<String>, relatives: Vec<f64>) -> Result<Self> {
        let (asset_count, value_count) = (names.len(), relatives.len());
        limits::check_count(asset_count, MAX_COLUMNS + 1, "assets")?;
        ensure!(
            value_count > 0 && value_count.is_multiple_of(asset_count),
            "{value_count} relatives are not a positive multiple of {asset_count} assets"
        );
        if let Some(index) = relatives.iter().position(|x| !(0.0..=f64::MAX).contains(x)) {
            let (name, period) = (quote_text(&names[index % asset_count]), index / asset_count + 1);
            bail!(
                "the relative of {name} in period {period} is {}; expected a finite value >= 0",
                relatives[index]
            );
        }
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
            bail!("two assets are named {}", quote_text(name));
        }
        Ok(Self { names, relatives, notes: Vec::new(), warnings: Vec::new() })
    }
}
