//! The bounds on a permanent as text and JSON.

use std::fmt;

use serde_json::{Value, json};

use super::Summary;
use super::text::format_exp;
use crate::analysis::permanent::PermanentBounds;
use crate::solver::Solution;

const DIGITS: i32 = 3;

impl PermanentBounds {
    fn is_zero(&self) -> bool {
        self.log_upper == f64::NEG_INFINITY
    }
}

impl Summary for PermanentBounds {
    fn solution(&self) -> &Solution {
        &self.solution
    }

    /// JSON has no −∞, so it becomes null.
    fn json(&self) -> Value {
        self.solution.to_json(json!({
            "log_lower": self.log_lower,
            "log_upper": self.log_upper,
            "lower": self.log_lower.exp().min(f64::MAX),
            "upper": if self.is_zero() { 0.0 } else { self.log_upper.exp().max(f64::MIN_POSITIVE) },
            "log_relaxation": self.log_relaxation,
            "order": self.order,
            "rank": self.rank,
        }))
    }
}

impl fmt::Display for PermanentBounds {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { log_lower, log_upper, order, rank, .. } = *self;
        let summary = self.solution.format_summary("the logarithm of the relaxation");
        if self.is_zero() {
            return write!(out, "the permanent is exactly 0: a row is zero\n{summary}");
        }
        write!(
            out,
            "order {order}, rank {rank}\n{:.3} <= ln(permanent) <= {:.3}\n{} <= permanent <= {}\n{summary}",
            (log_lower * 1e3).floor() / 1e3,
            (log_upper * 1e3).ceil() / 1e3,
            format_exp(log_lower, DIGITS, f64::floor),
            format_exp(log_upper, DIGITS, f64::ceil),
        )
    }
}
