//! Units, missing values and invalid values.

use super::{assert_assets, assert_rejected, assert_wealth};

#[test]
fn reads_returns_in_stated_unit() {
    for (table, options) in [
        ("Date,A,B|2024-01-02,,|2024-01-03,0.02,-0.01|2024-01-04,0.03,0.005", "--returns"),
        (",A,B|202301,2.00,-1.50|202302,3.00,0.50", "--returns=percent"),
        ("A (%),B (%)|2,0.3|3,0.5", "--returns"),
        ("A,B|2%,0.3%|3%,0.5%", "--returns"),
    ] {
        assert_wealth(table, options, 1.0506);
    }
}

#[test]
fn applies_per_cent_once_to_each_cell() {
    for (table, options) in [
        ("A;B|2,0 %;0,3 %|3,0 %;-0,5 %", "--returns=percent"),
        ("A (%),B (%)|2%,0.3%|3%,0.5%", "--returns"),
        ("A,B|2%,1.0|3%,0.5", "--returns=percent"),
        ("A,B|2%,0.01|3%,0.005", "--returns=fraction"),
        ("A (%),B (%)|102,101|103%,100.5%", "--relatives"),
    ] {
        assert_wealth(table, options, 1.0506);
    }
}

#[test]
fn never_infers_per_cent() {
    for table in
        ["A,B|2.0,-2.5|-1.5,3.1", "A,B|0.3,-0.1|-0.27,0.24|0.32,-0.125", "A,B|2%,0.01|3%,0.02"]
    {
        assert_rejected(table, "--returns", "--returns=percent");
    }
}

#[test]
fn rejects_fraction_option_under_per_cent_header() {
    assert_rejected("A (%)|2|3", "--returns=fraction", "the header states per cent");
}

#[test]
fn rejects_log_returns_and_basis_points() {
    assert_rejected("A log return,B log return|0.1,0.2", "--returns", "logarithms");
    assert_rejected("A (bp),B|12,5|-20,10", "--returns", "basis points");
}

#[test]
fn accepts_ticker_named_like_unit() {
    assert_assets("BP|0.01", "--returns", &["BP"], 1.01);
}

#[test]
fn ignores_currency_signs() {
    assert_wealth(
        "Date,Close/Last,Volume,Open|01/13/2024,$52.00,900,$51|01/12/2024,$50.00,300,$49",
        "--prices",
        1.04,
    );
    assert_wealth("A,B|$10.1,$2.5|$10.504,$2.5", "--prices", 1.04);
    assert_wealth("Datum;A|12.01.2024;1.000,00 €|13.01.2024;1.040,00 €", "--prices", 1.04);
}

#[test]
fn missing_values_need_shared_dates() {
    for (table, content) in [
        (
            "date,A,B|2024-01-02,10,|2024-01-03,10.1,5|2024-01-04,NaN,5.5|2024-01-05,10.2,6",
            "--prices",
        ),
        (
            "date,id,close|2024-01-02,A,10|2024-01-03,A,10.1|2024-01-03,B,5|2024-01-05,A,10.2|2024-01-05,B,6",
            "--prices",
        ),
        (",A,B|202212,-99.99,9.0|202301,2.00,20.00", "--returns=percent"),
    ] {
        assert_rejected(table, content, "--shared-dates");
        assert_wealth(table, &format!("{content} --shared-dates"), 1.2);
    }
}

#[test]
fn relatives_option_skips_plausibility_check() {
    assert_wealth("a|10|11", "--relatives", 110.0);
}

#[test]
fn rejects_invalid_values() {
    for (table, options, cause) in [
        ("a,b|100,20|101,21|99,20.5", "", "add --prices"),
        ("a,b|1.10,0.85|1.11,0.86|1.10,0.85|1.09,0.86", "", "add --prices"),
        ("a,b|1,1|0.01,-0.02", "", "row 3, column 2 (\"b\"): -0.02 is negative; for returns"),
        ("a,b|,|0.02,0.01|0.03,0.005", "", "add --returns=fraction"),
        ("a,b|50%,60%", "", "add --returns=percent"),
        ("a,b|1,1|1,|1,1", "", "row 3, column 2 (\"b\"): the cell is empty"),
        ("a,b|1,1|NaN,1|1,1", "", "missing value"),
        ("a,b|1,1|0,0", "", "every relative of period 2 is 0"),
        ("a,b|2.0,-2.5", "--returns=fraction", "-2.5 is below -1"),
        ("a|5|0|5", "--prices", "the price is 0"),
        ("a,b|5,6", "--prices", "needs two"),
    ] {
        assert_rejected(table, options, cause);
    }
}
