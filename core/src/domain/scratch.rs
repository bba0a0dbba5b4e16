//! The size of a fit's scratch memory, and that memory as a value.

use super::density::count_unknowns;
use crate::linalg::cholesky::{RANK, packed_len};
use crate::{Const, Density, Entry, Real, Simplex};

/// Up to this many unknowns a fit needs scratch memory, and uses the full Hessian. That is three
/// qubits, and 9 kB in f32. Beyond it gradient steps are often cheaper.
pub const MAX_DENSE_UNKNOWNS: usize = 64;

/// One or two packed triangles, and a buffer of rows.
pub const fn compute_scratch_len(
    unknowns: usize,
    has_two_triangles: bool,
    buffered_rows: usize,
) -> usize {
    let triangle_count = if has_two_triangles { 2 } else { 1 };
    packed_len(unknowns).saturating_mul(triangle_count).saturating_add(buffered_rows * unknowns)
}

/// The least scratch memory for one linear system.
pub const fn min_scratch_len(unknowns: usize) -> usize {
    compute_scratch_len(unknowns, false, RANK)
}

impl<T: Real, const D: usize> Simplex<T, D> {
    /// The scratch of a [`Fit`](crate::Fit) with any number of outcomes: D(D + 5) numbers.
    pub const SCRATCH: usize = compute_scratch_len(D, true, RANK);
}

impl<E: Entry, const D: usize> Density<E, Const<D>> {
    /// The scratch of a [`Fit`](crate::Fit) with any number of outcomes: n(n + 9)/2 numbers, where n
    /// is D² if complex and D(D + 1)/2 if real.
    pub const SCRATCH: usize = min_scratch_len(count_unknowns(D, E::COMPLEX));
}

/// What the smallest domains need: d(d + 5) numbers for four components, and 36 for a qubit's tracker.
const SMALL: usize = 36;

/// Stable Rust cannot compute an array's length from a const parameter. So larger domains get nested
/// arrays that hold at least their `SCRATCH`: 2d² numbers on the simplex, and d⁴ for matrices.
#[derive(Clone, Debug)]
pub enum Scratch<T, Nested> {
    // As the first variant it is all zeros, so that its constant takes no flash.
    Large(Nested),
    Small([T; SMALL]),
}

impl<T: Real, Nested> Scratch<T, Nested> {
    pub const SMALL: Self = Self::Small([T::ZERO; SMALL]);
}

impl<T, const D: usize, const J: usize, const K: usize> AsMut<[T]>
    for Scratch<T, [[[[T; D]; D]; J]; K]>
{
    #[inline(always)]
    fn as_mut(&mut self) -> &mut [T] {
        match self {
            Self::Small(numbers) => numbers,
            Self::Large(nested) => nested.as_flattened_mut().as_flattened_mut().as_flattened_mut(),
        }
    }
}

/// Twice the scratch of a fit of matrices.
impl<T, const D: usize> AsMut<[T]> for Scratch<T, [[[[[T; D]; D]; D]; D]; 2]>
where
    T: Real,
{
    #[inline(always)]
    fn as_mut(&mut self) -> &mut [T] {
        match self {
            Self::Small(numbers) => numbers,
            Self::Large(nested) => {
                nested.as_flattened_mut().as_flattened_mut().as_flattened_mut().as_flattened_mut()
            }
        }
    }
}
