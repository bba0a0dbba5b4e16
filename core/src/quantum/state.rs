//! Quantities derived from a density matrix of any dimension.

use core::f64::consts::LOG2_E;

use nalgebra::{Complex, SMatrix};

use crate::linalg::slices::{at, check_finite, dot, set_at};
use crate::linalg::{Matrix, folded};
use crate::{Const, Density, Domain, Error, Real, Shape};

/// A density matrix, for its derived quantities.
///
/// ```
/// use lbsda_core::quantum::{Entangled, State};
///
/// let bell = Entangled::PhiPlus.ket::<f64, 4>();
/// let noisy = (bell * bell.adjoint()).scale(0.8) + nalgebra::Matrix4::identity().scale(0.05);
/// let state = State::new(&noisy);
/// assert!((state.fidelity_to_ket(bell.as_slice())? - 0.85).abs() < 1e-12);
/// assert!((state.purity() - 0.73).abs() < 1e-12);
/// assert!((state.concurrence() - 0.7).abs() < 1e-12);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone)]
pub struct State<T: Real, S: Shape> {
    pub(super) shape: S,
    pub(super) folded: S::Square<T>,
}

impl<T: Real, const D: usize> State<T, Const<D>> {
    /// Wraps `matrix`, which is assumed to be positive semidefinite with trace 1.
    pub fn new(matrix: &SMatrix<Complex<T>, D, D>) -> Self {
        let entries = matrix.data.0.as_flattened();
        let zero = Complex::new(T::ZERO, T::ZERO);
        Self::from_fn(Const, |row, column| entries.get(column * D + row).copied().unwrap_or(zero))
    }
}

impl<T: Real, S: Shape> State<T, S> {
    /// A state of any [`Shape`], with the entries `entry(row, column)`.
    pub fn from_fn(shape: S, entry: impl Fn(usize, usize) -> Complex<T>) -> Self {
        Self { shape, folded: Matrix::from_fn(shape, entry).fold() }
    }

    /// The entry in this row and column, which is 0 outside the matrix.
    pub fn entry(&self, row: usize, column: usize) -> Complex<T> {
        if row.max(column) >= self.shape.dim() {
            return Complex::new(T::ZERO, T::ZERO);
        }
        folded::entry(&self.folded, self.shape.dim(), row, column)
    }

    /// tr ρ²: 1 for a pure state, and 1/d for white noise.
    pub fn purity(&self) -> T {
        dot(&self.folded, &self.folded).at_most(T::ONE)
    }

    /// The eigenvalues, the largest first.
    pub fn eigenvalues(&self) -> S::Vector<T> {
        let mut values = self.spectrum();
        // Insertion sort, because the standard library's sorts contain panics.
        for index in 0..self.shape.dim() {
            let mut value = at(&values, index).at_least(T::ZERO);
            for earlier in values.iter_mut().take(index) {
                if *earlier < value {
                    core::mem::swap(earlier, &mut value);
                }
            }
            set_at(&mut values, index, value);
        }
        values
    }

    /// The von Neumann entropy, in bits.
    pub fn entropy(&self) -> T {
        let values = self.spectrum();
        let terms = values.iter().filter(|value| value.is_positive()).map(|&p| -p * p.ln());
        (terms.fold(T::ZERO, |sum, term| sum + term) * T::of(LOG2_E)).at_least(T::ZERO)
    }

    /// ⟨ψ|ρ|ψ⟩, for a unit ket. A ket of another size than the state is an [`Error::WrongSize`].
    pub fn fidelity_to_ket(&self, ket: &[Complex<T>]) -> Result<T, Error> {
        if ket.len() != self.shape.dim() {
            return Err(Error::WrongSize);
        }
        let fidelity = folded::expectation(&self.folded, ket);
        check_finite([fidelity].into_iter())?;
        Ok(fidelity.at_least(T::ZERO).at_most(T::ONE))
    }

    /// The squared Uhlmann fidelity (tr √(√ρ σ √ρ))², which is ⟨ψ|ρ|ψ⟩ if σ is pure.
    ///
    /// Returns NaN if the dimensions differ, which is possible when they are chosen at run time.
    pub fn fidelity(&self, other: &Self) -> T {
        if self.shape.dim() != other.shape.dim() {
            return T::of(f64::NAN);
        }
        let sum =
            self.root_product_singular_values(other).iter().fold(T::ZERO, |sum, &root| sum + root);
        (sum * sum).at_most(T::ONE)
    }

    /// The singular values of √ρ √σ, in any order.
    pub(super) fn root_product_singular_values(&self, other: &Self) -> S::Vector<T> {
        let mut root = self.folded.clone();
        Density::<Complex<T>, S>::new(self.shape).map_spectrum(&mut root, apply_sqrt);
        let folded = Matrix::<Complex<T>, S>::unfold(self.shape, &root).congruence(&other.folded);
        let mut values = Self { shape: self.shape, folded }.spectrum();
        apply_sqrt(&mut values);
        values
    }

    /// The eigenvalues in any order, with any sign.
    pub(super) fn spectrum(&self) -> S::Vector<T> {
        self.shape.eigen::<Complex<T>>(&self.folded).0
    }
}

/// Takes square roots. Eigenvalues of order ε count as zero, since their roots would be errors of
/// order √ε.
fn apply_sqrt<T: Real>(values: &mut [T]) {
    let noise = T::of_usize(values.len()).sqrt() * T::EPSILON;
    for value in values {
        *value = if *value > noise { value.sqrt() } else { T::ZERO };
    }
}
