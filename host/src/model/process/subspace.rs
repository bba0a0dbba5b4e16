//! The subspace of trace-preserving Choi matrices.

use crate::linalg::folded::Vector;
use crate::model::process::choi::{add_on_input, trace_output};
use crate::model::{Frame, LinearMap};

/// A map composed with the orthogonal projection on the matrices with Tr_out J ∝ I.
///
/// An unbiased estimator can then use the fixed number of shots in each circuit. The best one has
/// the multinomial variance, which is smaller than the Poisson variance.
pub struct TracePreservingMap<'a>(pub &'a dyn LinearMap);

/// Removes the traceless part of Tr_out J.
fn project(mut choi: Vector) -> Vector {
    let mut traceless = trace_output(choi.as_slice());
    let dim = traceless.len().isqrt();
    let mean = traceless.iter().step_by(dim + 1).sum::<f64>() / dim as f64;
    traceless.iter_mut().step_by(dim + 1).for_each(|entry| *entry -= mean);
    add_on_input(choi.as_mut_slice(), &(traceless / -(dim as f64)));
    choi
}

impl LinearMap for TracePreservingMap<'_> {
    fn dim(&self) -> usize {
        self.0.dim()
    }

    fn forward(&self, folded: &[f64]) -> Vector {
        self.0.forward(project(Vector::from_column_slice(folded)).as_slice())
    }

    fn adjoint(&self, weights: &[f64]) -> Vector {
        project(self.0.adjoint(weights))
    }

    fn rounding_depth(&self) -> usize {
        self.0.rounding_depth() + self.dim()
    }

    fn cost(&self) -> usize {
        self.0.cost()
    }

    fn frame(&self, variances: &Vector) -> Frame<'_> {
        let Frame { weights, inverse } = self.0.frame(variances);
        let inverse = move |folded: &Vector| project(inverse(&project(folded.clone())));
        Frame { weights, inverse: Box::new(inverse) }
    }
}
