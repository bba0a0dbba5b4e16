//! Parses the assignments of Quantum-Tomography's text files. Nothing is ever evaluated.
//!
//! The files are written by Python, by MATLAB and by hand, so all three spellings of a list are
//! read: `[[1, 0], [0, 1]]`, `[[1 0] [0 1]]` and `[1 0; 0 1]`.

use winnow::Parser;
use winnow::ascii::{digit1, multispace0, space0, till_line_ending};
use winnow::combinator::{alt, delimited, fail, opt, peek, preceded, terminated};
use winnow::error::EmptyError;
use winnow::token::{one_of, take_till, take_while};

use super::conf::Conf;
use crate::error::{Context, Result, format_error};
use crate::formats::tomography::array::{Array, MAX_DEPTH};
use crate::model::experiment::MAX_DIM;
use crate::table::{limits, parse_complex, quote_text};

const MAX_ASSIGNMENTS: usize = 200;
/// Four times the cells that six photons with one detector each need.
const MAX_CELLS: usize = 4_000_000;

/// The name of the counts, as [`parse`] spells it.
const COUNTS: &str = "tomoinput";

type Parsed<T> = Result<T, EmptyError>;

/// Whether `text` has this format. In TOML, settings such as `do_drift_correction` are top-level keys.
pub fn is_format(text: &str) -> bool {
    let is_setting = |name: &str| name.starts_with("do") && name.ends_with("correction");
    find_targets(text).any(|(name, in_conf)| in_conf || name == COUNTS || is_setting(&name))
}

/// Whether `text` contains settings and no counts. A `conf.toml` may have none that [`is_format`]
/// recognises, but then it is short and contains only assignments.
pub fn is_conf(text: &str) -> bool {
    let is_toml = || text.len() < 1 << 16 && parse("", text).is_ok_and(|conf| !conf.is_empty());
    (is_format(text) || is_toml()) && !has_counts(text)
}

fn has_counts(text: &str) -> bool {
    find_targets(text).any(|(name, _)| name == COUNTS)
}

fn find_targets(text: &str) -> impl Iterator<Item = (String, bool)> {
    text.split(['\n', '\r', ';']).filter_map(|mut line| target(&mut line).ok())
}

/// Parses the assignments. Names are converted to lower case, without underscores.
pub fn parse(file: &str, text: &str) -> Result<Conf> {
    let ends_cell =
        |pair: &[u8]| matches!(pair, [b',' | b'[', _] | [b'!'..=b'+' | b'-'.., ..=b' ' | b';']);
    let cells = text.as_bytes().windows(2).filter(|pair| ends_cell(pair)).count();
    limits::check_count(cells, MAX_CELLS, "values").with_context(|| file.to_owned())?;
    let text = strip_comments(text);
    let mut rest = text.as_str();
    let mut assignments = Vec::new();
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ';');
        if rest.is_empty() {
            return Ok(assignments.into());
        }
        let start = rest;
        if let Ok(table) = toml_table.parse_next(&mut rest) {
            // The rest of the file belongs to TOML tables, which contain no relevant settings.
            assignments.push((table.replace('_', "").to_lowercase(), Array::List(Vec::new())));
            return Ok(assignments.into());
        }
        rest = start;
        if (alt(("import ", "from ")), till_line_ending::<_, EmptyError>)
            .parse_next(&mut rest)
            .is_ok()
        {
            continue;
        }
        rest = start;
        let syntax_error = |rest: &str, cause: &str| {
            let line = text[..text.len() - rest.len()].matches('\n').count() + 1;
            let excerpt = rest.lines().next().unwrap_or_default();
            format_error!("{file}, line {line}, at {}: {cause}", quote_text(excerpt))
        };
        let (name, _) =
            target(&mut rest).map_err(|_| syntax_error(start, "this is not an assignment"))?;
        let expected_data = "expected a number, a word or a closed list; code is never run";
        let value = value(&mut rest, 0).map_err(|_| match rest.starts_with(['[', '(']) {
            true => syntax_error(rest, &format!("lists nest beyond the limit of {MAX_DEPTH}")),
            false => syntax_error(rest, expected_data),
        })?;
        if !matches!(rest.trim_start_matches([' ', '\t']).chars().next(), None | Some('\n' | ';')) {
            return Err(syntax_error(rest, expected_data));
        }
        assignments.push((name, value));
        limits::check_count(assignments.len(), MAX_ASSIGNMENTS, "assignments")
            .with_context(|| file.to_owned())?;
    }
}

fn strip_comments(text: &str) -> String {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let code = lines.map(|line| line.split(['#', '%']).next().unwrap_or(line).trim_end());
    // Python and MATLAB mark a continued line in these ways.
    code.flat_map(|line| [line.trim_end_matches('\\').trim_end_matches("..."), "\n"]).collect()
}

/// `conf['Name'] =`, `conf.Name =` or `name =`: the name, and whether it is within `conf`.
fn target(input: &mut &str) -> Parsed<(String, bool)> {
    let key = alt((preceded('.', word), delimited(('[', space0), string, (space0, ']'))));
    let (outer, inner) = delimited(space0, (word, opt(key)), (space0, '=')).parse_next(input)?;
    Ok((inner.unwrap_or(outer).trim().replace('_', "").to_lowercase(), inner.is_some()))
}

/// `[minimizer_kwargs]`
fn toml_table<'a>(input: &mut &'a str) -> Parsed<&'a str> {
    let subtable = take_till(0.., [']', ',', ' ', '\n']);
    delimited(('[', space0), word, (subtable, space0, ']', '\n')).parse_next(input)
}

fn word<'a>(input: &mut &'a str) -> Parsed<&'a str> {
    take_while(1.., |c: char| c.is_ascii_alphanumeric() || c == '_').parse_next(input)
}

fn string<'a>(input: &mut &'a str) -> Parsed<&'a str> {
    const QUOTES: [char; 6] = ['\'', '"', '‘', '’', '“', '”'];
    let inside = take_till(0.., |c| QUOTES.contains(&c) || c == '\n');
    delimited(one_of(QUOTES), inside, one_of(QUOTES)).parse_next(input)
}

fn value(input: &mut &str, depth: usize) -> Parsed<Array> {
    if depth > MAX_DEPTH {
        return fail(input);
    }
    multispace0(input)?;
    let module = opt(alt(("np.", "numpy.")));
    if let Some(function) = opt(delimited(module, word, (space0, '('))).parse_next(input)? {
        let options = opt((multispace0, ',', take_till(0.., ')')));
        let argument = |input: &mut &str| call(function, input, depth);
        return terminated(argument, (options, multispace0, ')')).parse_next(input);
    }
    match input.chars().next() {
        Some('[') => delimited('[', |input: &mut &str| list(input, depth), ']').parse_next(input),
        _ => alt((string, take_till(1.., ['\n', ';', '[']))).map(cell).parse_next(input),
    }
}

/// The functions that only construct an array.
fn call(function: &str, input: &mut &str, depth: usize) -> Parsed<Array> {
    let mut size = digit1.parse_to::<usize>().verify(|&size| size <= MAX_DIM * MAX_DIM);
    let row = |size, is_one: &dyn Fn(usize) -> bool| {
        Array::List((0..size).map(|index| Array::real(f64::from(is_one(index)))).collect())
    };
    match function {
        "array" | "asarray" | "matrix" => value(input, depth + 1),
        // Only at the top level: repeated inside a list, these could expand to any amount of
        // memory.
        "ones" if depth == 0 => Ok(row(size.parse_next(input)?, &|_| true)),
        "eye" | "identity" if depth == 0 => {
            let size = size.verify(|&size| size <= MAX_DIM).parse_next(input)?;
            Ok(Array::List(
                (0..size).map(|diagonal| row(size, &|index| index == diagonal)).collect(),
            ))
        }
        _ => fail(input),
    }
}

/// The contents of a pair of brackets.
fn list(input: &mut &str, depth: usize) -> Parsed<Array> {
    let separator = || take_while(0.., |c: char| c.is_whitespace() || ",;".contains(c));
    let cells = take_till(0.., ['[', ']']).parse_next(&mut { *input })?;
    if input[cells.len()..].starts_with('[') {
        let mut items = Vec::new();
        while opt(preceded(separator(), peek(']'))).parse_next(input)?.is_none() {
            items.push(
                preceded(separator(), |input: &mut &str| value(input, depth + 1))
                    .parse_next(input)?,
            );
        }
        return Ok(Array::List(items));
    }
    *input = &input[cells.len()..];
    let mut rows: Vec<_> = cells.split(';').filter(|row| !row.trim().is_empty()).map(row).collect();
    Ok(if rows.len() == 1 { rows.remove(0) } else { Array::List(rows) })
}

fn row(text: &str) -> Array {
    if text.contains(',') {
        let text = text.trim_end();
        return Array::List(text.strip_suffix(',').unwrap_or(text).split(',').map(cell).collect());
    }
    Array::List(text.split_whitespace().map(cell).collect())
}

fn cell(text: &str) -> Array {
    let text = text.trim().trim_matches(['\'', '"']);
    let text = text.strip_prefix('(').and_then(|inside| inside.strip_suffix(')')).unwrap_or(text);
    parse_complex(text).map_or_else(|| Array::Text(text.to_owned()), Array::Number)
}
