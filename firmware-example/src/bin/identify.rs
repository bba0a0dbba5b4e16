//! Identifies gamma sources from the events of a simulated detector.
#![no_std]
#![no_main]

use lbsda_core::domain::Const;
use lbsda_core::operator::Rows;
use lbsda_core::poisson::{Criteria, Decision, Decisions, Detectors, Mixture};
use lbsda_core::stream::{Sampler, Slot, default_rng};
use lbsda_core::traits::Real;
use lbsda_core::{Error, Measurement, Simplex};

const CHANNELS: usize = 64;
const KEV_PER_CHANNEL: f32 = 25.0;
const EVENTS_PER_SECOND: f32 = 100.0;
/// Each source with the energies of its lines, in keV. The background is a fourth component.
const SOURCES: [(&str, &[f32]); 3] =
    [("Ba-133", &[81.0, 356.0]), ("Cs-137", &[662.0]), ("Co-60", &[1173.0, 1332.0])];

#[cortex_m_rt::entry]
fn main() -> ! {
    board::init();
    defmt::unwrap!(identify());
    board::exit()
}

fn identify() -> Result<(), Error> {
    // A real instrument keeps a measured response in flash; `lbsda export` writes one.
    let response: [[f32; 4]; CHANNELS] = core::array::from_fn(simulate_response);

    // The detector sees much caesium, a little cobalt and no barium.
    let sums: [f32; 4] = core::array::from_fn(|k| response.iter().map(|row| row[k]).sum());
    let rates = response.map(|[_, caesium, cobalt, background]| {
        0.4 * caesium / sums[1] + 0.02 * cobalt / sums[2] + 0.58 * background / sums[3]
    });
    let mut slots = [Slot::default(); CHANNELS];
    let detector = Sampler::new(&rates, &mut slots)?;
    let (mut rng, mut histogram) = (default_rng(1), [0_u32; CHANNELS]);
    for events in 1..=10_000_u32 {
        histogram[detector.draw(&mut rng)] += 1;
        if matches!(events, 100 | 10_000) {
            defmt::println!("after {} events:", events);
            report_detections(
                response.as_flattened(),
                &histogram,
                events as f32 / EVENTS_PER_SECOND,
            )?;
        }
    }
    Ok(())
}

fn report_detections(response: &[f32], histogram: &[u32], seconds: f32) -> Result<(), Error> {
    let spectrometer = Measurement::<Simplex<f32, 4>, _>::new(Rows(response))?;
    let amplitudes = spectrometer.fit(histogram, seconds)?.certified()?.source();

    let detectors = Detectors { efficiencies: &[], dark_rates: &[], seconds };
    let mixture = Mixture::counted(Const::<4>, response, histogram, detectors)?;
    let mut decisions = Decisions::new(mixture.clone(), &amplitudes, Criteria::default())?;
    while !decisions.advance(1)? {
        // The instrument's other work goes here.
    }

    for (k, (name, _)) in SOURCES.into_iter().enumerate() {
        let Some(finding) = decisions.finding(k) else { continue };
        let counts = |amplitude: f32| (amplitude * mixture.unit_counts(k) + 0.5) as u32;
        let (estimate, sigma) = (counts(finding.amplitude), counts(finding.sigma));
        let limit = finding.upper_limit.map_or(0, counts);
        match finding.decision {
            Decision::Detected => {
                defmt::println!("  {}: detected, {} +- {} counts", name, estimate, sigma)
            }
            Decision::NotDetected => {
                defmt::println!("  {}: not detected, below {} counts", name, limit)
            }
            Decision::Undecided => defmt::println!("  {}: undecided, below {} counts", name, limit),
        }
    }
    Ok(())
}

/// A scintillator: each line gives a peak above a flat Compton continuum.
fn simulate_response(channel: usize) -> [f32; 4] {
    let energy = (channel as f32 + 0.5) * KEV_PER_CHANNEL;
    let line = |&peak: &f32| {
        let continuum = if energy < 0.7 * peak { 0.2 } else { 0.0 };
        continuum + Real::exp(-(energy - peak) * (energy - peak) / (2.0 * peak))
    };
    let [barium, caesium, cobalt] = SOURCES.map(|(_, lines)| lines.iter().map(line).sum());
    [barium, caesium, cobalt, Real::exp(-energy / 350.0)]
}
