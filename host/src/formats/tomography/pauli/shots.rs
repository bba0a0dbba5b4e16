//! Results that store every shot as packed bits: Cirq's `to_json`, and Qiskit's `SamplerV2` saved
//! with `RuntimeEncoder`.

use base64::Engine;
use flate2::read::ZlibDecoder;

use super::records::find_basis_name;
use super::{BIT_ORDER_NOTE, BasisCounts, is_basis};
use crate::error::{Context, Result, bail, ensure, format_error};
use crate::formats::tomography::Array;
use crate::model::experiment::Experiment;
use crate::table::json::{Json, Object};
use crate::table::limits::MAX_FILE_BYTES;
use crate::table::{quote_text, read_bytes};

const CIRQ_FALLBACK: &str = "save {basis: result.histogram(key=...)} instead";
const SAMPLER_FALLBACK: &str = "save {basis: pub.data.meas.get_counts()} instead";

/// Returns `None` if `results` are in neither format. A file of one object is a list of one.
pub fn read(results: &[Json]) -> Result<Option<Experiment>> {
    let Some(first) = results.first().and_then(|result| result.object().ok()) else {
        return Ok(None);
    };
    let (mut bases, mut byte_budget) = (BasisCounts::default(), MAX_FILE_BYTES);
    let (is_cirq, class) = (first.get("cirq_type")?.is_some(), first.get("__type__")?);
    if is_cirq {
        let result = results.iter().try_for_each(|result| add_cirq_result(*result, &mut bases));
        result.map_err(|cause| format_error!("Cirq result: {cause}; {CIRQ_FALLBACK}"))?;
    } else if class.and_then(Json::text).is_some_and(|class| class == "PrimitiveResult") {
        let mut add_job = |job: &Json| {
            let pubs = unwrap_value(*job)?.require("pub_results")?.items()?;
            pubs.iter().try_for_each(|result| add_pub_result(*result, &mut bases, &mut byte_budget))
        };
        let result = results.iter().try_for_each(&mut add_job);
        result.map_err(|cause| format_error!("SamplerV2 result: {cause}; {SAMPLER_FALLBACK}"))?;
    } else {
        return Ok(None);
    }
    let mut experiment = bases.into_experiment()?;
    let cirq_note = "Each measurement key is taken as the basis, with a letter for each of its qubits in order.";
    experiment.notes.push(if is_cirq { cirq_note } else { BIT_ORDER_NOTE }.into());
    Ok(Some(experiment))
}

/// The shots are concatenated, most significant bit first, and encoded in hexadecimal.
fn add_cirq_result(result: Json, bases: &mut BasisCounts) -> Result<()> {
    let result = result.object()?;
    let records =
        result.get("records")?.map_or_else(|| result.require("measurements"), Ok)?.object()?;
    let [(basis, record)] = records.members().collect::<Vec<_>>()[..] else {
        bail!("expected one measurement key in each result")
    };
    ensure!(is_basis(basis), "the measurement key {} is not a basis such as XZ", quote_text(basis));
    let (record, totals) = (record.object()?, bases.get_counts(Vec::new(), basis)?);
    let qubit_count = totals.len().ilog2() as usize;
    let shot_count = match Array::from_json(record.require("shape")?)?.integers()?[..] {
        [shot_count, width] | [shot_count, 1, width] if width == qubit_count => shot_count,
        _ => bail!("{basis} needs one measurement of {qubit_count} qubits"),
    };
    ensure!(record.require("binary")?.raw() == "true", "the outcomes of {basis} are not binary");
    let digits = record.require("packed_digits")?.text().unwrap_or_default();
    let get_bit = |index: usize| {
        let digit = char::from(*digits.as_bytes().get(index / 4)?).to_digit(16)?;
        Some((digit >> (3 - index % 4)) as usize & 1)
    };
    for shot in 0..shot_count {
        let mut indices = shot * qubit_count..(shot + 1) * qubit_count;
        let outcome = indices.try_fold(0, |outcome, index| Some(2 * outcome + get_bit(index)?));
        totals[outcome.context("packed_digits is truncated or not hexadecimal")?] += 1.0;
    }
    Ok(())
}

/// The shots are a zlib-compressed `.npy` array with one byte per shot, encoded in base64.
fn add_pub_result(result: Json, bases: &mut BasisCounts, byte_budget: &mut usize) -> Result<()> {
    let result = unwrap_value(result)?;
    let metadata = result.require("metadata")?.object()?.require("circuit_metadata")?.object()?;
    let basis = find_basis_name([&metadata])?.context("a circuit's metadata has no \"basis\"")?;
    let data = unwrap_value(result.require("data")?)?;
    ensure!(data.require("shape")?.items()?.is_empty(), "parameter sweeps are not supported");
    let registers = data.require("fields")?.object()?;
    let register = match registers.members().collect::<Vec<_>>()[..] {
        [(_, only)] => unwrap_value(only)?,
        _ => unwrap_value(registers.require("meas")?)?,
    };
    let totals = bases.get_counts(Vec::new(), &basis)?;
    let qubit_count = totals.len().ilog2();
    let is_matching = register.require("num_bits")?.number() == Some(qubit_count.into());
    ensure!(is_matching, "the register of {basis} does not have {qubit_count} bits");

    let encoded =
        register.require("array")?.object()?.require("__value__")?.text().unwrap_or_default();
    let compressed = base64::prelude::BASE64_STANDARD.decode(&*encoded).ok();
    let compressed = compressed.context("the array is not valid base64")?;
    let npy = read_bytes("the array", ZlibDecoder::new(&compressed[..]), 0, *byte_budget)?;
    *byte_budget -= npy.len();
    let shots = match &npy[..] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, 0, low, high, rest @ ..] => {
            rest.split_at_checked(u16::from_le_bytes([*low, *high]).into())
        }
        _ => None,
    };
    let is_byte_array = |(header, _): &(&[u8], _)| String::from_utf8_lossy(header).contains("|u1");
    for &shot in shots.filter(is_byte_array).context("the array is not a NumPy byte array")?.1 {
        *totals.get_mut(usize::from(shot)).context("a shot has too many bits")? += 1.0;
    }
    Ok(())
}

/// `RuntimeEncoder` wraps each object as `{"__type__": ..., "__value__": ...}`.
fn unwrap_value(json: Json) -> Result<Object> {
    json.object()?.require("__value__")?.object()
}
