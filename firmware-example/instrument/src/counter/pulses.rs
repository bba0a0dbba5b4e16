//! The requests to a Pico's pulse counter, which need no problem to be loaded.

use board::pulses::{self, Config, MAX_SEPARATION, SAMPLE_NANOS, Totals};
use board::watchdog;
use lbsda_protocol::{Counted, Counting, Description, Fault, Patterns, Refusal, Reply, Request};

pub struct Counter {
    /// A snapshot of the totals, which the host reads over several requests.
    snapshot: Totals,
}

impl Counter {
    pub const fn new() -> Self {
        Self { snapshot: Totals::ZERO }
    }

    /// The reply, if this request is for the counter.
    pub fn handle_request(&mut self, request: &Request) -> Option<Reply> {
        Some(match *request {
            Request::Describe => Reply::Description(describe()),
            Request::Count(counting) => {
                start_counting(counting).map_or_else(Reply::Refused, |()| Reply::Done)
            }
            Request::Pause => {
                pulses::pause();
                Reply::Done
            }
            Request::Counted => {
                let counting = pulses::read(&mut self.snapshot);
                let Totals { live_micros, dropped, .. } = self.snapshot;
                Reply::Counted(Counted { counting, live_micros, dropped })
            }
            Request::Patterns(first) => {
                let totals = (0..=u8::MAX).zip(self.snapshot.patterns).skip(first.into());
                let nonzero = totals.filter(|&(_, total)| total > 0);
                Reply::Patterns(nonzero.take(Patterns::new().capacity()).collect())
            }
            _ => return None,
        })
    }
}

/// The coincidence window for edges up to `max_separation` samples apart in either order.
pub const fn window_nanos(max_separation: u8) -> u16 {
    (2 * max_separation as u16 + 1) * SAMPLE_NANOS
}

fn describe() -> Description {
    let fault = watchdog::take_fault().map(|fault| match fault {
        watchdog::Fault::Hang => Fault::Hang,
        watchdog::Fault::Crash => Fault::Crash,
    });
    Description { windows: (0..=MAX_SEPARATION).map(window_nanos).collect(), fault }
}

fn start_counting(
    Counting { window_ns, gated, test_pulses, micros }: Counting,
) -> Result<(), Refusal> {
    let max_separation =
        (0..=MAX_SEPARATION).find(|&max_separation| window_nanos(max_separation) == window_ns);
    pulses::resume(Config {
        max_separation: max_separation.ok_or(Refusal::NotReady)?,
        gated,
        test_pulses,
        micros,
    });
    Ok(())
}
