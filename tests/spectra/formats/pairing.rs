//! The mapping of a component's channels to the sample's.

use std::ops::Range;

use serde_json::json;

use crate::files::{Files, assert_near, get_component_values, join_values, number};

const COMMAND: &str = "unmix @s.csv --response @r.csv";

fn compute_peak(at: f64) -> f64 {
    (10.0 + 1000.0 * (-(at - 60.0).powi(2) / 50.0).exp()).round()
}

/// A table of `size` times the peak, with `position(i)` in the row of channel i.
fn format_curve(header: &str, rows: Range<i32>, position: fn(f64) -> f64, size: f64) -> String {
    let row = |i: f64| format!("{},{}", position(i), size * compute_peak(i));
    format!("{header}\n{}", join_values(rows.map(f64::from).map(row), "\n"))
}

fn files(sample: String, response: String) -> Files {
    Files::new().with("s.csv", sample).with("r.csv", response)
}

#[track_caller]
fn assert_paired(sample: String, response: String) -> serde_json::Value {
    let result = files(sample, response).json(COMMAND);
    assert_near(&get_component_values(&result, "amplitude"), &[3.0], 1e-6);
    assert!(number(&result["deviance"]) < 1e-6, "{result}");
    result
}

fn format_numbered(name: &str, rows: Range<i32>, size: f64) -> String {
    format_curve(&format!("channel,{name}"), rows, |i| i, size)
}

#[test]
fn pairs_channels_by_number() {
    for (sample_rows, response_rows, common) in
        [(0..100, 20..120, [20, 99]), (30..90, 0..128, [30, 89]), (0..100, 0..90, [0, 89])]
    {
        let result = assert_paired(
            format_numbered("counts", sample_rows, 3.0),
            format_numbered("a", response_rows, 1.0),
        );
        assert_eq!(result["channels"], json!(common));
    }
}

#[test]
fn pairs_zero_based_with_one_based_channels() {
    assert_paired(
        format_numbered("counts", 0..100, 3.0),
        format_curve("channel,a", 0..100, |i| i + 1.0, 1.0),
    );
}

fn reverse_rows(table: &str) -> String {
    join_values(
        table.lines().take(1).chain(table.lines().skip(1).collect::<Vec<_>>().into_iter().rev()),
        "\n",
    )
}

#[test]
fn pairs_descending_channels_by_number() {
    let (sample, response) =
        (format_numbered("counts", 0..100, 3.0), format_numbered("a", 20..120, 1.0));
    assert_paired(reverse_rows(&sample), response.clone());
    assert_paired(sample.clone(), reverse_rows(&response));
    assert_paired(reverse_rows(&sample), reverse_rows(&response));
}

#[test]
fn descending_and_unnumbered_channels_need_ignore_role() {
    let files = files("channel,counts\n2,30\n1,20\n0,10".into(), "a\n3\n2\n1".into());
    files.assert_command_rejected(COMMAND, "--column ignore=NAME");
    let result = files.json(&format!("{COMMAND} --column ignore=channel"));
    assert_near(&[number(&result["deviance"])], &[0.0], 1e-9);
}

/// A decay from channel 1 with `width` ns per channel, stated above the header.
fn format_decay(width: f64, length: i32, lifetimes: &[f64]) -> String {
    let counts = |i: i32, lifetime: f64| {
        (1e6 * ((-f64::from(i - 1) * width / lifetime).exp()
            - (-f64::from(i) * width / lifetime).exp()))
        .round()
    };
    let row = |i| format!("{i},{}", join_values(lifetimes.iter().map(|&it| counts(i, it)), ","));
    let names = join_values(lifetimes.iter().map(|lifetime| format!("tau{lifetime}")), ",");
    format!(
        "Time calibration: {width} ns/ch\nChan,{names}\n{}",
        join_values((1..=length).map(row), "\n")
    )
}

#[test]
fn pairs_by_stated_channel_width() {
    for (width, length) in [(0.025, 400), (0.025, 200), (0.05, 150)] {
        let result =
            files(format_decay(0.05, 200, &[4.0]), format_decay(width, length, &[2.0, 4.0]))
                .json(COMMAND);
        assert_near(&get_component_values(&result, "amplitude"), &[0.0, 1.0], 1e-3);
    }
}

#[test]
fn rejects_incompatible_channel_numbers() {
    for (response_rows, cause) in
        [(200..300, "no channel in common"), (0..200, "has 100 channels, but")]
    {
        files(format_numbered("counts", 0..100, 3.0), format_numbered("a", response_rows, 1.0))
            .assert_command_rejected(COMMAND, cause);
    }
}

#[test]
fn pairs_axes_in_any_unit_and_direction() {
    assert_paired(
        format_curve("Energy (MeV),counts", 0..100, |i| 0.016 * i, 3.0),
        format_curve("Energy (keV),a", 0..100, |i| 16.0 * i, 1.0),
    );
    assert_paired(
        format_curve("time (ps),counts", 10..110, |i| 50.0 * i, 3.0),
        format_curve("t (ns),a", 0..100, |i| 0.05 * i, 1.0),
    );
    assert_paired(
        format_curve("x,counts", 10..110, |i| 400.0 + i, 3.0),
        format_curve("wavelength (nm),a", 0..100, |i| 400.0 + i, 1.0),
    );
    let descending = || format_curve("wavelength (nm),counts", 0..100, |i| 700.0 - i, 3.0);
    assert_paired(
        descending(),
        format_curve("wavelength (µm),a", 20..120, |i| 0.7 - 0.001 * i, 1.0),
    );
    assert_paired(descending(), format_curve("channel,a", 0..100, |i| i, 1.0));
}

#[test]
fn pairs_edges_or_centres_with_calibration() {
    let counts = join_values((0..100).map(|i| 3.0 * compute_peak(i.into())), "\n");
    let spe = format!("$DATA:\n0 99\n{counts}\n$ENER_FIT:\n0 2");
    let positions: [fn(f64) -> f64; 3] = [|i| 2.0 * i, |i| 2.0 * i + 1.0, |i| 2.0 * i + 2.0];
    for position in positions {
        assert_paired(spe.clone(), format_curve("energy,a", 0..100, position, 1.0));
    }
}

#[test]
fn rejects_incompatible_axes() {
    let other = |name: &str, position| format_curve(&format!("{name},a"), 0..100, position, 1.0);
    for (name, response, cause) in [
        ("time (ns)", other("time (ns)", |i| 0.2 * i), "cannot be divided"),
        ("time (ns)", other("energy", |i| 0.1 * i), "is time (ns), but that of"),
        ("time (ns)", other("time", |i| i), "different units"),
        ("energy", other("energy (keV)", |i| 100.0 * i), "different units"),
    ] {
        let sample = format_curve(&format!("{name},counts"), 0..100, |i| 0.1 * i, 3.0);
        files(sample, response).assert_command_rejected(COMMAND, cause);
    }
}
