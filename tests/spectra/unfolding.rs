//! Ill-posed problems, and their regularisation by a prior.

use crate::files::{Files, get_component_values, has_warning, join_values, number, table};
use crate::random::Random;

const SIZE: usize = 60;

fn true_amplitudes() -> Vec<f64> {
    (0..SIZE).map(|k| 500.0 + 3000.0 * (-((k as f64 - 25.0) / 9.0).powi(2)).exp()).collect()
}

/// The truth, blurred over several channels and counted.
fn write_blurred_spectrum(seed: u64) -> Files {
    let blur = |i: usize, k: usize| (-((i as f64 / 2.0 - k as f64) / 4.0).powi(2)).exp() / 14.0;
    let columns: Vec<Vec<_>> =
        (0..SIZE).map(|k| (0..2 * SIZE).map(|i| blur(i, k)).collect()).collect();
    let mean = |i: usize| true_amplitudes().iter().enumerate().map(|(k, a)| a * blur(i, k)).sum();
    let counts = Random::new(seed).counts(&(0..2 * SIZE).map(mean).collect::<Vec<_>>());
    Files::new().with("r.csv", table(&columns)).with("n.csv", join_values(counts, "\n"))
}

fn relative_error(found: &[f64]) -> f64 {
    let squares = found
        .iter()
        .zip(true_amplitudes())
        .map(|(found, true_amplitudes)| (found / true_amplitudes - 1.0).powi(2));
    (squares.sum::<f64>() / SIZE as f64).sqrt()
}

#[test]
fn warns_of_ill_posed_problem() {
    let files = write_blurred_spectrum(1);
    let exact = files.json("unmix @n.csv --response @r.csv");
    assert!(
        has_warning(&exact, "spiky")
            && relative_error(&get_component_values(&exact, "amplitude")) > 0.8
    );
}

#[test]
fn flat_prior_gives_smooth_estimate() {
    let smooth = write_blurred_spectrum(1).json("unmix @n.csv --response @r.csv --prior flat");
    assert!(!has_warning(&smooth, "spiky") && !has_warning(&smooth, "poor fit"), "{smooth}");
    assert!(relative_error(&get_component_values(&smooth, "amplitude")) < 0.06);
    assert!((80.0..160.0).contains(&number(&smooth["deviance"])));
}

#[test]
fn matches_prior_by_name() {
    let rows =
        true_amplitudes().into_iter().enumerate().rev().map(|(k, a)| format!("c{k},{}", a / 7.0));
    let files = write_blurred_spectrum(2).with("prior.csv", join_values(rows, "\n"));
    let result = files.json("unmix @n.csv --response @r.csv --prior @prior.csv");
    assert!(relative_error(&get_component_values(&result, "amplitude")) < 0.02);
}

#[test]
fn rejects_prior_that_does_not_match_components() {
    let files = write_blurred_spectrum(2)
        .with("short.csv", "1\n2")
        .with("typo.csv", join_values((1..=SIZE).map(|k| format!("c{k},1")), "\n"));
    files.assert_command_rejected(
        "unmix @n.csv --response @r.csv --prior @typo.csv",
        "no value labelled \"c0\"",
    );
    files.assert_command_rejected(
        "unmix @n.csv --response @r.csv --prior @short.csv",
        "has 2 values",
    );
}

#[test]
fn single_column_prior_has_no_labels() {
    // The columns are equal, so the split is the prior's.
    let files = Files::new()
        .with("r.csv", "channel,1,2,3\n0,0.7,0.7,0.7\n1,0.3,0.3,0.3")
        .with("n.csv", "420\n180")
        .with("prior.csv", "3\n2\n1");
    let result = files.json("unmix @n.csv --response @r.csv --prior @prior.csv");
    let found: Vec<_> =
        get_component_values(&result, "amplitude").into_iter().map(f64::round).collect();
    assert_eq!(found, [300.0, 200.0, 100.0]);
}

#[test]
fn unfolding_errors_match_scatter() {
    let run =
        |seed| write_blurred_spectrum(seed).json("unmix @n.csv --response @r.csv --prior flat");
    let results: Vec<_> = (0..30).map(run).collect();
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let ratio = |k: usize| {
        let [amplitudes, sigmas] = ["amplitude", "sigma"]
            .map(|key| results.iter().map(|r| get_component_values(r, key)[k]).collect::<Vec<_>>());
        let squares: Vec<_> = amplitudes.iter().map(|a| (a - mean(&amplitudes)).powi(2)).collect();
        mean(&squares).sqrt() / mean(&sigmas)
    };
    let ratio = mean(&(0..SIZE).map(ratio).collect::<Vec<_>>());
    assert!((0.8..1.25).contains(&ratio), "{ratio}");
}
