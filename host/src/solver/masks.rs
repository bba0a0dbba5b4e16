//! Detects rows that can be stored as bit masks.

use lbsda_core::operator::Masks;
use lbsda_core::traits::Real;

/// The storage of [`Masks`].
#[derive(Clone, Debug)]
pub struct MaskStorage<T> {
    switches: Vec<u8>,
    levels: Vec<T>,
}

impl<T: Real> MaskStorage<T> {
    pub fn table(&self) -> Masks<'_, T> {
        Masks { switches: &self.switches, levels: &self.levels }
    }

    /// The entries of the dense rows.
    pub fn rows(&self) -> impl Iterator<Item = T> {
        self.switches.chunks(self.levels.len().div_ceil(8)).flat_map(move |bytes| {
            let entry = move |(j, &level): (usize, &T)| {
                if bytes[j / 8] >> (j % 8) & 1 == 1 { level } else { T::ZERO }
            };
            self.levels.iter().enumerate().map(entry)
        })
    }
}

impl MaskStorage<f64> {
    /// The masks of these rows and a factor for each, if every entry is 0 or factor × level.
    pub fn from_rows(rows: &[f64], dim: usize) -> Option<(Self, Vec<f64>)> {
        let (mut levels, mut factors) = (vec![0.0; dim], Vec::new());
        for row in rows.chunks_exact(dim) {
            let reference =
                row.iter().zip(&levels).find(|&(&entry, &level)| entry > 0.0 && level > 0.0);
            let factor = reference.map_or(1.0, |(entry, level)| entry / level);
            let mut is_mask = true;
            for (&entry, level) in row.iter().zip(&mut levels) {
                *level = if *level == 0.0 { entry / factor } else { *level };
                is_mask &= (entry == 0.0)
                    | ((entry - factor * *level).abs() <= 2.0 * f64::EPSILON * entry);
            }
            // Prepared rows have entries near 1, also after their factors are removed.
            if !is_mask || !(1e-3..1e3).contains(&factor) {
                return None;
            }
            factors.push(factor);
        }
        let byte = |entries: &[f64]| {
            entries.iter().rfold(0, |byte, &entry| byte << 1 | u8::from(entry != 0.0))
        };
        let switches = rows.chunks_exact(dim).flat_map(|row| row.chunks(8)).map(byte).collect();
        Some((Self { switches, levels }, factors))
    }
}
