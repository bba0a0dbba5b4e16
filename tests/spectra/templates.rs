//! `unmix` with measured templates.

use serde_json::{Value, json};

use crate::detector::{DETECTOR, LIBRARY, library};
use crate::files::{
    Files, assert_near, detected, get_component_values, has_warning, join_values, number,
};
use crate::random::Random;

/// Half of template 0 and twice template 1.
pub const RATES: [f64; 5] = [50.0, 200.0, 0.0, 0.0, 10.0];

#[track_caller]
pub fn assert_matches_truth(result: &Value) {
    assert_eq!(detected(result)[..4], [true, true, false, false], "{result}");
    let errors = get_component_values(result, "amplitude")
        .into_iter()
        .zip(get_component_values(result, "sigma"));
    for ((amplitude, sigma), truth) in errors.zip([0.5, 2.0, 0.0, 0.0]) {
        assert!((amplitude - truth).abs() < 3.5 * sigma && sigma < 0.05, "{result}");
    }
}

fn write_mixture(seed: u64, seconds: f64, change: impl Fn(&mut [f64])) -> Files {
    let mut random = Random::new(seed);
    let mut counts = DETECTOR.measure(RATES, seconds, &mut random);
    change(&mut counts);
    library(&mut random, change).with("s.json", DETECTOR.npes(&counts, seconds))
}

#[test]
fn amplitudes_are_relative_net_rates() {
    let result = write_mixture(1, 100.0, |_| {}).json(&format!("unmix @s.json {LIBRARY}"));
    assert_matches_truth(&result);
    assert_eq!(result["components"][1]["name"], "t1");
    assert_near(&get_component_values(&result, "rate")[..2], &RATES[..2], 6.0);
    assert_near(&get_component_values(&result, "counts")[..2], &[5e3, 2e4], 600.0);
    assert!(number(&result["components"][2]["upper_limit"]) < 0.05);
    assert!(!has_warning(&result, "poor fit") && !has_warning(&result, "told apart"), "{result}");
}

#[test]
fn strong_sample_gives_no_false_detection() {
    for seed in 0..5 {
        let result =
            write_mixture(seed, 40_000.0, |_| {}).json(&format!("unmix @s.json {LIBRARY}"));
        assert_matches_truth(&result);
        assert!(has_warning(&result, "have counts where every template is zero"));
        assert!(!has_warning(&result, "poor fit"), "{result}");
    }
}

#[test]
fn tolerates_common_dead_channels() {
    let blank = |counts: &mut [f64]| counts.iter_mut().step_by(16).for_each(|count| *count = 0.0);
    let result = write_mixture(2, 300.0, blank).json(&format!("unmix @s.json {LIBRARY}"));
    assert_matches_truth(&result);
    assert!(!has_warning(&result, "poor fit"));
}

#[test]
fn channel_range_preserves_amplitudes() {
    let files = write_mixture(3, 300.0, |_| {});
    let result = files.json(&format!("unmix @s.json {LIBRARY} --channels 50:400"));
    assert_matches_truth(&result);
    assert_eq!(result["channels"], json!([50, 400]));
    assert!(get_component_values(&result, "rate")[1] < 160.0);
}

#[test]
fn rejects_channel_range_outside_spectrum() {
    write_mixture(3, 300.0, |_| {}).assert_command_rejected(
        &format!("unmix @s.json {LIBRARY} --channels 600:700"),
        "0 to 511",
    );
}

#[test]
fn uses_embedded_background() {
    let files = write_mixture(4, 300.0, |_| {});
    let [mut sample, background]: [Value; 2] =
        ["s.json", "bg.json"].map(|name| serde_json::from_str(&files.read(name)).unwrap());
    sample["data"][0]["resultData"]["backgroundEnergySpectrum"] =
        background["data"][0]["resultData"]["energySpectrum"].clone();
    let files = files.with("both.json", sample.to_string());
    let embedded = files.json("unmix @both.json --template @t0.json @t1.json @t2.json @t3.json");
    let separate = files.json(&format!("unmix @s.json {LIBRARY}"));
    assert_eq!(embedded["components"], separate["components"]);
}

#[test]
fn groups_repeated_template() {
    let repeat = DETECTOR.measure(crate::detector::template_rates(1), 300.0, &mut Random::new(9));
    let files = write_mixture(5, 300.0, |_| {}).with("again.json", DETECTOR.npes(&repeat, 300.0));
    let result = files.json(&format!("unmix @s.json {LIBRARY} --template @again.json"));
    assert!(has_warning(&result, "t1 and again cannot be told apart"), "{result}");
    let amplitudes = get_component_values(&result, "amplitude");
    assert_near(&[amplitudes[0], amplitudes[1] + amplitudes[4]], &[0.5, 2.0], 0.06);
}

#[test]
fn background_only_template_is_not_measurable() {
    let blank = DETECTOR.measure([0.0, 0.0, 0.0, 0.0, 10.0], 300.0, &mut Random::new(9));
    let files = write_mixture(6, 300.0, |_| {}).with("blank.json", DETECTOR.npes(&blank, 300.0));
    let result = files.json(&format!("unmix @s.json {LIBRARY} --template @blank.json"));
    assert!(has_warning(&result, "blank is not measurable"));
    files.assert_command_rejected(
        "unmix @s.json --template @blank.json --background @bg.json",
        "no component",
    );
}

fn write_plain_files() -> Files {
    let lines = |counts: [u32; 3]| join_values(counts, "\n");
    Files::new()
        .with("s.csv", lines([40_000, 20_000, 20_000]))
        .with("t.csv", lines([20_000, 10_000, 10_000]))
}

#[test]
fn times_scale_amplitude() {
    let amplitude = |options: &str| {
        get_component_values(
            &write_plain_files().json(&format!("unmix @s.csv --template @t.csv {options}")),
            "amplitude",
        )
    };
    assert_near(&amplitude(""), &[2.0], 1e-6);
    assert_near(&amplitude("--live-time 40 --live-time t.csv=10"), &[0.5], 1e-6);
    // The dead time is for 8 s and 4 s of the 20.
    let dead = amplitude("--real-time 20 --real-time t=20 --dead-time 1e-4");
    assert_near(&dead, &[2.0 * 16.0 / 12.0], 1e-6);
}

#[test]
fn error_includes_template_noise() {
    let sigma =
        get_component_values(&write_plain_files().json("unmix @s.csv --template @t.csv"), "sigma");
    assert_near(&sigma, &[2.0 * (1.0 / 8e4 + 1.0 / 4e4f64).sqrt()], 1e-6);
}

#[test]
fn rejects_inconsistent_times() {
    for (options, cause) in [
        ("--live-time 5", "t.csv has none"),
        ("--live-time other=5", "not one of the spectra"),
        ("--live-time nan", "measurement time"),
        ("--dead-time 1e-6", "needs the time"),
        ("--real-time 1 --dead-time 1e-3", "exceed the real time"),
    ] {
        write_plain_files()
            .assert_command_rejected(&format!("unmix @s.csv --template @t.csv {options}"), cause);
    }
}
