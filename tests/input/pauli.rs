//! Pauli counts as scripts and Qiskit save them. The layouts are those of qiskit-experiments 0.14.

use host::formats::tomography::Apparatus;
use serde_json::{Value, json};

use crate::cli;
use crate::fixtures::{assert_has_note, parse_experiment};
use crate::lab::*;

const SHOTS: f64 = 1e4;
/// For the left and the right qubit: the probabilities that 0 is read as 1, and 1 as 0.
const READOUT_ERRORS: [[f64; 2]; 2] = [[0.02, 0.08], [0.05, 0.12]];

fn pair_state() -> Matrix {
    random_state(4, 70)
}

fn ideal_count(state: &Matrix, basis: &str, bits: &str) -> f64 {
    SHOTS * probability(state, &ket(&eigenstate(basis, bits)))
}

fn dictionary(bits: usize, count: impl Fn(&str) -> f64) -> Value {
    words("01", bits).into_iter().map(|bits| (bits.clone(), count(&bits))).collect()
}

/// Applies [`READOUT_ERRORS`] to the ideal `count` of each outcome.
fn apply_readout_errors(count: impl Fn(&str) -> f64) -> Value {
    let probability = |measured: &str, ideal: &str| -> f64 {
        let qubit_probability = |index: usize| {
            let error = READOUT_ERRORS[index][usize::from(&ideal[index..=index] == "1")];
            if measured[index..=index] == ideal[index..=index] { 1.0 - error } else { error }
        };
        qubit_probability(0) * qubit_probability(1)
    };
    dictionary(2, |measured| {
        words("01", 2).iter().map(|ideal| probability(measured, ideal) * count(ideal)).sum()
    })
}

fn tomography_metadata(basis: &str) -> Value {
    let axes: Vec<_> = basis.chars().rev().map(|axis| "ZXY".find(axis)).collect();
    json!({"m_idx": axes, "clbits": (0..basis.len()).collect::<Vec<_>>(), "cond_clbits": null})
}

fn composite_record(kind: &str, index: usize, metadata: Value, counts: Value) -> Value {
    json!({"counts": counts, "memory": ["00", "11"], "metadata":
        {"experiment_type": kind, "composite_index": [index], "composite_metadata": [metadata]}})
}

fn calibrated_records(kind: &str, labels: &[&str]) -> Vec<Value> {
    let calibrations = labels.iter().map(|&label| {
        composite_record(
            kind,
            0,
            json!({"state_label": label}),
            apply_readout_errors(|bits| if bits == label { SHOTS } else { 0.0 }),
        )
    });
    let state = pair_state();
    let bases = words("XYZ", 2).into_iter();
    let bases = bases.map(|basis| {
        composite_record(
            kind,
            1,
            tomography_metadata(&basis),
            apply_readout_errors(|bits| ideal_count(&state, &basis, bits)),
        )
    });
    calibrations.chain(bases).collect()
}

#[test]
fn parallel_experiment_yields_each_state() {
    let (pair, single) = (pair_state(), random_state(2, 71));
    let records = words("XYZ", 2).into_iter().map(|basis| {
        let joint = |bits: &str| {
            ideal_count(&single, &basis[..1], &bits[..1]) * ideal_count(&pair, &basis, &bits[1..])
                / SHOTS
        };
        json!({"counts": dictionary(3, joint), "metadata": {
            "composite_index": [0, 1],
            "composite_metadata": [tomography_metadata(&basis), tomography_metadata(&basis[..1])],
            "composite_qubits": [[0, 1], [3]],
            "composite_clbits": [[0, 1], [2]],
        }})
    });
    let directory = TestDirectory::new();
    let file = directory.write_file("records.json", records.collect::<Value>().to_string());
    let both = cli::run_json(["tomo", &file]);
    assert_recovers(&both[0], &pair);
    assert_recovers(&both[1], &single);
    assert_recovers(&cli::run_json(["tomo", &format!("{file}#2")]), &single);
    assert!(cli::run_expecting_error(["tomo", &format!("{file}#3")]).contains("from 1 to 2"));
}

#[test]
fn finds_counts_in_wrappers() {
    let state = pair_state();
    let counts = pauli_counts(2, |basis, bits| ideal_count(&state, basis, bits));
    let map_bases = |record: &dyn Fn(&str, &Value) -> Value| -> Value {
        counts.as_object().unwrap().iter().map(|(basis, counts)| record(basis, counts)).collect()
    };
    let mut with_shots = counts.clone();
    with_shots["shots"] = json!(SHOTS);
    let job_result = |basis: &str, counts: &Value| {
        let hexadecimal = |(bits, count): (&String, &Value)| {
            (format!("{:#x}", u8::from_str_radix(bits, 2).unwrap() << 1), count.clone())
        };
        let counts: Value = counts.as_object().unwrap().iter().map(hexadecimal).collect();
        json!({"data": {"counts": counts}, "header": {"name": basis, "metadata": {}, "creg_sizes": [["c", 1], ["meas", 2]]}})
    };
    for file in [
        json!({"backend": "simulator", "options": {"seed": 1}, "counts": counts}),
        json!({"n_qubits": 2, "data": {"tomography": counts}}),
        with_shots,
        map_bases(&|basis, counts| json!({"basis": basis, "counts": counts})),
        json!({"backend_name": "aer", "results": map_bases(&job_result)}),
    ] {
        assert_recovers(&tomo(file.to_string(), &[]), &state);
    }
}

#[test]
fn rejects_counts_without_basis() {
    let job = r#"{"results": [{"data": {"counts": {"0x1": 5}}, "header": {"name": "circuit-7"}}]}"#;
    assert_rejected(&["tomo"], job, &["which basis"]);
    assert_rejected(&["tomo"], r#"{"00": 5, "11": 5}"#, &["name no basis"]);
}

#[test]
fn ignores_idle_register() {
    let result = tomo(
        r#"{"Z": {"0 00": 700, "1 00": 300}, "X": {"0 00": 9, "1 00": 1}, "Y": {"0 00": 5, "1 00": 5}}"#,
        &[],
    );
    assert!(has_warning(&result, "always 0"));
    assert_near(estimate(&result)[(0, 0)].re, 0.7, 1e-4);
}

#[test]
fn rejects_extra_register_in_use() {
    assert_rejected(&["tomo"], r#"{"Z": {"0 0": 700, "0 1": 300}}"#, &["marginal_counts"]);
}

#[test]
fn reads_long_and_wide_tables() {
    let (state, bases, outcomes) = (pair_state(), words("XYZ", 2), words("01", 2));
    let long = |header: &str, format_outcome: fn(&str) -> String| {
        table(header, &bases, |_, basis| {
            let row = |bits: &String| {
                format!("{basis},{},{}", format_outcome(bits), ideal_count(&state, basis, bits))
            };
            outcomes.iter().map(row).collect::<Vec<_>>().join("\n")
        })
    };
    let wide = |header: &str| {
        table(header, &bases, |_, basis| {
            outcomes.iter().fold(basis.to_owned(), |row, bits| {
                format!("{row},{}", ideal_count(&state, basis, bits))
            })
        })
    };
    for file in [
        long("basis,outcome,counts", str::to_owned),
        // As a spreadsheet saves them, without leading zeros.
        long("Pauli,Bitstring,Count", |bits| bits.parse::<u8>().unwrap().to_string()),
        long("basis,outcome,counts", |bits| format!("{:E}", bits.parse::<f64>().unwrap())),
        long("setting,result,counts", |bits| bits.replace('0', "+").replace('1', "-")),
        long("basis,outcome,counts", |bits| u8::from_str_radix(bits, 2).unwrap().to_string()),
        wide("basis,0,1,2,3"),
        wide("basis,00,01,10,11"),
        wide("basis,n_00,n_01,n_10,n_11"),
    ] {
        assert_recovers(&tomo(file, &[]), &state);
    }
}

#[test]
fn rejects_outcome_out_of_range() {
    assert_rejected(&["tomo"], "basis,outcome,counts\nXZ,0,5\nXZ,4,5\n", &["row 3", "from 0 to 3"]);
}

#[test]
fn rejects_correction_column() {
    let text = "basis,outcome,counts,seconds\nZ,0,7,1\nZ,1,6,2\n";
    assert_rejected(&["tomo"], text, &["seconds", "ignore=4"]);
}

#[test]
fn target_may_be_bit_string() {
    let file =
        pauli_counts(2, |basis, bits| ideal_count(&pure(&ket("HV")), basis, bits)).to_string();
    for (target, fidelity) in [("01", 1.0), ("|01>", 1.0), ("10", 0.0), ("+1", 0.5)] {
        assert_near(number(&tomo(&file, &["--target", target])["fidelity"]), fidelity, 1e-3);
    }
}

#[test]
fn memory_is_exempt_from_list_limit() {
    let memory = vec!["\"0\""; 1_600_000].join(",");
    let text = format!(
        r#"[{{"counts": {{"0": 7}}, "memory": [{memory}], "metadata": {{"m_idx": [0]}}}}]"#
    );
    assert_eq!(parse_experiment(&text, &Apparatus::default()).counts(), [7.0, 0.0]);
}

const DEFAULT_ORDER: &[&str] = &["--measurement-indices", "0,1"];

fn mitigated_records() -> String {
    json!(calibrated_records("MitigatedStateTomography", &["00", "11"])).to_string()
}

#[test]
fn applies_local_calibration() {
    assert_recovers(&tomo(mitigated_records(), DEFAULT_ORDER), &pair_state());
}

#[test]
fn applies_correlated_calibration() {
    let records = calibrated_records("BatchExperiment", &["00", "01", "10", "11"]);
    assert_recovers(&tomo(json!(records).to_string(), DEFAULT_ORDER), &pair_state());
}

#[test]
fn calibration_requires_measurement_indices() {
    assert_rejected(&["tomo"], &mitigated_records(), &["--measurement-indices 0,1"]);
}

#[test]
fn measurement_indices_permute_calibration() {
    // A cyclic permutation differs from its inverse. Qubit i misreads 1 as 0 in (i + 1)% of shots.
    let record =
        |label: &str, counts| json!({"counts": counts, "metadata": {"state_label": label}});
    let records = json!([
        record("000", json!({"000": 100})),
        record("111", json!({"111": 94, "110": 1, "101": 2, "011": 3})),
        {"counts": {"000": 1}, "metadata": tomography_metadata("ZZZ")},
    ]);
    let apparatus = Apparatus { measurement_indices: Some(vec![2, 0, 1]), ..Apparatus::default() };
    let experiment = parse_experiment(&records.to_string(), &apparatus);
    assert_has_note(&experiment, "0.0000:0.0200, 0.0000:0.0100, 0.0000:0.0300");
}

#[test]
fn rejects_invalid_measurement_indices() {
    for indices in ["0", "1,1", "0,2"] {
        let command = ["tomo", "--measurement-indices", indices];
        assert_rejected(&command, &mitigated_records(), &["2 different indices"]);
    }
}

#[test]
fn rejects_measurement_indices_without_calibration() {
    assert_rejected(&["tomo", "--measurement-indices", "0,1"], JAMES, &["applies only"]);
}

#[test]
fn readout_error_option_replaces_calibration() {
    let result = tomo(mitigated_records(), &["--readout-error", "0"]);
    assert!(trace_distance(&estimate(&result), &pair_state()) > 0.05);
}

#[test]
fn rejects_incomplete_calibration() {
    let records = json!(calibrated_records("MitigatedStateTomography", &["00"])).to_string();
    assert_rejected(&[&["tomo"], DEFAULT_ORDER].concat(), &records, &["both 0 and 1"]);
}

fn parse_counts(text: &str) -> Vec<f64> {
    parse_experiment(text, &Apparatus::default()).counts()
}

#[test]
fn reads_decimal_outcomes() {
    let counts = parse_counts(r#"{"ZZZZ": {"2": 5, "10": 7}}"#);
    assert_eq!((counts[2], counts[10]), (5.0, 7.0));
}

#[test]
fn rejects_ambiguous_short_outcomes() {
    for text in [r#"{"ZZZZ": {"1": 5, "10": 7}}"#, r#"{"ZZ": {"2": 5, "01": 7}}"#] {
        assert_rejected(&["tomo"], text, &["decimal"]);
    }
}

fn cirq_result(key: &str) -> String {
    // The shots are 01, 01, 10, 11 and 01.
    let record =
        json!({"packed_digits": "5b40", "binary": true, "dtype": "uint8", "shape": [5, 1, 2]});
    json!([{"cirq_type": "ResultDict", "records": {key: record}}]).to_string()
}

#[test]
fn reads_cirq_result() {
    assert_eq!(parse_counts(&cirq_result("XZ")), [0.0, 3.0, 1.0, 1.0]);
}

#[test]
fn rejects_cirq_result_without_basis() {
    assert_rejected(&["tomo"], &cirq_result("m"), &["Cirq", "histogram"]);
}

fn sampler_result(circuit_metadata: Value) -> String {
    // The shots are 01, 01, 10, 11 and 01.
    let array = "eJyb7BfqGxDJyFDGUK2eklqcXKRupaBeU2qorqOgnpZfVFKUmBefX5SSChJ3S8wpTgWKF2ckFqQC+RqmOgqGmjoKtQpkAy5GRiZmRgABNxvB";
    let wrap = |class: &str, value: Value| json!({"__type__": class, "__value__": value});
    let register = wrap("BitArray", json!({"array": wrap("ndarray", json!(array)), "num_bits": 2}));
    let data = wrap("DataBin", json!({"shape": [], "fields": {"meas": register}}));
    let result = json!({"data": data, "metadata": {"circuit_metadata": circuit_metadata}});
    wrap("PrimitiveResult", json!({"pub_results": [wrap("SamplerPubResult", result)]})).to_string()
}

#[test]
fn reads_sampler_v2_result() {
    assert_eq!(parse_counts(&sampler_result(json!({"basis": "XZ"}))), [0.0, 3.0, 1.0, 1.0]);
}

#[test]
fn rejects_sampler_v2_result_without_basis() {
    assert_rejected(&["tomo"], &sampler_result(json!({})), &["SamplerV2", "get_counts()"]);
}
