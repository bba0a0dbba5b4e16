//! Measurements whose structure lets all outcomes be computed at once.

use nalgebra::Complex;

use crate::linalg::folded::{Vector, fold_identity, unfold, unit_vector};

/// Replaces probabilities by weights in place. The first argument is the index of the first outcome.
pub type Weigh<'a> = dyn Fn(usize, &mut [f64]) + Sync + 'a;

/// The linear map A from a folded Hermitian matrix X to tr(AᵢX) for every outcome i.
pub trait LinearMap: Sync {
    /// The order of X.
    fn dim(&self) -> usize;
    /// tr(AᵢX) for every outcome.
    fn forward(&self, folded: &[f64]) -> Vector;
    /// The fold of Σ uᵢAᵢ.
    fn adjoint(&self, weights: &[f64]) -> Vector;
    /// The maximum number of roundings of a weight in [`adjoint`](Self::adjoint). The certificate
    /// accounts for them.
    fn rounding_depth(&self) -> usize;
    /// The approximate time of `forward` or `adjoint`, in multiply-adds of a plain loop.
    fn cost(&self) -> usize;

    /// `forward`, `weigh` and `adjoint`. A large map can do that in blocks that stay in the cache.
    fn round_trip(&self, folded: &[f64], weigh: &Weigh) -> Vector {
        let mut values = self.forward(folded);
        weigh(0, values.as_mut_slice());
        self.adjoint(values.as_slice())
    }

    /// AᵀWA X, for the diagonal matrix W of the `weights`.
    fn normal_product(&self, weights: &Vector, folded: &Vector) -> Vector {
        self.adjoint(self.forward(folded.as_slice()).component_mul(weights).as_slice())
    }

    /// Weights as close to 1/`variances` as possible, among those for which least squares is cheap.
    fn frame(&self, variances: &Vector) -> Frame<'_> {
        Frame { weights: variances.map(f64::recip), inverse: Box::new(Vector::clone) }
    }

    /// tr Aᵢ for every outcome, or an upper bound on it.
    fn traces(&self) -> Vector {
        self.forward(fold_identity(self.dim()).as_slice())
    }

    /// Every Aᵢ, column by column.
    fn matrices(&self) -> Vec<Complex<f64>> {
        let len = self.dim().pow(2);
        // The image of a unit vector is one entry of every folded operator.
        let images: Vec<_> =
            (0..len).map(|entry| self.forward(unit_vector(entry, len).as_slice())).collect();
        let matrix = |outcome: usize| {
            let folded: Vec<f64> = images.iter().map(|image| image[outcome]).collect();
            Vec::from(unfold(&folded).data)
        };
        (0..images[0].len()).flat_map(matrix).collect()
    }

    /// The folded Aᵢ. Only Newton's method needs it.
    fn operator(&self, outcome: usize, outcome_count: usize) -> Vector {
        self.adjoint(unit_vector(outcome, outcome_count).as_slice())
    }
}

/// A linear map on folded matrices that approximates an inverse.
pub type Preconditioner<'a> = Box<dyn Fn(&Vector) -> Vector + 'a>;

/// Weights W, with an approximate pseudo-inverse of the frame operator AᵀWA.
pub struct Frame<'a> {
    pub weights: Vector,
    pub inverse: Preconditioner<'a>,
}
