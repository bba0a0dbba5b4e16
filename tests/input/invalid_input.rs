//! Invalid cells, and input that exceeds the limits.

use std::io::{BufReader, repeat};

use host::cli::files::read_document;
use host::table::limits::{MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS, TableLimits};
use host::table::{Document, RowStream, Table};

use crate::fixtures::{assert_error_contains, parse_table, parse_values};

#[test]
fn cell_error_names_file_row_column_and_cause() {
    let error = parse_values("# note\r\na,b\r\n1,2\r\n\r\n3,x\r\n5,6\r\n", 2).unwrap_err();
    assert_eq!(error.to_string(), r#"t.csv, row 5, column 2 ("b"): "x" is not a number"#);
}

#[test]
fn invalid_first_row_is_not_skipped_as_title() {
    for invalid in ["n/a", "NaN", "inf", "#DIV/0!", "about 12", "1e999", "=A1+2"] {
        for (text, column_count) in [
            (format!("counts\n{invalid}\n2\n3\n"), 1),
            (format!("a,b\n{invalid},1\n2,3\n4,5\n"), 2),
            (format!("# note\n{invalid},1\n2,3\n4,5\n"), 2),
            (format!("setting,counts\nH,{invalid}\nV,2\nD,3\n"), 1),
        ] {
            assert_error_contains(parse_values(&text, column_count), "row 2, column");
        }
    }
}

#[test]
fn first_row_with_empty_cells_is_not_skipped_as_title() {
    for text in ["setting,counts\nH,\nV,2\nD,3\n", "day,a,b\n2020-01-01,,\n2020-01-02,1,2\n"] {
        assert_error_contains(parse_values(text, 1), "row 2, column");
    }
}

#[test]
fn invalid_last_row_is_not_skipped_as_legend() {
    for row in ["R,", "R,n/a", "R,12x", "R,=A1"] {
        assert_error_contains(
            parse_values(&format!("setting,counts\nH,1\nV,2\n\n{row}\n"), 1),
            "row 5",
        );
    }
}

#[test]
fn text_between_data_rows_is_not_skipped_as_legend() {
    assert_error_contains(parse_values("a,b\n1,2\n\nsecond run\n3,4\n5,6\n", 2), "row 4");
}

#[test]
fn rejects_malformed_tables() {
    for (text, cause) in [
        ("a,b\n1,2\n1,234,5\n3,4\n", "row 3, column 3: the row has 3"),
        ("a,b\n1,2\n3\n5,6\n", "the cell is empty"),
        ("a,b\nx,1\n\"y,2\nz,3\n", "row 3: a quote is not closed"),
        ("Results\n\n13,27\n-31,77\n", "one number or two"),
        ("a,b\n", "no rows of data"),
        ("a\0b\0", "not a text file"),
    ] {
        assert_error_contains(parse_values(text, 2), cause);
    }
}

#[test]
fn rejects_duplicate_column_name() {
    let table = parse_table("counts,Counts\n1,2\n").unwrap();
    assert_error_contains(table.columns().find(&["counts"]), "mean the same");
}

#[test]
fn rejects_too_many_rows() {
    assert_error_contains(parse_table(&"1\n".repeat(MAX_ROWS + 1000)), "limit");
}

#[test]
fn rejects_too_many_columns() {
    assert_error_contains(parse_table(&"1,".repeat(MAX_COLUMNS + 1)), "limit");
}

#[test]
fn stream_rejects_endless_row() {
    assert_error_contains(RowStream::new("pipe", BufReader::new(repeat(b'1'))), "limit");
}

#[test]
fn rejects_oversized_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_FILE_BYTES as u64 + 1).unwrap();
    assert_error_contains(read_document(file.path(), MAX_FILE_BYTES), "limit");
}

#[test]
fn table_limits_are_inclusive() {
    let limits = TableLimits { rows: 2, columns: 2 };
    let is_accepted = |text| Table::parse("t.csv", text, limits).is_ok();
    let texts = ["a,b\n1,2\n3,4\n", "1,2\n3,4\n5,6\n", "1,2,3\n"];
    assert_eq!(texts.map(is_accepted), [true, false, false]);
}

#[test]
fn size_limit_applies_to_decoded_text() {
    // Each of these bytes decodes to two.
    for limit in 9..=20 {
        assert_eq!(Document::from_bytes("t", &[0xe9; 10], limit).is_ok(), limit == 20);
    }
}

#[test]
fn names_unsupported_binary_formats() {
    for (bytes, name) in [
        (&b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0"[..], ".xls"),
        (b"\x93NUMPY\x01\0v\0{'descr'", "savetxt"),
        (b"MATLAB 5.0 MAT-file, Platform", "writetable"),
        (b"\x80\x04\x95", "pickle"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"{\\rtf1", "plain text"),
    ] {
        assert_error_contains(Document::from_bytes("t", bytes, 100), name);
        assert_error_contains(RowStream::new("t", bytes), name);
    }
}
