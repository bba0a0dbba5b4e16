//! Core's `Tracker` behind a trait object.

use lbsda_core::domain::{Density, SimplexOf};
use lbsda_core::measurement::{Errors, Exposure, Tally};
use lbsda_core::nalgebra::Complex;
use lbsda_core::traits::{Domain, Shape, Table};
use lbsda_core::{Error, Interval, Measurement, Status, Tracker};
use lbsda_protocol::{Fidelity, Fitted, Update};

pub trait DynTracker {
    /// Adds the counts of the outcomes from `first` on. Older counts lose half their weight every
    /// `half_life` seconds, or never if that is 0.
    fn add(
        &mut self,
        first: usize,
        counts: &[f32],
        exposure: Exposure<f32>,
        half_life: f32,
    ) -> Result<(), Error>;
    fn clear(&mut self);
    fn step(&mut self) -> Result<Status, Error>;
    /// Writes the state to `point`. An empty `target` gives no fidelity.
    fn update(&mut self, target: &[Complex<f32>], point: &mut [f32]) -> Result<Update, Error>;
}

/// A domain that can be tracked.
pub trait Trackable: Domain<Real = f32> {
    /// The fidelity to a ket, where states have one.
    const FIDELITY: Option<FidelityOf<Self>>;
}

type FidelityOf<D> = fn(&mut Errors<D>, &[Complex<f32>]) -> Result<Interval<f32>, Error>;

impl<S: Shape> Trackable for Density<Complex<f32>, S> {
    const FIDELITY: Option<FidelityOf<Self>> = Some(|errors, ket| errors.fidelity(ket));
}

impl<S: Shape> Trackable for SimplexOf<f32, S> {
    const FIDELITY: Option<FidelityOf<Self>> = None;
}

/// The memory and the dark rates of a tracker.
pub struct TrackerTask<'a> {
    /// The tracker copies these, and `serve` then gets the slice back as a buffer.
    pub dark_rates: &'a mut [f32],
    pub tallies: &'a mut [Tally<f32>],
    pub scratch: &'a mut [f32],
    pub serve: &'a mut dyn FnMut(&mut dyn DynTracker, &mut [f32]),
}

impl TrackerTask<'_> {
    /// Checks the table, and calls `serve` with a tracker for it. It is never inlined, so that the
    /// stack holds the tracker of only one domain.
    #[inline(never)]
    pub fn run<D: Trackable>(self, domain: D, table: impl Table<D>) -> Result<(), Error> {
        let Self { dark_rates, tallies, scratch, serve } = self;
        let measurement = Measurement::on(domain, table, scratch)?.with_dark_rates(&*dark_rates)?;
        serve(&mut Tracker::in_memory(measurement, tallies, scratch)?, dark_rates);
        Ok(())
    }
}

impl<D: Trackable, A: Table<D>> DynTracker for Tracker<D, A, &mut [Tally<f32>], &mut [f32]> {
    fn add(
        &mut self,
        first: usize,
        counts: &[f32],
        exposure: Exposure<f32>,
        half_life: f32,
    ) -> Result<(), Error> {
        self.set_half_life(half_life);
        self.add_setting(first, counts, exposure)
    }

    fn clear(&mut self) {
        Tracker::clear(self);
    }

    fn step(&mut self) -> Result<Status, Error> {
        self.advance(1)
    }

    fn update(&mut self, target: &[Complex<f32>], point: &mut [f32]) -> Result<Update, Error> {
        let (fitted, scratch) = self.fitted_with_scratch()?;
        let (gap, iterations) = (fitted.gap(), fitted.iterations());
        let (status, estimate) = fitted.with_status();
        let mut fidelity = None;
        if let Some(fidelity_to) = D::FIDELITY.filter(|_| !target.is_empty()) {
            let mut errors = estimate.errors(scratch)?;
            let Interval { value, low, high, .. } = fidelity_to(&mut errors, target)?;
            fidelity = Some(Fidelity { value, low, high, widening: errors.widening() });
        }
        point.copy_from_slice(estimate.point());
        let signal = estimate.brightness();
        Ok(Update { fitted: Fitted { status, gap, signal, iterations, instructions: 0 }, fidelity })
    }
}
