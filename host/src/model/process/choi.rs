//! The algebra of Choi matrices, whose left tensor factor is the input.

use nalgebra::{Complex, DMatrix, Dyn};

use crate::linalg::folded::{Matrix, PAULIS, Vector, congruence, product, unfold};

/// Tr_out J, with both in the real form of [`fold`](crate::linalg::folded::fold). An input ρ
/// survives with probability tr(ρᵀ Tr_out J).
pub fn trace_output(choi: &[f64]) -> Vector {
    let dim = choi.len().isqrt().isqrt();
    Vector::from_fn(dim * dim, |entry, _| block_diagonal(entry, dim).map(|index| choi[index]).sum())
}

/// Adds `input` ⊗ I, both folded. This is the adjoint of [`trace_output`].
pub fn add_on_input(choi: &mut [f64], input: &Vector) {
    let dim = input.len().isqrt();
    for (entry, value) in input.iter().enumerate() {
        block_diagonal(entry, dim).for_each(|index| choi[index] += value);
    }
}

/// The indices of the diagonal of the block |i⟩⟨j|, for the `entry` i·dim + j.
fn block_diagonal(entry: usize, dim: usize) -> impl Iterator<Item = usize> {
    let (row, column) = (entry / dim * dim, entry % dim * dim);
    (0..dim).map(move |output| (row + output) * dim * dim + column + output)
}

/// (B ⊗ I)† J (B ⊗ I).
pub fn congruence_on_input(factor: &Matrix, choi: Matrix) -> Matrix {
    let (dim, size) = (factor.nrows(), choi.nrows());
    // The input is the slowest index of a column, so B acts on the columns of a taller matrix.
    let times_factor = |matrix: Matrix| {
        let tall = matrix.reshape_generic(Dyn(size * dim), Dyn(dim));
        product(&tall, factor).reshape_generic(Dyn(size), Dyn(size))
    };
    times_factor(times_factor(choi).adjoint())
}

/// All tensor products of one of the `factors` for each qubit, with the left one changing slowest.
pub fn list_tensor_products(factors: &[Matrix], qubits: usize) -> Vec<Matrix> {
    (0..qubits).fold(vec![Matrix::identity(1, 1)], |products, _| {
        products.iter().flat_map(|left| factors.iter().map(|right| left.kronecker(right))).collect()
    })
}

/// The Pauli transfer matrix, Rᵢⱼ = tr(Pᵢ E(Pⱼ))/d, in the order of [`format_pauli_name`].
pub fn transfer_matrix(choi: &Matrix) -> DMatrix<f64> {
    let (size, dim) = (choi.nrows(), choi.nrows().isqrt());
    // This takes the stacked columns of ρ to those of E(ρ).
    let superoperator = Matrix::from_fn(size, size, |to, from| {
        choi[(from % dim * dim + to % dim, from / dim * dim + to / dim)]
    });
    let strings = list_tensor_products(&PAULIS.map(|pauli| unfold(&pauli)), dim.ilog2() as usize);
    let stacked = Matrix::from_iterator(size, size, strings.iter().flatten().copied());
    congruence(&stacked, &superoperator).map(|entry: Complex<f64>| entry.re / dim as f64)
}

/// The Pauli string of a row or column of the transfer matrix: II, IX, IY, IZ, XI and so on.
pub fn format_pauli_name(index: usize, qubits: usize) -> String {
    (0..qubits).rev().map(|position| ['I', 'X', 'Y', 'Z'][(index >> (2 * position)) & 3]).collect()
}
