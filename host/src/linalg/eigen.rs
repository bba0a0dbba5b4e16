//! The host's only wrapper of faer's symmetric eigensolver.

use faer::{MatRef, Side};
use nalgebra::{Complex, DMatrix};

use super::folded::Matrix;

/// The eigenvalues and eigenvectors of a Hermitian or real symmetric matrix.
pub struct Eigendecomposition<T = Complex<f64>> {
    /// In ascending order. All are NaN if the decomposition failed.
    pub values: Vec<f64>,
    /// The eigenvectors as columns.
    pub vectors: DMatrix<T>,
}

/// A faer view of a nalgebra matrix.
pub(super) fn as_faer<T>(matrix: &DMatrix<T>) -> MatRef<'_, T> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

impl<T> Eigendecomposition<T> {
    /// False if the decomposition failed, as it does for a matrix with a non-finite entry.
    pub fn is_finite(&self) -> bool {
        self.values.iter().all(|value| value.is_finite())
    }

    /// The minimum and the maximum eigenvalue.
    pub fn range(&self) -> [f64; 2] {
        [self.values[0], self.values[self.values.len() - 1]]
    }
}

impl Eigendecomposition<f64> {
    /// Reads the lower triangle of `matrix`.
    pub fn from_symmetric(matrix: &DMatrix<f64>) -> Self {
        let dim = matrix.nrows();
        match as_faer(matrix).self_adjoint_eigen(Side::Lower) {
            Ok(eigen) => Self {
                values: eigen.S().column_vector().iter().copied().collect(),
                vectors: DMatrix::from_fn(dim, dim, |row, column| eigen.U()[(row, column)]),
            },
            Err(_) => Self { values: vec![f64::NAN; dim], vectors: DMatrix::identity(dim, dim) },
        }
    }

    /// The inverse on the eigenvalues above `cutoff` times the maximum, and zero on the others.
    pub fn pseudo_inverse(mut self, cutoff: f64) -> DMatrix<f64> {
        let threshold = cutoff * self.range()[1];
        for (mut column, &value) in self.vectors.column_iter_mut().zip(&self.values) {
            column.scale_mut(if value > threshold { value.sqrt().recip() } else { 0.0 });
        }
        &self.vectors * self.vectors.transpose()
    }
}

impl Eigendecomposition {
    /// Reads the lower triangle of `matrix`. A real matrix gets real eigenvectors.
    pub fn from_hermitian(matrix: &Matrix) -> Self {
        if matrix.iter().all(|entry| entry.im == 0.0) {
            let real = Eigendecomposition::from_symmetric(&matrix.map(|entry| entry.re));
            return Self { values: real.values, vectors: real.vectors.map(Complex::from) };
        }
        let dim = matrix.nrows();
        match as_faer(matrix).self_adjoint_eigen(Side::Lower) {
            Ok(eigen) => Self {
                values: eigen.S().column_vector().iter().map(|value| value.re).collect(),
                vectors: Matrix::from_fn(dim, dim, |row, column| eigen.U()[(row, column)]),
            },
            Err(_) => Self { values: vec![f64::NAN; dim], vectors: Matrix::identity(dim, dim) },
        }
    }

    /// A matrix B with BB† = f(H). Negative values of f are clamped to zero.
    pub fn factor(&self, f: impl Fn(f64) -> f64) -> Matrix {
        let mut factor = self.vectors.clone();
        for (mut column, &value) in factor.column_iter_mut().zip(&self.values) {
            column.scale_mut(f(value).max(0.0).sqrt());
        }
        factor
    }
}

/// The Gram matrix AᵀA.
pub fn compute_gram(matrix: &DMatrix<f64>) -> DMatrix<f64> {
    let entries = super::kernels::product(as_faer(matrix).transpose(), as_faer(matrix));
    DMatrix::from_vec(matrix.ncols(), matrix.ncols(), entries)
}
