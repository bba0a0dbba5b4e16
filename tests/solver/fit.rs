//! The certified fit on seeded random problems.

use host::linalg::{Dyn, States};
use host::model::problem::{DomainKind, Operators, Problem};
use host::solver::{Precision, Settings, Solution, solve};
use lbsda_core::domain::SimplexOf;
use lbsda_core::fit::scratch_len;
use lbsda_core::operator::{Kets, Rows};
use lbsda_core::traits::Likelihood;
use lbsda_core::{Error, Fit, Status};
use rayon::prelude::*;

use crate::generated::{kets, rows};
use crate::oracle::{advantage, assert_is_state_above, certificate};
use crate::random::Random;

fn fit(problem: &Problem, gap: f64, precision: Precision) -> Solution {
    solve(problem, &Settings { gap, precision, ..Settings::default() }).unwrap()
}

/// f64 must certify, and no reported gap may be below the distance to a much tighter fit.
fn check_fit(problem: &Problem, seed: u64) {
    let total: f64 = problem.counts.iter().sum();
    // What the oracle's own rounding can amount to.
    let tolerance = 1e-14 * total * problem.dim as f64;
    let best = fit(problem, (1e-12 * total).min(1e-3), Precision::F64);
    let [double, single] =
        [Precision::F64, Precision::F32].map(|precision| fit(problem, 0.1, precision));
    assert_eq!(double.status, Some(Status::Certified), "seed {seed}");
    for solution in [&double, &single] {
        let state = solution.estimate.matrix();
        // Many counts, or frequencies, leave no room for keeping a state in f32 clear of singular.
        let has_fractions = problem.counts.iter().any(|count| count.fract() != 0.0);
        let is_tight = std::ptr::eq(solution, &single) && (total > 1e5 || has_fractions);
        assert_is_state_above(&state, 1e-12, if is_tight { -f64::from(f32::EPSILON) } else { 0.0 });
        let distance =
            advantage(problem, (&best.estimate.matrix(), best.signal), (&state, solution.signal));
        assert!(
            distance <= solution.gap + tolerance,
            "seed {seed}: {distance} from the optimum, but the gap is {}",
            solution.gap
        );
        assert_eq!(
            solution.status == Some(Status::Certified),
            solution.gap <= 0.1 + 1e-8,
            "seed {seed}"
        );
    }
    if single.status != Some(Status::Certified) {
        assert_eq!(single.status, Some(Status::RoundingFloor), "seed {seed}");
        assert!(
            single.gap < 2e-5 * (problem.dim * problem.dim) as f64 * total,
            "seed {seed}: the floor is {}",
            single.gap / total
        );
    }
    if problem.background.is_none() {
        // Near a singular state the textbook certificate feels the rounding of the estimate itself.
        let textbook = certificate(problem, &double.estimate.matrix());
        assert!(
            textbook <= 1.02 * double.gap + 1e-11 * total,
            "seed {seed}: {textbook} > {}",
            double.gap
        );
    }
}

#[test]
fn certifies_simplex_problems() {
    (0..1500).into_par_iter().for_each(|seed| check_fit(&rows(seed, 1..41), seed));
    // Its columns' sums differ by 2e-6, which is worth more than the fit's own gap.
    check_fit(&rows(11299, 1..80), 11299);
}

#[test]
fn certifies_complex_densities() {
    (0..1000).into_par_iter().for_each(|seed| check_fit(&kets(seed, 1..6, true), seed));
}

#[test]
fn certifies_real_densities() {
    (0..500).into_par_iter().for_each(|seed| check_fit(&kets(seed, 1..7, false), seed));
}

#[test]
fn certifies_with_gradient_steps() {
    (0..80).into_par_iter().for_each(|seed| check_fit(&rows(seed, 41..160), seed));
    (0..40).into_par_iter().for_each(|seed| check_fit(&kets(seed, 7..11, true), seed));
    (0..20).into_par_iter().for_each(|seed| check_fit(&kets(seed, 9..14, false), seed));
}

#[test]
#[ignore = "slow"]
fn long_run_of_the_sizes_certifies() {
    (0..20_000).into_par_iter().for_each(|seed| check_fit(&rows(seed, 1..80), seed));
    (0..1000).into_par_iter().for_each(|seed| check_fit(&kets(seed, 6..13, true), seed));
    (0..1000).into_par_iter().for_each(|seed| check_fit(&kets(seed, 8..18, false), seed));
}

#[test]
fn warm_start_takes_fewer_steps() {
    let (mut cold_steps, mut warm_steps) = (0, 0);
    for seed in 0..150 {
        let mut problem = if seed % 2 == 0 { kets(seed, 4..5, true) } else { rows(seed, 8..9) };
        let first = fit(&problem, 0.1, Precision::F64);
        let from = |problem: &Problem| {
            solve(problem, &Settings { start: Some(first.estimate.clone()), ..Settings::default() })
                .unwrap()
        };
        problem.counts.iter_mut().step_by(2).for_each(|count| *count *= 1.001);
        let warm = from(&problem);
        assert_eq!(warm.status, Some(Status::Certified), "seed {seed}");
        warm_steps += warm.iterations;
        cold_steps += fit(&problem, 0.1, Precision::F64).iterations;

        let unrelated =
            if seed % 2 == 0 { kets(seed + 1000, 4..5, true) } else { rows(seed + 1000, 8..9) };
        assert_eq!(from(&unrelated).status, Some(Status::Certified), "seed {seed}");
    }
    assert!(3 * warm_steps < 2 * cold_steps, "{warm_steps} against {cold_steps}");
}

#[test]
fn sliced_fit_matches_single_run() {
    for (seed, d) in (0..24).zip([3, 4, 9].into_iter().cycle()) {
        let given = Problem { background: None, ..kets(seed, d..d + 1, true) };
        let Operators::Kets(entries) = &given.operators else { unreachable!() };
        let table = Kets(entries);
        let problem =
            lbsda_core::Problem::as_given_on(States::new(Dyn(d)), &table, &given.counts).unwrap();
        let problem: &dyn Likelihood<States> = &problem;
        let (mut scratch, mut other_scratch) =
            (vec![0.0; scratch_len(problem)], vec![f64::NAN; scratch_len(problem)]);

        let mut whole = Fit::new(problem, &mut scratch).unwrap();
        assert_eq!(whole.run(), Status::Certified);
        let mut pieces = Fit::new(problem, &mut other_scratch).unwrap();
        for step in 1.. {
            let distance =
                (pieces.objective().unwrap() - whole.objective().unwrap()) * problem.total();
            assert!(distance <= pieces.gap() + 1e-14 * problem.total(), "seed {seed}");
            if pieces.advance(1) != Status::Running {
                break;
            }
            assert_eq!(pieces.iterations(), step);
        }
        assert_eq!((pieces.point(), pieces.gap()), (whole.point(), whole.gap()), "seed {seed}");

        let tighter = (whole.gap() / 10.0).max(1e-11 * problem.total());
        assert_eq!(whole.set_gap(tighter).run(), Status::Certified, "seed {seed}");
        assert!(whole.gap() <= tighter);
    }
}

#[test]
fn scratch_is_optional_only_for_large_fits() {
    for (d, expected) in [(8, Err(Error::BufferTooSmall)), (100, Ok(Status::Certified))] {
        let identity: Vec<f64> = (0..d * d).map(|index| f64::from(index % (d + 1) == 0)).collect();
        let (table, counts) = (Rows(&identity), (0..d as u32).map(|j| 100 + j).collect::<Vec<_>>());
        let problem =
            lbsda_core::Problem::as_given_on(SimplexOf::<f64, _>::new(Dyn(d)), &table, &counts)
                .unwrap();
        assert_eq!(Fit::new(&problem, &mut []).map(|mut fit| fit.run()), expected);
    }
}

/// As many kets as dimensions, with one count each, give a low-rank optimum that Newton's method
/// approaches along a curved boundary.
#[test]
fn certifies_permanent_relaxations() {
    (0..16).into_par_iter().for_each(|seed| {
        let (random, dim) = (&mut Random::new(seed), 14 + 2 * seed as usize);
        let kets =
            (0..dim).flat_map(|_| random.ket(dim, seed % 2 == 0).as_slice().to_vec()).collect();
        let problem = Problem {
            domain: DomainKind::Hermitian,
            dim,
            operators: Operators::Kets(kets),
            counts: vec![1.0; dim],
            background: None,
        };
        let solution = fit(&problem, 1e-7, Precision::F64);
        assert_eq!(solution.status, Some(Status::Certified), "seed {seed}");
        assert!(certificate(&problem, &solution.estimate.matrix()) <= 1e-7, "seed {seed}");
    });
}
