//! Confidence intervals for quantities of a matrix X ⪰ 0 that was fitted to Poisson counts.
//!
//! Nothing here is particular to states: X may as well be the Choi matrix of a process.
//!
//! The fit is biased wherever positivity binds, by many standard deviations in high dimensions. So
//! the interval of tr(GX)/tr X comes from an unbiased [`linear`] estimate. That ignores positivity,
//! and is needlessly wide near the edge of the range of G, or does not exist if the settings are
//! incomplete. There the [`region`] around the fit takes over.

mod limits;
mod linear;
mod region;

use std::cell::OnceCell;

use statrs::distribution::{ChiSquared, ContinuousCDF};

use self::linear::LinearEstimator;
pub use self::linear::{LinearEstimate, Weighting};
pub use self::region::{Objective, pull_back_gradient};
use self::region::{Region, SearchBudget};
use crate::linalg::Eigendecomposition;
use crate::linalg::folded::{Matrix, Vector, fold, unfold};
use crate::model::LinearMap;

/// The standard deviations to either side of a 95% interval.
pub const Z: f64 = 1.959_964;
/// The radius of a region for one linear quantity, in nats. An outcome with no counts may then have
/// a mean of 3, and e⁻³ = 5%. The χ² rule's radius of 1.92 would give e^(−1.92) = 15%.
pub const RADIUS: f64 = 3.0;
/// A region this much smaller has a tenth of the shot noise, so its width shows what the settings
/// leave undetermined.
const FLAT_RADIUS: f64 = 0.01;
/// The linear estimate's weights come from the fit, so with sparse counts it inherits some of the
/// fit's bias. The outer limit is extended by this fraction of the bias. The fraction measured for four
/// to six qubits with 10 to 100 shots a basis was 0.1.
const INHERITED_BIAS: f64 = 0.15;
/// Up to this dimension, searching a region takes less time than starting the program.
const MAX_SMALL_DIM: usize = 8;
/// A region is searched only if it might shorten the interval by this factor: for small problems,
/// and for large ones, where the search takes longer than the fit.
const MIN_GAIN: [f64; 2] = [2.5, 6.0];
/// The budget for one bound on a region, in multiply-adds: about half a second. A bound that runs
/// out of it is wider.
const MAX_WORK: usize = 4_000_000_000;

/// Counts, and their fit.
#[derive(Clone, Copy)]
pub struct IntervalInput<'a> {
    pub map: &'a dyn LinearMap,
    pub counts: &'a [f64],
    /// The expected counts that do not come from X.
    pub background: &'a [f64],
    /// X, in the units in which the map predicts counts.
    pub fitted: &'a Matrix,
    /// The fitted counts, with the background.
    pub expected: &'a [f64],
    /// Whether the outcomes determine every element of X.
    pub is_complete: bool,
    /// The degrees of freedom that the fit has used.
    pub parameter_count: usize,
    /// The ratio of the counts' scatter to shot noise: 1 or more.
    pub inflation: f64,
}

/// A two-sided 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub limits: [f64; 2],
    /// An estimate without the bias of the fit. It lies within the limits.
    pub unbiased: Option<f64>,
    /// True if the settings leave the quantity undetermined, so that more counts would not narrow this.
    pub is_undetermined: bool,
}

impl Interval {
    pub fn between(limits: [f64; 2]) -> Self {
        Self { limits, unbiased: None, is_undetermined: false }
    }
}

/// Computes the intervals of one data set, and caches their shared work.
pub struct IntervalEstimator<'a> {
    pub input: IntervalInput<'a>,
    linear: OnceCell<LinearEstimator<'a>>,
}

impl<'a> IntervalEstimator<'a> {
    pub fn new(input: IntervalInput<'a>) -> Self {
        Self { input, linear: OnceCell::new() }
    }

    /// For an X that is known to lie in a subspace, which narrows the linear estimates. `restricted`
    /// is the map after the orthogonal projection on that subspace.
    pub fn on_subspace(input: IntervalInput<'a>, restricted: &'a dyn LinearMap) -> Self {
        Self {
            input,
            linear: LinearEstimator::new(IntervalInput { map: restricted, ..input }).into(),
        }
    }

    /// The interval of tr(GX)/tr X, for a G whose eigenvalues lie within `range`.
    pub fn interval(&self, g: &Matrix, range: [f64; 2]) -> Interval {
        let fitted = self.fitted_value(g);
        // Positivity biases the fit towards white noise. `outer` is the side away from it: 0 low, 1
        // high.
        let outer = usize::from(fitted > g.trace().re / g.nrows() as f64);
        let Some(mut estimate) = self.estimate(g, Weighting::Best) else {
            return self.compute_undetermined_interval(g, range, outer);
        };
        let unbiased = estimate.value.clamp(range[0], range[1]);
        let bias = (sign(outer) * (unbiased - fitted)).max(0.0);
        estimate.half_widths[outer] += INHERITED_BIAS * bias;
        let (inner, mut limits) = (1 - outer, estimate.within(range));

        let to_edge = |value: f64| (range[outer] - value).abs();
        // The region's limit lies beyond the fit, which caps what it can gain.
        let min_gain = MIN_GAIN[usize::from(g.nrows() > MAX_SMALL_DIM)];
        let could_gain = min_gain * to_edge(fitted) < to_edge(limits[inner]);
        if could_gain && to_edge(unbiased) <= 2.5 * estimate.half_widths[outer] {
            let region = self.region(RADIUS, self.tolerance().max(0.05));
            let result = region.and_then(|region| region.extreme(g, sign(inner), range[inner]));
            if let Some(result) =
                result.filter(|extreme| to_edge(extreme.bound) < to_edge(limits[inner]))
            {
                limits[inner] = result.bound;
                // The fit is the better estimate here, so the interval must reach past it too.
                let mirrored = (2.0 * fitted - result.bound).clamp(range[0], range[1]);
                if to_edge(mirrored) < to_edge(limits[outer]) {
                    limits[outer] = mirrored;
                }
                return Interval::between(limits);
            }
        }
        if limits == range {
            return Interval::between(self.compute_extremes(g, range, outer));
        }
        Interval { limits, unbiased: Some(unbiased), is_undetermined: false }
    }

    /// The unbiased estimate of tr(GX)/tr X, if the settings determine it.
    pub fn estimate(&self, g: &Matrix, weighting: Weighting) -> Option<LinearEstimate> {
        let z = Z * self.input.inflation;
        self.linear().estimate(&fold(g).into(), self.fitted_value(g), z, weighting)
    }

    /// The least-squares X for counts above the background. It is unbiased, but not positive.
    pub fn invert(&self, signal: &Vector) -> Matrix {
        unfold(self.linear().invert(signal).as_slice())
    }

    /// The limits of any quantity within `range`, from regions alone. On the `outer` side (0 is the
    /// lower, and 1 the upper) they allow for the bias of the fit.
    pub fn compute_extremes(&self, q: &dyn Objective, range: [f64; 2], outer: usize) -> [f64; 2] {
        let radius = |side| if side == outer { self.joint_radius() } else { RADIUS };
        [0, 1].map(|side| self.limit(q, radius(side), range, side))
    }

    /// One limit of a quantity within `range`, over the region of `radius` nats.
    pub fn limit(&self, q: &dyn Objective, radius: f64, range: [f64; 2], side: usize) -> f64 {
        let region = self.region(radius, self.tolerance());
        let result = region.and_then(|region| region.extreme(q, sign(side), range[side]));
        result.map_or(range[side], |result| result.bound.clamp(range[0], range[1]))
    }

    /// Whether the settings, and not shot noise, account for most of the distance between `limits`.
    pub fn is_undetermined(&self, q: &dyn Objective, range: [f64; 2], limits: [f64; 2]) -> bool {
        let flat = || [0, 1].map(|side| self.limit(q, FLAT_RADIUS * RADIUS, range, side));
        !self.input.is_complete && width(flat()) > 0.5 * width(limits)
    }

    /// Factors B of the states BB† at both ends of a quantity's range: first over the states that
    /// the settings cannot distinguish from the fit, and then over those that shot noise allows too.
    pub fn find_extreme_states(&self, q: &dyn Objective) -> Option<[[Matrix; 2]; 2]> {
        let ends = |radius: f64| {
            let region = self.region(radius, self.tolerance().max(0.1))?;
            let end = |side| region.extreme(q, sign(side), sign(side) * f64::INFINITY);
            Some([end(0)?.factor, end(1)?.factor])
        };
        Some([ends(FLAT_RADIUS * RADIUS)?, ends(RADIUS)?])
    }

    /// G is split into a part that is measured, and a rest that can be anything in its range.
    fn compute_undetermined_interval(&self, g: &Matrix, range: [f64; 2], outer: usize) -> Interval {
        let measured = unfold(self.linear().project_on_span(&fold(g).into()).as_slice());
        let rest = Eigendecomposition::from_hermitian(&(g - &measured)).range();
        let split = self.estimate(&measured, Weighting::Best).map_or(range, |estimate| {
            let half_widths =
                [estimate.half_widths[0] - rest[0], estimate.half_widths[1] + rest[1]];
            LinearEstimate { half_widths, ..estimate }.within(range)
        });
        let is_mostly_noise = split != range && width(rest) < 0.5 * width(split);
        if is_mostly_noise && g.nrows() > MAX_SMALL_DIM {
            return Interval::between(split);
        }
        let [low, high] = self.compute_extremes(g, range, outer);
        let both = [low.max(split[0]), high.min(split[1])];
        let limits = if both[0] < both[1] { both } else { [low.min(split[0]), high.max(split[1])] };
        let is_undetermined = !is_mostly_noise
            && !self.input.is_complete
            && (limits == split && g.nrows() > MAX_SMALL_DIM
                || self.is_undetermined(g, range, limits));
        Interval { limits, unbiased: None, is_undetermined }
    }

    /// The radius of a region that contains the true X in 97.5% of trials.
    fn joint_radius(&self) -> f64 {
        let distribution = ChiSquared::new(self.input.parameter_count.max(1) as f64);
        distribution
            .map_or(RADIUS, |distribution| RADIUS.max(0.5 * distribution.inverse_cdf(0.975)))
    }

    /// The fraction of a limit's distance that may be the barrier method's gap. Small problems can
    /// afford all printed digits. In large ones the gap is a nearly tight bound, so a loose
    /// tolerance costs little width.
    fn tolerance(&self) -> f64 {
        if self.input.map.dim() <= MAX_SMALL_DIM { 2e-3 } else { 0.4 }
    }

    fn region(&self, radius: f64, tolerance: f64) -> Option<Region<'a>> {
        let pass = 40 * self.input.counts.len() + 16 * self.input.map.dim().pow(3);
        let budget = SearchBudget { tolerance, passes: (MAX_WORK / pass).min(20_000) };
        Region::new(self.input, radius * self.input.inflation.powi(2), budget)
    }

    fn fitted_value(&self, g: &Matrix) -> f64 {
        g.dotc(self.input.fitted).re / self.input.fitted.trace().re.max(f64::MIN_POSITIVE)
    }

    fn linear(&self) -> &LinearEstimator<'a> {
        self.linear.get_or_init(|| LinearEstimator::new(self.input))
    }
}

impl LinearEstimate {
    /// The limits. An estimate outside the range is moved to its edge, so that the interval is never empty.
    pub fn within(&self, [min, max]: [f64; 2]) -> [f64; 2] {
        let value = self.value.clamp(min, max);
        [(value - self.half_widths[0]).max(min), (value + self.half_widths[1]).min(max)]
    }
}

fn sign(side: usize) -> f64 {
    if side == 0 { -1.0 } else { 1.0 }
}

fn width([low, high]: [f64; 2]) -> f64 {
    high - low
}
