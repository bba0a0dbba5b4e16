//! The convergence and the input validation of `LbSda`.

use host::linalg::{Dyn, States};
use lbsda_core::operator::{Dense, Ket, Kets, Row, Rows};
use lbsda_core::stream::{Sampler, Slot, default_rng};
use lbsda_core::traits::Likelihood;
use lbsda_core::{Error, Fixed, Hermitian, LbSda, Problem, Simplex, Stream};
use nalgebra::{Complex, DMatrix, Matrix2, Vector2, Vector3};

use crate::oracle::{assert_is_state, distance};
use crate::random::Random;
use crate::states::{C, cast, matrix_of, probability, product_kets};

/// The mean excess loss over 24 seeds on one qubit, after each number of steps.
fn compute_excess_losses<const N: usize>(batch: u32, steps: [u64; N]) -> [f64; N] {
    let (kets, domain) = (product_kets(1), States::new(Dyn(2)));
    let entries: Vec<C> = kets.iter().flatten().copied().collect();
    let mut sums = [0.0; N];
    for seed in 0..24 {
        let state = Random::new(seed).state(2, 1, 0.0, true);
        let weights: Vec<f64> = kets.iter().map(|ket| probability(ket, &state)).collect();
        let (table, mut slots) = (Kets(&entries), [Slot::default(); 6]);
        let problem = Problem::as_given_on(domain, &table, &weights).unwrap();
        let min_loss = problem
            .loss(&lbsda_core::traits::Domain::read(domain, state.as_slice()).unwrap())
            .unwrap();
        let sampler = Sampler::new(&weights, &mut slots).unwrap();
        for (sum, steps) in sums.iter_mut().zip(steps) {
            let mut estimator = LbSda::on(domain).with_batch(batch);
            estimator.sample(&problem, &sampler, &mut default_rng(seed), steps).unwrap();
            *sum += (problem.loss(&estimator.point()).unwrap() - min_loss) / 24.0;
        }
    }
    sums
}

#[test]
fn converges_at_published_rate() {
    // A pure state converges most slowly. A factor of 2 covers the logarithms that the bound omits.
    let steps = [100, 1000, 10_000];
    let mut previous_losses = [f64::INFINITY; 3];
    for batch in [1, 4, 16] {
        let losses = compute_excess_losses(batch, steps);
        for ((error, t), with_smaller_batch) in
            losses.iter().zip(steps.map(|t| t as f64)).zip(previous_losses)
        {
            let bound = (2.0 / t + (2.0 / (f64::from(batch) * t)).sqrt()) * t.ln() / 2.0;
            assert!(
                *error > 0.0 && *error < bound,
                "B = {batch}, t = {t}: {error} against {bound}"
            );
            assert!(*error < with_smaller_batch);
        }
        assert!(losses[2] < losses[0] / 10.0, "B = {batch}: {losses:?}");
        previous_losses = losses;
    }
}

#[test]
fn inversion_iterates_match_jacobi_iterates() {
    let (random, domain) = (&mut Random::new(3), Hermitian::<f32, 4>::DOMAIN);
    let mut inversion = LbSda::<Hermitian<f32, 4>>::new();
    let mut jacobi = inversion.clone().with_jacobi_steps();
    let repeated_ket = random.ket(4, true);
    for step in 0..4000 {
        // Long runs of one outcome, each followed by random ones.
        let ket: Vec<Complex<f32>> =
            cast(&if step % 1000 < 950 { repeated_ket.clone() } else { random.ket(4, true) });
        inversion.push(&Ket(&ket)).unwrap();
        jacobi.push(&Ket(&ket)).unwrap();
        let iterate = matrix_of(domain, &inversion.iterate());
        assert_is_state(&iterate, 1e-6);
        assert!(distance(&iterate, &matrix_of(domain, &jacobi.iterate())) < 1e-3, "step {step}");
    }
}

#[test]
fn repeated_outcome_converges_to_pure_state() {
    let ket = Random::new(4).ket(4, true);
    let (single, domain): (Vec<Complex<f32>>, _) = (cast(&ket), Hermitian::<f32, 4>::DOMAIN);
    let (mut published, mut stream) =
        (LbSda::<Hermitian<f32, 4>>::new(), Stream::<Hermitian<f32, 4>>::new());
    let (mut qubit, mut simplex) =
        (LbSda::<Hermitian<f32, 2>>::new(), LbSda::<Simplex<f32, 3>>::new());
    for _ in 0..2_000_000 {
        published.push(&Ket(&single)).unwrap();
        stream.push(&Ket(&single)).unwrap();
        qubit.push(&Ket(&single[..2])).unwrap();
        simplex.push(&Vector3::new(0.0, 1.0, 0.0)).unwrap();
    }
    for point in [published.point(), published.iterate(), stream.point()] {
        assert_is_state(&matrix_of(domain, &point), 1e-6);
        assert!(probability(&ket, &matrix_of(domain, &point)) > 0.999);
    }
    assert_is_state(&matrix_of(Hermitian::<f32, 2>::DOMAIN, &qubit.iterate()), 1e-6);
    assert!(simplex.estimate()[1] > 0.9999);
}

#[test]
fn f32_matches_f64_after_ten_million_steps() {
    let (rows, weights) = ([0.7, 0.1, 0.1, 0.2, 0.8, 0.1, 0.1, 0.1, 0.8], [0.4, 0.34, 0.26]);
    let (single_rows, mut slots, mut rng) =
        (rows.map(|entry| entry as f32), [Slot::default(); 3], default_rng(5));
    let sampler = Sampler::new(&weights, &mut slots).unwrap();
    let (mut double, mut single) =
        (LbSda::<Simplex<f64, 3>>::new(), LbSda::<Simplex<f32, 3>>::new());
    for _ in 0..10_000_000 {
        let start = 3 * sampler.draw(&mut rng);
        double.push(&Row(&rows[start..start + 3])).unwrap();
        single.push(&Row(&single_rows[start..start + 3])).unwrap();
    }
    assert!((double.estimate() - single.estimate().cast()).amax() < 2e-5);
}

/// Pushes invalid observations to a new and to a running estimator, whose saved bytes must not change.
macro_rules! assert_rejected {
    ($domain:ty, $good:expr, $($bad:expr => $error:ident),+) => {
        for valid_count in [0, 1, 70] {
            assert_rejected!(@one LbSda::<$domain>::new(), valid_count, $good, $($bad => $error),+);
            assert_rejected!(@one LbSda::<$domain>::new().with_batch(3), valid_count, $good, $($bad => $error),+);
            assert_rejected!(@one Stream::<$domain>::new(), valid_count, $good, $($bad => $error),+);
        }
    };
    (@one $estimator:expr, $valid_count:expr, $good:expr, $($bad:expr => $error:ident),+) => {
        let mut estimator = $estimator;
        (0..$valid_count).for_each(|_| estimator.push(&$good).unwrap());
        let before = estimator.save(&mut [0; 512]).unwrap().to_vec();
        $(assert_eq!(estimator.push(&$bad), Err(Error::$error), stringify!($bad));)+
        assert_eq!(estimator.save(&mut [0; 512]).unwrap(), before);
    };
}

#[test]
fn invalid_row_preserves_state() {
    assert_rejected!(Simplex<f32, 3>, Row(&[1e-20_f32, -0.0, 3e-20]),
        Row(&[1.0, f32::NAN, 1.0]) => NotFinite,
        Row(&[1.0, f32::INFINITY, 1.0]) => NotFinite,
        Row(&[1.0, -1e-30_f32, 1.0]) => Negative,
        Row(&[0.0_f32; 3]) => ZeroProbability,
        Row(&[1.0_f32; 2]) => WrongSize,
        Row(&[1.0_f32; 4]) => WrongSize);
}

#[test]
fn invalid_ket_or_matrix_preserves_state() {
    let [zero, one, i] = [Complex::<f32>::ZERO, Complex::ONE, Complex::I];
    assert_rejected!(Hermitian<f32, 2>, Matrix2::new(one, i, -i, one),
        Vector2::new(one, Complex::new(0.0, f32::NAN)) => NotFinite,
        Vector2::new(Complex::new(f32::NEG_INFINITY, 0.0), zero) => NotFinite,
        Vector2::new(one * 1e30, one) => NotFinite,
        Vector2::new(zero, zero) => ZeroProbability,
        Ket(&[one; 3]) => WrongSize,
        Dense(&[one; 3]) => WrongSize,
        Matrix2::new(one, one * f32::NAN, one, one) => NotFinite,
        Matrix2::new(one, i, i, one) => NotHermitian,
        Matrix2::new(one, one * 2.0, one * 2.0, one) => Negative,
        Matrix2::new(zero, zero, zero, zero) => ZeroProbability);
}

#[test]
fn invalid_counts_preserve_state() {
    let table = Rows(&[1.0_f32, 0.0, 0.0, 0.0, 0.5, 0.5]);
    let mut stream = Stream::<Simplex<f32, 2>>::new();
    for _ in 0..2 {
        let before = stream.save(&mut [0; 256]).unwrap().to_vec();
        assert_eq!(stream.push_counts(&table, &[1.0, 0.0, -1.0]), Err(Error::Negative));
        assert_eq!(stream.push_counts(&table, &[1.0, 0.0, f32::NAN]), Err(Error::NotFinite));
        assert_eq!(stream.push_counts(&table, &[1_u32, 1, 1]), Err(Error::ZeroProbability));
        assert_eq!(stream.push_counts(&table, &[1_u32, 1]), Err(Error::WrongSize));
        assert_eq!(stream.push_counts(&Rows(&table.0[..5]), &[1_u32, 0, 1]), Err(Error::WrongSize));
        assert_eq!(stream.push_counts(&table, &[0_u32; 3]), Ok(()));
        assert_eq!(stream.save(&mut [0; 256]).unwrap(), before);
        stream.push_counts(&table, &[50_u32, 0, 20]).unwrap();
    }
}

#[test]
fn new_estimator_is_maximally_mixed() {
    static ESTIMATOR: LbSda<Hermitian<f32, 2>> = LbSda::new().with_batch(2);
    assert_eq!(
        matrix_of(Hermitian::<f32, 2>::DOMAIN, &ESTIMATOR.point()),
        DMatrix::identity(2, 2) * C::from(0.5)
    );
}
