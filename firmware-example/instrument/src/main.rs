//! The instrument firmware. It loads a problem over the serial port, counts events from the host or
//! from an interrupt, and either tracks their state, or keeps a streaming estimate and fits on request.
#![no_std]
#![no_main]

#[cfg_attr(feature = "pulses", path = "counter/pulses.rs")]
#[cfg_attr(not(feature = "pulses"), path = "counter/absent.rs")]
mod counter;
mod detector;
mod dispatch;
mod events;
mod memory;
mod port;
mod service;
mod snapshot;
mod tracking;

use lbsda_protocol::{Layout, Refusal, Request, Streaming};

use memory::{LIMITS, Memory};
use port::Port;

#[cortex_m_rt::entry]
fn main() -> ! {
    // cortex-m-rt turns this into a `&'static mut`.
    static mut MEMORY: Memory = Memory::new();

    board::init();
    let mut port = Port::start();
    loop {
        let layout = wait_for_problem(&mut port);
        match layout.streaming {
            Streaming::Tracker(tracking) => tracking::run(&mut port, layout, tracking, MEMORY),
            _ => service::run(&mut port, layout, MEMORY),
        }
        detector::set_alarm(false);
    }
}

/// Waits for a valid `Load`. Functions that handle messages are never inlined, so that their
/// buffers are off the stack during a fit.
#[inline(never)]
fn wait_for_problem(port: &mut Port) -> Layout {
    loop {
        let request = port.wait_for_request();
        if matches!(request, Request::Reset | Request::Load(_)) {
            detector::stop();
        }
        match request {
            Request::Reset => port.acknowledge(Ok(())),
            Request::Load(layout) if LIMITS.admit(&layout) => {
                port.acknowledge(Ok(()));
                return layout;
            }
            Request::Load(_) => port.acknowledge(Err(Refusal::TooLarge)),
            _ => port.acknowledge(Err(Refusal::NotReady)),
        }
    }
}

/// The bytes of stack that have never been used, for the host's overflow check.
fn measure_spare_stack() -> u16 {
    board::footprint::spare_stack(1024) as u16
}
