//! Expectation values of all products of a few operators for each qubit.
//!
//! The map is a tensor product, and is applied one qubit at a time (Shang, Zhang and Ng, 2017).
//! Vector instructions run along the second half of the qubits while the first half is expanded.
//! The second half is then expanded for eight results at a time, in a panel that stays in the cache.

use std::array::from_fn;

use crate::linalg::kernels::{LANES, Lanes, add_product, map_parallel, task_len, with_fma};

/// The entries of a qubit's folded operator.
const OPERATOR_LEN: usize = 4;
type Qubit = Vec<[f64; OPERATOR_LEN]>;

/// Its cells are ordered by panel, then by the second half's operators, then by lane.
#[derive(Clone, Debug)]
pub struct Grid {
    halves: [Vec<Qubit>; 2],
}

impl Grid {
    /// With fewer, a half would not fill the lanes.
    pub const MIN_QUBITS: usize = 4;

    /// From each qubit's folded operators.
    pub fn new(operators: &[Vec<f64>]) -> Self {
        let qubits = |operators: &[Vec<f64>]| {
            operators.iter().map(|operators| operators.as_chunks().0.to_vec()).collect()
        };
        let (first, second) = operators.split_at(operators.len().div_ceil(2));
        Self { halves: [qubits(first), qubits(second)] }
    }

    pub fn cells(&self) -> usize {
        self.products(0).div_ceil(LANES).saturating_mul(self.products(1)).saturating_mul(LANES)
    }

    /// The cell of the product with this operator for each qubit.
    pub fn cell(&self, factors: &[u32]) -> usize {
        let index = |half: usize, factors: &[u32]| {
            let digits = self.halves[half].iter().zip(factors);
            digits.fold(0, |index, (qubit, &factor)| index * qubit.len() + factor as usize)
        };
        let (row, column) = (index(0, factors), index(1, &factors[self.halves[0].len()..]));
        (row / LANES * self.products(1) + column) * LANES + row % LANES
    }

    /// The value of every cell, from a tensor with one index for each qubit.
    pub fn forward(&self, tensor: &[f64]) -> Vec<f64> {
        let (mut rows, mut values) = (self.expand_rows(tensor), vec![0.0; self.cells()]);
        self.for_each_panel(
            &mut rows,
            values.chunks_mut(self.panel_len()),
            |rows, out, buffers| {
                out.copy_from_slice(self.expand_panel(rows, buffers));
            },
        );
        values
    }

    /// The tensor of the sum of all cells, each times its weight.
    pub fn adjoint(&self, weights: &[f64]) -> Vec<f64> {
        let mut rows = self.row_buffers();
        self.for_each_panel(
            &mut rows,
            weights.chunks(self.panel_len()),
            |rows, weights, buffers| {
                buffers.front()[..weights.len()].copy_from_slice(weights);
                self.contract_panel(rows, buffers);
            },
        );
        self.contract_rows(rows)
    }

    /// The adjoint of the values, after `weigh` has changed those from a given cell on.
    pub fn round_trip(&self, tensor: &[f64], weigh: impl Fn(usize, &mut [f64]) + Sync) -> Vec<f64> {
        let mut rows = self.expand_rows(tensor);
        let starts = (0..self.cells()).step_by(self.panel_len());
        self.for_each_panel(&mut rows, starts, |rows, first, buffers| {
            weigh(first, self.expand_panel(rows, buffers));
            self.contract_panel(rows, buffers);
        });
        self.contract_rows(rows)
    }

    /// The approximate time of one direction, in the multiply-adds of a plain loop.
    pub fn cost(&self) -> usize {
        OPERATOR_LEN * self.cells().max(self.entries(0) * self.entries(1))
    }

    /// The maximum number of roundings of a weight in [`adjoint`](Self::adjoint).
    pub fn rounding_depth(&self) -> usize {
        self.halves.iter().flatten().map(Vec::len).sum()
    }

    fn products(&self, half: usize) -> usize {
        self.halves[half].iter().fold(1, |product, qubit| qubit.len().saturating_mul(product))
    }

    fn entries(&self, half: usize) -> usize {
        OPERATOR_LEN.pow(self.halves[half].len() as u32)
    }

    fn panel_len(&self) -> usize {
        self.products(1) * LANES
    }

    /// The maximum number of entries of a half at any stage.
    fn max_len(&self, half: usize) -> usize {
        self.halves[half].iter().map(|qubit| qubit.len().max(OPERATOR_LEN)).product()
    }

    fn row_buffers(&self) -> DoubleBuffer {
        DoubleBuffer::new(self.max_len(0).next_multiple_of(LANES) * self.entries(1))
    }

    /// A row of the second half's entries for each product of the first half.
    fn expand_rows(&self, tensor: &[f64]) -> DoubleBuffer {
        let mut rows = self.row_buffers();
        rows.front()[..tensor.len()].copy_from_slice(tensor);
        rows.expand(&self.halves[0], self.entries(1) / LANES);
        rows.front()[self.products(0) * self.entries(1)..].fill(0.0);
        rows
    }

    fn contract_rows(&self, mut rows: DoubleBuffer) -> Vec<f64> {
        rows.contract(&self.halves[0], self.entries(1) / LANES);
        rows.front()[..self.entries(0) * self.entries(1)].to_vec()
    }

    /// Calls `visit` with the rows of every panel, and its item.
    fn for_each_panel<T: Send>(
        &self,
        rows: &mut DoubleBuffer,
        items: impl Iterator<Item = T>,
        visit: impl Fn(&mut [f64], T, &mut DoubleBuffer) + Sync,
    ) {
        let len = task_len(self.products(0).div_ceil(LANES), 12 * self.cost());
        let mut panels = rows.front().chunks_exact_mut(LANES * self.entries(1)).zip(items);
        let tasks = std::iter::from_fn(|| {
            Some(panels.by_ref().take(len).collect::<Vec<_>>()).filter(|task| !task.is_empty())
        });
        map_parallel(tasks, |task| {
            let mut buffers = DoubleBuffer::new(self.max_len(1) * LANES);
            task.into_iter().for_each(|(rows, item)| visit(rows, item, &mut buffers));
        });
    }

    fn expand_panel<'a>(&self, rows: &[f64], buffers: &'a mut DoubleBuffer) -> &'a mut [f64] {
        let (rows, width) = (rows.as_chunks::<LANES>().0, self.entries(1) / LANES);
        let tiles = buffers.front().as_chunks_mut::<LANES>().0.as_chunks_mut::<LANES>().0;
        for (position, tile) in tiles[..width].iter_mut().enumerate() {
            let rows: [&Lanes; LANES] = from_fn(|row| &rows[row * width + position]);
            *tile = from_fn(|column| from_fn(|row| rows[row][column]));
        }
        buffers.expand(&self.halves[1], 1);
        &mut buffers.front()[..self.panel_len()]
    }

    fn contract_panel(&self, rows: &mut [f64], buffers: &mut DoubleBuffer) {
        buffers.contract(&self.halves[1], 1);
        let (rows, width) = (rows.as_chunks_mut::<LANES>().0, self.entries(1) / LANES);
        let tiles = buffers.front().as_chunks::<LANES>().0.as_chunks::<LANES>().0;
        for (position, tile) in tiles[..width].iter().enumerate() {
            (0..LANES)
                .for_each(|row| rows[row * width + position] = from_fn(|column| tile[column][row]));
        }
    }
}

/// Two buffers that are swapped after each stage. The first holds the tensor.
struct DoubleBuffer([Vec<f64>; 2]);

impl DoubleBuffer {
    fn new(len: usize) -> Self {
        Self([(); 2].map(|()| vec![0.0; len + LANES]))
    }

    fn front(&mut self) -> &mut [f64] {
        aligned(&mut self.0[0]).as_flattened_mut()
    }

    /// Replaces each qubit's index of entries by one of operators. `width` vectors follow the last.
    fn expand(&mut self, qubits: &[Qubit], width: usize) {
        let (mut outer, mut inner) = (1, width * OPERATOR_LEN.pow(qubits.len() as u32));
        for qubit in qubits {
            inner /= OPERATOR_LEN;
            let [from, to] = self.0.each_mut().map(|buffer| aligned(buffer));
            expand_qubit(qubit, &from[..outer * OPERATOR_LEN * inner], to, inner);
            self.0.swap(0, 1);
            outer *= qubit.len();
        }
    }

    /// The transpose of [`expand`](Self::expand).
    fn contract(&mut self, qubits: &[Qubit], width: usize) {
        let (mut outer, mut inner) = (qubits.iter().map(Vec::len).product::<usize>(), width);
        for qubit in qubits.iter().rev() {
            outer /= qubit.len();
            let [from, to] = self.0.each_mut().map(|buffer| aligned(buffer));
            contract_qubit(qubit, from, &mut to[..outer * OPERATOR_LEN * inner], inner);
            self.0.swap(0, 1);
            inner *= OPERATOR_LEN;
        }
    }
}

/// A vector that straddles two cache lines takes twice as long to move.
fn aligned(buffer: &mut [f64]) -> &mut [Lanes] {
    let (start, len) = (buffer.as_ptr().align_offset(size_of::<Lanes>()), buffer.len() - LANES);
    buffer[start.min(LANES)..][..len].as_chunks_mut().0
}

fn expand_qubit(qubit: &Qubit, from: &[Lanes], to: &mut [Lanes], inner: usize) {
    let blocks =
        from.chunks_exact(OPERATOR_LEN * inner).zip(to.chunks_exact_mut(qubit.len() * inner));
    with_fma(
        #[inline(always)]
        || {
            for (from, to) in blocks {
                for position in 0..inner {
                    let entries: [Lanes; OPERATOR_LEN] =
                        from_fn(|entry| from[entry * inner + position]);
                    for (index, operator) in qubit.iter().enumerate() {
                        let mut sum = [-0.0; LANES];
                        for entry in 0..OPERATOR_LEN {
                            sum = add_product(sum, entries[entry], [operator[entry]; LANES]);
                        }
                        to[index * inner + position] = sum;
                    }
                }
            }
        },
    );
}

fn contract_qubit(qubit: &Qubit, from: &[Lanes], to: &mut [Lanes], inner: usize) {
    let blocks =
        from.chunks_exact(qubit.len() * inner).zip(to.chunks_exact_mut(OPERATOR_LEN * inner));
    with_fma(
        #[inline(always)]
        || {
            for (from, to) in blocks {
                for position in 0..inner {
                    let mut sums = [[0.0; LANES]; OPERATOR_LEN];
                    for (index, operator) in qubit.iter().enumerate() {
                        let weight = from[index * inner + position];
                        for (sum, &entry) in sums.iter_mut().zip(operator) {
                            *sum = add_product(*sum, weight, [entry; LANES]);
                        }
                    }
                    for (entry, sum) in sums.into_iter().enumerate() {
                        to[entry * inner + position] = sum;
                    }
                }
            }
        },
    );
}
