//! Four to eight qubits, whose outcomes are computed all at once.

use host::analysis::state::model::Model;
use host::model::experiment::Crosstalk;
use host::simulate::experiment::SimulationConfig;
use host::solver::{self, Settings};
use nalgebra::DMatrix;
use serde_json::{Map, Value};

use crate::lab::*;

fn assert_covers(result: &Value, fidelity: f64, width: f64) {
    let [low, high] = [0, 1].map(|side| number(&result["intervals"]["fidelity"][side]));
    assert!(low <= fidelity && fidelity <= high && high - low < width, "{low} to {high}");
    assert_eq!(result["status"], "certified");
}

#[test]
fn product_fit_matches_listed_operators() {
    let config = SimulationConfig { qubits: 4, counts: 300.0, crosstalk: Crosstalk::None };
    let ideal = config.draw_shots(&noisy(&random_state(16, 1), 0.05), &mut rng(2)).unwrap();
    let [mut unequal, mut dark, mut mixed] = [(); 3].map(|()| ideal.clone());
    for (index, outcome) in unequal.outcomes.iter_mut().enumerate() {
        outcome.gain = 1.0 + 0.1 * (index % 7) as f64;
    }
    dark.outcomes.clone_from(&unequal.outcomes);
    dark.outcomes.iter_mut().for_each(|outcome| outcome.background = 0.5);
    let mut repeated = dark.clone();
    repeated.outcomes.extend_from_within(..160);
    let crosstalk =
        DMatrix::from_fn(16, 16, |row, column| if row == column { 0.97 } else { 0.002 });
    mixed.set_crosstalk(Crosstalk::Joint(crosstalk)).unwrap();

    let settings = Settings { gap: 1e-3, ..Settings::default() };
    for experiment in [ideal, unequal, dark, repeated, mixed] {
        let (model, counts) = (Model::new(&experiment).unwrap(), experiment.counts());
        let structured = model.solve(&counts, &settings).unwrap();
        let listed = solver::solve(&model.problem(&counts).unwrap(), &settings).unwrap();
        let difference = (structured.objective - listed.objective) * counts.iter().sum::<f64>();
        assert!(
            structured.gap <= 1e-3 && -listed.gap <= difference && difference <= structured.gap,
            "{difference}"
        );
        assert_near(structured.signal / listed.signal, 1.0, 1e-5);
    }
}

#[test]
fn certifies_seven_qubits() {
    let counts = simulate("ghz --qubits 7 --noise 0.2 --counts 30 --format pauli");
    assert_covers(&tomo(counts, &["--target", "ghz"]), 0.8 + 0.2 / 128.0, 0.05);
}

#[test]
#[ignore = "slow"]
fn long_certifies_eight_qubits() {
    let counts = simulate("w --qubits 8 --noise 0.1 --counts 100 --format pauli");
    assert_covers(&tomo(&counts, &["--target", "w"]), 0.9 + 0.1 / 256.0, 0.02);
    let all: Map<String, Value> = serde_json::from_str(&counts).unwrap();
    let some: Map<_, _> = all.into_iter().step_by(10).collect();
    assert_covers(&tomo(Value::from(some).to_string(), &["--target", "w"]), 0.9, 1.01);
}

#[test]
fn subset_of_bases_determines_measured_fidelity() {
    let counts = simulate("00000 --noise 0.2 --counts 2000 --format pauli");
    let all: Map<String, Value> = serde_json::from_str(&counts).unwrap();
    // The first basis, ZZZZZ, holds the fidelity to 00000.
    let some: Map<_, _> = all.into_iter().step_by(3).collect();
    let result = tomo(Value::from(some).to_string(), &["--target", "00000"]);
    assert_covers(&result, 0.8 + 0.2 / 32.0, 0.03);
    assert!(has_warning(&result, "incomplete"));
}

#[test]
fn rejects_nine_qubits() {
    assert_rejected(&["tomo"], r#"{"ZZZZZZZZZ": {"000000000": 1}}"#, &["9 qubits", "limit of 8"]);
}
