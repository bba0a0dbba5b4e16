//! The problems that are timed, and what is timed on each.

use lbsda_core::stream::default_rng;

use super::untuned::{Generated, Kind, list_kinds};
use crate::error::Result;
use crate::model::problem::DomainKind::{self, Hermitian, Symmetric};
use crate::simulate::imaging::{Exposure, phantom};
use crate::simulate::rows::{draw_overlapping_peaks, draw_random_rows};
use crate::simulate::states::StateSampler;
use crate::solver::Precision::{self, F32, F64};

const EVENTS_PER_ROW: usize = 25;

#[derive(Clone, Copy, Debug)]
pub enum Task {
    Fit(Precision),
    /// With this batch size.
    LbSda(u32, Precision),
    Stream(Precision),
    /// From a problem file to the start of a solve.
    Read,
}

#[derive(Clone, Copy, Debug)]
enum Family {
    Rows,
    Peaks,
    Kets(DomainKind),
    Coherent,
    Matrices(DomainKind),
    Paulis(DomainKind),
    WState,
    Phantom,
    /// The phantom's rows as plain 0 and 1, without the division by their column sums.
    Masks,
    Untuned(Kind),
}

pub struct Workload {
    pub name: String,
    /// The seconds for which each task is repeated.
    pub(super) repeat_seconds: f64,
    family: Family,
    dim: usize,
    rows: usize,
    tasks: Vec<Task>,
}

/// Dimensions lie on both sides of each change of method: 64 unknowns for Newton's method, 8 and
/// 16 for the eigensolver. Odd ones leave a remainder in every vector loop.
const FAMILIES: [(&str, Family, &[usize], &[usize]); 9] = [
    // Name, family, dimensions, and those that also run with ten times the rows.
    ("simplex-rows", Family::Rows, &[2, 3, 8, 33, 64, 65, 256, 1023, 4096], &[8, 64, 256]),
    ("simplex-peaks", Family::Peaks, &[64, 256], &[64]),
    ("symmetric-kets", Family::Kets(Symmetric), &[2, 3, 4, 10, 11, 32, 128], &[4]),
    ("symmetric-matrices", Family::Matrices(Symmetric), &[2, 5, 16], &[5]),
    ("symmetric-paulis", Family::Paulis(Symmetric), &[4, 64], &[]),
    ("hermitian-kets", Family::Kets(Hermitian), &[2, 3, 4, 8, 9, 16, 17, 64, 256], &[4, 16]),
    ("hermitian-coherent", Family::Coherent, &[8, 24], &[]),
    ("hermitian-matrices", Family::Matrices(Hermitian), &[2, 4, 9, 32], &[4]),
    ("hermitian-paulis", Family::Paulis(Hermitian), &[2, 4, 8, 16, 64, 256], &[]),
];

/// Every workload, those of the paper first.
pub fn workloads() -> Vec<Workload> {
    let paper = |name: &str, family, dim, rows, tasks: &[Task]| Workload {
        name: format!("paper-{name}"),
        repeat_seconds: 0.6,
        family,
        dim,
        rows,
        tasks: tasks.to_vec(),
    };
    let (step, fit) = (|batch| Task::LbSda(batch, F64), Task::Fit(F64));
    let mut workloads = vec![
        paper("kets-4", Family::Kets(Hermitian), 4, 36, &[step(1)]),
        paper("tomography-64", Family::WState, 64, 8192, &[step(64), fit, Task::Read]),
        paper("poisson-256", Family::Phantom, 256, 45_000, &[step(1), step(256), fit, Task::Read]),
        paper("masks-256", Family::Masks, 256, 45_000, &[step(1), step(256), fit]),
    ];
    workloads.extend(list_kinds().into_iter().map(|(name, kind)| Workload {
        name: format!("untuned-{name}"),
        repeat_seconds: 0.2,
        family: Family::Untuned(kind),
        dim: 0,
        rows: 0,
        tasks: vec![fit],
    }));
    let repeat_seconds = 0.06;
    for (name, family, dims, long_dims) in FAMILIES {
        for &dim in dims {
            let (name, rows) = (format!("{name}-{dim}"), family.default_row_count(dim));
            let tasks = |precision| {
                let steps = [1, dim as u32].map(|batch| Task::LbSda(batch, precision));
                [Task::Fit(precision), steps[0], steps[1], Task::Stream(precision)]
            };
            let tasks = [F64, F32].into_iter().flat_map(tasks).collect();
            workloads.push(Workload {
                name: name.clone(),
                repeat_seconds,
                family,
                dim,
                rows,
                tasks,
            });
            if long_dims.contains(&dim) {
                let tasks = vec![Task::Fit(F64), Task::Fit(F32), Task::Read];
                workloads.push(Workload {
                    name: name + "-x10",
                    repeat_seconds,
                    family,
                    dim,
                    rows: 10 * rows,
                    tasks,
                });
            }
        }
    }
    workloads
}

impl Family {
    /// Four for each unknown, unless a pass over that many would take long.
    fn default_row_count(self, dim: usize) -> usize {
        let square = dim * dim;
        match self {
            Self::Rows | Self::Peaks | Self::Phantom | Self::Masks => {
                (4 * dim).max(64).min((1 << 22) / dim)
            }
            Self::Kets(_) | Self::Coherent => (4 * square).min((1 << 25) / square),
            Self::Matrices(_) => (4 * square).min((1 << 20) / square),
            Self::Paulis(_) | Self::WState | Self::Untuned(_) => 2 * square,
        }
    }
}

impl Workload {
    /// Each task, with the name of its benchmark.
    pub fn tasks(&self) -> impl Iterator<Item = (String, Task)> {
        let bits = |precision| if precision == F64 { "f64" } else { "f32" };
        self.tasks.iter().map(move |&task| {
            let name = match task {
                Task::Fit(precision) => format!("fit/{}", bits(precision)),
                Task::LbSda(batch, precision) => format!("lb-sda-{batch}/{}", bits(precision)),
                Task::Stream(precision) => format!("stream/{}", bits(precision)),
                Task::Read => "read".into(),
            };
            (format!("{}/{name}", self.name), task)
        })
    }

    pub fn generate(&self, seed: u64) -> Result<Generated> {
        let (&Self { dim, rows, .. }, rng) = (self, &mut default_rng(seed));
        let events = EVENTS_PER_ROW * rows;
        let mean = events as f64;
        let exposure =
            || Exposure::new(&phantom(dim.isqrt()), 1_000_000, rows, &mut default_rng(seed));
        Ok(Generated::Listed(match self.family {
            Family::Untuned(kind) => return kind.generate(seed == 0, rng),
            Family::Rows => draw_random_rows(dim, rows, mean, rng),
            Family::Peaks => draw_overlapping_peaks(dim, rows, mean, rng),
            Family::Kets(domain) => {
                StateSampler::random(domain, dim, rng).draw_ket_counts(rows, mean, rng)
            }
            Family::Coherent => {
                StateSampler::random(Hermitian, dim, rng).draw_coherent_counts(rows, mean, rng)
            }
            Family::Matrices(domain) => {
                StateSampler::random(domain, dim, rng).draw_matrix_counts(rows, mean, rng)
            }
            Family::Paulis(domain) => {
                StateSampler::random(domain, dim, rng).draw_pauli_counts(events, rng)
            }
            Family::WState => {
                StateSampler::w_state(dim.ilog2()).draw_pauli_counts(100 * dim * dim, rng)
            }
            Family::Phantom => exposure().into_problem(),
            Family::Masks => {
                let mut exposure = exposure();
                exposure.rows.iter_mut().for_each(|entry| *entry = f64::from(*entry > 0.0));
                exposure.into_problem()
            }
        }))
    }
}
