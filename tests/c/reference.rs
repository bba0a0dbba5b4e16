//! The work of `results.c` through the Rust API, with the same numbers as in `main.c`.

use std::fmt::Write;

use lbsda_core::domain::Const;
use lbsda_core::measurement::{Exposure, Fitted};
use lbsda_core::nalgebra::{Complex, Matrix2, Matrix4, Vector2, Vector3};
use lbsda_core::poisson::{Component, Criteria, Decision, Decisions, Detectors, Mixture};
use lbsda_core::quantum::Polarization::{self, A, D, H, L, R, V};
use lbsda_core::quantum::{Entangled, State};
use lbsda_core::traits::{Domain, Likelihood, Operator, Table};
use lbsda_core::{
    Error, Fixed, Hermitian, Interval, LbSda, Measurement, Simplex, Status, Stream, Tracker,
    Whitening,
};

type Qubit = Hermitian<f32, 2>;
type Sources = Simplex<f32, 3>;

const EFFICIENCIES: [f32; 6] = [0.6, 0.4, 0.5, 0.8, 0.7, 0.9];
const DARK_RATES: [f32; 6] = [30.0, 45.0, 25.0, 40.0, 10.0, 20.0];
const PHOTONS: [u32; 6] = [9671, 1678, 6534, 5702, 10490, 4561];
const ROWS: [[u8; 3]; 8] =
    [[1, 0, 8], [9, 0, 6], [2, 1, 5], [0, 1, 4], [0, 2, 3], [0, 9, 2], [0, 3, 1], [0, 0, 1]];
const SPECTRUM: [u32; 8] = [1010, 2390, 912, 395, 307, 193, 104, 98];

/// What the C program must print.
pub fn lines() -> Vec<String> {
    let mut lines = Lines::default();
    let blurred = [
        hermitian(0.9, 0.0, 0.0, 0.1),
        hermitian(0.1, 0.0, 0.0, 0.9),
        hermitian(0.5, 0.4, 0.0, 0.5),
        hermitian(0.5, -0.4, 0.0, 0.5),
        hermitian(0.5, 0.0, -0.4, 0.5),
        hermitian(0.5, 0.0, 0.4, 0.5),
    ];
    let blurred = Measurement::new(blurred).unwrap().with_efficiencies(EFFICIENCIES).unwrap();
    let polarimeter = Measurement::new(kets()).unwrap().with_efficiencies(EFFICIENCIES).unwrap();
    let polarimeter = polarimeter.with_dark_rates(DARK_RATES).unwrap();
    lines.measure(polarimeter.clone()).unwrap();
    lines.measure(blurred).unwrap();
    lines.track(Tracker::new(polarimeter)).unwrap();
    lines.stream_events().unwrap();
    lines.stream_rows().unwrap();
    lines.unmix().unwrap();
    lines.derive().unwrap();
    lines.0
}

fn kets() -> [Vector2<Complex<f32>>; 6] {
    [H, V, D, A, R, L].map(Polarization::ket)
}

fn rows() -> [Vector3<f32>; 8] {
    ROWS.map(|row| row.map(f32::from).into())
}

/// With `re` + i `im` in the first row and the second column.
fn hermitian(first: f32, re: f32, im: f32, last: f32) -> Matrix2<Complex<f32>> {
    Matrix2::new(first.into(), Complex::new(re, im), Complex::new(re, 0.0 - im), last.into())
}

#[derive(Default)]
struct Lines(Vec<String>);

impl Lines {
    fn words(&mut self, name: &str, words: impl IntoIterator<Item = u32>) {
        let mut line = name.to_owned();
        words.into_iter().for_each(|word| write!(line, " {word:08x}").unwrap());
        self.0.push(line);
    }

    fn floats(&mut self, name: &str, floats: impl IntoIterator<Item = f32>) {
        self.words(name, floats.into_iter().map(f32::to_bits));
    }

    fn saved(&mut self, bytes: &[u8]) {
        self.words("saved", bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    }

    fn intervals(&mut self, name: &str, intervals: &[Interval<f32>]) {
        self.floats(name, intervals.iter().flat_map(|of| [of.value, of.sigma, of.low, of.high]));
    }

    fn state(&mut self, state: Matrix2<Complex<f32>>) {
        self.floats("state", state.transpose().iter().flat_map(|entry| [entry.re, entry.im]));
    }

    fn readings(&mut self, fitted: Fitted<Qubit, impl Likelihood<Qubit>>) -> Result<(), Error> {
        let (gap, iterations) = (fitted.gap(), fitted.iterations());
        let estimate = fitted.certified()?;
        self.intervals("fidelity", &[estimate.fidelity(&R.ket())?]);
        let bloch = estimate.bloch()?;
        assert!(bloch[1].value > 0.4, "a conjugate state would have −0.5: {bloch:?}");
        self.intervals("bloch", &bloch);
        let numbers = [estimate.brightness(), estimate.counts(), gap].map(f32::to_bits);
        self.words("summary", numbers.into_iter().chain([iterations]));
        self.floats("scatter.widening", [estimate.errors(&mut [0.0; Qubit::SCRATCH])?.widening()]);
        Ok(())
    }

    fn measure(
        &mut self,
        measurement: Measurement<Qubit, impl Table<Qubit>, [f32; 6], impl AsRef<[f32]>>,
    ) -> Result<(), Error> {
        self.state(measurement.fit(&PHOTONS, 2.0)?.certified()?.state());
        let exposure = Exposure::each(&[2.0, 2.0, 2.0, 2.0, 2.01, 1.99])
            .with_accidentals(&[5.0, 1.0, 3.0, 3.0, 6.0, 2.0]);
        self.readings(measurement.with_gap(0.05).fit(&PHOTONS, exposure)?)
    }

    fn track(
        &mut self,
        mut tracker: Tracker<Qubit, [Vector2<Complex<f32>>; 6]>,
    ) -> Result<(), Error> {
        tracker.set_half_life(20.0);
        tracker.set_gap(0.05);
        for first in [0, 2, 4] {
            tracker.add_setting(first, &PHOTONS[first..first + 2], 2.0)?;
        }
        tracker.add(&PHOTONS, 2.0)?;
        self.saved(tracker.save(&mut [0; 1000])?);
        while tracker.advance(1)? == Status::Running {}
        self.state(tracker.fitted()?.certified()?.state());
        self.readings(tracker.fitted()?)
    }

    fn stream_events(&mut self) -> Result<(), Error> {
        let mut sum = Qubit::DOMAIN.zeros();
        for (ket, efficiency) in kets().iter().zip(EFFICIENCIES) {
            Operator::add_to(ket, Qubit::DOMAIN, efficiency, &mut sum);
        }
        let whitening = Whitening::of_sum(Qubit::DOMAIN, sum)?;
        let kets = kets().map(|ket| whitening.ket(&ket));
        let physical = |point| Qubit::estimate(&Qubit::DOMAIN.normalized(whitening.apply(&point)));
        let mut stream = Stream::<Qubit>::new().with_half_life(100_000);
        let mut sda = LbSda::<Qubit>::new().with_batch(2);
        for event in 0..100 {
            stream.push(&kets[event * event % 6])?;
            sda.push(&kets[event * event % 6])?;
        }
        self.saved(stream.save(&mut [0; 1000])?);
        stream.push_counts(&kets, &PHOTONS)?;
        stream.push(&kets[0])?;
        stream.flush();
        self.words("batch", [stream.batch_size()]);
        self.state(physical(stream.point()));
        self.saved(sda.save(&mut [0; 1000])?);
        self.state(physical(sda.point()));
        Ok(())
    }

    fn stream_rows(&mut self) -> Result<(), Error> {
        let (mut stream, mut sda) = (Stream::<Sources>::new(), LbSda::<Sources>::new());
        for row in rows() {
            stream.push(&row)?;
            sda.push(&row)?;
        }
        self.floats("shares", stream.estimate().iter().copied());
        self.floats("shares", sda.estimate().iter().copied());
        Ok(())
    }

    fn unmix(&mut self) -> Result<(), Error> {
        let spectrometer = Measurement::<Sources, _>::new(rows())?;
        let mut tracker = Tracker::new(spectrometer.clone());
        tracker.add(&SPECTRUM, 10.0)?;
        tracker.run()?;
        self.intervals("amplitudes", &tracker.fitted()?.certified()?.amplitudes()?);
        let amplitudes = spectrometer.fit(&SPECTRUM, 10.0)?.certified()?.amplitudes()?;
        self.intervals("amplitudes", &amplitudes);

        let table: Vec<f32> = ROWS.as_flattened().iter().map(|&entry| entry.into()).collect();
        let detectors = Detectors { efficiencies: &[], dark_rates: &[], seconds: 10.0 };
        let mixture = Mixture::counted(Const, &table, &SPECTRUM, detectors)?;
        self.decide(Decisions::new(mixture, &amplitudes.map(|of| of.value), Criteria::default())?)?;
        let background = Component::Background { scale: 100.0, fitted: false };
        let kinds = [Component::Exact, Component::Exact, background];
        let mixture = Mixture::of(Const, &table, &kinds, &SPECTRUM)?;
        let start = mixture.amplitudes(&[1.0 / 3.0; 3]);
        self.decide(Decisions::new(mixture, &start, Criteria::new(1e-4, 0.99)?)?)
    }

    fn decide(&mut self, mut decisions: Decisions<f32, Const<3>, u32>) -> Result<(), Error> {
        assert!(decisions.advance(u32::MAX)?);
        for (component, found) in (0..3).filter_map(|k| decisions.finding(k)).enumerate() {
            let is_present = component != 1;
            let expected = if is_present { Decision::Detected } else { Decision::NotDetected };
            assert_eq!(found.decision, expected);
            let limit = found.upper_limit.unwrap_or(f32::INFINITY);
            let is_poor = decisions.is_poor_fit() == Some(true);
            self.floats(
                "finding",
                [
                    is_present.into(),
                    found.amplitude,
                    found.sigma,
                    found.significance,
                    limit,
                    is_poor.into(),
                ],
            );
        }
        Ok(())
    }

    fn derive(&mut self) -> Result<(), Error> {
        let qubit = State::new(&hermitian(0.8, 0.15, -0.25, 0.2));
        let mut pair = Matrix4::from_diagonal(&[0.45, 0.05, 0.05, 0.45].map(Complex::from).into());
        (pair[(0, 3)].im, pair[(3, 0)].im) = (0.4, -0.4);
        let pair = State::<f32, _>::new(&pair);
        self.floats(
            "derived",
            [
                qubit.purity(),
                qubit.entropy(),
                qubit.eigenvalues()[0],
                qubit.eigenvalues()[1],
                qubit.fidelity_to_ket(R.ket().as_slice())?,
                qubit.fidelity(&State::new(&hermitian(0.5, 0.0, -0.4, 0.5))),
                qubit.azimuth(),
                qubit.ellipticity(),
                pair.concurrence(),
                pair.negativity(),
                pair.chsh(),
            ],
        );
        let bell =
            [Entangled::PhiPlus, Entangled::PhiMinus, Entangled::PsiPlus, Entangled::PsiMinus];
        self.floats(
            "bell",
            bell.iter().flat_map(|state| state.amplitudes(4)).flat_map(|re| [re, 0.0]),
        );
        Ok(())
    }
}
