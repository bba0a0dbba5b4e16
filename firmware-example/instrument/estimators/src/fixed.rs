//! Estimators compiled for one fixed size each. They give the same bits as the code for any size,
//! and are several times faster.
//!
//! Each costs 15 to 90 kB of flash, so a small board has few or none.

use lbsda_core::Error;
use lbsda_core::domain::{Const, Density, SimplexOf, UpTo};
use lbsda_core::operator::{Kets, Rows};
use lbsda_protocol::{Fitted, Form, Layout, Set};

use crate::{FitTask, Model, StreamTask, Task, TrackerTask, as_complex};

/// The largest fixed dimension for kets, and for the simplex. The RAM size is a proxy for the flash
/// size.
const MAX_FIXED_DIMS: (u16, u16) = match board::RAM_BYTES >> 10 {
    ..128 => (0, 0),
    // Without an FPU the time goes into the arithmetic, and not into the loops around it.
    _ if cfg!(target_abi = "eabi") => (4, 0),
    128..4096 => (8, 8),
    4096.. => (8, 16),
};

type Run<T, R = ()> = fn(Model, T) -> Result<R, Error>;

/// Selects the function for the layout's dimension, if it is listed and within `MAX_FIXED_DIMS`.
macro_rules! select_fixed_size {
    ($layout:ident, kets $($dim:literal)*; $($components:literal)*) => {
        match ($layout.set, $layout.dim) {
            $((Set::Hermitian(Form::Kets), $dim) if $dim <= MAX_FIXED_DIMS.0 => Some(run_on_kets::<$dim, _>),)*
            $((Set::Simplex, $components) if $components <= MAX_FIXED_DIMS.1 => Some(run_on_rows::<$components, _>),)*
            _ => None,
        }
    };
}

// These are never inlined, or the instrument crate would instantiate them and optimise them for
// size.

#[inline(never)]
pub fn select_fit<'a>(layout: &Layout) -> Option<Run<FitTask<'a>, Fitted>> {
    let exact: Option<Run<_, _>> =
        select_fixed_size!(layout, kets 2 3 4 8; 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
    // On boards with fixed sizes only up to 8, the sizes 9 to 16 share one version, at half the
    // speed.
    let is_shared =
        (1..16).contains(&MAX_FIXED_DIMS.1) && layout.set == Set::Simplex && layout.dim <= 16;
    exact.or(is_shared.then_some(run_on_up_to_16_rows))
}

#[inline(never)]
pub fn select_stream<'a>(layout: &Layout) -> Option<Run<StreamTask<'a>>> {
    select_fixed_size!(layout, kets 2 4;)
}

#[inline(never)]
pub fn select_tracker<'a>(layout: &Layout) -> Option<Run<TrackerTask<'a>>> {
    match (layout.set, layout.dim) {
        (Set::Hermitian(Form::Kets), 2) if 2 <= MAX_FIXED_DIMS.0 => Some(track_kets::<2>),
        (Set::Hermitian(Form::Kets), 4) if 4 <= MAX_FIXED_DIMS.0 => Some(track_kets::<4>),
        _ => None,
    }
}

fn run_on_kets<const D: usize, T: Task>(model: Model, task: T) -> Result<T::Output, Error> {
    task.run(Density::new(Const::<D>), Kets(as_complex(model.table)))
}

fn run_on_rows<const D: usize, T: Task>(model: Model, task: T) -> Result<T::Output, Error> {
    task.run(SimplexOf::new(Const::<D>), Rows(model.table))
}

fn run_on_up_to_16_rows<T: Task>(model: Model, task: T) -> Result<T::Output, Error> {
    let shape = UpTo::<16>::new(model.layout.dim.into()).ok_or(Error::WrongSize)?;
    task.run(SimplexOf::new(shape), Rows(model.table))
}

fn track_kets<const D: usize>(model: Model, task: TrackerTask) -> Result<(), Error> {
    task.run(Density::new(Const::<D>), Kets(as_complex(model.table)))
}
