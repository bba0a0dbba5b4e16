//! Hermitian matrices, and core's folded form, which stores H as the real matrix Re H + Im H, row by
//! row.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, Par};
use lbsda_core::quantum::State;
use lbsda_core::traits::{Domain, Shape};
use nalgebra::Complex;
use nalgebra::{DMatrix, DVector};

use super::eigen::as_faer;
use super::{Dyn, States};

/// A folded matrix, or one value per outcome.
pub type Vector = DVector<f64>;

pub type Ket = DVector<Complex<f64>>;

pub type Matrix = DMatrix<Complex<f64>>;

/// I, X, Y and Z, folded.
pub const PAULIS: [[f64; 4]; 4] =
    [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 1.0, 0.0], [0.0, -1.0, 1.0, 0.0], [1.0, 0.0, 0.0, -1.0]];

pub fn states(dim: usize) -> States {
    States::new(Dyn(dim))
}

pub fn fold(hermitian: &Matrix) -> Vec<f64> {
    // nalgebra iterates by columns, and the transpose of a Hermitian matrix is its conjugate.
    hermitian.iter().map(|entry| entry.re - entry.im).collect()
}

pub fn unfold(folded: &[f64]) -> Matrix {
    let dim = folded.len().isqrt();
    Matrix::from_iterator(dim, dim, states(dim).entries(folded))
}

/// The folded identity matrix.
pub fn fold_identity(dim: usize) -> Vector {
    Vector::from_fn(dim * dim, |index, _| f64::from(index % (dim + 1) == 0))
}

pub fn unit_vector(index: usize, len: usize) -> Vector {
    Vector::from_fn(len, |entry, _| f64::from(entry == index))
}

pub fn projector(ket: &Ket) -> Matrix {
    ket * ket.adjoint()
}

/// The matrix as a state of this shape.
pub fn to_shaped_state<S: Shape>(shape: S, matrix: &Matrix) -> State<f64, S> {
    State::from_fn(shape, |row, column| matrix[(row, column)])
}

pub fn state(matrix: &Matrix) -> State<f64, Dyn> {
    to_shaped_state(Dyn(matrix.nrows()), matrix)
}

/// The number of eigenvalues above 1/`counts`, and at least 1.
pub fn count_resolved_eigenvalues(estimate: &Matrix, counts: f64) -> usize {
    state(estimate).eigenvalues().iter().filter(|&&value| value * counts > 1.0).count().max(1)
}

/// AB, by faer's kernels: nalgebra has none for complex numbers.
pub fn product(a: &Matrix, b: &Matrix) -> Matrix {
    let (rows, columns) = (a.nrows(), b.ncols());
    let mut result = Matrix::zeros(rows, columns);
    let out = MatMut::from_column_major_slice_mut(result.as_mut_slice(), rows, columns);
    matmul(out, Accum::Replace, as_faer(a), as_faer(b), Complex::ONE, Par::Seq);
    result
}

/// The product BB†.
pub fn outer_square(factor: &Matrix) -> Matrix {
    product(factor, &factor.adjoint())
}

/// The congruence transform B†HB.
pub fn congruence(factor: &Matrix, hermitian: &Matrix) -> Matrix {
    product(&factor.adjoint(), &product(hermitian, factor))
}
