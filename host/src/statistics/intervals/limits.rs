//! Confidence limits for a ratio of two weighted sums of Poisson counts.

use crate::linalg::folded::Vector;

/// An upper limit adds this count to the outcome that would raise it most. The limits for a single
/// count n are then close to the mid-p ones: 3.07 against 3.00 for n = 0, and 4.97 against 4.93 for
/// n = 1.
const PSEUDO_COUNT: f64 = 0.25;
/// A limit is found to this fraction of its distance from the estimate.
const TOLERANCE: f64 = 1e-3;

/// The estimate of the ratio q solves Σ (cᵢ − q sᵢ)(nᵢ − bᵢ) = 0, for counts n and background b.
pub struct Ratio<'a> {
    /// The coefficients cᵢ.
    pub numerator: &'a Vector,
    /// The coefficients sᵢ.
    pub denominator: &'a Vector,
    pub counts: &'a [f64],
    pub background: &'a [f64],
}

impl Ratio<'_> {
    /// The estimate, and how far the limits at `z` standard deviations lie below and above it.
    /// They are infinite if the denominator could be zero.
    pub fn limits(&self, z: f64) -> (f64, [f64; 2]) {
        let signal = |weights: &Vector| -> f64 {
            let net = self.counts.iter().zip(self.background).map(|(n, b)| n - b);
            net.zip(weights).map(|(net, weight)| net * weight).sum()
        };
        let scale = signal(self.denominator);
        let estimate = signal(self.numerator) / scale;
        if !(scale > 0.0 && estimate.is_finite()) {
            return (0.0, [f64::INFINITY; 2]);
        }
        // Fieller's rule: q is excluded once the sum at q is further from zero than its noise allows.
        let half_width = |sign: f64| {
            let update = |distance: f64| self.margin(estimate + sign * distance, sign, z) / scale;
            let mut distance = update(0.0);
            for _ in 0..60 {
                let previous = distance;
                distance = update(previous);
                if (distance - previous).abs() <= TOLERANCE * distance {
                    return distance;
                }
            }
            f64::INFINITY
        };
        (estimate, [-1.0, 1.0].map(half_width))
    }

    /// How far the mean of `sign` × Σ (cᵢ − q sᵢ) nᵢ may lie above its observed value.
    ///
    /// The sum is taken for a scaled Poisson count m with the same variance and skewness, whose
    /// limit is m (1 + z/(3√m))³ (Wilson and Hilferty).
    fn margin(&self, q: f64, sign: f64, z: f64) -> f64 {
        let (mut variance, mut third, mut largest) = (0.0, 0.0, 0f64);
        for ((c, s), count) in self.numerator.iter().zip(self.denominator).zip(self.counts) {
            let weight = sign * (c - q * s);
            variance += weight * weight * count;
            third += weight * weight * weight * count;
            largest = if weight > largest { weight } else { largest };
        }
        variance += PSEUDO_COUNT * largest.powi(2);
        third += PSEUDO_COUNT * largest.powi(3);
        if variance <= 0.0 {
            return 0.0;
        }
        let skew = (z * third / variance.powf(1.5)).max(-3.0);
        PSEUDO_COUNT * largest + z * variance.sqrt() * (1.0 + skew / 3.0 + skew * skew / 27.0)
    }
}
