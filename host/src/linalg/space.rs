//! Complex matrices as real ones, so that one real product serves both kinds of state.
//!
//! A factor B is stored column by column: the real parts of a column, then its imaginary parts, if
//! any. Hermitian matrices are folded: H is stored as Re H + Im H, row by row.

use faer::{Mat, Side};
use nalgebra::{Complex, DMatrix};

use super::Eigendecomposition;
use super::kernels::{add_scaled, columns, dot, product, with_fma};

/// Real or complex vectors of a dimension.
#[derive(Clone, Copy, Debug)]
pub struct VectorSpace {
    pub dim: usize,
    pub is_complex: bool,
}

impl VectorSpace {
    /// The number of reals in a column.
    pub fn column_len(self) -> usize {
        self.dim * (1 + usize::from(self.is_complex))
    }

    /// (re + i im) B. In a real space the imaginary part is dropped.
    pub fn scale(self, [re, im]: [f64; 2], factor: &[f64]) -> Vec<f64> {
        if !self.is_complex {
            return factor.iter().map(|entry| re * entry).collect();
        }
        let (dim, mut out) = (self.dim, vec![0.0; factor.len()]);
        with_fma(
            #[inline(always)]
            || {
                for (out, column) in out.chunks_exact_mut(2 * dim).zip(factor.chunks_exact(2 * dim))
                {
                    let ((out_re, out_im), (a, b)) = (out.split_at_mut(dim), column.split_at(dim));
                    for ((out_re, out_im), (a, b)) in
                        out_re.iter_mut().zip(out_im).zip(a.iter().zip(b))
                    {
                        (*out_re, *out_im) = (re * a - im * b, re * b + im * a);
                    }
                }
            },
        );
        out
    }

    /// The fold of AB*, which must be Hermitian.
    pub fn outer(self, a: &[f64], b: &[f64]) -> Vec<f64> {
        let rotated = self.scale([1.0, -1.0], a);
        let (dim, mut out) =
            (self.dim, product(columns(b, self.dim), columns(&rotated, self.dim).transpose()));
        if !self.is_complex {
            // Core needs a real matrix to be symmetric to the last bit.
            (0..dim).for_each(|j| (0..j).for_each(|k| out[k * dim + j] = out[j * dim + k]));
        }
        out
    }

    /// b*Hb for each column b of the factor.
    pub fn expectations(self, folded: &[f64], factor: &[f64], out: &mut [f64]) {
        let (column_len, rotated) = (self.column_len(), self.scale([1.0, -1.0], factor));
        let images = product(columns(folded, self.dim).transpose(), columns(factor, self.dim));
        let pairs = images.chunks_exact(column_len).zip(rotated.chunks_exact(column_len));
        out.iter_mut().zip(pairs).for_each(|(out, (image, rotated))| *out = dot(image, rotated));
    }

    /// HB. With F the fold of H, that is F(1 + i)B/2 + Fᵀ(1 − i)B/2.
    pub fn apply(self, folded: &[f64], factor: &[f64]) -> Vec<f64> {
        let (dim, transposed) = (self.dim, columns(folded, self.dim));
        if !self.is_complex {
            return product(transposed, columns(factor, dim));
        }
        let [plus, minus] = [0.5, -0.5].map(|im| self.scale([0.5, im], factor));
        let mut out = product(transposed.transpose(), columns(&plus, dim));
        add_scaled(&mut out, 1.0, &product(transposed, columns(&minus, dim)));
        out
    }

    /// The space of B's rows, and the fold of B*B in it.
    pub fn gram(self, factor: &[f64]) -> (Self, Vec<f64>) {
        let (column_len, rotated) = (self.column_len(), self.scale([1.0, 1.0], factor));
        let gram = product(columns(factor, column_len).transpose(), columns(&rotated, column_len));
        (Self { dim: factor.len() / column_len, ..self }, gram)
    }

    /// BV, where V is a factor in the space of B's rows.
    pub fn combine_columns(self, factor: &[f64], mixing: &[f64]) -> Vec<f64> {
        let mut stacked = factor.to_vec();
        if self.is_complex {
            stacked.extend(self.scale([0.0, 1.0], factor));
        }
        let stacked = columns(&stacked, self.column_len());
        product(stacked, columns(mixing, stacked.ncols()))
    }

    /// The eigenvalues, in ascending order, and the eigenvectors as a factor.
    pub fn eigen(self, folded: &[f64]) -> Option<(Vec<f64>, Vec<f64>)> {
        let matrix = DMatrix::from_fn(self.dim, self.dim, |j, k| self.entry(folded, j, k));
        let Eigendecomposition { values, vectors } =
            Some(Eigendecomposition::from_hermitian(&matrix))
                .filter(Eigendecomposition::is_finite)?;
        let mut factor = Vec::with_capacity(self.dim * self.column_len());
        for vector in vectors.column_iter() {
            factor.extend(vector.iter().map(|entry| entry.re));
            factor.extend(vector.iter().map(|entry| entry.im).take(self.column_len() - self.dim));
        }
        Some((values, factor))
    }

    /// Whether all eigenvalues are below `bound`, up to rounding.
    pub fn has_eigenvalues_below(self, folded: &[f64], bound: f64) -> bool {
        let mut shifted = -self.unfold(folded);
        (0..self.dim).for_each(|j| shifted[(j, j)] += bound);
        shifted.llt(Side::Lower).is_ok()
    }

    /// A folded matrix as a factor with the same entries.
    pub fn to_factor(self, folded: &[f64]) -> Vec<f64> {
        let (dim, mut factor) = (self.dim, Vec::with_capacity(self.dim * self.column_len()));
        for k in 0..dim {
            factor.extend((0..dim).map(|j| self.entry(folded, j, k).re));
            factor.extend((0..self.column_len() - dim).map(|j| self.entry(folded, j, k).im));
        }
        factor
    }

    fn unfold(self, folded: &[f64]) -> Mat<Complex<f64>> {
        Mat::from_fn(self.dim, self.dim, |j, k| self.entry(folded, j, k))
    }

    fn entry(self, folded: &[f64], j: usize, k: usize) -> Complex<f64> {
        let (entry_jk, entry_kj) = (folded[j * self.dim + k], folded[k * self.dim + j]);
        Complex::new(entry_jk + entry_kj, if self.is_complex { entry_jk - entry_kj } else { 0.0 })
            * 0.5
    }
}
