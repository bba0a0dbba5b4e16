//! `Tracker`: the optimum of the faded counts, however they arrive.

use lbsda_core::nalgebra::{Complex, Vector4};
use lbsda_core::quantum::Entangled;
use lbsda_core::quantum::Polarization::{self, D, H, R, V};
use lbsda_core::{Error, Hermitian, Interval, Measurement, Status, Tracker};

use crate::measurement::{BLOCH, Kets, Qubit, assert_bloch, passing};
use crate::random::Random;

const LETTERS: [Polarization; 4] = [H, V, D, R];
const EFFICIENCIES: [f32; 4] = [0.62, 0.48, 0.55, 0.70];
const DARK_RATES: [f32; 4] = [300.0, 4500.0, 250.0, 400.0];

type Polarimeter = Tracker<Qubit, Kets<4>>;

fn polarimeter() -> Polarimeter {
    let ideal = Measurement::new(LETTERS.map(Polarization::ket)).unwrap();
    Tracker::new(
        ideal.with_efficiencies(EFFICIENCIES).unwrap().with_dark_rates(DARK_RATES).unwrap(),
    )
}

/// With a million photons a second.
fn count(random: &mut Random, outcome: usize, bloch: [f32; 3], seconds: f32) -> u32 {
    let rate = 1e6 * EFFICIENCIES[outcome] * passing(LETTERS[outcome], bloch) + DARK_RATES[outcome];
    random.poisson(f64::from(rate * seconds)) as u32
}

fn counts(random: &mut Random, bloch: [f32; 3], seconds: f32) -> [u32; 4] {
    [0, 1, 2, 3].map(|outcome| count(random, outcome, bloch, seconds))
}

fn bloch(tracker: &mut Polarimeter) -> [Interval<f32>; 3] {
    tracker.run().unwrap();
    tracker.fitted().unwrap().certified().unwrap().bloch().unwrap()
}

#[test]
fn result_is_independent_of_setting_order() {
    let random = &mut Random::new(1);
    let mut visits: Vec<_> = (0..400)
        .map(|visit| (visit % 4, [0.001, 0.05, 0.0002, 0.01][visit % 4]))
        .map(|(outcome, seconds)| (outcome, count(random, outcome, BLOCH, seconds), seconds))
        .collect();
    let follow = |visits: &[(usize, u32, f32)]| {
        let mut tracker = polarimeter();
        for &(outcome, count, seconds) in visits {
            tracker.add_setting(outcome, &[count], seconds).unwrap();
            assert!(matches!(tracker.advance(1), Ok(_) | Err(Error::Incomplete)));
        }
        bloch(&mut tracker)
    };
    let in_turn = follow(&visits);
    visits.sort_by_key(|visit| visit.0);
    for ((first, second), truth) in in_turn.into_iter().zip(follow(&visits)).zip(BLOCH) {
        assert!((first.value - second.value).abs() < 0.5 * first.sigma, "{first:?} {second:?}");
        assert!((first.value - truth).abs() < 4.0 * first.sigma, "{first:?}");
    }
}

#[test]
fn extended_acquisition_loses_no_counts() {
    let (random, mut tracker, mut total) = (&mut Random::new(2), polarimeter(), 0);
    for update in 0..360_000 {
        let counts = counts(random, BLOCH, 0.01);
        total += counts.map(u64::from).iter().sum::<u64>();
        tracker.add(&counts, 0.01).unwrap();
        if update % 100 == 0 {
            assert_eq!(tracker.run(), Ok(Status::Certified), "update {update}");
        }
    }
    assert_bloch(bloch(&mut tracker), BLOCH, 1.5e-4);
    let counted = tracker.fitted().unwrap().certified().unwrap().counts();
    assert!(total > 1 << 31 && (f64::from(counted) / total as f64 - 1.0).abs() < 1e-6);
}

#[test]
fn follows_source_changes() {
    let (random, mut tracker) = (&mut Random::new(3), polarimeter().with_half_life(0.5));
    for (state, calls, seconds) in
        [([0.0, 0.0, 1.0], 100, 0.1), (BLOCH, 100, 0.1), ([1.0, 0.0, 0.0], 1, 100.0)]
    {
        for _ in 0..calls {
            tracker.add(&counts(random, state, seconds), seconds).unwrap();
            tracker.advance(1).unwrap();
        }
        assert_bloch(bloch(&mut tracker), state, 0.01);
    }
    for _ in 0..1000 {
        let dark = DARK_RATES.map(|rate| random.poisson(f64::from(rate) * 0.1) as u32);
        tracker.add(&dark, 0.1).unwrap();
        tracker.advance(1).unwrap();
    }
    tracker.add(&counts(random, BLOCH, 10.0), 10.0).unwrap();
    assert_bloch(bloch(&mut tracker), BLOCH, 0.01);
}

#[test]
fn decayed_counts_give_unbiased_interval() {
    let kets: [Vector4<Complex<f32>>; 16] =
        std::array::from_fn(|i| LETTERS[i / 4].ket().kronecker(&LETTERS[i % 4].ket()));
    let mut tracker =
        Tracker::new(Measurement::<Hermitian<f32, 4>, _>::new(kets).unwrap()).with_half_life(1.0);
    let (random, bell, purity) =
        (&mut Random::new(4), Entangled::PhiPlus.ket(), (0.9 - 0.25) / 0.75);
    let rates =
        kets.map(|ket| 2.5e4 * (purity * ket.dotc(&bell).norm_sqr() + (1.0 - purity) / 4.0));
    let (mut sum, mut covered, mut steps) = (0.0, 0, 0);
    for _ in 0..5000 {
        tracker.add(&rates.map(|rate| random.poisson(f64::from(rate) * 0.2) as u32), 0.2).unwrap();
        steps += 1;
        while tracker.advance(1).unwrap() == Status::Running {
            steps += 1;
        }
        let fidelity = tracker.fitted().unwrap().certified().unwrap().fidelity(&bell).unwrap();
        sum += f64::from(fidelity.value);
        covered += u32::from((fidelity.low..=fidelity.high).contains(&0.9));
    }
    assert!((sum / 5000.0 - 0.9).abs() < 0.002, "{sum}");
    assert!((4600..4920).contains(&covered) && steps < 8000, "{covered} {steps}");
}

#[test]
fn errors_leave_state_unchanged() {
    let mut tracker = polarimeter();
    assert_eq!(tracker.run(), Err(Error::NoCounts));
    tracker.add_setting(0, &[527_300_u32, 76_500], 1.0).unwrap();
    assert_eq!(tracker.run(), Err(Error::Incomplete));
    tracker.add_setting(2, &[357_750_u32, 175_400], 1.0).unwrap();
    let before = bloch(&mut tracker);
    assert_bloch(before, BLOCH, 1e-3);

    assert_eq!(tracker.add(&[1_u32; 3], 1.0), Err(Error::WrongSize));
    assert_eq!(tracker.add_setting(3, &[1_u32; 2], 1.0), Err(Error::WrongSize));
    assert_eq!(tracker.add(&[1.0_f32, f32::INFINITY, 1.0, 1.0], 1.0), Err(Error::NotFinite));
    assert_eq!(tracker.add(&[1_u32; 4], -1.0), Err(Error::Negative));
    assert_eq!(tracker.add(&[1_u32; 4], 0.0), Err(Error::ZeroProbability));
    assert_eq!(bloch(&mut tracker), before);

    // New counts take the certificate away until the fit has caught up.
    tracker.add(&[900_000_u32, 10_000, 100_000, 300_000], 1.0).unwrap();
    assert_eq!(tracker.fitted().unwrap().certified().err(), Some(Error::NotCertified));
}

#[test]
fn restore_preserves_counts() {
    let (random, mut tracker) = (&mut Random::new(5), polarimeter().with_half_life(3.0));
    (0..20).for_each(|_| tracker.add(&counts(random, BLOCH, 0.3), 0.3).unwrap());
    let mut bytes = vec![0; tracker.saved_len()];
    tracker.save(&mut bytes).unwrap();
    assert_eq!(tracker.save(&mut [0; 16]).err(), Some(Error::BufferTooSmall));

    let mut restored = polarimeter().with_half_life(3.0);
    restored.restore(&bytes).unwrap();
    let more = counts(random, [0.0; 3], 0.3);
    let [first, second] = [&mut tracker, &mut restored].map(|tracker| {
        tracker.add(&more, 0.3).unwrap();
        bloch(tracker)
    });
    assert_eq!(first, second);

    bytes[40] ^= 1;
    assert_eq!(restored.restore(&bytes), Err(Error::Corrupt));
    assert_eq!(bloch(&mut restored), second);
}
