//! Parsers for numeric option values.

use lbsda_core::quantum::Loss;

/// A parser of numbers from `min` to `max`.
pub fn between(min: f64, max: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let value = text.trim().parse().ok().filter(|value| (min..=max).contains(value));
        value.ok_or_else(|| format!("expected a number from {min:?} to {max:?}"))
    }
}

pub fn fraction(text: &str) -> Result<f64, String> {
    between(0.0, 1.0)(text)
}

pub fn non_negative(text: &str) -> Result<f64, String> {
    between(0.0, 1e12)(text).map_err(|_| "expected a number from 0 to 1e12".into())
}

pub fn positive(text: &str) -> Result<f64, &'static str> {
    between(f64::MIN_POSITIVE, f64::MAX)(text).or(Err("expected a number above 0"))
}

pub fn loss(text: &str) -> Result<Loss<f64>, &'static str> {
    fraction(text).ok().and_then(Loss::new).ok_or("expected a number above 0 and at most 1")
}
