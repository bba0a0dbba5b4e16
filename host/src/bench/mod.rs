//! Benchmarks on this machine: the paper's experiments, and the speed of every kind of problem.

pub mod paper;

pub mod speed;

/// A duration with three digits, in the unit that suits it.
pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| seconds >= 0.9995 * size).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", format_three_digits(seconds / size))
}

/// A non-negative number with three significant digits, or with all digits before the point.
pub fn format_three_digits(value: f64) -> String {
    if value == 0.0 {
        return "0".into();
    }
    if value < 1e-3 {
        return format!("{value:.2e}");
    }
    let decimals = 2 - (value * 1.0005).log10().floor() as i32;
    format!("{value:.*}", decimals.max(0) as usize)
}
