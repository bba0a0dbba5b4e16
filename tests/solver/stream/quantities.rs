//! The quantities that firmware derives from a live estimate.

use lbsda_core::Error;
use lbsda_core::domain::UpTo;
use lbsda_core::quantum::{Loss, State};
use nalgebra::{Complex, Matrix2, Vector2};

use crate::random::Random;
use crate::states::probability;

#[test]
fn rejects_mismatched_sizes() {
    let random = &mut Random::new(1);
    let (matrix, ket) = (random.state(3, 2, 0.1, true), random.ket(4, true));
    let build_state =
        |d| State::from_fn(UpTo::<4>::new(d).unwrap(), |row, column| matrix[(row, column)]);
    let (state, matching_ket) = (build_state(3), ket.rows(0, 3).normalize());
    let fidelity = state.fidelity_to_ket(matching_ket.as_slice()).unwrap();
    assert!((fidelity - probability(&matching_ket, &matrix)).abs() < 1e-14);
    for len in [0, 2, 4] {
        assert_eq!(state.fidelity_to_ket(&ket.as_slice()[..len]), Err(Error::WrongSize));
    }
    assert_eq!(state.fidelity_to_ket(&[Complex::from(f64::NAN); 3]), Err(Error::NotFinite));
    assert!(state.fidelity(&build_state(2)).is_nan());
    assert_eq!(state.entry(0, 3), Complex::ZERO);

    let loss = Loss::new(0.5).unwrap();
    assert_eq!(loss.apply(3, &mut [0.0; 4]), Err(Error::WrongSize));
    assert_eq!(loss.apply_adjoint(1, &mut [0.0; 4]), Err(Error::WrongSize));
}

#[test]
fn polarisation_angles_are_within_tenth_of_degree() {
    let degrees = |max: i32| (-max..=max).map(|angle| f64::from(angle).to_radians());
    for (azimuth, ellipticity) in degrees(89).flat_map(|a| degrees(44).map(move |e| (a, e))) {
        let unrotated =
            Vector2::new(Complex::from(ellipticity.cos()), Complex::I * ellipticity.sin());
        let (sin, cos) = azimuth.sin_cos();
        let ket = Matrix2::new(cos, -sin, sin, cos).map(Complex::from) * unrotated;
        let state =
            State::new(&((ket * ket.adjoint()).scale(0.6) + Matrix2::identity().scale(0.2)));
        let errors = [state.azimuth() - azimuth, state.ellipticity() - ellipticity];
        assert!(errors.iter().all(|error| error.to_degrees().abs() < 0.1), "{errors:?}");
    }
    let unpolarised = State::new(&Matrix2::<Complex<f32>>::identity().scale(0.5));
    assert_eq!([unpolarised.azimuth(), unpolarised.ellipticity()], [0.0; 2]);
}
