//! The gap of `tomo` where the sum of the operators is nearly singular.

use nalgebra::Complex;
use serde_json::Value;

use crate::cli;
use crate::exact::{Defect, IllConditioned, compute_half_deviance};
use crate::lab::*;
use crate::random::Random;

/// The result of `tomo`, whatever its status.
fn fit_kets(kets: &[Ket], counts: &[f64], options: &[&str]) -> Value {
    let dim = kets[0].len();
    let mut table: String = (0..dim).map(|index| format!("re{index},im{index},")).collect();
    table += "counts,efficiency\n";
    for (ket, count) in kets.iter().zip(counts) {
        table.extend(ket.iter().map(|entry| format!("{:e},{:e},", entry.re, entry.im)));
        // The reader normalises each ket, so its squared norm goes in as the efficiency.
        table += &format!("{count},{:e}\n", ket.norm_squared());
    }
    let directory = TestDirectory::new();
    let path = directory.write_file("counts.csv", table);
    let output = cli::lbsda(["tomo", &path, "--json"].iter().chain(options));
    serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

fn draw_problem(seed: u64, max_bits: usize) -> IllConditioned {
    let random = &mut Random::new(seed);
    let (dim, bits) = (2 + random.below(5), 1 + random.below(max_bits) as i32);
    let total = 10_f64.powi(3 + random.below(6) as i32);
    IllConditioned::draw(random, dim, Defect::ALL[seed as usize % 3], bits, total)
}

fn assert_gap_bounds_shortfall(seed: u64, options: &[&str]) {
    let IllConditioned { well_conditioned_kets, kets, counts } = draw_problem(seed, 40);
    let reference = fit_kets(&well_conditioned_kets, &counts, &[]);
    let result = fit_kets(&kets, &counts, options);
    let shortfall = compute_half_deviance(&kets, &counts, &estimate(&result))
        - compute_half_deviance(&well_conditioned_kets, &counts, &estimate(&reference));
    let gap = number(&result["gap"]);
    assert!(shortfall <= gap, "seed {seed}: shortfall {shortfall}, gap {gap}");
    assert_eq!(result["status"] == "certified", gap <= 0.1, "seed {seed}");
    assert!(
        !has_warning(&result, "poor fit") || has_warning(&reference, "poor fit"),
        "seed {seed}"
    );
}

#[test]
fn gap_bounds_shortfall_in_f64() {
    (0..240).for_each(|seed| assert_gap_bounds_shortfall(seed, &[]));
}

#[test]
fn gap_bounds_shortfall_in_f32() {
    (300..390).for_each(|seed| assert_gap_bounds_shortfall(seed, &["--precision", "f32"]));
}

#[test]
fn moderate_condition_numbers_are_certified() {
    for seed in 400..460 {
        let IllConditioned { kets, counts, .. } = draw_problem(seed, 6);
        assert_eq!(fit_kets(&kets, &counts, &[])["status"], "certified", "seed {seed}");
    }
}

#[test]
fn weak_coherent_states_are_certified() {
    let random = &mut Random::new(1);
    let coherent = |alpha: Complex<f64>| {
        let amplitudes = (1..=16).scan(Complex::ONE, |next, n| {
            Some(std::mem::replace(next, *next * alpha / f64::from(n).sqrt()))
        });
        Ket::from_iterator(16, amplitudes).normalize()
    };
    let mut draw_alpha = || Complex::from_polar(random.unit().sqrt(), 6.3 * random.unit());
    let kets: Vec<Ket> = (0..300).map(|_| coherent(draw_alpha())).collect();
    let source = coherent(Complex::new(0.6, 0.3));
    let means: Vec<f64> = kets.iter().map(|ket| 1e4 * ket.dotc(&source).norm_sqr()).collect();
    let result = fit_kets(&kets, &random.counts(&means), &[]);
    assert_eq!(result["status"], "certified");
    assert!(!has_warning(&result, "poor fit"));
}

#[test]
fn unmeasured_subspace_is_certified() {
    let first = Ket::from_vec(vec![0.3_f64.cos().into(), 0.3_f64.sin().into()]);
    let kets = ["H", "V", "D", "A", "R", "L"].map(|letter| first.kronecker(&ket(letter)));
    let result = fit_kets(&kets, &[900.0, 100.0, 510.0, 490.0, 505.0, 495.0], &[]);
    assert_eq!(result["status"], "certified");
}
