//! The deviance and its test.

use host::statistics::goodness::GoodnessOfFit;
use lbsda_core::poisson::deviance;

use crate::random::Random;

#[test]
fn deviance_is_accurate_at_large_counts() {
    let plain = |n: f64, mean: f64| 2.0 * (n * (n / mean).ln() - n + mean);
    for (n, mean) in [(3.0, 7.5), (110.0, 91.0), (100.0, 99.0)] {
        assert!((deviance([(n, mean)]) / plain(n, mean) - 1.0).abs() < 1e-11);
    }
    assert!((deviance([(1e16f64 + 1e8, 1e16)]) - 1.0).abs() < 1e-7);
}

#[test]
fn p_value_matches_chi_squared_at_large_counts() {
    // 18.307 is the 95% point of χ² with 10 degrees of freedom.
    let bins = [(1e8 + 1e4 * (18.307f64 / 12.0).sqrt(), 1e8); 12];
    assert!((GoodnessOfFit::from_bins(bins.into_iter(), 2).p_value - 0.05).abs() < 1e-4);
}

#[test]
fn p_values_are_uniform_at_any_count() {
    let mut random = Random::new(1);
    let shape: Vec<_> = (0..100).map(|i| (-f64::from(i) / 15.0).exp() / 15.5).collect();
    for total in [20.0, 200.0, 2e3, 1e6] {
        let means: Vec<_> = shape.iter().map(|share| share * total).collect();
        let mut p_value = || {
            let counts = random.counts(&means);
            let scale = counts.iter().sum::<f64>() / means.iter().sum::<f64>();
            GoodnessOfFit::from_bins(
                counts.iter().zip(&means).map(|(&n, mean)| (n, mean * scale)),
                1,
            )
            .p_value
        };
        let p_values: Vec<_> = (0..4000).map(|_| p_value()).collect();
        let below = |level: f64| p_values.iter().filter(|&&p| p < level).count();
        assert!((140..270).contains(&below(0.05)), "{total}: {}", below(0.05));
        assert!(below(0.001) < 13, "{total}: {}", below(0.001));
    }
}
