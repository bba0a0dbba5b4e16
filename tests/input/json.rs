//! JSON parsing, and its error messages.

use host::table::json::{Json, List, NumberArray, Skipped, is_json, parse_json};

use crate::fixtures::assert_error_contains;

#[test]
fn bracketed_title_is_not_json() {
    assert!(!is_json("[Run 2]\nsetting,counts\nH,5\n"));
}

#[test]
fn detects_json_after_comment_or_blank_line() {
    assert!(["// note\n{}", "\n[\n{}]", "[[1, 0]]"].into_iter().all(is_json));
}

#[test]
fn rejects_duplicate_key() {
    let result = Json::parse("t.json", r#"{"Z": {"0": 5.5}, "Z": {"1": 7}}"#);
    assert_error_contains(result, r#""Z" occurs twice at line 1"#);
}

fn get_counts(text: &str) -> host::error::Result<Option<f64>> {
    Json::parse("t.json", text)?.object()?.require("counts").map(Json::number)
}

#[test]
fn keys_are_case_insensitive() {
    assert_eq!(get_counts(r#"{"Counts": 5}"#).unwrap(), Some(5.0));
}

#[test]
fn rejects_keys_that_differ_only_in_case() {
    assert_error_contains(get_counts(r#"{"Counts": 5, "counts": 7}"#), "differ only in case");
}

#[test]
fn list_limit_is_inclusive() {
    let is_accepted = |text| parse_json::<List<f64, 2>>("t.json", text).is_ok();
    assert_eq!(["[1, 2]", "[1, 2, 3]"].map(is_accepted), [true, false]);
}

#[test]
fn rejects_deep_nesting() {
    assert_error_contains(
        parse_json::<Skipped>("t", &("[".repeat(200) + &"]".repeat(200))),
        "128 levels",
    );
}

#[test]
fn complex_array_rejects_unknown_key() {
    let text = r#"{"re": [1], "im": [0], "imag": [2]}"#;
    assert_error_contains(parse_json::<NumberArray>("t", text), "unknown key \"imag\"");
}

#[test]
fn type_errors_use_json_terms() {
    #[derive(serde::Deserialize)]
    struct Entry {
        _size: u32,
    }
    assert_error_contains(
        parse_json::<Vec<f64>>("t", "[{}]"),
        "found an object, expected a number at line 1",
    );
    assert_error_contains(parse_json::<Entry>("t", "5"), "expected an object");
    assert_error_contains(
        parse_json::<Entry>("t", r#"{"_size": []}"#),
        "found a list, expected a whole number",
    );
}

#[test]
fn syntax_errors_name_their_cause() {
    for (text, cause) in [
        ("{\n\"a\": NaN}", "no NaN"),
        ("// run 2\n{}", "no comments"),
        ("{'Z': {'0': 5}}", "json.dump"),
    ] {
        assert_error_contains(parse_json::<Skipped>("t", text), cause);
    }
}
