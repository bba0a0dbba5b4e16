//! `Stream` with a half-life: its bias on a steady source, and its response to a change.
//! Run with `--nocapture` for the figures.

use lbsda_core::quantum::{Entangled, Polarization, State};
use lbsda_core::stream::{Sampler, Slot};
use lbsda_core::traits::{Domain, Operator, Table};
use lbsda_core::{Hermitian, Simplex, Stream, Whitening};
use nalgebra::{Complex, Matrix4, SVector, Vector2, Vector4};

use crate::random::Random;
use crate::states::cast;

type Qubits = Hermitian<f32, 4>;
type Ket = Vector4<Complex<f32>>;
type Matrix = Matrix4<Complex<f32>>;

const HALF_LIFE: f64 = 1e5;

/// The settings and counts of James, Kwiat, Munro and White, Phys. Rev. A 64, 052312 (2001).
const JAMES: &str = include_str!("../../../firmware-example/src/james.csv");

fn build_product_ket(first: char, second: char) -> Ket {
    let ket = |letter| Polarization::from_letter(letter).unwrap().ket::<f32>();
    ket(first).kronecker(&ket(second))
}

fn read_james() -> (Vec<Ket>, Vec<f64>) {
    let row = |line: &str| {
        let (letters, count) = line.split_once(',')?;
        let count = count.parse::<f64>().ok()?;
        Some((build_product_ket(letters.chars().next()?, letters.chars().nth(1)?), count))
    };
    JAMES.lines().filter_map(row).unzip()
}

fn build_balanced_kets() -> Vec<Ket> {
    "HVDARL"
        .chars()
        .flat_map(|first| "HVDARL".chars().map(move |second| build_product_ket(first, second)))
        .collect()
}

/// `ket` with as much white noise as leaves this fidelity.
fn add_white_noise(ket: &Ket, fidelity: f32) -> Matrix {
    let noise = (1.0 - fidelity) / 0.75;
    (ket * ket.adjoint()).scale(1.0 - noise) + Matrix::identity().scale(noise / 4.0)
}

fn compute_rates(kets: &[Ket], state: &Matrix) -> Vec<f64> {
    kets.iter().map(|ket| ket.dotc(&(state * ket)).re.max(0.0).into()).collect()
}

fn draw_counts(random: &mut Random, rates: &[f64], events: f64) -> Vec<f64> {
    let total: f64 = rates.iter().sum();
    rates.iter().map(|rate| random.poisson(events * rate / total)).collect()
}

/// Adds `events` events in calls of `events_per_call`. A value of 1 selects `push`.
fn push_events<D: Domain, O: Operator<D>>(
    stream: &mut Stream<D>,
    (operators, rates): (&[O], &[f64]),
    (events, events_per_call): (f64, f64),
    random: &mut Random,
) where
    [O]: Table<D>,
{
    let mut slots = vec![Slot::default(); rates.len()];
    let sampler = Sampler::new(rates, &mut slots).unwrap();
    for _ in 0..(events / events_per_call).ceil() as u64 {
        if events_per_call == 1.0 {
            stream.push(&operators[sampler.draw(&mut random.0)]).unwrap();
        } else {
            stream.push_counts(operators, &draw_counts(random, rates, events_per_call)).unwrap();
        }
    }
}

/// A stream on whitened settings, with a simulated source.
struct Experiment {
    whitening: Whitening<Qubits>,
    whitened_kets: Vec<Ket>,
    stream: Stream<Qubits>,
    half_life: f64,
    random: Random,
}

impl Experiment {
    fn new(kets: &[Ket], half_life: f64, seed: u64) -> Self {
        let whitening = Whitening::<Qubits>::new(kets).unwrap();
        let whitened_kets = kets.iter().map(|ket| whitening.ket(ket)).collect();
        let stream = Stream::new().with_half_life(half_life as u32);
        Self { whitening, whitened_kets, stream, half_life, random: Random::new(seed) }
    }

    /// Runs for at least `half_lives`, and returns the physical state.
    fn run(&mut self, rates: &[f64], half_lives: f64, events_per_call: f64) -> Matrix {
        let events = (half_lives * self.half_life, events_per_call);
        push_events(&mut self.stream, (&self.whitened_kets, rates), events, &mut self.random);
        self.whitening.restore(&self.stream.estimate()).unwrap()
    }
}

fn compute_bell_fidelity(state: &Matrix) -> f32 {
    let bell: Ket = Entangled::PhiPlus.ket();
    bell.dotc(&(state * bell)).re
}

/// Φ⁺ with the white noise that leaves this fidelity.
fn build_werner_state(fidelity: f32) -> Matrix {
    add_white_noise(&Entangled::PhiPlus.ket(), fidelity)
}

/// A mixture of Φ⁺ and `other` with this fidelity to Φ⁺.
fn build_bell_mixture(other: Entangled, fidelity: f32) -> Matrix {
    build_werner_state(1.0).scale(fidelity)
        + add_white_noise(&other.ket(), 1.0).scale(1.0 - fidelity)
}

/// The mean fidelity to Φ⁺ and the mean smallest eigenvalue over 30 readings, after ten half-lives.
fn measure_steady_state(kets: &[Ket], rates: &[f64], events_per_call: f64) -> [f32; 2] {
    let mut sums = [0.0; 2];
    for seed in 0..3 {
        let mut experiment = Experiment::new(kets, HALF_LIFE, seed);
        experiment.run(rates, 9.0, events_per_call);
        for _ in 0..30 {
            let state = experiment.run(rates, 1.0, events_per_call);
            sums[0] += compute_bell_fidelity(&state);
            sums[1] += State::new(&state).eigenvalues()[3];
        }
    }
    sums.map(|sum| sum / 90.0)
}

/// Asserts on the error of the fidelity five half-lives after the source changes from the rates
/// `before` to the state `after`. The error is a mean over 8 seeds, which removes most shot noise.
fn assert_response(
    (name, kets): (&str, &[Ket]),
    (before, after): (&[f64], &Matrix),
    (half_life, events_per_call): (f64, f64),
    tolerance: f32,
) {
    let measure_error = |seed| {
        let mut experiment = Experiment::new(kets, half_life, seed);
        experiment.run(before, 15.0, events_per_call);
        let state = experiment.run(&compute_rates(kets, after), 5.0, events_per_call);
        compute_bell_fidelity(&state) - compute_bell_fidelity(after)
    };
    let error = (0..8).map(measure_error).sum::<f32>() / 8.0;
    let case = format!("{name}, {} settings, half-life {half_life:e}", kets.len());
    println!("{case}, {events_per_call:e} a call: {error:+.4}");
    assert!(error.abs() < tolerance, "{case}, {events_per_call:e} a call: error {error}");
}

#[test]
fn steady_source_has_no_bias() {
    let ((unbalanced, measured), bell) = (read_james(), Entangled::PhiPlus.ket());
    let simulated = |kets: &[Ket], fidelity: f32| {
        (
            kets.to_vec(),
            compute_rates(kets, &add_white_noise(&bell, fidelity)),
            fidelity,
            (1.0 - fidelity) / 3.0,
        )
    };
    for (kets, rates, fidelity, min_eigenvalue) in [
        simulated(&build_balanced_kets(), 0.9),
        simulated(&unbalanced, 0.9),
        simulated(&unbalanced, 0.99),
        (unbalanced.clone(), measured, 0.9597, 0.0),
    ] {
        for events in [1.0, 700.0, 1e4, 1e5, 4e5, 4e6, 1e9] {
            let actual = measure_steady_state(&kets, &rates, events);
            let case = format!("{} settings, fidelity {fidelity}, {events:e} a call", kets.len());
            println!(
                "{case}: bias {:+.4}, smallest eigenvalue {:.4}",
                actual[0] - fidelity,
                actual[1]
            );
            assert!((actual[0] - fidelity).abs() < 0.005, "{case}: {actual:?}");
            assert!(actual[1] >= 0.5 * min_eigenvalue, "{case}: {actual:?}");
        }
    }
}

#[test]
fn long_call_converges_to_its_frequencies() {
    let kets = [Polarization::H, Polarization::V].map(Polarization::ket::<f32>);
    let rows = [Vector2::new(1.0_f32, 0.0), Vector2::new(0.0, 1.0)];
    for (half_life, events) in [(1, 1e4), (100, 1e4), (1000, 1e6), (100_000, 1e9), (1000, 1e18)] {
        let mut qubit = Stream::<Hermitian<f32, 2>>::new().with_half_life(half_life);
        let mut simplex = Stream::<Simplex<f32, 2>>::new().with_half_life(half_life);
        for fraction in [0.9, 0.9, 0.2, 1.0, 1.0, 0.5, 0.0, 0.9] {
            let counts = [fraction * events, (1.0 - fraction) * events];
            qubit.push_counts(&kets, &counts).unwrap();
            simplex.push_counts(&rows, &counts).unwrap();
            let actual = [qubit.estimate()[(0, 0)].re, simplex.estimate()[0]];
            let is_close = |actual: &f32| (f64::from(*actual) - fraction).abs() < 1e-3;
            assert!(
                actual.iter().all(is_close),
                "{half_life}, {events:e}: {actual:?} for {fraction}"
            );
        }
    }
}

#[test]
fn long_call_moves_between_pure_states() {
    let (kets, random) = (build_balanced_kets(), &mut Random::new(1));
    let mut stream = Stream::<Qubits>::new().with_half_life(HALF_LIFE as u32);
    for call in 0..60 {
        let ket =
            if call % 3 == 0 { kets[call / 2] } else { Ket::from_vec(cast(&random.ket(4, true))) };
        let state = add_white_noise(&ket, [1.0, 1.0, 1.0, 0.99, 0.8][call % 5]);
        let events = 10_f64.powf(7.0 + 5.0 * random.unit());
        stream
            .push_counts(&kets[..], &draw_counts(random, &compute_rates(&kets, &state), events))
            .unwrap();
        let error = (stream.estimate() - state).norm();
        assert!(error < 0.01, "call {call}, of {events:e} events: {error}");
    }
}

#[test]
fn responds_to_fidelity_drop_at_any_call_size() {
    for kets in [read_james().0, build_balanced_kets()] {
        let (before, after) =
            (compute_rates(&kets, &build_werner_state(1.0)), build_werner_state(0.9));
        for events_per_call in [1.0, 700.0, 1e4, 1e5, 2.5e5] {
            assert_response(
                ("1 to 0.9", &kets),
                (&before, &after),
                (HALF_LIFE, events_per_call),
                0.01,
            );
        }
    }
}

#[test]
fn responds_to_fidelity_drop_at_any_half_life() {
    for kets in [read_james().0, build_balanced_kets()] {
        let (before, after) =
            (compute_rates(&kets, &build_werner_state(1.0)), build_werner_state(0.9));
        // At 1e3 events, the shot noise of one reading on the 16 settings is 0.04.
        for (half_life, tolerance) in [(1e3, 0.03), (1e4, 0.01), (1e6, 0.01), (1e7, 0.01)] {
            let timing = (half_life, f64::sqrt(half_life).round());
            assert_response(("1 to 0.9", &kets), (&before, &after), timing, tolerance);
        }
    }
}

#[test]
fn responds_to_other_state_changes() {
    let werner = build_werner_state;
    // The last number is the tolerance on the 16 settings, which converge slowly to a state of low
    // rank. On the 36 settings it is always 0.01.
    for (name, before, after, unbalanced_tolerance) in [
        ("1 to 0.97", werner(1.0), werner(0.97), 0.01),
        ("1 to 0.6", werner(1.0), werner(0.6), 0.01),
        ("0.99 to 0.95", werner(0.99), werner(0.95), 0.01),
        ("0.9 to 0.8", werner(0.9), werner(0.8), 0.01),
        ("0.9 to 0.95", werner(0.9), werner(0.95), 0.01),
        ("0.6 to 0.9", werner(0.6), werner(0.9), 0.01),
        ("phase flips", werner(1.0), build_bell_mixture(Entangled::PhiMinus, 0.9), 0.01),
        ("Φ⁺ to Ψ⁻", werner(1.0), build_bell_mixture(Entangled::PsiMinus, 0.0), 0.01),
        ("0.9 to 1", werner(0.9), werner(1.0), 0.015),
        ("bit flips", werner(1.0), build_bell_mixture(Entangled::PsiPlus, 0.9), 0.025),
    ] {
        for (kets, tolerance) in
            [(read_james().0, unbalanced_tolerance), (build_balanced_kets(), 0.01)]
        {
            let before = compute_rates(&kets, &before);
            assert_response((name, &kets), (&before, &after), (HALF_LIFE, 700.0), tolerance);
        }
    }
}

#[test]
fn responds_to_change_from_boundary_optimum() {
    // The optimum of the measured counts has a zero eigenvalue with a nonzero multiplier.
    let ((kets, measured), after) = (read_james(), build_werner_state(0.9));
    for events_per_call in [700.0, 1e5] {
        let timing = (HALF_LIFE, events_per_call);
        assert_response(("James counts to 0.9", &kets), (&measured, &after), timing, 0.01);
    }
}

#[test]
fn response_does_not_depend_on_earlier_call_size() {
    let kets = build_balanced_kets();
    let [before, after] =
        [1.0, 0.9].map(|fidelity| compute_rates(&kets, &build_werner_state(fidelity)));
    for earlier in [700.0, 1e5, 1e11] {
        for later in [700.0, 1e4, 1e5] {
            let mut experiment = Experiment::new(&kets, HALF_LIFE, 2);
            experiment.run(&before, 100.0, earlier);
            let fidelity = compute_bell_fidelity(&experiment.run(&after, 5.0, later));
            assert!(
                (fidelity - 0.9).abs() < 0.01,
                "{earlier:e} a call, then {later:e}: {fidelity}"
            );
        }
    }
}

#[test]
fn responds_to_amplitude_changes_on_simplex() {
    type Amplitudes = SVector<f32, 8>;
    let random = &mut Random::new(3);
    let mut rows: Vec<Amplitudes> =
        (0..32).map(|_| Amplitudes::from_fn(|_, _| random.unit().powi(4) as f32)).collect();
    let column_sums: Amplitudes = rows.iter().sum();
    rows.iter_mut().for_each(|row| row.component_div_assign(&column_sums));
    let sources = [
        [0.5, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        [0.45, 0.45, 0.1, 0.0, 0.0, 0.0, 0.0, 0.0],
        [0.35, 0.35, 0.05, 0.05, 0.05, 0.05, 0.05, 0.05],
        [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.5],
    ]
    .map(Amplitudes::from);
    for (before, after) in [(0, 1), (1, 0), (0, 2), (2, 0), (0, 3)] {
        for events_per_call in [1.0, 1e3, 1e5] {
            let mut stream = Stream::<Simplex<f32, 8>>::new().with_half_life(HALF_LIFE as u32);
            for (source, half_lives) in [(sources[before], 15.0), (sources[after], 5.0)] {
                let rates: Vec<f64> = rows.iter().map(|row| row.dot(&source).into()).collect();
                let events = (half_lives * HALF_LIFE, events_per_call);
                push_events(&mut stream, (&rows, &rates), events, random);
            }
            let error = (stream.estimate() - sources[after]).amax();
            assert!(error < 0.01, "{before} to {after}, {events_per_call:e} a call: error {error}");
        }
    }
}

#[test]
fn steady_source_has_few_false_detections() {
    for kets in [read_james().0, build_balanced_kets()] {
        for fidelity in [1.0, 0.99, 0.9, 0.5] {
            let rates = compute_rates(&kets, &build_werner_state(fidelity));
            let mut experiment = Experiment::new(&kets, HALF_LIFE, 4);
            experiment.run(&rates, 10.0, 700.0);
            // A detection more than halves the batch size.
            let is_detection = |_: &u32| {
                let previous_size = experiment.stream.batch_size();
                experiment.run(&rates, 0.1, 700.0);
                experiment.stream.batch_size() < previous_size * 3 / 4
            };
            let detections = (0..10_000).filter(is_detection).count();
            println!(
                "{} settings, fidelity {fidelity}: {detections} in 1,000 half-lives",
                kets.len()
            );
            assert!(detections <= 20, "fidelity {fidelity}: {detections} in 1,000 half-lives");
        }
    }
}
