//! Counts for several prepared inputs: a labelled table with an `input` column, or Qiskit's records
//! with `p_idx`.

use lbsda_core::quantum::Polarization::{self, A, D, H, L, R, V};

use super::labelled::SettingColumns;
use super::labelled::indexed::assign_indexed;
use super::labelled::unassigned::assign_roles;
use super::letters::{Kets, parse_letters};
use super::{Apparatus, TomographyFile, labelled, memory, notes, pauli};
use crate::error::{Context, Result, bail, ensure, message};
use crate::model::experiment::Experiment;
use crate::table::json::is_json;

/// The states of Qiskit's `PauliPreparationBasis`, by `p_idx`.
const FOUR_STATES: &[(&str, Polarization)] = &[("0", H), ("1", V), ("+", D), ("+i", R)];
/// The states of Qiskit's `Pauli6PreparationBasis`, by `p_idx`.
const SIX_STATES: &[(&str, Polarization)] =
    &[("0", H), ("1", V), ("+", D), ("−", A), ("+i", R), ("−i", L)];

/// The input states of a process, and the counts at its output.
pub struct Prepared {
    /// The name and the kets of the input for each outcome, or for each basis if there are shots.
    pub inputs: Vec<(String, Kets)>,
    pub outputs: Experiment,
}

impl TomographyFile {
    /// Returns every process in the file, with its name.
    pub fn parse_prepared(self, apparatus: &Apparatus) -> Result<Vec<(String, Prepared)>> {
        self.check_text()?;
        if !is_json(self.text()) {
            return Ok(vec![(self.name.clone(), self.read_process_table(apparatus)?)]);
        }
        let mut experiments = self.parse_json(apparatus)?;
        // A batch may also contain state tomographies, which keep their numbers.
        experiments.retain(|(_, experiment)| !experiment.preparations.is_empty());
        ensure!(
            !experiments.is_empty(),
            "{}: the counts do not say which input was prepared. Save a process as a table with \
             the columns input,setting,counts, or as Qiskit's records with p_idx; `lbsda tomo` \
             reads the counts of a state",
            self.name
        );
        let convert = |(name, outputs): (String, _)| {
            Ok((name.clone(), Prepared::from_records(outputs).context(name)?))
        };
        experiments.into_iter().map(convert).collect()
    }

    fn read_process_table(&self, apparatus: &Apparatus) -> Result<Prepared> {
        let mut table = self.parse_table()?;
        let known_roles = [&["inputN"], labelled::ROLES].concat();
        let mut roles = assign_roles(&mut table, &apparatus.columns, &known_roles)?;
        let mut columns =
            assign_indexed(&mut roles, &["input", "in", "prepared", "preparation", "prep"])?;
        if columns.is_empty() {
            columns.push(roles.require("input", &["input state", "prepared state"])?);
        }
        if let Some(basis) = pauli::table::find_basis_column(&table, &roles) {
            bail!(
                "{}: {} contains Pauli bases, but a process table must name each outcome by \
                 letters such as HV",
                self.name,
                table.columns().label(basis)
            );
        }
        let columns = SettingColumns::Text(columns);
        let inputs = table.rows().map(|row| columns.read(row, apparatus)).collect::<Result<_>>()?;
        let mut outputs = labelled::read(&table, roles, apparatus)?;
        notes::add_table_notes(&mut outputs, &table);
        Ok(Prepared { inputs, outputs: apparatus.apply(outputs).context(self.name.clone())? })
    }
}

impl Prepared {
    /// Takes triples of an input such as `HD`, a setting such as `VR`, and a count.
    pub fn from_labels<I: AsRef<str>, S: AsRef<str>>(
        counts: impl IntoIterator<Item = (I, S, f64)>,
        apparatus: &Apparatus,
    ) -> Result<Self> {
        let (labels, counts): (Vec<_>, Vec<_>) =
            counts.into_iter().map(|(input, setting, count)| (input, (setting, count))).unzip();
        let parse =
            |label: &I| Ok((label.as_ref().into(), parse_letters(label.as_ref(), apparatus)?));
        let inputs = labels.iter().map(parse).collect::<Result<_>>()?;
        Ok(Self { inputs, outputs: memory::from_labels(counts, apparatus)? })
    }

    fn from_records(mut outputs: Experiment) -> Result<Self> {
        let preparations = std::mem::take(&mut outputs.preparations);
        ensure!(!preparations.iter().any(Vec::is_empty), "only some of the records have p_idx");
        let has_six_states = preparations.iter().flatten().any(|&index| index >= FOUR_STATES.len());
        let states = if has_six_states { SIX_STATES } else { FOUR_STATES };
        let to_input = |indices: &Vec<usize>| {
            let factors: Option<Vec<_>> = indices.iter().rev().map(|&i| states.get(i)).collect();
            let factors =
                factors.context("p_idx exceeds 5: only Qiskit's Pauli states are supported")?;
            let names: Vec<_> = factors.iter().map(|(name, _)| *name).collect();
            let kets = factors.iter().map(|(_, state)| state.ket().as_slice().to_vec());
            Ok((format!("|{}⟩", names.join(",")), kets.collect()))
        };
        let inputs = preparations.iter().map(to_input).collect::<Result<_>>()?;
        let legend = states.iter().enumerate().map(|(i, (name, _))| format!("{i} is |{name}⟩"));
        let note = message!(
            "Qiskit's p_idx is taken to be of its {} Pauli states ({}), with qubit 0 first.",
            states.len(),
            legend.collect::<Vec<_>>().join(", ")
        );
        outputs.notes.insert(0, note);
        Ok(Self { inputs, outputs })
    }
}
