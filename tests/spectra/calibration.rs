//! Energy calibrations and gain shifts.

use lbsda_core::poisson::rebin;
use serde_json::Value;

use crate::detector::{DETECTOR, Detector, LIBRARY, library};
use crate::files::{assert_near, has_warning, number};
use crate::random::Random;
use crate::templates::{RATES, assert_matches_truth};

fn unmix(detector: Detector, options: &str) -> Value {
    let mut random = Random::new(1);
    let sample = detector.npes(&detector.measure(RATES, 300.0, &mut random), 300.0);
    let files = library(&mut random, |_| {}).with("s.json", sample);
    files.json(&format!("unmix @s.json {LIBRARY} {options}"))
}

#[test]
fn rebinning_conserves_counts() {
    let (counts, edges) = ([3.0, 0.0, 10.0, 4.0], [0.0, 1.0, 3.0, 4.0, 8.0]);
    let moved: Vec<_> = rebin(&counts, &edges, &[-2.0, -1.0, 0.5, 3.5, 3.75, 9.0]).collect();
    assert_near(&moved, &[0.0, 1.5, 6.5, 2.5, 6.5], 1e-12);
}

#[test]
fn resamples_other_calibrations() {
    for (channels, calibration) in [(512, [-9.0, 4.3]), (200, [10.0, 9.0]), (2048, [0.0, 1.5])] {
        let result = unmix(Detector { channels, calibration, gain: 1.0 }, "");
        assert_matches_truth(&result);
        assert!(!has_warning(&result, "poor fit"), "{result}");
    }
}

#[test]
fn gain_shift_causes_poor_fit() {
    let [right, shifted] = [1.0, 1.02].map(|gain| unmix(Detector { gain, ..DETECTOR }, ""));
    assert!(has_warning(&shifted, "poor fit") && !has_warning(&right, "poor fit"));
    assert!(number(&shifted["deviance"]) > 3.0 * number(&right["deviance"]));
}

#[test]
fn fit_gain_recovers_shift() {
    for gain in [0.93, 1.0, 1.02] {
        let result = unmix(Detector { gain, ..DETECTOR }, "--fit-gain");
        assert_near(&[number(&result["gain"])], &[gain], 2e-3);
        assert_matches_truth(&result);
        assert!(!has_warning(&result, "poor fit"), "{result}");
    }
}
