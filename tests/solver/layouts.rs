//! Masks, against the same rows written out.

use host::linalg::Dyn;
use lbsda_core::domain::SimplexOf;
use lbsda_core::fit::scratch_len;
use lbsda_core::operator::{Masks, Rows};
use lbsda_core::traits::{Likelihood, Table};
use lbsda_core::{Error, Fit, LbSda, Problem, Status};

use crate::random::Random;

type DynSimplex = SimplexOf<f64, Dyn>;

/// Everything that is computed from a table: a gradient, a loss, a fit and a stream.
fn results(d: usize, table: &impl Table<DynSimplex>, counts: &[f64]) -> Vec<f64> {
    let domain = DynSimplex::new(Dyn(d));
    let problem = Problem::as_given_on(domain, table, counts).unwrap();
    let point = (1..=d).map(|j| j as f64).collect();
    let mut results = problem.ratio(&point).unwrap();
    results.push(problem.loss(&point).unwrap());
    results.push(lbsda_core::fit::gap(&problem, &point).unwrap());

    let mut scratch = vec![0.0; scratch_len(&problem)];
    let mut fit = Fit::new(&problem, &mut scratch).unwrap();
    fit.advance(2);
    results.extend(fit.point());
    assert_eq!(fit.run(), Status::Certified);

    let mut estimator = LbSda::on(domain);
    (0..counts.len()).for_each(|outcome| estimator.push_outcome(&problem, outcome).unwrap());
    results.extend(estimator.point());
    results
}

#[test]
fn masks_match_rows() {
    for (seed, d) in (0..).zip([1, 3, 8, 15, 16, 17, 31, 40, 70]) {
        let random = &mut Random::new(seed);
        let outcomes = random.pick(&[63, 64, 197]);
        let levels: Vec<_> = (0..d).map(|_| 0.1 + random.unit()).collect();
        let counts: Vec<_> = (0..outcomes).map(|_| random.poisson(2.0)).collect();
        let mut rows = vec![0.0; outcomes * d];
        let mut switches = vec![0_u8; outcomes * d.div_ceil(8)];
        for (i, j) in (0..outcomes).flat_map(|i| (0..d).map(move |j| (i, j))) {
            if j == i % d || random.below(2) == 0 {
                rows[i * d + j] = levels[j];
                switches[i * d.div_ceil(8) + j / 8] |= 1 << (j % 8);
            }
        }
        let expected = results(d, &Rows(&rows), &counts);
        let actual = results(d, &Masks { switches: &switches, levels: &levels }, &counts);
        let differ = |(a, b): (&f64, &f64)| (a - b).abs() > 1e-9 * (1.0 + a.abs());
        assert_eq!(expected.iter().zip(&actual).position(differ), None, "d = {d}");
    }
}

#[test]
fn rejects_invalid_masks() {
    let domain = DynSimplex::new(Dyn(9));
    let masks = |switches, levels| Masks { switches, levels }.check(domain);
    assert_eq!(masks(&[1; 3], &[1.0; 9]), Err(Error::WrongSize));
    assert_eq!(masks(&[1; 4], &[1.0; 8]), Err(Error::WrongSize));
    assert_eq!(masks(&[1; 4], &[-1.0; 9]), Err(Error::Negative));
}
