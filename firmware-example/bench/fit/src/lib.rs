//! The problem that the programs fit.
#![no_std]

include!(concat!(env!("OUT_DIR"), "/table.rs"));

use defmt::unwrap;
use lbsda_core::traits::Count;
use lbsda_core::{Fixed, Problem};
use table::{Domain, OPERATORS, OUTCOMES};

pub type State = <Domain as Fixed>::Estimate;

/// Copies the table's counts to RAM, where an instrument would have them.
pub fn load_counts(counts: &mut [f32; OUTCOMES]) {
    counts.iter_mut().zip(&table::COUNTS).for_each(|(slot, count)| *slot = count.to_real());
}

/// The operators as they are, for portfolios and for the baselines.
pub fn as_given(counts: &[f32; OUTCOMES]) -> Problem<'_, Domain, [table::Operator; OUTCOMES], f32> {
    unwrap!(Problem::as_given(&OPERATORS, counts))
}
