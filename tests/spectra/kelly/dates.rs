//! The order of the periods.

use super::{assert_assets, assert_rejected, assert_wealth};

/// Returns a table whose prices have the wealth 1.21 in the order of `dates`, and its reversal.
fn build_tables(header: &str, dates: [&str; 3]) -> [String; 2] {
    let rows = [0, 1, 2].map(|i| format!("\"{}\",{},50", dates[i], [100, 110, 121][i]));
    [[0, 1, 2], [2, 1, 0]].map(|order| format!("{header}{}", order.map(|i| &*rows[i]).join("|")))
}

#[test]
fn orders_dates_under_any_header() {
    for dates in [
        ["2023-12-31", "2024-01-02", "2024-01-03"],
        ["31.12.2023", "02.01.2024", "03.01.2024"],
        ["12/31/99", "1/2/00", "1/3/00"],
        ["Dec 31 2023", "Jan 2 2024", "Jan 3 2024"],
        ["Sat, September 30th 2023", "Mon, October 2nd 2023", "Tue, October 3rd 2023"],
        ["20231231", "20240102", "20240103"],
        ["Nov-09", "Dec-09", "Jan-10"],
        ["2023Q4", "2024Q1", "2024Q2"],
        ["Week 51 2023", "Week 52 2023", "Week 1 2024"],
        ["2023年12月31日", "2024年1月2日", "2024年1月3日"],
        ["2024-01-02 9:30 AM", "2024-01-02 12:05 PM", "2024-01-02 1:00 PM"],
        ["2024-01-02 09:30 EST", "2024-01-02 09:31 EST", "2024-01-03 09:30 EST"],
        ["2-Oct", "31-Oct", "1-Nov"],
    ] {
        for header in ["Date,a,b|", ",a,b|", "", "Handelstag,a,b|"] {
            for table in build_tables(header, dates) {
                assert_wealth(&table, "--prices", 1.21);
            }
        }
    }
}

#[test]
fn applies_utc_offsets() {
    for dates in [
        ["2024-11-03T01:15:00-04:00", "2024-11-03T01:45:00-04:00", "2024-11-03T01:00:00-05:00"],
        ["2024-10-27 02:30 +0200", "2024-10-27 02:00 +0100", "2024-10-27 02:30 +0100"],
        ["2024-01-03 01:00:00+09", "2024-01-02 17:00:00Z", "2024-01-02 13:00:00.5 UTC-05:00"],
    ] {
        for table in build_tables("time,a,b|", dates) {
            assert_wealth(&table, "--prices", 1.21);
        }
    }
}

const NUMERIC_DATES: [[&str; 3]; 5] = [
    ["202311", "202312", "202401"],
    ["231229", "240104", "240105"],
    ["1703980800", "1704153600", "1704240000"],
    ["45291", "45293", "45294"],
    ["2021", "2022", "2023"],
];

#[test]
fn orders_numbers_in_date_column() {
    for dates in NUMERIC_DATES {
        for table in
            ["Date,a,b|", ",a,b|"].into_iter().flat_map(|header| build_tables(header, dates))
        {
            assert_wealth(&table, "--prices", 1.21);
        }
    }
}

#[test]
fn unnamed_numeric_dates_need_column_option() {
    for table in NUMERIC_DATES.into_iter().flat_map(|dates| build_tables("when,a,b|", dates)) {
        assert_rejected(&table, "--prices", "--column date=1");
        assert_wealth(&table, "--prices --column date=1", 1.21);
    }
}

#[test]
fn keeps_prices_that_resemble_dates() {
    for prices in [
        [100105, 101210, 110115],
        [202401, 202402, 202403],
        [45291, 45293, 45294],
        [2001, 2002, 2003],
    ] {
        let [a, b, c] = prices;
        let table = format!("date,A,B|2025-01-06,{a},50|2025-01-07,{b},50|2025-01-08,{c},50");
        assert_assets(&table, "--prices", &["A", "B"], f64::from(c) / f64::from(a));
    }
}

#[test]
fn ambiguous_dates_need_row_order() {
    for dates in [
        ["31-Oct", "29-Dec", "1-Jan"],
        ["Dec 30", "Dec 31", "Jan 02"],
        ["12/30", "12/31", "1/2"],
        ["23:00", "23:30", "00:00"],
        ["December", "January", "February"],
        ["01/03/2024", "02/02/2024", "03/01/2024"],
        ["5 sty 2023", "4 lut 2023", "3 kwi 2023"],
        ["2024-11-03 01:15 EDT", "2024-11-03 01:45 EDT", "2024-11-03 01:00 EST"],
    ] {
        for (table, order) in
            build_tables("date,a,b|", dates).iter().zip(["oldest-first", "newest-first"])
        {
            assert_rejected(table, "--prices", &format!("--row-order {order}"));
            assert_wealth(table, &format!("--prices --row-order {order}"), 1.21);
        }
    }
}

#[test]
fn two_descending_dates_without_year_are_ambiguous() {
    assert_rejected("date,a|31-Dec,10|2-Jan,11", "--prices", "--row-order");
}

#[test]
fn row_order_applies_to_long_table() {
    let table = "date,symbol,close|2 sty,A,12|2 sty,B,5|1 sty,A,10|1 sty,B,5";
    assert_wealth(table, "--row-order newest-first", 1.2);
}

#[test]
fn finds_dates_in_any_column_or_in_parts() {
    for table in [
        "a,trade_date|9,20240105|10,20240104|12,20240102",
        "n,a,when|1,9,2024-01-05|2,10,2024-01-04|3,11,2024-01-03|4,11,2024-01-02|5,12,2024-01-01",
        "Year,Month,a|2024,2,9|2024,1,10|2023,12,12",
        "YEAR,MONTH,DAY,a|2024,Feb,1,9|2024,Jan,31,10|2023,Dec,5,12",
        "Date,Time,a|2024-01-03,09:30,9|2024-01-02,16:00,10|2024-01-02,09:30,12",
        "date,a|02012024,9|31122023,10|30122023,12",
        "date,a|2024-01-03,10|2024-01-04,9|2024-01-02,12",
        "date,a|01.2025,9|02.2024,10|01.2024,12",
        "period,a|P9,12|P10,10|P11,9",
    ] {
        assert_assets(table, "--prices", &["a"], 0.75);
    }
}

#[test]
fn rejects_invalid_dates() {
    for (table, cause) in [
        ("date,a|2024-01-01,1|2024-01-02,1|Whole year,2", "not a date"),
        ("date,a|2024-01-01,1|2024-01-01,2|2024-01-02,1", "repeats that of row 2"),
        ("symbol,price|A,1|B,2|A,2|B,2", "no column holds dates"),
        ("Asset,2024-01-03,2024-01-04|A,10,11|B,5,6", "the columns are dates"),
    ] {
        assert_rejected(table, "--prices", cause);
    }
}
