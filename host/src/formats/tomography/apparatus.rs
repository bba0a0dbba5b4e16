//! The options that describe the apparatus where a file does not.

use std::str::FromStr;

use lbsda_core::quantum::{PlateOrder, Polarization};
use nalgebra::DMatrix;

use super::notes;
use crate::error::{Context, Message, OptionId, Result, ensure, message};
use crate::model::experiment::{Crosstalk, Experiment, Sampling};
use crate::table::{ColumnChoices, Table, limits};

#[derive(Clone, Debug, Default)]
pub struct Apparatus {
    /// R is (H − iV)/√2 rather than (H + iV)/√2.
    pub swap_circular: bool,
    pub plate_order: PlateOrder,
    /// The coincidence window in nanoseconds, which overrides the file's.
    pub window: Option<f64>,
    /// Each row's counting time in seconds, for a file that states none.
    pub integration_time: Option<f64>,
    /// Dark counts per second in every outcome.
    pub dark_rate: Option<f64>,
    /// Overrides the file's crosstalk or calibrations.
    pub readout_error: Option<ReadoutError>,
    /// As `readout_error`. Entry (k, l) is the probability that ideal outcome l is measured as k.
    pub crosstalk: Option<DMatrix<f64>>,
    /// For Qiskit's records with a readout calibration: the calibrated qubit behind each measured one.
    pub measurement_indices: Option<Vec<usize>>,
    pub columns: ColumnChoices,
}

impl Apparatus {
    /// Returns the state that `letter` names. P and M (plus and minus 45°) are D and A.
    pub fn polarization(&self, letter: char) -> Option<Polarization> {
        let state = match letter {
            'P' | 'p' => Polarization::D,
            'M' | 'm' => Polarization::A,
            _ => Polarization::from_letter(letter)?,
        };
        Some(if self.swap_circular { state.conjugate() } else { state })
    }

    pub(super) fn has_crosstalk(&self) -> bool {
        self.readout_error.is_some() || self.crosstalk.is_some()
    }

    /// Applies the corrections that do not depend on the format.
    pub(super) fn apply(&self, experiment: Experiment) -> Result<Experiment> {
        ensure!(
            self.measurement_indices.is_none(),
            "{OPT_MEASUREMENT_INDICES} applies only to Qiskit's records with a readout calibration"
        );
        self.apply_to_calibrated(experiment)
    }

    /// As [`apply`](Self::apply), for a file that has a readout calibration.
    pub(super) fn apply_to_calibrated(&self, mut experiment: Experiment) -> Result<Experiment> {
        let mut source = Message::from("from the file");
        limits::check_range(OptionId::Window, self.window, 0.0..=1e12)?;
        limits::check_range(OptionId::DarkRate, self.dark_rate, 0.0..=1e12)?;
        limits::check_range(
            OptionId::IntegrationTime,
            self.integration_time,
            f64::MIN_POSITIVE..=f64::MAX,
        )?;
        let has_shots = experiment.sampling == Sampling::Shots;
        ensure!(
            !has_shots || self.dark_rate.is_none(),
            "shots have no dark rate: see {OPT_READOUT_ERROR}"
        );
        ensure!(
            !has_shots || self.window.is_none() && self.integration_time.is_none(),
            "shots have no window or time: omit {OPT_WINDOW} and {OPT_INTEGRATION_TIME}"
        );
        if let Some(rate) = self.dark_rate {
            experiment
                .outcomes
                .iter_mut()
                .for_each(|outcome| outcome.background += rate * outcome.seconds);
            experiment
                .notes
                .push(message!("Dark counts of {rate} Hz in every outcome are allowed for."));
        }
        if let Some(readout) = &self.readout_error {
            let crosstalk = readout.crosstalk(experiment.dims.len());
            experiment.set_crosstalk(crosstalk).context(OptionId::ReadoutError)?;
            source = message!("from {OPT_READOUT_ERROR}");
        }
        if let Some(matrix) = &self.crosstalk {
            let is_one = |sum: &f64| (sum - 1.0).abs() < 2e-3;
            ensure!(
                matrix.row_sum().iter().all(is_one) || !matrix.column_sum().iter().all(is_one),
                "{OPT_CROSSTALK}: the rows sum to 1, but the columns must: transpose it"
            );
            experiment
                .set_crosstalk(Crosstalk::Joint(matrix.clone()))
                .context(OptionId::Crosstalk)?;
            source = message!("from {OPT_CROSSTALK}");
        }
        let ideal_note = || has_shots.then(|| "The readout is taken as free of errors.".into());
        let note = notes::crosstalk(&experiment, &source).or_else(ideal_note);
        experiment.notes.extend(note);
        Ok(experiment)
    }
}

/// Parses the matrix for [`Apparatus::crosstalk`].
pub fn crosstalk_matrix(table: &Table) -> Result<DMatrix<f64>> {
    let columns: Vec<_> = (0..table.columns().column_count()).collect();
    let cells = table.parse_non_negative_rows(&columns)?;
    Ok(DMatrix::from_row_slice(table.rows().len(), columns.len(), &cells))
}

/// For each qubit, the probabilities that 0 is read as 1 and that 1 is read as 0. A single pair
/// applies to all qubits.
#[derive(Clone, Debug)]
pub struct ReadoutError(pub Vec<[f64; 2]>);

impl FromStr for ReadoutError {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse_probability = |text: &str| {
            let value = text.trim().parse().ok().filter(|value| (0.0..=1.0).contains(value));
            value.ok_or("expected a number from 0.0 to 1.0")
        };
        let parse_pair = |text: &str| {
            let (p01, p10) = text.split_once(':').unwrap_or((text, text));
            Ok([parse_probability(p01)?, parse_probability(p10)?])
        };
        text.split(',').map(parse_pair).collect::<Result<_, _>>().map(Self)
    }
}

impl ReadoutError {
    pub fn crosstalk(&self, qubit_count: usize) -> Crosstalk {
        let matrix = |&[p01, p10]: &[f64; 2]| {
            DMatrix::from_row_slice(2, 2, &[1.0 - p01, p10, p01, 1.0 - p10])
        };
        let count = if self.0.len() == 1 { qubit_count } else { self.0.len() };
        Crosstalk::PerQubit(self.0.iter().cycle().take(count).map(matrix).collect())
    }
}
