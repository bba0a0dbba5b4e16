//! The p-value of a deviance. Core's [`lbsda_core::GoodnessOfFit`] turns it into a verdict.
//!
//! The χ² rule fails below a few counts per bin. So the first three cumulants of the deviance are
//! summed over the Poisson distribution of each bin, and matched by a shifted gamma distribution.

use lbsda_core::poisson::deviance;
use statrs::function::gamma::checked_gamma_ur;

use crate::error::{Message, message};
use crate::solver::Solution;

/// Above this mean, a bin's deviance is taken as χ² with Bartlett's correction. Below it, the
/// moments are summed over the Poisson distribution, which is exact but takes longer as the mean
/// grows.
const MAX_EXACT_MEAN: f64 = 12.0;

#[derive(Clone, Copy, Debug)]
pub struct GoodnessOfFit {
    pub deviance: f64,
    /// The mean deviance of a correct model.
    pub expected: f64,
    /// The probability that a correct model gives a deviance this large.
    pub p_value: f64,
    /// The shape and scale of the deviance's distribution, or `None` without degrees of freedom.
    gamma: Option<[f64; 2]>,
}

impl GoodnessOfFit {
    /// Tests pairs (count, expected count) from a fit with this number of free `parameters`, one of
    /// which is the overall scale.
    pub fn from_bins(bins: impl Iterator<Item = (f64, f64)> + Clone, parameters: usize) -> Self {
        Self::from_deviance(deviance(bins.clone()), bins.map(|bin| bin.1), parameters)
    }

    /// Tests a `deviance` of bins with these expected counts.
    pub fn from_deviance(
        deviance: f64,
        means: impl Iterator<Item = f64> + Clone,
        parameters: usize,
    ) -> Self {
        let [mean, variance, third] = compute_cumulants(means.filter(|&mean| mean > 0.0));
        let expected = (mean - parameters as f64).max(0.0);
        // A gamma distribution has variance kθ² and third cumulant 2kθ³, for shape k and scale θ.
        // The fitted parameters reduce the variance in proportion to the mean.
        let scale = (third / (2.0 * variance)).max(0.01 * variance.sqrt());
        let shape = expected / mean * variance / (scale * scale);
        // Less than half a degree of freedom leaves nothing to test.
        let gamma = (expected >= 0.5 && variance > 0.0).then_some([shape, scale]);
        let goodness = Self { deviance, expected, p_value: 1.0, gamma };
        Self { p_value: goodness.compute_p_value(deviance), ..goodness }
    }

    /// Allows for a fit that is not certified: the optimum's deviance can be lower by twice the gap.
    pub fn with_gap(self, solution: &Solution) -> Self {
        if solution.is_converged() {
            return self;
        }
        Self {
            p_value: self.compute_p_value((self.deviance - 2.0 * solution.gap).max(0.0)),
            ..self
        }
    }

    fn compute_p_value(&self, deviance: f64) -> f64 {
        let Some([shape, scale]) = self.gamma else { return 1.0 };
        match shape + (deviance - self.expected) / scale {
            f64::INFINITY => 0.0,
            position => checked_gamma_ur(shape, position).unwrap_or(1.0),
        }
    }

    fn verdict(&self) -> lbsda_core::GoodnessOfFit<f64> {
        lbsda_core::GoodnessOfFit::from_p_value(self.deviance, self.expected, self.p_value)
    }

    pub fn is_poor(&self) -> bool {
        self.verdict().is_poor
    }

    /// The factor on the width of intervals, for counts that scatter more than shot noise.
    pub fn inflation(&self) -> f64 {
        self.verdict().inflation
    }

    /// The warning of a poor fit, if it is one. `advice` says what to check.
    pub fn warning(&self, advice: impl std::fmt::Display) -> Option<Message> {
        let Self { deviance, expected, .. } = self;
        self.is_poor().then(|| {
            message!(
                "poor fit: the deviance is {deviance:.1} where about {expected:.1} is expected; {advice}"
            )
        })
    }
}

/// How much each fitted parameter lowers the mean deviance, relative to the mean computed from the
/// *fitted* expected counts: 1 with many counts per bin, and near 0 with very few.
///
/// In sparse bins the fitted means scatter, which already lowers that computed mean. To second
/// order a bin of mean μ gives μ E[Δ²(n log n)], where n ~ Poisson(μ) and Δ² is the second
/// difference.
pub fn absorbed_fraction(means: &[f64]) -> f64 {
    let entropy = |n: f64| if n > 0.0 { n * n.ln() } else { 0.0 };
    let second_differences: [f64; 3 * MAX_EXACT_MEAN as usize] = std::array::from_fn(|n| {
        entropy(n as f64) - 2.0 * entropy(n as f64 + 1.0) + entropy(n as f64 + 2.0)
    });
    let fraction = |&mean: &f64| {
        if mean > MAX_EXACT_MEAN {
            return 1.0;
        }
        let (mut probability, mut sum) = ((-mean).exp(), 0.0);
        for (n, difference) in second_differences.iter().enumerate().take(4 + (3.0 * mean) as usize)
        {
            sum += probability * difference;
            probability *= mean / (n + 1) as f64;
        }
        mean * sum
    };
    // A bin with zero mean does not contribute to the fit.
    let weight = |mean: f64| (mean * 100.0).min(1.0);
    let groups = group_by_mean(means.iter().copied());
    let total: f64 = groups.iter().map(|&(mean, bins)| bins * weight(mean)).sum();
    let fractions = groups.iter().map(|(mean, bins)| bins * weight(*mean) * fraction(mean));
    fractions.sum::<f64>() / total.max(f64::MIN_POSITIVE)
}

/// Pairs (mean, number of bins). With over 20,000 bins, those whose means agree within 0.4% are
/// merged at their average. That changes a sum of smooth terms by about one part in a million.
fn group_by_mean(means: impl Iterator<Item = f64> + Clone) -> Vec<(f64, f64)> {
    // The exponent and the top 8 bits of the significand: 256 groups for each factor of 2.
    let key = |mean: f64| (mean.to_bits() >> 44) as usize;
    let (min_mean, max_mean) = (1e-12, 1e12);
    let groups = key(max_mean) - key(min_mean) + 1;
    if means.clone().count() <= groups {
        return means.map(|mean| (mean, 1.0)).collect();
    }
    let mut sums = vec![(0.0, 0.0); groups];
    for mean in means {
        let (sum, bins) = &mut sums[key(mean.max(min_mean).min(max_mean)) - key(min_mean)];
        (*sum, *bins) = (*sum + mean, *bins + 1.0);
    }
    sums.into_iter().filter(|&(_, bins)| bins > 0.0).map(|(sum, bins)| (sum / bins, bins)).collect()
}

/// The first three cumulants of the deviance D, conditional on the total count N, which the fit
/// matches exactly. They are approximated by those of D − βN, with β = cov(D, N)/var(N).
fn compute_cumulants(means: impl Iterator<Item = f64> + Clone) -> [f64; 3] {
    let moments: Vec<_> = group_by_mean(means.clone())
        .into_iter()
        .map(|(mean, bins)| (Moments::from_mean(mean), bins))
        .collect();
    let sum = |term: fn(&Moments) -> f64| {
        moments.iter().map(|(moments, bins)| bins * term(moments)).sum::<f64>()
    };
    let total: f64 = means.sum();
    let slope = sum(|m| m.dn) / total;
    let variance = sum(|m| m.dd) - slope * slope * total;
    let third = sum(|m| m.ddd)
        - 3.0 * slope * (sum(|m| m.ddn) - slope * sum(|m| m.dnn))
        - slope.powi(3) * total;
    [sum(|m| m.mean), variance, third]
}

/// The mean of one bin's deviance d, and central moments of d and the count n.
#[derive(Default)]
struct Moments {
    mean: f64,
    dd: f64,
    dn: f64,
    ddd: f64,
    ddn: f64,
    dnn: f64,
}

impl Moments {
    fn from_mean(expected: f64) -> Self {
        if expected > MAX_EXACT_MEAN {
            let mean = 1.0 + (1.0 + 1.0 / expected) / (6.0 * expected);
            let (dd, ddd) = (2.0 * mean * mean, 8.0 * mean * mean * mean);
            return Self { mean, dd, ddd, dnn: 2.0 * expected, ..Self::default() };
        }
        let last = (expected + 6.0 * expected.sqrt() + 4.0) as usize;
        let mut outcomes = [(0.0, 0.0, 0.0); 3 * MAX_EXACT_MEAN as usize + 1];
        let mut probability = (-expected).exp();
        for (count, outcome) in outcomes[..=last].iter_mut().enumerate() {
            let count = count as f64;
            *outcome = (probability, deviance([(count, expected)]), count - expected);
            probability *= expected / (count + 1.0);
        }
        let outcomes = &outcomes[..=last];
        let mean = outcomes.iter().map(|(probability, d, _)| probability * d).sum();
        let mut sums = Self { mean, ..Self::default() };
        for &(probability, d, n) in outcomes {
            let d = d - mean;
            sums.dd += probability * d * d;
            sums.dn += probability * d * n;
            sums.ddd += probability * d * d * d;
            sums.ddn += probability * d * d * n;
            sums.dnn += probability * d * n * n;
        }
        sums
    }
}
