//! `tomo`, `process`, `homodyne`, `simulate`, and the fit for Qiskit.

use std::slice::from_ref;

use host::analysis::state::{AnalysisOptions, counting};
use host::analysis::{homodyne as homodyne_analysis, process as process_analysis};
use host::cli::files;
use host::error::{Context, bail, ensure};
use host::formats::homodyne::EventReader;
use host::formats::tomography::{Apparatus, memory};
use host::model::experiment::Experiment;
use host::model::homodyne::HomodyneDetector;
use host::model::process::Process;
use host::model::target::Target;
use host::render::{self, Summary};
use host::simulate::{self as simulation, SimulatedData};
use host::solver::Observer;
use host::table::limits::TableLimits;
use lbsda_core::quantum::Loss;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::counts::{CountsInput, read_qubit_target};
use crate::error::Result;
use crate::input::{Input, Value};
use crate::keywords::Keywords;
use crate::output::convert_columns;
use crate::result::AnalysisResult;
use crate::threads::run_without_gil;

/// The report of all results together, if one was requested, and each result.
type Results = (Option<String>, Vec<AnalysisResult>);

/// The keywords that all analyses share.
struct Request {
    options: AnalysisOptions,
    target: Option<Input>,
    with_report: bool,
}

impl Request {
    fn new(keywords: &Keywords) -> Result<Self> {
        let (options, target) = (keywords.get_analysis_options()?, keywords.get_input("target")?);
        Ok(Self { options, target, with_report: keywords.get_object("report")?.is_some() })
    }

    fn build_options(
        &self,
        target: Option<(String, Target)>,
        observer: &Observer,
    ) -> AnalysisOptions {
        let mut options = AnalysisOptions { target, ..self.options.clone() };
        options.settings.observer = observer.clone();
        options
    }

    fn analyse_state(
        &self,
        name: &str,
        experiment: &Experiment,
        apparatus: &Apparatus,
        observer: &Observer,
    ) -> host::error::Result<host::analysis::state::Analysis> {
        let target = read_qubit_target(self.target.as_ref(), experiment.dim(), apparatus)?;
        counting::analyse(name, experiment, &self.build_options(target, observer)).context(name)
    }

    fn analyse_process(
        &self,
        name: &str,
        process: &Process,
        observer: &Observer,
    ) -> host::error::Result<process_analysis::Analysis> {
        let read_gate = |input: &Input| match &input.value {
            Value::Path(path) => {
                Ok((input.name.clone(), files::read_gate(&path.to_string_lossy(), process)?))
            }
            Value::Complex(array) => Ok(("given".into(), process.target(&array.to_rows()?)?)),
            _ => bail!("expected a name, a path, a unitary or a Choi matrix"),
        };
        let target = self.target.as_ref().map(read_gate).transpose().context("target")?;
        process_analysis::analyse(name, process, &self.build_options(target, observer))
            .context(name)
    }

    /// The report covers the analyses from the index `report_start` on.
    fn collect_results<S: Summary + Send + Sync + 'static>(
        &self,
        analyses: Vec<S>,
        report_start: usize,
        render_page: fn(&[S]) -> host::error::Result<String>,
    ) -> host::error::Result<Results> {
        let report =
            self.with_report.then(|| render_page(&analyses[report_start..])).transpose()?;
        let wrap = |analysis| {
            AnalysisResult::with_page(analysis, move |analysis| render_page(from_ref(analysis)))
        };
        Ok((report, analyses.into_iter().map(wrap).collect()))
    }
}

#[pyfunction]
pub fn tomo(keywords: Keywords) -> Result<Results> {
    let (counts, request) = (CountsInput::new(&keywords, "counts")?, Request::new(&keywords)?);
    run_without_gil(&keywords, move |observer| {
        let (apparatus, mut analyses) = (counts.apparatus.clone(), Vec::new());
        for (name, experiment) in counts.read_experiments()? {
            analyses.push(request.analyse_state(&name, &experiment, &apparatus, &observer)?);
        }
        request.collect_results(analyses, 0, render::state::html::page)
    })
}

#[pyfunction]
pub fn process(keywords: Keywords) -> Result<Results> {
    let (counts, request) = (CountsInput::new(&keywords, "counts")?, Request::new(&keywords)?);
    run_without_gil(&keywords, move |observer| {
        let mut analyses = Vec::new();
        for (name, process) in counts.read_processes()? {
            analyses.push(request.analyse_process(&name, &process, &observer)?);
        }
        request.collect_results(analyses, 0, render::process::html::page)
    })
}

#[pyfunction]
pub fn homodyne(keywords: Keywords) -> Result<Results> {
    let (events, request) = (keywords.require_input("events")?, Request::new(&keywords)?);
    let detector = HomodyneDetector {
        dim: keywords.get_or_default::<usize>("max_photons")?.saturating_add(1),
        loss: keywords.get_efficiency()?.or(Loss::new(1.0)).expect("1 is an efficiency"),
    };
    let (stream, every) = (keywords.get_flag("stream")?, keywords.get("every")?);
    let choices = keywords.get_column_choices()?;
    run_without_gil(&keywords, move |observer| {
        let target =
            request.target.as_ref().map(|input| input.read_target(Target::from_optical_name));
        let analysis_options =
            request.build_options(target.transpose().context("target")?, &observer);
        let name = events.name.clone();
        let reader = match &events.value {
            Value::Path(path) => EventReader::new(&name, files::open_stream(path)?, &choices)?,
            // A stream has no row limit, and the analysis applies its own otherwise.
            _ => EventReader::from_rows(
                events.into_table(TableLimits::rows(usize::MAX))?.into(),
                &choices,
            )?,
        };
        let (options, mut analyses) =
            (homodyne_analysis::Options { detector, stream, every }, Vec::new());
        homodyne_analysis::analyse_table(&name, reader, options, &analysis_options, |analysis| {
            analyses.push(analysis);
            Ok(())
        })?;
        let last_index = analyses.len() - 1;
        request.collect_results(analyses, last_index, render::state::html::page)
    })
}

/// Returns the columns or the Pauli counts, and the file's text if there is an `output`.
#[pyfunction]
pub fn simulate(keywords: Keywords) -> Result<(Py<PyAny>, Option<String>)> {
    let (state, has_output) =
        (keywords.require_input("state")?, keywords.get_object("output")?.is_some());
    let options = simulation::Options {
        format: keywords.get_parsed("format")?.unwrap_or_default(),
        qubits: keywords.get("qubits")?,
        counts: keywords.get("counts")?,
        noise: keywords.get("noise")?,
        readout_error: keywords.get_readout_error()?,
        minimal: keywords.get_flag("minimal")?,
        dark_rate: keywords.get("dark_rate")?,
        drift: keywords.get("drift")?,
        efficiency: keywords.get_efficiency()?,
        seed: keywords.get_or_default("seed")?,
    };
    let (data, text) = run_without_gil(&keywords, move |_| {
        let target =
            (state.name != "random").then(|| state.read_target(|name| options.state(name)));
        let target = target.transpose()?.map(|(_, target)| target);
        let data = simulation::simulate(&state.name, target, &options)?;
        let text = has_output.then(|| data.to_text()).transpose()?;
        Ok((data, text))
    })?;
    let py = keywords.py();
    let object = match data {
        SimulatedData::Counts(columns) | SimulatedData::Events(columns) => {
            convert_columns(py, columns)?.into_py_any(py)
        }
        SimulatedData::Shots(experiment) => {
            simulation::experiment::list_shots(&experiment).into_py_any(py)
        }
    };
    Ok((object?, text))
}

/// Fits the state of Qiskit's circuits or, if `inputs` different states were prepared, their channel.
///
/// `povms[party][index]` has a matrix for each outcome, with the left party first.
#[pyfunction]
pub fn fit_circuits(keywords: Keywords) -> Result<AnalysisResult> {
    let extract_povm = |povm: &Bound<PyAny>| {
        Ok(Input::extract("the basis", povm)?.into_complex()?.to_matrices()?)
    };
    let povms = keywords.get_or_default::<Vec<Vec<Bound<PyAny>>>>("povms")?;
    let povms: Vec<Vec<_>> = povms
        .iter()
        .map(|party| party.iter().map(extract_povm).collect())
        .collect::<Result<_>>()?;
    let counts = keywords.require_input("counts")?.into_real()?;
    let shots = keywords.get_vector("shots")?.unwrap_or_default();
    let indices: Vec<Vec<usize>> = keywords.get_or_default("indices")?;
    let (input_count, request) = (keywords.get("inputs")?, Request::new(&keywords)?);
    run_without_gil(&keywords, move |observer| {
        let [circuit_count, outcome_count] = counts.check_shape()?;
        ensure!(
            indices.len() == circuit_count && shots.len() == circuit_count,
            "outcome_data, shot_data and measurement_data differ in their number of circuits"
        );
        let circuits = indices.iter().zip(counts.entries.chunks(outcome_count)).zip(&shots);
        let circuits = circuits.map(|((indices, counts), &shots)| (&indices[..], counts, shots));
        let experiment = memory::from_povms(&povms, circuits)?;
        Ok(match input_count {
            Some(input_count) => {
                let process = Process::from_choi(experiment, input_count)?;
                AnalysisResult::new(request.analyse_process("circuits", &process, &observer)?)
            }
            None => {
                let apparatus = Apparatus::default();
                AnalysisResult::new(request.analyse_state(
                    "circuits",
                    &experiment,
                    &apparatus,
                    &observer,
                )?)
            }
        })
    })
}
