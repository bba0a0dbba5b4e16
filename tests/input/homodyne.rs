//! The layouts and units of homodyne events.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4};

use host::error::Result;
use host::formats::homodyne::EventReader;
use host::table::ColumnChoices;

use crate::fixtures::assert_error_contains;
use crate::lab::{assert_near, has_warning, run};

/// Returns the phase and the quadrature of each event.
fn read_events(text: &str, choices: &[&str]) -> Result<Vec<[f64; 2]>> {
    let columns = choices.iter().map(|choice| choice.parse()).collect::<Result<_>>()?;
    let choices = ColumnChoices { columns, decimal: None };
    let mut events = Vec::new();
    EventReader::new("t", text.as_bytes(), &choices)?.for_each(|event| {
        events.push([event.phase, event.quadrature]);
        Ok(())
    })?;
    Ok(events)
}

#[track_caller]
fn assert_events(text: &str, choices: &[&str], expected: &[[f64; 2]]) {
    let events = read_events(text, choices).unwrap();
    assert_eq!(events.len(), expected.len(), "{text}");
    for (value, expected) in events.as_flattened().iter().zip(expected.as_flattened()) {
        assert_near(*value, *expected, 1e-12);
    }
}

#[test]
fn converts_phase_units() {
    for (text, choices) in [
        ("phase,quadrature\ndeg,a.u.\n90,1\n45,2\n", &[][..]),
        ("x;Theta [°]\n1;90\n2;45\n", &[]),
        ("phase_deg,signal\n90,1\n45,2\n", &[]),
        ("phi (π),x\n0.5,1\n0.25,2\n", &[]),
        ("piezo (deg),signal\n90,1\n45,2\n", &[]),
        ("90,1\n45,2\n", &["phase(deg)=1"]),
        ("n,a,b\n0,1,90\n1,2,45\n", &["phase(deg)=b", "quadrature=a"]),
    ] {
        assert_events(text, choices, &[[FRAC_PI_2, 1.0], [FRAC_PI_4, 2.0]]);
    }
}

#[test]
fn scales_shot_noise_units() {
    assert_events("phase,x (SNU)\n0,1\n", &[], &[[0.0, FRAC_1_SQRT_2]]);
}

#[test]
fn rejects_large_phases_without_unit() {
    for phase in ["90", "123.456", "719.887", "-45.1"] {
        assert_error_contains(
            read_events(&format!("phase,x\n0.1,1\n{phase},2\n"), &[]),
            "phase(deg)=1",
        );
    }
}

#[test]
fn accepts_large_phases_in_stated_radians() {
    assert_events("phase,x\n719.887,2\n", &["phase(rad)=1"], &[[719.887, 2.0]]);
}

#[test]
fn rejects_unknown_phase_unit() {
    assert_error_contains(read_events("phase,x\ngon,a.u.\n1,1\n2,1\n", &[]), "\"gon\" is unknown");
}

#[test]
fn rejects_missing_phase_column() {
    assert_error_contains(read_events("time,x\n0,1\n1,2\n", &[]), "--column phase=NAME");
}

#[test]
fn rejects_quadratures_in_volts() {
    assert_error_contains(read_events("phase,x (mV)\n0,1\n1,2\n", &[]), "volts");
}

#[test]
fn reads_column_per_phase() {
    for (header, choices) in [
        ("000,045,090", &["phase(deg)=header"][..]),
        ("x_0,x_45,x_90", &["phase(deg)=header"]),
        ("0°,45°,90°", &[]),
        ("0 deg,45 deg,90 deg", &[]),
    ] {
        let expected = [
            [0.0, 1.0],
            [FRAC_PI_4, 2.0],
            [FRAC_PI_2, 3.0],
            [0.0, 4.0],
            [FRAC_PI_4, 5.0],
            [FRAC_PI_2, 6.0],
        ];
        assert_events(&format!("{header}\n1,2,3\n4,5,6\n"), choices, &expected);
    }
}

#[test]
fn column_per_phase_requires_unit() {
    assert_error_contains(read_events("000,045,090\n1,2,3\n4,5,6\n", &[]), "phase(deg)=header");
}

#[test]
fn warns_about_totals_row_after_many_events() {
    let rows: String =
        (0..600).map(|i| format!("{},{}\n", i % 3, f64::from(i % 7) * 0.3 - 0.9)).collect();
    let result = run("homodyne", format!("phase,x\n{rows}Mean,0.01\n"), &["--max-photons", "2"]);
    assert!(has_warning(&result, "row 602"), "{}", result["warnings"]);
}
