//! Dispatches on the loaded problem's layout to the types of `lbsda-core`.

use estimators::{
    FitTask, KetsOrMatrices, Model, StreamTask, Task, TrackerTask, as_complex, fixed,
};
use lbsda_core::Error;
use lbsda_core::domain::{Density, SimplexOf, UpTo};
use lbsda_core::operator::Rows;
use lbsda_protocol::{Fitted, Set};

use crate::memory::{MATRIX_DIM, SIMPLEX_DIM};

pub fn fit(model: Model, task: FitTask) -> Result<Fitted, Error> {
    fixed::select_fit(&model.layout).unwrap_or(run_at_any_size)(model, task)
}

pub fn stream(model: Model, task: StreamTask) -> Result<(), Error> {
    fixed::select_stream(&model.layout).unwrap_or(run_at_any_size)(model, task)
}

pub fn track(model: Model, task: TrackerTask) -> Result<(), Error> {
    let entries = as_complex(model.table);
    match (fixed::select_tracker(&model.layout), model.layout.set) {
        (Some(track), _) => track(model, task),
        (_, Set::Hermitian(form)) => {
            task.run(Density::new(shape::<MATRIX_DIM>(model)?), KetsOrMatrices { entries, form })
        }
        (_, Set::Simplex) => {
            task.run(SimplexOf::new(shape::<SIMPLEX_DIM>(model)?), Rows(model.table))
        }
        (_, Set::Symmetric(_)) => Err(Error::WrongSize),
    }
}

fn run_at_any_size<T: Task>(model: Model, task: T) -> Result<T::Output, Error> {
    let (table, matrices) = (model.table, shape::<MATRIX_DIM>(model));
    match model.layout.set {
        Set::Hermitian(form) => {
            task.run(Density::new(matrices?), KetsOrMatrices { entries: as_complex(table), form })
        }
        Set::Symmetric(form) => {
            task.run(Density::new(matrices?), KetsOrMatrices { entries: table, form })
        }
        Set::Simplex => task.run(SimplexOf::new(shape::<SIMPLEX_DIM>(model)?), Rows(table)),
    }
}

fn shape<const MAX: usize>(model: Model) -> Result<UpTo<MAX>, Error> {
    UpTo::new(model.layout.dim.into()).ok_or(Error::WrongSize)
}
