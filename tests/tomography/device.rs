//! The same fits in f32: on this machine, and on a board.

use crate::lab::*;

fn assert_same_states(options: &[&str]) {
    let pairs = simulate("random --noise 0.1 --counts 500 --minimal --dark-rate 5 --drift 0.2");
    let shots = simulate("random --noise 0.1 --counts 500 --format pauli --readout-error 0.05");
    let light = simulate("coherent:0.5i --format homodyne --counts 150 --efficiency 0.8");
    let cases = [
        ("tomo", pairs, &[][..]),
        ("tomo", shots, &["--readout-error", "0.05"]),
        ("homodyne", light, &["--max-photons", "2", "--efficiency", "0.8"]),
    ];
    for (command, file, model) in cases {
        let (reference, actual) =
            (run(command, &file, model), run(command, &file, &[model, options].concat()));
        assert_near(trace_distance(&estimate(&reference), &estimate(&actual)), 0.0, 2e-3);
        assert_eq!(actual["instructions"].is_u64(), options.contains(&"qemu"));
    }
}

#[test]
fn f32_matches_f64() {
    assert_same_states(&["--precision", "f32"]);
}

#[test]
#[ignore = "needs QEMU"]
fn device_matches_host() {
    assert_same_states(&["--device", "qemu"]);
}
