//! An optimal portfolio as text and JSON.

use std::fmt;

use serde_json::{Map, Value, json};

use super::Summary;
use super::text::{format_columns, format_exp};
use crate::analysis::portfolio::OptimalPortfolio;
use crate::solver::Solution;

const WEALTH_DIGITS: i32 = 6;

impl OptimalPortfolio {
    /// Lists the assets in descending order of weight, with those that round to 0 in one row.
    fn format_weights(&self, decimals: usize) -> String {
        let min_weight = 0.5 / 10f64.powi(decimals as i32);
        let (mut held, others): (Vec<_>, Vec<_>) =
            self.weights().partition(|&(_, weight)| weight >= min_weight);
        held.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut rows = vec![["asset".to_owned(), "weight".into()]];
        rows.extend(
            held.into_iter().map(|(name, weight)| [name.clone(), format!("{weight:.decimals$}")]),
        );
        match others.as_slice() {
            [] => {}
            [(name, _)] => rows.push([name.to_string(), "0".into()]),
            others => rows.push([format!("{} others", others.len()), "0".into()]),
        }
        format_columns(&rows)
    }
}

impl Summary for OptimalPortfolio {
    fn solution(&self) -> &Solution {
        &self.solution
    }

    fn json(&self) -> Value {
        let weights = self.weights().map(|(name, weight)| (name.clone(), json!(weight)));
        self.solution.to_json(json!({
            "wealth": self.log_wealth.exp(),
            "wealth_bound": self.log_wealth_bound().exp(),
            "log_wealth": self.log_wealth,
            "uniform_wealth": self.log_uniform_wealth.exp(),
            "best_asset": self.names[self.best_asset],
            "best_asset_wealth": self.log_best_asset_wealth.exp(),
            "periods": self.period_count,
            "weights": Map::from_iter(weights),
            "notes": self.notes,
        }))
    }
}

impl fmt::Display for OptimalPortfolio {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let digits = ((-self.solution.gap.log10()) as i32).clamp(3, WEALTH_DIGITS);
        let wealth = |log: f64| match log {
            f64::NEG_INFINITY => "0".into(),
            _ => format_exp(log, digits, f64::round),
        };
        let bound = format_exp(self.log_wealth_bound(), digits, f64::ceil);
        let growth = format_exp(-self.solution.objective, digits + 1, f64::round);
        let (periods, best) = (self.period_count, &self.names[self.best_asset]);
        let rows = [
            (
                "wealth",
                format!(
                    "{} in hindsight, from 1, after {periods} periods",
                    wealth(self.log_wealth)
                ),
            ),
            ("uniform portfolio", wealth(self.log_uniform_wealth)),
            ("best asset", format!("{} ({best})", wealth(self.log_best_asset_wealth))),
            ("growth per period", format!("a factor of {growth}")),
            ("proven", format!("no constant portfolio exceeds {bound}")),
        ];
        let notes = self.notes.iter().map(|note| ["read", note]);
        let rows: Vec<_> = rows.iter().map(|(name, value)| [*name, value]).chain(notes).collect();
        let weights = self.format_weights((digits - 2).max(2) as usize);
        write!(
            out,
            "{weights}\n{}{}",
            format_columns(&rows),
            self.solution.format_summary("ln(wealth)")
        )
    }
}
