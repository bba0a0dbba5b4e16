//! `Measurement` in f32 against f64 at real count rates, and the coverage of its intervals.

use lbsda_core::Status;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::apparatus::{Run, response, settings, source};
use crate::random::Random;
use crate::states::C;

/// f32 proves 0.1 nat, the proof is true, and the answer is within half a standard error of f64's.
/// Returns the steps that it took.
fn check_fit(run: &Run, target: &DVector<C>, seed: u64) -> u32 {
    let (single, double) = (run.fit::<f32>(0.1, target), run.fit::<f64>(1e-4, target));
    assert_eq!(single.status, Status::Certified, "seed {seed}: the gap is {}", single.gap);
    let distance = run.advantage(&double.source, &single.source);
    assert!(
        distance <= single.gap + 1e-6 && single.gap <= 0.1 + 1e-8,
        "seed {seed}: {distance} > {}",
        single.gap
    );
    let (found, best) = (single.interval, double.interval);
    assert!(
        (found.value - best.value).abs() <= 0.5 * best.sigma,
        "seed {seed}: {found:?} {best:?}"
    );
    single.steps
}

fn check_state(seed: u64, qubits: usize, max_digits: f64) -> u32 {
    let random = &mut Random::new(seed);
    let fidelity = random.pick(&[0.6, 0.9, 0.99, 0.999]);
    let (target, state) = source(random, 1 << qubits, fidelity);
    // Every third run has the most counts that are promised.
    let digits = (3.0 + 1.5 * (max_digits - 3.0) * random.unit()).min(max_digits);
    let (operators, dark) =
        (settings(qubits, random.below(2) == 0), random.pick(&[0.0, 0.0, 1e-3, 0.1]));
    check_fit(&Run::of(random, operators, &state, 10f64.powf(digits), dark).0, &target, seed)
}

fn mean_steps(seeds: u64, steps: impl Fn(u64) -> u32 + Send + Sync) -> f64 {
    f64::from((0..seeds).into_par_iter().map(steps).sum::<u32>()) / seeds as f64
}

/// Φ⁺ or GHZ, a product state or a drawn one, with no background: many outcomes then have no counts.
#[test]
fn certifies_exactly_pure_states() {
    for (qubit_count, max_digits, seed_count) in [(1, 9.0, 300), (2, 9.0, 900), (3, 8.0, 60)] {
        (0..seed_count).into_par_iter().for_each(|seed| {
            let (random, dim) = (&mut Random::new(seed), 1 << qubit_count);
            let from_indices = |indices: &[usize]| {
                DVector::from_fn(dim, |index, _| C::from(f64::from(indices.contains(&index))))
            };
            let ket = match seed % 3 {
                0 => from_indices(&[0]),
                1 => from_indices(&[0, dim - 1]).normalize(),
                _ => random.ket(dim, true).normalize(),
            };
            let digits = f64::min(3.0 + 2.0 * (max_digits - 3.0) * random.unit(), max_digits);
            let operators = settings(qubit_count, random.below(2) == 0);
            let state = &ket * ket.adjoint();
            let run = Run::of(random, operators, &state, 10f64.powf(digits), 0.0).0;
            let (single, double) = (run.fit::<f32>(0.1, &ket), run.fit::<f64>(1e-4, &ket));
            assert_eq!(single.status, Status::Certified, "seed {seed}: gap {}", single.gap);
            let distance = run.advantage(&double.source, &single.source);
            assert!(distance <= single.gap + 1e-6, "seed {seed}: {distance} > {}", single.gap);
        });
    }
}

#[test]
fn certifies_one_qubit_to_1e9_counts() {
    let steps = mean_steps(2000, |seed| check_state(seed, 1, 9.0));
    assert!(steps < 3.0, "{steps}");
}

#[test]
fn certifies_two_qubits_to_1e9_counts() {
    let steps = mean_steps(3000, |seed| check_state(seed, 2, 9.0));
    assert!(steps < 6.0, "{steps}");
}

#[test]
fn certifies_three_qubits_to_1e8_counts() {
    let steps = mean_steps(200, |seed| check_state(seed, 3, 8.0));
    assert!(steps < 9.0, "{steps}");
}

/// Amplitudes on a diagonal, of which a third are absent.
fn amplitudes(random: &mut Random, components: usize, first: f64) -> DMatrix<C> {
    let amplitude = |j, _| if j == 0 { first } else { (1.5 * random.unit() - 0.5).max(0.0) };
    DMatrix::from_diagonal(&DVector::from_fn(components, amplitude).map(C::from))
}

#[test]
fn certifies_spectra_to_1e8_counts() {
    let steps = mean_steps(600, |seed| {
        let random = &mut Random::new(seed);
        let (channels, components) = (random.pick(&[128, 1024]), 2 + random.below(15));
        let (operators, truth) =
            (response(random, channels, components), amplitudes(random, components, 0.5));
        let (digits, dark) = ((3.0 + 7.5 * random.unit()).min(8.0), random.pick(&[0.0, 0.2]));
        let run = Run::of(random, operators, &truth, 10f64.powf(digits), dark).0;
        check_fit(&run, &DVector::zeros(0), seed)
    });
    assert!(steps < 6.0, "{steps}");
}

/// The share of trials whose interval holds the truth.
fn coverage(trial: impl Fn(&mut Random) -> (Run, DVector<C>, f64) + Send + Sync) -> f64 {
    const TRIALS: u64 = 400;
    let holds = |&seed: &u64| {
        let (run, target, truth) = trial(&mut Random::new(seed));
        let interval = run.fit::<f32>(0.1, &target).interval;
        (interval.low..=interval.high).contains(&truth)
    };
    (0..TRIALS).into_par_iter().filter(holds).count() as f64 / TRIALS as f64
}

#[test]
fn fidelity_interval_has_nominal_coverage() {
    for (qubits, are_minimal) in [(1, true), (1, false), (2, true), (2, false)] {
        for (fidelity, total, dark) in
            [(0.7, 1e3, 0.0), (0.9, 1e5, 0.1), (0.99, 1e4, 0.0), (0.999, 1e8, 1e-3)]
        {
            let share = coverage(|random| {
                let (target, state) = source(random, 1 << qubits, fidelity);
                (
                    Run::of(random, settings(qubits, are_minimal), &state, total, dark).0,
                    target,
                    fidelity,
                )
            });
            let most = if fidelity <= 0.9 { 0.985 } else { 1.0 };
            assert!((0.92..=most).contains(&share), "{qubits} {are_minimal} {fidelity}: {share}");
        }
    }
}

#[test]
fn amplitude_interval_has_nominal_coverage() {
    for (first, total) in [(0.5, 300.0), (0.5, 1e7), (0.0, 1e4)] {
        let share = coverage(|random| {
            let (operators, mut truth) = (response(random, 256, 4), amplitudes(random, 4, first));
            truth[(1, 1)] = C::ONE;
            let (run, brightness) = Run::of(random, operators, &truth, total, 0.1);
            (run, DVector::zeros(0), first * brightness)
        });
        assert!(share >= 0.92, "{first} {total}: {share}");
    }
}

/// Wrong labels or broken detectors give counts of any size, which no state explains.
#[test]
fn converges_on_unphysical_counts() {
    let fails = |&seed: &u64| {
        let random = &mut Random::new(seed);
        let qubits = 1 + usize::from(seed % 4 == 0);
        let run = Run::wild(random, qubits);
        let target = random.ket(1 << qubits, true);
        // Residuals as large as the counts leave f32 more rounding: one run in 1,000 ends just above 0.1.
        run.fit::<f64>(1e-6, &target).status != Status::Certified
            || run.fit::<f32>(0.1, &target).gap > 0.2
    };
    assert_eq!((0..4000).into_par_iter().filter(fails).collect::<Vec<_>>(), [0_u64; 0]);
}
