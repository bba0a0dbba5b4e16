use host::model::problem::{DomainKind, Operators};
use host::simulate::imaging::{Exposure, phantom};
use host::simulate::rows::draw_overlapping_peaks;
use host::simulate::states::{StateSampler, list_pauli_outcomes};
use host::solver::{self, Settings};
use lbsda_core::stream::default_rng;
use nalgebra::Complex;

#[test]
fn pauli_samples_match_w_state() {
    let counts = StateSampler::w_state(3).draw_pauli_samples(640_000, &mut default_rng(1)).counts();
    let count =
        |name: &str| counts[list_pauli_outcomes(3).position(|(_, listed)| listed == name).unwrap()];
    let third = 1.0 / 3.0;
    let means = [
        ("III", 1.0),
        ("ZZZ", -1.0),
        ("ZII", third),
        ("IZZ", -third),
        ("XXI", 2.0 * third),
        ("YZY", 2.0 * third),
        ("XYI", 0.0),
        ("XXX", 0.0),
    ];
    for (string, mean) in means {
        let [plus, minus] = ['+', '-'].map(|sign| count(&format!("{sign}{string}")));
        assert!((plus + minus - 10_000.0).abs() < 400.0, "{string} is not drawn uniformly");
        assert!(((plus - minus) / (plus + minus) - mean).abs() < 0.04, "{string}");
    }
    assert_eq!([count("-III"), count("+ZZZ")], [0.0; 2]);
}

#[test]
fn random_bases_follow_born_rule() {
    let kets = StateSampler::w_state(2).draw_random_basis_samples(40_000, &mut default_rng(2));
    let mean = |value: fn(&[Complex<f64>]) -> f64| kets.chunks(4).map(value).sum::<f64>() / 4e4;
    // The mean of the projectors that are found is (I + ρ)/(d + 1).
    assert!((mean(|ket| (ket[1] + ket[2]).norm_sqr() / 2.0) - 0.4).abs() < 0.004);
    assert!((mean(|ket| (ket[1] - ket[2]).norm_sqr() / 2.0) - 0.2).abs() < 0.004);
    assert!((mean(|ket| ket[3].norm_sqr()) - 0.2).abs() < 0.004);
}

#[test]
fn fit_recovers_sampled_state() {
    let rng = &mut default_rng(3);
    let source = StateSampler::random(DomainKind::Hermitian, 2, rng);
    let problems = [
        source.draw_pauli_counts(1_000_000, rng),
        source.draw_ket_counts(20_000, 1e6, rng),
        source.draw_matrix_counts(20_000, 1e6, rng),
    ];
    for problem in problems {
        let estimate = solver::solve(&problem, &Settings::default()).unwrap().estimate;
        let point = estimate.to_point(host::linalg::States::new(host::linalg::Dyn(2))).unwrap();
        assert!(
            point.iter().zip(source.point()).all(|(actual, truth)| (actual - truth).abs() < 0.03)
        );
    }
}

#[test]
fn phantom_matches_reference_densities() {
    let image = phantom(201);
    let pixel = |row: usize, column: usize| image[row * 201 + column].round();
    assert_eq!([pixel(0, 0), pixel(10, 100), pixel(100, 100)], [0.0, 2000.0, 1020.0]);
    assert_eq!([pixel(65, 100), pixel(100, 122), pixel(135, 100)], [1030.0, 1000.0, 1020.0]);
    // The sum of density × πab over the ellipses.
    assert!((image.iter().sum::<f64>() * 1e-7 - 2.2018).abs() < 0.01);
}

#[test]
fn fit_recovers_exposed_image() {
    let image = [40_000.0, 0.0, 10_000.0, 30_000.0];
    let exposure = Exposure::new(&image, 50_000, usize::MAX, &mut default_rng(4));
    assert!(exposure.counts.iter().all(|&count| count >= 1.0));
    let brightness = exposure.brightness.clone();
    let solution = solver::solve(&exposure.into_problem(), &Settings::default()).unwrap();
    for ((weight, scale), truth) in solution.estimate.vector().iter().zip(brightness).zip(image) {
        assert!((weight * scale - truth).abs() < 1500.0, "{} for {truth}", weight * scale);
    }
}

#[test]
fn peaks_contain_subnormal_values() {
    let problem = draw_overlapping_peaks(64, 256, 1e4, &mut default_rng(5));
    let Operators::Rows(rows) = problem.operators else { panic!("the domain is the simplex") };
    assert!(rows.iter().any(|entry| entry.is_subnormal()));
    assert!(rows.iter().any(|&entry| (entry as f32).is_subnormal()));
}
