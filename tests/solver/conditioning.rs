//! `Measurement` on nearly dependent kets, against a deviance in exact arithmetic.

use lbsda_core::domain::{Density, UpTo};
use lbsda_core::operator::Kets;
use lbsda_core::traits::{Domain, Real};
use lbsda_core::{Measurement, Status};
use nalgebra::Complex;
use rayon::prelude::*;

use crate::exact::{Defect, IllConditioned, Ket, Matrix, compute_half_deviance};
use crate::random::Random;
use crate::states::{cast, matrix_of};

/// The status, the gap, and the half deviance of the returned state. `None` if `kets` are refused.
fn fit<T: Real>(kets: &[Ket], counts: &[f64], gap: f64) -> Option<(Status, f64, f64)> {
    let domain = Density::<Complex<T>, _>::new(UpTo::<4>::new(kets[0].len()).unwrap());
    let (entries, scratch) =
        (cast(kets.iter().flatten()), &mut vec![T::ZERO; domain.scratch_len()]);
    let measurement = Measurement::on(domain, Kets(&entries), scratch).ok()?.with_gap(T::of(gap));
    let fitted = measurement.fit_in(counts, T::ONE.into(), scratch).ok()?;
    let gap = fitted.gap().to_f64();
    let (status, estimate) = fitted.with_status();
    let state: Matrix = matrix_of(domain, estimate.point());
    Some((status, gap, compute_half_deviance(kets, counts, &state)))
}

/// Returns whether the fit was certified.
fn check_gap<T: Real>(seed: u64, max_bits: usize) -> bool {
    let random = &mut Random::new(seed);
    let (dim, defect) = (2 + random.below(3), random.pick(&Defect::ALL));
    let (bits, total) = (1 + random.below(max_bits) as i32, random.pick(&[1e3, 1e5, 1e6]));
    let problem = IllConditioned::draw(random, dim, defect, bits, total);
    // A change of basis keeps the least deviance.
    let (_, _, optimum) =
        fit::<f64>(&problem.well_conditioned_kets, &problem.counts, 1e-6).unwrap();
    let Some((status, gap, deviance)) = fit::<T>(&problem.kets, &problem.counts, 0.1) else {
        return false;
    };
    let is_covered = gap == f64::INFINITY || deviance - optimum <= gap + 1e-6;
    assert!(is_covered, "seed {seed}: {} from the optimum, gap {gap}", deviance - optimum);
    status == Status::Certified
}

#[test]
fn f32_gap_covers_distance_to_optimum() {
    let certified_count =
        (0..600).into_par_iter().filter(|&seed| check_gap::<f32>(seed, 11)).count();
    assert!(certified_count >= 50, "too few fits to test the gap: {certified_count}");
}

#[test]
fn f64_gap_covers_distance_to_optimum() {
    let certified_count =
        (0..600).into_par_iter().filter(|&seed| check_gap::<f64>(seed, 26)).count();
    assert!(certified_count >= 50, "too few fits to test the gap: {certified_count}");
}
