//! Jacobi on the matrix families of LAPACK's tests, checked by their two ratios.

use host::linalg::Dyn;
use lbsda_core::Error;
use lbsda_core::domain::Density;
use lbsda_core::linalg::Eigen;
use lbsda_core::linalg::jacobi;
use lbsda_core::traits::{Domain, Entry, Real};
use nalgebra::{Complex, DMatrix, DVector, SMatrix};

use crate::random::Random;
use crate::states::{C, cast, projector};

const MAX_RATIO: f64 = 20.0;

/// `range` is the square root of the largest number of the type.
fn list_families(
    random: &mut Random,
    n: usize,
    complex: bool,
    epsilon: f64,
    range: f64,
) -> Vec<DMatrix<C>> {
    let position = |j: usize| j as f64 / (n as f64 - 1.0).max(1.0);
    let spectra: [&dyn Fn(usize) -> f64; 4] = [
        &|j| 1.0 - position(j) * (1.0 - epsilon),
        &|j| epsilon.powf(position(j)),
        &|j| if j == 0 { 1.0 } else { epsilon },
        &|j| (j % 2) as f64 + 1.0,
    ];
    let mut gaussian =
        || DMatrix::from_columns(&(0..n).map(|_| random.ket(n, complex)).collect::<Vec<_>>());
    let (unitary, square) = (gaussian().qr().q(), gaussian());
    let mut matrices = vec![&square + square.adjoint()];
    matrices.push(
        matrices[0]
            .map_with_location(|j, k, entry| if j.abs_diff(k) <= 1 { entry } else { C::ZERO }),
    );
    for (spectrum, signed) in
        spectra.iter().flat_map(|spectrum| [(spectrum, false), (spectrum, true)])
    {
        let values = DVector::from_fn(n, |j, _| {
            C::from(spectrum(j) * if signed && random.below(2) == 0 { -1.0 } else { 1.0 })
        });
        let diagonal = DMatrix::from_diagonal(&values);
        matrices.extend([&unitary * &diagonal * unitary.adjoint(), diagonal]);
    }
    let graded = |j: usize, k: usize| {
        epsilon.powf((position(j) + position(k)) / 2.0) * [1.0, 0.4, 0.0][j.abs_diff(k).min(2)]
    };
    matrices.push(DMatrix::from_fn(n, n, |j, k| graded(j, k).into()));
    let scaled =
        [range, range * range / 100.0, 1.0 / range, 1e3 / (range * range * epsilon)].map(C::from);
    matrices.extend(
        scaled
            .iter()
            .flat_map(|factor| matrices[..4].iter().map(move |matrix| matrix * *factor))
            .collect::<Vec<_>>(),
    );
    matrices.extend([
        DMatrix::zeros(n, n),
        DMatrix::identity(n, n),
        DMatrix::from_element(n, n, C::ONE),
    ]);
    matrices.push(projector(&random.ket(n, complex)));
    matrices.push(projector(&DVector::from_fn(n, |_, _| C::from(random.below(2) as f64))));
    matrices
}

fn to_f64_entry<E: Entry>(entry: E) -> C {
    C::new(entry.re().to_f64(), entry.im().to_f64())
}

/// ‖A − VΛV*‖ / (‖A‖ n ε) and ‖I − VV*‖ / (n ε), in the 1-norm.
fn compute_error_ratios(
    matrix: &DMatrix<C>,
    values: &[f64],
    vectors: &DMatrix<C>,
    epsilon: f64,
) -> [f64; 2] {
    let n = matrix.nrows();
    let norm = |m: &DMatrix<C>| {
        m.column_iter().map(|column| column.iter().map(|z| z.norm()).sum()).fold(0.0, f64::max)
    };
    let size = norm(matrix).max(f64::MIN_POSITIVE);
    let spectrum = DMatrix::from_diagonal(&DVector::from_iterator(
        n,
        values.iter().map(|value| C::from(value / size)),
    ));
    let residual = matrix.map(|entry| entry / size) - vectors * spectrum * vectors.adjoint();
    assert!(residual.iter().all(|entry| entry.is_finite()));
    [norm(&residual), norm(&(DMatrix::identity(n, n) - vectors * vectors.adjoint()))]
        .map(|error| error / (n as f64 * epsilon))
}

fn check_families<E: Entry>(largest: f64) {
    let (random, epsilon) = (&mut Random::new(1), E::Real::EPSILON.to_f64());
    for n in 1..=20 {
        for (family, matrix) in
            list_families(random, n, E::COMPLEX, epsilon, largest.sqrt()).iter().enumerate()
        {
            let entries: Vec<E> = cast(matrix);
            let (values, basis) = jacobi::decompose::<E, _>(
                Dyn(n),
                &Density::<E, _>::new(Dyn(n)).read(&entries).unwrap(),
            );
            let values: Vec<f64> = values.iter().map(|value| value.to_f64()).collect();
            let vectors = DMatrix::from_fn(n, n, |j, k| to_f64_entry(basis.get(k, j)).conj());
            let errors = compute_error_ratios(
                &DMatrix::from_iterator(n, n, entries.into_iter().map(to_f64_entry)),
                &values,
                &vectors,
                epsilon,
            );
            assert!(
                errors[0] <= MAX_RATIO && errors[1] <= MAX_RATIO,
                "order {n}, family {family}: {errors:?}"
            );
        }
    }
}

#[test]
fn decomposes_real_families() {
    check_families::<f32>(f32::MAX.into());
    check_families::<f64>(f64::MAX);
}

#[test]
fn decomposes_complex_families() {
    check_families::<Complex<f32>>(f32::MAX.into());
    check_families::<Complex<f64>>(f64::MAX);
}

#[test]
fn warm_starts_stay_accurate() {
    let random = &mut Random::new(2);
    let to_f32_matrix =
        |matrix: &DMatrix<C>| SMatrix::<Complex<f32>, 8, 8>::from_column_slice(&cast(matrix));
    let mut matrix = DMatrix::from_element(8, 8, C::ONE);
    let mut eigen = Eigen::new(&to_f32_matrix(&matrix)).unwrap();
    for update in 0..3000 {
        let values = eigen.values().map(f64::from);
        assert!(values.as_slice().is_sorted());
        let vectors =
            DMatrix::from_iterator(8, 8, eigen.vectors().iter().copied().map(to_f64_entry));
        let errors =
            compute_error_ratios(&matrix, values.as_slice(), &vectors, f32::EPSILON.into());
        assert!(errors[0] <= MAX_RATIO && errors[1] <= MAX_RATIO, "update {update}: {errors:?}");
        let change = if update % 500 == 499 { 1.0 } else { 0.02 };
        matrix = matrix * C::from(1.0 - change) + projector(&random.ket(8, true)) * C::from(change);
        eigen.update(&to_f32_matrix(&matrix)).unwrap();
    }
}

#[test]
fn non_finite_update_preserves_state() {
    let mut matrix = SMatrix::<Complex<f32>, 8, 8>::from_element(Complex::ONE);
    let mut eigen = Eigen::new(&matrix).unwrap();
    let before = eigen.values();
    matrix[(1, 2)].im = f32::NAN;
    assert_eq!(eigen.update(&matrix), Err(Error::NotFinite));
    assert_eq!(eigen.values(), before);
}
