//! Estimates the polarisation of light from the counts of four detectors.
#![no_std]
#![no_main]

use defmt_semihosting as _;
use lbsda_core::quantum::Polarization::{self, D, H, R, V};
use lbsda_core::{Error, Hermitian, Interval, Measurement};

#[cortex_m_rt::entry]
fn main() -> ! {
    // This links the critical section that the log needs.
    use cortex_m as _;

    let share = share_of_h(&[54_300, 4_450, 25_250, 40_400], 1.0).expect("these counts can be fitted");
    defmt::println!("share of H: {}, 95% interval {} to {}", share.value, share.low, share.high);
    semihosting::process::exit(0)
}

fn share_of_h(counts: &[u32; 4], seconds: f32) -> Result<Interval<f32>, Error> {
    let polarimeter = Measurement::<Hermitian<f32, 2>, _>::new([H, V, D, R].map(Polarization::ket))?
        .with_efficiencies([0.6, 0.4, 0.5, 0.8])?
        .with_dark_rates([300.0, 450.0, 250.0, 400.0])?;
    polarimeter.fit(counts, seconds)?.certified()?.fidelity(&H.ket())
}
