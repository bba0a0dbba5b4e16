//! The pulse counter, against pulse trains with known counts.

use host::device::instrument::{PulseOptions, Pulses};
use serde_json::{Value, json};

use crate::cli;
use crate::pico::emulator::{MILLISECOND, Pico};

/// Trains begin after the board has begun to count.
const START: f64 = MILLISECOND;
/// Copies of a group of pulses are this far apart: 1 ns more than a whole number of samples.
const PERIOD: f64 = 64.0 * 16.0 + 1.0;
/// This many copies cover every phase of the 16 ns between samples, in steps of 1 ns.
const PHASE_COUNT: u64 = 16;

/// Each group of pulses (delay, input, width), once at every phase against the clock.
fn repeat_at_every_phase(groups: &[Vec<(f64, u8, f64)>]) -> Value {
    let copies = groups.iter().flat_map(|group| [group; PHASE_COUNT as usize]);
    let pulses = (0..).zip(copies).flat_map(|(copy, group)| {
        let start = START + 0.5 + f64::from(copy) * PERIOD;
        group.iter().map(move |(delay, input, width)| json!([start + delay, input, width]))
    });
    json!({ "pulses": pulses.collect::<Vec<_>>() })
}

fn count_pulses(pico: &Pico, options: PulseOptions, seconds: f64) -> Pulses {
    pico.connect().count(&options, Some(seconds), |_| true).unwrap()
}

fn window(nanos: f64) -> PulseOptions {
    PulseOptions { window_ns: Some(nanos), ..PulseOptions::default() }
}

fn sources(sources: &[(&[u8], f64)], seconds: f64) -> Value {
    let source = |&(inputs, rate): &(&[u8], f64)| json!({ "inputs": inputs, "rate": rate, "from": START, "until": START + seconds * 1e9 });
    json!({ "sources": sources.iter().map(source).collect::<Vec<_>>() })
}

#[test]
#[ignore = "needs Node.js"]
fn counts_every_pattern_at_every_phase() {
    let group = |pattern: u8| {
        let inputs = (0..8).filter(|input| pattern >> input & 1 == 1);
        inputs
            .map(|input| (0.0, input, 20.0 + f64::from(input * pattern.count_ones() as u8)))
            .collect()
    };
    let pico = Pico::start(repeat_at_every_phase(&(1..=255).map(group).collect::<Vec<_>>()));
    let counted = cli::run_json(["count", "--device", &pico.port, "--seconds", "0.01"]);
    assert_eq!(counted["singles"], json!([128 * PHASE_COUNT; 8].to_vec()));
    let coincidences = counted["coincidences"].as_object().unwrap();
    assert_eq!(coincidences.len(), 255 - 8);
    assert!(coincidences.values().all(|count| count == PHASE_COUNT), "{counted}");
    assert!(coincidences.contains_key("0+4") && coincidences.contains_key("0+1+2+3+4+5+6+7"));
    assert_eq!((&counted["window_ns"], &counted["dropped"]), (&json!(48), &json!(0)));
    assert!((counted["seconds"].as_f64().unwrap() - 0.01).abs() < 5e-6, "{counted}");
}

/// The fraction of pairs that coincide falls from 1 to 0 over the 16 ns around half the window.
#[test]
#[ignore = "needs Node.js"]
fn coincidences_follow_window_edges() {
    let offsets = [(-8.0, 16), (-7.0, 15), (0.0, 8), (7.0, 1), (8.0, 0)];
    for nanos in [16.0, 48.0, 80.0, 112.0] {
        // Each delay has a pair of inputs of its own, and is played in both orders.
        let pairs = (1..).zip(offsets).flat_map(|(other, (offset, _))| {
            let delay = nanos / 2.0 + offset;
            [(0, other), (other, 0)].map(|(a, b)| vec![(0.0, a, 20.0), (delay, b, 20.0)])
        });
        let pico = Pico::start(repeat_at_every_phase(&pairs.collect::<Vec<_>>()));
        let pulses = count_pulses(&pico, window(nanos), 0.002);
        assert_eq!(pulses.singles(), [160, 32, 32, 32, 32, 32, 0, 0], "{nanos}");
        for (other, (offset, phases)) in (1..).zip(offsets) {
            assert_eq!(pulses.patterns[1 | 1 << other], 2 * phases, "{nanos} {offset}");
        }
    }
}

#[test]
#[ignore = "needs Node.js"]
fn dead_time_is_one_sample_per_input() {
    let burst = |input, width: f64, gap: f64| {
        (0..12).map(|pulse| (f64::from(pulse) * (width + gap), input, width)).collect()
    };
    let two = |input, gap: f64| vec![(0.0, input, 20.0), (20.0 + gap, input, 20.0)];
    let mut groups = vec![burst(0, 16.0, 16.0), burst(1, 20.0, 16.0), two(2, 15.0), two(3, 8.0)];
    // Other inputs have no dead time at all, wherever their pulse falls.
    groups.extend((0..100).map(|delay| vec![(0.0, 4, 20.0), (f64::from(delay), 5, 20.0)]));
    let pulses = count_pulses(&Pico::start(repeat_at_every_phase(&groups)), window(112.0), 0.004);
    assert_eq!(pulses.singles(), [12 * 16, 12 * 16, 16 + 15, 16 + 8, 1600, 1600, 0, 0]);
}

#[test]
#[ignore = "needs Node.js"]
fn long_pulse_counts_once() {
    let mut scenario =
        repeat_at_every_phase(&[vec![(0.0, 0, 900.0), (300.0, 1, 20.0), (300.0, 2, 500.0)]]);
    // One input rises early and stays high, and one is high from before the start.
    let stuck = [json!([START / 2.0, 6, 1e9]), json!([0, 7, 1e9])];
    scenario["pulses"].as_array_mut().unwrap().extend(stuck);
    let pulses = count_pulses(&Pico::start(scenario), PulseOptions::default(), 0.002);
    assert_eq!(pulses.singles(), [16, 16, 16, 0, 0, 0, 1, 0]);
    assert_eq!(pulses.coincidences(), [(0b110, 16)]);
}

#[test]
#[ignore = "needs Node.js"]
fn accidentals_match_window() {
    const SECONDS: f64 = 0.05;
    let trains: Vec<_> = [[0], [1], [2], [3]].iter().map(|input| (&input[..], 4e5)).collect();
    for nanos in [16.0, 48.0, 80.0, 112.0] {
        let mut scenario = sources(&trains, 1.0);
        scenario["sources"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|item| item["from"] = json!(0));
        let pulses = count_pulses(&Pico::start(scenario), window(nanos), SECONDS);
        let pairs = [0b0011, 0b0101, 0b0110, 0b1001, 0b1010, 0b1100]
            .map(|item| pulses.count_coincidences(item));
        let counted = pairs.iter().map(|pair| pair.counts as f64).sum::<f64>();
        let expected = pairs.iter().map(|pair| pair.accidentals).sum::<f64>();
        let singles = pulses.singles().iter().sum::<u64>() as f64 / 4.0;
        let ratio = expected / (6.0 * singles * singles * nanos * 1e-9 / SECONDS);
        // At this rate the two wider windows are effectively 1% and 4% narrower.
        assert!((if nanos > 48.0 { 0.95 } else { 0.999 }..1.001).contains(&ratio), "{ratio}");
        println!("{nanos} ns: {counted} for {expected}");
        assert!((counted - expected).abs() < 3.0 * expected.sqrt(), "{counted} for {expected}");
    }
}

#[test]
#[ignore = "needs Node.js"]
fn live_time_corrects_for_overload() {
    // A pulse every 64 ns fills every frame.
    let pulses: Vec<_> = (0..200_000).map(|index| json!([index * 64, index % 8, 20])).collect();
    let pulses = count_pulses(&Pico::start(json!({ "pulses": pulses })), window(16.0), 0.012);
    assert!(pulses.dropped > 10_000 && pulses.seconds() < 0.011, "{}", pulses.to_json());
    let rate = pulses.singles().iter().sum::<u64>() as f64 / pulses.seconds();
    assert!((rate * 64e-9 - 1.0).abs() < 0.03, "{}", pulses.to_json());
}

#[test]
#[ignore = "needs Node.js"]
fn gate_pauses_counting() {
    // A pulse every 10 µs. From 1 ms on, the gate is low for 1 ms in every 2.
    let pulses: Vec<_> = (0..2000).map(|index| json!([index * 10_000 + 5000, 3, 20])).collect();
    let gate: Vec<_> =
        (1..20).map(|index| json!([f64::from(index) * MILLISECOND, index % 2 == 0])).collect();
    for is_gated in [true, false] {
        // This pulse comes while the gate is low, and the next only if the clock was paused.
        let marks = [json!([1.5 * MILLISECOND, 0, 20]), json!([8.5 * MILLISECOND, 1, 20])];
        let pico = Pico::start(json!({ "pulses": ([&pulses[..], &marks].concat()), "gate": gate }));
        let counted =
            count_pulses(&pico, PulseOptions { gate: is_gated, ..PulseOptions::default() }, 0.005);
        let [while_low, late, _, regular, ..] = counted.singles();
        assert_eq!((while_low == 0, late == 1), (is_gated, is_gated));
        assert!(regular.abs_diff(500) <= 1, "{regular}");
    }
}

#[test]
#[ignore = "needs Node.js"]
fn jumper_counts_test_pulses() {
    let pico = Pico::start(json!({ "jumper": 0 }));
    let counted =
        cli::run_json(["count", "--device", &pico.port, "--seconds", "0.1", "--test-pulses"]);
    assert!(counted["singles"][0].as_u64().unwrap().abs_diff(1000) <= 1, "{counted}");
    let counted = cli::run_json(["count", "--device", &pico.port, "--seconds", "0.01"]);
    assert_eq!(counted["singles"][0], 0);
}

#[test]
#[ignore = "needs Node.js"]
fn reports_reset_cause() {
    for (kind, expected) in [("crash", "its program crashed"), ("hang", "the watchdog restarted")] {
        let pico = Pico::start(json!({ "fault": [MILLISECOND, kind] }));
        let message =
            cli::run_expecting_error(["count", "--device", &pico.port, "--seconds", "20"]);
        assert!(message.contains(expected), "{message}");
        assert_eq!(pico.connect().reset_cause(), None);
    }
}
