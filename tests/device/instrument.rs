//! The instrument program under QEMU: its interrupt, and its behaviour on an unreliable link.

use std::net::TcpStream;
use std::time::{Duration, Instant};

use host::device::Board;
use host::device::instrument::link::RetryPolicy;
use host::device::instrument::{Device, Instrument, connect};
use host::error::{ErrorKind, Result};
use host::model::problem::DomainKind::{Hermitian, Simplex};
use host::model::problem::Problem;
use host::solver::{self, OutcomeSelection, Precision, Prepared, Settings};
use lbsda_core::stream::{Sampler, Slot, default_rng};
use lbsda_protocol::{Detector, Layout, Progress, Set, Source, Streaming};

use crate::noise::NoisyTransport;
use crate::problems::random_problem;

const STREAM: Streaming = Streaming::Stream { half_life: 0 };

fn load(instrument: &mut Instrument, problem: &Problem, streaming: Streaming) {
    let prepared = Prepared::new(problem, OutcomeSelection::All).unwrap().to_f32();
    prepared.load_onto(instrument, streaming).unwrap();
}

/// Asserts that a cold fit on the board has the bits of this problem's fit on the host.
fn assert_fit_matches_host(instrument: &mut Instrument, problem: &Problem) {
    let settings = Settings { precision: Precision::F32, gap: 0.5, ..Settings::default() };
    let host =
        solver::solve_prepared(&Prepared::new(problem, OutcomeSelection::All).unwrap(), &settings)
            .unwrap();
    let fitted = instrument.fit(0.5, None).unwrap();
    assert_eq!((fitted.gap.into(), fitted.signal.into()), (host.gap, host.signal));
    let expected =
        host.estimate.to_point(host::linalg::States::new(host::linalg::Dyn(problem.dim))).unwrap();
    let actual = instrument.read_estimate(Source::Fit).unwrap();
    // The host has normalised its point once more, in f64.
    let trace: f64 = actual.iter().step_by(problem.dim + 1).copied().map(f64::from).sum();
    for (actual, expected) in actual.into_iter().zip(expected) {
        assert!((f64::from(actual) / trace - expected).abs() < 1e-12, "{actual} {expected}");
    }
}

fn wait_for_events(instrument: &mut Instrument, events: u64) -> Progress {
    let started = Instant::now();
    loop {
        let progress = instrument.read_progress().unwrap();
        if progress.detected + progress.dropped >= events {
            return progress;
        }
        assert!(started.elapsed() < Duration::from_secs(120), "{progress:?}");
    }
}

#[test]
#[ignore = "needs QEMU"]
fn events_are_counted_once_during_fits() {
    const EVENTS: u64 = 20_000;
    let problem = random_problem(Hermitian, 4, 36);
    let mut slots = [Slot::default(); 36];
    let (sampler, mut rng) = (Sampler::new(&problem.counts, &mut slots).unwrap(), default_rng(5));
    let simulated_events: Vec<_> = (0..EVENTS).map(|_| sampler.draw(&mut rng) as u32).collect();
    let expected = Problem { counts: solver::histogram(&simulated_events, 36), ..problem.clone() };

    for board in Board::ALL {
        let mut instrument = Instrument::connect(&Device::Qemu(board)).unwrap();
        load(&mut instrument, &problem, STREAM);
        instrument.add_counts(&problem.counts).unwrap();
        instrument.start_detector(Detector::Simulated { seed: 5, events: EVENTS }).unwrap();

        let mut interrupted_fits = 0;
        while wait_for_events(&mut instrument, 1).detected < EVENTS {
            let fitted = instrument.fit(0.1, Some(Source::Stream)).unwrap();
            // The fit used a snapshot of the counts, while the interrupt kept counting.
            interrupted_fits +=
                u32::from((fitted.signal as u64) < instrument.read_progress().unwrap().detected);
        }
        let progress = instrument.read_progress().unwrap();
        assert_eq!((progress.detected, progress.dropped), (EVENTS, 0), "{board}");
        assert!(interrupted_fits > 0, "{board}");
        assert!(progress.spare_stack >= 512, "{board}: {progress:?}");
        assert_fit_matches_host(&mut instrument, &expected);

        let [fit, stream] =
            [Source::Fit, Source::Stream].map(|source| instrument.read_estimate(source).unwrap());
        assert!(
            fit.iter().zip(&stream).all(|(a, b)| (a - b).abs() < 0.05),
            "{board}: {fit:?} {stream:?}"
        );
    }
}

fn simplex_layout(dim: u16, outcomes: u32, streaming: Streaming) -> Layout {
    Layout { set: Set::Simplex, dim, outcomes, background: false, streaming }
}

#[test]
#[ignore = "needs QEMU"]
fn impossible_events_are_dropped() {
    let mut instrument = Instrument::connect(&Device::Qemu(Board::default())).unwrap();
    instrument.load(simplex_layout(2, 3, Streaming::Off), &[1.0, 0.0, 0.0, 1.0, 0.0, 0.0]).unwrap();
    instrument.add_counts(&[1.0, 1.0, 2.0]).unwrap();
    instrument.start_detector(Detector::Simulated { seed: 1, events: 1000 }).unwrap();
    let Progress { detected, dropped, .. } = wait_for_events(&mut instrument, 1000);
    assert_eq!(detected + dropped, 1000);
    assert!((430..570).contains(&dropped), "{dropped}");
    assert_eq!(instrument.fit(0.1, None).unwrap().signal, detected as f32);
}

#[test]
#[ignore = "needs QEMU"]
fn invalid_requests_preserve_state() {
    fn assert_rejected<T: std::fmt::Debug>(result: Result<T>, reason: &str) {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
    let mut board = Instrument::connect(&Device::Qemu(Board::Microbit)).unwrap();
    assert_rejected(board.fit(0.1, None), "does not apply");
    assert_rejected(board.load(simplex_layout(17, 2, STREAM), &[0.5; 34]), "up to 16 components");
    assert_rejected(board.load(simplex_layout(2, 9999, STREAM), &[]), "at this size 99 outcomes");
    assert_rejected(board.load(simplex_layout(2, 2, STREAM), &[1.0, 0.0, 0.0, f32::NAN]), "NaN");
    assert_rejected(board.load(simplex_layout(2, 2, STREAM), &[0.5; 5]), "too large");
    board.load(simplex_layout(2, 2, STREAM), &[1.0, 0.0]).unwrap();
    assert_rejected(board.add_counts(&[1.0, 1.0]), "does not apply");

    board.load(simplex_layout(2, 2, STREAM), &[1.0, 0.0, 0.0, 1.0]).unwrap();
    assert_rejected(board.fit(0.1, None), "no counts");
    assert_rejected(board.read_estimate(Source::Fit), "does not apply");
    // Added one by one in f32, the single counts would be lost to rounding.
    for counts in [[f64::from(3 << 24), f64::from(1 << 24)]].into_iter().chain([[1.0, 1.0]; 8]) {
        board.add_counts(&counts).unwrap();
    }
    assert_rejected(board.add_counts(&[5.0, -1.0]), "negative");
    assert_rejected(board.add_counts(&[5.0, 1e300]), "out of range");
    assert_rejected(board.add_counts(&[5.0; 3]), "size");
    assert_rejected(board.add_events(&[2]), "size");
    assert_rejected(board.start_detector(Detector::Pins), "does not apply");
    board.add_counts(&[1e9]).unwrap();
    assert_eq!(board.fit(100.0, None).unwrap().signal, ((4 << 24) + 16) as f32);
    assert!((board.read_estimate(Source::Fit).unwrap()[0] - 0.75).abs() < 1e-3);

    board.reset().unwrap();
    assert_rejected(board.read_estimate(Source::Fit), "does not apply");
}

#[test]
#[ignore = "needs QEMU"]
fn noisy_link_and_host_restart_preserve_result() {
    let (stream, _qemu) = connect::start_emulator(Board::default()).unwrap();
    let retry_policy =
        RetryPolicy { interval: Duration::from_millis(40), ..crate::noise::FAST_RETRY };
    let open_session = |stream: &TcpStream, seed| {
        Instrument::from_transport(
            NoisyTransport::new(stream.try_clone().unwrap(), seed),
            retry_policy,
        )
        .unwrap()
    };
    let problem = random_problem(Hermitian, 4, 36);

    let mut first = open_session(&stream, 1);
    load(&mut first, &random_problem(Simplex, 3, 5), STREAM);
    load(&mut first, &problem, STREAM);
    first.add_counts(&problem.counts).unwrap();
    // This host disconnects within a cycle, which the board must then discard.
    first.add_counts(&problem.counts[..28]).unwrap();

    let mut second = open_session(&stream, 2);
    let events: Vec<u16> = (0..36 * 20).map(|event| event % 36).collect();
    second.add_events(&events).unwrap();
    second.add_counts(&problem.counts).unwrap();
    let counts = problem.counts.iter().map(|count| 2.0 * count + 20.0).collect();
    assert_fit_matches_host(&mut second, &Problem { counts, ..problem });
    assert!(first.read_progress().unwrap_err().to_string().contains("took it over"));
}

#[test]
#[ignore = "needs QEMU"]
fn disconnection_is_device_error() {
    let (stream, qemu) = connect::start_emulator(Board::default()).unwrap();
    let mut instrument = Instrument::from_transport(stream, RetryPolicy::default()).unwrap();
    drop(qemu);
    let error = instrument.read_progress().unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Device(_)), "{error}");
}
