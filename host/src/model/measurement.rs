//! The operator of every outcome, including exposure, efficiency and crosstalk.

use std::collections::HashMap;

use nalgebra::DMatrix;

use super::experiment::{Crosstalk, Experiment, KetId, Outcome, detector_index};
use super::product::Products;
use super::{Frame, LinearMap, Preconditioner};
use crate::error::{Result, ensure, ok};
use crate::linalg::Eigendecomposition;
use crate::linalg::folded::{Vector, fold};

/// The maximum number of entries in the distinct operators of one party: 256 MB.
const MAX_TABLE_LEN: usize = 1 << 25;
/// With joint crosstalk, each outcome has a term for every combination of detectors: 800 MB in all.
const MAX_TERMS: usize = 1 << 24;
/// The frame of a larger party, with its d⁴ entries, costs more to invert than it saves.
const MAX_INVERTED_PARTY_DIM: usize = 8;
/// Below this dimension, any solve with the frame is quick.
const MIN_PAULI_INVERSE_DIM: usize = 32;
/// A direction counts as undetermined if it moves the predictions this little, relative to a
/// typical one. Kets typed with four digits must not count as new information.
pub const RANK_TOLERANCE: f64 = 3e-4;

/// Outcome i expects tr(Aᵢ X) counts from the source, where X is the state times the brightness.
pub struct Measurement {
    dim: usize,
    products: Products,
    outcomes: usize,
    /// Each Aᵢ is a sum of weighted products. Without joint crosstalk, the sum has one term.
    terms: Vec<Term>,
}

/// The result of [`Measurement::count_by_product`].
pub struct ProductCounts<'a> {
    pub products: &'a Products,
    pub counts: Vec<f64>,
    pub background: Vec<f64>,
    /// The mean loss of the measurement minus that of the products.
    pub loss_offset: f64,
}

struct Term {
    outcome: u32,
    product: u32,
    weight: f64,
}

impl Measurement {
    pub fn new(experiment: &Experiment) -> Result<Self> {
        if let Crosstalk::Joint(matrix) = &experiment.crosstalk {
            let nonzero_count = matrix.iter().filter(|&&probability| probability > 0.0).count();
            let term_count = experiment.outcomes.len() * nonzero_count / matrix.nrows();
            ensure!(term_count <= MAX_TERMS, LimitExceeded: "joint crosstalk needs {term_count} terms, more than the limit of {MAX_TERMS}; use per-qubit readout errors");
        }
        let mut table = ProductTable::new(experiment);
        let mut terms = Vec::with_capacity(experiment.outcomes.len());
        for ((source, exposure), outcome) in
            experiment.outcomes.iter().zip(experiment.exposures()).zip(0..)
        {
            let mut add = |flips: usize, probability: f64| {
                let product = table.product(source, flips)?;
                terms.push(Term { outcome, product, weight: exposure * probability });
                ok(())
            };
            let Crosstalk::Joint(matrix) = &experiment.crosstalk else {
                add(0, 1.0)?;
                continue;
            };
            for (ideal, &probability) in matrix.row(source.detectors).iter().enumerate() {
                if probability > 0.0 {
                    add(source.detectors ^ ideal, probability)?;
                }
            }
        }
        ensure!(!terms.is_empty(), "the crosstalk matrix is zero for every outcome");
        let (products, leaves) = Products::new(&experiment.dims, table.operators, &table.factors);
        terms.iter_mut().for_each(|term| term.product = leaves[term.product as usize]);
        Ok(Self { dim: experiment.dim(), products, outcomes: experiment.outcomes.len(), terms })
    }

    pub fn outcomes(&self) -> usize {
        self.outcomes
    }

    /// The same likelihood as counts of the unweighted products, if each outcome has one product. A
    /// weight then only adds a constant to the loss, and a pass skips its two slowest parts.
    pub fn count_by_product(
        &self,
        counts: &[f64],
        background: &[f64],
    ) -> Option<ProductCounts<'_>> {
        if !self.terms.iter().map(|term| term.outcome as usize).eq(0..self.outcomes) {
            return None;
        }
        let leaves = self.products.leaves();
        let (mut sums, mut backgrounds) =
            (vec![0.0; leaves], vec![0.0; if background.is_empty() { 0 } else { leaves }]);
        for (term, &count) in self.terms.iter().zip(counts).filter(|(_, count)| **count > 0.0) {
            let leaf = term.product as usize;
            if let Some(expected) = background.get(term.outcome as usize) {
                if sums[leaf] > 0.0 || term.weight < 1e-100 {
                    return None;
                }
                backgrounds[leaf] = expected / term.weight;
            }
            sums[leaf] += count;
        }
        let weighted = self
            .terms
            .iter()
            .zip(counts)
            .filter(|&(term, &count)| term.weight != 1.0 && count > 0.0);
        let log_weight: f64 = weighted.map(|(term, count)| count * term.weight.ln()).sum();
        let loss_offset = -log_weight / counts.iter().sum::<f64>();
        Some(ProductCounts {
            products: &self.products,
            counts: sums,
            background: backgrounds,
            loss_offset,
        })
    }

    /// The exact inverse of the frame, if these are Pauli bases of many qubits. With only some of
    /// them, the parties' own inverses would leave hundreds of steps to each solve.
    fn invert_pauli_frame(
        &self,
        weights: &Vector,
        product_weights: &[f64],
    ) -> Option<Preconditioner<'_>> {
        if self.dim < MIN_PAULI_INVERSE_DIM || self.products.max_party_dim() > 2 {
            return None;
        }
        let used: Vec<f64> =
            product_weights.iter().map(|&weight| f64::from(weight > 0.0)).collect();
        let inverse = self.products.pauli_inverse(&used);

        let probe = Vector::from_fn(self.dim * self.dim, |index, _| ((index * index) as f64).sin());
        let image = self.normal_product(weights, &probe);
        let residual = self.normal_product(weights, &inverse(&image)) - &image;
        (residual.norm() <= 1e-11 * image.norm()).then(|| Box::new(inverse) as Preconditioner)
    }
}

impl LinearMap for Measurement {
    fn dim(&self) -> usize {
        self.dim
    }

    fn forward(&self, folded: &[f64]) -> Vector {
        let values = self.products.forward(folded);
        let mut predictions = vec![0.0; self.outcomes];
        for term in &self.terms {
            predictions[term.outcome as usize] +=
                term.weight * values.as_slice()[term.product as usize];
        }
        predictions.into()
    }

    fn adjoint(&self, weights: &[f64]) -> Vector {
        let mut product_weights = vec![0.0; self.products.leaves()];
        for term in &self.terms {
            product_weights[term.product as usize] += term.weight * weights[term.outcome as usize];
        }
        self.products.adjoint(&product_weights)
    }

    fn rounding_depth(&self) -> usize {
        let mut uses = vec![0; self.products.leaves()];
        self.terms.iter().for_each(|term| uses[term.product as usize] += 1);
        self.products.rounding_depth() + uses.into_iter().max().unwrap_or(0) + 1
    }

    fn cost(&self) -> usize {
        self.products.cost() + 4 * self.terms.len()
    }

    /// The weights cancel each outcome's exposure, and divide a product among the outcomes that
    /// repeat it. On a full grid of settings the frame operator is then a tensor product.
    fn frame(&self, _: &Vector) -> Frame<'_> {
        let mut product_weights = vec![0.0; self.products.leaves()];
        self.terms.iter().for_each(|term| product_weights[term.product as usize] += term.weight);
        let mut shared = Vector::zeros(self.outcomes);
        for term in &self.terms {
            shared[term.outcome as usize] += term.weight * product_weights[term.product as usize];
        }
        let weights = shared.map(|shared| if shared > 1e-200 { shared.recip() } else { 0.0 });
        if self.products.max_party_dim() > MAX_INVERTED_PARTY_DIM {
            return Frame { weights, inverse: Box::new(Vector::clone) };
        }
        if let Some(inverse) = self.invert_pauli_frame(&weights, &product_weights) {
            return Frame { weights, inverse };
        }
        let inverses: Vec<_> = self
            .products
            .frames()
            .map(|frame| {
                Eigendecomposition::from_symmetric(&frame)
                    .pseudo_inverse(RANK_TOLERANCE * RANK_TOLERANCE)
            })
            .collect();
        let inverse =
            move |folded: &Vector| self.products.map_parties(&inverses, folded.as_slice());
        Frame { weights, inverse: Box::new(inverse) }
    }
}

/// Collects the distinct operators of each party, and the factors of each product.
struct ProductTable<'a> {
    experiment: &'a Experiment,
    /// For each party, its folded operators.
    operators: Vec<Vec<f64>>,
    /// By party, ket, detector, and whether the orthogonal ket is meant.
    cache: Vec<Vec<[[Option<u32>; 2]; 2]>>,
    /// A qubit's operators by their rounded entries: the ket orthogonal to V is H again.
    by_value: HashMap<(usize, [i64; 4]), u32>,
    factors: Vec<u32>,
}

impl<'a> ProductTable<'a> {
    fn new(experiment: &'a Experiment) -> Self {
        Self {
            experiment,
            operators: vec![Vec::new(); experiment.dims.len()],
            cache: vec![Vec::new(); experiment.dims.len()],
            by_value: HashMap::new(),
            factors: Vec::with_capacity(experiment.outcomes.len() * experiment.dims.len()),
        }
    }

    /// The outcome's product, with the orthogonal ket for each qubit whose bit is set in `flips`.
    fn product(&mut self, outcome: &Outcome, flips: usize) -> Result<u32> {
        let parties = self.operators.len();
        for (party, &ket) in outcome.kets[..parties].iter().enumerate() {
            let [detector, flip] =
                [outcome.detectors, flips].map(|bits| detector_index(party, parties, bits));
            let (cache, id) = (&mut self.cache[party], ket.0 as usize);
            cache.resize(cache.len().max(id + 1), Default::default());
            let factor = match cache[id][detector][flip] {
                Some(index) => index,
                None => self.add_operator((party, ket, detector, flip == 1))?,
            };
            self.cache[party][id][detector][flip] = Some(factor);
            self.factors.push(factor);
        }
        Ok((self.factors.len() / parties - 1) as u32)
    }

    fn add_operator(&mut self, key: (usize, KetId, usize, bool)) -> Result<u32> {
        let (party, ket, detector, is_flipped) = key;
        let (direct, crossed) = match &self.experiment.crosstalk {
            Crosstalk::PerQubit(matrices) => {
                (matrices[party][(detector, detector)], matrices[party][(detector, 1 - detector)])
            }
            _ if is_flipped => (0.0, 1.0),
            _ => (1.0, 0.0),
        };
        let ideal = self.experiment.operator(ket);
        let identity = DMatrix::identity(ideal.nrows(), ideal.nrows());
        let operator = fold(&(ideal.scale(direct - crossed) + identity.scale(crossed)));

        let table = &mut self.operators[party];
        let next = (table.len() / operator.len()) as u32;
        let index = <[f64; 4]>::try_from(&operator[..]).map_or(next, |entries| {
            let rounded = entries.map(|entry| (entry * 2f64.powi(50)).round() as i64);
            *self.by_value.entry((party, rounded)).or_insert(next)
        });
        if index == next {
            ensure!(
                table.len() < MAX_TABLE_LEN,
                LimitExceeded: "there are more than {next} different kets, the limit in this dimension"
            );
            table.extend(operator);
        }
        Ok(index)
    }
}
