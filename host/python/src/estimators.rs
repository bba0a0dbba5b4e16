//! The state of `LbSda`, `Stream` and `Tracker`.

use host::error::{Context, format_error};
use host::model::problem::{DomainKind, Operators, Problem};
use host::solver::{self, Estimate, OutcomeSelection, Prepared};
use host::table::limits::{self, MAX_COLUMNS, MAX_MATRIX_DIM};
use lbsda_core::measurement::Exposure;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::classical::{get_domain, get_problem, read_response};
use crate::counts::{CountsInput, read_qubit_target};
use crate::error::{Result, render_warnings};
use crate::keywords::Keywords;
use crate::{threads, tracker};

const UNBALANCED: &str = "the operators do not sum to a multiple of the identity, so events \
    that are detected with them would give a biased estimate. Tracker takes any settings; \
    as_given=True minimises the log loss as it is";

/// `LbSda` if it has a batch, and else `Stream`.
#[pyclass(module = "lbsda._native")]
pub struct Online {
    batch: Option<u32>,
    half_life: u32,
    table: Prepared<f64>,
    /// If false, the table is a placeholder that only defines the domain.
    has_outcomes: bool,
    saved: Vec<u8>,
    estimate: Estimate,
}

/// A problem of one outcome.
fn build_placeholder_problem(domain: DomainKind, dim: usize) -> host::error::Result<Problem> {
    let is_simplex = domain == DomainKind::Simplex;
    limits::check_range(
        "dim",
        Some(dim),
        1..=if is_simplex { MAX_COLUMNS } else { MAX_MATRIX_DIM },
    )?;
    let operators = if is_simplex {
        Operators::Rows(vec![1.0; dim])
    } else {
        Operators::Kets(vec![1.0.into(); dim])
    };
    Ok(Problem { domain, dim, operators, counts: vec![1.0], background: None })
}

impl Online {
    /// An update without events or counts.
    fn empty_update<'a>(&'a self, observer: &'a solver::Observer) -> solver::Online<'a> {
        let (batch, half_life, saved) = (self.batch, self.half_life, Some(&self.saved[..]));
        solver::Online { batch, half_life, saved, events: &[], counts: None, observer }
    }

    fn ensure_outcomes(&self) -> host::error::Result<()> {
        let message = "there is no table of outcomes: push kets or operators";
        self.has_outcomes.then_some(()).context(message)
    }
}

#[pymethods]
impl Online {
    #[new]
    fn new(keywords: Keywords) -> Result<Self> {
        let (domain, dim) = (get_domain(&keywords)?, keywords.get("dim")?);
        let table_problem = get_problem(&keywords, domain)?;
        let has_outcomes = table_problem.is_some();
        let problem = match (table_problem, domain.zip(dim)) {
            (Some(table_problem), _) if dim.is_none_or(|dim| dim == table_problem.dim) => {
                table_problem
            }
            (None, Some((domain, dim))) => build_placeholder_problem(domain, dim)?,
            _ => {
                return Err(format_error!(
                    "pass operators, kets or paulis, or else domain and dim"
                )
                .into());
            }
        };
        let table = Prepared::new(&problem, OutcomeSelection::All)?;
        let is_exempt = !has_outcomes || matches!(problem.operators, Operators::Paulis(_));
        if !is_exempt && !keywords.get_flag("as_given")? && !solver::is_balanced(&problem) {
            return Err(format_error!("{UNBALANCED}").into());
        }
        let (batch, half_life) = (keywords.get("batch")?, keywords.get("half_life")?);
        limits::check_range("batch", batch, 1..=u32::MAX)?;
        limits::check_range("half_life", half_life, 1..=u32::MAX)?;
        let (half_life, observer) = (half_life.unwrap_or(0), &Default::default());
        let start =
            solver::Online { batch, half_life, saved: None, events: &[], counts: None, observer };
        let (saved, estimate) = start.on(&table)?;
        Ok(Self { batch, half_life, table, has_outcomes, saved, estimate })
    }

    fn push(
        &mut self,
        py: Python,
        buffer: PyBuffer<i64>,
        progress: Option<Py<PyAny>>,
    ) -> Result<()> {
        self.ensure_outcomes()?;
        let events = buffer.as_slice_ptr().context("the events are not contiguous")?;
        // SAFETY: `buffer` keeps the memory alive and in place. As with NumPy's own functions, no
        // other thread may write to it meanwhile. A copy would cost a third as much as the stream.
        let events = unsafe { events.as_ref() };
        (self.saved, self.estimate) = threads::run_on_this_thread(py, progress, |observer| {
            solver::Online { events, ..self.empty_update(observer) }.on(&self.table)
        })?;
        Ok(())
    }

    /// Takes each of the keywords' operators as one event.
    fn push_operators(&mut self, keywords: Keywords) -> Result<()> {
        let problem =
            get_problem(&keywords, Some(self.table.domain))?.context("pass operators or kets")?;
        let (operator_dim, dim) = (problem.dim, self.table.dim);
        if operator_dim != dim {
            return Err(format_error!(
                "the operators have dimension {operator_dim}, but the estimate has {dim}"
            )
            .into());
        }
        let progress = keywords.get_object("progress")?.map(Bound::unbind);
        (self.saved, self.estimate) =
            threads::run_on_this_thread(keywords.py(), progress, |observer| {
                let events = &(0..problem.counts.len() as i64).collect::<Vec<_>>();
                solver::Online { events, ..self.empty_update(observer) }
                    .on(&Prepared::new(&problem, OutcomeSelection::All)?)
            })?;
        Ok(())
    }

    fn push_counts(&mut self, keywords: Keywords) -> Result<()> {
        self.ensure_outcomes()?;
        let counts = keywords.get_vector("counts")?;
        (self.saved, self.estimate) =
            threads::run_on_this_thread(keywords.py(), None, |observer| {
                solver::Online { counts: counts.as_deref(), ..self.empty_update(observer) }
                    .on(&self.table)
            })?;
        Ok(())
    }

    fn estimate(&self) -> String {
        self.estimate.to_json().to_string()
    }

    fn save(&self) -> &[u8] {
        &self.saved
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        let observer = Default::default();
        (self.saved, self.estimate) =
            solver::Online { saved: Some(saved), ..self.empty_update(&observer) }.on(&self.table)?;
        Ok(())
    }
}

#[pyclass(module = "lbsda._native")]
pub struct Tracker {
    tracker: tracker::HostTracker,
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
impl Tracker {
    #[new]
    fn new(keywords: Keywords) -> Result<Self> {
        for name in ["paths", "settings", "kets", "operators", "target"] {
            keywords.check_exclusive(&["response", name])?;
        }
        let options = tracker::TrackerOptions {
            efficiencies: keywords.get_vector("efficiencies")?,
            dark_rates: keywords.get_vector("dark_rates")?,
            half_life: keywords.get_positive("half_life")?.unwrap_or(0.0),
            gap: keywords.get_positive("gap")?,
        };
        if let Some(matrix) = keywords.get_input("response")? {
            let response = read_response(matrix, &keywords.get_column_choices()?, None)?;
            let tracker =
                keywords.py().detach(|| tracker::HostTracker::from_response(response, options))?;
            return Ok(Self { tracker, warnings: Vec::new() });
        }
        let (settings, target) =
            (CountsInput::new(&keywords, "settings")?, keywords.get_input("target")?);
        threads::run_without_gil(&keywords, move |_| {
            let apparatus = settings.apparatus.clone();
            let experiment = settings.read_single_experiment()?;
            let target = read_qubit_target(target.as_ref(), experiment.dim(), &apparatus)?;
            let warnings = render_warnings(&experiment.warnings);
            let tracker = tracker::HostTracker::from_experiment(
                experiment,
                target.map(|(_, state)| state),
                options,
            )?;
            Ok(Self { tracker, warnings })
        })
    }

    fn add(&mut self, keywords: Keywords) -> Result<()> {
        let (counts, first) =
            (keywords.get_vector("counts")?.unwrap_or_default(), keywords.get("first")?);
        let (seconds, accidentals) =
            (keywords.require_input("seconds")?.into_real()?, keywords.get_vector("accidentals")?);
        let exposure = match seconds.shape[..] {
            [] => Exposure::from(seconds.entries[0]),
            _ => Exposure::each(&seconds.entries),
        };
        let exposure =
            accidentals.as_deref().map_or(exposure, |expected| exposure.with_accidentals(expected));
        Ok(self.tracker.add(first, &counts, exposure).context("the counts")?)
    }

    fn read(&mut self, py: Python, progress: Option<Py<PyAny>>) -> Result<String> {
        threads::run_on_this_thread(py, progress, |observer| {
            Ok(self.tracker.read(observer)?.to_string())
        })
    }

    fn clear(&mut self) {
        self.tracker.clear();
    }

    fn save(&self) -> Result<Vec<u8>> {
        Ok(self.tracker.save()?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        Ok(self.tracker.restore(saved)?)
    }
}
