//! The baselines: EM on the simplex and RρR on density matrices. They run until their gap is the
//! default one, or the smallest that f32 can prove for them.
//!
//! They cannot bound their own gap, so `lbsda-core` computes it. Those instructions are not
//! counted.
#![no_std]
#![no_main]

use defmt::unwrap;
use fit::State;
use fit::table::{DIM, Domain, Entry, OPERATORS, OUTCOMES};
use lbsda_core::Fixed;
use lbsda_core::fit::DEFAULT_GAP;
use lbsda_core::nalgebra::{ComplexField, SMatrix, SVector};
use lbsda_core::traits::{Domain as _, Likelihood};

/// The instructions after which a baseline gives up. QEMU runs this many in about a minute.
const BUDGET: u64 = 10_000_000_000;

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut COUNTS: [f32; OUTCOMES] = [0.0; OUTCOMES];

    board::init();
    fit::load_counts(COUNTS);
    let problem = fit::as_given(COUNTS);
    // Only the first-order bound applies to their iterates. In f32 it reaches about 5e-6 nat a
    // count.
    let goal = (5e-6 * problem.total()).max(DEFAULT_GAP as f32);
    let mut estimate = Domain::estimate(&Domain::DOMAIN.uniform());
    let (mut instructions, mut iterations) = (0, 0);
    while instructions < BUDGET {
        // The gap is checked after every 1% more iterations, which overstates the cost by at most
        // 1%.
        let more = 1 + iterations / 100;
        instructions += harness::count(|| (0..more).for_each(|_| iterate(&mut estimate, COUNTS)));
        iterations += more;
        if problem.gap(&estimate).is_ok_and(|gap| gap <= goal) {
            harness::report("baseline", instructions, unwrap!(problem.objective(&estimate)));
            break;
        }
    }
    board::exit()
}

type Square = SMatrix<Entry, DIM, DIM>;

/// One iteration. `DIAGONAL` is a constant, so only one of the two branches is compiled.
fn iterate(estimate: &mut State, counts: &[f32; OUTCOMES]) {
    let observed = OPERATORS.iter().zip(counts).filter(|(_, count)| **count > 0.0);
    let observed = observed.map(|(operator, &count)| (operator.as_slice(), count));
    if Domain::DIAGONAL {
        let x = SVector::<Entry, DIM>::from_column_slice(estimate.as_slice());
        estimate.copy_from_slice(expectation_maximisation(&x, observed).as_slice());
    } else {
        let rho = Square::from_column_slice(estimate.as_slice());
        estimate.copy_from_slice(r_rho_r(&rho, observed).as_slice());
    }
}

/// xⱼ ← xⱼ Σᵢ nᵢaᵢⱼ/(aᵢ·x), normalised.
fn expectation_maximisation<'a>(
    x: &SVector<Entry, DIM>,
    observed: impl Iterator<Item = (&'a [Entry], f32)>,
) -> SVector<Entry, DIM> {
    let mut r = SVector::<Entry, DIM>::zeros();
    for (row, count) in observed {
        let row = SVector::<Entry, DIM>::from_column_slice(row);
        r += row.scale(count / row.dot(x).real());
    }
    let next = r.component_mul(x);
    next.scale(1.0 / next.sum().real())
}

/// ρ ← RρR/tr(RρR), with R = Σᵢ nᵢAᵢ/tr(Aᵢρ).
fn r_rho_r<'a>(rho: &Square, observed: impl Iterator<Item = (&'a [Entry], f32)>) -> Square {
    let mut r = Square::zeros();
    for (operator, count) in observed {
        if operator.len() == DIM {
            let ket = SVector::<Entry, DIM>::from_column_slice(operator);
            r += ket.scale(count / ket.dotc(&(rho * ket)).real()) * ket.adjoint();
        } else {
            let operator = Square::from_column_slice(operator);
            r += operator.scale(count / operator.dotc(rho).real());
        }
    }
    let next = r * rho * r;
    next.scale(1.0 / next.trace().real())
}
