//! The selection of assets and periods.

use super::{assert_assets, assert_rejected, assert_wealth};
use crate::files::has_warning;

#[test]
fn selects_close_among_quote_fields() {
    let rows = "|2024-01-02,50,51,49,60,50,1000|2024-01-03,50,52,49,61,52,3000";
    for (header, name, wealth) in [
        ("Date,Open,High,Low,Close,Adj Close,Volume", "Adj Close", 1.04),
        ("Datum,Eröffnung,Hoch,Tief,Anzahl,Schlusskurs,Volumen", "Schlusskurs", 1.04),
        ("Index,X.Open,X.High,X.Low,X.Close,X.Adjusted,X.Volume", "X", 1.04),
        ("time,open,high,low,close,trades,vol", "close", 61.0 / 60.0),
    ] {
        assert_assets(&format!("{header}{rows}"), "", &[name], wealth);
    }
}

#[test]
fn price_role_overrides_close() {
    assert_assets(
        "Date,Open,Close|2024-01-02,50,60|2024-01-03,55,61",
        "--column price=Open",
        &["Open"],
        1.1,
    );
}

#[test]
fn rejects_quote_fields_without_close() {
    assert_rejected("Open,High,Low,Mid|5,6,4,5|5,7,5,6", "--prices", "--column price=NAME");
}

#[test]
fn excludes_named_volume() {
    assert_assets("A,B,Volume|10,10,100|11,9,900", "--prices", &["A", "B"], 1.1);
}

#[test]
fn keeps_assets_named_like_fields_or_dates() {
    for (names, rows, wealth) in [
        (
            "DAY,LOW,OPEN,TIME,Total,Low Vol",
            "10.5,10,10,10,10,10.5|12.6,9,9,9,9,9|21,8,8,9.5,8,8",
            2.0,
        ),
        ("NAV,LOW,VOL,Gold Price,A", "10,10,10,10,10|9,9,12,9,9", 1.2),
        ("A,DAY,Time Warner", "10,10,10|9,12,9|8,15,7", 1.5),
    ] {
        assert_assets(
            &format!("{names}|{rows}"),
            "--prices",
            &names.split(',').collect::<Vec<_>>(),
            wealth,
        );
    }
}

#[test]
fn reads_long_table_in_any_order() {
    for (header, symbols) in [
        ("symbol,date,price,volume", ["SUM", "MAX"]),
        ("Ticker,Date,Close,Open", ["600001.SH", "600002.SH"]),
        ("permno,date,prc,vol", ["10107", "14593"]),
        ("Wertpapier,Stichtag,Wert,Umsatz", ["A", "B"]),
    ] {
        let mut quotes = [(0, 2, 10), (1, 2, 40), (0, 3, 11), (1, 3, 38), (0, 4, 10), (1, 4, 42)];
        for _ in 0..2 {
            let rows = quotes
                .map(|(asset, day, price)| format!("{},2024-01-0{day},{price},7", symbols[asset]));
            assert_assets(&format!("{header}|{}", rows.join("|")), "--prices", &symbols, 1.05);
            quotes.sort_by_key(|&(asset, day, _)| (asset, -day));
        }
    }
}

#[test]
fn reads_yfinance_headers() {
    let rows = "|2024-01-02,10,500,40,700|2024-01-03,11,900,38,300|2024-01-04,10,400,42,800";
    for header in [
        "Price,Close,Volume,Close,Volume|Ticker,AAA,AAA,BBB,BBB|Date,,,,",
        "Price,Close,Volume,Close,Volume|Ticker,AAA,AAA,BBB,BBB||Date,,,,",
        "Ticker,AAA,AAA,BBB,BBB|Price,Close,Volume,Close,Volume|Date,,,,",
        ",Adj Close,Close,Adj Close,Close|,AAA,AAA,BBB,BBB|Date,,,,",
        ",AAA,,BBB,|Date,Close,Volume,Close,Volume",
        "Date,Close_AAA,Volume_AAA,Close_BBB,Volume_BBB",
    ] {
        assert_assets(&format!("{header}{rows}"), "--prices", &["AAA", "BBB"], 1.05);
    }
}

#[test]
fn excludes_totals() {
    for table in [
        "A,B|1.1,1|1.2,0.9|2.3,1.9",
        "A,B|2.3,1.9|1.1,1|1.2,0.9",
        "date,A,B|2024-01-02,1.1,1|2024-01-03,1.2,0.9|,2.3,1.9",
        "date,A,B|2024-01-02,1.1,1|2024-01-03,1.2,0.9|Summe,2.3,1.9|Mittelwert,1.15,0.95|Max,1.2,1",
        "A,B,Total|1.1,1,2.1|1.2,0.9,2.1",
        "A,Total,B|1.1,2.1,1|1.2,2.1,0.9",
    ] {
        assert_assets(table, "", &["A", "B"], 1.32);
    }
}

#[test]
fn excludes_second_table_with_warning() {
    let tables = "Title||  Monthly|,A,B|202301, 2.00, -2.50|202302, 3.00, 0.40||  Annual|,A,B|\
                  2023, 3.42, 0.92||Copyright 2024";
    let result = assert_wealth(tables, "--returns=percent", 1.0506);
    assert!(has_warning(&result, "another table from row 8"), "{result}");
}

#[test]
fn unnamed_quotes_need_price_role() {
    let rows = "2024-01-03,10.1,10.6,9.8,10.0,100000|2024-01-04,10.2,11.6,10.1,11.0,530000|\
                2024-01-05,11.1,12.6,10.8,12.0,210000";
    for table in ["날짜,시가,고가,저가,종가,거래량|", "t,o,h,l,c,v|", ""]
        .map(|header| format!("{header}{rows}"))
    {
        assert_rejected(&table, "--prices", "open, high, low and close of one asset");
        assert_wealth(&table, "--column price=5", 1.2);
    }
}

#[test]
fn unnamed_volume_needs_ignore_role() {
    for table in ["price,quantity|10,100|11,900|12,300", "A,Omzet|10.5,10000|11,93000|12.6,31000"] {
        assert_rejected(table, "--prices", "may be a volume: if so, add --column ignore=2");
        assert_wealth(table, "--prices --column ignore=2", 1.2);
    }
}

#[test]
fn accepts_assets_that_resemble_quotes_or_volumes() {
    assert_wealth("A,B,C,D|11,14,10,12|11.5,14.2,10.1,12.1|12.1,14.3,10.3,12.4", "--prices", 1.1);
    assert_wealth("cash,swing|1000,1000|1000,2000|1000,1000", "--prices", 1.125);
}
