//! Eigendecompositions of nalgebra matrices.

use nalgebra::{SMatrix, SVector};

use super::slices::at;
use super::{Matrix, folded, jacobi};
use crate::shape::Array;
use crate::{Const, Entry, Error, Real};

/// The eigenvalues and eigenvectors of a real symmetric or complex Hermitian matrix, by Jacobi
/// rotations.
///
/// ```
/// use lbsda_core::linalg::Eigen;
/// use lbsda_core::nalgebra::Matrix2;
///
/// let mut eigen = Eigen::new(&Matrix2::new(2.0_f32, 1.0, 1.0, 2.0))?;
/// assert!((eigen.values()[0] - 1.0).abs() < 1e-6);
///
/// // A nearby matrix takes fewer rotations from the last eigenvectors.
/// eigen.update(&Matrix2::new(2.0, 1.1, 1.1, 2.0))?;
/// assert!((eigen.values()[1] - 3.1).abs() < 1e-6);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Eigen<E: Entry, const D: usize> {
    values: Array<E::Real, D>,
    /// Row j is the conjugate of the eigenvector of `values[j]`.
    basis: Matrix<E, Const<D>>,
}

impl<E: Entry, const D: usize> Eigen<E, D> {
    /// Decomposes the Hermitian part of `matrix`, (M + M*)/2.
    #[inline]
    pub fn new(matrix: &SMatrix<E, D, D>) -> Result<Self, Error> {
        let mut folded = folded::of_columns(Const::<D>, matrix.data.0.as_flattened())?;
        let mut basis = Matrix::identity(Const);
        Ok(Self { values: jacobi::diagonalize(&mut folded, &mut basis, E::Real::EPSILON), basis })
    }

    /// Decomposes another matrix, starting from the present eigenvectors.
    pub fn update(&mut self, matrix: &SMatrix<E, D, D>) -> Result<(), Error> {
        let folded = folded::of_columns(Const::<D>, matrix.data.0.as_flattened())?;
        self.restore_unitarity();
        let mut nearly_diagonal = self.basis.congruence(&folded);
        self.values = jacobi::diagonalize(&mut nearly_diagonal, &mut self.basis, E::Real::EPSILON);
        Ok(())
    }

    /// The eigenvalues, in ascending order.
    pub fn values(&self) -> SVector<E::Real, D> {
        SVector::from(self.argsort().map(|j| at(&self.values, j)))
    }

    /// The unit eigenvectors, as columns in the order of [`values`](Self::values).
    pub fn vectors(&self) -> SMatrix<E, D, D> {
        let column = |j| {
            core::array::from_fn(|k| {
                E::from_parts(self.basis.get(j, k).re(), -self.basis.get(j, k).im())
            })
        };
        SMatrix::from_data(nalgebra::ArrayStorage(self.argsort().map(column)))
    }

    /// An insertion sort: the library's sorts can panic.
    fn argsort(&self) -> [usize; D] {
        let mut order: [usize; D] = core::array::from_fn(|j| j);
        for end in 1..D {
            for j in (0..end).rev() {
                if at(&self.values, order[j]) <= at(&self.values, order[j + 1]) {
                    break;
                }
                order.swap(j, j + 1);
            }
        }
        order
    }

    /// U ← (3 − UU*)U/2, so that rounding does not build up over many updates.
    fn restore_unitarity(&mut self) {
        let mut correction = self.basis.product(&self.basis.adjoint());
        correction.scale(-E::Real::HALF);
        folded::add_identity(&mut correction.re, D, E::Real::of(1.5));
        self.basis = correction.product(&self.basis);
    }
}
