//! Expectation values of many tensor products at once.
//!
//! Products that begin with the same factors share their partial traces. For all Pauli bases of
//! six qubits that takes half a million multiplications, where 46,656 kets take 400 million.
//!
//! Hermitian matrices are folded: H is stored as the real matrix Re H + Im H, row by row.

use std::array::from_fn;
use std::ops::Range;

use lbsda_core::linalg::slices::{self, add_scaled};
use nalgebra::DMatrix;

use super::grid::Grid;
use super::{LinearMap, Weigh};
use crate::linalg::folded::{PAULIS, Vector};

/// A cell of a [`Grid`] costs about this much less than a leaf of a tree that shares few factors.
const MAX_CELLS_PER_PRODUCT: usize = 32;
/// 64 MB for one value each.
const MAX_CELLS: usize = 1 << 23;

/// The linear map from a state to its expectation values tr((A₁ ⊗ … ⊗ Aₙ) ρ).
#[derive(Clone, Debug)]
pub struct Products {
    /// The products as a tree: one level for each party, and a leaf for each distinct product.
    levels: Vec<Level>,
    /// Replaces the nodes, where most combinations of the qubits' operators occur. The leaves are
    /// then its cells, and some may belong to no product.
    grid: Option<Grid>,
    /// The entries that [`separate`] mixes, in order.
    quartets: Vec<[u32; 4]>,
    /// For each entry of the tensor that has one index per party, its index in the matrix.
    matrix_indices: Vec<u32>,
}

#[derive(Clone, Debug)]
struct Level {
    dim: usize,
    /// This party's folded operators, one after another.
    operators: Vec<f64>,
    /// The operator of each node.
    nodes: Vec<u32>,
    /// Where the children of each node of the level above begin, and where the last ones end.
    starts: Vec<u32>,
}

impl Level {
    #[inline(always)]
    fn children(&self, parent: usize) -> Range<usize> {
        self.starts[parent] as usize..self.starts[parent + 1] as usize
    }
}

impl Products {
    /// `operators` holds each party's folded operators. `factors` holds, product after product,
    /// an index into them for each party. Also returns the leaf of each product.
    pub fn new(dims: &[usize], operators: Vec<Vec<f64>>, factors: &[u32]) -> (Self, Vec<u32>) {
        let max_cells = MAX_CELLS.min(MAX_CELLS_PER_PRODUCT * factors.len() / dims.len());
        let are_qubits = dims.len() >= Grid::MIN_QUBITS && dims.iter().all(|&dim| dim == 2);
        let grid =
            are_qubits.then(|| Grid::new(&operators)).filter(|grid| grid.cells() <= max_cells);
        let level = |(&dim, operators)| Level { dim, operators, nodes: vec![], starts: vec![] };
        let mut levels: Vec<Level> = dims.iter().zip(operators).map(level).collect();
        let products = factors.chunks(dims.len());
        let leaves = match &grid {
            Some(grid) => products.map(|product| grid.cell(product) as u32).collect(),
            None => Self::build_tree(&mut levels, factors),
        };
        (
            Self { levels, grid, quartets: quartets(dims), matrix_indices: matrix_indices(dims) },
            leaves,
        )
    }

    /// Fills in the nodes of the tree, and returns the leaf of each product.
    fn build_tree(levels: &mut [Level], factors: &[u32]) -> Vec<u32> {
        let mut sorted: Vec<(&[u32], usize)> = factors.chunks(levels.len()).zip(0..).collect();
        sorted.sort_unstable();

        let mut leaves = vec![0; sorted.len()];
        let mut previous: &[u32] = &[];
        levels[0].starts.push(0);
        for (product, index) in sorted {
            let shared = product.iter().zip(previous).take_while(|(a, b)| a == b).count();
            for (party, level) in levels.iter_mut().enumerate().skip(shared) {
                if party > shared {
                    level.starts.push(level.nodes.len() as u32);
                }
                level.nodes.push(product[party]);
            }
            leaves[index] = levels[levels.len() - 1].nodes.len() as u32 - 1;
            previous = product;
        }
        for level in levels {
            level.starts.push(level.nodes.len() as u32);
        }
        leaves
    }

    /// For each party, Σ aaᵀ over its distinct folded operators a. If the leaves are all their
    /// products, then `adjoint` after `forward` is the tensor product of these maps.
    pub fn frames(&self) -> impl Iterator<Item = DMatrix<f64>> {
        self.levels.iter().map(|level| {
            let size = level.dim * level.dim;
            let operators =
                DMatrix::from_column_slice(size, level.operators.len() / size, &level.operators);
            &operators * operators.transpose()
        })
    }

    /// Applies the tensor product of one linear map for each party to a folded matrix.
    pub fn map_parties(&self, maps: &[DMatrix<f64>], folded: &[f64]) -> Vector {
        let (tensor, scratch) = self.to_tensor(folded);
        self.to_matrix(&Self::map_tensor(maps, tensor), scratch)
    }

    /// For qubits, the pseudo-inverse of Σ wᵢaᵢaᵢᵀ over the leaves, taken as diagonal in the Pauli
    /// strings. That is exact for any set of complete Pauli bases.
    pub fn pauli_inverse(&self, weights: &[f64]) -> impl Fn(&Vector) -> Vector + use<'_> {
        let strings = DMatrix::from_row_slice(4, 4, PAULIS.as_flattened()) / 2f64.sqrt();
        let mut squared = self.clone();
        for level in &mut squared.levels {
            let operators =
                DMatrix::from_column_slice(4, level.operators.len() / 4, &level.operators);
            level.operators = (&strings * operators).iter().map(|part| part * part).collect();
        }
        let operators: Vec<_> =
            squared.levels.iter().map(|level| level.operators.clone()).collect();
        squared.grid = self.grid.as_ref().map(|_| Grid::new(&operators));
        let (diagonal, _) = self.to_tensor(squared.adjoint(weights).as_slice());
        let [to_pauli, from_pauli] =
            [strings.clone(), strings.transpose()].map(|map| vec![map; self.levels.len()]);
        move |folded| {
            let (tensor, scratch) = self.to_tensor(folded.as_slice());
            let mut parts = Self::map_tensor(&to_pauli, tensor);
            // The identity has the largest entry. Entries from rounding alone are far smaller.
            for (part, &entry) in parts.iter_mut().zip(&diagonal) {
                *part = if entry > 1e-10 * diagonal[0] { *part / entry } else { 0.0 };
            }
            self.to_matrix(&Self::map_tensor(&from_pauli, parts), scratch)
        }
    }

    fn map_tensor(maps: &[DMatrix<f64>], mut tensor: Vec<f64>) -> Vec<f64> {
        let mut mapped = tensor.clone();
        // Each map takes the first index and puts its result last, so the indices end in their original order.
        for map in maps {
            let (size, rest) = (map.nrows(), tensor.len() / map.nrows());
            for (index, out) in mapped.chunks_exact_mut(size).enumerate() {
                out.fill(0.0);
                for (first, column) in map.as_slice().chunks_exact(size).enumerate() {
                    let entry = tensor[first * rest + index];
                    out.iter_mut().zip(column).for_each(|(out, factor)| *out += entry * factor);
                }
            }
            std::mem::swap(&mut tensor, &mut mapped);
        }
        tensor
    }

    /// A folded matrix as a tensor with one index for each party, and a buffer of the same size.
    fn to_tensor(&self, folded: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let mut matrix = folded.to_vec();
        self.quartets.iter().for_each(|&quartet| separate(quartet, &mut matrix));
        (self.matrix_indices.iter().map(|&index| matrix[index as usize]).collect(), matrix)
    }

    fn to_matrix(&self, tensor: &[f64], mut buffer: Vec<f64>) -> Vector {
        for (&index, &value) in self.matrix_indices.iter().zip(tensor) {
            buffer[index as usize] = value;
        }
        self.quartets.iter().rev().for_each(|&quartet| separate(quartet, &mut buffer));
        buffer.into()
    }

    /// The dimension of the largest party.
    pub fn max_party_dim(&self) -> usize {
        self.levels.iter().map(|level| level.dim).max().unwrap_or(0)
    }

    pub fn leaves(&self) -> usize {
        let tree_leaves = || self.levels.last().map_or(0, |level| level.nodes.len());
        self.grid.as_ref().map_or_else(tree_leaves, Grid::cells)
    }
}

impl LinearMap for Products {
    fn dim(&self) -> usize {
        self.matrix_indices.len().isqrt()
    }

    /// The expectation value of every leaf.
    fn forward(&self, folded: &[f64]) -> Vector {
        let (tensor, mut scratch) = self.to_tensor(folded);
        if let Some(grid) = &self.grid {
            return grid.forward(&tensor).into();
        }
        let mut values = vec![0.0; self.leaves()];
        trace_out(&self.levels, 0, &tensor, &mut scratch, &mut values);
        values.into()
    }

    fn adjoint(&self, weights: &[f64]) -> Vector {
        let mut tensor = vec![0.0; self.matrix_indices.len()];
        if let Some(grid) = &self.grid {
            return self.to_matrix(&grid.adjoint(weights), tensor);
        }
        let mut scratch = tensor.clone();
        accumulate_leaves(&self.levels, 0, &mut tensor, &mut scratch, weights);
        self.to_matrix(&tensor, scratch)
    }

    fn round_trip(&self, folded: &[f64], weigh: &Weigh) -> Vector {
        let Some(grid) = &self.grid else {
            let mut values = self.forward(folded);
            weigh(0, values.as_mut_slice());
            return self.adjoint(values.as_slice());
        };
        let (tensor, scratch) = self.to_tensor(folded);
        self.to_matrix(&grid.round_trip(&tensor, weigh), scratch)
    }

    fn rounding_depth(&self) -> usize {
        let max_children =
            |level: &Level| level.starts.windows(2).map(|ends| ends[1] - ends[0]).max();
        let sums = self.levels.iter().filter_map(max_children).sum::<u32>() as usize;
        self.grid.as_ref().map_or(sums, Grid::rounding_depth) + 4 * self.levels.len()
    }

    fn cost(&self) -> usize {
        let sum = |below: (usize, usize), level: &Level| {
            let size = below.1 * level.dim * level.dim;
            (below.0 + level.nodes.len() * size, size)
        };
        self.grid.as_ref().map_or(self.levels.iter().rev().fold((0, 1), sum).0, Grid::cost)
    }
}

/// Over all [`quartets`], turns fold(A ⊗ B) into fold(A) ⊗ fold(B) and back. The two differ in the
/// sign of Im A ⊗ Im B, which is the part that is antisymmetric in both factors.
#[inline(always)]
fn separate(quartet: [u32; 4], matrix: &mut [f64]) {
    let [a, b, c, d] = quartet.map(|index| index as usize);
    let correction = ((matrix[a] + matrix[b]) - (matrix[c] + matrix[d])) / 2.0;
    matrix[a] -= correction;
    matrix[b] -= correction;
    matrix[c] += correction;
    matrix[d] += correction;
}

/// For each party as A, with the parties after it as B: an entry, and where it goes when both
/// factors are transposed, when B is, and when A is.
fn quartets(dims: &[usize]) -> Vec<[u32; 4]> {
    let dim: usize = dims.iter().product();
    let pairs = |size: usize| (0..size).flat_map(|row| (0..row).map(move |column| (row, column)));
    let (mut quartets, mut block) = (Vec::new(), dim);
    for &size in dims {
        let (starts, inner) = ((0..dim).step_by(block), block / size);
        for corner in
            starts.clone().flat_map(|top| starts.clone().map(move |left| top * dim + left))
        {
            for (j, k) in pairs(size) {
                let (lower, upper) =
                    (corner + (j * dim + k) * inner, corner + (k * dim + j) * inner);
                quartets.extend(pairs(inner).map(|(m, n)| {
                    let (mn, nm) = (m * dim + n, n * dim + m);
                    [lower + mn, upper + nm, lower + nm, upper + mn].map(|index| index as u32)
                }));
            }
        }
        block = inner;
    }
    quartets
}

fn matrix_indices(dims: &[usize]) -> Vec<u32> {
    let dim: usize = dims.iter().product();
    dims.iter().fold(vec![0], |outer, &size| {
        let entries = move |corner: u32| {
            let index = move |entry| corner as usize * size + entry / size * dim + entry % size;
            (0..size * size).map(move |entry| index(entry) as u32)
        };
        outer.into_iter().flat_map(entries).collect()
    })
}

/// Contracts the first index of `tensor` with each child of `parent`, and so on to the leaves.
fn trace_out(
    levels: &[Level],
    parent: usize,
    tensor: &[f64],
    scratch: &mut [f64],
    out: &mut [f64],
) {
    match levels {
        [] => out[parent] = tensor[0],
        [first, second] if (first.dim, second.dim) == (2, 2) => {
            let (rows, operators) =
                (tensor.as_chunks::<4>().0, second.operators.as_chunks::<4>().0);
            for node in first.children(parent) {
                let a = first.operators.as_chunks::<4>().0[first.nodes[node] as usize];
                let traced: [f64; 4] =
                    from_fn(|entry_index| dot(a, from_fn(|row| rows[row][entry_index])));
                let leaves = second.children(node);
                for (out, &b) in out[leaves.clone()].iter_mut().zip(&second.nodes[leaves]) {
                    *out = dot(operators[b as usize], traced);
                }
            }
        }
        [level, below @ ..] => {
            let size = level.dim * level.dim;
            let (traced, scratch) = scratch.split_at_mut(tensor.len() / size);
            for node in level.children(parent) {
                let operator = &level.operators[level.nodes[node] as usize * size..][..size];
                if let [value] = traced {
                    *value = slices::dot(operator, tensor);
                } else {
                    traced.fill(0.0);
                    for (row, &entry) in
                        operator.iter().enumerate().filter(|(_, value)| **value != 0.0)
                    {
                        add_scaled(traced, entry, &tensor[row * traced.len()..][..traced.len()]);
                    }
                }
                trace_out(below, node, traced, scratch, out);
            }
        }
    }
}

/// The transpose of [`trace_out`]: adds the weighted products below `parent` to `tensor`.
fn accumulate_leaves(
    levels: &[Level],
    parent: usize,
    tensor: &mut [f64],
    scratch: &mut [f64],
    weights: &[f64],
) {
    match levels {
        [] => tensor[0] += weights[parent],
        [first, second] if (first.dim, second.dim) == (2, 2) => {
            let operators = second.operators.as_chunks::<4>().0;
            for node in first.children(parent) {
                let (leaves, mut rest) = (second.children(node), [0.0; 4]);
                for (weight, &b) in weights[leaves.clone()].iter().zip(&second.nodes[leaves]) {
                    rest = from_fn(|entry_index| {
                        rest[entry_index] + weight * operators[b as usize][entry_index]
                    });
                }
                let a = first.operators.as_chunks::<4>().0[first.nodes[node] as usize];
                for (row, entry) in tensor.as_chunks_mut::<4>().0.iter_mut().zip(a) {
                    *row = from_fn(|entry_index| row[entry_index] + entry * rest[entry_index]);
                }
            }
        }
        [level, below @ ..] => {
            let size = level.dim * level.dim;
            let (rest, scratch) = scratch.split_at_mut(tensor.len() / size);
            for node in level.children(parent) {
                rest.fill(0.0);
                accumulate_leaves(below, node, rest, scratch, weights);
                let operator = &level.operators[level.nodes[node] as usize * size..][..size];
                if let [weight] = rest {
                    add_scaled(tensor, *weight, operator);
                } else {
                    for (row, &entry) in
                        operator.iter().enumerate().filter(|(_, value)| **value != 0.0)
                    {
                        add_scaled(&mut tensor[row * rest.len()..][..rest.len()], entry, rest);
                    }
                }
            }
        }
    }
}

/// Nearly all nodes belong to the last two qubits, where a loop's overhead would dominate.
#[inline(always)]
fn dot(a: [f64; 4], b: [f64; 4]) -> f64 {
    (a[0] * b[0] + a[2] * b[2]) + (a[1] * b[1] + a[3] * b[3])
}
