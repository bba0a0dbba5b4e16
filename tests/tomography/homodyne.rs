//! Homodyne tomography, on events drawn from closed forms.

use std::f64::consts::{FRAC_1_PI, SQRT_2, TAU};
use std::io::Write;
use std::process::{Command, Stdio};

use lbsda_core::domain::Const;
use lbsda_core::quantum::{Loss, State, quadrature_ket};
use nalgebra::{Complex, SMatrix};
use rand_distr::{ChiSquared, Distribution, Normal, StandardUniform};
use serde_json::{Value, json};

use crate::lab::*;

const ALPHA: Complex<f64> = Complex::new(0.6, 0.8);

fn coherent(dim: usize) -> Ket {
    let factorial = |n: usize| (1..=n).product::<usize>() as f64;
    Ket::from_fn(dim, |n, _| ALPHA.powi(n as i32) / factorial(n).sqrt() * (-0.5f64).exp())
}

/// A coherent state stays one under loss, and its quadratures are Gaussian.
fn coherent_events(efficiency: f64, phases: usize, events: usize) -> String {
    let mut rng = rng(50);
    let mut row = |index: usize| {
        let phase = (index * 389 % phases) as f64 * TAU / phases as f64;
        let mean = (2.0 * efficiency).sqrt() * (ALPHA * Complex::cis(phase)).re;
        format!("{phase},{}\n", Normal::new(mean, 0.5f64.sqrt()).unwrap().sample(&mut rng))
    };
    (0..events).map(&mut row).collect()
}

/// A lost photon leaves the vacuum. Otherwise 2x² is χ² with three degrees of freedom.
fn single_photon_events(efficiency: f64, events: usize) -> String {
    let mut rng = rng(51);
    let mut row = |_| {
        let [phase, sign, loss]: [f64; 3] = StandardUniform.sample(&mut rng);
        let square =
            ChiSquared::new(if loss < efficiency { 3.0f64 } else { 1.0 }).unwrap().sample(&mut rng);
        format!("{},{}\n", phase * TAU, (square / 2.0).sqrt().copysign(sign - 0.5))
    };
    (0..events).map(&mut row).collect()
}

fn homodyne(events: &str, options: &str) -> Value {
    run("homodyne", events, &options.split(' ').collect::<Vec<_>>())
}

#[test]
fn lossy_operators_integrate_to_identity() {
    for loss in [1.0, 0.6].map(|efficiency| Loss::new(efficiency).unwrap()) {
        let terms = (-200..=200).map(|step| loss.operator::<12>(0.7, f64::from(step) / 20.0));
        let integral = terms.sum::<SMatrix<_, 12, 12>>().scale(0.05);
        assert_near((integral - SMatrix::<Complex<f64>, 12, 12>::identity()).norm(), 0.0, 1e-10);
    }
}

#[test]
fn coherent_state_matches_closed_forms() {
    let matrix = SMatrix::<_, 20, 20>::from_column_slice(pure(&coherent(20)).as_slice());
    let state = State::<f64, Const<20>>::new(&matrix);
    for (phase, x) in [(0.0, 0.3), (1.0, -1.2), (4.0, 2.5)] {
        let density = |efficiency: f64| {
            let mean = (2.0 * efficiency).sqrt() * (ALPHA * Complex::cis(phase)).re;
            (-(x - mean).powi(2)).exp() * FRAC_1_PI.sqrt()
        };
        let ket = quadrature_ket::<f64, 20>(phase, x);
        assert_near(ket.dotc(&(matrix * ket)).re, density(1.0), 1e-8);
        assert_near(
            (Loss::new(0.7).unwrap().operator(phase, x) * matrix).trace().re,
            density(0.7),
            1e-8,
        );
        let offset = Complex::new(x, phase) - ALPHA * SQRT_2;
        assert_near(state.wigner(x, phase), FRAC_1_PI * (-offset.norm_sqr()).exp(), 1e-8);
    }
    assert_near(state.mean_photons(), 1.0, 1e-10);
}

#[test]
fn recovers_coherent_state() {
    let events = coherent_events(0.8, 1000, 20_000);
    let result = homodyne(&events, "--max-photons 7 --efficiency 0.8 --target coherent:0.6+0.8i");
    assert_near(number(&result["fidelity"]), probability(&estimate(&result), &coherent(8)), 1e-4);
    assert!(number(&result["fidelity"]) > 0.98 && number(&result["gap"]) <= 0.1, "{result}");
    assert_eq!(result["warnings"], json!([]));
}

#[test]
fn efficiency_corrects_loss() {
    let events = single_photon_events(0.6, 20_000);
    let corrected = homodyne(&events, "--max-photons 4 --efficiency 0.6 --target fock:1");
    assert!(number(&corrected["fidelity"]) > 0.93 && number(&corrected["wigner_origin"]) < -0.27);
    assert_near(
        number(&homodyne(&events, "--max-photons 4 --target fock:1")["fidelity"]),
        0.6,
        0.02,
    );
}

#[test]
fn certifies_states_with_nodes() {
    // Events beside a node of the density curve the loss far more than their neighbours do.
    let events = simulate("fock:3 --format homodyne --counts 100000");
    let result = homodyne(&events, "--max-photons 6 --target fock:3 --gap 1e-3");
    assert!(number(&result["gap"]) <= 1e-3 && number(&result["fidelity"]) > 0.995, "{result}");
}

#[test]
fn stream_from_stdin_matches_stored_fit() {
    let events = coherent_events(0.8, 1000, 50_000);
    let mut child = Command::new(env!("CARGO_BIN_EXE_lbsda"))
        .args(
            "homodyne - --stream --max-photons 5 --efficiency 0.8 --every 20000 --json".split(' '),
        )
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(events.as_bytes()).unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let results: Vec<Value> =
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        results.iter().map(|item| number(&item["counts"])).collect::<Vec<_>>(),
        [2e4, 4e4, 5e4]
    );
    let certified = homodyne(&events, "--max-photons 5 --efficiency 0.8");
    assert_near(trace_distance(&estimate(&results[2]), &estimate(&certified)), 0.0, 0.003);
}

#[test]
fn stream_is_independent_of_event_order() {
    let events = simulate("cat:2 --format homodyne --counts 20000 --efficiency 0.8");
    let options = "--max-photons 13 --efficiency 0.8 --target cat:2";
    let fitted = number(&homodyne(&events, options)["fidelity"]);
    let mut by_phase: Vec<&str> = events.lines().skip(1).collect();
    by_phase.sort_unstable();
    let streamed = homodyne(&by_phase.join("\n"), &format!("{options} --stream"));
    assert_near(number(&streamed["fidelity"]), fitted, 0.005);
    // Without the coherence the fidelity would be 1/2. The fit's own r.m.s. error is about 0.08.
    assert!(number(&streamed["intervals"]["fidelity"][0]) > 0.7, "{}", streamed["intervals"]);
}

#[test]
fn single_phase_leaves_state_undetermined() {
    let events = simulate("fock:1 --format homodyne --counts 5000 --efficiency 0.6");
    let quadratures = events.lines().skip(1).map(|row| row.split_once(',').unwrap().1);
    let at_zero: String = quadratures.map(|x| format!("0,{x}\n")).collect();
    let result = homodyne(&at_zero, "--max-photons 3 --target coherent:0.8i");
    assert!(result["fidelity"].is_null() && result["purity"].is_null(), "{result}");
}

#[test]
fn errors_match_fisher_information() {
    let result =
        homodyne(&single_photon_events(0.5, 4000), "--max-photons 1 --errors --resamples 200");
    // The Fisher information of the photon's fraction is the integral of (p₁ − p₀)²/p, at p = (p₀ + p₁)/2.
    let information = |x: f64| (-x * x).exp() * (2.0 * x * x - 1.0).powi(2) / (x * x + 0.5);
    let information = (-600..600).map(|x| information(f64::from(x) / 100.0)).sum::<f64>() / 100.0;
    let expected = 1.0 / (4000.0 * information * FRAC_1_PI.sqrt()).sqrt();
    assert_near(number(&result["errors"]["mean_photons"]) / expected, 1.0, 0.15);
}

#[test]
fn recovers_simulated_states() {
    for state in ["odd-cat:1.1i", "squeezed:0.4"] {
        let events =
            simulate(&format!("{state} --format homodyne --counts 10000 --efficiency 0.9"));
        let result =
            homodyne(&events, &format!("--max-photons 8 --efficiency 0.9 --target {state}"));
        assert!(number(&result["fidelity"]) > 0.96, "{result}");
        assert_eq!(result["warnings"], json!([]));
    }
}

#[test]
fn warns_of_low_cutoff() {
    let events = coherent_events(1.0, 1000, 5000);
    assert!(has_warning(&homodyne(&events, "--max-photons 2"), "--max-photons"));
}

#[test]
fn warns_of_too_few_phases() {
    assert!(has_warning(
        &homodyne(&coherent_events(1.0, 4, 2000), "--max-photons 5"),
        "undetermined"
    ));
}

#[test]
fn valid_stream_has_no_warnings() {
    let events = coherent_events(1.0, 1000, 5000);
    assert_eq!(homodyne(&events, "--max-photons 6 --stream")["warnings"], json!([]));
}

#[test]
fn wrong_vacuum_variance_is_poor_fit() {
    let events = coherent_events(1.0, 1000, 5000);
    let halved = events.lines().map(|row| row.split_once(',').unwrap());
    let halved =
        halved.map(|(phase, x)| format!("{phase},{}\n", x.parse::<f64>().unwrap() / SQRT_2));
    assert!(has_warning(&homodyne(&halved.collect::<String>(), "--max-photons 6"), "poor fit"));
}

#[test]
fn reads_named_columns_in_degrees() {
    let events = coherent_events(1.0, 12, 600);
    let rows = || events.lines().map(|row| row.split_once(',').unwrap());
    let degrees = |phase: &str| phase.parse::<f64>().unwrap().to_degrees().round();
    let named: String = rows().map(|(phase, x)| format!("{x};{}\n", degrees(phase))).collect();
    let [plain, named] = [events.clone(), format!("Quadrature;Phase (deg)\n{named}")]
        .map(|file| estimate(&homodyne(&file, "--max-photons 3")));
    assert_near(trace_distance(&plain, &named), 0.0, 1e-4);
}

#[test]
fn rejects_degrees_without_unit() {
    let events = coherent_events(1.0, 12, 600);
    let rows = || events.lines().map(|row| row.split_once(',').unwrap());
    let degrees = |phase: &str| phase.parse::<f64>().unwrap().to_degrees().round();
    let bare: String = rows().map(|(phase, x)| format!("{},{x}\n", degrees(phase))).collect();
    assert_rejected(&["homodyne", "--max-photons", "3"], &bare, &["degrees"]);
    let swept: String =
        rows().zip(0..).map(|((_, x), item)| format!("{},{x}\n", f64::from(item) * 0.6)).collect();
    assert_rejected(&["homodyne", "--max-photons", "3"], &swept, &["degrees"]);
}
