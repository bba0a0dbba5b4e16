//! Simulated apparatus with unequal detectors and dark counts, and its fit in either precision.

use lbsda_core::domain::{Density, SimplexOf, UpTo};
use lbsda_core::operator::{Kets, Rows};
use lbsda_core::quantum::Polarization::{self, A, D, H, L, R, V};
use lbsda_core::traits::{Domain, Real, Table};
use lbsda_core::{Interval, Measurement, Status};
use nalgebra::{Complex, DMatrix, DVector};

use crate::random::Random;
use crate::states::{C, cast, matrix_of, probability, projector};

/// The numbers of an apparatus are exact in f32, so that both precisions solve the same problem.
fn narrow(value: f64) -> f64 {
    f64::from(value as f32)
}

pub enum Operators {
    Kets(Vec<DVector<C>>),
    /// One row per channel.
    Response(DMatrix<f64>),
}

/// Products of the four settings of James et al., or of all six.
pub fn settings(qubits: usize, are_minimal: bool) -> Operators {
    let letters: &[Polarization] = if are_minimal { &[H, V, D, R] } else { &[H, V, D, A, R, L] };
    let single = |letter: &Polarization| DVector::from_column_slice(letter.ket().as_slice());
    let extend = |kets: Vec<DVector<C>>, _| {
        kets.iter()
            .flat_map(|ket| letters.iter().map(|last| ket.kronecker(&single(last))))
            .collect()
    };
    let kets = (0..qubits).fold(vec![DVector::from_element(1, C::ONE)], extend);
    Operators::Kets(
        kets.iter().map(|ket| ket.map(|z| C::new(narrow(z.re), narrow(z.im)))).collect(),
    )
}

/// Each component is a peak on a falling continuum.
pub fn response(random: &mut Random, channels: usize, components: usize) -> Operators {
    let shapes: Vec<_> =
        (0..components).map(|_| [random.unit(), 0.01 + 0.03 * random.unit()]).collect();
    Operators::Response(DMatrix::from_fn(channels, components, |channel, component| {
        let (energy, [centre, width]) = (channel as f64 / channels as f64, shapes[component]);
        let continuum = 0.1 * (-energy / (0.05 + centre)).exp();
        narrow((-0.5 * ((energy - centre) / width).powi(2)).exp() + continuum)
    }))
}

/// A target, and a state with this fidelity to it. Every other target is a Bell or GHZ state, or H.
pub fn source(random: &mut Random, dim: usize, fidelity: f64) -> (DVector<C>, DMatrix<C>) {
    let ends =
        DVector::from_fn(dim, |j, _| C::from(f64::from(j == 0 || (j == dim - 1 && dim > 2))));
    let target = if random.below(2) == 0 { ends.normalize() } else { random.ket(dim, true) };
    let (rank, outside) = (1 + random.below(dim), DMatrix::identity(dim, dim) - projector(&target));
    let noise = &outside * random.state(dim, rank, 0.0, true) * &outside;
    let state =
        projector(&target) * C::from(fidelity) + &noise * (C::from(1.0 - fidelity) / noise.trace());
    (target, state)
}

/// One second of counts.
pub struct Run {
    operators: Operators,
    efficiencies: Vec<f64>,
    dark_rates: Vec<f64>,
    counts: Vec<f64>,
}

pub struct Fitted {
    pub status: Status,
    pub gap: f64,
    pub steps: u32,
    /// Brightness × state. Amplitudes stand on the diagonal.
    pub source: DMatrix<C>,
    /// Of the fidelity to the target, or of the first amplitude.
    pub interval: Interval<f64>,
}

impl Run {
    /// About `total` counts, of which a share `dark` is background. Also returns the source's brightness.
    pub fn of(
        random: &mut Random,
        operators: Operators,
        state: &DMatrix<C>,
        total: f64,
        dark: f64,
    ) -> (Self, f64) {
        let outcomes = match &operators {
            Operators::Kets(kets) => kets.len(),
            Operators::Response(rows) => rows.nrows(),
        };
        let spread = random.pick(&[0.0, 0.6]);
        let efficiencies = (0..outcomes).map(|_| narrow(1.0 - spread * random.unit())).collect();
        let mut run =
            Self { operators, efficiencies, dark_rates: vec![0.0; outcomes], counts: Vec::new() };
        let brightness = (1.0 - dark) * total / run.expected(state).iter().sum::<f64>();
        run.dark_rates.fill_with(|| narrow(dark * total / outcomes as f64 * (0.5 + random.unit())));
        run.counts = random.counts(&run.expected(&(state * C::from(brightness))));
        run.counts.iter_mut().for_each(|count| *count = narrow(*count));
        (run, brightness)
    }

    /// Each of the settings gets from 1 to 100,000 counts.
    pub fn wild(random: &mut Random, qubits: usize) -> Self {
        let outcomes = 6_usize.pow(qubits as u32);
        let counts = (0..outcomes).map(|_| 10f64.powf(5.0 * random.unit()).floor()).collect();
        let (efficiencies, dark_rates) = (vec![1.0; outcomes], vec![0.0; outcomes]);
        Self { operators: settings(qubits, false), efficiencies, dark_rates, counts }
    }

    fn expected(&self, source: &DMatrix<C>) -> Vec<f64> {
        let ideal: Vec<f64> = match &self.operators {
            Operators::Kets(kets) => kets.iter().map(|ket| probability(ket, source)).collect(),
            Operators::Response(rows) => (rows * source.map_diagonal(|z| z.re)).data.into(),
        };
        let detectors = self.efficiencies.iter().zip(&self.dark_rates);
        ideal.iter().zip(detectors).map(|(rate, (gain, dark))| gain * rate + dark).collect()
    }

    /// The Poisson log-likelihood of `better` less that of `worse`, in nats.
    pub fn advantage(&self, better: &DMatrix<C>, worse: &DMatrix<C>) -> f64 {
        let pairs = self.expected(better).into_iter().zip(self.expected(worse));
        let logarithm =
            |a: f64, b: f64, n: f64| if n > 0.0 { n * ((a - b) / b).ln_1p() } else { 0.0 };
        pairs.zip(&self.counts).map(|((a, b), &n)| logarithm(a, b, n) - (a - b)).sum()
    }

    /// Spectra do not use the `target`.
    pub fn fit<T: Real>(&self, gap: f64, target: &DVector<C>) -> Fitted {
        match &self.operators {
            Operators::Kets(kets) => {
                let domain = Density::<Complex<T>, _>::new(UpTo::<8>::new(target.len()).unwrap());
                let (kets, target) = (cast(kets.iter().flatten()), cast(target));
                self.fit_on(domain, Kets(&kets), gap, |errors| errors.fidelity(&target))
            }
            Operators::Response(rows) => {
                let domain = SimplexOf::<T, _>::new(UpTo::<16>::new(rows.ncols()).unwrap());
                let rows: Vec<T> = rows.transpose().iter().map(|&entry| T::of(entry)).collect();
                self.fit_on(domain, Rows(&rows), gap, |errors| errors.amplitude(0))
            }
        }
    }

    fn fit_on<T: Real, D: Domain<Real = T>>(
        &self,
        domain: D,
        table: impl Table<D>,
        gap: f64,
        interval: impl Fn(
            &mut lbsda_core::measurement::Errors<D>,
        ) -> Result<Interval<T>, lbsda_core::Error>,
    ) -> Fitted {
        let numbers = |values: &[f64]| values.iter().map(|&value| T::of(value)).collect::<Vec<_>>();
        let (counts, scratch) = (numbers(&self.counts), &mut vec![T::ZERO; domain.scratch_len()]);
        let measurement = Measurement::on(domain, table, scratch).unwrap().with_gap(T::of(gap));
        let measurement = measurement.with_efficiencies(numbers(&self.efficiencies)).unwrap();
        let measurement = measurement.with_dark_rates(numbers(&self.dark_rates)).unwrap();
        let fitted = measurement.fit_in(&counts, T::ONE.into(), scratch).unwrap();
        let (gap, steps) = (fitted.gap().to_f64(), fitted.iterations());
        let (status, estimate) = fitted.with_status();
        let Interval { value, sigma, low, high } =
            interval(&mut estimate.errors(scratch).unwrap()).unwrap();
        let [value, sigma, low, high] = [value, sigma, low, high].map(T::to_f64);
        let source = matrix_of(domain, estimate.point()) * C::from(estimate.brightness().to_f64());
        Fitted { status, gap, steps, source, interval: Interval { value, sigma, low, high } }
    }
}
