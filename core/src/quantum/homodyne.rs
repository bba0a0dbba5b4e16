//! Homodyne detection in the Fock basis: quadrature kets, and the detector's loss.

use nalgebra::{ArrayStorage, Complex, SMatrix, SVector};

use super::{cis, multiply, scale_complex};
use crate::linalg::folded::add_outer;
use crate::linalg::slices::{add_at, at, set_at};
use crate::{Error, Fixed, Hermitian, Real};

/// π^(−1/4).
const VACUUM_PEAK: f64 = 0.751_125_544_464_942_5;

/// The first `dim` amplitudes ⟨n|θ, x⟩ = exp(−inθ) ψₙ(x) of the event "`x` at `phase`".
///
/// They underflow beyond |x| ≈ 13 in `f32`, which is about 80 photons.
/// [`quadrature_ket`], which collects them, has an example.
pub fn quadrature_amplitudes<T: Real>(
    phase: T,
    x: T,
    dim: usize,
) -> impl Iterator<Item = Complex<T>> {
    let phase_step = cis(-phase);
    let mut rotation = Complex::new(T::ONE, T::ZERO);
    // The recurrence of the normalised functions is stable, and needs no factorials.
    let (mut psi, mut previous_term) = (T::of(VACUUM_PEAK) * (-T::HALF * x * x).exp(), T::ZERO);
    (0..dim).map(move |n| {
        let amplitude = scale_complex(rotation, psi);
        let root = (T::HALF * T::of_usize(n + 1)).sqrt();
        (psi, previous_term) = ((x * psi - previous_term) / root, root * psi);
        rotation = multiply(rotation, phase_step);
        amplitude
    })
}

/// The ket of a homodyne event, for states of fewer than `D` photons and an ideal detector.
///
/// These kets integrate to the identity, so events need no whitening.
///
/// ```
/// let ket = lbsda_core::quantum::quadrature_ket::<f32, 5>(0.3, 0.0);
/// // One photon is never seen at x = 0.
/// assert_eq!(ket[1].re, 0.0);
/// ```
pub fn quadrature_ket<T: Real, const D: usize>(phase: T, x: T) -> SVector<Complex<T>, D> {
    let mut amplitudes = quadrature_amplitudes(phase, x, D);
    let next = |_| amplitudes.next().unwrap_or(Complex::new(T::ZERO, T::ZERO));
    SVector::from_data(ArrayStorage([core::array::from_fn(next)]))
}

/// The loss channel of an inefficient detector: each photon survives with the same probability.
///
/// ```
/// use lbsda_core::quantum::Loss;
///
/// let loss = Loss::new(0.8_f64).expect("0.8 is an efficiency");
/// let mut one_photon = [0.0, 0.0, 0.0, 1.0];
/// loss.apply(2, &mut one_photon)?;
/// assert!((one_photon[0] - 0.2).abs() < 1e-15);
///
/// // So this detector does see one photon at x = 0.
/// assert!(loss.operator::<3>(0.3, 0.0)[(1, 1)].re > 0.1);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Loss<T> {
    efficiency: T,
}

impl<T: Real> Loss<T> {
    /// The channel, if `efficiency` is above 0 and at most 1.
    pub fn new(efficiency: T) -> Option<Self> {
        (efficiency.is_positive() && efficiency <= T::ONE).then_some(Self { efficiency })
    }

    /// The probability that a photon is detected.
    pub fn efficiency(self) -> T {
        self.efficiency
    }

    /// The operator of the event "`x` at `phase`" behind this loss, which has full rank.
    pub fn operator<const D: usize>(self, phase: T, x: T) -> SMatrix<Complex<T>, D, D> {
        let mut folded = Hermitian::<T, D>::ZEROS;
        add_outer(&mut folded, T::ONE, quadrature_ket::<T, D>(phase, x).data.0.as_flattened());
        self.adjoint_in_place(D, &mut folded);
        Hermitian::<T, D>::estimate(&folded)
    }

    /// Applies the channel to a [folded](crate::linalg) `dim` × `dim` state.
    pub fn apply(self, dim: usize, state: &mut [T]) -> Result<(), Error> {
        check_square(dim, state)?;
        // This works in place: an entry depends only on later ones of its diagonal, which are still
        // unchanged.
        for (m, n) in index_pairs(dim) {
            let terms = self.loss_terms(dim, m, n);
            let sum =
                terms.fold(T::ZERO, |sum, (from, coefficient)| sum + coefficient * at(state, from));
            set_at(state, m * dim + n, sum);
        }
        Ok(())
    }

    /// Turns the folded operator of an ideal detector into that of the lossy one.
    pub fn apply_adjoint(self, dim: usize, operator: &mut [T]) -> Result<(), Error> {
        check_square(dim, operator).map(|()| self.adjoint_in_place(dim, operator))
    }

    fn adjoint_in_place(self, dim: usize, operator: &mut [T]) {
        for (m, n) in index_pairs(dim).rev() {
            let ideal = at(operator, m * dim + n);
            set_at(operator, m * dim + n, T::ZERO);
            for (index, coefficient) in self.loss_terms(dim, m, n) {
                add_at(operator, index, coefficient * ideal);
            }
        }
    }

    /// For each number k of lost photons, the index of entry (m + k, n + k) and its coefficient in
    /// entry (m, n): √(C(m + k, k) C(n + k, k) ηᵐ⁺ⁿ) (1 − η)ᵏ.
    fn loss_terms(self, dim: usize, m: usize, n: usize) -> impl Iterator<Item = (usize, T)> {
        let (root, lost) = (self.efficiency.sqrt(), T::ONE - self.efficiency);
        let mut coefficient = (0..m + n).fold(T::ONE, |power, _| power * root);
        (0..dim - m.max(n)).map(move |k| {
            if k > 0 {
                coefficient *= lost * T::of_usize((m + k) * (n + k)).sqrt() / T::of_usize(k);
            }
            ((m + k) * dim + n + k, coefficient)
        })
    }
}

fn check_square<T>(dim: usize, folded: &[T]) -> Result<(), Error> {
    if dim.checked_mul(dim) == Some(folded.len()) { Ok(()) } else { Err(Error::WrongSize) }
}

fn index_pairs(dim: usize) -> impl DoubleEndedIterator<Item = (usize, usize)> {
    (0..dim).flat_map(move |m| (0..dim).map(move |n| (m, n)))
}
