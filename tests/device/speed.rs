//! The instrument's flash, and its instructions on a Cortex-M4F to the default gap.

use host::analysis::state::model::Model;
use host::device::Board;
use host::device::firmware::Build;
use host::device::instrument::{Device, Instrument};
use host::device::live::{ModelSource, MonitorOptions, TrackingModel};
use host::formats::tomography::Apparatus;
use host::model::experiment::Experiment;
use host::model::target::Target;
use host::solver::{self, Events, Method, Settings};
use lbsda_core::Status;
use serde_json::Value;
use tempfile::TempDir;

use crate::cli::{lbsda, run_json};
use crate::commands::{james, write};
use crate::data::data_path;
use crate::problems::spectrum;

const QEMU: Device = Device::Qemu(Board::Mps2);

pub fn james_experiment() -> Experiment {
    let Ok(ModelSource::Settings(experiment)) = ModelSource::james() else {
        panic!("these are settings")
    };
    *experiment
}

fn assert_tomo_within(instructions: u64, table: &str, options: &[&str]) {
    let result = run_json([&["tomo", table, "--device", "qemu"], options].concat());
    println!("{}", result["instructions"]);
    assert_eq!(result["status"], "certified");
    assert!(result["instructions"].as_u64().unwrap() <= instructions, "{result}");
}

#[test]
#[ignore = "needs QEMU"]
fn two_photons_with_and_without_a_background() {
    assert_tomo_within(300_000, &james(), &[]);
    assert_tomo_within(500_000, &james(), &["--dark-rate", "100"]);
    let files = TempDir::new().unwrap();
    let table = write(&files, "1e9.csv", "");
    for settings in [&["--counts", "110000000"][..], &["--counts", "240000000", "--minimal"]] {
        let source = ["simulate", "phi+", "--noise", "0.01", "--dark-rate", "300000", "-o", &table];
        assert!(lbsda([&source, settings].concat()).status.success());
        assert_tomo_within(500_000, &table, &[]);
    }
}

#[test]
#[ignore = "needs QEMU and the public data sets"]
fn public_data_is_certified_by_default_on_every_board_that_has_room() {
    let path = |name: &str| data_path(name).display().to_string();
    let tomo = |files: &[&str]| [vec!["tomo".into()], files.iter().map(|of| path(of)).collect()];
    let two_photons = [
        tomo(&["james-2001/counts.csv"]),
        tomo(&["kwiat-one-detector/pythoneval_video.txt"]),
        tomo(&["kwiat-two-detectors/bell_psi_data.txt", "kwiat-two-detectors/bell_psi_conf.txt"]),
        tomo(&["spdc-36/counts.csv"]),
    ];
    let mut runs = Vec::from(two_photons.map(|parts| parts.concat()));
    for set in ["gamma-co60-cs137", "tcspc-atto550"] {
        let [counts, response] = ["counts", "response"].map(|of| path(&format!("{set}/{of}.csv")));
        runs.push(vec!["unmix".into(), counts, "--response".into(), response]);
    }
    // Four qubits take 8e9 instructions, which is a minute of QEMU.
    let sets = data_path("").read_dir().unwrap().map(|set| set.unwrap().path());
    for set in sets.filter(|set| !set.ends_with("simulated-4-qubit")) {
        let problem = set.join("problem.json");
        runs.extend(problem.exists().then(|| vec!["solve".into(), problem.display().to_string()]));
    }
    let mut max_instructions = 0;
    for board in Board::ALL {
        let mut solved = 0;
        for run in &runs {
            let device = ["--json".into(), "--device".into(), format!("qemu:{board}")];
            let output = lbsda([&run[..], &device].concat());
            let message = String::from_utf8_lossy(&output.stderr);
            if message.contains("too large") {
                continue;
            }
            assert!(output.status.success(), "{board}, {run:?}: {message}");
            solved += 1;
            let result: Value = serde_json::from_slice(&output.stdout).unwrap();
            let instructions = result["instructions"].as_u64().unwrap();
            println!("{board} {} {:?}: {instructions}", run[0], run[1].rsplit('/').nth(1));
            if board == Board::Mps2 && run[0] == "tomo" {
                max_instructions = instructions.max(max_instructions);
            }
        }
        assert!(solved >= 9, "{board}: {solved}");
    }
    assert!(max_instructions <= 300_000, "{max_instructions}");
}

/// The boards that exist as hardware. The limits are the sizes of release 0.1.
#[test]
#[ignore = "needs the Cortex-M targets"]
fn the_instrument_keeps_within_its_flash() {
    for (board, limit) in [(Board::Microbit, 239_184), (Board::Netduino, 737_972)] {
        let elf = Build::package("instrument").image(board).unwrap().elf;
        let word = |at: usize| u32::from_le_bytes(*elf[at..].first_chunk().unwrap()) as usize;
        // The bytes in the file of each program header of type LOAD.
        let headers = (0..word(44) & 0xffff).map(|index| word(28) + 32 * index);
        let flash: usize = headers.filter(|&at| word(at) == 1).map(|at| word(at + 16)).sum();
        println!("{board} {flash}");
        assert!((100_000..=limit).contains(&flash), "{board}: {flash}");
    }
}

#[test]
#[ignore = "needs QEMU"]
fn a_qutrit_in_four_unbiased_bases() {
    let state = [0.8, 0.5, 0.33];
    let mut table = "counts,ket\n".to_owned();
    for (basis, index) in (0..12).map(|outcome| (outcome / 3, outcome % 3)) {
        let amplitude = |k: usize| match basis {
            3 => nalgebra::Complex::from(f64::from(k == index)),
            _ => {
                let angle = std::f64::consts::TAU / 3.0 * (basis * k * k + index * k) as f64;
                nalgebra::Complex::new(angle.cos(), angle.sin()) / 3_f64.sqrt()
            }
        };
        let overlap: nalgebra::Complex<f64> = (0..3).map(|k| amplitude(k) * state[k]).sum();
        let ket = [0, 1, 2].map(|k| format!("{}{:+}i", amplitude(k).re, amplitude(k).im));
        table += &format!("{:.0},{}\n", 1e4 * overlap.norm_sqr() + 100.0, ket.join(" "));
    }
    let files = TempDir::new().unwrap();
    assert_tomo_within(200_000, &write(&files, "qutrit.csv", table), &[]);
}

#[test]
#[ignore = "needs QEMU"]
fn spectra_of_every_size_up_to_16_components() {
    let settings = Settings { device: Some(QEMU.into()), ..Settings::default() };
    let per_component = (2..=16).map(|components| {
        let solution = solver::solve(&spectrum(1024, components, None), &settings).unwrap();
        assert_eq!(solution.status, Some(Status::Certified));
        solution.instructions.unwrap() / components as u64
    });
    let per_component: Vec<_> = per_component.collect();
    println!("{per_component:?}");
    assert!(per_component.iter().all(|&taken| taken <= 155_000), "{per_component:?}");
}

#[test]
#[ignore = "needs QEMU"]
fn the_published_step_on_a_nearly_pure_source() {
    let method = Method::LbSda { batch: 1, events: Events::Drawn { count: 2000, seed: 0 } };
    let settings = Settings { device: Some(QEMU.into()), method, ..Settings::default() };
    let experiment = james_experiment();
    let solution = Model::new(&experiment).unwrap().solve(&experiment.counts(), &settings);
    let taken = solution.unwrap().instructions.unwrap();
    println!("{}", taken / 2000);
    assert!(taken <= 2000 * 1000, "{taken}");
}

/// The tracker's mean work for 1% more of the James counts, its interval included. Now and then an
/// update takes a second step, which costs half as much again.
pub fn live_update(mut instrument: Instrument) -> u64 {
    let mut experiment = james_experiment();
    experiment.outcomes.iter_mut().zip(1..).for_each(|(outcome, inputs)| outcome.inputs = inputs);
    let target = Target::from_qubit_name("phi+", 2, &Apparatus::default()).ok();
    let plan = TrackingModel::new(ModelSource::Settings(experiment.clone().into())).unwrap();
    plan.load_onto(&mut instrument, &MonitorOptions { target, ..MonitorOptions::default() })
        .unwrap();

    // Counts from the host are those of one second each.
    let mut rng = crate::random::Random::new(1);
    let mut work = Vec::new();
    for second in 1..=110 {
        let noisy = |mean: f64| (mean + mean.sqrt() * rng.normal()).round().max(0.0);
        let counts: Vec<_> =
            experiment.counts().iter().map(|count| count / 100.0).map(noisy).collect();
        instrument.add_counts(&counts).unwrap();
        if second < 100 {
            continue;
        }
        let mut readings = std::iter::repeat_with(|| instrument.read_update().unwrap().0);
        let tracked = readings.find(|tracked| tracked.micros == second * 1_000_000).unwrap();
        let update = tracked.update.unwrap().unwrap();
        assert!(update.fitted.status == Status::Certified && update.fidelity.is_some());
        work.push(update.fitted.instructions);
    }
    println!("{work:?}");
    work[1..].iter().sum::<u64>() / 10
}

#[test]
#[ignore = "needs QEMU"]
fn a_live_update_with_its_interval() {
    assert!(live_update(Instrument::connect(&QEMU).unwrap()) <= 120_000);
}
