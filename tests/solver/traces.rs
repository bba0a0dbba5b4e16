//! LB-SDA against the programs of its authors.

use std::path::PathBuf;

use host::linalg::Dyn;
use host::model::problem::Operators;
use lbsda_core::domain::{Density, SimplexOf, UpTo};
use lbsda_core::operator::{Kets, Matrices, Rows};
use lbsda_core::traits::{Domain, Table};
use lbsda_core::{Fixed, Hermitian, LbSda, Simplex, Symmetric};
use nalgebra::{Complex, DMatrix, DVector};
use serde_json::Value;

use crate::cli;
use crate::oracle::{distance, matrix_from_json};
use crate::states::{C, cast, matrix_of};

const NAMES: [&str; 8] = [
    "hermitian-d2-b1",
    "hermitian-d4-b1",
    "hermitian-d4-b4",
    "hermitian-d8-b8",
    "simplex-d5-b1",
    "simplex-d16-b16",
    "symmetric-d3-b1",
    "symmetric-d6-b6",
];

struct Trace {
    path: PathBuf,
    dim: usize,
    /// Rows, or matrices column by column.
    entries: Vec<C>,
    indices: Vec<u32>,
    batch: u32,
    means: Vec<(usize, DMatrix<C>)>,
}

impl Trace {
    fn read(name: &str) -> Self {
        let path =
            PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("../tests/traces/{name}.json"));
        let file = host::cli::files::read_problem(&path).unwrap();
        let entries = match file.problem.operators {
            Operators::Rows(rows) => rows.iter().map(C::from).collect(),
            Operators::Matrices(matrices) => matrices,
            other => panic!("{other:?}"),
        };
        let json: Value = crate::data::read_json(&path);
        let means = json["average_after_step"].as_object().unwrap().iter();
        let means =
            means.map(|(steps, mean)| (steps.parse().unwrap(), matrix_from_json(mean))).collect();
        Self {
            path,
            dim: file.problem.dim,
            entries,
            indices: file.indices.unwrap(),
            batch: file.batch.unwrap(),
            means,
        }
    }

    /// Checks both solvers for θ at every recorded step, and returns the last mean of the inversion
    /// solver.
    fn assert_matches<D: Domain>(&self, domain: D, table: &impl Table<D>) -> DMatrix<C> {
        let tolerance = if size_of::<D::Real>() == 8 { 1e-8 } else { 1e-3 };
        let inversion = LbSda::on(domain).with_batch(self.batch);
        let [_, last] = [inversion.clone().with_jacobi_steps(), inversion].map(|mut estimator| {
            let mut processed = 0;
            for (steps, expected) in &self.means {
                for &index in &self.indices[processed..steps * self.batch as usize] {
                    estimator.push(&table.operator(domain, index as usize).unwrap()).unwrap();
                    processed += 1;
                }
                let error = distance(&matrix_of(domain, &estimator.point()), expected);
                assert!(
                    error <= tolerance,
                    "{}: {error:e} after {steps} steps",
                    self.path.display()
                );
            }
            assert_eq!(processed, self.indices.len());
            matrix_of(domain, &estimator.point())
        });
        last
    }

    /// The operators as kets, when they have rank one.
    fn kets(&self) -> Vec<C> {
        let ket = |entries: &[C]| {
            let matrix = DMatrix::from_column_slice(self.dim, self.dim, entries);
            let pivot = matrix.map_diagonal(|entry| entry.re).imax();
            let ket: DVector<C> = matrix.column(pivot) / matrix[(pivot, pivot)].sqrt();
            assert!(distance(&(&ket * ket.adjoint()), &matrix) < 1e-12);
            ket.as_slice().to_vec()
        };
        self.entries.chunks(self.dim * self.dim).flat_map(ket).collect()
    }
}

/// Runs a trace in both precisions, at a fixed and a run-time size, which must give the same bits.
macro_rules! trace {
    ($test:ident, $name:literal, $fixed:ident<$d:literal>, $any:ident<$entry:ty>, $table:ident, $entries:expr) => {
        #[test]
        fn $test() {
            macro_rules! in_precision {
                ($float:ty) => {{
                    type T = $float;
                    let trace = Trace::read($name);
                    let entries: Vec<$entry> = cast(&$entries(&trace));
                    let fixed = trace.assert_matches($fixed::<T, $d>::DOMAIN, &$table(&entries));
                    assert_eq!(
                        fixed,
                        trace.assert_matches($any::<$entry, _>::new(Dyn($d)), &$table(&entries))
                    );
                }};
            }
            in_precision!(f64);
            in_precision!(f32);
        }
    };
}

fn get_entries(trace: &Trace) -> Vec<C> {
    trace.entries.clone()
}

trace!(hermitian_2, "hermitian-d2-b1", Hermitian<2>, Density<Complex<T>>, Matrices, get_entries);
trace!(
    hermitian_2_as_kets,
    "hermitian-d2-b1",
    Hermitian<2>,
    Density<Complex<T>>,
    Kets,
    Trace::kets
);
trace!(hermitian_4, "hermitian-d4-b1", Hermitian<4>, Density<Complex<T>>, Matrices, get_entries);
trace!(
    hermitian_4_as_kets,
    "hermitian-d4-b1",
    Hermitian<4>,
    Density<Complex<T>>,
    Kets,
    Trace::kets
);
trace!(
    hermitian_4_in_batches,
    "hermitian-d4-b4",
    Hermitian<4>,
    Density<Complex<T>>,
    Matrices,
    get_entries
);
trace!(hermitian_8, "hermitian-d8-b8", Hermitian<8>, Density<Complex<T>>, Matrices, get_entries);
trace!(symmetric_3, "symmetric-d3-b1", Symmetric<3>, Density<T>, Matrices, get_entries);
trace!(symmetric_6, "symmetric-d6-b6", Symmetric<6>, Density<T>, Matrices, get_entries);
trace!(simplex_5, "simplex-d5-b1", Simplex<5>, SimplexOf<T>, Rows, get_entries);
trace!(simplex_16, "simplex-d16-b16", Simplex<16>, SimplexOf<T>, Rows, get_entries);

#[test]
fn bounded_shape_matches_fixed_shape() {
    let trace = Trace::read("symmetric-d6-b6");
    let entries: Vec<f32> = cast(&trace.entries);
    let bounded = trace
        .assert_matches(Density::<f32, _>::new(UpTo::<8>::new(6).unwrap()), &Matrices(&entries));
    assert_eq!(bounded, trace.assert_matches(Symmetric::<f32, 6>::DOMAIN, &Matrices(&entries)));
}

#[test]
fn command_line_matches_every_trace() {
    for trace in NAMES.map(Trace::read) {
        for (steps, expected) in &trace.means {
            let file = trace.path.to_str().unwrap();
            let output =
                cli::run_json(["solve", file, "--method", "lb-sda", "--steps", &steps.to_string()]);
            assert!(distance(&matrix_from_json(&output["estimate"]), expected) <= 1e-8, "{file}");
        }
    }
}
