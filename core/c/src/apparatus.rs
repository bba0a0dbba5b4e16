//! The C descriptions of an apparatus and an exposure, and their validation.

use lbsda_core::Measurement;
use lbsda_core::measurement::Exposure;

use crate::arguments::{lbsda_floats, read_ref, require_len};
use crate::code::*;
use crate::model::{Model, lbsda_form};

/// Outcome i expects seconds x (efficiency[i] x tr(A[i] X) + dark_rate[i]) counts, for the unknown
/// source X. `lbsda export --output table.h` writes an apparatus from a file.
///
/// An object either borrows an array or reads it only during its `init`. A borrowed array can be in
/// flash. It must outlive the object, and must not change. This struct itself is never borrowed.
///
///   object                  operators   efficiencies, dark_rates
///   measurement, decisions  borrowed    borrowed
///   tracker                 borrowed    copied
///   stream, sda             copied      read by init
#[repr(C)]
pub struct lbsda_apparatus {
    pub form: lbsda_form,
    /// 2 for one qubit, 4 for two, or the number of a spectrum's components.
    pub dim: usize,
    /// The operator A[i] of each outcome, one after another.
    pub operators: lbsda_floats,
    /// One for each outcome, or none. An efficiency of 0 excludes a dead detector.
    pub efficiencies: lbsda_floats,
    /// The counts per second without the source: one for each outcome, or none.
    pub dark_rates: lbsda_floats,
}

/// The measuring time and the accidental coincidences of a set of counts.
#[repr(C)]
pub struct lbsda_exposure {
    /// The time of every outcome. It is ignored if there is `seconds_each`.
    pub seconds: f32,
    /// One time for each count, or none. An outcome that was not measured has 0.
    pub seconds_each: lbsda_floats,
    /// The expected accidental coincidences of each outcome in its time, or none.
    pub accidentals: lbsda_floats,
}

/// An apparatus whose pointers and lengths have been checked.
pub struct ApparatusArrays {
    pub outcomes: usize,
    pub operators: &'static [f32],
    pub efficiencies: &'static [f32],
    pub dark_rates: &'static [f32],
}

pub type MeasurementOf<M> =
    Measurement<<M as Model>::Domain, <M as Model>::Table, &'static [f32], &'static [f32]>;

impl ApparatusArrays {
    /// `operator_len` is the number of floats in an operator.
    #[inline(never)]
    pub unsafe fn from_apparatus(
        apparatus: &lbsda_apparatus,
        operator_len: usize,
    ) -> CResult<Self> {
        crate::arguments::check_pointer(apparatus.operators.values)?;
        let operators = unsafe { apparatus.operators.get()? };
        let outcomes = operators.len() / operator_len.max(1);
        require_len(operators.len(), outcomes.max(1) * operator_len)?;
        let efficiencies = unsafe { apparatus.efficiencies.per_outcome(outcomes)? };
        let dark_rates = unsafe { apparatus.dark_rates.per_outcome(outcomes)? };
        Ok(Self { outcomes, operators, efficiencies, dark_rates })
    }

    /// Validates the values, and that the operators are informationally complete.
    #[inline(never)]
    pub fn measurement<M: Model>(
        &self,
        domain: M::Domain,
        scratch: &mut [f32],
    ) -> CResult<MeasurementOf<M>> {
        let ideal = Measurement::on(domain, M::table(self.operators), scratch)?;
        Ok(ideal.with_detectors(self.efficiencies, self.dark_rates)?)
    }
}

/// An exposure whose pointers and lengths have been checked. An absent array is an empty slice.
#[derive(Clone, Copy)]
pub struct ExposureArrays<'a> {
    pub seconds: f32,
    pub seconds_each: &'a [f32],
    pub accidentals: &'a [f32],
}

impl<'a> ExposureArrays<'a> {
    pub fn common(seconds: f32) -> Self {
        Self { seconds, seconds_each: &[], accidentals: &[] }
    }

    pub unsafe fn from_exposure(exposure: *const lbsda_exposure, outcomes: usize) -> CResult<Self> {
        unsafe {
            let exposure = read_ref(exposure)?;
            Ok(Self {
                seconds: exposure.seconds,
                seconds_each: exposure.seconds_each.per_outcome(outcomes)?,
                accidentals: exposure.accidentals.per_outcome(outcomes)?,
            })
        }
    }

    #[inline(always)]
    pub fn exposure(self) -> Exposure<'a, f32> {
        let Self { seconds, seconds_each: each, accidentals } = self;
        let exposure = if each.is_empty() { seconds.into() } else { Exposure::each(each) };
        if accidentals.is_empty() { exposure } else { exposure.with_accidentals(accidentals) }
    }
}
