//! Quantities derived from the state of one optical mode in the Fock basis.

use core::f64::consts::{FRAC_1_PI, SQRT_2};

use nalgebra::Complex;

use super::{State, multiply, scale_complex};
use crate::{Real, Shape};

impl<T: Real, S: Shape> State<T, S> {
    /// The mean number of photons, for a state in the Fock basis.
    pub fn mean_photons(&self) -> T {
        (0..self.shape.dim()).fold(T::ZERO, |sum, n| sum + T::of_usize(n) * self.entry(n, n).re)
    }

    /// The Wigner function of a state in the Fock basis. It integrates to 1, is 1/π at the centre
    /// of the vacuum, and peaks at x + ip = √2 α for a coherent state.
    pub fn wigner(&self, x: T, p: T) -> T {
        let (dim, t) = (self.shape.dim(), T::of(2.0) * (x * x + p * p));
        let step = Complex::new(T::of(SQRT_2) * x, -T::of(SQRT_2) * p);
        // exp(−t/2) stepᵏ / √k!, which starts the k-th diagonal.
        let mut start = Complex::new((-T::HALF * t).exp(), T::ZERO);
        let mut total = T::ZERO;
        for k in 0..dim {
            // (−1)ⁿ √(n! k! / (n + k)!) Lₙᵏ(t), by the recurrence of the Laguerre polynomials.
            let (mut laguerre, mut previous_term) = (T::ONE, T::ZERO);
            for n in 0..dim - k {
                let term = multiply(self.entry(n + k, n), start).re * laguerre;
                total += if k == 0 { term } else { term + term };
                let root = T::of_usize((n + 1) * (n + k + 1)).sqrt();
                let next = ((t - T::of_usize(2 * n + k + 1)) * laguerre - previous_term) / root;
                (laguerre, previous_term) = (next, root * laguerre);
            }
            start = scale_complex(multiply(start, step), T::ONE / T::of_usize(k + 1).sqrt());
        }
        total * T::of(FRAC_1_PI)
    }
}
