//! Decisions and limits when a component is missing, or the gain has shifted unnoticed.

use host::analysis::spectra::{Options, unmix};
use lbsda_core::poisson::{Component, Decision};

use crate::detector::{DETECTOR, Detector, template_rates};
use crate::random::Random;
use crate::shapes::{ErrorCounts, decay, exact, mix_columns, peak, run_trials, setup};

/// A sample of three sources, with templates of all but `missing`.
fn run_without_template(
    missing: usize,
    detector: Detector,
    seconds: f64,
    trials: u64,
) -> ErrorCounts {
    let rates = [60.0, 100.0, 0.0, 40.0, 10.0];
    let kept = || (0..5).filter(move |&k| k != missing);
    let results = run_trials(trials, &Options::default(), |random| {
        let counts = detector.measure(rates, seconds, random);
        let column = |k: usize| {
            let own = if k == 4 { 1800.0 } else { 300.0 };
            let (counts, scale) = (DETECTOR.measure(template_rates(k), own, random), seconds / own);
            let background = Component::Background { scale, fitted: true };
            (counts, if k == 4 { background } else { Component::Template { scale } })
        };
        setup(counts, kept().map(column))
    });
    let truth: Vec<_> = kept().filter(|&k| k < 4).map(|k| rates[k] / 100.0).collect();
    ErrorCounts::from_results(results.iter().filter(|result| result.is_poor_fit()), &truth)
}

fn check_missing_templates(trials: u64) {
    for seconds in [30.0, 300.0, 3e4] {
        for (missing, gain) in [(0, 1.0), (1, 1.0), (3, 1.0), (5, 1.03)] {
            let error_counts =
                run_without_template(missing, Detector { gain, ..DETECTOR }, seconds, trials);
            error_counts
                .assert_nominal_rates(&format!("{seconds} s without {missing}, gain {gain}"));
            assert!(
                error_counts.poor_fits > 0 && error_counts.missed_detections == 0,
                "{error_counts:?}"
            );
        }
    }
}

#[test]
fn missing_template_causes_no_false_decision() {
    check_missing_templates(4);
}

#[test]
#[ignore = "takes a minute"]
fn long_missing_templates() {
    check_missing_templates(100);
}

#[test]
fn error_rates_hold_with_unlisted_peak() {
    let columns =
        [peak(256, 60.0, 4.0), peak(256, 120.0, 4.0), peak(256, 180.0, 4.0), decay(256, 120.0)];
    for (counts, unlisted) in [(1e3, 2e3), (1e5, 3e3), (1e5, 1e5), (1e8, 1e7)] {
        let truth = [0.3 * counts, 0.0, 0.01 * counts, counts];
        let results = run_trials(200, &Options::default(), |random| {
            // A peak within one width of a listed one can pass for it, whatever the method.
            let centre = 60.0 * random.below(4) as f64 + 5.0 + 50.0 * random.unit();
            let means = [mix_columns(&columns, &truth), peak(256, centre, 4.0)];
            exact(random.counts(&mix_columns(&means, &[1.0, unlisted])), &columns)
        });
        let error_counts = ErrorCounts::from_results(&results, &truth);
        error_counts.assert_nominal_rates(&format!("{unlisted} unlisted counts beside {counts}"));
        for component in results.iter().flat_map(|result| &result.components) {
            assert!(component.upper_limit.is_none_or(|limit| Some(limit) >= component.sigma));
        }
    }
}

#[test]
fn distant_misfit_preserves_decisions() {
    let columns = [peak(400, 50.0, 3.0), peak(400, 100.0, 3.0), decay(400, 1e9)];
    let means = [mix_columns(&columns, &[3e3, 0.0, 4e4]), peak(400, 300.0, 3.0)];
    let counts = Random::new(1).counts(&mix_columns(&means, &[1.0, 1e3]));
    let result = unmix(&exact(counts, &columns), &Options::default()).unwrap();
    let decisions: Vec<_> = result.components.iter().map(|component| component.decision).collect();
    assert!(result.is_poor_fit());
    assert_eq!(decisions, [Decision::Detected, Decision::NotDetected, Decision::Detected]);
}
