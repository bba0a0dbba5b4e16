//! Small inputs on which solvers of this field have failed.

use host::model::problem::{DomainKind, Operators, Problem};
use host::solver::{Estimate, Precision, Settings, Solution, solve};
use lbsda_core::traits::Likelihood;
use lbsda_core::{Error, Fit, Simplex, Status};
use nalgebra::Vector2;

fn simplex<const D: usize>(rows: &[[f64; D]], counts: &[f64]) -> Problem {
    let operators = Operators::Rows(rows.as_flattened().to_vec());
    Problem {
        domain: DomainKind::Simplex,
        dim: D,
        operators,
        counts: counts.to_vec(),
        background: None,
    }
}

/// Checks the estimate in both precisions.
fn assert_solves(
    problem: &Problem,
    start: Option<&[f64]>,
    expected: &[f64],
    tolerance: f64,
) -> Solution {
    let [_, wide] = [Precision::F32, Precision::F64].map(|precision| {
        let start = start.map(|start| Estimate::Vector(start.to_vec()));
        let solution =
            solve(problem, &Settings { precision, start, ..Settings::default() }).unwrap();
        assert_eq!(solution.status, Some(Status::Certified));
        for (found, expected) in solution.estimate.vector().iter().zip(expected) {
            assert!(
                (found - expected).abs() <= tolerance,
                "{:?} in {precision:?}",
                solution.estimate
            );
        }
        solution
    });
    wide
}

#[test]
fn warm_start_recovers_zero_weight() {
    let problem = simplex(&[[2.0, 2.0, 1e-9], [1.0, 1.0, 1.0]], &[1000.0, 1000.0]);
    assert_solves(&problem, Some(&[0.0, 0.0, 1.0]), &[0.5, 0.5, 0.0], 1e-3);
}

#[test]
fn accepts_infeasible_start() {
    let problem = simplex(&[[1.0, 0.0], [0.0, 1.0]], &[3000.0, 1000.0]);
    for start in [[0.0, 0.0], [-5.0, 6.0], [1e30, 1e-30], [-1.0, -1.0]] {
        assert_solves(&problem, Some(&start), &[0.75, 0.25], 1e-3);
    }
}

#[test]
fn zero_column_has_zero_weight() {
    let problem = simplex(&[[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]], &[3000.0, 1000.0]);
    assert_solves(&problem, None, &[0.75, 0.0, 0.25], 1e-3);
}

#[test]
fn single_column_has_unit_weight() {
    assert!(assert_solves(&simplex(&[[0.3], [2.0]], &[5.0, 7.0]), None, &[1.0], 0.0).gap < 1e-12);
}

#[test]
fn duplicate_columns_split_weight() {
    let problem = simplex(&[[1.0, 1.0, 0.0], [0.0, 0.0, 1.0]], &[3000.0, 1000.0]);
    assert_solves(&problem, None, &[0.375, 0.375, 0.25], 1e-2);
}

#[test]
fn converges_to_simplex_vertex() {
    // Each 1% of weight in the wrong place costs 1.5 nats.
    assert_solves(
        &simplex(&[[1.02, 1.0], [1.01, 1.0]], &[5000.0, 5000.0]),
        None,
        &[1.0, 0.0],
        1e-3,
    );
}

#[test]
fn rejects_zero_row_with_counts() {
    let rows = [[1.0, 0.0], [0.0, 0.0], [0.0, 1.0]];
    assert_solves(&simplex(&rows, &[3000.0, 0.0, 1000.0]), None, &[0.75, 0.25], 1e-3);
    let error = solve(&simplex(&rows, &[3.0, 2.0, 1.0]), &Settings::default()).unwrap_err();
    assert!(error.to_string().starts_with("row 2"), "{error}");

    let rows = rows.map(Vector2::from);
    let problem =
        lbsda_core::Problem::<Simplex<f64, 2>, _, _>::as_given(&rows, &[3_u32, 2, 1]).unwrap();
    assert_eq!(
        Fit::new(&problem, &mut [0.0; Simplex::<f64, 2>::SCRATCH]).err(),
        Some(Error::ZeroProbability)
    );
}

#[test]
fn solves_entries_of_any_magnitude() {
    let problem = simplex(&[[1e-300, 0.0], [1e-300, 1e28]], &[3000.0, 1000.0]);
    let solution = assert_solves(&problem, None, &[0.75, 0.25], 1e-3);
    let expected = -0.75 * (0.75e-300_f64).ln() - 0.25 * (0.25e28_f64).ln();
    assert!((solution.objective - expected).abs() < 1e-4);
}

#[test]
fn large_counts_are_exact() {
    let rows = [Vector2::new(1.0, 0.0), Vector2::new(0.0, 1.0)];
    let counts = [(1_u64 << 33) + 1, (1 << 24) + 1];
    let problem = lbsda_core::Problem::<Simplex<f64, 2>, _, _>::as_given(&rows, &counts).unwrap();
    assert_eq!(problem.total(), (counts[0] + counts[1]) as f64);
    let mut scratch = [0.0; Simplex::<f64, 2>::SCRATCH];
    let mut fit = Fit::new(&problem, &mut scratch).unwrap();
    assert_eq!(fit.run(), Status::Certified);
    assert!((fit.estimate()[1] * problem.total() - counts[1] as f64).abs() < 0.5);
}

#[test]
fn background_adds_to_prediction() {
    // Subtracting it would leave −50 counts in the second channel.
    let mut problem = simplex(&[[1.0, 0.0], [0.0, 1.0]], &[1100.0, 950.0]);
    problem.background = Some(vec![100.0, 1000.0]);
    assert!((assert_solves(&problem, None, &[1.0, 0.0], 5e-3).signal - 1000.0).abs() < 5.0);

    problem.background = Some(vec![5000.0, 5000.0]);
    let solution = solve(&problem, &Settings::default()).unwrap();
    assert_eq!(solution.status, Some(Status::Certified));
    assert!(solution.signal < 0.2, "{}", solution.signal);
}

#[test]
fn merged_rows_and_masks_preserve_result() {
    let random = &mut crate::random::Random::new(1);
    let masks: Vec<[f64; 64]> =
        (0..2100).map(|_| [(); 64].map(|()| 3e-7 * random.below(2) as f64)).collect();
    let counts: Vec<f64> =
        masks.iter().map(|mask| random.poisson(1e7 * mask[..20].iter().sum::<f64>())).collect();
    let compact = solve(&simplex(&masks, &counts), &Settings::default()).unwrap();

    // One entry that is neither 0 nor the level keeps the table in floats.
    let mut plain = [masks.as_slice(), &masks].concat();
    plain[0].iter_mut().for_each(|entry| *entry += 1e-30);
    let halves: Vec<f64> = counts.iter().chain(&counts).map(|count| count / 2.0).collect();
    let plain = solve(&simplex(&plain, &halves), &Settings::default()).unwrap();
    assert!((compact.objective - plain.objective).abs() * compact.signal <= 0.1);
}
