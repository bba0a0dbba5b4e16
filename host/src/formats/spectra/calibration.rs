//! Energy calibrations, as the vendor formats state them.

use crate::error::{Result, ensure};
use crate::model::spectra::Spectrum;
use crate::table::limits;

pub(super) const MAX_COEFFICIENTS: usize = 16;

/// Calibrates by E = c₀ + c₁i + c₂i² + … for channel i. An uncalibrated file has all zeros, or
/// E = i.
pub(super) fn apply_polynomial(spectrum: &mut Spectrum, coefficients: &[f64]) -> Result<()> {
    limits::check_count(coefficients.len(), MAX_COEFFICIENTS, "calibration coefficients")?;
    ensure!(coefficients.iter().all(|c| c.is_finite()), "the calibration is not finite");
    let order = coefficients.iter().rposition(|&c| c != 0.0).unwrap_or(0);
    if order > 0 && coefficients[..=order] != [0.0, 1.0] {
        spectrum.calibrate(|channel| evaluate_polynomial(coefficients, channel));
    }
    Ok(())
}

pub(super) fn evaluate_polynomial(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().rfold(0.0, |sum, c| sum * x + c)
}

/// Interpolates linearly between two or more `points` with ascending x, and extrapolates outside.
pub(super) fn interpolate(points: &[[f64; 2]], x: f64) -> f64 {
    let next = points.partition_point(|point| point[0] <= x).clamp(1, points.len() - 1);
    let ([x0, y0], [x1, y1]) = (points[next - 1], points[next]);
    y0 + (y1 - y0) * (x - x0) / (x1 - x0)
}
