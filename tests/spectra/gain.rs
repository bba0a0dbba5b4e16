//! False alarms and coverage when the gain and the offset are fitted.

use host::analysis::spectra::{Options, Unmixing};
use lbsda_core::poisson::Component;

use crate::detector::{DETECTOR, Detector, template_rates};
use crate::shapes::{ErrorCounts, decay, exact, mix_columns, peak, run_trials, setup};

const GAIN: f64 = 1.03;
/// In channels.
const OFFSET: f64 = 2.0;

fn fit_gain() -> Options {
    Options { fit_gain: true, ..Options::default() }
}

#[track_caller]
fn assert_matches_truth(case: &str, results: &[Unmixing], truth: &[f64]) {
    let error_counts = ErrorCounts::from_results(results, truth);
    let covers = |result: &&Unmixing| {
        let found = result.gain.unwrap();
        (found.gain - GAIN).abs() <= 2.0 * found.gain_sigma
    };
    let covered = results.iter().filter(covers).count();
    error_counts.assert_nominal_rates(&format!("{case} (gain covered {covered} times)"));
    assert!(error_counts.poor_fits <= 1 + results.len() / 50, "{case}: {error_counts:?}");
    assert!(covered + 1 >= results.len() * 85 / 100, "{case}: {covered}");
}

fn check_responses(trials: u64) {
    let columns = |centres: &[f64], sigma: f64, gain: f64, offset: f64| -> Vec<Vec<f64>> {
        let line = |centre: &f64| peak(400, gain * centre + offset, gain * sigma);
        let slope = decay(400, gain * 150.0);
        let level = (offset / (gain * 150.0)).exp() / (gain * slope[0]) / 150.0;
        let continuum = slope.iter().map(|value| level * value).collect();
        centres.iter().map(line).chain([continuum]).collect()
    };
    for (case, centres, sigma, truth) in [
        ("overlapping peaks", [100.0, 200.0, 208.0, 216.0], 6.0, [5e3, 2e4, 1e4, 0.0, 5e4]),
        ("narrow peaks", [50.0, 200.0, 204.0, 330.0], 1.5, [1e5, 1e5, 0.0, 1e5, 1e6]),
        ("weak peaks", [50.0, 120.0, 200.0, 330.0], 3.0, [0.0, 60.0, 0.0, 0.0, 1e4]),
    ] {
        let means = mix_columns(&columns(&centres, sigma, GAIN, OFFSET), &truth);
        let response = columns(&centres, sigma, 1.0, 0.0);
        let results = run_trials(trials, &fit_gain(), |it| exact(it.counts(&means), &response));
        assert_matches_truth(case, &results, &truth[..4]);
    }
}

fn check_templates(trials: u64) {
    // With the energy 4 × channel, a peak moves to GAIN × channel + OFFSET.
    let library = Detector { calibration: [0.0, 4.0], ..DETECTOR };
    let shifted = Detector { calibration: [-4.0 * OFFSET, 4.0], gain: GAIN, ..DETECTOR };
    for seconds in [30.0, 3000.0] {
        let results = run_trials(trials, &fit_gain(), |random| {
            let counts = shifted.measure([50.0, 200.0, 80.0, 0.0, 10.0], seconds, random);
            let column = |k: usize| {
                let (counts, scale) =
                    (library.measure(template_rates(k), 1e3, random), seconds / 1e3);
                let background = Component::Background { scale, fitted: true };
                (counts, if k == 4 { background } else { Component::Template { scale } })
            };
            setup(counts, (0..5).map(column))
        });
        assert_matches_truth(&format!("templates, {seconds} s"), &results, &[0.5, 2.0, 0.8, 0.0]);
    }
}

#[test]
fn errors_include_gain_uncertainty() {
    check_responses(5);
    check_templates(4);
}

#[test]
#[ignore = "takes minutes"]
fn long_gain_and_offset_with_responses() {
    check_responses(100);
}

#[test]
#[ignore = "takes minutes"]
fn long_gain_and_offset_with_templates() {
    check_templates(100);
}
