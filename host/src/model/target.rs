//! The state that a fit is compared with.

use nalgebra::Complex;

use super::experiment::{MAX_DIM, normalize_ket};
use crate::error::{Result, ensure};
use crate::linalg::Eigendecomposition;
use crate::linalg::folded::{Ket, Matrix, projector, state};
use crate::table::limits;

/// The tolerance of the Hermiticity and positivity checks, for entries typed with few digits.
const TOLERANCE: f64 = 5e-3;

#[derive(Clone, Debug)]
pub enum Target {
    Pure(Ket),
    Mixed(Matrix),
}

impl Target {
    /// A ket as one row or one column, or a density matrix.
    pub fn from_rows(rows: &[Vec<Complex<f64>>]) -> Result<Self> {
        let (dim, entries) = (rows.len(), rows.concat());
        if dim == 1 || rows.iter().all(|row| row.len() == 1) {
            limits::check_count(entries.len(), MAX_DIM, "dimensions")?;
            return normalize_ket(&entries).map(Self::Pure);
        }
        limits::check_count(dim, MAX_DIM, "dimensions")?;
        ensure!(
            rows.iter().all(|row| row.len() == dim),
            "expected a ket (one row or one column), or a square matrix"
        );
        let matrix = Matrix::from_row_slice(dim, dim, normalize_ket(&entries)?.as_slice());
        ensure!((&matrix - matrix.adjoint()).norm() < TOLERANCE, "the matrix is not Hermitian");
        let trace = matrix.trace().re;
        let [min_eigenvalue, _] =
            Eigendecomposition::from_hermitian(&matrix.hermitian_part()).range();
        ensure!(
            min_eigenvalue >= -TOLERANCE * trace,
            "the matrix has a negative eigenvalue, and so is no state"
        );
        Ok(Self::Mixed(matrix.hermitian_part().unscale(trace)))
    }

    pub fn dim(&self) -> usize {
        match self {
            Self::Pure(ket) => ket.len(),
            Self::Mixed(matrix) => matrix.nrows(),
        }
    }

    /// The density matrix, truncated or padded to `dim`. Truncation lowers the trace.
    pub fn matrix(&self, dim: usize) -> Matrix {
        match self {
            Self::Pure(ket) => projector(&ket.clone().resize_vertically(dim, Complex::ZERO)),
            Self::Mixed(matrix) => matrix.clone().resize(dim, dim, Complex::ZERO),
        }
    }

    pub fn fidelity(&self, estimate: &Matrix) -> f64 {
        match self {
            Self::Pure(ket) => {
                let ket = ket.clone().resize_vertically(estimate.nrows(), Complex::ZERO);
                ket.dotc(&(estimate * &ket)).re.clamp(0.0, 1.0)
            }
            Self::Mixed(_) => state(estimate).fidelity(&state(&self.matrix(estimate.nrows()))),
        }
    }
}
