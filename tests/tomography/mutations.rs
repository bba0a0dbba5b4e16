//! Randomly mutated files are rejected or give a valid state, and never panic.

use host::analysis::state::AnalysisOptions;
use host::analysis::state::counting::analyse;
use host::error::ok;
use host::formats::tomography::{Apparatus, TomographyFile};
use host::render::Summary;
use serde_json::json;

use crate::kwiat::{json_file, text, two_detector_rows};
use crate::lab::*;
use crate::random::Random;

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "[", "]", "[]", "(", ")", "{", "}", ",", ";", " ", "\n", "\r", "=", "'", "\"", "#",
    "-", "j", "é", "0", "0", "1", "9", "e300", "e-300", "e-30", "e12", "nan",
    "null", "None", "np.array(", "np.eye(2)", "H", "X",
];

fn samples() -> Vec<String> {
    let rows =
        two_detector_rows(&pure(&ket("DR")), |_, ideal| ideal.iter().map(|n| n.round()).collect());
    let mut entries = json_file(|_, _| json!({"counts": [90, 80, 7], "integration_time": 1}));
    entries["data"].as_array_mut().unwrap().truncate(4);
    entries["crosstalk"] = json!([[[0.9, 0], [0.1, 1]], [[1, 0], [0, 1]]]);
    entries["coincidence_window"] = json!([5]);
    vec![
        text(&rows[..2], "conf['Window'] = [1,2,3,4]\nintensity = [1 2];conf.NQubits=2"),
        "conf['Crosstalk']=[[1,0.1],[0,0.9]]\nconf['Efficiency']=[1,2]\ntomo_input=[1 5 5 7 3 1 0;1 5 5 2 8 1 1j]".into(),
        "setting,counts,seconds,background\nH,60,2,1\nV,30,1,1\nD,30,1,2\nR,0,1,0\n".into(),
        "qwp,hwp,counts,efficiency\n0,0,5,1\n0,45,6,1\n45,0,7,2\n45,22.5,8,1\n".into(),
        "ket0,ket1,ket2,counts\n1,0,0,5\n0,1,1j,6\n1,1,1,7\n".into(),
        r#"{"XZ": {"00": 12, "10": 3}, "YY": {"11": 1}}"#.into(),
        r#"[{"counts": {"0 1": 5, "0x3": 2}, "metadata": {"m_idx": [2], "clbits": [1]}}]"#.into(),
        entries.to_string(),
        "# time: 2 s\nstate;counts;dark (s^-1);inputs\n;1/s;;\nH;1.200,5;2;0+4\nV;30;1;1\n".into(),
        "qwp,polariser,counts,note\n0,0,5,H\n0,90,6,V\n45,0,7,R\nTotal,,18\n\nR: right\n".into(),
        r#"[{"cirq_type": "ResultDict", "records": {"XZ": {"packed_digits": "5b40", "binary": true, "shape": [5, 1, 2]}}}]"#.into(),
        "basis,outcome,counts\nXZ,01,5\nXZ,0,7\nYY,+-,2\n".into(),
        r#"{"shots": 9, "run": {"Z": {"0 0": 7, "1 0": 2}}, "results": [{"data": {"counts": {"0x2": 1}},
            "header": {"name": "X", "creg_sizes": [["c", 1], ["meas", 1]]}}]}"#.into(),
        r#"[{"counts": {"00": 9, "11": 1}, "metadata": {"composite_index": [0, 1], "composite_clbits": [[0], [1]],
            "composite_metadata": [{"state_label": "0"}, {"m_idx": [1], "clbits": [0]}]}},
            {"counts": {"1": 9}, "metadata": {"composite_index": [0], "composite_metadata": [{"state_label": "1"}]}}]"#.into(),
    ]
}

fn check_mutations(rounds: usize) {
    let (samples, mut rng) = (samples(), Random::new(60));
    let mut pick = |count: usize| rng.below(count);
    let mut fit_count = 0;
    for _ in 0..rounds {
        let mut chars: Vec<char> = samples[pick(samples.len())].chars().collect();
        for _ in 0..=pick(3) {
            let start = pick(chars.len());
            let end = chars.len().min(start + [0, 0, 1, 1, 8][pick(5)]);
            chars.splice(start..end, TOKENS[pick(TOKENS.len())].chars());
        }
        let file: String = chars.into_iter().collect();
        let analysed = std::panic::catch_unwind(|| {
            let experiment =
                TomographyFile::new("file".into(), file.clone()).parse(&Apparatus::default())?;
            ok(analyse("file", &experiment, &AnalysisOptions::default())?)
        });
        if let Ok(analysis) = analysed.unwrap_or_else(|_| panic!("this file panics:\n{file}")) {
            let result = analysis.json();
            assert!(
                (!result.to_string().contains(":null") || result["undetermined"] != json!([]))
                    && !analysis.to_string().contains("NaN"),
                "{file}\n{result}"
            );
            assert!((estimate(&result).trace().re - 1.0).abs() < 1e-9, "{file}");
            fit_count += 1;
        }
    }
    assert!(
        fit_count > rounds / 20 && fit_count < rounds / 2,
        "{fit_count} of {rounds} were fitted"
    );
}

#[test]
fn mutated_files_never_panic() {
    check_mutations(10_000);
}

#[test]
#[ignore = "takes minutes"]
fn long_mutated_files_never_panic() {
    check_mutations(2_000_000);
}
