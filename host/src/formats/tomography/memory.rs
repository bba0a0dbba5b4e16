//! Experiments from data in memory. Each equals the experiment from a file with the same data.

use nalgebra::Complex;

use super::letters::{Kets, parse_letters};
use super::pauli::{BIT_ORDER_NOTE, BasisCounts};
use super::{Apparatus, notes};
use crate::error::{Context, Result, ensure};
use crate::linalg::folded::Matrix;
use crate::model::experiment::{Experiment, KetId, Outcome, Sampling};
use crate::table::quote_text;

/// From settings such as `HV`, each with its count.
///
/// ```
/// use host::formats::tomography::{Apparatus, memory};
///
/// let counts = [("H", 900.0), ("V", 100.0), ("D", 500.0), ("R", 500.0)];
/// assert_eq!(memory::from_labels(counts, &Apparatus::default())?.dims, [2]);
/// # host::error::ok(())
/// ```
pub fn from_labels<L: AsRef<str>>(
    counts: impl IntoIterator<Item = (L, f64)>,
    apparatus: &Apparatus,
) -> Result<Experiment> {
    let mut experiment = None;
    for (label, count) in counts {
        let label = label.as_ref();
        let kets = parse_letters(label, apparatus)?;
        let dims = kets.iter().map(Vec::len).collect();
        add_outcome(&mut experiment, dims, label.into(), count, |target| {
            Ok((target.add_kets(&kets)?, 1.0))
        })?;
    }
    apply_options(experiment, apparatus)
}

/// From Pauli bases such as `XZ`, each with the counts of outcomes such as `01`.
pub fn from_pauli_counts(
    bases: &[(String, Vec<(String, f64)>)],
    apparatus: &Apparatus,
) -> Result<Experiment> {
    let mut totals = BasisCounts::default();
    for (basis, counts) in bases {
        let counts = counts.iter().map(|(key, count)| (key.as_str(), check_count(*count)));
        totals.add_counts(basis, counts).with_context(|| format!("basis {}", quote_text(basis)))?;
    }
    let mut experiment = totals.into_experiment()?;
    experiment.notes.push(BIT_ORDER_NOTE.into());
    apparatus.apply(experiment)
}

/// From the ket on which each outcome projects, with its count. Kets are normalised. If all are
/// products of qubits' kets, the state is one of qubits, and two have a concurrence.
pub fn from_kets<K: AsRef<[Complex<f64>]>>(
    counts: impl IntoIterator<Item = (K, f64)>,
    apparatus: &Apparatus,
) -> Result<Experiment> {
    let (kets, counts): (Vec<_>, Vec<_>) = counts.into_iter().unzip();
    let products: Option<Vec<_>> =
        kets.iter().map(|ket| factor_into_qubits(ket.as_ref())).collect();
    let unfactored = || kets.iter().map(|ket| vec![ket.as_ref().to_vec()]).collect();
    let mut experiment = None;
    for ((kets, count), number) in
        products.unwrap_or_else(unfactored).iter().zip(counts).zip(1usize..)
    {
        let (dims, label) = (kets.iter().map(Vec::len).collect(), format!("outcome {number}"));
        add_outcome(&mut experiment, dims, label, count, |target| {
            Ok((target.add_kets(kets)?, 1.0))
        })?;
    }
    apply_options(experiment, apparatus)
}

/// Returns the qubit kets whose tensor product is `ket`, the left factor first.
fn factor_into_qubits(ket: &[Complex<f64>]) -> Option<Kets> {
    if ket.len() <= 2 || !ket.len().is_power_of_two() {
        return (ket.len() == 2).then(|| vec![ket.to_vec()]);
    }
    // Both halves of a product are multiples of the other factors' ket.
    let halves = Matrix::from_column_slice(ket.len() / 2, 2, ket);
    let larger_half = usize::from(halves.column(1).norm() > halves.column(0).norm());
    let rest = halves.column(larger_half).normalize();
    let first = rest.adjoint() * &halves;
    let is_product = (&halves - &rest * &first).norm() <= 1e-12 * halves.norm();
    let others = is_product.then(|| factor_into_qubits(rest.as_slice()))??;
    Some([vec![first.as_slice().to_vec()], others].concat())
}

/// From each outcome's operator, with its count. The trace is its relative efficiency.
pub fn from_matrices(
    counts: impl IntoIterator<Item = (Matrix, f64)>,
    apparatus: &Apparatus,
) -> Result<Experiment> {
    let mut experiment = None;
    for ((matrix, count), number) in counts.into_iter().zip(1usize..) {
        add_outcome(
            &mut experiment,
            vec![matrix.nrows()],
            format!("outcome {number}"),
            count,
            |target| {
                ensure!(
                    matrix.shape() == (target.dim(), target.dim()),
                    "the matrix differs in size from the first"
                );
                let gain = matrix.trace().re;
                ensure!(gain > 0.0, "the trace of the matrix is not positive");
                Ok((vec![target.add_operator(&matrix.unscale(gain))?], gain))
            },
        )?;
    }
    apply_options(experiment, apparatus)
}

/// From circuits that measure each party by itself, as Qiskit's fitters get them.
///
/// `povms[party][index][outcome]` is an operator, with the left tensor factor first. A circuit has
/// an index for each party, a count for each combination of outcomes with the last party's varying
/// fastest, and its shots. The shots exceed the counts if those are conditional on other results.
pub fn from_povms<'a>(
    povms: &[Vec<Vec<Matrix>>],
    circuits: impl Iterator<Item = (&'a [usize], &'a [f64], f64)> + Clone,
) -> Result<Experiment> {
    let sizes = |party: &Vec<Vec<Matrix>>| Some((party.first()?.first()?.nrows(), party[0].len()));
    let sizes: Vec<_> =
        povms.iter().map(sizes).collect::<Option<_>>().context("a basis is empty")?;
    let are_complete_bases = sizes.iter().all(|&(dim, outcomes)| outcomes == dim || outcomes == 1)
        && circuits.clone().all(|(_, counts, shots)| counts.iter().sum::<f64>() == shots);
    let sampling = if are_complete_bases { Sampling::Shots } else { Sampling::Poisson };
    let mut experiment = Experiment::new(sizes.iter().map(|size| size.0).collect(), sampling)?;
    let mut ids = Vec::new();
    for (party, &(dim, outcomes)) in povms.iter().zip(&sizes) {
        let povm = |povm: &Vec<Matrix>| {
            let has_equal_sizes =
                povm.len() == outcomes && povm.iter().all(|operator| operator.nrows() == dim);
            ensure!(has_equal_sizes, "the measurements of a party differ in size");
            povm.iter().map(|operator| experiment.add_operator(operator)).collect()
        };
        ids.push(party.iter().map(povm).collect::<Result<Vec<Vec<_>>>>()?);
    }
    let combinations = sizes.iter().map(|size| size.1).fold(1, usize::saturating_mul);
    for (indices, counts, shots) in circuits {
        let selected = indices.iter().zip(&ids).map(|(&index, party)| party.get(index));
        let selected = selected.collect::<Option<Vec<_>>>().filter(|_| indices.len() == ids.len());
        let selected = selected.with_context(|| format!("the basis has no setting {indices:?}"))?;
        ensure!(counts.len() == combinations, "each circuit needs {combinations} counts");
        counts.iter().chain([&shots]).try_for_each(|&count| check_count(count).map(drop))?;
        let (name, first) = (format!("{indices:?}"), experiment.outcomes.len());
        if sizes.iter().all(|&size| size == (2, 2)) {
            let ports: Vec<_> = selected.iter().map(|povm| [povm[0], povm[1]]).collect();
            experiment.push_basis(&name, &ports, counts)?;
        } else {
            for (outcome, &count) in counts.iter().enumerate() {
                let (label, factors) =
                    (format!("{name} {outcome}"), select_factors(&selected, outcome));
                experiment.push(Outcome::new(label, &factors, count))?;
            }
        }
        experiment.outcomes[first..].iter_mut().for_each(|outcome| outcome.gain = shots);
    }
    Ok(experiment)
}

/// Returns each party's operator in one combination of outcomes.
fn select_factors(povms: &[&Vec<KetId>], mut combination: usize) -> Vec<KetId> {
    let mut factors = vec![KetId::default(); povms.len()];
    for (factor, povm) in factors.iter_mut().zip(povms).rev() {
        (*factor, combination) = (povm[combination % povm.len()], combination / povm.len());
    }
    factors
}

/// Adds an outcome, whose `operator` gives its factors and its gain. The first sets the `dims`.
fn add_outcome(
    experiment: &mut Option<Experiment>,
    dims: Vec<usize>,
    label: String,
    count: f64,
    operator: impl FnOnce(&mut Experiment) -> Result<(Vec<KetId>, f64)>,
) -> Result<()> {
    let experiment = match experiment {
        Some(experiment) => experiment,
        None => experiment.insert(Experiment::new(dims, Sampling::Poisson)?),
    };
    let result = operator(experiment).and_then(|result| Ok((result, check_count(count)?)));
    let ((factors, gain), count) = result.with_context(|| quote_text(&label))?;
    experiment.push(Outcome { gain, ..Outcome::new(label, &factors, count) })
}

fn apply_options(experiment: Option<Experiment>, apparatus: &Apparatus) -> Result<Experiment> {
    ensure!(
        apparatus.window.is_none(),
        "{OPT_WINDOW} needs each photon's singles, and there are none"
    );
    let mut experiment = experiment.context("there are no counts")?;
    let seconds = apparatus.integration_time.unwrap_or(1.0);
    experiment.outcomes.iter_mut().for_each(|outcome| outcome.seconds = seconds);
    if apparatus.dark_rate.is_some() && apparatus.integration_time.is_none() {
        experiment.notes.push(notes::default_time());
    }
    apparatus.apply(experiment)
}

fn check_count(count: f64) -> Result<f64> {
    ensure!(count.is_finite() && count >= 0.0, "the count {count} is negative or not finite");
    Ok(count)
}
