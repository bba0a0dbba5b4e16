//! The result of a fit, which cannot be read without its status.

use nalgebra::SVector;

use super::{Errors, Interval};
use crate::fit::{Certificate, Newton};
use crate::linalg::slices::scale;
use crate::problem::Detectors;
use crate::{
    Const, Count, Density, Domain, Entry, Error, Fixed, Hermitian, Likelihood, Problem, Real,
    Simplex, Status, Table,
};

/// An outcome that expects this many counts gets none with a probability of 1e-11.
const MAX_UNOBSERVED_MEAN: f64 = 25.0;

/// How a fit ended. [`certified`](Self::certified) gives its estimate.
///
/// [`Measurement`](crate::Measurement) has an example.
#[must_use = "take the estimate with `certified` or `with_status`"]
pub struct Fitted<D: Domain, P> {
    estimate: Estimate<D, P>,
    status: Status,
    gap: D::Real,
    iterations: u32,
}

impl<'a, T, D, A, C, B> Fitted<D, Problem<'a, D, A, C, B>>
where
    T: Real,
    D: Domain<Real = T>,
    A: Table<D>,
    C: Count,
    B: Detectors<D>,
{
    /// `variance_per_count` is 1 for Poisson counts, and less for decayed ones.
    #[inline(never)]
    pub(super) fn new(
        problem: Problem<'a, D, A, C, B>,
        newton: &Newton<D>,
        variance_per_count: T,
    ) -> Result<Self, Error> {
        let status = newton.status();
        let Certificate { state, source_trace, gap } = newton.get_result(problem.domain());
        // Away from the optimum, such a mean can be part of the gap.
        if status != Status::Running
            && newton.max_unobserved_mean() > T::of(MAX_UNOBSERVED_MEAN) + gap
        {
            return Err(Error::DeadDetector);
        }
        let frame = newton.frame().clone();
        let uncertified_gap = if status == Status::Certified { T::ZERO } else { gap };
        let estimate = Estimate {
            problem,
            state,
            frame,
            brightness: source_trace,
            uncertified_gap,
            variance_per_count,
        };
        Ok(Self { estimate, status, gap, iterations: newton.step_count() })
    }
}

impl<D: Domain, P> Fitted<D, P> {
    /// The estimate, if it is proven to be within the gap that was asked for.
    pub fn certified(self) -> Result<Estimate<D, P>, Error> {
        if self.status == Status::Certified { Ok(self.estimate) } else { Err(Error::NotCertified) }
    }

    /// The estimate as it stands, for a caller who deals with every status.
    pub fn with_status(self) -> (Status, Estimate<D, P>) {
        (self.status, self.estimate)
    }

    /// How the fit ended, or that it is still running.
    pub fn status(&self) -> Status {
        self.status
    }

    /// A proven bound, in nats, on how far the estimate's log-likelihood is below the maximum.
    pub fn gap(&self) -> D::Real {
        self.gap
    }

    /// The steps that the fit has taken.
    pub fn iterations(&self) -> u32 {
        self.iterations
    }
}

/// A physical state, or a spectrum's amplitudes. It borrows the counts, to work out error bars.
///
/// [`Measurement`](crate::Measurement) has an example of a state. For a spectrum:
///
/// ```
/// use lbsda_core::nalgebra::Vector2;
/// use lbsda_core::{Measurement, Simplex};
///
/// // The counts per second that a unit of each of two sources gives in three channels.
/// static RESPONSE: [Vector2<f32>; 3] = [Vector2::new(8.0, 1.0), Vector2::new(2.0, 3.0), Vector2::new(0.0, 6.0)];
/// let detector = Measurement::<Simplex<f32, 2>, _>::new(&RESPONSE)?;
/// let estimate = detector.fit(&[1650_u32, 550, 300], 100.0)?.certified()?;
/// let [first, second] = estimate.amplitudes()?;
/// assert!((first.value - 2.0).abs() < first.sigma && second.low < 0.5 && 0.5 < second.high);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
pub struct Estimate<D: Domain, P> {
    pub(super) problem: P,
    pub(super) state: D::Point,
    /// A factor of the source X, in counts per second.
    pub(super) frame: D::Frame,
    /// tr X.
    pub(super) brightness: D::Real,
    /// The gap, or 0 if the fit is certified.
    pub(super) uncertified_gap: D::Real,
    pub(super) variance_per_count: D::Real,
}

impl<T: Real, D: Domain<Real = T>, P: Likelihood<D>> Estimate<D, P> {
    /// The density matrix, or each amplitude's share of their sum.
    pub fn state(&self) -> D::Estimate
    where
        D: Fixed,
    {
        D::estimate(&self.state)
    }

    /// The same as a [point](Domain::entries), for sizes that are known only at run time.
    pub fn point(&self) -> &D::Point {
        &self.state
    }

    /// The counts per second that a whole basis would get at efficiency 1, or the sum of the amplitudes.
    pub fn brightness(&self) -> T {
        self.brightness
    }

    /// Brightness × state, as a [point](Domain::entries). On the simplex these are the amplitudes.
    pub fn source(&self) -> D::Point {
        let mut source = self.state.clone();
        scale(&mut source, self.brightness());
        source
    }

    /// The number of counts, decayed if the tracker has a half-life.
    pub fn counts(&self) -> T {
        self.problem.total()
    }

    /// Works out the covariance, at about the cost of one step of the fit. Any number of error bars
    /// are then cheap. `scratch` holds [`Domain::scratch_len`] numbers.
    pub fn errors<'a>(&'a self, scratch: &'a mut [T]) -> Result<Errors<'a, D>, Error> {
        Errors::new(self, scratch)
    }
}

impl<T: Real, E: Entry<Real = T>, const N: usize, P> Estimate<Density<E, Const<N>>, P>
where
    P: Likelihood<Density<E, Const<N>>>,
{
    /// ⟨ψ|ρ|ψ⟩ with its 95% interval. The ket need not be normalised.
    #[inline(never)]
    pub fn fidelity(&self, ket: &SVector<E, N>) -> Result<Interval<T>, Error> {
        let mut scratch = Density::<E, Const<N>>::EMPTY_SCRATCH;
        self.errors(scratch.as_mut())?.fidelity(ket.data.0.as_flattened())
    }
}

impl<T: Real, P: Likelihood<Hermitian<T, 2>>> Estimate<Hermitian<T, 2>, P> {
    /// The expectation values of X, Y and Z with their errors. D, R and H lie on the positive axes.
    pub fn bloch(&self) -> Result<[Interval<T>; 3], Error> {
        self.errors({ Hermitian::<T, 2>::EMPTY_SCRATCH }.as_mut())?.bloch()
    }
}

impl<T: Real, const N: usize, P: Likelihood<Simplex<T, N>>> Estimate<Simplex<T, N>, P> {
    /// The multiple of each of the response's columns that is counted per second, with its error.
    pub fn amplitudes(&self) -> Result<[Interval<T>; N], Error> {
        let mut scratch = Simplex::<T, N>::EMPTY_SCRATCH;
        let mut errors = self.errors(scratch.as_mut())?;
        let mut amplitudes = [Interval::ZERO; N];
        for (component, amplitude) in amplitudes.iter_mut().enumerate() {
            *amplitude = errors.amplitude(component)?;
        }
        Ok(amplitudes)
    }
}
