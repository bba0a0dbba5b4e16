//! Scans a workbook before calamine opens it. This enforces the size limits, because a small
//! archive can expand to any size, and collects what calamine does not report.

use std::collections::HashSet;
use std::io::{BufReader, Cursor, Read};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::sheet::Position;
use crate::error::{Context, Result, bail, ensure};
use crate::table::limits::{
    self, MAX_FILE_BYTES, MAX_NESTING, MAX_SHEETS, MAX_WORKBOOK_CELLS, MAX_WORKBOOK_PARTS,
};

const DAMAGED: &str = "the workbook or ZIP archive is damaged or truncated";
const ODS_CONTENT: &str = "content.xml";

#[derive(Default)]
pub enum Format {
    #[default]
    Xlsx,
    Ods,
}

/// The cell attributes of an `.ods` sheet.
#[derive(Default)]
pub struct OdsAttributes {
    /// The top left cell and the last row of each range.
    pub merged_ranges: Vec<(Position, u32)>,
    pub percent_cells: HashSet<Position>,
}

#[derive(Default)]
pub struct Prescan {
    pub format: Format,
    pub has_formulas: bool,
    pub has_merged_cells: bool,
    pub recalculates_on_load: bool,
    pub ods_sheets: Vec<OdsAttributes>,
    /// The number of items that calamine will keep in memory. It streams the sheets of an `.xlsx`,
    /// but keeps its shared strings and styles. It keeps each `.ods` sheet as a dense rectangle.
    item_count: usize,
    text_bytes: usize,
    cursor: OdsCursor,
}

/// The position in an `.ods` sheet, where an attribute can repeat a row or a cell.
#[derive(Default)]
struct OdsCursor {
    row_count: usize,
    row_repeats: usize,
    column_count: usize,
    /// The rows and columns of the rectangle that contains all values so far.
    extent: [usize; 2],
    /// The repeats of the last cell, if it is empty. calamine stores them only if a cell follows.
    pending_empty_cells: usize,
    /// How many copies of the current cell's text will be stored.
    copy_count: usize,
}

impl Prescan {
    pub fn run(bytes: &[u8]) -> Result<Self> {
        // The zip crate's messages name its own types, so they are replaced.
        let mut archive = ZipArchive::new(Cursor::new(bytes)).ok().context(DAMAGED)?;
        limits::check_count(archive.len(), MAX_WORKBOOK_PARTS, "files in the archive")?;
        let (mut names, mut uncompressed_bytes) = (Vec::new(), 0u64);
        for index in 0..archive.len() {
            let part = archive.by_index_raw(index).ok().context(DAMAGED)?;
            names.push(String::from_utf8_lossy(part.name_raw()).to_lowercase());
            uncompressed_bytes = uncompressed_bytes.saturating_add(part.size());
        }
        let mut scan = Self { format: detect_format(&names)?, ..Self::default() };
        ensure!(
            uncompressed_bytes <= MAX_FILE_BYTES as u64,
            LimitExceeded: "the workbook expands to more than the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        );
        for (index, name) in names.iter().enumerate() {
            let part = archive.by_index(index).context(DAMAGED)?;
            // Reading one byte beyond the declared size detects a false declaration.
            let declared_size = part.size();
            let mut part = part.take(declared_size + 1);
            if name.ends_with(".xml") || name.ends_with(".rels") {
                scan.scan_part(&mut part, name)?;
            }
            std::io::copy(&mut part, &mut std::io::sink()).context(DAMAGED)?;
            ensure!(part.limit() > 0, "{DAMAGED}");
        }
        Ok(scan)
    }

    fn scan_part(&mut self, part: impl Read, name: &str) -> Result<()> {
        let is_streamed = name.contains("worksheets/") || name.ends_with("calcchain.xml");
        let is_ods = name.ends_with(ODS_CONTENT);
        let mut reader = quick_xml::Reader::from_reader(BufReader::new(part));
        reader.config_mut().expand_empty_elements = true;
        let (mut buffer, mut depth) = (Vec::new(), 0);
        loop {
            buffer.clear();
            match reader.read_event_into(&mut buffer).context(DAMAGED)? {
                Event::Start(element) => {
                    depth += 1;
                    limits::check_count(depth, MAX_NESTING, "levels of XML")?;
                    match is_ods {
                        true => self.scan_ods_element(&element, name == ODS_CONTENT)?,
                        false => self.scan_xlsx_element(&element, is_streamed)?,
                    }
                }
                Event::End(_) => depth = depth.saturating_sub(1),
                Event::Eof => return Ok(()),
                text if is_ods => self.add_text(text.len()),
                _ => {}
            }
            self.check_limits()?;
        }
    }

    fn check_limits(&self) -> Result<()> {
        let [rows, columns] = self.cursor.extent;
        ensure!(
            self.item_count.saturating_add(rows.saturating_mul(columns)) <= MAX_WORKBOOK_CELLS
                && self.text_bytes <= MAX_FILE_BYTES / 2,
            LimitExceeded: "the workbook spans more than the limit of {MAX_WORKBOOK_CELLS} cells or {} MiB of \
             text: save the sheet as CSV",
            MAX_FILE_BYTES >> 21
        );
        Ok(())
    }

    fn scan_xlsx_element(&mut self, element: &BytesStart, is_streamed: bool) -> Result<()> {
        self.item_count += usize::from(!is_streamed);
        match element.local_name().as_ref() {
            "f" => self.has_formulas = true,
            "mergeCell" => (self.has_merged_cells, self.item_count) = (true, self.item_count + 1),
            "calcPr" => {
                let flag = element.try_get_attribute("fullCalcOnLoad").context(DAMAGED)?;
                self.recalculates_on_load =
                    flag.is_some_and(|flag| matches!(&*flag.value, "1" | "true"));
            }
            _ => {}
        }
        Ok(())
    }

    /// `is_main_document` is false for an embedded chart, which has a table of its own.
    fn scan_ods_element(&mut self, element: &BytesStart, is_main_document: bool) -> Result<()> {
        let get_count = |name: &str| -> Result<usize> {
            match element.try_get_attribute(name).context(DAMAGED)? {
                Some(attribute) => Ok(attribute.value.parse::<u32>().context(DAMAGED)? as usize),
                None => Ok(1),
            }
        };
        let cursor = &mut self.cursor;
        match element.name().as_ref() {
            "table:table" => {
                self.item_count += cursor.extent[0] * cursor.extent[1];
                *cursor = OdsCursor::default();
                self.ods_sheets.extend(is_main_document.then(OdsAttributes::default));
                limits::check_count(self.ods_sheets.len(), MAX_SHEETS, "sheets")?;
            }
            "table:table-row" => {
                cursor.row_repeats = get_count("table:number-rows-repeated")?;
                cursor.row_count += cursor.row_repeats;
                (cursor.column_count, cursor.pending_empty_cells) = (0, 0);
            }
            "table:table-cell" | "table:covered-table-cell" => {
                let repeats = get_count("table:number-columns-repeated")?;
                cursor.column_count += repeats;
                cursor.copy_count = repeats.saturating_mul(cursor.row_repeats);
                // Empty cells inside the rectangle are already counted.
                let overhang = cursor.column_count.saturating_sub(cursor.extent[1]);
                self.item_count += cursor.pending_empty_cells.min(overhang);
                let has_formula = element.contains("table:formula");
                if !has_formula && !element.contains("office:") {
                    cursor.pending_empty_cells = repeats;
                    return Ok(());
                }
                cursor.pending_empty_cells = 0;
                cursor.extent = [cursor.row_count, cursor.extent[1].max(cursor.column_count)];
                let rows = (cursor.row_count - cursor.row_repeats) as u32..cursor.row_count as u32;
                let columns = (cursor.column_count - repeats) as u32..cursor.column_count as u32;
                if has_formula || element.contains("string-value") || cursor.copy_count > 1 {
                    self.add_text(element.len());
                }
                self.check_limits()?;
                let row_span = get_count("table:number-rows-spanned")? as u32;
                if let Some(sheet) = self.ods_sheets.last_mut().filter(|_| is_main_document) {
                    if row_span > 1 {
                        let last_row = rows.start.saturating_add(row_span - 1);
                        sheet.merged_ranges.push(((rows.start, columns.start), last_row));
                    }
                    if element.contains("value-type=\"percentage\"") {
                        let cells = columns.flat_map(|c| rows.clone().map(move |r| (r, c)));
                        sheet.percent_cells.extend(cells);
                    }
                }
            }
            "text:s" => self.add_text(get_count("text:c")?),
            _ => {}
        }
        Ok(())
    }

    fn add_text(&mut self, byte_count: usize) {
        // An empty cell is not copied, however often it repeats.
        let is_empty = self.cursor.pending_empty_cells > 0;
        let copy_count = if is_empty { 1 } else { self.cursor.copy_count };
        self.text_bytes = self.text_bytes.saturating_add(byte_count.saturating_mul(copy_count));
    }
}

fn detect_format(names: &[String]) -> Result<Format> {
    let has_part = |suffix: &str| names.iter().any(|name| name.ends_with(suffix));
    if has_part("workbook.xml") {
        Ok(Format::Xlsx)
    } else if has_part(ODS_CONTENT) {
        Ok(Format::Ods)
    } else if has_part(".npy") {
        bail!("a NumPy archive (.npz) is not supported: save each table with numpy.savetxt")
    } else {
        bail!(
            "this ZIP archive is not an .xlsx or .ods workbook: save the table in one of those \
             formats or as CSV, or extract the archive"
        )
    }
}
