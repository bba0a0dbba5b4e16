//! Quantum-Tomography's matrix of counts, from its text format or as a bare table.

use lbsda_core::quantum::{accidentals, orthogonal};
use nalgebra::{Complex, Vector2};

use super::conf::{Conf, parse_crosstalk};
use crate::error::{Context, Error, Message, Result, bail, ensure, format_error, message};
use crate::formats::tomography::{Apparatus, Array, NANOSECOND, notes};
use crate::model::experiment::{
    Experiment, MAX_OUTCOMES, MAX_QUBITS, Outcome, Sampling, detector_index,
};
use crate::table::{Dimension, Roles, Row, Table, limits};

/// The layout of a row: time, singles, coincidences, and two amplitudes for each photon.
#[derive(Clone, Copy)]
struct Layout {
    photons: usize,
    /// For each photon: 1 or 2.
    detectors: usize,
}

impl Layout {
    /// No two layouts have the same width, so a conf file can only confirm it.
    fn from_width(width: usize, conf: &mut Conf) -> Result<Self> {
        let (photons, detectors) =
            (conf.take_integer("NQubits")?, conf.take_integer("NDetectors")?);
        limits::check_count(photons.unwrap_or(1), MAX_QUBITS, "qubits")?;
        let mut layouts = (1..=MAX_QUBITS)
            .flat_map(|photons| [1, 2].map(|detectors| Self { photons, detectors }));
        let Some(layout) = layouts.find(|layout| layout.width() == width) else {
            bail!(
                "a row has {width} columns, where n photons take 3n + 2 with one detector each, \
                 or 2ⁿ + 4n + 1 with two (n at most {MAX_QUBITS})"
            );
        };
        ensure!(
            photons.is_none_or(|stated| stated == layout.photons)
                && detectors.is_none_or(|stated| stated == layout.detectors),
            "{width} columns mean NQubits = {} and NDetectors = {}, but the settings differ",
            layout.photons,
            layout.detectors
        );
        Ok(layout)
    }

    fn singles_count(self) -> usize {
        self.photons * self.detectors
    }

    fn combination_count(self) -> usize {
        self.detectors.pow(self.photons as u32)
    }

    fn first_amplitude(self) -> usize {
        1 + self.singles_count() + self.combination_count()
    }

    fn width(self) -> usize {
        self.first_amplitude() + 2 * self.photons
    }
}

/// A parsed row: one setting of the analysers.
struct MatrixRow {
    name: String,
    seconds: f64,
    singles: Vec<f64>,
    coincidences: Vec<f64>,
    kets: Vec<Vector2<Complex<f64>>>,
}

impl MatrixRow {
    fn read(
        number: u64,
        layout: Layout,
        cell: impl Fn(usize) -> Result<Complex<f64>>,
        locate_error: impl Fn(usize, Error) -> Error,
    ) -> Result<Self> {
        let real = |column| {
            Array::Number(cell(column)?).non_negative().map_err(|cause| locate_error(column, cause))
        };
        let ket = |column| match Vector2::new(cell(column)?, cell(column + 1)?) {
            ket if ket == Vector2::zeros() => {
                Err(locate_error(column, format_error!("the ket is zero")))
            }
            ket => Ok(ket),
        };
        let (first_count, first_amplitude) = (1 + layout.singles_count(), layout.first_amplitude());
        Ok(Self {
            name: format!("row {number}"),
            seconds: real(0)?,
            singles: (1..first_count).map(real).collect::<Result<_>>()?,
            coincidences: (first_count..first_amplitude).map(real).collect::<Result<_>>()?,
            kets: (first_amplitude..layout.width()).step_by(2).map(ket).collect::<Result<_>>()?,
        })
    }
}

pub fn read_assignments(mut conf: Conf, apparatus: &Apparatus) -> Result<Experiment> {
    let matrix = conf.take("tomo_input", Ok)?;
    let matrix = matrix.context("there is no tomo_input with counts: name the data file")?;
    ensure!(matrix.depth() == 2, "tomo_input is not a list of rows");
    let layout = Layout::from_width(matrix.items()[0].items().len(), &mut conf)?;
    let setting = |(row, number): (&Array, u64)| {
        let (cell_count, width) = (row.items().len(), layout.width());
        ensure!(
            cell_count == width,
            "tomo_input, row {number}: {cell_count} columns, where row 1 has {width}"
        );
        let locate_error = |column: usize, cause: Error| {
            cause.context(format!("tomo_input, row {number}, column {}", column + 1))
        };
        let cell =
            |column: usize| row.items()[column].complex().map_err(|e| locate_error(column, e));
        MatrixRow::read(number, layout, cell, locate_error)
    };
    let settings = matrix.items().iter().zip(1..).map(setting).collect::<Result<Vec<_>>>()?;
    build(&settings, layout, conf, apparatus)
}

/// Whether the table is the bare matrix: all numbers, and any header is that of the matrix.
pub fn is_format(table: &Table) -> bool {
    let (columns, first) = (table.columns(), table.row(0));
    let has_layout = || Layout::from_width(columns.column_count(), &mut Conf::default()).is_ok();
    let has_kets = || {
        let is_amplitude = |row: Row| {
            row.parse_complex(columns.column_count() - 1).is_ok_and(|z| z.norm_sqr() <= 4.0)
        };
        table.rows().all(is_amplitude)
    };
    let has_times = || columns.is_named(0, &["t", "time", "times", "seconds"]);
    first.is_number(0) && (columns.names().is_none() || has_times() && has_layout() && has_kets())
}

pub fn read_table(
    table: &Table,
    roles: &Roles,
    mut conf: Conf,
    apparatus: &Apparatus,
) -> Result<Experiment> {
    let file = table.columns().file();
    let layout =
        Layout::from_width(table.columns().column_count(), &mut conf).with_context(|| {
            message!(
                "{file} has no header: name the columns, as in setting,counts, or give {OPT_COLUMN} \
             ROLE=NUMBER. Nor is it a Quantum-Tomography matrix"
            )
        })?;
    let outcomes = table.rows().len() * layout.combination_count();
    limits::check_count(outcomes, MAX_OUTCOMES, "outcomes").with_context(|| file.to_owned())?;
    let settings = table.rows().map(|row| {
        MatrixRow::read(
            row.line_number(),
            layout,
            |column| row.parse_complex(column),
            |column, cause| row.cell_error(column, cause),
        )
    });
    let mut settings = settings.collect::<Result<Vec<_>>>()?;
    if let Some(unit) = roles.unit(0, &[Dimension::Time])? {
        settings.iter_mut().for_each(|setting| setting.seconds *= unit.scale);
    }
    for column in 1..layout.first_amplitude() {
        roles.unit(column, &[Dimension::Count])?;
    }
    build(&settings, layout, conf, apparatus).with_context(|| file.to_owned())
}

fn build(
    settings: &[MatrixRow],
    layout: Layout,
    mut conf: Conf,
    apparatus: &Apparatus,
) -> Result<Experiment> {
    let mut experiment = Experiment::from_qubits(layout.photons, Sampling::Poisson)?;
    let combinations = layout.combination_count();
    let intensities = conf.take_list("intensity", settings.len(), "rows")?;
    // With one detector for each photon, only the first of these values can apply.
    let mut per_combination = |name| match layout.detectors {
        1 if name == "Efficiency" => conf.take(name, |_| Ok(vec![1.0])),
        1 => conf.take(name, |value| Ok(vec![value.items()[0].complex()?.re.max(0.0)])),
        _ => conf.take_list(name, combinations, "detector combinations"),
    };
    let efficiencies =
        per_combination("Efficiency")?.filter(|values| values.iter().any(|&e| e > 0.0));
    let windows = per_combination("Window")?;
    let is_requested = conf.take_accidentals_flag(apparatus)?;
    let windows = apparatus.window.map(|window| vec![window; combinations]).or(windows);
    let has_singles = settings.iter().flat_map(|setting| &setting.singles).any(|&n| n > 0.0);
    let Layout { photons, detectors } = layout;
    experiment.notes.push(message!(
        "Read as Quantum-Tomography's matrix, with {} for each photon.",
        if detectors == 1 { "one detector" } else { "two detectors" }
    ));
    let stated = windows.as_deref().unwrap_or_default();
    experiment.notes.extend(notes::accidentals(photons, has_singles, stated, is_requested));
    let windows = windows
        .filter(|values| is_requested && photons > 1 && values.iter().any(|&window| window > 0.0));
    let singles_columns = match windows {
        Some(_) => detect_singles_order(settings, layout, &mut experiment.warnings),
        None => Vec::new(),
    };

    // The tool needs no times, so some files leave them at zero.
    let has_times = settings.iter().any(|setting| setting.seconds > 0.0);
    ensure!(
        !has_times || apparatus.integration_time.is_none(),
        "the rows have their own times: omit {OPT_INTEGRATION_TIME}"
    );
    let default_seconds = apparatus.integration_time.unwrap_or(1.0);
    if !has_times && apparatus.integration_time.is_none() {
        experiment
            .notes
            .extend((windows.is_some() || apparatus.dark_rate.is_some()).then(notes::default_time));
    }
    for (row, setting) in settings.iter().enumerate() {
        for outcome in push_setting(&mut experiment, setting)? {
            let detectors = outcome.detectors;
            outcome.seconds = if has_times { setting.seconds } else { default_seconds };
            outcome.gain = intensities.as_ref().map_or(1.0, |values| values[row])
                * efficiencies.as_ref().map_or(1.0, |values| values[detectors]);
            if let Some(windows) = &windows {
                let singles = singles_columns.iter().enumerate().map(|(photon, columns)| {
                    setting.singles[columns[detector_index(photon, layout.photons, detectors)]]
                });
                outcome.background =
                    accidentals(singles, windows[detectors] * NANOSECOND, outcome.seconds);
            }
        }
    }
    conf.take("Crosstalk", |value| experiment.set_crosstalk(parse_crosstalk(&value)?))?;
    experiment.warnings.extend(conf.unknown_settings_warning());
    Ok(experiment)
}

fn push_setting<'a>(
    experiment: &'a mut Experiment,
    setting: &MatrixRow,
) -> Result<&'a mut [Outcome]> {
    let mut add = |ket: Vector2<_>| experiment.add_ket(ket.as_slice());
    let ports = setting.kets.iter().map(|ket| Ok([add(*ket)?, add(orthogonal(ket))?]));
    let ports = ports.collect::<Result<Vec<_>>>()?;
    let outcomes = experiment.push_basis(&setting.name, &ports, &setting.coincidences)?;
    if let [only] = outcomes {
        only.label.clone_from(&setting.name);
    }
    Ok(outcomes)
}

/// Returns the indices of the singles of each photon's two detectors.
///
/// The tool pairs the singles as 1 and 3, 2 and 4, but some recorded files list them photon by
/// photon. The sum over a photon's two detectors is the same at every setting, which shows the
/// order in use.
fn detect_singles_order(
    settings: &[MatrixRow],
    layout: Layout,
    warnings: &mut Vec<Message>,
) -> Vec<[usize; 2]> {
    let Layout { photons, detectors } = layout;
    let photon_order: Vec<_> = (0..photons).map(|i| [i * detectors, i * detectors + 1]).collect();
    if detectors == 1 || photons == 1 {
        return photon_order;
    }
    let tool_order: Vec<_> =
        photon_order[2..].iter().rev().copied().chain([[0, 2], [1, 3]]).collect();
    let total_variance = |columns: &[[usize; 2]]| -> f64 {
        let variance_of_pair = |&[first, second]: &[usize; 2]| {
            let fractions = settings.iter().map(|setting| {
                let singles = &setting.singles;
                (singles[first] + singles[second]) / singles.iter().sum::<f64>()
            });
            statrs::statistics::Statistics::variance(fractions)
        };
        columns.iter().map(variance_of_pair).sum()
    };
    let shot_noise = 1.0 / settings[0].singles.iter().sum::<f64>();
    if total_variance(&tool_order) > 4.0 * (total_variance(&photon_order) + shot_noise) {
        warnings.push(
            "the singles evidently come photon by photon, and were read so for the accidentals; \
             Quantum-Tomography would pair them as 1 and 3, 2 and 4"
                .into(),
        );
        return photon_order;
    }
    tool_order
}
