//! Bell, GHZ and W states.

use nalgebra::{ArrayStorage, Complex, SVector};

use crate::Real;

/// A named state of two or more qubits.
///
/// ```
/// use lbsda_core::quantum::Entangled;
///
/// let singlet = Entangled::PsiMinus.ket::<f32, 4>();
/// assert_eq!(singlet[1], -singlet[2]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Entangled {
    /// (HH + VV)/√2. For more qubits, this is the GHZ state (H…H + V…V)/√2.
    PhiPlus,
    /// (HH − VV)/√2, or (H…H − V…V)/√2.
    PhiMinus,
    /// (HV + VH)/√2, or (H…HV + V…VH)/√2.
    PsiPlus,
    /// (HV − VH)/√2, or (H…HV − V…VH)/√2.
    PsiMinus,
    /// The equal superposition of all basis states with a single V.
    W,
}

impl Entangled {
    /// The amplitudes in `dim` dimensions, a power of two from 4 on. They are real.
    pub fn amplitudes<T: Real>(self, dim: usize) -> impl Iterator<Item = T> {
        let term_count = if self == Self::W { dim.trailing_zeros() as usize } else { 2 };
        let magnitude = T::ONE / T::of_usize(term_count).sqrt();
        let first = usize::from(matches!(self, Self::PsiPlus | Self::PsiMinus));
        (0..dim).map(move |index| match self {
            Self::W if index.is_power_of_two() => magnitude,
            Self::W => T::ZERO,
            _ if index == first => magnitude,
            _ if index + first + 1 != dim => T::ZERO,
            Self::PhiMinus | Self::PsiMinus => -magnitude,
            Self::PhiPlus | Self::PsiPlus => magnitude,
        })
    }

    /// The unit ket. `D` must be a power of two from 4 on.
    pub fn ket<T: Real, const D: usize>(self) -> SVector<Complex<T>, D> {
        const { assert!(D >= 4 && D.is_power_of_two(), "D must be a power of two, and at least 4") };
        let mut amplitudes = self.amplitudes(D);
        let next = |_| Complex::new(amplitudes.next().unwrap_or(T::ZERO), T::ZERO);
        SVector::from_data(ArrayStorage([core::array::from_fn(next)]))
    }
}
