//! Core's derived quantities, against closed forms and nalgebra.

use lbsda_core::domain::Const;
use lbsda_core::quantum::{Entangled, State};
use nalgebra::{Complex, Matrix4};

use crate::lab::*;

fn state<const D: usize>(matrix: &Matrix) -> State<f64, Const<D>> {
    State::from_fn(Const, |row, column| matrix[(row, column)])
}

/// The state after a random unitary on each qubit.
fn rotate_locally(matrix: &Matrix, seed: u64) -> Matrix {
    let mut rng = rng(seed);
    let [first, second] = [0; 2].map(|_| {
        let ket = random_ket(2, &mut rng);
        Matrix::from_row_slice(2, 2, &[ket[0], -ket[1].conj(), ket[1], ket[0].conj()])
    });
    let both = first.kronecker(&second);
    &both * matrix * both.adjoint()
}

#[test]
fn werner_states_match_formulas() {
    for (seed, visibility) in (0..).zip([0.0, 0.2, 1.0 / 3.0, 0.5, 0.9, 1.0]) {
        let matrix =
            rotate_locally(&noisy(&pure(&(ket("HV") - ket("VH"))), 1.0 - visibility), seed);
        let werner = state::<4>(&matrix);
        let concurrence = f64::max(0.0, 1.5 * visibility - 0.5);
        assert_near(werner.concurrence(), concurrence, 1e-7);
        assert_near(werner.negativity(), concurrence / 2.0, 1e-12);
        assert_near(werner.chsh(), 8f64.sqrt() * visibility, 1e-7);
        assert_near(werner.purity(), (1.0 + 3.0 * visibility * visibility) / 4.0, 1e-12);

        let single = State::new(&Matrix4::from_fn(|row, column| {
            Complex::new(matrix[(row, column)].re as f32, matrix[(row, column)].im as f32)
        }));
        assert_near(single.concurrence().into(), concurrence, 2e-3);
    }
}

#[test]
fn pure_pairs_match_formulas() {
    for seed in 0..50 {
        let ket = random_ket(4, &mut rng(seed));
        let concurrence = 2.0 * (ket[0] * ket[3] - ket[1] * ket[2]).norm_sqr().sqrt();
        let pair = state::<4>(&pure(&ket));
        assert_near(pair.concurrence(), concurrence, 1e-7);
        assert_near(pair.negativity(), concurrence / 2.0, 1e-12);
        assert_near(pair.chsh(), 2.0 * (1.0 + concurrence * concurrence).sqrt(), 1e-12);
        assert_near(pair.entropy(), 0.0, 1e-12);
    }
}

#[test]
fn spectrum_matches_nalgebra() {
    let matrix = (random_state(5, 1) + random_state(5, 2).scale(3.0)).scale(0.25);
    let mut expected: Vec<f64> = matrix.symmetric_eigenvalues().data.into();
    expected.sort_by(|a, b| b.total_cmp(a));
    for (actual, expected) in state::<5>(&matrix).eigenvalues().iter().zip(&expected) {
        assert_near(*actual, *expected, 1e-13);
    }
    assert_near(state::<5>(&matrix).entropy(), expected.iter().map(|p| -p * p.log2()).sum(), 1e-12);
}

#[test]
fn qubit_fidelity_matches_formula() {
    for seed in 0..50 {
        let (a, b) = (random_state(2, seed), random_state(2, seed + 100));
        let expected = (&a * &b).trace().re + 2.0 * (a.determinant() * b.determinant()).re.sqrt();
        assert_near(state::<2>(&a).fidelity(&state(&b)), expected, 1e-12);
        let ket = random_ket(2, &mut rng(seed + 200));
        assert_near(state::<2>(&pure(&ket)).fidelity(&state(&a)), probability(&a, &ket), 1e-7);
    }
}

#[test]
fn bloch_axes_are_d_r_and_h() {
    let matrix = random_state(2, 3);
    for (actual, letter) in state::<2>(&matrix).bloch().iter().zip(["D", "R", "H"]) {
        assert_near(*actual, 2.0 * probability(&matrix, &ket(letter)) - 1.0, 1e-14);
    }
}

#[test]
fn named_states_match_amplitudes() {
    let cases = [
        (Entangled::PhiPlus, ket("HHH") + ket("VVV")),
        (Entangled::PhiMinus, ket("HH") - ket("VV")),
        (Entangled::PsiPlus, ket("HV") + ket("VH")),
        (Entangled::PsiMinus, ket("HV") - ket("VH")),
        (Entangled::W, ket("VHH") + ket("HVH") + ket("HHV")),
    ];
    for (named, sum) in cases {
        let actual =
            Ket::from_iterator(sum.len(), named.amplitudes::<f64>(sum.len()).map(Complex::from));
        assert_near((actual - sum.normalize()).norm(), 0.0, 1e-15);
    }
}
