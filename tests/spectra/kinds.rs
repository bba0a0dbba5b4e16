//! False alarms and coverage for exact responses of many kinds and sizes.

use host::analysis::spectra::{Options, unmix};
use host::model::spectra::Prior;

use crate::random::Random;
use crate::shapes::{ErrorCounts, decay, exact, mix_columns, peak, run_trials};

/// Evenly spaced lines, and a flat background.
fn lines(channels: usize, count: usize, sigma: f64) -> Vec<Vec<f64>> {
    let line = |k: usize| peak(channels, (k as f64 + 0.5) * channels as f64 / count as f64, sigma);
    (0..count).map(line).chain([decay(channels, 1e9)]).collect()
}

fn check_kinds(trials: u64) {
    let every_other = |count: usize, amplitude: f64, background: f64| -> Vec<f64> {
        (0..count).map(|k| amplitude * (k % 2) as f64).chain([background]).collect()
    };
    let lifetimes = [4.0, 15.0, 60.0, 1e9].map(|length| decay(256, length)).to_vec();
    let kinds = [
        ("lines on a continuum", lines(256, 8, 3.0), every_other(8, 90.0, 2.5e4)),
        ("a few counts in each line", lines(256, 8, 3.0), every_other(8, 4.0, 10.0)),
        ("overlapping lines", lines(64, 10, 5.0), every_other(10, 300.0, 2e3)),
        ("a billion counts", lines(256, 8, 3.0), every_other(8, 2e4, 1e9)),
        ("lifetimes", lifetimes, vec![150.0, 0.0, 5e4, 2e3]),
    ];
    for (kind, columns, truth) in kinds {
        let means = mix_columns(&columns, &truth);
        let results =
            run_trials(trials, &Options::default(), |it| exact(it.counts(&means), &columns));
        let error_counts = ErrorCounts::from_results(&results, &truth);
        error_counts.assert_nominal_rates(kind);
        assert!(error_counts.poor_fits as u64 <= 2 + trials / 400, "{kind}: {error_counts:?}");
        let good_fits = results.iter().filter(|result| !result.is_poor_fit());
        assert_eq!(ErrorCounts::from_results(good_fits, &truth).undecided, 0);
    }
}

#[test]
fn error_rates_hold_for_each_spectrum_kind() {
    check_kinds(150);
}

#[test]
#[ignore = "takes a minute"]
fn long_error_rates_for_each_spectrum_kind() {
    check_kinds(3000);
}

#[test]
fn extra_column_preserves_decisions() {
    for count in [45, 120] {
        let mut columns = lines(1024, count, 1.0);
        let truth: Vec<_> = (0..count).map(|_| 8.0).chain([20.0]).collect();
        let counts = Random::new(1).counts(&mix_columns(&columns, &truth));
        let detections = |columns: &[Vec<f64>]| {
            let result = unmix(&exact(counts.clone(), columns), &Options::default()).unwrap();
            result.components.iter().take(count).filter(|component| component.detected).count()
        };
        let before = detections(&columns);
        columns.push(peak(1024, 0.0, 0.5));
        assert!(10 * before > 9 * count, "{before} of {count}");
        assert!(detections(&columns).abs_diff(before) <= 1);
    }
}

fn check_unfoldings(size: usize, trials: u64) {
    for sigma in [1.0, 3.0, 10.0] {
        let columns: Vec<_> = (0..size).map(|k| peak(size, k as f64, sigma)).collect();
        let shape = [decay(size, size as f64), peak(size, 0.4 * size as f64, 0.08 * size as f64)];
        let truth = mix_columns(&shape, &[5e6, 5e6]);
        let means = mix_columns(&columns, &truth);
        for prior in [None, Some(Prior::Flat)] {
            let options = Options { prior, ..Options::default() };
            let results = run_trials(trials, &options, |it| exact(it.counts(&means), &columns));
            let error_counts = ErrorCounts::from_results(&results, &truth);
            println!("{size} columns of width {sigma}, {:?}: {error_counts:?}", options.prior);
            assert!(
                error_counts.poor_fits == 0
                    && 20 * error_counts.wrong_limits <= error_counts.present,
                "{error_counts:?}"
            );
        }
    }
}

#[test]
fn correct_unfolding_passes_fit_test() {
    check_unfoldings(96, 2);
}

#[test]
#[ignore = "takes a minute"]
fn long_large_unfoldings() {
    check_unfoldings(256, 12);
}

#[test]
fn group_error_covers_true_total() {
    let mut columns: Vec<_> = (0..8).map(|k| decay(200, 10.0 * 1.1f64.powi(k))).collect();
    columns.extend([peak(200, 150.0, 3.0), decay(200, 1e9)]);
    let means = mix_columns(&columns, &[0.0, 0.0, 4e4, 0.0, 0.0, 6e4, 0.0, 0.0, 2e3, 1e4]);
    let results = run_trials(100, &Options::default(), |it| exact(it.counts(&means), &columns));
    for result in &results {
        assert!(result.groups.len() == 1 && result.groups[0].components.len() == 8);
        assert!(result.components[8].distinct && result.components[8].detected);
        assert!(result.groups[0].sigma < 1e3);
    }
    let totals = results.iter().map(|result| &result.groups[0]);
    let covered = totals.filter(|group| (group.counts - 1e5).abs() <= 2.0 * group.sigma).count();
    assert!(covered >= 90, "{covered}");
}

#[test]
fn rejects_invalid_setup() {
    let rejects = |counts: &[f64], columns: &[Vec<f64>], false_alarm: f64| {
        let options = Options { false_alarm, ..Options::default() };
        unmix(&exact(counts.to_vec(), columns), &options).is_err()
    };
    assert!(!rejects(&[3.0], &[vec![1.0]], 0.01));
    assert!(rejects(&[3.0], &[vec![1.0]], f64::NAN) && rejects(&[3.0], &[], 0.01));
    assert!(rejects(&[], &[vec![]], 0.01) && rejects(&[3.0], &[vec![1.0, 2.0]], 0.01));
    assert!(rejects(&[f64::NAN], &[vec![1.0]], 0.01) && rejects(&[3.0], &[vec![-1.0]], 0.01));
}
