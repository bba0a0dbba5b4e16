//! `.xlsx` and `.ods` files, and their limits.

use std::io::{Cursor, Write};

use host::error::Result;
use host::table::limits::{MAX_MEASUREMENT_BYTES, TableLimits};
use host::table::{Cell, Document, RowStream, Table};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::cli;
use crate::fixtures::{assert_error_contains, qubit_state, qubit_table};
use crate::lab::*;
use crate::random::Random;

fn archive(parts: &[(String, String)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(name.as_str(), SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The parts of a workbook whose sheets have these names and rows.
fn xlsx(sheets: &[(&str, &str)]) -> Vec<(String, String)> {
    let namespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let relationship = |id: usize, kind: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{namespace}/{kind}" Target="{target}"/>"#)
    };
    let (mut list, mut relationships, mut parts) = (String::new(), String::new(), Vec::new());
    for (index, (name, rows)) in sheets.iter().enumerate() {
        list += &format!(r#"<sheet name="{name}" sheetId="{index}" r:id="r{index}"/>"#);
        relationships += &relationship(index, "worksheet", &format!("worksheets/{index}.xml"));
        parts.push((
            format!("xl/worksheets/{index}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    let wrap_relationships =
        |relationships: &str| format!("<Relationships>{relationships}</Relationships>");
    parts.extend([
        (
            "_rels/.rels".into(),
            wrap_relationships(&relationship(0, "officeDocument", "xl/workbook.xml")),
        ),
        ("xl/_rels/workbook.xml.rels".into(), wrap_relationships(&relationships)),
        (
            "xl/workbook.xml".into(),
            format!(r#"<workbook xmlns:r="{namespace}"><sheets>{list}</sheets></workbook>"#),
        ),
    ]);
    parts
}

/// The cells of comma-separated text, from C3 on.
fn xlsx_rows(text: &str) -> String {
    let row = |(line, row): (&str, usize)| {
        let cell = |(cell, column): (&str, char)| match cell.parse::<f64>() {
            Ok(_) => format!(r#"<c r="{column}{row}"><v>{cell}</v></c>"#),
            Err(_) => format!(r#"<c r="{column}{row}" t="inlineStr"><is><t>{cell}</t></is></c>"#),
        };
        format!(
            r#"<row r="{row}">{}</row>"#,
            line.split(',').zip('C'..).map(cell).collect::<String>()
        )
    };
    text.lines().zip(3..).map(row).collect()
}

fn ods(rows: &str) -> Vec<(String, String)> {
    vec![
        ("mimetype".into(), "application/vnd.oasis.opendocument.spreadsheet".into()),
        ("META-INF/manifest.xml".into(), "<manifest:manifest></manifest:manifest>".into()),
        (
            "content.xml".into(),
            format!(
                r#"<office:spreadsheet><table:table table:name="S">{rows}</table:table></office:spreadsheet>"#
            ),
        ),
    ]
}

/// Includes the empty cells and rows with which LibreOffice pads a sheet.
fn ods_rows(text: &str) -> String {
    let cell = |cell: &str| match cell.parse::<f64>() {
        Ok(_) => format!(r#"<table:table-cell office:value-type="float" office:value="{cell}"/>"#),
        Err(_) => format!(
            r#"<table:table-cell office:value-type="string"><text:p>{cell}</text:p></table:table-cell>"#
        ),
    };
    let padding = r#"<table:table-cell table:number-columns-repeated="16000"/></table:table-row>"#;
    let row = |line: &str| {
        format!("<table:table-row>{}{padding}", line.split(',').map(cell).collect::<String>())
    };
    text.lines().map(row).collect::<String>()
        + r#"<table:table-row table:number-rows-repeated="1048000">"#
        + padding
}

/// As text, these counts would have an ambiguous decimal mark.
fn counts_csv() -> String {
    qubit_table("Run 7; Monday\nsetting,counts", |_, letter, n| format!("{letter},{}", n + 0.001))
}

fn read_document(bytes: &[u8]) -> Result<Document> {
    Document::from_bytes("t.xlsx", bytes, MAX_MEASUREMENT_BYTES)
}

fn read_table(parts: &[(String, String)]) -> Table {
    Table::from_document("t", read_document(&archive(parts)).unwrap(), TableLimits::ANY).unwrap()
}

/// Applies each replacement to every part.
fn replace_in(
    mut parts: Vec<(String, String)>,
    replacements: &[(&str, &str)],
) -> Vec<(String, String)> {
    for (_, text) in &mut parts {
        *text = replacements.iter().fold(text.clone(), |text, (from, to)| text.replace(from, to));
    }
    parts
}

#[test]
fn reads_only_sheet_with_numbers() {
    let (notes, data) = (xlsx_rows("Measured by the night shift"), xlsx_rows(&counts_csv()));
    for parts in [xlsx(&[("Notes", &notes), ("Data", &data)]), ods(&ods_rows(&counts_csv()))] {
        let result = tomo(archive(&parts), &[]);
        assert_recovers(&result, &qubit_state());
        assert_near(number(&result["counts"]), 3000.006, 1e-9);
    }
}

#[test]
fn stream_reports_sheet_row_numbers() {
    let bytes = archive(&xlsx(&[("S", &xlsx_rows("a,b\n1,2\n3,oops\n5,6"))]));
    let mut rows = RowStream::new("t", &bytes[..]).unwrap();
    assert_eq!(rows.next_row().unwrap().unwrap().parse_real(1).unwrap(), 2.0);
    assert_error_contains(rows.next_row().unwrap().unwrap().parse_real(1), "row 5");
}

fn write_two_sheets(directory: &TestDirectory) -> String {
    let parts = xlsx(&[("Pair", &xlsx_rows(JAMES)), ("One photon", &xlsx_rows(&counts_csv()))]);
    directory.write_file("runs.xlsx", archive(&parts))
}

#[test]
fn several_numeric_sheets_require_selection() {
    let directory = TestDirectory::new();
    assert!(
        cli::run_expecting_error(["tomo", &write_two_sheets(&directory)])
            .contains("runs.xlsx#Pair")
    );
}

#[test]
fn selects_sheet_by_name_or_number() {
    let directory = TestDirectory::new();
    for sheet in ["one photon", "2"] {
        let path = format!("{}#{sheet}", write_two_sheets(&directory));
        assert_recovers(&cli::run_json(["tomo", &path]), &qubit_state());
    }
}

#[test]
fn unknown_sheet_error_lists_sheets() {
    let directory = TestDirectory::new();
    let path = format!("{}#Other", write_two_sheets(&directory));
    assert!(cli::run_expecting_error(["tomo", &path]).contains("\"One photon\""));
}

#[test]
fn repeats_merged_cells_downwards() {
    let text = "input,n\nH,1\n,2\n,3";
    let merge = r#"</sheetData><mergeCells><mergeCell ref="C4:C5"/></mergeCells>"#;
    let span = r#"table:number-rows-spanned="2"><text:p>H"#;
    for parts in [
        replace_in(xlsx(&[("S", &xlsx_rows(text))]), &[("</sheetData>", merge)]),
        replace_in(ods(&ods_rows(text)), &[("><text:p>H", &format!(" {span}"))]),
    ] {
        let table = read_table(&parts);
        assert_eq!(table.rows().map(|row| row.text(0)).collect::<Vec<_>>(), ["H", "H", ""]);
    }
}

#[test]
fn preserves_percent_format() {
    let text = "a,b\n0.03,2";
    let mut workbook =
        replace_in(xlsx(&[("S", &xlsx_rows(text))]), &[(r#"r="C4""#, r#"r="C4" s="1""#)]);
    let styles =
        r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="10"/></cellXfs></styleSheet>"#;
    workbook.push(("xl/styles.xml".into(), styles.into()));
    let percentage = (r#""float" office:value="0.03""#, r#""percentage" office:value="0.03""#);
    for parts in [workbook, replace_in(ods(&ods_rows(text)), &[percentage])] {
        let table = read_table(&parts);
        assert_eq!([0, 1].map(|c| table.row(0).cell(c)), [Cell::Percent(0.03), Cell::Number(2.0)]);
    }
}

/// Parses a formula cell with this stored `result`.
fn parse_formula(result: &str, recalculates_on_load: bool) -> Result<f64> {
    let formula = format!("<f>9500+10</f><v>{result}</v>");
    let settings =
        format!(r#"</sheets><calcPr fullCalcOnLoad="{}"/>"#, u8::from(recalculates_on_load));
    let parts = xlsx(&[("S", &xlsx_rows("setting,counts\nH,7\nV,2\nD,3"))]);
    read_table(&replace_in(parts, &[("<v>7</v>", &formula), ("</sheets>", &settings)]))
        .row(0)
        .parse_real(1)
}

#[test]
fn rejects_uncalculated_formula() {
    for (result, recalculates_on_load) in [("0", true), ("", true), ("", false)] {
        assert_error_contains(parse_formula(result, recalculates_on_load), "no calculated result");
    }
}

#[test]
fn reads_calculated_formula() {
    assert_eq!(
        [parse_formula("0", false).unwrap(), parse_formula("9510", true).unwrap()],
        [0.0, 9510.0]
    );
}

#[test]
fn distant_cells_do_not_fill_rectangle() {
    let corners = r#"<row><c r="A1"><v>1</v></c></row><row><c r="XFD1048576"><v>1</v></c></row>"#;
    assert!(read_document(&archive(&xlsx(&[("S", corners)]))).is_ok());
}

#[test]
fn rejects_workbook_that_expands_beyond_limits() {
    let repeated = |row_count: usize, column_count: usize, text: &str| {
        ods(&format!(
            r#"<table:table-row table:number-rows-repeated="{row_count}"><table:table-cell office:value-type="string" table:number-columns-repeated="{column_count}"><text:p>{text}</text:p></table:table-cell></table:table-row>"#
        ))
    };
    let nested = "<a>".repeat(200) + &"</a>".repeat(200);
    let sparse: String =
        (1..300).map(|row| format!(r#"<row><c r="XFD{row}"><v>1</v></c></row>"#)).collect();
    for parts in [
        repeated(9000, 9000, "x"),
        repeated(1000, 100, &"x".repeat(10_000)),
        xlsx(&[("S", &nested)]),
        xlsx(&[("S", &sparse)]),
    ] {
        assert_error_contains(read_document(&archive(&parts)), "limit");
    }
}

#[test]
fn validates_declared_part_size() {
    let valid = archive(&xlsx(&[("S", &xlsx_rows(JAMES))]));
    let entry = valid.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    for (size, expected) in [(1u32 << 30, "limit"), (10, "damaged")] {
        let mut bytes = valid.clone();
        bytes[entry + 24..entry + 28].copy_from_slice(&size.to_le_bytes());
        assert_error_contains(read_document(&bytes), expected);
    }
}

#[test]
fn names_numpy_archive() {
    assert_error_contains(
        read_document(&archive(&[("counts.npy".into(), String::new())])),
        "savetxt",
    );
}

#[test]
fn mutated_workbooks_never_panic() {
    let tokens = ["", "9", "99999999999", "-", "<", "/>", "\"", "Z", "0", "e999", " "];
    let samples = [xlsx(&[("S", &xlsx_rows("a,b\n1,2"))]), ods(&ods_rows("a,b\n1,2"))];
    let (mut rng, mut accepted_count) = (Random::new(3), 0);
    for round in 0..1500 {
        let mut parts = samples[round % 2].clone();
        let text = &mut parts[2 * (round % 2)].1;
        let start = rng.below(text.len());
        text.replace_range(start..start + rng.below(2), rng.pick(&tokens));
        accepted_count += usize::from(read_document(&archive(&parts)).is_ok());
    }
    assert!((100..1400).contains(&accepted_count), "{accepted_count} were accepted");
}

#[test]
fn archive_errors_contain_no_rust_paths() {
    let valid = archive(&xlsx(&[("S", &xlsx_rows("a,b\n1,2"))]));
    for start in 4..valid.len() {
        let truncated = [&valid[..start], &valid[valid.len().min(start + 20)..]].concat();
        let message = read_document(&truncated).err().map(|error| error.to_string());
        assert!(message.as_ref().is_none_or(|text| !text.contains("::")), "{message:?}");
    }
}
