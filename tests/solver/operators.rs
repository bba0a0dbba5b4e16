//! Pauli outcomes, whitening and sampling, against their definitions.

use host::linalg::{Dyn, States};
use lbsda_core::operator::{Kets, Pauli, Paulis};
use lbsda_core::stream::{Sampler, Slot, default_rng};
use lbsda_core::traits::{Domain, Operator, Transform};
use lbsda_core::{Error, Whitening};
use nalgebra::DMatrix;

use crate::oracle::distance;
use crate::random::Random;
use crate::states::{C, matrix_of, projector};

fn pauli_outcome(text: &str) -> DMatrix<C> {
    let (o, l, i) = (C::ZERO, C::ONE, C::I);
    let factor = |letter| {
        DMatrix::from_row_slice(
            2,
            2,
            &[[l, o, o, l], [o, l, l, o], [o, -i, i, o], [l, o, o, -l]]
                ["IXYZ".find(letter).unwrap()],
        )
    };
    let string =
        text[1..].chars().map(factor).reduce(|left, right| left.kronecker(&right)).unwrap();
    (DMatrix::identity(8, 8) + string * C::from(if text.starts_with('+') { 1.0 } else { -1.0 }))
        / C::from(2.0)
}

#[test]
fn pauli_outcomes_match_projectors() {
    let (random, domain) = (&mut Random::new(1), States::new(Dyn(8)));
    let letters =
        |code: usize| [4, 2, 0].map(|shift| ["I", "X", "Y", "Z"][code >> shift & 3]).concat();
    let texts: Vec<String> =
        (0..128).map(|code| format!("{}{}", ["+", "-"][code / 64], letters(code))).collect();
    let paulis: Vec<Pauli> = texts.iter().map(|text| Pauli::parse(text).unwrap()).collect();
    let state = random.state(8, 3, 0.0, true);
    let point = domain.read(state.as_slice()).unwrap();
    let weights: Vec<f64> = texts.iter().map(|_| random.unit()).collect();

    let (mut probabilities, mut transform_sum, mut operator_sum) =
        (vec![0.0; 128], domain.zeros(), domain.zeros());
    Paulis(&paulis).forward(domain, &point, &mut probabilities);
    Paulis(&paulis).adjoint(domain, &weights, &mut transform_sum);
    let mut sum = DMatrix::zeros(8, 8);
    for (outcome, matrix) in texts.iter().map(|text| pauli_outcome(text)).enumerate() {
        let expected = (&matrix * &state).trace().re;
        assert!((probabilities[outcome] - expected).abs() < 1e-14, "{}", texts[outcome]);
        assert!((paulis[outcome].probability(domain, &point) - expected).abs() < 1e-14);
        assert_eq!(paulis[outcome].trace(domain), matrix.trace().re);
        paulis[outcome].add_to(domain, weights[outcome], &mut operator_sum);
        sum += matrix * C::from(weights[outcome]);
    }
    assert!(distance(&matrix_of(domain, &transform_sum), &sum) < 1e-12);
    assert!(distance(&matrix_of(domain, &operator_sum), &sum) < 1e-12);
}

#[test]
fn rejects_invalid_pauli_strings() {
    assert_eq!(["", "+", "XZ", "+XQ", "+XXXXXXXXXXXXXXXX"].map(Pauli::parse), [None; 5]);
}

#[test]
fn whitened_operators_sum_to_projector() {
    let (random, domain) = (&mut Random::new(2), States::new(Dyn(5)));
    for outcomes in [3, 5, 40] {
        let mut kets: Vec<C> = (0..outcomes)
            .flat_map(|k| (random.ket(5, true) * C::from(1.0 + k as f64)).as_slice().to_vec())
            .collect();
        let whitening = Whitening::on(domain, &Kets(&kets)).unwrap();
        kets.chunks_mut(5).for_each(|ket| whitening.whiten_ket(ket));
        let sum: DMatrix<C> = kets.chunks(5).map(|ket| projector(&ket.to_vec().into())).sum();
        assert_eq!(whitening.rank(), outcomes.min(5));
        assert!(distance(&(&sum * &sum), &sum) < 1e-10);
        assert!((sum.trace().re - whitening.rank() as f64).abs() < 1e-10);
    }
}

#[test]
fn sampler_draws_in_proportion() {
    const DRAWS: usize = 100_000;
    for seed in 0..60 {
        let random = &mut Random::new(seed);
        let mut counts: Vec<f64> = (0..1 + random.below(50))
            .map(|_| random.unit().powi(seed as i32 % 6) * random.below(3).min(1) as f64)
            .collect();
        counts[0] += 1.0 / 3.0;
        let (mut slots, mut rng) = (vec![Slot::default(); counts.len()], default_rng(seed));
        let sampler = Sampler::new(&counts, &mut slots).unwrap();
        let mut drawn = vec![0.0; counts.len()];
        (0..DRAWS).for_each(|_| drawn[sampler.draw(&mut rng)] += 1.0);
        for (drawn, count) in drawn.iter().zip(&counts) {
            let expected = DRAWS as f64 * count / counts.iter().sum::<f64>();
            assert!(
                (drawn - expected).abs() <= 5.0 * expected.sqrt() + 2.0 * f64::from(*count > 0.0),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn sampler_rejects_invalid_counts() {
    let mut slots = [Slot::default(); 2];
    assert_eq!(Sampler::new(&[0_u32, 0], &mut slots).err(), Some(Error::NoCounts));
    assert_eq!(Sampler::new(&[1.0, -1.0], &mut slots).err(), Some(Error::Negative));
    assert_eq!(Sampler::new(&[1_u32; 3], &mut slots).err(), Some(Error::BufferTooSmall));
}
