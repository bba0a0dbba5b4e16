//! Minimises a quadratic over amplitudes that cannot be negative, by an active-set method.
//!
//! The Cholesky factor of the free amplitudes is updated as they enter and leave the set, so that a
//! change costs O(d²). A refit then costs about as much as a pass over the channels, at any size.

use super::Mixture;
use super::packed::{entry, symmetric_product};
use crate::linalg::cholesky::{self, packed_len, row, row_mut};
use crate::linalg::slices::{add_scaled, at, dot, scale, set_at, subslice_mut};
use crate::{Count, Real, Shape};

/// The diagonal is multiplied by 1 + this × ε. That outweighs the rounding of long sums and keeps
/// the matrix positive definite. A larger ridge would hide small differences between components.
const RIDGE: f64 = 64.0;

/// The Cholesky factor of a Hessian, restricted to a subset of the components.
pub(super) struct ActiveSetCholesky<T: Real, S: Shape> {
    /// The component indices in the order of the factor, as floats because a `Shape` stores no
    /// integers.
    members: S::Vector<T>,
    len: usize,
    /// Packed, with reciprocals on its diagonal.
    factor: S::Square<T>,
}

impl<T: Real, S: Shape> ActiveSetCholesky<T, S> {
    pub fn empty(shape: S) -> Self {
        Self { members: shape.vector(), len: 0, factor: shape.square() }
    }

    /// A clone that copies only the rows in use.
    pub fn clone_used(&self, shape: S) -> Self {
        let mut factor = shape.square();
        let used = self.factor.iter().take(packed_len(self.len));
        factor.iter_mut().zip(used).for_each(|(out, &entry)| *out = entry);
        Self { members: self.members.clone(), len: self.len, factor }
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    fn members(&self) -> impl Iterator<Item = usize> {
        self.members.iter().take(self.len).map(|member| member.to_u32() as usize)
    }

    /// Replaces `values`, one for each member, by L⁻¹ `values`.
    fn forward_substitute(factor: &[T], values: &mut [T]) {
        for j in 0..values.len() {
            let Some((&reciprocal, slack)) = row(factor, j).split_last() else { return };
            set_at(values, j, (at(values, j) - dot(slack, values)) * reciprocal);
        }
    }

    pub fn add(&mut self, shape: S, hessian: &[T], k: usize) {
        let mut new_row = shape.vector::<T>();
        new_row.iter_mut().zip(self.members()).for_each(|(out, j)| *out = entry(hessian, j, k));
        Self::forward_substitute(&self.factor, subslice_mut(&mut new_row, 0, self.len));
        let diagonal = entry(hessian, k, k);
        let pivot = (diagonal - dot(&new_row, &new_row)).at_least(T::ZERO);
        let pivot = pivot + T::of(RIDGE) * T::EPSILON * diagonal;
        set_at(&mut new_row, self.len, T::ONE / pivot.at_least(T::MIN_POSITIVE).sqrt());
        let out = row_mut(&mut self.factor, self.len);
        out.iter_mut().zip(&*new_row).for_each(|(out, &entry)| *out = entry);
        set_at(&mut self.members, self.len, T::of_usize(k));
        self.len += 1;
    }

    /// Drops a row of the factor, and restores the triangle by Givens rotations.
    fn remove(&mut self, shape: S, k: usize) {
        let Some(position) = self.members().position(|member| member == k) else { return };
        let (mut cosines, mut sines) = (shape.vector::<T>(), shape.vector::<T>());
        let mut rotated_row = shape.vector::<T>();
        self.len -= 1;
        for i in position..self.len {
            let old = row(&self.factor, i + 1);
            rotated_row.iter_mut().zip(old).for_each(|(out, &entry)| *out = entry);
            let mut carried = at(old, position);
            for j in position..i {
                let (cosine, sine, next) = (at(&cosines, j), at(&sines, j), at(old, j + 1));
                set_at(&mut rotated_row, j, cosine * next + sine * carried);
                carried = cosine * carried - sine * next;
            }
            let diagonal = T::ONE / at(old, i + 1);
            let reciprocal = T::ONE / (diagonal * diagonal + carried * carried).sqrt();
            set_at(&mut cosines, i, diagonal * reciprocal);
            set_at(&mut sines, i, carried * reciprocal);
            set_at(&mut rotated_row, i, reciprocal);
            let out = row_mut(&mut self.factor, i);
            out.iter_mut().zip(&*rotated_row).for_each(|(out, &entry)| *out = entry);
            let member = at(&self.members, i + 1);
            set_at(&mut self.members, i, member);
        }
    }

    /// H⁻¹ `vector` on the members, and 0 elsewhere.
    pub fn solve(&self, shape: S, vector: &[T]) -> S::Vector<T> {
        let (mut packed, mut solution) = (shape.vector::<T>(), shape.vector());
        packed.iter_mut().zip(self.members()).for_each(|(out, k)| *out = at(vector, k));
        cholesky::solve(&self.factor, subslice_mut(&mut packed, 0, self.len));
        self.members().zip(&*packed).for_each(|(k, &value)| set_at(&mut solution, k, value));
        solution
    }

    /// vᵀH⁻¹v as a sum of squares, which does not cancel where H is nearly singular.
    pub fn inverse_quadratic_form(&self, shape: S, vector: &[T]) -> T {
        let mut packed = shape.vector::<T>();
        packed.iter_mut().zip(self.members()).for_each(|(out, k)| *out = at(vector, k));
        Self::forward_substitute(&self.factor, subslice_mut(&mut packed, 0, self.len));
        dot(&packed, &packed)
    }

    /// The number of members that are not, to rounding, combinations of the others.
    pub fn rank(&self, hessian: &[T]) -> usize {
        let is_independent = |&(position, k): &(usize, usize)| {
            let reciprocal = at(row(&self.factor, position), position);
            let inflation = entry(hessian, k, k) * reciprocal * reciprocal;
            inflation * T::of(16.0 * RIDGE) * T::EPSILON < T::ONE
        };
        self.members().enumerate().filter(is_independent).count()
    }

    /// Returns the step s that minimises gᵀs + ½sᵀHs, subject to `amplitudes` + s ≥ 0 and no change of
    /// `fixed`. `self` must be a factor of `hessian` H. Afterwards its members are the nonzero
    /// components.
    pub fn solve_qp<C: Count>(
        &mut self,
        mixture: &Mixture<T, S, C>,
        hessian: &[T],
        (amplitudes, gradient): (&[T], &[T]),
        fixed: Option<usize>,
    ) -> S::Vector<T> {
        let shape = mixture.shape;
        let is_variable = |k: usize| mixture.is_free(k) && fixed != Some(k);
        fixed.into_iter().for_each(|k| self.remove(shape, k));
        let mut is_member = shape.vector::<T>();
        self.members().for_each(|k| set_at(&mut is_member, k, T::ONE));
        for k in (0..shape.dim()).filter(|&k| is_variable(k)) {
            let is_inside = at(amplitudes, k).is_positive() || mixture.is_nuisance(k);
            if is_inside && !at(&is_member, k).is_positive() {
                self.add(shape, hessian, k);
                set_at(&mut is_member, k, T::ONE);
            }
        }

        let (mut step, mut slopes) = (shape.vector::<T>(), shape.vector::<T>());
        add_scaled(&mut slopes, T::ONE, gradient);
        let mut last_released = None;
        // Lawson and Hanson's bound on the changes of the active set.
        for _ in 0..shape.dim().saturating_mul(3) {
            let newton_step = self.solve(shape, &slopes);
            let (mut step_length, mut blocking) = (T::ONE, None);
            for k in self.members().filter(|&k| !mixture.is_nuisance(k)) {
                let slack = (at(amplitudes, k) + at(&step, k)).at_least(T::ZERO);
                if slack < step_length * at(&newton_step, k) {
                    (step_length, blocking) = (slack / at(&newton_step, k), Some(k));
                }
            }
            add_scaled(&mut step, -step_length, &newton_step);
            if let Some(k) = blocking {
                set_at(&mut step, k, -at(amplitudes, k));
                set_at(&mut is_member, k, T::ZERO);
                self.remove(shape, k);
                if last_released == blocking && !step_length.is_positive() {
                    // Only rounding released this amplitude from its bound. Continuing would cycle.
                    break;
                }
                // A partial Newton step scales the members' gradient by 1 − `step_length`.
                scale(&mut slopes, T::ONE - step_length);
                continue;
            }
            slopes = symmetric_product(shape, hessian, &step);
            add_scaled(&mut slopes, T::ONE, gradient);
            let mut max_gain = T::of(RIDGE) * T::EPSILON;
            last_released = None;
            for k in
                (0..shape.dim()).filter(|&k| is_variable(k) && !at(&is_member, k).is_positive())
            {
                let slope = at(&slopes, k).at_most(T::ZERO);
                let gain = slope * slope / entry(hessian, k, k);
                if gain > max_gain {
                    (max_gain, last_released) = (gain, Some(k));
                }
            }
            let Some(k) = last_released else { break };
            self.add(shape, hessian, k);
            set_at(&mut is_member, k, T::ONE);
        }
        step
    }
}
