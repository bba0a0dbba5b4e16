//! Table layouts and text encode_with_bom.

use host::table::limits::TableLimits;
use host::table::{Cell, Document, RowStream, Table};

use crate::fixtures::{assert_error_contains, parse_last_columns, parse_table, parse_values};

#[test]
fn equivalent_layouts_parse_identically() {
    for text in [
        "a,b\n1.5,2\n3,4\n5,6.25",
        "a,b\r\n1.5,2\r\n\r\n3,4\r\n5,6.25\r\n",
        "a,b\r1.5,2\r3,4\r5,6.25\r",
        "A ; B\n1,5;2\n3;4\n5;6,25\n;\n;\n",
        "a\tb\t\n1,500\t2,000\t\n3,000\t4,000\t\n5,000\t6,25\t\n",
        "   a     b\n 1.5e0   2\n   3     4\n  5  6.25  \n",
        "a b\n1,5 2\n3 4\n5 6,25\n",
        "\"a\",\"b\"\n\"1,5\",\"2\"\n\"3\",\"4\"\n\"5\",\"6,25\"\n",
        "a, \"b\"\n1.5, 2\n3, \"4\"\n5, 6.25\n",
        "```csv\na,b\n1.5,2\n3,4\n5,6.25\n```\n",
        "sep=;\na;b\n1.5;2\n3;4\n5;6.25\n",
        "Run 7; March,\n,\na,b,\n1.5,2,\n3,4,\n5,6.25,\n",
        "Live time,300\nDetector,NaI\na,b\n1.5,2\n3,4\n5,6.25\n",
        "Measured on 3 March\na b\n1.5 2\n3 4\n5 6.25\n",
        "# 3\" crystal\n% note\na,b\n1.5,2\n// pause\n3,4\n5,6.25\n",
        "# a b\n1.5 2\n3 4\n5 6.25\n",
        "a (ns),b [keV]\n1.5,2\n3,4\n5,6.25\n",
        "a,b\nns,-\n1.5,2\n3,4\n5,6.25\n",
        "a,b\n-,-\n1.5,2\n3,4\n5,6.25\n",
        "Values,More values\na,b\n1.5,2\n3,4\n5,6.25\n",
        "a,b\n1.5+0i,2+0i\n(3+0j),4\n5,6.25\n",
    ] {
        let table = parse_table(text).unwrap_or_else(|e| panic!("{text:?}: {e}"));
        assert_eq!(table.columns().find(&["a"]).unwrap(), Some(0), "{text:?}");
        assert_eq!(table.columns().find(&["c", "B"]).unwrap(), Some(1), "{text:?}");
        assert_eq!(
            parse_last_columns(&table, 2).unwrap(),
            [1.5, 2.0, 3.0, 4.0, 5.0, 6.25],
            "{text:?}"
        );
    }
}

#[test]
fn header_is_optional() {
    for text in ["0,5\n1,7\n2,9\n", "Title\n0,5\n1,7\n2,9\n", "My long title here\n0 5\n1 7\n2 9"] {
        let table = parse_table(text).unwrap();
        assert_eq!(table.columns().names(), None, "{text:?}");
        assert_eq!(
            parse_last_columns(&table, 2).unwrap(),
            [0.0, 5.0, 1.0, 7.0, 2.0, 9.0],
            "{text:?}"
        );
    }
}

#[test]
fn single_column_may_have_decimal_commas() {
    for text in
        ["counts\n12,5\n3,0\n7,5", "12,5\n3\n7,5", "12,50\n3,00\n7,50", "A b\nn\n12,5\n3\n7,5"]
    {
        assert_eq!(parse_values(text, 2).unwrap(), [12.5, 3.0, 7.5], "{text:?}");
    }
}

#[test]
fn column_names_may_be_numbers() {
    for text in [
        "date,7203,6758\n2020-01-01,1,2\n2020-01-02,3,4\n",
        "channel,100,200\n0,1,2\n1,3,4\n",
        "5%,10%\n1,2\n3,4\n",
        ",0,1\n0,1,2\n1,3,4\n",
    ] {
        assert_eq!(parse_values(text, 2).unwrap(), [1.0, 2.0, 3.0, 4.0], "{text:?}");
    }
}

#[test]
fn skips_metadata_block() {
    let text = "seconds,300\n\nsetting,counts\nH,1\nV,2\nD,3\nR,4\n";
    assert_eq!(parse_values(text, 1).unwrap(), [1.0, 2.0, 3.0, 4.0]);
}

fn encode_with_bom(text: &str) -> [Vec<u8>; 3] {
    let marked = format!("\u{feff}{text}");
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
}

#[test]
fn stream_is_independent_of_buffer_size() {
    let rows: String = (0..1000).map(|i| format!("{i};{i},5\r\n")).collect();
    for bytes in encode_with_bom(&format!("φ;x\r\n{rows}")) {
        let source = std::io::BufReader::with_capacity(3, bytes.as_slice());
        let mut stream = RowStream::new("pipe", source).unwrap();
        for i in 0..1000 {
            let row = stream.next_row().unwrap().unwrap();
            assert_eq!((row.line_number(), row.parse_real(1).unwrap()), (i + 2, i as f64 + 0.5));
        }
        assert!(stream.next_row().unwrap().is_none());
    }
}

#[test]
fn decodes_byte_order_marks() {
    for bytes in encode_with_bom("Zähler\r\n1\r\n") {
        let document = Document::from_bytes("t", &bytes, 100).unwrap();
        assert_eq!(document.text().unwrap().trim_end(), "Zähler\n1");
    }
}

#[test]
fn decodes_windows_1252() {
    let bytes = b"t (\xb5s),Z\xe4hler\n1,2\n";
    let document = Document::from_bytes("t", bytes, 100).unwrap();
    let table = Table::from_document("t", document, TableLimits::ANY).unwrap();
    for columns in [table.columns(), RowStream::new("t", &bytes[..]).unwrap().columns()] {
        assert_eq!(columns.names().unwrap(), ["t (µs)", "Zähler"]);
    }
}

#[test]
fn semicolon_lists_do_not_separate_cells() {
    let table = parse_table("setting,total,samples\nH,6,1;2;3\nV,15,4;5;6\n").unwrap();
    assert_eq!(table.row(1).parse_real(1).unwrap(), 15.0);
}

#[test]
fn skips_cells_outside_table() {
    for (text, warning) in [
        (
            "a,b\n1,2\n3,4\n5,6\n,\nD: linear at 45 degrees,\nR: right, circular, light\n",
            "rows 6 and 7",
        ),
        ("a,b\n1,2,,sum,21\n3,4\n5,6\n", "row 2"),
        ("a,b,,sum,21\n1,2,,,\n3,4,,,\n5,6,,,\n,,,max,6\n", "rows 1 and 5"),
    ] {
        let table = parse_table(text).unwrap();
        assert_eq!(
            parse_last_columns(&table, 2).unwrap(),
            [1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
            "{text:?}"
        );
        assert!(
            table.columns().warnings()[0].contains(warning),
            "{:?}",
            table.columns().warnings()
        );
    }
}

#[test]
fn stream_skips_legend_after_many_rows() {
    let text = format!("a,b\n{}\nb: in volts\n", "1,2\n".repeat(1000));
    let (mut stream, mut row_count) = (RowStream::new("t", text.as_bytes()).unwrap(), 0);
    while stream.next_row().unwrap().is_some() {
        row_count += 1;
    }
    assert_eq!((row_count, stream.columns().warnings().len()), (1000, 1));
}

#[test]
fn from_cells_preserves_types() {
    let cells = [
        Cell::Number(1.234),
        Cell::Percent(0.07),
        Cell::Date("2024-01-31"),
        Cell::Text("H"),
        Cell::Empty,
    ];
    let table = Table::from_cells("t", None, [cells], TableLimits::ANY).unwrap();
    assert_eq!([0, 1, 2, 3, 4].map(|column| table.row(0).cell(column)), cells);
}

#[test]
fn from_cells_rejects_nan() {
    let table = Table::from_cells("t", None, [[Cell::Number(f64::NAN)]], TableLimits::ANY).unwrap();
    assert_error_contains(table.row(0).parse_real(0), "not a finite number");
}
