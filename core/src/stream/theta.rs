//! Finds θ, the multiplier that gives the iterate trace 1.
//!
//! The unknown is the *shift* θ/η, and the equation is tr Y = η with Y = (G + shift I)⁻¹. The paper
//! solves it on G's eigenvalues. With a good initial guess, one inversion is enough.

use super::gradient::Gradient;
use super::state::DualAveraging;
use crate::domain::Resolvent;
use crate::linalg::slices::{add_scaled, dot, largest, sums, update};
use crate::{Domain, Real};

/// The iteration limit before falling back to the eigensolver, which costs about ten inversions.
const MAX_INVERSIONS: usize = 5;

/// Up to this size (complex d = 3, real d = 4), an occasional second inversion costs fewer instructions
/// on the Cortex-M0 and M4F than always computing the rank-one guess.
const MAX_UNKNOWNS_FOR_SIMPLE_GUESS: usize = 10;

/// How θ is found. The iterates are the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Solver {
    Inversion,
    Eigenvalues,
}

impl<T: Real, D: Domain<Real = T>> DualAveraging<D> {
    /// Newton's method on 1/tr Y, which is nearly linear in the shift.
    #[inline(always)]
    pub fn solve_by_inversion(&mut self, g: Gradient<T>, inverse_eta: T) {
        // The error allowed in an eigenvalue of ρ. It keeps f32 within 1e-3 of the authors' iterates.
        let tolerance = T::of(if T::BITS == 32 { 2.5e-4 } else { 1e-9 });
        let mut shift = self.resolvent.shift
            + if g.is_rank_one && self.domain.unknowns() > MAX_UNKNOWNS_FOR_SIMPLE_GUESS {
                self.predict_shift_change_rank_one(g, inverse_eta)
            } else {
                self.predict_shift_change(g, inverse_eta)
            };
        for _ in 0..MAX_INVERSIONS {
            let minus_g = [&self.minus_g.high, &self.minus_g.low];
            let Some(resolvent) = self.domain.resolvent(minus_g, shift, &mut self.y) else { break };
            self.resolvent = resolvent;
            let residual = resolvent.trace * inverse_eta - T::ONE;
            if residual.abs() <= tolerance {
                return;
            }
            // ρ is Y / tr Y whatever the shift, so to first order the excess moves its eigenvalues
            // by at most excess × (1 − tr ρ²). The 0.02 keeps small ones within about 1% of their size.
            let impurity = T::ONE - resolvent.square / (resolvent.trace * resolvent.trace);
            let correction = residual * resolvent.trace / resolvent.square;
            if residual.abs() * (impurity + T::of(0.02)) <= tolerance
                || correction.abs() <= self.shift_resolution(shift)
            {
                return;
            }
            shift += correction;
        }
        self.solve_by_eigenvalues(inverse_eta);
    }

    /// The change of the shift: exact to first order in g, and to second order when ρ is near I/d.
    #[inline(always)]
    fn predict_shift_change(&self, g: Gradient<T>, inverse_eta: T) -> T {
        let Resolvent { trace, square, .. } = self.resolvent;
        trace * ((g.overlap + trace * inverse_eta - T::ONE) / square + g.local_norm)
    }

    /// The change of the shift after one ket v, which is exact to third order if all but one of ρ's
    /// eigenvalues are equal: near I/d, and near a pure state.
    #[inline(always)]
    fn predict_shift_change_rank_one(&self, g: Gradient<T>, inverse_eta: T) -> T {
        let Resolvent { trace, square, .. } = self.resolvent;
        // Take Y to have one eigenvalue `large` and d − 1 `small`, with the right tr Y and tr Y².
        let d = T::of_usize(self.domain.dim());
        let mean = trace * (T::ONE / d);
        let spread = ((square - trace * mean).abs() * (T::ONE / (d * (d - T::ONE)))).sqrt();
        let (large, small) = (mean + (d - T::ONE) * spread, mean - spread);
        // Then Y² = (large + small) Y − large × small, which gives each moment from the two before.
        let (sum, product) = (large + small, large * small);
        let cube = square * sum - trace * product;
        // mₖ = v*Yᵏ⁺¹v / v*Yv.
        let m1 = g.overlap;
        let m2 = m1 * sum - product;
        let m3 = m2 * sum - m1 * product;

        // At the old shift, Y gains k Yvv*Y / v*Yv (Sherman and Morrison). tₙ is the new tr Yⁿ.
        let k = trace / (T::ONE - trace);
        let trace_increase = k * m1;
        let t1 = trace + trace_increase;
        let t2 = square + (k + k) * m2 + trace_increase * trace_increase;
        let t3 = cube
            + T::of(3.0) * k * (m3 + trace_increase * m2)
            + trace_increase * trace_increase * trace_increase;

        // One step of Halley's method on 1/tr Y.
        let residual = t1 * inverse_eta - T::ONE;
        residual * t1 / (t2 - residual * (t1 * t3 / t2 - t2))
    }

    /// The smallest change of the shift that is not lost to rounding.
    #[inline(always)]
    fn shift_resolution(&self, shift: T) -> T {
        let g_magnitude =
            if D::DIAGONAL { T::ZERO } else { self.domain.trace(&self.minus_g.high).abs() };
        T::EPSILON * (shift.abs() + g_magnitude)
    }

    /// The fallback: solves the same equation on the eigenvalues, where Newton's method always
    /// converges.
    #[cold]
    #[inline(never)]
    pub fn solve_by_eigenvalues(&mut self, inverse_eta: T) {
        update(&mut self.y, &self.minus_g.high, |_, high| high);
        add_scaled(&mut self.y, T::ONE, &self.minus_g.low);
        let mut shift = T::ZERO;
        self.domain.map_spectrum(&mut self.y, |values| {
            let max_eigenvalue = largest(values.iter().copied());
            // The trace is too large at this offset, so the iteration increases monotonically to the
            // root.
            let mut offset = inverse_eta;
            for _ in 0..64 {
                let [trace, square] = sums::<T, T, T, 2, 4>(values, values, |value, _| {
                    let y = T::ONE / (max_eigenvalue - value + offset);
                    [y, y * y]
                });
                let residual = trace * inverse_eta - T::ONE;
                offset += residual * trace / square;
                if residual <= T::EPSILON.sqrt() * T::of(0.1) {
                    break;
                }
            }
            values
                .iter_mut()
                .for_each(|value| *value = T::ONE / (max_eigenvalue - *value + offset));
            shift = max_eigenvalue + offset;
        });
        self.resolvent =
            Resolvent { shift, trace: self.domain.trace(&self.y), square: dot(&self.y, &self.y) };
    }
}
