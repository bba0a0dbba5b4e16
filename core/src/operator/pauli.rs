//! Outcomes of measuring Pauli strings on qubits.

use core::cell::RefCell;

use super::Operator;
use super::transform::Transform;
use crate::linalg::slices::{add_at, at, rows_mut, set_at, split};
use crate::{Density, Domain, Entry, Error, Real, Shape, compensated};

/// The outcome ±1 of a Pauli string P: the projector (I ± P)/2. Applying it costs O(d).
///
/// ```
/// use lbsda_core::operator::Pauli;
/// use lbsda_core::{Hermitian, LbSda};
///
/// let mut estimator = LbSda::<Hermitian<f32, 4>>::new();
/// estimator.push(&Pauli::parse("+ZZ").expect("a sign and two letters"))?;
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pauli {
    /// The qubits with X or Y, the last letter in bit 0.
    flips: u16,
    /// The qubits with Z or Y.
    phases: u16,
    qubits: u8,
    minus: bool,
}

impl Pauli {
    /// Reads a sign and up to 15 of the letters I, X, Y and Z, the left tensor factor first.
    pub fn parse(text: &str) -> Option<Self> {
        let (sign, letters) = text.as_bytes().split_first()?;
        if !matches!(sign, b'+' | b'-') || !(1..16).contains(&letters.len()) {
            return None;
        }
        let mut pauli =
            Self { flips: 0, phases: 0, qubits: letters.len() as u8, minus: *sign == b'-' };
        for letter in letters {
            let code =
                b"IZXY".iter().position(|&known| known == letter.to_ascii_uppercase())? as u16;
            pauli.flips = pauli.flips << 1 | code >> 1;
            pauli.phases = pauli.phases << 1 | code & 1;
        }
        Some(pauli)
    }

    /// The dimension, 2 to the number of qubits.
    pub fn dim(self) -> usize {
        1 << self.qubits
    }

    /// Whether the outcome can occur: all can but −I.
    pub fn is_possible(self) -> bool {
        !self.minus || self.flips | self.phases != 0
    }

    /// Column k of the fold of ±P/2 has one entry, in row k ^ flips. This is that of column 0.
    #[inline(always)]
    fn leading<T: Real>(self) -> T {
        let y_count = (self.flips & self.phases).count_ones();
        if (y_count & 2 != 0) != self.minus { -T::HALF } else { T::HALF }
    }

    /// The places and values of the entries of the fold of ±P/2.
    #[inline(always)]
    fn entries<T: Real>(self, d: usize) -> impl Iterator<Item = (usize, T)> {
        let leading = self.leading::<T>().to_raw();
        (0..d).map(move |k| {
            // The signs are as good as random, so they are set without a branch.
            let odd = u64::from((k as u16 & self.phases).count_ones() & 1);
            ((k ^ usize::from(self.flips)) * d + k, T::from_raw(leading ^ odd << (T::BITS - 1)))
        })
    }

    /// Where this string stands after [`walsh_hadamard`].
    #[inline(always)]
    fn index(self, d: usize) -> usize {
        usize::from(self.phases) * d + usize::from(self.flips)
    }
}

impl<T: Real, E: Entry<Real = T>, S: Shape> Operator<Density<E, S>> for Pauli {
    #[inline(always)]
    fn check(&self, domain: Density<E, S>) -> Result<(), Error> {
        if self.dim() != domain.dim() {
            return Err(Error::WrongSize);
        }
        let imaginary = (self.flips & self.phases).count_ones() % 2 == 1;
        if imaginary && !E::COMPLEX { Err(Error::NotHermitian) } else { Ok(()) }
    }

    #[inline(always)]
    fn trace(&self, domain: Density<E, S>) -> T {
        let from_string = if self.flips | self.phases == 0 { self.leading() } else { T::ZERO };
        T::of_usize(domain.dim()) * (T::HALF + from_string)
    }

    #[inline(always)]
    fn probability(&self, domain: Density<E, S>, point: &[T]) -> T {
        let terms = self.entries::<T>(domain.dim()).map(|(place, value)| value * at(point, place));
        terms.fold(T::ZERO, |sum, term| sum + term) + domain.trace(point) * T::HALF
    }

    #[inline(always)]
    fn add_to(&self, domain: Density<E, S>, weight: T, sum: &mut [T]) {
        domain.add_identity(sum, weight * T::HALF);
        for (place, value) in self.entries::<T>(domain.dim()) {
            add_at(sum, place, weight * value);
        }
    }
}

/// Many Pauli outcomes, applied all at once in O(d² log d). See [`Transformed`](super::Transformed).
/// [`Transformed`](super::Transformed) has an example.
#[derive(Clone, Copy, Debug)]
pub struct Paulis<'a>(pub &'a [Pauli]);

impl<T: Real, E: Entry<Real = T>, S: Shape> Transform<Density<E, S>> for Paulis<'_> {
    fn outcomes(&self) -> usize {
        self.0.len()
    }

    fn check(&self, domain: Density<E, S>) -> Result<(), Error> {
        self.0.iter().try_for_each(|pauli| pauli.check(domain))
    }

    fn trace(&self, domain: Density<E, S>, outcome: usize) -> T {
        self.0.get(outcome).map_or(T::ZERO, |pauli| pauli.trace(domain))
    }

    #[inline(always)]
    fn forward(&self, domain: Density<E, S>, point: &S::Square<T>, probabilities: &mut [T]) {
        let (d, mut means) = (domain.dim(), domain.zeros());
        for (k, row) in rows_mut(&mut means, d).enumerate() {
            for (flips, out) in row.iter_mut().enumerate() {
                *out = at(point, (k ^ flips) * d + k);
            }
        }
        walsh_hadamard(&mut means, d);
        let half_trace = at(&means, 0) * T::HALF;
        for (out, pauli) in probabilities.iter_mut().zip(self.0) {
            *out = half_trace + pauli.leading::<T>() * at(&means, pauli.index(d));
        }
    }

    #[inline(always)]
    fn adjoint(&self, domain: Density<E, S>, weights: &[T], sum: &mut S::Square<T>) {
        let (d, mut strings) = (domain.dim(), domain.zeros());
        for (&weight, pauli) in weights.iter().zip(self.0) {
            add_at(&mut strings, pauli.index(d), weight * pauli.leading::<T>());
        }
        let identity = at(&strings, 0) + compensated::total(weights.iter().copied()) * T::HALF;
        set_at(&mut strings, 0, identity);
        walsh_hadamard(&mut strings, d);
        for (k, row) in rows_mut(&mut strings, d).enumerate() {
            for (flips, &mut entry) in row.iter_mut().enumerate() {
                add_at(sum, (k ^ flips) * d + k, entry);
            }
        }
    }

    #[inline(always)]
    fn operator(
        &self,
        _: Density<E, S>,
        outcome: usize,
        _: &RefCell<&mut [T]>,
    ) -> Option<impl Operator<Density<E, S>>> {
        self.0.get(outcome)
    }

    fn rounding_depth(&self, domain: Density<E, S>) -> usize {
        // One per stage of the transform, and more for strings that are listed many times.
        let d = domain.dim();
        d.trailing_zeros() as usize + 4 + self.0.len() / (d * d).max(1)
    }

    fn cost(&self, domain: Density<E, S>) -> usize {
        let d = domain.dim();
        d * d * (2 * d.trailing_zeros() as usize + 16) + 24 * self.0.len()
    }
}

/// Transforms each column of a d × d matrix.
#[inline(always)]
fn walsh_hadamard<T: Real>(matrix: &mut [T], d: usize) {
    for stage in 0..d.trailing_zeros().min(15) {
        let half = d << stage;
        for block in rows_mut(matrix, 2 * half) {
            let (upper, lower) = split(block, half);
            for (a, b) in upper.iter_mut().zip(lower) {
                (*a, *b) = (*a + *b, *a - *b);
            }
        }
    }
}
