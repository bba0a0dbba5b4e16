//! Homodyne events as counts in fine bins of phase and quadrature, in constant memory.
//!
//! A bin's operator is the sum, over the events of its sector of phases, of the projector on its
//! range of quadratures at that event's own phase. So the expected counts are exact, and binning
//! costs a little precision but adds no bias. The operators factor into a part for the quadrature
//! and a part for the phase, which makes a pass as cheap as a few hundred events.

use std::f64::consts::PI;

use faer::MatRef;
use lbsda_core::linalg::slices::{add_scaled, dot};
use lbsda_core::quantum::quadrature_amplitudes;
use nalgebra::{DMatrix, DVector};

use crate::error::Result;
use crate::linalg::Eigendecomposition;
use crate::linalg::folded::Vector;
use crate::linalg::kernels::{columns, product};
use crate::model::homodyne::marginals::{STEP, count_half_steps, harmonics};
use crate::model::homodyne::{Event, HomodyneDetector};
use crate::model::{Frame, LinearMap};
use crate::solver::{Settings, Solution, fit_map};

/// Quadrature bins per radian of the finest fringe, whose wave number is 2√(2d), and phase sectors
/// per Fock state. Each keeps 90% of the amplitude of the finest structure.
const BINS_PER_RADIAN: f64 = 0.75;
const SECTORS_PER_LEVEL: usize = 2;
/// Small cutoffs get the bins of this dimension, whose cost is negligible.
const MIN_RESOLVED_DIM: usize = 10;
/// Gauss-Legendre nodes and weights, for a bin of width 1 around 0.
const GAUSS_LEGENDRE: [(f64, f64); 3] = [
    (-0.387_298_334_620_741_7, 5.0 / 18.0),
    (0.0, 4.0 / 9.0),
    (0.387_298_334_620_741_7, 5.0 / 18.0),
];

/// The outcomes are the bins of one sector after another. The sectors cover half a turn, since the
/// other half only flips the sign of the quadrature.
pub struct Bins {
    dim: usize,
    bins: usize,
    width: f64,
    /// For each entry (n + k, n), one diagonal k after another: its value at phase 0 in each bin.
    entries: Vec<f64>,
    /// For each sector and diagonal k: Σ (cos kθ − sin kθ) and Σ (cos kθ + sin kθ) over its events.
    /// They are the factors of the folded entries below and above the diagonal.
    phases: Vec<f64>,
    counts: Vec<f64>,
    events: f64,
}

impl Bins {
    /// `resolution` multiplies the number of bins in both phase and quadrature.
    pub fn new(HomodyneDetector { dim, loss }: HomodyneDetector, resolution: usize) -> Self {
        let resolved_dim = dim.max(MIN_RESOLVED_DIM);
        let width =
            1.0 / (BINS_PER_RADIAN * resolution as f64 * 2.0 * (2.0 * resolved_dim as f64).sqrt());
        let bins = 2 * (count_half_steps(dim) as f64 * STEP / width).ceil() as usize;
        let mut entries = vec![0.0; dim * (dim + 1) / 2 * bins];
        for bin in 0..bins {
            let mut operator = vec![0.0; dim * dim];
            for (node, weight) in GAUSS_LEGENDRE {
                let x = (bin as f64 + 0.5 + node - (bins / 2) as f64) * width;
                let psi: Vec<f64> = quadrature_amplitudes(0.0, x, dim).map(|z| z.re).collect();
                for (row, left) in operator.chunks_exact_mut(dim).zip(&psi) {
                    add_scaled(row, weight * width * left, &psi);
                }
            }
            loss.apply_adjoint(dim, &mut operator).expect("a folded matrix has dim² numbers");
            for (entry, (_, [below, _])) in iterate_entries(dim).enumerate() {
                entries[entry * bins + bin] = operator[below];
            }
        }
        let sectors = SECTORS_PER_LEVEL * resolution * resolved_dim;
        let (phases, counts) = (vec![0.0; sectors * 2 * dim], vec![0.0; sectors * bins]);
        Self { dim, bins, width, entries, phases, counts, events: 0.0 }
    }

    pub fn add(&mut self, Event { phase, quadrature }: Event) {
        let sectors = self.sectors();
        let phase = phase.rem_euclid(2.0 * PI);
        let nearest = (phase / PI * sectors as f64).round() as usize;
        let (half_turns, sector) = (nearest / sectors, nearest % sectors);
        let x = if half_turns == 1 { -quadrature } else { quadrature };
        let bin = ((x / self.width + (self.bins / 2) as f64) as usize).min(self.bins - 1);
        self.counts[sector * self.bins + bin] += 1.0;
        self.events += 1.0;
        let sums = self.phases[sector * 2 * self.dim..].as_chunks_mut::<2>().0;
        for (sum, z) in
            sums.iter_mut().zip(harmonics(phase - half_turns as f64 * PI).take(self.dim))
        {
            *sum = [sum[0] + z.re - z.im, sum[1] + z.re + z.im];
        }
    }

    pub fn counts(&self) -> &[f64] {
        &self.counts
    }

    pub fn event_count(&self) -> f64 {
        self.events
    }

    pub fn fit(&self, settings: &Settings) -> Result<Solution> {
        fit_map(self, &self.counts, &[], settings)
    }

    fn sectors(&self) -> usize {
        self.counts.len() / self.bins
    }

    fn phases(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.phases, self.sectors(), 2 * self.dim)
    }

    /// Each entry's diagonal, its indices below and above the main one, and its value in each bin.
    fn rows(&self) -> impl Iterator<Item = ((usize, [usize; 2]), &[f64])> {
        iterate_entries(self.dim).zip(self.entries.chunks_exact(self.bins))
    }
}

fn iterate_entries(dim: usize) -> impl Iterator<Item = (usize, [usize; 2])> {
    (0..dim).flat_map(move |k| (0..dim - k).map(move |n| (k, [(n + k) * dim + n, n * dim + n + k])))
}

/// The sides of diagonal k: 0 is below the main diagonal and 1 above it. The main one has only side 0.
fn sides(k: usize) -> std::ops::Range<usize> {
    0..if k == 0 { 1 } else { 2 }
}

/// The operators are divided by the number of events, so that they sum to the identity.
impl LinearMap for Bins {
    fn dim(&self) -> usize {
        self.dim
    }

    fn forward(&self, folded: &[f64]) -> Vector {
        let mut profiles = vec![0.0; 2 * self.dim * self.bins];
        for ((k, indices), values) in self.rows() {
            for side in sides(k) {
                let profile = &mut profiles[(2 * k + side) * self.bins..][..self.bins];
                add_scaled(profile, folded[indices[side]], values);
            }
        }
        let profiles = columns(&profiles, self.bins);
        Vector::from(product(profiles, self.phases().transpose())) / self.events
    }

    fn adjoint(&self, weights: &[f64]) -> Vector {
        let profiles = product(columns(weights, self.bins), self.phases());
        let mut sum = vec![0.0; self.dim * self.dim];
        for ((k, indices), values) in self.rows() {
            for side in sides(k) {
                sum[indices[side]] =
                    dot(&profiles[(2 * k + side) * self.bins..][..self.bins], values);
            }
        }
        Vector::from(sum) / self.events
    }

    /// The variances are averaged over a whole turn. If the phases are spread evenly, the diagonals
    /// of the state then do not mix, and each is inverted by itself.
    fn frame(&self, variances: &Vector) -> Frame<'_> {
        let events = |sector: usize| self.phases()[(sector, 0)];
        let occupied = || (0..self.sectors()).filter(|&sector| events(sector) > 0.0);
        let bin_weights = DVector::from_fn(self.bins, |bin, _| {
            let mirrored_sum =
                |offset: usize| variances[offset + bin] + variances[offset + self.bins - 1 - bin];
            2.0 * self.events
                / occupied().map(|sector| mirrored_sum(sector * self.bins)).sum::<f64>()
        });
        let weights = Vector::from_fn(self.counts.len(), |outcome, _| {
            bin_weights[outcome % self.bins] / events(outcome / self.bins).max(1.0)
        });
        let mut entries = self.entries.as_slice();
        let mut invert = |k: usize| {
            let diagonal = entries.split_off(..(self.dim - k) * self.bins).unwrap_or_default();
            let diagonal = DMatrix::from_column_slice(self.bins, self.dim - k, diagonal);
            let power = |sector| {
                let [below, above] = [0, 1].map(|side| self.phases()[(sector, 2 * k + side)]);
                (below * below + above * above) / (2.0 * events(sector))
            };
            let weighted = DMatrix::from_fn(self.bins, self.dim - k, |bin, n| {
                diagonal[(bin, n)] * bin_weights[bin]
            });
            let scale = occupied().map(power).sum::<f64>() / self.events.powi(2);
            Eigendecomposition::from_symmetric(&(diagonal.tr_mul(&weighted) * scale))
                .pseudo_inverse(1e-13)
        };
        let blocks: Vec<DMatrix<f64>> = (0..self.dim).map(&mut invert).collect();
        let inverse = move |folded: &Vector| {
            Vector::from_fn(folded.len(), |index, _| {
                let (row, column) = (index / self.dim, index % self.dim);
                let n = row.min(column);
                let diagonal = folded.iter().skip(index - n * (self.dim + 1)).step_by(self.dim + 1);
                let block = blocks[row.abs_diff(column)].column(n);
                block.iter().zip(diagonal).map(|(a, b)| a * b).sum()
            })
        };
        Frame { weights, inverse: Box::new(inverse) }
    }

    fn rounding_depth(&self) -> usize {
        self.sectors() + self.bins + 2
    }

    fn cost(&self) -> usize {
        self.bins * self.dim * (self.dim + self.sectors())
    }

    fn operator(&self, outcome: usize, _: usize) -> Vector {
        let phases = &self.phases[outcome / self.bins * 2 * self.dim..];
        let mut operator = vec![0.0; self.dim * self.dim];
        for ((k, indices), values) in self.rows() {
            for side in sides(k) {
                operator[indices[side]] =
                    values[outcome % self.bins] * phases[2 * k + side] / self.events;
            }
        }
        operator.into()
    }
}
