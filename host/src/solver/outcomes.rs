//! Validates, scales and merges the outcomes of a problem.

use std::collections::HashMap;
use std::collections::hash_map::Entry as MapEntry;

use lbsda_core::Error;
use lbsda_core::operator::Pauli;
use lbsda_core::traits::{Entry, Real};

use super::masks::MaskStorage;
use crate::error::{Context, Result, bail, ensure};
use crate::model::problem::Problem;

/// Above this, a count times a reciprocal probability could overflow in f32.
const MAX_TOTAL: f64 = 1e20;
const MIN_TOTAL: f64 = 1e-20;

/// Which outcomes a problem keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutcomeSelection {
    /// Those with counts, and equal operators only once.
    Observed,
    /// All, in order, so that events can index them.
    All,
    /// All, and unscaled, for operators that sum to a multiple of I. They let f32 certify
    /// a small gap at 1e9 counts.
    Balanced,
}

/// The counts and backgrounds of the outcomes that are kept.
pub(super) struct OutcomeSelector<'a> {
    problem: &'a Problem,
    selection: OutcomeSelection,
    total: f64,
    pub counts: Vec<f64>,
    pub background: Vec<f64>,
    pub loss_offset: f64,
}

impl<'a> OutcomeSelector<'a> {
    pub fn new(problem: &'a Problem, selection: OutcomeSelection) -> Result<Self> {
        for (name, values) in
            [("count", Some(&problem.counts)), ("background", problem.background.as_ref())]
        {
            let Some(values) = values else { continue };
            ensure!(
                values.len() == problem.counts.len(),
                "there must be one {name} for each outcome, but there are {} for {}",
                values.len(),
                problem.counts.len()
            );
            if let Some(row) = values.iter().position(|value| !(value.is_finite() && *value >= 0.0))
            {
                bail!("row {}: the {name} is {}, but must be 0 or more", row + 1, values[row]);
            }
        }
        let total: f64 = problem.counts.iter().sum();
        ensure!(total > 0.0, "there are no counts");
        ensure!(
            (MIN_TOTAL..=MAX_TOTAL).contains(&total),
            LimitExceeded: "the counts sum to {total:e}, outside the limits of {MIN_TOTAL:e} and {MAX_TOTAL:e}"
        );
        Ok(Self {
            problem,
            selection,
            total,
            counts: Vec::new(),
            background: Vec::new(),
            loss_offset: 0.0,
        })
    }

    fn get_background(&self, row: usize) -> f64 {
        self.problem.background.as_ref().map_or(0.0, |background| background[row])
    }

    fn check_len(&self, len: usize, width: usize) -> Result<()> {
        let expected = self.problem.counts.len();
        ensure!(
            len == expected * width,
            "there are {} operators for {expected} counts",
            len / width
        );
        Ok(())
    }

    /// Whether to keep a row, given whether its operator is zero.
    fn is_kept(&self, row: usize, is_zero: bool) -> Result<bool> {
        let count = self.problem.counts[row];
        ensure!(
            !is_zero || count == 0.0 || self.get_background(row) > 0.0,
            "row {}: its operator is zero, so nothing can explain its {count} counts",
            row + 1
        );
        Ok(count > 0.0 || self.selection != OutcomeSelection::Observed)
    }

    fn push(&mut self, count: f64, background: f64) {
        self.counts.push(count);
        self.background.extend(self.problem.background.as_ref().map(|_| background));
    }

    /// Scales, checks and merges operators of `width` entries. A probability has this `degree` in them.
    pub fn select<E: Entry<Real = f64>>(
        &mut self,
        entries: &[E],
        width: usize,
        degree: i32,
        check: impl Fn(&[E]) -> Result<(), Error>,
    ) -> Result<Vec<E>> {
        self.check_len(entries.len(), width)?;
        let mut kept: Vec<E> = Vec::with_capacity(entries.len());
        let mut seen = HashMap::new();
        for (row, operator) in entries.chunks_exact(width).enumerate() {
            let magnitude = operator.iter().fold(0.0, |magnitude, entry| {
                entry.re().abs().at_least(entry.im().abs().at_least(magnitude))
            });
            let background_size =
                (self.get_background(row) / self.total).powf(1.0 / f64::from(degree));
            let exponent = match self.selection {
                OutcomeSelection::Balanced => 0,
                _ => libm::ilogb(magnitude.max(background_size)).clamp(-1020, 1020),
            };
            let (start, factor) = (kept.len(), libm::scalbn(1.0, -exponent));
            kept.extend(
                operator
                    .iter()
                    .map(|entry| E::from_parts(entry.re() * factor, entry.im() * factor)),
            );
            check(&kept[start..]).with_context(|| format!("row {}", row + 1))?;
            if !self.is_kept(row, magnitude == 0.0)? {
                kept.truncate(start);
                continue;
            }
            let (count, background) = (
                self.problem.counts[row],
                libm::scalbn(self.get_background(row), -degree * exponent),
            );
            self.loss_offset -=
                count / self.total * f64::from(degree * exponent) * std::f64::consts::LN_2;
            if self.selection == OutcomeSelection::Observed {
                match seen.entry((hash_operator(&kept[start..]), background.to_bits())) {
                    MapEntry::Occupied(first)
                        if kept[first.get() * width..][..width] == kept[start..] =>
                    {
                        self.counts[*first.get()] += count;
                        kept.truncate(start);
                        continue;
                    }
                    slot => _ = slot.or_insert(self.counts.len()),
                }
            }
            self.push(count, background);
        }
        Ok(kept)
    }

    /// The kept rows as masks, if they have that form and exceed the cache.
    pub fn reduce_to_masks(&mut self, rows: &[f64], dim: usize) -> Option<MaskStorage<f64>> {
        if rows.len() < 1 << 17
            || !self.background.is_empty()
            || self.selection == OutcomeSelection::Balanced
        {
            return None;
        }
        let (masks, factors) = MaskStorage::from_rows(rows, dim)?;
        self.loss_offset -= factors
            .iter()
            .zip(&self.counts)
            .map(|(factor, count)| count / self.total * factor.ln())
            .sum::<f64>();
        Some(masks)
    }

    pub fn select_paulis(&mut self, paulis: &[Pauli]) -> Result<Vec<Pauli>> {
        self.check_len(paulis.len(), 1)?;
        let (mut kept, mut seen) = (Vec::new(), HashMap::new());
        for (row, &pauli) in paulis.iter().enumerate() {
            ensure!(
                pauli.dim() == self.problem.dim,
                "row {}: the Pauli strings differ in length",
                row + 1
            );
            if !self.is_kept(row, !pauli.is_possible())? {
                continue;
            }
            let index =
                *seen.entry((pauli, self.get_background(row).to_bits())).or_insert(kept.len());
            if index < kept.len() && self.selection == OutcomeSelection::Observed {
                self.counts[index] += self.problem.counts[row];
            } else {
                kept.push(pauli);
                self.push(self.problem.counts[row], self.get_background(row));
            }
        }
        Ok(kept)
    }
}

/// A hash of the operator. A collision only prevents a merge.
fn hash_operator<E: Entry<Real = f64>>(operator: &[E]) -> u64 {
    operator.iter().fold(0, |hash: u64, entry| {
        let bits = entry.re().to_bits() ^ entry.im().to_bits().rotate_left(31);
        (hash.rotate_left(23) ^ bits).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    })
}
