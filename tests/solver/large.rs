//! The host's methods for large problems, on the benchmark's untuned families.

use host::analysis::state::model::Model;
use host::bench::speed::{Generated, workloads};
use host::solver::{Settings, Solution, solve};
use lbsda_core::Status;

use crate::oracle::certificate;

fn generated(name: &str, seed: u64) -> Generated {
    let named = workloads().into_iter().find(|workload| workload.name == format!("untuned-{name}"));
    named.unwrap().generate(seed).unwrap()
}

fn fit(generated: &Generated) -> Solution {
    match generated {
        Generated::Listed(problem) => solve(problem, &Settings::default()),
        Generated::Bases(experiment) => {
            Model::new(experiment).unwrap().solve(&experiment.counts(), &Settings::default())
        }
    }
    .unwrap()
}

/// The limits on the steps are about twice what is usual, and below what core's methods alone take.
#[test]
fn certifies_untuned_families() {
    let families = [
        ("bases-random-4", 130),
        ("bases-ghz-4", 170),
        ("processor", 200),
        ("qudit-12", 100),
        ("homodyne-10", 80),
        ("response-peaks", 14),
        ("response-continuum", 14),
        ("mixture-means", 12),
        ("mixture-scales", 12),
    ];
    for (seed, (name, max_steps)) in (1..).zip(families) {
        let generated = generated(name, seed);
        let solution = fit(&generated);
        assert_eq!(solution.status, Some(Status::Certified), "{name}");
        assert!(solution.iterations <= max_steps, "{name}: {} steps", solution.iterations);
        let listed = match generated {
            Generated::Listed(problem) => problem,
            Generated::Bases(experiment) => {
                Model::new(&experiment).unwrap().problem(&experiment.counts()).unwrap()
            }
        };
        let textbook = certificate(&listed, &solution.estimate.matrix());
        assert!(textbook <= solution.gap, "{name}: {textbook} > {}", solution.gap);
    }
}

#[test]
fn result_is_independent_of_thread_count() {
    let fit_with_threads = |threads: usize, generated: &Generated| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let solution = pool.install(|| fit(generated));
        (solution.estimate, solution.gap)
    };
    // Each is large enough to be divided: rows, kets, and a grid of products.
    for name in ["mixture-means", "homodyne-16", "bases-random-7"] {
        let generated = generated(name, 0);
        assert!(fit_with_threads(1, &generated) == fit_with_threads(3, &generated), "{name}");
    }
}
