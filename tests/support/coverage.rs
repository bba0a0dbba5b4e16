//! The statistics and the driver that the coverage tests of states and of processes share.

use rand_distr::{Binomial, Distribution};

use crate::random::Random;

/// A number of trials, and how strictly their frequencies are checked.
#[derive(Clone, Copy)]
pub struct Trials {
    pub count: usize,
    /// The number of standard deviations by which a frequency may exceed its limit.
    pub sigmas: f64,
}

impl Trials {
    /// The maximum number of trials with an event of at most this `probability`.
    pub fn max_events(self, probability: f64) -> usize {
        let mean = probability * self.count as f64;
        (mean + self.sigmas * (mean * (1.0 - probability)).sqrt()).round() as usize
    }
}

/// The performance of the intervals of one quantity.
#[derive(Default)]
pub struct Coverage {
    /// The numbers of intervals that lie entirely below the true value, and entirely above it.
    pub misses: [usize; 2],
    trial_count: usize,
    width_sum: f64,
    squared_error_sum: f64,
}

impl Coverage {
    /// Adds a trial. An interval misses if it is further than `tolerance` from `truth`.
    pub fn add(&mut self, fitted: f64, [low, high]: [f64; 2], truth: f64, tolerance: f64) {
        assert!(low <= high, "the interval is {low} to {high}");
        self.misses[0] += usize::from(high < truth - tolerance);
        self.misses[1] += usize::from(low > truth + tolerance);
        self.trial_count += 1;
        self.width_sum += high - low;
        self.squared_error_sum += (fitted - truth).powi(2);
    }

    /// The mean width in units of 3.92 r.m.s. errors of the fit, the width of a normal interval.
    pub fn relative_width(&self) -> f64 {
        self.width_sum / (3.92 * (self.squared_error_sum * self.trial_count as f64).sqrt())
    }

    pub fn is_acceptable(&self, trials: Trials, max_width: f64) -> bool {
        let [below, above] = self.misses;
        below + above <= trials.max_events(0.08)
            && above <= trials.max_events(0.05)
            && self.relative_width()
                <= max_width * (1.0 + trials.sigmas / (trials.count as f64).sqrt())
    }
}

/// Runs `check` on each pair (cell, number of trials). It returns a line to print, as an error if
/// the cell fails.
pub fn check_cells(
    cells: impl IntoIterator<Item = (impl AsRef<str>, usize)>,
    sigmas: f64,
    check: fn(&str, Trials) -> Result<String, String>,
) {
    let results =
        cells.into_iter().map(|(cell, count)| check(cell.as_ref(), Trials { count, sigmas }));
    let printed = results.inspect(|(Ok(line) | Err(line))| println!("{line}"));
    let failures: Vec<String> = printed.filter_map(Result::err).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// The cells of `LBSDA_CELLS`, a comma-separated list of `TRIALS:WORDS`, if it is set.
pub fn read_selected_cells() -> Option<Vec<(String, usize)>> {
    let parse = |text: &str| {
        let (trials, cell) = text.split_once(':').expect("a cell is TRIALS:WORDS");
        (cell.to_owned(), trials.parse().unwrap())
    };
    Some(std::env::var("LBSDA_CELLS").ok()?.split(',').map(parse).collect())
}

/// Multinomial counts with these `means`, which sum to `total`.
pub fn draw_multinomial(means: &[f64], total: f64, random: &mut Random) -> Vec<f64> {
    let (mut shots, mut remaining) = (total.round() as u64, total);
    let draw = |&mean: &f64| {
        let probability = if mean < remaining * (1.0 - 1e-9) { mean / remaining } else { 1.0 };
        let count = Binomial::new(shots, probability).unwrap().sample(&mut random.0);
        (shots, remaining) = (shots - count, remaining - mean);
        count as f64
    };
    means.iter().map(draw).collect()
}
