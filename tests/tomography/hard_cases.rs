//! Small inputs on which other tomography tools have gone wrong.

use serde_json::{Value, json};

use crate::lab::*;

#[test]
fn applies_time_per_setting() {
    let counts = "setting,counts,seconds\nH,600,2\nV,300,1\nD,300,1\nA,300,1\nR,300,1\nL,300,1\n";
    assert_recovers(&tomo(counts, &[]), &Matrix::identity(2, 2).scale(0.5));
}

#[test]
fn fits_four_settings() {
    let state = estimate(&tomo("setting,counts\nH,900\nV,100\nD,500\nR,500\n", &[]));
    assert_near(state[(0, 0)].re, 0.9, 5e-5);
    assert_near(state[(0, 1)].norm_sqr().sqrt(), 0.0, 5e-5);
}

#[test]
fn circular_sign_ignores_global_phase() {
    let letters = "setting,counts\nH,500\nV,500\nD,500\nA,500\nR,1000\nL,0\n";
    let kets = "ket0,ket1,counts\n1,0,500\n0,1,500\n1,1,500\n1,-1,500\n-i,1,1000\n1,-i,0\n";
    let matrix =
        "1,0,500,1,0\n1,0,500,0,1\n1,0,500,1,1\n1,0,500,1,-1\n1,0,1000,-1j,1\n1,0,0,1,-1j\n";
    for counts in [letters, kets, matrix] {
        let result = tomo(counts, &[]);
        assert_recovers(&result, &pure(&ket("R")));
        assert_near(number(&result["estimate"]["im"][0][1]), -0.5, 5e-5);
        assert_near(number(&result["bloch"][1]), 1.0, 1e-4);
    }
}

#[test]
fn swap_circular_exchanges_r_and_l() {
    let letters = "setting,counts\nH,500\nV,500\nD,500\nA,500\nR,1000\nL,0\n";
    assert_recovers(&tomo(letters, &["--swap-circular"]), &pure(&ket("L")));
}

#[test]
fn linear_settings_leave_y_undetermined() {
    let result = tomo("setting,counts\nH,700\nV,300\nD,600\nA,400\n", &[]);
    assert!(has_warning(&result, "undetermined: Y."), "{result}");
    assert_eq!(result["undetermined"], json!(["Y"]));
    assert_near(number(&result["bloch"][0]), 0.2, 1e-4);
}

#[test]
fn lists_missing_pauli_bases() {
    for (qubits, missing) in [(2, "XY"), (5, "XYZZY")] {
        let mut counts = pauli_counts(qubits, |_, _| 50.0);
        counts.as_object_mut().unwrap().remove(missing);
        assert_eq!(tomo(counts.to_string(), &[])["undetermined"], json!([missing]));
    }
}

#[test]
fn unmeasured_subspace_gets_zero_weight() {
    let result = tomo("setting,counts\nHH,900\nHV,100\nHD,500\nHR,500\n", &[]);
    assert!(has_warning(&result, "undetermined"));
    assert_near(estimate(&result)[(0, 0)].re, 0.9, 1e-4);
}

#[test]
fn recovers_asymmetric_states() {
    for state in [pure(&ket("DD")), pure(&ket("HV")), random_state(4, 1), random_state(8, 2)] {
        assert_recovers(&tomo(exact_table(&state, 1e6), &[]), &state);
    }
}

#[test]
fn rates_give_same_state() {
    let state = random_state(4, 3);
    let rates = tomo(exact_table(&state, 0.9), &[]);

    let counts = estimate(&tomo(exact_table(&state, 900.0), &[]));
    assert_near(trace_distance(&estimate(&rates), &counts), 0.0, 1e-4);
}

#[test]
fn warns_of_rates() {
    assert!(has_warning(&tomo(exact_table(&random_state(4, 3), 0.9), &[]), "rates"));
}

#[test]
fn omitted_outcomes_are_zeros() {
    let state = pure(&(ket("HV") + ket("VH")));
    let explicit = pauli_counts(2, |basis, bits| {
        (1e3 * probability(&state, &ket(&eigenstate(basis, bits)))).round()
    });
    let mut sparse = explicit.clone();
    for counts in sparse.as_object_mut().unwrap().values_mut() {
        counts.as_object_mut().unwrap().retain(|_, count| number(count) > 0.0);
    }
    assert_ne!(sparse, explicit);
    let (sparse, explicit) = (tomo(sparse.to_string(), &[]), tomo(explicit.to_string(), &[]));
    assert_eq!(sparse["estimate"], explicit["estimate"]);
    assert_recovers(&sparse, &state);
}

#[test]
fn recovers_four_photons_with_two_detectors() {
    let state = random_state(16, 4);
    let rows = crate::kwiat::two_detector_rows(&state, |_, ideal| ideal.to_vec());
    assert_eq!(rows[0].len(), 1 + 8 + 16 + 8);
    assert_recovers(&tomo(crate::kwiat::text(&rows, ""), &[]), &state);
}

#[test]
fn rejects_empty_count() {
    let counts = "setting,counts\nH,500\nV,\nD,500\nR,500\n";
    assert_rejected(&["tomo"], counts, &["row 3", "column 2", "empty"]);
    let matrix = "tomo_input = [[1,0,500,1,0],[1,0,,0,1]]";
    assert_rejected(&["tomo"], matrix, &["row 2", "column 3", "empty"]);
}

#[test]
fn fidelity_stays_within_bounds() {
    let directory = TestDirectory::new();
    let counts = exact_table(&pure(&ket("DR")), 1e9);
    let own = directory.write_file("own.json", tomo(&counts, &[]).to_string());
    let rank_two = directory.write_file("rank-two.csv", "0.5,0,0,0\n0,0.5,0,0\n0,0,0,0\n0,0,0,0\n");
    for (target, expected) in [("DR", 1.0), ("AR", 0.0), (&own, 1.0), (&rank_two, 0.25)] {
        let fidelity = number(&tomo(&counts, &["--target", target])["fidelity"]);
        assert!((0.0..=1.0).contains(&fidelity));
        assert_near(fidelity, expected, 1e-4);
    }
}

#[test]
fn errors_scale_with_square_root_of_counts() {
    let state = noisy(&random_state(4, 5), 0.3);
    let error =
        |pairs| number(&tomo(exact_table(&state, pairs), &["--errors"])["errors"]["purity"]);
    assert_near(error(1e4) / error(1e6), 10.0, 1.0);
}

#[test]
fn reversed_bits_are_poor_fit() {
    let counts: Value =
        serde_json::from_str(&simulate("random --format pauli --noise 0.05")).unwrap();
    let reversed = pauli_counts(2, |basis, bits| {
        counts[basis][bits.chars().rev().collect::<String>()].as_f64().unwrap_or(0.0)
    });
    assert!(!has_warning(&tomo(counts.to_string(), &[]), "poor fit"));
    assert!(has_warning(&tomo(reversed.to_string(), &[]), "poor fit"));
}
