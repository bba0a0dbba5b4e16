//! The code that `Stream` and `LbSda` share: the whitened table, and the inverse transform of the
//! estimate.

use lbsda_core::Whitening;
use lbsda_core::traits::{Count, Domain, Operator, Table};

use crate::apparatus::{ApparatusArrays, lbsda_apparatus};
use crate::arguments::require_len;
use crate::code::*;
use crate::model::{Model, Quantities};
use crate::object::{ObjectAllocator, ObjectType, assert_capacity, init_from_slice, value_ptr};

pub const LBSDA_STREAM_POINTERS_: usize = 36;
pub const LBSDA_STREAM_POINTS_: usize = 8;

#[repr(C)] // Puts the estimator's scalars within range of Thumb's short offsets.
pub struct Streaming<M: Model, E> {
    pub domain: M::Domain,
    /// Operators that sum to the identity, as the estimators need. Empty without a `whitening`.
    operators: &'static [f32],
    outcomes: usize,
    pub estimator: E,
    whitening: Option<Whitening<M::Domain>>,
}

impl<M: Model, E> Streaming<M, E> {
    unsafe fn create_allocator<C: ObjectType>(
        (object, size): (*mut C, usize),
    ) -> CResult<ObjectAllocator<C, Self>> {
        const { assert_capacity::<M, Self>(LBSDA_STREAM_POINTERS_, LBSDA_STREAM_POINTS_) };
        unsafe { ObjectAllocator::new(object, size) }
    }

    pub unsafe fn init<C: ObjectType>(
        storage: (*mut C, usize),
        domain: M::Domain,
        apparatus: &lbsda_apparatus,
        estimator: impl FnOnce() -> E,
    ) -> CResult {
        let arrays =
            unsafe { ApparatusArrays::from_apparatus(apparatus, M::operator_len(domain))? };
        let mut allocator = unsafe { Self::create_allocator(storage)? };
        let buffer = allocator.allocate(arrays.operators.len())?;
        let whitening = compute_whitening::<M>(domain, &arrays)?;
        allocator.invalidate();
        let operators = init_from_slice(buffer, arrays.operators);
        for operator in operators.chunks_mut(M::operator_len(domain).max(1)) {
            M::whiten(domain, &whitening, operator);
        }
        let (outcomes, estimator, whitening) = (arrays.outcomes, estimator(), Some(whitening));
        allocator.finish(M::ID, Self { domain, operators, outcomes, estimator, whitening })
    }

    pub unsafe fn init_without_table<C: ObjectType>(
        storage: (*mut C, usize),
        domain: M::Domain,
        estimator: impl FnOnce() -> E,
    ) -> CResult {
        let (allocator, estimator) = (unsafe { Self::create_allocator(storage)? }, estimator());
        allocator
            .finish(M::ID, Self { domain, operators: &[], outcomes: 0, estimator, whitening: None })
    }

    #[inline(always)]
    pub unsafe fn get_mut<'a>(object: *mut impl ObjectType) -> &'a mut Self {
        unsafe { &mut *value_ptr(object) }
    }

    #[inline(always)]
    pub unsafe fn get_ref<'a>(object: *const impl ObjectType) -> &'a Self {
        unsafe { &*value_ptr(object) }
    }

    #[inline(always)]
    pub fn table(&self) -> M::Table {
        M::table(self.operators)
    }

    /// A table that holds only this outcome's operator.
    #[inline(always)]
    pub fn table_at(&self, outcome: usize) -> CResult<M::Table> {
        if outcome >= self.outcomes {
            core::hint::cold_path();
            return Err(LBSDA_WRONG_SIZE);
        }
        let (operators, operator_len) = (self.operators, M::operator_len(self.domain));
        // SAFETY: there are `outcomes` × `operator_len` floats. Checking that again would cost each event 3%.
        Ok(M::table(unsafe {
            operators.get_unchecked(outcome * operator_len..(outcome + 1) * operator_len)
        }))
    }

    /// A table that holds an event's own operator. A stream with a table rejects it, because it is not
    /// part of the whitening.
    #[inline(always)]
    pub fn single_operator_table(&self, operator: &'static [f32]) -> CResult<M::Table> {
        if self.whitening.is_some() {
            return Err(LBSDA_NOT_APPLICABLE);
        }
        require_len(operator.len(), M::operator_len(self.domain))?;
        Ok(M::table(operator))
    }

    pub fn write_state(&self, point: <M::Domain as Domain>::Point, state: &mut [f32]) -> CResult {
        require_len(state.len(), self.domain.state_len())?;
        let physical = match &self.whitening {
            Some(whitening) => self.domain.normalized(whitening.apply(&point)),
            None => point,
        };
        self.domain.write_state(&physical, state);
        Ok(LBSDA_OK)
    }
}

/// The whitening for H = Σ efficiencyᵢ Aᵢ. The efficiencies are not needed elsewhere: a factor on an
/// operator does not change its gradient.
#[inline(never)]
fn compute_whitening<M: Model>(
    domain: M::Domain,
    arrays: &ApparatusArrays,
) -> CResult<Whitening<M::Domain>> {
    if !arrays.dark_rates.iter().all(|rate| rate.is_none()) {
        return Err(LBSDA_NOT_APPLICABLE);
    }
    if arrays.efficiencies.iter().any(|&efficiency| efficiency < 0.0) {
        return Err(LBSDA_NEGATIVE);
    }
    let (table, mut sum) = (M::table(arrays.operators), domain.zeros());
    table.check(domain)?;
    for (outcome, operator) in table.operators(domain, 0..arrays.outcomes).enumerate() {
        operator.add_to(domain, arrays.efficiencies.get(outcome).copied().unwrap_or(1.0), &mut sum);
    }
    let whitening = Whitening::of_sum(domain, sum)?;
    if whitening.rank() == domain.dim() { Ok(whitening) } else { Err(LBSDA_INCOMPLETE) }
}
