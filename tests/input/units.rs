//! Units in column names and headings.

use std::f64::consts::PI;

use host::table::Dimension::{Angle, Energy, Rate, Time};
use host::table::{Unit, split_unit};

use crate::fixtures::parse_table;

#[test]
fn parses_unit_spellings() {
    let cases = [
        (Time, 1.0, "s|sec|Seconds|in s"),
        (Time, 1e-3, "ms|MS|msec|milliseconds"),
        (Time, 1e-6, "us|µs|μs"),
        (Time, 60.0, "min|Min."),
        (
            Rate,
            1.0,
            "Hz|cps|1/s|/s|s^-1|s-1|s⁻¹|s^{-1}|s**-1|counts/sec|cts s^-1|per second|c/s|Imp/s",
        ),
        (Rate, 1e3, "kHz|kcps|1/ms|kcounts/s"),
        (Rate, 1e6, "MHz|Mcps|Mcts/s|Mcounts/s|Mcounts s^-1"),
        (Rate, 1e-3, "mHz"),
        (Rate, 1.0 / 60.0, "cpm|counts per minute|min^-1"),
        (Rate, 0.1, "counts/10s|1/(10 s)"),
        (Angle, PI / 180.0, "deg|°|Degrees"),
        (Angle, 1e-3, "mrad"),
        (Angle, PI, "π|pi rad"),
        (Energy, 1.0, "keV|KEV"),
        (Energy, 1e3, "MeV|mev"),
    ];
    for (dimension, scale, spellings) in cases {
        for text in spellings.split('|') {
            let unit = Unit::parse(text).unwrap_or_else(|| panic!("{text} is unknown"));
            assert_eq!(unit.dimension, dimension, "{text}");
            assert!((unit.scale / scale - 1.0).abs() < 1e-12, "{text}: {}", unit.scale);
        }
    }
}

#[test]
fn rejects_unknown_units() {
    // "Grad" is a degree in German, and a gon in English.
    for text in ["furlong", "", "dBm", "s^2", "1/0s", "keV/s", "Grad"] {
        assert_eq!(Unit::parse(text), None, "{text}");
    }
}

#[test]
fn splits_unit_from_name() {
    for (name, stem, unit) in [
        ("dark (s^(-1))", "dark", Some("s^(-1)")),
        ("E [furlong]", "E", Some("furlong")),
        ("time_ms", "time", Some("ms")),
        ("t / s", "t", Some("s")),
        ("counts/s", "counts", Some("/s")),
        ("counts per second", "counts", Some("per second")),
        ("angle in deg", "angle", Some("in deg")),
        ("PhaseDeg", "PhaseDeg", None),
        ("singles (A)", "singles (A)", None),
        ("C0 (A) uncertainty", "C0 (A) uncertainty", None),
        ("setting_h", "setting_h", None),
    ] {
        assert_eq!(split_unit(name), (stem, unit));
    }
}

#[test]
fn finds_values_in_headings() {
    let text = "# Live time: 1.5 min\nRun 7\nlive time [ms],600\nlive time,00:10:00\nchannel,counts\n0,1\n1,2\n2,3\n";
    let table = parse_table(text).unwrap();
    let stated =
        table.columns().headings_above().iter().filter_map(|line| line.find_value(&["live time"]));
    let values: Vec<_> = stated.map(|stated| (stated.value, stated.unit)).collect();
    assert_eq!(
        values,
        [(Some(1.5), Some("min".into())), (Some(600.0), Some("ms".into())), (None, None)]
    );
}
