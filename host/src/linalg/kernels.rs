//! Vector loops, matrix products and threads for large problems in f64.
//!
//! Work is divided by its size alone and summed in order, so results do not depend on the number
//! of threads.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use multiversion::multiversion;
use rayon::prelude::*;

/// The number of f64 values in the widest vector register.
pub const LANES: usize = 8;
pub type Lanes = [f64; LANES];

/// The minimum multiply-adds per task: about 100 µs, ten times the cost of waking a thread.
const MIN_TASK_WORK: usize = 1 << 22;
const MAX_TASKS: usize = 32;

/// Runs a loop that is inlined into it with fused multiply-adds, on the widest available registers.
/// Use plain `for` loops: a closure that is not inlined would call a function for each multiply-add.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl+fma", "x86_64+avx2+fma"))]
pub fn with_fma<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// sum + a × b in each lane. Call it inside [`with_fma`].
#[inline(always)]
pub fn add_product(mut sum: Lanes, a: Lanes, b: Lanes) -> Lanes {
    for lane in 0..LANES {
        sum[lane] = a[lane].mul_add(b[lane], sum[lane]);
    }
    sum
}

/// The sum of all lanes.
#[inline(always)]
pub fn sum_lanes(lanes: Lanes) -> f64 {
    // `black_box` keeps these additions from distorting the vectorisation of the preceding loop.
    let [a, b, c, d, e, f, g, h] = std::hint::black_box(lanes);
    ((a + e) + (b + f)) + ((c + g) + (d + h))
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    with_fma(
        #[inline(always)]
        || inlined_dot(a, b),
    )
}

/// [`dot`] for loops that are inside [`with_fma`] already.
#[inline(always)]
pub fn inlined_dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b[..a.len()].as_chunks::<LANES>());
    let ((a, a_last), (b, b_last)) = (a.as_chunks::<2>(), b.as_chunks::<2>());
    // Two accumulators hide the latency of the multiply-add.
    let (mut even, mut odd) = ([0.0; LANES], [0.0; LANES]);
    for (a, b) in a.iter().zip(b) {
        (even, odd) = (add_product(even, a[0], b[0]), add_product(odd, a[1], b[1]));
    }
    if let ([a], [b]) = (a_last, b_last) {
        even = add_product(even, *a, *b);
    }
    let mut rest = 0.0;
    for (a, b) in a_rest.iter().zip(b_rest) {
        rest += a * b;
    }
    sum_lanes(add_product(even, odd, [1.0; LANES])) + rest
}

pub fn add_scaled(sum: &mut [f64], factor: f64, terms: &[f64]) {
    with_fma(
        #[inline(always)]
        || {
            for (sum, term) in sum.iter_mut().zip(terms) {
                *sum = factor.mul_add(*term, *sum);
            }
        },
    );
}

/// The number of items per task, when `items` take `work` multiply-adds in all.
pub fn task_len(items: usize, work: usize) -> usize {
    items.div_ceil((work / MIN_TASK_WORK).clamp(1, MAX_TASKS)).max(1)
}

/// Maps each task, on all threads if there are several.
pub fn map_parallel<T: Send, R: Send>(
    tasks: impl Iterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let mut tasks: Vec<_> = tasks.map(|task| (Some(task), None)).collect();
    let run = |(task, result): &mut (Option<T>, Option<R>)| *result = task.take().map(&work);
    let mut jobs: Vec<Job> = Vec::new();
    match &mut tasks[..] {
        [only] => run(only),
        all => jobs.extend(all.iter_mut().map(|task| Box::new(|| run(task)) as Job)),
    }
    run_all(jobs);
    tasks.into_iter().filter_map(|(_, result)| result).collect()
}

/// Boxed, so that rayon is compiled once for all kinds of task.
type Job<'a> = Box<dyn FnOnce() + Send + 'a>;

fn run_all(jobs: Vec<Job>) {
    if !jobs.is_empty() {
        jobs.into_par_iter().for_each(|job| job());
    }
}

pub fn sum_in_order(chunks: Vec<Vec<f64>>) -> Vec<f64> {
    let add = |mut sum: Vec<f64>, chunk: Vec<f64>| {
        add_scaled(&mut sum, 1.0, &chunk);
        sum
    };
    chunks.into_iter().reduce(add).unwrap_or_default()
}

/// A view of a column-major matrix.
pub fn columns(entries: &[f64], rows: usize) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(entries, rows, entries.len() / rows)
}

/// Writes or adds AB to `out`, which is column-major.
pub fn multiply(out: &mut [f64], accumulation: Accum, a: MatRef<f64>, b: MatRef<f64>) {
    let out = MatMut::from_column_major_slice_mut(out, a.nrows(), b.ncols());
    matmul(out, accumulation, a, b, 1.0, Par::Seq);
}

/// The column-major product AB, on all threads if it is large.
pub fn product(a: MatRef<f64>, b: MatRef<f64>) -> Vec<f64> {
    let (rows, mut out) = (a.nrows(), vec![0.0; a.nrows() * b.ncols()]);
    // Each task packs all of A, so it needs enough columns to pay for that.
    let width = task_len(b.ncols(), out.len() * a.ncols()).max(48);
    if width >= b.ncols() {
        multiply(&mut out, Accum::Replace, a, b);
    } else {
        map_parallel(out.chunks_mut(rows * width).enumerate(), |(chunk, out)| {
            let b = b.subcols(chunk * width, out.len() / rows);
            multiply(out, Accum::Replace, a, b);
        });
    }
    out
}
