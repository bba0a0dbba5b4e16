//! Lists of circuits with their counts: qiskit-experiments' records, and the `results` of a job.

use std::ops::Range;

use super::bits::Bits;
use super::calibration::Calibration;
use super::{BIT_ORDER_NOTE, BasisCounts, MAX_EXPERIMENTS, PAULI_AXES, is_basis, parse_count};
use crate::error::{Context, Result, bail, ensure, format_error, message};
use crate::formats::tomography::{Apparatus, Array};
use crate::model::experiment::{Experiment, MAX_OUTCOMES, MAX_QUBITS};
use crate::table::json::{Json, Object};
use crate::table::{limits, quote_text};

/// Each level of composite experiments costs another pass over the metadata.
const MAX_COMPOSITE_DEPTH: usize = 8;
const M_IDX_NOTE: &str = "Qiskit's m_idx is taken to be of its Pauli basis (0 is Z, 1 is X, 2 is Y), with qubit 0 first.";

/// Whether `json` is a list whose first item has counts.
pub fn is_format(json: Json) -> bool {
    let is_list_of_objects =
        json.raw().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'));
    let first_record = || json.items().ok()?.first()?.object().ok();
    is_list_of_objects && first_record().is_some_and(|record| get_counts(&record).is_ok())
}

pub fn read(records: &[Json], apparatus: &Apparatus) -> Result<Vec<Experiment>> {
    let mut components = Components::default();
    for (record, number) in records.iter().zip(1..) {
        components.add_record(*record).with_context(|| format!("record {number}"))?;
    }
    ensure!(!records.is_empty(), "there are no counts");
    let mut tomographies = std::mem::take(&mut components.tomographies);
    ensure!(
        !tomographies.is_empty(),
        "no record says in which basis it was measured: expected m_idx in its metadata, or a key \
         \"basis\" or a circuit's name such as \"XZ\""
    );
    tomographies.sort_by(|a, b| a.path.indices.cmp(&b.path.indices));
    tomographies.into_iter().map(|tomography| components.build(tomography, apparatus)).collect()
}

fn get_counts<'a>(record: &Object<'a>) -> Result<Object<'a>> {
    let counts = match (record.get("counts")?, record.get("data")?) {
        (None, Some(data)) if data.is_object() => data.object()?.require("counts"),
        _ => record.require("counts"),
    };
    counts?.object().context("counts")
}

fn get_integers(object: &Object, key: &'static str) -> Result<Option<Vec<usize>>> {
    Array::from_member(object, key)?.map(|list| list.integers()).transpose().context(key)
}

/// The position of a component within batch, parallel and mitigated experiments.
#[derive(Clone, Default, PartialEq)]
struct ComponentPath {
    /// The `composite_index` at each level.
    indices: Vec<usize>,
    /// The `composite_qubits` at each parallel level.
    qubits: Vec<Vec<usize>>,
    /// The `indices` of the enclosing mitigated experiment.
    mitigated_parent: Option<Vec<usize>>,
}

#[derive(Default)]
struct Tomography {
    path: ComponentPath,
    bases: BasisCounts,
    has_named_bases: bool,
    is_conditional: bool,
}

#[derive(Default)]
struct Components {
    tomographies: Vec<Tomography>,
    calibrations: Vec<(ComponentPath, Calibration)>,
    /// The number of circuits that are neither tomography nor calibration.
    skipped_count: usize,
}

/// The counts of one record, restricted to the bits of one component.
#[derive(Clone, Copy)]
struct CountsView<'a> {
    counts: &'a Object<'a>,
    /// The component's bit `i` is the record's bit `clbits[i]`. `None` means all bits.
    clbits: Option<&'a [usize]>,
}

impl CountsView<'_> {
    /// Converts the component's bit indices to the record's.
    fn map_bits(self, bits: impl Iterator<Item = usize>) -> Result<Vec<usize>> {
        let Some(clbits) = self.clbits else { return Ok(bits.collect()) };
        let map_bit = |bit: usize| {
            clbits.get(bit).copied().with_context(|| {
                let len = clbits.len();
                format!("clbit index {bit} is out of range for composite_clbits of length {len}")
            })
        };
        bits.map(map_bit).collect()
    }

    /// Adds the counts to `totals`, by the outcome of the component's `clbits` or of all its bits.
    fn add_to(self, totals: &mut [f64], clbits: Option<&[usize]>) -> Result<()> {
        let (qubit_count, mut bits) = (totals.len().ilog2() as usize, Bits::default());
        let uses_all_bits = clbits.is_none() && self.clbits.is_none();
        let positions =
            self.map_bits((0..qubit_count).map(|i| clbits.map_or(i, |bits| bits[i])))?;
        for (key, value) in self.counts.members() {
            let mut add = || {
                bits.parse(key)?;
                let is_valid = !uses_all_bits || bits.has_len(qubit_count);
                ensure!(is_valid, "without clbits, expected {qubit_count} bits");
                totals[bits.select(positions.iter().copied())?] += parse_count(value)?;
                Ok(())
            };
            add().with_context(|| format!("outcome {}", quote_text(key)))?;
        }
        Ok(())
    }
}

impl Components {
    fn add_record(&mut self, record: Json) -> Result<()> {
        let record = record.object()?;
        let counts = get_counts(&record)?;
        let view = CountsView { counts: &counts, clbits: None };
        let header = record.get("header")?.map(Json::object).transpose().context("header")?;
        let circuit = header.as_ref().unwrap_or(&record);
        let metadata =
            circuit.get("metadata")?.map(Json::object).transpose().context("metadata")?;
        let is_added = match &metadata {
            Some(metadata) => self.add_component(view, metadata, &ComponentPath::default())?,
            None => false,
        };
        if !is_added {
            match find_basis_name(metadata.iter().chain([circuit]))? {
                Some(basis) => self.add_named_basis(&basis, view, header.as_ref())?,
                None => self.skipped_count += 1,
            }
        }
        let outcome_count = self.tomographies.iter().map(|t| t.bases.outcome_count()).sum();
        limits::check_count(outcome_count, MAX_OUTCOMES, "outcomes")
    }

    /// Returns false if `metadata` is not that of qiskit-experiments.
    fn add_component(
        &mut self,
        view: CountsView,
        metadata: &Object,
        path: &ComponentPath,
    ) -> Result<bool> {
        if let Some(children) = metadata.get("composite_metadata")? {
            self.add_children(
                view,
                metadata,
                &children.items().context("composite_metadata")?,
                path,
            )?;
        } else if let Some(axes) = get_integers(metadata, "m_idx")? {
            self.add_tomography_circuit(view, metadata, &axes, path)?;
        } else if let Some(label) = metadata.get("state_label")?.and_then(Json::text) {
            let index = self.calibrations.iter().position(|(other, _)| other == path);
            let index = index.unwrap_or_else(|| {
                self.calibrations.push((path.clone(), Calibration::default()));
                self.calibrations.len() - 1
            });
            limits::check_count(index + 1, MAX_EXPERIMENTS, "calibrations")?;
            self.calibrations[index].1.add(&label, |totals| view.add_to(totals, None))?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn add_children(
        &mut self,
        view: CountsView,
        metadata: &Object,
        children: &[Json],
        path: &ComponentPath,
    ) -> Result<()> {
        limits::check_count(path.indices.len() + 1, MAX_COMPOSITE_DEPTH, "levels of experiments")?;
        limits::check_count(children.len(), MAX_EXPERIMENTS, "experiments")?;
        let get_per_child = |key: &'static str| -> Result<Option<Vec<Vec<usize>>>> {
            let Some(lists) = Array::from_member(metadata, key)? else { return Ok(None) };
            let has_equal_len = lists.items().len() == children.len();
            ensure!(has_equal_len, "{key} and composite_metadata differ in length");
            lists.items().iter().map(Array::integers).collect::<Result<_>>().map(Some).context(key)
        };
        let indices = get_per_child("composite_index")?;
        let (qubits, clbits) =
            (get_per_child("composite_qubits")?, get_per_child("composite_clbits")?);
        let experiment_type =
            metadata.get("experiment_type")?.and_then(Json::text).unwrap_or_default();
        for (i, child) in children.iter().enumerate() {
            let mut child_path = path.clone();
            if experiment_type.starts_with("Mitigated") {
                child_path.mitigated_parent = Some(path.indices.clone());
            }
            child_path
                .indices
                .push(indices.as_ref().and_then(|all| all[i].first()).map_or(i, |&n| n));
            child_path.qubits.extend(qubits.as_ref().map(|all| all[i].clone()));
            let bits =
                clbits.as_ref().map(|all| view.map_bits(all[i].iter().copied())).transpose()?;
            let view = CountsView { counts: view.counts, clbits: bits.as_deref().or(view.clbits) };
            let child = child.object().context("composite_metadata")?;
            self.skipped_count += usize::from(!self.add_component(view, &child, &child_path)?);
        }
        Ok(())
    }

    fn add_tomography_circuit(
        &mut self,
        view: CountsView,
        metadata: &Object,
        axes: &[usize],
        path: &ComponentPath,
    ) -> Result<()> {
        limits::check_count(axes.len(), MAX_QUBITS, "qubits")?;
        let basis: Option<String> = axes.iter().rev().map(|&axis| PAULI_AXES.get(axis)).collect();
        let basis = (basis.filter(|basis| !basis.is_empty()))
            .context("m_idx must contain 0 (Z), 1 (X) or 2 (Y): other bases are not supported")?;
        let clbits = get_integers(metadata, "clbits")?;
        if let Some(clbits) = &clbits {
            ensure!(clbits.len() == axes.len(), "m_idx and clbits differ in length");
            let is_repeated = |(i, bit): (usize, &usize)| clbits[..i].contains(bit);
            ensure!(!clbits.iter().enumerate().any(is_repeated), "clbits repeats a bit");
        }
        let preparation = get_integers(metadata, "p_idx")?.unwrap_or_default();
        let tomography = self.get_tomography(path)?;
        tomography.is_conditional |=
            get_integers(metadata, "cond_clbits")?.is_some_and(|bits| !bits.is_empty());
        view.add_to(tomography.bases.get_counts(preparation, &basis)?, clbits.as_deref())
    }

    /// Adds a circuit whose basis is given as letters. `header` is that of a job's result.
    fn add_named_basis(
        &mut self,
        basis: &str,
        view: CountsView,
        header: Option<&Object>,
    ) -> Result<()> {
        let tomography = self.get_tomography(&ComponentPath::default())?;
        tomography.has_named_bases = true;
        let Some(clbits) = header.map(find_meas_register).transpose()?.flatten() else {
            return tomography.bases.add_dictionary(basis, view.counts);
        };
        let totals = tomography.bases.get_counts(Vec::new(), basis)?;
        let (bit_count, letter_count) = (clbits.len(), totals.len().ilog2() as usize);
        ensure!(
            bit_count == letter_count,
            "the register meas has {bit_count} bits, but the basis has {letter_count} letters"
        );
        view.add_to(totals, Some(&clbits.collect::<Vec<_>>()))
    }

    fn get_tomography(&mut self, path: &ComponentPath) -> Result<&mut Tomography> {
        let index = self.tomographies.iter().position(|tomography| tomography.path == *path);
        let index = index.unwrap_or_else(|| {
            self.tomographies.push(Tomography { path: path.clone(), ..Tomography::default() });
            self.tomographies.len() - 1
        });
        limits::check_count(index + 1, MAX_EXPERIMENTS, "experiments")?;
        Ok(&mut self.tomographies[index])
    }

    fn build(&self, tomography: Tomography, apparatus: &Apparatus) -> Result<Experiment> {
        let Tomography { path, bases, has_named_bases, is_conditional } = tomography;
        let mut experiment = bases.into_experiment()?;
        let Experiment { notes, warnings, .. } = &mut experiment;
        notes.push(if has_named_bases { BIT_ORDER_NOTE } else { M_IDX_NOTE }.into());
        if let Some(qubits) = path.qubits.first() {
            notes
                .push(message!("This part of a parallel experiment ran on the qubits {qubits:?}."));
        }
        if is_conditional {
            let warning =
                "the records have cond_clbits, which were summed out: the state is not conditioned";
            warnings.push(warning.into());
        }
        if self.skipped_count > 0 {
            warnings.push(message!(
                "{} circuits have no m_idx or basis, and were ignored",
                self.skipped_count
            ));
        }

        let is_applicable = |(other, _): &&(ComponentPath, _)| {
            other.qubits == path.qubits && other.mitigated_parent == path.mitigated_parent
        };
        let calibrations: Vec<_> = self.calibrations.iter().filter(is_applicable).collect();
        let crosstalk = match calibrations[..] {
            _ if self.calibrations.is_empty() => return apparatus.apply(experiment),
            [(_, calibration)] if !apparatus.has_crosstalk() => calibration
                .to_crosstalk(experiment.dims.len(), apparatus.measurement_indices.as_deref()),
            [_, _, ..] if !apparatus.has_crosstalk() => {
                Err(format_error!("there are several for these qubits"))
            }
            _ => {
                let cause = if calibrations.is_empty() {
                    "they belong to other experiments"
                } else {
                    "an option replaces them"
                };
                notes.push(message!("The file's readout calibrations were not used: {cause}."));
                return apparatus.apply_to_calibrated(experiment);
            }
        };
        experiment.set_crosstalk(crosstalk.map_err(|cause| {
            format_error!(
                "cannot use the readout calibration: {cause}. {OPT_READOUT_ERROR} replaces the \
                 calibration, and {OPT_READOUT_ERROR} 0 ignores it"
            )
        })?)?;
        experiment.notes.push("The readout calibration is taken as exact.".into());
        apparatus.apply_to_calibrated(experiment)
    }
}

/// Returns the first basis name in `objects`, such as a circuit's metadata.
pub fn find_basis_name<'a>(
    objects: impl IntoIterator<Item = &'a Object<'a>>,
) -> Result<Option<String>> {
    for object in objects {
        for key in ["basis", "setting", "pauli", "label", "name"] {
            match object.get(key)?.and_then(Json::text) {
                Some(name) if is_basis(&name) => return Ok(Some(name.into_owned())),
                Some(name) if key == "basis" => {
                    bail!("basis {}: expected the letters X, Y, Z", quote_text(&name))
                }
                _ => {}
            }
        }
    }
    Ok(None)
}

/// Returns the bits of the register that `measure_all` adds, from
/// `"creg_sizes": [["c", 2], ["meas", 2]]`.
fn find_meas_register(header: &Object) -> Result<Option<Range<usize>>> {
    let (registers, mut start) = (Array::from_member(header, "creg_sizes")?, 0usize);
    for register in registers.iter().flat_map(Array::items) {
        let [Array::Text(name), size] = register.items() else {
            bail!("creg_sizes is not a list of names and sizes")
        };
        let end = start.saturating_add(size.integer().context("creg_sizes")?);
        if name == "meas" {
            return Ok(Some(start..end));
        }
        start = end;
    }
    Ok(None)
}
