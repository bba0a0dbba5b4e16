//! Measured data, with optima from independent solvers.

use std::ffi::OsString;

use serde_json::Value;

use crate::cli;
use crate::data::{data_path, read_json};
use crate::files::{
    assert_near, detected, get_component_values, has_warning, join_values, number, numbers,
};

/// Runs a command in which `@name` is a file of the data set.
fn run(set: &str, command: &str) -> Value {
    let argument = |word: &str| match word.strip_prefix('@') {
        Some(name) => data_path(&format!("{set}/{name}")).into(),
        None => OsString::from(word),
    };
    cli::run_json(command.split_whitespace().map(argument))
}

fn expected(set: &str) -> Value {
    read_json(&data_path(&format!("{set}/expected.json")))
}

const GAMMA: &str = "gamma-co60-cs137";
const RAW_GAMMA: &str = "unmix @Co60_a+Cs137_b.xml --background @bg.xml \
                         --template @Co60_a.xml @Cs137_b.xml @Ba133_a.xml @Eu152_b.xml";

#[test]
#[ignore = "needs the public data sets"]
fn public_data_gamma_detects_cobalt_and_caesium() {
    for options in ["", "--fit-gain", "--background-level fixed"] {
        let result = run(GAMMA, &format!("{RAW_GAMMA} {options}"));
        assert_near(&get_component_values(&result, "amplitude")[..2], &[1.0, 1.0], 0.05);
        assert_eq!(detected(&result)[..4], [true, true, false, false]);
    }
    assert!(has_warning(&run(GAMMA, RAW_GAMMA), "44 channels"));
}

#[test]
#[ignore = "needs the public data sets"]
fn public_data_gamma_library_subsets_give_no_false_decision() {
    let library = ["Co60_a", "Cs137_b", "Ba133_a", "Eu152_b"];
    for sample in library.into_iter().chain(["Co60_a+Cs137_b"]) {
        // Each bit of `chosen` puts a source into the library.
        for chosen in 1..16 {
            let names: Vec<_> =
                (0..4).filter(|k| chosen >> k & 1 == 1).map(|k| library[k]).collect();
            let templates = join_values(names.iter().map(|name| format!("@{name}.xml")), " ");
            let command =
                format!("unmix @{sample}.xml --background @bg.xml --template {templates}");
            let result = run(GAMMA, &command);
            for (name, found) in names.iter().zip(result["components"].as_array().unwrap()) {
                let wrong = if sample.contains(name) { "not-detected" } else { "detected" };
                assert_ne!(found["decision"], wrong, "{command}: {found}");
                let limit = found["upper_limit"].as_f64().unwrap_or(f64::INFINITY);
                assert!(!sample.contains(name) || limit > 1.0, "{command}: {found}");
            }
        }
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn public_data_lifetimes_form_one_group() {
    let result = run("tcspc-atto550", "unmix @counts.csv --response @response.csv");
    let group = &result["groups"][0];
    assert_eq!(group["components"].as_array().unwrap().len(), 24);
    assert!(group["decision"] == "detected" && number(&group["sigma"]) < 2e3, "{group}");
}

#[test]
#[ignore = "needs the public data sets"]
fn public_data_responses_match_reference() {
    for set in [GAMMA, "tcspc-atto550"] {
        let (result, expected) =
            (run(set, "unmix @counts.csv --response @response.csv"), expected(set));
        assert_near(&[number(&result["objective"])], &[number(&expected["objective"])], 1e-8);
        assert_near(&[number(&result["deviance"])], &[number(&expected["poisson_deviance"])], 1e-2);
        assert_eq!(has_warning(&result, "spiky"), set != GAMMA);
        if set == GAMMA {
            assert_near(
                &get_component_values(&result, "amplitude"),
                &numbers(&expected["amplitude"]),
                1e-5,
            );
            assert_near(&numbers(&result["estimate"]), &numbers(&expected["estimate"]), 1e-5);
        }
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn public_data_nyse_matches_reference() {
    let (result, expected) = (run("nyse", "kelly @returns.csv"), expected("nyse"));
    assert_near(&[number(&result["wealth"])], &[number(&expected["wealth"])], 1e-5);
    assert_near(&numbers(&result["estimate"]), &numbers(&expected["estimate"]), 1e-5);
}
