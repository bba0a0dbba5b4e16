//! Selects one column for each asset from headers such as `Close`, `AAPL.Volume` or
//! `('Adj Close', 'AAPL')`.

use std::collections::HashMap;

use crate::error::{Result, bail, ensure};
use crate::table::{Columns, format_list, matches_synonym, quote_text};

/// In order of priority among the columns of one asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Field {
    /// The close, adjusted for dividends and splits.
    AdjustedClose,
    Close,
    Return,
    /// The open, the high or the low.
    Intraday,
    Volume,
    Other,
}

#[rustfmt::skip]
const FIELD_NAMES: &[(Field, &[&str])] = &[
    (Field::AdjustedClose, &["adj close", "adjusted close", "adjusted", "close adj", "adj price"]),
    (Field::Close, &[
        "close", "closing price", "close price", "close/last", "last", "last price", "px last",
        "price", "prc", "nav", "settle", "schluss", "schlusskurs", "zuletzt", "kurs", "clôture",
        "dernier", "cierre", "último", "chiusura", "fechamento", "zamkniecie", "收盘", "收盘价", "終値",
    ]),
    (Field::Return, &["return", "returns", "ret", "rendite", "rendement"]),
    (Field::Intraday, &[
        "open", "high", "low", "open price", "high price", "low price", "eröffnung", "erster",
        "hoch", "tief", "ouverture", "plus haut", "plus bas", "apertura", "máximo", "mínimo",
        "otwarcie", "najwyzszy", "najnizszy", "开盘", "最高", "最低", "开盘价", "最高价", "最低价",
        "始値", "高値", "安値",
    ]),
    (Field::Volume, &[
        "volume", "vol", "volumen", "wolumen", "turnover", "umsatz", "stücke", "shares traded",
        "成交量", "成交额", "出来高",
    ]),
    (Field::Other, &[
        "dividend", "dividends", "stock splits", "splits", "capital gains", "change", "chg",
        "pct chg", "pre close", "prev close", "previous close", "amount", "vwap", "market cap",
        "open interest", "openint", "adj open", "adj high", "adj low", "adj volume",
    ]),
];

impl Field {
    fn from_name(name: &str) -> Option<Self> {
        FIELD_NAMES.iter().find(|(_, names)| matches_synonym(name, names)).map(|&(field, _)| field)
    }

    pub fn is_price(self) -> bool {
        self <= Self::Close
    }
}

/// A column, with the field and the asset that its header names.
#[derive(Clone)]
pub(super) struct ParsedHeader {
    pub column: usize,
    pub name: String,
    pub field: Option<Field>,
    /// Empty if the header is only a field.
    asset: String,
}

impl ParsedHeader {
    pub fn without_field(columns: &Columns, column: usize) -> Self {
        Self { column, name: columns.name(column), field: None, asset: String::new() }
    }

    /// The field, if the header names no asset.
    pub fn bare_field(&self) -> Option<Field> {
        self.field.filter(|_| self.asset.is_empty())
    }
}

/// True for up to four capitals, such as `LOW` or `DAY`.
pub(super) fn may_be_ticker(name: &str) -> bool {
    name.len() <= 4 && name == name.to_uppercase()
}

/// Parses the headers of `candidates`. yfinance writes a row of fields and a row of tickers, in
/// either order.
pub(super) fn parse_headers(columns: &Columns, candidates: &[usize]) -> Vec<ParsedHeader> {
    let upper_row = columns.headings_above().last().map_or(&[][..], |heading| &heading.cells);
    // A spreadsheet writes a name that spans several columns into the first of them.
    let upper_name =
        |column: usize| upper_row.iter().take(column + 1).rfind(|cell| !cell.is_empty());
    let has_two_rows = upper_row.iter().skip(1).any(|cell| !cell.is_empty())
        && upper_row.len() <= columns.column_count();
    let is_value = |name: &str| Field::from_name(name).is_some_and(|field| field <= Field::Return);
    let has_fields_above = has_two_rows && upper_row[1..].iter().any(|cell| is_value(cell));
    let value_count = candidates.iter().filter(|&&column| is_value(&columns.name(column))).count();
    let has_fields_below =
        has_two_rows && value_count > usize::from(upper_row.len() < columns.column_count());
    let parse = |&column: &usize| {
        let name = columns.name(column);
        let with_field = |field, asset| (Field::from_name(field).unwrap_or(Field::Other), asset);
        let parts = match upper_name(column) {
            Some(field) if has_fields_above => Some(with_field(field, name.as_str())),
            Some(asset) if has_fields_below => Some(with_field(&name, asset)),
            _ => split_name(&name),
        };
        let (field, asset) = (parts.map(|it| it.0), parts.map_or("", |it| it.1).into());
        ParsedHeader { column, name, field, asset }
    };
    candidates.iter().map(parse).collect()
}

/// Returns the field at either end of `name`, and the rest, which names the asset.
fn split_name(name: &str) -> Option<(Field, &str)> {
    let is_separator = |c: char| " _.,:-/()[]'\"".contains(c);
    let name = name.trim_matches(is_separator);
    let indices: Vec<_> =
        name.match_indices(is_separator).map(|(index, _)| index).take(8).collect();
    // Longer fields come first, so that `Adj Close` is not the close of an asset named Adj.
    let suffixes = indices.iter().map(|&index| (&name[index..], &name[..index]));
    let prefixes = indices.iter().rev().map(|&index| name.split_at(index));
    let splits =
        [(name, "")].into_iter().chain(suffixes).chain(prefixes).filter_map(|(field, asset)| {
            Some((
                Field::from_name(field.trim_matches(is_separator))?,
                asset.trim_matches(is_separator),
            ))
        });
    // In `Close_LOW` the field is the close, and LOW is the ticker.
    splits.min_by_key(|&(field, asset)| (!asset.is_empty(), field))
}

/// Returns one column for each asset. A word such as `Low` is a field only if the same asset has a
/// close or a return.
pub(super) fn select_assets(
    mut headers: Vec<ParsedHeader>,
    prefers_returns: bool,
    file: &str,
) -> Result<Vec<ParsedHeader>> {
    let has_intraday =
        headers.iter().filter(|it| it.bare_field() == Some(Field::Intraday)).count() >= 3;
    let is_bare_price = |it: &ParsedHeader| {
        it.bare_field().is_some_and(Field::is_price) && !may_be_ticker(&it.name)
    };
    // Among other tickers, NAV, LOW and VOL are tickers too.
    if headers.iter().any(|it| it.field.is_none())
        && !has_intraday
        && !headers.iter().any(is_bare_price)
    {
        headers.iter_mut().filter(|it| may_be_ticker(&it.name)).for_each(|it| it.field = None);
    }
    let priority =
        |it: &ParsedHeader| (!(prefers_returns && it.field == Some(Field::Return)), it.field);
    let (mut best, mut column_counts) =
        (HashMap::<&str, &ParsedHeader>::new(), HashMap::<&str, usize>::new());
    for header in &headers {
        *column_counts.entry(&header.asset).or_default() += 1;
        if header.field.is_some_and(|field| field <= Field::Return) {
            let current = best.entry(&header.asset).or_insert(header);
            if priority(header) < priority(current) {
                *current = header;
            } else if header.column != current.column && header.field == current.field {
                bail!(
                    "{file}: columns {} and {} could both be the price of one asset: select one \
                     with {OPT_COLUMN} price=NUMBER, or both with {OPT_COLUMN} asset=NUMBER",
                    current.column + 1,
                    header.column + 1
                );
            }
        }
    }
    let is_single_asset = best.contains_key("");
    let select = |header: &ParsedHeader| match header.field.and(best.get(&*header.asset)) {
        Some(selected) if selected.column == header.column => {
            // Without other columns for the asset, `Gold Price` is an ordinary name.
            let ParsedHeader { name, asset, .. } = header;
            let is_named_by_asset =
                !asset.is_empty() && (column_counts[&**asset] > 1 || !name.contains(asset));
            Some(ParsedHeader {
                name: if is_named_by_asset { asset } else { name }.clone(),
                ..header.clone()
            })
        }
        Some(_) => None,
        None if is_single_asset && has_intraday || header.bare_field() == Some(Field::Volume) => {
            None
        }
        None => Some(ParsedHeader {
            field: header.field.filter(|&it| it == Field::Volume),
            ..header.clone()
        }),
    };
    let assets: Vec<_> = headers.iter().filter_map(select).collect();
    let bare_fields =
        headers.iter().filter(|it| it.bare_field().is_some_and(|field| field != Field::Volume));
    ensure!(
        if is_single_asset { assets.len() == 1 || bare_fields.count() == 1 } else { !has_intraday },
        "{file}: {} may be assets, or describe one asset: select its price with {OPT_COLUMN} \
         price=NAME, or each asset with {OPT_COLUMN} asset=NAME",
        format_list(headers.iter().map(|it| quote_text(&it.name)))
    );
    Ok(assets)
}
