//! `Measurement` and `Problem`, as an engineer who has not read the manual would call them.

use lbsda_core::measurement::Exposure;
use lbsda_core::nalgebra::{Complex, Matrix2, Vector2, Vector4};
use lbsda_core::quantum::Entangled;
use lbsda_core::quantum::Polarization::{self, A, D, H, L, R, V};
use lbsda_core::{Error, Fit, Hermitian, Interval, Measurement, Problem, Simplex, Status};

pub type Qubit = Hermitian<f32, 2>;
pub const BLOCH: [f32; 3] = [0.3, -0.5, 0.7];

/// The chance that light with this Bloch vector passes an analyser.
pub fn passing(analyser: Polarization, [x, y, z]: [f32; 3]) -> f32 {
    0.5 + 0.5
        * match analyser {
            D => x,
            A => -x,
            R => y,
            L => -y,
            H => z,
            V => -z,
        }
}

#[track_caller]
pub fn assert_bloch(found: [Interval<f32>; 3], truth: [f32; 3], tolerance: f32) {
    let is_near = |axis: usize| (found[axis].value - truth[axis]).abs() <= tolerance;
    assert!((0..3).all(is_near), "{found:?} for {truth:?}");
}

pub type Kets<const N: usize> = [Vector2<Complex<f32>>; N];

fn polarimeter<const N: usize>(
    letters: [Polarization; N],
) -> Result<Measurement<Qubit, Kets<N>>, Error> {
    Measurement::new(letters.map(Polarization::ket))
}

#[test]
fn recovers_state_with_calibrated_detectors() {
    let (letters, seconds) = ([H, V, D, R], [1.0, 4.0, 0.5, 2.0]);
    let (efficiencies, dark_rates) = ([0.62, 0.48, 0.55, 0.70], [300.0, 45e3, 250.0, 400.0]);
    let accidentals = [0.0, 10.0, 2e4, 500.0];
    let counts: [f32; 4] = std::array::from_fn(|i| {
        seconds[i] * (1e6 * efficiencies[i] * passing(letters[i], BLOCH) + dark_rates[i])
            + accidentals[i]
    });
    let apparatus = polarimeter(letters).unwrap().with_efficiencies(efficiencies).unwrap();
    let apparatus = apparatus.with_dark_rates(dark_rates).unwrap();
    let exposure = Exposure::each(&seconds).with_accidentals(&accidentals);
    let estimate = apparatus.fit(&counts, exposure).unwrap().certified().unwrap();
    assert_bloch(estimate.bloch().unwrap(), BLOCH, 1e-3);
    assert!((estimate.brightness() / 1e6 - 1.0).abs() < 1e-3);
}

#[test]
fn matrix_operators_model_crosstalk() {
    let (letters, leak) = ([H, V, D, A, R, L], 0.04);
    let operators = letters.map(|letter| {
        let ket = letter.ket::<f32>();
        (ket * ket.adjoint()).scale(1.0 - 2.0 * leak) + Matrix2::identity().scale(leak)
    });
    let counts = letters.map(|letter| 1e7 * ((1.0 - 2.0 * leak) * passing(letter, BLOCH) + leak));
    let apparatus = Measurement::<Qubit, _>::new(operators).unwrap();
    assert_bloch(
        apparatus.fit(&counts, 1.0).unwrap().certified().unwrap().bloch().unwrap(),
        BLOCH,
        3e-4,
    );
}

#[test]
fn rejects_incomplete_settings() {
    assert_eq!(polarimeter([H, V, D, A]).err(), Some(Error::Incomplete));
    let apparatus = polarimeter([H, V, D, R]).unwrap();
    let unmeasured = Exposure::each(&[1.0, 1.0, 1.0, 0.0]);
    assert_eq!(apparatus.fit(&[900_u32, 100, 500, 0], unmeasured).err(), Some(Error::Incomplete));
    let dead = apparatus.with_efficiencies([1.0, 1.0, 0.0, 1.0]).unwrap();
    assert_eq!(dead.fit(&[900_u32, 100, 0, 500], 1.0).err(), Some(Error::Incomplete));

    let unseen = [Vector2::new(1.0, 0.0), Vector2::new(2.0, 0.0)];
    assert_eq!(Measurement::<Simplex<f32, 2>, _>::new(unseen).err(), Some(Error::Incomplete));
}

#[test]
fn detects_dead_detector() {
    let letters = [H, V, D, A, R, L];
    let mut counts = letters.map(|letter| (1e5 * passing(letter, BLOCH)) as u32);
    counts[2] = 0;
    let apparatus = polarimeter(letters).unwrap();
    assert_eq!(apparatus.fit(&counts, 1.0).err(), Some(Error::DeadDetector));
    let without = apparatus.with_efficiencies([1.0, 1.0, 0.0, 1.0, 1.0, 1.0]).unwrap();
    assert_bloch(
        without.fit(&counts, 1.0).unwrap().certified().unwrap().bloch().unwrap(),
        BLOCH,
        2e-3,
    );

    // Without redundancy, only positivity shows it.
    let four = polarimeter([H, V, D, R]).unwrap();
    assert_eq!(four.fit(&[85_000_u32, 15_000, 0, 25_000], 1.0).err(), Some(Error::DeadDetector));
    // Pure light rightly leaves an outcome dark.
    let pure = four.fit(&[100_000_u32, 0, 50_000, 50_000], 1.0).unwrap().certified().unwrap();
    assert_bloch(pure.bloch().unwrap(), [0.0, 0.0, 1.0], 2e-3);
}

#[test]
fn rejects_invalid_numbers() {
    let apparatus = polarimeter([H, V, D, R]).unwrap();
    let counts = [9.0_f32, 1.0, 5.0, 5.0];
    assert_eq!(apparatus.fit(&counts[..3], 1.0).err(), Some(Error::WrongSize));
    assert_eq!(apparatus.fit(&[0_u32; 4], 1.0).err(), Some(Error::NoCounts));
    assert_eq!(apparatus.fit(&[9.0_f32, -1.0, 5.0, 5.0], 1.0).err(), Some(Error::Negative));
    assert_eq!(apparatus.fit(&counts, -1.0).err(), Some(Error::Negative));
    assert_eq!(apparatus.fit(&counts, f32::INFINITY).err(), Some(Error::NotFinite));
    assert_eq!(apparatus.fit(&counts, 0.0).err(), Some(Error::Incomplete));
    assert_eq!(apparatus.fit(&counts, Exposure::each(&[1.0])).err(), Some(Error::WrongSize));
    assert_eq!(apparatus.clone().with_efficiencies([1.0; 3]).err(), Some(Error::WrongSize));
    assert_eq!(apparatus.with_dark_rates([0.0, 0.0, -1.0, 0.0]).err(), Some(Error::Negative));
}

#[test]
fn certified_fails_above_requested_gap() {
    let apparatus = polarimeter([H, V, D, R]).unwrap().with_gap(1e-12);
    let fitted = apparatus.fit(&[900_000_u32, 100_000, 500_000, 400_000], 1.0).unwrap();
    assert_eq!(fitted.status(), Status::RoundingFloor);
    assert_eq!(fitted.certified().err(), Some(Error::NotCertified));
}

#[test]
fn result_is_independent_of_units() {
    for (unit, seconds) in [(1.0, 1.0), (1e-9, 1e-3), (1e9, 1e5), (1e-15, 3600.0), (1e14, 1e-6)] {
        let response = [[8.0, 1.0], [2.0, 3.0], [0.0, 6.0]].map(|row| Vector2::from(row) * unit);
        let detector = Measurement::<Simplex<f32, 2>, _>::new(response).unwrap();
        let estimate =
            detector.fit(&[165_000_u32, 55_000, 30_000], seconds).unwrap().certified().unwrap();
        let [first, second] = estimate.amplitudes().unwrap().map(|of| of.value * unit * seconds);
        assert!(
            (first / 2e4 - 1.0).abs() < 2e-3 && (second / 5e3 - 1.0).abs() < 4e-3,
            "{unit}: {first} {second}"
        );

        let apparatus = polarimeter([H, V, D, R]).unwrap().with_efficiencies([unit; 4]).unwrap();
        let counts = [H, V, D, R].map(|letter| 1e6 * passing(letter, BLOCH));
        assert_bloch(
            apparatus.fit(&counts, seconds).unwrap().certified().unwrap().bloch().unwrap(),
            BLOCH,
            1e-3,
        );
    }
}

#[test]
fn rejects_units_beyond_f32_range() {
    for unit in [1e-25, 1e25] {
        let response = [[8.0, 1.0], [2.0, 3.0]].map(|row| Vector2::from(row) * unit);
        assert_eq!(Measurement::<Simplex<f32, 2>, _>::new(response).err(), Some(Error::NotFinite));
    }
}

#[test]
fn poor_fit_inflates_interval() {
    let pairs = [H, V, D, R].map(|first| [H, V, D, R].map(|second| (first, second)));
    let kets: [Vector4<Complex<f32>>; 16] = std::array::from_fn(|i| {
        pairs[i / 4][i % 4].0.ket().kronecker(&pairs[i / 4][i % 4].1.ket())
    });
    let (apparatus, bell) =
        (Measurement::<Hermitian<f32, 4>, _>::new(kets).unwrap(), Entangled::PhiPlus.ket());
    let mut counts = kets.map(|ket| 1e6 * (0.99 * ket.dotc(&bell).norm_sqr() + 0.0025));
    let width = |counts: &[f32; 16]| {
        let interval =
            apparatus.fit(counts, 1.0).unwrap().certified().unwrap().fidelity(&bell).unwrap();
        assert!(interval.low < 0.9925 && 0.9925 < interval.high, "{interval:?}");
        interval.sigma
    };
    let steady = width(&counts);
    // The source was a tenth brighter while DD was measured.
    counts[10] *= 1.1;
    assert!(width(&counts) > 5.0 * steady);
}

#[test]
fn problem_rejects_unbalanced_settings() {
    let counts = [900_u32, 100, 500, 500];
    let kets = [H, V, D, R].map(Polarization::ket::<f32>);
    assert_eq!(Problem::<Qubit, _, _>::new(&kets, &counts).err(), Some(Error::Unbalanced));
    let kets = [H, V, D, A].map(Polarization::ket::<f32>);
    assert!(Problem::<Qubit, _, _>::new(&kets, &counts).is_ok());
}

#[test]
fn converges_on_frequencies() {
    let rows = [Vector2::new(1.0, 0.0), Vector2::new(0.0, 1.0)];
    for weights in [[0.54_f32, 0.46], [54.5, 45.5]] {
        let problem = Problem::<Simplex<f32, 2>, _, _>::as_given(&rows, &weights).unwrap();
        let mut scratch = [0.0; Simplex::<f32, 2>::SCRATCH];
        let mut fit = Fit::new(&problem, &mut scratch).unwrap();
        assert_eq!(fit.run(), Status::Certified);
        assert!((fit.estimate()[0] - weights[0] / (weights[0] + weights[1])).abs() < 5e-4);
    }
}
