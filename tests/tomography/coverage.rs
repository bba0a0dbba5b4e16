//! Whether the intervals contain the true values, on simulated experiments.
//!
//! A cell of the grid is written as words, in any order after the first three: the state, the counts
//! per basis or the events, and the state's fidelity to its noiseless self.
//!
//! | word | meaning |
//! |---|---|
//! | `ghz3`, `w3`, `random3` | the state and its qubits; anything else is a state of light |
//! | `minimal`, `shots` | the 4ⁿ settings, or Pauli bases with fixed shots; otherwise all 6ⁿ |
//! | `dark` | accidentals of 5% of the mean count |
//! | `dephased` | the noise is one orthogonal state, and not white |
//! | `jitter` | the source varies by 1% from one setting to the next, unrecorded |
//! | `self`, `werner` | the target is mixed: the true state, or the noiseless one with 10% noise |
//! | `n=8`, `eta=0.8` | the most photons, and the efficiency |
//! | `fidelity-only` | no other quantity is checked |
//! | `wide` | the width is not checked |

use host::analysis::homodyne;
use host::analysis::state::{Analysis, AnalysisOptions, counting};
use host::formats::tomography::Apparatus;
use host::linalg::folded::fold;
use host::model::LinearMap;
use host::model::experiment::{Experiment, Outcome, Sampling};
use host::model::homodyne::{Event, HomodyneDetector, Marginals};
use host::model::measurement::Measurement;
use host::model::target::Target;
use host::statistics::quantities::{QuantityKind, StateMetrics, System};
use lbsda_core::quantum::Loss;

use crate::coverage_support::*;
use crate::lab::*;
use crate::random::Random;

struct Cell<'a> {
    words: Vec<&'a str>,
    counts: f64,
    qubits: Option<usize>,
    state: Matrix,
    target: Target,
}

impl<'a> Cell<'a> {
    fn new(text: &'a str) -> Self {
        let words: Vec<&str> = text.split(' ').collect();
        let [counts, fidelity] = [1, 2].map(|index| words[index].parse::<f64>().unwrap());
        let name = words[0].trim_end_matches(|c: char| c.is_ascii_digit());
        let qubits =
            ["ghz", "w", "random"].contains(&name).then(|| words[0][name.len()..].parse().unwrap());
        let ideal = match (name, qubits) {
            ("random", Some(qubits)) => Target::Pure(random_ket(1 << qubits, &mut rng(7))),
            (_, Some(1)) => Target::Pure(ket("D")),
            (_, Some(qubits)) => {
                Target::from_qubit_name(name, qubits, &Apparatus::default()).unwrap()
            }
            _ => Target::from_optical_name(words[0]).unwrap(),
        };
        let mut cell = Self { words, counts, qubits, state: Matrix::zeros(0, 0), target: ideal };
        let dim =
            qubits.map_or_else(|| cell.get_parameter("n=", 0.0) as usize + 1, |qubits| 1 << qubits);
        let ideal = cell.target.matrix(dim);
        let ideal = ideal.unscale(ideal.trace().re);
        let mut remainder = Matrix::identity(dim, dim) - &ideal;
        if cell.has("dephased") || qubits.is_none() {
            // The part of one of the first two basis states that is orthogonal to the state.
            remainder = pure(&remainder.column(usize::from(ideal[(0, 0)].re > 0.9)).into_owned());
        }
        cell.state =
            ideal.scale(fidelity) + remainder.scale((1.0 - fidelity) / remainder.trace().re);
        if cell.has("self") || cell.has("werner") {
            let mixed = if cell.has("self") { cell.state.clone() } else { noisy(&ideal, 0.1) };
            cell.target = Target::Mixed(mixed);
        }
        cell
    }

    fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    fn get_parameter(&self, prefix: &str, default: f64) -> f64 {
        let text = self.words.iter().find_map(|word| word.strip_prefix(prefix));
        text.map_or(default, |text| text.parse().unwrap())
    }

    /// The experiment, with the expected counts from the source as its counts.
    fn build_design(&self, qubits: usize) -> Experiment {
        let sampling = if self.has("shots") { Sampling::Shots } else { Sampling::Poisson };
        let mut experiment = Experiment::from_qubits(qubits, sampling).unwrap();
        let list_eigenstates = |basis: String| {
            words("01", qubits).into_iter().map(move |bits| eigenstate(&basis, &bits))
        };
        let settings = match self.has("minimal") {
            true => words("HVDR", qubits),
            false => words("XYZ", qubits).into_iter().flat_map(list_eigenstates).collect(),
        };
        let ids =
            "HVDARL".chars().map(|index| experiment.add_ket(ket(&index.to_string()).as_slice()));
        let ids: Vec<_> = ids.map(Result::unwrap).collect();
        let dark = if self.has("dark") { 0.05 * self.counts / f64::from(1 << qubits) } else { 0.0 };
        for setting in settings {
            let kets: Vec<_> =
                setting.chars().map(|index| ids["HVDARL".find(index).unwrap()]).collect();
            experiment
                .push(Outcome { background: dark, ..Outcome::new(setting, &kets, 0.0) })
                .unwrap();
        }
        let probabilities = Measurement::new(&experiment).unwrap().forward(&fold(&self.state));
        for (outcome, probability) in experiment.outcomes.iter_mut().zip(&probabilities) {
            outcome.counts = self.counts * probability.max(0.0);
        }
        experiment
    }

    fn draw_counts(&self, design: &Experiment, random: &mut Random) -> Experiment {
        let mut experiment = design.clone();
        let jitter = if self.has("jitter") { 0.01 } else { 0.0 };
        for basis in experiment.outcomes.chunks_mut(design.dim()) {
            let counts = if self.has("shots") {
                draw_multinomial(
                    &basis.iter().map(|outcome| outcome.counts).collect::<Vec<_>>(),
                    self.counts,
                    random,
                )
            } else {
                let draw = |outcome: &Outcome| {
                    let intensity = 1.0 + jitter * random.normal();
                    random.poisson(outcome.counts * intensity + outcome.background)
                };
                basis.iter().map(draw).collect()
            };
            basis.iter_mut().zip(counts).for_each(|(outcome, count)| outcome.counts = count);
        }
        experiment
    }

    fn run_trials(&self, trials: usize, all_intervals: bool) -> Vec<Analysis> {
        let target = Some(("target".into(), self.target.clone()));
        let options = AnalysisOptions { target, all_intervals, ..AnalysisOptions::default() };
        let mut random = Random::new(12);
        if let Some(qubits) = self.qubits {
            let design = self.build_design(qubits);
            let drawn = std::iter::repeat_with(|| self.draw_counts(&design, &mut random));
            let counted =
                drawn.filter(|experiment| experiment.counts().iter().any(|&count| count > 0.0));
            return counted
                .take(trials)
                .map(|experiment| counting::analyse("", &experiment, &options).unwrap())
                .collect();
        }
        let loss = Loss::new(self.get_parameter("eta=", 1.0)).unwrap();
        let (marginals, dim) = (Marginals::from_state(&self.state, loss), self.state.nrows());
        let mut event = || {
            let phase = random.unit() * std::f64::consts::TAU;
            Event { phase, quadrature: marginals.draw(phase, &mut random.0) }
        };
        let trial = |_| {
            let events: Vec<Event> = (0..self.counts as usize).map(|_| event()).collect();
            homodyne::analyse("", &events, HomodyneDetector { dim, loss }, &options).unwrap()
        };
        (0..trials).map(trial).collect()
    }
}

/// Checks the first value of each quantity of a cell, and the rate of false poor-fit warnings.
fn check_cell(text: &str, trials: Trials) -> Result<String, String> {
    let cell = Cell::new(text);
    let system = cell.qubits.map_or(System::Light, |qubits| System::Parties(vec![2; qubits]));
    let truth = StateMetrics::from_matrix(cell.state.clone(), 0.0, &system, Some(&cell.target));
    let results = cell.run_trials(trials.count, !cell.has("fidelity-only"));
    let poor = results.iter().filter(|result| result.goodness.is_poor()).count();
    let mut is_acceptable = cell.has("jitter") || poor <= 1 + trials.max_events(0.002);
    let mut line = format!("{text:44} {:4} trials, {poor} poor", trials.count);
    for quantity in &truth.quantities {
        let add_trial = |mut coverage: Coverage, result: &Analysis| {
            let (fitted, uncertainty) = result.get_quantity(quantity.kind)?;
            coverage.add(fitted, uncertainty.limits?, quantity.values[0], 1e-11);
            Some(coverage)
        };
        let Some(coverage) = results.iter().try_fold(Coverage::default(), add_trial) else {
            assert_ne!(quantity.kind, QuantityKind::Fidelity, "{text}: there is no interval");
            continue;
        };
        let max_width = match quantity.kind {
            _ if cell.has("wide") => f64::INFINITY,
            QuantityKind::Fidelity if cell.has("minimal") && cell.state.norm_squared() > 0.9 => 3.0,
            QuantityKind::Fidelity => 1.5,
            QuantityKind::Concurrence => 2.0,
            _ => f64::INFINITY,
        };
        is_acceptable &= coverage.is_acceptable(trials, max_width);
        let [below, above] =
            coverage.misses.map(|count| 100.0 * count as f64 / trials.count as f64);
        line += &format!(
            " | {:.4} {below:4.1}% {above:4.1}% {:5.2}×",
            quantity.kind.key(),
            coverage.relative_width()
        );
    }
    if is_acceptable { Ok(line) } else { Err(line) }
}

#[test]
fn intervals_cover_for_one_and_two_qubits() {
    let cells = [
        ("random1 10 0.9 minimal", 200),
        ("ghz2 100 0.6", 60),
        ("ghz2 115 0.995", 60),
        ("ghz2 1e3 0.995 minimal", 60),
        ("random2 1e5 0.9 dark", 60),
        ("ghz2 1e7 1 fidelity-only", 300),
        ("ghz2 1e4 0.999 minimal fidelity-only", 200),
    ];
    check_cells(cells, 1.0, check_cell);
}

#[test]
fn intervals_cover_for_biased_fits() {
    let cells = [
        ("w3 10 0.8 shots", 100),
        ("ghz3 1e6 1 minimal fidelity-only", 60),
        ("ghz4 10 0.6 shots fidelity-only", 200),
        ("ghz6 10 0.6 shots fidelity-only", 8),
    ];
    check_cells(cells, 1.0, check_cell);
}

#[test]
fn intervals_cover_for_mixed_targets() {
    let cells = ["random2 1e5 0.7 werner", "ghz2 1e4 0.9 self", "random2 1e3 1 werner wide"];
    check_cells(cells.map(|cell| (format!("{cell} fidelity-only"), 200)), 1.0, check_cell);
}

#[test]
fn intervals_cover_after_poor_fit() {
    check_cells([("random2 1e6 0.8 jitter fidelity-only", 300)], 1.0, check_cell);
}

#[test]
fn intervals_cover_for_homodyne() {
    let cells = ["fock:1 2000 1 n=4 eta=0.8", "squeezed:0.3 2000 0.7 n=5 fidelity-only"];
    check_cells(cells.map(|cell| (cell, 40)), 1.0, check_cell);
}

/// The trials of a cell of the whole grid, by the number of qubits.
const TRIALS: [usize; 6] = [400, 200, 200, 100, 40, 20];

fn list_grid_cells() -> Vec<(String, usize)> {
    let mut cells = Vec::new();
    for (qubits, trials) in (1..).zip(TRIALS) {
        for design in ["", " minimal", " dark", " minimal dark", " shots"] {
            for counts in ["10", "1e3", "1e7"] {
                for fidelity in ["0.6", "0.95", "0.995", "1"] {
                    // If the outcomes that a pure state forbids have no count, a limit must still
                    // allow for three, which is more than the fit then errs by.
                    let is_nearly_pure = fidelity == "1" || (counts, fidelity) == ("10", "0.995");
                    let wide =
                        if is_nearly_pure && !design.contains("dark") { " wide" } else { "" };
                    let state = if design.contains("dark") { "random" } else { "ghz" };
                    let cell = format!("{state}{qubits} {counts} {fidelity}{design}{wide}");
                    cells.push((cell, trials));
                }
            }
        }
    }
    for light in ["fock:1", "odd-cat:1.2", "squeezed:0.4"] {
        for remainder in ["2000 1", "2000 0.7 eta=0.8", "20000 1 eta=0.8", "20000 0.9"] {
            cells.push((format!("{light} {remainder} n=8"), 100));
        }
    }
    cells.push(("cat:2 20000 1 eta=0.8 n=13 fidelity-only".into(), 40));
    cells
}

/// `--nocapture` shows the table: for each quantity, the fractions of intervals below and above the
/// truth, and the width. `LBSDA_CELLS='40:ghz4 10 0.6,20:w3 1e3 1'` gives trials and cells instead.
#[test]
#[ignore = "takes hours"]
fn long_intervals_cover_full_grid() {
    check_cells(read_selected_cells().unwrap_or_else(list_grid_cells), 2.0, check_cell);
}
