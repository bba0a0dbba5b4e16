//! A simulator that shares no code with the product: states, exact counts and files.

use nalgebra::{Complex, DMatrix, DVector};
use rand_core::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_xorshift::XorShiftRng;
use serde_json::Value;
use tempfile::TempDir;

use crate::cli;

pub type Ket = DVector<Complex<f64>>;
pub type Matrix = DMatrix<Complex<f64>>;

/// James, Kwiat, Munro and White, Phys. Rev. A 64, 052312 (2001).
pub const JAMES: &str = "setting,counts\nHH,34749\nHV,324\nVV,35805\nVH,444\nRH,16324\nRV,17521\n\
    DV,13441\nDH,16901\nDR,17932\nDD,32028\nRD,15132\nHD,17238\nVD,13171\nVL,17170\nHL,16722\n\
    RL,33586\n";

pub fn rng(seed: u64) -> XorShiftRng {
    XorShiftRng::seed_from_u64(seed)
}

pub fn ket(letters: &str) -> Ket {
    letters.chars().fold(Ket::from_element(1, Complex::ONE), |all, letter| {
        let (one, i) = (Complex::ONE, Complex::I);
        let pair = match letter {
            'H' => [one, Complex::ZERO],
            'V' => [Complex::ZERO, one],
            'D' => [one, one],
            'A' => [one, -one],
            'R' => [one, i],
            'L' => [one, -i],
            _ => panic!("{letter} names no state"),
        };
        all.kronecker(&Ket::from_column_slice(&pair).normalize())
    })
}

pub fn pure(ket: &Ket) -> Matrix {
    (ket * ket.adjoint()).unscale(ket.norm_squared())
}

pub fn random_ket(dim: usize, rng: &mut XorShiftRng) -> Ket {
    let mut normal = || StandardNormal.sample(rng);
    Ket::from_fn(dim, |_, _| Complex::new(normal(), normal())).normalize()
}

pub fn noisy(state: &Matrix, noise: f64) -> Matrix {
    let dim = state.nrows();
    state.scale(1.0 - noise) + Matrix::identity(dim, dim).scale(noise / dim as f64)
}

/// A state of full rank that has no symmetry.
pub fn random_state(dim: usize, seed: u64) -> Matrix {
    noisy(&pure(&random_ket(dim, &mut rng(seed))), 0.1)
}

pub fn probability(state: &Matrix, ket: &Ket) -> f64 {
    (ket.dotc(&(state * ket)).re / ket.norm_squared()).max(0.0)
}

pub fn words(letters: &str, length: usize) -> Vec<String> {
    match length {
        0 => vec![String::new()],
        _ => (letters.chars())
            .flat_map(|first| {
                words(letters, length - 1).into_iter().map(move |w| format!("{first}{w}"))
            })
            .collect(),
    }
}

/// The header, and a row for each setting.
pub fn table(header: &str, settings: &[String], row: impl Fn(usize, &str) -> String) -> String {
    let rows = settings.iter().enumerate().map(|(index, setting)| row(index, setting) + "\n");
    format!("{header}\n{}", rows.collect::<String>())
}

/// The expected counts of all 6ⁿ settings.
pub fn exact_table(state: &Matrix, pairs: f64) -> String {
    let settings = words("HVDARL", state.nrows().ilog2() as usize);
    table("setting,counts", &settings, |_, index| {
        format!("{index},{}", pairs * probability(state, &ket(index)))
    })
}

/// The letters of the state that gives these bits in this Pauli basis.
pub fn eigenstate(basis: &str, bits: &str) -> String {
    let letter = |(axis, bit)| {
        ['D', 'A', 'R', 'L', 'H', 'V'][2 * (axis as usize - 'X' as usize) + usize::from(bit == '1')]
    };
    basis.chars().zip(bits.chars()).map(letter).collect()
}

/// A dictionary of all Pauli bases, with `counts(basis, bits)` for each outcome.
pub fn pauli_counts(qubits: usize, counts: impl Fn(&str, &str) -> f64) -> Value {
    let outcomes = |basis: &str| -> Value {
        words("01", qubits).into_iter().map(|bits| (bits.clone(), counts(basis, &bits))).collect()
    };
    words("XYZ", qubits).into_iter().map(|basis| (basis.clone(), outcomes(&basis))).collect()
}

pub fn python(z: Complex<f64>) -> String {
    format!("{}{:+}j", z.re, z.im)
}

pub fn trace_distance(a: &Matrix, b: &Matrix) -> f64 {
    (a - b).symmetric_eigenvalues().abs().sum() / 2.0
}

pub fn estimate(result: &Value) -> Matrix {
    let part =
        |name: &str, row: usize, column: usize| number(&result["estimate"][name][row][column]);
    let dim = result["estimate"]["re"].as_array().expect("there is an estimate").len();
    Matrix::from_fn(dim, dim, |row, index| {
        Complex::new(part("re", row, index), part("im", row, index))
    })
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

pub fn has_warning(result: &Value, words: &str) -> bool {
    let warnings = result["warnings"].as_array().expect("there is a list of warnings");
    warnings.iter().any(|warning| warning.as_str().is_some_and(|text| text.contains(words)))
}

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected} ± {tolerance}");
}

/// Checks that exact counts recover the state without a warning.
#[track_caller]
pub fn assert_recovers(result: &Value, state: &Matrix) {
    assert_near(trace_distance(&estimate(result), state), 0.0, 2e-4);
    assert_eq!(result["warnings"], Value::Array(vec![]));
}

/// A directory that is removed after the test.
pub struct TestDirectory(TempDir);

impl TestDirectory {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }
}

/// The result of a command on a file with these contents.
#[track_caller]
pub fn run(command: &str, contents: impl AsRef<[u8]>, options: &[&str]) -> Value {
    let directory = TestDirectory::new();
    cli::run_json([command, &directory.write_file("counts", contents)].iter().chain(options))
}

#[track_caller]
pub fn tomo(contents: impl AsRef<[u8]>, options: &[&str]) -> Value {
    run("tomo", contents, options)
}

/// Checks that the command rejects the file, with a message that has all these words.
#[track_caller]
pub fn assert_rejected(command: &[&str], contents: &str, words: &[&str]) {
    let directory = TestDirectory::new();
    let message = cli::run_expecting_error(
        command.iter().copied().chain([directory.write_file("counts", contents).as_str()]),
    );
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not in: {message}");
}

/// The file that `lbsda simulate` prints for these arguments, without its marker.
pub fn simulate(arguments: &str) -> String {
    let output = cli::lbsda(["simulate"].into_iter().chain(arguments.split(' ')));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let (marker, rest) = text.split_once('\n').unwrap();
    if marker.starts_with('{') { format!("{{{rest}") } else { rest.to_owned() }
}
