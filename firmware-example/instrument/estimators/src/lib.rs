//! The estimators of `lbsda-core`, for problems whose kind and size are known only at run time.
//!
//! Generic code gets the optimisation level of the crate that instantiates it. So [`fixed`]
//! instantiates the common sizes in this crate, which is built for speed. The instrument crate
//! instantiates all others and is built for size, which takes a third of the flash.
#![no_std]

mod fitting;
pub mod fixed;
mod operators;
mod streaming;
mod tracking;

use lbsda_core::Error;
use lbsda_core::nalgebra::Complex;
use lbsda_core::traits::{Domain, Table};
use lbsda_protocol::Layout;

pub use fitting::FitTask;
pub use operators::KetsOrMatrices;
pub use streaming::{DynStream, StreamTask};
pub use tracking::{DynTracker, TrackerTask};

/// The loaded operators.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub layout: Layout,
    pub table: &'a [f32],
}

impl Model<'_> {
    /// Whether an outcome's operator is zero.
    pub fn is_impossible(&self, outcome: usize) -> bool {
        let len = self.layout.operator_len() as usize;
        self.table[outcome * len..][..len].iter().all(|&entry| entry == 0.0)
    }
}

/// A task that is generic over the domain and the table, which are chosen at run time.
pub trait Task {
    type Output;

    fn run<D: Domain<Real = f32>>(
        self,
        domain: D,
        table: impl Table<D>,
    ) -> Result<Self::Output, Error>;
}

/// Views pairs (real part, imaginary part) as complex numbers.
pub fn as_complex(parts: &[f32]) -> &[Complex<f32>] {
    // SAFETY: `Complex<f32>` is `repr(C)`, and is two `f32`s.
    unsafe { parts.align_to().1 }
}

/// Runs `work`, and adds its instructions to `total` where the board can count them.
#[inline(always)]
pub fn count_instructions<R>(total: &mut u64, work: impl FnOnce() -> R) -> R {
    let (mut work, mut result) = (Some(work), None);
    *total +=
        board::count_instructions(&mut || result = work.take().map(|work| work())).unwrap_or(0);
    result.expect("count_instructions did not call `work`")
}
