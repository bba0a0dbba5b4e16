//! Seeded random numbers.
#![allow(dead_code, reason = "each test program uses a part")]

use lbsda_core::stream::default_rng;
use rand_core::Rng;
use rand_distr::{Distribution, Poisson, StandardNormal};
use rand_xorshift::XorShiftRng;

pub struct Random(pub XorShiftRng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(default_rng(seed))
    }

    /// In [0, 1).
    pub fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.unit() * bound as f64) as usize
    }

    pub fn normal(&mut self) -> f64 {
        StandardNormal.sample(&mut self.0)
    }

    pub fn poisson(&mut self, mean: f64) -> f64 {
        Poisson::new(mean).map_or(0.0, |poisson| poisson.sample(&mut self.0))
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Poisson counts with these means.
    pub fn counts(&mut self, means: &[f64]) -> Vec<f64> {
        means.iter().map(|&mean| self.poisson(mean)).collect()
    }
}
