//! Simulated experiments, and their files.

use lbsda_core::quantum::{Loss, Polarization};

use rand_core::Rng;

use serde::Serializer;

use crate::error::Result;
use crate::formats::tomography::{PAULI_AXES, pauli_experiment};
use crate::formats::writer::{Column, NamedColumns};
use crate::linalg::folded::{Matrix, fold};
use crate::model::LinearMap;
use crate::model::experiment::{Crosstalk, Experiment, Outcome, Sampling};
use crate::model::homodyne::Marginals;
use crate::model::measurement::Measurement;
use crate::statistics::sampling::draw_counts;

/// How qubits are measured.
#[derive(Clone, Debug)]
pub struct SimulationConfig {
    pub qubits: usize,
    /// The expected counts over all outcomes of one basis.
    pub counts: f64,
    pub crosstalk: Crosstalk,
}

/// The settings and imperfections of a photon-counting experiment.
#[derive(Clone, Copy, Debug, Default)]
pub struct CountingConfig {
    /// Measure the 4ⁿ settings of H, V, D and R, rather than all 6ⁿ.
    pub is_minimal: bool,
    /// Expected dark counts per setting.
    pub background: f64,
    /// The fraction by which the intensity falls from the first setting to the last.
    pub drift: f64,
}

/// Mixes a fraction `noise` of white noise into a state.
pub fn add_white_noise(state: &Matrix, noise: f64) -> Matrix {
    let dim = state.nrows();
    state.scale(1.0 - noise) + Matrix::identity(dim, dim).scale(noise / dim as f64)
}

/// Every word of this length, in dictionary order.
fn list_words(letters: &[char], length: usize) -> Vec<String> {
    (0..length).fold(vec![String::new()], |words, _| {
        words
            .iter()
            .flat_map(|word| letters.iter().map(move |last| format!("{word}{last}")))
            .collect()
    })
}

impl SimulationConfig {
    /// A labelled table, with one detector for each photon.
    pub fn draw_table(
        &self,
        state: &Matrix,
        counting: CountingConfig,
        rng: &mut impl Rng,
    ) -> Result<NamedColumns> {
        let letters = &['H', 'V', 'D', 'R', 'A', 'L'][..if counting.is_minimal { 4 } else { 6 }];
        let settings = list_words(letters, self.qubits);
        let mut experiment = Experiment::from_qubits(self.qubits, Sampling::Poisson)?;
        for (index, setting) in settings.iter().enumerate() {
            let kets = setting.chars().filter_map(Polarization::from_letter);
            let kets = kets.map(|polarization| experiment.add_ket(polarization.ket().as_slice()));
            let kets = kets.collect::<Result<Vec<_>>>()?;
            let intensity = 1.0 - counting.drift * index as f64 / (settings.len() - 1) as f64;
            let (gain, background) = ((intensity * 1e6).round() / 1e6, counting.background);
            experiment.push(Outcome {
                gain,
                background,
                ..Outcome::new(setting.clone(), &kets, 0.0)
            })?;
        }
        let counts = self.draw(&mut experiment, state, rng)?;

        let mut columns = vec![
            ("setting".into(), Column::Texts(settings)),
            ("counts".into(), Column::Numbers(counts)),
        ];
        if counting.drift > 0.0 {
            let gains = experiment.outcomes.iter().map(|outcome| outcome.gain);
            columns.push(("intensity".into(), Column::Numbers(gains.collect())));
        }
        if counting.background > 0.0 {
            let backgrounds = vec![counting.background; experiment.outcomes.len()];
            columns.push(("background".into(), Column::Numbers(backgrounds)));
        }
        Ok(columns)
    }

    /// Shots in all Pauli bases. They include the crosstalk, but the returned experiment does not state it.
    pub fn draw_shots(&self, state: &Matrix, rng: &mut impl Rng) -> Result<Experiment> {
        let bases = list_words(&PAULI_AXES, self.qubits).into_iter();
        let mut experiment = pauli_experiment(
            &bases.map(|basis| (basis, vec![1.0; state.nrows()])).collect::<Vec<_>>(),
        )?;
        let counts = self.draw(&mut experiment, state, rng)?;
        experiment
            .outcomes
            .iter_mut()
            .zip(counts)
            .for_each(|(outcome, count)| outcome.counts = count);
        experiment.crosstalk = Crosstalk::None;
        Ok(experiment)
    }

    fn draw(
        &self,
        experiment: &mut Experiment,
        state: &Matrix,
        rng: &mut impl Rng,
    ) -> Result<Vec<f64>> {
        experiment.set_crosstalk(self.crosstalk.clone())?;
        let probabilities = Measurement::new(experiment)?.forward(&fold(state));
        let expected = probabilities.iter().zip(&experiment.outcomes);
        let expected = expected
            .map(|(probability, outcome)| self.counts * probability.max(0.0) + outcome.background);
        draw_counts(experiment.sampling, experiment.dim(), &expected.collect::<Vec<_>>(), rng)
    }
}

/// Each basis of [`SimulationConfig::draw_shots`], with the count of each outcome that occurred.
pub fn list_shots(experiment: &Experiment) -> Vec<(&str, Vec<(&str, u64)>)> {
    let qubits = experiment.dims.len();
    let bases = experiment.outcomes.chunks(experiment.dim()).map(|basis| {
        let observed = basis.iter().filter(|outcome| outcome.counts > 0.0);
        // A label is the basis, a space, and the bits.
        let counts = observed.map(|outcome| (&outcome.label[qubits + 1..], outcome.counts as u64));
        (&basis[0].label[..qubits], counts.collect())
    });
    bases.collect()
}

/// The JSON dictionary of [`SimulationConfig::draw_shots`], with a line for each basis.
pub fn write_pauli_json(experiment: &Experiment) -> Result<String> {
    let mut lines = Vec::new();
    for (basis, counts) in list_shots(experiment) {
        let mut json = serde_json::Serializer::new(Vec::new());
        json.collect_map(counts)?;
        lines.push(format!("  \"{basis}\": {}", String::from_utf8(json.into_inner())?));
    }
    Ok(format!("{{\n{}\n}}", lines.join(",\n")))
}

/// The decimal places of a homodyne event.
pub const EVENT_DECIMALS: usize = 5;

/// A table of homodyne events at phases drawn uniformly.
pub fn draw_homodyne_table(
    state: &Matrix,
    loss: Loss<f64>,
    events: usize,
    rng: &mut impl Rng,
) -> NamedColumns {
    let marginals = Marginals::from_state(state, loss);
    let scale = 10_f64.powi(EVENT_DECIMALS as i32);
    let round = |value: f64| (value * scale).round() / scale;
    let events = (0..events).map(|_| marginals.draw_event(rng));
    let (phases, quadratures) =
        events.map(|event| (round(event.phase), round(event.quadrature))).unzip();
    vec![
        ("phase".into(), Column::Numbers(phases)),
        ("quadrature".into(), Column::Numbers(quadratures)),
    ]
}
