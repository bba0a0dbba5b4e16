//! The measured data sets, read from their original files.

use serde_json::{Value, json};

use crate::cli;
use crate::data::data_path;
use crate::lab::*;

fn path(relative: &str) -> String {
    data_path(relative).to_str().unwrap().to_owned()
}

#[test]
#[ignore = "needs the public data sets"]
fn measured_sets_match_reference_optima() {
    let sets = [
        ("james-2001", "counts.csv", true),
        ("kwiat-one-detector", "pythoneval_video.txt", false),
        ("kwiat-two-detectors", "bell_psi_conf.txt bell_psi_data.txt", true),
        ("spdc-36", "counts.csv", false),
    ];
    for (set, files, is_poor) in sets {
        let expected = std::fs::read(path(&format!("{set}/expected.json"))).unwrap();
        let expected: Value = serde_json::from_slice(&expected).unwrap();
        let directory = TestDirectory::new();
        let target = directory.write_file("target.json", expected["target"].to_string());
        for (gap, distance) in [(&[][..], 1e-3), (&["--gap", "1e-4"], 1e-5)] {
            let options = ["tomo", "--target", &target].into_iter().chain(gap.iter().copied());
            let files = files.split(' ').map(|file| path(&format!("{set}/{file}")));
            let result = cli::run_json(options.map(String::from).chain(files));
            assert_near(trace_distance(&estimate(&result), &estimate(&expected)), 0.0, distance);
            for key in ["objective", "purity", "concurrence", "fidelity"] {
                assert_near(number(&result[key]), number(&expected[key]), 5e-5);
            }
            assert_eq!(has_warning(&result, "poor fit"), is_poor, "{set}");
        }
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn reads_json_samples() {
    let sample = |name: &str, target: &str| {
        cli::run_json([
            "tomo",
            &path(&format!("samples/kwiat/{name}_example.json")),
            "--target",
            target,
        ])
    };
    for (name, target) in [("1_qubit", "R"), ("bell_state", "phi+"), ("2n_detector", "phi+")] {
        let result = sample(name, target);
        assert_near(number(&result["fidelity"]), 1.0, 1e-4);
        assert_eq!(result["warnings"], json!([]));
    }
    // Its counts are ideal, and so at odds with the crosstalk that it declares.
    let result = sample("crosstalk_inefficiency", "phi+");
    assert!(has_warning(&result, "poor fit") && number(&result["fidelity"]) > 0.9);
}
