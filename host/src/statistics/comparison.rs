//! Observed counts paired with those that the fitted state predicts.

pub enum Comparison {
    Counts(Vec<FittedCount>),
    Quadratures(Vec<Sector>),
}

pub struct FittedCount {
    pub label: String,
    pub counts: f64,
    pub expected: f64,
}

/// The homodyne events of one range of phases.
pub struct Sector {
    /// The centre of the range.
    pub phase: f64,
    pub bins: Vec<Bin>,
}

pub struct Bin {
    pub middle: f64,
    pub counts: f64,
    pub expected: f64,
}

impl Sector {
    /// Pairs (count, expected count), with neighbours merged until each expects a few events.
    pub fn merge_sparse_bins(&self) -> Vec<(f64, f64)> {
        const MIN_EXPECTED: f64 = 5.0;
        let mut remaining: f64 = self.bins.iter().map(|bin| bin.expected).sum();
        let mut cells = vec![(0.0, 0.0)];
        for &Bin { counts: count, expected, .. } in &self.bins {
            match cells.last_mut() {
                Some(cell) if cell.1 < MIN_EXPECTED || remaining < MIN_EXPECTED => {
                    *cell = (cell.0 + count, cell.1 + expected);
                }
                _ => cells.push((count, expected)),
            }
            remaining -= expected;
        }
        cells
    }
}
