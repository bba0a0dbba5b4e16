//! The maximum of the likelihood, with a proof of how close it is and an error bar.

use defmt::println;
use lbsda_core::Error;
use lbsda_core::measurement::Fitted;
use lbsda_core::quantum::Entangled;
use lbsda_core::traits::Likelihood;

use crate::james::{self, COUNTS, Domain};
use crate::round_for_log;

#[inline(never)]
pub fn run() -> Result<(), Error> {
    let seconds = 1.0;
    james::measurement()?.fit(&COUNTS, seconds).and_then(print_estimate)
}

#[inline(never)] // Keeps its matrices off the stack while the fit runs.
fn print_estimate(fitted: Fitted<Domain, impl Likelihood<Domain>>) -> Result<(), Error> {
    let gap = fitted.gap();
    let estimate = fitted.certified()?;
    println!("Certified fit, within {} nat of the maximum:", round_for_log(gap));
    let state = estimate.state();
    for row in 0..4 {
        let entries = [0, 1, 2, 3].map(|column| state[(row, column)]);
        println!(
            "  re {}  im {}",
            entries.map(|z| round_for_log(z.re)),
            entries.map(|z| round_for_log(z.im))
        );
    }
    let fidelity = estimate.fidelity(&Entangled::PhiPlus.ket())?;
    let [value, low, high] = [fidelity.value, fidelity.low, fidelity.high].map(round_for_log);
    println!("  fidelity {}, 95% interval {} to {}", value, low, high);
    Ok(())
}
