//! Each effect is put into exact counts. With it in the likelihood the fit recovers the
//! state, and without it the state is visibly wrong.

use nalgebra::{DMatrix, DVector};
use serde_json::{Value, json};

use crate::kwiat::{PAIRS, json_file, one_detector_rows, text, two_detector_rows};
use crate::lab::*;

#[track_caller]
fn assert_effect_is_modelled(state: &Matrix, modelled: &Value, ignored: &Value) {
    assert_recovers(modelled, state);
    let error = trace_distance(&estimate(ignored), state);
    assert!(error > 0.03, "ignoring the effect costs only {error}");
}

/// Two qubits that are misread differently, and more often from 1 to 0.
fn readout() -> [DMatrix<f64>; 2] {
    [[0.97, 0.10, 0.03, 0.90], [0.92, 0.15, 0.08, 0.85]].map(|m| DMatrix::from_row_slice(2, 2, &m))
}

fn to_json_rows(matrix: &DMatrix<f64>) -> Value {
    matrix.row_iter().map(|row| row.iter().copied().collect::<Value>()).collect()
}

#[test]
fn fits_brightness() {
    // The settings H, V, D and R do not add up to the identity, so a fit of the frequencies fails.
    let state = random_state(4, 20);
    for pairs in [300.0, 3e11] {
        let row =
            |_, setting: &str| format!("{setting},{}", pairs * probability(&state, &ket(setting)));
        let result = tomo(table("setting,counts", &words("HVDR", 2), row), &[]);
        assert_recovers(&result, &state);
        assert_near(number(&result["brightness"]) / pairs, 1.0, 1e-4);
    }
}

#[test]
fn applies_exposure_and_background_columns() {
    let state = random_state(4, 21);
    for column in ["seconds", "efficiency", "intensity", "background"] {
        let file = |name: &str| {
            table(&format!("setting,counts,{name}"), &words("HVDARL", 2), |index, setting| {
                let (signal, value) =
                    (PAIRS * probability(&state, &ket(setting)), 1.0 - index as f64 / 60.0);
                match column {
                    "background" => format!("{setting},{},{}", signal + 8e3 * value, 8e3 * value),
                    _ => format!("{setting},{},{value}", signal * value),
                }
            })
        };
        let ignored = tomo(file("remark"), &[]);
        assert_effect_is_modelled(&state, &tomo(file(column), &[]), &ignored);
        assert!(has_warning(&ignored, "not used: column 3"));
    }
}

#[test]
fn dark_counts_scale_with_time() {
    let state = random_state(2, 22);
    let file = table("setting,counts,seconds", &words("HVDARL", 1), |index, setting| {
        let seconds = 1.0 + index as f64;
        format!(
            "{setting},{},{seconds}",
            seconds * (PAIRS * probability(&state, &ket(setting)) + 9e3)
        )
    });
    assert_effect_is_modelled(&state, &tomo(&file, &["--dark-rate", "9000"]), &tomo(&file, &[]));
}

#[test]
fn rates_scale_with_time() {
    let state = random_state(2, 22);
    let header = "setting,counts (1/s),duration (ms),background (kHz)";
    let file = table(header, &words("HVDARL", 1), |index, setting| {
        format!(
            "{setting},{},{},9",
            PAIRS * probability(&state, &ket(setting)) + 9e3,
            500 * (index + 1)
        )
    });
    let result = tomo(file, &[]);
    assert_recovers(&result, &state);
    assert_near(number(&result["brightness"]), PAIRS, 1.0);
}

#[test]
fn background_is_not_subtracted() {
    let file =
        "setting,counts,background\nH,1010,10\nV,4,10\nD,510,10\nA,510,10\nR,510,10\nL,510,10";
    assert_recovers(&tomo(file, &[]), &pure(&ket("H")));
}

#[test]
fn applies_time_and_drift_in_text_format() {
    let state = random_state(4, 23);
    let mut rows = one_detector_rows(&state);
    let factors: Vec<f64> = (0..16).map(|row| 1.0 + row as f64 / 20.0).collect();
    for (row, factor) in rows.iter_mut().zip(&factors) {
        row[3] = (row[3].parse::<f64>().unwrap() * factor).to_string();
    }
    let ignored = tomo(text(&rows, ""), &[]);
    assert_effect_is_modelled(
        &state,
        &tomo(text(&rows, &format!("intensity = {factors:?}")), &[]),
        &ignored,
    );
    rows.iter_mut().zip(&factors).for_each(|(row, factor)| row[0] = factor.to_string());
    assert_effect_is_modelled(&state, &tomo(text(&rows, ""), &[]), &ignored);
}

#[test]
fn applies_efficiency_and_crosstalk_of_detector_pairs() {
    let state = random_state(4, 24);
    let mut crosstalk = readout()[0].kronecker(&readout()[1]);
    crosstalk[(3, 0)] += 0.05;
    let efficiency = DVector::from_vec(vec![1.0, 0.7, 0.9, 0.6]);
    let rows = two_detector_rows(&state, |_, ideal| {
        (&crosstalk * DVector::from_column_slice(ideal)).component_mul(&efficiency).data.into()
    });
    let efficiency = format!("conf['Efficiency'] = {:?}\n", efficiency.as_slice());
    let crosstalk = format!("conf['Crosstalk'] = {}\n", to_json_rows(&crosstalk));
    let modelled = tomo(text(&rows, &format!("{efficiency}{crosstalk}")), &[]);
    assert_effect_is_modelled(&state, &modelled, &tomo(text(&rows, &efficiency), &[]));
    assert_effect_is_modelled(&state, &modelled, &tomo(text(&rows, &crosstalk), &[]));
}

#[test]
fn corrects_accidentals_with_one_detector() {
    for (photons, window) in [(2, 4.0), (3, 300.0)] {
        let state = random_state(1 << photons, 25);
        let mut rows = one_detector_rows(&state);
        for (index, row) in rows.iter_mut().enumerate() {
            let singles = &[2e6 + 1e4 * index as f64, 3e6, 4e5][..photons];
            let accidentals =
                singles.iter().product::<f64>() * (window * 1e-9 / 2f64).powi(photons as i32 - 1);
            row[0] = "2".into();
            row.splice(1..=photons, singles.iter().map(f64::to_string));
            row[photons + 1] = (row[photons + 1].parse::<f64>().unwrap() + accidentals).to_string();
        }
        let conf = format!("conf['Window'] = {window}\nconf['DoAccidentalCorrection'] = 1\n");
        let switched_off =
            tomo(text(&rows, &format!("{conf}conf['DoAccidentalCorrection'] = 'no'")), &[]);
        assert_effect_is_modelled(&state, &tomo(text(&rows, &conf), &[]), &switched_off);
        assert_recovers(&tomo(text(&rows, ""), &["--window", &window.to_string()]), &state);
    }
}

#[test]
fn corrects_accidentals_with_two_detectors() {
    let (state, windows) = (random_state(4, 26), [2.0, 3.0, 4.0, 5.0]);
    // The first photon's two detectors, then the second's.
    let singles = |row: usize| {
        let (first, second) = (1e5 * (row / 3) as f64, 2e5 * (row % 3) as f64);
        [1e6 + first, 2e6 - first, 3e6 + second, 1e6 - second]
    };
    for (order, is_the_tool_s) in [([0, 2, 1, 3], true), ([0, 1, 2, 3], false)] {
        let mut rows = two_detector_rows(&state, |row, ideal| {
            let singles = singles(row);
            (0..4)
                .map(|k| ideal[k] + singles[k / 2] * singles[2 + k % 2] * windows[k] * 1e-9)
                .collect()
        });
        for (index, row) in rows.iter_mut().enumerate() {
            row.splice(1..5, order.map(|detector| singles(index)[detector].to_string()));
        }
        let mut modelled = tomo(
            text(
                &rows,
                &format!("conf['Window'] = {windows:?}\nconf['DoAccidentalCorrection'] = 1"),
            ),
            &[],
        );
        assert_eq!(has_warning(&modelled, "photon by photon"), !is_the_tool_s);
        modelled["warnings"] = json!([]);
        assert_effect_is_modelled(&state, &modelled, &tomo(text(&rows, ""), &[]));
    }
}

#[test]
fn corrects_accidentals_in_labelled_table() {
    let state = random_state(4, 27);
    let file = table("setting,singles A,singles B,counts", &words("HVDR", 2), |_, setting| {
        format!("{setting},1e6,2e6,{}", PAIRS * probability(&state, &ket(setting)) + 1e4)
    });
    assert_effect_is_modelled(&state, &tomo(&file, &["--window", "5"]), &tomo(&file, &[]));
}

#[test]
fn applies_all_effects_of_json_format() {
    let state = random_state(4, 28);
    let joint = readout()[0].kronecker(&readout()[1]);
    let efficiency =
        DMatrix::from_fn(4, 4, |first, second| 1.0 - 0.1 * (first + 2 * second) as f64 / 1.5);
    let mut file = json_file(|setting, [first, second]| {
        let axis = |letter| ['Z', 'X', 'Y']["HVDARL".find(letter).unwrap() / 2];
        let basis: String = setting.chars().map(axis).collect();
        let ideal = words("01", 2)
            .into_iter()
            .map(|bits| probability(&state, &ket(&eigenstate(&basis, &bits))));
        let seen = (&joint * DVector::from_iterator(4, ideal))[first + second / 2];
        let intensity = if basis.ends_with('X') { 0.5 } else { 1.0 };
        let counts = PAIRS * seen * intensity * efficiency[(first, second)] + 5e3;
        json!({"counts": [1e6, 1e6, counts], "relative_intensity": intensity})
    });
    file["relative_efficiency"] = to_json_rows(&efficiency);
    file["coincidence_window"] = to_json_rows(&DMatrix::repeat(4, 4, 5.0));
    file["do_accidental_correction"] = json!(true);
    file["crosstalk"] = readout().iter().map(to_json_rows).collect();
    let modelled = tomo(file.to_string(), &[]);
    for effect in ["relative_efficiency", "coincidence_window", "crosstalk"] {
        let mut without = file.clone();
        without.as_object_mut().unwrap().remove(effect);
        assert_effect_is_modelled(&state, &modelled, &tomo(without.to_string(), &[]));
    }
}

#[test]
fn corrects_readout_error() {
    let state = random_state(4, 29);
    let joint = readout()[0].kronecker(&readout()[1]);
    let file = pauli_counts(2, |basis, bits| {
        let seen = joint.row(usize::from_str_radix(bits, 2).unwrap());
        let ideal = words("01", 2)
            .into_iter()
            .map(|bits| probability(&state, &ket(&eigenstate(basis, &bits))));
        PAIRS
            * seen
                .iter()
                .zip(ideal)
                .map(|(weight, ideal_probability)| weight * ideal_probability)
                .sum::<f64>()
    });
    let (file, directory) = (file.to_string(), TestDirectory::new());
    assert_effect_is_modelled(
        &state,
        &tomo(&file, &["--readout-error", "0.03:0.1,0.08:0.15"]),
        &tomo(&file, &[]),
    );

    let csv = |matrix: &DMatrix<f64>| {
        to_json_rows(matrix).to_string().replace("],[", "\n").replace(['[', ']'], "")
    };
    assert_recovers(
        &tomo(&file, &["--crosstalk", &directory.write_file("matrix.csv", csv(&joint))]),
        &state,
    );
    let transposed = directory.write_file("transposed.csv", csv(&joint.transpose()));
    assert_rejected(&["tomo", "--crosstalk", &transposed], &file, &["transpose"]);
}
