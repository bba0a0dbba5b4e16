//! Drawing outcomes in proportion to their counts.

use rand_core::{Rng, SeedableRng};
use rand_xorshift::XorShiftRng;

use crate::problem::total_count;
use crate::{Count, Error};

/// The default generator: xorshift, which is fast and small. Any [`Rng`] can be used. [`Sampler`] has
/// an example.
pub fn default_rng(seed: u64) -> XorShiftRng {
    XorShiftRng::seed_from_u64(seed)
}

/// One outcome's entry in a [`Sampler`]'s table. [`Sampler`] has an example.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    /// The probability, times 2³², that this slot yields its own outcome and not `alias`.
    threshold: u32,
    alias: u32,
}

/// Draws outcomes with probabilities proportional to their counts, each in constant time
/// (Walker's alias method). An outcome without counts is never drawn.
///
/// ```
/// use lbsda_core::stream::{Sampler, Slot, default_rng};
///
/// let mut slots = [Slot::default(); 3];
/// let sampler = Sampler::new(&[0_u32, 5, 0], &mut slots)?;
/// assert_eq!(sampler.draw(&mut default_rng(1)), 1);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Sampler<'a>(&'a [Slot]);

const SLOT_MASS: u64 = 1 << 32;

#[inline(never)] // The table is built from four loops over it.
fn scale_count(total_mass: f32, count: f32, total: f32) -> u64 {
    (count / total * total_mass) as u64
}

impl<'a> Sampler<'a> {
    /// Builds the table in `slots`, one per count. Probabilities have the precision of `f32`.
    pub fn new<C: Count>(counts: &[C], slots: &'a mut [Slot]) -> Result<Self, Error> {
        let slots = slots.get_mut(..counts.len()).ok_or(Error::BufferTooSmall)?;
        let total: f32 = total_count(counts)?;
        if total == 0.0 {
            return Err(Error::NoCounts);
        }
        let total_mass = counts.len() as f32 * SLOT_MASS as f32;
        let mass = |count: &C| scale_count(total_mass, count.to_real(), total);
        let masses = || counts.iter().map(mass).enumerate();
        let mut set_slot = |outcome: usize, threshold: u64, alias: usize| {
            if let Some(slot) = slots.get_mut(outcome) {
                *slot = Slot { threshold: threshold as u32, alias: alias as u32 };
            }
        };

        // An outcome is heavy if its mass is at least `SLOT_MASS`. Heavy outcomes fill the slots of
        // light ones until they are light themselves. The mode counts as heavy even after rounding
        // down.
        let mode = masses().max_by_key(|&(_, mass)| mass).map_or(0, |(outcome, _)| outcome);
        let is_heavy = |&(outcome, mass): &(usize, u64)| mass >= SLOT_MASS || outcome == mode;
        let mut heavy = masses().filter(is_heavy);
        let (mut donor, mut remaining_mass) = heavy.next().ok_or(Error::NoCounts)?;
        for (outcome, threshold) in masses().filter(|outcome| !is_heavy(outcome)) {
            set_slot(outcome, threshold, donor);
            remaining_mass = remaining_mass.saturating_sub(SLOT_MASS - threshold);
            while remaining_mass < SLOT_MASS {
                let Some((next, mass)) = heavy.next() else { break };
                set_slot(donor, remaining_mass, next);
                (donor, remaining_mass) = (next, mass.saturating_sub(SLOT_MASS - remaining_mass));
            }
        }
        for outcome in heavy.map(|(outcome, _)| outcome).chain([donor]) {
            set_slot(outcome, 0, outcome);
        }
        Ok(Self(slots))
    }

    /// The index of a random outcome.
    #[inline]
    pub fn draw(&self, rng: &mut impl Rng) -> usize {
        let position = u128::from(rng.next_u64()) * self.0.len() as u128;
        let (outcome, offset) = ((position >> 64) as usize, (position >> 32) as u32);
        self.0
            .get(outcome)
            .map_or(0, |slot| if offset < slot.threshold { outcome } else { slot.alias as usize })
    }

    pub(super) fn check_outcomes(&self, outcomes: usize) -> Result<(), Error> {
        if outcomes == self.0.len() { Ok(()) } else { Err(Error::WrongSize) }
    }
}
