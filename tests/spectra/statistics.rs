//! False alarms and coverage, by simulation with noisy templates.

use host::analysis::spectra::{Options, Unmixing, unmix};
use lbsda_core::poisson::Component;
use rayon::prelude::*;

use crate::detector::{DETECTOR, template_rates};
use crate::random::Random;
use crate::shapes::setup;

/// The true amplitudes of the four sources and the background.
const TRUTH: [f64; 5] = [0.3, 0.6, 0.0, 0.0, 1.0];
const TOTALS: [f64; 5] = [50.0, 500.0, 1e4, 1e5, 1e6];

/// The empirical error rates and coverage.
#[derive(Debug)]
struct Rates {
    /// At the stated rates 0.05 and 0.001.
    false_alarms: [f64; 2],
    /// Of the truth, by one and by two standard errors.
    coverage: [f64; 2],
    limit_coverage: f64,
    poor_fits: f64,
    /// The mean standard error of source 3.
    absent_sigma: f64,
}

/// Measures the templates afresh for `template_seconds`, and the mixture for `total` counts.
fn trial(means: &[Vec<f64>], total: f64, template_seconds: f64, seed: u64) -> Unmixing {
    let mut random = Random::new(seed);
    let mut measure = |k: usize, seconds: f64| {
        random.counts(&means[k].iter().map(|rate| rate * seconds).collect::<Vec<_>>())
    };
    let seconds = total / means[5].iter().sum::<f64>();
    let column = |k: usize| {
        let own_seconds = template_seconds * if k == 4 { 6.0 } else { 1.0 };
        let scale = seconds / own_seconds;
        let component = if k == 4 {
            Component::Background { scale, fitted: true }
        } else {
            Component::Template { scale }
        };
        (measure(k, own_seconds), component)
    };
    let columns: Vec<_> = (0..5).map(column).collect();
    unmix(&setup(measure(5, seconds), columns.into_iter()), &Options::default()).unwrap()
}

/// `weak` is the amplitude of source 3, by which the upper limits are judged if it is above 0.
fn simulate(total: f64, template_seconds: f64, weak: f64, trials: u64) -> Rates {
    let mixture = [100.0 * TRUTH[0], 100.0 * TRUTH[1], 0.0, 100.0 * weak, 10.0];
    let means: Vec<_> =
        (0..5).map(template_rates).chain([mixture]).map(|rates| DETECTOR.means(rates)).collect();
    let seeds = (0..trials).into_par_iter().map(|i| i + total as u64 * 100_000);
    let results: Vec<_> = seeds.map(|seed| trial(&means, total, template_seconds, seed)).collect();
    let fraction = |components: &[usize], holds: &dyn Fn(&Unmixing, usize) -> bool| {
        let held: usize =
            components.iter().map(|&k| results.iter().filter(|r| holds(r, k)).count()).sum();
        held as f64 / (components.len() * results.len()) as f64
    };
    let covers = |sigmas: f64| {
        fraction(&[0, 1], &|r, k| {
            (r.components[k].amplitude - TRUTH[k]).abs() <= sigmas * r.components[k].sigma.unwrap()
        })
    };
    Rates {
        false_alarms: [
            fraction(&[2, 3], &|r, k| r.components[k].significance > 1.645),
            fraction(&[2, 3], &|r, k| r.components[k].detected),
        ],
        coverage: [covers(1.0), covers(2.0)],
        limit_coverage: fraction(&[3], &|r, k| {
            r.components[k].upper_limit.is_none_or(|limit| limit >= weak)
        }),
        poor_fits: fraction(&[0], &|r, _| r.is_poor_fit()),
        absent_sigma: results.iter().flat_map(|r| r.components[3].sigma).sum::<f64>()
            / trials as f64,
    }
}

fn check(template_seconds: f64, trials: u64) {
    // Three standard deviations of a rate that is measured in so many trials.
    let tolerance = |rate: f64| 3.0 * (rate * (1.0 - rate) / trials as f64).sqrt();
    let rates = TOTALS.map(|total| {
        let mut rates = simulate(total, template_seconds, 0.0, trials);
        // Limits are most often wrong for a source that is nearly detected.
        let weak = 2.5 * rates.absent_sigma;
        rates.limit_coverage = simulate(total, template_seconds, weak, trials).limit_coverage;
        println!("templates of {template_seconds} s, {total} counts: {rates:.4?}");
        rates
    });
    for (rates, total) in rates.into_iter().zip(TOTALS) {
        // A symmetric error covers less at a dozen counts a source, as n ± 2√n does too.
        let two_sigmas = if total < 100.0 { 0.93 } else { 0.954 };
        assert!((0.005..0.05 + tolerance(0.05)).contains(&rates.false_alarms[0]), "{rates:?}");
        assert!(rates.false_alarms[1] <= 0.001 + tolerance(0.001), "{rates:?}");
        assert!(
            (0.683 - tolerance(0.683)..0.78 + tolerance(0.78)).contains(&rates.coverage[0]),
            "{rates:?}"
        );
        assert!(rates.coverage[1] >= two_sigmas - tolerance(two_sigmas), "{rates:?}");
        assert!((0.95 - tolerance(0.95)..0.995).contains(&rates.limit_coverage), "{rates:?}");
        assert!(rates.poor_fits <= 0.002 + tolerance(0.002), "{rates:?}");
    }
}

#[test]
fn error_rates_hold_with_noisy_templates() {
    check(300.0, 300);
}

#[test]
#[ignore = "takes minutes"]
fn long_error_rates_with_noisy_templates() {
    for template_seconds in [30.0, 300.0] {
        check(template_seconds, 2000);
    }
}
