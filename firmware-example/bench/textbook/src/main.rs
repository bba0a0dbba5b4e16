//! The baselines of `lbsda bench device`. Nothing here uses `lbsda-core`.
#![no_std]
#![no_main]

mod step;

use core::hint::black_box;

use harness::{Bench, LARGE, MATRICES, STEPS, inputs, run};
use step::{Density, Simplex};

/// A macro, because a function would have to repeat nalgebra's bounds on the dimension.
macro_rules! steps {
    ($estimator:expr, $draw:expr) => {
        |bench: &mut Bench| {
            let mut estimator = $estimator;
            bench.repeat(STEPS, $draw, |operator| estimator.push(operator));
            estimator.first_entry()
        }
    };
}

macro_rules! eigensolver {
    ($dim:literal) => {
        |bench: &mut Bench| {
            let mut eigen = None;
            bench.repeat(MATRICES, inputs::hermitian::<$dim>, |matrix| {
                eigen = Some(matrix.symmetric_eigen());
            });
            black_box(eigen).map_or(f32::NAN, |eigen| eigen.eigenvalues.max())
        }
    };
}

#[cortex_m_rt::entry]
fn main() -> ! {
    harness::init();
    run("step/hermitian-2", steps!(Density::new(), inputs::ket::<2>));
    run("step/hermitian-3", steps!(Density::new(), inputs::ket::<3>));
    run("step/hermitian-4", steps!(Density::new(), inputs::ket::<4>));
    run("step/nearly-pure-4", steps!(Density::new(), inputs::nearly_pure_pair));
    run("step/symmetric-4", steps!(Density::new(), inputs::real_ket::<4>));
    run("step/simplex-8", steps!(Simplex::new(), inputs::row::<8>));
    run("step/simplex-16", steps!(Simplex::new(), inputs::row::<16>));
    run("step/simplex-64", steps!(Simplex::new(), inputs::row::<64>));
    run("jacobi/hermitian-4", eigensolver!(4));
    if LARGE {
        run("step/hermitian-8", steps!(Density::new(), inputs::ket::<8>));
        run("step/hermitian-16", steps!(Density::new(), inputs::ket::<16>));
        run("step/symmetric-8", steps!(Density::new(), inputs::real_ket::<8>));
        run("step/simplex-256", steps!(Simplex::new(), inputs::row::<256>));
        run("jacobi/hermitian-8", eigensolver!(8));
    }
    board::exit()
}
