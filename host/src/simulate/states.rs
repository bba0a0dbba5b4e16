//! Problems from measurements of a known state.

use std::f64::consts::TAU;

use lbsda_core::Whitening;
use lbsda_core::operator::{Ket, Kets, Pauli};
use lbsda_core::quantum::Loss;
use lbsda_core::stream::{Sampler, Slot};
use lbsda_core::traits::{Domain, Operator};
use nalgebra::Complex;
use rand_core::Rng;
use rand_distr::{Distribution, Exp1};

use super::random::{draw_gaussian, draw_ket, draw_uniform, draw_weighted_counts};
use crate::error::Result;
use crate::linalg::folded::{Ket as Vector, projector};
use crate::linalg::{Dyn, States};
use crate::model::homodyne::Marginals;
use crate::model::problem::{DomainKind, Operators, Problem};
use crate::model::process::format_pauli_name;
use crate::solver::histogram;

/// A pure state, with a fraction of white noise.
pub struct StateSampler {
    domain: DomainKind,
    ket: Vector,
    noise: f64,
}

/// Events that each index one of `outcomes`.
pub struct PauliSamples {
    pub outcomes: Vec<Pauli>,
    pub events: Vec<u32>,
}

impl PauliSamples {
    pub fn counts(&self) -> Vec<f64> {
        histogram(&self.events, self.outcomes.len())
    }
}

/// Both outcomes of every Pauli string, with their names.
pub fn list_pauli_outcomes(qubits: u32) -> impl Iterator<Item = (Pauli, String)> {
    (0..2_usize << (2 * qubits)).map(move |index| {
        let name =
            format!("{}{}", ["+", "-"][index & 1], format_pauli_name(index >> 1, qubits as usize));
        (Pauli::parse(&name).expect("a sign and letters"), name)
    })
}

impl StateSampler {
    /// The equal superposition of all the ways to excite one qubit.
    pub fn w_state(qubits: u32) -> Self {
        let ket =
            Vector::from_fn(1 << qubits, |index, _| f64::from(index.is_power_of_two()).into());
        Self { domain: DomainKind::Hermitian, ket: ket.normalize(), noise: 0.0 }
    }

    /// A random pure state with 5% of noise.
    pub fn random(domain: DomainKind, dim: usize, rng: &mut impl Rng) -> Self {
        Self { domain, ket: draw_ket(dim, domain == DomainKind::Hermitian, rng), noise: 0.05 }
    }

    /// The state as a point of [`States`].
    pub fn point(&self) -> Vec<f64> {
        let states = States::new(Dyn(self.ket.len()));
        let mut point = states.zeros();
        Ket(self.ket.as_slice()).add_to(states, 1.0 - self.noise, &mut point);
        states.add_identity(&mut point, self.noise / states.dim() as f64);
        point
    }

    /// Each sample is a uniformly drawn Pauli string, with the sign that was measured.
    pub fn draw_pauli_samples(&self, samples: usize, rng: &mut impl Rng) -> PauliSamples {
        let (states, point) = (States::new(Dyn(self.ket.len())), self.point());
        let is_real = |name: &str| name.matches('Y').count().is_multiple_of(2);
        let outcomes: Vec<Pauli> = list_pauli_outcomes(states.dim().ilog2())
            .filter(|(_, name)| self.domain == DomainKind::Hermitian || is_real(name))
            .map(|(pauli, _)| pauli)
            .collect();
        let probabilities: Vec<f64> =
            outcomes.iter().map(|pauli| pauli.probability(states, &point).max(0.0)).collect();
        let mut slots = vec![Slot::default(); outcomes.len()];
        let sampler = Sampler::new(&probabilities, &mut slots).expect("+I always occurs");
        PauliSamples { outcomes, events: (0..samples).map(|_| sampler.draw(rng) as u32).collect() }
    }

    /// The same samples, as counts.
    pub fn draw_pauli_counts(&self, samples: usize, rng: &mut impl Rng) -> Problem {
        let samples = self.draw_pauli_samples(samples, rng);
        let counts = samples.counts();
        self.problem(Operators::Paulis(samples.outcomes), counts)
    }

    /// The outcomes of measuring each copy of the pure state in a random basis of its own.
    pub fn draw_random_basis_samples(
        &self,
        samples: usize,
        rng: &mut impl Rng,
    ) -> Vec<Complex<f64>> {
        let mut kets = Vec::with_capacity(samples * self.ket.len());
        for _ in 0..samples {
            // Born's rule weights a Gaussian ket by its squared overlap with the state. That turns
            // this one exponential variable into the sum of two, and leaves the rest as it was.
            let mut ket = draw_gaussian(self.ket.len(), true, rng);
            let (overlap, extra): (_, f64) = (self.ket.dotc(&ket), Exp1.sample(rng));
            let stretch = (1.0 + 2.0 * extra / overlap.norm_sqr()).sqrt();
            ket.axpy(overlap * (stretch - 1.0), &self.ket, 1.0.into());
            kets.extend(ket.normalize().iter());
        }
        kets
    }

    /// Counts of random projectors of rank one.
    pub fn draw_ket_counts(&self, outcomes: usize, events: f64, rng: &mut impl Rng) -> Problem {
        let kets = (0..outcomes).map(|_| self.draw_ket(rng)).collect();
        self.count_kets(kets, events, rng)
    }

    /// The same, for a source of unknown brightness: the kets are then whitened, so that they sum to I.
    pub fn draw_whitened_ket_counts(
        &self,
        outcomes: usize,
        events: f64,
        rng: &mut impl Rng,
    ) -> Result<Problem> {
        let mut problem = self.draw_ket_counts(outcomes, events, rng);
        if let Operators::Kets(kets) = &mut problem.operators {
            let whitening = Whitening::on(States::new(Dyn(problem.dim)), &Kets(kets))?;
            kets.chunks_exact_mut(problem.dim).for_each(|ket| whitening.whiten_ket(ket));
        }
        Ok(problem)
    }

    /// Counts of coherent states, as in heterodyne detection. The problem is ill-conditioned,
    /// and the amplitudes of high photon numbers reach the subnormal numbers of f32.
    pub fn draw_coherent_counts(
        &self,
        outcomes: usize,
        events: f64,
        rng: &mut impl Rng,
    ) -> Problem {
        let dim = self.ket.len();
        let coherent = |_| {
            let (photons, phase) = (1.5 * dim as f64 * draw_uniform(rng), TAU * draw_uniform(rng));
            let alpha = Complex::new(phase.cos(), phase.sin()) * photons.sqrt();
            let amplitudes = (1..=dim).scan(Complex::from((-photons / 2.0).exp()), |next, n| {
                Some(std::mem::replace(next, *next * alpha / (n as f64).sqrt()))
            });
            Vector::from_iterator(dim, amplitudes)
        };
        let kets = (0..outcomes).map(coherent).collect();
        self.count_kets(kets, events, rng)
    }

    /// Counts of random operators of rank two.
    pub fn draw_matrix_counts(&self, outcomes: usize, events: f64, rng: &mut impl Rng) -> Problem {
        let (mut entries, mut probabilities) = (Vec::new(), Vec::new());
        for _ in 0..outcomes {
            let [u, v] = [(); 2].map(|()| self.draw_ket(rng));
            entries.extend((&u * u.adjoint() + &v * v.adjoint()).iter());
            probabilities.push(self.probability(&u) + self.probability(&v));
        }
        self.problem(
            Operators::Matrices(entries),
            draw_weighted_counts(&probabilities, events, rng),
        )
    }

    fn draw_ket(&self, rng: &mut impl Rng) -> Vector {
        draw_ket(self.ket.len(), self.domain == DomainKind::Hermitian, rng)
    }

    fn count_kets(&self, kets: Vec<Vector>, events: f64, rng: &mut impl Rng) -> Problem {
        let probabilities: Vec<f64> = kets.iter().map(|ket| self.probability(ket)).collect();
        let entries = kets.iter().flatten().copied().collect();
        self.problem(Operators::Kets(entries), draw_weighted_counts(&probabilities, events, rng))
    }

    fn probability(&self, ket: &Vector) -> f64 {
        (1.0 - self.noise) * self.ket.dotc(ket).norm_sqr()
            + self.noise * ket.norm_squared() / ket.len() as f64
    }

    fn problem(&self, operators: Operators, counts: Vec<f64>) -> Problem {
        Problem { domain: self.domain, dim: self.ket.len(), operators, counts, background: None }
    }
}

/// Homodyne events of a mixture of 80% odd and 20% even cat state, with dim/6 photons.
pub fn draw_cat_events(dim: usize, events: usize, rng: &mut impl Rng) -> Problem {
    let amplitude =
        |n: usize| (1..=n).map(|k| (dim as f64 / 6.0 / k as f64).sqrt()).product::<f64>();
    let cat = |parity: usize| {
        let entry = |n, _| Complex::from(if n % 2 == parity { amplitude(n) } else { 0.0 });
        projector(&Vector::from_fn(dim, entry).normalize())
    };
    let lossless = Loss::new(1.0).expect("1 is an efficiency");
    let marginals = Marginals::from_state(&(cat(1).scale(0.8) + cat(0).scale(0.2)), lossless);
    let kets = (0..events).flat_map(|_| marginals.draw_event(rng).ket(dim)).collect();
    let (domain, operators) = (DomainKind::Hermitian, Operators::Kets(kets));
    Problem { domain, dim, operators, counts: vec![1.0; events], background: None }
}
