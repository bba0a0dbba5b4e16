use host::bench::paper::baselines::{DynSimplex, ProjectedGradient, em_step, r_rho_r_step};
use host::linalg::{Dyn, States};
use host::model::problem::{DomainKind, Operators};
use host::simulate::rows::draw_random_rows;
use host::simulate::states::StateSampler;
use host::solver::Estimate;
use lbsda_core::Problem;
use lbsda_core::fit::gap;
use lbsda_core::operator::{Kets, Pauli, Rows};
use lbsda_core::stream::default_rng;
use lbsda_core::traits::{Domain, Likelihood};
use nalgebra::{Complex, DMatrix};

#[test]
fn em_step_matches_formula() {
    let rows = Rows(&[0.8, 0.1, 0.2, 0.9]);
    let problem = Problem::as_given_on(DynSimplex::new(Dyn(2)), &rows, &[1.0, 3.0]).unwrap();
    let next = em_step(&problem, &vec![0.5, 0.5]).unwrap();
    let first = (0.8 / 0.9 + 3.0 * 0.2 / 1.1) / 4.0;
    assert!((next[0] - first).abs() < 1e-15 && (next[1] - (1.0 - first)).abs() < 1e-15);
}

#[test]
fn r_rho_r_step_matches_matrix_product() {
    let (states, z) = (States::new(Dyn(2)), Complex::new);
    let matrix = |entries: [_; 4]| DMatrix::from_row_slice(2, 2, &entries);
    let rho = matrix([z(0.7, 0.0), z(0.1, 0.2), z(0.1, -0.2), z(0.3, 0.0)]);
    let plus_y = matrix([z(0.5, 0.0), z(0.0, -0.5), z(0.0, 0.5), z(0.5, 0.0)]);
    let plus_z = matrix([z(1.0, 0.0), z(0.0, 0.0), z(0.0, 0.0), z(0.0, 0.0)]);
    let r = &plus_y * (3.0 / (&plus_y * &rho).trace()) + &plus_z * (1.0 / (&plus_z * &rho).trace());
    let product = &r * &rho * &r;

    let table = ["+Y", "+Z"].map(|name| Pauli::parse(name).unwrap());
    let problem = Problem::as_given_on(states, &table, &[3.0, 1.0]).unwrap();
    let next = r_rho_r_step(&problem, &Estimate::Hermitian(rho).to_point(states).unwrap()).unwrap();
    let difference = Estimate::from_point(states, &next).matrix() - &product / product.trace();
    assert!(difference.norm() < 1e-14);
}

type Step<D> = fn(&dyn Likelihood<D>, &Vec<f64>) -> Result<Vec<f64>, lbsda_core::Error>;

/// Both `step` and projected gradient must end where the certificate proves the optimum.
fn assert_converges<D>(problem: &dyn Likelihood<D>, step: Step<D>)
where
    D: Domain<Real = f64, Point = Vec<f64>>,
{
    let mut point = problem.domain().uniform();
    assert!(gap(problem, &point).unwrap() > 10.0);
    let mut descent = ProjectedGradient::new(problem).unwrap();
    for _ in 0..2000 {
        point = step(problem, &point).unwrap();
        let before = problem.loss(&descent.point).unwrap();
        descent.step();
        assert!(problem.loss(&descent.point).unwrap() <= before + 1e-12);
    }
    assert!(gap(problem, &point).unwrap() < 0.01);
    assert!(gap(problem, &descent.point).unwrap() < 0.01);
}

#[test]
fn baselines_converge_on_simplex() {
    for seed in 0..3 {
        let data = draw_random_rows(7, 60, 3000.0, &mut default_rng(seed));
        let Operators::Rows(rows) = &data.operators else { panic!("the domain is the simplex") };
        let rows = Rows(rows);
        let problem = Problem::as_given_on(DynSimplex::new(Dyn(7)), &rows, &data.counts).unwrap();
        assert_converges(&problem, em_step);
    }
}

#[test]
fn baselines_converge_on_states() {
    for seed in 0..3 {
        let rng = &mut default_rng(seed);
        let data =
            StateSampler::random(DomainKind::Hermitian, 3, rng).draw_ket_counts(40, 1000.0, rng);
        let Operators::Kets(kets) = &data.operators else { panic!("the operators are kets") };
        let kets = Kets(kets);
        let problem = Problem::as_given_on(States::new(Dyn(3)), &kets, &data.counts).unwrap();
        assert_converges(&problem, r_rho_r_step);
    }
}
