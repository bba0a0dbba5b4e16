//! LB-SDA with B = 1, implemented directly from the paper.
//!
//! It uses the rank-one form of the local norm, starts Newton's method from the last root, and
//! checks no input. Unlike `lbsda-core`, it computes an eigendecomposition in every step.

use libm::sqrtf;
use nalgebra::allocator::Allocator;
use nalgebra::{
    ArrayStorage, ComplexField, Const, DefaultAllocator, DimDiff, DimSub, SMatrix, SVector, U1,
};

/// The state behind the step size η and the multiplier θ, which is the same for every domain.
struct Dual<const D: usize> {
    norm_sum: f32,
    theta: f32,
    steps: f32,
}

impl<const D: usize> Dual<D> {
    const START: Self = Self { norm_sum: 0.0, theta: D as f32, steps: 1.0 };

    /// Finds the next iterate's eigenvalues, 1 / (ηλ + θ), from those of the gradient sum.
    fn step(&mut self, local_norm: f32, eigenvalues: &[f32], weights: &mut [f32]) {
        self.norm_sum += local_norm;
        self.steps += 1.0;
        let eta = sqrtf(D as f32 / (self.norm_sum + (4 * D + 1) as f32));
        // Shifting the smallest eigenvalue to 0 puts the root between 1 and D.
        let min_eigenvalue = eigenvalues.iter().fold(f32::MAX, |a, &b| if b < a { b } else { a });
        loop {
            let (mut trace, mut squares) = (0.0, 0.0);
            for (weight, value) in weights.iter_mut().zip(eigenvalues) {
                *weight = 1.0 / (eta * (value - min_eigenvalue) + self.theta);
                trace += *weight;
                squares += *weight * *weight;
            }
            if (trace - 1.0).abs() < 1e-5 || trace.is_nan() {
                return;
            }
            let theta = self.theta + (trace - 1.0) * trace / squares;
            self.theta = if theta < 1.0 { 1.0 } else { theta };
        }
    }
}

pub struct Simplex<const D: usize> {
    dual: Dual<D>,
    gradient_sum: SVector<f32, D>,
    iterate: SVector<f32, D>,
    iterate_sum: SVector<f32, D>,
}

impl<const D: usize> Simplex<D> {
    pub fn new() -> Self {
        let centre = SVector::repeat(1.0 / D as f32);
        Self {
            dual: Dual::START,
            gradient_sum: SVector::zeros(),
            iterate: centre,
            iterate_sum: centre,
        }
    }

    pub fn push(&mut self, row: &SVector<f32, D>) {
        let scale = -1.0 / row.dot(&self.iterate);
        self.gradient_sum.axpy(scale, row, 1.0);
        // Plain slices, because nalgebra's operators would copy long vectors through the stack.
        let entries = || self.iterate.as_slice().iter().zip(row.as_slice());
        let weighted: f32 = entries().map(|(x, a)| x * x * a).sum();
        let alpha = -scale * weighted / self.iterate.norm_squared();
        let terms = entries().map(|(x, a)| x * (scale * a + alpha));
        let local_norm = terms.map(|term| term * term).sum();
        self.dual.step(local_norm, self.gradient_sum.as_slice(), self.iterate.as_mut_slice());
        self.iterate_sum.axpy(1.0, &self.iterate, 1.0);
    }

    pub fn first_entry(&self) -> f32 {
        self.iterate_sum[0] / self.dual.steps
    }
}

pub struct Density<T, const D: usize> {
    dual: Dual<D>,
    gradient_sum: SMatrix<T, D, D>,
    iterate: SMatrix<T, D, D>,
    iterate_sum: SMatrix<T, D, D>,
}

impl<T: ComplexField<RealField = f32> + Copy, const D: usize> Density<T, D>
where
    Const<D>: DimSub<U1>,
    DefaultAllocator: Allocator<DimDiff<Const<D>, U1>>
        + Allocator<Const<D>, Buffer<T> = ArrayStorage<T, D, 1>>
        + Allocator<Const<D>, Const<D>, Buffer<T> = ArrayStorage<T, D, D>>,
{
    pub fn new() -> Self {
        let centre = SMatrix::<T, D, D>::identity().unscale(D as f32);
        Self {
            dual: Dual::START,
            gradient_sum: SMatrix::zeros(),
            iterate: centre,
            iterate_sum: centre,
        }
    }

    pub fn push(&mut self, ket: &SVector<T, D>) {
        let image = self.iterate * ket;
        let probability = ket.dotc(&image).real();
        let overlap = image.norm_squared() / probability;
        let local_norm = 1.0 - overlap * overlap / self.iterate.norm_squared();
        // The eigensolver reads the lower triangle only.
        self.gradient_sum.hegerc(T::from_real(-1.0 / probability), ket, ket, T::one());

        let eigen = self.gradient_sum.symmetric_eigen();
        let mut weights = [0.0; D];
        self.dual.step(local_norm, eigen.eigenvalues.as_slice(), &mut weights);
        let mut scaled = eigen.eigenvectors;
        for (mut column, &weight) in scaled.column_iter_mut().zip(&weights) {
            column.scale_mut(weight);
        }
        scaled.mul_to(&eigen.eigenvectors.adjoint(), &mut self.iterate);
        self.iterate_sum += self.iterate;
    }

    pub fn first_entry(&self) -> f32 {
        self.iterate_sum[(0, 0)].real() / self.dual.steps
    }
}
