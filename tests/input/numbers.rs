//! Number notations.

use host::table::parse_complex;
use nalgebra::Complex;

use crate::fixtures::{assert_error_contains, parse_values};

#[test]
fn parses_complex_notations() {
    for (text, re, im) in [
        ("1+0i", 1.0, 0.0),
        ("0.7j", 0.0, 0.7),
        ("(1+2j)", 1.0, 2.0),
        ("(1+-2j)", 1.0, -2.0),
        ("-1e-3-2E+1i", -0.001, -20.0),
        ("1.0 - 2.0im", 1.0, -2.0),
        ("3 + 4*I", 3.0, 4.0),
        ("-i", 0.0, -1.0),
        ("-i0.707", 0.0, -0.707),
        ("0.5+i*2", 0.5, 2.0),
        ("\u{2212}2", -2.0, 0.0),
    ] {
        assert_eq!(parse_complex(text), Some(Complex::new(re, im)), "{text}");
    }
}

#[test]
fn rejects_invalid_complex_numbers() {
    for text in ["", "1+", "1+2", "2i+1", "nan", "1e999", "infj", "1 2i", "(5)", "5-", "1,5"] {
        assert_eq!(parse_complex(text), None, "{text}");
    }
}

#[test]
fn other_cells_determine_decimal_mark() {
    for (text, first) in [
        ("a;b\n1,234;0,5\n", 1.234),
        ("a;b\n1.234;0,5\n", 1234.0),
        ("a;b\n1.234;0.5\n", 1.234),
        ("a;b\n1.234;1.234.567\n", 1234.0),
        ("a;b\n1\u{a0}234,5;1\n", 1234.5),
        ("a,b\n\"1,234\",0.5\n", 1234.0),
        ("a,b\n\"1,234.5\",1\n", 1234.5),
        ("a,b\n1.234,1\n", 1.234),
    ] {
        assert_eq!(parse_values(text, 2).unwrap()[0], first, "{text:?}");
    }
}

#[test]
fn rejects_undetermined_decimal_mark() {
    for text in ["a;b\n1,234;5\n", "a;b\n1.234;5\n", "a,b\n\"1,234\",5\n", "n\n1.250\n29\n"] {
        let message = parse_values(text, 2).unwrap_err().to_string();
        assert!(message.contains("row 2, column 1") && message.contains("ambiguous"), "{message}");
    }
}

#[test]
fn late_cell_determines_decimal_mark() {
    let rows = "1.250\t0.5\n".repeat(1000);
    assert_eq!(parse_values(&format!("n\tx\n{rows}1.250.000\t0.5\n"), 2).unwrap()[0], 1250.0);
    assert_eq!(parse_values(&format!("n\tx\n{rows}1.25\t0.5\n"), 2).unwrap()[0], 1.25);
}

#[test]
fn rejects_late_ambiguous_cell() {
    let text = format!("n\tx\n{}1.250\t7\n", "29\t7\n".repeat(1000));
    assert_error_contains(parse_values(&text, 2), "row 1002");
}

#[test]
fn parses_percentages_as_fractions() {
    assert_eq!(parse_values("a;b\n50%;12,5 %\n-25%;1\n", 2).unwrap(), [0.5, 0.125, -0.25, 1.0]);
}
