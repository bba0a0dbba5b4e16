//! The queries that a measurement and a tracker share: the state, its summary, and intervals.

use lbsda_core::Interval;
use lbsda_core::measurement::{Estimate, Fitted};
use lbsda_core::traits::{Domain, Likelihood};

use crate::arguments::{OutParam, read_slice, require_len};
use crate::code::*;
use crate::model::Quantities;

/// An estimated number, with its standard error and a 95% confidence interval.
///
/// Near a pure state, or an absent component, the interval is not centred on the value.
#[repr(C)]
pub struct lbsda_interval {
    /// The maximum-likelihood value.
    pub value: f32,
    pub sigma: f32,
    pub low: f32,
    pub high: f32,
}

/// The scalar results of a fit.
#[repr(C)]
pub struct lbsda_summary {
    /// The counts per second that a whole basis would get at efficiency 1, or the sum of a spectrum's
    /// amplitudes.
    pub brightness: f32,
    /// The number of counts, after decay if a tracker has a half-life.
    pub counts: f32,
    /// A proven bound, in nats, on how far the log-likelihood is below its maximum.
    pub gap: f32,
    pub iterations: u32,
}

/// The goodness of fit of the apparatus's model.
#[repr(C)]
pub struct lbsda_scatter {
    /// The factor on every error bar: 1, or sqrt(chi squared per degree of freedom) if the model fits
    /// poorly. Then check the efficiencies, the dark rates and the steadiness of the source.
    pub widening: f32,
    /// The degrees of freedom: outcomes minus unknowns. At 0, a model error cannot be detected.
    pub redundancy: usize,
}

impl From<Interval<f32>> for lbsda_interval {
    fn from(Interval { value, sigma, low, high }: Interval<f32>) -> Self {
        Self { value, sigma, low, high }
    }
}

/// A [`Fitted`] that can be read any number of times.
pub struct CachedFit<D: Domain, P> {
    estimate: Estimate<D, P>,
    pub status: lbsda_code,
    gap: f32,
    iterations: u32,
}

impl<D: Quantities, P> From<Fitted<D, P>> for CachedFit<D, P> {
    #[inline(always)]
    fn from(fitted: Fitted<D, P>) -> Self {
        let (gap, iterations) = (fitted.gap(), fitted.iterations());
        let (status, estimate) = fitted.with_status();
        Self { estimate, status: status.into(), gap, iterations }
    }
}

/// A query on an estimate, holding the validated arguments of its C function.
pub trait Query<D: Quantities> {
    /// Rejects a wrong form or length, before any computation.
    fn check(&self, domain: D) -> CResult<()>;

    fn write(
        self,
        domain: D,
        result: &CachedFit<D, impl Likelihood<D>>,
        scratch: &mut [f32],
    ) -> CResult<()>;
}

fn require_applicable(condition: bool) -> CResult<()> {
    if condition { Ok(()) } else { Err(LBSDA_NOT_APPLICABLE) }
}

pub struct StateQuery<'a>(pub &'a mut [f32]);

impl<D: Quantities> Query<D> for StateQuery<'_> {
    fn check(&self, domain: D) -> CResult<()> {
        require_len(self.0.len(), domain.state_len())
    }

    fn write(
        self,
        domain: D,
        fit: &CachedFit<D, impl Likelihood<D>>,
        _: &mut [f32],
    ) -> CResult<()> {
        domain.write_state(fit.estimate.point(), self.0);
        Ok(())
    }
}

impl<D: Quantities> Query<D> for OutParam<lbsda_summary> {
    fn check(&self, _: D) -> CResult<()> {
        Ok(())
    }

    fn write(self, _: D, fit: &CachedFit<D, impl Likelihood<D>>, _: &mut [f32]) -> CResult<()> {
        let (brightness, counts) = (fit.estimate.brightness(), fit.estimate.counts());
        self.write(lbsda_summary { brightness, counts, gap: fit.gap, iterations: fit.iterations });
        Ok(())
    }
}

impl<D: Quantities> Query<D> for OutParam<lbsda_scatter> {
    fn check(&self, _: D) -> CResult<()> {
        Ok(())
    }

    fn write(
        self,
        _: D,
        fit: &CachedFit<D, impl Likelihood<D>>,
        scratch: &mut [f32],
    ) -> CResult<()> {
        let errors = fit.estimate.errors(scratch)?;
        self.write(lbsda_scatter { widening: errors.widening(), redundancy: errors.redundancy() });
        Ok(())
    }
}

pub struct FidelityQuery<'a>(&'a [f32], OutParam<lbsda_interval>);

impl FidelityQuery<'_> {
    pub unsafe fn new(ket: *const f32, len: usize, fidelity: *mut lbsda_interval) -> CResult<Self> {
        unsafe { Ok(Self(read_slice(ket, len)?, OutParam::new(fidelity)?)) }
    }
}

impl<D: Quantities> Query<D> for FidelityQuery<'_> {
    fn check(&self, domain: D) -> CResult<()> {
        require_applicable(!D::DIAGONAL)?;
        require_len(self.0.len(), 2 * domain.dim())
    }

    fn write(
        self,
        _: D,
        fit: &CachedFit<D, impl Likelihood<D>>,
        scratch: &mut [f32],
    ) -> CResult<()> {
        self.1.write(D::fidelity(&mut fit.estimate.errors(scratch)?, self.0)?.into());
        Ok(())
    }
}

pub struct BlochQuery<'a>(pub &'a mut [lbsda_interval]);

impl<D: Quantities> Query<D> for BlochQuery<'_> {
    fn check(&self, domain: D) -> CResult<()> {
        require_applicable(!D::DIAGONAL && domain.dim() == 2)?;
        require_len(self.0.len(), 3)
    }

    fn write(
        self,
        _: D,
        fit: &CachedFit<D, impl Likelihood<D>>,
        scratch: &mut [f32],
    ) -> CResult<()> {
        let axes = D::bloch(&mut fit.estimate.errors(scratch)?)?;
        self.0.iter_mut().zip(axes).for_each(|(slot, axis)| *slot = axis.into());
        Ok(())
    }
}

pub struct AmplitudesQuery<'a>(pub &'a mut [lbsda_interval]);

impl<D: Quantities> Query<D> for AmplitudesQuery<'_> {
    fn check(&self, domain: D) -> CResult<()> {
        require_applicable(D::DIAGONAL)?;
        require_len(self.0.len(), domain.dim())
    }

    fn write(
        self,
        _: D,
        fit: &CachedFit<D, impl Likelihood<D>>,
        scratch: &mut [f32],
    ) -> CResult<()> {
        let mut errors = fit.estimate.errors(scratch)?;
        for (component, slot) in self.0.iter_mut().enumerate() {
            *slot = D::amplitude(&mut errors, component)?.into();
        }
        Ok(())
    }
}
