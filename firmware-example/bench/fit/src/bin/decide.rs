//! A spectrum's fit, with errors, decisions and limits.
#![no_std]
#![no_main]

use defmt::unwrap;
use lbsda_core::Simplex;
use lbsda_core::domain::Const;
use lbsda_core::operator::Rows;
use lbsda_core::poisson::{Criteria, Decisions, Mixture};

/// A placeholder, so that this program compiles with a tomography table too. A spectrum's table has
/// its own `RESPONSE`, row by row, and the import in `main` then shadows this one.
#[allow(dead_code)]
static RESPONSE: [f32; 0] = [];

#[cortex_m_rt::entry]
fn main() -> ! {
    use fit::table::*;

    board::init();
    let mut decisions = None;
    let fit = harness::count(|| {
        let spectrometer =
            unwrap!(lbsda_core::Measurement::<Simplex<f32, DIM>, _>::new(Rows(&RESPONSE)));
        let amplitudes = unwrap!(unwrap!(spectrometer.fit(&COUNTS, 1.0)).certified()).source();
        let mixture = unwrap!(Mixture::new(Const::<DIM>, &RESPONSE, &COUNTS));
        decisions = Some(unwrap!(Decisions::new(mixture, &amplitudes, Criteria::default())));
    });
    let (mut decisions, mut total, mut longest, mut is_done) = (unwrap!(decisions), fit, 0, false);
    while !is_done {
        let step = harness::count(|| is_done = unwrap!(decisions.advance(1)));
        (total, longest) = (total + step, longest.max(step));
    }
    defmt::println!("total {} fit {} step {}", total, fit, longest);
    for k in 0..DIM {
        defmt::println!("{}", unwrap!(decisions.finding(k)).decision);
    }
    board::exit()
}
