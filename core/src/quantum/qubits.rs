//! Quantities derived from the state of one or two qubits.

use nalgebra::{Complex, Vector3};

use super::{State, conjugate, scale_complex};
use crate::linalg::Matrix;
use crate::{Const, Real, Shape};

impl<T: Real> State<T, Const<2>> {
    /// The expectation values of X, Y and Z. D, R and H lie on the positive axes.
    pub fn bloch(&self) -> Vector3<T> {
        let [x, y, z] = pauli_traces(|row, column| self.entry(row, column));
        Vector3::new(x.re, y.re, z.re)
    }

    /// The angle of the polarisation ellipse's major axis from H towards D, in radians from −π/2 to
    /// π/2. It is meant for display: accurate to 0.1°, and cheap without an FPU. It is undefined for
    /// circular light.
    ///
    /// ```
    /// use lbsda_core::quantum::{Polarization, State};
    ///
    /// let [diagonal, right] = [Polarization::D, Polarization::R].map(|polarization| {
    ///     let ket = polarization.ket::<f32>();
    ///     State::new(&(ket * ket.adjoint()))
    /// });
    /// assert!((diagonal.azimuth().to_degrees() - 45.0).abs() < 0.1);
    /// assert!((right.ellipticity().to_degrees() - 45.0).abs() < 0.1);
    /// ```
    pub fn azimuth(&self) -> T {
        let [[x, _, z]] = self.bloch().data.0;
        half_angle(x, z)
    }

    /// The ellipticity angle of the polarised part, in radians: 0 for linear light, π/4 for R and −π/4
    /// for L. It is as accurate as [`azimuth`](Self::azimuth), which has an example.
    pub fn ellipticity(&self) -> T {
        let [[x, y, z]] = self.bloch().data.0;
        half_angle(y, (x * x + z * z).sqrt())
    }
}

impl<T: Real> State<T, Const<4>> {
    /// Wootters's concurrence: 0 for a separable state, and 1 for a Bell state.
    pub fn concurrence(&self) -> T {
        // (Y ⊗ Y) conj(ρ) (Y ⊗ Y).
        let flipped = Self::from_fn(Const, |row, column| {
            let is_even = (row ^ column).count_ones() % 2 == 0;
            let entry = conjugate(self.entry(3 - row, 3 - column));
            scale_complex(entry, if is_even { T::ONE } else { -T::ONE })
        });
        let (sum, largest) = (self.root_product_singular_values(&flipped).iter())
            .fold((T::ZERO, T::ZERO), |(sum, largest), &root| (sum + root, root.at_least(largest)));
        (largest + largest - sum).at_least(T::ZERO).at_most(T::ONE)
    }

    /// The magnitude of the partial transpose's negative eigenvalue: ½ for a Bell state.
    pub fn negativity(&self) -> T {
        let transposed = Self::from_fn(Const, |row, column| {
            self.entry((row & 2) | (column & 1), (column & 2) | (row & 1))
        });
        transposed.spectrum().iter().fold(T::ZERO, |max, &value| (-value).at_least(max))
    }

    /// The CHSH value at the best analyser settings (Horodecki). It is at most 2 for a local
    /// model, and 2√2 for a Bell state.
    pub fn chsh(&self) -> T {
        let second_qubit =
            |j: usize, k: usize| pauli_traces(|m, n| self.entry(2 * j + m, 2 * k + n));
        let correlations = Matrix::<T, _>::from_fn(Const::<3>, |first, second| {
            let component = |parts: [Complex<T>; 3], axis: usize| {
                parts.get(axis).copied().unwrap_or(Complex::new(T::ZERO, T::ZERO))
            };
            component(pauli_traces(|j, k| component(second_qubit(j, k), second)), first).re
        });
        let gram = correlations.product(&correlations.adjoint()).fold();
        let (sum, min) = (Const::<3>.eigen::<T>(&gram).0.iter())
            .fold((T::ZERO, T::INFINITY), |(sum, min), &value| (sum + value, value.at_most(min)));
        T::of(2.0) * (sum - min).at_least(T::ZERO).sqrt()
    }
}

/// ½ atan2(`y`, `x`) within 0.082°, and 0 at the origin, where micromath divides 0 by 0.
fn half_angle<T: Real>(y: T, x: T) -> T {
    let [y, x] = [y, x].map(|part| micromath::F32(part.to_f64() as f32));
    let angle = y.atan2(x).0;
    if angle.is_nan() { T::ZERO } else { T::of((0.5 * angle).into()) }
}

/// tr(MX), tr(MY) and tr(MZ) of a 2 × 2 matrix M.
fn pauli_traces<T: Real>(entry: impl Fn(usize, usize) -> Complex<T>) -> [Complex<T>; 3] {
    let (first, upper, lower, second) = (entry(0, 0), entry(0, 1), entry(1, 0), entry(1, 1));
    [
        Complex::new(upper.re + lower.re, upper.im + lower.im),
        Complex::new(lower.im - upper.im, upper.re - lower.re),
        Complex::new(first.re - second.re, first.im - second.im),
    ]
}
