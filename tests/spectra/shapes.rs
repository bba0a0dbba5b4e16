//! Synthetic spectra, and their unmixing in memory.

use host::analysis::spectra::{Column, Options, Setup, Unmixing, unmix};
use host::model::spectra::Spectrum;
use lbsda_core::poisson::Component;
use rayon::prelude::*;
use statrs::function::erf::erf;

use crate::random::Random;

/// A Gaussian of area 1, summed over each channel.
pub fn peak(channels: usize, centre: f64, sigma: f64) -> Vec<f64> {
    let below = |edge: f64| 0.5 * erf((edge - centre) / (sigma * 2f64.sqrt()));
    (0..channels).map(|i| below(i as f64 + 0.5) - below(i as f64 - 0.5)).collect()
}

/// An exponential with the sum 1.
pub fn decay(channels: usize, length: f64) -> Vec<f64> {
    let values: Vec<_> = (0..channels).map(|i| (-(i as f64) / length).exp()).collect();
    let sum: f64 = values.iter().sum();
    values.iter().map(|value| value / sum).collect()
}

pub fn mix_columns(columns: &[Vec<f64>], amplitudes: &[f64]) -> Vec<f64> {
    let channel = |i: usize| columns.iter().zip(amplitudes).map(|(column, a)| a * column[i]).sum();
    (0..columns[0].len()).map(channel).collect()
}

pub fn spectrum(counts: Vec<f64>) -> Spectrum {
    Spectrum { counts, ..Spectrum::default() }
}

pub fn setup(counts: Vec<f64>, columns: impl Iterator<Item = (Vec<f64>, Component<f64>)>) -> Setup {
    let column = |(k, (counts, component)): (usize, _)| Column {
        name: format!("c{k}"),
        spectrum: spectrum(counts),
        component,
    };
    let columns = columns.enumerate().map(column).collect();
    Setup { sample: spectrum(counts), columns, warnings: Vec::new(), notes: Vec::new() }
}

pub fn exact(counts: Vec<f64>, columns: &[Vec<f64>]) -> Setup {
    setup(counts, columns.iter().map(|column| (column.clone(), Component::Exact)))
}

/// Returns the results of `trials` trials, each with its own seed.
pub fn run_trials(
    trials: u64,
    options: &Options,
    draw: impl Fn(&mut Random) -> Setup + Sync,
) -> Vec<Unmixing> {
    let trial = |seed| unmix(&draw(&mut Random::new(seed)), options).unwrap();
    (0..trials).into_par_iter().map(trial).collect()
}

/// Counts of correct and incorrect decisions, errors and limits.
#[derive(Debug, Default)]
pub struct ErrorCounts {
    pub absent: usize,
    pub false_alarms: usize,
    pub present: usize,
    pub detected: usize,
    /// Present, but with the decision "not detected".
    pub missed_detections: usize,
    pub within_two_errors: usize,
    /// The limits of present components, and those that lie below the truth.
    pub limits: usize,
    pub wrong_limits: usize,
    pub undecided: usize,
    pub poor_fits: usize,
}

impl ErrorCounts {
    pub fn from_results<'a>(
        results: impl IntoIterator<Item = &'a Unmixing>,
        truth: &[f64],
    ) -> Self {
        use lbsda_core::poisson::Decision::{NotDetected, Undecided};
        let mut error_counts = Self::default();
        for result in results {
            error_counts.poor_fits += usize::from(result.is_poor_fit());
            for (component, &truth) in result.components.iter().zip(truth) {
                error_counts.undecided += usize::from(component.decision == Undecided);
                if truth == 0.0 {
                    error_counts.absent += 1;
                    error_counts.false_alarms += usize::from(component.detected);
                    continue;
                }
                let is_near = (component.amplitude - truth).abs() <= 2.0 * component.sigma.unwrap();
                error_counts.present += 1;
                error_counts.detected += usize::from(component.detected);
                error_counts.missed_detections += usize::from(component.decision == NotDetected);
                error_counts.within_two_errors += usize::from(is_near);
                error_counts.limits += usize::from(component.upper_limit.is_some());
                error_counts.wrong_limits +=
                    usize::from(component.upper_limit.is_some_and(|it| it < truth));
            }
        }
        error_counts
    }

    /// Asserts the stated rates, to three standard deviations of their count.
    #[track_caller]
    pub fn assert_nominal_rates(&self, case: &str) {
        println!("{case}: {self:?}");
        let max_count = |rate: f64, trials: usize| {
            let mean = rate * trials as f64;
            (mean + 3.0 * mean.sqrt()).ceil() as usize
        };
        assert!(self.false_alarms <= max_count(0.001, self.absent), "{case}: {self:?}");
        // At a few counts n ± 2√n covers less, and so does any symmetric error.
        let missed = if case.contains("few counts") { 0.1 } else { 0.05 };
        assert!(
            self.present - self.within_two_errors <= max_count(missed, self.present),
            "{case}: {self:?}"
        );
        assert!(self.wrong_limits <= max_count(0.05, self.present), "{case}: {self:?}");
    }
}
