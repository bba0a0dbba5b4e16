//! Minimises yᵀKy/2 − cᵀy over y ≥ 0, by Lawson and Hanson's active-set method.

use lbsda_core::linalg::slices::add_scaled;

use crate::linalg::kernels::{dot, inlined_dot, with_fma};

/// Added to K's diagonal, relative to it. It keeps the factor of nearly equal columns positive, and
/// only slows the steps of the outer method in directions that the counts do not determine.
const RIDGE: f64 = 1e-12;

pub struct NonnegativeQuadratic {
    matrix: Vec<f64>,
    /// 1/√Kⱼⱼ.
    scales: Vec<f64>,
    pub solution: Vec<f64>,
    /// The variables that are free to be positive.
    free: Vec<usize>,
    /// The rows of the Cholesky factor of K on those.
    factor: Vec<Vec<f64>>,
}

impl NonnegativeQuadratic {
    /// The search starts from `solution`.
    pub fn new(mut matrix: Vec<f64>, solution: Vec<f64>) -> Self {
        let diagonal = matrix.iter_mut().step_by(solution.len() + 1);
        let scale = |entry: &mut f64| {
            *entry = *entry * (1.0 + RIDGE) + 1e-100;
            entry.sqrt().recip()
        };
        let scales = diagonal.map(scale).collect();
        let mut new = Self { matrix, scales, solution, free: Vec::new(), factor: Vec::new() };
        for variable in 0..new.solution.len() {
            if new.solution[variable] > 0.0 {
                new.free_variable(variable);
            }
        }
        new
    }

    /// Adds multiple × Kx to `sum`.
    pub fn add_product(&self, sum: &mut [f64], multiple: f64, x: &[f64]) {
        with_fma(
            #[inline(always)]
            || {
                for (row, &x) in self.matrix.chunks_exact(x.len()).zip(x) {
                    if x != 0.0 {
                        add_scaled(sum, multiple * x, row);
                    }
                }
            },
        );
    }

    /// Stops when no variable at 0 has a derivative below −`tolerance`.
    pub fn minimise(&mut self, linear: &[f64], tolerance: f64) {
        let mut descent_rates = linear.to_vec();
        for _ in 0..4 * linear.len() {
            self.minimise_free(linear);
            descent_rates.copy_from_slice(linear);
            self.add_product(&mut descent_rates, -1.0, &self.solution);
            self.free.iter().for_each(|&variable| descent_rates[variable] = 0.0);
            let (mut max_rate, mut entering) = (0.0, None);
            for (variable, (&rate, scale)) in descent_rates.iter().zip(&self.scales).enumerate() {
                if rate * scale > max_rate && rate > tolerance {
                    (max_rate, entering) = (rate * scale, Some(variable));
                }
            }
            match entering {
                Some(variable) => self.free_variable(variable),
                None => return,
            }
        }
        self.minimise_free(linear);
    }

    /// Moves to the minimum over the free variables, and fixes each that reaches 0.
    fn minimise_free(&mut self, linear: &[f64]) {
        loop {
            let mut target: Vec<f64> = self.free.iter().map(|&variable| linear[variable]).collect();
            self.solve_lower(&mut target);
            self.solve_upper(&mut target);
            let (mut length, mut blocking) = (1.0, None);
            for (position, (&variable, &target)) in self.free.iter().zip(&target).enumerate() {
                let current = self.solution[variable];
                if target <= 0.0 && current <= length * (current - target) {
                    (length, blocking) =
                        (current / (current - target).max(f64::MIN_POSITIVE), Some(position));
                }
            }
            for (&variable, target) in self.free.iter().zip(target) {
                let current = &mut self.solution[variable];
                *current = (*current + length * (target - *current)).max(0.0);
            }
            match blocking {
                Some(position) => self.fix_variable(position),
                None => return,
            }
        }
    }

    fn free_variable(&mut self, variable: usize) {
        let entries = &self.matrix[variable * self.scales.len()..];
        let mut row = Vec::with_capacity(self.free.len() + 1);
        row.extend(self.free.iter().map(|&other| entries[other]));
        self.solve_lower(&mut row);
        row.push((entries[variable] - dot(&row, &row)).max(RIDGE * entries[variable]).sqrt());
        self.factor.push(row);
        self.free.push(variable);
    }

    /// Removes a row of the factor. Givens rotations make the rest triangular again.
    fn fix_variable(&mut self, position: usize) {
        self.solution[self.free.remove(position)] = 0.0;
        self.factor.remove(position);
        for j in position..self.factor.len() {
            let (diagonal, superdiagonal) = (self.factor[j][j], self.factor[j][j + 1]);
            let length = (diagonal * diagonal + superdiagonal * superdiagonal).sqrt();
            let (cos, sin) = (diagonal / length, superdiagonal / length);
            for row in &mut self.factor[j..] {
                (row[j], row[j + 1]) =
                    (cos * row[j] + sin * row[j + 1], cos * row[j + 1] - sin * row[j]);
            }
            self.factor[j].pop();
        }
    }

    fn solve_lower(&self, values: &mut [f64]) {
        with_fma(
            #[inline(always)]
            || {
                for (j, row) in self.factor.iter().enumerate() {
                    values[j] = (values[j] - inlined_dot(&row[..j], &values[..j])) * row[j].recip();
                }
            },
        );
    }

    fn solve_upper(&self, values: &mut [f64]) {
        with_fma(
            #[inline(always)]
            || {
                for (j, row) in self.factor.iter().enumerate().rev() {
                    let value = values[j] * row[j].recip();
                    values[j] = value;
                    add_scaled(&mut values[..j], -value, &row[..j]);
                }
            },
        );
    }
}
