//! Whether the fidelity's interval contains the true value, on simulated experiments.
//!
//! A cell of the grid is written as words: the target, the shots of a circuit or the photons of a
//! basis, the strength of the noise, and then any of these.
//!
//! | word | meaning |
//! |---|---|
//! | `identity2`, `random1` | the target and its qubits. The identity's ideal outcomes are certain. |
//! | `damped`, `rotated` | the noise is decay or a rotation on each qubit, and not white |
//! | `photons`, `minimal` | a table with polarisation-dependent loss, of 6ⁿ or of 4ⁿ settings |
//! | `readout` | with readout errors of 2% and 5% |
//! | `jitter` | the source varies by 1% from row to row, unrecorded |
//! | `self` | the target is the noisy channel itself |
//! | `wide` | the width is not checked |

use host::formats::tomography::Apparatus;
use host::model::process::Process;
use nalgebra::DMatrix;

use crate::coverage_support::*;
use crate::lab::*;
use crate::random::Random;

struct Cell<'a> {
    words: Vec<&'a str>,
    counts: f64,
    channel: Channel,
    target: Matrix,
    truth: f64,
}

impl<'a> Cell<'a> {
    fn new(text: &'a str) -> Self {
        let words: Vec<&str> = text.split(' ').collect();
        let [counts, noise] = [1, 2].map(|index| words[index].parse::<f64>().unwrap());
        let (name, qubits) = words[0].split_at(words[0].len() - 1);
        let qubits: usize = qubits.parse().unwrap();
        let gate =
            if name == "identity" { identity(1 << qubits) } else { random_unitary(1 << qubits, 3) };
        let has = |word| words.contains(&word);
        let mut channel = Channel::from_operator(&gate);
        if !has("damped") && !has("rotated") {
            channel = channel.depolarised(noise);
        }
        for qubit in 0..qubits {
            let fraction = noise / qubits as f64;
            let (cos, sin) = ((1.0 - fraction).sqrt(), fraction.sqrt());
            if has("damped") {
                channel = channel.damped(qubit, fraction);
            } else if has("rotated") {
                channel = channel.then(qubit, &[real(2, &[cos, -sin, sin, cos])]);
            }
            if has("photons") || has("minimal") {
                channel = channel.then(qubit, &[real(2, &[1.0, 0.0, 0.0, cos])]);
            }
        }
        let (target, truth) = match has("self") {
            true => (channel.choi(), 1.0),
            false => (gate.clone(), channel.fidelity(&gate)),
        };
        Self { words, counts, channel, target, truth }
    }

    fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    fn draw_processes(&self, trials: usize) -> Vec<Process> {
        let (mut random, mut apparatus) = (Random::new(11), Apparatus::default());
        if self.has("photons") || self.has("minimal") {
            let settings = if self.has("minimal") { "HVDR" } else { "HVDARL" };
            let rows = self.channel.photons(INPUTS, settings, self.counts);
            let jitter = if self.has("jitter") { 0.01 } else { 0.0 };
            let draw = |_| {
                let counts = rows.iter().map(|(input, setting, mean)| {
                    let brightness = 1.0 + jitter * random.normal();
                    (input, setting, random.poisson(mean * brightness))
                });
                Process::from_labels(counts, &apparatus).unwrap()
            };
            return (0..trials).map(draw).collect();
        }
        let mut circuits = self.channel.circuits(INPUTS, self.counts);
        if self.has("readout") {
            apparatus.readout_error = Some("0.02:0.05".parse().unwrap());
            let one = DMatrix::from_row_slice(2, 2, &[0.98, 0.05, 0.02, 0.95]);
            let all = (1..self.channel.qubits()).fold(one.clone(), |all, _| all.kronecker(&one));
            circuits = circuits.iter().map(|circuit| circuit.apply_readout_error(&all)).collect();
        }
        (0..trials)
            .map(|_| read(format_records(&draw_shots(&circuits, &mut random)), &apparatus))
            .collect()
    }
}

/// Checks the fidelity's interval of a cell, and the rate of false poor-fit warnings.
fn check_cell(text: &str, trials: Trials) -> Result<String, String> {
    let cell = Cell::new(text);
    let (mut coverage, mut poor) = (Coverage::default(), 0);
    for process in cell.draw_processes(trials.count) {
        let analysis = analyse_with_target(&process, &cell.target);
        assert!(analysis.findings.solution.is_converged(), "{text}: {analysis}");
        let (fitted, uncertainty) = analysis.process_fidelity().unwrap();
        coverage.add(fitted, uncertainty.limits.unwrap(), cell.truth, 1e-9);
        poor += usize::from(analysis.findings.goodness.is_poor());
    }
    // Four inputs are minimal settings.
    let max_width = match cell.truth > 0.95 {
        _ if cell.has("wide") => f64::INFINITY,
        true => 3.0,
        false => 1.5,
    };
    let [below, above] = coverage.misses;
    let line = format!(
        "{text:36} F {:.4}, {:4} trials: {below:2} below, {above:2} above, {poor} poor, width {:.2}",
        cell.truth,
        trials.count,
        coverage.relative_width()
    );
    let has_few_alarms = cell.has("jitter") || poor <= 1 + trials.max_events(0.002);
    if has_few_alarms && coverage.is_acceptable(trials, max_width) { Ok(line) } else { Err(line) }
}

#[test]
fn intervals_cover_for_one_qubit() {
    let cells = [
        "random1 10 0.3",
        "identity1 1e3 0.002 damped",
        "random1 1e5 0.05 damped readout",
        "random1 100 0.1 minimal",
        "random1 1e6 0.3 photons jitter",
    ];
    check_cells(cells.map(|cell| (cell, 200)), 1.0, check_cell);
}

#[test]
fn intervals_cover_for_two_qubits() {
    check_cells([("random2 10 0.3", 50), ("identity2 1e3 0.005 damped", 30)], 1.0, check_cell);
}

fn list_grid_cells() -> Vec<(String, usize)> {
    let mut cells = Vec::new();
    for (qubits, trials) in [(1, 400), (2, 100)] {
        for design in ["", " damped", " rotated", " readout", " photons", " minimal"] {
            let gate =
                if design == " damped" || design == " photons" { "identity" } else { "random" };
            for counts in ["10", "1e3", "1e6"] {
                for noise in ["0.4", "0.05", "0.005", "0"] {
                    // A limit must allow for three counts where there are none, which is more than
                    // the fit of an exactly unitary channel errs by.
                    let wide = if noise == "0" { " wide" } else { "" };
                    cells.push((format!("{gate}{qubits} {counts} {noise}{design}{wide}"), trials));
                }
            }
        }
    }
    cells
}

/// `--nocapture` shows the table. `LBSDA_CELLS='20:random3 1e3 0.05,50:identity2 10 0'` gives trials
/// and cells instead.
#[test]
#[ignore = "takes some minutes"]
fn long_intervals_cover_full_grid() {
    check_cells(read_selected_cells().unwrap_or_else(list_grid_cells), 2.0, check_cell);
}
