//! Builds a [`Process`] from the inputs and counts that the tomography readers return.

use std::collections::HashSet;

use nalgebra::{Complex, DMatrix};

use super::tomography::{Apparatus, Prepared, TomographyFile};
use crate::error::{Context, Result, ensure};
use crate::model::experiment::{Crosstalk, Experiment, KetId, Outcome, Sampling};
use crate::model::process::{Process, count_qubits};
use crate::table::quote_text;

/// A circuit's outcomes may miss summing to I by this much, from the rounding of typed digits.
const ROUNDING: f64 = 2e-3;

impl Process {
    /// Every process of a file, with its name. Qiskit's composite experiments hold several.
    pub fn parse(source: TomographyFile, apparatus: &Apparatus) -> Result<Vec<(String, Self)>> {
        let join = |(name, prepared): (String, _)| {
            Ok((name.clone(), Self::of_prepared(prepared).context(name)?))
        };
        source.parse_prepared(apparatus)?.into_iter().map(join).collect()
    }

    /// From photon counts: an input such as `HD`, a setting such as `VR`, and its count.
    pub fn from_labels<I: AsRef<str>, S: AsRef<str>>(
        counts: impl IntoIterator<Item = (I, S, f64)>,
        apparatus: &Apparatus,
    ) -> Result<Self> {
        Self::of_prepared(Prepared::from_labels(counts, apparatus)?)
    }

    fn of_prepared(Prepared { inputs, mut outputs }: Prepared) -> Result<Self> {
        let qubits = count_qubits(outputs.dim())?;
        let dims_of = |kets: &[Vec<_>]| kets.iter().map(Vec::len).collect::<Vec<_>>();
        let input_dims = dims_of(&inputs.first().context("there are no counts")?.1);
        for (label, kets) in &inputs {
            let dim = dims_of(kets).into_iter().fold(1, usize::saturating_mul);
            ensure!(
                dim == outputs.dim(),
                "the input {} has dimension {dim}, and the output {}: the same number of qubits \
                 must be prepared and measured",
                quote_text(label),
                outputs.dim()
            );
            ensure!(
                dims_of(kets) == input_dims,
                "the input {} is not written like the first: as letters, or as amplitudes",
                quote_text(label)
            );
        }
        let mut experiment =
            Experiment::new([&input_dims[..], &outputs.dims].concat(), outputs.sampling)?;
        let outcomes = std::mem::take(&mut outputs.outcomes);
        let mut distinct = HashSet::new();
        for ((label, kets), outcomes) in
            inputs.iter().zip(outcomes.chunks(outcomes.len() / inputs.len()))
        {
            // The transpose of |ψ⟩⟨ψ| is the projector on the conjugate ket.
            let transpose = |ket: &Vec<Complex<f64>>| {
                experiment.add_ket(&ket.iter().map(Complex::conj).collect::<Vec<_>>())
            };
            let input: Result<Vec<KetId>> = kets.iter().map(transpose).collect();
            let input = input.with_context(|| format!("the input {}", quote_text(label)))?;
            for outcome in outcomes {
                let mut factors = input.clone();
                for &id in &outcome.kets[..outputs.dims.len()] {
                    factors.push(experiment.add_ket(outputs.ket(id).as_slice())?);
                }
                let label = [label, " → ", &outcome.label].concat();
                let Outcome { label, kets, .. } = Outcome::new(label, &factors, 0.0);
                experiment.push(Outcome { label, kets, ..*outcome })?;
            }
            distinct.insert(input);
        }
        experiment.set_crosstalk(behind_inputs(&outputs, input_dims.len())?)?;
        (experiment.notes, experiment.warnings) = (outputs.notes, outputs.warnings);
        Ok(Self { experiment, qubits, inputs: distinct.len() })
    }
}

/// The crosstalk of the outputs, with none on the `parties` of the input before them.
fn behind_inputs(outputs: &Experiment, parties: usize) -> Result<Crosstalk> {
    Ok(match &outputs.crosstalk {
        Crosstalk::None => Crosstalk::None,
        Crosstalk::PerQubit(matrices) => {
            Crosstalk::PerQubit([&vec![DMatrix::identity(2, 2); parties][..], matrices].concat())
        }
        Crosstalk::Joint(matrix) => {
            ensure!(
                outputs.sampling == Sampling::Poisson
                    || matrix.row_sum().iter().all(|sum| (sum - 1.0).abs() < ROUNDING),
                "{OPT_CROSSTALK}: each column must add up to 1, since every shot has an outcome"
            );
            Crosstalk::Joint(DMatrix::identity(outputs.dim(), outputs.dim()).kronecker(matrix))
        }
    })
}
