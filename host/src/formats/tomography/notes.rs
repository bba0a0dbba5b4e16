//! The notes in a summary that say which corrections were applied, and which were not.

use crate::error::{Message, message};
use crate::model::experiment::{Crosstalk, Experiment};
use crate::table::Table;

/// Reports the cells that the table reader skipped or filled.
pub fn add_table_notes(experiment: &mut Experiment, table: &Table) {
    let columns = table.columns();
    experiment.warnings.extend(columns.warnings());
    experiment.notes.extend(table.filled_columns().iter().map(|&column| {
        message!("Each empty cell of {} takes the value above it.", columns.label(column))
    }));
}

/// `windows` are those of the option or the file, in nanoseconds.
pub fn accidentals(
    photon_count: usize,
    has_singles: bool,
    windows: &[f64],
    is_requested: bool,
) -> Option<Message> {
    let max = windows.iter().copied().fold(0.0, f64::max);
    let min = windows.iter().copied().fold(max, f64::min);
    let window = match min < max {
        true => format!("windows of {min} to {max} ns"),
        false => format!("window of {max} ns"),
    };
    Some(match (has_singles, max > 0.0, is_requested) {
        (false, true, true) => "Accidentals are not allowed for: there are no singles.".into(),
        (false, ..) => return None,
        _ if photon_count == 1 => {
            "The singles were not used: one photon has no accidentals.".into()
        }
        (true, true, true) => {
            message!("Accidentals are allowed for, from the singles and the {window}.")
        }
        (true, true, false) => message!(
            "The singles and the file's {window} were not used, because DoAccidentalCorrection is \
             not on; {OPT_WINDOW} NS would allow for accidentals."
        ),
        (true, false, _) => {
            message!("The singles were not used; {OPT_WINDOW} NS would allow for accidentals.")
        }
    })
}

pub fn fractional_counts(column: usize) -> Message {
    message!(
        "The counts have fractions, and are taken as numbers of events. If they are rates, the \
         intervals need {OPT_COLUMN} 'counts(Hz)={}' and {OPT_INTEGRATION_TIME}.",
        column + 1
    )
}

pub fn default_time() -> Message {
    message!(
        "The file states no time, so each row was taken as 1 s; {OPT_INTEGRATION_TIME} gives another."
    )
}

/// `source` says where the crosstalk came from, such as "from --readout-error".
pub fn crosstalk(experiment: &Experiment, source: &Message) -> Option<Message> {
    match &experiment.crosstalk {
        Crosstalk::None => None,
        Crosstalk::Joint(_) => {
            Some(message!("Crosstalk is allowed for, as one matrix over all detectors, {source}."))
        }
        Crosstalk::PerQubit(matrices) => {
            let errors = matrices.iter().map(|m| format!("{:.4}:{:.4}", m[(1, 0)], m[(0, 1)]));
            Some(message!(
                "Readout errors are allowed for, {source} (0 read as 1 : 1 read as 0, the left qubit first): {}.",
                errors.collect::<Vec<_>>().join(", ")
            ))
        }
    }
}
