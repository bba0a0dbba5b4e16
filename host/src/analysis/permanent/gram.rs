//! Factors a positive semidefinite matrix.

use nalgebra::Complex;

use crate::error::{Message, Result, ensure, message};
use crate::formats::permanent::SquareMatrix;
use crate::linalg::Eigendecomposition;

/// A matrix as the products of unit vectors: Mᵢⱼ = √(Mᵢᵢ Mⱼⱼ) vᵢ* vⱼ.
pub(crate) struct GramFactor {
    pub order: usize,
    pub rank: usize,
    pub is_complex: bool,
    /// `order` kets of `rank` amplitudes each.
    pub kets: Vec<Complex<f64>>,
    /// Σ log Mᵢᵢ, which is −∞ if a row is zero.
    pub log_diagonal: f64,
}

impl GramFactor {
    pub fn from_matrix(square: &SquareMatrix, warnings: &mut Vec<Message>) -> Result<Self> {
        let (order, file) = (square.entries.nrows(), &square.source);
        // The permanent is linear in each row and column, so a unit diagonal loses nothing, and
        // it keeps the rounding of large rows from dominating small ones.
        let unit = square.scale_to_unit_diagonal()?;
        let is_complex = (0..order).any(|i| (0..i).any(|j| unit[(i, j)].im != 0.0));
        let eigen = Eigendecomposition::from_hermitian(&unit);
        let [min_eigenvalue, max_eigenvalue] = eigen.range();
        let tolerance = 4.0 * f64::EPSILON * order as f64 * max_eigenvalue;
        ensure!(
            -min_eigenvalue <= tolerance + square.rounding_error * (order as f64).sqrt(),
            "{file}: the matrix is not positive semidefinite: scaled to a unit diagonal, \
             it has the eigenvalue {min_eigenvalue:.3e}"
        );
        if -min_eigenvalue > tolerance {
            warnings.push(message!(
                "rounding in the file gives the eigenvalue {min_eigenvalue:.1e}; \
                 the bounds are for the matrix with negative eigenvalues set to 0"
            ));
        }
        let (Eigendecomposition { values, vectors }, first) =
            (&eigen, eigen.values.partition_point(|&value| value <= tolerance));
        let ket = |i: usize| (first..order).map(move |m| vectors[(i, m)].conj() * values[m].sqrt());
        let kets = (0..order).flat_map(ket).collect();
        let log_diagonal = (0..order).map(|i| square.entries[(i, i)].re.ln()).sum();
        Ok(Self { order, rank: order - first, is_complex, kets, log_diagonal })
    }
}
