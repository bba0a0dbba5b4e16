//! Unmixing on an emulated board.

use std::time::Duration;

use host::device::Board;
use host::device::firmware::Build;
use host::device::qemu::{Options, Qemu};

use crate::cli;
use crate::data::data_path;
use crate::detector::{DETECTOR, LIBRARY, library};
use crate::files::{assert_near, get_component_values, numbers};
use crate::random::Random;
use crate::templates::{RATES, assert_matches_truth};

#[test]
#[ignore = "needs QEMU"]
fn identify_example_detects_sources() {
    let build = Build { binary: Some("identify"), ..Build::package("two-photon") };
    let image = build.image(Board::default()).unwrap();
    let log =
        Qemu::start(&image, Options::default()).unwrap().log(Duration::from_secs(120)).unwrap();
    let expected = [
        "after 100 events",
        "Ba-133: not detected",
        "Cs-137: detected",
        "Co-60: not detected",
        "after 10000 events",
        "Ba-133: not detected",
        "Cs-137: detected",
        "Co-60: detected",
    ];
    assert!(
        expected.iter().enumerate().all(|(i, start)| log[i].trim().starts_with(start)),
        "{log:#?}"
    );
    for (line, truth) in [(&log[6], 4000.0), (&log[7], 200.0)] {
        let numbers: Vec<f64> = line.split(' ').filter_map(|word| word.parse().ok()).collect();
        assert_near(&numbers[..1], &[truth], 3.0 * numbers[1]);
    }
}

#[test]
#[ignore = "needs QEMU"]
fn device_fractions_match_host() {
    let mut random = Random::new(1);
    let sample = DETECTOR.npes(&DETECTOR.measure(RATES, 100.0, &mut random), 100.0);
    let files = library(&mut random, |_| {}).with("s.json", sample);
    let [host, board] =
        ["", "--device qemu"].map(|on| files.json(&format!("unmix @s.json {LIBRARY} {on}")));
    assert_matches_truth(&board);
    assert!(board["instructions"].as_u64().unwrap() > 10_000);
    assert_near(&numbers(&board["estimate"]), &numbers(&host["estimate"]), 3e-3);
    assert_near(
        &get_component_values(&board, "amplitude"),
        &get_component_values(&host, "amplitude"),
        1e-4,
    );
}

#[test]
#[ignore = "needs QEMU and the public data sets"]
fn cortex_m0_gamma_decisions_meet_instruction_budget() {
    let rows = |name: &str| {
        let text = std::fs::read_to_string(data_path(&format!("gamma-co60-cs137/{name}"))).unwrap();
        let numbers = |line: &str| line.split(',').map(|cell| cell.parse().ok()).collect();
        text.lines().filter_map(numbers).collect::<Vec<Vec<f32>>>()
    };
    let counts: Vec<_> = rows("counts.csv").iter().map(|row| row[row.len() - 1] as u32).collect();
    let response = data_path("gamma-co60-cs137/response.csv");
    let exported = cli::lbsda(["export", "--response", response.to_str().unwrap()]).stdout;
    let table = format!(
        "{}pub static COUNTS: [u32; OUTCOMES] = {counts:?};\n\
         pub static RESPONSE: [f32; DIM * OUTCOMES] = {:?};\n",
        String::from_utf8(exported).unwrap(),
        rows("response.csv").concat()
    );
    let build = Build { package: "fit", binary: Some("decide"), table: Some(&table), features: "" };
    let image = build.image(Board::Microbit).unwrap();
    let log =
        Qemu::start(&image, Options::default()).unwrap().log(Duration::from_secs(120)).unwrap();
    let total: u64 = log[0].split(' ').nth(1).unwrap().parse().unwrap();
    println!("{}", log[0]);
    assert!(total <= 70_000_000, "{log:#?}");
    assert_eq!(log[1..5], ["Detected", "Detected", "NotDetected", "NotDetected"]);
}
