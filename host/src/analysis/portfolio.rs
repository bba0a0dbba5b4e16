//! The constantly rebalanced portfolio with the highest growth in hindsight.

use crate::error::{Message, Result, ensure};
use crate::model::portfolio::Market;
use crate::model::problem::Problem;
use crate::solver::{self, Settings, Solution};

/// The default gap. It equals the relative error of the wealth, so all six printed digits are exact.
const REFINEMENT_GAP: f64 = 1e-8;

/// The initial wealth is 1, and logarithms are natural.
pub struct OptimalPortfolio {
    pub names: Vec<String>,
    /// Its estimate holds the weights, in the order of `names`.
    pub solution: Solution,
    pub period_count: usize,
    pub log_wealth: f64,
    /// For equal weights, rebalanced in every period.
    pub log_uniform_wealth: f64,
    /// The index of the asset with the highest growth when held alone.
    pub best_asset: usize,
    pub log_best_asset_wealth: f64,
    /// Describes what was read.
    pub notes: Vec<Message>,
}

/// Finds the weights that maximise the wealth when the portfolio is rebalanced in every period.
pub fn kelly(market: Market, settings: &Settings) -> Result<OptimalPortfolio> {
    let Market { names, relatives, notes, mut warnings } = market;
    let (asset_count, period_count) = (names.len(), relatives.len() / names.len());
    let (mut log_wealths, mut log_uniform_wealth) = (vec![0.0; asset_count], 0.0);
    for (row, period) in relatives.chunks(asset_count).zip(1..) {
        let mean = row.iter().map(|relative| relative / asset_count as f64).sum::<f64>();
        ensure!(
            mean > 0.0,
            "every relative of period {period} is 0, so every portfolio ends at 0; {OPT_CASH} adds a safe asset"
        );
        log_uniform_wealth += mean.ln();
        log_wealths.iter_mut().zip(row).for_each(|(sum, relative)| *sum += relative.ln());
    }
    let best_asset = (0..asset_count)
        .fold(0, |best, k| if log_wealths[k] > log_wealths[best] { k } else { best });

    let problem = Problem::from_rows(asset_count, relatives, vec![1.0; period_count]);
    let mut solution = solver::solve(
        &problem,
        &settings.with_refinement_gap(REFINEMENT_GAP, period_count as f64),
    )?;
    solution.warnings.append(&mut warnings);
    Ok(OptimalPortfolio {
        log_wealth: -solution.objective * period_count as f64,
        log_best_asset_wealth: log_wealths[best_asset],
        names,
        solution,
        period_count,
        log_uniform_wealth,
        best_asset,
        notes,
    })
}

impl OptimalPortfolio {
    pub fn weights(&self) -> impl Iterator<Item = (&String, f64)> {
        self.names.iter().zip(self.solution.estimate.vector().iter().copied())
    }

    /// A proven upper bound on the log wealth of any constant portfolio.
    pub fn log_wealth_bound(&self) -> f64 {
        self.log_wealth + self.solution.gap
    }
}
