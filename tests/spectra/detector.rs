//! A simulated scintillator: peaks on their Compton continua, over a falling background.

use statrs::function::erf::erf;

use crate::files::{Files, join_values};
use crate::random::Random;

/// The lines of four sources, as (keV, share of the counts). The last two overlap strongly.
const SOURCES: [&[(f64, f64)]; 4] = [
    &[(1173.0, 0.5), (1332.0, 0.5)],
    &[(32.0, 0.1), (662.0, 0.9)],
    &[(81.0, 0.4), (303.0, 0.15), (356.0, 0.45)],
    &[(122.0, 0.4), (344.0, 0.3), (779.0, 0.1), (1408.0, 0.2)],
];

#[derive(Clone, Copy)]
pub struct Detector {
    pub channels: usize,
    /// The energy of channel 0 and the width of a channel, as the files state them.
    pub calibration: [f64; 2],
    /// The factor by which peaks stand higher than the calibration says.
    pub gain: f64,
}

pub const DETECTOR: Detector = Detector { channels: 512, calibration: [2.0, 4.0], gain: 1.0 };

impl Detector {
    /// The expected counts when the four sources and the background give `counts` in all.
    pub fn means(&self, counts: [f64; 5]) -> Vec<f64> {
        let line = |energy: f64, peak: f64| {
            let in_peak = 0.5 + 0.5 * erf((energy - peak) / (1.2 * peak.sqrt()));
            0.4 * in_peak + 0.6 * (energy / (0.75 * peak)).min(1.0)
        };
        let below = |edge: usize| {
            let [offset, width] = self.calibration;
            let energy = ((offset + width * (edge as f64 - 0.5)) / self.gain).max(0.0);
            let fraction = |lines: &[(f64, f64)]| {
                lines.iter().map(|&(at, weight)| weight * line(energy, at)).sum()
            };
            let fractions =
                SOURCES.map(fraction).into_iter().chain([1.0 - (-energy / 250.0).exp()]);
            fractions.zip(counts).map(|(fraction, counts)| fraction * counts).sum::<f64>()
        };
        (0..self.channels).map(|i| (below(i + 1) - below(i)).max(0.0)).collect()
    }

    pub fn npes(&self, counts: &[f64], seconds: f64) -> String {
        format!(
            r#"{{"data": [{{"resultData": {{"energySpectrum": {{"measurementTime": {seconds},
               "energyCalibration": {{"coefficients": {:?}}}, "spectrum": [{}]}}}}}}]}}"#,
            self.calibration,
            join_values(counts, ",")
        )
    }

    /// A measurement of sources and background at these count `rates`.
    pub fn measure(&self, rates: [f64; 5], seconds: f64, random: &mut Random) -> Vec<f64> {
        random.counts(&self.means(rates.map(|rate| rate * seconds)))
    }
}

/// The rates of a template: one source at 100 counts a second, and the background at 10.
pub fn template_rates(source: usize) -> [f64; 5] {
    std::array::from_fn(|k| {
        if k == 4 {
            10.0
        } else if k == source {
            100.0
        } else {
            0.0
        }
    })
}

/// The arguments that go with [`library`].
pub const LIBRARY: &str = "--template @t0.json @t1.json @t2.json @t3.json --background @bg.json";

/// Templates of 300 s each and a background of 1800 s, after `change` has been applied to each.
pub fn library(random: &mut Random, change: impl Fn(&mut [f64])) -> Files {
    (0..5).fold(Files::new(), |files, k| {
        let (name, seconds) =
            if k < 4 { (format!("t{k}.json"), 300.0) } else { ("bg.json".into(), 1800.0) };
        let mut counts = DETECTOR.measure(template_rates(k), seconds, random);
        change(&mut counts);
        files.with(&name, DETECTOR.npes(&counts, seconds))
    })
}
