//! Quantum-Tomography's JSON format.

use std::collections::HashMap;

use lbsda_core::quantum::accidentals;

use super::conf::{Conf, parse_crosstalk};
use crate::error::{Context, Result, ensure, message};
use crate::formats::tomography::{Apparatus, Array, NANOSECOND, notes};
use crate::model::experiment::{Crosstalk, Experiment, KetId, Outcome, Sampling};
use crate::table::json::{Json, Object};
use crate::table::{format_list, quote_text};

/// A message lists far fewer.
const MAX_UNKNOWN_KEYS: usize = 100;
const FILE_KEYS: &[&str] = &[
    "n_qubits",
    "n_detectors_per_qubit",
    "n_measurements_per_qubit",
    "measurement_states",
    "coincidence_window",
    "do_accidental_correction",
    "relative_efficiency",
    "crosstalk",
    "data",
];
const ENTRY_KEYS: &[&str] =
    &["basis", "counts", "integration_time", "relative_intensity", "detectors_used"];

/// The settings that apply to all entries.
struct SharedSettings<'a> {
    states: HashMap<&'a str, Json<'a>>,
    /// The `states` that entries have used so far.
    kets: HashMap<String, KetId>,
    has_two_detectors: bool,
    /// Of a photon's two detectors, the one with the lower number sees the transmitted beam.
    first_detectors: Vec<usize>,
    /// In nanoseconds: one value, or a table indexed by the detectors used.
    window: Option<Array>,
    /// A table indexed by the detectors used.
    efficiency: Option<Array>,
    default_seconds: f64,
    has_singles: bool,
}

pub fn read(object: &Object, conf: Option<Conf>, apparatus: &Apparatus) -> Result<Experiment> {
    let photon_count =
        Array::from_json(object.require("n_qubits")?)?.integer().context("n_qubits")?;
    let mut experiment = Experiment::from_qubits(photon_count, Sampling::Poisson)?;
    if let Some(value) = Array::from_member(object, "crosstalk")? {
        let crosstalk = parse_crosstalk(&value).context("crosstalk")?;
        experiment.set_crosstalk(crosstalk).context("crosstalk")?;
    }
    let flag = Array::from_member(object, "do_accidental_correction")?;
    let flag = flag.map(|value| ("doaccidentalcorrection".to_owned(), value));
    let mut conf = Conf::from(Vec::from_iter(flag)).with_defaults(conf);
    let is_requested = conf.take_accidentals_flag(apparatus)?;
    let window =
        apparatus.window.map(Array::real).or(Array::from_member(object, "coincidence_window")?);
    let windows =
        window.as_ref().map_or(Ok(Vec::new()), Array::flatten).context("coincidence_window")?;

    let location = |index: usize| format!("data, entry {}", index + 1);
    let entries = object.require("data")?.items().context("data")?;
    let states = object.require("measurement_states")?.object().context("measurement_states")?;
    let detectors =
        Array::from_member(object, "n_detectors_per_qubit")?.map_or(Ok(1), |n| n.integer());
    let mut shared = SharedSettings {
        states: states.members().collect(),
        kets: HashMap::new(),
        has_two_detectors: detectors.context("n_detectors_per_qubit")? > 1,
        first_detectors: vec![usize::MAX; photon_count],
        window: window.filter(|_| is_requested && photon_count > 1),
        efficiency: Array::from_member(object, "relative_efficiency")?,
        default_seconds: apparatus.integration_time.unwrap_or(1.0),
        has_singles: false,
    };
    let mut unknown_keys: Vec<_> = object.unknown_keys(FILE_KEYS).take(MAX_UNKNOWN_KEYS).collect();
    for (index, entry) in entries.iter().enumerate() {
        let entry = entry.object().with_context(|| location(index))?;
        ensure!(
            apparatus.integration_time.is_none() || entry.get("integration_time")?.is_none(),
            "the entries have their own times: omit {OPT_INTEGRATION_TIME}"
        );
        let used = parse_detectors_used(&entry).with_context(|| location(index))?;
        shared
            .first_detectors
            .iter_mut()
            .zip(used)
            .for_each(|(first, used)| *first = used.min(*first));
        for key in entry.unknown_keys(ENTRY_KEYS) {
            unknown_keys.extend(Some(key).filter(|key| {
                unknown_keys.len() < MAX_UNKNOWN_KEYS && !unknown_keys.contains(key)
            }));
        }
    }
    for (index, entry) in entries.iter().enumerate() {
        let outcome = shared.read_outcome(&entry.object()?, &mut experiment);
        experiment.push(outcome.with_context(|| location(index))?)?;
    }
    experiment.notes.push("Read as Quantum-Tomography's JSON.".into());
    experiment.notes.extend(notes::accidentals(
        photon_count,
        shared.has_singles,
        &windows,
        is_requested,
    ));
    experiment.warnings.extend(conf.unknown_settings_warning());
    if !unknown_keys.is_empty() {
        experiment
            .warnings
            .push(message!("unknown keys were not used: {}", format_list(unknown_keys)));
    }
    Ok(experiment)
}

fn parse_detectors_used(entry: &Object) -> Result<Vec<usize>> {
    let used = Array::from_member(entry, "detectors_used")?;
    used.map_or(Ok(Vec::new()), |used| used.integers()).context("detectors_used")
}

impl SharedSettings<'_> {
    fn read_outcome(&mut self, entry: &Object, experiment: &mut Experiment) -> Result<Outcome> {
        let names = entry.require("basis")?.items().context("basis")?;
        let (photon_count, name_count, used) =
            (experiment.dims.len(), names.len(), &parse_detectors_used(entry)?);
        ensure!(
            name_count == photon_count,
            "basis names {name_count} states, but n_qubits is {photon_count}"
        );
        let names: Option<Vec<_>> = names.iter().map(|name| name.text()).collect();
        let names = names.context("basis is not a list of names")?;
        let kets = names.iter().map(|name| self.get_ket(name, experiment));
        let kets = kets.collect::<Result<Vec<_>>>()?;
        // The singles come first, and the coincidence of all photons last.
        let counts = Array::from_json(entry.require("counts")?)?.flatten().context("counts")?;
        let (&coincidences, singles) = counts.split_last().context("counts is empty")?;
        let mut outcome = Outcome::new(names.concat(), &kets, coincidences);

        let get_number = |name: &'static str, default| {
            Array::from_member(entry, name)?
                .map_or(Ok(default), |value| value.non_negative())
                .context(name)
        };
        outcome.seconds = get_number("integration_time", self.default_seconds)?;
        outcome.gain = get_number("relative_intensity", 1.0)?;
        if self.has_two_detectors {
            ensure!(
                used.len() == photon_count || experiment.crosstalk == Crosstalk::None,
                "crosstalk needs detectors_used, with a detector for each photon"
            );
            let is_second =
                used.iter().zip(&self.first_detectors).map(|(used, first)| used != first);
            outcome.detectors = is_second.fold(0, |bits, second| 2 * bits + usize::from(second));
            if let Some(table) = &self.efficiency {
                outcome.gain *= look_up(table, used, &outcome).context("relative_efficiency")?;
            }
        }
        let singles = singles.get(..photon_count).unwrap_or_default();
        self.has_singles |= singles.iter().any(|&count| count > 0.0);
        if let Some(table) = self.window.as_ref().filter(|_| !singles.is_empty()) {
            let window = look_up(table, used, &outcome).context("coincidence_window")?;
            if window > 0.0 {
                let singles = singles.iter().copied();
                outcome.background = accidentals(singles, window * NANOSECOND, outcome.seconds);
            }
        }
        Ok(outcome)
    }

    fn get_ket(&mut self, name: &str, experiment: &mut Experiment) -> Result<KetId> {
        if let Some(&known) = self.kets.get(name) {
            return Ok(known);
        }
        let location = || format!("measurement_states, {}", quote_text(name));
        let amplitudes =
            self.states.get(name).with_context(|| format!("{} is missing", location()))?;
        let amplitudes = Array::from_json(*amplitudes).with_context(location)?;
        ensure!(amplitudes.items().len() == 2, "{}: a qubit's ket has two amplitudes", location());
        let amplitudes: Result<Vec<_>> = amplitudes.items().iter().map(Array::complex).collect();
        let ket = amplitudes
            .and_then(|amplitudes| experiment.add_ket(&amplitudes))
            .with_context(location)?;
        self.kets.insert(name.to_owned(), ket);
        Ok(ket)
    }
}

/// The value for an outcome: the only one, one for each combination, or one by detector numbers.
fn look_up(table: &Array, used: &[usize], outcome: &Outcome) -> Result<f64> {
    let value = match (table.depth(), table.items()) {
        (0 | 1, [only]) => Some(only),
        (1, values) if used.len() != 1 => values.get(outcome.detectors),
        _ => used.iter().try_fold(table, |table, &detector| table.items().get(detector)),
    };
    let value = value.filter(|value| value.depth() == 0);
    value.with_context(|| format!("there is no value for detectors_used {used:?}"))?.non_negative()
}
