//! Seeded random problems.

use host::model::problem::{DomainKind, Operators, Problem};
use lbsda_core::rand_core::Rng;
use lbsda_core::stream::default_rng;
use nalgebra::{Complex, DVector};

fn draw_uniform(rng: &mut impl Rng) -> f64 {
    f64::from(rng.next_u32()) / f64::from(u32::MAX)
}

/// Rows or kets, each with 1 to 100 counts.
pub fn random_problem(domain: DomainKind, dim: usize, outcomes: usize) -> Problem {
    let mut rng = default_rng((dim * outcomes) as u64);
    let counts = (0..outcomes).map(|_| (100.0 * draw_uniform(&mut rng)).ceil()).collect();
    let imaginary = f64::from(domain == DomainKind::Hermitian);
    let entries = 0..dim * outcomes;
    let operators = if domain == DomainKind::Simplex {
        Operators::Rows(entries.map(|_| draw_uniform(&mut rng).powi(4)).collect())
    } else {
        let mut part = || draw_uniform(&mut rng) - 0.5;
        Operators::Kets(entries.map(|_| Complex::new(part(), imaginary * part())).collect())
    };
    Problem { domain, dim, operators, counts, background: None }
}

/// Operators of full rank: each ket's projector plus 0.01 times the identity.
pub fn dense_problem(domain: DomainKind, dim: usize, outcomes: usize) -> Problem {
    let problem = random_problem(domain, dim, outcomes);
    let Operators::Kets(kets) = &problem.operators else { panic!("rows are already dense") };
    let matrices = kets.chunks(dim).flat_map(|ket| {
        let ket = DVector::from_column_slice(ket);
        let matrix = &ket * ket.adjoint() + nalgebra::DMatrix::identity(dim, dim).scale(0.01);
        Vec::from(matrix.data)
    });
    Problem { operators: Operators::Matrices(matrices.collect()), ..problem }
}

/// A detector's response: each component is a peak on a falling continuum, and sums to 1.
pub fn build_response(channels: usize, components: usize) -> Vec<f64> {
    let shape = |channel: usize, component: usize| {
        let (x, peak) =
            (channel as f64 / channels as f64, (component as f64 + 0.7) / components as f64);
        (-((x - peak) / 0.02).powi(2)).exp() + 0.1 * (-2.0 * x / peak).exp()
    };
    let sums: Vec<f64> =
        (0..components).map(|k| (0..channels).map(|i| shape(i, k)).sum()).collect();
    (0..channels * components)
        .map(|index| shape(index / components, index % components) / sums[index % components])
        .collect()
}

/// The rounded counts of that response, where component k gives 10,000 (k + 1), and the background.
pub fn spectrum(channels: usize, components: usize, background: Option<f64>) -> Problem {
    let rows = build_response(channels, components);
    let signal = |row: &[f64]| {
        row.iter().zip(1..).map(|(fraction, k)| fraction * 1e4 * f64::from(k)).sum::<f64>()
    };
    Problem {
        domain: DomainKind::Simplex,
        dim: components,
        counts: rows
            .chunks(components)
            .map(|row| (signal(row) + background.unwrap_or(0.0)).round())
            .collect(),
        operators: Operators::Rows(rows),
        background: background.map(|level| vec![level; channels]),
    }
}
