//! The two-photon example: its result and its memory use.

use std::time::Duration;

use host::device::Board;
use host::device::firmware::{Build, Footprint, find_workspace};
use host::device::qemu::{Options, Qemu};

use crate::cli::lbsda;
use crate::snapshot::recorded;

fn run_example(features: &str, board: Board) -> (Vec<String>, Footprint) {
    let image = Build { features, ..Build::package("two-photon") }.image(board).unwrap();
    let mut log =
        Qemu::start(&image, Options::default()).unwrap().log(Duration::from_secs(300)).unwrap();
    let footprint = Footprint::from_log(&log).unwrap();
    log.pop();
    (log, footprint)
}

/// The numbers of the last line, after the word "fidelity".
fn parse_fidelity(log: &[String]) -> Vec<f64> {
    let words = log.last().unwrap().rsplit_once("fidelity ").unwrap().1.split([' ', ',']);
    words.filter_map(|word| word.parse().ok()).collect()
}

#[test]
#[ignore = "needs QEMU"]
fn stream_only_example_meets_memory_budget() {
    let (_, Footprint { flash, statics, stack }) = run_example("stream-only", Board::default());
    assert!(flash <= 16 << 10 && statics + stack <= 2 << 10, "{flash} {statics} {stack}");
}

#[test]
#[ignore = "needs QEMU"]
fn stream_only_example_estimates_fidelity() {
    let (log, _) = run_example("stream-only", Board::default());
    assert!(log[0].starts_with("LB-SDA, after 298488 events:"), "{log:?}");
    assert!((parse_fidelity(&log)[0] - 0.9597).abs() < 0.01, "{log:?}");
}

#[test]
#[ignore = "needs QEMU"]
fn log_matches_snapshot() {
    for board in Board::ALL {
        let (log, _) = run_example("", board);
        let text = log.join("\n") + "\n";
        assert_eq!(text, recorded("two-photon.txt", &text), "{board}");
        let [value, low, high] = parse_fidelity(&log)[..] else { panic!("{text}") };
        assert!((value - 0.9597).abs() < 2e-4 && low < value && value < high, "{text}");
        assert!(text.contains("Certified fit"));
    }
}

#[test]
#[ignore = "needs QEMU"]
fn example_meets_memory_budget() {
    for board in Board::ALL {
        let (_, Footprint { flash, statics, stack }) = run_example("", board);
        // The budget is the Cortex-M4F's. The Cortex-M0 also needs code for floating point.
        let limit = if board == Board::Microbit { 46 << 10 } else { 40 << 10 };
        assert!(flash <= limit && statics + stack <= 6 << 10, "{board}: {flash} {statics} {stack}");
    }
}

#[test]
fn table_matches_export() {
    let source = find_workspace().unwrap().join("src");
    let exported = lbsda(["export".as_ref(), source.join("james.csv").as_os_str()]).stdout;
    assert_eq!(
        String::from_utf8(exported).unwrap(),
        std::fs::read_to_string(source.join("james.rs")).unwrap()
    );
}
