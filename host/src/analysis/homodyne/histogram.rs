//! A coarse histogram of homodyne events, for the goodness of fit and the plots.

use std::f64::consts::{PI, TAU};

use nalgebra::Complex;

use crate::error::{Message, message};
use crate::model::homodyne::marginals::{STEP, count_half_steps, harmonics};
use crate::model::homodyne::{Event, Marginals};
use crate::statistics::comparison::{Bin, Sector};

const SECTORS: usize = 12;
const STEPS_PER_BIN: usize = 32;
pub const BIN_WIDTH: f64 = STEPS_PER_BIN as f64 * STEP;
/// The resolution of the phase check is π divided by this.
const PHASE_SLOTS: usize = 1024;

pub struct Histogram {
    dim: usize,
    sectors: Vec<SectorTotals>,
    /// Which phases occurred, modulo π.
    phases: [bool; PHASE_SLOTS],
}

#[derive(Clone)]
struct SectorTotals {
    counts: Vec<f64>,
    /// Summed over the events, so that the expected counts are exact for their phases.
    harmonics: Vec<Complex<f64>>,
}

impl Histogram {
    pub fn new(dim: usize) -> Self {
        let counts = vec![0.0; 2 * count_half_steps(dim) / STEPS_PER_BIN];
        let sector = SectorTotals { counts, harmonics: vec![Complex::ZERO; dim] };
        Self { dim, sectors: vec![sector; SECTORS], phases: [false; PHASE_SLOTS] }
    }

    pub fn add(&mut self, Event { phase, quadrature }: Event) {
        let nearest = |period: f64, slots: usize| {
            ((phase / period).rem_euclid(1.0) * slots as f64).round() as usize % slots
        };
        self.phases[nearest(PI, PHASE_SLOTS)] = true;
        let SectorTotals { counts, harmonics: sums } = &mut self.sectors[nearest(TAU, SECTORS)];
        let bins = counts.len();
        counts[((quadrature / BIN_WIDTH + (bins / 2) as f64) as usize).min(bins - 1)] += 1.0;
        sums.iter_mut().zip(harmonics(phase)).for_each(|(sum, harmonic)| *sum += harmonic);
    }

    /// The observed and expected counts of each non-empty sector.
    pub fn compare(&self, marginals: &Marginals) -> Vec<Sector> {
        let compare = |(index, SectorTotals { counts, harmonics }): (usize, &SectorTotals)| {
            let cumulative = |edge: usize| marginals.cumulative(edge * STEPS_PER_BIN, harmonics);
            let bin = |(bin, &count): (usize, &f64)| {
                let middle = (bin as f64 + 0.5 - (counts.len() / 2) as f64) * BIN_WIDTH;
                Bin {
                    middle,
                    counts: count,
                    expected: (cumulative(bin + 1) - cumulative(bin)).max(0.0),
                }
            };
            let bins = counts.iter().enumerate().map(bin).collect();
            Sector { phase: index as f64 * TAU / SECTORS as f64, bins }
        };
        let occupied =
            self.sectors.iter().enumerate().filter(|(_, sector)| sector.harmonics[0].re > 0.0);
        occupied.map(compare).collect()
    }

    /// Warns if the phases are incomplete. With K phases, diagonal k of the state aliases 2K − k.
    pub fn check_phases(&self) -> Option<Message> {
        let observed: Vec<usize> = (0..PHASE_SLOTS).filter(|&slot| self.phases[slot]).collect();
        let (phases, dim) = (observed.len(), self.dim);
        let wrapped = observed.first()? + PHASE_SLOTS - observed.last()?;
        let widest_gap =
            observed.windows(2).map(|pair| pair[1] - pair[0]).fold(wrapped, usize::max);
        if phases < dim {
            let nearest = (2 * phases + 1).saturating_sub(dim).min(phases);
            Some(message!(
                "the phases are incomplete: there are {phases} (modulo π), and {dim} are needed. \
                 They leave undetermined the elements ρ[m,n] with |m − n| ≥ {nearest}"
            ))
        } else if dim > 1 && 2 * widest_gap > PHASE_SLOTS + 2 {
            let degrees = 180 * widest_gap / PHASE_SLOTS;
            Some(message!(
                "the phases leave a gap of {degrees}° in 180°, so that the quadratures there are \
                 all but undetermined"
            ))
        } else {
            None
        }
    }
}
