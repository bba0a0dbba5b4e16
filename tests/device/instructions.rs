//! Instruction counts: within their targets, and within 2% of their snapshots.

use std::sync::LazyLock;

use host::device::{Board, fit_bench};
use host::model::problem::{DomainKind, Operators, Problem};
use lbsda_core::quantum::Polarization::{A, D, H, L, R, V};
use nalgebra::{Complex, DVector};
use serde_json::Value;

use crate::cli::run_json;
use crate::data::{data_path, read_json};
use crate::problems::spectrum;
use crate::random::Random;
use crate::snapshot::assert_instructions;

fn counts(measurements: &Value) -> Vec<(String, u64)> {
    let count =
        |of: &Value| (of["name"].as_str().unwrap().into(), of["instructions"].as_u64().unwrap());
    measurements.as_array().unwrap().iter().map(count).collect()
}

/// The most instructions that a benchmark may take on the Cortex-M4F.
fn target(name: &str, baseline: Option<u64>) -> u64 {
    match name.split_once('/').unwrap() {
        ("step", "hermitian-2") => 195,
        ("step", "hermitian-3") => 650,
        ("step", "hermitian-4") => 1_500,
        ("step", "nearly-pure-4") => 1_000,
        ("step", "hermitian-8") => 9_600,
        ("step", "hermitian-16") => 68_000,
        ("step", "symmetric-4" | "symmetric-8") => baseline.unwrap() / 5,
        ("step", simplex) => {
            32 * simplex.strip_prefix("simplex-").unwrap().parse::<u64>().unwrap() + 60
        }
        ("jacobi", "hermitian-4") => 5_800,
        ("jacobi", "hermitian-8") => 50_000,
        // These are measured to be published, and their snapshots guard them.
        ("worst" | "angles" | "root", _) => u64::MAX,
        ("record", _) => 15,
        ("photon", "two-qubit") => 30,
        ("fit", "simulated-1-qubit") => 10_000,
        ("fit", "simulated-3-qubit") => 8_500_000,
        ("fit", "gamma-co60-cs137") => 600_000,
        ("fit", _) => 300_000,
        ("refit", "simulated-1-qubit" | "simulated-3-qubit" | "gamma-co60-cs137") => {
            target(name.trim_start_matches("re"), None)
        }
        ("refit", _) => 100_000,
        _ => panic!("{name} has no target"),
    }
}

fn assert_targets(measurements: &Value) {
    let misses = measurements.as_array().unwrap().iter().filter(|of| {
        of["instructions"].as_u64().unwrap()
            > target(of["name"].as_str().unwrap(), of["baseline"].as_u64())
    });
    assert_eq!(misses.map(Value::to_string).collect::<Vec<_>>(), [""; 0]);
}

/// The C library's rows depend on the C compiler too, and have their own test.
fn without_c(mut rows: Value) -> Value {
    rows.as_array_mut().unwrap().retain(|row| !row["name"].as_str().unwrap().starts_with("c/"));
    rows
}

static CORTEX_M4: LazyLock<Value> = LazyLock::new(|| without_c(run_json(["bench", "device"])));
static CORTEX_M0: LazyLock<Value> = LazyLock::new(|| {
    without_c(run_json(["bench", "device", "--board", "microbit", "--no-baseline"]))
});
static FITS: LazyLock<Value> = LazyLock::new(|| {
    let arguments = ["bench", "device", "--no-baseline", "--problem"].map(String::from);
    run_json(arguments.into_iter().chain(SETS.map(path_of)))
});

#[test]
#[ignore = "needs QEMU"]
fn the_cortex_m4_meets_its_targets() {
    assert_targets(&CORTEX_M4);
    let has_baseline = |of: &&Value| of["baseline"].is_u64();
    assert_eq!(CORTEX_M4.as_array().unwrap().iter().filter(has_baseline).count(), 14);
}

#[test]
#[ignore = "needs QEMU"]
fn the_cortex_m0_records_an_event_in_15_instructions() {
    let mut records = counts(&CORTEX_M0);
    records.retain(|(name, _)| name.starts_with("record/"));
    assert!(records.len() == 2 && records.iter().all(|(_, count)| *count <= 15), "{records:?}");
}

#[test]
#[ignore = "needs QEMU"]
fn instruction_snapshots() {
    assert_instructions("mps2-an386.txt", &counts(&CORTEX_M4));
    assert_instructions("microbit.txt", &counts(&CORTEX_M0));
}

const SETS: [&str; 7] = [
    "simulated-1-qubit",
    "james-2001",
    "kwiat-one-detector",
    "kwiat-two-detectors",
    "spdc-36",
    "gamma-co60-cs137",
    "simulated-3-qubit",
];

fn path_of(set: &str) -> String {
    data_path(&format!("{set}/problem.json")).display().to_string()
}

#[test]
#[ignore = "needs QEMU and the public data sets"]
fn public_data_fits_meet_their_targets() {
    assert_targets(&FITS);
}

#[test]
#[ignore = "needs QEMU and the public data sets"]
fn public_data_instruction_snapshots() {
    assert_instructions("fits.txt", &counts(&FITS));
}

#[test]
#[ignore = "needs QEMU and the public data sets"]
fn public_data_fits_meet_their_targets_in_the_instrument_too() {
    for set in SETS {
        let weights = read_json(path_of(set).as_ref())["weights"].take();
        let total: f64 =
            weights.as_array().unwrap().iter().map(|count| count.as_f64().unwrap()).sum();
        let found = run_json(["solve", &path_of(set), "--device", "qemu"]);
        let optimum =
            read_json(&data_path(&format!("{set}/expected.json")))["objective"].as_f64().unwrap();
        let distance = (found["objective"].as_f64().unwrap() - optimum) * total;
        assert!(distance <= found["gap"].as_f64().unwrap(), "{set}: {found}");
        // The instrument's count includes the checks of the table, which matter only to a spectrum.
        let max_instructions =
            if set == "gamma-co60-cs137" { 660_000 } else { target(&format!("fit/{set}"), None) };
        assert!(found["instructions"].as_u64().unwrap() <= max_instructions, "{set}: {found}");
    }
}

/// The cold fit through `Measurement`, with its table in flash.
fn cold_fit(problem: Problem) -> u64 {
    fit_bench::measure_problem("generated", problem, Board::Mps2, false).unwrap()[0].instructions
}

/// Balanced kets, and a state with 1% white noise. A background takes a tenth of the `total` counts.
fn noisy_state(kets: Vec<DVector<Complex<f64>>>, total: f64, has_background: bool) -> Problem {
    let (dim, outcomes, random) = (kets[0].len(), kets.len() as f64, &mut Random::new(1));
    let target =
        DVector::from_fn(dim, |_, _| Complex::new(random.normal(), random.normal())).normalize();
    let level = if has_background { 0.1 * total / outcomes } else { 0.0 };
    let share = |ket: &DVector<_>| 0.99 * ket.dotc(&target).norm_sqr() * dim as f64 + 0.01;
    let means: Vec<_> =
        kets.iter().map(|ket| share(ket) * (total / outcomes - level) + level).collect();
    let scale = (dim as f64 / outcomes).sqrt();
    Problem {
        domain: DomainKind::Hermitian,
        dim,
        operators: Operators::Kets(kets.iter().flatten().map(|entry| entry * scale).collect()),
        counts: random.counts(&means),
        background: has_background.then(|| vec![level; kets.len()]),
    }
}

#[test]
#[ignore = "builds two programs for each of 20 problems"]
fn long_run_of_generated_fits_with_their_tables_in_flash() {
    let single =
        [H, V, D, A, R, L].map(|letter| DVector::from_column_slice(letter.ket().as_slice()));
    let pairs: Vec<_> = single.iter().flat_map(|a| single.iter().map(|b| a.kronecker(b))).collect();
    let unbiased = |outcome: usize| {
        let (basis, index) = (outcome / 3, outcome % 3);
        DVector::from_fn(3, |k, _| {
            let angle = std::f64::consts::TAU / 3.0 * (basis * k * k + index * k) as f64;
            let phase = Complex::new(angle.cos(), angle.sin()) / 3_f64.sqrt();
            if basis == 3 { Complex::from(f64::from(k == index)) } else { phase }
        })
    };
    let mut cases = vec![(
        "qutrit".to_owned(),
        noisy_state((0..12).map(unbiased).collect(), 1e5, false),
        200_000,
    )];
    cases.extend([1e4, 1e6, 1e8, 1e9].map(|total| {
        (format!("background, {total:e} counts"), noisy_state(pairs.clone(), total, true), 500_000)
    }));
    cases.extend(
        (2..=16).map(|m| (format!("{m} components"), spectrum(1024, m, None), 150_000 * m as u64)),
    );
    let is_missed = |(name, problem, most): (String, Problem, u64)| {
        let taken = cold_fit(problem);
        println!("{name}: {taken}");
        (taken > most).then_some(name)
    };
    assert_eq!(cases.into_iter().filter_map(is_missed).collect::<Vec<_>>(), [""; 0]);
}
