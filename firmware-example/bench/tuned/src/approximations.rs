//! What micromath saves where core uses it, beside the exact functions.

use core::hint::black_box;

use harness::{Bench, MATRICES, inputs};
use lbsda_core::domain::Const;
use lbsda_core::quantum::State;
use lbsda_core::traits::Real;

type Qubit = State<f32, Const<2>>;

/// The azimuth and the ellipticity of random states.
pub fn measure_angles(bench: &mut Bench, angles: fn(&Qubit) -> [f32; 2]) -> f32 {
    let mut last = [0.0; 2];
    let draw = |rng: &mut _| {
        let ket = inputs::ket::<2>(rng);
        State::new(&(ket * ket.adjoint()))
    };
    bench.repeat(MATRICES, draw, |state| last = black_box(angles(state)));
    last[0] + last[1]
}

pub fn angles_by_micromath(state: &Qubit) -> [f32; 2] {
    [black_box(state).azimuth(), black_box(state).ellipticity()]
}

/// The same two calls, with libm's arctangent.
pub fn angles_by_libm(state: &Qubit) -> [f32; 2] {
    let [[x, _, z]] = black_box(state).bloch().data.0;
    let azimuth = 0.5 * libm::atan2f(x, z);
    let [[x, y, z]] = black_box(state).bloch().data.0;
    [azimuth, 0.5 * libm::atan2f(y, Real::sqrt(x * x + z * z))]
}

/// The square root of a stream's age, which sets its batch size and the weight of its iterate.
pub fn root(bench: &mut Bench, root: fn(f32) -> f32) -> f32 {
    let mut last = 0.0;
    bench.repeat(MATRICES, |rng| 1e6 * inputs::row::<1>(rng)[0], |&age| last = root(age));
    last
}
