//! Unbiased estimates that are linear in the counts.
//!
//! If Σ cᵢAᵢ = G, then Σ cᵢ(nᵢ − bᵢ) has the mean tr(GX), for every X. Positivity is not used,
//! so there is none of the bias that it gives the fit.

use super::IntervalInput;
use super::limits::Ratio;
use crate::linalg::folded::{Vector, fold_identity};
use crate::linalg::krylov::ConjugateGradients;
use crate::model::Frame;

/// The maximum of ‖G − Σ cᵢAᵢ‖/‖G‖ for a determined G. The residual is added to the limits.
const MAX_RELATIVE_RESIDUAL: f64 = 1e-4;
/// The search for the best c stops within this factor of the minimum variance, which is 5% in the
/// width.
const VARIANCE_TOLERANCE: f64 = 1.1;
/// The limit on that search's steps, each of which costs about half a step of the fit.
const MAX_WEIGHTED_STEPS: usize = 96;
/// A solve with the [`Frame`] takes one step on a full grid of settings, and some tens otherwise.
const MAX_FRAME_STEPS: usize = 300;
/// The relative residual of that solve. It is far below the shot noise of 10¹⁵ counts.
const FRAME_TOLERANCE: f64 = 1e-10;

pub struct LinearEstimator<'a> {
    input: IntervalInput<'a>,
    /// The fitted counts with a floor, so that no outcome is taken to be free of noise.
    variances: Vector,
    frame: Frame<'a>,
    /// The coefficients of tr X.
    trace: Option<Coefficients>,
}

struct Coefficients {
    values: Vector,
    /// ‖G − Σ cᵢAᵢ‖, which bounds the bias.
    residual_norm: f64,
}

/// An estimate of tr(GX)/tr X, which may lie outside the range of G.
#[derive(Clone, Copy, Debug)]
pub struct LinearEstimate {
    pub value: f64,
    /// The distances to the lower and the upper confidence limit.
    pub half_widths: [f64; 2],
}

/// How the outcomes are weighted against each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weighting {
    /// For the minimum variance.
    Best,
    /// By the frame's weights, as in [`LinearEstimator::invert`].
    Plain,
}

impl<'a> LinearEstimator<'a> {
    pub fn new(input: IntervalInput<'a>) -> Self {
        let expected = Vector::from_column_slice(input.expected);
        // Where all outcomes are sparse, a floor of one count would hide their differences.
        let floor = (0.3 * expected.norm_squared() / expected.sum()).min(1.0);
        let variances = expected.add_scalar(floor);
        let mut linear = Self { input, frame: input.map.frame(&variances), variances, trace: None };
        linear.trace = linear.compute_frame_coefficients(&linear.identity());
        linear
    }

    /// The estimate with limits at `z` standard deviations, if the settings determine it.
    /// The weights are the best for values near `centre`.
    pub fn estimate(
        &self,
        g: &Vector,
        centre: f64,
        z: f64,
        weighting: Weighting,
    ) -> Option<LinearEstimate> {
        let trace = self.trace.as_ref()?;
        let centred = g - self.identity() * centre;
        let mut result = self.compute_frame_coefficients(&centred)?;
        // With no more outcomes than unknowns, the coefficients are unique.
        if weighting == Weighting::Best && self.variances.len() > g.len() {
            result = self.minimize_variance(&centred, result);
        }
        let IntervalInput { counts, background, .. } = self.input;
        let ratio =
            Ratio { numerator: &result.values, denominator: &trace.values, counts, background };
        let (offset, half_widths) = ratio.limits(z);
        let half_widths = half_widths
            .map(|half_widths| half_widths * (1.0 + trace.residual_norm) + result.residual_norm);
        Some(LinearEstimate { value: centre + offset, half_widths })
    }

    /// The least-squares X for these counts above the background.
    pub fn invert(&self, signal: &Vector) -> Vector {
        let rhs = self.input.map.adjoint(signal.component_mul(&self.frame.weights).as_slice());
        self.solve_frame(&rhs)
    }

    /// The orthogonal projection of G on the span of the operators.
    pub fn project_on_span(&self, g: &Vector) -> Vector {
        let apply = |vector: &Vector| self.input.map.normal_product(&self.frame.weights, vector);
        let rhs = apply(g);
        let tolerance = 1e-7 * rhs.norm();
        // An exact inverse gives the projection at once, and takes the rest of G to zero.
        let (inverse, direct) = (&self.frame.inverse, (self.frame.inverse)(&rhs));
        let is_exact = (apply(&direct) - &rhs).norm() <= tolerance;
        if is_exact && inverse(&(g - &direct)).norm() <= 1e-9 * inverse(g).norm() {
            return direct;
        }
        ConjugateGradients::new(&apply, 200)
            .solve(&rhs, &mut |_, residual| residual.norm() <= tolerance)
    }

    /// Solves AᵀWA Y = `rhs`. Without a solution it returns the last iterate, so callers check it.
    fn solve_frame(&self, rhs: &Vector) -> Vector {
        let apply = |vector: &Vector| self.input.map.normal_product(&self.frame.weights, vector);
        let solver = ConjugateGradients {
            precondition: &self.frame.inverse,
            ..ConjugateGradients::new(&apply, MAX_FRAME_STEPS)
        };
        let tolerance = FRAME_TOLERANCE * rhs.norm();
        solver.solve(rhs, &mut |_, residual| residual.norm() <= tolerance)
    }

    fn identity(&self) -> Vector {
        fold_identity(self.input.map.dim())
    }

    fn compute_frame_coefficients(&self, g: &Vector) -> Option<Coefficients> {
        let result = self.complete(Vector::zeros(self.variances.len()), g, g);
        (result.residual_norm <= MAX_RELATIVE_RESIDUAL * g.norm().max(1.0)).then_some(result)
    }

    /// Adds to `values` the frame's coefficients for `rest`, the part of `g` that they do not reach yet.
    fn complete(&self, values: Vector, rest: &Vector, g: &Vector) -> Coefficients {
        let map = self.input.map;
        let added = map.forward(self.solve_frame(rest).as_slice());
        let values = values + added.component_mul(&self.frame.weights);
        Coefficients { residual_norm: (g - map.adjoint(values.as_slice())).norm(), values }
    }

    /// The c of minimum variance is V⁻¹AY, where AᵀV⁻¹A Y = G. Each trial Y is completed to an
    /// unbiased c, so stopping early costs width and never coverage.
    fn minimize_variance(&self, g: &Vector, initial: Coefficients) -> Coefficients {
        let (map, weights) = (self.input.map, self.variances.map(f64::recip));
        let variance = |coefficients: &Coefficients| {
            coefficients.values.component_mul(&coefficients.values).dot(&self.variances)
        };
        // With the frame's dual D, (AᵀV⁻¹A)⁻¹ is about DᵀVD.
        let dual_weights = self.frame.weights.component_mul(&self.frame.weights);
        let (dual_weights, inverse) =
            (dual_weights.component_mul(&self.variances), &self.frame.inverse);
        let max_residual_norm = 2.0 * initial.residual_norm + 1e-9 * g.norm();
        let (mut min_variance, mut optimal, mut steps) = (variance(&initial), initial, 0usize);
        let mut try_candidate = |trial: &Vector| {
            let values = map.forward(trial.as_slice()).component_mul(&weights);
            let rest = g - map.adjoint(values.as_slice());
            let result = self.complete(values, &rest, g);
            if variance(&result) < min_variance && result.residual_norm <= max_residual_norm {
                (min_variance, optimal) = (variance(&result), result);
            }
            min_variance
        };
        let (mut upper_bound, mut is_converged) = (f64::INFINITY, false);
        let apply = |vector: &Vector| map.normal_product(&weights, vector);
        let precondition =
            &|residual: &Vector| inverse(&map.normal_product(&dual_weights, &inverse(residual)));
        let solver = ConjugateGradients {
            precondition,
            ..ConjugateGradients::new(&apply, MAX_WEIGHTED_STEPS)
        };
        let last = solver.solve(g, &mut |trial, _| {
            if steps > 1 && (steps.is_power_of_two() || steps.is_multiple_of(16)) {
                upper_bound = try_candidate(trial);
            }
            steps += 1;
            // G·Y rises to the minimum variance from below.
            is_converged = upper_bound <= VARIANCE_TOLERANCE * g.dot(trial);
            is_converged
        });
        if !is_converged {
            try_candidate(&last);
        }
        optimal
    }
}
