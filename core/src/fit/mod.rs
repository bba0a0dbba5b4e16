//! The certified fit of stored counts. `docs/mathematics.md` has the method, and the proof of the gap.
//!
//! [`Fit`] has an example at a fixed size. This one is for any [`Likelihood`]:
//!
//! ```
//! use lbsda_core::fit::{gap, scratch_len};
//! use lbsda_core::operator::Rows;
//! use lbsda_core::traits::{Domain, Likelihood};
//! use lbsda_core::{Error, Fit, Problem, Simplex};
//!
//! fn solve<D: Domain>(problem: &dyn Likelihood<D>, scratch: &mut [D::Real]) -> Result<D::Point, Error> {
//!     let mut fit = Fit::new(problem, &mut scratch[..scratch_len(problem)])?;
//!     fit.run();
//!     Ok(fit.point())
//! }
//! let problem = Problem::<Simplex<f64, 2>, _, _>::new(&Rows(&[0.8, 0.1, 0.2, 0.9]), &[450_u32, 550])?;
//! assert!(gap(&problem, &solve(&problem, &mut [0.0; 100])?)? <= 0.1);
//! # Ok::<(), Error>(())
//! ```

mod first_order;
mod gradient;
mod newton;
mod plan;
mod regression;
mod settings;
mod solver;
mod status;

pub use first_order::gap;
pub(crate) use newton::{Certificate, Form, Newton, factor_full};
pub use plan::scratch_len;
pub(crate) use regression::LinearFit;
pub use settings::DEFAULT_GAP;
pub(crate) use settings::MAX_STEPS;
use solver::Solver;
pub use status::Status;

use crate::linalg::slices::scale;
use crate::{Domain, Error, Fixed, Likelihood, Real};

/// The maximum-likelihood estimate, with a proof of how close it is.
///
/// Small or ill-conditioned problems take Newton steps, and large ones gradient steps. The fit
/// chooses by itself.
///
/// ```
/// use lbsda_core::nalgebra::Vector2;
/// use lbsda_core::{Fit, Problem, Simplex, Status};
///
/// let rows = [Vector2::new(0.8, 0.1), Vector2::new(0.2, 0.9)];
/// let problem = Problem::<Simplex<f32, 2>, _, _>::new(&rows, &[450_u32, 550])?;
/// let mut scratch = [0.0; Simplex::<f32, 2>::SCRATCH];
/// let mut fit = Fit::new(&problem, &mut scratch)?;
/// while fit.advance(1) == Status::Running {
///     // Other work goes here.
/// }
/// assert!(fit.gap() <= 0.1);
/// assert!((fit.estimate()[0] - 0.5).abs() < 1e-3);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
pub struct Fit<'a, D: Domain, P: ?Sized> {
    problem: &'a P,
    scratch: &'a mut [D::Real],
    solver: Solver<D>,
}

impl<'a, D: Fixed, P: Likelihood<D> + ?Sized> Fit<'a, D, P> {
    /// Starts from an earlier estimate, of a fit or a stream. A zero in it is not final.
    pub fn warm(
        problem: &'a P,
        scratch: &'a mut [D::Real],
        start: &D::Estimate,
    ) -> Result<Self, Error> {
        Self::from_point(problem, scratch, Some(&D::point(start)?))
    }

    /// The estimate so far.
    pub fn estimate(&self) -> D::Estimate {
        D::estimate(&self.point())
    }
}

impl<'a, T: Real, D: Domain<Real = T>, P: Likelihood<D> + ?Sized> Fit<'a, D, P> {
    /// Starts from the counts alone, at the cost of up to one step. `scratch` holds the domain's `SCRATCH` numbers,
    /// or [`scratch_len`] at run-time sizes.
    pub fn new(problem: &'a P, scratch: &'a mut [T]) -> Result<Self, Error> {
        Self::from_point(problem, scratch, None)
    }

    /// Starts from a [point](Domain::read), or from the counts alone.
    pub fn from_point(
        problem: &'a P,
        scratch: &'a mut [T],
        start: Option<&D::Point>,
    ) -> Result<Self, Error> {
        let mut fit = Self { problem, solver: Solver::new(&problem.data()), scratch };
        fit.solver.start(&problem.data(), fit.scratch, start)?;
        Ok(fit)
    }

    /// Sets the gap to stop at, in nats. A finished fit can go on to a smaller one.
    pub fn set_gap(&mut self, nats: T) -> &mut Self {
        self.solver.set_gap(nats);
        self
    }

    /// Runs to the end.
    pub fn run(&mut self) -> Status {
        self.advance(MAX_STEPS)
    }

    /// Takes at most `iterations` steps, each of bounded work. The result does not depend on how the
    /// work is divided between calls.
    pub fn advance(&mut self, iterations: u32) -> Status {
        self.solver.advance(&self.problem.data(), self.scratch, iterations)
    }

    /// The estimate so far, as a [point](Domain::entries) of trace 1.
    pub fn point(&self) -> D::Point {
        self.solver.get_result(&self.problem.data()).state
    }

    /// A proven bound, in nats, on how far the estimate's log-likelihood is below the maximum.
    pub fn gap(&self) -> T {
        self.solver.get_result(&self.problem.data()).gap
    }

    /// The mean loss per count. This takes a pass over the data.
    pub fn objective(&self) -> Result<T, Error> {
        let mut source = self.point();
        scale(&mut source, self.signal() / self.problem.total());
        self.problem.loss(&source)
    }

    /// The expected counts that the estimate accounts for: all of them, unless there is a background.
    pub fn signal(&self) -> T {
        match self.problem.has_background() {
            true => self.solver.get_result(&self.problem.data()).source_trace,
            false => self.problem.total(),
        }
    }

    /// How the last call ended.
    pub fn status(&self) -> Status {
        self.solver.status()
    }

    /// The steps taken so far, by either method.
    pub fn iterations(&self) -> u32 {
        self.solver.step_count()
    }
}
