//! Finds Pauli counts in JSON, including inside wrapper objects.

use super::{BIT_ORDER_NOTE, BasisCounts, MAX_EXPERIMENTS, is_basis, records, shots};
use crate::error::{Context, Message, Result, bail, message};
use crate::formats::tomography::Apparatus;
use crate::model::experiment::{Experiment, MAX_OUTCOMES};
use crate::table::json::{Json, Object};
use crate::table::{format_list, limits, quote_text};

/// Each level of wrapper objects costs another pass over the text.
const MAX_WRAPPER_DEPTH: usize = 3;
/// A message lists far fewer.
const MAX_UNUSED_KEYS: usize = 1000;
const EXAMPLE: &str = r#"{"XZ": {"00": 12}}"#;

pub fn read(json: Json, apparatus: &Apparatus) -> Result<Vec<Experiment>> {
    let items = if json.is_list() { json.items()? } else { vec![json] };
    if let Some(experiment) = shots::read(&items)? {
        return Ok(vec![apparatus.apply(experiment)?]);
    }
    if json.is_list() {
        return records::read(&items, apparatus);
    }
    let object = json.object()?;
    let mut search = Search { apparatus, experiments: Vec::new(), unused_keys: Vec::new() };
    search.visit_object(&object, "", 0)?;
    if search.experiments.is_empty() {
        bail!("{}", describe_missing_counts(&object));
    }
    let unused_keys = format_list(search.unused_keys);
    for experiment in search.experiments.iter_mut().filter(|_| !unused_keys.is_empty()) {
        experiment.notes.push(message!("Keys not used: {unused_keys}."));
    }
    Ok(search.experiments)
}

struct Search<'a> {
    apparatus: &'a Apparatus,
    experiments: Vec<Experiment>,
    unused_keys: Vec<String>,
}

impl Search<'_> {
    /// `path` consists of the keys that lead to `object`, each followed by a dot.
    fn visit_object(&mut self, object: &Object, path: &str, depth: usize) -> Result<()> {
        if object.members().any(|(key, value)| is_basis(key) && value.is_object()) {
            let experiment = self.read_bases(object, path)?;
            return self.add_experiments(vec![experiment], path);
        }
        for (key, value) in object.members() {
            let (experiment_count, unused_count) = (self.experiments.len(), self.unused_keys.len());
            if value.is_object() && depth < MAX_WRAPPER_DEPTH {
                self.visit_object(&value.object()?, &format!("{path}{key}."), depth + 1)
                    .with_context(|| quote_text(key))?;
            } else if records::is_format(value) {
                let experiments = records::read(&value.items()?, self.apparatus);
                self.add_experiments(
                    experiments.context(quote_text(key))?,
                    &format!("{path}{key}"),
                )?;
            }
            if self.experiments.len() == experiment_count {
                self.unused_keys.truncate(unused_count);
                self.add_unused_key(path, key);
            }
        }
        Ok(())
    }

    /// Reads `{"XZ": {"00": 12, "10": 3}, ...}` or `{"XZ": {"counts": {...}}, ...}`.
    fn read_bases(&mut self, object: &Object, path: &str) -> Result<Experiment> {
        let mut bases = BasisCounts::default();
        for (key, value) in object.members() {
            // A misspelt basis is rejected, unlike `shots` and `metadata`.
            let is_word =
                key.len() > 2 && key.contains(|c: char| c.is_lowercase() && !"ixyz".contains(c));
            if !is_basis(key) && (is_word || !value.is_object()) {
                self.add_unused_key(path, key);
                continue;
            }
            let result = value.object().and_then(|counts| match counts.get("counts")? {
                Some(inner) => bases.add_dictionary(key, &inner.object()?),
                None => bases.add_dictionary(key, &counts),
            });
            result.with_context(|| format!("basis {}", quote_text(key)))?;
        }
        let mut experiment = bases.into_experiment()?;
        experiment.notes.push(BIT_ORDER_NOTE.into());
        self.apparatus.apply(experiment)
    }

    fn add_experiments(&mut self, mut experiments: Vec<Experiment>, path: &str) -> Result<()> {
        for experiment in experiments.iter_mut().filter(|_| !path.is_empty()) {
            let key = quote_text(path.trim_end_matches('.'));
            experiment.notes.push(message!("The counts are those under the key {key}."));
        }
        self.experiments.extend(experiments);
        limits::check_count(self.experiments.len(), MAX_EXPERIMENTS, "experiments")?;
        let outcome_count = self.experiments.iter().map(|e| e.outcomes.len()).sum();
        limits::check_count(outcome_count, MAX_OUTCOMES, "outcomes")
    }

    /// `comment` holds the marker of a simulated file, and is not reported.
    fn add_unused_key(&mut self, path: &str, key: &str) {
        if key != "comment" && self.unused_keys.len() < MAX_UNUSED_KEYS {
            self.unused_keys.push(quote_text(&format!("{path}{key}")));
        }
    }
}

fn describe_missing_counts(object: &Object) -> Message {
    let keys = format_list(object.unknown_keys(&[]));
    let has_key = |name| object.get(name).is_ok_and(|value| value.is_some());
    let is_outcome =
        |key: &str| key.starts_with("0x") || key.chars().all(|c| c.is_ascii_digit() || c == ' ');
    if keys.is_empty() {
        "there are no counts".into()
    } else if has_key("n_qubits") && has_key("data") {
        r#"found no Pauli counts, and Quantum-Tomography's JSON needs "measurement_states""#.into()
    } else if has_key("estimate") {
        message!("this is a result, and contains no counts; it can be a {OPT_TARGET}")
    } else if object.members().all(|(key, _)| is_outcome(key)) {
        message!("these counts name no basis: save those of every basis, as in {EXAMPLE}")
    } else {
        message!(
            "found no counts by setting, as in {{\"HV\": 12}}, no counts by bases of the letters \
             X, Y, Z, as in {EXAMPLE}, and no Qiskit records; the keys are {keys}"
        )
    }
}
