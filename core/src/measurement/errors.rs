//! Error bars that a microcontroller can afford.

use nalgebra::Complex;

use super::Estimate;
use crate::fit::LinearFit;
use crate::linalg::slices::{at, dot, scale, set_at};
use crate::operator::Ket;
use crate::quantum::Polarization;
use crate::{
    Density, Domain, Entry, Error, GoodnessOfFit, Likelihood, Operator, Real, Shape, SimplexOf,
};

/// The half-width of a 95% interval, in standard errors.
const SIGMAS: f64 = 1.96;

/// No outcome is weighed as if it expected less than this fraction of the mean count. That keeps the
/// covariance regular in f32, and widens the interval by 1% at a fidelity of 0.999.
const MIN_RELATIVE_MEAN: f64 = 2e-5;

/// An estimated number, with its standard error and a 95% confidence interval.
///
/// The interval is not centred on the value near a pure state or an absent component, where the
/// maximum-likelihood value is biased. [`Measurement`](crate::Measurement) has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Interval<T> {
    /// The maximum-likelihood value.
    pub value: T,
    /// The standard error.
    pub sigma: T,
    /// The lower end.
    pub low: T,
    /// The upper end.
    pub high: T,
}

impl<T: Real> Interval<T> {
    pub(super) const ZERO: Self =
        Self { value: T::ZERO, sigma: T::ZERO, low: T::ZERO, high: T::ZERO };
}

/// The covariance of an [`Estimate`], from which error bars are read.
///
/// Intervals are centred on the unbiased linear estimate. They are for shot noise, unless the counts
/// scatter around the model by clearly more: then they [widen](Self::widening).
///
/// ```
/// use lbsda_core::quantum::Polarization::{self, A, D, H, L, R, V};
/// use lbsda_core::{Hermitian, Measurement};
///
/// type Qubit = Hermitian<f32, 2>;
/// let polarimeter = Measurement::<Qubit, _>::new([H, V, D, A, R, L].map(Polarization::ket))?;
/// // The source dimmed by a tenth while R and L were measured.
/// let counts = [90_000_u32, 10_000, 50_000, 50_000, 45_000, 45_000];
/// let estimate = polarimeter.fit(&counts, 1.0)?.certified()?;
/// let mut scratch = [0.0; Qubit::SCRATCH];
/// let mut errors = estimate.errors(&mut scratch)?;
/// assert!(errors.widening() > 10.0);
/// assert!(errors.fidelity(H.ket().as_slice())?.sigma > 0.01);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
pub struct Errors<'a, D: Domain> {
    domain: D,
    linear: LinearFit<'a, D>,
    state: &'a D::Point,
    /// tr X.
    brightness: D::Real,
    variance_per_count: D::Real,
    goodness: GoodnessOfFit<D::Real>,
}

impl<'a, T: Real, D: Domain<Real = T>> Errors<'a, D> {
    pub(super) fn new(
        estimate: &'a Estimate<D, impl Likelihood<D>>,
        scratch: &'a mut [T],
    ) -> Result<Self, Error> {
        let Estimate {
            ref problem,
            ref state,
            ref frame,
            brightness,
            uncertified_gap,
            variance_per_count,
        } = *estimate;
        let problem = problem.newton_view();
        let (domain, outcome_count) = (problem.domain, T::of_usize(problem.outcome_count));
        // One count more in every outcome suits a few settings. A spectrum may have far less than one
        // count a channel, so it gets one per component, spread over all channels.
        let pseudocount = match D::DIAGONAL {
            true => (T::of_usize(domain.dim()) / outcome_count).at_most(T::ONE),
            false => T::ONE,
        };
        let variance_floor = pseudocount * variance_per_count
            + T::of(MIN_RELATIVE_MEAN) * problem.total / outcome_count;
        let linear = LinearFit::new(&problem, scratch, frame, variance_floor)?;

        // A fit on the boundary of the domain has fewer free parameters, in proportion to its rank.
        let parameter_count = domain.unknowns() * linear.rank.max(1) / domain.dim().max(1);
        let degrees_of_freedom = T::of_usize(linear.measured_count.saturating_sub(parameter_count));
        // The optimum's χ² can be lower by about twice the gap.
        let chi_squared = (linear.chi_squared - T::of(2.0) * uncertified_gap) / variance_per_count;
        let goodness = GoodnessOfFit::from_chi_squared(chi_squared, degrees_of_freedom);
        Ok(Self { domain, linear, state, brightness, variance_per_count, goodness })
    }

    /// The factor on every error bar: the [inflation](GoodnessOfFit::inflation) for counts that scatter
    /// more than shot noise. If it is above 1, check the efficiencies, the dark rates and the stability
    /// of the source.
    pub fn widening(&self) -> T {
        self.goodness.inflation
    }

    /// Whether the model fits the counts.
    pub fn goodness_of_fit(&self) -> GoodnessOfFit<T> {
        self.goodness
    }

    /// The outcomes less the unknowns. Without any, a fault of the model shows only if no
    /// state at all explains the counts.
    pub fn redundancy(&self) -> usize {
        self.linear.measured_count.saturating_sub(self.domain.unknowns())
    }

    /// For a quantity that changes by `unit` × tr(`slope` δX)/tr X, and lies between 0 and `max_value`.
    fn compute_interval(
        &mut self,
        value: T,
        mut slope: D::Point,
        unit: T,
        max_value: T,
    ) -> Interval<T> {
        scale(&mut slope, T::ONE / self.brightness);
        let [shift, variance] = self.linear.compute_shift_and_variance(slope);
        let sigma = unit * self.goodness.inflation * (variance * self.variance_per_count).sqrt();
        let (centre, half_width) = (value + unit * shift, T::of(SIGMAS) * sigma);
        // If the linear estimate is unphysical, the interval starts from the nearest physical value.
        let centre = centre.at_least(T::ZERO).at_most(max_value);
        Interval {
            value,
            sigma,
            low: (centre - half_width).at_least(T::ZERO).at_most(value),
            high: (centre + half_width).at_most(max_value).at_least(value),
        }
    }
}

impl<T: Real, E: Entry<Real = T>, S: Shape> Errors<'_, Density<E, S>> {
    /// ⟨ψ|ρ|ψ⟩. The ket need not be normalised.
    pub fn fidelity(&mut self, ket: &[E]) -> Result<Interval<T>, Error> {
        let (domain, ket) = (self.domain, Ket(ket));
        ket.check(domain)?;
        let norm = ket.trace(domain);
        if !norm.is_moderate() {
            return Err(Error::ZeroProbability);
        }
        let mut slope = domain.zeros();
        ket.add_to(domain, T::ONE / norm, &mut slope);
        let value = dot(&slope, self.state).at_least(T::ZERO).at_most(T::ONE);
        // The fidelity is tr(ψψ* X)/tr X.
        domain.add_identity(&mut slope, -value);
        Ok(self.compute_interval(value, slope, T::ONE, T::ONE))
    }
}

impl<T: Real, S: Shape> Errors<'_, Density<Complex<T>, S>> {
    /// The expectation values of X, Y and Z of one qubit. D, R and H lie on the positive axes.
    pub fn bloch(&mut self) -> Result<[Interval<T>; 3], Error> {
        let mut axis = |pole: Polarization| {
            let Interval { value, sigma, low, high } =
                self.fidelity(pole.ket().data.0.as_flattened())?;
            let [value, low, high] =
                [value, low, high].map(|probability| probability + probability - T::ONE);
            Ok(Interval { value, sigma: sigma + sigma, low, high })
        };
        Ok([axis(Polarization::D)?, axis(Polarization::R)?, axis(Polarization::H)?])
    }
}

impl<T: Real, S: Shape> Errors<'_, SimplexOf<T, S>> {
    /// The multiple of one column of the response that is counted per second.
    pub fn amplitude(&mut self, component: usize) -> Result<Interval<T>, Error> {
        if component >= self.domain.dim() {
            return Err(Error::WrongSize);
        }
        let mut slope = self.domain.zeros();
        set_at(&mut slope, component, T::ONE);
        let brightness = self.brightness;
        Ok(self.compute_interval(
            at(self.state, component) * brightness,
            slope,
            brightness,
            T::INFINITY,
        ))
    }
}
