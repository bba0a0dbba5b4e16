//! The extremes of a quantity over all X ⪰ 0 that predict nearly the same counts as the fit.
//!
//! The region is KL(μ̂ ‖ μ(X)) ≤ r, for the fitted counts μ̂. It contains the likelihood-ratio region of
//! the same r, and is larger where positivity binds. A barrier method minimises
//!
//! > −t q(X) − d log(r − KL) − log det X
//!
//! for growing t. At each minimum, q is within 2d/t of its largest value. Steps are taken as
//! X → R(I + U)R† with X = RR†, where the Hessian of log det is the identity. Conjugate gradients
//! find them, so nothing of size d⁴ is formed.

use std::cell::Cell;

use lbsda_core::poisson::deviance;
use nalgebra::Complex;

use super::IntervalInput;
use crate::linalg::Eigendecomposition;
use crate::linalg::folded::{
    Matrix, Vector, congruence, fold, fold_identity, outer_square, product, unfold,
};
use crate::linalg::krylov::ConjugateGradients;

/// Bounds the region in directions that no outcome measures: there X may reach this many times the
/// fit's brightness.
const MAX_UNMEASURED_BRIGHTNESS: f64 = 1e4;
/// The factor on t between two stages, each of which then takes about four Newton steps. A larger
/// factor needs fewer stages and more steps in each.
const BARRIER_GROWTH: f64 = 6.0;
/// A point counts as the minimum below this squared Newton decrement.
const CENTRING_TOLERANCE: f64 = 0.5;
/// Bounds on the three nested loops. Higher ones could tighten a hard limit, and lengthen the worst
/// case.
const MAX_NEWTON_STEPS: usize = 60;
const MAX_STAGES: usize = 16;
const MAX_KRYLOV_STEPS: usize = 300;

/// A function q of X/tr X. It is given a factor B of that, with X/tr X = BB†.
pub trait Objective {
    fn value(&self, factor: &Matrix) -> f64;

    /// The folded gradient of q(B(I + U)B†) in U. By default it takes 2d² values.
    fn gradient(&self, factor: &Matrix) -> Vector {
        const STEP: f64 = 1e-4;
        let dim = factor.nrows();
        Vector::from_fn(dim * dim, |entry, _| {
            let mut unit = vec![0.0; dim * dim];
            unit[entry] = STEP / 2.0;
            let change = factor * unfold(&unit);
            let [up, down] = [factor + &change, factor - &change].map(|moved| moved.normalize());
            (self.value(&up) - self.value(&down)) / (2.0 * STEP)
        })
    }
}

/// [`Objective::gradient`] of an objective whose gradient in BB† is G.
pub fn pull_back_gradient(g: &Matrix, factor: &Matrix) -> Vector {
    let inner = congruence(factor, g);
    fold(&(&inner - outer_square(&factor.adjoint()).scale(inner.trace().re))).into()
}

/// tr(GX)/tr X.
impl Objective for Matrix {
    fn value(&self, factor: &Matrix) -> f64 {
        factor.dotc(&product(self, factor)).re
    }

    fn gradient(&self, factor: &Matrix) -> Vector {
        pull_back_gradient(self, factor)
    }
}

/// The tolerance and the work limit of a search.
#[derive(Clone, Copy, Debug)]
pub struct SearchBudget {
    /// The fraction of a bound's distance from the fit that may be the barrier's gap.
    pub tolerance: f64,
    /// The maximum number of passes over the outcomes, for the centre and again for each bound.
    pub passes: usize,
}

pub struct Region<'a> {
    input: IntervalInput<'a>,
    radius: f64,
    budget: SearchBudget,
    passes_left: Cell<usize>,
    /// A penalty per unit of tr X, in nats, that keeps the region bounded.
    trace_penalty: f64,
    /// tr X of the fit.
    brightness: f64,
    fitted: Matrix,
    /// The factor R of the minimum at t = 0.
    centre: Matrix,
}

pub struct Extreme {
    /// No point of the region goes beyond this.
    pub bound: f64,
    /// A factor of a point of trace 1 that comes close to it.
    pub factor: Matrix,
}

/// The barrier's derivatives at one point.
struct Derivatives {
    factor: Matrix,
    adjoint: Matrix,
    means: Vector,
    /// The gradient of KL, and the weights of its Hessian.
    kl_gradient: Vector,
    weights: Vector,
    /// r − KL.
    slack: f64,
}

impl<'a> Region<'a> {
    /// The region of `radius` nats, or `None` if the budget does not suffice to find its centre.
    pub fn new(input: IntervalInput<'a>, radius: f64, budget: SearchBudget) -> Option<Self> {
        let dim = input.map.dim();
        let spectrum = Eigendecomposition::from_hermitian(input.fitted);
        let response = input.map.traces().sum();
        let total = input.expected.iter().sum::<f64>() + radius;
        let brightness = total / response * dim as f64;
        let mut region = Self {
            input,
            radius,
            budget,
            passes_left: budget.passes.into(),
            trace_penalty: radius / (MAX_UNMEASURED_BRIGHTNESS * brightness),
            brightness: input.fitted.trace().re.max(1e-3 * brightness),
            fitted: spectrum.factor(|value| value).normalize(),
            centre: Matrix::zeros(0, 0),
        };
        // Start from the fit plus white noise, with as much noise as uses up to a quarter of the
        // radius.
        let mut shifts = (0..40).map(|power| brightness / dim as f64 * 0.3f64.powi(power));
        let start = shifts.find_map(|shift| {
            let factor = spectrum.factor(|value| value.max(0.0) + shift);
            let slack = region.slack(&region.means(&factor), factor.norm_squared());
            (slack > 0.75 * radius).then_some(factor)
        })?;
        region.centre = region.minimise(start, &Matrix::zeros(dim, dim), 0.0)?;
        Some(region)
    }

    /// The maximum of q for `sign` 1, and the minimum for −1. The search stops once q passes `end`.
    pub fn extreme(&self, q: &dyn Objective, sign: f64, end: f64) -> Option<Extreme> {
        self.passes_left.set(self.budget.passes);
        let order = 2.0 * self.centre.nrows() as f64;
        let (mut factor, at_fit) = (self.centre.clone(), q.value(&self.fitted));
        let gradient = q.gradient(&factor.normalize());
        // How far q varies over the ellipsoid of the Hessian, which lies inside the region.
        let tolerance = 0.1 * self.budget.tolerance.sqrt() * gradient.norm();
        let scale = gradient
            .dot(&self.solve(&self.compute_derivatives(factor.clone()), &gradient, tolerance)?)
            .sqrt();
        let scale = scale.max(1e-13);
        let first = (0.3 / self.budget.tolerance).min(2.0) * order.sqrt() / scale;
        let (mut t, mut result) = (first, None);
        for _ in 0..MAX_STAGES {
            let Some(minimum) = self.minimise(factor, q, sign * t) else { break };
            factor = minimum;
            let value = q.value(&factor.normalize());
            // The gap holds for tr(GX), and so shrinks in q as tr X grows.
            let gap = order / t * (factor.norm_squared() / self.brightness).max(1.0);
            result = Some(Extreme { bound: value + sign * gap, factor: factor.normalize() });
            let allowed = self.budget.tolerance * (sign * (value - at_fit)).max(scale);
            if gap <= allowed || sign * (value - end) >= 0.0 {
                break;
            }
            t *= (1.2 * gap / allowed).min(BARRIER_GROWTH);
        }
        result.filter(|result| result.bound.is_finite())
    }

    fn means(&self, factor: &Matrix) -> Vector {
        let signal = self.input.map.forward(&fold(&outer_square(factor)));
        signal.map(|mean| mean.max(0.0)) + Vector::from_column_slice(self.input.background)
    }

    fn slack(&self, means: &Vector, trace: f64) -> f64 {
        let pairs = self.input.expected.iter().copied().zip(means.iter().copied());
        self.radius - 0.5 * deviance(pairs) - self.trace_penalty * trace
    }

    fn compute_derivatives(&self, factor: Matrix) -> Derivatives {
        let (means, expected) =
            (self.means(&factor), Vector::from_column_slice(self.input.expected));
        let divide_by_means = |value: &Vector| {
            value.zip_map(&means, |value, mean| if value > 0.0 { value / mean } else { 0.0 })
        };
        let ratios = divide_by_means(&expected);
        let mut gradient =
            unfold(self.input.map.adjoint(ratios.map(|r| 1.0 - r).as_slice()).as_slice());
        gradient.set_diagonal(&gradient.diagonal().add_scalar(Complex::from(self.trace_penalty)));
        Derivatives {
            kl_gradient: fold(&congruence(&factor, &gradient)).into(),
            weights: divide_by_means(&ratios),
            slack: self.slack(&means, factor.norm_squared()),
            adjoint: factor.adjoint(),
            factor,
            means,
        }
    }

    /// The change of the expected counts along a step U.
    fn response(&self, point: &Derivatives, step: &Vector) -> Vector {
        let change = product(&product(&point.factor, &unfold(step.as_slice())), &point.adjoint);
        self.input.map.forward(&fold(&change))
    }

    /// The Hessian's inverse times `rhs`, to a residual of `tolerance`. The Hessian is at least I, so
    /// that also bounds the error of the decrement.
    fn solve(&self, point: &Derivatives, rhs: &Vector, tolerance: f64) -> Option<Vector> {
        let weight = point.factor.nrows() as f64 / point.slack;
        let hessian = |step: &Vector| {
            self.passes_left.update(|left| left.saturating_sub(1));
            let weighted = self.response(point, step).component_mul(&point.weights);
            let sum = unfold(self.input.map.adjoint(weighted.as_slice()).as_slice());
            let curvature =
                Vector::from(fold(&product(&point.adjoint, &product(&sum, &point.factor))));
            step + (curvature + &point.kl_gradient * (point.kl_gradient.dot(step) / point.slack))
                * weight
        };
        let steps = MAX_KRYLOV_STEPS.min(self.passes_left.get());
        let mut is_converged = |step: &Vector, residual: &Vector| {
            residual.norm_squared() <= (tolerance * tolerance).max(0.25 * step.dot(rhs))
        };
        let step = ConjugateGradients::new(&hessian, steps).solve(rhs, &mut is_converged);
        (self.passes_left.get() > 0).then_some(step)
    }

    /// Newton's method on the barrier. The curvature of q is left to the line search.
    fn minimise(&self, mut factor: Matrix, q: &dyn Objective, t: f64) -> Option<Matrix> {
        let dim = factor.nrows();
        let identity = fold_identity(dim);
        for _ in 0..MAX_NEWTON_STEPS {
            let point = self.compute_derivatives(factor);
            let descent = q.gradient(&point.factor.normalize()) * t
                - &point.kl_gradient * (dim as f64 / point.slack)
                + &identity;
            let step = self.solve(&point, &descent, 0.5)?;
            let decrement = step.dot(&descent);
            if !decrement.is_finite() {
                return None;
            }
            match (decrement > CENTRING_TOLERANCE)
                .then(|| self.run_line_search(&point, &step, q, t))
                .flatten()
            {
                Some(moved) => factor = moved,
                // Converged, or at a kink of q where the line search finds no descent.
                None => return Some(point.factor),
            }
        }
        Some(factor)
    }

    /// The factor at the best of several step lengths, or `None` if none lowers the barrier.
    fn run_line_search(
        &self,
        point: &Derivatives,
        step: &Vector,
        q: &dyn Objective,
        t: f64,
    ) -> Option<Matrix> {
        let (spectrum, change) = (
            Eigendecomposition::from_hermitian(&unfold(step.as_slice())),
            self.response(point, step),
        );
        let rotated =
            Eigendecomposition { vectors: product(&point.factor, &spectrum.vectors), ..spectrum };
        let moved = |length: f64| rotated.factor(|value| 1.0 + length * value);
        let barrier = |length: f64| {
            let factor = moved(length);
            let slack = self.slack(&(&point.means + &change * length), factor.norm_squared());
            let log_det: f64 = rotated.values.iter().map(|value| (1.0 + length * value).ln()).sum();
            // A step must keep a tenth of the slack. Closer to the edge, the next steps would be
            // very short.
            let log_slack = if slack > 0.1 * point.slack { slack.ln() } else { f64::NAN };
            let value =
                -t * q.value(&factor.normalize()) - factor.nrows() as f64 * log_slack - log_det;
            if value.is_nan() { f64::INFINITY } else { value }
        };
        let (start, max_length) = (barrier(0.0), 0.9 / (-rotated.values[0]).max(1e-3));
        let lengths = (0..20).map(|halvings| max_length.min(1.0) * 0.5f64.powi(halvings));
        let mut best =
            lengths.map(|length| (length, barrier(length))).find(|value| value.1 < start)?;
        for ratio in [1.5, 0.6] {
            while best.0 * ratio <= max_length {
                let tried = (best.0 * ratio, barrier(best.0 * ratio));
                if tried.1 >= best.1 {
                    break;
                }
                best = tried;
            }
        }
        (best.1 < start - 1e-3).then(|| moved(best.0))
    }
}
