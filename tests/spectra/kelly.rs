//! `lbsda kelly`: the optimum and its output.

mod columns;
mod dates;
mod values;

use host::formats::portfolio::{Content, MarketOptions};
use host::model::portfolio::Market;
use host::table::Table;
use host::table::limits::TableLimits;
use serde_json::Value;

use crate::files::{Files, assert_near, number};
use crate::random::Random;

/// In `text`, `|` is a line break.
fn write_market(text: &str) -> Files {
    Files::new().with("m.csv", text.replace('|', "\n"))
}

fn run_kelly(text: &str, options: &str) -> Value {
    write_market(text).json(&format!("kelly @m.csv {options}"))
}

#[track_caller]
fn assert_rejected(text: &str, options: &str, cause: &str) {
    write_market(text).assert_command_rejected(&format!("kelly @m.csv {options}"), cause);
}

#[track_caller]
fn assert_wealth(text: &str, options: &str, expected: f64) -> Value {
    let result = run_kelly(text, options);
    assert!((number(&result["wealth"]) - expected).abs() < 1e-5, "{text}: {result}");
    result
}

#[track_caller]
fn assert_assets(text: &str, options: &str, assets: &[&str], wealth: f64) {
    let result = assert_wealth(text, options, wealth);
    assert_eq!(result["weights"].as_object().unwrap().keys().collect::<Vec<_>>(), assets, "{text}");
}

const OSCILLATING: &str = "flat,swing|1,2|1,0.5|1,2|1,0.5";

#[test]
fn wealth_and_bound_enclose_optimum() {
    let result = run_kelly(OSCILLATING, "");
    let [wealth, bound] = ["wealth", "wealth_bound"].map(|key| number(&result[key]));
    assert!(wealth <= 1.265625 + 1e-14 && 1.265625 <= bound + 1e-14 && bound - wealth < 1e-7);
}

#[test]
fn prints_weights_and_wealth() {
    let text = write_market("flat,swing|1,3|1,0.5").text("kelly @m.csv");
    for expected in ["swing  0.7500", "1.56250 in hindsight", "1.50000 (swing)"] {
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn reports_uniform_and_best_asset_wealth() {
    let result = run_kelly("flat,swing|1,3|1,0.5", "");
    let wealths = ["wealth", "uniform_wealth", "best_asset_wealth"].map(|key| number(&result[key]));
    assert_near(&wealths, &[1.5625, 1.5, 1.5], 1e-7);
}

#[test]
fn binary_bet_matches_kelly_formula() {
    let result = run_kelly("bet|2|2|2|0|0", "--cash");
    assert_near(&[number(&result["weights"]["bet"])], &[2.0 * 0.6 - 1.0], 1e-4);
}

#[test]
fn cash_earns_interest() {
    assert_wealth("stock|0.9|1.1", "--cash-rate 0.05", 1.1025);
}

#[test]
fn converges_to_simplex_vertex() {
    assert_near(&[number(&run_kelly("a,b|1.02,1|1.01,1", "")["weights"]["a"])], &[1.0], 1e-5);
}

#[test]
fn reports_wealth_beyond_f64_range() {
    let text = format!("a,b|{}", "2,1|".repeat(2000));
    assert_near(&[number(&run_kelly(&text, "")["log_wealth"])], &[2000.0 * 2f64.ln()], 1e-6);
    assert!(write_market(&text).text("kelly @m.csv").contains("1.14813e602"));
}

#[test]
fn help_states_default_gap() {
    assert!(Files::new().text("kelly --help").contains("[default: 1e-8]"));
}

#[test]
fn market_rejects_nan() {
    assert!(Market::new(vec!["a".into()], vec![f64::NAN]).is_err());
}

#[test]
fn mutated_tables_never_panic() {
    let mut random = Random::new(5);
    let insertions =
        ["", "-", "9e99", "\n", "\n\n", ",", "%", "€", ":", "Jan", "0", "99999999999999999", "."];
    let mut accepted_count = 0;
    for original in [
        "Price,Close,Close\nTicker,A,B\nDate,,\n2024-01-02,10,40\n2024-01-03,11,38\nTotal,21,78",
        "id,date,close\nA,1/2/24 9:30,10\nB,1/2/24 9:30,40\nA,1/3/24 9:30,11\nB,1/3/24 9:30,38",
        ",A,B\n202301,2%,1%\n202302,3%,\n202303,1%,2%\n\nYears\n,A,B\n2023,6%,3%",
    ] {
        for round in 0..900 {
            let mut text = original.to_owned();
            let start = random.below(text.len());
            let end = text.len().min(start + random.below(12));
            text.replace_range(start..end, insertions[random.below(insertions.len())]);
            let content = [Content::Unstated, Content::Prices, Content::Returns(None)][round % 3];
            let options =
                MarketOptions { content, shared_dates: round % 2 == 0, ..MarketOptions::default() };
            let table = Table::parse("m", &text, TableLimits::ANY);
            accepted_count +=
                usize::from(table.and_then(|it| Market::from_table(it, &options)).is_ok());
        }
    }
    assert!(accepted_count > 200, "{accepted_count}");
}
