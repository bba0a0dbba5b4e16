//! `core::poisson` as firmware uses it.

use lbsda_core::Error;
use lbsda_core::domain::Const;
use lbsda_core::poisson::{Component, Criteria, Decision, Decisions, Finding, Mixture};
use lbsda_core::traits::Real;

use crate::detector::{DETECTOR, template_rates};
use crate::files::assert_near;
use crate::random::Random;
use crate::shapes::{decay, mix_columns, peak};
use crate::templates::RATES;

/// From equal shares: amplitudes and limits in standard errors of the first, and significances.
fn analyse<T: Real>(seconds: f64) -> Vec<f64> {
    let mut random = Random::new(1);
    let columns = [0, 1, 2, 3, 4].map(|k| DETECTOR.measure(template_rates(k), 3e4, &mut random));
    let table: Vec<_> =
        (0..DETECTOR.channels).flat_map(|i| columns.each_ref().map(|c| T::of(c[i]))).collect();
    let counts: Vec<_> =
        DETECTOR.measure(RATES, seconds, &mut random).iter().map(|&n| n as u32).collect();
    let scale = T::of(seconds / 3e4);
    let mut components = [Component::Template { scale }; 5];
    components[4] = Component::Background { scale, fitted: true };
    let mixture = Mixture::of(Const::<5>, &table, &components, &counts).unwrap();
    let analysis = mixture.analyse(&mixture.amplitudes(&[T::of(0.2); 5])).unwrap();
    let numbers = |k: usize| {
        let (sigma, limit) = (analysis.sigma(0), analysis.upper_limit(k, T::of(1.645)));
        [analysis.amplitudes()[k] / sigma, limit / sigma, analysis.significance(k)].map(T::to_f64)
    };
    (0..4).flat_map(numbers).collect()
}

#[test]
fn f32_matches_f64() {
    for seconds in [0.2, 40.0, 4000.0] {
        assert_near(&analyse::<f32>(seconds), &analyse::<f64>(seconds), 0.06);
    }
}

#[test]
fn mixture_rejects_invalid_input() {
    let error = |response: &[f32], counts: &[f32], start: &[f32]| {
        Mixture::new(Const::<2>, response, counts).and_then(|m| m.analyse(start).map(|_| ())).err()
    };
    assert_eq!(error(&[1.0, 2.0], &[3.0], &[1.0, 1.0]), None);
    assert_eq!(error(&[1.0, 2.0, 3.0], &[3.0], &[1.0, 1.0]), Some(Error::WrongSize));
    assert_eq!(error(&[1.0, 2.0], &[3.0], &[1.0]), Some(Error::WrongSize));
    assert_eq!(error(&[1.0, -2.0], &[3.0], &[1.0, 1.0]), Some(Error::Negative));
    assert_eq!(error(&[1.0, f32::NAN], &[3.0], &[1.0, 1.0]), Some(Error::NotFinite));
    assert_eq!(error(&[1.0, 2.0], &[f32::NAN], &[1.0, 1.0]), Some(Error::NotFinite));
    assert_eq!(
        error(&[1.0, 2.0, 0.0, 0.0], &[3.0, 1.0], &[1.0, 1.0]),
        Some(Error::ZeroProbability)
    );
}

/// Two lines that are there, two that are not, a continuum, and `unlisted` counts in a fifth line.
fn lines(seed: u64, counts: f64, unlisted: f64) -> (Vec<f32>, Vec<u32>) {
    let mut columns = [30.0, 60.0, 66.0, 120.0].map(|centre| peak(150, centre, 3.0)).to_vec();
    columns.extend([decay(150, 50.0), peak(150, 112.0, 3.0)]);
    let means = mix_columns(&columns, &[counts, 0.0, 2.0 * counts.sqrt(), 0.0, counts, unlisted]);
    let table = (0..150).flat_map(|i| columns[..5].iter().map(move |column| column[i] as f32));
    (table.collect(), Random::new(seed).counts(&means).iter().map(|&n| n as u32).collect())
}

fn decide_in_slices(
    mixture: &Mixture<f32, Const<5>, u32>,
    start: &[f32],
    slice: u32,
) -> (Vec<Finding<f32>>, bool) {
    let mut decisions = Decisions::new(mixture.clone(), start, Criteria::default()).unwrap();
    while !decisions.advance(slice).unwrap() {
        assert!(decisions.finding(0).is_none() && decisions.is_poor_fit().is_none());
    }
    assert_eq!(decisions.finding(5), None);
    ((0..5).map(|k| decisions.finding(k).unwrap()).collect(), decisions.is_poor_fit().unwrap())
}

#[test]
fn sliced_decisions_match_analysis() {
    for (counts, unlisted) in [(10.0, 0.0), (1e3, 0.0), (1e7, 0.0), (1e5, 1e4)] {
        for seed in 0..20 {
            let (table, counts) = lines(seed, counts, unlisted);
            let mixture = Mixture::new(Const::<5>, &table, &counts).unwrap();
            let rough = mixture.amplitudes(&[0.2; 5]);
            let analysis = mixture.analyse(&rough).unwrap();
            for start in [&rough[..], analysis.amplitudes()] {
                let (findings, is_poor) = decide_in_slices(&mixture, start, 1);
                assert!(
                    [7, u32::MAX]
                        .iter()
                        .all(|&n| decide_in_slices(&mixture, start, n).0 == findings)
                );
                assert_eq!(is_poor, unlisted > 0.0);
                assert!(!is_poor || findings[3].decision == Decision::Undecided);
                for (k, sliced) in findings.into_iter().enumerate() {
                    let whole = analysis.finding(k, Criteria::default()).unwrap();
                    let numbers = |it: Finding<f32>| {
                        [it.amplitude, it.sigma, it.upper_limit.unwrap_or(0.0)]
                            .map(|number| f64::from(number / whole.sigma))
                    };
                    assert_near(&numbers(sliced), &numbers(whole), 0.1);
                    assert!(
                        sliced.significance <= whole.significance * 1.01 + 0.15,
                        "{sliced:?} {whole:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn core_fit_test_has_stated_false_alarm_rate() {
    for counts in [10.0, 100.0, 1e3, 1e6] {
        let is_poor = |&seed: &u64| {
            let (table, counts) = lines(seed, counts, 0.0);
            let mixture = Mixture::new(Const::<5>, &table, &counts).unwrap();
            mixture.analyse(&mixture.amplitudes(&[0.2; 5])).unwrap().is_poor_fit()
        };
        let poor_fits = (0..2000).filter(is_poor).count();
        assert!(poor_fits <= 6, "{counts}: {poor_fits}");
    }
}

#[test]
fn decisions_reject_unexplained_counts() {
    let mixture = Mixture::new(Const::<1>, &[1.0f32, 0.0], &[3u32, 1]).unwrap();
    let mut decisions = Decisions::new(mixture, &[3.0], Criteria::default()).unwrap();
    assert_eq!([1, 9].map(|steps| decisions.advance(steps)), [Err(Error::ZeroProbability); 2]);
    assert_eq!(decisions.finding(0), None);
}
