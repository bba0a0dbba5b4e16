//! The files of the Kwiat laboratory's Quantum-Tomography.

use serde_json::{Value, json};

use crate::cli;
use crate::lab::*;

pub const PAIRS: f64 = 1e5;

/// A row for each Pauli basis. `detect` turns its index and ideal counts into measured counts.
/// The times are 1, and the singles 0.
pub fn two_detector_rows(
    state: &Matrix,
    detect: impl Fn(usize, &[f64]) -> Vec<f64>,
) -> Vec<Vec<String>> {
    let photons = state.nrows().ilog2() as usize;
    let row = |(index, basis): (usize, &String)| {
        let count = |bits: &String| PAIRS * probability(state, &ket(&eigenstate(basis, bits)));
        let ideal: Vec<f64> = words("01", photons).iter().map(count).collect();
        let numbers = [vec![1.0], vec![0.0; 2 * photons], detect(index, &ideal)].concat();
        numbers.iter().map(f64::to_string).chain(amplitudes(&eigenstate(basis, "000000"))).collect()
    };
    words("XYZ", photons).iter().enumerate().map(row).collect()
}

pub fn one_detector_rows(state: &Matrix) -> Vec<Vec<String>> {
    let photons = state.nrows().ilog2() as usize;
    let row = |setting: &String| {
        let numbers =
            [vec![1.0], vec![0.0; photons], vec![PAIRS * probability(state, &ket(setting))]];
        numbers.concat().iter().map(f64::to_string).chain(amplitudes(setting)).collect()
    };
    words("HVDR", photons).iter().map(row).collect()
}

fn amplitudes(letters: &str) -> Vec<String> {
    let pair = |letter: char| [0, 1].map(|index| python(ket(&letter.to_string())[index]));
    letters.chars().flat_map(pair).collect()
}

fn join_rows(rows: &[Vec<String>], cell_separator: &str, row_separator: &str) -> String {
    rows.iter().map(|row| row.join(cell_separator)).collect::<Vec<_>>().join(row_separator)
}

pub fn text(rows: &[Vec<String>], conf: &str) -> String {
    format!("tomo_input = np.array([[{}]])\n{conf}\n", join_rows(rows, ",", "],["))
}

/// The JSON format with two detectors each. `entry` completes an entry that has its basis.
pub fn json_file(mut entry: impl FnMut(&str, [usize; 2]) -> Value) -> Value {
    let data = words("HVDARL", 2).into_iter().map(|setting| {
        let letters: Vec<char> = setting.chars().collect();
        let used = [0, 1].map(|photon| photon + 2 * usize::from("VAL".contains(letters[photon])));
        let mut entry = entry(&setting, used);
        entry["basis"] = json!(letters);
        entry["detectors_used"] = json!(used);
        entry
    });
    json!({
        "n_qubits": 2,
        "n_detectors_per_qubit": 2,
        "measurement_states":
            {"H": [1, 0], "V": [0, 1], "D": [1, 1], "A": [1, -1], "R": [1, "1j"], "L": [1, "-1j"]},
        "data": data.collect::<Vec<_>>(),
    })
}

#[test]
fn reads_python_and_matlab_syntax() {
    let state = random_state(4, 10);
    let rows = one_detector_rows(&state);
    let (python, ones) = (join_rows(&rows, ", ", "],\n  ["), vec!["1"; 16].join(","));
    let files = [
        text(
            &rows,
            &format!("intensity=np.array([{ones}])\nconf[ 'NQubits'] = 2\nconf['Window'] = 0"),
        ),
        format!(
            "import numpy as np\n# Monday\nconf[\"nqubits\"]=2;conf['Bellstate']=True\r\nTomo_Input = [[{python}],] # all"
        ),
        format!(
            "conf.NDetectors=1;\nconf.Crosstalk=-1;\nconf.DoDriftCorrection='no';\ntomo_input=[{}];",
            join_rows(&rows, " ", ";\n")
        ),
        format!(
            "conf['Crosstalk'] = np.eye(4)\nconf['RhoStart'] = []\ntomo_input = np.array([[({})]], dtype=complex)",
            join_rows(&rows, "),(", ")],[(")
        ),
        format!(
            "conf['Efficiency'] = [1,1,1,1]\nintensity = np.ones(16)\ntomo_input = [[{}]]",
            join_rows(&rows, " ", "]\n [")
        ),
        join_rows(&rows, ",", "\n").replace('j', "i"),
    ];
    for file in files {
        assert_recovers(&tomo(file, &[]), &state);
    }
}

#[test]
fn detects_layout_from_width() {
    for photons in 1..=3 {
        let state = random_state(1 << photons, 11);
        for rows in
            [one_detector_rows(&state), two_detector_rows(&state, |_, ideal| ideal.to_vec())]
        {
            assert_recovers(&tomo(join_rows(&rows, ",", "\n"), &[]), &state);
        }
    }
}

#[test]
fn pairs_conf_and_data_files() {
    let directory = TestDirectory::new();
    let states = [random_state(2, 12), random_state(2, 13)];
    let [(a_data, a_conf), (b_data, b_conf)] =
        [("a", 0, 0.5), ("b", 1, 2.0)].map(|(name, index, gain)| {
            let rows =
                two_detector_rows(&states[index], |_, ideal| vec![ideal[0], ideal[1] * gain]);
            let conf = format!("conf['NDetectors'] = 2\nconf['Efficiency'] = [1, {gain}]");
            let data = directory.write_file(&format!("{name}_data.txt"), text(&rows, ""));
            (data, directory.write_file(&format!("{name}_conf.txt"), conf))
        });
    assert_recovers(&cli::run_json(["tomo", &a_conf, &a_data]), &states[0]);
    let both = cli::run_json(["tomo", &b_conf, &a_data, &b_data, &a_conf]);
    assert_recovers(&both[0], &states[0]);
    assert_recovers(&both[1], &states[1]);
}

#[test]
fn warns_about_omitted_conf_file() {
    let directory = TestDirectory::new();
    directory.write_file("a_conf.txt", "conf['NQubits'] = 1");
    let data =
        directory.write_file("a_data.txt", text(&one_detector_rows(&random_state(2, 12)), ""));
    assert!(has_warning(&cli::run_json(["tomo", &data]), "a_conf.txt"));
}

#[test]
fn rejects_conf_file_without_data() {
    assert_rejected(&["tomo"], "conf['NQubits'] = 1", &["data file"]);
}

#[test]
fn json_times_conflict_with_integration_time() {
    let file = json_file(|_, _| json!({"integration_time": 2, "counts": [9]}));
    assert_rejected(&["tomo", "--integration-time", "5"], &file.to_string(), &["own times"]);
}

#[test]
fn reads_json_format() {
    let state = random_state(4, 14);
    let mut file = json_file(|setting, _| {
        let seconds = if setting.starts_with('D') { 3.0 } else { 1.0 };
        json!({"integration_time": seconds, "counts": [7, 9, seconds * PAIRS * probability(&state, &ket(setting))]})
    });
    assert_recovers(&tomo(file.to_string(), &[]), &state);
    file["n_detectors_per_qubit"] = json!(1);
    file["coincidence_window"] = json!([0]);
    assert_recovers(&tomo(file.to_string(), &[]), &state);
}

#[test]
fn warns_about_unknown_setting() {
    let file = text(&one_detector_rows(&random_state(2, 15)), "conf['Eficiency'] = [1, 2]");
    assert!(has_warning(&tomo(file, &[]), "eficiency"));
}

/// The largest eigenvalue is 0.925 with the accidentals left in, and higher without them.
fn placeholder_window_file(conf: &str) -> String {
    let mut rows = one_detector_rows(&noisy(&pure(&(ket("HH") + ket("VV"))), 0.1));
    for row in &mut rows {
        row.splice(1..3, ["1e6".to_owned(), "1e6".to_owned()]);
    }
    text(&rows, &format!("conf['window'] = [1]\n{conf}"))
}

fn largest_eigenvalue(result: &Value) -> f64 {
    estimate(result).symmetric_eigenvalues().max()
}

#[test]
fn window_alone_does_not_enable_accidentals() {
    assert_near(largest_eigenvalue(&tomo(placeholder_window_file(""), &[])), 0.925, 1e-4);
}

#[test]
fn flag_or_option_enables_accidentals() {
    // 1,000 accidentals in each outcome are 4% of the pairs.
    let corrected = (0.925 - 0.01) / 0.96;
    let enabled = placeholder_window_file("conf['DoAccidentalCorrection'] = 1");
    assert_near(largest_eigenvalue(&tomo(enabled, &[])), corrected, 1e-4);
    assert_near(
        largest_eigenvalue(&tomo(placeholder_window_file(""), &["--window", "1"])),
        corrected,
        1e-4,
    );
}

#[test]
fn reads_conf_toml() {
    let directory = TestDirectory::new();
    let data = directory.write_file("run.txt", placeholder_window_file(""));
    for (toml, is_corrected) in [
        ("method = \"MLE\"\nget_bell_settings = false\n", false),
        ("[minimizer_kwargs]\nftol = 1e-8\n", false),
        (
            "do_accidental_correction = true\n\n[minimizer_kwargs]\noptions = { maxiter = 5 }\n",
            true,
        ),
    ] {
        let result = cli::run_json(["tomo", &directory.write_file("conf.toml", toml), &data]);
        assert_eq!(largest_eigenvalue(&result) > 0.93, is_corrected, "{toml}");
        assert_eq!(result["warnings"], json!([]));
    }
}

#[test]
fn imaginary_unit_may_come_first() {
    let file = "tomo_input=[[1,0,700,1,0],[1,0,300,0,1],[1,0,900,0.707,0.707],\
        [1,0,100,0.707,-0.707],[1,0,600,0.707,i0.707],[1,0,400,0.707,-i0.707]];";
    assert_near(estimate(&tomo(file, &[]))[(1, 0)].im, 0.1, 1e-4);
}

#[test]
fn rejects_code() {
    let rows = one_detector_rows(&random_state(2, 16));
    assert_rejected(&["tomo"], &text(&rows, "print('hello')"), &["line 2", "not an assignment"]);
    assert_rejected(&["tomo"], &text(&rows, "intensity = load('x')"), &["line 2", "never run"]);
    assert_rejected(
        &["tomo"],
        "tomo_input = [[1,0,5,1/2,1]]",
        &["row 1, column 4", "not a number"],
    );
}

#[test]
fn json_keys_are_case_insensitive() {
    let file =
        json_file(|setting, _| json!({"integration_time": setting.as_bytes()[0], "counts": [9]}));
    let uppercase = ["data", "integration_time"]
        .iter()
        .fold(file.to_string(), |text, key| text.replace(key, &key.to_uppercase()));
    assert_eq!(tomo(uppercase, &[])["estimate"], tomo(file.to_string(), &[])["estimate"]);
}
