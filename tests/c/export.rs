//! `lbsda export --output table.h`.

use std::fs;
use std::path::Path;

use super::{compile_and_run, get_repository_root};
use crate::cli::{lbsda, run_expecting_error, run_json};

fn export(arguments: &[&str], header: &Path) {
    let output = lbsda(["export", "--output", header.to_str().unwrap()].iter().chain(arguments));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn example_header_matches_export() {
    let (directory, example) =
        (tempfile::tempdir().unwrap(), get_repository_root().join("firmware-example"));
    let header = directory.path().join("james.h");
    export(&[example.join("src/james.csv").to_str().unwrap()], &header);
    assert_eq!(
        fs::read_to_string(header).unwrap(),
        fs::read_to_string(example.join("c/james.h")).unwrap()
    );
}

#[test]
fn export_preserves_unmarked_header() {
    let directory = tempfile::tempdir().unwrap();
    let (header, james) = (
        directory.path().join("main.h"),
        get_repository_root().join("firmware-example/src/james.csv"),
    );
    fs::write(&header, "#pragma once\n").unwrap();
    run_expecting_error(["export", james.to_str().unwrap(), "--output", header.to_str().unwrap()]);
    assert_eq!(fs::read_to_string(header).unwrap(), "#pragma once\n");
}

const PROGRAM: &str = r#"
#include <stdio.h>
#include "2 ports.h"
#include "lbsda.H"

int main(void) {
    lbsda_measurement fit[LBSDA_MEASUREMENT_LEN(TABLE_2_PORTS_FORM, 3, TABLE_2_PORTS_OUTCOMES)];
    lbsda_tracker tracker[LBSDA_TRACKER_LEN(TABLE_LBSDA_FORM, TABLE_LBSDA_DIM, TABLE_LBSDA_OUTCOMES)];
    lbsda_exposure exposure = {0, LBSDA_FLOATS(table_2_ports_seconds), {NULL, 0}};
    lbsda_interval axes[3];
    if (lbsda_measurement_init(fit, sizeof fit, &table_2_ports_apparatus) ||
        lbsda_measurement_fit_exposure(fit, table_2_ports_counts, TABLE_2_PORTS_OUTCOMES, &exposure) ||
        lbsda_measurement_bloch(fit, axes, 3) ||
        lbsda_tracker_init(tracker, sizeof tracker, &table_lbsda_apparatus)) {
        return 1;
    }
    for (int k = 0; k < 3; k++) {
        printf("%f\n%s\n", axes[k].value, table_lbsda_names[k]);
    }
    return 0;
}
"#;

#[test]
#[ignore = "needs CMake and GCC"]
fn exported_headers_match_host_estimate_in_c_and_cpp() {
    let directory = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        fs::write(directory.path().join(name), text).unwrap();
        directory.path().join(name).to_str().unwrap().to_owned()
    };
    let counts = write(
        "counts.csv",
        "setting,counts,seconds\nH,8000,1\nV,4000,2\nD,6500,1\nA,3500,1\nR,7500,1\nL,2500,1\n",
    );
    let apparatus = [&counts[..], "--readout-error", "0.05"];
    export(&apparatus, &directory.path().join("2 ports.h"));
    let names = ["µ \"1\"", "*/ ??/", "%s\\"];
    let response =
        write("response.csv", "\"µ \"\"1\"\"\",*/ ??/,%s\\\n1,0,2\n0,3,1\n1,1,0\n0,0,1\n");
    export(&["--response", &response], &directory.path().join("lbsda.H"));
    assert!(fs::read_to_string(directory.path().join("2 ports.h")).unwrap().contains("matrices:2"));

    let on_host = run_json(["tomo"].iter().chain(&apparatus));
    let source = write("main.c", PROGRAM);
    for (compiler, standard) in [("gcc", "-std=c99"), ("g++", "-std=c++11")] {
        let printed = compile_and_run(source.as_ref(), compiler, standard);
        for (k, name) in names.into_iter().enumerate() {
            let axis: f64 = printed[2 * k].parse().unwrap();
            assert!(
                (axis - on_host["bloch"][k].as_f64().unwrap()).abs() < 2e-3,
                "{printed:?} {on_host}"
            );
            assert_eq!(printed[2 * k + 1], name);
        }
    }
}
