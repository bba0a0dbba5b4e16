//! Quantum states: measurement models and derived quantities.
//!
//! H = (1, 0), V = (0, 1), D, A = (H ± V)/√2 and R, L = (H ± iV)/√2. The first qubit is the left
//! tensor factor. The vacuum's quadratures have variance ½.

mod detectors;
mod entangled;
mod homodyne;
mod polarization;
mod qubits;
mod state;
mod wigner;

pub use detectors::accidentals;
pub use entangled::Entangled;
pub use homodyne::{Loss, quadrature_amplitudes, quadrature_ket};
pub use polarization::{PlateOrder, Polarization, analyser_ket, orthogonal};
pub use state::State;

use nalgebra::Complex;

use crate::Real;

/// exp(i `angle`).
fn cis<T: Real>(angle: T) -> Complex<T> {
    if T::BITS == 32 {
        let (sin, cos) = libm::sincosf(angle.to_f64() as f32);
        Complex::new(T::of(cos.into()), T::of(sin.into()))
    } else {
        let (sin, cos) = libm::sincos(angle.to_f64());
        Complex::new(T::of(cos), T::of(sin))
    }
}

/// The product. `Complex`'s own operator would put a second trait bound on every caller.
fn multiply<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex::new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)
}

fn scale_complex<T: Real>(z: Complex<T>, factor: T) -> Complex<T> {
    Complex::new(z.re * factor, z.im * factor)
}

fn conjugate<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.re, -z.im)
}
