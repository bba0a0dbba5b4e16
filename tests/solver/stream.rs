//! The accuracy of the streaming estimator. Run with `--nocapture` for the figures.

mod drift;
mod quantities;

use host::linalg::{Dyn, States};
use host::model::problem::{DomainKind, Operators, Problem};
use host::solver::{Events, Method, Settings, histogram, solve};
use lbsda_core::Stream;
use lbsda_core::domain::Density;
use lbsda_core::operator::Kets;
use lbsda_core::stream::{Sampler, Slot, default_rng};
use lbsda_core::traits::Entry;
use nalgebra::{Complex, DMatrix, DVector};
use rayon::prelude::*;

use crate::oracle::{advantage, distance};
use crate::random::Random;
use crate::states::{C, cast, matrix_of, probability, product_kets, projector};

/// Pauli tomography, with the exact probabilities as counts.
fn build_pauli_problem(state: &DMatrix<C>) -> Problem {
    let kets = product_kets(state.nrows().ilog2() as usize);
    Problem {
        domain: DomainKind::Hermitian,
        dim: state.nrows(),
        operators: Operators::Kets(kets.iter().flatten().copied().collect()),
        counts: kets.iter().map(|ket| probability(ket, state)).collect(),
        background: None,
    }
}

fn draw_events(weights: &[f64], events: usize, seed: u64) -> Vec<u32> {
    let (mut slots, mut rng) = (vec![Slot::default(); weights.len()], default_rng(seed));
    let sampler = Sampler::new(weights, &mut slots).unwrap();
    (0..events).map(|_| sampler.draw(&mut rng) as u32).collect()
}

fn estimate(problem: &Problem, method: Method) -> DMatrix<C> {
    let gap = 1e-9 * problem.counts.iter().sum::<f64>();
    solve(problem, &Settings { method, gap, ..Settings::default() }).unwrap().estimate.matrix()
}

fn run_stream(problem: &Problem, events: Vec<u32>, half_life: u32) -> DMatrix<C> {
    estimate(problem, Method::Stream { half_life, events: Events::Listed(events) })
}

/// The mean excess loss of the stream over that of the optimum on the same 1e5 events, for 20 seeds.
/// The same for the published rule is printed beside it.
pub fn excess_ratio(name: &str, source: impl Fn(u64) -> Problem + Sync) -> f64 {
    let excess = |seed: u64| {
        let truth = source(seed);
        let (optimum, events) =
            (estimate(&truth, Method::Certified), draw_events(&truth.counts, 100_000, seed));
        let counted = Problem { counts: histogram(&events, truth.counts.len()), ..truth.clone() };
        let published =
            estimate(&truth, Method::LbSda { batch: 1, events: Events::Listed(events.clone()) });
        let estimates =
            [estimate(&counted, Method::Certified), run_stream(&truth, events, 0), published];
        nalgebra::Vector3::from(
            estimates.map(|estimate| advantage(&truth, (&optimum, 1.0), (&estimate, 1.0))),
        )
    };
    let sums: nalgebra::Vector3<f64> =
        (0..20).into_par_iter().map(excess).collect::<Vec<_>>().into_iter().sum();
    println!("{name}: stream {:.2}, published {:.2}", sums[1] / sums[0], sums[2] / sums[0]);
    sums[1] / sums[0]
}

#[test]
fn one_pass_excess_loss_is_bounded_on_qubits() {
    for (d, noise) in
        [2, 4].into_iter().flat_map(|d| [0.0, 0.03, 0.1, 0.25, 0.5].map(|noise| (d, noise)))
    {
        let ratio = excess_ratio(&format!("d = {d}, noise {noise}"), |seed| {
            build_pauli_problem(&Random::new(seed + 100).state(d, 1, noise, true))
        });
        assert!(ratio <= if noise > 0.0 { 2.0 } else { 6.0 }, "d = {d}, noise {noise}: {ratio}");
    }
}

#[test]
fn one_pass_excess_loss_is_bounded_on_simplex() {
    for (present, max_ratio) in [(8, 2.0), (4, 10.0)] {
        let ratio = excess_ratio(&format!("simplex, {present} of 8 present"), |seed| {
            let random = &mut Random::new(seed + 100);
            let mut rows = DMatrix::from_fn(8, 64, |_, _| random.unit().powi(4));
            rows.row_iter_mut().for_each(|mut column| column /= column.sum());
            let truth =
                DVector::from_fn(8, |j, _| if j < present { 0.1 + random.unit() } else { 0.0 });
            let counts = (rows.transpose() * truth).as_slice().to_vec();
            Problem {
                domain: DomainKind::Simplex,
                dim: 8,
                operators: Operators::Rows(rows.as_slice().to_vec()),
                counts,
                background: None,
            }
        });
        assert!(ratio <= max_ratio, "{present} present: {ratio}");
    }
}

#[test]
fn tracks_jump_from_h_to_d_within_ten_half_lives() {
    let kets = product_kets(1);
    let [h, d] = [&kets[0], &kets[2]].map(|ket| build_pauli_problem(&projector(ket)));
    for (half_life, seed) in [300, 1000, 10_000]
        .into_iter()
        .flat_map(|half_life| (0..5).map(move |seed| (half_life, seed)))
    {
        let before = draw_events(&h.counts, 300_000, seed);
        assert!(probability(&kets[0], &run_stream(&h, before.clone(), half_life)) > 0.99);
        let events = [before, draw_events(&d.counts, 10 * half_life as usize, seed + 50)].concat();
        let fidelity = probability(&kets[2], &run_stream(&h, events.clone(), half_life));
        println!("half-life {half_life}: fidelity {fidelity:.4}");
        assert!(fidelity > 0.99, "half-life {half_life}: {fidelity}");
        assert!(probability(&kets[2], &run_stream(&h, events, 0)) < 0.9);
    }
}

#[test]
fn absent_component_recovers() {
    let rows = Operators::Rows(vec![0.7, 0.3, 0.3, 0.7]);
    let problem = Problem {
        domain: DomainKind::Simplex,
        dim: 2,
        operators: rows,
        counts: vec![1.0; 2],
        background: None,
    };
    let events =
        [draw_events(&[0.8, 0.2], 1_000_000, 1), draw_events(&[0.4, 0.6], 50_000, 2)].concat();
    let weight = run_stream(&problem, events, 2000)[(1, 1)].re;
    assert!((weight - 0.75).abs() < 0.08, "{weight}");
}

#[test]
fn converges_on_sequential_settings() {
    for (d, noise, cycles) in
        [(2, 0.1, 1), (2, 0.0, 10), (4, 0.05, 1), (4, 0.05, 10), (4, 0.3, 1000)]
    {
        let random = &mut Random::new(cycles);
        let state = random.state(d, 1, noise, true);
        let mut problem = build_pauli_problem(&state);
        let scale = 1e6 / cycles as f64 / problem.counts.iter().sum::<f64>();
        let Operators::Kets(kets) = &problem.operators else { unreachable!() };
        let (mut stream, mut events) = (Stream::on(States::new(Dyn(d))), Vec::new());
        for _ in 0..cycles {
            let counts: Vec<f64> = problem
                .counts
                .iter()
                .map(|probability| random.poisson(scale * probability))
                .collect();
            stream.push_counts(&Kets(kets), &counts).unwrap();
            events.extend(
                counts
                    .iter()
                    .enumerate()
                    .flat_map(|(outcome, &count)| vec![outcome as u32; count as usize]),
            );
        }
        problem.counts = histogram(&events, problem.counts.len());
        let errors =
            [matrix_of(States::new(Dyn(d)), &stream.point()), run_stream(&problem, events, 0)]
                .map(|estimate| distance(&estimate, &state));
        println!("d = {d}, {cycles} cycles: errors {errors:?}");
        assert!(errors[0] < 0.01 && errors[1] < 0.01, "d = {d}, {cycles} cycles: {errors:?}");
    }
}

/// The largest error of an entry after this many events of two qubits, counted in batches.
fn compute_max_error<E: Entry>(events: f64) -> f64 {
    let random = &mut Random::new(7);
    let state = random.state(4, 1, 0.1, true);
    let Problem { operators: Operators::Kets(kets), counts: probabilities, .. } =
        build_pauli_problem(&state)
    else {
        unreachable!()
    };
    let (kets, domain): (Vec<E>, _) = (cast(&kets), Density::<E, _>::new(Dyn(4)));
    let (mut stream, mut processed) = (Stream::on(domain), 0.0);
    while processed < events {
        // The same batches in both precisions, about as long as the stream asks for.
        let batch = 10.0 + 2.0 * f64::sqrt(processed);
        let counts: Vec<f64> = probabilities
            .iter()
            .map(|probability| random.poisson(batch * probability / 9.0))
            .collect();
        stream.push_counts(&Kets(&kets), &counts).unwrap();
        processed += batch;
    }
    distance(&matrix_of(domain, &stream.point()), &state)
}

#[test]
fn f32_matches_f64_after_billion_events() {
    for events in [2e7, 1e9] {
        let (single, double) =
            (compute_max_error::<Complex<f32>>(events), compute_max_error::<C>(events));
        println!("{events:e} events: f32 {single:e}, f64 {double:e}");
        assert!(single <= (2.0 * double).max(1e-4) && double < 4.0 / events.sqrt());
    }
}

#[test]
#[ignore = "takes a minute"]
fn long_f32_matches_f64_after_billion_single_events() {
    let state = Random::new(8).state(2, 1, 0.1, true);
    let problem = build_pauli_problem(&state);
    let method =
        Method::Stream { half_life: 0, events: Events::Drawn { count: 1_000_000_000, seed: 1 } };
    let error = |precision| {
        let solution =
            solve(&problem, &Settings { method: method.clone(), precision, ..Settings::default() });
        distance(&solution.unwrap().estimate.matrix(), &state)
    };
    let (single, double) =
        rayon::join(|| error(host::solver::Precision::F32), || error(host::solver::Precision::F64));
    println!("f32 {single:e}, f64 {double:e}");
    assert!(single <= (2.0 * double).max(1e-4));
}
