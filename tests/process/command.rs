//! `lbsda process` on files, as a user runs it.

use nalgebra::{Complex, DMatrix};
use serde_json::{Value, json};

use crate::cli;
use crate::lab::*;
use crate::random::Random;

fn run(text: &str, options: &[&str]) -> Value {
    cli::run_json([&["process", &TestDirectory::new().write_file("data", text)], options].concat())
}

/// The CNOT whose control is the right tensor factor, with some decay.
fn noisy_cnot() -> (Matrix, Channel) {
    let gate = Matrix::from_fn(4, 4, |to, from| f64::from([0, 3, 2, 1][from] == to).into());
    let channel = Channel::from_operator(&gate).damped(0, 0.1).depolarised(0.05);
    (gate, channel)
}

#[test]
fn json_has_documented_keys() {
    let (gate, channel) = noisy_cnot();
    let result = run(&format_records(&channel.circuits(INPUTS, 1e4)), &["--target", "cnot"]);
    assert_near(&estimate(&result), &channel.choi(), 1e-3);
    let truth = channel.fidelity(&gate);
    let expected =
        [("process_fidelity", truth), ("fidelity", truth), ("gate_fidelity", 0.8 * truth + 0.2)];
    for (key, truth) in expected {
        let [low, high] = [0, 1].map(|side| result["intervals"][key][side].as_f64().unwrap());
        assert!(
            (result[key].as_f64().unwrap() - truth).abs() < 1e-3 && low < truth && truth < high
        );
    }
    // The left qubit decays, so the identity gains some ZI.
    assert!((result["pauli_transfer_matrix"][12][0].as_f64().unwrap() - 0.095).abs() < 1e-3);
    assert_eq!(result["status"], "certified");
    assert_eq!(result["trace_preserving"], true);
    assert_eq!(result["warnings"], json!([]));
}

#[test]
fn warns_of_reversed_target() {
    let result =
        run(&format_records(&noisy_cnot().1.circuits(INPUTS, 100.0)), &["--target", "cnot:1,0"]);
    assert!(result["warnings"][0].as_str().unwrap().contains("opposite order"));
}

#[test]
fn reads_target_files() {
    let (directory, gate) = (TestDirectory::new(), random_unitary(2, 5));
    let (channel, line) = (Channel::asymmetric(1), |row: &Vec<Complex<f64>>| {
        format!("{:.4}{:+.4}j,{:.4}{:+.4}j\n", row[0].re, row[0].im, row[1].re, row[1].im)
    });
    let data = format_records(&channel.circuits(INPUTS, 1e4));
    let unitary =
        directory.write_file("gate.csv", rows(&gate).iter().map(line).collect::<String>());
    let first = run(&data, &["--target", &unitary]);
    assert!((first["process_fidelity"].as_f64().unwrap() - channel.fidelity(&gate)).abs() < 1e-3);
    let again = run(&data, &["--target", &directory.write_file("first.json", first.to_string())]);
    assert!(again["process_fidelity"].as_f64().unwrap() > 0.99999);
    assert_eq!(again.get("gate_fidelity"), None);
}

#[test]
fn undetermined_fidelity_is_null() {
    let result = run(
        &table(&Channel::from_operator(&identity(2)).photons("HV", "HVDR", 1e4)),
        &["--target", "z"],
    );
    assert_eq!(result.get("process_fidelity"), Some(&Value::Null));
    assert_eq!(result.get("gate_fidelity"), Some(&Value::Null));
    assert_eq!(result.get("transmission"), Some(&Value::Null));
    let [low, high] = [0, 1].map(|side| result["intervals"]["fidelity"][side].as_f64().unwrap());
    assert!(low < 0.01 && high > 0.99);
}

#[test]
fn reads_six_state_preparation_basis() {
    let channel = Channel::asymmetric(1).depolarised(0.1);
    let circuits = channel.circuits("HVDARL", 1e4);
    let result =
        run(&circuits.iter().map(|item| item.record("HVDARL")).collect::<Value>().to_string(), &[]);
    assert_near(&estimate(&result), &channel.choi(), 1e-4);
    assert!(result["notes"].to_string().contains("6 Pauli states"));
}

#[test]
fn applies_calibrations_of_composite_experiments() {
    let part = |kind: &str, index: usize, mut record: Value| {
        let inner = record["metadata"].take();
        record["metadata"] = json!({"experiment_type": kind, "composite_index": [index], "composite_metadata": [inner]});
        record
    };
    let channels = [
        Channel::asymmetric(1).depolarised(0.1),
        Channel::from_operator(&identity(2)).depolarised(0.5),
    ];
    let mut all = Vec::new();
    for (index, (channel, down)) in channels.iter().zip([0.1, 0.2]).enumerate() {
        let readout = DMatrix::from_row_slice(2, 2, &[0.97, down, 0.03, 1.0 - down]);
        let calibration = |bit: usize| {
            let counts = json!({"0": 1e4 * readout[(0, bit)], "1": 1e4 * readout[(1, bit)]});
            (0, json!({"counts": counts, "metadata": {"state_label": bit.to_string()}}))
        };
        let circuits = channel.circuits(INPUTS, 1e4);
        let records =
            circuits.iter().map(|item| (1, item.apply_readout_error(&readout).record(INPUTS)));
        for (inner, record) in (0..2).map(calibration).chain(records) {
            all.push(part(
                "BatchExperiment",
                index,
                part("MitigatedProcessTomography", inner, record),
            ));
        }
    }
    let directory = TestDirectory::new();
    let file = directory.write_file("batch.json", Value::from(all).to_string());
    let results = cli::run_json(["process", &file]);
    for (index, channel) in channels.iter().enumerate() {
        assert_near(&estimate(&results[index]), &channel.choi(), 1e-4);
    }
    assert_eq!(
        cli::run_json(["process", &format!("{file}#2")])["estimate"],
        results[1]["estimate"]
    );
}

#[test]
fn reads_table_with_exposure_columns() {
    let channel =
        Channel::asymmetric(2).depolarised(0.2).then(1, &[real(2, &[1.0, 0.0, 0.0, 0.6])]);
    let rows = channel.photons("HVDR", "HVDR", 1e4);
    let line = |(index, (input, setting, rate)): (usize, &(String, String, f64))| {
        let (seconds, power) =
            (1.0 + (index % 3) as f64, if input.contains('D') { 0.5 } else { 1.0 });
        let (left, right) = input.split_at(1);
        let count = (rate * power + 40.0) * seconds;
        format!("{right};{left};{setting};{count:.3};{seconds};{power};40;ok\r\n").replace('.', ",")
    };
    let lines: String = rows.iter().enumerate().map(line).collect();
    let named = "Input 2;Input 1;Output;Coincidences;time (s);intensity;dark (Hz);remark\r\n";
    let result = run(&format!("\u{feff}{named}{lines}"), &["--decimal", "comma"]);
    assert_near(&estimate(&result), &channel.choi(), 2e-3);
    assert!(result["warnings"].to_string().contains("remark"));
    let survival = [0, 3].map(|index| result["transmission"][index].as_f64().unwrap());
    assert!(survival[0] > 1.2 && survival[1] < 0.8, "{survival:?}");

    let unnamed = format!("p;q;r;C4;time (s);intensity;dark (Hz);remark\r\n{lines}");
    let choices =
        ["input1=q", "input2=p", "counts=C4", "ignore=remark"].map(|item| ["--column", item]);
    let chosen = run(&unnamed, &[choices.as_flattened(), &["--decimal", "comma"]].concat());
    assert_eq!(chosen["estimate"], result["estimate"]);
    assert_eq!(chosen["warnings"], json!([]));
}

#[test]
fn swap_circular_conjugates_channel() {
    let channel = Channel::asymmetric(1).depolarised(0.1);
    let result = run(&table(&channel.photons("HVDR", "HVDL", 1e4)), &["--swap-circular"]);
    assert_near(&estimate(&result), &channel.choi().conjugate(), 1e-4);
}

#[test]
fn errors_match_binomial_variance() {
    let (channel, mut random) = (Channel::asymmetric(1).depolarised(0.3), Random::new(4));
    let circuits = channel.circuits(INPUTS, 2e3);
    let result = run(&format_records(&draw_shots(&circuits, &mut random)), &["--resamples", "200"]);
    // J₀₀,₀₀ is the probability of 0 from the input 0, which one circuit measures.
    let probability = channel.choi()[(0, 0)].re;
    let ratio = result["errors"]["estimate"]["re"][0][0].as_f64().unwrap()
        / (probability * (1.0 - probability) / 2e3).sqrt();
    assert!((0.8..1.2).contains(&ratio), "{ratio}");
    // Z → Z is the difference of two such probabilities.
    let other = channel.choi()[(2, 2)].re;
    let ratio = result["errors"]["pauli_transfer_matrix"][3][3].as_f64().unwrap()
        / ((probability * (1.0 - probability) + other * (1.0 - other)) / 2e3).sqrt();
    assert!((0.8..1.2).contains(&ratio), "{ratio}");
}

#[test]
fn purity_interval_contains_true_value() {
    let channel = Channel::asymmetric(1).depolarised(0.3);
    let circuits = draw_shots(&channel.circuits(INPUTS, 2e3), &mut Random::new(4));
    let result = run(&format_records(&circuits), &["--resamples", "2"]);
    let purity = channel.choi().norm_squared() / 4.0;
    let [low, high] = [0, 1].map(|side| result["intervals"]["purity"][side].as_f64().unwrap());
    assert!(low < purity && purity < high && high - low < 0.1, "{low} {purity} {high}");
}

#[test]
fn summary_starts_with_fidelity() {
    let directory = TestDirectory::new();
    let output = cli::lbsda(["process", &write_records(&directory), "--target", "h"]);
    let text = String::from_utf8(output.stdout).unwrap();
    let parts = ["process fidelity", "gate fidelity", "converged", "Re J", "Pauli transfer matrix"];
    assert!(parts.map(|part| text.find(part).expect(part)).is_sorted(), "{text}");
}

fn write_records(directory: &TestDirectory) -> String {
    directory.write_file("<b>.json", format_records(&Channel::asymmetric(1).circuits(INPUTS, 1e3)))
}

fn render_report() -> String {
    let directory = TestDirectory::new();
    let report = directory.path("gate.html");
    cli::run_json(["process", &write_records(&directory), "--target", "h", "--report", &report]);
    std::fs::read_to_string(report).unwrap()
}

#[test]
fn report_has_all_figures() {
    assert_eq!(render_report().matches("<svg").count(), 5);
}

#[test]
fn report_escapes_file_name() {
    let page = render_report();
    assert!(page.contains("&lt;b&gt;.json") && !page.contains("<b>"));
}

#[test]
fn report_does_not_overwrite_input() {
    let directory = TestDirectory::new();
    let data = write_records(&directory);
    let before = std::fs::read(&data).unwrap();
    cli::run_expecting_error(["process", &data, "--report", &data]);
    assert_eq!(std::fs::read(&data).unwrap(), before);
}

#[test]
fn loose_gap_keeps_poor_fit_warning() {
    // An X gate behind a source that scatters by 12%.
    let counts = [6, 508, 203, 294, 393, 10, 262, 247, 290, 187, 405, 280, 213, 228, 212, 16];
    let row = |(pair, count): (&String, u32)| format!("\n{},{},{count}", &pair[..1], &pair[1..]);
    let rows: String = words(INPUTS, 2).iter().zip(counts).map(row).collect();
    for gap in ["0.1", "2", "20"] {
        let result = run(&format!("input,setting,counts{rows}"), &["--gap", gap]);
        assert!(result["warnings"].to_string().contains("poor fit"), "{result}");
    }
}

#[test]
fn rejects_invalid_input() {
    let record =
        |metadata: &str| format!(r#"{{"counts": {{"0": 5}}, "metadata": {{{metadata}}}}}"#);
    let one = |metadata: &str| format!("[{}]", record(metadata));
    let (whole, state_metadata) = (r#""m_idx": [0], "p_idx": [1]"#, r#""m_idx": [0]"#);
    let directory = TestDirectory::new();
    let leaky = directory.write_file("leaky.csv", "0.9,0\n0,0.8\n");
    let cases: [(String, &[&str], &str); 16] = [
        (one(state_metadata), &[], "`lbsda tomo`"),
        (
            format!("[{}, {}]", record(whole), record(state_metadata)),
            &[],
            "only some of the records",
        ),
        (one(r#""m_idx": [0], "p_idx": [6]"#), &[], "exceeds 5"),
        (one(r#""m_idx": [0], "p_idx": [0, 1]"#), &[], "the same number of qubits"),
        (one(whole), &["--dark-rate", "5"], "no dark rate"),
        (one(whole), &["--crosstalk", &leaky], "add up to 1"),
        (one(whole), &["--precision", "f32"], "f64"),
        (one(whole), &["--target", "cnot"], "acts on 2 qubits"),
        ("setting,counts\nH,5\nV,6\n".into(), &[], "--column input=NAME"),
        ("input,setting,counts\nH,H,5\nQ,V,6\n".into(), &[], "\"Q\" is not made of the letters"),
        ("input,setting,counts\nH,HH,5\nV,VV,6\n".into(), &[], "the same number of qubits"),
        ("input,setting,counts\nHHHH,HHHH,5\n".into(), &[], "limit"),
        ("input,setting,counts\n1 0 1i,1i 1 0,5\n".into(), &[], "the dimension is 3"),
        ("input,setting,counts\nH,H,0\nV,V,0\n".into(), &[], "no counts"),
        ("input,basis,outcome,counts\nH,Z,0,5\nV,X,1,6\n".into(), &[], "Pauli bases"),
        ("input,setting,counts,dark noise\nH,H,5,1\nV,V,6,2\n".into(), &[], "no role is known"),
    ];
    for (text, options, cause) in cases {
        let message = cli::run_expecting_error(
            [&["process", &directory.write_file("data", &text)], options].concat(),
        );
        assert!(message.contains(cause), "{text}: {message}");
    }
}
