//! Transforms operators Aᵢ with any sum H to operators WAᵢW* that sum to I.

use lbsda_core::Whitening;
use lbsda_core::traits::Domain;
use nalgebra::Complex;

use crate::error::{Result, ensure};
use crate::linalg::folded::Vector;
use crate::linalg::space::VectorSpace;
use crate::linalg::{Dyn, States};
use crate::model::{LinearMap, Weigh};

/// W, as a product of Hermitian factors.
#[derive(Default)]
pub struct Whitener {
    /// In the order in which they act on an operator.
    factors: Vec<Factor>,
}

enum Factor {
    /// The square of a multiple of I.
    Scalar(f64),
    Diagonal(Vec<f64>),
    /// Core's whitening, and its matrix in folded form.
    InverseRoot(Whitening<States>, Vec<f64>),
}

impl Whitener {
    /// Appends a diagonal factor.
    pub fn push_diagonal(&mut self, diagonal: Vec<f64>) {
        if diagonal.iter().any(|&entry| entry != 1.0) {
            self.factors.push(Factor::Diagonal(diagonal));
        }
    }

    /// Appends H^(−½), where `sum` is the folded sum H of the operators as transformed so far. Returns
    /// the numerical rank of H; W is zero on its null space.
    pub fn push_inverse_root(&mut self, sum: Vec<f64>) -> Result<usize> {
        let (dim, domain) = (sum.len().isqrt(), States::new(Dyn(sum.len().isqrt())));
        let mean_eigenvalue = domain.trace(&sum) / dim as f64;
        ensure!(mean_eigenvalue > 1e-100, "every outcome has a time or an efficiency of zero");
        let mut imbalance = sum.clone();
        domain.add_identity(&mut imbalance, -mean_eigenvalue);
        if imbalance.iter().all(|entry| entry.abs() < 1e-14 * mean_eigenvalue) {
            self.factors.push(Factor::Scalar(1.0 / mean_eigenvalue));
            return Ok(dim);
        }
        let whitening = Whitening::of_sum(domain, sum)?;
        let entries = (0..dim * dim).map(|index| whitening.matrix().get(index / dim, index % dim));
        let (folded, rank) = (entries.map(|entry| entry.re + entry.im).collect(), whitening.rank());
        self.factors.push(Factor::InverseRoot(whitening, folded));
        Ok(rank)
    }

    /// WAW*, for a folded operator A.
    pub fn whiten(&self, operator: &[f64]) -> Vec<f64> {
        self.factors.iter().fold(operator.to_vec(), |point, factor| factor.apply(point))
    }

    /// W*σW: the source per signal count, for a folded solution σ.
    pub fn restore(&self, solution: &[f64]) -> Vec<f64> {
        self.factors.iter().rfold(solution.to_vec(), |point, factor| factor.apply(point))
    }

    pub fn whiten_ket(&self, ket: &mut [Complex<f64>]) {
        for factor in &self.factors {
            match factor {
                Factor::Scalar(square) => ket.iter_mut().for_each(|entry| *entry *= square.sqrt()),
                Factor::Diagonal(diagonal) => {
                    ket.iter_mut().zip(diagonal).for_each(|(entry, scale)| *entry *= scale);
                }
                Factor::InverseRoot(whitening, _) => whitening.whiten_ket(ket),
            }
        }
    }

    /// The number of dense factors.
    pub fn dense_factor_count(&self) -> usize {
        self.factors.iter().filter(|factor| matches!(factor, Factor::InverseRoot(..))).count()
    }

    pub fn whiten_map<'a>(&'a self, map: &'a dyn LinearMap) -> impl LinearMap {
        Whitened { whitener: self, map }
    }
}

impl Factor {
    /// FPF.
    fn apply(&self, mut point: Vec<f64>) -> Vec<f64> {
        match self {
            Self::Scalar(square) => point.iter_mut().for_each(|entry| *entry *= square),
            Self::Diagonal(diagonal) => {
                for (row, left) in point.chunks_exact_mut(diagonal.len()).zip(diagonal) {
                    row.iter_mut().zip(diagonal).for_each(|(entry, right)| *entry *= left * right);
                }
            }
            Self::InverseRoot(_, root) => {
                let space = VectorSpace { dim: root.len().isqrt(), is_complex: true };
                let columns = space.to_factor(root);
                return space.outer(&space.apply(root, &space.to_factor(&point)), &columns);
            }
        }
        point
    }
}

struct Whitened<'a> {
    whitener: &'a Whitener,
    map: &'a dyn LinearMap,
}

impl Whitened<'_> {
    /// The length of the sums in a product with W.
    fn order(&self) -> usize {
        self.whitener.dense_factor_count() * self.map.dim()
    }
}

impl LinearMap for Whitened<'_> {
    fn dim(&self) -> usize {
        self.map.dim()
    }

    fn forward(&self, folded: &[f64]) -> Vector {
        self.map.forward(&self.whitener.restore(folded))
    }

    fn adjoint(&self, weights: &[f64]) -> Vector {
        self.whitener.whiten(self.map.adjoint(weights).as_slice()).into()
    }

    fn round_trip(&self, folded: &[f64], weigh: &Weigh) -> Vector {
        let sum = self.map.round_trip(&self.whitener.restore(folded), weigh);
        self.whitener.whiten(sum.as_slice()).into()
    }

    fn rounding_depth(&self) -> usize {
        self.map.rounding_depth() + 4 * self.order() + 4
    }

    fn cost(&self) -> usize {
        self.map.cost() + 2 * self.order().pow(3)
    }
}
