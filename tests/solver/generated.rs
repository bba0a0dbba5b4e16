//! Seeded problems of the kinds on which solvers go wrong.

use std::ops::Range;

use host::model::problem::{DomainKind, Operators, Problem};
use nalgebra::{DMatrix, DVector};

use crate::random::Random;
use crate::states::{C, probability, product_kets, projector};

/// Draws 10 to 1e10 counts. One problem in eight has exact, fractional counts instead.
fn counted(random: &mut Random, signal: Vec<f64>, noisy: bool) -> (Vec<f64>, Option<Vec<f64>>) {
    let (total, exact) = (10f64.powf(1.0 + 9.0 * random.unit()), random.below(8) == 0);
    let scale = total / signal.iter().sum::<f64>();
    let level = total / signal.len() as f64 * 10f64.powf(3.0 * random.unit() - 2.0);
    let background: Vec<f64> =
        signal.iter().filter(|_| noisy).map(|_| level * random.unit()).collect();
    let mean = |outcome: usize| scale * signal[outcome] + background.get(outcome).unwrap_or(&0.0);
    let mut counts: Vec<f64> = (0..signal.len())
        .map(mean)
        .map(|mean| if exact { mean } else { random.poisson(mean) })
        .collect();
    if counts.iter().all(|&count| count == 0.0) {
        counts = signal.iter().map(|share| (share * scale).ceil()).collect();
    }
    (counts, noisy.then_some(background))
}

/// Rows that are dense, sparse, nearly parallel or smooth, and a solution that may have zeros.
pub fn rows(seed: u64, sizes: Range<usize>) -> Problem {
    let random = &mut Random::new(seed);
    let (d, kind) = (sizes.start + random.below(sizes.len()), random.below(5));
    let m = if random.below(4) == 0 { 1 + random.below(d) } else { d + random.below(200) };
    let closeness = 10f64.powf(-1.0 - 5.0 * random.unit());
    let mut matrix = DMatrix::from_fn(d, m, |j, i| match kind {
        0 => random.unit(),
        1 => random.unit() * f64::from(u8::from(j == i % d || random.below(8) == 0)),
        2 => 1.0 + (i as f64).sin().abs() + closeness * random.unit(),
        3 => {
            (-(i as f64) / (m as f64 * 0.02 * 1.3f64.powf(j as f64 * 20.0 / d as f64))).exp() + 1e-9
        }
        _ => random.unit().powi(20),
    });
    let noisy = random.below(4) == 0;
    if noisy || random.below(2) == 0 {
        matrix.row_iter_mut().for_each(|mut column| column /= column.sum().max(1e-300));
    }
    let empty = random.unit();
    let truth = DVector::from_fn(d, |j, _| {
        if j > 0 && random.unit() < empty { 0.0 } else { random.unit() + 1e-3 }
    });
    let signal = (matrix.transpose() * truth).as_slice().to_vec();
    let (counts, background) = counted(random, signal, noisy);
    Problem {
        domain: DomainKind::Simplex,
        dim: d,
        operators: Operators::Rows(matrix.as_slice().to_vec()),
        counts,
        background,
    }
}

/// Kets that are random, too few, bunched or products, and a state of any rank.
pub fn kets(seed: u64, sizes: Range<usize>, complex: bool) -> Problem {
    let random = &mut Random::new(seed);
    let (d, kind) = (sizes.start + random.below(sizes.len()), random.below(4));
    let m = if kind == 1 { 1 + random.below(d * d) } else { d * d + random.below(3 * d * d) };
    let centre =
        random.ket(d, complex) * C::from(if kind == 2 { 30.0 * random.unit() } else { 0.0 });
    let products = kind == 3 && complex && matches!(d, 2 | 4 | 8);
    let mut kets: Vec<_> = if products {
        product_kets(d.ilog2() as usize)
    } else {
        (0..m).map(|_| random.ket(d, complex) + &centre).collect()
    };
    let noisy = random.below(4) == 0 && kets.len() >= d;
    if noisy || (kets.len() >= d && random.below(2) == 0) {
        let sum: DMatrix<C> = kets.iter().map(projector).sum();
        let factor = sum.cholesky().expect("the kets span the space").l();
        kets.iter_mut().for_each(|ket| assert!(factor.solve_lower_triangular_mut(ket)));
    }
    let (rank, noise) = (1 + random.below(d), [0.0, 0.0, 1e-3, 0.1][random.below(4)]);
    let aligned = products && random.below(2) == 0;
    let state = if aligned {
        projector(&kets[random.below(kets.len())])
    } else {
        random.state(d, rank, noise, complex)
    };
    let signal = kets.iter().map(|ket| probability(ket, &state)).collect();
    let (counts, background) = counted(random, signal, noisy);
    let domain = if complex { DomainKind::Hermitian } else { DomainKind::Symmetric };
    Problem {
        domain,
        dim: d,
        operators: Operators::Kets(kets.iter().flatten().copied().collect()),
        counts,
        background,
    }
}
