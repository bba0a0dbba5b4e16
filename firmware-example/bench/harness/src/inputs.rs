//! Random operators, the same for an estimator and for its baseline.

use nalgebra::{Complex, SMatrix, SVector, Vector2};
use rand_core::Rng;
use rand_xorshift::XorShiftRng;

/// Uniform in (0, 1].
fn uniform(rng: &mut XorShiftRng) -> f32 {
    ((rng.next_u32() >> 8) + 1) as f32 / (1 << 24) as f32
}

fn signed(rng: &mut XorShiftRng) -> f32 {
    2.0 * uniform(rng) - 1.0
}

fn complex(rng: &mut XorShiftRng) -> Complex<f32> {
    Complex::new(signed(rng), signed(rng))
}

/// A dense row for the simplex.
pub fn row<const D: usize>(rng: &mut XorShiftRng) -> SVector<f32, D> {
    SVector::from_fn(|_, _| uniform(rng))
}

/// A real unit vector.
pub fn real_ket<const D: usize>(rng: &mut XorShiftRng) -> SVector<f32, D> {
    SVector::<_, D>::from_fn(|_, _| signed(rng)).normalize()
}

/// A complex unit vector.
pub fn ket<const D: usize>(rng: &mut XorShiftRng) -> SVector<Complex<f32>, D> {
    SVector::<_, D>::from_fn(|_, _| complex(rng)).normalize()
}

/// A detected pair from Φ⁺ with 5% white noise, on the 36 products of H, V, D, A, R and L.
pub fn nearly_pure_pair(rng: &mut XorShiftRng) -> SVector<Complex<f32>, 4> {
    const S: f32 = core::f32::consts::FRAC_1_SQRT_2;
    const KETS: [[f32; 3]; 6] =
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [S, S, 0.0], [S, -S, 0.0], [S, 0.0, S], [S, 0.0, -S]];
    loop {
        let [first, second] = [(); 2].map(|()| {
            let [h, re, im] = KETS[rng.next_u32() as usize % KETS.len()];
            Vector2::new(Complex::new(h, 0.0), Complex::new(re, im))
        });
        let ket = first.kronecker(&second);
        let probability = 0.95 * (ket[0] + ket[3]).norm_sqr() / 2.0 + 0.05 / 4.0;
        if uniform(rng) <= probability {
            return ket;
        }
    }
}

/// A dense Hermitian matrix.
pub fn hermitian<const D: usize>(rng: &mut XorShiftRng) -> SMatrix<Complex<f32>, D, D> {
    let matrix = SMatrix::<_, D, D>::from_fn(|_, _| complex(rng));
    matrix + matrix.adjoint()
}
