//! The columns of a labelled table that give each row's setting.

use serde_json::Value;

use crate::fixtures::*;
use crate::lab::*;

/// The quarter-wave and half-wave plate angles for each of [`COUNTS`].
const PLATES: [[f64; 2]; 6] =
    [[0.0, 0.0], [0.0, 45.0], [45.0, 22.5], [45.0, -22.5], [45.0, 0.0], [-45.0, 0.0]];

#[track_caller]
fn assert_qubit_state(result: &Value) {
    assert_near(trace_distance(&estimate(result), &qubit_state()), 0.0, 2e-4);
}

/// The James counts, with a column for each photon.
fn split_james(header: &str) -> String {
    let rows = JAMES.lines().skip(1).map(|row| format!("{},{}\n", &row[..1], &row[1..]));
    format!("{header}\n{}", rows.collect::<String>())
}

#[test]
fn finds_letters_under_any_name() {
    for name in ["states", "State", "Einstellung"] {
        assert_recovers(
            &tomo(qubit_table_with(&format!("{name},counts"), ""), &[]),
            &qubit_state(),
        );
    }
    assert_eq!(
        tomo(split_james("Alice,Bob,counts"), &[])["estimate"],
        tomo(JAMES, &[])["estimate"]
    );
}

#[test]
fn reads_p_and_m_as_diagonal_letters() {
    let text = qubit_table_with("setting,counts", "").replace('D', "P").replace('A', "M");
    assert_recovers(&tomo(text, &[]), &qubit_state());
}

#[test]
fn am_and_pm_are_not_settings() {
    let text = qubit_table("state,counts,shift", |i, letter, n| {
        format!("{letter},{n},{}", ["AM", "PM"][i / 3])
    });
    assert_qubit_state(&tomo(text, &[]));
}

#[test]
fn rejects_unassigned_letter_column() {
    assert_rejected(&["tomo"], &split_james("setting,other,counts"), &["setting2=NAME"]);
}

#[test]
fn rejects_varying_input_column() {
    assert_rejected(&["tomo"], &split_james("input,setting,counts"), &["prepared states"]);
}

#[test]
fn fills_labels_of_pivot_table() {
    let state = random_state(4, 3);
    let text = table("setting1,setting2,counts", &words("HVDR", 2), |index, setting| {
        let first = if index % 4 == 0 { &setting[..1] } else { "" };
        format!("{first},{},{}", &setting[1..], 1e5 * probability(&state, &ket(setting)))
    });
    assert_recovers(&tomo(text, &[]), &state);
}

#[test]
fn rejects_single_missing_label() {
    let text = split_james("setting1,setting2,counts").replace("H,V", ",V");
    assert_rejected(&["tomo"], &text, &["row 3", "empty"]);
}

#[test]
fn reads_letter_outcome_beside_pauli_basis() {
    let text = qubit_table("basis,outcome,counts", |i, letter, n| {
        format!("{},{letter},{n}", ["Z", "X", "Y"][i / 2])
    });
    assert_recovers(&tomo(text, &[]), &qubit_state());
}

#[test]
fn letter_outcome_beside_letter_basis_requires_roles() {
    let text = qubit_table("basis,outcome,counts", |i, letter, n| {
        format!("{},{letter},{n}", ["HV", "DA", "RL"][i / 2])
    });
    assert_rejected(&["tomo"], &text, &["column 2", "setting1=NAME"]);
    assert_recovers(
        &tomo(text, &["--column", "setting=2", "--column", "ignore=1"]),
        &qubit_state(),
    );
}

#[test]
fn rejects_unassigned_port_column() {
    assert_rejected(&["tomo"], "qwp,hwp,port,counts\n0,0,T,7\n0,0,R,3\n", &["port"]);
}

/// `direction` is −1 for mounts that count angles in the opposite direction.
fn plate_table(label_name: &str, direction: f64) -> String {
    qubit_table(&format!("{label_name},qwp,hwp,counts"), |index, letter, count| {
        let [quarter, half] = PLATES[index].map(|angle| angle * direction);
        format!("{letter},{quarter},{half},{count}")
    })
}

#[test]
fn accepts_letters_that_match_plates() {
    assert_recovers(&tomo(plate_table("setting", 1.0), &[]), &qubit_state());
}

#[test]
fn rejects_letters_that_contradict_plates() {
    for name in ["setting", "comment"] {
        let expected = ["row 4", "disagree", "--column setting=1", "--column ignore=1"];
        assert_rejected(&["tomo"], &plate_table(name, -1.0), &expected);
    }
}

#[test]
fn setting_option_prefers_letters_to_plates() {
    assert_qubit_state(&tomo(plate_table("comment", -1.0), &["--column", "setting=1"]));
}

#[test]
fn ignore_option_prefers_plates_to_letters() {
    let result = tomo(plate_table("setting", -1.0), &["--column", "ignore=1"]);
    assert_near(estimate(&result)[(0, 1)].re, -0.4, 2e-4);
}

#[test]
fn amplitudes_accept_either_circular_convention() {
    let kets = ["1 0", "0 1", "1 1", "1 -1", "1 -1i", "1 1i"];
    let text =
        qubit_table("setting,counts,ket", |i, letter, n| format!("{letter},{n},{}", kets[i]));
    assert_recovers(&tomo(text, &[]), &qubit_state());
}

#[test]
fn constant_plates_require_role() {
    let text = qubit_table("C_HWP,C_QWP,A_QWP,A_HWP,counts", |index, _, count| {
        format!("10,30,{},{},{count}", PLATES[index][0], PLATES[index][1])
    });
    assert_rejected(&["tomo"], &text, &["C_HWP", "C_QWP", "--column ignore=2 --column ignore=1"]);
    assert_recovers(&tomo(text, &["--column", "ignore=2", "--column", "ignore=1"]), &qubit_state());
}

#[test]
fn polariser_replaces_half_wave_plate() {
    let state = random_state(2, 4);
    let text = qubit_table("qwp,polarizer,counts", |index, letter, _| {
        let [quarter, half] = PLATES[index];
        format!("{quarter},{},{}", 2.0 * half, 1e5 * probability(&state, &ket(letter)))
    });
    for options in [&[][..], &["--half-wave-first"]] {
        assert_recovers(&tomo(&text, options), &state);
    }
}

#[test]
fn polariser_angle_applies_behind_both_plates() {
    let state = random_state(2, 5);
    let text = qubit_table("qwp,hwp,polariser,counts", |index, letter, _| {
        let [quarter, half] = PLATES[index];
        format!("{quarter},{},30,{}", half + 15.0, 1e5 * probability(&state, &ket(letter)))
    });
    assert_recovers(&tomo(text, &[]), &state);
}

#[test]
fn polariser_alone_measures_linear_polarisation() {
    let result = tomo("polariser,counts\n0,700\n90,300\n45,900\n135,100\n", &[]);
    assert_near(estimate(&result)[(0, 1)].re, 0.4, 2e-4);
}
