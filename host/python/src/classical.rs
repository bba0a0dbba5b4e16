//! `unmix`, `kelly`, `permanent` and `solve`.

use host::analysis::spectra::{self, Inputs, KnownBackground, PerFile, SpectrumOverrides};
use host::cli::files;
use host::error::{Context, bail, ensure, format_error, ok};
use host::formats::SpectrumFile;
use host::formats::permanent::SquareMatrix;
use host::formats::portfolio::{Content, MarketOptions};
use host::formats::problem::ProblemFile;
use host::linalg::folded::Matrix;
use host::model::portfolio::Market;
use host::model::problem::{DomainKind, Operators, Problem, transpose_hermitian};
use host::model::spectra::{Prior, Response, Spectrum};
use host::render;
use host::solver::Settings;
use host::table::{ColumnChoices, limits, quote_text};
use lbsda_core::operator::Pauli;
use pyo3::conversion::FromPyObjectOwned;
use pyo3::prelude::*;

use crate::error::Result;
use crate::input::{Input, Value};
use crate::keywords::{Keywords, parse};
use crate::result::AnalysisResult;
use crate::threads;

fn read_spectrum(input: Input, choices: &ColumnChoices) -> host::error::Result<SpectrumFile> {
    match &input.value {
        Value::Path(path) => files::read_spectrum(path, choices),
        Value::Table(..) => {
            SpectrumFile::from_table(input.into_table(SpectrumFile::TABLE_LIMITS)?, choices)
        }
        _ => Ok(Spectrum::new(&input.name.clone(), input.into_real()?.into_vector()?)?.into()),
    }
}

pub fn read_response(
    input: Input,
    choices: &ColumnChoices,
    channels: Option<usize>,
) -> host::error::Result<Response> {
    let Value::Real(array) = input.value else {
        return Response::from_table(input.into_table(Response::TABLE_LIMITS)?, choices, channels);
    };
    let [_, component_count] = array.check_shape()?;
    let names = (0..component_count).map(|index| index.to_string()).collect();
    Response::new(&array.name, names, array.entries)
}

/// Pairs of the name of a spectrum, or `None` for the sample, and a value.
fn get_per_file<'py, T: FromPyObjectOwned<'py>>(
    keywords: &Keywords<'py>,
    name: &str,
) -> Result<Vec<PerFile<T>>> {
    let pairs: Vec<(Option<String>, T)> = keywords.get_or_default(name)?;
    Ok(pairs.into_iter().map(|(file, value)| PerFile { file, value }).collect())
}

fn get_timing(keywords: &Keywords) -> Result<SpectrumOverrides> {
    let parse_values = |entry: PerFile<String>| {
        Ok(PerFile { value: parse("values", &entry.value)?, file: entry.file })
    };
    Ok(SpectrumOverrides {
        live_times: get_per_file(keywords, "live_time")?,
        real_times: get_per_file(keywords, "real_time")?,
        dead_time: keywords.get("dead_time")?,
        values: get_per_file(keywords, "values")?
            .into_iter()
            .map(parse_values)
            .collect::<Result<_>>()?,
    })
}

fn read_prior(input: Input) -> host::error::Result<Prior> {
    match input.value {
        Value::Path(path) if path == *"flat" => Ok(Prior::Flat),
        Value::Real(array) => {
            let amplitudes = array.into_vector()?.into_iter();
            Ok(Prior::Amplitudes(amplitudes.map(|amplitude| (String::new(), amplitude)).collect()))
        }
        _ => Prior::from_table(input.into_table(Prior::TABLE_LIMITS)?),
    }
}

#[pyfunction]
pub fn unmix(keywords: Keywords) -> Result<AnalysisResult> {
    keywords.check_exclusive(&["response", "template"])?;
    keywords.check_exclusive(&["prior", "template"])?;
    let mut templates = Vec::new();
    for (name, object) in
        keywords.get_or_default::<Vec<(Option<String>, Bound<PyAny>)>>("template")?
    {
        let input = Input::extract(name.as_deref().unwrap_or_default(), &object)?;
        let path_name = if let Value::Path(path) = &input.value {
            Some(files::template_name(path))
        } else {
            None
        };
        templates.push((name.or(path_name).unwrap_or_default(), input));
    }
    let (sample, matrix) = (keywords.require_input("counts")?, keywords.get_input("response")?);
    let (background, known) =
        (keywords.get_input("background")?, keywords.get_input("known_background")?);
    let fit_background =
        keywords.get_choice("background_level", &[("fitted", true), ("fixed", false)])?;
    let (choices, timing, prior_input) =
        (keywords.get_column_choices()?, get_timing(&keywords)?, keywords.get_input("prior")?);
    let channels = keywords.get::<[Option<usize>; 2]>("channels")?;
    let mut options = spectra::Options {
        channels: channels.map(|[first, last]| first.unwrap_or(0)..=last.unwrap_or(usize::MAX)),
        fit_gain: keywords.get_flag("fit_gain")?,
        solver: keywords.get_settings()?,
        ..Default::default()
    };
    options.false_alarm = keywords.get("false_alarm")?.unwrap_or(options.false_alarm);
    threads::run_without_gil(&keywords, move |observer| {
        let sample = read_spectrum(sample, &choices)?;
        let channels = Some(sample.measurement.spectrum.counts.len());
        let template = |(name, input)| ok((name, read_spectrum(input, &choices)?));
        let known = known.map(|input: Input| match &input.value {
            Value::Real(level) if level.shape.is_empty() => {
                Ok(KnownBackground::Flat(level.entries[0]))
            }
            _ => read_spectrum(input, &choices).map(|file| KnownBackground::Spectrum(file.into())),
        });
        let inputs = Inputs {
            templates: templates.into_iter().map(template).collect::<host::error::Result<_>>()?,
            background: background.map(|input| read_spectrum(input, &choices)).transpose()?,
            response: matrix.map(|input| read_response(input, &choices, channels)).transpose()?,
            known_background: known.transpose()?,
            sample,
            fit_background,
            timing,
        };
        choices.check_all_matched()?;
        (options.prior, options.solver.observer) =
            (prior_input.map(read_prior).transpose()?, observer);
        let unmixing = spectra::unmix(&inputs.into_setup()?, &options)?;
        Ok(AnalysisResult::with_page(unmixing, render::spectra::html::page))
    })
}

#[pyfunction]
pub fn kelly(keywords: Keywords) -> Result<AnalysisResult> {
    keywords.check_exclusive(&["prices", "relatives", "returns"])?;
    let content = match keywords.get::<bool>("returns") {
        Ok(Some(true)) => Content::Returns(None),
        Err(_) => Content::Returns(keywords.get_parsed("returns")?),
        _ if keywords.get_flag("prices")? => Content::Prices,
        _ if keywords.get_flag("relatives")? => Content::Relatives,
        _ => Content::Unstated,
    };
    let market_options = MarketOptions {
        content,
        row_order: keywords.get_parsed("row_order")?,
        shared_dates: keywords.get_flag("shared_dates")?,
        cash_rate: keywords.get("cash_rate")?.or(keywords.get_flag("cash")?.then_some(0.0)),
        choices: keywords.get_column_choices()?,
    };
    limits::check_range("cash_rate", market_options.cash_rate, -0.999..=0.999)?;
    let (table, settings) = (keywords.require_input("table")?, keywords.get_settings()?);
    threads::run_without_gil(&keywords, move |observer| {
        let market =
            Market::from_table(table.into_table(limits::TableLimits::ANY)?, &market_options)?;
        Ok(AnalysisResult::new(host::analysis::portfolio::kelly(
            market,
            &Settings { observer, ..settings },
        )?))
    })
}

#[pyfunction]
pub fn permanent(keywords: Keywords) -> Result<AnalysisResult> {
    let (matrix, choices) = (keywords.require_input("matrix")?, keywords.get_column_choices()?);
    let settings = keywords.get_settings()?;
    threads::run_without_gil(&keywords, move |observer| {
        let square = match matrix.value {
            Value::Path(_) | Value::Table(..) => {
                SquareMatrix::from_table(matrix.into_table(SquareMatrix::TABLE_LIMITS)?, &choices)?
            }
            _ => {
                let array = matrix.into_complex()?;
                let [rows, columns] = array.check_shape()?;
                SquareMatrix::new("matrix", Matrix::from_row_slice(rows, columns, &array.entries))?
            }
        };
        Ok(AnalysisResult::new(host::analysis::permanent::bounds(
            &square,
            &Settings { observer, ..settings },
        )?))
    })
}

fn read_problem(input: Input) -> host::error::Result<ProblemFile> {
    match &input.value {
        Value::Path(path) => files::read_problem(path),
        Value::Json(text) => ProblemFile::parse(&input.name, text),
        _ => bail!("problem: expected a path or a dictionary"),
    }
}

pub fn get_domain(keywords: &Keywords) -> Result<Option<DomainKind>> {
    use DomainKind::{Hermitian, Simplex, Symmetric};
    keywords.get_choice(
        "domain",
        &[("simplex", Simplex), ("symmetric", Symmetric), ("hermitian", Hermitian)],
    )
}

/// The problem of the keywords `operators`, `kets` or `paulis`, and `weights`, if there is one.
/// By default rows are on the simplex, and the others are Hermitian.
pub fn get_problem(keywords: &Keywords, domain: Option<DomainKind>) -> Result<Option<Problem>> {
    keywords.check_exclusive(&["operators", "kets", "paulis"])?;
    let inputs =
        (keywords.get_input("operators")?, keywords.get_input("kets")?, keywords.get("paulis")?);
    let Some(([outcomes, dim], operators)) = build_operators(inputs)? else { return Ok(None) };
    let are_rows = matches!(operators, Operators::Rows(_));
    let domain =
        domain.unwrap_or(if are_rows { DomainKind::Simplex } else { DomainKind::Hermitian });
    limits::check_count(if are_rows { 0 } else { dim }, limits::MAX_MATRIX_DIM, "dimensions")?;
    let counts = keywords.get_vector("weights")?.unwrap_or_else(|| vec![1.0; outcomes]);
    if counts.len() != outcomes {
        return Err(
            format_error!("there are {} weights for {outcomes} operators", counts.len()).into()
        );
    }
    Ok(Some(Problem { domain, dim, operators, counts, background: None }))
}

/// Returns the number of operators and their dimension, and the operators.
fn build_operators(
    inputs: (Option<Input>, Option<Input>, Option<Vec<String>>),
) -> host::error::Result<Option<([usize; 2], Operators)>> {
    Ok(Some(match inputs {
        (Some(Input { value: Value::Real(rows), .. }), ..) if rows.shape.len() < 3 => {
            (rows.check_shape()?, Operators::Rows(rows.entries))
        }
        (Some(matrices), ..) => {
            let matrices = matrices.into_complex()?;
            let [outcomes, dim, columns] = matrices.check_shape()?;
            ensure!(dim == columns, "the operators are not square");
            ([outcomes, dim], Operators::Matrices(transpose_hermitian(matrices.entries)))
        }
        (_, Some(kets), _) => {
            let kets = kets.into_complex()?;
            (kets.check_shape()?, Operators::Kets(kets.entries))
        }
        (.., Some(strings)) => {
            let pauli = |text: &String| {
                let message = || {
                    format!(
                        "{} is not a sign followed by the letters I, X, Y and Z",
                        quote_text(text)
                    )
                };
                Pauli::parse(text).with_context(message)
            };
            let paulis = strings.iter().map(pauli).collect::<host::error::Result<Vec<_>>>()?;
            let Some(first) = paulis.first() else { bail!("there are no Pauli strings") };
            ([paulis.len(), first.dim()], Operators::Paulis(paulis))
        }
        _ => return Ok(None),
    }))
}

#[pyfunction]
pub fn solve(keywords: Keywords) -> Result<AnalysisResult> {
    for name in ["operators", "kets", "paulis", "weights", "indices", "domain"] {
        keywords.check_exclusive(&["problem", name])?;
    }
    let (file, inputs) =
        (keywords.get_input("problem")?, get_problem(&keywords, get_domain(&keywords)?)?);
    let indices = keywords.get_vector("indices")?;
    let mut options = host::analysis::problem::Options {
        method: keywords.get_parsed("method")?.unwrap_or_default(),
        batch: keywords.get("batch")?,
        steps: keywords.get("steps")?,
        half_life: keywords.get("half_life")?,
        seed: keywords.get_or_default("seed")?,
        settings: Settings {
            repeat: keywords.get("repeat")?.unwrap_or(1),
            ..keywords.get_settings()?
        },
    };
    threads::run_without_gil(&keywords, move |observer| {
        let file = match (file, inputs) {
            (Some(file), _) => read_problem(file)?,
            (_, Some(problem)) => ProblemFile::with_events(problem, indices.as_deref())?,
            _ => bail!("pass a problem, or operators, kets or paulis"),
        };
        options.settings.observer = observer;
        Ok(AnalysisResult::new(host::analysis::problem::solve(file, &options)?))
    })
}
