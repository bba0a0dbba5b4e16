//! The shapes of the host: any dimension, with vector instructions chosen at run time.

use lbsda_core::domain::{Const, Density};
use lbsda_core::linalg::{Matrix, jacobi};
use lbsda_core::traits::{Entry, Library, Real, Shape};
use multiversion::multiversion;
use nalgebra::{Complex, DMatrix};

use super::{Eigendecomposition, newton};

/// Quantum states of a run-time dimension: `States::new(Dyn(d))`.
pub type States = lbsda_core::domain::Density<nalgebra::Complex<f64>, Dyn>;

/// A dimension of at least 1 that is known only at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dyn(pub usize);

/// A common dimension, for which the loops are unrolled.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unrolled<const D: usize>;

#[multiversion(targets("x86_64+avx2+popcnt"))]
fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    work()
}

macro_rules! host_kernels {
    () => {
        #[inline(always)]
        fn kernel<R>(self, work: impl FnOnce() -> R) -> R {
            with_avx2(work)
        }

        fn eigen<E: Entry>(
            self,
            folded: &Self::Square<E::Real>,
        ) -> (Self::Vector<E::Real>, Matrix<E, Self>) {
            decompose(self, folded)
        }

        fn library<T: Real>(self, order: usize) -> Option<Library<T>> {
            newton::select_kernels(order)
        }
    };
}

impl Shape for Dyn {
    type Vector<E: Entry> = Vec<E>;
    type Square<T: Real> = Vec<T>;

    #[inline(always)]
    fn dim(self) -> usize {
        self.0
    }

    fn vector<E: Entry>(self) -> Vec<E> {
        vec![E::from_parts(E::Real::ZERO, E::Real::ZERO); self.0]
    }

    fn square<T: Real>(self) -> Vec<T> {
        vec![T::ZERO; self.0 * self.0]
    }

    host_kernels!();
}

impl<const D: usize> Shape for Unrolled<D> {
    type Vector<E: Entry> = <Const<D> as Shape>::Vector<E>;
    type Square<T: Real> = <Const<D> as Shape>::Square<T>;

    #[inline(always)]
    fn dim(self) -> usize {
        D
    }

    #[inline(always)]
    fn vector<E: Entry>(self) -> Self::Vector<E> {
        Const.vector()
    }

    #[inline(always)]
    fn square<T: Real>(self) -> Self::Square<T> {
        Const.square()
    }

    host_kernels!();
}

/// Jacobi for small matrices, and faer's tridiagonal method where that is faster.
fn decompose<E: Entry, S: Shape>(
    shape: S,
    folded: &S::Square<E::Real>,
) -> (S::Vector<E::Real>, Matrix<E, S>) {
    // In f32 every size that a board can hold uses Jacobi, so that both give the same bits.
    let max_jacobi_dim = if E::Real::BITS == 32 { 16 } else { 8 };
    if shape.dim() > max_jacobi_dim {
        let entry = |row, column| Density::<E, S>::new(shape).entry(folded, row, column);
        let to_f64_entry = |entry: E| Complex::new(entry.re().to_f64(), entry.im().to_f64());
        let matrix = DMatrix::from_fn(shape.dim(), shape.dim(), |j, k| to_f64_entry(entry(j, k)));
        let eigen = Eigendecomposition::from_hermitian(&matrix);
        if eigen.is_finite() {
            let Eigendecomposition { values, vectors } = eigen;
            let mut spectrum = shape.vector::<E::Real>();
            spectrum.iter_mut().zip(values).for_each(|(slot, value)| *slot = E::Real::of(value));
            let conjugate =
                |entry: Complex<f64>| E::from_parts(E::Real::of(entry.re), E::Real::of(-entry.im));
            return (spectrum, Matrix::from_fn(shape, |j, k| conjugate(vectors[(k, j)])));
        }
    }
    jacobi::decompose(shape, folded)
}
