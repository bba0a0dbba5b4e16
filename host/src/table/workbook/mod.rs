//! Reads one sheet of an `.xlsx` or `.ods` workbook as typed cells.

mod prescan;
mod sheet;

use std::collections::HashMap;
use std::io::Cursor;

use calamine::{Data, DataRef, Ods, Reader, SheetType, Style, Xlsx, XlsxFormulaMetadata};

use self::prescan::{Format, Prescan};
pub use self::sheet::Sheet;
use self::sheet::{Position, SheetBuilder};
use super::limits::{self, MAX_SHEETS};
use super::quoting::{format_list, quote_text};
use crate::error::{Context, Result, bail, ensure};

/// Both formats are ZIP archives.
pub(super) const MAGIC: &[u8] = b"PK\x03\x04";
const DAMAGED: &str = "the workbook is damaged";

type XlsxBook<'a> = Xlsx<Cursor<&'a [u8]>>;

impl Sheet {
    /// Reads the sheet whose name or one-based number is `selector`, or else the only sheet that
    /// contains numbers. `limit` bounds the bytes of text.
    pub(super) fn read(
        file: &str,
        bytes: &[u8],
        selector: Option<&str>,
        limit: usize,
    ) -> Result<Self> {
        let scan = Prescan::run(bytes).context(file.to_owned())?;
        let damaged = || format!("{file}: {DAMAGED}");
        match scan.format {
            Format::Xlsx => {
                let mut book = Xlsx::new(Cursor::new(bytes)).with_context(damaged)?;
                let sheets = book.sheets_metadata().iter();
                let worksheets = sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet);
                let names: Vec<_> = worksheets.map(|sheet| sheet.name.clone()).collect();
                select_sheet(file, &names, selector, limit, |index, builder| {
                    read_xlsx_sheet(&mut book, &names[index], &scan, builder)
                })
            }
            Format::Ods => {
                let mut book = Ods::new(Cursor::new(bytes)).with_context(damaged)?;
                let names = book.sheet_names();
                select_sheet(file, &names, selector, limit, |index, builder| {
                    let range = book.worksheet_range(&names[index]).context(DAMAGED)?;
                    let attributes = scan.ods_sheets.get(index).context(DAMAGED)?;
                    builder.set_merged_ranges(attributes.merged_ranges.iter().copied());
                    let (top, left) = range.start().unwrap_or_default();
                    range.used_cells().try_for_each(|(row, column, value)| {
                        let position = (top + row as u32, left + column as u32);
                        builder.push(
                            position,
                            value.clone(),
                            attributes.percent_cells.contains(&position),
                        )
                    })
                })
            }
        }
    }
}

fn select_sheet(
    file: &str,
    names: &[String],
    selector: Option<&str>,
    limit: usize,
    mut read_sheet: impl FnMut(usize, &mut SheetBuilder) -> Result<()>,
) -> Result<Sheet> {
    limits::check_count(names.len(), MAX_SHEETS, "sheets").context(file.to_owned())?;
    let format_names = |names: &[String]| format_list(names.iter().map(|name| quote_text(name)));
    let mut candidates = 0..names.len();
    if let Some(selector) = selector {
        let by_name = names.iter().position(|name| name.to_lowercase() == selector.to_lowercase());
        let by_number = selector.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let index = by_name.or(by_number).filter(|index| candidates.contains(index));
        let index =
            index.with_context(|| format!("{file}: the sheets are {}", format_names(names)))?;
        candidates = index..index + 1;
    }
    let (mut selected, mut numeric_sheets) = (None::<Sheet>, Vec::new());
    let mut builder = SheetBuilder::new(limit);
    for index in candidates {
        let result = read_sheet(index, &mut builder).and_then(|()| builder.finish());
        let sheet = result.context(file.to_owned())?;
        if sheet.has_numbers {
            numeric_sheets.push(names[index].clone());
        }
        if sheet.has_numbers || selected.as_ref().is_none_or(Sheet::is_empty) {
            selected = Some(sheet);
        }
    }
    if let [first, _, ..] = &numeric_sheets[..] {
        bail!(
            "{file} has numbers in the sheets {}: name one, as in '{file}#{first}'",
            format_names(&numeric_sheets)
        );
    }
    selected.filter(|sheet| !sheet.is_empty()).with_context(|| format!("{file} is empty"))
}

fn read_xlsx_sheet(
    book: &mut XlsxBook,
    name: &str,
    scan: &Prescan,
    builder: &mut SheetBuilder,
) -> Result<()> {
    // calamine needs another pass over the sheet for each of these, so most files skip them.
    let mut formulas = match scan.has_formulas {
        true => find_uncalculated_formulas(book, name, scan.recalculates_on_load)?,
        false => HashMap::new(),
    };
    if scan.has_merged_cells {
        let ranges = book.merge_cells_by_sheet_name(name).context(DAMAGED)?;
        builder.set_merged_ranges(ranges.iter().map(|range| (range.start, range.end.0)));
    }
    // A `Range` would allocate all the space between two distant cells.
    let mut cells = book.worksheet_cells_reader(name).context(DAMAGED)?;
    let is_percent: Vec<_> = cells.styles().iter().map(has_percent_format).collect();
    while let Some((cell, style)) = cells.next_cell_with_style_id().context(DAMAGED)? {
        let position = cell.get_position();
        let formula = formulas.remove(&position).map(Data::String);
        let value = formula.unwrap_or_else(|| cell.get_value().clone().into());
        builder.push(position, value, is_percent.get(style) == Some(&true))?;
    }
    Ok(())
}

/// Returns the formulas without a result. openpyxl stores none, and XlsxWriter stores the
/// placeholder 0 and requests recalculation on load.
fn find_uncalculated_formulas(
    book: &mut XlsxBook,
    name: &str,
    recalculates_on_load: bool,
) -> Result<HashMap<Position, String>> {
    let mut cells = book.worksheet_cells_reader(name).context(DAMAGED)?;
    let mut formulas = HashMap::new();
    while let Some(cell) = cells.next_cell_with_formula_metadata().context(DAMAGED)? {
        let is_zero = match cell.value {
            DataRef::Float(number) => number == 0.0,
            DataRef::DateTime(time) => time.as_f64() == 0.0,
            _ => false,
        };
        let formula = match cell.formula {
            _ if !(cell.value == DataRef::Empty || is_zero && recalculates_on_load) => continue,
            None => continue,
            Some(
                XlsxFormulaMetadata::Normal { formula }
                | XlsxFormulaMetadata::Shared { formula, .. },
            ) => formula,
            Some(_) => "...".into(),
        };
        formulas.insert(cell.pos, format!("={}", formula.trim_start()));
        ensure!(
            formulas.len() <= limits::MAX_WORKBOOK_CELLS / 4,
            "the formulas have no calculated results: recalculate the file, and save it"
        );
    }
    Ok(formulas)
}

/// Whether the number format multiplies by 100. A quoted or escaped `%` is a literal.
fn has_percent_format(style: &Style) -> bool {
    style.number_format.as_ref().is_some_and(|format| {
        format.format_code.replace("\\%", "").split('"').step_by(2).any(|code| code.contains('%'))
    })
}
