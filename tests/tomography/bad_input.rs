//! Invalid files and options give an error that names the cause.

use crate::cli;
use crate::lab::*;

#[test]
fn rejects_invalid_files() {
    let cases: &[(&str, &[&str])] = &[
        ("setting,counts\nH,0\nV,0\n", &["no counts"]),
        ("setting,counts\nH,5\nV,-1\n", &["row 3", "negative"]),
        ("setting,counts\nH,5\nQ,1\n", &["row 3", "column 1", "letters"]),
        ("setting,counts\nHH,5\nH,1\n", &["row 3", "first row"]),
        ("setting,counts\nH,1e308\nV,1e308\n", &["counts", "limit"]),
        ("setting,clicks\nH,5\n", &["counts", "clicks"]),
        ("setting,counts,seconds\nH,5,1\nV,5,0\n", &["V", "time"]),
        ("time,setting,counts\n0.5,H,5\n1.5,V,5\n2.5,D,5\n3.5,R,5\n", &["column 1", "clock"]),
        ("ket0,ket1,counts\n1,0,5\n0,0,5\n", &["row 3", "zero"]),
        ("hwp,counts\n0,5\n45,5\n", &["both plates"]),
        ("1,2,3\n4,5,6\n", &["3 columns"]),
        ("{}", &["no counts"]),
        (r#"{"XQ": {"00": 1}}"#, &["XQ", "X, Y, Z"]),
        (r#"{"XZ": {"0": 1}}"#, &["XZ", "2 bits"]),
        (r#"{"XZ": {"00": 1}, "X": {"0": 1}}"#, &["first basis"]),
        (r#"{"X": {"0": null}}"#, &["null", "not a number"]),
        (r#"[{"counts": {"0": 1}, "metadata": {"m_idx": [3]}}]"#, &["record 1", "m_idx"]),
        (r#"[{"counts": {"0": 1}, "metadata": {"m_idx": [0], "clbits": [4]}}]"#, &["bit 4"]),
        (r#"[{"counts": {"0": 1}, "metadata": {"m_idx": [0], "p_idx": [1]}}]"#, &["process"]),
        ("conf['NQubits'] = 2\ntomo_input = [[1,0,5,1,0]]", &["NQubits = 1"]),
        ("tomo_input = [[1,0,5,1,0],[1,0,5,1]]", &["row 2", "4 columns"]),
        ("tomo_input = [[1,0,5,1,0]]\nintensity = [1,2]", &["intensity", "2 values"]),
        ("tomo_input = [[1,0,5,1,0]]\nconf['Crosstalk'] = [[1,2,3]]", &["Crosstalk", "2 × 2"]),
        ("tomo_input = [[1,0,5,1,0]", &["line", "closed list"]),
    ];
    for (file, expected) in cases {
        assert_rejected(&["tomo"], file, expected);
    }
}

#[test]
fn rejects_files_beyond_limits() {
    let files = [
        format!("setting,counts\n{},5\n", "H".repeat(30)),
        format!(r#"{{"{}": {{"{}": 5}}}}"#, "Z".repeat(30), "0".repeat(30)),
        format!(r#"[{{"counts": {{}}, "metadata": {{"m_idx": {:?}}}}}]"#, [0; 30]),
        r#"{"n_qubits": 1000000000, "measurement_states": {}, "data": []}"#.into(),
        "conf['NQubits'] = 30\ntomo_input = [[1,0,5,1,0]]".into(),
        format!("ket,counts\n\"{}\",5\n", ["1"; 257].join(" ")),
        format!("tomo_input = {}", "[".repeat(100_000)),
        format!("tomo_input = [[{}]]", "1 ".repeat(4_000_001)),
        "tomo_input = np.eye(64)\n".repeat(10_000),
        "[".repeat(100_000),
    ];
    for file in files {
        assert_rejected(&["tomo"], &file, &["limit"]);
    }
}

#[test]
fn rejects_options_beyond_limits() {
    assert_rejected(&["homodyne", "--max-photons", "64"], "0,0\n", &["--max-photons"]);
    assert!(cli::run_expecting_error(["simulate", "ghz", "--qubits", "30"]).contains("--qubits"));
}

#[test]
fn rejects_invalid_options() {
    assert_rejected(&["tomo", "--target", "H"], JAMES, &["dimension 2", "4"]);
    assert_rejected(&["tomo", "--target", "bell"], JAMES, &["no file", "phi+"]);
    assert_rejected(&["tomo", "--readout-error", "0.1,0.1,0.1"], JAMES, &["2 qubits"]);
    assert_rejected(&["tomo", "--readout-error", "5"], JAMES, &["from 0.0 to 1.0"]);
    assert_rejected(&["tomo", "--window", "5"], JAMES, &["singles"]);
}

#[test]
fn rejects_indefinite_target() {
    let directory = TestDirectory::new();
    let target = directory.write_file("target.csv", "1,2\n2,1\n");
    assert_rejected(&["tomo", "--target", &target], "H,1\nV,1\n", &["negative eigenvalue"]);
}

#[test]
fn rejects_efficiency_above_one() {
    assert_rejected(
        &["homodyne", "--max-photons", "3", "--efficiency", "80"],
        "0,0\n",
        &["at most 1"],
    );
}

#[test]
fn rejects_unscaled_quadrature() {
    assert_rejected(&["homodyne", "--max-photons", "3"], "0,0\n1,500\n", &["row 2", "variance"]);
}

#[test]
fn rejects_oversized_json_list() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("[{}0]", "0,".repeat(2_000_000))).unwrap();
    let message = cli::run_expecting_error(["tomo", file.path().to_str().unwrap()]);
    assert!(message.contains("longer than the limit"), "{message}");
    assert_rejected(
        &["tomo", "--target", file.path().to_str().unwrap()],
        JAMES,
        &["values are more"],
    );
}
