//! The likelihood of one channel, when some columns are themselves counts.
//!
//! The spectrum has n counts with mean m + Σ cⱼ tⱼ, where column j measured xⱼ counts with the
//! unknown mean tⱼ. Maximising over all tⱼ (Barlow and Beeston) leaves one unknown u: half the
//! deviance is the maximum of the concave function m u + n log(1 − u) + Σ xⱼ log(1 + cⱼ u),
//! and tⱼ = xⱼ / (1 + cⱼ u). A count of zero contributes only the end of its term's domain.

use super::deviance::half_deviance;
use crate::linalg::slices::{at, dot, set_at, update, update2};
use crate::{Real, Shape};

/// An iteration limit at which bisection alone reaches full precision.
const MAX_STEPS: usize = 60;

/// The factors on the columns of a table, at some amplitudes.
pub(super) struct ColumnWeights<T: Real, S: Shape> {
    exact: S::Vector<T>,
    /// The factors cⱼ on measured columns. The background's is negative if the templates already
    /// contain more background than the spectrum does.
    pub measured: S::Vector<T>,
    /// The columns with the largest positive and the most negative factor, which bound u.
    extreme_columns: [(usize, T); 2],
}

pub(super) struct ChannelFit<T> {
    pub half_deviance: T,
    /// The derivative of `half_deviance` by the expected count: u.
    pub slope: T,
    pub expected: T,
    /// The variance of the count minus its prediction.
    pub variance: T,
    curvature_input: CurvatureInput<T>,
}

/// Inputs to the curvature and the inverse variance, which are computed on demand because square roots
/// and divisions are slow without an FPU.
enum CurvatureInput<T> {
    Exact { count: T, inverse: T },
    Measured { sqrt_curvature: T },
}

impl<T: Real> ChannelFit<T> {
    /// The square root of the second derivative of `half_deviance` by the expected count.
    #[inline(always)]
    pub fn sqrt_curvature(&self) -> T {
        match self.curvature_input {
            CurvatureInput::Exact { count, inverse } => count.sqrt() * inverse,
            CurvatureInput::Measured { sqrt_curvature } => sqrt_curvature,
        }
    }

    #[inline(always)]
    pub fn inverse_variance(&self) -> T {
        match self.curvature_input {
            CurvatureInput::Exact { count, inverse } if count.is_positive() => inverse,
            _ => T::ONE / self.variance.abs(),
        }
    }

    /// μ²/variance: the Poisson mean with the same relative standard deviation. Template noise makes it
    /// less than μ.
    #[inline(always)]
    pub fn effective_count(&self) -> T {
        match self.curvature_input {
            CurvatureInput::Exact { .. } => self.expected,
            CurvatureInput::Measured { .. } => self.expected * (self.expected / self.variance),
        }
    }
}

impl<T: Real, S: Shape> ColumnWeights<T, S> {
    pub fn new(exact: S::Vector<T>, measured: S::Vector<T>) -> Self {
        let [mut max, mut min] = [(0, T::ZERO); 2];
        for (j, &weight) in measured.iter().enumerate() {
            max = if weight > max.1 { (j, weight) } else { max };
            min = if weight < min.1 { (j, weight) } else { min };
        }
        Self { exact, measured, extreme_columns: [max, min] }
    }

    /// Fits one channel with `dark` expected dark counts, and writes the maximum-likelihood means of
    /// its `row` to `means`.
    #[inline(always)]
    pub fn fit(&self, row: &[T], dark: T, count: T, means: &mut [T]) -> ChannelFit<T> {
        let exact = dot(&self.exact, row) + dark;
        if self.extreme_columns[0].1.is_positive() {
            return self.fit_measured(exact, row, count, means);
        }
        update(means, row, |_, entry| entry);
        // Nuisance parameters can make the expected count negative.
        let exact = if count.is_positive() { exact.at_least(T::ZERO) } else { exact };
        let inverse = if count.is_positive() { T::ONE / exact } else { T::ZERO };
        ChannelFit {
            half_deviance: half_deviance(count, exact),
            slope: T::ONE - count * inverse,
            curvature_input: CurvatureInput::Exact { count, inverse },
            expected: exact,
            variance: exact,
        }
    }

    fn fit_measured(&self, exact: T, row: &[T], count: T, means: &mut [T]) -> ChannelFit<T> {
        let terms = self.measured.iter().copied().zip(row.iter().copied());
        let terms = terms.chain([(-T::ONE, count)]).filter(|&(_, x)| x.is_positive());
        let denominator = |c: T, u: T| (T::ONE + c * u).at_least(T::EPSILON * T::EPSILON);
        let derivatives = |u: T| {
            terms.clone().fold((exact, T::ZERO), |(first, second), (c, x)| {
                let ratio = c / denominator(c, u);
                (first + x * ratio, second + x * ratio * ratio)
            })
        };
        // `None` stands for the spectrum itself, whose factor is −1.
        let [(max, high), (min, low)] = self.extreme_columns;
        let bounds =
            [(Some(max), high), if low < -T::ONE { (Some(min), low) } else { (None, -T::ONE) }];
        let boundary_solution = bounds.iter().find_map(|&(column, c)| {
            let is_empty = !column.map_or(count, |j| at(row, j)).is_positive();
            let (first, second) = is_empty.then(|| derivatives(-T::ONE / c))?;
            (first / c <= T::ZERO).then_some((column, -T::ONE / c, -first / c, second))
        });
        let (u, second) = match boundary_solution {
            Some((_, u, _, second)) => (u, second),
            None => maximise(derivatives, bounds.map(|(_, c)| -T::ONE / c)),
        };

        update2(means, row, &self.measured, |_, x, c| x / denominator(c, u));
        let mut expected = count / denominator(-T::ONE, u);
        let mut sqrt_curvature =
            if second.is_positive() { T::ONE / second.sqrt() } else { T::ZERO };
        match boundary_solution {
            Some((Some(j), _, mean, _)) => set_at(means, j, mean),
            Some((None, _, mean, _)) => (expected, sqrt_curvature) = (mean, T::ZERO),
            None => {}
        }
        // variance = μ + Σ cⱼ² tⱼ, with tⱼ at least 1, since a template bin with zero counts still has
        // noise.
        let noise = self.measured.iter().zip(&*means);
        ChannelFit {
            half_deviance: terms.fold(exact * u, |sum, (c, x)| {
                sum + x * (c * u).at_least(T::EPSILON - T::ONE).ln_1p()
            }),
            slope: u,
            curvature_input: CurvatureInput::Measured { sqrt_curvature },
            expected,
            variance: noise.fold(expected, |sum, (&c, &mean)| sum + c * c * mean.at_least(T::ONE)),
        }
    }
}

/// Newton's method from 0, safeguarded by bisection. `derivatives` returns the first derivative and the
/// negated second. Returns the maximiser and the negated second derivative near it.
fn maximise<T: Real>(derivatives: impl Fn(T) -> (T, T), [mut low, mut high]: [T; 2]) -> (T, T) {
    let (mut u, mut curvature) = (T::ZERO, T::ZERO);
    for _ in 0..MAX_STEPS {
        let slope;
        (slope, curvature) = derivatives(u);
        (low, high) = if slope.is_positive() { (u, high) } else { (low, u) };
        let step = slope / curvature;
        let is_inside = low < u + step && u + step < high;
        // The next step would be below the rounding error.
        let has_converged = step * slope < T::EPSILON.sqrt() || u + step == u;
        if is_inside {
            u += step;
        } else if !has_converged {
            u = T::HALF * (low + high);
        }
        if has_converged {
            break;
        }
    }
    (u, curvature)
}
