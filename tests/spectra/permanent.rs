//! `permanent`.

use host::analysis::permanent;
use host::formats::permanent::SquareMatrix;
use host::solver::Settings;
use nalgebra::{Complex, DMatrix};

use crate::files::{Files, join_values, number};
use crate::random::Random;

type Matrix = DMatrix<Complex<f64>>;

fn write_matrix(matrix: &Matrix, digits: usize) -> Files {
    let cell = |z: &Complex<f64>| format!("{:.digits$e}{:+.digits$e}j", z.re, z.im);
    Files::new().with(
        "m.csv",
        join_values(matrix.row_iter().map(|row| join_values(row.iter().map(cell), ",")), "\n"),
    )
}

fn bounds(matrix: &Matrix) -> [f64; 2] {
    let result = write_matrix(matrix, 16).json("permanent @m.csv");
    ["log_lower", "log_upper"].map(|key| number(&result[key]))
}

fn random_matrix(order: usize, rank: usize, is_complex: bool, random: &mut Random) -> Matrix {
    let entry =
        |_, _| Complex::new(random.normal(), if is_complex { random.normal() } else { 0.0 });
    let factor = Matrix::from_fn(rank, order, entry);
    factor.adjoint() * factor
}

/// Sums over the sets of columns that the first rows use.
fn exact_permanent(matrix: &Matrix) -> f64 {
    let mut sums = vec![Complex::new(1.0, 0.0)];
    for set in 1..1usize << matrix.nrows() {
        let row = set.count_ones() as usize - 1;
        let columns = (0..matrix.nrows()).filter(|column| set >> column & 1 == 1);
        sums.push(columns.map(|column| sums[set ^ 1 << column] * matrix[(row, column)]).sum());
    }
    sums[sums.len() - 1].re
}

fn log_factorial(n: usize) -> f64 {
    (1..=n).map(|k| (k as f64).ln()).sum()
}

/// The guaranteed distance between the bounds.
fn max_distance(n: usize) -> f64 {
    n as f64 * ((n as f64).ln() + std::f64::consts::EULER_GAMMA) - log_factorial(n) + 0.01
}

#[test]
fn bounds_enclose_exact_permanent() {
    let mut random = Random::new(1);
    for order in 1..=12 {
        for (rank, is_complex) in (1..=order).flat_map(|rank| [(rank, false), (rank, true)]) {
            let matrix = random_matrix(order, rank, is_complex, &mut random);
            let ([lower, upper], exact) = (bounds(&matrix), exact_permanent(&matrix).ln());
            assert!(lower <= exact && exact <= upper, "{order}, {rank}: {lower} {exact} {upper}");
            assert!(upper - lower <= max_distance(order));
        }
    }
}

#[test]
fn upper_bound_is_tight_for_identity_and_ones() {
    for order in [1, 2, 8, 100] {
        let ones = Matrix::repeat(order, order, 1.0.into());
        for (matrix, exact) in [(Matrix::identity(order, order), 0.0), (ones, log_factorial(order))]
        {
            let [lower, upper] = bounds(&matrix);
            assert!(
                lower <= exact && exact <= upper && upper < exact + 0.01,
                "{order}: {lower} {upper}"
            );
        }
    }
}

#[test]
fn scaling_shifts_log_bounds() {
    let matrix = random_matrix(100, 100, true, &mut Random::new(2));
    let scale = |i: usize| 10f64.powi(i as i32 * 2 - 90);
    let scaled = matrix.map_with_location(|i, j, entry| entry * scale(i) * scale(j));
    let shift: f64 = (0..100).map(|i| 2.0 * scale(i).ln()).sum();
    let [lower, upper] = bounds(&matrix);
    crate::files::assert_near(&bounds(&scaled), &[lower + shift, upper + shift], 0.01);
    assert!(upper - lower <= max_distance(100));
}

#[test]
fn accepts_rounded_singular_matrix() {
    let matrix = random_matrix(30, 3, true, &mut Random::new(3));
    let rounded = write_matrix(&matrix, 5).json("permanent @m.csv");
    assert!((number(&rounded["log_upper"]) - bounds(&matrix)[1]).abs() < 0.01);
}

#[test]
fn zero_row_gives_zero_permanent() {
    for text in ["2,0,1\n0,0,0\n1,0,2", "0"] {
        let files = Files::new().with("m.csv", text);
        let result = files.json("permanent @m.csv");
        assert!(result["log_upper"].is_null() && result["upper"] == 0.0, "{result}");
        assert!(files.text("permanent @m.csv").contains("exactly 0"));
    }
}

#[test]
fn ignores_text_columns() {
    let result =
        Files::new().with("m.csv", "a,b,note\n1,1,first\n1,1,second").json("permanent @m.csv");
    assert!((number(&result["upper"]) - 2.0).abs() < 1e-6);
}

#[test]
fn rejects_invalid_matrices() {
    for (text, reason) in [
        ("2,1\n0,2", "row 2, column 1: the matrix is not Hermitian"),
        ("2,1j\n1j,2", "not Hermitian"),
        ("1+1j", "not real"),
        ("1,2\n2,1", "not positive semidefinite"),
        ("-1,0\n0,1", "not positive semidefinite"),
        ("0,1\n1,1", "not positive semidefinite"),
        ("1,1,0\n1,1,1\n0,1,1", "eigenvalue -4.142e-1"),
        ("1,1.0001\n1.0001,1", "not positive semidefinite"),
        ("1,0,0\n0,1,0", "not square"),
    ] {
        Files::new().with("m.csv", text).assert_command_rejected("permanent @m.csv", reason);
    }
}

#[test]
fn large_matrices_converge_in_150_iterations() {
    let toeplitz = Matrix::from_fn(100, 100, |i, j| 0.9f64.powi(i.abs_diff(j) as i32).into());
    let blocks = Matrix::from_fn(100, 100, |i, j| f64::from(i / 4 == j / 4).into());
    let complex = random_matrix(80, 40, true, &mut Random::new(2));

    for matrix in [&toeplitz, &blocks, &complex] {
        let result = permanent::bounds(
            &SquareMatrix::new("m", matrix.clone()).unwrap(),
            &Settings::default(),
        )
        .unwrap();
        assert!(result.solution.iterations <= 150, "{}", result.solution.iterations);
        assert!(result.log_upper - result.log_lower <= 1.01 * max_distance(result.order));
    }
}

#[test]
fn bounds_enclose_block_diagonal_permanent() {
    // Each of the 25 blocks of ones has the permanent 4!.
    let [lower, upper] =
        bounds(&Matrix::from_fn(100, 100, |i, j| f64::from(i / 4 == j / 4).into()));
    assert!((lower..=upper).contains(&(25.0 * log_factorial(4))));
}
