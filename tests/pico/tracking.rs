//! From pulses to a state, an interval and the alarm pin.

use host::analysis::state::model::Model;
use host::device::instrument::Device;
use host::solver::Settings;
use lbsda_core::Status;
use serde_json::{Value, json};

use crate::cli;
use crate::monitor::{assert_interval_contains, run_json_lines, run_until_interrupted};
use crate::pico::emulator::{MILLISECOND, PICO_DIRECTORY, Pico};

/// The table and the scenario of `firmware-example/pico/try`. Its source has fidelity 0.95 for 1 s.
fn load_demonstration() -> (String, Value) {
    let scenario = std::fs::read_to_string(PICO_DIRECTORY.join("two-polarimeters.json")).unwrap();
    (PICO_DIRECTORY.join("two-polarimeters.csv").display().to_string(), scenario.parse().unwrap())
}

fn with_time_span(mut sources: Value, from: f64, until: f64) -> Vec<Value> {
    let sources = sources.as_array_mut().unwrap();
    sources
        .iter_mut()
        .for_each(|source| (source["from"], source["until"]) = (from.into(), until.into()));
    std::mem::take(sources)
}

#[test]
#[ignore = "needs Node.js"]
fn measures_fidelity_at_full_rate() {
    let (table, scenario) = load_demonstration();
    let pico = Pico::start(scenario);
    let saved = pico.path("counts.csv");
    let options =
        ["--device", &pico.port, "--target", "phi+", "--seconds", "0.3", "--output", &saved];
    let last = run_json_lines(&[&["monitor", &table, "--window", "48"], &options[..]].concat(), "")
        .pop()
        .unwrap();
    println!("{} {}", last["fidelity"], last["intervals"]);
    assert_interval_contains(&last, 0.95, 0.06);
    assert_eq!((&last["dropped"], &last["widening"]), (&json!(0), &json!(1.0)));

    // The host gets the same fidelity from the saved counts, and a much lower one if it ignores the accidentals.
    let fidelity = |options: &[&str]| {
        cli::run_json([&["tomo", &saved, "--target", "phi+"], options].concat())["fidelity"]
            .as_f64()
            .unwrap()
    };
    assert!((fidelity(&[]) - last["fidelity"].as_f64().unwrap()).abs() < 0.003);
    assert!(fidelity(&["--column", "ignore=accidentals"]) < 0.9);
}

#[test]
#[ignore = "needs Node.js"]
fn loses_no_pulse_during_fits() {
    let (table, mut scenario) = load_demonstration();
    scenario["sources"].as_array_mut().unwrap().retain(|source| source.get("from").is_none());
    // At this rate a cold fit takes a third of a second, and one must end while the pulses last.
    scenario["sources"] =
        with_time_span(scenario["sources"].take(), MILLISECOND, 1201.0 * MILLISECOND).into();
    scenario["width"] = 100.into();
    let mut pico = Pico::start(scenario);
    let options =
        ["--device", &pico.port, "--target", "phi+", "--seconds", "1.21", "--interval", "0.05"];
    let updates = run_json_lines(&[&["monitor", &table], &options[..]].concat(), "");
    let is_live = |update: &Value| update["counting"] == true && update["status"] == "certified";
    assert!(updates.iter().any(is_live), "{:?}", updates.last());
    let played = pico.wait_for_event("played")["played"].take();
    let (counted, _) = pico.connect().read_pulse_totals(48).unwrap();
    assert_eq!((json!(counted.singles()), counted.dropped), (played, 0));
    assert!(counted.singles().iter().sum::<u64>() > 2_400_000, "{}", counted.to_json());
}

const POLARIMETER: &str =
    "setting,inputs,efficiency,dark (Hz)\nH,0,1,500\nV,1,0.5,3000\nD,2,0.8,0\nR,3,0.6,100\n";

/// Linear polarisation that has this fidelity to H, seen by that polarimeter.
fn polarized_sources(fidelity: f64, from: f64, until: f64) -> Vec<Value> {
    let fractions =
        [(fidelity, 500.0), (0.5 * (1.0 - fidelity), 3000.0), (0.8 * 0.5, 0.0), (0.6 * 0.5, 100.0)];
    let source = |(input, (fraction, dark)): (u8, (f64, f64))| json!({ "inputs": [input], "rate": 1e5 * fraction + dark });
    with_time_span((0..).zip(fractions).map(source).collect(), from, until)
}

#[test]
#[ignore = "needs Node.js"]
fn detached_board_drives_alarm_pin() {
    let (drop, recovery) = (150.0 * MILLISECOND, 300.0 * MILLISECOND);
    let sources = [
        polarized_sources(0.95, 0.0, drop),
        polarized_sources(0.8, drop, recovery),
        polarized_sources(0.95, recovery, 1e12),
    ];
    let mut pico = Pico::start(json!({ "sources": sources.concat() }));
    let table = pico.write_file("polarimeter.csv", POLARIMETER);
    let options = ["--target", "H", "--alarm-below", "0.9", "--half-life", "0.02s", "--detach"];
    assert!(
        run_json_lines(&[&["monitor", &table, "--device", &pico.port], &options[..]].concat(), "")
            .is_empty()
    );
    // The emulator runs only while its port is open. Nothing is sent.
    let _open = host::device::instrument::connect::open_port(&pico.port).unwrap();
    for (alarm, after) in [(true, drop), (false, recovery)] {
        let event = pico.wait_for_event("alarm");
        let delay = event["seconds"].as_f64().unwrap() - after / 1e9;
        assert!(event["alarm"] == alarm && (0.0..0.08).contains(&delay), "{event}");
    }
}

#[test]
#[ignore = "needs Node.js"]
fn ctrl_c_preserves_counts() {
    let mut pico =
        Pico::start(json!({ "sources": polarized_sources(0.9, MILLISECOND, 21.0 * MILLISECOND) }));
    let table = pico.write_file("polarimeter.csv", POLARIMETER);
    let options = ["monitor", &table, "--device", &pico.port, "--interval", "0.05"];
    let last =
        run_until_interrupted(&options, |update| update["seconds"].as_f64().unwrap() > 0.022);
    let played = pico.wait_for_event("played")["played"].take();
    let played: u64 = played.as_array().unwrap().iter().flat_map(Value::as_u64).sum();
    assert!(
        played > 3000 && last["events"] == played && last["gap"].is_number(),
        "{played} {last}"
    );
}

/// One detector behind wave plates. The test pulses simulate unpolarised light without noise.
const WAVE_PLATES: &str = "qwp,hwp,inputs\n0,0,5\n0,45,5\n45,22.5,5\n45,0,5\n";

#[test]
#[ignore = "needs Node.js"]
fn monitor_measures_settings_in_turn() {
    let pico = Pico::start(json!({ "jumper": 5 }));
    let table = pico.write_file("plates.csv", WAVE_PLATES);
    let device = ["--device", &pico.port, "--test-pulses"];
    let stdin = "1 0.02\n2 0.04\n3 0.01\n4 0.01\n";
    let options = ["monitor", &table, "--target", "H", "--interval", "0.05"];
    let last = run_json_lines(&[&options[..], &device].concat(), stdin).pop().unwrap();
    assert_interval_contains(&last, 0.5, 0.1);
    assert!((last["fidelity"].as_f64().unwrap() - 0.5).abs() < 0.01, "{last}");
    assert!((last["seconds"].as_f64().unwrap() - 0.08).abs() < 2e-5, "{last}");
}

#[test]
#[ignore = "needs Node.js"]
fn count_measures_settings_in_turn() {
    let pico = Pico::start(json!({ "jumper": 5 }));
    let (table, saved) = (pico.write_file("plates.csv", WAVE_PLATES), pico.path("counts.csv"));
    let device = ["--device", &pico.port, "--test-pulses"];
    let options = ["count", &table, "--seconds", "0.02", "--output", &saved];
    assert_eq!(run_json_lines(&[&options[..], &device].concat(), "\n\n\n\n").len(), 4);
    let result = cli::run_json(["tomo", &saved, "--target", "H"]);
    assert!((result["fidelity"].as_f64().unwrap() - 0.5).abs() < 0.02, "{result}");
}

#[test]
#[ignore = "needs Node.js"]
fn fit_matches_host() {
    let pico = Pico::start(json!({}));
    let experiment = crate::speed::james_experiment();
    let model = Model::new(&experiment).unwrap();
    let on_host = Settings { precision: host::solver::Precision::F32, ..Settings::default() };
    let on_board =
        Settings { device: Some(Device::Port(pico.port.clone()).into()), ..on_host.clone() };
    let [host, board] =
        [on_host, on_board].map(|on| model.solve(&experiment.counts(), &on).unwrap());
    assert_eq!(
        (board.status, board.gap, board.estimate),
        (Some(Status::Certified), host.gap, host.estimate)
    );
}

/// A Pico reports cycles where QEMU reports instructions.
#[test]
#[ignore = "needs Node.js"]
fn fits_meet_cycle_budget() {
    let pico = Pico::start(json!({}));
    cli::run_json(["tomo", &crate::commands::james(), "--device", &pico.port, "--gap", "0.1"]);
    let cold = pico.connect().read_progress().unwrap().fitted.unwrap().unwrap().instructions;
    let live = crate::speed::live_update(pico.connect());
    println!("{cold} {live}");
    assert!(cold <= 15_000_000 && live <= 7_000_000, "{cold} {live}");
}
