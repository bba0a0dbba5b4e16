//! The worst-case instructions of a single call on two qubits, with inputs chosen to reach the slow
//! paths.

use harness::{Bench, STEPS, inputs};
use lbsda_core::nalgebra::{Complex, Vector4};
use lbsda_core::{Hermitian, LbSda, Stream};

use crate::photons::{OUTCOMES, product_kets};

type Qubits = Hermitian<f32, 4>;

/// With Jacobi steps forced, this gives the extra cost of a push whose matrix inversions fail.
pub fn lb_sda_push(bench: &mut Bench, mut estimator: LbSda<Qubits>) -> f32 {
    push_with_outliers(bench, |ket| defmt::unwrap!(estimator.push(ket)));
    estimator.estimate()[(0, 0)].re
}

pub fn stream_push(bench: &mut Bench) -> f32 {
    let mut stream = Stream::<Qubits>::new().with_half_life(30);
    push_with_outliers(bench, |ket| defmt::unwrap!(stream.push(ket)));
    stream.estimate()[(0, 0)].re
}

/// Calls of a billion events, each from another pure state, so that every one takes all its steps.
pub fn stream_push_counts(bench: &mut Bench) -> f32 {
    let (kets, mut stream) = (product_kets(), Stream::<Qubits>::new().with_half_life(100_000));
    for _ in 0..4 {
        let source = bench.draw(inputs::ket::<4>);
        let counts: [u32; OUTCOMES] =
            kets.map(|ket| (ket.dotc(&source).norm_sqr() * 1e9 / 9.0) as u32);
        bench.worst(|| defmt::unwrap!(stream.push_counts(&kets, &counts)));
    }
    stream.estimate()[(0, 0)].re
}

/// Long runs of one outcome, which drive the iterate to the boundary, each ended by random ones.
fn push_with_outliers(bench: &mut Bench, mut push: impl FnMut(&Vector4<Complex<f32>>)) {
    let repeated = bench.draw(inputs::ket::<4>);
    for event in 0..4 * STEPS {
        let ket =
            if event % (2 * STEPS) < 2 * STEPS - 100 { repeated } else { bench.draw(inputs::ket) };
        bench.worst(|| push(&ket));
    }
}
