//! The kets on which a polarisation analyser projects.

use core::f64::consts::FRAC_1_SQRT_2;

use nalgebra::{Complex, Vector2};

use super::{cis, conjugate, multiply, scale_complex};
use crate::Real;

/// The six eigenstates of the Pauli matrices.
///
/// ```
/// use lbsda_core::quantum::Polarization;
///
/// let right = Polarization::R.ket::<f32>();
/// let pair = right.kronecker(&Polarization::V.ket());
/// assert_eq!(pair[3], right[1]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Polarization {
    /// Horizontal, (1, 0): Z = +1.
    H,
    /// Vertical, (0, 1): Z = −1.
    V,
    /// Diagonal, (H + V)/√2: X = +1.
    D,
    /// Antidiagonal, (H − V)/√2: X = −1.
    A,
    /// Right circular, (H + iV)/√2: Y = +1.
    R,
    /// Left circular, (H − iV)/√2: Y = −1.
    L,
}

impl Polarization {
    /// Parses a state's letter, in upper or lower case.
    pub const fn from_letter(letter: char) -> Option<Self> {
        Some(match letter.to_ascii_uppercase() {
            'H' => Self::H,
            'V' => Self::V,
            'D' => Self::D,
            'A' => Self::A,
            'R' => Self::R,
            'L' => Self::L,
            _ => return None,
        })
    }

    /// Swaps R and L, for a laboratory with the other sign convention.
    pub const fn conjugate(self) -> Self {
        match self {
            Self::R => Self::L,
            Self::L => Self::R,
            linear => linear,
        }
    }

    /// The unit ket.
    pub fn ket<T: Real>(self) -> Vector2<Complex<T>> {
        const S: f64 = FRAC_1_SQRT_2;
        let [h, re, im] = match self {
            Self::H => [1.0, 0.0, 0.0],
            Self::V => [0.0, 1.0, 0.0],
            Self::D => [S, S, 0.0],
            Self::A => [S, -S, 0.0],
            Self::R => [S, 0.0, S],
            Self::L => [S, 0.0, -S],
        };
        Vector2::new(Complex::new(T::of(h), T::ZERO), Complex::new(T::of(re), T::of(im)))
    }
}

/// The orthogonal ket, on which the other port of a polarising beam splitter projects.
///
/// ```
/// use lbsda_core::quantum::{Polarization, orthogonal};
///
/// let right = Polarization::R.ket::<f64>();
/// assert!(orthogonal(&right).dotc(&right).norm_sqr() < 1e-30);
/// ```
pub fn orthogonal<T: Real>(ket: &Vector2<Complex<T>>) -> Vector2<Complex<T>> {
    let [[h, v]] = ket.data.0;
    Vector2::new(conjugate(v), scale_complex(conjugate(h), -T::ONE))
}

/// The order of the wave plates along the beam. [`analyser_ket`] has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum PlateOrder {
    /// The quarter-wave plate, then the half-wave plate, then the polariser.
    #[default]
    QuarterFirst,
    /// The half-wave plate, then the quarter-wave plate, then the polariser.
    HalfFirst,
}

/// The ket that two wave plates transform into H, the polariser's transmission axis.
///
/// The angles are those of the fast axes, in radians from H towards V. At angle 0 the
/// quarter-wave plate is diag(1, i), and the half-wave plate diag(1, −1).
///
/// ```
/// use lbsda_core::quantum::{PlateOrder, Polarization, analyser_ket};
///
/// let ket = analyser_ket(45f64.to_radians(), 0.0, PlateOrder::QuarterFirst);
/// assert!(ket.dotc(&Polarization::L.ket()).norm_sqr() < 1e-30);
/// ```
pub fn analyser_ket<T: Real>(quarter: T, half: T, order: PlateOrder) -> Vector2<Complex<T>> {
    let quarter = (quarter, Complex::new(T::ZERO, -T::ONE));
    let half = (half, Complex::new(-T::ONE, T::ZERO));
    // Propagate H backwards from the polariser, through the inverse of each plate.
    let reversed_plates = match order {
        PlateOrder::QuarterFirst => [half, quarter],
        PlateOrder::HalfFirst => [quarter, half],
    };
    let [start] = Polarization::H.ket().data.0;
    let [h, v] = reversed_plates.into_iter().fold(start, |ket, (angle, retardance)| {
        let [fast, slow] = rotate(ket, -angle);
        rotate([fast, multiply(slow, retardance)], angle)
    });
    Vector2::new(h, v)
}

fn rotate<T: Real>([h, v]: [Complex<T>; 2], angle: T) -> [Complex<T>; 2] {
    let Complex { re: cos, im: sin } = cis(angle);
    let mix = |a: T, b: T| Complex::new(a * h.re + b * v.re, a * h.im + b * v.im);
    [mix(cos, -sin), mix(sin, cos)]
}
