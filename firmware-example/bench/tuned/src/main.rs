//! The benchmarks of `lbsda bench device`, all through the public API of `lbsda-core`.
#![no_std]
#![no_main]

mod approximations;
mod photons;
mod worst;

use core::hint::black_box;

use harness::{Bench, LARGE, MATRICES, STEPS, inputs, run};
use lbsda_core::linalg::Eigen;
use lbsda_core::traits::{Entry, Operator, Real};
use lbsda_core::{Fixed, Hermitian, LbSda, Simplex, Symmetric};
use rand_xorshift::XorShiftRng;

#[cortex_m_rt::entry]
fn main() -> ! {
    harness::init();
    run("step/hermitian-2", hermitian::<2>);
    run("step/hermitian-3", hermitian::<3>);
    run("step/hermitian-4", hermitian::<4>);
    run("step/nearly-pure-4", |bench| {
        steps::<Hermitian<f32, 4>, _>(bench, inputs::nearly_pure_pair)[(0, 0)].re()
    });
    if LARGE {
        run("step/hermitian-8", hermitian::<8>);
        run("step/hermitian-16", hermitian::<16>);
    }
    run("step/symmetric-4", symmetric::<4>);
    if LARGE {
        run("step/symmetric-8", symmetric::<8>);
    }
    run("step/simplex-8", simplex::<8>);
    run("step/simplex-16", simplex::<16>);
    run("step/simplex-64", simplex::<64>);
    if LARGE {
        run("step/simplex-256", simplex::<256>);
    }
    run("jacobi/hermitian-4", eigensolver::<4>);
    if LARGE {
        run("jacobi/hermitian-8", eigensolver::<8>);
    }
    run("record/event", |bench| photons::record(bench, 7));
    run("record/dropped", |bench| photons::record(bench, 99));
    run("photon/two-qubit", photons::two_qubits);
    run("worst/lb-sda-push", |bench| worst::lb_sda_push(bench, LbSda::new()));
    run("worst/jacobi-push", |bench| worst::lb_sda_push(bench, LbSda::new().with_jacobi_steps()));
    run("worst/stream-push", worst::stream_push);
    run("worst/stream-push-counts", worst::stream_push_counts);
    run("angles/micromath", |bench| {
        approximations::measure_angles(bench, approximations::angles_by_micromath)
    });
    run("angles/libm", |bench| {
        approximations::measure_angles(bench, approximations::angles_by_libm)
    });
    run("root/micromath", |bench| approximations::root(bench, |age| micromath::F32(age).sqrt().0));
    run("root/exact", |bench| approximations::root(bench, Real::sqrt));
    board::exit()
}

fn hermitian<const D: usize>(bench: &mut Bench) -> f32 {
    steps::<Hermitian<f32, D>, _>(bench, inputs::ket::<D>)[(0, 0)].re()
}

fn symmetric<const D: usize>(bench: &mut Bench) -> f32 {
    steps::<Symmetric<f32, D>, _>(bench, inputs::real_ket::<D>)[(0, 0)]
}

fn simplex<const D: usize>(bench: &mut Bench) -> f32 {
    steps::<Simplex<f32, D>, _>(bench, inputs::row::<D>)[0]
}

fn steps<D: Fixed, O: Operator<D>>(
    bench: &mut Bench,
    draw: fn(&mut XorShiftRng) -> O,
) -> D::Estimate {
    let mut estimator = LbSda::<D>::new();
    bench.repeat(STEPS, draw, |operator| defmt::unwrap!(estimator.push(operator)));
    estimator.estimate()
}

fn eigensolver<const D: usize>(bench: &mut Bench) -> f32 {
    let mut eigen = None;
    bench.repeat(MATRICES, inputs::hermitian::<D>, |matrix| eigen = Eigen::new(matrix).ok());
    black_box(eigen).map_or(f32::NAN, |eigen| eigen.values()[D - 1])
}
