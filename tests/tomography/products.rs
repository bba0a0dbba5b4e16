//! The fast transform, against explicit Kronecker products.

use host::linalg::folded::fold;
use host::model::LinearMap;
use host::model::product::Products;
use rand_core::Rng;

use crate::lab::*;

#[test]
fn products_match_kronecker_matrices() {
    let mut rng = rng(40);
    for dims in [&[5][..], &[2, 2], &[3, 2], &[2, 3, 4], &[3, 2, 2], &[2; 4], &[2; 5], &[2; 7]] {
        let mut three = |&dim: &usize| [0; 3].map(|_| pure(&random_ket(dim, &mut rng)));
        let operators: Vec<_> = dims.iter().map(&mut three).collect();
        // Drawn with repeats and in no order. They fill enough of a grid for four and five qubits.
        let factors: Vec<u32> = (0..40 * dims.len()).map(|_| rng.next_u32() % 3).collect();
        let matrices = factors.chunks(dims.len()).map(|product| {
            let factors = product.iter().zip(&operators).map(|(&index, all)| &all[index as usize]);
            factors.fold(Matrix::identity(1, 1), |all, factor| all.kronecker(factor))
        });
        let folded = operators.iter().map(|party| party.iter().flat_map(fold).collect()).collect();
        let (products, leaves) = Products::new(dims, folded, &factors);

        let state = random_state(dims.iter().product(), 41);
        let values = products.forward(&fold(&state));
        let mut sum = state.scale(0.0);
        let mut weights = vec![0.0; products.leaves()];
        for (matrix, leaf) in matrices.zip(leaves) {
            let value = values[leaf as usize];
            weights[leaf as usize] += value;
            assert_near(value, (&matrix * &state).trace().re, 1e-14);
            sum += matrix.scale(value);
        }
        for (actual, expected) in products.adjoint(&weights).iter().copied().zip(fold(&sum)) {
            assert_near(actual, expected, 1e-13);
        }
    }
}
