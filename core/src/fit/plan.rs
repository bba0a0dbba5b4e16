//! Which method a fit starts with, and the scratch memory that it needs.

use super::newton::Form;
use super::settings::MAX_NEWTON_ONLY_UNKNOWNS;
use crate::domain::MAX_DENSE_UNKNOWNS;
use crate::problem::FitView;
use crate::{Domain, Likelihood, Real, Shape};

/// The scratch that lets a [`Fit`](crate::Fit) of this problem take Newton steps.
///
/// It is needed for up to 64 unknowns. A larger fit with less scratch takes only gradient steps,
/// which is as fast on well-conditioned problems but may not finish others.
/// The [`fit`](crate::fit) module has an example.
pub fn scratch_len<D: Domain>(problem: &(impl Likelihood<D> + ?Sized)) -> usize {
    Form::choose(problem.domain(), || problem.observed()).scratch_len(problem.domain())
}

/// Whether gradient steps can be worth trying. For a fixed size this is known at compile time, so
/// small firmware does not carry them.
#[inline(always)]
pub(super) fn allows_gradient<D: Domain>(domain: D) -> bool {
    domain.unknowns()
        > if D::Real::BITS == 32 { MAX_DENSE_UNKNOWNS } else { MAX_NEWTON_ONLY_UNKNOWNS }
}

/// The gradient steps to try before Newton's method, which is more reliable but costs more per step.
///
/// They get as much work as half of Newton's method would take, so that neither choice can be wrong
/// by more than a small factor.
#[inline(always)]
pub(super) fn compute_gradient_budget<D: Domain>(problem: &FitView<D>, form: Form) -> u32 {
    let domain = problem.base.domain;
    if !allows_gradient(domain) {
        return 0;
    }
    let [d, n, m] =
        [domain.dim(), domain.unknowns(), problem.passes.count_observed()].map(|size| size as f32);
    let cost = problem.cost;
    let (pass, rows) = (cost.pass as f32, m * cost.per_row as f32);
    let cube = if D::DIAGONAL { 0.0 } else { d * d * d };
    let (gram, factor) = match form {
        Form::Full if domain.shape().library::<D::Real>(domain.unknowns()).is_some() => {
            (m * n * n / 5.0, n * n * n / 10.0)
        }
        Form::Full => (m * n * n / 2.0, n * n * n / 3.0),
        Form::Outcomes(_) => (m * m * n, m * m * m / 3.0),
    };

    // Newton's method takes about ten steps, and the rest is measured in multiply-adds.
    let newton = 10.0 * (gram + rows + factor + pass + 200.0 * cube);
    let steps =
        (0.5 * newton / (pass + if d <= 16.0 { 120.0 } else { 40.0 } * cube + 40.0 * d)) as u32;
    if steps < 15 { 0 } else { steps }
}
